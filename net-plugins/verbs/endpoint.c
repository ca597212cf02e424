/* The life of an endpoint. */
#include "descriptors.h"
#include "verbs.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

#define LAST_SLOT_SECONDS 500e-6

static weft_status_t open_nics(net_t *net)
{
    net->events = epoll_create1(EPOLL_CLOEXEC);
    if (net->events < 0)
        return explain_failure(net, NULL, "make an epoll set", 0);
    weft_status_t status = survey_open(net, false);
    for (uint32_t i = 0; i < net->nic_count && status == WEFT_OK; i++)
        status = events_watch(&net->nics[i], net->nics[i].context->async_fd);
    if (status != WEFT_OK) {
        survey_close(net);
        close(net->events);
        net->events = -1;
        return status;
    }
    if (net->cannot_register)
        net->host->log(net->job, WEFT_LOG_WARN,
                       "net plugin %s copies all messages, since a fork could corrupt them; set "
                       "RDMAV_FORK_SAFE=1, or use Linux 5.13 or later",
                       verbs_hooks.name);
    locality_measure(net);
    return WEFT_OK;
}

weft_status_t net_open_nics(net_t *net)
{
    if (net->events >= 0)
        return WEFT_OK;
    unsigned held = standard_fds_hold();
    weft_status_t status = open_nics(net);
    standard_fds_release(held);
    return status;
}

weft_status_t endpoint_open(void *state, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes)
{
    net_t *net = state;
    weft_status_t status = net_open_nics(net);
    if (status != WEFT_OK)
        return status;
    endpoint_t *endpoint = calloc(1, sizeof(*endpoint));
    if (!endpoint)
        return explain_failure(net, NULL, "make an endpoint", 0);
    endpoint->net = net;
    endpoint->link = link;
    endpoint->inline_bytes = INLINE_BYTES;
    STAILQ_INIT(&endpoint->sends);
    STAILQ_INIT(&endpoint->fetches);
    STAILQ_INIT(&endpoint->finished);
    STAILQ_INIT(&endpoint->to_write);
    STAILQ_INIT(&endpoint->to_copy);
    TAILQ_INSERT_TAIL(&net->endpoints, endpoint, in_net);

    status = connect_begin(endpoint, handle, handle_bytes);
    if (status == WEFT_OK)
        *opened = endpoint;
    else
        endpoint_close(endpoint);
    return status;
}

static void halt_lanes(endpoint_t *endpoint)
{
    endpoint->broken = true;
    for (uint32_t i = 0; i < endpoint->lane_count; i++)
        lane_halt(&endpoint->lanes[i]);
}

void endpoint_break(endpoint_t *endpoint, const char *format, ...)
{
    if (endpoint->broken)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(endpoint->why, sizeof(endpoint->why), format, arguments);
    va_end(arguments);
    halt_lanes(endpoint);
    endpoint_wake(endpoint);
}

/* Destroying a queue pair discards its completions, and with them slots of the shared inbox. One
 * that was halted in mid-frame gives its slot back a moment later, and most NICs say when. */
static void recover_inbox_slots(endpoint_t *endpoint)
{
    double deadline = read_clock(CLOCK_MONOTONIC) + LAST_SLOT_SECONDS;
    EACH_BIT (i, endpoint->carriers) {
        const lane_t *lane = &endpoint->lanes[i];
        while (lane->inbox && lane->inbox->shared && !lane->left_inbox &&
               read_clock(CLOCK_MONOTONIC) < deadline)
            events_collect(endpoint->net);
    }
    completions_drain(endpoint->net);
}

void endpoint_close(void *state)
{
    endpoint_t *endpoint = state;
    net_t *net = endpoint->net;
    halt_lanes(endpoint);
    recover_inbox_slots(endpoint);
    /* The memory that these read may be deregistered next. */
    while (endpoint->flushes)
        visibility_advance(net);
    receive_drop_all(endpoint);
    for (uint32_t i = 0; i < endpoint->lane_count; i++)
        lane_close(&endpoint->lanes[i]);
    send_drop_all(endpoint);
    for (int i = 0; i < WINDOW; i++)
        slot_release(net, endpoint->outgoing[i].slot);

    TAILQ_REMOVE(&net->endpoints, endpoint, in_net);
    if (endpoint->due)
        TAILQ_REMOVE(&net->due, endpoint, in_due);
    free(endpoint->handshake);
    free(endpoint->lanes);
    free(endpoint);
}

const char *endpoint_device_name(void *state, int index)
{
    const endpoint_t *endpoint = state;
    uint32_t usable = endpoint->live & ~endpoint->stopped;
    uint32_t in_use = usable & endpoint->preferred ? usable & endpoint->preferred : usable;
    EACH_BIT (i, in_use)
        if (index-- == 0)
            return endpoint->lanes[i].nic->card.name;
    return NULL;
}
