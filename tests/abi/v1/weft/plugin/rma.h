/* RMA plugins read and write the memory of other ranks without a matching call there.
 *
 * For each context and peer the core connects an endpoint of a net plugin, on first use, and an RMA
 * plugin makes a link of it. So RMA takes the net plugin that the two ranks really use, with its
 * paths and its report of failures. The core checks ranges, cuts long operations, orders signals
 * and keeps counters. The rules of plugin.h apply to every slot.
 *
 * A plugin with `needs_net` is native: it drives that net plugin's endpoints itself, and may
 * decline any window or operation. One without is a carrier: it works by messages over any net
 * plugin, and takes whatever is left. By custom a native plugin has its net plugin's name, but the
 * core goes by `needs_net` alone. */
#ifndef WEFT_PLUGIN_RMA_H
#define WEFT_PLUGIN_RMA_H

#include <weft/plugin/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_RMA_MAX_HANDLE 2048
#define WEFT_RMA_MAX_BYTES ((uint64_t)16 << 20) /* of one operation */
#define WEFT_RMA_DEPTH 64 /* from a link's oldest operation that is not done to its newest */

/* The core's side of a link, valid until link_close returns. */
typedef struct weft_rma_link {
    size_t size;
    int peer; /* job rank */
    /* From the net plugin's endpoint_open, connected on both sides. The carrier's messages go
     * through it too, but no other context's. */
    void *endpoint;
} weft_rma_link_t;

/* Memory of this rank as a native plugin sees it, valid until window_close returns. */
typedef struct weft_rma_window {
    size_t size;
    void *base;
    uint64_t bytes;
    void *state;          /* the plugin's; starts as NULL */
    weft_memory_t memory; /* WEFT_MEMORY_HOST, unless the plugin has `takes_device` */
    /* All atomics that the plugin does not make itself come through its `atomic` slot. If not,
     * processors make some, and a NIC whose atomics are not atomic against those must decline. */
    bool owns_atomics;
    /* If not 0, it holds a context's signals and must not use relaxed ordering. A signal is the sum
     * of its words in several planes of this length, so that adders which are not atomic against
     * each other never meet. Processors add in the first plane, at `base`. The plugin's own are the
     * last `planes` of `bytes`; any between are another plugin's. */
    uint64_t plane_bytes;
    /* With signals; in weft_mem_alloc memory. Not 0 while this rank may be asleep, waiting for one.
     * A rank of this host that finds it so after adding clears it and calls the host's `wake`. */
    uint32_t *asleep;
    const weft_device_t *device; /* NULL for host memory. It may span several allocations */
} weft_rma_window_t;

/* A peer's window where this process's loads, stores and atomics reach it. */
typedef struct weft_rma_mapping {
    size_t size;
    void *base;
    uint64_t bytes;
    uint32_t *asleep; /* the window's, if it has one */
} weft_rma_mapping_t;

typedef enum weft_rma_action {
    WEFT_RMA_PUT,
    WEFT_RMA_GET,
    WEFT_RMA_SIGNAL,      /* adds `operand` to 64 bits; `offset` is within a plane */
    WEFT_RMA_FETCH_ADD,   /* likewise in any other window, and sets `old` */
    WEFT_RMA_COMPARE_SWAP /* stores `operand` if it finds `compare`, and sets `old` */
} weft_rma_action_t;

/* One operation. The core owns it, and keeps it until it is done or the link is closed. It is
 * checked against the length that the peer stated, which the peer's side must not rely on: there
 * the range is checked again, by the NIC, the plugin or `accept`. One that is refused there changes
 * nothing, and ends in a slot's failure or in the net plugin's `broken`, on either side. */
typedef struct weft_rma_op {
    size_t size;
    weft_rma_action_t action;
    /* Set by the plugin once it has taken effect at both ends, in any slot, even one of the net
     * plugin's. Leave the operation alone from then on. */
    bool done;
    uint64_t bytes; /* never 0; 8 in signals and atomics, whose words are aligned */
    /* A put's source or a get's destination. In signals, atomics and puts of a value it points to
     * `operand`. */
    void *local;
    weft_memory_t memory; /* of `local`; WEFT_MEMORY_HOST where that points to `operand` */
    /* For a native plugin, the window that holds `local`. NULL if that points to `operand`. */
    weft_rma_window_t *local_window;
    void *key;       /* for a native plugin, the peer's window: from key_take */
    uint64_t window; /* for a carrier, the same: a name that the host on the peer understands */
    uint64_t offset;
    uint64_t operand, compare, old;
    uint64_t scratch[12]; /* the plugin's, not initialised */
} weft_rma_op_t;

/* A carrier's message. The plugin owns it, and leaves it alone while it is pending. */
typedef struct weft_rma_message {
    size_t size;
    void *buffer;
    size_t bytes;         /* a receive's capacity, and then the whole length of what came */
    weft_memory_t memory; /* of `buffer`; 0 counts as the host's. The two sides may differ */
    uint16_t tag;         /* messages of one tag match in order */
    bool done;            /* set by the core, which then calls `progress` */
    uint64_t core[48];
} weft_rma_message_t;

