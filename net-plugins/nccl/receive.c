/* Emptying the parcels that have arrived, and lending them to the library again. */
#include "hosting.h"

void receive_post(endpoint_t *endpoint)
{
    ring_t *in = &endpoint->in;
    while (in->posted - in->ended < PARCELS && !in->failed) {
        parcel_t *parcel = parcel_at(endpoint, in, in->posted);
        void **request = &in->requests[in->posted % PARCELS];
        parcel->bytes = 0;
        nccl_result_t result = vendor_receive(endpoint->vendor, in->link, parcel,
                                              endpoint->net->parcel_bytes, in->region, request);
        if (!ring_check(endpoint, in, "receive", result) || !*request)
            break;
        in->posted++;
    }
}

static bool take_data(endpoint_t *endpoint, const frame_t *frame, const void *data)
{
    const weft_net_host_t *core = endpoint->net->host->net;
    transfer_t *transfer = TAILQ_FIRST(&endpoint->fetching);
    if (!transfer || frame->ticket != transfer->frame.ticket)
        return false;
    uint64_t left = transfer->frame.length - transfer->moved;
    if (frame->bytes > left || (frame->bytes < left && frame->bytes % 64))
        return false;
    core->place(op_of(transfer), transfer->moved, data, frame->bytes);
    transfer->moved += frame->bytes;
    if (frame->bytes == left) {
        TAILQ_REMOVE(&endpoint->fetching, transfer, list);
        core->complete(op_of(transfer));
    }
    return true;
}

static bool take_frame(endpoint_t *endpoint, const frame_t *frame)
{
    const weft_net_host_t *core = endpoint->net->host->net;
    const uint8_t *header = (const uint8_t *)(frame + 1), *payload = header + frame->header_bytes;
    weft_net_op_t *op;
    switch (frame->kind) {
    case FRAME_MESSAGE:
        core->deliver(endpoint->link, header, frame->header_bytes, payload, frame->bytes);
        return true;
    case FRAME_OFFER:
        if (frame->length <= EAGER_BYTES)
            return false;
        op = core->announce(endpoint->link, header, frame->header_bytes, frame->length,
                            frame->ticket);
        if (op)
            transmit_queue_pull(endpoint, frame->ticket, op);
        return true;
    case FRAME_PULL:
        return transmit_take_pull(endpoint, frame);
    case FRAME_DATA:
        return take_data(endpoint, frame, payload);
    default:
        return false;
    }
}

static bool take_parcel(endpoint_t *endpoint, const parcel_t *parcel)
{
    if (parcel->bytes < sizeof(*parcel) || parcel->bytes > endpoint->net->parcel_bytes ||
        parcel->taken > endpoint->out.posted)
        return false;
    endpoint->taken_by_peer = parcel->taken;
    endpoint->must_answer |= parcel->wants_answer != 0;
    for (size_t at = sizeof(*parcel); at < parcel->bytes;) {
        const frame_t *frame = (const frame_t *)((const uint8_t *)parcel + at);
        size_t left = parcel->bytes - at;
        if (left < sizeof(*frame) || frame->header_bytes > WEFT_NET_MAX_HEADER ||
            frame->header_bytes % 8 || frame_span(frame) > left || !take_frame(endpoint, frame))
            return false;
        at += frame_span(frame);
    }
    return true;
}

bool receive(endpoint_t *endpoint)
{
    ring_t *in = &endpoint->in;
    uint64_t before = in->ended;
    for (; ring_test(endpoint, in); in->ended++) {
        if (!take_parcel(endpoint, parcel_at(endpoint, in, in->ended)))
            ring_fail(endpoint, in, "receive", "what arrived is malformed");
        ring_check(endpoint, in, "receive",
                   vendor_consume(endpoint->vendor, in->link, in->requests[in->ended % PARCELS]));
    }
    receive_post(endpoint);
    return in->ended != before;
}
