/* What the cores of a job tell each other over the control plane. A notice is its kind, the id of
 * the communicator that it concerns (or 0), and a body. */
#ifndef WEFT_CORE_NOTICE_H
#define WEFT_CORE_NOTICE_H

#include "base/wire.h"
#include "comm.h"

typedef enum notice_kind {
    NOTICE_SEGMENT_WANTED,
    NOTICE_SEGMENT,
    NOTICE_NODE_SEGMENT,
    NOTICE_VOTE,
    NOTICE_FORMED,
    NOTICE_OFFER,
    NOTICE_CONNECTED,
    NOTICE_PAUSE,
    NOTICE_WATCH,
    NOTICE_LEFT,
    NOTICE_PROBE,
    NOTICE_QUESTION,
    NOTICE_ANSWER,
    NOTICE_VERDICT,
    NOTICE_SHRINK_JOIN,
    NOTICE_SHRINK_ASK,
    NOTICE_SHRINK_PASSED_OVER,
    NOTICE_SHRINK_DECISION,
    NOTICE_KEY_WANTED,
    NOTICE_KEY,
    NOTICE_KEY_REVOKED,
    NOTICE_KEY_RELEASED,
    NOTICE_DEVICE_FREED,
    NOTICE_KINDS
} notice_kind_t;

#define NOTICE_HEADER_BYTES 12

typedef struct notice {
    wire_writer_t out;
    uint8_t space[WEFT_NET_MAX_HANDLE + 64];
} notice_t;

void notice_begin(notice_t *notice, notice_kind_t kind, uint64_t comm_id);
void notice_send(const weft_comm_t *comm, int rank, const notice_t *notice);
/* `fd` is -1, or a descriptor to pass along. */
void notice_send_to(const context_t *context, int job_rank, const notice_t *notice, int fd);
/* One whose body is a single number. */
void notice_send_number(const weft_comm_t *comm, int rank, notice_kind_t kind, uint64_t number);

/* A notice that has come. A handler reads `in`, and does nothing if that turns `bad`. */
typedef struct arrival {
    context_t *context;
    weft_comm_t *comm; /* NULL if it concerns none */
    int rank;          /* of the sender: in `comm`, or else in the job */
    wire_reader_t in;
    int fd; /* or -1; closed afterwards */
} arrival_t;

/* The event that told of a job rank's end, or NULL. */
const control_event_t *notices_end_of(const context_t *context, int job_rank);

/* Binomial trees rooted at 0: the children of `index` are index + step for each power of two
 * `step` below this limit, as far as they exist. */
static inline int tree_limit(int index, int count)
{
    int limit = index ? index & -index : count;
    return limit < count - index ? limit : count - index;
}

static inline int tree_parent(int index)
{
    return index & (index - 1);
}

#endif
