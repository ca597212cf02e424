/* A message that starts or ends in device memory, carried by plain messages over any net plugin.
 *
 * A short one is copied out and sent as any other. For a longer one:
 *
 *   sender                              receiver, once its receive has matched
 *   offer, and within a host a REF  ->  maps the REF, if it can, and copies from it
 *                                   <-  ANSWER: how much it wants, and whether it has mapped it
 *   RECEIPT if so, or else PIECEs   ->
 *
 * Each side moves a piece straight to or from its buffer if that is the host's or the NIC reaches
 * it, and otherwise through a pinned slot. The receipt says that the sender's call had not failed,
 * and so had not given up its buffer, when the copy ended.
 *
 * A REF may instead name the sender's bounce slots. Then the copying comes after the answer: a
 * PIECE names the slot that has been filled, and an empty ANSWER frees it again. */
#ifndef WEFT_CORE_DEVICE_RELAY_H
#define WEFT_CORE_DEVICE_RELAY_H

#include "device.h"

#define PIECES_IN_FLIGHT 4

typedef enum leg_kind {
    LEG_REF,
    LEG_ANSWER,
    LEG_PIECE,
    LEG_RECEIPT,
    LEG_KINDS
} leg_kind_t;

typedef struct reply {
    uint64_t wanted, has_mapped;
} reply_t;

/* One in flight: first by the device and then by the net plugin, or the other way round. */
typedef struct piece {
    transfer_t leg;
    transfer_t ack; /* these two are for a bounce */
    uint64_t offset;
    uint8_t *slot; /* NULL if the relay has none */
    bool staged;
    uint64_t mark;
} piece_t;

typedef struct relay relay_t;

/* Does what it can, and gives the stage that follows: itself to wait, or NULL at the end. */
typedef struct stage {
    struct stage (*run)(relay_t *relay);
} stage_t;

struct relay {
    list_t in_devices;
    transfer_t *transfer; /* which it ends */
    peer_t *peer;
    gpu_t *gpu; /* NULL: it receives into host memory */
    way_t way;
    stage_t stage;
    uint64_t ticket;
    bool awaits_device, moved;

    transfer_t first, second; /* the legs that are not pieces */
    weft_device_ref_t ref;
    reply_t reply;
    void *mapped;
    uint64_t mark;
    uint8_t *landing; /* in host memory, for a message that goes whole */

    uint32_t slots, *slot_pool;
    uint64_t piece_bytes, piece_count;
    uint64_t begun, passed_on, ended; /* pieces; or in `ended`, bytes out of `landing` */
    piece_t pieces[PIECES_IN_FLIGHT];
};

/* ---- relay.c ---- */

void leg_send(relay_t *relay, transfer_t *leg, leg_kind_t kind, const void *buffer, size_t bytes,
              weft_memory_t memory);
void leg_receive(relay_t *relay, transfer_t *leg, leg_kind_t kind, void *buffer, size_t bytes,
                 weft_memory_t memory);
/* Whether the net plugin can take this range of the transfer's buffer as it is. */
bool relay_goes_direct(const relay_t *relay, uint64_t offset, uint64_t bytes);
/* These two fail the communicator if the device does, and then never give true. */
bool relay_copy(relay_t *relay, void *to, const void *from, size_t bytes, uint64_t *mark);
bool relay_has_reached(relay_t *relay, uint64_t mark);

/* ---- pieces.c ---- */

static inline piece_t *piece_at(relay_t *relay, uint64_t index)
{
    return &relay->pieces[index % PIECES_IN_FLIGHT];
}

static inline uint64_t piece_length(const relay_t *relay, uint64_t index)
{
    uint64_t left = relay->reply.wanted - index * relay->piece_bytes;
    return left < relay->piece_bytes ? left : relay->piece_bytes;
}

static inline uint8_t *piece_place(const relay_t *relay, uint64_t index)
{
    return (uint8_t *)relay->transfer->op.buffer + index * relay->piece_bytes;
}

/* The one to begin, if there is room for it. */
static inline piece_t *piece_next(relay_t *relay)
{
    return relay->begun < relay->piece_count && relay->begun - relay->ended < PIECES_IN_FLIGHT
               ? piece_at(relay, relay->begun)
               : NULL;
}

void pieces_cut(relay_t *relay, uint64_t most_bytes);
/* One for each piece in flight, or none. */
bool pieces_take_slots(relay_t *relay, uint32_t *pool, uint8_t *base, uint64_t slot_bytes);
/* Cuts what is wanted into pieces. False while the slots that they need are taken. */
bool pieces_prepare(relay_t *relay);
/* These say whether all have gone, or come. */
bool pieces_send(relay_t *relay);
bool pieces_receive(relay_t *relay);

/* ---- bounce.c ---- */

extern const uint64_t bounce_bytes;

/* Fills in the relay's `ref`, if it can. */
bool bounce_share(relay_t *relay);
/* As their namesakes above. */
bool bounce_prepare(relay_t *relay);
bool bounce_send(relay_t *relay);
bool bounce_receive(relay_t *relay);

#endif
