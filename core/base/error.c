#include "error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* These use the general-dynamic model, so a dlopened libweft takes nothing from the loader's small
 * reserve of static TLS, and only threads that touch them pay. Never mark any variable of libweft
 * initial-exec: that would move the library's whole block into the reserve. */
static _Thread_local char reason[ERROR_BYTES];
static _Thread_local char sentence[ERROR_BYTES + 1];

/* Ends a text that filled its buffer with an ellipsis, between two UTF-8 characters. */
static void mark_cut(char text[ERROR_BYTES])
{
    size_t end = ERROR_BYTES - sizeof("...");
    while (end > 0 && ((unsigned char)text[end] & 0xc0) == 0x80)
        end--;
    memcpy(text + end, "...", sizeof("..."));
}

/* Any call that makes a descriptor can meet this limit, so its remedy is added here. */
static void add_descriptor_remedy(char text[ERROR_BYTES])
{
    size_t length = strlen(text);
    if (strstr(text, strerror(EMFILE)) && !strstr(text, "ulimit -n"))
        snprintf(text + length, ERROR_BYTES - length,
                 "; raise the limit on descriptors (ulimit -n)");
}

static void record_reason(const char *format, va_list arguments)
{
    int saved_errno = errno;
    char text[ERROR_BYTES] = ""; /* apart from `reason`, which may be an argument */
    if (vsnprintf(text, sizeof(text), format, arguments) >= ERROR_BYTES)
        mark_cut(text);
    add_descriptor_remedy(text);
    memcpy(reason, text, sizeof(reason));
    errno = saved_errno;
}

static weft_status_t error_set_list(weft_status_t status, const char *format, va_list arguments)
{
    record_reason(format, arguments);
    size_t length = strlen(reason);
    bool ended = length == 0 || strchr(".?!", reason[length - 1]);
    snprintf(sentence, sizeof(sentence), "%s%s", reason, ended ? "" : ".");
    return status;
}

weft_status_t error_set(weft_status_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_list(status, format, arguments);
    va_end(arguments);
    return status;
}

weft_status_t error_note(weft_status_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record_reason(format, arguments);
    va_end(arguments);
    return status;
}

const char *error_text(void)
{
    return reason;
}

void error_clear(void)
{
    reason[0] = '\0';
}

/* The first letter keeps its case: reasons begin with names, such as "allreduce #5" and "rank 2",
 * that people search their logs for. */
const char *weft_last_error(void)
{
    return sentence[0] ? sentence : "No call has failed on this thread.";
}
