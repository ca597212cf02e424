/* A link's queue. Orders are cut into pieces, which are posted and retired in order. */
#include "base/error.h"
#include "rma.h"

static bool is_full(const link_t *link)
{
    return link->entered - link->retired == WEFT_RMA_DEPTH;
}

static piece_t *add_piece(link_t *link, const order_t *order, weft_rma_action_t action)
{
    piece_t *piece = &link->queue[link->entered++ % WEFT_RMA_DEPTH];
    piece->remote = piece->local = NULL;
    piece->serial = order->serial;
    piece->request = NULL;
    piece->counter = 0;
    piece->declined = false;
    piece->op.size = sizeof(piece->op);
    piece->op.action = action;
    piece->op.done = false;
    piece->op.local = &piece->op.operand;
    piece->op.memory = WEFT_MEMORY_HOST;
    return piece;
}

static piece_t *enter_data(link_t *link, order_t *order)
{
    piece_t *piece = add_piece(link, order, order->action);
    uint64_t left = order->bytes - order->entered, most = link->rma->comm->one_sided->piece_bytes;
    piece->remote = order->remote;
    piece->op.offset = order->remote_offset + order->entered;
    piece->op.bytes = left < most ? left : most;
    piece->op.operand = order->operand;
    piece->op.compare = order->compare;
    if ((piece->local = order->local)) {
        piece->op.local = order->local->base + order->local_offset + order->entered;
        piece->op.memory = gpu_memory(order->local->gpu);
    }
    order->entered += piece->op.bytes;
    return piece;
}

bool queue_enter(link_t *link, order_t *order, weft_request_t *request)
{
    piece_t *last = NULL;
    while (order->entered < order->bytes) {
        if (is_full(link))
            return false;
        last = enter_data(link, order);
    }
    if (order->signal_value || !last) {
        if (is_full(link))
            return false;
        last = add_piece(link, order, WEFT_RMA_SIGNAL);
        last->remote = order->signal_value ? &link->rma->signals : NULL;
        last->op.offset = (uint64_t)order->signal * sizeof(uint64_t);
        last->op.bytes = sizeof(uint64_t);
        last->op.operand = order->signal_value;
    }
    last->request = request;
    last->counter = order->counter;
    return true;
}

static void enter_backlog(link_t *link)
{
    LIST_EACH (node, &link->backlog) {
        weft_request_t *request = LIST_OWNER(node, weft_request_t, in_rma);
        if (!queue_enter(link, &request->order, request->until_complete ? request : NULL))
            return;
        list_remove(node);
        if (!request->until_complete)
            request_end(request, WEFT_OK);
    }
}

static bool do_here(link_t *link, piece_t *piece)
{
    weft_rma_op_t *op = &piece->op;
    weft_comm_t *comm = link->rma->comm;
    weft_status_t status = WEFT_OK;
    if (piece->remote && op->action <= WEFT_RMA_GET) {
        void *remote = piece->remote->base + op->offset;
        void *to = op->action == WEFT_RMA_PUT ? remote : op->local;
        const void *from = op->action == WEFT_RMA_PUT ? op->local : remote;
        if (!piece->remote->gpu && op->memory == WEFT_MEMORY_HOST)
            memmove(to, from, op->bytes);
        else if (!comm->verdict.status)
            device_copy_for(comm, to, from, op->bytes);
    } else if (piece->remote && !comm->verdict.status) {
        status = target_add_or_swap(piece->remote, op);
    }
    if (status != WEFT_OK)
        verdict_raise(comm, status, "an atomic operation of %s on its own window failed: %s",
                      rank_label(comm, comm->group.rank).text, error_text());
    piece->route = ROUTE_HERE;
    return op->done = !comm->verdict.status;
}

/* A signal follows what is outstanding down the same route, if that keeps order. Otherwise it must
 * wait, which is ROUTE_COUNT. */
static route_t route_for_signal(const link_t *link, route_t best)
{
    uint32_t native = link->outstanding[ROUTE_NATIVE], carried = link->outstanding[ROUTE_CARRIER];
    if (!native)
        return carried ? ROUTE_CARRIER : best;
    bool follows = !carried && best == ROUTE_NATIVE && link->plugins[ROUTE_NATIVE]->traits.ordered;
    return follows ? ROUTE_NATIVE : ROUTE_COUNT;
}

