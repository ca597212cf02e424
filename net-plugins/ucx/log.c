/* Keeps UCX from printing, and saves its words for the plugin's own errors. */
#include "ucx.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucs/debug/log_def.h>

/* All are fixed before the handler is installed. */
static bool user_wants_log, program_uses_ucx, has_key;
static pthread_key_t capture_key; /* of a thread that is in the plugin: its complaint_t */

static ucs_log_func_rc_t on_log(const char *file, unsigned line, const char *function,
                                ucs_log_level_t level, const ucs_log_component_config_t *component,
                                const char *format, va_list arguments)
{
    complaint_t *complaint = pthread_getspecific(capture_key);

    (void)file, (void)line, (void)function, (void)component;
    if (complaint && level <= UCS_LOG_LEVEL_ERROR && !complaint->logged[0])
        vsnprintf(complaint->logged, sizeof(complaint->logged), format, arguments);
    bool prints =
        user_wants_log || level == UCS_LOG_LEVEL_FATAL || (program_uses_ucx && !complaint);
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
    has_key = pthread_key_create(&capture_key, NULL) == 0;
    if (has_key)
        ucs_log_push_handler(on_log);
}

void log_divert(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, install_handler);
}

void log_capture(complaint_t *complaint)
{
    if (complaint)
        complaint->logged[0] = '\0';
    if (has_key)
        pthread_setspecific(capture_key, complaint);
}

const char *log_explain(complaint_t *complaint, ucs_status_t status)
{
    if (!complaint->logged[0])
        return ucs_status_string(status);
    snprintf(complaint->explanation, sizeof(complaint->explanation), "%s (%s)",
             ucs_status_string(status), complaint->logged);
    return complaint->explanation;
}
