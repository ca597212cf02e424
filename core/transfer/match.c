/* Pairs messages with receives, and checks each collective message against the running call. */
#include "base/error.h"
#include "comm/upcalls.h"
#include "comm/verdict.h"
#include "copy.h"
#include "streaming.h"
#include "transfer.h"

#include <stdarg.h>
#include <stdio.h>

static bool is_leg(const transfer_t *transfer)
{
    return match_lane(transfer->header.match) == LANE_RELAY;
}

static PER_CALL void transfer_end(transfer_t *transfer)
{
    weft_coll_message_t *message = transfer->message;
    if (UNLIKELY(transfer->peer->comm->lost_message))
        return;
    if (UNLIKELY(!transfer->request)) {
        if (is_leg(transfer)) {
            transfer->ended = true;
            return;
        }
        LIST_OWNER(transfer, weft_rma_message_t, core)->done = true;
        link_message_ended(transfer->peer);
        return;
    }
    if (!message) {
        bool truncated = transfer->arrived > transfer->op.length;
        request_end(transfer->request, truncated ? WEFT_ERR_TRUNCATED : WEFT_OK);
        return;
    }
    if (transfer->unconsumed)
        message->consume(message, 0, message->buffer, message->bytes);
    message->done = true;
    transfer->peer->comm->coll_transfers--;
}

/* Takes the result of a plugin's `send` or `fetch`. A transfer that failed stays in flight, so that
 * the broken endpoint fails the communicator. */
static PER_CALL void transfer_started(transfer_t *transfer, weft_status_t status)
{
    if (status == WEFT_OK) {
        transfer_end(transfer);
        return;
    }
    transfer->peer->in_flight++;
    if (UNLIKELY(status != WEFT_PENDING))
        endpoint_break(transfer->peer, status, error_text());
}

void transfer_prepare(transfer_t *transfer, const void *buffer, size_t bytes, weft_memory_t memory)
{
    transfer->op.size = sizeof(transfer->op);
    transfer->op.buffer = (void *)buffer;
    transfer->op.length = bytes;
    transfer->op.memory = memory > WEFT_MEMORY_HOST && bytes ? memory : WEFT_MEMORY_HOST;
    transfer->arrived = 0;
    transfer->unconsumed = false;
}

/* Binds a receive to its message. False if the two belong to different calls: the receive then
 * never ends, and a verdict follows. */
static PER_CALL bool transfer_accept(transfer_t *transfer, peer_t *peer, header_t header,
                                     uint64_t length)
{
    const weft_coll_message_t *message = transfer->message;
    if (!message) {
        transfer->peer = peer;
        transfer->arrived = length;
        if (transfer->request) {
            transfer->request->call.peer = peer->rank;
            transfer->request->call.count = length;
        } else if (!is_leg(transfer)) {
            LIST_OWNER(transfer, weft_rma_message_t, core)->bytes = length;
        } else if (length != transfer->op.length) {
            endpoint_break(peer, WEFT_ERR_PLUGIN, "a part of a message has the wrong length");
            return false;
        }
        if (length < transfer->op.length)
            transfer->op.length = length;
        return true;
    }
    if (UNLIKELY(header.signature != transfer->header.signature)) {
        inquiry_suspect_mismatch(peer->comm, peer->rank, match_sequence(header.match));
        return false;
    }
    if (UNLIKELY(length != message->bytes)) {
        verdict_of_lengths(&peer->comm->group, peer->rank, length, message->bytes);
        return false;
    }
    transfer->unconsumed = message->consume && length;
    return true;
}

static PER_CALL void place(weft_net_op_t *op, uint64_t offset, const void *data, size_t bytes)
{
    transfer_t *transfer = (transfer_t *)op;
    weft_coll_message_t *message = transfer->message;
    if (UNLIKELY(offset > op->length || bytes > op->length - offset)) {
        transfer->peer->comm->lost_message = true;
        verdict_raise(transfer->peer->comm, WEFT_ERR_PLUGIN,
                      "net plugin %s placed data past the end of a buffer on %s",
                      transfer->peer->plugin->info.name,
                      rank_label(transfer->peer->comm, transfer->peer->comm->group.rank).text);
    } else if (UNLIKELY(op->memory != WEFT_MEMORY_HOST)) {
        device_copy_for(transfer->peer->comm, (char *)op->buffer + offset, data, bytes);
    } else if (bytes && message && message->consume) {
        message->consume(message, offset, data, bytes);
        transfer->unconsumed = false;
    } else if (UNLIKELY(op->length >= transfer->peer->comm->context->shortest_streamed)) {
        copy_streaming((char *)op->buffer + offset, data, bytes);
    } else if (bytes <= SHORT_COPY_BYTES) {
        copy_short((char *)op->buffer + offset, data, bytes);
    } else {
        copy_bytes((char *)op->buffer + offset, data, bytes);
    }
}

