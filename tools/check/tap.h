/* check-tap.so: a plugin that only shows weft-check what the core gives to plugins. */
#ifndef WEFT_CHECK_TAP_H
#define WEFT_CHECK_TAP_H

#include <weft/plugin/plugin.h>

#define TAP_NAME "check-tap"

/* As its latest probe got them. */
typedef struct tap {
    const weft_host_t *host;
    const weft_job_t *job;
} tap_t;

WEFT_API extern tap_t weft_check_tap;

#endif
