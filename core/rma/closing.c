/* Destroying windows and contexts in order. A rank first completes its own operations. Then it
 * revokes its peers' keys, and waits until they have completed theirs. */
#include "base/error.h"
#include "clock.h"
#include "rma.h"

#include <stdlib.h>

typedef enum stage {
    STAGE_RINGS,
    STAGE_OWN_ORDERS,
    STAGE_PEERS_ORDERS,
    STAGE_DONE
} stage_t;

typedef struct closing {
    weft_comm_t *comm;
    weft_win_t *win; /* or a context's signals, which stand for all of it */
    stage_t stage;
    uint64_t last_order;
    double deadline;
} closing_t;

static bool concerns(const closing_t *closing, const weft_rma_t *rma)
{
    return closing->win->slot || closing->win == &rma->signals;
}

static void begin_stage(closing_t *closing, stage_t stage)
{
    closing->stage = stage;
    if (stage == STAGE_OWN_ORDERS) {
        closing->last_order = closing->comm->one_sided->orders;
        closing->win->closing = true;
    }
    LIST_EACH (node, &closing->comm->one_sided->contexts) {
        weft_rma_t *rma = LIST_OWNER(node, weft_rma_t, in_comm);
        if (!concerns(closing, rma))
            continue;
        if (stage == STAGE_RINGS && rma->proxy)
            proxy_mark(rma);
        LIST_EACH (peer, &rma->channel->known_peers)
            if (stage == STAGE_PEERS_ORDERS && link_of(peer))
                key_revoke(link_of(peer), closing->win);
    }
}

/* Whether a stream still counts on the context, or has yet to reach an order on the window. */
static bool is_promised(const closing_t *closing, const weft_rma_t *rma)
{
    const weft_win_t *win = closing->win;
    LIST_EACH (node, &closing->comm->pending) {
        const weft_request_t *request = LIST_OWNER(node, weft_request_t, in_comm);
        if (request->ordered && request->call.kind >= CALL_PUT && request->rma == rma &&
            (!win->slot || (request->call.kind < CALL_SIGNAL_WAIT &&
                            (request->order.remote == win || request->order.local == win))))
            return true;
    }
    return false;
}

/* The rank that holds the stage up, or -1. */
static int laggard(const closing_t *closing, const weft_rma_t *rma)
{
    if (closing->stage == STAGE_RINGS && (!rma->proxy || proxy_has_drained(rma)) &&
        !is_promised(closing, rma))
        return -1;
    if (closing->stage != STAGE_PEERS_ORDERS) {
        bool rings = closing->stage == STAGE_RINGS;
        const link_t *link = queues_laggard(rma, rings ? NO_LIMIT - 1 : closing->last_order);
        return link ? link->peer->rank : rings ? rma->view.rank : -1;
    }
    uint32_t slot = closing->win->slot;
    LIST_EACH (peer, &rma->channel->known_peers) {
        const link_t *link = link_of(peer);
        if (link && link->open && !link->parted && slot < link->key_count &&
            link->keys[slot].awaits_release)
            return link->peer->rank;
    }
    return -1;
}

static bool advance(void *argument)
{
    closing_t *closing = argument;
    weft_comm_t *comm = closing->comm;
    for (; !comm->status && closing->stage != STAGE_DONE;
         begin_stage(closing, closing->stage + 1)) {
        LIST_EACH (node, &comm->one_sided->contexts) {
            const weft_rma_t *rma = LIST_OWNER(node, weft_rma_t, in_comm);
            int rank = concerns(closing, rma) ? laggard(closing, rma) : -1;
            if (rank < 0)
                continue;
            if (clock_coarse() > closing->deadline)
                verdict_raise(comm, WEFT_ERR_TIMEOUT,
                              "%s did not finish its one-sided operations with %s, which is "
                              "destroying %s, within %g s (WEFT_TIMEOUT)",
                              rank_label(comm, rank).text, rank_label(comm, comm->group.rank).text,
                              closing->win->slot ? "a window" : "a context",
                              comm->context->default_timeout);
            return false;
        }
    }
    return true;
}