static bool post(link_t *link, piece_t *piece, bool more)
{
    weft_rma_op_t *op = &piece->op;
    if (link->is_self || !piece->remote)
        return do_here(link, piece);
    uint32_t slot = piece->remote->slot;
    const window_key_t *key = slot < link->key_count ? &link->keys[slot] : NULL;
    if (UNLIKELY(!key || key->state != KEY_READY || (key->limit & link->limit) != NO_LIMIT) &&
        !(key = key_pursue(link, piece->remote, piece->serial)))
        return false;

    bool suits =
        key->native && !piece->declined &&
        (op->memory == WEFT_MEMORY_HOST || link->plugins[ROUTE_NATIVE]->traits.takes_device);
    route_t route = suits ? ROUTE_NATIVE : ROUTE_CARRIER;
    if (op->action == WEFT_RMA_SIGNAL && (route = route_for_signal(link, route)) == ROUTE_COUNT)
        return false;
    if (UNLIKELY(!link->plugins[route])) {
        weft_comm_t *comm = link->rma->comm;
        verdict_raise(comm, WEFT_ERR_PLUGIN,
                      "no RMA plugin in use can carry an operation from %s to %s; do not leave "
                      "message out of WEFT_RMA",
                      rank_label(comm, comm->group.rank).text,
                      rank_label(comm, link->peer->rank).text);
        return false;
    }
    op->key = key->native;
    op->window = key->name;
    op->local_window =
        piece->local && route == ROUTE_NATIVE ? &piece->local->views[link->native] : NULL;
    weft_status_t status = link->plugins[route]->rma.post(link->states[route], op, more);
    if (UNLIKELY(status == WEFT_ERR_UNSUPPORTED && route == ROUTE_NATIVE)) {
        piece->declined = true;
        return post(link, piece, more);
    }
    if (UNLIKELY(status != WEFT_OK)) {
        if (status != WEFT_PENDING)
            link_fail(link, route, status);
        return false;
    }
    piece->route = route;
    link->unrung = (link->unrung & ~(1U << route)) | (uint32_t)more << route;
    return true;
}

static void retire(link_t *link, const piece_t *piece)
{
    link->outstanding[piece->route]--;
    counter_raise(link->rma, piece->counter);
    if (UNLIKELY(piece->request)) {
        if (piece->request->old)
            *piece->request->old = piece->op.old;
        request_end(piece->request, WEFT_OK);
    }
}

static void call_progress(link_t *link, route_t route)
{
    const plugin_t *plugin = link->plugins[route];
    link->unrung &= ~(1U << route);
    weft_status_t status =
        plugin && plugin->rma.progress ? plugin->rma.progress(link->states[route]) : WEFT_OK;
    if (UNLIKELY(status != WEFT_OK))
        link_fail(link, route, status);
}

bool queue_advance(link_t *link, bool more)
{
    uint32_t before = link->posted + link->retired;
    for (uint32_t retired = link->retired - 1; retired != link->retired;) {
        retired = link->retired;
        if (UNLIKELY(!list_empty(&link->backlog)))
            enter_backlog(link);
        for (; link->posted != link->entered; link->posted++) {
            piece_t *piece = &link->queue[link->posted % WEFT_RMA_DEPTH];
            if (!post(link, piece, more || link->posted + 1 != link->entered))
                break;
            link->outstanding[piece->route]++;
        }
        while (link->retired != link->posted && link->queue[link->retired % WEFT_RMA_DEPTH].op.done)
            retire(link, &link->queue[link->retired++ % WEFT_RMA_DEPTH]);
        if (link->posted == link->entered && list_empty(&link->backlog))
            break;
    }
    for (route_t route = 0; UNLIKELY(link->unrung) && !more && route < ROUTE_HERE; route++)
        if (link->unrung >> route & 1)
            call_progress(link, route);
    if (link->retired != link->entered)
        link_activate(link);
    return link->posted + link->retired != before;
}

bool queue_progress(link_t *link)
{
    bool moved = link->due;
    link->due = false;
    if (link->outstanding[ROUTE_NATIVE])
        call_progress(link, ROUTE_NATIVE);
    if (moved || link->outstanding[ROUTE_CARRIER])
        call_progress(link, ROUTE_CARRIER);
    moved |= queue_advance(link, false);
    if (UNLIKELY(link->releases_owed))
        keys_release(link);
    if (link->retired == link->entered && !link->due)
        list_remove(&link->in_active);
    return moved;
}

/* There is a backlog only while the queue is full. */
uint64_t queue_oldest(const link_t *link)
{
    return link->retired == link->entered ? NO_LIMIT
                                          : link->queue[link->retired % WEFT_RMA_DEPTH].serial;
}

link_t *queues_laggard(const weft_rma_t *rma, uint64_t serial)
{
    LIST_EACH (node, &rma->active)
        if (queue_oldest(LIST_OWNER(node, link_t, in_active)) <= serial)
            return LIST_OWNER(node, link_t, in_active);
    return NULL;
}

void queue_drop(link_t *link)
{
    link->retired = link->posted = link->entered;
    list_init(&link->backlog);
    list_remove(&link->in_active);
}
