/* Spreads queue pairs over an AINIC's sets of UDMA engines, one of which cannot fill the link. A
 * queue pair takes the mask that its protection domain has when it is made; each job has a domain
 * of its own, and calls into it are serialised. */
#include "cast.h"

#include <dlfcn.h>
#include <stdlib.h>

#define LIBRARY "libionic.so.1"
#define VERSION "IONIC_1.0"
#define REMEMBERED_CHANNELS 64

typedef struct udma {
    const weft_host_t *host;
    const weft_job_t *job;
    const char *name;
    struct ibv_pd *domain;
    int (*set_mask)(struct ibv_pd *domain, uint8_t mask);
    uint32_t sets;
    /* In the order first seen here. Their numbers alone would not alternate, as a communicator may
     * never use this NIC. */
    uint32_t seen, channels[REMEMBERED_CHANNELS];
} udma_t;

static void warn(const udma_t *udma, const char *why)
{
    udma->host->log(udma->job, WEFT_LOG_WARN,
                    "%s may not reach its full speed, as its UDMA engines cannot be chosen: %s; "
                    "install " LIBRARY " from rdma-core 61 or later, or from AMD's driver",
                    udma->name, why);
}

void *udma_open(const weft_host_t *host, const weft_job_t *job, const rdma_device_t *device,
                struct ibv_pd *domain)
{
    if (!device->is_ainic)
        return NULL;
    udma_t udma = {host, job, device->name, domain};
    uint8_t (*count_sets)(struct ibv_context *) = NULL;
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library || !(udma.set_mask = dlvsym(library, "ionic_dv_pd_set_udma_mask", VERSION)) ||
        !(count_sets = dlvsym(library, "ionic_dv_ctx_get_udma_count", VERSION))) {
        warn(&udma, dlerror());
        return NULL;
    }
    udma.sets = count_sets(domain->context);
    if (!udma.sets)
        warn(&udma, LIBRARY " is not the provider that drives it");
    udma_t *kept = udma.sets > 1 ? malloc(sizeof(*kept)) : NULL;
    if (kept)
        *kept = udma;
    return kept;
}

static uint32_t turn_of(udma_t *udma, uint32_t channel)
{
    for (uint32_t age = 1; age <= udma->seen && age <= REMEMBERED_CHANNELS; age++)
        if (udma->channels[(udma->seen - age) % REMEMBERED_CHANNELS] == channel)
            return udma->seen - age;
    udma->channels[udma->seen % REMEMBERED_CHANNELS] = channel;
    return udma->seen++;
}

/* The queue pairs of one path alternate too, or a job with one communicator would use one set.
 * Contexts go by their numbers, whichever connects first. */
void udma_choose(void *state, const weft_net_link_t *link, int index)
{
    udma_t *udma = state;
    uint32_t turn = link->context ? link->context : turn_of(udma, link->channel);
    uint32_t set = (turn + (uint32_t)index) % udma->sets;
    if (udma->set_mask(udma->domain, (uint8_t)(1U << set % 8)))
        warn(udma, "the mask was refused");
}
