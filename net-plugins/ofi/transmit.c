/* The sending side of an endpoint. */
#include "copy.h"
#include "ofi.h"

#include <rdma/fi_tagged.h>
#include <stdlib.h>
#include <string.h>

/* Sends of one endpoint that the provider may hold, so that a stalled peer cannot take them all. */
#define WINDOW 32

static weft_net_op_t *op_of(outgoing_t *outgoing)
{
    return (weft_net_op_t *)((char *)outgoing - offsetof(weft_net_op_t, scratch));
}

static ssize_t post(endpoint_t *endpoint, work_t *work)
{
    struct fid_ep *ep = endpoint->port->ep;

    if (work->kind == WORK_SEND_PAYLOAD)
        return fi_tsend(ep, work->payload, work->payload_bytes, work->descriptor, endpoint->address,
                        work->tag, work);
    if (!work->payload_bytes)
        return fi_send(ep, work->frame, work->frame_bytes, work->descriptor, endpoint->address,
                       work);
    const struct iovec parts[] = {{work->frame, work->frame_bytes},
                                  {work->payload, work->payload_bytes}};
    return fi_sendv(ep, parts, (void *[]){NULL, NULL}, 2, endpoint->address, work);
}

static bool post_unposted(endpoint_t *endpoint)
{
    bool moved = false;

    for (work_t *work; !endpoint->cause[0] && (work = TAILQ_FIRST(&endpoint->unposted));) {
        unsigned held = hold_while_connecting(endpoint->port->net);
        int error = (int)post(endpoint, work);
        standard_fds_release(held);
        if (error == -FI_EAGAIN) {
            tcp_check(endpoint);
            progress_make_due(endpoint);
            break;
        }
        if (error) {
            endpoint_fail_to(endpoint, "send", error);
            break;
        }
        TAILQ_REMOVE(&endpoint->unposted, work, list);
        TAILQ_INSERT_TAIL(&endpoint->sending, work, list);
        moved = true;
    }
    return moved;
}

static void submit(endpoint_t *endpoint, work_t *work)
{
    if (work->op)
        outgoing_of(work->op)->works++;
    TAILQ_INSERT_TAIL(&endpoint->unposted, work, list);
    endpoint->sends++;
    post_unposted(endpoint);
}

/* NULL if the endpoint has failed. */
static work_t *frame_begin(endpoint_t *endpoint, frame_type_t type)
{
    port_t *port = endpoint->port;
    work_t *work;

    if (endpoint->cause[0])
        return NULL;
    int error = work_take(port, &port->send_frames, WORK_SEND_FRAME, &work);
    if (error) {
        endpoint_fail_to(endpoint, "get memory for a frame", error);
        return NULL;
    }
    work->endpoint = endpoint;
    work->frame_bytes = sizeof(frame_t);
    *work->frame = (frame_t){.token = endpoint->peer.token,
                             .rank = (uint32_t)port->net->job->rank,
                             .sequence = endpoint->frames_sent++,
                             .credit = (uint32_t)endpoint->credit_owed,
                             .type = (uint16_t)type};
    endpoint->credit_held -= endpoint->credit_owed;
    endpoint->credit_owed = 0;
    return work;
}

static void frame_append(work_t *work, const void *bytes, size_t count)
{
    copy_bytes((char *)work->frame + work->frame_bytes, bytes, count);
    work->frame_bytes += count;
}

static void frame_append_header(work_t *work, const weft_net_op_t *op)
{
    work->frame->header_bytes = (uint16_t)op->header_bytes;
    frame_append(work, op->header, op->header_bytes);
}

void transmit_frame(endpoint_t *endpoint, frame_type_t type, const void *body, size_t bytes)
{
    work_t *work = frame_begin(endpoint, type);
    if (!work)
        return;
    frame_append(work, body, bytes);
    submit(endpoint, work);
}

/* The cache of `verbs` registers all memory for writing, so what is read-only leaves as a copy. */
static int take_piece(endpoint_t *endpoint, void *piece, size_t bytes, work_t **work)
{
    int error = work_take_payload(endpoint, WORK_SEND_PAYLOAD, piece, bytes, work);
    if (error != -EFAULT)
        return error;
    void *copy = malloc(bytes);
    if (!copy)
        return -FI_ENOMEM;
    memcpy(copy, piece, bytes);
    error = work_take_payload(endpoint, WORK_SEND_PAYLOAD, copy, bytes, work);
    if (error)
        free(copy);
    else
        (*work)->stash = copy;
    return error;
}

static void send_piece(endpoint_t *endpoint, weft_net_op_t *op, uint64_t offset, size_t bytes,
                       uint64_t tag_count)
{
    work_t *work;

    if (endpoint->cause[0])
        return;
    int error = take_piece(endpoint, (char *)op->buffer + offset, bytes, &work);
    if (error) {
        endpoint_fail_to(endpoint, "register a buffer to send", error);
        return;
    }
    work->op = op;
    work->tag = tag_of(endpoint->peer.tag_base, tag_count);
    submit(endpoint, work);
}

