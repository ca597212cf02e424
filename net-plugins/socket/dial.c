/* Finding the routes that reach a peer. They are tried best first, each a moment after the last,
 * and the first to answer becomes the primary lane. Lanes for striping join later, so they never
 * delay the first message. */
#include "socket.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STAGGER_SECONDS 0.1
#define RETRY_SECONDS 0.25
#define SHORTEST_SEARCH_SECONDS 2.0
/* A listener that is crowded with strangers may hang up on us; another job's always does. */
#define MAX_HANG_UPS 8
#define MAX_OPEN_LANES 32

typedef struct route {
    inet_route_t ends;
    unsigned wanted, trying, open; /* lanes */
    unsigned hang_ups;
    int error; /* the latest */
    double retry_at;
} route_t;

struct dialler {
    handle_t peer;
    double next_at, give_up_at;
    size_t route_count;
    route_t routes[INET_MAX_ROUTES];
};

static const inet_address_t *local_end(const endpoint_t *endpoint, const route_t *route)
{
    return &endpoint->net->local.addresses[route->ends.local];
}

static const inet_address_t *remote_end(const endpoint_t *endpoint, const route_t *route)
{
    return &endpoint->dialler->peer.addresses[route->ends.remote];
}

static uint64_t route_speed(const endpoint_t *endpoint, const route_t *route)
{
    return smaller(endpoint->net->handle.speeds[route->ends.local],
                   endpoint->dialler->peer.speeds[route->ends.remote]);
}

static void extend_search(endpoint_t *endpoint)
{
    endpoint->dialler->give_up_at =
        endpoint->net->now + fmax((double)endpoint->timeout_ms / 1e3, SHORTEST_SEARCH_SECONDS);
}

static const char *addresses_text(const inet_address_t *addresses, size_t count,
                                  char text[CAUSE_BYTES])
{
    char one[INET_TEXT_BYTES];
    int used = 0;

    snprintf(text, CAUSE_BYTES, "no address");
    for (size_t i = 0; i < count && used < CAUSE_BYTES; i++)
        used += snprintf(text + used, (size_t)(CAUSE_BYTES - used), "%s%s", i ? ", " : "",
                         inet_text(&addresses[i], one));
    return text;
}

weft_status_t dial_start(endpoint_t *endpoint, const handle_t *peer)
{
    net_t *net = endpoint->net;
    inet_route_t routes[INET_MAX_ROUTES];
    char ours[CAUSE_BYTES], theirs[CAUSE_BYTES];

    size_t count = inet_routes(&net->local, peer->addresses, peer->address_count, routes);
    if (count == 0)
        return net->host->fail(WEFT_ERR_PEER,
                               "no network in common: this rank has %s, and rank %d has %s; check "
                               "WEFT_SOCKET_IFNAME",
                               addresses_text(net->local.addresses, net->local.count, ours),
                               endpoint->link->peer,
                               addresses_text(peer->addresses, peer->address_count, theirs));
    dialler_t *dialler = calloc(1, sizeof(*dialler));
    if (!dialler)
        return net_fail(net, "dial");
    dialler->peer = *peer;
    dialler->route_count = count;
    for (size_t i = 0; i < count; i++)
        dialler->routes[i] = (route_t){.ends = routes[i], .wanted = 1};
    endpoint->dialler = dialler;
    endpoint->timeout_ms = smaller(endpoint->timeout_ms, peer->timeout_ms);
    net->diallers++;
    extend_search(endpoint);
    progress_make_due(endpoint);
    return WEFT_PENDING;
}

static void drop_attempts(endpoint_t *endpoint)
{
    for (lane_t *lane = TAILQ_FIRST(&endpoint->lanes), *next; lane; lane = next) {
        next = TAILQ_NEXT(lane, list);
        if (lane->state != LANE_OPEN)
            lane_destroy(lane);
    }
}

void dial_stop(endpoint_t *endpoint)
{
    if (!endpoint->dialler)
        return;
    drop_attempts(endpoint);
    free(endpoint->dialler);
    endpoint->dialler = NULL;
    endpoint->net->diallers--;
}

/* A route that is merely out of reach may be a link that flaps, and is tried again. */
static void route_failed(endpoint_t *endpoint, route_t *route, int error)
{
    bool passing = inet_is_outage(error) || error == EINTR;
    bool hung_up = error == ECONNRESET || error == EPIPE;

    route->error = error;
    route->retry_at = endpoint->net->now + (hung_up ? route->hang_ups * 0.02 : RETRY_SECONDS);
    if (hung_up ? ++route->hang_ups >= MAX_HANG_UPS : !passing)
        route->wanted = 0;
    endpoint->dialler->next_at = 0;
}

static bool shares_an_interface(const endpoint_t *endpoint, const route_t *route)
{
    const dialler_t *dialler = endpoint->dialler;

    for (const route_t *other = dialler->routes; other < dialler->routes + dialler->route_count;
         other++)
        if (other->wanted &&
            (local_end(endpoint, other)->interface == local_end(endpoint, route)->interface ||
             remote_end(endpoint, other)->interface == remote_end(endpoint, route)->interface))
            return true;
    return false;
}

