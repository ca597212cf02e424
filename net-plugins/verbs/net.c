/* The engine's probe and vtable, and the state of a job. */
#include "engine.h"
#include "verbs.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define LATENCY_SECONDS 2e-6
#define QUEUE_BYTES (256 << 10) /* roughly what a provider locks for a NIC's first queues */

static void net_init(net_t *net, const weft_host_t *host, const weft_job_t *job)
{
    *net = (net_t){host, job, .events = -1};
    for (int i = 0; i < VERBS_SETTING_COUNT; i++)
        net->settings[i] = verbs_setting(host, job, i);
    net->cross_nic = host->setting(job, "WEFT_CROSS_NIC");
    net->peer_timeout = host->setting(job, "WEFT_PEER_TIMEOUT")->seconds;
    TAILQ_INIT(&net->endpoints);
    TAILQ_INIT(&net->due);
    TAILQ_INIT(&net->flushes);
}

static weft_status_t net_open(const weft_host_t *host, const weft_job_t *job, void **opened)
{
    net_t *net = malloc(sizeof(*net));
    if (!net)
        return host->fail(WEFT_ERR_NO_MEMORY, "out of memory for the %s plugin", verbs_hooks.name);
    net_init(net, host, job);
    *opened = net;
    return WEFT_OK;
}

static void log_counts(const net_t *net)
{
    if (!net->counts.work_requests)
        return;
    net->host->log(net->job, WEFT_LOG_INFO,
                   "%s sent %" PRIu64 " messages with %" PRIu64 " work requests, %" PRIu64
                   " doorbells and %" PRIu64 " registrations, and copied %" PRIu64 " bytes",
                   verbs_hooks.name, net->counts.messages, net->counts.work_requests,
                   net->counts.doorbells, net->counts.registrations, net->counts.bytes_copied);
    for (const nic_t *nic = net->nics; nic < net->nics + net->nic_count; nic++)
        net->host->log(net->job, WEFT_LOG_INFO, "%s wrote %" PRIu64 " bytes through %s",
                       verbs_hooks.name, nic->bytes_written, nic->card.name);
}

static void net_close(void *state)
{
    net_t *net = state;
    log_counts(net);
    regions_free(net);
    slots_free(net);
    for (completions_t *completions; (completions = SLIST_FIRST(&net->completions));) {
        SLIST_REMOVE_HEAD(&net->completions, in_net);
        ibv_destroy_cq(completions->queue);
        free(completions);
    }
    for (nic_t *nic = net->nics; nic < net->nics + net->nic_count; nic++) {
        nic_release(nic);
        if (nic->domain)
            ibv_dealloc_pd(nic->domain);
    }
    survey_close(net);
    if (net->events >= 0)
        close(net->events);
    free(net);
}

static const weft_net_vtable_t vtable = {
    .size = sizeof(vtable),
    .open = net_open,
    .close = net_close,
    .endpoint_open = endpoint_open,
    .endpoint_connect = endpoint_connect,
    .endpoint_close = endpoint_close,
    .send = send_message,
    .fetch = receive_fetch,
    .flush = frames_flush,
    .progress = progress,
    .arm = progress_arm,
    .forget = regions_forget,
    .takes_device = gpu_takes,
    .nearest_nic = gpu_nearest_nic,
    .device_name = endpoint_device_name,
};

static uint32_t nics_per_peer(const net_t *net)
{
    return MIN(net->nic_count, (uint32_t)net->settings[VERBS_NICS]->number);
}

/* A process with CAP_IPC_LOCK may pass the limit, so a low one is tried rather than believed. */
static bool can_lock_enough(const net_t *net, char why[WHY_BYTES])
{
    size_t bytes =
        nics_per_peer(net) * ((SHARED_INBOX_SLOTS + SLAB_SLOTS) * SLOT_BYTES + QUEUE_BYTES);
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur >= bytes)
        return true;
    uint8_t *memory = memory_map(bytes);
    bool can = memory && !mlock2(memory, bytes, MLOCK_ONFAULT);
    if (!can)
        explain_errno(why, NULL, "lock buffers for the NICs", bytes);
    if (memory)
        munmap(memory, bytes);
    return can;
}

static void describe_nics(const net_t *net, weft_probe_t *probe)
{
    size_t used = 0;
    uint32_t fastest = 0, equally_fast = 0;
    for (const nic_t *nic = net->nics; nic < net->nics + net->nic_count; nic++) {
        const card_t *card = &nic->card;
        char address[INET6_ADDRSTRLEN], link[48] = "RoCE";
        if (!card->is_roce)
            snprintf(link, sizeof(link), "InfiniBand, P_Key %d %#06x", nic->pkey_index, card->pkey);
        inet_ntop(AF_INET6, card->gid, address, sizeof(address));
        if (used < sizeof(probe->devices))
            used += (size_t)snprintf(
                probe->devices + used, sizeof(probe->devices) - used,
                "%s%s %s, rail %d, %u Gb/s, MTU %d, GID %d %s", used ? "\n" : "", card->name, link,
                card->rail, card->megabits / 1000, 128 << card->mtu, nic->gid_index, address);
        if (card->megabits > fastest)
            fastest = card->megabits, equally_fast = 0;
        equally_fast += card->megabits == fastest;
    }
    probe->bandwidth = MIN(equally_fast, nics_per_peer(net)) * (fastest * 1e6 / 8);
}

weft_status_t weft_engine_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe)
{
    net_t net;
    net_init(&net, host, job);
    weft_status_t status = survey_open(&net, true);
    if (status != WEFT_OK)
        return status;
    char why[WHY_BYTES];
    if (verbs_hooks.prefers_ainic && !probe->named && !net.nics->device.is_ainic) {
        status =
            host->fail(WEFT_ERR_UNSUPPORTED, "%s leaves no AINIC", net.settings[VERBS_HCA]->origin);
    } else if (!can_lock_enough(&net, why)) {
        /* In the same words for ib and ib-cast, which the core's own warning would not be. */
        if (!probe->named)
            host->log(job, WEFT_LOG_WARN, "the RDMA NICs are left out: %s", why);
        status = host->fail(WEFT_ERR_UNSUPPORTED, "%s", why);
    }
    describe_nics(&net, probe);
    probe->score = verbs_hooks.score;
    probe->reach = WEFT_REACH_LOCAL | WEFT_REACH_REMOTE;
    probe->latency = LATENCY_SECONDS;
    probe->vtable = &vtable;
    static const engine_rma_t rma = {&rma_vtable};
    probe->net_extension = &rma;
    survey_close(&net);
    return status;
}
