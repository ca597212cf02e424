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

bool region_pays(net_t *net, void *address, uint64_t bytes, bool meets_gpu)
{
    weft_allocation_t allocation;
    return !net->cannot_register &&
           (meets_gpu || bytes >= (uint64_t)net->settings[VERBS_ZERO_COPY]->number ||
            region_find_allocation(net, address, bytes, &allocation));
}

typedef struct attempt {
    const nic_t *nic;
    void *address;
    size_t bytes, offset; /* into the allocation */
    unsigned access;
    struct ibv_mr *registration;
    int error;
} attempt_t;

/* Either way, work requests name the memory by its address. */
static bool try_way(void *context, weft_registration_t way, int fd, uint64_t offset)
{
    attempt_t *attempt = context;
    struct ibv_pd *domain = attempt->nic->domain;
    uint64_t iova = (uintptr_t)attempt->address;
    attempt->nic->net->counts.registrations++;
    attempt->registration =
        way == WEFT_REGISTRATION_DMABUF
            ? ibv_reg_dmabuf_mr(domain, offset + attempt->offset, attempt->bytes, iova, fd,
                                (int)attempt->access)
            : ibv_reg_mr_iova2(domain, attempt->address, attempt->bytes, iova, attempt->access);
    attempt->error = errno;
    return attempt->registration;
}

struct ibv_mr *region_register(const nic_t *nic, const weft_allocation_t *allocation, void *address,
                               size_t bytes, unsigned access)
{
    const net_t *net = nic->net;
    attempt_t attempt = {nic, address, bytes, .access = access, .error = EOPNOTSUPP};
    if (allocation) {
        attempt.offset = (size_t)((char *)address - (char *)allocation->base);
        net->host->device->register_with(net->job, allocation, try_way, &attempt);
    } else {
        try_way(&attempt, WEFT_REGISTRATION_ADDRESS, -1, 0);
    }
    errno = attempt.error;
    return attempt.registration;
}

static void warn_of_copies(const nic_t *nic, size_t bytes)
{
    net_t *net = nic->net;
    char why[WHY_BYTES];
    if (!net->warned_of_copies)
        net->host->log(net->job, WEFT_LOG_WARN, "net plugin %s is slowed, and may copy: %s",
                       verbs_hooks.name,
                       explain_errno(why, nic->card.name, "register a buffer", bytes));
    net->warned_of_copies = true;
}

/* Without an id, `range` is the program's own memory. Of a GPU's, the core itself warns. */
static bool extend(net_t *net, region_t *region, const weft_allocation_t *range, uint32_t nics,
                   unsigned access)
{
    /* That is safe for payloads, since nobody looks at one before its completion. */
    if (net->settings[VERBS_RELAXED_ORDERING]->number)
        access |= IBV_ACCESS_RELAXED_ORDERING;
    EACH_BIT (i, nics) {
        const nic_t *nic = &net->nics[i];
        if (!region->on[i] && (!range->device || gpu_is_in_reach(nic, range->device)))
            region->on[i] =
                region_register(nic, range->id ? range : NULL, range->base, range->bytes, access);
        if (region->on[i])
            continue;
        if (!range->device)
            warn_of_copies(nic, range->bytes);
        region->refused |= 1U << i;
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

/* The access flags serve both directions, and for a GPU the read that flushes. */
region_t *region_of(net_t *net, const weft_allocation_t *allocation, uint32_t nics)
{
    region_t *region = look_up(net, allocation->id);
    if (!region && (region = calloc(1, sizeof(*region)))) {
        region->allocation = allocation->id;
        region->users = 1;
        LIST_INSERT_HEAD(&net->cache[allocation->id % CACHE_BUCKETS], region, in_cache);
    }
    unsigned access = ACCESS_WRITTEN | (allocation->device ? IBV_ACCESS_REMOTE_READ : 0);
    return region && !(region->refused & nics) && extend(net, region, allocation, nics, access)
               ? region
               : NULL;
}

region_t *region_acquire(net_t *net, weft_memory_t memory, void *address, size_t bytes,
                         uint32_t nics, bool written)
{
    weft_allocation_t allocation;
    region_t *region = NULL;
    if (region_find_allocation(net, address, bytes, &allocation))
        region = region_of(net, &allocation, nics);
    if (region)
        region->users++;
    if (region || is_on_gpu(memory) || !(region = calloc(1, sizeof(*region))))
        return region;
    region->users = 1;
    weft_allocation_t range = {sizeof(range), .base = address, .bytes = bytes};
    if (extend(net, region, &range, nics, written ? ACCESS_WRITTEN : 0))
        return region;
    region_release(region);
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
    if (region && !--region->users) {
        region_clear(region);
        free(region);
    }
}

void regions_forget(void *net, uint64_t allocation)
{
    region_t *region = look_up(net, allocation);
    if (region) {
        LIST_REMOVE(region, in_cache);
        region_release(region);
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
