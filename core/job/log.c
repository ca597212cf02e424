#include "job/log.h"

#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINE_BYTES 2048 /* within PIPE_BUF, so that the lines of several ranks never mix */

struct log {
    weft_log_level_t level;
    atomic_bool overflowed;
    _Atomic uint64_t warned[LOG_MAX_WARNINGS]; /* hashes, filled from the front */
};

struct log *log_create(weft_log_level_t level)
{
    struct log *log = calloc(1, sizeof(*log));
    if (log)
        log->level = level;
    return log;
}

/* What to print for a warning, or NULL. */
static const char *admit_warning(struct log *log, const char *text)
{
    uint64_t hash = text_hash(TEXT_HASH_START, span_of(text), false) | 1;
    for (size_t i = 0; i < LOG_MAX_WARNINGS; i++) {
        uint64_t seen = 0;
        if (atomic_compare_exchange_strong(&log->warned[i], &seen, hash))
            return text;
        if (seen == hash)
            return NULL;
    }
    return atomic_exchange(&log->overflowed, true) ? NULL : "further warnings are left out";
}

/* Standard error may be a pipe whose reader has gone, which must not kill the program. */
static void write_line(const char *line, size_t length)
{
    sigset_t pipe_only, mask, pending;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &mask);
    sigpending(&pending);
    ssize_t written = TEMP_FAILURE_RETRY(write(STDERR_FILENO, line, length));
    if (written < 0 && errno == EPIPE && !sigismember(&pending, SIGPIPE))
        TEMP_FAILURE_RETRY(sigtimedwait(&pipe_only, NULL, &(struct timespec){0}));
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void print(int rank, weft_log_level_t level, const char *text)
{
    static const char *const labels[] = {
        [WEFT_LOG_WARN] = "warning", [WEFT_LOG_INFO] = "info", [WEFT_LOG_DEBUG] = "debug"};
    char line[LINE_BYTES];
    snprintf(line, sizeof(line), "weft: %s: [rank %d] %.*s", labels[level], rank,
             SPAN_ARGS(span_trim(span_of(text))));
    size_t length = strlen(line);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)line[i] < ' ' || line[i] == 0x7f)
            line[i] = ' ';
    line[length] = '\n';
    write_line(line, length + 1);
}

void job_log(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
{
    struct log *log = ((const job_t *)job)->log;
    if (!log || level == WEFT_LOG_NONE || (unsigned)level > (unsigned)log->level)
        return;
    int saved_errno = errno;
    char text[LINE_BYTES] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    const char *admitted = level == WEFT_LOG_WARN ? admit_warning(log, text) : text;
    if (admitted)
        print(job->rank, level, admitted);
    errno = saved_errno;
}
