/* Registrations of payloads. The cache is keyed on the identity of an allocation, whose end the
 * core announces, and never on an address. Any other memory may be unmapped and mapped again
 * unseen, so its registration ends with the transfer. */
#include "verbs.h"

#include <stdlib.h>

#define ACCESS_WRITTEN (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)

bool region_find_allocation(const net_t *net, void *address, size_t bytes, weft_allocation_t *found)
{
    *found = (weft_allocation_t){.size = sizeof(*found)};
    return net->host->allocation_find(net->job, address, bytes, found);
}

bool region_pays(net_t *net, void *address, uint64_t bytes)
{
    weft_allocation_t allocation;
    return !net->cannot_register && (bytes >= (uint64_t)net->settings[VERBS_ZERO_COPY]->number ||
                                     region_find_allocation(net, address, bytes, &allocation));
}

struct ibv_mr *region_register(const nic_t *nic, const weft_allocation_t *range, unsigned access)
{
    net_t *net = nic->net;
    net->counts.registrations++;
    return ibv_reg_mr_iova2(nic->domain, range->base, range->bytes, (uintptr_t)range->base, access);
}

static bool extend(net_t *net, region_t *region, const weft_allocation_t *range, uint32_t nics,
                   unsigned access)
{
    /* That is safe for payloads, since nobody looks at one before its completion. */
    if (net->settings[VERBS_RELAXED_ORDERING]->number)
        access |= IBV_ACCESS_RELAXED_ORDERING;
    EACH_BIT (i, nics) {
        if (region->on[i] || (region->on[i] = region_register(&net->nics[i], range, access)))
            continue;
        char why[WHY_BYTES];
        if (!net->warned_of_copies)
            net->host->log(
                net->job, WEFT_LOG_WARN, "net plugin %s is slowed, and may copy: %s",
                verbs_hooks.name,
                explain_errno(why, net->nics[i].card.name, "register a buffer", range->bytes));
        net->warned_of_copies = true;
        return false;
    }
    return true;
}

static region_t *look_up(const net_t *net, uint64_t allocation)
{
    region_t *region;
    LIST_FOREACH (region, &net->cache[allocation % CACHE_BUCKETS], in_cache)
        if (region->allocation == allocation)
            break;
    return region;
}

/* Every entry has the same access flags, which serve both directions. */
static region_t *acquire_cached(net_t *net, const weft_allocation_t *allocation, uint32_t nics)
{
    region_t *region = look_up(net, allocation->id);
    if (!region && (region = calloc(1, sizeof(*region)))) {
        region->allocation = allocation->id;
        LIST_INSERT_HEAD(&net->cache[allocation->id % CACHE_BUCKETS], region, in_cache);
    }
    if (!region || region->refused)
        return NULL;
    region->refused = !extend(net, region, allocation, nics, ACCESS_WRITTEN);
    return region->refused ? NULL : region;
}

region_t *region_acquire(net_t *net, void *address, size_t bytes, uint32_t nics, bool written)
{
    weft_allocation_t allocation;
    region_t *region = NULL;
    if (region_find_allocation(net, address, bytes, &allocation))
        region = acquire_cached(net, &allocation, nics);
    if (region || !(region = calloc(1, sizeof(*region))))
        return region;
    weft_allocation_t range = {.base = address, .bytes = bytes};
    if (extend(net, region, &range, nics, written ? ACCESS_WRITTEN : 0))
        return region;
    region_clear(region);
    free(region);
    return NULL;
}

void region_clear(region_t *region)
{
    for (int i = 0; i < MAX_NICS; i++)
        if (region->on[i])
            ibv_dereg_mr(region->on[i]);
}

void region_release(region_t *region)
{
    if (region && !region->allocation) {
        region_clear(region);
        free(region);
    }
}

void regions_forget(void *net, uint64_t allocation)
{
    region_t *region = look_up(net, allocation);
    if (region) {
        LIST_REMOVE(region, in_cache);
        region_clear(region);
        free(region);
    }
}

void regions_free(net_t *net)
{
    for (int bucket = 0; bucket < CACHE_BUCKETS; bucket++)
        for (region_t *next, *region = LIST_FIRST(&net->cache[bucket]); region; region = next) {
            next = LIST_NEXT(region, in_cache);
            regions_forget(net, region->allocation);
        }
}
