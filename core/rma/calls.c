/* The calls that begin operations: their checks, and the way into a link's queue. */
#include "base/error.h"
#include "direct.h"

#include <inttypes.h>

weft_status_t rma_admit(const weft_rma_t *rma, const call_t *call)
{
    if (UNLIKELY(rma->comm->verdict.status || rma->comm->closing))
        return request_refuse(rma->comm, call);
    if (UNLIKELY(rma->signals.closing))
        return error_set(WEFT_ERR_INVALID, "%s was called on a context that is being destroyed",
                         call_name(call->kind));
    return WEFT_OK;
}

static inline weft_status_t check_range(const weft_rma_t *rma, const char *call,
                                        const weft_win_t *win, int rank, uint64_t offset,
                                        uint64_t bytes)
{
    if (UNLIKELY(!win))
        return bytes || offset ? error_set(WEFT_ERR_INVALID, "%s was given a NULL window", call)
                               : WEFT_OK;
    if (UNLIKELY(win->comm != rma->comm || win->closing))
        return error_set(WEFT_ERR_INVALID,
                         win->comm != rma->comm
                             ? "%s was given a window and a context of different communicators"
                             : "%s was given a window that is being destroyed",
                         call);
    if (UNLIKELY(offset > win->bytes[rank] || bytes > win->bytes[rank] - offset))
        return error_set(WEFT_ERR_INVALID,
                         "%s was given %" PRIu64 " bytes at offset %" PRIu64
                         ", but the window has %" PRIu64 " bytes on rank %d",
                         call, bytes, offset, win->bytes[rank], rank);
    return WEFT_OK;
}

weft_status_t order_check(const weft_rma_t *rma, const char *call, const order_t *order)
{
    const weft_gin_t *view = &rma->view;
    if (UNLIKELY((unsigned)order->peer >= (unsigned)view->ranks))
        return error_set(WEFT_ERR_INVALID,
                         "%s was given peer %d, but the communicator's ranks are 0 to %d", call,
                         order->peer, view->ranks - 1);
    if (UNLIKELY((order->signal != WEFT_NO_SIGNAL || order->action == WEFT_RMA_SIGNAL) &&
                 (unsigned)order->signal >= view->signal_counts[order->peer]))
        return error_set(WEFT_ERR_INVALID,
                         "%s was given signal %d, but the context has %" PRIu64
                         " signals on rank %d",
                         call, order->signal, view->signal_counts[order->peer], order->peer);
    if (UNLIKELY((unsigned)order->counter > WEFT_MAX_COUNTER))
        return error_set(WEFT_ERR_INVALID, "%s was given counter %d; use 1 to %d, or 0 for none",
                         call, order->counter, WEFT_MAX_COUNTER);
    if (UNLIKELY(order->immediate && order->bytes > sizeof(order->operand)))
        return error_set(WEFT_ERR_INVALID, "%s was given %" PRIu64 " bytes, and a value has 8",
                         call, order->bytes);
    weft_status_t status =
        check_range(rma, call, order->remote, order->peer, order->remote_offset, order->bytes);
    if (status != WEFT_OK)
        return status;
    if (!order->immediate)
        return check_range(rma, call, order->local, view->rank, order->local_offset, order->bytes);
    if (order->action >= WEFT_RMA_FETCH_ADD &&
        (order->remote->bytes[view->ranks + order->peer] + order->remote_offset) % 8)
        return error_set(WEFT_ERR_INVALID,
                         "%s was given offset %" PRIu64 ", whose address on rank %d is not a "
                         "multiple of 8",
                         call, order->remote_offset, order->peer);
    return WEFT_OK;
}

static void enter_backlog(weft_request_t *request)
{
    link_t *link = link_get(request->rma, request->order.peer);
    if (!request->order.serial)
        request->order.serial = ++request->comm->one_sided->orders;
    list_append(&link->backlog, &request->in_rma);
    queue_advance(link, false);
}

static weft_status_t submit_request(weft_rma_t *rma, const call_t *call, const order_t *order,
                                    uint64_t *old, const weft_opts_t *options, gpu_t *gpu)
{
    weft_request_t storage, *request = &storage;
    weft_status_t status = request_begin(rma->comm, call, options, &request);
    if (status != WEFT_OK)
        return status;
    request->order = *order;
    request->old = old;
    request->rma = rma;
    request->until_complete =
        options->request || options->stream || order->action >= WEFT_RMA_FETCH_ADD;
    if (options->stream)
        stream_attach(request, options, gpu, enter_backlog);
    else
        enter_backlog(request);
    return request_finish(request, options);
}

