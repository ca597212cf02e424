/* The receiver's half: frames in order, and grants for the payloads that the core fetches. */
#include "copy.h"
#include "verbs.h"

/* Bounds the memory that is locked for one peer's messages at a time. */
#define MAX_GRANTED_BYTES (4 * GRANT_BYTES)

static void refuse(endpoint_t *endpoint, const char *what)
{
    endpoint_break(endpoint, "the peer sent %s; install the same weft on all hosts", what);
}

static void queue_fetch(endpoint_t *endpoint, uint64_t ticket, weft_net_op_t *op)
{
    work_t *work = work_of(op);
    bool meets_gpu = is_on_gpu(op->memory) || ticket & TICKET_ON_GPU;
    *work = (work_t){.ticket = ticket & ~TICKET_ON_GPU,
                     .wanted = op->length,
                     .placing = !region_pays(endpoint->net, op->buffer, op->length, meets_gpu)};
    STAILQ_INSERT_TAIL(&endpoint->fetches, work, in_queue);
}

weft_status_t receive_fetch(void *state, uint64_t ticket, weft_net_op_t *op)
{
    endpoint_t *endpoint = state;
    if (endpoint->broken)
        return endpoint->net->host->fail(WEFT_ERR_PEER, "%s", endpoint->why);
    queue_fetch(endpoint, ticket, op);
    receive_grant(endpoint);
    frames_post(endpoint);
    return WEFT_PENDING;
}

static void offer_keys(endpoint_t *endpoint, grant_t *grant, grant_frame_t *frame)
{
    const weft_net_op_t *op = op_of(grant->work);
    uint8_t *address = (uint8_t *)op->buffer + grant->offset;
    uint32_t lanes = endpoint_best(endpoint, UINT32_MAX);
    grant->region = region_acquire(endpoint->net, op->memory, address, grant->bytes,
                                   endpoint_nics_of(endpoint, lanes), true);
    frame->address = (uintptr_t)address;
    frame->on_gpu = is_on_gpu(op->memory);
    EACH_BIT (i, grant->region ? lanes : 0) {
        const lane_t *lane = &endpoint->lanes[i];
        frame->paths |= 1U << lane->path;
        frame->keys[lane->path] = grant->region->on[lane->nic->index]->rkey;
    }
}

void receive_grant(endpoint_t *endpoint)
{
    work_t *work;
    while ((work = STAILQ_FIRST(&endpoint->fetches)) &&
           endpoint->grants_used != (1U << MAX_GRANTS) - 1 &&
           endpoint->granted_bytes < MAX_GRANTED_BYTES) {
        grant_frame_t *frame = frame_compose(endpoint, FRAME_GRANT, 0, sizeof(*frame));
        if (!frame)
            return;
        uint32_t bytes = (uint32_t)MIN(work->wanted - work->granted, GRANT_BYTES);
        uint16_t id = (uint16_t)__builtin_ctz(~endpoint->grants_used);
        *frame = (grant_frame_t){work->ticket, work->wanted, .bytes = bytes, .id = id};
        if (bytes) {
            endpoint->grants[id] = (grant_t){work, NULL, work->granted, bytes, bytes};
            endpoint->grants_used |= 1U << id;
            endpoint->granted_bytes += bytes;
            if (!work->placing)
                offer_keys(endpoint, &endpoint->grants[id], frame);
        }
        if ((work->granted += bytes) == work->wanted)
            STAILQ_REMOVE_HEAD(&endpoint->fetches, in_queue);
        else
            frames_post(endpoint); /* the peer can start while the rest is being registered */
        if (!bytes)
            endpoint_finish(endpoint, work);
    }
}

static grant_t *find_grant(endpoint_t *endpoint, uint32_t id, uint32_t bytes)
{
    grant_t *grant = id < MAX_GRANTS ? &endpoint->grants[id] : NULL;
    return grant && grant->work && bytes && bytes <= grant->missing ? grant : NULL;
}

static void count_arrival(endpoint_t *endpoint, grant_t *grant, uint32_t bytes)
{
    work_t *work = grant->work;
    work->moved += bytes;
    if ((grant->missing -= bytes))
        return;
    if (work->moved == work->wanted && work->flush.nics)
        visibility_await(&work->flush);
    else if (work->moved == work->wanted)
        endpoint_finish(endpoint, work);
    region_release(grant->region);
    endpoint->grants_used &= ~(1U << (grant - endpoint->grants));
    endpoint->granted_bytes -= grant->bytes;
    *grant = (grant_t){0};
}

void receive_write(lane_t *lane, uint32_t id, uint32_t bytes)
{
    endpoint_t *endpoint = lane->endpoint;
    grant_t *grant = find_grant(endpoint, id, bytes);
    if (!grant || !grant->region || !grant->region->on[lane->nic->index]) {
        refuse(endpoint, "a write that was not granted");
        return;
    }
    lane->writes_arrived++;
    work_t *work = grant->work;
    if (is_on_gpu(op_of(work)->memory))
        work->flush = (flush_t){.endpoint = endpoint,
                                .region = grant->region,
                                .address = op_of(work)->buffer,
                                .nics = work->flush.nics | 1U << lane->nic->index};
    count_arrival(endpoint, grant, bytes);
}

