/* Noticing that a communicator cannot go on, finding out why, and ending it on every rank. */
#ifndef WEFT_CORE_FAILURE_H
#define WEFT_CORE_FAILURE_H

#include "comm/notice.h"
#include "comm/request.h"

/* ---- verdict.c ---- */

/* Fails the communicator on all ranks, unless it has a verdict already. Safe inside a plugin's
 * call: nothing is torn down until verdicts_carry_out. */
void verdict_raise(weft_comm_t *comm, weft_status_t status, const char *format, ...) WEFT_PRINTF(3);
void verdict_of_death(weft_comm_t *comm, int rank, const char *how);
void verdict_no_memory(weft_comm_t *comm);
void verdict_write(notice_t *notice, const verdict_t *verdict);
void verdict_send(const weft_comm_t *comm, int rank);
/* Cancels all transfers and ends all requests, if there is a verdict. Not from inside a plugin. */
void verdict_carry_out(weft_comm_t *comm);
/* The same for each communicator whose verdict is due. */
void verdicts_carry_out(context_t *context);
/* Sets the thread's error for a call that the verdict has ended or refused. */
weft_status_t verdict_report(weft_comm_t *comm, const char *call);

/* ---- departure.c ---- */

#define COMPLETED_UNKNOWN UINT64_MAX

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

#define STALL_SECONDS 0.25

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
/* Has the ranks asked what they are doing, which ends in a verdict. Safe inside a plugin's call. */
void inquiry_suspect_mismatch(weft_comm_t *comm, int suspect, uint64_t sequence);
void inquiry_suspect_timeout(weft_comm_t *comm, const weft_request_t *overdue);
void inquiry_check(weft_comm_t *comm, double now);
void inquiry_drop(weft_comm_t *comm);

/* ---- diagnosis.c ---- */

/* Raises the verdict that the answers support. None if a late call has ended after all. */
void diagnose(weft_comm_t *comm, const inquiry_t *inquiry);

/* ---- shrink.c ---- */

/* Ends a shrink that is waiting. */
void shrink_interrupt(weft_comm_t *comm);
/* If this rank knows how communicator `comm_id` was shrunk, tells `job_rank`. */
void shrink_share_decision(context_t *context, uint64_t comm_id, int job_rank);
void shrink_free(weft_comm_t *comm);

#endif
