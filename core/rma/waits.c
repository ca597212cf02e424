/* Waiting for signals, counters and flushes; and reading and resetting the first two. */
#include "base/error.h"
#include "rma.h"

#include <inttypes.h>

/* A few microseconds. A signal that comes within it costs no lock and no pass. */
#define LOOKS_WITHOUT_LOCK 128

static weft_gin_tally_t tally_of(const weft_rma_t *rma, const call_t *call)
{
    return call->kind == CALL_SIGNAL_WAIT ? weft_gin_signal(&rma->view, call->tag)
                                          : weft_gin_counter(&rma->view, call->tag);
}

/* A flush's `count` is its last order, or NO_LIMIT until that has left the rings. Its `peer` is
 * kept as the rank that holds it up. */
static bool is_over(const weft_rma_t *rma, call_t *call)
{
    if (call->kind != CALL_FLUSH)
        return weft_gin_value(tally_of(rma, call)) >= call->count;
    if (call->count == NO_LIMIT && (!rma->proxy || proxy_has_drained(rma)))
        call->count = rma->comm->one_sided->orders;
    bool in_rings = call->count == NO_LIMIT;
    const link_t *link = queues_laggard(rma, call->count - in_rings);
    call->peer = link ? link->peer->rank : in_rings ? rma->view.rank : -1;
    return call->peer < 0;
}

bool waits_advance(weft_rma_t *rma)
{
    bool moved = false;
    LIST_EACH (node, &rma->waits) {
        weft_request_t *request = LIST_OWNER(node, weft_request_t, in_rma);
        if (is_over(rma, &request->call)) {
            list_remove(node);
            request_end(request, WEFT_OK);
            moved = true;
        }
    }
    return moved;
}

static weft_status_t check(const weft_rma_t *rma, const char *name, const call_t *call)
{
    if (call->kind == CALL_FLUSH || tally_of(rma, call).baseline)
        return rma_admit(rma, call);
    if (call->kind == CALL_COUNTER_WAIT)
        return error_set(WEFT_ERR_INVALID, "%s was given counter %d; use 1 to %d", name, call->tag,
                         WEFT_MAX_COUNTER);
    return error_set(WEFT_ERR_INVALID,
                     "%s was given signal %d, but the context has %" PRIu64 " signals on this rank",
                     name, call->tag, rma->view.signal_counts[rma->view.rank]);
}

static void begin_waiting(weft_request_t *request)
{
    if (is_over(request->rma, &request->call))
        request_end(request, WEFT_OK);
    else
        list_append(&request->rma->waits, &request->in_rma);
}

static void mark_rings(weft_rma_t *rma, const call_t *call)
{
    if (call->kind == CALL_FLUSH && rma->proxy)
        proxy_mark(rma);
}

static void begin_in_turn(weft_request_t *request)
{
    mark_rings(request->rma, &request->call);
    begin_waiting(request);
}

static weft_status_t wait_locked(weft_rma_t *rma, call_t *call, const weft_opts_t *opts)
{
    weft_comm_t *comm = rma->comm;
    const char *name = call_name(call->kind);
    weft_opts_t options;
    rma_serve_peers(rma);
    weft_status_t status = options_read(comm->context, name, opts, &options);
    gpu_t *gpu = NULL;
    if (status || (options.stream && (status = stream_admit(comm, name, &options, &gpu))) ||
        (status = check(rma, name, call)))
        return status;
    bool takes_turn = options.stream ||
                      (call->kind == CALL_FLUSH && !list_empty(&comm->context->devices.waiting));
    if (!takes_turn) {
        mark_rings(rma, call);
        if (is_over(rma, call) && !options.request)
            return WEFT_OK;
    }
    weft_request_t storage, *request = &storage;
    if ((status = request_begin(comm, call, &options, &request)) != WEFT_OK)
        return status;
    request->rma = rma;
    if (takes_turn)
        stream_attach(request, &options, gpu, begin_in_turn);
    else
        begin_waiting(request);
    return request_finish(request, &options);
}

