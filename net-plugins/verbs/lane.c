/* One reliable queue pair. */
#include "verbs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define SIGNAL_EVERY 16
#define QUEUE_PAIR_BYTES (32 << 10) /* roughly what a provider locks for one */
#define PACKET_NUMBER_MASK 0xffffff

#define RETRIES 6             /* Soft-RoCE takes 7 to mean for ever */
#define RETRY_FOREVER 7       /* when the peer has no receive posted */
#define NOT_READY_PAUSE 12    /* 0.64 ms */
#define TIMEOUT_UNIT 4.096e-6 /* an attempt lasts this times two to the timeout */
#define SHORTEST_TIMEOUT 14   /* 67 ms */
#define LONGEST_TIMEOUT 22    /* 17 s, which is also what one lost packet can cost */

static int completion_entries(const lane_t *lane)
{
    return SEND_QUEUE_DEPTH + (lane->nic->inbox.shared ? 0 : PRIVATE_INBOX_SLOTS);
}

/* No call tells how much a device can send inline, so this asks for less until it agrees. Not
 * every provider sets errno when it refuses, and hns grants less instead. With `sq_sig_all`, mlx5
 * would have the processor copy the results of short reads, even into a GPU. */
static struct ibv_qp *create_queue_pair(lane_t *lane)
{
    const nic_t *nic = lane->nic;
    for (uint32_t inline_bytes = INLINE_BYTES;; inline_bytes /= 2) {
        struct ibv_qp_init_attr wanted = {
            .qp_context = lane,
            .send_cq = lane->completions->queue,
            .recv_cq = lane->completions->queue,
            .srq = nic->inbox.shared,
            .cap = {SEND_QUEUE_DEPTH, nic->inbox.shared ? 0 : PRIVATE_INBOX_SLOTS, 1,
                    !nic->inbox.shared, inline_bytes},
            .qp_type = IBV_QPT_RC,
        };
        errno = EINVAL;
        struct ibv_qp *queue_pair = ibv_create_qp(nic->domain, &wanted);
        if (queue_pair)
            lane->endpoint->inline_bytes =
                MIN(lane->endpoint->inline_bytes, wanted.cap.max_inline_data);
        if (queue_pair || !inline_bytes)
            return queue_pair;
    }
}

