/* The public calls that only look at a communicator. */
#include "base/error.h"
#include "base/text.h"
#include "clock.h"
#include "comm/verdict.h"
#include "device/hooks.h"
#include "transfer/transfer.h"

#include <string.h>

static bool has_rank(const weft_comm_t *comm, int rank)
{
    return comm && rank >= 0 && rank < comm->group.ranks;
}

int weft_comm_rank(const weft_comm_t *comm)
{
    return comm ? comm->group.rank : -1;
}

int weft_comm_size(const weft_comm_t *comm)
{
    return comm ? comm->group.ranks : 0;
}

int weft_comm_job_rank(const weft_comm_t *comm, int peer)
{
    return has_rank(comm, peer) ? comm->group.job_rank[peer] : -1;
}

const char *weft_comm_net(const weft_comm_t *comm, int peer)
{
    if (!has_rank(comm, peer) || comm_enter((weft_comm_t *)comm, "weft_comm_net") != WEFT_OK)
        return NULL;
    const char *name = endpoint_net_name(comm, peer);
    comm_exit((weft_comm_t *)comm, WEFT_OK);
    return name;
}

weft_status_t weft_comm_check(weft_comm_t *comm)
{
    weft_status_t status = comm_enter(comm, "check");
    if (status != WEFT_OK)
        return status;
    bool failed = streams_overran(comm) || comm->verdict.status;
    return comm_exit(comm, failed ? verdict_report(comm, "check") : WEFT_OK);
}

/* Fills a struct of the caller's, which may be older and shorter than ours, or newer and longer. */
static weft_status_t hand_over(const char *call, void *theirs, const void *ours, size_t our_size)
{
    size_t size = theirs ? *(const size_t *)theirs : 0;
    if (!sized_is_plausible(size))
        return error_set(WEFT_ERR_INVALID, "%s needs a struct whose `size` is set to its sizeof",
                         call);
    memset(theirs, 0, size);
    memcpy(theirs, ours, size < our_size ? size : our_size);
    *(size_t *)theirs = size;
    return WEFT_OK;
}

weft_status_t weft_comm_history(const weft_comm_t *viewed, size_t back, weft_record_t *record)
{
    weft_comm_t *comm = (weft_comm_t *)viewed;
    weft_status_t status = comm_enter(comm, __func__);
    if (status != WEFT_OK)
        return status;
    history_t *history = &comm->history;
    if (back >= history->count || back >= WEFT_HISTORY_LENGTH)
        return comm_exit(comm, error_set(WEFT_ERR_INVALID,
                                         "the call %zu before the latest is not on record, which "
                                         "holds the last %d at most",
                                         back, WEFT_HISTORY_LENGTH));
    weft_record_t ours =
        history_record(history_at(history, history->count - 1 - back), clock_now());
    return comm_exit(comm, hand_over(__func__, record, &ours, sizeof(ours)));
}

static weft_status_t refuse_peer(const weft_comm_t *comm, const char *call, int peer)
{
    return error_set(WEFT_ERR_INVALID,
                     "%s was given peer %d, but the communicator's ranks are 0 to %d", call, peer,
                     comm->group.ranks - 1);
}

static void list_devices(const peer_t *peer, char *text, size_t capacity)
{
    const char *(*name_at)(void *, int) = peer->plugin->net.device_name, *name;
    if (!name_at) {
        text_append(text, capacity, "", "%s", peer->plugin->probe.devices);
        return;
    }
    for (int index = 0; (name = name_at(peer->endpoint, index)); index++) {
        int first = 0;
        while (strcmp(name_at(peer->endpoint, first), name) != 0)
            first++;
        if (first == index)
            text_append(text, capacity, "\n", "%s", name);
    }
}

weft_status_t weft_comm_route(const weft_comm_t *viewed, int peer, weft_route_t *route)
{
    weft_comm_t *comm = (weft_comm_t *)viewed;
    weft_status_t status = comm_enter(comm, __func__);
    if (status != WEFT_OK)
        return status;
    if (!has_rank(comm, peer))
        return comm_exit(comm, refuse_peer(comm, __func__, peer));
    weft_route_t ours = {.host_name = context_host_name(comm->context, comm->group.job_rank[peer]),
                         .host = comm->group.host_of[peer]};
    if (comm->peers[peer] && comm->peers[peer]->connected)
        list_devices(comm->peers[peer], ours.devices, sizeof(ours.devices));
    return comm_exit(comm, hand_over(__func__, route, &ours, sizeof(ours)));
}

weft_status_t weft_comm_peer_stats(const weft_comm_t *viewed, int peer, weft_peer_stats_t *stats)
{
    weft_comm_t *comm = (weft_comm_t *)viewed;
    weft_status_t status = comm_enter(comm, __func__);
    if (status != WEFT_OK)
        return status;
    if (!has_rank(comm, peer))
        return comm_exit(comm, refuse_peer(comm, __func__, peer));
    weft_peer_stats_t ours = comm->peers[peer] ? comm->peers[peer]->stats : (weft_peer_stats_t){0};
    return comm_exit(comm, hand_over(__func__, stats, &ours, sizeof(ours)));
}

weft_status_t weft_comm_stats(const weft_comm_t *viewed, weft_stats_t *stats)
{
    weft_comm_t *comm = (weft_comm_t *)viewed;
    weft_status_t status = comm_enter(comm, __func__);
    if (status != WEFT_OK)
        return status;
    weft_stats_t ours = {0};
    LIST_EACH (node, &comm->known_peers)
        ours.endpoints += LIST_OWNER(node, peer_t, in_comm)->has_endpoint;
    control_count(comm->context->control, &ours.control_links, &ours.store_requests);
    return comm_exit(comm, hand_over(__func__, stats, &ours, sizeof(ours)));
}
