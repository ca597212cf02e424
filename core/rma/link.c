/* The life of a link, which follows that of its endpoint; and a carrier's messages on it. */
#include "base/error.h"
#include "rma.h"

#include <stdlib.h>

_Static_assert(sizeof(transfer_t) <= sizeof(((weft_rma_message_t *)0)->core),
               "a carrier's message has room for its transfer");

link_t *link_create(weft_rma_t *rma, int rank)
{
    peer_t *peer = peer_get(rma->channel, rank);
    link_t *link = peer ? calloc(1, sizeof(*link)) : NULL;
    if (!link) {
        verdict_no_memory(rma->comm);
        return NULL;
    }
    link->view = (weft_rma_link_t){sizeof(link->view), peer->link.peer};
    link->rma = rma;
    link->peer = peer;
    link->is_self = rank == rma->view.rank;
    link->limit = NO_LIMIT;
    list_init(&link->in_active);
    list_init(&link->backlog);
    peer->rma_link = link;
    if (!link->is_self)
        endpoint_request(peer);
    return link;
}

void link_free(link_t *link)
{
    if (link)
        free(link->keys);
    free(link);
}

void link_fail(link_t *link, route_t route, weft_status_t status)
{
    weft_comm_t *comm = link->rma->comm;
    verdict_raise(comm, status, "RMA plugin %s failed on %s, with %s: %s",
                  link->plugins[route]->info.name, rank_label(comm, comm->group.rank).text,
                  rank_label(comm, link->peer->rank).text, error_text());
}

static void open_route(link_t *link, route_t route, const plugin_t *plugin)
{
    if (!plugin)
        return;
    link->plugins[route] = plugin;
    weft_status_t status = plugin->rma.link_open(plugin->state, &link->view, &link->states[route]);
    if (status != WEFT_OK) {
        link_fail(link, route, status);
        link->plugins[route] = NULL;
    }
}

void link_connected(peer_t *peer)
{
    weft_rma_t *rma = peer->comm->rma;
    const one_sided_t *one_sided = rma->comm->one_sided;
    link_t *link = link_get(rma, peer->rank);
    if (!link || link->open)
        return;
    link->open = link->due = true;
    link->view.endpoint = peer->endpoint;
    link->native = one_sided_native(one_sided, peer->plugin->info.name);
    open_route(link, ROUTE_NATIVE, link->native < 0 ? NULL : one_sided->natives[link->native]);
    open_route(link, ROUTE_CARRIER, one_sided->carrier);
    link_activate(link);
}

void link_disconnected(peer_t *peer)
{
    link_t *link = peer->rma_link;
    if (!link->open)
        return;
    link->open = false;
    keys_forget_all(link);
    for (route_t route = 0; route < ROUTE_HERE; route++) {
        if (link->plugins[route])
            link->plugins[route]->rma.link_close(link->states[route]);
        link->plugins[route] = NULL;
    }
    for (int lane = 0; lane < LANE_COUNT; lane++)
        list_init(&peer->posted[lane]);
    list_init(&peer->queued);
}

bool link_is_needed(const peer_t *peer)
{
    const link_t *link = peer->rma_link;
    return (link && queue_oldest(link) != NO_LIMIT) || !(peer->departed || (link && link->parted));
}

/* ---- A carrier's services ---- */

void link_message_ended(peer_t *peer)
{
    link_t *link = peer->rma_link;
    link->due = true;
    link_activate(link);
    atomic_store_explicit(&link->rma->direct, false, memory_order_relaxed);
}

static transfer_t *transfer_of(const link_t *link, weft_rma_message_t *message)
{
    transfer_t *transfer = (transfer_t *)message->core;
    message->done = false;
    transfer->peer = link->peer;
    transfer->request = NULL;
    transfer->message = NULL;
    transfer->header = (header_t){.match = message->tag};
    return transfer;
}

/* A message that ends at once is no reason for another call of `progress`. */
static void send_message(const weft_rma_link_t *view, weft_rma_message_t *message)
{
    link_t *link = (link_t *)view;
    bool due = link->due;
    transfer_send(transfer_of(link, message), message->buffer, message->bytes, message->memory);
    link->due = due;
}

static void receive_message(const weft_rma_link_t *view, weft_rma_message_t *message)
{
    const link_t *link = (const link_t *)view;
    transfer_receive(link->peer->comm, transfer_of(link, message), message->buffer, message->bytes,
                     message->memory);
}

const weft_rma_host_t rma_host = {sizeof(rma_host), send_message, receive_message, target_accept};
