/* The socket plugin's state, and what its files ask of each other. */
#ifndef WEFT_SOCKET_SOCKET_H
#define WEFT_SOCKET_SOCKET_H

#include "protocol.h"

#include <sys/queue.h>
#include <weft/plugin/net.h>

#define BUFFER_BYTES ((size_t)32 << 10)
#define CAUSE_BYTES 256
#define MAX_LANES 64 /* of an endpoint, those still being tried included */
/* What one call moves in one direction of an endpoint before it gives the others a turn. */
#define TURN_BYTES ((size_t)1 << 20)

#define LIST_EACH(item, head) TAILQ_FOREACH(item, head, list)

typedef struct net net_t;
typedef struct endpoint endpoint_t;
typedef struct dialler dialler_t;

/* A descriptor that may be in the epoll set. */
typedef struct watch {
    int fd;
    uint32_t events; /* 0: not in the set */
    bool ready;
    endpoint_t *endpoint; /* NULL unless it is a lane's */
} watch_t;

/* The plugin's part of an operation, in its `scratch`. A fetch uses only `queue`. */
typedef struct outgoing {
    STAILQ_ENTRY(outgoing) queue; /* in `ordered`, `bulk` or `finished` */
    TAILQ_ENTRY(outgoing) list;   /* in `offers` */
    uint64_t id;
    uint64_t due, assigned, written; /* bytes to send so far, given to lanes, taken by the kernel */
    bool awaits_pull;
} outgoing_t;
STAILQ_HEAD(op_queue, outgoing);

/* An offer, from its arrival to the end of its fetch. Its address is the ticket. */
typedef struct incoming {
    TAILQ_ENTRY(incoming) list; /* in `expecting` while claimed < due, else in `resting` */
    STAILQ_ENTRY(incoming) pull;
    weft_net_op_t *op;
    uint8_t *stash; /* holds all the pushed bytes, if any were read before the fetch */
    uint64_t id, length, pushed;
    uint64_t due, claimed, arrived; /* bytes to come so far, named by DATA frames, read */
    unsigned patience;
    bool owes_pull;
} incoming_t;
TAILQ_HEAD(incoming_list, incoming);

typedef enum lane_state {
    LANE_DIALLING,
    LANE_GREETING, /* the hello is sent */
    LANE_JOINING,  /* the welcome is sent */
    LANE_OPEN
} lane_state_t;

typedef enum lane_stall {
    STALL_NONE,
    STALL_FOR_FETCH, /* for a few calls, in the hope of reading straight into the user's buffer */
    STALL_FOR_OFFER  /* DATA has overtaken its offer */
} lane_stall_t;

typedef struct buffer {
    uint8_t *bytes; /* BUFFER_BYTES */
    size_t start, end;
} buffer_t;

/* The rest of a DATA frame's payload. */
typedef struct span {
    uint64_t offset, left;
} span_t;

typedef struct lane {
    watch_t watch;
    TAILQ_ENTRY(lane) list;
    lane_state_t state;
    lane_stall_t stall;
    bool ended;     /* nothing more can be read */
    bool congested; /* the kernel did not take all of the last write */
    bool carries_bulk;
    bool nudged; /* since the last write */

    buffer_t in;
    incoming_t *target;
    span_t reading;

    buffer_t out; /* goes first, then `writing` */
    outgoing_t *source;
    span_t writing;

    size_t route;   /* the dialler's */
    uint64_t speed; /* Mbit/s; 0 if unknown */
    uint32_t segments_heard;
    double heard_at;
    char interface[IF_NAMESIZE];
    inet_address_t remote;
} lane_t;

struct endpoint {
    net_t *net;
    const weft_net_link_t *link;
    TAILQ_ENTRY(endpoint) list, due_list;
    bool due;       /* `progress` must look at it, whatever epoll says */
    bool connected; /* endpoint_connect has given WEFT_OK */
    bool flushing;
    bool broken;

    TAILQ_HEAD(, lane) lanes;
    lane_t *primary, *next_turn;
    size_t lane_count, bulk_lanes;
    dialler_t *dialler; /* while there is something to dial */
    uint8_t hello[TOKEN_BYTES], welcome[TOKEN_BYTES];
    uint64_t timeout_ms;

    struct op_queue ordered, bulk, finished;
    TAILQ_HEAD(, outgoing) offers; /* that await their PULL */
    weft_net_op_t *in_call;        /* the running send or fetch, until it finishes */
    uint64_t offers_sent, credit;

    struct incoming_list expecting, resting;
    STAILQ_HEAD(, incoming) pulls;
    uint64_t offers_seen, credit_held, credit_owed;

    /* Once set, nothing more is written, and `broken` follows when all that came has been read. */
    char cause[CAUSE_BYTES];
};

