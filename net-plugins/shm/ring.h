/* A queue of frames from one process to another, with one writer and one reader.
 *
 * Each frame takes one slot: a cache line that holds a descriptor, the frame's head, and its
 * payload if that fits too. A longer payload lies in the data area. The descriptor is one word,
 * stored last and loaded once, so the reader polls the very line that brings a small message, and
 * the lengths that it has checked cannot change. Payload bytes never land on a descriptor, so
 * nothing needs clearing between laps. */
#ifndef WEFT_SHM_RING_H
#define WEFT_SHM_RING_H

#include "streaming.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RING_LINE = 64,
    RING_SLOTS = 60,
    RING_SLOT_BODY = RING_LINE - 8,
    RING_MAX_DATA = 1 << 22, /* what a descriptor can address */
};

typedef union ring_descriptor {
    struct {
        uint64_t stamp : 16; /* the frame's number, counting from 1 */
        uint64_t kind : 7;
        uint64_t head_words : 3;
        uint64_t data_line : 16; /* where the payload starts, unless it is in the slot */
        uint64_t length : 22;
    };
    uint64_t word;
} ring_descriptor_t;

typedef struct ring_slot {
    _Atomic uint64_t descriptor;
    uint8_t body[RING_SLOT_BODY];
} ring_slot_t;

/* The shared part, but for the data area. All zeros is an empty ring. */
typedef struct ring {
    _Alignas(2 * RING_LINE) _Atomic uint32_t released; /* frames that the reader is done with */
    _Alignas(2 * RING_LINE) ring_slot_t slots[RING_SLOTS];
} ring_t;

/* Either side's private place in a ring. */
typedef struct ring_cursor {
    ring_t *ring;
    uint8_t *data;
    uint32_t data_bytes;
    uint32_t frames; /* passed so far */
    uint32_t slot;   /* of the next one */
} ring_cursor_t;

typedef struct ring_writer {
    ring_cursor_t at;
    uint32_t released; /* as last seen */
    uint32_t data_end; /* of the latest payload in the data area */
    uint32_t payloads_per_lap, longest_in_lap;
    bool may_rewind;
    copier_t copier;
    uint32_t starts[RING_SLOTS]; /* of each slot's payload there, or `data_end` if it has none */
} ring_writer_t;

typedef struct frame {
    unsigned kind;
    uint32_t head_bytes; /* a multiple of 8, at most RING_SLOT_BODY */
    uint32_t length;     /* at most a quarter of the data area */
    const void *head, *payload;
} frame_t;

/* False if there is no room yet. */
bool ring_write(ring_writer_t *writer, const frame_t *frame);
/* After ring_write gave false: whether the reader has released anything since. */
bool ring_has_drained(const ring_writer_t *writer);

static inline ring_descriptor_t ring_next(const ring_cursor_t *reader)
{
    return (ring_descriptor_t){
        .word = atomic_load_explicit(&reader->ring->slots[reader->slot].descriptor,
                                     memory_order_acquire)};
}

static inline bool ring_has_frame(const ring_cursor_t *reader)
{
    return (uint16_t)ring_next(reader).stamp == (uint16_t)(reader->frames + 1);
}

/* After ring_has_frame: the frame, in place. False if it does not lie within the ring. */
static inline bool ring_read(const ring_cursor_t *reader, frame_t *frame)
{
    ring_descriptor_t next = ring_next(reader);
    const uint8_t *body = reader->ring->slots[reader->slot].body;
    *frame = (frame_t){next.kind, next.head_words * 8U, next.length, body, NULL};
    uint32_t start = next.data_line * (uint32_t)RING_LINE;
    if (frame->head_bytes + frame->length <= RING_SLOT_BODY)
        frame->payload = body + frame->head_bytes;
    else if (start + frame->length <= reader->data_bytes)
        frame->payload = reader->data + start;
    return frame->payload != NULL;
}

static inline void ring_step(ring_cursor_t *cursor)
{
    cursor->frames++;
    cursor->slot = cursor->slot + 1 == RING_SLOTS ? 0 : cursor->slot + 1;
}

/* Gives the frame's memory back to the writer. */
static inline void ring_release(ring_cursor_t *reader)
{
    ring_step(reader);
    atomic_store_explicit(&reader->ring->released, reader->frames, memory_order_release);
}

#endif
