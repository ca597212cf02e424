/* The receiving side of an endpoint. */
#include "ofi.h"

#include <rdma/fi_tagged.h>
#include <stdlib.h>
#include <string.h>

/* Calls of `progress` for which a pushed payload waits for its fetch, to be spared a copy. */
#define PATIENCE 16

static void file_under(endpoint_t *endpoint, incoming_t *incoming, bool restless)
{
    if (restless)
        progress_make_due(endpoint);
    if (restless == incoming->is_restless)
        return;
    TAILQ_REMOVE(restless ? &endpoint->resting : &endpoint->restless, incoming, list);
    TAILQ_INSERT_TAIL(restless ? &endpoint->restless : &endpoint->resting, incoming, list);
    incoming->is_restless = restless;
}

static void incoming_free(endpoint_t *endpoint, incoming_t *incoming)
{
    TAILQ_REMOVE(incoming->is_restless ? &endpoint->restless : &endpoint->resting, incoming, list);
    free(incoming->stash);
    free(incoming);
}

/* Receives into the fetch's buffer, or if `stashed` into new memory. */
static int post_receive(endpoint_t *endpoint, incoming_t *incoming, bool stashed, size_t bytes,
                        uint64_t tag_count)
{
    port_t *port = endpoint->port;
    work_t *work;

    if (!port->ep)
        return -FI_ECANCELED;
    if (port->payload_receives == port->net->provider.payload_receives)
        return -FI_EAGAIN;
    void *stash = stashed ? malloc(bytes) : NULL;
    if (stashed && !stash)
        return -FI_ENOMEM;
    void *buffer = stashed ? stash : (char *)incoming->op->buffer + incoming->arrived;
    int error = work_take_payload(endpoint, WORK_RECEIVE_PAYLOAD, buffer, bytes, &work);
    if (error) {
        free(stash);
        return error;
    }
    work->stash = stash;
    work->op = stashed ? NULL : incoming->op;
    work->incoming = incoming;
    error = (int)fi_trecv(port->ep, buffer, bytes, work->descriptor, FI_ADDR_UNSPEC,
                          tag_of(endpoint->own.tag_base, tag_count), 0, work);
    if (error) {
        work_give(work);
        return error;
    }
    TAILQ_INSERT_TAIL(&endpoint->receiving, work, list);
    port->payload_receives++;
    incoming->receiving = true;
    return 0;
}

/* A provider drops or refuses a message that is too long for its buffer. */
static int receive_pushed(endpoint_t *endpoint, incoming_t *incoming)
{
    if (!incoming->op && incoming->patience) {
        incoming->patience--;
        return -FI_EAGAIN;
    }
    bool stashed = !incoming->op || incoming->op->length < incoming->length;
    return post_receive(endpoint, incoming, stashed, incoming->length, 2 * incoming->id);
}

static int pull_next_piece(endpoint_t *endpoint, incoming_t *incoming)
{
    uint64_t left = incoming->op->length - incoming->arrived;
    pull_t pull = {.offer = incoming->id,
                   .offset = incoming->arrived,
                   .length = smaller(left, endpoint->piece_bytes),
                   .tag = (uint32_t)(2 * endpoint->pulls_sent + 1),
                   .last = left <= endpoint->piece_bytes};

    int error = left ? post_receive(endpoint, incoming, false, pull.length, pull.tag) : 0;
    if (error)
        return error;
    endpoint->pulls_sent++;
    transmit_frame(endpoint, FRAME_PULL, &pull, sizeof(pull));
    return 0;
}

