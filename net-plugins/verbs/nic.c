/* What the lanes of one NIC share. */
#include "descriptors.h"
#include "verbs.h"

#include <stdlib.h>

#define FIRST_COMPLETION_ENTRIES 1024
#define COMPLETION_ENTRY_BYTES 64

static weft_status_t open_shared_inbox(nic_t *nic)
{
    if (!nic->limits.max_srq || nic->limits.max_srq_wr < SHARED_INBOX_SLOTS)
        return WEFT_OK;
    struct ibv_srq_init_attr wanted = {.attr = {.max_wr = SHARED_INBOX_SLOTS, .max_sge = 1}};
    nic->inbox.shared = ibv_create_srq(nic->domain, &wanted);
    if (nic->inbox.shared)
        return inbox_open(&nic->inbox, nic, SHARED_INBOX_SLOTS, true);
    /* A device may claim the queues that its provider lacks. */
    return errno == EOPNOTSUPP ? WEFT_OK
                               : explain_failure(nic->net, nic->card.name, "make a receive queue",
                                                 SHARED_INBOX_SLOTS * COMPLETION_ENTRY_BYTES);
}

weft_status_t nic_prepare(nic_t *nic)
{
    net_t *net = nic->net;
    if (nic->channel)
        return WEFT_OK;
    /* Slots may be registered in the domain, so it stays even if the rest fails. */
    if (!nic->domain && !(nic->domain = ibv_alloc_pd(nic->context)))
        return explain_failure(net, nic->card.name, "make a protection domain", 0);
    weft_status_t status = slots_prepare(nic);
    if (status == WEFT_OK)
        status = open_shared_inbox(nic);
    if (status == WEFT_OK) {
        unsigned held = standard_fds_hold();
        nic->channel = ibv_create_comp_channel(nic->context);
        standard_fds_release(held);
        status = nic->channel
                     ? events_watch(nic, nic->channel->fd)
                     : explain_failure(net, nic->card.name, "make a completion channel", 0);
    }
    if (status != WEFT_OK)
        nic_release(nic);
    else if (verbs_hooks.nic_open)
        nic->hook_state = verbs_hooks.nic_open(net->host, net->job, &nic->device, nic->domain);
    return status;
}

void nic_release(nic_t *nic)
{
    loopback_close(&nic->for_atomics);
    loopback_close(&nic->for_flushes);
    if (nic->inbox.shared)
        ibv_destroy_srq(nic->inbox.shared);
    inbox_close(&nic->inbox);
    if (nic->channel)
        ibv_destroy_comp_channel(nic->channel);
    free(nic->hook_state);
    nic->channel = NULL;
    nic->hook_state = NULL;
}

/* Any request may complete, if only with an error, and the whole shared inbox may complete on any
 * one queue. Not every device can resize a queue, so more are added, each twice as long. */
completions_t *nic_reserve(nic_t *nic, int entries)
{
    int length = FIRST_COMPLETION_ENTRIES;
    completions_t *completions;
    SLIST_FOREACH (completions, &nic->net->completions, in_net) {
        if (completions->nic != nic)
            continue;
        if (completions->room >= entries) {
            completions->room -= entries;
            return completions;
        }
        length = MAX(length, 2 * completions->queue->cqe);
    }
    length = MIN(length, nic->limits.max_cqe);
    if (!(completions = malloc(sizeof(*completions))))
        return NULL;
    *completions = (completions_t){
        .queue = ibv_create_cq(nic->context, length, completions, nic->channel, 0),
        .nic = nic,
        .room = length - (int)nic->inbox.depth - entries,
    };
    if (!completions->queue) {
        free(completions);
        return NULL;
    }
    SLIST_INSERT_HEAD(&nic->net->completions, completions, in_net);
    return completions;
}

lane_t *nic_find_lane(const nic_t *nic, uint32_t number)
{
    lane_t *lane;
    SLIST_FOREACH (lane, &nic->lanes[number % LANE_BUCKETS], in_nic)
        if (lane->queue_pair->qp_num == number)
            break;
    return lane;
}

unsigned nic_remote_access(const nic_t *nic)
{
    return IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
           (nic->limits.atomic_cap == IBV_ATOMIC_NONE ? 0 : IBV_ACCESS_REMOTE_ATOMIC);
}
