/* Turning the worker, calling the core back, and going to sleep. */
#include "ucx.h"

void progress_make_due(endpoint_t *endpoint)
{
    if (!endpoint->due)
        TAILQ_INSERT_TAIL(&endpoint->net->due, endpoint, due_list);
    endpoint->due = true;
}

bool progress_worker(net_t *net)
{
    bool moved = ucp_worker_progress(net->worker);

    if (net->tallies_owed)
        tallies_answer(net);
    if (net->caller_count)
        callers_prune(net);
    return moved;
}

static void report(endpoint_t *endpoint)
{
    const weft_net_host_t *core = endpoint->net->host->net;
    transfer_t *transfer;

    receive_hand_over(endpoint);
    while ((transfer = TAILQ_FIRST(&endpoint->finished))) {
        TAILQ_REMOVE(&endpoint->finished, transfer, list);
        core->complete(op_of(transfer));
    }
    if (endpoint->cause[0] && endpoint->connected && !endpoint->broken) {
        endpoint->broken = true;
        core->broken(endpoint->link, "%s", endpoint->cause);
    }
}

bool progress(net_t *net)
{
    endpoint_t *endpoint;

    net->attended = net->in_progress = true;
    bool moved = progress_worker(net);
    net->in_progress = false;
    while ((endpoint = TAILQ_FIRST(&net->due))) {
        TAILQ_REMOVE(&net->due, endpoint, due_list);
        endpoint->due = false;
        if (!endpoint->broken)
            report(endpoint);
        moved = true;
    }
    return moved;
}

weft_status_t progress_arm(net_t *net, int *fd)
{
    /* UCP may be armed only straight after a turn in which nothing moved. */
    if (progress_worker(net) || !TAILQ_EMPTY(&net->due) || ucp_worker_arm(net->worker) != UCS_OK)
        return WEFT_PENDING;
    *fd = net->event_fd;
    return WEFT_OK;
}
