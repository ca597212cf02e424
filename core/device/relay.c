/* The stages of a relay on either side. They run in passes of their own, never inside a net plugin.
 */
#include "relay.h"

#include <stdlib.h>

/* Up to here two copies that are waited for take less time than an offer and its answer. */
#define SHORT_BYTES ((uint64_t)16 << 10)

/* The low bits of an offer's ticket. */
enum {
    HAS_REF = 1,
    BOUNCES = 2,
    TICKET_STEP = 4
};

#define NEXT(function) ((stage_t){(function)})

_Static_assert(SHORT_BYTES >= WEFT_NET_MIN_EAGER, "such sends must not wait for a receive");

/* ---- Legs and copies ---- */

#define LEGS (2 + 2 * PIECES_IN_FLIGHT)

static transfer_t *leg_at(relay_t *relay, int index)
{
    if (index < 2)
        return index ? &relay->second : &relay->first;
    piece_t *piece = &relay->pieces[index / 2 - 1];
    return index % 2 ? &piece->ack : &piece->leg;
}

static void leg_begin(relay_t *relay, transfer_t *leg, leg_kind_t kind)
{
    leg->peer = relay->peer;
    leg->request = NULL;
    leg->message = NULL;
    leg->header =
        (header_t){.match = MATCH_RELAY | (relay->ticket * LEG_KINDS + kind) % MATCH_RELAY};
    leg->ended = false;
    relay->moved = true;
}

void leg_send(relay_t *relay, transfer_t *leg, leg_kind_t kind, const void *buffer, size_t bytes,
              weft_memory_t memory)
{
    leg_begin(relay, leg, kind);
    transfer_address(leg, &leg->header, sizeof(leg->header), buffer, bytes, memory);
    transfer_route(leg);
}

void leg_receive(relay_t *relay, transfer_t *leg, leg_kind_t kind, void *buffer, size_t bytes,
                 weft_memory_t memory)
{
    leg_begin(relay, leg, kind);
    transfer_receive(relay->peer->comm, leg, buffer, bytes, memory);
}

bool relay_goes_direct(const relay_t *relay, uint64_t offset, uint64_t bytes)
{
    const peer_t *peer = relay->peer;
    if (!peer->has_endpoint || peer->trouble || !peer->plugin->net.takes_device)
        return false;
    const char *address = (const char *)relay->transfer->op.buffer + offset;
    const allocation_t *allocation = allocation_at(peer->comm->context, address);
    return allocation && allocation_holds(&allocation->view, address, bytes) &&
           peer->plugin->net.takes_device(peer->endpoint, &allocation->view);
}

static stage_t stuck(relay_t *relay)
{
    (void)relay;
    return NEXT(stuck);
}

static bool succeeded(relay_t *relay, weft_status_t status)
{
    if (status < 0) {
        device_blame(relay->peer->comm, status);
        relay->stage = NEXT(stuck);
    }
    return status == WEFT_OK;
}

bool relay_copy(relay_t *relay, void *to, const void *from, size_t bytes, uint64_t *mark)
{
    const weft_device_vtable_t *calls = relay->gpu->device->calls;
    void *queue = relay->gpu->queues[relay->way];
    relay->moved = true;
    return succeeded(relay, calls->copy(queue, to, from, bytes)) &&
           succeeded(relay, calls->mark(queue, mark));
}

bool relay_has_reached(relay_t *relay, uint64_t mark)
{
    weft_status_t status =
        mark ? relay->gpu->device->calls->reached(relay->gpu->queues[relay->way], mark) : WEFT_OK;
    relay->awaits_device |= status == WEFT_PENDING;
    return succeeded(relay, status) && !streams_overran(relay->peer->comm);
}

/* ---- The life of a relay ---- */