static PER_CALL void transfer_fill(transfer_t *transfer, const void *payload)
{
    place(&transfer->op, 0, payload, transfer->op.length);
    transfer_end(transfer);
}

static transfer_t *first_posted(const list_t *posted, uint64_t match)
{
    LIST_EACH (node, posted) {
        transfer_t *transfer = LIST_OWNER(node, transfer_t, in_queue);
        if (transfer->header.match == match)
            return transfer;
    }
    return NULL;
}

/* Counts a message, and takes the oldest receive that matches it. */
static PER_CALL transfer_t *take_posted(peer_t *peer, uint64_t match, uint64_t length)
{
    lane_t lane = match_lane(match);
    if (lane != LANE_RELAY) {
        peer->stats.messages_received++;
        peer->stats.bytes_received += length;
    }
    transfer_t *transfer = first_posted(&peer->posted[lane], match);
    if (lane == LANE_USER) {
        transfer_t *from_any = first_posted(&peer->comm->posted_any, match);
        if (from_any && (!transfer || from_any->order < transfer->order))
            transfer = from_any;
    }
    if (transfer)
        list_remove(&transfer->in_queue);
    return transfer;
}

static bool needs_relay(const transfer_t *transfer, bool offered)
{
    return offered || (transfer->op.memory != WEFT_MEMORY_HOST && !is_leg(transfer));
}

static PER_CALL bool read_header(peer_t *peer, const void *bytes, size_t count, header_t *header)
{
    if (UNLIKELY(count != sizeof(*header))) {
        endpoint_break(peer, WEFT_ERR_PLUGIN, "a message came with a header of the wrong length");
        return false;
    }
    memcpy(header, bytes, sizeof(*header));
    /* Whatever follows a lost message would be matched to the wrong receive. */
    return peer->trouble == WEFT_OK;
}

/* A message whose payload is still with the plugin or, if `offered`, with the sender. Gives the
 * operation if the plugin is to fetch it now. */
static weft_net_op_t *take_ticket(peer_t *peer, header_t header, uint64_t length, uint64_t ticket,
                                  bool offered)
{
    transfer_t *transfer = take_posted(peer, header.match, length);
    if (!transfer) {
        early_t *early = early_add(peer, header, length, 0);
        if (early) {
            early->announced = true;
            early->offered = offered;
            early->ticket = ticket;
        }
        return NULL;
    }
    if (!transfer_accept(transfer, peer, header, length))
        return NULL;
    if (UNLIKELY(needs_relay(transfer, offered))) {
        relay_receive(transfer, ticket, offered);
        return NULL;
    }
    peer->in_flight++;
    return &transfer->op;
}

static __attribute__((noinline)) void take_offer(peer_t *peer, const void *bytes)
{
    offer_t offer;
    memcpy(&offer, bytes, sizeof(offer));
    if (match_lane(offer.header.match) == LANE_RELAY)
        endpoint_break(peer, WEFT_ERR_PLUGIN, "a part of a message came as an offer");
    if (peer->trouble == WEFT_OK)
        take_ticket(peer, offer.header, offer.length, offer.ticket, true);
}

static void deliver(const weft_net_link_t *link, const void *header_bytes, size_t header_length,
                    const void *payload, uint64_t length)
{
    peer_t *peer = (peer_t *)link;
    header_t header;
    if (UNLIKELY(header_length == sizeof(offer_t) && !length)) {
        take_offer(peer, header_bytes);
        return;
    }
    if (!read_header(peer, header_bytes, header_length, &header))
        return;
    transfer_t *transfer = take_posted(peer, header.match, length);
    if (transfer) {
        if (transfer_accept(transfer, peer, header, length))
            transfer_fill(transfer, payload);
        return;
    }
    early_t *early = early_add(peer, header, length, length);
    if (early && length)
        copy_bytes(early->payload, payload, length);
}

static weft_net_op_t *announce(const weft_net_link_t *link, const void *header_bytes,
                               size_t header_length, uint64_t length, uint64_t ticket)
{
    peer_t *peer = (peer_t *)link;
    header_t header;
    return read_header(peer, header_bytes, header_length, &header)
               ? take_ticket(peer, header, length, ticket, false)
               : NULL;
}

static void complete(weft_net_op_t *op)
{
    transfer_t *transfer = (transfer_t *)op;
    transfer->peer->in_flight--;
    transfer_end(transfer);
}

static void broken(const weft_net_link_t *link, const char *format, ...)
{
    char why[REASON_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof(why), format, arguments);
    va_end(arguments);
    endpoint_break((peer_t *)link, WEFT_ERR_PEER, why);
}