/* A further route helps if it is a wire of its own, and not much slower than the first. */
static void plan_stripes(endpoint_t *endpoint, route_t *first)
{
    dialler_t *dialler = endpoint->dialler;
    route_t *end = dialler->routes + dialler->route_count;
    unsigned own = endpoint->net->handle.connections;
    unsigned each = own > dialler->peer.connections ? own : dialler->peer.connections;
    unsigned total = each;

    drop_attempts(endpoint);
    for (route_t *route = dialler->routes; route < end; route++)
        route->wanted = route->trying = 0;
    first->wanted = each;
    if (inet_equal(local_end(endpoint, first), remote_end(endpoint, first)))
        return;
    for (route_t *route = dialler->routes; route < end && total + each <= MAX_OPEN_LANES; route++) {
        uint64_t speed = route_speed(endpoint, route);
        if (route->ends.same_subnet && !shares_an_interface(endpoint, route) &&
            (!speed || speed >= route_speed(endpoint, first) / 2)) {
            route->wanted = each;
            total += each;
        }
    }
    extend_search(endpoint);
}

static void attempt_join(endpoint_t *endpoint, lane_t *lane, route_t *route)
{
    bool primary = !endpoint->primary;

    route->trying--;
    route->open++;
    lane->in.end = 0;
    lane_open(lane, primary, route_speed(endpoint, route));
    transmit_frame(lane, (frame_t){.type = FRAME_JOIN,
                                   .id = primary,
                                   .offset = endpoint->timeout_ms,
                                   .length = lane->speed});
    if (primary)
        plan_stripes(endpoint, route);
}

/* 0, or why the attempt has failed. */
static int attempt_step(const dialler_t *dialler, lane_t *lane)
{
    if (lane->ended)
        return ETIMEDOUT;
    if (lane->state == LANE_DIALLING) {
        /* Gives EAGAIN while the connection is being made, and its error if that failed. */
        if (!token_send(lane->watch.fd, dialler->peer.hello))
            return errno == EAGAIN ? 0 : errno;
        lane->state = LANE_GREETING;
        lane_identify(lane);
        return 0;
    }
    if (!token_receive(lane->watch.fd, lane->in.bytes, &lane->in.end))
        return errno;
    bool wrong = lane->in.end == TOKEN_BYTES && !token_equal(lane->in.bytes, dialler->peer.welcome);
    return wrong ? EPROTO : 0;
}

static bool attempts_progress(endpoint_t *endpoint)
{
    bool moved = false;

    for (lane_t *lane = TAILQ_FIRST(&endpoint->lanes), *next; lane; lane = next) {
        route_t *route = &endpoint->dialler->routes[lane->route];
        next = TAILQ_NEXT(lane, list);
        /* The peer's host has answered, and its process may take any time. */
        if (lane->state == LANE_GREETING && !lane->ended)
            extend_search(endpoint);
        if (lane->state == LANE_OPEN || !(lane->watch.ready || lane->ended))
            continue;
        moved = true;
        lane->watch.ready = false;
        int error = attempt_step(endpoint->dialler, lane);
        if (error) {
            route->trying--;
            route_failed(endpoint, route, error);
            lane_destroy(lane);
        } else if (lane->in.end == TOKEN_BYTES) {
            attempt_join(endpoint, lane, route);
            break; /* that may have dropped the others */
        }
    }
    return moved;
}

static void attempt_start(endpoint_t *endpoint, route_t *route)
{
    dialler_t *dialler = endpoint->dialler;

    int fd = inet_dial(route->ends.same_subnet ? local_end(endpoint, route) : NULL,
                       remote_end(endpoint, route), dialler->peer.port);
    lane_t *lane = fd < 0 ? NULL : lane_create(endpoint, fd, LANE_DIALLING);
    if (!lane) {
        route_failed(endpoint, route, errno);
        return;
    }
    lane->route = (size_t)(route - dialler->routes);
    route->trying++;
    route->error = ETIMEDOUT;
    dialler->next_at = endpoint->net->now + STAGGER_SECONDS;
}

/* Returns whether any route is still short of its lanes. */
static bool attempts_start(endpoint_t *endpoint)
{
    dialler_t *dialler = endpoint->dialler;
    double now = endpoint->net->now;
    bool unfinished = false;

    for (route_t *route = dialler->routes; route < dialler->routes + dialler->route_count;
         route++) {
        while (route->trying + route->open < route->wanted && now >= route->retry_at &&
               (endpoint->primary || now >= dialler->next_at))
            attempt_start(endpoint, route);
        unfinished |= route->open < route->wanted;
    }
    return unfinished;
}

static void give_up(endpoint_t *endpoint)
{
    const dialler_t *dialler = endpoint->dialler;
    const route_t *best = dialler->routes;
    char text[INET_TEXT_BYTES];

    errno = best->error;
    const char *remedy = errno == EMFILE
                             ? "raise the limit on descriptors (ulimit -n)"
                             : "check firewalls, WEFT_SOCKET_IFNAME and WEFT_PORT_RANGE";
    endpoint_fail(endpoint, "cannot connect to %s port %d through %s: %m%s; %s",
                  inet_text(remote_end(endpoint, best), text), dialler->peer.port,
                  endpoint->net->local.names[best->ends.local],
                  dialler->route_count > 1 ? ", nor by any other route" : "", remedy);
}

bool dial_progress(endpoint_t *endpoint)
{
    bool moved = attempts_progress(endpoint);

    if (attempts_start(endpoint) && endpoint->net->now < endpoint->dialler->give_up_at)
        return moved;
    if (!endpoint->primary)
        give_up(endpoint);
    dial_stop(endpoint);
    return true;
}
