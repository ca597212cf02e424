/* Connects two members on first use. Each side offers its handle for the best plugin, and says when
 * it has connected. A side that fails offers the next plugin, and the other follows. */
#include "base/error.h"
#include "comm/upcalls.h"
#include "comm/verdict.h"
#include "transfer.h"

#include <stdlib.h>

/* The first plugin from `from` on that reaches `rank`; the number of plugins if none does. */
static int next_plugin(const weft_comm_t *comm, int rank, int from)
{
    const plugin_list_t *nets = &comm->context->job.nets;
    const int *host_of = comm->group.host_of;
    uint32_t reach =
        host_of[rank] == host_of[comm->group.rank] ? WEFT_REACH_LOCAL : WEFT_REACH_REMOTE;
    while (from < nets->count && !(nets->at[from]->probe.reach & reach))
        from++;
    return from;
}

const plugin_t *endpoint_first_net(const weft_comm_t *comm, int rank)
{
    const plugin_list_t *nets = &comm->context->job.nets;
    int index = next_plugin(comm, rank, 0);
    return index < nets->count ? nets->at[index] : NULL;
}

const char *endpoint_net_name(const weft_comm_t *comm, int rank)
{
    if (rank == comm->group.rank)
        return "self";
    if (comm->peers[rank] && comm->peers[rank]->plugin)
        return comm->peers[rank]->plugin->info.name;
    const plugin_t *first = endpoint_first_net(comm, rank);
    return first ? first->info.name : "none";
}

static void stop_connecting(peer_t *peer)
{
    list_remove(&peer->in_connecting);
    free(peer->handle);
    peer->handle = NULL;
}

void endpoint_close(peer_t *peer)
{
    stop_connecting(peer);
    peer->sendable = peer->connected = peer->connected_there = false;
    bool had_endpoint = peer->has_endpoint;
    if (had_endpoint) {
        peer->has_endpoint = false;
        peer->plugin->net.endpoint_close(peer->endpoint);
        peer->comm->context->endpoints[peer->net]--;
    }
    relays_drop(peer);
    if (had_endpoint && peer->rma_link)
        link_disconnected(peer);
}

void endpoint_break(peer_t *peer, weft_status_t status, const char *why)
{
    const weft_comm_t *comm = peer->comm;
    if (peer->trouble)
        return;
    peer->trouble = status < 0 ? status : WEFT_ERR_PLUGIN;
    peer->sendable = false;
    if (!peer->departed)
        peer_explain(peer, "cannot be reached from %s through net plugin %s: %s",
                     rank_label(comm, comm->group.rank).text, peer->plugin->info.name, why);
}

void endpoint_update(peer_t *peer)
{
    peer->sendable = peer->connected && peer->connected_there && !peer->paused_here &&
                     !peer->trouble && !peer->departed;
    if (peer->sendable && peer->comm->rma)
        link_connected(peer);
    while (peer->sendable && !list_empty(&peer->queued)) {
        transfer_t *transfer = LIST_OWNER(peer->queued.next, transfer_t, in_queue);
        list_remove(&transfer->in_queue);
        transfer_dispatch(transfer);
    }
}

void endpoint_offer(const weft_net_link_t *link, const void *handle, size_t handle_bytes)
{
    const peer_t *peer = (const peer_t *)link;
    if (handle_bytes > WEFT_NET_MAX_HANDLE) {
        verdict_raise(peer->comm, WEFT_ERR_PLUGIN,
                      "net plugin %s offered a handle of %zu bytes, and the limit is %d",
                      peer->plugin->info.name, handle_bytes, WEFT_NET_MAX_HANDLE);
        return;
    }
    notice_t notice;
    notice_begin(&notice, NOTICE_OFFER, peer->comm->id);
    wire_put_u32(&notice.out, (uint32_t)peer->net);
    wire_put(&notice.out, handle, handle_bytes);
    notice_send(peer->comm, peer->rank, &notice);
}

