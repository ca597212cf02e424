/* Frames on their way out: credit, posting, and posting again. */
#include "verbs.h"

#include <string.h>

static bool is_before(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b) < 0;
}

/* Returns NULL if that takes a slot and there is none. */
static frame_t *make_room(endpoint_t *endpoint, outgoing_t *outgoing, size_t bytes)
{
    outgoing->bytes = (uint32_t)bytes;
    if (bytes <= endpoint->inline_bytes)
        return (frame_t *)outgoing->words;
    outgoing->slot = slot_take(endpoint->net);
    return outgoing->slot ? (frame_t *)outgoing->slot->bytes : NULL;
}

void *frame_compose(endpoint_t *endpoint, uint8_t type, uint8_t header_bytes, size_t bytes)
{
    if (endpoint->composed - endpoint->consumed_there == WINDOW || endpoint->broken)
        return NULL;
    frame_t *frame = make_room(endpoint, &endpoint->outgoing[endpoint->composed % WINDOW],
                               sizeof(*frame) + bytes);
    if (!frame)
        return NULL;
    *frame = (frame_t){type, header_bytes, (uint16_t)endpoint->composed++};
    return frame + 1;
}

/* Frames keep to one lane until it is sealed, so that they seldom arrive out of order. */
static lane_t *find_carrier(endpoint_t *endpoint)
{
    if (!endpoint->carrier) {
        uint32_t lanes = endpoint_best(endpoint, endpoint->carriers);
        return endpoint->carrier = lanes ? &endpoint->lanes[__builtin_ctz(lanes)] : NULL;
    }
    return endpoint->live >> endpoint->carrier->index & 1 ? endpoint->carrier : NULL;
}

static request_t *describe(lane_t *lane, outgoing_t *outgoing, struct ibv_send_wr *request,
                           struct ibv_sge *buffer, bool signalled)
{
    endpoint_t *endpoint = lane->endpoint;
    slot_t *slot = outgoing->slot;
    frame_t *frame = slot ? (frame_t *)slot->bytes : (frame_t *)outgoing->words;
    endpoint->credited = endpoint->consumed;
    frame->consumed = (uint16_t)endpoint->consumed;
    frame->lost_paths = endpoint->lost_paths;
    *buffer = (struct ibv_sge){(uintptr_t)frame, outgoing->bytes,
                               slot ? slot->region->on[lane->nic->index]->lkey : 0};
    *request = (struct ibv_send_wr){.sg_list = buffer,
                                    .num_sge = 1,
                                    .opcode = IBV_WR_SEND,
                                    .send_flags = slot ? 0 : IBV_SEND_INLINE};
    request_t *record = lane_enter(lane, request, signalled);
    record->slot = slot;
    outgoing->slot = NULL;
    return record;
}

static void post_credit(lane_t *lane)
{
    outgoing_t outgoing = {0};
    frame_t *frame = make_room(lane->endpoint, &outgoing, sizeof(*frame));
    if (!frame)
        return;
    *frame = (frame_t){FRAME_CREDIT};
    struct ibv_send_wr request;
    struct ibv_sge buffer;
    describe(lane, &outgoing, &request, &buffer, outgoing.slot);
    lane_post(lane, &request);
}

void frames_post(endpoint_t *endpoint)
{
    lane_t *lane = find_carrier(endpoint);
    if (!lane || !lane_room(lane))
        return;
    uint32_t count = MIN(endpoint->composed - endpoint->posted, lane_room(lane));
    if (!count) {
        if (endpoint->consumed - endpoint->credited >= WINDOW / 2)
            post_credit(lane);
        return;
    }
    struct ibv_send_wr requests[WINDOW];
    struct ibv_sge buffers[WINDOW];
    bool holds_slots = false;
    for (uint32_t i = 0; i < count; i++) {
        outgoing_t *outgoing = &endpoint->outgoing[endpoint->posted % WINDOW];
        bool last = i + 1 == count;
        holds_slots |= outgoing->slot != NULL;
        request_t *record =
            describe(lane, outgoing, &requests[i], &buffers[i], last && holds_slots);
        record->is_frame = true;
        record->number = endpoint->posted++;
        requests[i].next = last ? NULL : &requests[i + 1];
    }
    lane_post(lane, requests);
}

void frames_credit(endpoint_t *endpoint, uint16_t consumed)
{
    int16_t gain = (int16_t)(uint16_t)(consumed - endpoint->consumed_there);
    if (gain <= 0)
        return;
    if ((uint32_t)gain > endpoint->composed - endpoint->consumed_there) {
        endpoint_break(endpoint, "the peer returned credit for frames that were never sent");
        return;
    }
    endpoint->consumed_there += (uint32_t)gain;
    /* Frames that were recalled may have arrived after all. */
    for (; is_before(endpoint->posted, endpoint->consumed_there); endpoint->posted++) {
        outgoing_t *outgoing = &endpoint->outgoing[endpoint->posted % WINDOW];
        slot_release(endpoint->net, outgoing->slot);
        outgoing->slot = NULL;
    }
}

void frames_recall(lane_t *lane)
{
    endpoint_t *endpoint = lane->endpoint;
    for (uint32_t i = lane->retired; i != lane->posted; i++) {
        request_t *record = &lane->requests[i % SEND_QUEUE_DEPTH];
        if (record->is_frame && !is_before(record->number, endpoint->consumed_there)) {
            endpoint->outgoing[record->number % WINDOW].slot = record->slot;
            if (is_before(record->number, endpoint->posted))
                endpoint->posted = record->number;
        } else {
            slot_release(endpoint->net, record->slot);
        }
        record->slot = NULL;
    }
    if (endpoint->carrier == lane) {
        endpoint->carrier = NULL;
        endpoint->credited = endpoint->consumed - WINDOW; /* the last credit may be lost too */
    }
}

static bool compose_receipts(endpoint_t *endpoint)
{
    EACH_BIT (i, endpoint->live) {
        lane_t *lane = &endpoint->lanes[i];
        if (lane->writes_confirmed == lane->writes_arrived)
            continue;
        receipt_frame_t *receipt = frame_compose(endpoint, FRAME_RECEIPT, 0, sizeof(*receipt));
        if (!receipt)
            return false;
        *receipt = (receipt_frame_t){lane->writes_confirmed = lane->writes_arrived, i};
    }
    return true;
}

weft_status_t frames_flush(void *state)
{
    endpoint_t *endpoint = state;
    bool confirmed = compose_receipts(endpoint);
    frames_post(endpoint);
    if (!confirmed)
        return WEFT_PENDING;
    if (endpoint->delivered == endpoint->composed || endpoint->consumed_there == endpoint->composed)
        return WEFT_OK;
    lane_t *lane = find_carrier(endpoint);
    if (lane && lane->unsignalled && lane_room(lane))
        lane_ping(lane);
    return WEFT_PENDING;
}
