#include "rig.h"

#include "engine.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const weft_net_vtable_t *rig_plugin;
char rig_error[1024];

static net_t *nets[2];

static void host_log(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
{
    CHECK(job && format && level > WEFT_LOG_WARN);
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
    static const weft_value_t unset = {.text = ""};

    (void)job, (void)name;
    return &unset;
}

static weft_net_op_t *host_announce(const weft_net_link_t *link, const void *header,
                                    size_t header_bytes, uint64_t length, uint64_t ticket)
{
    rig_end_t *end = (rig_end_t *)link;

    (void)length;
    CHECK(end->endpoint && !end->broken[0] && end->messages < RIG_MAX_MESSAGES);
    CHECK(header_bytes >= 8 && header_bytes <= WEFT_NET_MAX_HEADER && header_bytes % 8 == 0);
    end->labels[end->messages] = *(const uint64_t *)header;
    end->tickets[end->messages++] = ticket;
    return NULL;
}

static void host_deliver(const weft_net_link_t *link, const void *header, size_t header_bytes,
                         const void *payload, uint64_t length)
{
    (void)payload;
    host_announce(link, header, header_bytes, length, 0);
}

static void host_complete(weft_net_op_t *completed)
{
    rig_op_t *op = (rig_op_t *)completed;

    CHECK(!op->done);
    op->done = true;
}

static void host_broken(const weft_net_link_t *link, const char *format, ...)
{
    rig_end_t *end = (rig_end_t *)link;
    va_list arguments;

    CHECK(end->endpoint && !end->broken[0]);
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
static const weft_job_t job = {.size = sizeof(job), .loopback_only = true, .preferred_address = ""};

void rig_start(void)
{
    weft_probe_t probe = {.size = sizeof(probe), .named = true};

    CHECK_THAT(weft_engine_probe(&host, &job, &probe) == WEFT_OK, "%s", rig_error);
    rig_plugin = probe.vtable;
    for (int rank = 0; rank < 2; rank++)
        CHECK(rig_plugin->open(&host, &job, (void **)&nets[rank]) == WEFT_OK);
}

void rig_stop(void)
{
    for (int rank = 0; rank < 2; rank++)
        rig_plugin->close(nets[rank]);
}

void rig_turn(void)
{
    bool moved = rig_plugin->progress(nets[0]);

    if (!rig_plugin->progress(nets[1]) && !moved)
        sched_yield();
}

void rig_open(rig_pair_t pair)
{
    uint8_t handle[WEFT_NET_MAX_HANDLE];
    size_t bytes = 0;

    for (int rank = 0; rank < 2; rank++) {
        rig_end_t *end = &pair[rank];
        *end = (rig_end_t){.link = {sizeof(end->link), .peer = 1 - rank, .leads = rank == 0}};
        CHECK_THAT(rig_plugin->endpoint_open(nets[rank], &end->link, (void **)&end->endpoint,
                                             handle, &bytes) == WEFT_OK,
                   "%s", rig_error);
        CHECK_EQUAL(bytes, sizeof(end->handle));
        memcpy(&end->handle, handle, sizeof(end->handle));
    }
}

void rig_connect(rig_pair_t pair)
{
    weft_status_t status[2] = {WEFT_PENDING, WEFT_PENDING};

    for (; status[0] || status[1]; rig_turn()) {
        for (int rank = 0; rank < 2; rank++) {
            if (status[rank])
                status[rank] = rig_plugin->endpoint_connect(
                    pair[rank].endpoint, &pair[1 - rank].handle, sizeof(handle_t));
            CHECK_THAT(status[rank] >= 0, "%s", rig_error);
        }
    }
}

void rig_close_end(rig_end_t *end)
{
    endpoint_t *endpoint = end->endpoint;

    end->endpoint = NULL;
    if (endpoint)
        rig_plugin->endpoint_close(endpoint);
}

void rig_close(rig_pair_t pair)
{
    rig_close_end(&pair[0]);
    rig_close_end(&pair[1]);
}

static weft_net_op_t *prepare(rig_op_t *op, uint64_t label, void *buffer, uint64_t length)
{
    *op = (rig_op_t){{sizeof(op->op), buffer, length, .header_bytes = 8, .header = {label}}};
    return &op->op;
}

static void note_start(rig_op_t *op, weft_status_t status)
{
    CHECK_THAT(status >= 0, "%s", rig_error);
    op->done = status == WEFT_OK;
}

void rig_send(rig_end_t *end, rig_op_t *op, uint64_t label, void *buffer, uint64_t length)
{
    note_start(op, rig_plugin->send(end->endpoint, prepare(op, label, buffer, length)));
}

void rig_fetch(rig_end_t *end, rig_op_t *op, uint64_t ticket, void *buffer, uint64_t length)
{
    note_start(op, rig_plugin->fetch(end->endpoint, ticket, prepare(op, 0, buffer, length)));
}

void rig_forge(rig_end_t *end, frame_type_t type, const void *frame, size_t bytes)
{
    net_lock(end->endpoint->net);
    send_frame(end->endpoint, type, frame, bytes);
    net_unlock(end->endpoint->net);
}
