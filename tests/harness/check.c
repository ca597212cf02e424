/* Verdicts, and the checks that lead to them. */
#include "case.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char context[512];

void test_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

void case_exit(bool failed)
{
    fflush(NULL);
    if (case_state->output >= (failed ? OUTPUT_ON_FAILURE : OUTPUT_ALWAYS) && test_rank() < 0)
        jobs_print_stderr();
    _exit(0);
}

/* The verdict is stored last, since the case may be killed as soon as it shows. */
static void give_verdict(verdict_t verdict, const char *reason)
{
    if (atomic_exchange(&case_state->judged, true))
        return;
    snprintf(case_state->reason, sizeof case_state->reason, "%s", reason);
    atomic_store(&case_state->verdict, verdict);
}

void test_fail(const char *file, int line, const char *format, ...)
{
    char what[2048], who[32] = "supervisor", reason[sizeof case_state->reason];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);

    const char *last_error = strstr(weft_last_error(), "No call has") ? "" : weft_last_error();
    if (test_rank() >= 0)
        snprintf(who, sizeof who, "rank %d of %d", test_rank(), test_ranks());
    snprintf(reason, sizeof reason, "%s:%d: %s: %s%s%s%s%.1024s", file, line, who, what,
             *context ? "\n    during: " : "", context, *last_error ? "\n    last error: " : "",
             last_error);
    if (test_rank() >= 0)
        fprintf(stderr, "%s\n", reason);
    give_verdict(VERDICT_FAILED, reason);
    case_exit(true);
}

void test_skip(const char *format, ...)
{
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    give_verdict(VERDICT_SKIPPED, reason);
    case_exit(false);
}

void test_check_equal(const char *file, int line, const char *what, intmax_t got, intmax_t wanted)
{
    if (got != wanted)
        test_fail(file, line, "%s is %jd, not %jd", what, got, wanted);
}

void test_check_contains(const char *file, int line, const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        test_fail(file, line, "\"%s\" is not in \"%s\"", part, text ? text : "(null)");
}

void test_check_status(const char *file, int line, const char *call, weft_status_t got,
                       weft_status_t wanted, const char *const *parts)
{
    if (got != wanted)
        test_fail(file, line, "%s gave %s, not %s", call, weft_status_name(got),
                  weft_status_name(wanted));
    for (; parts && *parts; parts++)
        if (!strstr(weft_last_error(), *parts))
            test_fail(file, line, "the error of %s lacks \"%s\"", call, *parts);
}
