/* The sender's half of a message: eager frames, announcements, and what the receiver grants. */
#include "copy.h"
#include "verbs.h"

#include <arpa/inet.h>
#include <stdlib.h>

/* The peer frees a grant when its bytes arrive, which is before this side hears that they have. */
#define MAX_SOURCES (MAX_GRANTS + MAX_LANES * SEND_QUEUE_DEPTH)

static void run_out_of_memory(endpoint_t *endpoint)
{
    endpoint_break(endpoint, "out of memory for the record of a transfer");
}

static bool reserve_ticket(endpoint_t *endpoint)
{
    if (endpoint->free_ticket < endpoint->ticket_count)
        return true;
    uint32_t count = MAX(2 * endpoint->ticket_count, 16);
    ticket_t *tickets = reallocarray(endpoint->tickets, count, sizeof(*tickets));
    if (!tickets) {
        run_out_of_memory(endpoint);
        return false;
    }
    for (uint32_t i = endpoint->ticket_count; i < count; i++)
        tickets[i] = (ticket_t){NULL, i + 1};
    endpoint->tickets = tickets;
    endpoint->ticket_count = count;
    return true;
}

static bool is_eager(const weft_net_op_t *op)
{
    return op->length <= EAGER_BYTES && !is_on_gpu(op->memory);
}

static bool compose_message(endpoint_t *endpoint, weft_net_op_t *op)
{
    bool eager = is_eager(op);
    if (!eager && !reserve_ticket(endpoint))
        return false;
    uint8_t *at =
        frame_compose(endpoint, eager ? FRAME_EAGER : FRAME_ANNOUNCE, (uint8_t)op->header_bytes,
                      op->header_bytes + (eager ? op->length : sizeof(announcement_t)));
    if (!at)
        return false;
    memcpy(at, op->header, op->header_bytes);
    at += op->header_bytes;
    endpoint->net->counts.messages++;
    if (eager) {
        if (op->length)
            copy_bytes(at, op->buffer, op->length);
        endpoint->net->counts.bytes_copied += op->length;
        return true;
    }
    ticket_t *ticket = &endpoint->tickets[endpoint->free_ticket];
    *(announcement_t *)at = (announcement_t){
        op->length, endpoint->free_ticket | (is_on_gpu(op->memory) ? TICKET_ON_GPU : 0)};
    endpoint->free_ticket = ticket->next_free;
    ticket->work = work_of(op);
    ticket->work->granted = ticket->work->moved = 0;
    return true;
}

weft_status_t send_message(void *state, weft_net_op_t *op)
{
    endpoint_t *endpoint = state;
    if (endpoint->broken)
        return endpoint->net->host->fail(WEFT_ERR_PEER, "%s", endpoint->why);
    if (!STAILQ_EMPTY(&endpoint->sends) || !compose_message(endpoint, op)) {
        STAILQ_INSERT_TAIL(&endpoint->sends, work_of(op), in_queue);
        return WEFT_PENDING;
    }
    frames_post(endpoint);
    return is_eager(op) ? WEFT_OK : WEFT_PENDING;
}

void send_queued(endpoint_t *endpoint)
{
    work_t *work;
    while ((work = STAILQ_FIRST(&endpoint->sends)) && compose_message(endpoint, op_of(work))) {
        STAILQ_REMOVE_HEAD(&endpoint->sends, in_queue);
        if (is_eager(op_of(work)))
            endpoint_finish(endpoint, work);
    }
}

/* The lanes by which a source could be written, were it registered on their NICs. */
static uint32_t lanes_with_keys(const endpoint_t *endpoint, const source_t *source)
{
    uint32_t lanes = 0;
    EACH_BIT (i, endpoint->live) {
        const lane_t *lane = &endpoint->lanes[i];
        if (source->grant.paths >> lane->path & 1 &&
            (!source->region || source->region->on[lane->nic->index]))
            lanes |= 1U << i;
    }
    return lanes;
}

static region_t *register_source(endpoint_t *endpoint, const source_t *source)
{
    const weft_net_op_t *op = op_of(source->work);
    uint32_t nics = endpoint_nics_of(endpoint, lanes_with_keys(endpoint, source));
    if (!nics || !region_pays(endpoint->net, op->buffer, source->grant.wanted,
                              is_on_gpu(op->memory) || source->grant.on_gpu))
        return NULL;
    return region_acquire(endpoint->net, op->memory, source->bytes, source->grant.bytes, nics,
                          false);
}

void send_piece_again(endpoint_t *endpoint, piece_t piece)
{
    queued_piece_t *queued = malloc(sizeof(*queued));
    if (!queued) {
        run_out_of_memory(endpoint);
        return;
    }
    queued->piece = piece;
    piece_queue_t *queue = piece.source->region ? &endpoint->to_write : &endpoint->to_copy;
    STAILQ_INSERT_TAIL(queue, queued, in_queue);
}

bool send_accept_grant(endpoint_t *endpoint, const grant_frame_t *grant)
{
    work_t *work =
        grant->ticket < endpoint->ticket_count ? endpoint->tickets[grant->ticket].work : NULL;
    if (!work || grant->wanted > op_of(work)->length ||
        (work->granted && grant->wanted != work->wanted) ||
        grant->bytes > MIN(GRANT_BYTES, grant->wanted - work->granted) ||
        (!grant->bytes && grant->wanted) || endpoint->source_count == MAX_SOURCES)
        return false;
    uint8_t *bytes = (uint8_t *)op_of(work)->buffer + work->granted;
    work->wanted = grant->wanted;
    work->granted += grant->bytes;
    if (work->granted == work->wanted) {
        endpoint->tickets[grant->ticket] = (ticket_t){NULL, endpoint->free_ticket};
        endpoint->free_ticket = (uint32_t)grant->ticket;
    }
    if (!grant->wanted) {
        endpoint_finish(endpoint, work);
        return true;
    }
    source_t *source = malloc(sizeof(*source));
    if (!source) {
        run_out_of_memory(endpoint);
        return true;
    }
    *source = (source_t){*grant, work, bytes, .left = grant->bytes};
    LIST_INSERT_HEAD(&endpoint->sources, source, in_endpoint);
    endpoint->source_count++;
    source->region = register_source(endpoint, source);
    send_piece_again(endpoint, (piece_t){source, 0, grant->bytes});
    /* The NIC can start on this grant while the next is being registered. */
    send_pieces(endpoint);
    return true;
}

