/* Reading. Frames are read into a lane's buffer; the bulk of a long payload goes from the kernel
 * straight to the user's. Nothing that a frame says is believed before it is checked. */
#include "copy.h"
#include "socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

/* Calls of `progress` for which pushed bytes stay in the kernel. The receive is often posted just
 * after the announcement, and then they need no stash. */
#define PATIENCE 16
/* What is read beyond the end of a payload: enough for the next frames, and little to copy. */
#define LOOK_AHEAD_BYTES 512

typedef enum verdict {
    TAKEN,
    LATER,
    MALFORMED
} verdict_t;

static struct incoming_list *list_of(endpoint_t *endpoint, const incoming_t *incoming)
{
    return incoming->claimed < incoming->due ? &endpoint->expecting : &endpoint->resting;
}

static void incoming_count(endpoint_t *endpoint, incoming_t *incoming, uint64_t due,
                           uint64_t claimed)
{
    struct incoming_list *from = list_of(endpoint, incoming);

    incoming->due = due;
    incoming->claimed = claimed;
    struct incoming_list *to = list_of(endpoint, incoming);
    if (to != from) {
        TAILQ_REMOVE(from, incoming, list);
        TAILQ_INSERT_TAIL(to, incoming, list);
    }
}

void receive_settle(endpoint_t *endpoint, incoming_t *incoming)
{
    weft_net_op_t *op = incoming->op;

    if (!op || incoming->owes_pull || incoming->arrived < incoming->due)
        return;
    if (incoming->stash && op->length)
        copy_bytes(op->buffer, incoming->stash, smaller(incoming->pushed, op->length));
    endpoint->credit_owed += incoming->pushed;
    TAILQ_REMOVE(&endpoint->resting, incoming, list);
    free(incoming->stash);
    free(incoming);
    endpoint_finish(endpoint, op);
}

static void begin_fetch(endpoint_t *endpoint, incoming_t *incoming, weft_net_op_t *op)
{
    incoming->op = op;
    if (op->length > incoming->pushed)
        incoming_count(endpoint, incoming, op->length, incoming->claimed);
    if (incoming->pushed < incoming->length) {
        incoming->owes_pull = true;
        STAILQ_INSERT_TAIL(&endpoint->pulls, incoming, pull);
    }
    receive_settle(endpoint, incoming);
}

weft_status_t receive_fetch(void *state, uint64_t ticket, weft_net_op_t *op)
{
    endpoint_t *endpoint = state;
    incoming_t *incoming = (incoming_t *)(uintptr_t)ticket;

    endpoint->in_call = op;
    begin_fetch(endpoint, incoming, op);
    transmit(endpoint);
    return endpoint_end_call(endpoint);
}

static void drop_list(struct incoming_list *list)
{
    for (incoming_t *incoming = TAILQ_FIRST(list), *next; incoming; incoming = next) {
        next = TAILQ_NEXT(incoming, list);
        free(incoming->stash);
        free(incoming);
    }
}

void receive_drop_all(endpoint_t *endpoint)
{
    drop_list(&endpoint->expecting);
    drop_list(&endpoint->resting);
}

static void run_out_of_memory(lane_t *lane)
{
    endpoint_fail(lane->watch.endpoint, "out of memory for a message that came on %s",
                  lane->interface);
    lane->ended = true;
}

static verdict_t take_join(lane_t *lane, const frame_t *join)
{
    endpoint_t *endpoint = lane->watch.endpoint;

    if (join->id && endpoint->primary)
        return MALFORMED;
    endpoint->timeout_ms = smaller(endpoint->timeout_ms, join->offset);
    lane_open(lane, join->id != 0, join->length);
    return TAKEN;
}

