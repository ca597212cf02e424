/* The receiving side: checks and hands over frames, and fetches what is offered. */
#include "shm.h"

#include <string.h>

/* The most that one call reads of a sender's buffer. */
#define READ_SLICE_BYTES (4 << 20)
#define ONE_WAY_SHARED_READ_BYTES (512 << 10)
#define TWO_WAY_SINGLE_COPY_BYTES (1 << 20)

static bool has_long_sends(const net_t *net)
{
    for (uint32_t i = 0; i < net->active; i++)
        if (net->endpoints[i]->unanswered || net->endpoints[i]->pulled.first)
            return true;
    return false;
}

/* A pull makes two copies, but on two cores at once, with no pages to pin, and leaving the sender's
 * buffer in the sender's cache. Provided that both cores are there for it, it is twice as fast as
 * process_vm_readv at any size, and faster than reading shared memory at first. */
static bool reads_directly(endpoint_t *endpoint, const offer_t *offer, uint64_t length)
{
    const net_t *net = endpoint->net;
    bool crowded = net->job->crowded;
    if (offer->is_shared)
        return length >= ONE_WAY_SHARED_READ_BYTES || offer->is_unattended || crowded ||
               has_long_sends(net);
    return (offer->is_unattended ||
            ((crowded || length >= TWO_WAY_SINGLE_COPY_BYTES) && has_long_sends(net))) &&
           single_copy_usable(endpoint);
}

static void start_fetch(endpoint_t *endpoint, weft_net_op_t *op, const offer_t *offer)
{
    *transfer_of(op) = (transfer_t){.offer = *offer};
    bool reads = op->length && reads_directly(endpoint, offer, op->length);
    queue_push(reads ? &endpoint->reading : &endpoint->answering, op);
}

weft_status_t endpoint_fetch(void *state, uint64_t ticket, weft_net_op_t *op)
{
    endpoint_t *endpoint = state;
    offer_t *offer = ticket < endpoint->ticket_count ? &endpoint->tickets[ticket] : NULL;
    if (!offer || offer->length == 0 || op->length > offer->length)
        return endpoint->net->host->fail(WEFT_ERR_INVALID, "shm announced no such message");
    start_fetch(endpoint, op, offer);
    offer->length = 0;
    net_activate(endpoint);
    return WEFT_PENDING;
}

/* ---- Frames. Each of these gives false if its frame makes no sense. ---- */

static bool has_header(const frame_t *frame)
{
    return frame->head_bytes > 0 && frame->head_bytes <= WEFT_NET_MAX_HEADER;
}

static bool take_offer(endpoint_t *endpoint, const frame_t *frame)
{
    offer_t offer;
    if (!has_header(frame) || frame->length != sizeof(offer))
        return false;
    memcpy(&offer, frame->payload, sizeof(offer));
    if (offer.length == 0 || offer.id > endpoint->ticket_count ||
        (offer.id < endpoint->ticket_count && endpoint->tickets[offer.id].length))
        return false;

    offer_t *tickets =
        table_reserve(endpoint->tickets, &endpoint->ticket_capacity, offer.id, sizeof(offer));
    if (!tickets) {
        endpoint_break(endpoint, "no memory to keep track of another unreceived message");
        return true;
    }
    endpoint->tickets = tickets;
    endpoint->ticket_count += offer.id == endpoint->ticket_count;

    weft_net_op_t *op = endpoint->net->host->net->announce(
        endpoint->link, frame->head, frame->head_bytes, offer.length, offer.id);
    tickets[offer.id] = op ? (offer_t){0} : offer;
    if (op)
        start_fetch(endpoint, op, &offer);
    return true;
}

static bool take_chunk(endpoint_t *endpoint, const frame_t *frame)
{
    weft_net_op_t *op = endpoint->pulling.first;
    if (!op)
        return false;
    transfer_t *transfer = transfer_of(op);
    uint64_t left = op->length - transfer->moved;
    if (frame->length == 0 || frame->length > left || (frame->length < left && frame->length % 64))
        return false;

    const weft_net_host_t *core = endpoint->net->host->net;
    core->place(op, transfer->moved, frame->payload, frame->length);
    transfer->moved += frame->length;
    if (frame->length == left)
        core->complete(queue_pop(&endpoint->pulling));
    return true;
}

