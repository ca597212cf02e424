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

weft_status_t error_set_list(weft_status_t status, const char *format, va_list arguments)
{
    int saved_errno = errno;
    char text[ERROR_BYTES] = ""; /* apart from `reason`, which may be an argument */
    if (vsnprintf(text, sizeof(text), format, arguments) >= ERROR_BYTES)
        mark_cut(text);
    memcpy(reason, text, sizeof(reason));
    size_t length = strlen(text);
    bool ended = length == 0 || strchr(".?!", text[length - 1]);
    snprintf(sentence, sizeof(sentence), "%s%s", text, ended ? "" : ".");
    errno = saved_errno;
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