static weft_status_t offer(peer_t *peer, int index)
{
    context_t *context = peer->comm->context;
    endpoint_close(peer);
    peer->net = index;
    peer->plugin = context->job.nets.at[index];
    peer->trouble = WEFT_OK;

    uint8_t handle[WEFT_NET_MAX_HANDLE];
    size_t bytes = 0;
    weft_status_t status = peer->plugin->net.endpoint_open(peer->plugin->state, &peer->link,
                                                           &peer->endpoint, handle, &bytes);
    if (status != WEFT_OK)
        return status;
    peer->has_endpoint = true;
    context->endpoints[index]++;
    if (bytes > sizeof(handle))
        return error_note(WEFT_ERR_PLUGIN, "its handle of %zu bytes is too long", bytes);
    endpoint_offer(&peer->link, handle, bytes);
    return WEFT_OK;
}

/* Moves on from a plugin that has just failed with `status`, for as long as they do. */
static void fall_back(peer_t *peer, weft_status_t status)
{
    const job_t *job = &peer->comm->context->job;
    while (status != WEFT_OK) {
        int next = next_plugin(peer->comm, peer->rank, peer->net + 1);
        if (next == job->nets.count || peer->departed || peer->comm->verdict.status) {
            endpoint_close(peer);
            endpoint_break(peer, status, error_text());
            return;
        }
        job_log(&job->view, WEFT_LOG_WARN,
                "net plugin %s could not connect two ranks, so they use the slower %s: %s",
                peer->plugin->info.name, job->nets.at[next]->info.name, error_text());
        status = offer(peer, next);
    }
}

static void open_from(peer_t *peer, int from)
{
    weft_comm_t *comm = peer->comm;
    int index = next_plugin(comm, peer->rank, from);
    if (index < comm->context->job.nets.count)
        fall_back(peer, offer(peer, index));
    else
        verdict_raise(comm, WEFT_ERR_UNSUPPORTED,
                      "no net plugin in use reaches %s from %s; add socket to WEFT_NET",
                      rank_label(comm, peer->rank).text, rank_label(comm, comm->group.rank).text);
}

void endpoint_request(peer_t *peer)
{
    if (peer->net < 0 && !peer->departed)
        open_from(peer, 0);
}

void on_offer(arrival_t *arrival)
{
    weft_comm_t *comm = arrival->comm;
    int index = wire_get_index(&arrival->in, comm->context->job.nets.count);
    size_t bytes = arrival->in.left;
    arrival->in.bad |= bytes > WEFT_NET_MAX_HANDLE;
    if (arrival->in.bad || comm->status)
        return;
    peer_t *peer = peer_get(comm, arrival->rank);
    /* A side that has seen both connect may have sent messages, and cannot start again. */
    if (!peer || peer->departed || (peer->connected && peer->connected_there))
        return;
    if (index > peer->net)
        open_from(peer, index);
    if (index != peer->net || !peer->has_endpoint || peer->connected)
        return;
    stop_connecting(peer);
    peer->handle = malloc(bytes + 1);
    if (!peer->handle) {
        verdict_no_memory(comm);
        return;
    }
    wire_get(&arrival->in, peer->handle, bytes);
    peer->handle_bytes = bytes;
    list_append(&comm->context->connecting, &peer->in_connecting);
}

void on_connected(arrival_t *arrival)
{
    uint64_t index = wire_get_u64(&arrival->in);
    peer_t *peer = arrival->comm->peers[arrival->rank];
    if (!arrival->in.bad && peer && peer->has_endpoint && index == (uint64_t)peer->net) {
        peer->connected_there = true;
        endpoint_update(peer);
    }
}

static bool try_to_connect(peer_t *peer)
{
    weft_status_t status =
        peer->plugin->net.endpoint_connect(peer->endpoint, peer->handle, peer->handle_bytes);
    if (status == WEFT_PENDING)
        return false;
    stop_connecting(peer);
    if (status != WEFT_OK) {
        fall_back(peer, status);
        return true;
    }
    job_log(&peer->comm->context->job.view, WEFT_LOG_DEBUG, "connected to job rank %d through %s",
            peer->link.peer, peer->plugin->info.name);
    peer->connected = true;
    notice_send_number(peer->comm, peer->rank, NOTICE_CONNECTED, (uint64_t)peer->net);
    endpoint_update(peer);
    return true;
}

bool endpoints_connect(context_t *context)
{
    bool moved = false;
    LIST_EACH (node, &context->connecting)
        moved |= try_to_connect(LIST_OWNER(node, peer_t, in_connecting));
    return moved;
}