/* Takes the next step for an offer. If that ends its fetch, frees it and returns true. */
static bool advance(endpoint_t *endpoint, incoming_t *incoming)
{
    weft_net_op_t *op = incoming->op;
    int error = 0;

    if (incoming->receiving)
        return false;
    if (incoming->pushed && !incoming->arrived)
        error = receive_pushed(endpoint, incoming);
    else if (!incoming->pushed && op && (!op->length || incoming->arrived < op->length))
        error = pull_next_piece(endpoint, incoming);
    file_under(endpoint, incoming, error == -FI_EAGAIN);
    if (error && error != -FI_EAGAIN)
        endpoint_fail_to(endpoint, "register or post a buffer to receive", error);
    if (error || incoming->receiving || !op)
        return false;

    if (incoming->stash && op->length)
        core_of(endpoint)->place(op, 0, incoming->stash, op->length);
    if (incoming->pushed)
        endpoint->credit_owed += incoming->length;
    incoming_free(endpoint, incoming);
    return true;
}

static void advance_and_report(endpoint_t *endpoint, incoming_t *incoming)
{
    weft_net_op_t *op = incoming->op;
    if (advance(endpoint, incoming))
        core_of(endpoint)->complete(op);
}

weft_status_t receive_fetch(void *state, uint64_t ticket, weft_net_op_t *op)
{
    incoming_t *incoming = (incoming_t *)(uintptr_t)ticket;

    incoming->op = op;
    return advance(state, incoming) ? WEFT_OK : WEFT_PENDING;
}

bool receive_resume(endpoint_t *endpoint)
{
    bool moved = false;

    for (incoming_t *incoming = TAILQ_FIRST(&endpoint->restless), *next; incoming;
         incoming = next) {
        next = TAILQ_NEXT(incoming, list);
        /* Running out of patience must not take a sleep for each step. */
        moved |= incoming->patience && !incoming->op;
        advance_and_report(endpoint, incoming);
    }
    return moved;
}

void receive_payload_completed(port_t *port, work_t *work, size_t bytes, bool failed)
{
    endpoint_t *endpoint = work->endpoint;
    incoming_t *incoming = work->incoming;

    port->payload_receives--;
    if (!endpoint) {
        work_give(work);
        return;
    }
    TAILQ_REMOVE(&endpoint->receiving, work, list);
    if (failed || bytes != work->payload_bytes) {
        work_give(work);
        endpoint_fail(
            endpoint,
            "has brought a payload of the wrong length; use one version of weft on all ranks");
        return;
    }
    incoming->stash = work->stash;
    incoming->arrived += bytes;
    incoming->receiving = false;
    work->stash = NULL;
    work_give(work);
    advance_and_report(endpoint, incoming);
}

static bool take_offer(endpoint_t *endpoint, const offer_t *offer, size_t header_bytes)
{
    if (!offer->length || offer->pushed > 1 ||
        (offer->pushed &&
         offer->length > smaller(CREDIT_BYTES - endpoint->credit_held, endpoint->own.piece_bytes)))
        return false;
    incoming_t *incoming = malloc(sizeof(*incoming));
    if (!incoming) {
        endpoint_fail_to(endpoint, "keep an offer", -FI_ENOMEM);
        return false;
    }
    *incoming = (incoming_t){.id = endpoint->offers_seen++,
                             .length = offer->length,
                             .pushed = offer->pushed,
                             .patience = PATIENCE};
    TAILQ_INSERT_TAIL(&endpoint->resting, incoming, list);
    if (offer->pushed)
        endpoint->credit_held += offer->length;
    incoming->op = core_of(endpoint)->announce(endpoint->link, offer + 1, header_bytes,
                                               offer->length, (uintptr_t)incoming);
    advance_and_report(endpoint, incoming);
    return true;
}

static bool take_hello(endpoint_t *endpoint, const hello_t *hello)
{
    if (endpoint->heard || hello->tcp_port > UINT16_MAX)
        return false;
    endpoint->peer_tcp_port = (uint16_t)hello->tcp_port;
    endpoint->heard = hello->tcp_port || !endpoint->port->net->provider.is_tcp;
    return true;
}

