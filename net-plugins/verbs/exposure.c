/* Registrations of windows. Each covers its window and no more, so the NIC checks every range. */
#include "rma.h"

#include <stdlib.h>

static void warn(const nic_t *nic, const char *why)
{
    nic->net->host->log(nic->net->job, WEFT_LOG_WARN,
                        "RMA plugin %s leaves a window to messages, which are slower: %s",
                        verbs_hooks.name, why);
}

static struct ibv_mr *register_window(const nic_t *nic, const weft_rma_window_t *window)
{
    const net_t *net = nic->net;
    if (window->device && !gpu_is_in_reach(nic, window->device))
        return NULL;
    weft_allocation_t allocation;
    bool known = region_find_allocation(net, window->base, window->bytes, &allocation);
    if (window->device && !known) {
        warn(nic, "it spans several physical allocations of a GPU; make a window of each, or use "
                  "weft_mem_alloc");
        return NULL;
    }
    unsigned access = IBV_ACCESS_LOCAL_WRITE | nic_remote_access(nic);
    if (window->device)
        access &= ~(unsigned)IBV_ACCESS_REMOTE_ATOMIC;
    /* A signal in strict order pushes the relaxed writes before it into memory. */
    if (!window->plane_bytes && net->settings[VERBS_RELAXED_ORDERING]->number)
        access |= IBV_ACCESS_RELAXED_ORDERING;
    struct ibv_mr *registration =
        region_register(nic, known ? &allocation : NULL, window->base, window->bytes, access);
    char why[WHY_BYTES];
    if (!registration && !window->device) /* of a GPU's memory, the core has warned */
        warn(nic, explain_errno(why, nic->card.name, "register it", window->bytes));
    return registration;
}

const struct ibv_mr *exposure_on(nic_t *nic, weft_rma_window_t *window)
{
    if (!window->state) {
        exposure_t *exposure = window->state = malloc(sizeof(*exposure));
        if (!exposure) {
            warn(nic, "out of memory");
            return NULL;
        }
        *exposure = (exposure_t){.region.users = 1};
    }
    region_t *region = &((exposure_t *)window->state)->region;
    if (!region->on[nic->index] && !(region->refused >> nic->index & 1) &&
        !(region->on[nic->index] = register_window(nic, window)))
        region->refused |= 1U << nic->index;
    return region->on[nic->index];
}

bool exposure_admits_atomics(nic_t *nic, const weft_rma_window_t *window)
{
    exposure_t *exposure = window->state;
    if (nic->limits.atomic_cap == IBV_ATOMIC_NONE || window->device)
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
