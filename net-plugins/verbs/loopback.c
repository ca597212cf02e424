/* Queue pairs that are connected to themselves, by which a NIC reaches this rank's own memory. */
#include "rma.h"

#include <sched.h>
#include <stdlib.h>

struct loopback {
    struct ibv_cq *queue;
    lane_t lane;
    words_t result;
};

void loopback_close(loopback_t **opened)
{
    loopback_t *loopback = *opened;
    if (!loopback)
        return;
    if (loopback->lane.queue_pair)
        ibv_destroy_qp(loopback->lane.queue_pair);
    if (loopback->queue)
        ibv_destroy_cq(loopback->queue);
    words_close(&loopback->result);
    free(loopback);
    *opened = NULL;
}

bool loopback_open(nic_t *nic, loopback_t **opened)
{
    if (*opened)
        return true;
    loopback_t *loopback = *opened = calloc(1, sizeof(*loopback));
    if (!loopback || !words_open(&loopback->result, nic) ||
        !(loopback->queue = ibv_create_cq(nic->context, 1, NULL, NULL, 0)))
        return false;
    struct ibv_qp_init_attr wanted = {.send_cq = loopback->queue,
                                      .recv_cq = loopback->queue,
                                      .cap = {1, 1, 1, 1},
                                      .qp_type = IBV_QPT_RC};
    lane_t *lane = &loopback->lane;
    lane->nic = nic;
    lane->far_card = nic->card;
    lane->one_sided = true;
    return (lane->queue_pair = ibv_create_qp(nic->domain, &wanted)) &&
           !(errno = lane_start(lane)) &&
           !(errno = lane_connect(lane, lane->queue_pair->qp_num, lane->first_packet));
}

bool loopback_post(loopback_t *loopback, const struct ibv_send_wr *request, uint32_t bytes)
{
    struct ibv_sge result = {(uintptr_t)loopback->result.at, bytes,
                             loopback->result.registration->lkey};
    struct ibv_send_wr whole = *request, *refused;
    whole.sg_list = &result;
    whole.num_sge = 1;
    whole.send_flags = IBV_SEND_SIGNALED;
    return !ibv_post_send(loopback->lane.queue_pair, &whole, &refused);
}

bool loopback_poll(loopback_t *loopback, const char **fault)
{
    struct ibv_wc entry;
    int count = ibv_poll_cq(loopback->queue, 1, &entry);
    if (count < 0)
        *fault = "its completion queue cannot be read";
    else if (count && entry.status != IBV_WC_SUCCESS)
        *fault = ibv_wc_status_str(entry.status);
    return count;
}

/* Returns NULL, or what went wrong. */
static const char *run(loopback_t *loopback, const struct ibv_mr *window, weft_rma_op_t *op,
                       uint64_t base)
{
    struct ibv_send_wr request = {0};
    rma_describe(&request, op, base, window->rkey);
    if (!loopback_post(loopback, &request, sizeof(uint64_t)))
        return "it was refused";
    double deadline = read_clock(CLOCK_MONOTONIC) + loopback->lane.nic->net->peer_timeout;
    const char *fault = NULL;
    for (; !loopback_poll(loopback, &fault); sched_yield())
        if (read_clock(CLOCK_MONOTONIC) >= deadline)
            return "it did not complete";
    op->old = *loopback->result.at;
    return fault;
}

weft_status_t loopback_atomic(void *state, weft_rma_window_t *window, weft_rma_op_t *op)
{
    const net_t *net = state;
    const exposure_t *exposure = window->state;
    nic_t *nic = exposure ? exposure->atomic_nic : NULL;
    if (!nic)
        return WEFT_ERR_UNSUPPORTED;
    weft_status_t status = WEFT_OK;
    const char *fault;
    if (!loopback_open(nic, &nic->for_atomics))
        status = explain_failure(net, nic->card.name, "connect a queue pair to itself", 0);
    else if ((fault = run(nic->for_atomics, exposure->region.on[nic->index], op,
                          (uintptr_t)window->base)))
        status = net->host->fail(WEFT_ERR_SYSTEM,
                                 "%s failed an atomic on this rank's own window: %s; check that "
                                 "its port is up",
                                 nic->card.name, fault);
    if (status != WEFT_OK)
        loopback_close(&nic->for_atomics);
    return status;
}
