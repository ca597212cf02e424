/* The life of an endpoint. */
#include "socket.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

_Static_assert(sizeof(handle_t) <= WEFT_NET_MAX_HANDLE, "the core must have room for it");

static endpoint_t *endpoint_create(net_t *net, const weft_net_link_t *link, const handle_t *own)
{
    endpoint_t *endpoint = malloc(sizeof(*endpoint));
    if (!endpoint)
        return NULL;
    *endpoint = (endpoint_t){
        .net = net, .link = link, .timeout_ms = own->timeout_ms, .credit = CREDIT_BYTES};
    memcpy(endpoint->hello, own->hello, TOKEN_BYTES);
    memcpy(endpoint->welcome, own->welcome, TOKEN_BYTES);
    TAILQ_INIT(&endpoint->lanes);
    STAILQ_INIT(&endpoint->ordered);
    STAILQ_INIT(&endpoint->bulk);
    STAILQ_INIT(&endpoint->finished);
    TAILQ_INIT(&endpoint->offers);
    TAILQ_INIT(&endpoint->expecting);
    TAILQ_INIT(&endpoint->resting);
    STAILQ_INIT(&endpoint->pulls);
    TAILQ_INSERT_TAIL(&net->endpoints, endpoint, list);
    net->endpoint_count++;
    net->awaited += !link->leads;
    return endpoint;
}

weft_status_t endpoint_open(void *state, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes)
{
    net_t *net = state;

    weft_status_t status = net_prepare(net);
    if (status == WEFT_OK && !link->leads)
        status = listener_open(net);
    if (status != WEFT_OK)
        return status;

    handle_t own = net->handle;
    if (link->leads)
        own.port = 0;
    else if (getentropy(own.hello, TOKEN_BYTES) != 0 || getentropy(own.welcome, TOKEN_BYTES) != 0)
        return net_fail(net, "draw a random token");
    endpoint_t *endpoint = endpoint_create(net, link, &own);
    if (!endpoint)
        return net_fail(net, "make an endpoint");
    memcpy(handle, &own, sizeof(own));
    *handle_bytes = sizeof(own);
    *opened = endpoint;
    return WEFT_OK;
}

static bool handle_read(const void *bytes, size_t count, bool listens, handle_t *handle)
{
    if (count != sizeof(*handle))
        return false;
    memcpy(handle, bytes, sizeof(*handle));
    return handle->version == PROTOCOL_VERSION && (handle->port != 0) == listens &&
           handle->connections >= 1 && handle->connections <= MAX_CONNECTIONS &&
           inet_valid(handle->addresses, handle->address_count);
}

weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes)
{
    endpoint_t *endpoint = state;
    net_t *net = endpoint->net;
    bool leads = endpoint->link->leads;
    handle_t peer;

    if (!handle_read(handle, handle_bytes, leads, &peer))
        return net->host->fail(WEFT_ERR_MISMATCH,
                               "the peer's socket plugin speaks another protocol; use one version "
                               "of weft on all ranks");
    if (endpoint->cause[0])
        return net->host->fail(WEFT_ERR_PEER, "%s", endpoint->cause);
    if (endpoint->primary) {
        net->awaited -= !leads && !endpoint->connected;
        endpoint->connected = true;
        return WEFT_OK;
    }
    if (leads)
        return endpoint->dialler ? WEFT_PENDING : dial_start(endpoint, &peer);
    return listener_accept(net) ? WEFT_PENDING : net_fail(net, "accept a connection");
}

void endpoint_close(void *state)
{
    endpoint_t *endpoint = state;
    net_t *net = endpoint->net;

    dial_stop(endpoint);
    for (lane_t *lane = TAILQ_FIRST(&endpoint->lanes), *next; lane; lane = next) {
        next = TAILQ_NEXT(lane, list);
        lane_destroy(lane);
    }
    receive_drop_all(endpoint);
    if (endpoint->due)
        TAILQ_REMOVE(&net->due, endpoint, due_list);
    TAILQ_REMOVE(&net->endpoints, endpoint, list);
    net->awaited -= !endpoint->link->leads && !endpoint->connected;
    net->flushers -= endpoint->flushing;
    if (--net->endpoint_count == 0)
        listener_expire(net, INFINITY);
    free(endpoint);
}

const char *endpoint_device_name(void *state, int index)
{
    const endpoint_t *endpoint = state;
    const lane_t *lane;

    LIST_EACH (lane, &endpoint->lanes)
        if ((lane->carries_bulk || lane == endpoint->primary) && index-- == 0)
            return lane->interface;
    return NULL;
}

void endpoint_fail(endpoint_t *endpoint, const char *format, ...)
{
    va_list arguments;

    if (endpoint->cause[0])
        return;
    va_start(arguments, format);
    vsnprintf(endpoint->cause, sizeof(endpoint->cause), format, arguments);
    va_end(arguments);
    progress_make_due(endpoint);
}

void endpoint_finish(endpoint_t *endpoint, weft_net_op_t *op)
{
    if (op == endpoint->in_call)
        endpoint->in_call = NULL;
    else
        STAILQ_INSERT_TAIL(&endpoint->finished, outgoing_of(op), queue);
}

weft_status_t endpoint_end_call(endpoint_t *endpoint)
{
    bool finished = !endpoint->in_call;

    endpoint->in_call = NULL;
    if (!finished || !STAILQ_EMPTY(&endpoint->finished))
        progress_make_due(endpoint);
    return finished ? WEFT_OK : WEFT_PENDING;
}
