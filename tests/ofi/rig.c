#include "rig.h"

#include "engine.h"
#include "hardware.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define PRINT_ARGUMENTS(text, format)                     \
    do {                                                  \
        va_list arguments;                                \
        va_start(arguments, format);                      \
        vsnprintf(text, sizeof(text), format, arguments); \
        va_end(arguments);                                \
    } while (0)

rig_t rig;

static void on_log(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
{
    CHECK_THAT(job && level > WEFT_LOG_WARN, "the plugin warned: %s", format);
}

static weft_status_t on_failure(weft_status_t status, const char *format, ...)
{
    PRINT_ARGUMENTS(rig.error, format);
    return status;
}

static const weft_value_t *find_setting(const weft_job_t *job, const char *name)
{
    static const weft_value_t empty = {.text = ""}, tcp = {.text = "tcp"};

    CHECK(job);
    if (!strcmp(name, PROVIDER_SETTING))
        return &tcp;
    return strcmp(name, "WEFT_PEER_TIMEOUT") ? &empty : &rig.peer_timeout;
}

static void on_message(const weft_net_link_t *link, const void *header, size_t header_bytes,
                       const void *payload, uint64_t length)
{
    CHECK(header && header_bytes == 8 && (payload || !length));
    ((side_t *)link)->messages++;
}

static weft_net_op_t *on_offer(const weft_net_link_t *link, const void *header, size_t header_bytes,
                               uint64_t length, uint64_t ticket)
{
    CHECK(header && header_bytes == 8 && length);
    ((side_t *)link)->ticket = ticket;
    return NULL;
}

static void on_piece(weft_net_op_t *op, uint64_t offset, const void *data, size_t bytes)
{
    memcpy((char *)op->buffer + offset, data, bytes);
}

static void on_completion(weft_net_op_t *op)
{
    CHECK(!((operation_t *)op)->done);
    ((operation_t *)op)->done = true;
}

static void on_break(const weft_net_link_t *link, const char *format, ...)
{
    side_t *side = (side_t *)link;

    CHECK(!side->broken[0]);
    PRINT_ARGUMENTS(side->broken, format);
}

static void on_new_handle(const weft_net_link_t *link, const void *handle, size_t handle_bytes)
{
    memcpy(&((side_t *)link)->handle, handle, handle_bytes);
}

void rig_start(void)
{
    static const weft_net_host_t net_host = {sizeof(net_host), on_message, on_offer,     on_piece,
                                             on_completion,    on_break,   on_new_handle};
    static const weft_host_t host = {sizeof(host), on_log, on_failure, find_setting,
                                     .net = &net_host};
    static weft_job_t jobs[RIG_RANKS];
    weft_probe_t probe = {sizeof(probe), .named = true};

    for (int rank = 0; rank < RIG_RANKS; rank++)
        jobs[rank] = (weft_job_t){sizeof(weft_job_t), rank, RIG_RANKS, .loopback_only = true,
                                  .preferred_address = ""};
    CHECK_THAT(weft_engine_probe(&host, jobs, &probe) == WEFT_OK, "%s", rig.error);
    rig.plugin = probe.vtable;
    rig.peer_timeout.seconds = 30;
    for (int rank = 0; rank < RIG_RANKS; rank++)
        CHECK_OK(rig.plugin->open(&host, &jobs[rank], &rig.nets[rank]));
}

void rig_stop(void)
{
    for (int rank = 0; rank < RIG_RANKS; rank++)
        rig.plugin->close(rig.nets[rank]);
}

bool rig_step(void)
{
    bool moved = false;
    for (int rank = 0; rank < RIG_RANKS; rank++)
        moved |= rig.plugin->progress(rig.nets[rank]);
    return moved;
}

static void side_open(side_t *side, int rank, int peer, uint32_t channel)
{
    void *endpoint = NULL;
    size_t bytes = 0;

    *side = (side_t){{sizeof(side->link), peer, channel, .leads = rank < peer}};
    CHECK_OK(
        rig.plugin->endpoint_open(rig.nets[rank], &side->link, &endpoint, &side->handle, &bytes));
    side->endpoint = endpoint;
}

void pair_open(pair_t *pair, int peer, uint32_t channel)
{
    side_open(&pair->first, 0, peer, channel);
    side_open(&pair->second, peer, 0, channel);
}

weft_status_t side_connect(side_t *side, const handle_t *peer)
{
    return rig.plugin->endpoint_connect(side->endpoint, peer, sizeof(*peer));
}

void pair_connect(pair_t *pair, int peer, uint32_t channel)
{
    weft_status_t first = WEFT_PENDING, second = WEFT_PENDING;

    pair_open(pair, peer, channel);
    for (; first || second; rig_step()) {
        first = first ? side_connect(&pair->first, &pair->second.handle) : first;
        second = second ? side_connect(&pair->second, &pair->first.handle) : second;
        CHECK_THAT(first >= 0 && second >= 0, "%s", rig.error);
    }
}

void side_close(side_t *side)
{
    if (side->endpoint)
        rig.plugin->endpoint_close(side->endpoint);
    side->endpoint = NULL;
}

void pair_close(pair_t *pair)
{
    side_close(&pair->first);
    side_close(&pair->second);
}

static weft_net_op_t *prepare(operation_t *operation, void *buffer, size_t bytes)
{
    *operation = (operation_t){{sizeof(operation->op), buffer, bytes, .header_bytes = 8}};
    return &operation->op;
}

void side_send(side_t *side, operation_t *operation, void *buffer, size_t bytes)
{
    if (rig.plugin->send(side->endpoint, prepare(operation, buffer, bytes)) == WEFT_OK)
        on_completion(&operation->op);
}

void side_fetch(side_t *side, operation_t *operation, void *buffer, size_t bytes)
{
    while (!side->ticket)
        rig_step();
    if (!rig.plugin->fetch(side->endpoint, side->ticket, prepare(operation, buffer, bytes)))
        on_completion(&operation->op);
    side->ticket = 0;
}
