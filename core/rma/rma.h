/* One-sided operations: the state that the files of this folder share.
 *
 * Each context has a private communicator, its channel, which runs no collectives. That gives it
 * endpoints of its own, and the usual handling of connections and departures. Its verdicts go to
 * the communicator that the user knows. The lock is held unless stated. */
#ifndef WEFT_CORE_RMA_RMA_H
#define WEFT_CORE_RMA_RMA_H

#include "base/error.h"
#include "comm/upcalls.h"
#include "comm/verdict.h"
#include "device/hooks.h"
#include "hooks.h"
#include "transfer/transfer.h"

#include <weft/gin.h>

#define NATIVES 2 /* within this host, and between hosts */
#define SLOT_BITS 16
#define SLOT_MASK ((1U << SLOT_BITS) - 1)
#define NO_LIMIT UINT64_MAX
#define CALLS_PER_PASS 64

/* What a communicator has from its first window or context on. */
typedef struct one_sided {
    const plugin_t *natives[NATIVES], *carrier; /* any may be NULL */
    weft_win_t **windows;                       /* by slot; slot 0 stands for a context's signals */
    uint32_t slot_count;
    list_t contexts;
    uint32_t first_number; /* of its contexts */
    uint64_t piece_bytes;  /* the most that all of its plugins take at once */
    uint64_t orders;
    uint32_t calls;
    uint32_t owner; /* marks its windows and contexts for weft/gin.h; unique in the process */
    gpu_t *gin_gpu; /* on which kernels use a context of it, or NULL */
} one_sided_t;

struct weft_win {
    weft_comm_t *comm;
    uint64_t id; /* the same on all ranks; 0 for signals */
    uint32_t slot;
    bool claimed; /* a thread is destroying it */
    bool closing; /* it takes no new operations */
    bool closed;
    uint8_t *base;
    gpu_t *gpu; /* that holds it, or NULL */
    /* By rank: the length, or the number of signals. Then, by rank, each base modulo 8. */
    uint64_t *bytes;
    uint64_t *pinned_bytes; /* the lengths again, for kernels; or NULL */
    weft_rma_window_t views[NATIVES];
};

typedef enum key_state {
    KEY_UNASKED,
    KEY_ASKED,
    KEY_OFFERED,
    KEY_READY
} key_state_t;

/* One window on one link. */
typedef struct window_key {
    /* The peer's memory. */
    key_state_t state;
    uint64_t name;
    void *native;               /* NULL: only the carrier reaches it */
    weft_rma_mapping_t mapping; /* without a base unless it covers the window */
    void *handle;               /* while it is offered */
    size_t handle_bytes;
    uint64_t limit; /* once the peer is closing it: the last order that may still use it */
    bool owes_release;
    /* This rank's memory. */
    bool granted, awaits_release;
} window_key_t;

typedef enum route {
    ROUTE_NATIVE,
    ROUTE_CARRIER,
    ROUTE_HERE,
    ROUTE_COUNT
} route_t;

/* A part of an order that a plugin can take whole. */
typedef struct piece {
    weft_win_t *remote, *local; /* `remote` is NULL if there is nothing to do */
    uint64_t serial;
    weft_request_t *request; /* to end with it, or NULL */
    int counter;
    route_t route;
    bool declined; /* by the native plugin */
    weft_rma_op_t op;
} piece_t;

/* A context's traffic with one rank. */
typedef struct link {
    weft_rma_link_t view; /* first, so that a service can cast what a plugin hands it */
    weft_rma_t *rma;
    peer_t *peer;
    list_t in_active;
    bool is_self, open;
    bool due;    /* a message of the carrier has ended */
    bool parted; /* one side has closed the context, and the other uses the link no more */

    int native;                 /* index of the plugin, if there is one */
    const plugin_t *plugins[2]; /* by route; NULL unless it has opened the link */
    void *states[2];
    uint32_t unrung; /* routes that have been told that more follows */

    window_key_t *keys; /* by this rank's slot */
    uint32_t key_count, releases_owed;
    uint64_t limit; /* as a key's, for the whole context */

    list_t backlog; /* requests whose orders are not wholly in the queue */
    uint32_t entered, posted, retired, outstanding[ROUTE_COUNT];
    piece_t queue[WEFT_RMA_DEPTH];
} link_t;

struct weft_rma {
    weft_gin_t view;             /* where signals, counters and rings are; read without the lock */
    weft_comm_t *comm, *channel; /* the second is NULL once it is closed */
    list_t in_comm, in_context;
    uint32_t number;
    weft_win_t signals;
    uint32_t *asleep;
    bool polls;         /* a signal may come without waking this rank */
    atomic_bool direct; /* signals have so far come with no progress here */
    list_t active;      /* links with something to do */
    list_t waits;       /* requests */
    struct proxy *proxy;
    weft_gin_t kernel_view; /* the same at a device's addresses, if the producers are kernels */
};

static inline link_t *link_of(list_t *peer_node)
{
    return LIST_OWNER(peer_node, peer_t, in_comm)->rma_link;
}

static inline void link_activate(link_t *link)
{
    if (list_empty(&link->in_active))
        list_append(&link->rma->active, &link->in_active);
}

