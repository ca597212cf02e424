/* Net plugins move messages between two ranks; the core matches them to receives.
 *
 * A message is a short header, which only the core understands, and a payload of any length. The
 * plugin owns queues, flow control, memory registration and the choice between eager and
 * rendezvous transfer. The rules of plugin.h apply to every slot.
 *
 * An endpoint joins two ranks of one channel, both ways. On first use the core opens one on
 * each side and swaps their handles over its own authenticated links, so a plugin needs no address
 * book and never meets an unannounced peer. The core also watches for dead ranks, but does not
 * check that both run one build of the plugin: put the protocol's version in the handle. */
#ifndef WEFT_PLUGIN_NET_H
#define WEFT_PLUGIN_NET_H

#include <weft/plugin/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_NET_MAX_HEADER 48
#define WEFT_NET_MAX_HANDLE 4096
/* Payloads up to this length travel without waiting for a receive to be posted. A message with no
 * payload is delivered, never announced. */
#define WEFT_NET_MIN_EAGER 4096

/* The core's side of an endpoint, valid until endpoint_close returns. */
typedef struct weft_net_link {
    size_t size;
    int peer;         /* job rank */
    uint32_t channel; /* tells apart this rank's communicators and RMA contexts */
    bool same_host;
    bool leads; /* true on exactly one of the two sides */
    /* 0 for a communicator's messages. Else the endpoint serves one RMA context (see rma.h), and
     * successive contexts have successive numbers here: spread them over a NIC's engines. */
    uint32_t context;
} weft_net_link_t;

/* One send or fetch. The core owns the struct and the buffer, and keeps both until it ends. */
typedef struct weft_net_op {
    size_t size;
    /* A send only reads it, and it may be read-only memory. It has any alignment, and may be NULL
     * if `length` is 0. */
    void *buffer;
    uint64_t length;
    weft_memory_t memory;  /* WEFT_MEMORY_HOST, unless `takes_device` has said yes */
    uint32_t header_bytes; /* of a send: a multiple of 8, at least 8; usually 16 */
    uint64_t header[WEFT_NET_MAX_HEADER / 8];
    uint64_t scratch[16]; /* the plugin's, not initialised; spares it an allocation */
    bool unattended; /* of a send: the caller may compute next, so `progress` may come seldom */
    uint8_t padding[7];
} weft_net_op_t;

/* Call all but `reoffer` only from `progress`, except that `place` and `broken` may also come from
 * `send`, `fetch` and `flush`. An endpoint delivers or announces its messages in the order sent.
 * Headers and payloads need no alignment, and are read during the call. */
typedef struct weft_net_host {
    size_t size;
    /* A whole message has arrived in the plugin's memory, which is free again on return. If no
     * receive is posted the core copies it, so use this for payloads of modest size. */
    void (*deliver)(const weft_net_link_t *link, const void *header, size_t header_bytes,
                    const void *payload, uint64_t length);
    /* A message is ready to be fetched. If the core can take it now, returns the operation: carry
     * on as `fetch` would, for op->length bytes, and end it through `complete`. Otherwise returns
     * NULL and keeps `ticket`, which may have any value, for a later `fetch`. Tickets that are
     * never fetched must not hold up later messages. */
    weft_net_op_t *(*announce)(const weft_net_link_t *link, const void *header, size_t header_bytes,
                               uint64_t length, uint64_t ticket);
    /* In a fetch, instead of copying from the plugin's memory to op->buffer: lets the receiver
     * reduce straight from there. Use it for all of an operation's bytes or for none, in order,
     * each piece but the last a multiple of 64 bytes. A piece may be empty. */
    void (*place)(weft_net_op_t *op, uint64_t offset, const void *data, size_t bytes);
    /* An operation has succeeded: once for each that gave WEFT_PENDING or came from `announce`, and
     * for no other. It is the core's again, `scratch` too. Operations may complete in any order. */
    void (*complete)(weft_net_op_t *op);
    /* The endpoint can carry nothing more; say why, naming the device. First hand over every
     * message that arrived whole. Pending operations stay pending. The peer may simply have closed
     * its side: the core decides whether anything was lost, and calls endpoint_close in time. That
     * may be long, so the endpoint must not keep `progress` and `arm` busy meanwhile. */
    void (*broken)(const weft_net_link_t *link, const char *format, ...) WEFT_PRINTF(2);
    /* Only from `endpoint_connect`, for a handshake of several rounds: replaces this side's handle.
     * The peer's calls get the newest that has reached it and may miss some, so each must be whole.
     * Once the peer's call has given WEFT_OK it sees no more. */
    void (*reoffer)(const weft_net_link_t *link, const void *handle, size_t handle_bytes);
} weft_net_host_t;

