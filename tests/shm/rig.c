#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "rig: not true: %s\n", #condition), abort()))

/* A receive is never longer, whatever is announced. */
#define MAX_BYTES (6 << 20)

void (*rig_after_place)(void);

static void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    REQUIRE(memory);
    return memory;
}

/* What the send with this number holds. */
static const uint8_t *payload_of(uint64_t tag, uint64_t length)
{
    static uint8_t pattern[MAX_BYTES + RIG_MAX_MESSAGES];
    static uint64_t filled;
    REQUIRE(tag < RIG_MAX_MESSAGES && length <= MAX_BYTES);
    for (; filled < tag + length; filled++)
        pattern[filled] = (uint8_t)((filled * 0x9e3779b97f4a7c15U) >> 56);
    return pattern + tag;
}

/* ---- The core's callbacks ---- */

static rig_arrival_t *arrive(const weft_net_link_t *link, const void *header, size_t header_bytes,
                             uint64_t length)
{
    rig_end_t *end = (rig_end_t *)link;
    REQUIRE(!end->broken && header_bytes >= 8 && header_bytes <= WEFT_NET_MAX_HEADER);
    if (end->arrived == RIG_MAX_MESSAGES)
        return NULL;
    rig_arrival_t *arrival = &end->arrivals[end->arrived++];
    memcpy(&arrival->tag, header, sizeof(arrival->tag));
    arrival->length = length;
    return arrival;
}

static weft_net_op_t *post(rig_arrival_t *arrival, uint64_t length)
{
    length = lesser(length, MAX_BYTES);
    arrival->receive.op = (weft_net_op_t){.buffer = allocate(length), .length = length};
    return &arrival->receive.op;
}

static void deliver(const weft_net_link_t *link, const void *header, size_t header_bytes,
                    const void *payload, uint64_t length)
{
    rig_arrival_t *arrival = arrive(link, header, header_bytes, length);
    if (arrival) {
        memcpy(post(arrival, length)->buffer, payload, length);
        arrival->receive.done = true;
    }
}

static weft_net_op_t *announce(const weft_net_link_t *link, const void *header, size_t header_bytes,
                               uint64_t length, uint64_t ticket)
{
    rig_arrival_t *arrival = arrive(link, header, header_bytes, length);
    if (!arrival)
        return NULL;
    arrival->announced = true;
    arrival->ticket = ticket;
    return ((const rig_end_t *)link)->posted ? post(arrival, length) : NULL;
}

static void place(weft_net_op_t *op, uint64_t offset, const void *data, size_t bytes)
{
    rig_op_t *receive = (rig_op_t *)op;
    REQUIRE(!receive->done && offset == receive->placed && offset % 64 == 0);
    REQUIRE(bytes <= op->length - offset);
    memcpy((uint8_t *)op->buffer + offset, data, bytes);
    receive->placed += bytes;
    if (rig_after_place)
        rig_after_place();
}

static void complete(weft_net_op_t *op)
{
    rig_op_t *mine = (rig_op_t *)op;
    REQUIRE(!mine->done && (mine->placed == 0 || mine->placed == op->length));
    mine->done = true;
    if (op->header_bytes)
        memset(op->buffer, 0, op->length);
}

static void broken(const weft_net_link_t *link, const char *format, ...)
{
    rig_end_t *end = (rig_end_t *)link;
    REQUIRE(!end->broken && *format);
    end->broken = true;
}

/* ---- The host's services ---- */