static bool accept_data(endpoint_t *endpoint, const data_frame_t *data, uint32_t bytes)
{
    grant_t *grant = find_grant(endpoint, data->id, bytes);
    if (!grant || data->offset > grant->bytes - bytes)
        return false;
    work_t *work = grant->work;
    uint64_t offset = grant->offset + data->offset;
    weft_net_op_t *op = op_of(work);
    if (work->placing) {
        if (offset != work->moved || (bytes % 64 && offset + bytes != work->wanted))
            return false;
        endpoint->net->host->net->place(op, offset, data + 1, bytes);
    } else if (!is_on_gpu(op->memory)) {
        copy_bytes((uint8_t *)op->buffer + offset, data + 1, bytes);
    } else if (!gpu_copy(endpoint, (uint8_t *)op->buffer + offset, data + 1, bytes)) {
        return false;
    }
    endpoint->net->counts.bytes_copied += bytes;
    count_arrival(endpoint, grant, bytes);
    return true;
}

static bool accept_message(endpoint_t *endpoint, const frame_t *frame, uint32_t bytes)
{
    const weft_net_host_t *core = endpoint->net->host->net;
    uint32_t header_bytes = frame->header_bytes;
    if (!header_bytes || header_bytes % 8 || header_bytes > MIN(bytes, WEFT_NET_MAX_HEADER))
        return false;
    const void *header = frame + 1, *rest = (const uint8_t *)header + header_bytes;
    bytes -= header_bytes;
    if (frame->type == FRAME_EAGER) {
        endpoint->net->counts.bytes_copied += bytes;
        core->deliver(endpoint->link, header, header_bytes, rest, bytes);
        return true;
    }
    const announcement_t *announcement = rest;
    if (bytes != sizeof(*announcement))
        return false;
    weft_net_op_t *op = core->announce(endpoint->link, header, header_bytes, announcement->length,
                                       announcement->ticket);
    if (op)
        queue_fetch(endpoint, announcement->ticket, op);
    return true;
}

/* `bytes` follow the frame's head. */
static bool accept_frame(endpoint_t *endpoint, const frame_t *frame, uint32_t bytes)
{
    const void *body = frame + 1;
    switch (frame->type) {
    case FRAME_EAGER:
    case FRAME_ANNOUNCE:
        return accept_message(endpoint, frame, bytes);
    case FRAME_GRANT:
        return bytes == sizeof(grant_frame_t) && send_accept_grant(endpoint, body);
    case FRAME_DATA:
        return bytes > sizeof(data_frame_t) &&
               accept_data(endpoint, body, bytes - (uint32_t)sizeof(data_frame_t));
    case FRAME_LOST:
        return bytes == sizeof(lost_frame_t) && failover_accept(endpoint, body);
    case FRAME_RECEIPT:
        return bytes == sizeof(receipt_frame_t) && completions_accept_receipt(endpoint, body);
    default:
        return false;
    }
}

static const frame_t *frame_in(const inbox_t *inbox, uint32_t slot)
{
    return (const frame_t *)(inbox->memory + slot * SLOT_BYTES);
}

bool receive_keep(lane_t *lane, uint32_t slot, uint32_t bytes)
{
    endpoint_t *endpoint = lane->endpoint;
    if (bytes < sizeof(frame_t) || bytes > SLOT_BYTES || !lane->inbox->memory) {
        refuse(endpoint, "a frame of an impossible length");
        return false;
    }
    const frame_t *frame = frame_in(lane->inbox, slot);
    frames_credit(endpoint, frame->consumed);
    EACH_BIT (path, frame->lost_paths & ~endpoint->lost_paths)
        if (path * endpoint->lanes_per_path < endpoint->lane_count)
            failover_stop(&endpoint->lanes[path * endpoint->lanes_per_path], NULL);
    int16_t ahead = (int16_t)(uint16_t)(frame->number - endpoint->consumed);
    incoming_t *incoming = &endpoint->incoming[frame->number % WINDOW];
    if (frame->type == FRAME_CREDIT || ahead < 0)
        return false;
    if (ahead >= WINDOW)
        refuse(endpoint, "more frames than it had credit for");
    if (ahead >= WINDOW || incoming->inbox)
        return false;
    *incoming = (incoming_t){lane->inbox, slot, bytes};
    return true;
}

static void recycle(endpoint_t *endpoint, incoming_t *incoming)
{
    char why[WHY_BYTES];
    if ((errno = inbox_recycle(incoming->inbox, incoming->slot)) && incoming->inbox->shared)
        endpoint_break(endpoint, "%s", explain_errno(why, NULL, "post receives", 0));
    incoming->inbox = NULL;
}

void receive_frames(endpoint_t *endpoint)
{
    incoming_t *incoming;
    while ((incoming = &endpoint->incoming[endpoint->consumed % WINDOW])->inbox) {
        if (!accept_frame(endpoint, frame_in(incoming->inbox, incoming->slot),
                          incoming->bytes - (uint32_t)sizeof(frame_t))) {
            refuse(endpoint, "a malformed frame");
            return;
        }
        recycle(endpoint, incoming);
        endpoint->consumed++;
    }
}

void receive_drop_all(endpoint_t *endpoint)
{
    for (int i = 0; i < WINDOW; i++)
        if (endpoint->incoming[i].inbox)
            recycle(endpoint, &endpoint->incoming[i]);
    EACH_BIT (id, endpoint->grants_used)
        region_release(endpoint->grants[id].region);
}
