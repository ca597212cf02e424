/* One TCP connection: its tokens, its options and its health. */
#include "socket.h"

#include <errno.h>
#include <linux/tcp.h>
#include <math.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef TCP_RTO_MAX_MS
#define TCP_RTO_MAX_MS 44 /* since Linux 6.15 */
#endif

/* Keep-alive probes are at least a second apart, so a shorter silence means nothing. */
#define SHORTEST_SILENCE 2.0
/* The checks come this much late at most. */
#define SILENCE_MARGIN 0.5
/* Unsent bytes that a striped lane's socket holds, so that a slow lane takes less of a message. */
#define STRIPED_BACKLOG (256 << 10)

static void set_tcp_option(const lane_t *lane, int option, int value)
{
    /* Each only helps speed, so a kernel that lacks it will do. */
    setsockopt(lane->watch.fd, IPPROTO_TCP, option, &value, sizeof(value));
}

static double timeout_of(const lane_t *lane)
{
    return (double)lane->watch.endpoint->timeout_ms / 1e3;
}

lane_t *lane_create(endpoint_t *endpoint, int fd, lane_state_t state)
{
    lane_t *lane =
        endpoint->lane_count < MAX_LANES ? malloc(sizeof(*lane) + 2 * BUFFER_BYTES) : NULL;
    if (!lane) {
        close(fd);
        errno = ENOMEM;
        return NULL;
    }
    uint8_t *buffers = (uint8_t *)(lane + 1);
    *lane = (lane_t){.watch = {.fd = fd, .endpoint = endpoint},
                     .state = state,
                     .in.bytes = buffers,
                     .out.bytes = buffers + BUFFER_BYTES};
    TAILQ_INSERT_TAIL(&endpoint->lanes, lane, list);
    endpoint->lane_count++;
    endpoint->net->lane_count++;
    progress_make_due(endpoint);
    return lane;
}

void lane_destroy(lane_t *lane)
{
    endpoint_t *endpoint = lane->watch.endpoint;

    watch_close(endpoint->net, &lane->watch);
    TAILQ_REMOVE(&endpoint->lanes, lane, list);
    endpoint->lane_count--;
    endpoint->net->lane_count--;
    endpoint->next_turn = NULL;
    free(lane);
}

void lane_identify(lane_t *lane)
{
    const net_t *net = lane->watch.endpoint->net;
    struct sockaddr_storage remote;
    socklen_t length = sizeof(remote);

    inet_interface_of(lane->watch.fd, &net->local, lane->interface);
    if (getpeername(lane->watch.fd, (struct sockaddr *)&remote, &length) == 0)
        inet_from_sockaddr((struct sockaddr *)&remote, &lane->remote);
    lane->heard_at = net->now;
    inet_tune(lane->watch.fd, timeout_of(lane));
}

/* A lane far slower than the best would only hold a message back. */
static void choose_bulk_lanes(endpoint_t *endpoint)
{
    uint64_t best = 0;
    lane_t *lane;

    LIST_EACH (lane, &endpoint->lanes)
        best = lane->speed > best ? lane->speed : best;
    endpoint->bulk_lanes = 0;
    LIST_EACH (lane, &endpoint->lanes) {
        lane->carries_bulk = lane->state == LANE_OPEN && (!lane->speed || lane->speed >= best / 2);
        endpoint->bulk_lanes += lane->carries_bulk;
    }
    LIST_EACH (lane, &endpoint->lanes)
        if (lane->carries_bulk && endpoint->bulk_lanes > 1)
            set_tcp_option(lane, TCP_NOTSENT_LOWAT, STRIPED_BACKLOG);
}

void lane_open(lane_t *lane, bool primary, uint64_t speed)
{
    endpoint_t *endpoint = lane->watch.endpoint;
    const net_t *net = endpoint->net;
    char text[INET_TEXT_BYTES];

    lane->state = LANE_OPEN;
    lane->speed = speed;
    if (primary)
        endpoint->primary = lane;
    choose_bulk_lanes(endpoint);
    inet_tune(lane->watch.fd, timeout_of(lane));
    /* Resumes soon after an outage. The kernel's own 15 tries still outlast the timeout. */
    set_tcp_option(lane, TCP_RTO_MAX_MS, (int)fmin(fmax(timeout_of(lane) * 100, 1e3), 120e3));
    /* Within a host nothing is congested, and an algorithm that paces only adds delay. */
    if (inet_is_loopback(&lane->remote) || endpoint->link->same_host)
        setsockopt(lane->watch.fd, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof("reno"));
    net->host->log(net->job, WEFT_LOG_DEBUG, "socket: connected to rank %d at %s through %s",
                   endpoint->link->peer, inet_text(&lane->remote, text), lane->interface);
}

void lane_fail(lane_t *lane, int error)
{
    endpoint_t *endpoint = lane->watch.endpoint;
    char text[INET_TEXT_BYTES];

    if (lane->state != LANE_OPEN)
        return;
    inet_text(&lane->remote, text);
    errno = error;
    if (error == 0 || error == ECONNRESET || error == EPIPE)
        endpoint_fail(endpoint, "it closed the connection to %s on %s", text, lane->interface);
    else if (inet_is_outage(error))
        endpoint_fail(endpoint, "the link to %s on %s has been silent for %g s (WEFT_PEER_TIMEOUT)",
                      text, lane->interface, fmax(timeout_of(lane), SHORTEST_SILENCE));
    else
        endpoint_fail(endpoint, "the connection to %s on %s failed: %m", text, lane->interface);
}

/* The kernel of a live host is always heard from, even for a stopped process: it acknowledges, or
 * it sends keep-alive probes of its own. TCP_USER_TIMEOUT will not do, since it also ends a
 * connection whose window merely stays shut. */
bool lane_is_silent(lane_t *lane)
{
    double now = lane->watch.endpoint->net->now;
    struct tcp_info info = {0};
    socklen_t length = sizeof(info);

    if (lane->state == LANE_DIALLING || inet_is_loopback(&lane->remote))
        return false;
    getsockopt(lane->watch.fd, IPPROTO_TCP, TCP_INFO, &info, &length);
    if (info.tcpi_segs_in == 0 || info.tcpi_segs_in != lane->segments_heard ||
        lane->stall == STALL_FOR_OFFER) {
        lane->segments_heard = info.tcpi_segs_in;
        lane->heard_at = now;
    }
    return now - lane->heard_at >= fmax(timeout_of(lane) - SILENCE_MARGIN, SHORTEST_SILENCE);
}

bool token_send(int fd, const uint8_t token[TOKEN_BYTES])
{
    return send(fd, token, TOKEN_BYTES, MSG_NOSIGNAL) == TOKEN_BYTES;
}

bool token_receive(int fd, uint8_t token[TOKEN_BYTES], size_t *bytes)
{
    ssize_t got = recv(fd, token + *bytes, TOKEN_BYTES - *bytes, 0);

    if (got > 0)
        *bytes += (size_t)got;
    if (got == 0)
        errno = ECONNRESET;
    return got > 0 || errno == EAGAIN || errno == EINTR;
}
