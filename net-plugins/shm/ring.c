/* The writer's side of a ring. It reads the reader's count only when it seems to lack room, since
 * that line is usually in the other core's cache. */
#include "ring.h"

#include "copy.h"

#include <string.h>

/* An empty data area is reused from its start once this much is behind, and the writer's
 * `payloads_per_lap` of the longest, so that the pages beyond are touched only by a backlog or a
 * large message. */
#define REWIND_BYTES (32 * 1024)
#define NO_ROOM UINT32_MAX

static uint32_t in_flight(const ring_writer_t *writer)
{
    return writer->at.frames - writer->released;
}

static uint32_t load_released(const ring_writer_t *writer)
{
    return atomic_load_explicit(&writer->at.ring->released, memory_order_acquire);
}

/* A count that the reader cannot have reached is ignored. */
static void refresh(ring_writer_t *writer)
{
    uint32_t released = load_released(writer);
    if (released - writer->released <= in_flight(writer))
        writer->released = released;
}

bool ring_has_drained(const ring_writer_t *writer)
{
    return load_released(writer) - writer->released - 1 < in_flight(writer);
}

/* The bytes in use run from `oldest` to `end`, perhaps round the end of the area. They never fill
 * it, so that equal bounds mean empty. */
static uint32_t find_room(const ring_writer_t *writer, uint32_t bytes)
{
    uint32_t end = writer->data_end, oldest = end;
    if (in_flight(writer))
        oldest = writer->starts[(writer->at.slot + RING_SLOTS - in_flight(writer)) % RING_SLOTS];
    if (end < oldest)
        return end + bytes < oldest ? end : NO_ROOM;
    bool rewinds = end == oldest && bytes < oldest && end >= REWIND_BYTES &&
                   end >= (uint64_t)writer->payloads_per_lap * writer->longest_in_lap;
    if (!rewinds && end + bytes <= writer->at.data_bytes)
        return end;
    return bytes < oldest ? 0 : NO_ROOM;
}

static uint32_t claim_data(ring_writer_t *writer, uint32_t length)
{
    uint32_t bytes = (uint32_t)drifting_slot_bytes(length, RING_LINE);
    if (writer->may_rewind)
        refresh(writer);
    uint32_t start = find_room(writer, bytes);
    if (start == NO_ROOM) {
        refresh(writer);
        start = find_room(writer, bytes);
    }
    if (start != NO_ROOM) {
        writer->starts[writer->at.slot] = start;
        writer->data_end = start + bytes;
        if (start == 0 || bytes > writer->longest_in_lap)
            writer->longest_in_lap = bytes;
        writer->may_rewind = start / REWIND_BYTES != writer->data_end / REWIND_BYTES;
    }
    return start;
}

bool ring_write(ring_writer_t *writer, const frame_t *frame)
{
    ring_cursor_t *at = &writer->at;
    if (in_flight(writer) == RING_SLOTS) {
        refresh(writer);
        if (in_flight(writer) == RING_SLOTS)
            return false;
    }

    ring_slot_t *slot = &at->ring->slots[at->slot];
    uint32_t start = 0;
    if (frame->head_bytes + frame->length <= RING_SLOT_BODY) {
        writer->starts[at->slot] = writer->data_end;
        copy_short(slot->body + frame->head_bytes, frame->payload, frame->length);
    } else {
        start = claim_data(writer, frame->length);
        if (start == NO_ROOM)
            return false;
        copy_to_slot(&writer->copier, at->data + start, frame->payload, frame->length);
    }
    copy_short(slot->body, frame->head, frame->head_bytes);

    ring_descriptor_t descriptor = {.stamp = (uint16_t)(at->frames + 1),
                                    .kind = frame->kind,
                                    .head_words = frame->head_bytes / 8,
                                    .data_line = start / RING_LINE,
                                    .length = frame->length};
    atomic_store_explicit(&slot->descriptor, descriptor.word, memory_order_release);
    ring_step(at);
    return true;
}
