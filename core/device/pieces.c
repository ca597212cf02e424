/* The pipeline of a relay: while the net plugin moves one piece, the device copies the next.
 *
 * A receiver answers only once it has its slots, and a sender takes its own only after that. So a
 * relay that holds a sender's slots can always finish, and no wait for slots forms a circle. */
#include "relay.h"

#define LEAST_PIECE_BYTES ((uint64_t)128 << 10)

static bool is_too_short(const relay_t *relay, uint64_t index)
{
    return relay->way == WAY_OUT && piece_length(relay, index) <= WEFT_NET_MIN_EAGER;
}

void pieces_cut(relay_t *relay, uint64_t most_bytes)
{
    uint64_t wanted = relay->reply.wanted;
    relay->piece_bytes = LEAST_PIECE_BYTES;
    while (relay->piece_bytes < most_bytes && relay->piece_bytes * 2 * PIECES_IN_FLIGHT < wanted)
        relay->piece_bytes *= 2;
    relay->piece_count = (wanted + relay->piece_bytes - 1) / relay->piece_bytes;
}

bool pieces_take_slots(relay_t *relay, uint32_t *pool, uint8_t *base, uint64_t slot_bytes)
{
    int count = relay->piece_count < PIECES_IN_FLIGHT ? (int)relay->piece_count : PIECES_IN_FLIGHT;
    if (__builtin_popcount(*pool) < count)
        return false;
    relay->slot_pool = pool;
    for (int i = 0; i < count; i++) {
        int slot = __builtin_ctz(*pool);
        *pool &= ~(1U << slot);
        relay->slots |= 1U << slot;
        relay->pieces[i].slot = base + (uint64_t)slot * slot_bytes;
    }
    return true;
}

bool pieces_prepare(relay_t *relay)
{
    gpu_t *gpu = relay->gpu;
    pieces_cut(relay, SLOT_BYTES);
    return !gpu || !relay->piece_count ||
           (!is_too_short(relay, relay->piece_count - 1) &&
            relay_goes_direct(relay, 0, relay->reply.wanted)) ||
           pieces_take_slots(relay, &gpu->free_slots[relay->way], gpu_slots(gpu, relay->way),
                             SLOT_BYTES);
}

static piece_t *begin_piece(relay_t *relay)
{
    uint64_t index = relay->begun;
    piece_t *piece = piece_next(relay);
    if (!piece)
        return NULL;
    piece->mark = 0;
    piece->staged = piece->slot && (is_too_short(relay, index) ||
                                    !relay_goes_direct(relay, index * relay->piece_bytes,
                                                       piece_length(relay, index)));
    relay->moved = true;
    return piece;
}

static void *buffer_of(const relay_t *relay, const piece_t *piece, uint64_t index)
{
    return piece->staged ? piece->slot : piece_place(relay, index);
}

static weft_memory_t memory_of(const relay_t *relay, const piece_t *piece)
{
    return gpu_memory(piece->staged ? NULL : relay->gpu);
}

bool pieces_send(relay_t *relay)
{
    for (; relay->ended < relay->passed_on && piece_at(relay, relay->ended)->leg.ended;
         relay->ended++)
        relay->moved = true;
    for (piece_t *piece; (piece = begin_piece(relay)); relay->begun++)
        if (piece->staged && !relay_copy(relay, piece->slot, piece_place(relay, relay->begun),
                                         piece_length(relay, relay->begun), &piece->mark))
            return false;
    for (uint64_t index; (index = relay->passed_on) < relay->begun; relay->passed_on++) {
        piece_t *piece = piece_at(relay, index);
        if (!relay_has_reached(relay, piece->mark))
            break;
        leg_send(relay, &piece->leg, LEG_PIECE, buffer_of(relay, piece, index),
                 piece_length(relay, index), memory_of(relay, piece));
    }
    return relay->ended == relay->piece_count;
}

bool pieces_receive(relay_t *relay)
{
    for (uint64_t index; (index = relay->passed_on) < relay->begun; relay->passed_on++) {
        piece_t *piece = piece_at(relay, index);
        if (!piece->leg.ended)
            break;
        if (piece->staged && !relay_copy(relay, piece_place(relay, index), piece->slot,
                                         piece_length(relay, index), &piece->mark))
            return false;
    }
    for (; relay->ended < relay->passed_on &&
           relay_has_reached(relay, piece_at(relay, relay->ended)->mark);
         relay->ended++)
        relay->moved = true;
    for (piece_t *piece; (piece = begin_piece(relay)); relay->begun++)
        leg_receive(relay, &piece->leg, LEG_PIECE, buffer_of(relay, piece, relay->begun),
                    piece_length(relay, relay->begun), memory_of(relay, piece));
    return relay->ended == relay->piece_count;
}
