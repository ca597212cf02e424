/* Serving endpoints, and sleeping. */
#include "verbs.h"

#define TICK_SECONDS 0.01
#define BUSY_PASSES_PER_CLOCK_READ 64

static void serve(endpoint_t *endpoint)
{
    const weft_net_host_t *core = endpoint->net->host->net;
    if (endpoint->reported || endpoint->handshake)
        return;
    receive_frames(endpoint);
    if (!endpoint->broken) {
        if (endpoint->stopped != endpoint->settled || endpoint->to_report)
            failover_advance(endpoint);
        receive_grant(endpoint);
        send_queued(endpoint);
        send_pieces(endpoint);
        frames_post(endpoint);
    }
    for (work_t *work; (work = STAILQ_FIRST(&endpoint->finished));) {
        STAILQ_REMOVE_HEAD(&endpoint->finished, in_queue);
        core->complete(op_of(work));
    }
}

/* Another NIC's queue may still hold messages that arrived whole. The end of a flush wakes the
 * endpoint again. */
static void report_breakage(endpoint_t *endpoint)
{
    completions_drain(endpoint->net);
    serve(endpoint);
    if (endpoint->flushes)
        return;
    endpoint->reported = true;
    endpoint->net->host->net->broken(endpoint->link, "%s", endpoint->why);
}

bool progress(void *state)
{
    net_t *net = state;
    bool moved = completions_collect(net);
    if ((!moved || ++net->busy_passes % BUSY_PASSES_PER_CLOCK_READ == 0) &&
        read_clock(CLOCK_MONOTONIC_COARSE) >= net->next_tick) {
        double now = read_clock(CLOCK_MONOTONIC);
        net->next_tick = now + TICK_SECONDS;
        events_collect(net);
        failover_tick(net, now);
    }
    while (!TAILQ_EMPTY(&net->flushes) && visibility_advance(net))
        moved = true;
    for (endpoint_t *endpoint; (endpoint = TAILQ_FIRST(&net->due)); moved = true) {
        serve(endpoint);
        if (endpoint->broken && !endpoint->reported && !endpoint->handshake)
            report_breakage(endpoint);
        TAILQ_REMOVE(&net->due, endpoint, in_due);
        endpoint->due = false;
    }
    return moved;
}

weft_status_t progress_arm(void *state, int *fd)
{
    net_t *net = state;
    events_collect(net);
    completions_t *completions;
    SLIST_FOREACH (completions, &net->completions, in_net) {
        if (!completions->armed && ibv_req_notify_cq(completions->queue, 0))
            events_ruin(completions->nic, "a completion queue cannot be armed");
        completions->armed = true;
    }
    /* What completed before the queue was armed makes no event, and nor does a flush. */
    if (completions_collect(net) || !TAILQ_EMPTY(&net->due) || !TAILQ_EMPTY(&net->flushes))
        return WEFT_PENDING;
    *fd = net->events;
    return WEFT_OK;
}
