#include "rig.h"

#include "engine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REUSED 0x5a

rig_t rig;
static message_t messages[2 * RIG_MESSAGES];
static size_t message_count;

static void note_log(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
{
    (void)job, (void)format;
    rig.warnings += level == WEFT_LOG_WARN;
}

static weft_status_t fail(weft_status_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rig.error, sizeof rig.error, format, arguments);
    va_end(arguments);
    return status;
}

static const weft_value_t *setting(const weft_job_t *job, const char *name)
{
    static const weft_value_t others = {.number = 2, .seconds = 30};
    (void)job;
    for (int i = 0; i < VERBS_SETTING_COUNT; i++)
        if (!strcmp(name, verbs_settings[i].name))
            return &rig.settings[i];
    return strcmp(name, "WEFT_DMABUF") ? &others : &rig.dmabuf;
}

static bool allocation_find(const weft_job_t *job, const void *address, size_t bytes,
                            weft_allocation_t *allocation)
{
    (void)job;
    size_t offset = (uintptr_t)address - (uintptr_t)rig.allocation.base;
    if (offset >= rig.allocation.bytes || bytes > rig.allocation.bytes - offset)
        return false;
    *allocation = rig.allocation;
    return true;
}

static message_t *new_message(side_t *side, void *buffer, size_t bytes, uint64_t seed)
{
    CHECK(message_count < TEST_COUNT(messages));
    message_t *message = &messages[message_count++];
    *message = (message_t){{sizeof(weft_net_op_t), buffer ? buffer : test_malloc(bytes), bytes,
                            .header_bytes = 16, .header = {seed, (uint64_t)!buffer}},
                           side,
                           seed};
    return message;
}

static uint64_t take_header(side_t *side, const void *header)
{
    uint64_t seed = *(const uint64_t *)header;
    CHECK_EQUAL(seed, side->arrived++);
    return seed;
}

static void deliver(const weft_net_link_t *link, const void *header, size_t header_bytes,
                    const void *payload, uint64_t length)
{
    side_t *side = (side_t *)link;
    CHECK_EQUAL(header_bytes, 16);
    CHECK_FILLED(payload, length, take_header(side, header));
    side->received++;
}

static weft_net_op_t *announce(const weft_net_link_t *link, const void *header, size_t header_bytes,
                               uint64_t length, uint64_t ticket)
{
    (void)header_bytes, (void)ticket;
    message_t *message =
        new_message((side_t *)link, NULL, length, take_header((side_t *)link, header));
    message->incoming = true;
    return &message->op;
}

static void place(weft_net_op_t *op, uint64_t offset, const void *data, size_t bytes)
{
    CHECK(offset + bytes <= op->length);
    memcpy((char *)op->buffer + offset, data, bytes);
}

static void complete(weft_net_op_t *op)
{
    message_t *message = (message_t *)op;
    if (message->incoming)
        CHECK_FILLED(op->buffer, op->length, message->seed);
    memset(op->buffer, REUSED, op->length);
    ++*(message->incoming ? &message->side->received : &message->side->sends_ended);
}

static void broken(const weft_net_link_t *link, const char *format, ...)
{
    side_t *side = (side_t *)link;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(side->broken, sizeof side->broken, format, arguments);
    va_end(arguments);
}

static void reoffer(const weft_net_link_t *link, const void *handle, size_t handle_bytes)
{
    side_t *side = (side_t *)link;
    memcpy(side->handle, handle, side->handle_bytes = handle_bytes);
}

static const weft_net_host_t net_host = {sizeof net_host, deliver, announce, place,
                                         complete,        broken,  reoffer};
static const weft_host_t host = {
    sizeof host, note_log, fail, setting, .allocation_find = allocation_find, .net = &net_host};
static const weft_job_t job = {sizeof job, .ranks = 2};

