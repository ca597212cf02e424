/* The sending side: whole messages, offers, and the chunks that a receiver pulls. */
#include "shm.h"

#include <string.h>

static bool is_eager(const endpoint_t *endpoint, const weft_net_op_t *op)
{
    return op->length <= endpoint->eager_bytes;
}

static bool write_message(endpoint_t *endpoint, const weft_net_op_t *op)
{
    return write_frame(endpoint, &(frame_t){FRAME_MESSAGE, op->header_bytes, (uint32_t)op->length,
                                            op->header, op->buffer});
}

/* Sees to it that `first_free` is an entry of the table. */
static bool reserve_id(endpoint_t *endpoint)
{
    uint32_t id = endpoint->first_free;
    if (id < endpoint->offered_count)
        return true;
    offered_t *table =
        table_reserve(endpoint->offered, &endpoint->offered_capacity, id, sizeof(*table));
    if (!table)
        return false;
    table[id] = (offered_t){.next_free = ++endpoint->offered_count};
    endpoint->offered = table;
    return true;
}

static bool write_offer(endpoint_t *endpoint, weft_net_op_t *op)
{
    if (!reserve_id(endpoint)) {
        endpoint_break(endpoint, "no memory to keep track of another pending send");
        return false;
    }
    net_t *net = endpoint->net;
    offer_t offer = {.length = op->length,
                     .address = (uintptr_t)op->buffer,
                     .id = endpoint->first_free,
                     .is_unattended = op->unattended};
    offer.is_shared = net->host->shared_find(net->job, op->buffer, op->length, &offer.ref);
    if (!write_frame(endpoint,
                     &(frame_t){FRAME_OFFER, op->header_bytes, sizeof(offer), op->header, &offer}))
        return false;
    endpoint->offered[offer.id].op = op;
    endpoint->first_free = endpoint->offered[offer.id].next_free;
    endpoint->unanswered++;
    return true;
}

weft_status_t endpoint_send(void *state, weft_net_op_t *op)
{
    endpoint_t *endpoint = state;
    weft_status_t status = WEFT_PENDING;
    if (endpoint->broken)
        return endpoint->net->host->fail(WEFT_ERR_PEER, "the shm endpoint carries nothing more");

    bool is_next = !endpoint->unsent.first;
    if (is_next && is_eager(endpoint, op) && write_message(endpoint, op))
        status = WEFT_OK;
    else if (!is_next || is_eager(endpoint, op) || !write_offer(endpoint, op))
        queue_push(&endpoint->unsent, op);
    net_activate(endpoint);
    return status;
}

bool take_answer(endpoint_t *endpoint, const frame_t *frame)
{
    answer_t answer;
    if (frame->head_bytes != sizeof(answer))
        return false;
    memcpy(&answer, frame->head, sizeof(answer));
    weft_net_op_t *op =
        answer.id < endpoint->offered_count ? endpoint->offered[answer.id].op : NULL;
    if (!op || answer.length > op->length || (frame->kind == FRAME_PULL && answer.length == 0))
        return false;

    endpoint->offered[answer.id] = (offered_t){.next_free = endpoint->first_free};
    endpoint->first_free = (uint32_t)answer.id;
    endpoint->unanswered--;
    if (frame->kind == FRAME_DONE) {
        endpoint->net->host->net->complete(op);
    } else {
        *transfer_of(op) = (transfer_t){.wanted = answer.length};
        queue_push(&endpoint->pulled, op);
    }
    return true;
}

static bool write_unsent(endpoint_t *endpoint)
{
    weft_net_op_t *op = endpoint->unsent.first;
    bool eager = is_eager(endpoint, op);
    if (!(eager ? write_message(endpoint, op) : write_offer(endpoint, op)))
        return false;
    queue_pop(&endpoint->unsent);
    if (eager)
        endpoint->net->host->net->complete(op);
    return true;
}

static bool write_chunk(endpoint_t *endpoint)
{
    weft_net_op_t *op = endpoint->pulled.first;
    transfer_t *transfer = transfer_of(op);
    frame_t frame = {
        .kind = FRAME_CHUNK,
        .length = (uint32_t)lesser(transfer->wanted - transfer->moved, endpoint->chunk_bytes),
        .payload = (const uint8_t *)op->buffer + transfer->moved,
    };
    if (!write_frame(endpoint, &frame))
        return false;
    transfer->moved += frame.length;
    if (transfer->moved == transfer->wanted)
        endpoint->net->host->net->complete(queue_pop(&endpoint->pulled));
    return true;
}

/* Messages go first, so that they do not wait for the end of a long pull. */
bool advance_sends(endpoint_t *endpoint)
{
    int frames = 0;
    while (frames < RING_SLOTS && endpoint->unsent.first && write_unsent(endpoint))
        frames++;
    while (frames < RING_SLOTS && !endpoint->unsent.first && endpoint->pulled.first &&
           write_chunk(endpoint))
        frames++;
    return frames > 0;
}
