/* The calls that begin operations: their checks, and the way into a link's queue. */
#include "error.h"
#include "rma.h"

#include <inttypes.h>

weft_status_t rma_enter(const weft_rma_t *rma, const char *call)
{
    if (UNLIKELY(!rma)) {
        error_set(WEFT_ERR_INVALID, "%s was given a NULL context", call);
        return WEFT_ERR_INVALID;
    }
    return comm_enter(rma->comm, call);
}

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

static weft_status_t submit_request(weft_rma_t *rma, link_t *link, const call_t *call,
                                    const order_t *order, uint64_t *old, const weft_opts_t *options)
{
    weft_request_t storage, *request = &storage;
    weft_status_t status = request_begin(rma->comm, call, options, &request);
    if (status != WEFT_OK)
        return status;
    request->order = *order;
    request->old = old;
    request->until_complete = options->request || order->action >= WEFT_RMA_FETCH_ADD;
    list_append(&link->backlog, &request->in_rma);
    queue_advance(link, false);
    return request_finish(request, options);
}

static weft_status_t submit(weft_rma_t *rma, int kind, order_t *order, uint64_t *old,
                            const weft_opts_t *opts)
{
    weft_comm_t *comm = rma->comm;
    const char *name = call_name(kind);
    weft_opts_t options;
    weft_status_t status = options_read(comm->context, name, opts, &options);
    if (status != WEFT_OK)
        return status;
    rma_serve_peers(rma);
    order->counter = options.counter;
    if (order->action == WEFT_RMA_PUT && order->signal != WEFT_NO_SIGNAL)
        order->signal_value = options.signal_value ? *options.signal_value : 1;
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

    order->serial = ++comm->one_sided->orders;
    if (UNLIKELY(options.request || order->action >= WEFT_RMA_FETCH_ADD ||
                 !list_empty(&link->backlog) || !queue_enter(link, order, NULL)))
        return submit_request(rma, link, &call, order, old, &options);
    queue_advance(link, false);
    return UNLIKELY(comm->verdict.status) ? request_refuse(comm, &call) : WEFT_OK;
}

static weft_status_t call(weft_rma_t *rma, int kind, order_t *order, uint64_t *old,
                          const weft_opts_t *opts)
{
    weft_status_t status = rma_enter(rma, call_name(kind));
    if (status != WEFT_OK)
        return status;
    weft_comm_t *comm = rma->comm;
    return comm_exit(comm, submit(rma, kind, order, old, opts));
}

weft_status_t weft_put(weft_rma_t *rma, int peer, weft_win_t *dst_win, size_t dst_offset,
                       weft_win_t *src_win, size_t src_offset, size_t bytes, int signal,
                       const weft_opts_t *opts)
{
    order_t order = {WEFT_RMA_PUT,
                     peer,
                     signal,
                     .remote = dst_win,
                     .local = src_win,
                     .remote_offset = dst_offset,
                     .local_offset = src_offset,
                     .bytes = bytes};
    return call(rma, CALL_PUT, &order, NULL, opts);
}

weft_status_t weft_put_value(weft_rma_t *rma, int peer, weft_win_t *dst_win, size_t dst_offset,
                             uint64_t value, size_t bytes, int signal, const weft_opts_t *opts)
{
    order_t order = {WEFT_RMA_PUT,
                     peer,
                     signal,
                     .remote = dst_win,
                     .immediate = true,
                     .remote_offset = dst_offset,
                     .bytes = bytes,
                     .operand = value};
    return call(rma, CALL_PUT_VALUE, &order, NULL, opts);
}

weft_status_t weft_get(weft_rma_t *rma, int peer, weft_win_t *dst_win, size_t dst_offset,
                       weft_win_t *src_win, size_t src_offset, size_t bytes,
                       const weft_opts_t *opts)
{
    order_t order = {WEFT_RMA_GET,
                     peer,
                     WEFT_NO_SIGNAL,
                     .remote = src_win,
                     .local = dst_win,
                     .remote_offset = src_offset,
                     .local_offset = dst_offset,
                     .bytes = bytes};
    return call(rma, CALL_GET, &order, NULL, opts);
}

weft_status_t weft_signal_add(weft_rma_t *rma, int peer, int signal, uint64_t value,
                              const weft_opts_t *opts)
{
    order_t order = {WEFT_RMA_SIGNAL, peer, signal, .signal_value = value};
    return call(rma, CALL_SIGNAL_ADD, &order, NULL, opts);
}

weft_status_t weft_fetch_add(weft_rma_t *rma, int peer, weft_win_t *win, size_t offset,
                             uint64_t value, uint64_t *old, const weft_opts_t *opts)
{
    order_t order = {WEFT_RMA_FETCH_ADD,     peer,
                     WEFT_NO_SIGNAL,         .remote = win,
                     .immediate = true,      .remote_offset = offset,
                     .bytes = sizeof(value), .operand = value};
    return call(rma, CALL_FETCH_ADD, &order, old, opts);
}

weft_status_t weft_compare_swap(weft_rma_t *rma, int peer, weft_win_t *win, size_t offset,
                                uint64_t expected, uint64_t desired, uint64_t *old,
                                const weft_opts_t *opts)
{
    order_t order = {WEFT_RMA_COMPARE_SWAP,    peer,
                     WEFT_NO_SIGNAL,           .remote = win,
                     .immediate = true,        .remote_offset = offset,
                     .bytes = sizeof(desired), .operand = desired,
                     .compare = expected};
    return call(rma, CALL_COMPARE_SWAP, &order, old, opts);
}
