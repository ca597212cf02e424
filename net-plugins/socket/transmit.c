/* Writing. Frames gather in a lane's buffer, and leave in one system call together with the piece
 * of the user's buffer that the last of them names. */
#include "copy.h"
#include "socket.h"

#include <errno.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

/* The longest DATA: other frames wait for it, and striping is no finer. */
#define CHUNK_BYTES ((uint64_t)1 << 20)
#define STRIPE_BYTES ((uint64_t)128 << 10)

static void append(lane_t *lane, const void *data, size_t bytes)
{
    if (bytes)
        copy_bytes(lane->out.bytes + lane->out.end, data, bytes);
    lane->out.end += bytes;
}

/* Whether a frame with this much behind it can be queued, leaving room for one more of DATA. */
static bool has_room(const lane_t *lane, size_t bytes)
{
    return !lane->writing.left && lane->out.end + 2 * sizeof(frame_t) + bytes <= BUFFER_BYTES;
}

void transmit_frame(lane_t *lane, frame_t frame)
{
    endpoint_t *endpoint = lane->watch.endpoint;

    if (lane == endpoint->primary) {
        frame.credit = (uint32_t)endpoint->credit_owed;
        endpoint->credit_held -= endpoint->credit_owed;
        endpoint->credit_owed = 0;
    }
    lane->nudged = frame.type == FRAME_NUDGE;
    append(lane, &frame, sizeof(frame));
}

static void queue_message(endpoint_t *endpoint, weft_net_op_t *op)
{
    transmit_frame(endpoint->primary, (frame_t){.type = FRAME_MESSAGE,
                                                .header_bytes = (uint16_t)op->header_bytes,
                                                .length = op->length});
    append(endpoint->primary, op->header, op->header_bytes);
    append(endpoint->primary, op->buffer, op->length);
    endpoint_finish(endpoint, op);
}

static void queue_offer(endpoint_t *endpoint, weft_net_op_t *op)
{
    uint64_t pushed = smaller(smaller(op->length, MAX_PUSH_BYTES), endpoint->credit);
    outgoing_t *outgoing = outgoing_of(op);

    *outgoing = (outgoing_t){
        .id = endpoint->offers_sent++, .due = pushed, .awaits_pull = pushed < op->length};
    endpoint->credit -= pushed;
    transmit_frame(endpoint->primary, (frame_t){.type = FRAME_OFFER,
                                                .header_bytes = (uint16_t)op->header_bytes,
                                                .id = outgoing->id,
                                                .offset = pushed,
                                                .length = op->length});
    append(endpoint->primary, op->header, op->header_bytes);
    if (pushed)
        STAILQ_INSERT_TAIL(&endpoint->bulk, outgoing, queue);
    if (outgoing->awaits_pull)
        TAILQ_INSERT_TAIL(&endpoint->offers, outgoing, list);
}

static void queue_pulls(endpoint_t *endpoint)
{
    while (!STAILQ_EMPTY(&endpoint->pulls) && has_room(endpoint->primary, 0)) {
        incoming_t *incoming = STAILQ_FIRST(&endpoint->pulls);
        STAILQ_REMOVE_HEAD(&endpoint->pulls, pull);
        transmit_frame(
            endpoint->primary,
            (frame_t){.type = FRAME_PULL, .id = incoming->id, .length = incoming->op->length});
        incoming->owes_pull = false;
        receive_settle(endpoint, incoming);
    }
}

static void queue_ordered(endpoint_t *endpoint)
{
    queue_pulls(endpoint);
    while (!STAILQ_EMPTY(&endpoint->ordered)) {
        weft_net_op_t *op = op_of(STAILQ_FIRST(&endpoint->ordered));
        bool whole = op->length <= MAX_MESSAGE_BYTES;
        if (!has_room(endpoint->primary, op->header_bytes + (whole ? op->length : 0)))
            break;
        STAILQ_REMOVE_HEAD(&endpoint->ordered, queue);
        if (whole)
            queue_message(endpoint, op);
        else
            queue_offer(endpoint, op);
    }
    if (endpoint->credit_owed >= CREDIT_BYTES / 2 && has_room(endpoint->primary, 0))
        transmit_frame(endpoint->primary, (frame_t){.type = FRAME_CREDIT});
}

static void queue_data(endpoint_t *endpoint, lane_t *lane)
{
    outgoing_t *outgoing = STAILQ_FIRST(&endpoint->bulk);
    uint64_t bytes = smaller(outgoing->due - outgoing->assigned,
                             endpoint->bulk_lanes > 1 ? STRIPE_BYTES : CHUNK_BYTES);

    transmit_frame(lane, (frame_t){.type = FRAME_DATA,
                                   .id = outgoing->id,
                                   .offset = outgoing->assigned,
                                   .length = bytes});
    lane->source = outgoing;
    lane->writing = (span_t){outgoing->assigned, bytes};
    outgoing->assigned += bytes;
    if (outgoing->assigned == outgoing->due)
        STAILQ_REMOVE_HEAD(&endpoint->bulk, queue);
    endpoint->next_turn = TAILQ_NEXT(lane, list);
}

static void finish_if_sent(endpoint_t *endpoint, outgoing_t *outgoing)
{
    if (!outgoing->awaits_pull && outgoing->written == outgoing->due)
        endpoint_finish(endpoint, op_of(outgoing));
}

