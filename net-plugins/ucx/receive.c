/* Messages as they arrive, and fetching. */
#include "ucx.h"

#include <stdlib.h>
#include <string.h>

static size_t arrival_bytes(bool rendezvous, uint64_t length)
{
    return sizeof(arrival_t) + (rendezvous ? 0 : length);
}

static void arrival_free(net_t *net, struct arrival_list *list, arrival_t *arrival)
{
    TAILQ_REMOVE(list, arrival, list);
    net->held_bytes -= arrival_bytes(arrival->rendezvous, arrival->length);
    free(arrival);
}

/* NULL if the endpoint has failed over it. */
static arrival_t *hold(endpoint_t *endpoint, uint64_t sequence, size_t bytes)
{
    arrival_t *before = TAILQ_LAST(&endpoint->held, arrival_list);

    while (before && before->frame.sequence > sequence)
        before = TAILQ_PREV(before, arrival_list, list);
    if (sequence < endpoint->next_received || (before && before->frame.sequence == sequence)) {
        endpoint_fail_malformed(endpoint);
        return NULL;
    }
    arrival_t *arrival = malloc(bytes);
    if (!arrival) {
        endpoint_fail(endpoint, "out of memory for a message that has arrived");
        return NULL;
    }
    if (before)
        TAILQ_INSERT_AFTER(&endpoint->held, before, arrival, list);
    else
        TAILQ_INSERT_HEAD(&endpoint->held, arrival, list);
    endpoint->net->held_bytes += bytes;
    progress_make_due(endpoint);
    return arrival;
}

ucs_status_t on_message(void *state, const void *frame, size_t frame_bytes, void *data,
                        size_t length, const ucp_am_recv_param_t *about)
{
    net_t *net = state;
    endpoint_t *endpoint = endpoint_addressed(net, frame, frame_bytes);
    bool rendezvous = about->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV;
    /* The sender of a rendezvous takes any other answer to mean that its payload was not wanted. */
    ucs_status_t refusal = rendezvous ? UCS_ERR_CANCELED : UCS_OK;
    message_t message;

    if (!endpoint || !endpoint->connected || endpoint->broken)
        return refusal;
    if (frame_bytes <= offsetof(message_t, header) || frame_bytes > sizeof(message) ||
        frame_bytes % 8 || (!rendezvous && length > MAX_EAGER_BYTES)) {
        endpoint_fail_malformed(endpoint);
        return refusal;
    }
    memcpy(&message, frame, frame_bytes);
    size_t header_bytes = frame_bytes - offsetof(message_t, header);
    if (!rendezvous && net->in_progress && message.sequence == endpoint->next_received &&
        TAILQ_EMPTY(&endpoint->held)) {
        endpoint->next_received++;
        endpoint->done.taken++;
        net->host->net->deliver(endpoint->link, message.header, header_bytes, data, length);
        return UCS_OK;
    }

    arrival_t *arrival = hold(endpoint, message.sequence, arrival_bytes(rendezvous, length));
    if (!arrival)
        return refusal;
    arrival->rendezvous = rendezvous ? data : NULL;
    arrival->length = length;
    arrival->header_bytes = header_bytes;
    memcpy(&arrival->frame, &message, frame_bytes);
    if (rendezvous)
        return UCS_INPROGRESS;
    if (length)
        memcpy(arrival->payload, data, length);
    endpoint->done.taken++;
    return UCS_OK;
}

void receive_hand_over(endpoint_t *endpoint)
{
    const weft_net_host_t *core = endpoint->net->host->net;

    for (arrival_t *arrival = TAILQ_FIRST(&endpoint->held), *next;
         arrival && arrival->frame.sequence == endpoint->next_received; arrival = next) {
        next = TAILQ_NEXT(arrival, list);
        endpoint->next_received++;
        if (!arrival->rendezvous) {
            core->deliver(endpoint->link, arrival->frame.header, arrival->header_bytes,
                          arrival->payload, arrival->length);
            arrival_free(endpoint->net, &endpoint->held, arrival);
            continue;
        }
        TAILQ_REMOVE(&endpoint->held, arrival, list);
        TAILQ_INSERT_TAIL(&endpoint->tickets, arrival, list);
        weft_net_op_t *op =
            core->announce(endpoint->link, arrival->frame.header, arrival->header_bytes,
                           arrival->length, (uintptr_t)arrival);
        if (op && receive_fetch(endpoint, (uintptr_t)arrival, op) == WEFT_OK)
            core->complete(op);
    }
}

static void on_fetched(void *request, ucs_status_t status, size_t length, void *state)
{
    transfer_t *transfer = state;

    (void)request, (void)length;
    transfer_ended(transfer, status, &transfer->endpoint->done.taken);
}

static ucs_status_ptr_t start_fetch(net_t *net, const arrival_t *arrival, weft_net_op_t *op)
{
    ucp_request_param_t params = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK |
                                                  UCP_OP_ATTR_FIELD_USER_DATA |
                                                  UCP_OP_ATTR_FIELD_MEMORY_TYPE,
                                  .cb.recv_am = on_fetched,
                                  .user_data = transfer_of(op),
                                  .memory_type = UCS_MEMORY_TYPE_HOST};

    if (!op->length) {
        ucp_am_data_release(net->worker, arrival->rendezvous);
        return NULL;
    }
    if (op->length == arrival->length)
        return ucp_am_recv_data_nbx(net->worker, arrival->rendezvous, op->buffer, op->length,
                                    &params);
    params.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
    params.datatype = net->copying;
    return ucp_am_recv_data_nbx(net->worker, arrival->rendezvous, op, 1, &params);
}

weft_status_t receive_fetch(endpoint_t *endpoint, uint64_t ticket, weft_net_op_t *op)
{
    arrival_t *arrival = (arrival_t *)(uintptr_t)ticket;
    transfer_t *transfer = transfer_of(op);

    /* The send cannot have completed, since a rendezvous ends only after its fetch has begun. */
    if (endpoint->cause[0])
        return WEFT_PENDING;
    transfer_prepare(transfer, endpoint);
    transfer->announced = arrival->length;
    ucs_status_ptr_t request = start_fetch(endpoint->net, arrival, op);
    arrival_free(endpoint->net, &endpoint->tickets, arrival);
    return transfer_started(transfer, request, &endpoint->done.taken);
}

static void drop(net_t *net, struct arrival_list *list)
{
    for (arrival_t *arrival = TAILQ_FIRST(list), *next; arrival; arrival = next) {
        next = TAILQ_NEXT(arrival, list);
        if (arrival->rendezvous)
            ucp_am_data_release(net->worker, arrival->rendezvous);
        arrival_free(net, list, arrival);
    }
}

void receive_drop_all(endpoint_t *endpoint)
{
    drop(endpoint->net, &endpoint->held);
    drop(endpoint->net, &endpoint->tickets);
}