static void send_offer(endpoint_t *endpoint, work_t *work, weft_net_op_t *op)
{
    outgoing_t *outgoing = outgoing_of(op);
    uint64_t most_pushed =
        smaller(smaller(MAX_PUSH_BYTES, endpoint->piece_bytes), endpoint->credit);
    offer_t offer = {.length = op->length, .pushed = op->length <= most_pushed};

    *outgoing = (outgoing_t){.id = endpoint->offers_sent++, .awaits_pull = !offer.pushed};
    frame_append(work, &offer, sizeof(offer));
    frame_append_header(work, op);
    submit(endpoint, work);
    if (offer.pushed) {
        endpoint->credit -= op->length;
        send_piece(endpoint, op, 0, op->length, 2 * outgoing->id);
    } else {
        TAILQ_INSERT_TAIL(&endpoint->offers, outgoing, list);
    }
}

/* Returns whether the send has ended. */
static bool start(endpoint_t *endpoint, weft_net_op_t *op)
{
    bool is_short = op->length <= endpoint->message_bytes;

    work_t *work = frame_begin(endpoint, is_short ? FRAME_MESSAGE : FRAME_OFFER);
    if (!work)
        return false;
    if (!is_short) {
        send_offer(endpoint, work, op);
        return false;
    }
    frame_append_header(work, op);
    if (op->length > COPY_BYTES) {
        *outgoing_of(op) = (outgoing_t){0};
        work->op = op;
        work->payload = op->buffer;
        work->payload_bytes = op->length;
    } else if (op->length) {
        frame_append(work, op->buffer, op->length);
    }
    submit(endpoint, work);
    return op->length <= COPY_BYTES && !endpoint->cause[0];
}

static bool has_room(const endpoint_t *endpoint)
{
    return endpoint->sends < WINDOW && TAILQ_EMPTY(&endpoint->unposted);
}

/* A send that fails stays pending, and `broken` follows the messages that have arrived. */
weft_status_t transmit_send(void *state, weft_net_op_t *op)
{
    endpoint_t *endpoint = state;

    if (TAILQ_EMPTY(&endpoint->queued) && has_room(endpoint))
        return start(endpoint, op) ? WEFT_OK : WEFT_PENDING;
    TAILQ_INSERT_TAIL(&endpoint->queued, outgoing_of(op), list);
    return WEFT_PENDING;
}

bool transmit_resume(endpoint_t *endpoint)
{
    bool moved = post_unposted(endpoint);

    for (outgoing_t *next; has_room(endpoint) && (next = TAILQ_FIRST(&endpoint->queued));) {
        TAILQ_REMOVE(&endpoint->queued, next, list);
        if (start(endpoint, op_of(next)))
            core_of(endpoint)->complete(op_of(next));
        moved = true;
    }
    return moved;
}

static void complete_if_done(endpoint_t *endpoint, outgoing_t *outgoing)
{
    if (!outgoing->works && !outgoing->awaits_pull)
        core_of(endpoint)->complete(op_of(outgoing));
}

void transmit_completed(work_t *work, bool failed)
{
    endpoint_t *endpoint = work->endpoint;
    weft_net_op_t *op = work->op;

    if (endpoint)
        TAILQ_REMOVE(&endpoint->sending, work, list);
    work_give(work);
    if (!endpoint)
        return;
    endpoint->sends--;
    if (failed)
        return;
    if (op) {
        outgoing_of(op)->works--;
        complete_if_done(endpoint, outgoing_of(op));
    }
    transmit_resume(endpoint);
}

bool transmit_pulled(endpoint_t *endpoint, const pull_t *pull)
{
    outgoing_t *outgoing = TAILQ_FIRST(&endpoint->offers);

    while (outgoing && outgoing->id != pull->offer)
        outgoing = TAILQ_NEXT(outgoing, list);
    if (!outgoing || pull->offset != outgoing->pulled || pull->length > endpoint->piece_bytes ||
        pull->length > op_of(outgoing)->length - pull->offset)
        return false;
    outgoing->pulled += pull->length;
    if (pull->length)
        send_piece(endpoint, op_of(outgoing), pull->offset, pull->length, pull->tag);
    if (pull->last && !endpoint->cause[0]) {
        TAILQ_REMOVE(&endpoint->offers, outgoing, list);
        outgoing->awaits_pull = false;
        complete_if_done(endpoint, outgoing);
    }
    return true;
}

weft_status_t transmit_flush(void *state)
{
    endpoint_t *endpoint = state;

    if (endpoint->cause[0])
        return WEFT_OK;
    bool arrived =
        !endpoint->sends && (!endpoint->port->net->provider.is_tcp || tcp_is_drained(endpoint));
    return arrived ? WEFT_OK : WEFT_PENDING;
}
