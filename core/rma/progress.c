/* The contexts' part in a pass, a sleep and the timers. */
#include "failure/failure.h"
#include "rma.h"

bool rma_advance(context_t *context)
{
    bool moved = false;
    LIST_EACH (node, &context->rmas) {
        weft_rma_t *rma = LIST_OWNER(node, weft_rma_t, in_context);
        if (UNLIKELY(rma->comm->status))
            continue;
        if (rma->proxy)
            moved |= proxy_advance(rma);
        LIST_EACH (active, &rma->active)
            moved |= queue_progress(LIST_OWNER(active, link_t, in_active));
        if (!list_empty(&rma->waits))
            moved |= waits_advance(rma);
    }
    return moved;
}

bool rma_awaits_signal(const weft_comm_t *channel)
{
    LIST_EACH (node, &channel->rma->waits)
        if (LIST_OWNER(node, weft_request_t, in_rma)->call.kind == CALL_SIGNAL_WAIT)
            return true;
    return channel->rma->proxy && proxy_awaits_signal(channel->rma);
}

bool rma_is_busy(const context_t *context)
{
    LIST_EACH (node, &context->rmas)
        if (!list_empty(&LIST_OWNER(node, weft_rma_t, in_context)->active))
            return true;
    return false;
}

/* Nothing tells of a kernel's descriptors, or that a plugin which was full has room again. */
bool rma_arm(context_t *context, bool *polls)
{
    LIST_EACH (node, &context->rmas) {
        weft_rma_t *rma = LIST_OWNER(node, weft_rma_t, in_context);
        if (rma->comm->status)
            continue;
        *polls |= rma->proxy || !list_empty(&rma->active);
        if (rma_awaits_signal(rma->channel)) {
            *polls |= rma->polls;
            __atomic_store_n(rma->asleep, 1, __ATOMIC_RELAXED);
            /* Signals are read by acquire loads, which could pass even an exchange. */
            atomic_thread_fence(memory_order_seq_cst);
        }
    }
    /* A signal that came before the flag was set has woken nobody. */
    return !rma_advance(context);
}

void rma_tick(weft_comm_t *channel, double now, double elapsed)
{
    weft_rma_t *rma = channel->rma;
    if (rma->comm->verdict.status)
        return;
    bool stalled = rma->proxy && proxy_awaits_signal(rma);
    LIST_EACH (node, &rma->waits) {
        const weft_request_t *request = LIST_OWNER(node, weft_request_t, in_rma);
        stalled |= request->call.kind == CALL_SIGNAL_WAIT && now - request->started > STALL_SECONDS;
    }
    /* Walks the ring over ranks that have left, to learn whether any could still signal. */
    if (stalled)
        departure_watch(channel, departure_next_present(channel));
    if (rma->proxy)
        proxy_tick(rma, now);
    departure_check_peers(channel, elapsed);
}
