/* What the rest of the core calls of the one-sided operations. */
#ifndef WEFT_CORE_RMA_HOOKS_H
#define WEFT_CORE_RMA_HOOKS_H

#include "comm/peer.h"

extern const weft_rma_host_t rma_host;

/* For a peer of a context's channel. */
void link_connected(peer_t *peer);
void link_disconnected(peer_t *peer);
void link_message_ended(peer_t *peer);
/* Whether the communicator must fail, now that the peer has departed or cannot be reached. */
bool link_is_needed(const peer_t *peer);

/* One pass over the job's contexts. Says whether anything moved. */
bool rma_advance(context_t *context);
/* Before a sleep, which it may limit to polling. Gives false if there is work. */
bool rma_arm(context_t *context, bool *polls);
/* The timers of a context's channel. */
void rma_tick(weft_comm_t *channel, double now, double elapsed);
bool rma_awaits_signal(const weft_comm_t *channel);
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

#endif