/* An accepted connection that has not yet said a hello. */
typedef struct caller {
    watch_t watch;
    TAILQ_ENTRY(caller) list;
    double accepted_at;
    size_t bytes;
    uint8_t hello[TOKEN_BYTES];
} caller_t;

struct net {
    const weft_host_t *host;
    const weft_job_t *job;
    inet_list_t local;
    handle_t handle; /* what all endpoints have in common; no version before the first */

    int epoll;
    watch_t timer, listener;
    long timer_ms;
    /* Seconds during which this process was there to listen: time spent stopped does not count. */
    double now;
    double checked_at;
    double clock; /* as last read */
    bool direct;  /* open lanes are read without asking epoll */

    TAILQ_HEAD(endpoint_list, endpoint) endpoints, due;
    size_t endpoint_count, lane_count;
    size_t diallers, awaited, flushers; /* endpoints that dial, wait to be dialled, and flush */
    TAILQ_HEAD(, caller) callers;
    size_t caller_count;
};

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline outgoing_t *outgoing_of(weft_net_op_t *op)
{
    _Static_assert(sizeof(outgoing_t) <= sizeof(op->scratch), "it lives in the scratch space");
    return (outgoing_t *)op->scratch;
}

static inline weft_net_op_t *op_of(outgoing_t *outgoing)
{
    return (weft_net_op_t *)((char *)outgoing - offsetof(weft_net_op_t, scratch));
}

/* plugin.c */
/* Readies the job for an endpoint: its addresses, epoll set and timer. */
weft_status_t net_prepare(net_t *net);
/* Fails for want of `what`, with errno as the cause and its remedy if there is one. */
weft_status_t net_fail(const net_t *net, const char *what);

/* endpoint.c */
weft_status_t endpoint_open(void *state, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes);
weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes);
void endpoint_close(void *state);
const char *endpoint_device_name(void *state, int index);
/* Keeps the first cause only. */
void endpoint_fail(endpoint_t *endpoint, const char *format, ...) WEFT_PRINTF(2);
void endpoint_finish(endpoint_t *endpoint, weft_net_op_t *op);
/* Ends a send or fetch that set `in_call`, with what that slot must return. */
weft_status_t endpoint_end_call(endpoint_t *endpoint);

/* lane.c */
/* Takes `fd`, even if it fails. */
lane_t *lane_create(endpoint_t *endpoint, int fd, lane_state_t state);
void lane_destroy(lane_t *lane);
/* For a lane whose connection has just been made. */
void lane_identify(lane_t *lane);
void lane_open(lane_t *lane, bool primary, uint64_t speed);
/* The connection gave `error`, or 0 for the end of its stream. */
void lane_fail(lane_t *lane, int error);
bool lane_is_silent(lane_t *lane);
/* Sends a token as the first bytes of a connection, for which there is always room. */
bool token_send(int fd, const uint8_t token[TOKEN_BYTES]);
/* Reads on towards a whole token. False, with errno set, if the connection has ended. */
bool token_receive(int fd, uint8_t token[TOKEN_BYTES], size_t *bytes);

/* listener.c */
weft_status_t listener_open(net_t *net);
/* False, with errno set, if a waiting connection cannot be taken. */
bool listener_accept(net_t *net);
void listener_serve(net_t *net);
/* Drops the callers that were accepted before `time`. */
void listener_expire(net_t *net, double time);

/* dial.c */
weft_status_t dial_start(endpoint_t *endpoint, const handle_t *peer);
bool dial_progress(endpoint_t *endpoint);
void dial_stop(endpoint_t *endpoint);

/* transmit.c */
weft_status_t transmit_send(void *state, weft_net_op_t *op);
weft_status_t transmit_flush(void *state);
bool transmit(endpoint_t *endpoint);
/* Queues a frame on a lane that is not in the middle of DATA. */
void transmit_frame(lane_t *lane, frame_t frame);
/* False if no offer fits the frame. */
bool transmit_pulled(endpoint_t *endpoint, const frame_t *pull);

/* receive.c */
weft_status_t receive_fetch(void *state, uint64_t ticket, weft_net_op_t *op);
bool receive(lane_t *lane);
/* Finishes the fetch and frees `incoming`, if nothing about it is left to do. */
void receive_settle(endpoint_t *endpoint, incoming_t *incoming);
void receive_drop_all(endpoint_t *endpoint);

/* progress.c */
bool progress(void *state);
weft_status_t progress_arm(void *state, int *fd);
void progress_make_due(endpoint_t *endpoint);
bool watch_set(net_t *net, watch_t *watch, uint32_t events);
void watch_close(net_t *net, watch_t *watch);

#endif
