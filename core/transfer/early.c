/* Keeps messages that come before their receives, in pooled memory and within a budget. */
#include "comm/verdict.h"
#include "transfer.h"

#include <stdlib.h>

#define SMALLEST_BLOCK 128
#define LARGEST_BLOCK ((size_t)SMALLEST_BLOCK << (CONTEXT_POOL_CLASSES - 1))
#define SPARE_BYTES ((size_t)4 << 20)

/* Past the budget, each peer that has more than its share here is asked to hold its messages. */
#define BUDGET_BYTES ((size_t)64 << 20)
#define SHARE_BYTES ((size_t)256 << 10)

static int class_of(size_t bytes)
{
    return bytes <= SMALLEST_BLOCK ? 0 : 64 - __builtin_clzll((bytes - 1) / SMALLEST_BLOCK);
}

static early_t *block_take(context_t *context, size_t bytes)
{
    if (bytes <= LARGEST_BLOCK) {
        list_t *spares = &context->spare_messages[class_of(bytes)];
        bytes = (size_t)SMALLEST_BLOCK << class_of(bytes);
        if (!list_empty(spares)) {
            early_t *early = LIST_OWNER(spares->previous, early_t, in_comm);
            list_remove(&early->in_comm);
            context->spare_bytes -= bytes;
            return early;
        }
    }
    early_t *early = malloc(bytes);
    if (early)
        early->capacity = bytes;
    return early;
}

static void block_give(context_t *context, early_t *early)
{
    if (early->capacity > LARGEST_BLOCK || context->spare_bytes >= SPARE_BYTES) {
        free(early);
        return;
    }
    context->spare_bytes += early->capacity;
    list_append(&context->spare_messages[class_of(early->capacity)], &early->in_comm);
}

void early_free_spares(context_t *context)
{
    for (int i = 0; i < CONTEXT_POOL_CLASSES; i++)
        LIST_EACH (node, &context->spare_messages[i])
            free(LIST_OWNER(node, early_t, in_comm));
}

static void set_paused(peer_t *peer, bool paused)
{
    if (peer->paused_there == paused)
        return;
    peer->paused_there = paused;
    peer->comm->pausing += paused ? 1 : -1;
    notice_send_number(peer->comm, peer->rank, NOTICE_PAUSE, paused);
}

void on_pause(arrival_t *arrival)
{
    bool paused = wire_get_u64(&arrival->in);
    peer_t *peer = arrival->comm->peers[arrival->rank];
    if (peer && !arrival->in.bad) {
        peer->paused_here = paused;
        endpoint_update(peer);
    }
}

static bool is_awaited(const peer_t *peer)
{
    return !list_empty(&peer->posted[LANE_USER]) || !list_empty(&peer->posted[LANE_COLLECTIVE]) ||
           !list_empty(&peer->posted[LANE_RELAY]) || !list_empty(&peer->comm->posted_any);
}

early_t *early_add(peer_t *peer, header_t header, uint64_t length, size_t payload_bytes)
{
    weft_comm_t *comm = peer->comm;
    early_t *early = payload_bytes <= PTRDIFF_MAX - sizeof(early_t)
                         ? block_take(comm->context, sizeof(early_t) + payload_bytes)
                         : NULL;
    if (!early) {
        comm->lost_message = true;
        verdict_no_memory(comm);
        return NULL;
    }
    early->peer = peer;
    early->header = header;
    early->length = length;
    early->announced = early->offered = false;
    list_append(&peer->early[match_lane(header.match)], &early->in_peer);
    list_append(&comm->early[match_lane(header.match)], &early->in_comm);
    peer->early_bytes += early->capacity;
    comm->early_bytes += early->capacity;
    if (UNLIKELY(comm->early_bytes > BUDGET_BYTES) && peer->early_bytes > SHARE_BYTES &&
        peer->rank != comm->group.rank && !is_awaited(peer))
        set_paused(peer, true);
    return early;
}

void early_remove(early_t *early)
{
    peer_t *peer = early->peer;
    weft_comm_t *comm = peer->comm;
    list_remove(&early->in_peer);
    list_remove(&early->in_comm);
    peer->early_bytes -= early->capacity;
    comm->early_bytes -= early->capacity;
    block_give(comm->context, early);
    if (UNLIKELY(peer->paused_there) &&
        (comm->early_bytes < BUDGET_BYTES / 2 || peer->early_bytes < SHARE_BYTES / 2))
        set_paused(peer, false);
}

void early_resume(weft_comm_t *comm, peer_t *peer)
{
    if (peer) {
        set_paused(peer, false);
        return;
    }
    LIST_EACH (node, &comm->known_peers)
        set_paused(LIST_OWNER(node, peer_t, in_comm), false);
}
