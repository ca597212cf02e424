/* Output that starts each line with its rank. */
#include "cli.h"
#include "run.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINE_BYTES (64 * 1024) /* a longer line is broken */

typedef struct stream {
    int write_end;
    size_t held;
    char *line;
} stream_t;

/* Rank r has streams 2r (output) and 2r + 1 (errors). The supervisor's comes last, so that what a
 * rank said before it failed is shown before the report of its failure. */
struct labels {
    int count;
    stream_t *streams;
    struct pollfd *read_ends;
    char *lines;
    int write_error;
};

labels_t *labels_create(int ranks)
{
    labels_t *labels = calloc(1, sizeof *labels);
    if (!labels)
        return NULL;
    size_t count = 2 * (size_t)ranks + 1;
    labels->count = (int)count;
    labels->streams = calloc(count, sizeof *labels->streams);
    labels->read_ends = calloc(count, sizeof *labels->read_ends);
    labels->lines = calloc(count, LINE_BYTES);
    if (!labels->streams || !labels->read_ends || !labels->lines)
        goto fail;
    for (size_t i = 0; i < count; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            goto fail;
        labels->read_ends[i] = (struct pollfd){ends[0], POLLIN};
        labels->streams[i] = (stream_t){ends[1], 0, labels->lines + i * LINE_BYTES};
    }
    return labels;

fail:
    labels_destroy(labels);
    return NULL;
}

void labels_destroy(labels_t *labels)
{
    if (!labels)
        return;
    free(labels->lines);
    free(labels->read_ends);
    free(labels->streams);
    free(labels);
}

void labels_attach_supervisor(const labels_t *labels)
{
    for (int i = 0; i < labels->count; i++)
        close(labels->read_ends[i].fd);
    dup2(labels->streams[labels->count - 1].write_end, STDERR_FILENO);
}

void labels_close_write_ends(const labels_t *labels)
{
    for (int i = 0; i < labels->count; i++)
        close(labels->streams[i].write_end);
}

void labels_attach_rank(const labels_t *labels, int rank)
{
    dup2(labels->streams[2 * rank].write_end, STDOUT_FILENO);
    dup2(labels->streams[2 * rank + 1].write_end, STDERR_FILENO);
}

/* Prints the whole lines that a stream holds; with `everything`, an unfinished one too. */
static void print_lines(labels_t *labels, int index, bool everything)
{
    stream_t *stream = &labels->streams[index];
    bool from_rank = index < labels->count - 1;
    FILE *out = from_rank && index % 2 == 0 ? stdout : stderr;
    size_t done = 0;
    while (done < stream->held) {
        const char *line = stream->line + done, *end = memchr(line, '\n', stream->held - done);
        size_t length = end ? (size_t)(end - line) : stream->held - done;
        if (!end && !everything && length < LINE_BYTES)
            break;
        if (from_rank)
            fprintf(out, "[%d] ", index / 2);
        fwrite(line, 1, length, out);
        fputc('\n', out);
        done += length + (end != NULL);
    }
    stream->held -= done;
    memmove(stream->line, stream->line + done, stream->held);
    if ((fflush(out) != 0 || ferror(out)) && !labels->write_error)
        labels->write_error = errno;
}

static void read_stream(labels_t *labels, int index)
{
    stream_t *stream = &labels->streams[index];
    int *fd = &labels->read_ends[index].fd;
    ssize_t got = read(*fd, stream->line + stream->held, LINE_BYTES - stream->held);
    if (got > 0) {
        stream->held += (size_t)got;
    } else {
        close(*fd);
        *fd = -1;
    }
    print_lines(labels, index, got <= 0);
}

bool labels_relay(labels_t *labels)
{
    static char error_buffer[BUFSIZ];
    setvbuf(stderr, error_buffer, _IOLBF, sizeof error_buffer);
    labels_close_write_ends(labels);

    /* Once the supervisor is gone, take what is there and wait for no more. */
    const int *supervisor = &labels->read_ends[labels->count - 1].fd;
    for (int ready;
         (ready = poll(labels->read_ends, (nfds_t)labels->count, *supervisor >= 0 ? -1 : 0)) != 0;)
        for (int i = 0; ready > 0 && i < labels->count; i++)
            if (labels->read_ends[i].revents)
                read_stream(labels, i);
    for (int i = 0; i < labels->count; i++)
        print_lines(labels, i, true);

    if (labels->write_error)
        cli_error("could not write all of the output: %s", strerror(labels->write_error));
    return !labels->write_error;
}