void rig_begin(const char *nics)
{
    fabric_require();
    for (int i = 0; i < VERBS_SETTING_COUNT; i++)
        rig.settings[i] = (weft_value_t){sizeof(weft_value_t), nics, verbs_settings[i].name,
                                         strtol(verbs_settings[i].default_value, NULL, 10)};
    rig.settings[VERBS_ZERO_COPY].number = 32 * KIB;
    weft_probe_t probe = {sizeof probe, .named = true};
    CHECK_THAT(weft_engine_probe(&host, &job, &probe) == WEFT_OK, "%s", rig.error);
    rig.vtable = probe.vtable;
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(rig.vtable->open(&host, &job, &rig.sides[i].net), WEFT_OK);
}

static void close_endpoints(void)
{
    for (side_t *side = rig.sides; side < rig.sides + 2; side++)
        if (side->endpoint)
            rig.vtable->endpoint_close(side->endpoint);
    while (message_count)
        if (messages[--message_count].op.header[1])
            free(messages[message_count].op.buffer);
}

void rig_open(void)
{
    close_endpoints();
    for (int i = 0; i < 2; i++) {
        side_t *side = &rig.sides[i];
        *side = (side_t){{sizeof side->link, 1 - i, .same_host = true, .leads = !i}, side->net};
        CHECK_THAT(rig.vtable->endpoint_open(side->net, &side->link, (void **)&side->endpoint,
                                             side->handle, &side->handle_bytes) == WEFT_OK,
                   "%s", rig.error);
    }
}

void rig_connect(void)
{
    rig_open();
    weft_status_t statuses[] = {WEFT_PENDING, WEFT_PENDING};
    for (; statuses[0] || statuses[1]; rig_step()) {
        for (int i = 0; i < 2; i++) {
            const side_t *other = &rig.sides[1 - i];
            if (statuses[i] == WEFT_PENDING)
                statuses[i] = rig.vtable->endpoint_connect(rig.sides[i].endpoint, other->handle,
                                                           other->handle_bytes);
            CHECK_THAT(statuses[i] >= 0, "%s", rig.error);
        }
    }
    /* Connecting does not wait long for every lane. */
    for (const side_t *side = rig.sides; side < rig.sides + 2; side++)
        while (side->endpoint->live != (1U << side->endpoint->lane_count) - 1)
            rig_step();
}

void rig_end(void)
{
    close_endpoints();
    for (int i = 0; i < 2; i++)
        rig.vtable->close(rig.sides[i].net);
}

void rig_step(void)
{
    for (int i = 0; i < 2; i++)
        rig.vtable->progress(rig.sides[i].net);
}

void rig_send(side_t *side, void *buffer, size_t bytes)
{
    message_t *message = new_message(side, buffer, bytes, side->sent++);
    test_fill(message->op.buffer, bytes, message->seed);
    weft_status_t status = rig.vtable->send(side->endpoint, &message->op);
    CHECK_THAT(status >= 0, "%s", rig.error);
    if (status == WEFT_OK)
        complete(&message->op);
}

static bool has_settled(const side_t *side, const side_t *other)
{
    CHECK_THAT(!side->broken[0], "%s", side->broken);
    return side->received == other->sent && side->endpoint->stopped == side->endpoint->settled &&
           rig.vtable->flush(side->endpoint) == WEFT_OK && side->sends_ended == side->sent;
}

void rig_settle(void)
{
    for (int settled = 0; settled < 2; rig_step()) {
        settled = 0;
        for (int i = 0; i < 2; i++)
            settled += has_settled(&rig.sides[i], &rig.sides[1 - i]);
    }
    for (const message_t *message = messages; message < messages + message_count; message++) {
        const uint8_t *bytes = message->op.buffer;
        size_t length = message->op.length;
        CHECK_THAT(!length || (bytes[0] == REUSED && !memcmp(bytes, bytes + 1, length - 1)),
                   "a buffer was written after its operation had ended");
    }
}