static ssize_t write_once(const lane_t *lane)
{
    struct iovec parts[2] = {{lane->out.bytes + lane->out.start, lane->out.end - lane->out.start}};

    if (!lane->writing.left)
        return send(lane->watch.fd, parts[0].iov_base, parts[0].iov_len, MSG_NOSIGNAL);
    parts[1].iov_base = (uint8_t *)op_of(lane->source)->buffer + lane->writing.offset;
    parts[1].iov_len = lane->writing.left;
    return sendmsg(lane->watch.fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2},
                   MSG_NOSIGNAL);
}

static bool has_output(const lane_t *lane)
{
    return lane->out.end || lane->writing.left;
}

/* `progress` must have epoll watch for room. */
static void set_congested(lane_t *lane, bool congested)
{
    lane->congested = congested;
    if (congested && !lane->watch.endpoint->net->direct && !(lane->watch.events & EPOLLOUT))
        progress_make_due(lane->watch.endpoint);
}

/* Returns the bytes that the kernel took. */
static size_t write_lane(endpoint_t *endpoint, lane_t *lane)
{
    ssize_t written = write_once(lane);

    if (written < 0) {
        if (errno != EAGAIN && errno != EINTR)
            lane_fail(lane, errno);
        set_congested(lane, true);
        return 0;
    }
    size_t buffered = smaller((size_t)written, lane->out.end - lane->out.start);
    size_t payload = (size_t)written - buffered;
    lane->out.start += buffered;
    if (lane->out.start == lane->out.end)
        lane->out.start = lane->out.end = 0;
    if (payload) {
        lane->writing.offset += payload;
        lane->writing.left -= payload;
        lane->source->written += payload;
        finish_if_sent(endpoint, lane->source);
    }
    set_congested(lane, has_output(lane));
    return (size_t)written;
}

/* Gives each lane that is not congested one write, starting after the last that took DATA. */
static size_t write_round(endpoint_t *endpoint)
{
    lane_t *lane = endpoint->next_turn;
    size_t written = 0;

    queue_ordered(endpoint);
    for (size_t i = 0; i < endpoint->lane_count; i++, lane = TAILQ_NEXT(lane, list)) {
        if (!lane)
            lane = TAILQ_FIRST(&endpoint->lanes);
        if (lane->congested)
            continue;
        if (lane->carries_bulk && !lane->writing.left && !STAILQ_EMPTY(&endpoint->bulk))
            queue_data(endpoint, lane);
        if (has_output(lane))
            written += write_lane(endpoint, lane);
    }
    return written;
}

static bool has_backlog(const endpoint_t *endpoint)
{
    return !STAILQ_EMPTY(&endpoint->ordered) || !STAILQ_EMPTY(&endpoint->bulk) ||
           !STAILQ_EMPTY(&endpoint->pulls) || endpoint->credit_owed >= CREDIT_BYTES / 2;
}

bool transmit(endpoint_t *endpoint)
{
    size_t total = 0;

    while (endpoint->primary && !endpoint->cause[0]) {
        size_t written = write_round(endpoint);
        total += written;
        if (!written || !has_backlog(endpoint))
            break;
        if (total >= TURN_BYTES) {
            progress_make_due(endpoint);
            break;
        }
    }
    return total > 0;
}

weft_status_t transmit_send(void *state, weft_net_op_t *op)
{
    endpoint_t *endpoint = state;

    endpoint->in_call = op;
    STAILQ_INSERT_TAIL(&endpoint->ordered, outgoing_of(op), queue);
    transmit(endpoint);
    weft_status_t status = endpoint_end_call(endpoint);
    /* A message that met a dead connection has not been sent. */
    return endpoint->cause[0] ? WEFT_PENDING : status;
}

bool transmit_pulled(endpoint_t *endpoint, const frame_t *pull)
{
    outgoing_t *outgoing;

    LIST_EACH (outgoing, &endpoint->offers)
        if (outgoing->id == pull->id)
            break;
    if (!outgoing || pull->length > op_of(outgoing)->length)
        return false;
    TAILQ_REMOVE(&endpoint->offers, outgoing, list);
    outgoing->awaits_pull = false;
    if (pull->length > outgoing->due) {
        if (outgoing->assigned == outgoing->due)
            STAILQ_INSERT_TAIL(&endpoint->bulk, outgoing, queue);
        outgoing->due = pull->length;
    }
    finish_if_sent(endpoint, outgoing);
    return true;
}

/* Closing a socket that has unread input, or gets more, resets it and drops what the other kernel
 * has not acknowledged. What it has acknowledged stays readable. */
static bool lane_flushed(lane_t *lane)
{
    int unacknowledged = 0;

    if (lane->state != LANE_OPEN)
        return true;
    if (has_output(lane))
        return false;
    if (ioctl(lane->watch.fd, SIOCOUTQ, &unacknowledged) != 0 || unacknowledged == 0)
        return true;
    if (!lane->nudged)
        transmit_frame(lane, (frame_t){.type = FRAME_NUDGE});
    return false;
}

weft_status_t transmit_flush(void *state)
{
    endpoint_t *endpoint = state;
    bool flushed = true;
    lane_t *lane;

    if (!endpoint->broken) {
        LIST_EACH (lane, &endpoint->lanes)
            flushed &= lane_flushed(lane);
    }
    if (!flushed && transmit(endpoint))
        progress_make_due(endpoint); /* it may have finished operations */
    endpoint->net->flushers += (size_t)!flushed - (size_t)endpoint->flushing;
    endpoint->flushing = !flushed;
    return flushed ? WEFT_OK : WEFT_PENDING;
}
