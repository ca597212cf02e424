/* The flush. A NIC's completion goes to host memory, and can get there before the bytes that it has
 * written to a GPU. A PCIe read cannot pass those writes, so the NIC reads a byte back through a
 * queue pair connected to itself. One read is under way at a time, and serves all that were waiting
 * in the same region. */
#include "verbs.h"

/* On a port that has gone down, the read would be retried for WEFT_PEER_TIMEOUT. */
#define PATIENCE_SECONDS 0.5

void visibility_await(flush_t *flush)
{
    flush->endpoint->flushes++;
    flush->region->users++;
    TAILQ_INSERT_TAIL(&flush->endpoint->net->flushes, flush, in_net);
}

/* Returns NULL, or what went wrong. */
static const char *begin_read(net_t *net)
{
    flush_t *first = TAILQ_FIRST(&net->flushes), *flush;
    nic_t *nic = net->flushing = &net->nics[__builtin_ctz(first->nics)];
    TAILQ_FOREACH(flush, &net->flushes, in_net)
    flush->covered = flush->region == first->region && flush->nics >> nic->index & 1;
    if (nic->cannot_flush || nic->down_since || nic->ruined)
        return "its port is down";
    if (!loopback_open(nic, &nic->for_flushes))
        return "no queue pair can be connected to itself";
    struct ibv_send_wr request = {
        .opcode = IBV_WR_RDMA_READ,
        .wr.rdma = {(uintptr_t)first->address, first->region->on[nic->index]->rkey}};
    net->flush_deadline = read_clock(CLOCK_MONOTONIC) + PATIENCE_SECONDS;
    return loopback_post(nic->for_flushes, &request, 1) ? NULL : "the read was refused";
}

/* Work that the driver is given sees what other devices have written before. */
static bool flush_by_copy(nic_t *nic, const flush_t *flush, const char *fault)
{
    const net_t *net = nic->net;
    if (!nic->cannot_flush)
        net->host->log(net->job, WEFT_LOG_INFO,
                       "%s cannot flush its writes to a GPU, so the GPU's driver does: %s",
                       nic->card.name, fault);
    nic->cannot_flush = true;
    loopback_close(&nic->for_flushes);
    return gpu_copy(flush->endpoint, &(char){0}, flush->address, 1);
}

static void end(flush_t *flush, bool visible)
{
    endpoint_t *endpoint = flush->endpoint;
    TAILQ_REMOVE(&endpoint->net->flushes, flush, in_net);
    endpoint->flushes--;
    region_release(flush->region);
    endpoint_wake(endpoint);
    if (visible && flush->get)
        flush->get->done = true;
    else if (visible)
        endpoint_finish(endpoint, (work_t *)((char *)flush - offsetof(work_t, flush)));
}

bool visibility_advance(net_t *net)
{
    const char *fault = net->flushing ? NULL : begin_read(net);
    nic_t *nic = net->flushing;
    bool late = read_clock(CLOCK_MONOTONIC) > net->flush_deadline;
    if (!fault && !loopback_poll(nic->for_flushes, &fault)) {
        if (!late)
            return false;
        fault = "the read did not complete";
    }
    net->flushing = NULL;
    for (flush_t *next, *flush = TAILQ_FIRST(&net->flushes); flush; flush = next) {
        next = TAILQ_NEXT(flush, in_net);
        if (flush->covered && fault)
            end(flush, flush_by_copy(nic, flush, fault));
        else if (flush->covered && !(flush->nics &= ~(1U << nic->index)))
            end(flush, true);
    }
    return true;
}
