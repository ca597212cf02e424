#include "comm/verdict.h"
#include "transfer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void forget_transfers(peer_t *peer)
{
    list_init(&peer->queued);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        list_init(&peer->posted[lane]);
    peer->in_flight = 0;
}

peer_t *peer_create(weft_comm_t *comm, int rank)
{
    const weft_group_t *group = &comm->group;
    peer_t *peer = malloc(sizeof(*peer));
    if (!peer) {
        verdict_no_memory(comm);
        return NULL;
    }
    *peer = (peer_t){
        .link = {.size = sizeof(peer->link),
                 .peer = group->job_rank[rank],
                 .channel = comm->channel,
                 .same_host = group->host_of[rank] == group->host_of[group->rank],
                 .leads = group->rank < rank,
                 .context = comm->rma_number},
        .comm = comm,
        .rank = rank,
        .net = -1,
        .stats.size = sizeof(peer->stats),
    };
    forget_transfers(peer);
    list_init(&peer->in_connecting);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        list_init(&peer->early[lane]);
    list_append(&comm->known_peers, &peer->in_comm);
    return comm->peers[rank] = peer;
}

void peer_explain(peer_t *peer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(peer->reason, sizeof(peer->reason), format, arguments);
    va_end(arguments);
    peer->idle = 0;
}

void peers_disconnect(weft_comm_t *comm)
{
    LIST_EACH (node, &comm->known_peers) {
        peer_t *peer = LIST_OWNER(node, peer_t, in_comm);
        endpoint_close(peer);
        forget_transfers(peer);
        peer->paused_there = false;
    }
    list_init(&comm->posted_any);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        LIST_EACH (node, &comm->early[lane])
            early_remove(LIST_OWNER(node, early_t, in_comm));
}
