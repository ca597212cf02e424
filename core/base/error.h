/* The calling thread's last error. */
#ifndef WEFT_CORE_ERROR_H
#define WEFT_CORE_ERROR_H

#include <stdarg.h>
#include <weft/plugin/plugin.h>

#define ERROR_BYTES 1024

/* Records the reason and returns `status`. Write no full stop: weft_last_error() adds it. %m is
 * allowed, and so is error_text() as an argument. errno is kept. */
weft_status_t error_set(weft_status_t status, const char *format, ...) WEFT_PRINTF(2)
    __attribute__((cold));
/* Records the reason for error_text() alone: for a failure that the user's call may survive. */
weft_status_t error_note(weft_status_t status, const char *format, ...) WEFT_PRINTF(2);
/* The reason as it was recorded, for use inside another message. */
const char *error_text(void);
/* Forgets it, so that a plugin that fails without a reason does not inherit an old one. */
void error_clear(void);

#endif
