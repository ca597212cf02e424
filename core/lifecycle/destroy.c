/* The two ways to end a communicator: in order, and at once. */
#include "base/error.h"
#include "clock.h"
#include "comm/upcalls.h"
#include "failure/failure.h"
#include "lifecycle.h"
#include "rma/hooks.h"

static const peer_t *first_unflushed(weft_comm_t *comm)
{
    LIST_EACH (node, &comm->known_peers) {
        const peer_t *peer = LIST_OWNER(node, peer_t, in_comm);
        if (peer->connected && !peer->trouble && !peer->departed &&
            peer->plugin->net.flush(peer->endpoint) == WEFT_PENDING)
            return peer;
    }
    return NULL;
}

bool comm_flushed(weft_comm_t *comm)
{
    return !first_unflushed(comm);
}

static void cancel(weft_request_t *request)
{
    request->cancelled = true;
    request_end(request, WEFT_ERR_ABORTED);
}

/* A stream has been promised its receives, which are those with gates. */
static void cancel_receives(list_t *posted)
{
    LIST_EACH (node, posted) {
        weft_request_t *request = LIST_OWNER(node, transfer_t, in_queue)->request;
        if (request->gates)
            continue;
        list_remove(node);
        cancel(request);
    }
}

static void cancel_unposted_receives(weft_comm_t *comm)
{
    LIST_EACH (node, &comm->pending) {
        weft_request_t *request = LIST_OWNER(node, weft_request_t, in_comm);
        if (request->call.kind == CALL_RECV && request->start && !request->gates)
            cancel(request);
    }
}

static bool has_no_request(void *comm)
{
    return !comm_oldest_request(comm);
}

typedef struct flush {
    weft_comm_t *comm;
    double deadline;
} flush_t;

static bool flush_ended(void *argument)
{
    const flush_t *flush = argument;
    weft_comm_t *comm = flush->comm;
    const peer_t *peer = first_unflushed(comm);
    if (peer && clock_now() > flush->deadline)
        verdict_raise(comm, WEFT_ERR_TIMEOUT,
                      "%s did not take in what %s had sent within %g s (WEFT_TIMEOUT)",
                      rank_label(comm, peer->rank).text, rank_label(comm, comm->group.rank).text,
                      comm->context->default_timeout);
    return !peer;
}

static bool has_failed(void *comm)
{
    return ((const weft_comm_t *)comm)->status;
}

/* The last chance for a rank that only sent to learn that the others made another call. */
static weft_status_t report_mismatch(weft_comm_t *comm)
{
    if (!comm->verdict.status) {
        context_step(comm->context);
        stall_audit(comm);
    }
    if (comm->inquiry && comm->inquiry->suspicion == WEFT_ERR_MISMATCH)
        context_wait(comm->context, has_failed, comm);
    bool is_news = (comm->verdict.status == WEFT_ERR_MISMATCH || comm->failed_unheard) &&
                   !comm->verdict_reported;
    return is_news ? verdict_report(comm, "destroy") : WEFT_OK;
}

/* Only a failure that cuts this short is reported: an earlier one has been already. */
static weft_status_t finish_work(weft_comm_t *comm)
{
    context_t *context = comm->context;
    cancel_unposted_receives(comm);
    cancel_receives(&comm->posted_any);
    LIST_EACH (node, &comm->known_peers)
        cancel_receives(&LIST_OWNER(node, peer_t, in_comm)->posted[LANE_USER]);
    if (comm->status || (has_no_request(comm) && comm_flushed(comm)))
        return WEFT_OK;

    if (!has_no_request(comm))
        context_wait(context, has_no_request, comm);
    context->pollers++;
    context_wait(context, flush_ended, &(flush_t){comm, clock_now() + context->default_timeout});
    context->pollers--;
    return comm->status ? verdict_report(comm, "destroy") : WEFT_OK;
}

weft_status_t weft_comm_destroy(weft_comm_t *comm)
{
    if (!comm || comm->context->inherited)
        return WEFT_OK;
    weft_status_t status = comm_enter(comm, "destroy");
    if (status != WEFT_OK)
        return status;
    if (comm->closing)
        return comm_exit(comm, error_set(WEFT_ERR_INVALID, "destroy was called twice on one "
                                                           "communicator"));
    comm->closing = true;
    shrink_interrupt(comm);
    weft_status_t one_sided = comm->one_sided ? rma_finish(comm) : WEFT_OK;
    status = finish_work(comm);
    if (status == WEFT_OK)
        status = one_sided;
    if (status == WEFT_OK)
        status = report_mismatch(comm);
    comm_close(comm);
    return comm_exit(comm, status);
}

weft_status_t weft_comm_abort(weft_comm_t *comm)
{
    weft_status_t status = comm_enter(comm, "abort");
    if (status != WEFT_OK)
        return status;
    if (!list_empty(&comm->in_context)) {
        verdict_raise(comm, WEFT_ERR_ABORTED, "%s aborted the communicator",
                      rank_label(comm, comm->group.rank).text);
        verdict_carry_out(comm);
        shrink_interrupt(comm);
        if (comm->offspring)
            verdict_raise(comm->offspring, WEFT_ERR_ABORTED, "%s", comm->verdict.text);
    }
    return comm_exit(comm, WEFT_OK);
}
