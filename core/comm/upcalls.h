/* Every call from a layer to a higher one; see docs/architecture.md. Any layer may wait, and a wait
 * runs them all. The rest tell a layer of an event beneath it. They are plain functions and not
 * callbacks, so that the path of a small message can be inlined. */
#ifndef WEFT_CORE_UPCALLS_H
#define WEFT_CORE_UPCALLS_H

#include "request.h"

/* ---- runtime/ ---- */

/* One pass over all that can move, and over the timers if they are due. Says whether any did. */
bool context_step(context_t *context);
/* Makes progress until `done`, which is asked at least ten times a second. Other threads get the
 * lock meanwhile. */
void context_wait(context_t *context, bool (*done)(void *), void *argument);
/* Ends the job. The lock is not held. */
void context_destroy(context_t *context);
/* The lock may be held. */
weft_status_t background_start_thread(context_t *context);
/* Gives a new communicator the notices that came before it, and the news of ranks that ended. */
void notices_replay(weft_comm_t *comm);

/* ---- lifecycle/ ---- */

/* Tells the peers, and frees all but what requests need. Drops the user's reference. */
void comm_close(weft_comm_t *comm);
/* It has lost its last reference. */
void comm_free(weft_comm_t *comm);
/* Cancels all transfers and ends all requests, if there is a verdict. Not from inside a plugin. */
void verdict_carry_out(weft_comm_t *comm);
/* The same for each communicator whose verdict is due. */
void verdicts_carry_out(context_t *context);
/* If this rank knows how communicator `comm_id` was shrunk, tells `job_rank`. */
void shrink_share_decision(context_t *context, uint64_t comm_id, int job_rank);

/* ---- rma/ ---- */

/* For a peer of a context's channel. */
void link_connected(peer_t *peer);
void link_disconnected(peer_t *peer);
void link_message_ended(peer_t *peer);
/* Whether the communicator must fail, now that the peer has departed or cannot be reached. */
bool link_is_needed(const peer_t *peer);
bool rma_awaits_signal(const weft_comm_t *channel);

/* ---- failure/ ---- */

/* Has the ranks asked what they are doing, which ends in a verdict. Safe inside a plugin's call. */
void inquiry_suspect_mismatch(weft_comm_t *comm, int suspect, uint64_t sequence);

/* ---- memory/ ---- */

/* Frees a block of an arena. False unless `ptr` starts a block. */
bool arena_release(context_t *context, void *ptr);

/* ---- device/ ---- */

/* The `copy` service for a communicator, which it fails unless it gives true. */
bool device_copy_for(weft_comm_t *comm, void *to, const void *from, size_t bytes);
/* A send from device memory, whose turn has come. */
void relay_send(transfer_t *transfer);
/* A receive has matched an offer; or one into device memory, a message that a plugin announced.
 * Safe inside a plugin's call. */
void relay_receive(transfer_t *transfer, uint64_t ticket, bool offered);
/* The peer's endpoint is closed. Waits for their copies, and ends no transfer. */
void relays_drop(peer_t *peer);
/* As request_finish, once it has put the request into its stream. */
weft_status_t stream_finish(weft_request_t *request, const weft_opts_t *options);
/* The request has ended: lets its streams go on. */
void stream_release(weft_request_t *request);

#endif
