#include "rig.h"

#include "protocol.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const weft_net_vtable_t *rig_plugin;
char rig_error[1024];

void rig_abort(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s (last error: %s)\n", file, line, condition, rig_error);
    abort();
}

static void host_log(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
{
    REQUIRE(job && format && level > WEFT_LOG_WARN);
}

static weft_status_t host_fail(weft_status_t status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(rig_error, sizeof(rig_error), format, arguments);
    va_end(arguments);
    return status;
}

static const weft_value_t *host_setting(const weft_job_t *job, const char *name)
{
    static const weft_value_t no_filter = {.text = ""}, timeout = {.seconds = 30};
    const rig_rank_t *rank = (const rig_rank_t *)job;

    if (strcmp(name, "WEFT_SOCKET_IFNAME") == 0)
        return &no_filter;
    if (strcmp(name, "WEFT_PEER_TIMEOUT") == 0)
        return &timeout;
    if (strcmp(name, "WEFT_PORT_RANGE") == 0)
        return &rank->ports;
    REQUIRE(strcmp(name, "WEFT_SOCKET_CONNECTIONS") == 0);
    return &rank->connections;
}

static rig_end_t *receiving_end(const weft_net_link_t *link, size_t header_bytes)
{
    rig_end_t *end = (rig_end_t *)link;

    REQUIRE(!end->broken[0]);
    REQUIRE(header_bytes >= 8 && header_bytes <= WEFT_NET_MAX_HEADER && header_bytes % 8 == 0);
    return end;
}

static void host_deliver(const weft_net_link_t *link, const void *header, size_t header_bytes,
                         const void *payload, uint64_t length)
{
    rig_end_t *end = receiving_end(link, header_bytes);

    end->deliver(end, *(const uint64_t *)header, payload, length);
}

static weft_net_op_t *host_announce(const weft_net_link_t *link, const void *header,
                                    size_t header_bytes, uint64_t length, uint64_t ticket)
{
    rig_end_t *end = receiving_end(link, header_bytes);

    return end->announce(end, *(const uint64_t *)header, length, ticket);
}

static void host_complete(weft_net_op_t *completed)
{
    rig_op_t *op = (rig_op_t *)completed;

    REQUIRE(op->started && !op->done);
    op->done = true;
}

static void host_broken(const weft_net_link_t *link, const char *format, ...)
{
    rig_end_t *end = (rig_end_t *)link;
    va_list arguments;

    REQUIRE(!end->broken[0]);
    va_start(arguments, format);
    vsnprintf(end->broken, sizeof(end->broken), format, arguments);
    va_end(arguments);
}

static const weft_net_host_t net_host = {.size = sizeof(net_host),
                                         .deliver = host_deliver,
                                         .announce = host_announce,
                                         .complete = host_complete,
                                         .broken = host_broken};
static const weft_host_t host = {.size = sizeof(host),
                                 .log = host_log,
                                 .fail = host_fail,
                                 .setting = host_setting,
                                 .net = &net_host};

void rig_rank_open(rig_rank_t *rank, int connections)
{
    *rank = (rig_rank_t){
        .job = {.size = sizeof(weft_job_t), .loopback_only = true, .preferred_address = ""},
        .ports = {.origin = "WEFT_PORT_RANGE", .text = ""},
        .connections.number = connections};
    rig_plugin = weft_plugin_entry(&host)[0]->vtable;
    REQUIRE(rig_plugin->open(&host, &rank->job, &rank->net) == WEFT_OK);
}

weft_status_t rig_end_open(rig_end_t *end, rig_rank_t *rank, bool leads)
{
    end->link = (weft_net_link_t){.size = sizeof(end->link), .peer = leads, .leads = leads};
    end->rank = rank;
    end->broken[0] = '\0';
    return rig_plugin->endpoint_open(rank->net, &end->link, &end->endpoint, end->handle,
                                     &end->handle_bytes);
}

void rig_connect(rig_end_t *a, rig_end_t *b)
{
    rig_end_t *ends[] = {a, b};
    weft_status_t statuses[] = {WEFT_PENDING, WEFT_PENDING};

    while (statuses[0] != WEFT_OK || statuses[1] != WEFT_OK) {
        for (int i = 0; i < 2; i++) {
            if (statuses[i] == WEFT_PENDING)
                statuses[i] = rig_plugin->endpoint_connect(ends[i]->endpoint, ends[!i]->handle,
                                                           ends[!i]->handle_bytes);
            REQUIRE(statuses[i] >= 0);
            rig_plugin->progress(ends[i]->rank->net);
        }
    }
}

weft_net_op_t *rig_post(rig_op_t *op, void *buffer, uint64_t length)
{
    *op = (rig_op_t){{.size = sizeof(op->op), .buffer = buffer, .length = length}, true};
    memset(op->op.scratch, 0xa5, sizeof(op->op.scratch));
    return &op->op;
}

static void note_status(rig_op_t *op, weft_status_t status)
{
    REQUIRE(status >= 0 && !op->done);
    op->done = status == WEFT_OK;
}

void rig_send(rig_end_t *end, rig_op_t *op, uint64_t label, void *buffer, uint64_t length)
{
    rig_post(op, buffer, length);
    op->op.header_bytes = 8 + 8 * (label % (WEFT_NET_MAX_HEADER / 8));
    op->op.header[0] = label;
    note_status(op, rig_plugin->send(end->endpoint, &op->op));
}

void rig_fetch(rig_end_t *end, rig_op_t *op, uint64_t ticket, void *buffer, uint64_t length)
{
    note_status(op, rig_plugin->fetch(end->endpoint, ticket, rig_post(op, buffer, length)));
}

int rig_call(const rig_end_t *end)
{
    handle_t handle;

    memcpy(&handle, end->handle, sizeof(handle));
    int fd = inet_dial(NULL, handle.addresses, handle.port);
    REQUIRE(fd >= 0 && poll(&(struct pollfd){fd, POLLOUT}, 1, -1) == 1);
    REQUIRE(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    return fd;
}
