/* The slots from which frames are sent. They come in slabs, as many as the windows of all peers
 * have needed at once, so that a stopped peer cannot starve the others. */
#include "verbs.h"

#include <stdlib.h>
#include <sys/mman.h>

#define SLAB_BYTES (SLAB_SLOTS * SLOT_BYTES)

typedef struct slab {
    uint8_t *memory;
    region_t region;
    slot_t slots[SLAB_SLOTS];
    SLIST_ENTRY(slab) in_net;
} slab_t;

uint8_t *memory_map(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, bytes, MADV_DONTFORK);
    return memory;
}

bool words_open(words_t *words, const nic_t *nic)
{
    return (words->at = (uint64_t *)memory_map(WORDS_BYTES)) &&
           (words->registration =
                ibv_reg_mr(nic->domain, words->at, WORDS_BYTES, IBV_ACCESS_LOCAL_WRITE));
}

void words_close(words_t *words)
{
    if (words->registration)
        ibv_dereg_mr(words->registration);
    if (words->at)
        munmap(words->at, WORDS_BYTES);
}

static bool register_slab(slab_t *slab, const nic_t *nic)
{
    struct ibv_mr **registration = &slab->region.on[nic->index];
    return *registration || (*registration = ibv_reg_mr(nic->domain, slab->memory, SLAB_BYTES, 0));
}

static void free_slab(slab_t *slab)
{
    int error = errno;
    region_clear(&slab->region);
    if (slab->memory)
        munmap(slab->memory, SLAB_BYTES);
    free(slab);
    errno = error;
}

static bool add_slab(net_t *net)
{
    slab_t *slab = calloc(1, sizeof(*slab));
    if (!slab)
        return false;
    bool made = (slab->memory = memory_map(SLAB_BYTES));
    for (const nic_t *nic = net->nics; made && nic < net->nics + net->nic_count; nic++)
        made = !nic->domain || nic->ruined || register_slab(slab, nic);
    if (!made) {
        free_slab(slab);
        return false;
    }
    for (int i = 0; i < SLAB_SLOTS; i++) {
        slab->slots[i] = (slot_t){slab->memory + i * SLOT_BYTES, &slab->region};
        SLIST_INSERT_HEAD(&net->free_slots, &slab->slots[i], in_free);
    }
    SLIST_INSERT_HEAD(&net->slabs, slab, in_net);
    return true;
}

weft_status_t slots_prepare(nic_t *nic)
{
    net_t *net = nic->net;
    bool made = !SLIST_EMPTY(&net->slabs) || add_slab(net);
    slab_t *slab;
    SLIST_FOREACH (slab, &net->slabs, in_net)
        made = made && register_slab(slab, nic);
    return made ? WEFT_OK
                : explain_failure(net, nic->card.name, "register send buffers", SLAB_BYTES);
}

slot_t *slot_take(net_t *net)
{
    if (SLIST_EMPTY(&net->free_slots) && (net->cannot_grow || !add_slab(net))) {
        net->cannot_grow = net->starved = true;
        return NULL;
    }
    slot_t *slot = SLIST_FIRST(&net->free_slots);
    SLIST_REMOVE_HEAD(&net->free_slots, in_free);
    return slot;
}

void slot_release(net_t *net, slot_t *slot)
{
    if (!slot)
        return;
    SLIST_INSERT_HEAD(&net->free_slots, slot, in_free);
    if (net->starved) {
        net->starved = false;
        endpoint_t *endpoint;
        TAILQ_FOREACH(endpoint, &net->endpoints, in_net)
        endpoint_wake(endpoint);
    }
}

void slots_free(net_t *net)
{
    for (slab_t *slab; (slab = SLIST_FIRST(&net->slabs));) {
        SLIST_REMOVE_HEAD(&net->slabs, in_net);
        free_slab(slab);
    }
}
