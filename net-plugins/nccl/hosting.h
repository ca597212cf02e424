/* The net plugin "nccl". All bytes are copied through parcels, so the library never sees a buffer
 * of the program: nothing is registered twice, and a close need not trust it to stop a transfer. */
#ifndef WEFT_NCCL_HOSTING_H
#define WEFT_NCCL_HOSTING_H

#include "protocol.h"
#include "vendor.h"

#include <signal.h>
#include <sys/queue.h>
#include <weft/plugin/net.h>

#define SETTING_PLUGIN "WEFT_NCCL_PLUGIN"
#define SETTING_ABI "WEFT_NCCL_ABI"
#define SETTING_DEVICE "WEFT_NCCL_DEVICE"
#define SETTING_PARCEL "WEFT_NCCL_PARCEL"

#define PARCELS NCCL_OLD_REQUESTS
#define LIST_EACH(item, head) TAILQ_FOREACH(item, head, list)

/* A library whose init has been called. It lasts as long as the process. */
typedef struct library {
    struct library *next;
    vendor_t vendor;
    int device_count;
    char failure[512]; /* why it cannot be used, or "" */
} library_t;

typedef struct net {
    const weft_host_t *host;
    const weft_job_t *job;
    const library_t *library;
    size_t parcel_bytes;
    TAILQ_HEAD(, endpoint) endpoints;
    int timer;
    bool stirred; /* since the last sleep */
    long nap_nanoseconds;
} net_t;

/* In an operation's scratch. */
typedef struct transfer {
    TAILQ_ENTRY(transfer) list;
    frame_t frame; /* that opens it */
    uint64_t moved, wanted;
} transfer_t;

typedef TAILQ_HEAD(transfer_list, transfer) transfer_list_t;

/* One of the library's links, with its parcels. Those from `ended` to `posted` are its to use. */
typedef struct ring {
    void *link, *region;
    uint8_t *memory;
    bool enrolled, failed;
    void *requests[PARCELS];
    uint64_t ended, posted;
} ring_t;

typedef struct endpoint {
    TAILQ_ENTRY(endpoint) list;
    net_t *net;
    const vendor_t *vendor;
    const weft_net_link_t *link;
    int device;
    void *listener;
    handle_t own, peer;
    ring_t out, in;

    uint64_t filled;        /* parcels to send */
    uint64_t owed, asked;   /* `filled` as of the last frame, and of the last question */
    uint64_t taken_by_peer; /* as far as it has said */
    bool must_answer;
    uint64_t tickets;
    transfer_list_t queued;   /* sends and fetches whose frame is not written */
    transfer_list_t offered;  /* sends that wait for a pull */
    transfer_list_t pulled;   /* sends whose data is due */
    transfer_list_t fetching; /* in the order of their pulls */

    bool connected, broken;
    char cause[512];
} endpoint_t;

static inline void endpoint_init_lists(endpoint_t *endpoint)
{
    TAILQ_INIT(&endpoint->queued);
    TAILQ_INIT(&endpoint->offered);
    TAILQ_INIT(&endpoint->pulled);
    TAILQ_INIT(&endpoint->fetching);
}

static inline transfer_t *transfer_of(weft_net_op_t *op)
{
    _Static_assert(sizeof(transfer_t) <= sizeof(op->scratch), "it lives there");
    return (transfer_t *)op->scratch;
}

static inline weft_net_op_t *op_of(transfer_t *transfer)
{
    return (weft_net_op_t *)((char *)transfer - offsetof(weft_net_op_t, scratch));
}

static inline parcel_t *parcel_at(const endpoint_t *endpoint, const ring_t *ring, uint64_t number)
{
    return (parcel_t *)(ring->memory + number % PARCELS * endpoint->net->parcel_bytes);
}

/* ---- library.c ---- */

/* Finds and starts the library that the settings name, unless the process has done so before. */
weft_status_t library_get(const weft_host_t *host, const weft_job_t *job,
                          const library_t **library);
/* What the library last warned of on this thread, or else the meaning of `result`. */
const char *library_complaint(nccl_result_t result);

/* Around calls in which a library may open descriptors or start threads: keeps those off the
 * standard streams and away from the program's signals, and passes its log to the job's. */
typedef struct visit {
    const weft_host_t *host;
    const weft_job_t *job;
    unsigned held_fds;
    sigset_t mask;
} visit_t;

void visit_begin(visit_t *visit, const weft_host_t *host, const weft_job_t *job);
void visit_end(const visit_t *visit);

/* ---- endpoint.c ---- */

weft_status_t endpoint_open(void *state, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes);
weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes);
void endpoint_close(void *state);
/* Stops the ring, and keeps the first cause. */
void ring_fail(endpoint_t *endpoint, ring_t *ring, const char *action, const char *why);
/* Whether the call worked; if not, as above. */
bool ring_check(endpoint_t *endpoint, ring_t *ring, const char *action, nccl_result_t result);
/* Whether the oldest request has ended; the caller counts it. Some libraries test no other. */
bool ring_test(endpoint_t *endpoint, ring_t *ring);

/* ---- transmit.c, receive.c and progress.c ---- */

weft_status_t transmit_send(void *state, weft_net_op_t *op);
weft_status_t transmit_fetch(void *state, uint64_t ticket, weft_net_op_t *op);
weft_status_t transmit_flush(void *state);
void transmit_queue_pull(endpoint_t *endpoint, uint64_t ticket, weft_net_op_t *op);
/* False if the peer has asked for what was never offered. */
bool transmit_take_pull(endpoint_t *endpoint, const frame_t *pull);
bool transmit(endpoint_t *endpoint);

void receive_post(endpoint_t *endpoint);
bool receive(endpoint_t *endpoint);

bool progress(void *state);
weft_status_t progress_arm(void *state, int *fd);

#endif
