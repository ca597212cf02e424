/* Puts, gets and signals that the core makes itself, in memory that a plugin has mapped. A small
 * one takes less time than its way through a link's queue would. */
#ifndef WEFT_CORE_RMA_DIRECT_H
#define WEFT_CORE_RMA_DIRECT_H

#include "copy.h"
#include "rma.h"

#define DIRECT_MAX_BYTES (64 << 10) /* past which the queue costs nothing that shows */

/* NULL unless the peer's window is mapped, and open to new orders. */
static inline const weft_rma_mapping_t *direct_mapping(const link_t *link, uint32_t slot)
{
    return slot < link->key_count && link->keys[slot].mapping.base &&
                   (link->keys[slot].limit & link->limit) == NO_LIMIT
               ? &link->keys[slot].mapping
               : NULL;
}

/* NULL unless the context is fit for orders, and has a link to `rank`, which is not yet checked. */
static inline link_t *direct_link(const weft_rma_t *rma, int rank)
{
    if (rma->comm->verdict.status || rma->comm->closing || rma->signals.closing ||
        (unsigned)rank >= (unsigned)rma->view.ranks)
        return NULL;
    const peer_t *peer = rma->channel->peers[rank];
    return peer ? peer->rma_link : NULL;
}

/* Starts to fetch a signal's cache line from the rank that polls it, so that the order is checked
 * meanwhile. */
static inline void direct_prepare(const link_t *link, int signal)
{
    const weft_rma_mapping_t *signals = signal < 0 ? NULL : direct_mapping(link, 0);
    if (signals && (uint64_t)signal < signals->bytes / sizeof(uint64_t))
        weft_gin_prefetch((const uint64_t *)signals->base + signal);
}

/* Carries out a checked order whole, or gives false and does nothing. */
static inline bool direct_carry_out(const link_t *link, const order_t *order)
{
    const weft_rma_mapping_t *data = NULL, *signals = NULL;
    if (link->retired != link->entered || order->action >= WEFT_RMA_FETCH_ADD ||
        order->bytes > DIRECT_MAX_BYTES || (order->local && order->local->gpu) ||
        (order->bytes && !(data = direct_mapping(link, order->remote->slot))) ||
        (order->signal_value && !(signals = direct_mapping(link, 0))))
        return false;
    if (data) {
        uint8_t *remote = (uint8_t *)data->base + order->remote_offset;
        uint64_t operand = order->operand;
        void *local =
            order->immediate ? (void *)&operand : order->local->base + order->local_offset;
        bool gets = order->action == WEFT_RMA_GET;
        copy_bytes(gets ? local : remote, gets ? remote : local, order->bytes);
    }
    if (signals) {
        __atomic_fetch_add((uint64_t *)signals->base + order->signal, order->signal_value,
                           __ATOMIC_SEQ_CST);
        if (UNLIKELY(__atomic_load_n(signals->asleep, __ATOMIC_SEQ_CST)) &&
            __atomic_exchange_n(signals->asleep, 0, __ATOMIC_RELAXED))
            doorbell_ring(&link->rma->comm->context->job.view, link->view.peer);
    }
    counter_raise(link->rma, order->counter);
    return true;
}

#endif