/* NULL if it has failed the communicator. The transfer stays in flight either way. */
static relay_t *relay_create(transfer_t *transfer, way_t way, size_t landing_bytes)
{
    peer_t *peer = transfer->peer;
    devices_t *devices = &peer->comm->context->devices;
    peer->in_flight++;
    relay_t *relay = calloc(1, sizeof(*relay));
    if (!relay || (landing_bytes && !(relay->landing = malloc(landing_bytes)))) {
        free(relay);
        verdict_no_memory(peer->comm);
        return NULL;
    }
    relay->transfer = transfer;
    relay->peer = peer;
    relay->way = way;
    relay->stage = NEXT(stuck);
    for (int i = 0; i < LEGS; i++) {
        list_init(&leg_at(relay, i)->in_queue);
        leg_at(relay, i)->ended = true;
    }
    list_append(&devices->relays, &relay->in_devices);
    devices->active = true;
    if (transfer->op.memory == WEFT_MEMORY_HOST || !transfer->op.length)
        return relay;
    weft_status_t status = gpu_at(peer->comm->context, transfer->op.buffer, &relay->gpu);
    if (status == WEFT_OK && !relay->gpu)
        status = error_note(WEFT_ERR_SYSTEM, "a buffer was freed while a call still used it");
    return succeeded(relay, status) ? relay : NULL;
}

static void relay_free(relay_t *relay)
{
    if (relay->mapped)
        ipc_unmap(&relay->peer->comm->context->job.view, relay->mapped);
    if (relay->slots)
        *relay->slot_pool |= relay->slots;
    list_remove(&relay->in_devices);
    free(relay->landing);
    free(relay);
}

/* The last stage, since the net plugin has the legs until they end. */
static stage_t await_legs(relay_t *relay)
{
    for (int i = 0; i < LEGS; i++)
        if (!leg_at(relay, i)->ended)
            return NEXT(await_legs);
    return NEXT(NULL);
}

/* Says whether anything moved. */
static bool relay_advance(relay_t *relay)
{
    relay->moved = relay->awaits_device = false;
    for (stage_t now; (now = relay->stage).run;) {
        stage_t next = now.run(relay);
        if (next.run == now.run || relay->stage.run == stuck)
            break;
        relay->stage = next;
        relay->moved = true;
    }
    bool moved = relay->moved;
    if (moved || relay->awaits_device)
        relay->peer->idle = 0;
    if (!relay->stage.run) {
        transfer_t *transfer = relay->transfer;
        relay_free(relay);
        match_net_host.complete(&transfer->op);
    }
    return moved;
}

bool relays_advance(context_t *context)
{
    bool moved = false;
    LIST_EACH (node, &context->devices.relays)
        moved |= relay_advance(LIST_OWNER(node, relay_t, in_devices));
    return moved;
}

bool relays_await_device(const context_t *context)
{
    LIST_EACH (node, &context->devices.relays)
        if (LIST_OWNER(node, relay_t, in_devices)->awaits_device)
            return true;
    return false;
}

void relays_drop(peer_t *peer)
{
    context_t *context = peer->comm->context;
    LIST_EACH (node, &context->devices.relays) {
        relay_t *relay = LIST_OWNER(node, relay_t, in_devices);
        if (relay->peer != peer)
            continue;
        if (relay->mapped || relay->slots)
            device_drain(&context->job.view, relay->gpu->device, relay->gpu->queues[relay->way]);
        for (int i = 0; i < LEGS; i++)
            list_remove(&leg_at(relay, i)->in_queue);
        relay_free(relay);
    }
}

/* ---- The sender. `first` is the offer and then the receipt; the first piece's leg is the ref.
 * ---- */

static stage_t send_pieces(relay_t *relay)
{
    return NEXT(pieces_send(relay) ? await_legs : send_pieces);
}

static stage_t await_slots_to_send(relay_t *relay)
{
    return NEXT(pieces_prepare(relay) ? send_pieces : await_slots_to_send);
}