static __attribute__((noinline)) weft_status_t submit(weft_rma_t *rma, int kind, order_t *order,
                                                      uint64_t *old, const weft_opts_t *opts)
{
    weft_comm_t *comm = rma->comm;
    const char *name = call_name(kind);
    weft_opts_t options;
    weft_status_t status = options_read(comm->context, name, opts, &options);
    if (status != WEFT_OK)
        return status;
    gpu_t *gpu = order->local ? order->local->gpu : NULL;
    if (options.stream && (status = stream_admit(comm, name, &options, &gpu)) != WEFT_OK)
        return status;
    order->counter = options.counter;
    if (order->action == WEFT_RMA_PUT && order->signal != WEFT_NO_SIGNAL && options.signal_value)
        order->signal_value = *options.signal_value;
    call_t call = {.kind = (uint8_t)kind,
                   .count = order->bytes,
                   .peer = order->peer,
                   .tag = order->signal,
                   .type = WEFT_UINT8};
    if ((status = rma_admit(rma, &call)) || (status = order_check(rma, name, order)))
        return status;
    link_t *link = link_get(rma, order->peer);
    if (UNLIKELY(!link || comm->verdict.status))
        return request_refuse(comm, &call);
    if (options.stream)
        return submit_request(rma, &call, order, old, &options, gpu);
    if (!options.request && direct_carry_out(link, order))
        return WEFT_OK;

    order->serial = ++comm->one_sided->orders;
    if (UNLIKELY(options.request || order->action >= WEFT_RMA_FETCH_ADD ||
                 !list_empty(&link->backlog) || !queue_enter(link, order, NULL)))
        return submit_request(rma, &call, order, old, &options, NULL);
    queue_advance(link, false);
    return UNLIKELY(comm->verdict.status) ? request_refuse(comm, &call) : WEFT_OK;
}

/* Without options, an order that can be carried out directly needs no more than its check. */
static weft_status_t call(weft_rma_t *rma, int kind, order_t *order, uint64_t *old,
                          const weft_opts_t *opts)
{
    const char *name = call_name(kind);
    weft_status_t status = rma_enter(rma, name);
    if (status != WEFT_OK)
        return status;
    weft_comm_t *comm = rma->comm;
    rma_serve_peers(rma);
    const link_t *link = opts ? NULL : direct_link(rma, order->peer);
    if (link) {
        direct_prepare(link, order->signal);
        if ((status = order_check(rma, name, order)) != WEFT_OK || direct_carry_out(link, order))
            return comm_exit(comm, status);
    }
    return comm_exit(comm, submit(rma, kind, order, old, opts));
}

/* Field by field, since GCC clears a struct of this size by `rep stos`, which is slow to start. */
static void order_begin(order_t *order, weft_rma_action_t action, int peer, int signal,
                        weft_win_t *remote, size_t remote_offset, size_t bytes)
{
    order->action = action;
    order->peer = peer;
    order->signal = signal;
    order->signal_value = signal != WEFT_NO_SIGNAL;
    order->remote = remote;
    order->remote_offset = remote_offset;
    order->bytes = bytes;
    order->local = NULL;
    order->immediate = false;
    order->counter = 0;
    order->local_offset = order->operand = order->compare = order->serial = order->entered = 0;
}

/* For the calls whose short way is a few dozen instructions, once their constants are folded. */
#define SPECIALISED __attribute__((flatten))

SPECIALISED weft_status_t weft_put(weft_rma_t *rma, int peer, weft_win_t *dst_win,
                                   size_t dst_offset, weft_win_t *src_win, size_t src_offset,
                                   size_t bytes, int signal, const weft_opts_t *opts)
{
    order_t order;
    order_begin(&order, WEFT_RMA_PUT, peer, signal, dst_win, dst_offset, bytes);
    order.local = src_win;
    order.local_offset = src_offset;
    return call(rma, CALL_PUT, &order, NULL, opts);
}

SPECIALISED weft_status_t weft_put_value(weft_rma_t *rma, int peer, weft_win_t *dst_win,
                                         size_t dst_offset, uint64_t value, size_t bytes,
                                         int signal, const weft_opts_t *opts)
{
    order_t order;
    order_begin(&order, WEFT_RMA_PUT, peer, signal, dst_win, dst_offset, bytes);
    order.immediate = true;
    order.operand = value;
    return call(rma, CALL_PUT_VALUE, &order, NULL, opts);
}

SPECIALISED weft_status_t weft_get(weft_rma_t *rma, int peer, weft_win_t *dst_win,
                                   size_t dst_offset, weft_win_t *src_win, size_t src_offset,
                                   size_t bytes, const weft_opts_t *opts)
{
    order_t order;
    order_begin(&order, WEFT_RMA_GET, peer, WEFT_NO_SIGNAL, src_win, src_offset, bytes);
    order.local = dst_win;
    order.local_offset = dst_offset;
    return call(rma, CALL_GET, &order, NULL, opts);
}

SPECIALISED weft_status_t weft_signal_add(weft_rma_t *rma, int peer, int signal, uint64_t value,
                                          const weft_opts_t *opts)
{
    order_t order;
    order_begin(&order, WEFT_RMA_SIGNAL, peer, signal, NULL, 0, 0);
    order.signal_value = value;
    return call(rma, CALL_SIGNAL_ADD, &order, NULL, opts);
}

weft_status_t weft_fetch_add(weft_rma_t *rma, int peer, weft_win_t *win, size_t offset,
                             uint64_t value, uint64_t *old, const weft_opts_t *opts)
{
    order_t order;
    order_begin(&order, WEFT_RMA_FETCH_ADD, peer, WEFT_NO_SIGNAL, win, offset, sizeof(value));
    order.immediate = true;
    order.operand = value;
    return call(rma, CALL_FETCH_ADD, &order, old, opts);
}

weft_status_t weft_compare_swap(weft_rma_t *rma, int peer, weft_win_t *win, size_t offset,
                                uint64_t expected, uint64_t desired, uint64_t *old,
                                const weft_opts_t *opts)
{
    order_t order;
    order_begin(&order, WEFT_RMA_COMPARE_SWAP, peer, WEFT_NO_SIGNAL, win, offset, sizeof(desired));
    order.immediate = true;
    order.operand = desired;
    order.compare = expected;
    return call(rma, CALL_COMPARE_SWAP, &order, old, opts);
}