static verdict_t take_offer(lane_t *lane, const frame_t *offer, const void *header)
{
    endpoint_t *endpoint = lane->watch.endpoint;
    uint64_t pushed = offer->offset;

    if (offer->id != endpoint->offers_seen || pushed > offer->length ||
        pushed > CREDIT_BYTES - endpoint->credit_held)
        return MALFORMED;
    incoming_t *incoming = malloc(sizeof(*incoming));
    if (!incoming) {
        run_out_of_memory(lane);
        return LATER;
    }
    *incoming = (incoming_t){.id = endpoint->offers_seen++,
                             .length = offer->length,
                             .pushed = pushed,
                             .due = pushed,
                             .patience = PATIENCE};
    endpoint->credit_held += pushed;
    struct incoming_list *list = list_of(endpoint, incoming);
    TAILQ_INSERT_TAIL(list, incoming, list);
    weft_net_op_t *op = endpoint->net->host->net->announce(
        endpoint->link, header, offer->header_bytes, offer->length, (uintptr_t)incoming);
    if (op)
        begin_fetch(endpoint, incoming, op);
    /* The rest should be on its way before the pushed part has been read. */
    if (!STAILQ_EMPTY(&endpoint->pulls))
        transmit(endpoint);
    return TAKEN;
}

static verdict_t take_data(lane_t *lane, const frame_t *data)
{
    endpoint_t *endpoint = lane->watch.endpoint;
    incoming_t *incoming;

    if (data->id >= endpoint->offers_seen && lane != endpoint->primary) {
        lane->stall = STALL_FOR_OFFER;
        return LATER;
    }
    LIST_EACH (incoming, &endpoint->expecting)
        if (incoming->id == data->id)
            break;
    if (!incoming || data->length == 0 || data->length > incoming->due - incoming->claimed ||
        data->offset > incoming->due - data->length)
        return MALFORMED;
    incoming_count(endpoint, incoming, incoming->due, incoming->claimed + data->length);
    lane->target = incoming;
    lane->reading = (span_t){data->offset, data->length};
    return TAKEN;
}