static void ignore_log(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
{
    REQUIRE(job && level != WEFT_LOG_NONE && *format);
}

static weft_status_t fail(weft_status_t status, const char *format, ...)
{
    REQUIRE(status < 0 && *format);
    return status;
}

static const weft_value_t *setting(const weft_job_t *job, const char *name)
{
    REQUIRE(strcmp(name, SETTING_SINGLE_COPY) == 0);
    return &((const rig_rank_t *)job)->single_copy;
}

static void wake(const weft_job_t *job, int peer)
{
    REQUIRE(peer == !job->rank);
    ((const rig_rank_t *)job)->peer->wakes++;
}

/* Kept in front of each segment, so that a sanitizer guards its end. */
typedef struct segment {
    _Alignas(4096) size_t bytes;
    int users;
} segment_t;

static weft_status_t segment_create(const weft_job_t *job, size_t bytes, uint64_t *id, void **base)
{
    segment_t *segment = aligned_alloc(sizeof(*segment), sizeof(*segment) + bytes);
    REQUIRE(job && segment);
    *segment = (segment_t){bytes, 1};
    *id = (uintptr_t)segment;
    *base = memset(segment + 1, 0, bytes);
    return WEFT_OK;
}

static weft_status_t segment_attach(const weft_job_t *job, int peer, uint64_t id, size_t bytes,
                                    void **base)
{
    segment_t *segment = (segment_t *)(uintptr_t)id;
    REQUIRE(peer == !job->rank);
    if (segment->bytes != bytes)
        return WEFT_ERR_SYSTEM;
    segment->users++;
    *base = segment + 1;
    return WEFT_OK;
}

static void segment_release(const weft_job_t *job, void *base)
{
    segment_t *segment = (segment_t *)base - 1;
    REQUIRE(job);
    if (--segment->users == 0)
        free(segment);
}

static bool shared_find(const weft_job_t *job, const void *address, size_t bytes,
                        weft_shared_ref_t *ref)
{
    *ref = (weft_shared_ref_t){(uintptr_t)address, bytes};
    return ((const rig_rank_t *)job)->shares;
}

static weft_status_t shared_map(const weft_job_t *job, int peer, weft_shared_ref_t ref,
                                size_t bytes, void **address)
{
    weft_status_t status = ((const rig_rank_t *)job)->map_status;
    if (status == WEFT_OK) {
        REQUIRE(peer == !job->rank && bytes <= ref.offset);
        *address = (void *)(uintptr_t)ref.segment;
    }
    return status;
}

static const weft_net_host_t callbacks = {sizeof(callbacks), deliver, announce, place,
                                          complete,          broken};
static const weft_host_t host = {
    .size = sizeof(host),
    .log = ignore_log,
    .fail = fail,
    .setting = setting,
    .wake = wake,
    .segment_create = segment_create,
    .segment_attach = segment_attach,
    .segment_release = segment_release,
    .shared_find = shared_find,
    .shared_map = shared_map,
    .net = &callbacks,
};

/* ---- The test's side ---- */

void rig_start(rig_rank_t ranks[2], bool single_copy)
{
    for (int i = 0; i < 2; i++) {
        ranks[i] = (rig_rank_t){.job = {sizeof(weft_job_t), i, 2},
                                .peer = &ranks[!i],
                                .single_copy.number = single_copy};
        REQUIRE(net_open(&host, &ranks[i].job, &ranks[i].net) == WEFT_OK);
    }
}

void rig_stop(rig_rank_t ranks[2])
{
    net_close(ranks[0].net);
    net_close(ranks[1].net);
}

rig_end_t *rig_open(rig_rank_t ranks[2])
{
    rig_end_t *ends = allocate(2 * sizeof(*ends));
    for (int i = 0; i < 2; i++) {
        void *endpoint;
        size_t bytes;
        ends[i].link = (weft_net_link_t){.peer = !i, .same_host = true, .leads = i == 0};
        REQUIRE(endpoint_open(ranks[i].net, &ends[i].link, &endpoint, &ends[i].handle, &bytes) ==
                WEFT_OK);
        ends[i].endpoint = endpoint;
    }
    return ends;
}

void rig_connect(rig_end_t ends[2])
{
    for (int i = 0; i < 2; i++)
        REQUIRE(endpoint_connect(ends[i].endpoint, &ends[!i].handle, sizeof(handle_t)) == WEFT_OK);
}

void rig_close(rig_end_t *end)
{
    if (end->endpoint)
        endpoint_close(end->endpoint);
    end->endpoint = NULL;
}

void rig_free(rig_end_t *ends)
{
    for (rig_end_t *end = ends; end < ends + 2; end++) {
        rig_close(end);
        for (int i = 0; i < RIG_MAX_MESSAGES; i++) {
            free(end->sends[i].op.buffer);
            free(end->arrivals[i].receive.op.buffer);
        }
    }
    free(ends);
}

rig_op_t *rig_send(rig_end_t *end, uint64_t length, uint32_t header_bytes)
{
    REQUIRE(end->sent < RIG_MAX_MESSAGES);
    uint64_t tag = (uint64_t)end->sent++;
    void *bytes = memcpy(allocate(length), payload_of(tag, length), length);
    rig_op_t *send = &end->sends[tag];
    send->op = (weft_net_op_t){
        .buffer = bytes, .length = length, .header_bytes = header_bytes, .header = {tag}};
    send->op.unattended = ((const rig_rank_t *)end->endpoint->net->job)->unattended;
    weft_status_t status = endpoint_send(end->endpoint, &send->op);
    REQUIRE(status >= 0 || end->broken);
    if (status == WEFT_OK)
        complete(&send->op);
    return send;
}

void rig_fetch(rig_end_t *end, rig_arrival_t *arrival, uint64_t length)
{
    REQUIRE(endpoint_fetch(end->endpoint, arrival->ticket, post(arrival, length)) == WEFT_PENDING);
}

bool rig_is_intact(const rig_arrival_t *arrival)
{
    const weft_net_op_t *op = &arrival->receive.op;
    return arrival->receive.done &&
           memcmp(op->buffer, payload_of(arrival->tag, op->length), op->length) == 0;
}
