/* Work completions. */
#include "verbs.h"

#include <arpa/inet.h>

#define BATCH 32

/* A completion also stands for the unsignalled requests before it. */
static void retire(lane_t *lane, uint32_t ordinal)
{
    endpoint_t *endpoint = lane->endpoint;
    if (ordinal - lane->retired >= lane->posted - lane->retired)
        return;
    endpoint->live |= 1U << lane->index & ~endpoint->stopped;
    while (lane->retired != ordinal + 1) {
        const request_t *record = &lane->requests[lane->retired++ % SEND_QUEUE_DEPTH];
        slot_release(endpoint->net, record->slot);
        if (record->is_frame)
            endpoint->delivered = record->number + 1;
        if (record->op)
            rma_retire(lane, record);
        if (!record->piece.source)
            continue;
        lane->writes_delivered++;
        lane->bytes_delivered += record->piece.bytes;
        lane->nic->bytes_written += record->piece.bytes;
        if (verbs_hooks.observe)
            verbs_hooks.observe(&lane->pace, lane->bytes_delivered - record->delivered_before,
                                read_clock(CLOCK_MONOTONIC) - record->posted_at);
        send_piece_done(endpoint, record->piece);
    }
}

bool completions_accept_receipt(endpoint_t *endpoint, const receipt_frame_t *receipt)
{
    if (receipt->lane >= endpoint->lane_count)
        return false;
    lane_t *lane = &endpoint->lanes[receipt->lane];
    if (endpoint->sealed >> lane->index & 1)
        return true;
    while ((int32_t)(receipt->writes - lane->writes_delivered) > 0) {
        if (lane->retired == lane->posted)
            return false;
        /* That a later write has arrived does not mean that a read has come back. */
        if (lane->requests[lane->retired % SEND_QUEUE_DEPTH].op)
            break;
        retire(lane, lane->retired);
    }
    return true;
}

/* Another path can cure these, but not a fault of the program or the protocol. Soft-RoCE reports a
 * port that is down as an error of the local queue pair. */
static bool is_fault_of_path(enum ibv_wc_status status)
{
    return status == IBV_WC_RETRY_EXC_ERR || status == IBV_WC_RESP_TIMEOUT_ERR ||
           status == IBV_WC_WR_FLUSH_ERR || status == IBV_WC_LOC_QP_OP_ERR;
}

static void fail(lane_t *lane, const struct ibv_wc *entry)
{
    char why[WHY_BYTES];
    if (lane->endpoint->stopped >> lane->index & 1)
        return;
    events_collect(lane->nic->net); /* one may tell the cause */
    explain_completion(why, lane, entry);
    lane->nic->net->host->log(lane->nic->net->job, WEFT_LOG_DEBUG, "a %s failed on %s",
                              entry->wr_id & ID_SEND ? "send" : "receive", why);
    if (is_fault_of_path(entry->status))
        failover_stop(lane, why);
    else
        endpoint_break(lane->endpoint, "%s", why);
}

/* Returns whether a receive's slot is still in use. Of an entry that failed, only the id, the
 * status and the queue pair can be trusted. */
static bool act_on(lane_t *lane, const struct ibv_wc *entry)
{
    endpoint_wake(lane->endpoint);
    if (entry->status != IBV_WC_SUCCESS)
        fail(lane, entry);
    else if (entry->wr_id & ID_SEND)
        retire(lane, (uint32_t)entry->wr_id);
    else if (entry->opcode == IBV_WC_RECV_RDMA_WITH_IMM)
        receive_write(lane, ntohl(entry->imm_data), entry->byte_len);
    else if (entry->byte_len)
        return receive_keep(lane, (uint32_t)entry->wr_id, entry->byte_len);
    return false;
}

static void handle(nic_t *nic, const struct ibv_wc *entry)
{
    lane_t *lane = nic_find_lane(nic, entry->qp_num);
    bool counts = lane && !(lane->endpoint->sealed >> lane->index & 1);
    if ((counts && act_on(lane, entry)) || entry->wr_id & ID_SEND)
        return;
    inbox_t *inbox = nic->inbox.shared ? &nic->inbox : NULL;
    if (!inbox && counts && !(lane->endpoint->stopped >> lane->index & 1))
        inbox = lane->inbox;
    char why[WHY_BYTES];
    if (inbox && (errno = inbox_recycle(inbox, (uint32_t)entry->wr_id)))
        events_ruin(nic, explain_errno(why, NULL, "post receives", 0));
}

static int collect_batch(completions_t *completions)
{
    struct ibv_wc entries[BATCH];
    int count = ibv_poll_cq(completions->queue, BATCH, entries);
    if (count < 0)
        events_ruin(completions->nic, "a completion queue cannot be read");
    for (int i = 0; i < count; i++)
        handle(completions->nic, &entries[i]);
    return count;
}

bool completions_collect(net_t *net)
{
    bool any = false;
    completions_t *completions;
    SLIST_FOREACH (completions, &net->completions, in_net)
        any |= collect_batch(completions) > 0;
    return any;
}

void completions_drain(net_t *net)
{
    completions_t *completions;
    SLIST_FOREACH (completions, &net->completions, in_net)
        for (int left = completions->queue->cqe; left > 0 && collect_batch(completions) > 0;)
            left -= BATCH;
}