static bool take_frame(endpoint_t *endpoint, const frame_t *frame)
{
    switch (frame->kind) {
    case FRAME_MESSAGE:
        if (!has_header(frame))
            return false;
        endpoint->net->host->net->deliver(endpoint->link, frame->head, frame->head_bytes,
                                          frame->payload, frame->length);
        return true;
    case FRAME_OFFER:
        return take_offer(endpoint, frame);
    case FRAME_PULL:
    case FRAME_DONE:
        return take_answer(endpoint, frame);
    case FRAME_CHUNK:
        return take_chunk(endpoint, frame);
    default:
        return false;
    }
}

bool receive_frames(endpoint_t *endpoint)
{
    int frames = 0;
    for (; frames < RING_SLOTS && !endpoint->broken && ring_has_frame(&endpoint->in); frames++) {
        frame_t frame;
        if (ring_read(&endpoint->in, &frame) && take_frame(endpoint, &frame))
            ring_release(&endpoint->in);
        else
            endpoint_break(endpoint, "the ring holds a malformed frame; a stray write in one of "
                                     "the two processes may have damaged it");
    }
    if (frames > 0)
        notify(endpoint, ATTENTION_ROOM);
    return frames > 0;
}

/* ---- Fetches ---- */

/* The first failure comes before any `place`, as a mapping lasts. */
static weft_status_t read_shared(endpoint_t *endpoint, weft_net_op_t *op, size_t bytes)
{
    const weft_host_t *host = endpoint->net->host;
    const transfer_t *transfer = transfer_of(op);
    void *source;
    weft_status_t status = host->shared_map(endpoint->net->job, endpoint->link->peer,
                                            transfer->offer.ref, op->length, &source);
    if (status == WEFT_OK)
        host->net->place(op, transfer->moved, (const uint8_t *)source + transfer->moved, bytes);
    return status;
}

/* Reads on in the sender's buffer. If it cannot, the fetch starts again as a pull. */
static bool read_some(endpoint_t *endpoint)
{
    weft_net_op_t *op = endpoint->reading.first;
    transfer_t *transfer = transfer_of(op);
    size_t bytes = lesser(op->length - transfer->moved, READ_SLICE_BYTES);
    weft_status_t status = WEFT_OK;
    if (transfer->offer.is_shared)
        status = read_shared(endpoint, op, bytes);
    else if (!single_copy_read(endpoint, (uint8_t *)op->buffer + transfer->moved,
                               transfer->offer.address + transfer->moved, bytes))
        status = WEFT_ERR_SYSTEM;

    /* A sender that has closed may have reused its buffer under the read, which then never ends. */
    atomic_thread_fence(memory_order_acquire);
    if (status == WEFT_PENDING || peer_has_closed(endpoint))
        return false;
    transfer->moved = status == WEFT_OK ? transfer->moved + bytes : 0;
    if (status != WEFT_OK || transfer->moved == op->length)
        queue_push(&endpoint->answering, queue_pop(&endpoint->reading));
    return true;
}

static bool write_answer(endpoint_t *endpoint)
{
    weft_net_op_t *op = endpoint->answering.first;
    const transfer_t *transfer = transfer_of(op);
    bool done = transfer->moved == op->length;
    answer_t answer = {transfer->offer.id, op->length};
    if (!write_frame(endpoint,
                     &(frame_t){done ? FRAME_DONE : FRAME_PULL, sizeof(answer), .head = &answer}))
        return false;
    queue_pop(&endpoint->answering);
    if (done)
        endpoint->net->host->net->complete(op);
    else
        queue_push(&endpoint->pulling, op);
    return true;
}

bool advance_fetches(endpoint_t *endpoint)
{
    bool moved = endpoint->reading.first && read_some(endpoint);
    while (endpoint->answering.first && write_answer(endpoint))
        moved = true;
    return moved;
}