static bool is_closed(void *win)
{
    return ((const weft_win_t *)win)->closed;
}

/* Only a failure that cuts this short is reported: an earlier one has been already. */
static weft_status_t close_in_order(weft_win_t *win, weft_rma_t *rma, const char *call)
{
    weft_comm_t *comm = win->comm;
    context_t *context = comm->context;
    if (win->claimed) {
        if (!win->closed)
            context_wait(context, is_closed, win);
        return WEFT_OK;
    }
    win->claimed = true;
    if (win->closed)
        return WEFT_OK;
    bool had_failed = comm->status;
    closing_t closing = {comm, win, .deadline = clock_now() + context->default_timeout};
    begin_stage(&closing, STAGE_RINGS);
    if (!advance(&closing))
        context_wait(context, advance, &closing);
    if (rma)
        rma_shut(rma);
    else
        win_shut(win);
    context_notify(context);
    return comm->status && !had_failed ? verdict_report(comm, call) : WEFT_OK;
}

weft_status_t weft_win_destroy(weft_win_t *win)
{
    if (!win || win->comm->context->inherited)
        return WEFT_OK;
    weft_comm_t *comm = win->comm;
    comm_enter(comm, "win_destroy");
    weft_status_t status = close_in_order(win, NULL, "win_destroy");
    free(win->bytes);
    free(win);
    comm->references--;
    return comm_exit(comm, status);
}

weft_status_t weft_rma_destroy(weft_rma_t *rma)
{
    if (!rma || rma->comm->context->inherited)
        return WEFT_OK;
    weft_comm_t *comm = rma->comm;
    comm_enter(comm, "rma_destroy");
    weft_status_t status = close_in_order(&rma->signals, rma, "rma_destroy");
    rma_free(comm->context, rma);
    comm->references--;
    return comm_exit(comm, status);
}

/* Each context that no other thread is destroying. NULL if there is none. */
static weft_rma_t *unclaimed_context(const one_sided_t *one_sided)
{
    LIST_EACH (node, &one_sided->contexts)
        if (!LIST_OWNER(node, weft_rma_t, in_comm)->signals.claimed)
            return LIST_OWNER(node, weft_rma_t, in_comm);
    return NULL;
}

static bool others_have_finished(void *argument)
{
    const one_sided_t *one_sided = argument;
    for (uint32_t slot = 1; slot < one_sided->slot_count; slot++)
        if (one_sided->windows[slot] && one_sided->windows[slot]->claimed)
            return false;
    return list_empty(&one_sided->contexts);
}

weft_status_t rma_finish(weft_comm_t *comm)
{
    one_sided_t *one_sided = comm->one_sided;
    weft_status_t status = WEFT_OK;
    for (weft_rma_t *rma; (rma = unclaimed_context(one_sided));) {
        weft_status_t closed = close_in_order(&rma->signals, rma, "destroy");
        status = status ? status : closed;
    }
    if (!others_have_finished(one_sided))
        context_wait(comm->context, others_have_finished, one_sided);
    for (uint32_t slot = 1; slot < one_sided->slot_count; slot++)
        if (one_sided->windows[slot])
            win_shut(one_sided->windows[slot]);
    return status;
}

void rma_cancel(weft_comm_t *comm)
{
    LIST_EACH (node, &comm->one_sided->contexts) {
        weft_rma_t *rma = LIST_OWNER(node, weft_rma_t, in_comm);
        __atomic_store_n(&rma->view.state->failure, (uint32_t)-comm->status, __ATOMIC_RELEASE);
        rma->channel->verdict = comm->verdict;
        rma->channel->status = comm->status;
        peers_disconnect(rma->channel);
        LIST_EACH (peer, &rma->channel->known_peers)
            if (link_of(peer))
                queue_drop(link_of(peer));
        list_init(&rma->waits);
    }
}

void one_sided_free(struct one_sided *one_sided)
{
    if (one_sided)
        free(one_sided->windows);
    free(one_sided);
}