const weft_net_host_t match_net_host = {
    sizeof(weft_net_host_t), deliver, announce, place, complete, broken, endpoint_offer};

PER_CALL void transfer_dispatch(transfer_t *transfer)
{
    peer_t *peer = transfer->peer;
    if (UNLIKELY(needs_relay(transfer, false)))
        relay_send(transfer);
    else
        transfer_started(transfer, peer->plugin->net.send(peer->endpoint, &transfer->op));
}

PER_CALL void transfer_address(transfer_t *transfer, const void *header, size_t header_bytes,
                               const void *buffer, size_t bytes, weft_memory_t memory)
{
    transfer_prepare(transfer, buffer, bytes, memory);
    transfer->op.unattended = (!transfer->request || !transfer->request->attended) &&
                              !transfer->peer->comm->context->thread_asked_for;
    transfer->op.header_bytes = (uint32_t)header_bytes;
    memcpy(transfer->op.header, header, header_bytes);
}

PER_CALL void transfer_route(transfer_t *transfer)
{
    peer_t *peer = transfer->peer;
    if (peer->sendable) {
        transfer_dispatch(transfer);
    } else {
        list_append(&peer->queued, &transfer->in_queue);
        endpoint_request(peer);
    }
}

/* As `deliver`, from device memory to this rank. */
static void deliver_own(peer_t *self, header_t header, const void *payload, uint64_t length)
{
    transfer_t *transfer = take_posted(self, header.match, length);
    const early_t *early = transfer ? NULL : early_add(self, header, length, length);
    if (early) {
        device_copy_for(self->comm, (void *)early->payload, payload, length);
    } else if (transfer && transfer_accept(transfer, self, header, length)) {
        device_copy_for(self->comm, transfer->op.buffer, payload, transfer->op.length);
        transfer_end(transfer);
    }
}

PER_CALL void transfer_send(transfer_t *transfer, const void *buffer, size_t bytes,
                            weft_memory_t memory)
{
    peer_t *peer = transfer->peer;
    transfer_address(transfer, &transfer->header, sizeof(header_t), buffer, bytes, memory);
    peer->stats.messages_sent++;
    peer->stats.bytes_sent += bytes;
    if (peer->sendable || peer->rank != peer->comm->group.rank) {
        transfer_route(transfer);
        return;
    }
    if (transfer->op.memory == WEFT_MEMORY_HOST)
        deliver(&peer->link, &transfer->header, sizeof(header_t), buffer, bytes);
    else
        deliver_own(peer, transfer->header, buffer, bytes);
    transfer_end(transfer);
}

static early_t *find_early(const weft_comm_t *comm, const peer_t *peer, uint64_t match)
{
    lane_t lane = match_lane(match);
    LIST_EACH (node, peer ? &peer->early[lane] : &comm->early[lane]) {
        early_t *early =
            peer ? LIST_OWNER(node, early_t, in_peer) : LIST_OWNER(node, early_t, in_comm);
        if (early->header.match == match)
            return early;
    }
    return NULL;
}

void transfer_redeem(transfer_t *transfer, uint64_t ticket)
{
    peer_t *peer = transfer->peer;
    peer->idle = 0;
    if (UNLIKELY(!peer->has_endpoint || (peer->trouble && peer->trouble != WEFT_ERR_PEER)))
        peer->in_flight++;
    else if (UNLIKELY(!peer->plugin->net.fetch))
        transfer_started(transfer,
                         error_note(WEFT_ERR_PLUGIN, "it announces, but has no fetch slot"));
    else
        transfer_started(transfer, peer->plugin->net.fetch(peer->endpoint, ticket, &transfer->op));
}

PER_CALL void transfer_receive(weft_comm_t *comm, transfer_t *transfer, void *buffer,
                               size_t capacity, weft_memory_t memory)
{
    peer_t *peer = transfer->peer;
    transfer_prepare(transfer, buffer, capacity, memory);
    early_t *early = find_early(comm, peer, transfer->header.match);
    if (!early) {
        transfer->order = comm->post_count++;
        list_append(peer ? &peer->posted[match_lane(transfer->header.match)] : &comm->posted_any,
                    &transfer->in_queue);
        if (UNLIKELY(comm->pausing))
            early_resume(comm, peer);
        return;
    }
    if (transfer_accept(transfer, early->peer, early->header, early->length)) {
        if (!early->announced)
            transfer_fill(transfer, early->payload);
        else if (UNLIKELY(needs_relay(transfer, early->offered)))
            relay_receive(transfer, early->ticket, early->offered);
        else
            transfer_redeem(transfer, early->ticket);
    }
    early_remove(early);
}
