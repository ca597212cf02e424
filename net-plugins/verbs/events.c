/* What a NIC reports apart from completions. */
#include "verbs.h"

#include <fcntl.h>
#include <sys/epoll.h>

#define DEVICE_REMEDY "see the kernel's log, and check the NIC's firmware"

weft_status_t events_watch(nic_t *nic, int fd)
{
    struct epoll_event wanted = {EPOLLIN, {.ptr = nic}};
    if (fcntl(fd, F_SETFL, O_NONBLOCK) || epoll_ctl(nic->net->events, EPOLL_CTL_ADD, fd, &wanted))
        return explain_failure(nic->net, nic->card.name, "watch for events", 0);
    return WEFT_OK;
}

void events_ruin(nic_t *nic, const char *what)
{
    net_t *net = nic->net;
    if (nic->ruined)
        return;
    nic->ruined = true;
    /* The descriptors of a device that is gone stay readable. */
    epoll_ctl(net->events, EPOLL_CTL_DEL, nic->context->async_fd, NULL);
    if (nic->channel)
        epoll_ctl(net->events, EPOLL_CTL_DEL, nic->channel->fd, NULL);
    char why[WHY_BYTES];
    lane_t *lane;
    for (int bucket = 0; bucket < LANE_BUCKETS; bucket++)
        SLIST_FOREACH (lane, &nic->lanes[bucket], in_nic)
            if (!(lane->endpoint->settled >> lane->index & 1))
                endpoint_break(lane->endpoint, "%s", explain_lane(why, lane, what, DEVICE_REMEDY));
}

static void handle(nic_t *nic, const struct ibv_async_event *event)
{
    const char *what = ibv_event_type_str(event->event_type);
    char why[WHY_BYTES];
    lane_t *lane;
    switch (event->event_type) {
    case IBV_EVENT_QP_FATAL: /* with which some NICs also report that their retries ran out */
        if (!(lane = event->element.qp->qp_context))
            break; /* a loopback, whose request fails too */
        failover_stop(lane, explain_lane(why, lane, what, DEVICE_REMEDY));
        return;
    case IBV_EVENT_QP_REQ_ERR:
    case IBV_EVENT_QP_ACCESS_ERR:
        if (!(lane = event->element.qp->qp_context))
            break;
        endpoint_break(
            lane->endpoint, "%s",
            explain_lane(why, lane, what, "check that no buffer is unmapped while in use"));
        return;
    case IBV_EVENT_CQ_ERR:
    case IBV_EVENT_SRQ_ERR:
    case IBV_EVENT_DEVICE_FATAL:
        events_ruin(nic, what);
        return;
    case IBV_EVENT_PORT_ERR:
    case IBV_EVENT_PORT_ACTIVE:
    case IBV_EVENT_LID_CHANGE:
    case IBV_EVENT_GID_CHANGE:
    case IBV_EVENT_PKEY_CHANGE:
        if (event->element.port_num != nic->port)
            return;
        nic->changed = true;
        if (event->event_type == IBV_EVENT_PORT_ACTIVE) {
            nic->down_since = 0;
            nic->cannot_flush = false;
        } else if (event->event_type == IBV_EVENT_PORT_ERR && !nic->down_since) {
            nic->down_since = read_clock(CLOCK_MONOTONIC);
        }
        break;
    case IBV_EVENT_QP_LAST_WQE_REACHED:
        ((lane_t *)event->element.qp->qp_context)->left_inbox = true;
        return;
    case IBV_EVENT_COMM_EST:
        return; /* part of every queue pair's life */
    default:
        break;
    }
    nic->net->host->log(nic->net->job, WEFT_LOG_INFO, "%s reports: %s", nic->card.name, what);
}

static void read_events(nic_t *nic)
{
    struct ibv_async_event event;
    while (!nic->ruined && !ibv_get_async_event(nic->context, &event)) {
        handle(nic, &event);
        ibv_ack_async_event(&event);
    }
    if (!nic->ruined && errno != EAGAIN && errno != EINTR)
        events_ruin(nic, "the device is gone");

    struct ibv_cq *queue;
    void *completions;
    while (nic->channel && !ibv_get_cq_event(nic->channel, &queue, &completions)) {
        ((completions_t *)completions)->armed = false;
        ibv_ack_cq_events(queue, 1);
    }
}

void events_collect(net_t *net)
{
    struct epoll_event ready[2 * MAX_NICS];
    int count = epoll_wait(net->events, ready, 2 * MAX_NICS, 0);
    for (int i = 0; i < count; i++)
        read_events(ready[i].data.ptr);
}
