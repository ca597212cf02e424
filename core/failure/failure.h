/* Noticing that a communicator cannot go on, and finding out why. */
#ifndef WEFT_CORE_FAILURE_H
#define WEFT_CORE_FAILURE_H

#include "comm/request.h"
#include "comm/verdict.h"

/* ---- departure.c ---- */

/* Makes sure that this rank hears if `rank` leaves or dies. */
void departure_watch(weft_comm_t *comm, int rank);
/* The next rank round the ring that has not departed. This one if there is none. */
int departure_next_present(const weft_comm_t *comm);
void departure_announce(weft_comm_t *comm);
/* `last_words` has its count of completed collectives, and its last ones if they are known. */
struct answer;
void departure_send(context_t *context, int job_rank, uint64_t comm_id,
                    const struct answer *last_words);
/* Takes in the end of a member's process. */
void departure_of_process(weft_comm_t *comm, int rank, const control_event_t *event);
/* Fails the communicator if collective `sequence` needs a rank that has left. */
void departure_check_collective(weft_comm_t *comm, uint64_t sequence);
/* Fails it if a transfer needs a peer that has departed or cannot be reached. */
void departure_check_peers(weft_comm_t *comm, double elapsed);

/* ---- stall.c ---- */

/* The communicator's timers. `elapsed` counts only time in which progress was being made. */
void stall_check(weft_comm_t *comm, double now, double elapsed);
/* Looks for a mismatch that no call is waiting on. */
void stall_audit(weft_comm_t *comm);
/* The oldest request whose deadline has passed, or NULL. */
weft_request_t *stall_overdue(const weft_comm_t *comm, double now);

/* ---- answer.c ---- */

/* More calls than a rank that only sends can run ahead on shared memory. */
#define INQUIRY_WINDOW 80

/* What a rank says of itself. */
typedef struct answer {
    bool given;
    uint64_t called, completed;
    label_t waits_in; /* or "" */
    int waits_for;    /* the peer of that call, if it is a message; else -1 */
    int call_count;
    call_t calls[INQUIRY_WINDOW]; /* the last collectives up to the one in question */
} answer_t;

/* This rank's, with at most `most_calls` collectives up to `sequence`. */
void answer_describe(const weft_comm_t *comm, uint64_t sequence, int most_calls, answer_t *answer);
void answer_write(wire_writer_t *out, const answer_t *answer);
void answer_read(wire_reader_t *in, int ranks, answer_t *answer);

/* ---- inquiry.c ---- */

typedef struct inquiry {
    weft_status_t suspicion; /* WEFT_ERR_MISMATCH or WEFT_ERR_TIMEOUT */
    uint64_t sequence;       /* the collective in question */
    int suspect;             /* of a mismatch */
    double begins, ends;
    answer_t *answers; /* by rank; NULL until it has begun */
    int missing;
} inquiry_t;

/* How long members that are running may take to answer a notice. */
double comm_answer_seconds(const weft_comm_t *comm);
/* As inquiry_suspect_mismatch, for a call that is past its deadline. */
void inquiry_suspect_timeout(weft_comm_t *comm, const weft_request_t *overdue);
void inquiry_check(weft_comm_t *comm, double now);
void inquiry_drop(weft_comm_t *comm);

/* ---- diagnosis.c ---- */

/* Raises the verdict that the answers support. None if a late call has ended after all. */
void diagnose(weft_comm_t *comm, const inquiry_t *inquiry);

/* ---- The handlers of notices, each in the file that sends it ---- */

void on_watch(arrival_t *arrival);
void on_left(arrival_t *arrival);
void on_probe(arrival_t *arrival);
void on_question(arrival_t *arrival);
void on_answer(arrival_t *arrival);

#endif