/* For a carrier's `link_open`, `post` and `progress`. */
typedef struct weft_rma_host {
    size_t size;
    /* As in coll.h, these do not fail, and may set `done` before they return. */
    void (*send)(const weft_rma_link_t *link, weft_rma_message_t *message);
    void (*recv)(const weft_rma_link_t *link, weft_rma_message_t *message);
    /* Checks the action, window, offset and bytes of an operation that came off the wire. For a put
     * or get it sets `local` and `memory` to the range here. It carries out the others. */
    weft_status_t (*accept)(const weft_rma_link_t *link, weft_rma_op_t *op);
} weft_rma_host_t;

/* The core zeroes it and sets `size`; `open` fills the rest. */
typedef struct weft_rma_traits {
    size_t size;
    uint64_t max_bytes; /* of one operation, at least 8; 0: WEFT_RMA_MAX_BYTES */
    /* A native plugin's own in a window of signals, at most 64: one for each adder that is not
     * atomic against a processor or the others, such as each NIC. With 0 it adds in the first
     * plane, atomically against processors, or declines signals. */
    uint32_t planes;
    /* A signal takes effect after the link's earlier puts and signals. If not, the core posts it
     * once those are done. A carrier must keep this order. */
    bool ordered;
    bool wakes;   /* a signal ends its target's sleep; if not, a waiter polls every millisecond */
    bool passive; /* operations take effect with no progress at the target */
    /* A native plugin gets windows in device memory. There an operation takes effect only once the
     * GPU can see it, and the plugin declines atomics. A carrier always gets such memory, which
     * only messages and the host's `copy` can touch. */
    bool takes_device;
} weft_rma_traits_t;

typedef struct weft_rma_vtable {
    size_t size;

    /* Required. Makes the state for one job, at its first window or context that may need it. `net`
     * is the state of the plugin named in `needs_net`, which outlives it, or NULL. If a native
     * plugin fails, the carrier serves instead with a warning, unless it was named.
     *
     * `net` and a link's `endpoint` are all that the two plugins share, and the core never looks
     * inside them. Files cannot see each other's symbols, so a plugin in another file calls the net
     * plugin through pointers kept there, and should check its version: see `net_extension`. */
    weft_status_t (*open)(const weft_host_t *host, const weft_job_t *job, void *net,
                          weft_rma_traits_t *traits, void **rma);
    /* Optional. Frees it. No link or window is left. */
    void (*close)(void *rma);

    /* Required. A failure here or in the slots below fails the communicator, unless stated. */
    weft_status_t (*link_open)(void *rma, const weft_rma_link_t *link, void **state);
    /* Required. Follows the net plugin's endpoint_close, which must have ended all of the link's
     * transfers, and then `key_drop` for each key. */
    void (*link_close)(void *state);

    /* Required. WEFT_OK: it is taken. WEFT_PENDING: there is no room; it is posted again after
     * `progress`. WEFT_ERR_UNSUPPORTED: a native plugin leaves it to the carrier, as it must an
     * action that it does not know. `more` says that `post` or `progress` follows at once, so a
     * doorbell may wait for that. */
    weft_status_t (*post)(void *state, weft_rma_op_t *op, bool more);
    /* Optional. Called in a tight loop, after the net plugin's own, while the link has operations
     * that are not done. A carrier's is also called when one of its messages has ended. A native
     * plugin with work to do at the target does it in the net plugin's `progress`. Gives WEFT_OK
     * whether or not operations remain. Default: nothing to do. */
    weft_status_t (*progress)(void *state);

    /* Required of a native plugin. The peer is about to use this window through this link: register
     * it, and write what the peer needs into `handle`, which holds WEFT_RMA_MAX_HANDLE bytes.
     * WEFT_ERR_UNSUPPORTED leaves the window to the carrier; say so first if that is a surprise.
     * All links get the same `window`, so its `state` may be set already. */
    weft_status_t (*key_offer)(void *state, weft_rma_window_t *window, void *handle,
                               size_t *handle_bytes);
    /* Required of a native plugin. Takes the peer's handle, which came off the wire and lasts for
     * the call. WEFT_PENDING: call again. A key of NULL leaves the window to the carrier. */
    weft_status_t (*key_take)(void *state, const void *handle, size_t handle_bytes, void **key);
    /* Required of a native plugin. No operation uses the key. */
    void (*key_drop)(void *state, void *key);
    /* Required of a plugin that sets a window's `state`, and called only if it has. No peer uses
     * the window any more, or their links are closed. */
    void (*window_close)(void *rma, weft_rma_window_t *window);
    /* Optional, for a NIC whose atomics are not atomic against a processor's. Makes a fetch-add or
     * compare-swap on a window of this rank through that NIC, and waits for it.
     * WEFT_ERR_UNSUPPORTED: no key so far lets the NIC make any there, so a processor may. */
    weft_status_t (*atomic)(void *rma, weft_rma_window_t *window, weft_rma_op_t *op);
    /* Optional. Fills in `mapping`, which is zeroed but for its size, if the key has one that lasts
     * until key_drop. While a link is idle the core may then make puts, gets and signals there
     * itself, without `post`. `key` may be NULL if `key_take` gave that. */
    void (*key_map)(void *state, void *key, weft_rma_mapping_t *mapping);
} weft_rma_vtable_t;

#ifdef __cplusplus
}
#endif
#endif