static stage_t send_receipt(relay_t *relay)
{
    leg_send(relay, &relay->first, LEG_RECEIPT, NULL, 0, WEFT_MEMORY_HOST);
    return NEXT(await_legs);
}

static stage_t send_bouncing(relay_t *relay)
{
    return NEXT(bounce_send(relay) ? send_receipt : send_bouncing);
}

static stage_t await_bounce_slots(relay_t *relay)
{
    return NEXT(bounce_prepare(relay) ? send_bouncing : await_bounce_slots);
}

static stage_t await_answer(relay_t *relay)
{
    if (!relay->first.ended || !relay->second.ended || !relay->pieces[0].leg.ended)
        return NEXT(await_answer);
    if (relay->reply.wanted > relay->transfer->op.length) {
        endpoint_break(relay->peer, WEFT_ERR_PLUGIN, "it asked for more than was offered");
        return NEXT(stuck);
    }
    if (!relay->reply.has_mapped)
        return NEXT(await_slots_to_send);
    return NEXT(relay->ticket & BOUNCES ? await_bounce_slots : send_receipt);
}

/* Gives the ticket's bits. With shm left out of WEFT_NET, ranks behave as if they were apart. */
static uint64_t find_ref(relay_t *relay)
{
    const peer_t *peer = relay->peer;
    const weft_net_op_t *op = &relay->transfer->op;
    const weft_job_t *job = &peer->comm->context->job.view;
    if (peer->plugin->probe.reach != WEFT_REACH_LOCAL)
        return 0;
    if (ipc_share(job, peer->link.peer, op->buffer, op->length, &relay->ref))
        return HAS_REF;
    if (bounce_share(relay))
        return HAS_REF | BOUNCES;
    ipc_warn_of_staging(job, "it has no IPC handle, and no memory that has one could be allocated; "
                             "WEFT_LOG=info says more");
    return 0;
}

/* It goes at once, and so keeps its place among the endpoint's messages. */
static void send_first(relay_t *relay, const void *header, size_t header_bytes, size_t bytes)
{
    leg_begin(relay, &relay->first, LEG_REF);
    transfer_address(&relay->first, header, header_bytes, relay->landing, bytes, WEFT_MEMORY_HOST);
    transfer_dispatch(&relay->first);
}

void relay_send(transfer_t *transfer)
{
    const weft_net_op_t *op = &transfer->op;
    peer_t *peer = transfer->peer;
    context_t *context = peer->comm->context;
    bool is_short = op->length <= SHORT_BYTES;
    relay_t *relay = relay_create(transfer, WAY_OUT, is_short ? op->length : 0);
    if (!relay ||
        (is_short && !device_copy_for(peer->comm, relay->landing, op->buffer, op->length))) {
        /* Whatever followed would be matched to this one's receive. */
        endpoint_break(peer, WEFT_ERR_SYSTEM, "a message from GPU memory could not be sent");
        return;
    }
    if (is_short) {
        send_first(relay, &transfer->header, sizeof(transfer->header), op->length);
        relay->stage = NEXT(await_legs);
    } else {
        relay->ticket = TICKET_STEP * ++context->devices.relay_count + find_ref(relay);
        send_first(relay, &(offer_t){transfer->header, op->length, relay->ticket}, sizeof(offer_t),
                   0);
        if (relay->ticket & HAS_REF)
            leg_send(relay, &relay->pieces[0].leg, LEG_REF, &relay->ref, sizeof(relay->ref),
                     WEFT_MEMORY_HOST);
        leg_receive(relay, &relay->second, LEG_ANSWER, &relay->reply, sizeof(relay->reply),
                    WEFT_MEMORY_HOST);
        relay->stage = NEXT(await_answer);
    }
}

/* ---- The receiver of an offer. `first` is the ref and then the receipt. ---- */

static void answer(relay_t *relay)
{
    leg_send(relay, &relay->second, LEG_ANSWER, &relay->reply, sizeof(relay->reply),
             WEFT_MEMORY_HOST);
}