/* As comm_enter, for the communicator of a context that may be NULL. */
static inline weft_status_t rma_enter(const weft_rma_t *rma, const char *call)
{
    if (UNLIKELY(!rma)) {
        error_set(WEFT_ERR_INVALID, "%s was given a NULL context", call);
        return WEFT_ERR_INVALID;
    }
    return comm_enter(rma->comm, call);
}

/* A rank may spin on calls that end at once, such as atomics on its own window. */
static inline void rma_serve_peers(const weft_rma_t *rma)
{
    if (UNLIKELY(++rma->comm->one_sided->calls % CALLS_PER_PASS == 0))
        context_step(rma->comm->context);
}

/* An order that names `counter`, or 0 for none, is complete. */
static inline void counter_raise(const weft_rma_t *rma, int counter)
{
    uint64_t *word = &rma->view.counters[counter];
    if (UNLIKELY(counter))
        __atomic_store_n(word, *word + 1, __ATOMIC_RELEASE);
}

static inline uint64_t win_name(const weft_win_t *win)
{
    return win->id << SLOT_BITS | win->slot;
}

/* ---- plugins.c ---- */

/* Gives the communicator its `one_sided`, or sets the thread's error. */
weft_status_t one_sided_start(weft_comm_t *comm, const char *call);
/* The native plugin for that net plugin, as an index; or -1. */
int one_sided_native(const one_sided_t *one_sided, const char *net);

/* ---- create.c ---- */

/* The window in a slot, if it is open; else NULL. */
weft_win_t *win_at(const one_sided_t *one_sided, uint64_t slot);
/* Local, and at once. The handles stay valid. */
void win_shut(weft_win_t *win);
void rma_shut(weft_rma_t *rma);
void rma_free(context_t *context, weft_rma_t *rma);

/* ---- link.c ---- */

/* NULL if memory has run out, which fails the communicator. */
link_t *link_create(weft_rma_t *rma, int rank);
/* Fails the communicator for what a slot has just reported. */
void link_fail(link_t *link, route_t route, weft_status_t status);

static inline link_t *link_get(weft_rma_t *rma, int rank)
{
    const peer_t *peer = rma->channel->peers[rank];
    return UNLIKELY(!peer || !peer->rma_link) ? link_create(rma, rank) : peer->rma_link;
}

/* ---- keys.c ---- */

/* Takes the next step towards a key for an order. NULL unless it is ready. */
window_key_t *key_pursue(link_t *link, const weft_win_t *win, uint64_t serial);
/* Asks the peer to finish with this rank's memory: the signals stand for all of it. */
void key_revoke(link_t *link, const weft_win_t *win);
/* Tells the peer of each revoked window with which this rank has finished. */
void keys_release(link_t *link);
/* Forgets the window, both ways. */
void key_forget(link_t *link, const weft_win_t *win);
void keys_forget_all(link_t *link);

/* ---- queue.c ---- */

/* Moves as much of an order into the queue as fits, and says whether that was all. `request`, if
 * given, ends when the order is complete. */
bool queue_enter(link_t *link, order_t *order, weft_request_t *request);
/* Posts and retires what it can. With `more`, queue_progress must follow. */
bool queue_advance(link_t *link, bool more);
bool queue_progress(link_t *link);
/* The serial of the oldest order that is not complete, or NO_LIMIT. */
uint64_t queue_oldest(const link_t *link);
/* Forgets all orders, whose requests the caller ends. */
void queue_drop(link_t *link);
/* A link with an order up to `serial` that is not complete, or NULL. */
link_t *queues_laggard(const weft_rma_t *rma, uint64_t serial);

/* ---- target.c ---- */

/* Carries out a signal or an atomic on this rank's memory, which the caller has checked. */
weft_status_t target_add_or_swap(weft_win_t *win, weft_rma_op_t *op);
/* The `accept` service. */
weft_status_t target_accept(const weft_rma_link_t *view, weft_rma_op_t *op);

/* ---- calls.c ---- */

/* Sets the thread's error unless the order is one that the context can carry out. */
weft_status_t order_check(const weft_rma_t *rma, const char *call, const order_t *order);
/* Refuses a call on a context that has failed or is being destroyed. */
weft_status_t rma_admit(const weft_rma_t *rma, const call_t *call);

/* ---- waits.c ---- */

/* Ends the waits whose time has come, and says whether there was any. */
bool waits_advance(weft_rma_t *rma);

/* ---- kernels.c; the first two note their errors ---- */

/* Lets kernels on `gpu` reach the context's rings, and the lengths of all windows. */
weft_status_t kernels_admit(weft_rma_t *rma, gpu_t *gpu);
weft_status_t kernels_admit_window(weft_win_t *win);
void kernels_forget_window(weft_win_t *win);
/* Releases a block of the context's, which kernels may have at `there`. */
void kernels_release_block(const weft_rma_t *rma, context_t *context, void *block,
                           const void *there);

/* ---- proxy.c ---- */

bool proxy_advance(weft_rma_t *rma);
void proxy_tick(weft_rma_t *rma, double now);
/* Whether a producer has been waiting for a signal for some time, and still is. */
bool proxy_awaits_signal(const weft_rma_t *rma);
/* Notes what the rings hold now; proxy_has_drained tells when that has left them. */
void proxy_mark(weft_rma_t *rma);
bool proxy_has_drained(const weft_rma_t *rma);

#endif
