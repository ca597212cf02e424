/* The pipeline of a relay: while the net plugin moves one piece, the device copies the next.
 *
 * A receiver answers only once it has its slots, and a sender takes its own only after that. So a
 * relay that holds a sender's slots can always finish, and no wait for slots forms a circle. */
#include "relay.h"

#define LEAST_PIECE_BYTES ((uint64_t)128 << 10)

static uint64_t length_of(const relay_t *relay, uint64_t index)
{
    uint64_t left = relay->reply.wanted - index * relay->piece_bytes;
    return left < relay->piece_bytes ? left : relay->piece_bytes;
}

static uint8_t *place_of(const relay_t *relay, uint64_t index)
{
    return (uint8_t *)relay->transfer->op.buffer + index * relay->piece_bytes;
}

static bool is_too_short(const relay_t *relay, uint64_t index)
{
    return relay->way == WAY_OUT && length_of(relay, index) <= WEFT_NET_MIN_EAGER;
}

bool pieces_prepare(relay_t *relay)
{
    uint64_t wanted = relay->reply.wanted;
    relay->piece_bytes = LEAST_PIECE_BYTES;
    while (relay->piece_bytes < SLOT_BYTES && relay->piece_bytes * 2 * PIECES_IN_FLIGHT < wanted)
        relay->piece_bytes *= 2;
    relay->piece_count = (wanted + relay->piece_bytes - 1) / relay->piece_bytes;
    if (!relay->gpu || !wanted ||
        (!is_too_short(relay, relay->piece_count - 1) && relay_goes_direct(relay, 0, wanted)))
        return true;

    uint32_t *free_slots = &relay->gpu->free_slots[relay->way];
    int count = relay->piece_count < PIECES_IN_FLIGHT ? (int)relay->piece_count : PIECES_IN_FLIGHT;
    if (__builtin_popcount(*free_slots) < count)
        return false;
    for (int i = 0; i < count; i++) {
        int slot = __builtin_ctz(*free_slots);
        *free_slots &= ~(1U << slot);
        relay->slots |= 1U << slot;
        relay->pieces[i].slot = gpu_slot(relay->gpu, relay->way, slot);
    }
    return true;
}

/* The next piece, if there is room for it. */
static piece_t *begin_piece(relay_t *relay)
{
    uint64_t index = relay->begun;
    if (index == relay->piece_count || index - relay->ended == PIECES_IN_FLIGHT)
        return NULL;
    piece_t *piece = &relay->pieces[index % PIECES_IN_FLIGHT];
    piece->mark = 0;
    piece->staged = piece->slot && (is_too_short(relay, index) ||
                                    !relay_goes_direct(relay, index * relay->piece_bytes,
                                                       length_of(relay, index)));
    relay->moved = true;
    return piece;
}

static void *buffer_of(const relay_t *relay, const piece_t *piece, uint64_t index)
{
    return piece->staged ? piece->slot : place_of(relay, index);
}

static weft_memory_t memory_of(const relay_t *relay, const piece_t *piece)
{
    return gpu_memory(piece->staged ? NULL : relay->gpu);
}

bool pieces_send(relay_t *relay)
{
    for (; relay->ended < relay->passed_on &&
           relay->pieces[relay->ended % PIECES_IN_FLIGHT].leg.ended;
         relay->ended++)
        relay->moved = true;
    for (piece_t *piece; (piece = begin_piece(relay)); relay->begun++)
        if (piece->staged && !relay_copy(relay, piece->slot, place_of(relay, relay->begun),
                                         length_of(relay, relay->begun), &piece->mark))
            return false;
    for (uint64_t index; (index = relay->passed_on) < relay->begun; relay->passed_on++) {
        piece_t *piece = &relay->pieces[index % PIECES_IN_FLIGHT];
        if (!relay_has_reached(relay, piece->mark))
            break;
        leg_send(relay, &piece->leg, LEG_PIECE, buffer_of(relay, piece, index),
                 length_of(relay, index), memory_of(relay, piece));
    }
    return relay->ended == relay->piece_count;
}

bool pieces_receive(relay_t *relay)
{
    for (uint64_t index; (index = relay->passed_on) < relay->begun; relay->passed_on++) {
        piece_t *piece = &relay->pieces[index % PIECES_IN_FLIGHT];
        if (!piece->leg.ended)
            break;
        if (piece->staged && !relay_copy(relay, place_of(relay, index), piece->slot,
                                         length_of(relay, index), &piece->mark))
            return false;
    }
    for (; relay->ended < relay->passed_on &&
           relay_has_reached(relay, relay->pieces[relay->ended % PIECES_IN_FLIGHT].mark);
         relay->ended++)
        relay->moved = true;
    for (piece_t *piece; (piece = begin_piece(relay)); relay->begun++)
        leg_receive(relay, &piece->leg, LEG_PIECE, buffer_of(relay, piece, relay->begun),
                    length_of(relay, relay->begun), memory_of(relay, piece));
    return relay->ended == relay->piece_count;
}
