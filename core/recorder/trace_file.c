#include "recorder/trace_file.h"

#include "clock.h"
#include "descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first line ends in an event, so that every later one can begin with a comma. */
#define OPENING "{\"otherData\":{\"format\":\"weft-trace\",\"version\":1,\"origin\":"
#define AFTER_ORIGIN                                                                  \
    "},\"displayTimeUnit\":\"ns\",\"traceEvents\":[{\"ph\":\"M\",\"pid\":0,\"name\":" \
    "\"process_sort_index\",\"args\":{\"sort_index\":0}}\n"
#define ANY_VERSION "{\"otherData\":{\"format\":\"weft-trace\","
#define CLOSING "]}\n"
#define CLOSING_BYTES (sizeof(CLOSING) - 1)
#define MAX_LINE_BYTES 8192

/* Viewers read timestamps as doubles, which cannot hold nanoseconds since 1970, and drop negative
 * ones. So times count from a little before the file was begun, allowing for hosts' clocks. */
#define ORIGIN_MARGIN 3600

/* Never without limit: the holder may be a stopped process. */
static const char *lock(int fd, double patience)
{
    double deadline = clock_now() + patience;
    while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return errno == ENOSYS || errno == ENOLCK ? "its file system has no locks"
                                                      : strerror(errno);
        if (clock_now() >= deadline)
            return "another process keeps it locked";
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return NULL;
}

static bool write_at(int fd, const char *data, size_t bytes, off_t offset)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t step =
            TEMP_FAILURE_RETRY(pwrite(fd, data + done, bytes - done, offset + (off_t)done));
        if (step <= 0)
            return false;
        done += (size_t)step;
    }
    return true;
}

static bool close_at(int fd, off_t end)
{
    return write_at(fd, CLOSING, CLOSING_BYTES, end) &&
           TEMP_FAILURE_RETRY(ftruncate(fd, end + (off_t)CLOSING_BYTES)) == 0;
}

const char *trace_file_add(trace_file_t *file, const char *lines, size_t bytes)
{
    if (write_at(file->fd, lines, bytes, file->end) &&
        close_at(file->fd, file->end + (off_t)bytes)) {
        file->end += (off_t)bytes;
        return NULL;
    }
    const char *cause = strerror(errno);
    if (file->end)
        close_at(file->fd, file->end);
    else if (ftruncate(file->fd, 0) != 0)
        return strerror(errno);
    return cause;
}

static const char *begin(trace_file_t *file)
{
    char line[256];
    file->origin = (int64_t)clock_read(CLOCK_REALTIME) - ORIGIN_MARGIN;
    file->end = 0;
    int length = snprintf(line, sizeof(line), OPENING "%" PRId64 AFTER_ORIGIN, file->origin);
    return trace_file_add(file, line, (size_t)length);
}

/* A rank that was killed as it wrote leaves part of a line, which the next addition replaces. */
static const char *find_end(trace_file_t *file, off_t size)
{
    char tail[MAX_LINE_BYTES];
    off_t from = size > MAX_LINE_BYTES ? size - MAX_LINE_BYTES : 0;
    ssize_t length = TEMP_FAILURE_RETRY(pread(file->fd, tail, sizeof(tail), from));
    if (length < 0)
        return strerror(errno);
    size_t kept = (size_t)length;
    if (kept >= CLOSING_BYTES && memcmp(tail + kept - CLOSING_BYTES, CLOSING, CLOSING_BYTES) == 0)
        kept -= CLOSING_BYTES;
    const char *newline = memrchr(tail, '\n', kept);
    if (!newline)
        return "it is damaged; remove it";
    file->end = from + (newline + 1 - tail);
    return NULL;
}

static const char *examine(trace_file_t *file, bool afresh)
{
    struct stat about;
    if (fstat(file->fd, &about) != 0)
        return strerror(errno);
    if (!S_ISREG(about.st_mode))
        return "it is not a regular file";
    char head[sizeof(OPENING) + 24] = "";
    if (TEMP_FAILURE_RETRY(pread(file->fd, head, sizeof(head) - 1, 0)) < 0)
        return strerror(errno);
    if (about.st_size > 0 && strncmp(head, ANY_VERSION, strlen(ANY_VERSION)) != 0)
        return "it holds something other than a weft trace; remove it or choose another name";
    if (afresh || strncmp(head, OPENING, strlen(OPENING)) != 0)
        return begin(file);
    file->origin = (int64_t)(strtoull(head + strlen(OPENING), NULL, 10) & UINT32_MAX);
    return find_end(file, about.st_size);
}

const char *trace_file_lock(trace_file_t *file, const char *path, bool afresh, double patience)
{
    file->fd = private_fd(
        (int)TEMP_FAILURE_RETRY(open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666)));
    if (file->fd < 0)
        return strerror(errno);
    const char *cause = lock(file->fd, patience);
    if (!cause)
        cause = examine(file, afresh);
    if (cause)
        trace_file_unlock(file);
    return cause;
}

void trace_file_unlock(trace_file_t *file)
{
    flock(file->fd, LOCK_UN); /* closing is not enough if another thread has just forked */
    close(file->fd);
}
