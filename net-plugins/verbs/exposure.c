/* Registrations of windows. Each covers its window and no more, so the NIC checks every range. */
#include "rma.h"

#include <stdlib.h>

static const struct ibv_mr *register_window(nic_t *nic, const weft_rma_window_t *window)
{
    net_t *net = nic->net;
    weft_allocation_t range;
    region_find_allocation(net, window->base, window->bytes, &range);
    range.base = window->base;
    range.bytes = window->bytes;
    unsigned access = IBV_ACCESS_LOCAL_WRITE | nic_remote_access(nic);
    /* A signal in strict order pushes the relaxed writes before it into memory. */
    if (!window->plane_bytes && net->settings[VERBS_RELAXED_ORDERING]->number)
        access |= IBV_ACCESS_RELAXED_ORDERING;
    exposure_t *exposure = window->state;
    return exposure->region.on[nic->index] = region_register(nic, &range, access);
}

const struct ibv_mr *exposure_on(nic_t *nic, weft_rma_window_t *window)
{
    exposure_t *exposure = window->state;
    if (exposure && (exposure->region.on[nic->index] || exposure->refused >> nic->index & 1))
        return exposure->region.on[nic->index];
    exposure = window->state = exposure ? exposure : calloc(1, sizeof(*exposure));
    const struct ibv_mr *registration = exposure ? register_window(nic, window) : NULL;
    if (registration)
        return registration;
    char why[WHY_BYTES];
    nic->net->host->log(nic->net->job, WEFT_LOG_WARN,
                        "RMA plugin %s leaves a window to messages, which are slower: %s",
                        verbs_hooks.name,
                        explain_errno(why, nic->card.name, "register it", window->bytes));
    if (exposure)
        exposure->refused |= 1U << nic->index;
    return NULL;
}

bool exposure_admits_atomics(nic_t *nic, const weft_rma_window_t *window)
{
    exposure_t *exposure = window->state;
    if (nic->limits.atomic_cap == IBV_ATOMIC_NONE)
        return false;
    if (window->plane_bytes)
        return true;
    if (!window->owns_atomics)
        return nic->limits.atomic_cap == IBV_ATOMIC_GLOB;
    if (!exposure->atomic_nic)
        exposure->atomic_nic = nic;
    return exposure->atomic_nic == nic;
}

void exposure_close(void *net, weft_rma_window_t *window)
{
    exposure_t *exposure = window->state;
    (void)net;
    region_clear(&exposure->region);
    free(exposure);
}
