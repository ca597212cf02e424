/* The one file that all ranks add their events to, each in turn under a lock. It is a first line, a
 * line for each event and a last line, which every addition overwrites and puts back. */
#ifndef WEFT_CORE_RECORDER_TRACE_FILE_H
#define WEFT_CORE_RECORDER_TRACE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct trace_file {
    int fd;
    off_t end;      /* of the last whole event */
    int64_t origin; /* the Unix time, in seconds, from which its timestamps count */
} trace_file_t;

/* Functions that give a text give NULL on success, and otherwise the cause. */

/* Opens or makes the file and locks it, waiting up to `patience` seconds. `afresh` drops the events
 * that it has. A file that is not a trace is left alone. */
const char *trace_file_lock(trace_file_t *file, const char *path, bool afresh, double patience);
/* Each line of `lines` is a comma, an event and a newline. Adds all of them or none. */
const char *trace_file_add(trace_file_t *file, const char *lines, size_t bytes);
void trace_file_unlock(trace_file_t *file);

#endif