/* False if the frame is malformed. */
static bool take_frame(endpoint_t *endpoint, const frame_t *frame, size_t frame_bytes)
{
    const void *body = frame + 1;
    size_t bytes = frame_bytes - sizeof(*frame), header = frame->header_bytes;
    bool has_header = header >= 8 && header <= WEFT_NET_MAX_HEADER && header % 8 == 0;

    if (frame->credit > CREDIT_BYTES - endpoint->credit ||
        (frame->type != FRAME_HELLO && !endpoint->connected))
        return false;
    endpoint->credit += frame->credit;
    switch (frame->type) {
    case FRAME_MESSAGE:
        if (!has_header || bytes < header)
            return false;
        core_of(endpoint)->deliver(endpoint->link, body, header, (const char *)body + header,
                                   bytes - header);
        return true;
    case FRAME_OFFER:
        return has_header && bytes == sizeof(offer_t) + header &&
               take_offer(endpoint, body, header);
    case FRAME_PULL:
        return bytes == sizeof(pull_t) && transmit_pulled(endpoint, body);
    case FRAME_HELLO:
        return bytes == sizeof(hello_t) && take_hello(endpoint, body);
    default:
        return false;
    }
}

static void refuse_frames(endpoint_t *endpoint)
{
    endpoint_fail(endpoint, "has brought a malformed frame; use one version of weft on all ranks");
    endpoint->port->by_rank[endpoint->link->peer] = NULL;
}

static work_t *take_next_ahead(endpoint_t *endpoint)
{
    work_t *work = TAILQ_FIRST(&endpoint->ahead);

    while (work && work->frame->sequence != endpoint->frames_seen)
        work = TAILQ_NEXT(work, list);
    if (work) {
        TAILQ_REMOVE(&endpoint->ahead, work, list);
        endpoint->frames_ahead--;
    }
    return work;
}

/* NULL for a stranger's frame, or one for an endpoint that is closed. */
static endpoint_t *addressee_of(const port_t *port, const frame_t *frame, size_t bytes)
{
    if (bytes < sizeof(*frame) || bytes > port->receive_frames.frame_bytes ||
        frame->rank >= (uint32_t)port->net->job->ranks)
        return NULL;
    endpoint_t *endpoint = port->by_rank[frame->rank];
    return endpoint && endpoint->own.token == frame->token && !endpoint->broken ? endpoint : NULL;
}

/* A receive that failed does not tell whose frame it lost. The gap holds back the later ones. */
void receive_frame_completed(port_t *port, work_t *work, size_t bytes, bool failed)
{
    endpoint_t *endpoint = failed ? NULL : addressee_of(port, work->frame, bytes);

    port->frame_receives--;
    work->frame_bytes = bytes;
    uint32_t ahead = endpoint ? work->frame->sequence - endpoint->frames_seen : 0;
    if (ahead > MAX_FRAMES_AHEAD || (ahead && endpoint->frames_ahead == MAX_FRAMES_AHEAD)) {
        endpoint_fail(endpoint, "has lost or repeated a frame%s", remedy_for(-FI_ENOTCONN));
        endpoint = NULL;
    }
    if (!endpoint) {
        work_give(work);
    } else if (ahead) {
        TAILQ_INSERT_TAIL(&endpoint->ahead, work, list);
        endpoint->frames_ahead++;
    } else {
        for (; work; work = take_next_ahead(endpoint)) {
            endpoint->frames_seen++;
            bool taken = take_frame(endpoint, work->frame, work->frame_bytes);
            work_give(work);
            if (!taken) {
                refuse_frames(endpoint);
                return;
            }
        }
    }
}

void receive_drop_all(endpoint_t *endpoint)
{
    TAILQ_CONCAT(&endpoint->resting, &endpoint->restless, list);
    for (incoming_t *incoming = TAILQ_FIRST(&endpoint->resting), *next; incoming; incoming = next) {
        next = TAILQ_NEXT(incoming, list);
        free(incoming->stash);
        free(incoming);
    }
}
