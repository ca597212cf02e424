/* The carrier "message". With signal-first, a signal overtakes the put before it. With
 * tiny-pieces, an operation is too short for an atomic. */
#include "flawed.h"

#include <weft/plugin/rma.h>

#define HOLD_PASSES 2000

static weft_rma_vtable_t sound, flawed;
static weft_rma_op_t *held;
static void *held_link;
static int passes_left;

static weft_status_t post_signal_first(void *link, weft_rma_op_t *op, bool more)
{
    if (!held && op->action == WEFT_RMA_PUT) {
        held = op, held_link = link, passes_left = 0;
        return WEFT_OK;
    }
    if (held && op->action != WEFT_RMA_SIGNAL)
        return WEFT_PENDING;
    passes_left = HOLD_PASSES;
    return sound.post(link, op, more);
}

static weft_status_t release_in_time(void *link)
{
    if (held && link == held_link && passes_left-- <= 0 && sound.post(link, held, false) == WEFT_OK)
        held = NULL;
    return sound.progress(link);
}

static weft_status_t open_with_tiny_pieces(const weft_host_t *host, const weft_job_t *job,
                                           void *net, weft_rma_traits_t *traits, void **rma)
{
    weft_status_t status = sound.open(host, job, net, traits, rma);
    traits->max_bytes = 4;
    return status;
}

weft_plugin_t flawed_rma(const weft_host_t *host)
{
    weft_plugin_t plugin = *sound_plugin("weft-rma-message.so", host);
    flawed = sound = *(const weft_rma_vtable_t *)plugin.vtable;
    if (has_flaw("signal-first")) {
        flawed.post = post_signal_first;
        flawed.progress = release_in_time;
    }
    if (has_flaw("tiny-pieces"))
        flawed.open = open_with_tiny_pieces;
    plugin.vtable = &flawed;
    return plugin;
}
