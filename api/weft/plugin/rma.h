/* RMA plugins read and write the memory of other ranks without a matching call there.
 *
 * The core loads, checks and selects plugins of this kind; weft.h has no calls that use them yet.
 * One that sits on a NIC names its net plugin in `needs_net`, and so follows the net plugin that
 * the job really chose. Peers are ranks of the group. The rules of plugin.h apply to every slot. */
#ifndef WEFT_PLUGIN_RMA_H
#define WEFT_PLUGIN_RMA_H

#include <weft/plugin/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_RMA_MAX_HANDLE 4096

typedef enum weft_rma_action {
    WEFT_RMA_PUT,
    WEFT_RMA_GET,
    WEFT_RMA_FETCH_ADD,   /* on 64 aligned bits; the old value goes to the local range */
    WEFT_RMA_COMPARE_SWAP /* likewise */
} weft_rma_action_t;

/* One operation, whose ranges the core has checked. It lasts for the `post` call only. */
typedef struct weft_rma_op {
    size_t size;
    weft_rma_action_t action;
    int peer;
    void *local_window; /* NULL: a put of the first `bytes`, at most 8, of `operand` */
    uint64_t local_offset;
    void *remote_window;
    uint64_t remote_offset;
    uint64_t bytes; /* may be 0 */
    uint64_t operand, compare;
    /* If set, atomically add `signal_value` to 64 bits of this window on the peer, once this and
     * all earlier puts of the context to that peer are visible there. */
    void *signal_window;
    uint64_t signal_offset, signal_value;
} weft_rma_op_t;

typedef struct weft_rma_vtable {
    size_t size;

    /* Required. Local. Makes the state for one communicator. `net` is the state of the plugin named
     * in `needs_net`, which outlives it, or NULL. */
    weft_status_t (*create)(const weft_host_t *host, const weft_job_t *job,
                            const weft_group_t *group, void *net, void **rma);
    /* Required. Local. No window or context is left. */
    void (*destroy)(void *rma);

    /* Required. Registers memory that the caller keeps until window_close, and writes what peers
     * need into `handle`, which holds WEFT_RMA_MAX_HANDLE bytes. `bytes` may be 0. A window that is
     * `ordered` holds signals, and must not use relaxed ordering. */
    weft_status_t (*window_open)(void *rma, void *base, uint64_t bytes, weft_memory_t memory,
                                 bool ordered, void **window, void *handle, size_t *handle_bytes);
    /* Required. Takes a peer's handle, which lasts for the call, before the first operation on that
     * peer. WEFT_PENDING: call again. */
    weft_status_t (*window_connect)(void *window, int peer, const void *handle,
                                    size_t handle_bytes);
    /* Required. Local, and needs no help from peers. No NIC touches the memory afterwards. */
    void (*window_close)(void *window);

    /* Required. Makes a queue that is ordered apart from all others. `channel` is unique among this
     * rank's contexts and net links; spread successive ones over the NIC's engines. */
    weft_status_t (*context_open)(void *rma, uint32_t channel, void **context);
    /* Required. The two halves of connecting a context to a peer on first use. They work as
     * endpoint_open and endpoint_connect do in net.h. */
    weft_status_t (*context_offer)(void *context, int peer, void *handle, size_t *handle_bytes);
    weft_status_t (*context_connect)(void *context, int peer, const void *handle,
                                     size_t handle_bytes);
    /* Required. Local. Drops whatever is queued. */
    void (*context_close)(void *context);

    /* Required. WEFT_OK: queued or done. WEFT_PENDING: the queue is full and nothing was taken;
     * post it again after `progress`. `more` says that another post follows at once, so a doorbell
     * may wait for it. A failure fails the communicator. */
    weft_status_t (*post)(void *context, const weft_rma_op_t *op, bool more);
    /* Required. Moves what it can, as origin and as target. Stores how many of the context's first
     * operations are locally complete: sources reusable, fetched data visible. */
    weft_status_t (*progress)(void *context, uint64_t *completed);
    /* Optional. As `arm` in net.h; an arriving signal counts as work. */
    weft_status_t (*arm)(void *context, int *fd);
} weft_rma_vtable_t;

#ifdef __cplusplus
}
#endif
#endif
