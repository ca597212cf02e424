/* The life of an endpoint. */
#include "inet.h"
#include "ofi.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUND_SECONDS 0.25

_Static_assert(sizeof(handle_t) <= WEFT_NET_MAX_HANDLE, "the core must have room for it");

void endpoint_fail(endpoint_t *endpoint, const char *format, ...)
{
    va_list arguments;

    if (endpoint->cause[0])
        return;
    int used = snprintf(endpoint->cause, sizeof(endpoint->cause), "%s ",
                        endpoint->port->net->provider.label);
    va_start(arguments, format);
    vsnprintf(endpoint->cause + used, sizeof(endpoint->cause) - (size_t)used, format, arguments);
    va_end(arguments);
    progress_make_due(endpoint);
}

void endpoint_fail_to(endpoint_t *endpoint, const char *what, int error)
{
    endpoint_fail(endpoint, "cannot %s: %s%s", what, fi_strerror(-error), remedy_for(error));
}

weft_status_t endpoint_open(void *state, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes)
{
    net_t *net = state;
    uint64_t token;
    port_t *port;

    weft_status_t status = port_get(net, link->channel, &port);
    if (status != WEFT_OK)
        return status;
    endpoint_t *endpoint = getentropy(&token, sizeof(token)) ? NULL : malloc(sizeof(*endpoint));
    if (!endpoint) {
        status = net_fail(net, "make an endpoint", -errno);
        port_release_if_unused(port);
        return status;
    }
    *endpoint = (endpoint_t){.port = port,
                             .link = link,
                             .own = port->handle,
                             .connection.fd = -1,
                             .credit = CREDIT_BYTES};
    endpoint->own.token = token;
    endpoint->own.tag_base ^= (uint64_t)link->peer << TAG_COUNT_BITS;
    TAILQ_INIT(&endpoint->queued);
    TAILQ_INIT(&endpoint->offers);
    TAILQ_INIT(&endpoint->unposted);
    TAILQ_INIT(&endpoint->sending);
    TAILQ_INIT(&endpoint->ahead);
    TAILQ_INIT(&endpoint->receiving);
    TAILQ_INIT(&endpoint->one_sided);
    TAILQ_INIT(&endpoint->restless);
    TAILQ_INIT(&endpoint->resting);
    TAILQ_INSERT_TAIL(&port->endpoints, endpoint, list);
    port->by_rank[link->peer] = endpoint;
    net->connecting++;

    memcpy(handle, &endpoint->own, sizeof(endpoint->own));
    *handle_bytes = sizeof(endpoint->own);
    *opened = endpoint;
    return WEFT_OK;
}

static bool handle_read(const void *bytes, size_t count, handle_t *handle)
{
    if (count != sizeof(*handle))
        return false;
    memcpy(handle, bytes, sizeof(*handle));
    return handle->version == PROTOCOL_VERSION && handle->message_bytes >= WEFT_NET_MIN_EAGER &&
           handle->piece_bytes >= WEFT_NET_MIN_EAGER &&
           !handle->provider[PROVIDER_NAME_BYTES - 1] && !handle->address[MAX_ADDRESS_BYTES - 1];
}

/* A provider reads as many bytes as an address of its own has, or as the family implies. */
static bool address_fits(const endpoint_t *endpoint, const handle_t *peer)
{
    const handle_t *own = &endpoint->own;
    const net_t *net = endpoint->port->net;
    inet_address_t here, there;

    if (peer->address_format != own->address_format ||
        (peer->address_bytes != own->address_bytes && own->address_format != FI_ADDR_STR))
        return false;
    if (!net->provider.is_tcp)
        return true;
    return inet_from_sockaddr((const struct sockaddr *)own->address, &here) &&
           inet_from_sockaddr((const struct sockaddr *)peer->address, &there) &&
           here.version == there.version && (!net->job->loopback_only || inet_is_loopback(&there));
}

static weft_status_t meet(endpoint_t *endpoint, const handle_t *peer)
{
    const net_t *net = endpoint->port->net;

    if (strcmp(peer->provider, endpoint->own.provider) != 0)
        return net->host->fail(WEFT_ERR_MISMATCH,
                               "this rank uses libfabric's provider %s and the peer %s; give all "
                               "ranks the same libfabric and WEFT_OFI_PROVIDER",
                               endpoint->own.provider, peer->provider);
    if (!address_fits(endpoint, peer))
        return net->host->fail(WEFT_ERR_MISMATCH,
                               "%s cannot reach the peer's kind of address; use one address family "
                               "on all ranks (WEFT_SOCKET_IFNAME)",
                               net->provider.label);
    int inserted = fi_av_insert(endpoint->port->av, peer->address, 1, &endpoint->address, 0, NULL);
    if (inserted != 1)
        return net_fail(net, "take the peer's address", inserted < 0 ? inserted : -FI_EINVAL);
    endpoint->peer = *peer;
    endpoint->message_bytes = smaller(endpoint->own.message_bytes, peer->message_bytes);
    endpoint->piece_bytes = smaller(endpoint->own.piece_bytes, peer->piece_bytes);
    return WEFT_OK;
}