static void free_source(endpoint_t *endpoint, source_t *source)
{
    region_release(source->region);
    LIST_REMOVE(source, in_endpoint);
    endpoint->source_count--;
    free(source);
}

void send_piece_done(endpoint_t *endpoint, piece_t piece)
{
    source_t *source = piece.source;
    if ((source->left -= piece.bytes))
        return;
    work_t *work = source->work;
    work->moved += source->grant.bytes;
    free_source(endpoint, source);
    if (work->moved == work->wanted)
        endpoint_finish(endpoint, work);
}

/* Each write has an immediate value, since only a completion on its own NIC shows that it has
 * reached memory. */
static void write_piece(lane_t *lane, piece_t piece)
{
    const source_t *source = piece.source;
    struct ibv_sge buffer = {(uintptr_t)source->bytes + piece.offset, piece.bytes,
                             source->region->on[lane->nic->index]->lkey};
    struct ibv_send_wr request = {
        .sg_list = &buffer,
        .num_sge = 1,
        .opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
        .imm_data = htonl(source->grant.id),
        .wr.rdma = {source->grant.address + piece.offset, source->grant.keys[lane->path]},
    };
    request_t *record = lane_enter(lane, &request, true);
    record->piece = piece;
    record->delivered_before = lane->bytes_delivered;
    if (verbs_hooks.observe)
        record->posted_at = read_clock(CLOCK_MONOTONIC);
    lane_post(lane, &request);
}

static void weigh_lanes(const endpoint_t *endpoint, uint32_t lanes, double weights[MAX_LANES])
{
    bool measured = verbs_hooks.weigh;
    EACH_BIT (i, measured ? lanes : 0)
        measured &= (weights[i] = verbs_hooks.weigh(&endpoint->lanes[i].pace)) > 0;
    EACH_BIT (i, measured ? 0 : lanes)
        weights[i] =
            MIN(endpoint->lanes[i].nic->card.megabits, endpoint->lanes[i].far_card.megabits);
}

static bool try_to_write(endpoint_t *endpoint, uint32_t lanes, piece_t piece)
{
    EACH_BIT (i, lanes)
        if (!lane_room(&endpoint->lanes[i]))
            return false;
    double weights[MAX_LANES] = {0};
    uint32_t shares[MAX_LANES];
    weigh_lanes(endpoint, lanes, weights);
    shares_deal(piece.bytes, lanes, weights, endpoint->owed, shares);
    EACH_BIT (i, lanes) {
        if (shares[i])
            write_piece(&endpoint->lanes[i], (piece_t){piece.source, piece.offset, shares[i]});
        piece.offset += shares[i];
    }
    return true;
}

/* Returns whether all of it has gone. */
static bool try_to_copy(endpoint_t *endpoint, piece_t *piece)
{
    piece_t gone = {piece->source, piece->offset, 0};
    while (piece->bytes) {
        uint32_t bytes = MIN(piece->bytes, EAGER_BYTES);
        data_frame_t *data = frame_compose(endpoint, FRAME_DATA, 0, sizeof(*data) + bytes);
        if (!data)
            break;
        *data = (data_frame_t){piece->source->grant.id, piece->offset};
        if (!is_on_gpu(op_of(piece->source->work)->memory))
            copy_bytes(data + 1, piece->source->bytes + piece->offset, bytes);
        else if (!gpu_copy(endpoint, data + 1, piece->source->bytes + piece->offset, bytes))
            return false;
        piece->offset += bytes;
        piece->bytes -= bytes;
        gone.bytes += bytes;
    }
    endpoint->net->counts.bytes_copied += gone.bytes;
    send_piece_done(endpoint, gone);
    return !piece->bytes;
}

void send_pieces(endpoint_t *endpoint)
{
    queued_piece_t *queued;
    while ((queued = STAILQ_FIRST(&endpoint->to_write))) {
        uint32_t lanes = lanes_with_keys(endpoint, queued->piece.source);
        if (lanes && !try_to_write(endpoint, lanes, queued->piece))
            break;
        STAILQ_REMOVE_HEAD(&endpoint->to_write, in_queue);
        if (lanes)
            free(queued);
        else
            STAILQ_INSERT_TAIL(&endpoint->to_copy, queued, in_queue);
    }
    while ((queued = STAILQ_FIRST(&endpoint->to_copy)) && try_to_copy(endpoint, &queued->piece)) {
        STAILQ_REMOVE_HEAD(&endpoint->to_copy, in_queue);
        free(queued);
    }
}

void send_drop_all(endpoint_t *endpoint)
{
    STAILQ_CONCAT(&endpoint->to_copy, &endpoint->to_write);
    for (queued_piece_t *next, *queued = STAILQ_FIRST(&endpoint->to_copy); queued; queued = next) {
        next = STAILQ_NEXT(queued, in_queue);
        free(queued);
    }
    for (source_t *next, *source = LIST_FIRST(&endpoint->sources); source; source = next) {
        next = LIST_NEXT(source, in_endpoint);
        free_source(endpoint, source);
    }
    free(endpoint->tickets);
}
