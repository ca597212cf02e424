/* Forming, splitting, shrinking and ending communicators. */
#ifndef WEFT_CORE_LIFECYCLE_H
#define WEFT_CORE_LIFECYCLE_H

#include "comm/notice.h"

/* ---- form.c ---- */

/* Collective, and blocks. Creates the collective plugins, and agrees on which to use. `parent` is
 * what it is being split from, or NULL. */
weft_status_t comm_form(weft_comm_t *comm, const weft_comm_t *parent, double timeout,
                        const char *call);

/* ---- destroy.c ---- */

/* Whether all that has been sent would arrive if the process ended now. */
bool comm_flushed(weft_comm_t *comm);

/* ---- shrink.c ---- */

/* Ends a shrink that is waiting. */
void shrink_interrupt(weft_comm_t *comm);
void shrink_free(weft_comm_t *comm);

/* ---- The handlers of notices, each in the file that sends it ---- */

void on_vote(arrival_t *arrival);
void on_formed(arrival_t *arrival);
void on_shrink_join(arrival_t *arrival);
void on_shrink_ask(arrival_t *arrival);
void on_shrink_passed_over(arrival_t *arrival);
void on_shrink_decision(arrival_t *arrival);

#endif
