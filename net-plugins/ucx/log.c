/* Keeps UCX from printing, and saves its words for the plugin's own errors. */
#include "ucx.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucs/debug/log_def.h>

#define COMPLAINT_BYTES 256

static _Thread_local struct {
    bool capturing;
    char complaint[COMPLAINT_BYTES];
    char explanation[COMPLAINT_BYTES + 128];
} this_thread;

/* Both are fixed before the handler is installed. */
static bool user_wants_log, program_uses_ucx;

static ucs_log_func_rc_t on_log(const char *file, unsigned line, const char *function,
                                ucs_log_level_t level, const ucs_log_component_config_t *component,
                                const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)component;
    if (this_thread.capturing && level <= UCS_LOG_LEVEL_ERROR && !this_thread.complaint[0])
        vsnprintf(this_thread.complaint, sizeof(this_thread.complaint), format, arguments);
    bool prints = user_wants_log || level == UCS_LOG_LEVEL_FATAL ||
                  (program_uses_ucx && !this_thread.capturing);
    return prints ? UCS_LOG_FUNC_RC_CONTINUE : UCS_LOG_FUNC_RC_STOP;
}

static const struct link_map *library_with(void *code)
{
    void *map = NULL;
    Dl_info unused;

    dladdr1(code, &unused, &map, RTLD_DL_LINKMAP);
    return map;
}

static bool was_loaded_before_the_engine(void *code)
{
    const struct link_map *library = library_with(code), *map = library_with((void *)on_log);

    while (map && map != library)
        map = map->l_prev;
    return map;
}

static void install_handler(void)
{
    user_wants_log = getenv("UCX_LOG_LEVEL") || getenv("UCX_LOG_FILE") || getenv("UCX_PROTO_INFO");
    program_uses_ucx = was_loaded_before_the_engine((void *)ucp_worker_create);
    ucs_log_push_handler(on_log);
}

void log_divert(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, install_handler);
}

void log_capture(bool capturing)
{
    this_thread.capturing = capturing;
    this_thread.complaint[0] = '\0';
}

const char *log_explain(ucs_status_t status)
{
    if (!this_thread.complaint[0])
        return ucs_status_string(status);
    snprintf(this_thread.explanation, sizeof(this_thread.explanation), "%s (%s)",
             ucs_status_string(status), this_thread.complaint);
    return this_thread.explanation;
}
