/* Ranks that are no longer there. A death fails the communicator at once. A rank that leaves in
 * order, or a connection that breaks, fails it only when a call turns out to need them. */
#include "comm/upcalls.h"
#include "failure.h"
#include "transfer/transfer.h"

#include <inttypes.h>

/* Data may still be on its way after the news, and a verdict that explains it may be too. */
#define PATIENCE_SECONDS 1.0

void departure_watch(weft_comm_t *comm, int rank)
{
    peer_t *peer = rank == comm->group.rank ? NULL : peer_get(comm, rank);
    if (peer && !peer->watched && !peer->departed) {
        peer->watched = true;
        notice_send_number(comm, rank, NOTICE_WATCH, 0);
    }
}

/* Every known peer is told when this rank leaves. */
void on_watch(arrival_t *arrival)
{
    peer_get(arrival->comm, arrival->rank);
}

int departure_next_present(const weft_comm_t *comm)
{
    int rank = comm->group.rank;
    do
        rank = (rank + 1) % comm->group.ranks;
    while (comm->peers[rank] && comm->peers[rank]->departed);
    return rank;
}

void departure_send(context_t *context, int job_rank, uint64_t comm_id, const answer_t *last_words)
{
    notice_t notice;
    shrink_share_decision(context, comm_id, job_rank);
    notice_begin(&notice, NOTICE_LEFT, comm_id);
    answer_write(&notice.out, last_words);
    notice_send_to(context, job_rank, &notice, -1);
}

/* The verdict goes first, so that no rank blames this one for a failure that it only shared. */
void departure_announce(weft_comm_t *comm)
{
    answer_t last_words;
    answer_describe(comm, comm->called, PARTING_CALLS, &last_words);
    LIST_EACH (node, &comm->known_peers) {
        const peer_t *peer = LIST_OWNER(node, peer_t, in_comm);
        if (peer->departed || peer->rank == comm->group.rank)
            continue;
        if (comm->verdict.status)
            verdict_send(comm, peer->rank);
        departure_send(comm->context, peer->link.peer, comm->id, &last_words);
    }
}

/* NULL if it had departed already. */
static peer_t *mark_departed(weft_comm_t *comm, int rank)
{
    peer_t *peer = peer_get(comm, rank);
    if (!peer || peer->departed)
        return NULL;
    peer->departed = true;
    peer->sendable = false;
    peer_explain(peer, "has destroyed the %s or exited",
                 comm->rma ? "RMA context" : "communicator");
    return peer;
}

void on_left(arrival_t *arrival)
{
    weft_comm_t *comm = arrival->comm;
    answer_t last_words;
    answer_read(&arrival->in, comm->group.ranks, &last_words);
    arrival->in.bad |= last_words.call_count > PARTING_CALLS;
    peer_t *peer = arrival->in.bad ? NULL : mark_departed(comm, arrival->rank);
    if (!peer)
        return;
    peer->last_call_count = last_words.call_count;
    memcpy(peer->last_calls, last_words.calls, sizeof(peer->last_calls));
    if (last_words.completed < comm->first_leaver_completed) {
        comm->first_leaver = arrival->rank;
        comm->first_leaver_completed = last_words.completed;
    }
}

void departure_of_process(weft_comm_t *comm, int rank, const control_event_t *event)
{
    peer_t *peer = mark_departed(comm, rank);
    if (!peer || event->kind == CONTROL_LEFT)
        return;
    peer_explain(peer, "is gone: %s", (const char *)event->data);
    if (event->kind == CONTROL_LOST)
        verdict_of_death(comm, rank, (const char *)event->data);
}

void departure_check_collective(weft_comm_t *comm, uint64_t sequence)
{
    if (sequence <= comm->first_leaver_completed)
        return;
    uint64_t missed = comm->first_leaver_completed + 1;
    const call_t *call = history_find(&comm->history, missed);
    verdict_raise(comm, WEFT_ERR_PEER, "%s destroyed the communicator or exited without doing %s",
                  rank_label(comm, comm->first_leaver).text,
                  (call ? call_label(call) : label_of("collective #%" PRIu64, missed)).text);
}

static bool is_needed(const peer_t *peer)
{
    if (peer->comm->rma)
        return link_is_needed(peer);
    return peer->in_flight || !list_empty(&peer->queued) || !list_empty(&peer->posted[LANE_USER]) ||
           !list_empty(&peer->posted[LANE_COLLECTIVE]) ||
           (!peer->departed && !list_empty(&peer->comm->posted_any));
}

/* A message whose send has ended may rest in the plugin until its receive is posted. */
static bool holds_tickets(const peer_t *peer)
{
    for (lane_t lane = 0; lane < LANE_COUNT; lane++)
        LIST_EACH (node, &peer->early[lane])
            if (LIST_OWNER(node, early_t, in_peer)->announced)
                return true;
    return false;
}

static bool has_drained(peer_t *peer, double elapsed)
{
    uint64_t activity = peer->stats.messages_received;
    peer->idle = activity == peer->seen_activity ? peer->idle + elapsed : 0;
    peer->seen_activity = activity;
    /* A fault on this side has no better explanation on its way. */
    bool own_fault = peer->trouble && peer->trouble != WEFT_ERR_PEER && !peer->departed;
    return peer->idle >= (own_fault ? PATIENCE_SECONDS / 4 : PATIENCE_SECONDS);
}

void departure_check_peers(weft_comm_t *comm, double elapsed)
{
    int drained = 0;
    LIST_EACH (node, &comm->known_peers) {
        peer_t *peer = LIST_OWNER(node, peer_t, in_comm);
        if ((!peer->departed && !peer->trouble) || !has_drained(peer, elapsed))
            continue;
        drained++;
        bool needed = is_needed(peer);
        if (needed || comm->rma || !holds_tickets(peer))
            endpoint_close(peer);
        if (needed)
            verdict_raise(comm, peer->departed ? WEFT_ERR_PEER : peer->trouble, "%s %s",
                          rank_label(comm, peer->rank).text, peer->reason);
    }
    if (drained && drained == comm->group.ranks - 1 &&
        (comm->rma ? rma_awaits_signal(comm) : !list_empty(&comm->posted_any)))
        verdict_raise(comm, WEFT_ERR_PEER,
                      "%s and every other rank that could %s have destroyed the %s or exited",
                      rank_label(comm, (comm->group.rank + 1) % comm->group.ranks).text,
                      comm->rma ? "signal" : "send", comm->rma ? "RMA context" : "communicator");
}
