#include "request.h"

#include "base/error.h"
#include "clock.h"
#include "upcalls.h"
#include "verdict.h"

#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

static weft_request_t *request_allocate(context_t *context)
{
    if (list_empty(&context->spare_requests))
        return malloc(sizeof(weft_request_t));
    list_t *node = context->spare_requests.next;
    list_remove(node);
    return LIST_OWNER(node, weft_request_t, in_comm);
}

void request_free_spares(context_t *context)
{
    LIST_EACH (node, &context->spare_requests)
        free(LIST_OWNER(node, weft_request_t, in_comm));
}

weft_status_t request_refuse(weft_comm_t *comm, const call_t *call)
{
    if (!comm->verdict.status)
        return error_set(WEFT_ERR_INVALID,
                         "%s was called on a communicator that is being destroyed",
                         call_name(call->kind));
    verdict_carry_out(comm);
    return verdict_report(comm, call_label(call).text);
}

PER_CALL weft_status_t request_begin(weft_comm_t *comm, const call_t *call,
                                     const weft_opts_t *options, weft_request_t **begun)
{
    context_t *context = comm->context;
    if (UNLIKELY(comm->verdict.status || comm->closing))
        return request_refuse(comm, call);
    weft_request_t *request = *begun;
    bool unasked = options->request == &context->devices.unasked;
    if (options->request) {
        *begun = request = request_allocate(context);
        if (!request) {
            verdict_no_memory(comm);
            return request_refuse(comm, call);
        }
        comm->references += !unasked;
        context->detached++;
    }
    request->comm = comm;
    request->status = WEFT_PENDING;
    request->detached = options->request != NULL;
    request->attended = !options->request || options->flags & WEFT_ATTENDED;
    request->cancelled = request->ordered = false;
    request->unasked = unasked;
    request->gates = NULL;
    request->start = NULL;
    request->call = *call;
    request->started = UNLIKELY(context->trace) ? clock_now() : clock_coarse();
    request->timeout = options->timeout;
    request->stalled_at = STALL_SECONDS;
    request->history_index = comm->history.count++;
    comm->history.entries[request->history_index % WEFT_HISTORY_LENGTH] =
        (history_entry_t){.call = *call, .started = request->started, .status = WEFT_PENDING};
    list_append(&comm->pending, &request->in_comm);
    return WEFT_OK;
}

static void trace_request(const weft_request_t *request, const history_entry_t *entry)
{
    history_entry_t forgotten = {request->call, request->started, .status = request->status};
    double now = clock_now();
    weft_record_t record = history_record(entry ? entry : &forgotten, now);
    trace_add(request->comm->context->trace, request->comm->id, &record, request->started, now);
}

PER_CALL void request_end(weft_request_t *request, weft_status_t status)
{
    context_t *context = request->comm->context;
    request->status = status;
    list_remove(&request->in_comm);
    request->comm->ended++;
    context->detached -= request->detached;
    if (UNLIKELY(request->ordered))
        stream_release(request);
    history_entry_t *entry = history_at(&request->comm->history, request->history_index);
    if (entry) {
        entry->status = request->status;
        entry->call.peer = request->call.peer;
        entry->call.count = request->call.count;
    }
    if (UNLIKELY(context->trace))
        trace_request(request, entry);
    context_notify(context);
}

static weft_status_t report_failure(const weft_request_t *request)
{
    label_t call = call_label(&request->call);
    if (request->status == WEFT_ERR_TRUNCATED)
        return error_set(WEFT_ERR_TRUNCATED,
                         "%s got a message of %" PRIu64 " bytes for a buffer of %" PRIu64
                         " bytes, and dropped the rest; give it a larger buffer",
                         call.text, request->transfer.arrived, request->transfer.op.length);
    if (request->cancelled)
        return error_set(request->status, "%s was cancelled, because its %s was destroyed",
                         call.text, request->call.kind > CALL_RECV ? "context" : "communicator");
    return verdict_report(request->comm, call.text);
}

PER_CALL weft_status_t request_collect(const weft_request_t *request)
{
    weft_status_t status = request->status;
    if (request->call.kind == CALL_RECV && (status == WEFT_OK || status == WEFT_ERR_TRUNCATED)) {
        if (request->received)
            *request->received = request->transfer.arrived;
        if (request->source)
            *request->source = request->call.peer;
    }
    return UNLIKELY(status != WEFT_OK) ? report_failure(request) : WEFT_OK;
}

PER_CALL weft_status_t request_finish(weft_request_t *request, const weft_opts_t *options)
{
    context_t *context = request->comm->context;
    if (UNLIKELY(options->stream))
        return stream_finish(request, options);
    if (options->request) {
        *options->request = request;
        if (!request_has_ended(request))
            context_want_thread(context);
        return WEFT_OK;
    }
    if (!request_has_ended(request))
        context_wait(context, request_has_ended, request);
    return request_collect(request);
}

static weft_status_t await(weft_request_t *request, bool block, const char *call)
{
    if (!request)
        return error_set(WEFT_ERR_INVALID, "%s was given a NULL request", call);
    weft_comm_t *comm = request->comm;
    weft_status_t status = comm_enter(comm, call);
    if (status != WEFT_OK)
        return status;
    context_t *context = comm->context;
    if (!request_has_ended(request)) {
        if (block)
            context_wait(context, request_has_ended, request);
        else if (!context_step(context) && context->job.view.crowded)
            sched_yield();
    }
    if (!request_has_ended(request))
        return comm_exit(comm, WEFT_PENDING);
    status = request_collect(request);
    list_append(&context->spare_requests, &request->in_comm);
    comm->references--;
    return comm_exit(comm, status);
}

weft_status_t weft_wait(weft_request_t *request)
{
    return await(request, true, "wait");
}

weft_status_t weft_test(weft_request_t *request)
{
    return await(request, false, "test");
}