static weft_status_t wait_for(weft_rma_t *rma, int kind, int index, uint64_t at_least,
                              const weft_opts_t *opts)
{
    call_t call = {.kind = (uint8_t)kind, .count = at_least, .peer = -1, .tag = index};
    weft_status_t status = rma_enter(rma, call_name(kind));
    if (status != WEFT_OK)
        return status;
    weft_comm_t *comm = rma->comm;
    return comm_exit(comm, wait_locked(rma, &call, opts));
}

/* The lock is not held. */
static bool comes_at_once(const weft_rma_t *rma, int signal, uint64_t at_least)
{
    const context_t *context = rma->comm->context;
    weft_gin_tally_t tally = weft_gin_signal(&rma->view, signal);
    if (!tally.baseline || context->inherited || context->job.view.crowded ||
        !atomic_load_explicit(&rma->direct, memory_order_relaxed))
        return false;
    for (unsigned look = 0; look < LOOKS_WITHOUT_LOCK; look++) {
        if (weft_gin_value(tally) >= at_least)
            return weft_gin_status(&rma->view) == WEFT_OK;
        weft_gin_pause(look);
    }
    return false;
}

weft_status_t weft_signal_wait(weft_rma_t *rma, int signal, uint64_t at_least,
                               const weft_opts_t *opts)
{
    if (rma && !opts && comes_at_once(rma, signal, at_least))
        return WEFT_OK;
    return wait_for(rma, CALL_SIGNAL_WAIT, signal, at_least, opts);
}

weft_status_t weft_counter_wait(weft_rma_t *rma, int counter, uint64_t at_least,
                                const weft_opts_t *opts)
{
    return wait_for(rma, CALL_COUNTER_WAIT, counter, at_least, opts);
}

weft_status_t weft_flush(weft_rma_t *rma, const weft_opts_t *opts)
{
    return wait_for(rma, CALL_FLUSH, 0, NO_LIMIT, opts);
}

/* Reads into `value`, or with `resets` resets. */
static weft_status_t touch(weft_rma_t *rma, const char *name, int kind, int index, bool resets,
                           uint64_t *value)
{
    call_t call = {.kind = (uint8_t)kind, .peer = -1, .tag = index};
    if (!resets && !value)
        return error_set(WEFT_ERR_INVALID, "%s was given NULL for where to put the value", name);
    weft_status_t status = rma_enter(rma, name);
    if (status != WEFT_OK)
        return status;
    context_t *context = rma->comm->context;
    if (!resets && !context_step(context) && context->job.view.crowded)
        sched_yield();
    if (rma->comm->verdict.status) {
        verdict_carry_out(rma->comm);
        status = verdict_report(rma->comm, name);
    } else if ((status = check(rma, name, &call)) == WEFT_OK) {
        status = resets ? weft_gin_reset(&rma->view, tally_of(rma, &call))
                        : weft_gin_read(&rma->view, tally_of(rma, &call), value);
    }
    return comm_exit(rma->comm, status);
}

weft_status_t weft_signal_read(weft_rma_t *rma, int signal, uint64_t *value)
{
    return touch(rma, "signal_read", CALL_SIGNAL_WAIT, signal, false, value);
}

weft_status_t weft_signal_reset(weft_rma_t *rma, int signal)
{
    return touch(rma, "signal_reset", CALL_SIGNAL_WAIT, signal, true, NULL);
}

weft_status_t weft_counter_read(weft_rma_t *rma, int counter, uint64_t *value)
{
    return touch(rma, "counter_read", CALL_COUNTER_WAIT, counter, false, value);
}

weft_status_t weft_counter_reset(weft_rma_t *rma, int counter)
{
    return touch(rma, "counter_reset", CALL_COUNTER_WAIT, counter, true, NULL);
}