/* `body` is the header and the payload, if the frame has them. */
static verdict_t take_frame(lane_t *lane, const frame_t *frame, const uint8_t *body)
{
    endpoint_t *endpoint = lane->watch.endpoint;
    uint64_t header[WEFT_NET_MAX_HEADER / 8]; /* for the core, which may expect it aligned */

    memcpy(header, body, frame->header_bytes);
    switch (frame->type) {
    case FRAME_JOIN:
        return take_join(lane, frame);
    case FRAME_MESSAGE:
        endpoint->net->host->net->deliver(endpoint->link, header, frame->header_bytes,
                                          body + frame->header_bytes, frame->length);
        return TAKEN;
    case FRAME_OFFER:
        return take_offer(lane, frame, header);
    case FRAME_PULL:
        return transmit_pulled(endpoint, frame) ? TAKEN : MALFORMED;
    case FRAME_DATA:
        return take_data(lane, frame);
    case FRAME_CREDIT:
        return TAKEN;
    case FRAME_NUDGE:
        setsockopt(lane->watch.fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
        return TAKEN;
    default:
        return MALFORMED;
    }
}

static bool frame_fits(const lane_t *lane, const frame_t *frame)
{
    const endpoint_t *endpoint = lane->watch.endpoint;
    bool any_lane =
        frame->type == FRAME_JOIN || frame->type == FRAME_DATA || frame->type == FRAME_NUDGE;

    if ((frame->type == FRAME_JOIN) != (lane->state == LANE_JOINING) ||
        (lane != endpoint->primary && (!any_lane || frame->credit)) ||
        frame->credit > CREDIT_BYTES - endpoint->credit)
        return false;
    if (frame->type != FRAME_MESSAGE && frame->type != FRAME_OFFER)
        return frame->header_bytes == 0;
    return frame->header_bytes >= 8 && frame->header_bytes <= WEFT_NET_MAX_HEADER &&
           frame->header_bytes % 8 == 0 &&
           (frame->type == FRAME_OFFER || frame->length <= MAX_MESSAGE_BYTES);
}

/* Returns whether it took a whole frame from the buffer. */
static bool parse_frame(lane_t *lane)
{
    const uint8_t *bytes = lane->in.bytes + lane->in.start;
    size_t buffered = lane->in.end - lane->in.start;
    frame_t frame;

    if (buffered < sizeof(frame))
        return false;
    memcpy(&frame, bytes, sizeof(frame));
    size_t size =
        sizeof(frame) + frame.header_bytes + (frame.type == FRAME_MESSAGE ? frame.length : 0);
    verdict_t verdict = MALFORMED;
    if (frame_fits(lane, &frame))
        verdict = buffered < size ? LATER : take_frame(lane, &frame, bytes + sizeof(frame));
    if (verdict == MALFORMED) {
        lane_fail(lane, EPROTO);
        lane->ended = true;
    }
    if (verdict != TAKEN)
        return false;
    lane->watch.endpoint->credit += frame.credit;
    lane->in.start += size;
    return true;
}

/* Whether the payload that the lane is in has somewhere to go. */
static bool payload_has_place(lane_t *lane)
{
    incoming_t *incoming = lane->target;

    if (incoming->op || incoming->stash)
        return true;
    if (incoming->patience > 0) {
        incoming->patience--;
        lane->stall = STALL_FOR_FETCH;
        return false;
    }
    incoming->stash = malloc(incoming->pushed);
    if (!incoming->stash)
        run_out_of_memory(lane);
    return incoming->stash != NULL;
}

/* Where the next bytes of the payload go; nowhere if the fetch wants fewer than were pushed. */
static struct iovec payload_place(const lane_t *lane)
{
    const incoming_t *incoming = lane->target;
    span_t span = lane->reading;

    if (incoming->stash && span.offset < incoming->pushed)
        return (struct iovec){incoming->stash + span.offset,
                              smaller(span.left, incoming->pushed - span.offset)};
    if (span.offset < incoming->op->length)
        return (struct iovec){(uint8_t *)incoming->op->buffer + span.offset,
                              smaller(span.left, incoming->op->length - span.offset)};
    return (struct iovec){NULL, span.left};
}

static void payload_advance(lane_t *lane, size_t bytes)
{
    lane->reading.offset += bytes;
    lane->reading.left -= bytes;
    lane->target->arrived += bytes;
    if (!lane->reading.left)
        receive_settle(lane->watch.endpoint, lane->target);
}

/* Returns whether it took some of the payload from the buffer. */
static bool parse_payload(lane_t *lane)
{
    buffer_t *in = &lane->in;

    if (!payload_has_place(lane) || in->start == in->end)
        return false;
    struct iovec place = payload_place(lane);
    size_t bytes = smaller(place.iov_len, in->end - in->start);
    if (place.iov_base)
        copy_bytes(place.iov_base, in->bytes + in->start, bytes);
    in->start += bytes;
    payload_advance(lane, bytes);
    return true;
}

/* Uses what it can of the buffer. Unless the lane stalls or ends, less than a frame is left. */
static bool parse(lane_t *lane)
{
    bool moved = false;

    lane->stall = STALL_NONE;
    while (lane->reading.left ? parse_payload(lane) : parse_frame(lane))
        moved = true;
    return moved || lane->stall == STALL_FOR_FETCH;
}

/* Returns the bytes read. The lane stays ready only if the kernel may have more. */
static size_t read_lane(lane_t *lane)
{
    buffer_t *in = &lane->in;
    struct iovec parts[2] = {{0}};
    ssize_t got;

    if (in->start) {
        memmove(in->bytes, in->bytes + in->start, in->end - in->start);
        *in = (buffer_t){in->bytes, 0, in->end - in->start};
    }
    if (lane->reading.left)
        parts[0] = payload_place(lane);
    if (parts[0].iov_base) {
        parts[1] = (struct iovec){in->bytes, LOOK_AHEAD_BYTES};
        got = recvmsg(lane->watch.fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0);
    } else {
        parts[0].iov_len = 0;
        parts[1] = (struct iovec){in->bytes + in->end, BUFFER_BYTES - in->end};
        got = recv(lane->watch.fd, parts[1].iov_base, parts[1].iov_len, 0);
    }
    lane->watch.ready = got == (ssize_t)(parts[0].iov_len + parts[1].iov_len);
    if (got <= 0) {
        lane->ended = got == 0 || (errno != EAGAIN && errno != EINTR);
        if (lane->ended)
            lane_fail(lane, got == 0 ? 0 : errno);
        return 0;
    }
    size_t placed = smaller((size_t)got, parts[0].iov_len);
    in->end += (size_t)got - placed;
    if (placed)
        payload_advance(lane, placed);
    return (size_t)got;
}

bool receive(lane_t *lane)
{
    bool moved = lane->stall && !lane->ended && parse(lane);

    for (size_t total = 0;
         lane->watch.ready && !lane->stall && !lane->ended && total < TURN_BYTES;) {
        size_t got = read_lane(lane);
        if (!got)
            break;
        total += got;
        moved = true;
        parse(lane);
    }
    return moved;
}
