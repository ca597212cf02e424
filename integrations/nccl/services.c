/* What the core would do for a net plugin, in a process that has no weft job, no weft_mem_alloc
 * memory and no device plugin, and that never sleeps on a plugin. */
#include "exporter.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/plugin/device.h>

#define MOST_WARNINGS 256

typedef struct warning {
    struct warning *next;
    char text[CAUSE_BYTES];
} warning_t;

static char complaint[CAUSE_BYTES];

static bool is_new_warning(const char text[CAUSE_BYTES])
{
    int count = 0;
    for (const warning_t *old = exporter.warnings; old; old = old->next)
        if (strcmp(old->text, text) == 0 || ++count == MOST_WARNINGS)
            return false;
    warning_t *warning = malloc(sizeof(*warning));
    if (warning) {
        warning->next = exporter.warnings;
        memcpy(warning->text, text, CAUSE_BYTES);
        exporter.warnings = warning;
    }
    return true;
}

WEFT_PRINTF(3)
static void log_line(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
{
    (void)job;
    char text[CAUSE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    if (level == WEFT_LOG_WARN ? is_new_warning(text)
                               : level == WEFT_LOG_INFO || level <= setting("WEFT_LOG")->number)
        say(level == WEFT_LOG_WARN ? NCCL_LEVEL_WARN : NCCL_LEVEL_INFO, "%s", text);
}

WEFT_PRINTF(2) static weft_status_t fail(weft_status_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint, sizeof(complaint), format, arguments);
    va_end(arguments);
    return status;
}

const char *plugin_complaint(void)
{
    return complaint;
}

const weft_value_t *setting(const char *name)
{
    const setting_t *row = exporter.settings;
    while (row && strcmp(row->name, name) != 0)
        row = row->next;
    return row ? &row->value : NULL;
}

static const weft_value_t *job_setting(const weft_job_t *job, const char *name)
{
    (void)job;
    return setting(name);
}

static void wake(const weft_job_t *job, int peer)
{
    (void)job, (void)peer;
}

static bool shared_find(const weft_job_t *job, const void *address, size_t bytes,
                        weft_shared_ref_t *ref)
{
    (void)job, (void)address, (void)bytes, (void)ref;
    return false;
}

static weft_status_t shared_map(const weft_job_t *job, int peer, weft_shared_ref_t ref,
                                size_t bytes, void **address)
{
    (void)job, (void)peer, (void)ref, (void)bytes, (void)address;
    return fail(WEFT_ERR_PLUGIN, "the peer names shared memory that it cannot have");
}

static bool device_possible(const weft_job_t *job)
{
    (void)job;
    return false;
}

static const weft_device_t *device_home(const weft_job_t *job)
{
    (void)job;
    return NULL;
}

static weft_registration_t register_with(const weft_job_t *job, const weft_allocation_t *allocation,
                                         weft_registrar_t *registrar, void *context)
{
    (void)job, (void)allocation;
    return registrar(context, WEFT_REGISTRATION_ADDRESS, -1, 0) ? WEFT_REGISTRATION_ADDRESS
                                                                : WEFT_REGISTRATION_NONE;
}

static weft_status_t copy(const weft_job_t *job, void *to, const void *from, size_t bytes)
{
    (void)job;
    memcpy(to, from, bytes);
    return WEFT_OK;
}

/* The other slots take a device, or its memory. */
static const weft_device_host_t without_devices = {sizeof(without_devices), device_possible,
                                                   device_home, register_with, copy};

const weft_host_t services = {
    .size = sizeof(services),
    .log = log_line,
    .fail = fail,
    .setting = job_setting,
    .wake = wake,
    .segment_create = segment_create,
    .segment_attach = segment_attach,
    .segment_release = segment_release,
    .shared_find = shared_find,
    .shared_map = shared_map,
    .allocation_find = allocation_find,
    .net = &transfer_services,
    .device = &without_devices,
};
