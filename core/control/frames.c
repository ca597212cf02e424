#include "frames.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

control_event_t *event_create(size_t bytes)
{
    control_event_t *event = malloc(sizeof(*event) + bytes);

    if (event)
        *event = (control_event_t){.kind = CONTROL_MESSAGE, .peer = -1, .fd = -1, .bytes = bytes};
    return event;
}

void event_destroy(control_event_t *event)
{
    if (event)
        close_fd(&event->fd);
    free(event);
}

bool frames_add_fd(frame_reader_t *reader, int fd)
{
    if (reader->fd_count == FRAMES_MAX_FDS) {
        close_fd(&fd);
        return false;
    }
    reader->fds[reader->fd_count++] = fd;
    return true;
}

/* Whether `into`, which holds `have` of its `bytes`, is now full. */
static bool fill(frame_reader_t *reader, wire_reader_t *in, void *into, size_t have, size_t bytes)
{
    size_t step = bytes - have < in->left ? bytes - have : in->left;

    wire_get(in, (uint8_t *)into + have, step);
    reader->received += step;
    return have + step == bytes;
}

static int begin_body(frame_reader_t *reader)
{
    const frame_header_t *header = &reader->header;

    if (header->bytes > reader->limit || header->has_fd > (reader->fd_count > 0))
        return EPROTO;
    reader->body = event_create(header->bytes);
    if (!reader->body)
        return ENOMEM;
    if (header->has_fd) {
        reader->body->fd = reader->fds[0];
        memmove(reader->fds, reader->fds + 1, (size_t)--reader->fd_count * sizeof(int));
    }
    return 0;
}

int frames_read(frame_reader_t *reader, wire_reader_t *in, control_event_t **body)
{
    *body = NULL;
    if (!reader->body) {
        if (!fill(reader, in, &reader->header, reader->received, sizeof(frame_header_t)))
            return 0;
        int error = begin_body(reader);
        if (error)
            return error;
    }
    if (fill(reader, in, reader->body->data, reader->received - sizeof(frame_header_t),
             reader->body->bytes)) {
        *body = reader->body;
        reader->body = NULL;
        reader->received = 0;
    }
    return 0;
}

void frames_close_fds(frame_reader_t *reader)
{
    while (reader->fd_count > 0)
        close_fd(&reader->fds[--reader->fd_count]);
    if (reader->body)
        close_fd(&reader->body->fd);
}

void frames_clear(frame_reader_t *reader)
{
    frames_close_fds(reader);
    free(reader->body);
    reader->body = NULL;
}
