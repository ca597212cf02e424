/* Cutting a proved connection's bytes into frames, apart from any socket. */
#ifndef WEFT_CONTROL_FRAMES_H
#define WEFT_CONTROL_FRAMES_H

#include "base/wire.h"
#include "control.h"

typedef struct frame_header {
    uint32_t bytes;
    uint16_t kind;
    uint16_t has_fd; /* a descriptor travels with the header's first byte */
} frame_header_t;

/* A read ends at a descriptor, so one waits for its header while at most one more comes. */
#define FRAMES_MAX_FDS 2

typedef struct frame_reader {
    size_t limit; /* of a frame's bytes */
    frame_header_t header;
    size_t received; /* of the header and the body together */
    control_event_t *body;
    int fds[FRAMES_MAX_FDS];
    int fd_count;
} frame_reader_t;

/* Takes over a descriptor that came with the next bytes; -1 stands for one that the kernel dropped.
 * False, having closed it, if no frame can account for it. */
bool frames_add_fd(frame_reader_t *reader, int fd);
/* Consumes `in` up to the end of a frame. Gives 0, with the frame in `body` if it is whole (and
 * `reader->header` still its header) or else NULL; or EPROTO or ENOMEM, which are final. */
int frames_read(frame_reader_t *reader, wire_reader_t *in, control_event_t **body);
/* Async-signal-safe. */
void frames_close_fds(frame_reader_t *reader);
void frames_clear(frame_reader_t *reader);

/* A message with room for `bytes`, or NULL. */
control_event_t *event_create(size_t bytes);
/* Closes its descriptor too. */
void event_destroy(control_event_t *event);
/* Closes `*fd` if it is open, and marks it closed. */
void close_fd(int *fd);

#endif
