/* Filling parcels and handing them to the library. */
#include "hosting.h"

#include <string.h>

static bool has_free_parcel(const endpoint_t *endpoint)
{
    return !endpoint->out.failed && endpoint->filled - endpoint->out.ended < PARCELS;
}

static parcel_t *parcel_begin(const endpoint_t *endpoint)
{
    parcel_t *parcel = parcel_at(endpoint, &endpoint->out, endpoint->filled);
    *parcel = (parcel_t){.bytes = sizeof(*parcel), .taken = endpoint->in.ended};
    return parcel;
}

static size_t parcel_room(const endpoint_t *endpoint, const parcel_t *parcel)
{
    return endpoint->net->parcel_bytes - parcel->bytes;
}

static void parcel_add(parcel_t *parcel, const frame_t *frame, const void *header,
                       const void *payload)
{
    uint8_t *at = mempcpy((uint8_t *)parcel + parcel->bytes, frame, sizeof(*frame));
    at = mempcpy(at, header, frame->header_bytes);
    if (frame->bytes)
        memcpy(at, payload, frame->bytes);
    parcel->bytes += (uint32_t)frame_span(frame);
}

static bool post_filled(endpoint_t *endpoint)
{
    ring_t *out = &endpoint->out;
    uint64_t before = out->posted;
    while (out->posted < endpoint->filled && !out->failed) {
        parcel_t *parcel = parcel_at(endpoint, out, out->posted);
        void **request = &out->requests[out->posted % PARCELS];
        nccl_result_t result =
            vendor_send(endpoint->vendor, out->link, parcel, parcel->bytes, out->region, request);
        if (!ring_check(endpoint, out, "send", result) || !*request)
            break;
        out->posted++;
    }
    return out->posted != before;
}

static void parcel_end(endpoint_t *endpoint, const parcel_t *parcel)
{
    endpoint->filled++;
    if (parcel->bytes > sizeof(*parcel))
        endpoint->owed = endpoint->filled;
    endpoint->must_answer = false;
    endpoint->net->stirred = true;
    post_filled(endpoint);
}

static bool reap(endpoint_t *endpoint)
{
    uint64_t before = endpoint->out.ended;
    while (ring_test(endpoint, &endpoint->out))
        endpoint->out.ended++;
    return endpoint->out.ended != before;
}

/* Writes the frame that opens a transfer, and says whether that ends it. */
static bool open_transfer(endpoint_t *endpoint, parcel_t *parcel, transfer_t *transfer)
{
    const weft_net_op_t *op = op_of(transfer);
    parcel_add(parcel, &transfer->frame, op->header, op->buffer);
    if (transfer->frame.kind == FRAME_MESSAGE || op->length == 0)
        return true;
    transfer_list_t *waiting =
        transfer->frame.kind == FRAME_OFFER ? &endpoint->offered : &endpoint->fetching;
    TAILQ_INSERT_TAIL(waiting, transfer, list);
    return false;
}

static weft_status_t start(endpoint_t *endpoint, transfer_t *transfer)
{
    if (!has_free_parcel(endpoint))
        reap(endpoint);
    if (!has_free_parcel(endpoint) || !TAILQ_EMPTY(&endpoint->queued)) {
        TAILQ_INSERT_TAIL(&endpoint->queued, transfer, list);
        return WEFT_PENDING;
    }
    parcel_t *parcel = parcel_begin(endpoint);
    bool ended = open_transfer(endpoint, parcel, transfer);
    parcel_end(endpoint, parcel);
    return ended && !endpoint->out.failed ? WEFT_OK : WEFT_PENDING;
}

weft_status_t transmit_send(void *state, weft_net_op_t *op)
{
    endpoint_t *endpoint = state;
    uint16_t header_bytes = (uint16_t)op->header_bytes;
    *transfer_of(op) = (transfer_t){
        .frame = op->length <= EAGER_BYTES
                     ? (frame_t){FRAME_MESSAGE, header_bytes, (uint32_t)op->length}
                     : (frame_t){FRAME_OFFER, header_bytes, 0, endpoint->tickets++, op->length}};
    return start(endpoint, transfer_of(op));
}

