/* Operations on this rank's own memory. */
#include "base/error.h"
#include "rma.h"

#include <inttypes.h>

/* All atomics on device memory come here, and the lock keeps them apart. */
static weft_status_t add_or_swap_on_device(const weft_win_t *win, weft_rma_op_t *op)
{
    const weft_job_t *job = &win->comm->context->job.view;
    uint8_t *word = win->base + op->offset;
    bool swaps = op->action == WEFT_RMA_COMPARE_SWAP;
    weft_status_t status = device_copy(job, &op->old, word, sizeof(op->old));
    if (status != WEFT_OK || (swaps && op->old != op->compare))
        return status;
    uint64_t value = swaps ? op->operand : op->old + op->operand;
    return device_copy(job, word, &value, sizeof(value));
}

weft_status_t target_add_or_swap(weft_win_t *win, weft_rma_op_t *op)
{
    if (UNLIKELY(win->gpu))
        return add_or_swap_on_device(win, op);
    for (int i = 0; i < NATIVES; i++) {
        if (!win->views[i].owns_atomics)
            continue;
        const plugin_t *plugin = win->comm->one_sided->natives[i];
        weft_status_t status = plugin->rma.atomic(plugin->state, &win->views[i], op);
        if (status != WEFT_ERR_UNSUPPORTED)
            return status;
    }
    uint64_t *word = (uint64_t *)(win->base + op->offset);
    op->old = op->compare;
    if (op->action == WEFT_RMA_COMPARE_SWAP)
        __atomic_compare_exchange_n(word, &op->old, op->operand, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST);
    else
        op->old = __atomic_fetch_add(word, op->operand, __ATOMIC_SEQ_CST);
    return WEFT_OK;
}

weft_status_t target_accept(const weft_rma_link_t *view, weft_rma_op_t *op)
{
    const link_t *link = (const link_t *)view;
    weft_rma_t *rma = link->rma;
    if ((unsigned)op->action > WEFT_RMA_COMPARE_SWAP)
        return error_note(WEFT_ERR_PLUGIN, "the peer sent the unknown operation %d",
                          (int)op->action);
    bool is_signal = op->action == WEFT_RMA_SIGNAL, moves = op->action <= WEFT_RMA_GET;
    weft_win_t *win =
        is_signal ? &rma->signals : win_at(rma->comm->one_sided, op->window & SLOT_MASK);
    if (!win || win_name(win) != op->window || win->slot >= link->key_count ||
        !link->keys[win->slot].granted)
        return error_note(WEFT_ERR_PLUGIN, "the peer named a window for which it has no key");

    uint64_t length = is_signal ? win->views[0].plane_bytes : win->views[0].bytes;
    if (!op->bytes || op->offset > length || op->bytes > length - op->offset ||
        (!moves && (op->bytes != 8 || ((uintptr_t)win->base + op->offset) % 8)))
        return error_note(WEFT_ERR_PLUGIN,
                          "the peer named %" PRIu64 " bytes at offset %" PRIu64
                          ", which a window of %" PRIu64 " bytes does not allow",
                          op->bytes, op->offset, length);
    op->local = win->base + op->offset;
    op->memory = gpu_memory(win->gpu);
    return moves ? WEFT_OK : target_add_or_swap(win, op);
}