/* The core zeroes it and sets `size`. */
typedef struct weft_net_nic {
    size_t size;
    char name[64];
    bool takes_device; /* it is near enough, and otherwise fit, to be offered the GPU's memory */
    bool takes_dmabuf;
    uint8_t padding[6];
} weft_net_nic_t;

typedef struct weft_net_vtable {
    size_t size;

    /* Required. Makes the plugin's state for one job, during init and before the ranks have met:
     * `job->crowded` and `job->preferred_address` are not set yet. Leave what is costly to the
     * first endpoint_open. */
    weft_status_t (*open)(const weft_host_t *host, const weft_job_t *job, void **net);
    /* Required. Frees it. No endpoint is left. */
    void (*close)(void *net);

    /* Required. Makes this side of an endpoint, and writes what the peer needs to reach it into
     * `handle`, which holds WEFT_NET_MAX_HANDLE bytes. Only the job's ranks see a handle, so a
     * random token in it serves to keep strangers out. */
    weft_status_t (*endpoint_open)(void *net, const weft_net_link_t *link, void **endpoint,
                                   void *handle, size_t *handle_bytes);
    /* Required. Connects to the peer's handle, which came off the wire and lasts for the call. It
     * is called again, with `progress` in between, while it gives WEFT_PENDING. The peer may be
     * long in making its own first call, and may not send before both sides have given WEFT_OK. If
     * either fails, both close and try the next plugin. Meanwhile the core sleeps no longer than a
     * millisecond, so `arm` need not cover the handshake. */
    weft_status_t (*endpoint_connect)(void *endpoint, const void *handle, size_t handle_bytes);
    /* Required. Frees the endpoint at once, in any state, with no help from the peer. Its pending
     * operations and tickets are dropped without callbacks. From then on nothing writes to their
     * buffers, and the peer completes no fetch with bytes read from them after this call. */
    void (*endpoint_close)(void *endpoint);

    /* Required. Sends reliably, queueing without limit. WEFT_OK: the buffer is free already.
     * WEFT_PENDING: `complete` follows. A failure breaks the endpoint. The message must go on to
     * arrive while only `progress` is called. A small send should not allocate. If the peer has
     * closed, give WEFT_PENDING, and let `progress` hand over its last messages before `broken`. */
    weft_status_t (*send)(void *endpoint, weft_net_op_t *op);
    /* Required if the plugin announces. Redeems a ticket, once, in any order: brings the first
     * op->length bytes of the payload, which may be fewer than announced or none, and drops the
     * rest. Either way the sender's operation completes. Returns as `send` does. It may come after
     * `broken`, and must then still end if the sender's operation had completed. */
    weft_status_t (*fetch)(void *endpoint, uint64_t ticket, weft_net_op_t *op);
    /* Optional. WEFT_PENDING until all that completed operations owe the peer (payloads and
     * acknowledgements) would reach it even if this process ended now. Polled before an orderly
     * endpoint_close. Default: that is always so. */
    weft_status_t (*flush)(void *endpoint);

    /* Required. Moves what it can, makes the callbacks, and returns whether anything moved. Called
     * in a tight loop while any endpoint is open. */
    bool (*progress)(void *net);
    /* Optional. The core is about to sleep. WEFT_PENDING: there is work, so it must not. WEFT_OK:
     * until the next call of any slot, whatever gives `progress` work will make `*fd` readable or
     * cause the host's `wake`. `*fd` starts as -1 and stays the plugin's. Default: the core polls
     * every millisecond. */
    weft_status_t (*arm)(void *net, int *fd);
    /* Optional. The weft_allocation_t with this id is freed, or about to be, and no operation uses
     * it: drop its registrations. Default: nothing to do. */
    void (*forget)(void *net, uint64_t allocation);

    /* Optional. Whether the connected endpoint's NICs can read and write this device memory, which
     * it registers through the host's `register_with`. If so, buffers within it may come in sends
     * longer than WEFT_NET_MIN_EAGER and in any fetch, whatever memory the peer has. The processor
     * cannot touch them, but the host's `copy` and `place` can. Such a fetch completes only once
     * the GPU can see the data. Asked for each operation. Default: no, so the core stages. */
    bool (*takes_device)(void *endpoint, const weft_allocation_t *allocation);
    /* Optional, for weft-info. Describes the NIC that is nearest to the GPU. */
    void (*nearest_nic)(void *net, const weft_device_t *device, weft_net_nic_t *nic);
    /* Optional, for weft_comm_route. Names the devices that carry a connected endpoint's data, from
     * index 0 until it gives NULL. Names may repeat, and last as long as the endpoint. Default: all
     * those of the probe. */
    const char *(*device_name)(void *endpoint, int index);
} weft_net_vtable_t;

#ifdef __cplusplus
}
#endif
#endif
