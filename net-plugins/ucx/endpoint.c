/* The life of an endpoint. */
#include "ucx.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The rest of a key is random, so that a frame for a closed endpoint misses its successor. */
#define SLOT_MASK (((uint64_t)1 << 24) - 1)
#define FIRST_SLOT_COUNT 16
/* One for UCX's connection manager, one for TCP's data, and one that it needs in passing. */
#define ENDPOINT_DESCRIPTORS 3
#define LONGEST_CLOSE_SECONDS 0.5

_Static_assert(sizeof(handle_t) <= WEFT_NET_MAX_HANDLE, "the core must have room for it");

static bool find_free_slot(net_t *net, size_t *slot)
{
    for (*slot = 0; *slot < net->slot_count; ++*slot)
        if (!net->slots[*slot])
            return true;
    size_t count = net->slot_count ? 2 * net->slot_count : FIRST_SLOT_COUNT;
    endpoint_t **slots = count - 1 > SLOT_MASK ? NULL : realloc(net->slots, count * sizeof(*slots));
    if (!slots)
        return false;
    memset(slots + net->slot_count, 0, (count - net->slot_count) * sizeof(*slots));
    net->slots = slots;
    net->slot_count = count;
    return true;
}

static endpoint_t *endpoint_create(net_t *net, const weft_net_link_t *link, handle_t *own)
{
    size_t slot;
    endpoint_t *endpoint = find_free_slot(net, &slot) ? malloc(sizeof(*endpoint)) : NULL;
    if (!endpoint)
        return NULL;
    own->key = (own->key & ~SLOT_MASK) | slot;
    *endpoint = (endpoint_t){
        .net = net, .link = link, .key = own->key, .shortages = descriptor_shortages()};
    memcpy(endpoint->token, own->token, TOKEN_BYTES);
    TAILQ_INIT(&endpoint->running);
    TAILQ_INIT(&endpoint->finished);
    TAILQ_INIT(&endpoint->held);
    TAILQ_INIT(&endpoint->tickets);
    TAILQ_INSERT_TAIL(&net->endpoints, endpoint, list);
    net->endpoint_count++;
    return net->slots[slot] = endpoint;
}

weft_status_t endpoint_open(net_t *net, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes)
{
    weft_status_t status = net->worker ? WEFT_OK : worker_start(net);
    if (status == WEFT_OK && !link->leads)
        status = listeners_open(net);
    if (status == WEFT_OK)
        status = worker_require_descriptors(net, ENDPOINT_DESCRIPTORS);
    if (status != WEFT_OK)
        return status;

    const inet_list_t *ip = &net->devices.ip;
    handle_t own = {PROTOCOL_VERSION,
                    (uint16_t)ip->count,
                    {net->ports[0], net->ports[1]},
                    net->devices.rdma_ports != 0};
    memcpy(own.addresses, ip->addresses, ip->count * sizeof(*ip->addresses));
    if (getentropy(&own.key, sizeof(own.key)) != 0 || getentropy(own.token, TOKEN_BYTES) != 0)
        return net->host->fail(WEFT_ERR_SYSTEM, "cannot draw a random token: %m");
    endpoint_t *endpoint = endpoint_create(net, link, &own);
    if (!endpoint)
        return net->host->fail(WEFT_ERR_NO_MEMORY, "out of memory for an endpoint");
    memcpy(handle, &own, sizeof(own));
    *handle_bytes = sizeof(own);
    *opened = endpoint;
    return WEFT_OK;
}

endpoint_t *endpoint_addressed(const net_t *net, const void *frame, size_t bytes)
{
    uint64_t key;

    if (bytes < sizeof(key))
        return NULL;
    memcpy(&key, frame, sizeof(key));
    endpoint_t *endpoint = (key & SLOT_MASK) < net->slot_count ? net->slots[key & SLOT_MASK] : NULL;
    return endpoint && endpoint->key == key ? endpoint : NULL;
}

static double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* On RDMA, a send by rendezvous ends only once every endpoint that shares its registration has
 * closed. The end of its connection is enough to keep the peer from the buffer. */
static bool is_using_buffers(const endpoint_t *endpoint)
{
    const transfer_t *transfer;

    LIST_EACH (transfer, &endpoint->running)
        if (!transfer->lends_buffer || !endpoint->net->devices.rdma_ports)
            return true;
    return endpoint->rma_link && rma_is_running(endpoint->rma_link);
}

/* UCP lets go of a connection and its buffers in turns of the worker, which need no peer. The bound
 * is for a device that has stopped answering. */
static void await_cancellation(endpoint_t *endpoint)
{
    net_t *net = endpoint->net;
    double deadline = seconds_now() + LONGEST_CLOSE_SECONDS;
    transfer_t *transfer;

    do {
        if (!progress_worker(net))
            sched_yield();
    } while ((net->closing || is_using_buffers(endpoint)) && seconds_now() < deadline);
    LIST_EACH (transfer, &endpoint->running)
        ucp_request_free(transfer->request);
}

void endpoint_close(endpoint_t *endpoint)
{
    net_t *net = endpoint->net;

    net->slots[endpoint->key & SLOT_MASK] = NULL;
    TAILQ_REMOVE(&net->endpoints, endpoint, list);
    net->endpoint_count--;
    net->tallies_owed -= endpoint->owes_tally;
    if (endpoint->rma_link)
        rma_prepare_close(endpoint->rma_link);
    if (endpoint->connection) {
        connection_close(net, endpoint->connection);
        await_cancellation(endpoint);
    }
    /* Only now: while the connection lasts, UCP would tell the peer that its sends have ended. */
    receive_drop_all(endpoint);
    if (endpoint->due)
        TAILQ_REMOVE(&net->due, endpoint, due_list);
    free(endpoint);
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

void endpoint_fail_with(endpoint_t *endpoint, ucs_status_t status)
{
    endpoint_fail(endpoint, "the connection %s %s: %s; check that the peer is running, and %s",
                  endpoint->route, endpoint->connected ? "broke" : "was not made",
                  log_explain(&endpoint->net->complaint, status),
                  endpoint->connected ? "the link to it"
                                      : "choose interfaces that reach it with WEFT_SOCKET_IFNAME");
}

void endpoint_fail_malformed(endpoint_t *endpoint)
{
    endpoint_fail(endpoint,
                  "a malformed frame came on the connection %s; use one version of weft "
                  "on all ranks",
                  endpoint->route);
}