int lane_start(lane_t *lane)
{
    /* Random, so that late packets for an earlier queue pair of this number are not taken. */
    TEMP_FAILURE_RETRY(getrandom(&lane->first_packet, sizeof(lane->first_packet), 0));
    lane->first_packet &= PACKET_NUMBER_MASK;
    struct ibv_qp_attr state = {.qp_state = IBV_QPS_INIT,
                                .pkey_index = lane->nic->pkey_index,
                                .port_num = lane->nic->port,
                                .qp_access_flags = lane->one_sided ? nic_remote_access(lane->nic)
                                                                   : IBV_ACCESS_REMOTE_WRITE};
    return ibv_modify_qp(lane->queue_pair, &state,
                         IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
}

weft_status_t lane_open(lane_t *lane)
{
    const endpoint_t *endpoint = lane->endpoint;
    nic_t *nic = lane->nic;
    weft_status_t status = nic_prepare(nic);
    if (status != WEFT_OK)
        return status;
    if (nic->hook_state)
        verbs_hooks.before_queue_pair(nic->hook_state, endpoint->link,
                                      (int)(lane->index % endpoint->lanes_per_path));
    if (!(lane->completions = nic_reserve(nic, completion_entries(lane))) ||
        !(lane->queue_pair = create_queue_pair(lane)))
        return explain_failure(nic->net, nic->card.name, "make a queue pair", QUEUE_PAIR_BYTES);
    SLIST_INSERT_HEAD(&nic->lanes[lane->queue_pair->qp_num % LANE_BUCKETS], lane, in_nic);

    if ((errno = lane_start(lane)))
        return explain_failure(nic->net, nic->card.name, "start a queue pair", 0);

    if (nic->inbox.shared) {
        lane->inbox = &nic->inbox;
        return WEFT_OK;
    }
    if (!(lane->inbox = calloc(1, sizeof(*lane->inbox))))
        return explain_failure(nic->net, nic->card.name, "make a receive queue", 0);
    lane->inbox->owner = lane->queue_pair;
    return inbox_open(lane->inbox, nic, PRIVATE_INBOX_SLOTS, endpoint->carriers >> lane->index & 1);
}

/* The NIC gives up once a peer has been silent for WEFT_PEER_TIMEOUT. */
static uint8_t timeout_for(double seconds)
{
    uint8_t timeout = SHORTEST_TIMEOUT;
    while (timeout < LONGEST_TIMEOUT && (RETRIES + 1) * TIMEOUT_UNIT * (1 << timeout) < seconds)
        timeout++;
    return timeout;
}

int lane_connect(lane_t *lane, uint32_t far_number, uint32_t far_first_packet)
{
    const nic_t *nic = lane->nic;
    const card_t *far = &lane->far_card;
    const weft_value_t *const *settings = nic->net->settings;
    uint8_t reads = lane->one_sided ? MAX(MIN(nic->card.reads, far->reads), 1) : 1;
    struct ibv_qp_attr state = {
        .qp_state = IBV_QPS_RTR,
        .path_mtu = MIN(nic->card.mtu, far->mtu),
        .dest_qp_num = far_number,
        .rq_psn = far_first_packet & PACKET_NUMBER_MASK,
        .sq_psn = lane->first_packet,
        .max_rd_atomic = reads,
        .max_dest_rd_atomic = reads,
        .min_rnr_timer = NOT_READY_PAUSE,
        .timeout = timeout_for(nic->net->peer_timeout),
        .retry_cnt = RETRIES,
        .rnr_retry = RETRY_FOREVER,
        .ah_attr = {.grh = {.sgid_index = nic->gid_index,
                            .hop_limit = UINT8_MAX,
                            .traffic_class =
                                (uint8_t)MAX(settings[VERBS_TRAFFIC_CLASS]->number, 0)},
                    .dlid = far->lid,
                    .sl = (uint8_t)MAX(settings[VERBS_SERVICE_LEVEL]->number, 0),
                    .is_global = nic->card.needs_gid || far->needs_gid,
                    .port_num = nic->port},
    };
    memcpy(state.ah_attr.grh.dgid.raw, far->gid, sizeof(far->gid));
    int error = ibv_modify_qp(lane->queue_pair, &state,
                              IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                                  IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    state.qp_state = IBV_QPS_RTS;
    return error ? error
                 : ibv_modify_qp(lane->queue_pair, &state,
                                 IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                                     IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

void lane_halt(lane_t *lane)
{
    endpoint_t *endpoint = lane->endpoint;
    uint32_t bit = 1U << lane->index;
    if (lane->queue_pair && !(endpoint->stopped & bit))
        ibv_modify_qp(lane->queue_pair, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR},
                      IBV_QP_STATE);
    endpoint->stopped |= bit;
    endpoint->live &= ~bit;
}

void lane_close(lane_t *lane)
{
    nic_t *nic = lane->nic;
    if (lane->queue_pair) {
        SLIST_REMOVE(&nic->lanes[lane->queue_pair->qp_num % LANE_BUCKETS], lane, lane, in_nic);
        ibv_destroy_qp(lane->queue_pair);
    }
    if (lane->completions)
        lane->completions->room += completion_entries(lane);
    if (lane->inbox && lane->inbox != &nic->inbox) {
        inbox_close(lane->inbox);
        free(lane->inbox);
    }
    for (uint32_t i = lane->retired; i != lane->posted; i++)
        slot_release(nic->net, lane->requests[i % SEND_QUEUE_DEPTH].slot);
}

void lane_signal(lane_t *lane, struct ibv_send_wr *request)
{
    request->send_flags |= IBV_SEND_SIGNALED;
    lane->unsignalled = 0;
}

request_t *lane_enter(lane_t *lane, struct ibv_send_wr *request, bool signalled)
{
    if (signalled || ++lane->unsignalled == SIGNAL_EVERY)
        lane_signal(lane, request);
    request->wr_id = ID_SEND | lane->posted;
    lane->nic->net->counts.work_requests++;
    request_t *record = &lane->requests[lane->posted++ % SEND_QUEUE_DEPTH];
    *record = (request_t){0};
    return record;
}

void lane_post(lane_t *lane, struct ibv_send_wr *first)
{
    struct ibv_send_wr *refused;
    char why[WHY_BYTES];
    lane->nic->net->counts.doorbells++;
    if ((errno = ibv_post_send(lane->queue_pair, first, &refused)))
        failover_stop(lane, explain_errno(why, lane->nic->card.name, "post a send", 0));
}

void lane_ping(lane_t *lane)
{
    struct ibv_send_wr request = {.opcode = IBV_WR_SEND};
    lane_enter(lane, &request, true);
    lane_post(lane, &request);
}
