/* The options that every call takes. */
#include "base/error.h"
#include "request.h"

static weft_status_t check_options(const job_t *job, const char *call, const weft_opts_t *options)
{
    if (!(options->timeout >= 0))
        return error_set(
            WEFT_ERR_INVALID,
            "%s was given the timeout %g; use seconds, 0 for WEFT_TIMEOUT, or INFINITY", call,
            options->timeout);
    if (options->flags & ~(WEFT_START_ONLY | WEFT_ATTENDED) || options->reserved)
        return error_set(WEFT_ERR_INVALID,
                         "%s was given the flags %#x, which weft %s does not define", call,
                         options->flags | (unsigned)options->reserved, weft_version());
    if (options->flags & WEFT_START_ONLY && !(options->stream && options->request))
        return error_set(WEFT_ERR_INVALID,
                         "%s was given WEFT_START_ONLY, which needs a stream and a request", call);
    if ((unsigned)options->memory > WEFT_MEMORY_HIP)
        return error_set(WEFT_ERR_INVALID, "%s was given %d, which is no kind of memory", call,
                         (int)options->memory);
    if (options->memory > WEFT_MEMORY_HOST ? !job_device_plugin(job, options->memory)
                                           : options->stream && !job->devices.count)
        return error_set(
            WEFT_ERR_UNSUPPORTED,
            "%s was given a stream or a GPU's memory, and no device plugin for that is in use; "
            "weft-info says why",
            call);
    return WEFT_OK;
}

weft_status_t options_require_blocking(const char *call, const weft_opts_t *options)
{
    return options->request || options->stream
               ? error_set(WEFT_ERR_INVALID, "%s always blocks, and takes no request or stream",
                           call)
               : WEFT_OK;
}

PER_CALL weft_status_t options_read(const context_t *context, const char *call,
                                    const weft_opts_t *given, weft_opts_t *options)
{
    *options = (weft_opts_t){0};
    weft_status_t status = WEFT_OK;
    if (given &&
        (status = sized_read_all("weft_opts_t", given, options, sizeof(*options))) == WEFT_OK)
        status = check_options(&context->job, call, options);
    if (options->timeout == 0)
        options->timeout = context->default_timeout;
    return status;
}