static stage_t receive_pieces(relay_t *relay)
{
    return NEXT(pieces_receive(relay) ? await_legs : receive_pieces);
}

static stage_t await_slots_to_receive(relay_t *relay)
{
    if (!pieces_prepare(relay))
        return NEXT(await_slots_to_receive);
    answer(relay);
    return NEXT(receive_pieces);
}

static stage_t await_copy(relay_t *relay)
{
    if (!relay_has_reached(relay, relay->mark))
        return NEXT(await_copy);
    answer(relay);
    return NEXT(await_legs);
}

static stage_t receive_bouncing(relay_t *relay)
{
    return NEXT(bounce_receive(relay) ? await_legs : receive_bouncing);
}

static stage_t await_ref(relay_t *relay)
{
    const peer_t *peer = relay->peer;
    const weft_net_op_t *op = &relay->transfer->op;
    if (!relay->first.ended)
        return NEXT(await_ref);
    bool bounces = relay->ticket & BOUNCES;
    if (!relay->gpu || !peer->link.same_host ||
        !(relay->mapped = ipc_map(&peer->comm->context->job.view, peer->link.peer, &relay->ref,
                                  bounces ? bounce_bytes : op->length, relay->gpu->device)))
        return NEXT(await_slots_to_receive);
    relay->reply.has_mapped = true;
    leg_receive(relay, &relay->first, LEG_RECEIPT, NULL, 0, WEFT_MEMORY_HOST);
    if (bounces) {
        bounce_prepare(relay);
        answer(relay);
        return NEXT(receive_bouncing);
    }
    relay_copy(relay, op->buffer, relay->mapped, op->length, &relay->mark);
    return NEXT(await_copy);
}

static stage_t take_offer(relay_t *relay)
{
    relay->reply.wanted = relay->transfer->op.length;
    if (!(relay->ticket & HAS_REF))
        return NEXT(await_slots_to_receive);
    leg_receive(relay, &relay->first, LEG_REF, &relay->ref, sizeof(relay->ref), WEFT_MEMORY_HOST);
    return NEXT(await_ref);
}

/* ---- The receiver of a message from host memory, which can only be fetched whole ---- */

static stage_t unload(relay_t *relay)
{
    const weft_net_op_t *op = &relay->transfer->op;
    if (!relay->first.ended)
        return NEXT(unload);
    size_t left = relay->landing ? op->length - relay->ended : 0;
    size_t bytes = left < SLOT_BYTES ? left : SLOT_BYTES;
    if (bytes && !device_copy_for(relay->peer->comm, (char *)op->buffer + relay->ended,
                                  relay->landing + relay->ended, bytes))
        return NEXT(stuck);
    relay->ended += bytes;
    relay->moved = true;
    return NEXT(bytes == left ? NULL : unload);
}

static stage_t fetch_whole(relay_t *relay)
{
    const weft_net_op_t *op = &relay->transfer->op;
    bool direct = op->length && relay_goes_direct(relay, 0, op->length);
    if (op->length && !direct && !(relay->landing = malloc(op->length))) {
        verdict_no_memory(relay->peer->comm);
        return NEXT(stuck);
    }
    leg_begin(relay, &relay->first, LEG_PIECE);
    transfer_prepare(&relay->first, direct ? op->buffer : relay->landing, op->length,
                     direct ? op->memory : WEFT_MEMORY_HOST);
    transfer_redeem(&relay->first, relay->ticket);
    return NEXT(unload);
}

void relay_receive(transfer_t *transfer, uint64_t ticket, bool offered)
{
    relay_t *relay = relay_create(transfer, WAY_IN, 0);
    transfer->peer->idle = 0;
    if (relay) {
        relay->ticket = ticket;
        relay->stage = NEXT(offered ? take_offer : fetch_whole);
    }
}