static void say_hello(endpoint_t *endpoint)
{
    hello_t hello = {endpoint->connection.own_port};
    transmit_frame(endpoint, FRAME_HELLO, &hello, sizeof(hello));
}

static void greet(endpoint_t *endpoint)
{
    bool leads = endpoint->link->leads, is_tcp = endpoint->port->net->provider.is_tcp;

    if (is_tcp && leads && !endpoint->knocked) {
        endpoint->knocked = true;
        say_hello(endpoint);
    }
    if (endpoint->greeted || endpoint->sends || !(leads || endpoint->heard))
        return;
    int error = is_tcp ? tcp_find(endpoint) : 0;
    if (error)
        endpoint_fail_to(endpoint, "find its connection in /proc/self/fd", error);
    endpoint->greeted = true;
    say_hello(endpoint);
}

/* Providers try to connect for ever, and in silence. Time counts against that only while the peer
 * shows that it tries too, since it may be computing. */
static void keep_time(endpoint_t *endpoint, uint32_t peer_round)
{
    const net_t *net = endpoint->port->net;
    handle_t *own = &endpoint->own;
    double now = seconds_now();

    if (endpoint->round_at == 0 || peer_round != own->round + !endpoint->link->leads)
        endpoint->round_at = now;
    if (now - endpoint->round_at < ROUND_SECONDS)
        return;
    endpoint->round_at = now;
    own->round++;
    core_of(endpoint)->reoffer(endpoint->link, own, sizeof(*own));
    double limit = net->host->setting(net->job, "WEFT_PEER_TIMEOUT")->seconds;
    if (2 * ROUND_SECONDS * own->round > limit)
        endpoint_fail(endpoint,
                      "has not connected within %g s (WEFT_PEER_TIMEOUT); check the link and the "
                      "firewall",
                      limit);
}

/* A provider that cannot accept a connection does not say so. */
static void check_for_a_descriptor(endpoint_t *endpoint)
{
    int fd = fcntl(endpoint->port->net->epoll, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
    if (fd < 0)
        endpoint_fail_to(endpoint, "connect", -errno);
    else
        close(fd);
}

weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes)
{
    endpoint_t *endpoint = state;
    net_t *net = endpoint->port->net;
    handle_t peer;

    if (!handle_read(handle, handle_bytes, &peer))
        return net->host->fail(WEFT_ERR_MISMATCH, "the peer's ofi plugin speaks another protocol; "
                                                  "use one version of weft on all ranks");
    weft_status_t status = endpoint->peer.version ? WEFT_OK : meet(endpoint, &peer);
    if (status != WEFT_OK)
        return status;
    unsigned held = standard_fds_hold();
    greet(endpoint);
    standard_fds_release(held);

    if (!endpoint->cause[0] && endpoint->greeted && endpoint->heard && !endpoint->sends) {
        net->connecting -= !endpoint->connected;
        endpoint->connected = true;
        return WEFT_OK;
    }
    if (net->provider.is_tcp && !endpoint->greeted)
        check_for_a_descriptor(endpoint);
    keep_time(endpoint, peer.round);
    return endpoint->cause[0] ? net->host->fail(WEFT_ERR_PEER, "%s", endpoint->cause)
                              : WEFT_PENDING;
}

/* Leaves posted works to the port, and returns whether any has a buffer of the core's. */
static bool disown(struct work_list *works)
{
    bool borrowed = false;
    work_t *work;

    LIST_EACH (work, works) {
        borrowed |= work->op || work->kind == WORK_ONE_SIDED;
        work->endpoint = NULL;
    }
    return borrowed;
}

static void give_all(struct work_list *works)
{
    for (work_t *work; (work = TAILQ_FIRST(works));) {
        TAILQ_REMOVE(works, work, list);
        work_give(work);
    }
}

void endpoint_close(void *state)
{
    endpoint_t *endpoint = state, *other;
    port_t *port = endpoint->port;

    TAILQ_REMOVE(&port->endpoints, endpoint, list);
    if (endpoint->due)
        TAILQ_REMOVE(&port->due, endpoint, due_list);
    port->by_rank[endpoint->link->peer] = NULL;
    port->net->connecting -= !endpoint->connected;

    bool reads = disown(&endpoint->sending), writes = disown(&endpoint->receiving);
    if ((disown(&endpoint->one_sided) || reads || writes) && port->ep) {
        port_shut(port);
        LIST_EACH (other, &port->endpoints)
            endpoint_fail(other, "was shut to stop a transfer with job rank %d",
                          endpoint->link->peer);
    }
    give_all(&endpoint->unposted);
    give_all(&endpoint->ahead);
    receive_drop_all(endpoint);
    free(endpoint);
    port_release_if_unused(port);
}
