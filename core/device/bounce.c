/* Within a host, for memory that has no IPC handle, such as a virtual mapping. The sender copies
 * each piece into a slot of device memory that has one, and the receiver copies it on from there.
 * Two copies on devices take far less time than the way through the host. */
#include "relay.h"

#define BOUNCE_SLOT_BYTES ((uint64_t)4 << 20)

const uint64_t bounce_bytes = SLOTS_EACH_WAY * BOUNCE_SLOT_BYTES;

bool bounce_share(relay_t *relay)
{
    gpu_t *gpu = relay->gpu;
    const weft_job_t *job = &relay->peer->comm->context->job.view;
    void *base;
    if (!gpu->bounce &&
        gpu->device->calls->allocate(gpu->device, bounce_bytes, false, &base) == WEFT_OK)
        gpu->bounce = base;
    return gpu->bounce &&
           ipc_share(job, relay->peer->link.peer, gpu->bounce, bounce_bytes, &relay->ref);
}

bool bounce_prepare(relay_t *relay)
{
    pieces_cut(relay, BOUNCE_SLOT_BYTES);
    return relay->way == WAY_IN || pieces_take_slots(relay, &relay->gpu->free_bounce_slots,
                                                     relay->gpu->bounce, BOUNCE_SLOT_BYTES);
}

bool bounce_send(relay_t *relay)
{
    piece_t *piece;
    for (; relay->ended < relay->passed_on && (piece = piece_at(relay, relay->ended))->leg.ended &&
           piece->ack.ended;
         relay->ended++)
        relay->moved = true;
    for (; (piece = piece_next(relay)); relay->begun++)
        if (!relay_copy(relay, piece->slot, piece_place(relay, relay->begun),
                        piece_length(relay, relay->begun), &piece->mark))
            return false;
    for (; relay->passed_on < relay->begun &&
           relay_has_reached(relay, (piece = piece_at(relay, relay->passed_on))->mark);
         relay->passed_on++) {
        piece->offset = (uint64_t)(piece->slot - relay->gpu->bounce);
        leg_receive(relay, &piece->ack, LEG_ANSWER, NULL, 0, WEFT_MEMORY_HOST);
        leg_send(relay, &piece->leg, LEG_PIECE, &piece->offset, sizeof(piece->offset),
                 WEFT_MEMORY_HOST);
    }
    return relay->ended == relay->piece_count;
}

bool bounce_receive(relay_t *relay)
{
    piece_t *piece;
    for (;
         relay->passed_on < relay->begun && (piece = piece_at(relay, relay->passed_on))->leg.ended;
         relay->passed_on++) {
        if (piece->offset > bounce_bytes - BOUNCE_SLOT_BYTES) {
            endpoint_break(relay->peer, WEFT_ERR_PLUGIN, "it named a slot that does not exist");
            return false;
        }
        if (!relay_copy(relay, piece_place(relay, relay->passed_on),
                        (char *)relay->mapped + piece->offset,
                        piece_length(relay, relay->passed_on), &piece->mark))
            return false;
    }
    for (; relay->ended < relay->passed_on && (piece = piece_at(relay, relay->ended))->ack.ended &&
           relay_has_reached(relay, piece->mark);
         relay->ended++)
        leg_send(relay, &piece->ack, LEG_ANSWER, NULL, 0, WEFT_MEMORY_HOST);
    for (; (piece = piece_next(relay)); relay->begun++)
        leg_receive(relay, &piece->leg, LEG_PIECE, &piece->offset, sizeof(piece->offset),
                    WEFT_MEMORY_HOST);
    return relay->ended == relay->piece_count;
}