static transfer_t *prepare_pull(uint64_t ticket, weft_net_op_t *op)
{
    *transfer_of(op) = (transfer_t){.frame = {FRAME_PULL, .ticket = ticket, .length = op->length}};
    return transfer_of(op);
}

weft_status_t transmit_fetch(void *state, uint64_t ticket, weft_net_op_t *op)
{
    return start(state, prepare_pull(ticket, op));
}

void transmit_queue_pull(endpoint_t *endpoint, uint64_t ticket, weft_net_op_t *op)
{
    transfer_t *transfer = prepare_pull(ticket, op);
    TAILQ_INSERT_TAIL(&endpoint->queued, transfer, list);
}

bool transmit_take_pull(endpoint_t *endpoint, const frame_t *pull)
{
    transfer_t *transfer;
    LIST_EACH (transfer, &endpoint->offered)
        if (transfer->frame.ticket == pull->ticket)
            break;
    if (!transfer || pull->length > transfer->frame.length)
        return false;
    TAILQ_REMOVE(&endpoint->offered, transfer, list);
    transfer->wanted = pull->length;
    if (transfer->wanted)
        TAILQ_INSERT_TAIL(&endpoint->pulled, transfer, list);
    else
        endpoint->net->host->net->complete(op_of(transfer));
    return true;
}

static void pack_queued(endpoint_t *endpoint, parcel_t *parcel)
{
    transfer_t *transfer;
    while ((transfer = TAILQ_FIRST(&endpoint->queued)) &&
           frame_span(&transfer->frame) <= parcel_room(endpoint, parcel)) {
        TAILQ_REMOVE(&endpoint->queued, transfer, list);
        if (open_transfer(endpoint, parcel, transfer))
            endpoint->net->host->net->complete(op_of(transfer));
    }
}

static void pack_pulled(endpoint_t *endpoint, parcel_t *parcel)
{
    transfer_t *transfer;
    while ((transfer = TAILQ_FIRST(&endpoint->pulled)) &&
           parcel_room(endpoint, parcel) >= sizeof(frame_t) + 64) {
        weft_net_op_t *op = op_of(transfer);
        uint64_t left = transfer->wanted - transfer->moved;
        size_t room = (parcel_room(endpoint, parcel) - sizeof(frame_t)) / 64 * 64;
        frame_t frame = {FRAME_DATA, .bytes = (uint32_t)(left < room ? left : room),
                         .ticket = transfer->frame.ticket};
        parcel_add(parcel, &frame, op->header, (uint8_t *)op->buffer + transfer->moved);
        transfer->moved += frame.bytes;
        if (transfer->moved == transfer->wanted) {
            TAILQ_REMOVE(&endpoint->pulled, transfer, list);
            endpoint->net->host->net->complete(op);
        }
    }
}

static bool has_more_to_say(const endpoint_t *endpoint)
{
    return !TAILQ_EMPTY(&endpoint->queued) || !TAILQ_EMPTY(&endpoint->pulled) ||
           endpoint->must_answer;
}

bool transmit(endpoint_t *endpoint)
{
    bool moved = reap(endpoint);
    moved |= post_filled(endpoint);
    while (has_more_to_say(endpoint) && has_free_parcel(endpoint)) {
        parcel_t *parcel = parcel_begin(endpoint);
        pack_queued(endpoint, parcel);
        pack_pulled(endpoint, parcel);
        parcel_end(endpoint, parcel);
        moved = true;
    }
    return moved;
}

/* A library may end a send that only its own kernel has, so the peer is asked. */
weft_status_t transmit_flush(void *state)
{
    endpoint_t *endpoint = state;
    if (endpoint->taken_by_peer >= endpoint->owed)
        return WEFT_OK;
    if (endpoint->asked < endpoint->owed && has_free_parcel(endpoint)) {
        parcel_t *parcel = parcel_begin(endpoint);
        parcel->wants_answer = true;
        endpoint->asked = endpoint->filled;
        parcel_end(endpoint, parcel);
    }
    return WEFT_PENDING;
}
