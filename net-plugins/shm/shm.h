/* The private state of the shm net plugin. protocol.h has what is shared. */
#ifndef WEFT_SHM_H
#define WEFT_SHM_H

#include "protocol.h"

#include <sys/types.h>
#include <weft/plugin/net.h>

#define SETTING_SINGLE_COPY "WEFT_SHM_SINGLE_COPY"

typedef struct endpoint endpoint_t;

typedef struct net {
    const weft_host_t *host;
    const weft_job_t *job;
    /* The connected ones. The first `active` are polled in every call, the others in turns. */
    endpoint_t **endpoints;
    uint32_t count, active, turn;
    uint32_t opened, capacity;
    long last_tick; /* the coarse clock's nanoseconds when resting ones were last polled */
    uint64_t sleeps;
    bool armed;
    bool has_membarrier;
    bool single_copy;
} net_t;

/* What a pending operation keeps in its scratch space. */
typedef struct __attribute__((may_alias)) transfer {
    weft_net_op_t *next;
    uint64_t moved;
    uint64_t wanted; /* of a send that was pulled */
    offer_t offer;   /* of a fetch */
} transfer_t;

_Static_assert(sizeof(transfer_t) <= sizeof(((weft_net_op_t *)0)->scratch), "");

typedef struct op_queue {
    weft_net_op_t *first, *last;
} op_queue_t;

/* A send that awaits its answer or, if `op` is NULL, a link in the list of free ids. */
typedef struct offered {
    weft_net_op_t *op;
    uint32_t next_free;
} offered_t;

typedef enum single_copy_state {
    SINGLE_COPY_OFF,
    SINGLE_COPY_UNTRIED,
    SINGLE_COPY_WORKS
} single_copy_state_t;

struct endpoint {
    net_t *net;
    const weft_net_link_t *link;
    presence_t *mine, *theirs;
    ring_cursor_t in;
    uint32_t index;      /* in net->endpoints, once connected */
    uint32_t idle_polls; /* in a row */
    uint32_t busy_polls; /* since the last sleep */
    uint32_t eager_bytes, chunk_bytes;
    bool connected, broken;
    bool stalled;   /* what is queued waits for the peer to make room, or for the host to map it */
    uint64_t woken; /* the peer's attention when it was last woken */

    op_queue_t unsent;    /* sends that wait for room for their first frame */
    op_queue_t pulled;    /* sends that go out in chunks */
    op_queue_t reading;   /* fetches that read the sender's buffer */
    op_queue_t answering; /* fetches that wait for room for their answer */
    op_queue_t pulling;   /* fetches that wait for chunks */
    ring_writer_t out;

    offered_t *offered; /* by id */
    uint32_t offered_count, offered_capacity, first_free, unanswered;
    offer_t *tickets; /* the peer's offers that await their fetch, by id; length 0: none */
    uint32_t ticket_count, ticket_capacity;

    void *segment;
    handle_t peer;
    volatile uint64_t proof; /* read by the peer; see single_copy.c */
    single_copy_state_t single_copy;
};

static inline transfer_t *transfer_of(weft_net_op_t *op)
{
    return (transfer_t *)op->scratch;
}

static inline void queue_push(op_queue_t *queue, weft_net_op_t *op)
{
    transfer_of(op)->next = NULL;
    if (queue->first)
        transfer_of(queue->last)->next = op;
    else
        queue->first = op;
    queue->last = op;
}

static inline weft_net_op_t *queue_pop(op_queue_t *queue)
{
    weft_net_op_t *op = queue->first;
    queue->first = transfer_of(op)->next;
    return op;
}

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline bool peer_has_closed(const endpoint_t *endpoint)
{
    return atomic_load_explicit(&endpoint->theirs->closed, memory_order_acquire);
}

/* ---- endpoint.c ---- */

weft_status_t endpoint_open(void *state, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes);
weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes);
void endpoint_close(void *state);
/* Stops the endpoint and tells the core why, once. */
void endpoint_break(endpoint_t *endpoint, const char *reason);
/* `table`, moved if need be so that it holds entry `index`; NULL, leaving it as it was, if not. */
void *table_reserve(void *table, uint32_t *capacity, uint32_t index, size_t entry_bytes);

/* ---- progress.c ---- */

weft_status_t net_open(const weft_host_t *host, const weft_job_t *job, void **opened);
void net_close(void *state);
bool net_progress(void *state);
weft_status_t net_arm(void *state, int *fd);
/* Into and out of the set that net_progress polls, which has room for every open endpoint. */
void net_add(endpoint_t *endpoint);
void net_remove(endpoint_t *endpoint);
/* Has the endpoint polled in every call, for it has work or is likely to get some. */
void net_activate(endpoint_t *endpoint);
void notify_after_fence(endpoint_t *endpoint, enum attention event);

/* After writing a frame or releasing one: wakes the peer if it sleeps until that event. */
static inline void notify(endpoint_t *endpoint, enum attention event)
{
    atomic_signal_fence(memory_order_seq_cst);
    uint64_t attention = atomic_load_explicit(&endpoint->theirs->attention, memory_order_relaxed);
    if (attention != ATTENTION_POLLING || !endpoint->net->has_membarrier)
        notify_after_fence(endpoint, event);
}

/* False if there is no room yet. */
static inline bool write_frame(endpoint_t *endpoint, const frame_t *frame)
{
    if (!ring_write(&endpoint->out, frame))
        return false;
    notify(endpoint, ATTENTION_FRAMES);
    return true;
}

/* ---- send.c and receive.c. A bool says whether anything moved, unless stated. ---- */

weft_status_t endpoint_send(void *state, weft_net_op_t *op);
bool advance_sends(endpoint_t *endpoint);
/* Takes a PULL or a DONE. False if it makes no sense. */
bool take_answer(endpoint_t *endpoint, const frame_t *frame);

weft_status_t endpoint_fetch(void *state, uint64_t ticket, weft_net_op_t *op);
bool advance_fetches(endpoint_t *endpoint);
bool receive_frames(endpoint_t *endpoint);

/* ---- single_copy.c ---- */

/* Whether to try single_copy_read. The first call probes. */
bool single_copy_usable(endpoint_t *endpoint);
/* Copies from the peer's address space. False leaves `to` undefined. */
bool single_copy_read(endpoint_t *endpoint, void *to, uint64_t from, size_t bytes);

#endif
