/* What the files of this folder share. */
#ifndef WEFT_CORE_RUNTIME_H
#define WEFT_CORE_RUNTIME_H

#include "comm/context.h"

/* ---- routing.c ---- */

/* Handles all events of the control plane. */
void notices_handle(context_t *context);
void notices_expire(context_t *context, double now);
void notices_free(context_t *context);

/* ---- process.c: forks and exit; the lock is not held ---- */

void process_enrol(context_t *context);
void process_withdraw(context_t *context);

/* ---- background.c; the lock is not held ---- */

weft_status_t background_start(context_t *context);
void background_stop(context_t *context);

#endif
