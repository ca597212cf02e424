/* What the rest of the core calls of the one-sided operations. */
#ifndef WEFT_CORE_RMA_HOOKS_H
#define WEFT_CORE_RMA_HOOKS_H

#include "comm/notice.h"

extern const weft_rma_host_t rma_host;

/* One pass over the job's contexts. Says whether anything moved. */
bool rma_advance(context_t *context);
/* Before a sleep, which it may limit to polling. Gives false if there is work. */
bool rma_arm(context_t *context, bool *polls);
/* The timers of a context's channel. */
void rma_tick(weft_comm_t *channel, double now, double elapsed);
/* Whether operations of this rank still wait for something. */
bool rma_is_busy(const context_t *context);

/* The communicator has failed: drops all that its contexts were doing. */
void rma_cancel(weft_comm_t *comm);
/* Closes its contexts and windows in order, which may wait for peers. */
weft_status_t rma_finish(weft_comm_t *comm);
/* NULL is ignored. */
void one_sided_free(struct one_sided *one_sided);
void link_free(struct link *link);
/* At the end of the job. */
void rma_plugins_close(context_t *context);

/* ---- The handlers of notices, each in the file that sends it ---- */

void on_key_wanted(arrival_t *arrival);
void on_key(arrival_t *arrival);
void on_key_revoked(arrival_t *arrival);
void on_key_released(arrival_t *arrival);

#endif
