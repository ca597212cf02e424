/* Frames are exactly the bytes that came, however those were cut up. The first byte gives the size
 * of the pieces, and the bits of the second say which pieces bring a descriptor. */
#include "frames.h"
#include "fuzz.h"

#include <stdlib.h>

#define LIMIT 4096

static void check_frame(const frame_header_t *header, control_event_t *body, wire_reader_t *whole)
{
    const uint8_t *sent = wire_take(whole, sizeof(*header) + body->bytes);

    if (!sent || body->bytes > LIMIT || header->bytes != body->bytes ||
        memcmp(sent, header, sizeof(*header)) != 0 ||
        memcmp(sent + sizeof(*header), body->data, body->bytes) != 0)
        abort();
    event_destroy(body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    frame_reader_t reader = {.limit = LIMIT};
    wire_reader_t rest = {data + 2, size - 2}, whole = rest;
    bool broken = false;

    for (unsigned count = 0; rest.left > 0 && !broken; count++) {
        size_t bytes = rest.left > data[0] ? data[0] + 1U : rest.left;
        wire_reader_t piece = {wire_take(&rest, bytes), bytes};
        broken = data[1] >> count % 8 & 1 && !frames_add_fd(&reader, -1);
        while (piece.left > 0 && !broken) {
            control_event_t *body;
            broken = frames_read(&reader, &piece, &body) != 0;
            if (body)
                check_frame(&reader.header, body, &whole);
        }
    }
    if (!broken && whole.left != reader.received)
        abort();
    frames_clear(&reader);
    return 0;
}
