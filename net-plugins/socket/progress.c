/* Finding what to do. A few lanes are simply read in turn, which is faster than asking first; with
 * more, and for everything that is rare, epoll says which. */
#include "clock.h"
#include "socket.h"

#include <errno.h>
#include <math.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define FEW_LANES 3
#define EVENTS_PER_CALL 64
#define CALLER_SECONDS 2.0

/* How often a sleeper is woken: to check on links, to dial on, and to look for acknowledgements,
 * which cause no event. */
#define CHECK_MS 250
#define DIAL_MS 25
#define FLUSH_MS 2

bool watch_set(net_t *net, watch_t *watch, uint32_t events)
{
    if (events == watch->events)
        return true;
    int change = !events ? EPOLL_CTL_DEL : watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    if (epoll_ctl(net->epoll, change, watch->fd, &(struct epoll_event){events, {.ptr = watch}}))
        return false;
    watch->events = events;
    return true;
}

/* A forked child may hold the socket too, and then closing alone would neither take it out of the
 * epoll set nor end the connection. */
void watch_close(net_t *net, watch_t *watch)
{
    if (watch->fd < 0)
        return;
    watch_set(net, watch, 0);
    shutdown(watch->fd, SHUT_RDWR);
    close(watch->fd);
    watch->fd = -1;
}

void progress_make_due(endpoint_t *endpoint)
{
    if (!endpoint->due)
        TAILQ_INSERT_TAIL(&endpoint->net->due, endpoint, due_list);
    endpoint->due = true;
}

/* Lanes that are read directly stay out of the epoll set, where each packet would cost more. */
static uint32_t lane_events(const net_t *net, const lane_t *lane)
{
    if (lane->ended || lane->watch.endpoint->broken)
        return 0;
    if (lane->state != LANE_OPEN)
        return lane->state == LANE_DIALLING ? EPOLLOUT : EPOLLIN;
    if (net->direct)
        return 0;
    return (lane->stall == STALL_FOR_OFFER ? 0 : EPOLLIN) | (lane->congested ? EPOLLOUT : 0);
}

static void watch_lanes(endpoint_t *endpoint)
{
    lane_t *lane;

    LIST_EACH (lane, &endpoint->lanes)
        if (!watch_set(endpoint->net, &lane->watch, lane_events(endpoint->net, lane)))
            endpoint_fail(endpoint, "cannot watch the connection on %s: %m", lane->interface);
}

static void set_direct(net_t *net, bool direct)
{
    endpoint_t *endpoint;

    net->direct = direct;
    LIST_EACH (endpoint, &net->endpoints)
        watch_lanes(endpoint);
}

static bool receive_all(endpoint_t *endpoint)
{
    bool try_all = endpoint->net->direct || endpoint->cause[0];
    uint64_t offers_seen = endpoint->offers_seen;
    bool moved = false, overtaken = false;

    for (lane_t *lane = TAILQ_FIRST(&endpoint->lanes), *next; lane; lane = next) {
        next = TAILQ_NEXT(lane, list);
        if (lane->state < LANE_JOINING)
            continue;
        lane->watch.ready |= try_all;
        if (lane->watch.ready)
            lane->congested = false;
        moved |= receive(lane);
        overtaken |= lane->stall == STALL_FOR_OFFER;
        if (lane->stall == STALL_FOR_FETCH)
            progress_make_due(endpoint);
        if (lane->ended && lane->state == LANE_JOINING)
            lane_destroy(lane);
    }
    if (overtaken && offers_seen != endpoint->offers_seen)
        progress_make_due(endpoint);
    return moved;
}

static bool complete_finished(endpoint_t *endpoint)
{
    bool any = !STAILQ_EMPTY(&endpoint->finished);

    while (!STAILQ_EMPTY(&endpoint->finished)) {
        outgoing_t *outgoing = STAILQ_FIRST(&endpoint->finished);
        STAILQ_REMOVE_HEAD(&endpoint->finished, queue);
        endpoint->net->host->net->complete(op_of(outgoing));
    }
    return any;
}

static void report_broken(endpoint_t *endpoint)
{
    endpoint->broken = true;
    dial_stop(endpoint);
    if (endpoint->connected)
        endpoint->net->host->net->broken(endpoint->link, "%s", endpoint->cause);
}

static bool serve(endpoint_t *endpoint)
{
    bool was_failing = endpoint->cause[0], moved = false;

    if (!endpoint->broken) {
        moved = endpoint->dialler && dial_progress(endpoint);
        moved |= receive_all(endpoint);
        moved |= transmit(endpoint);
    }
    moved |= complete_finished(endpoint);
    if (endpoint->cause[0] && !endpoint->broken) {
        if (was_failing && !moved)
            report_broken(endpoint);
        else
            progress_make_due(endpoint);
        moved = true;
    }
    watch_lanes(endpoint);
    return moved;
}

static void check_links(net_t *net)
{
    endpoint_t *endpoint;
    lane_t *lane;

    net->checked_at = net->now;
    listener_expire(net, net->now - CALLER_SECONDS);
    LIST_EACH (endpoint, &net->endpoints) {
        LIST_EACH (lane, &endpoint->lanes) {
            if (endpoint->cause[0] || !lane_is_silent(lane))
                continue;
            lane_fail(lane, ETIMEDOUT);
            lane->ended = lane->state != LANE_OPEN;
            progress_make_due(endpoint);
        }
    }
}

/* Returns whether the clock, which is coarse and cheap, has moved. */
static bool keep_time(net_t *net)
{
    endpoint_t *endpoint;

    double clock = clock_coarse();
    if (clock == net->clock)
        return false;
    net->now += fmin(clock - net->clock, 2 * CHECK_MS / 1e3);
    net->clock = clock;
    if (net->now - net->checked_at >= 0.8 * CHECK_MS / 1e3)
        check_links(net);
    if (net->diallers) {
        LIST_EACH (endpoint, &net->endpoints)
            if (endpoint->dialler)
                progress_make_due(endpoint);
    }
    return true;
}

/* Only takes note at first, since acting on one event may free what another points to. */
static void poll_events(net_t *net)
{
    struct epoll_event events[EVENTS_PER_CALL];
    bool visitors = net->listener.ready;
    uint64_t ticks;

    int count = epoll_wait(net->epoll, events, EVENTS_PER_CALL, 0);
    for (int i = 0; i < count; i++) {
        watch_t *watch = events[i].data.ptr;
        watch->ready = true;
        if (watch->endpoint)
            progress_make_due(watch->endpoint);
        else if (watch == &net->timer)
            watch->ready = read(watch->fd, &ticks, sizeof(ticks)) < 0;
        else
            visitors = true;
    }
    if (visitors)
        listener_serve(net);
}

static bool serve_due(net_t *net)
{
    const endpoint_t *last = TAILQ_LAST(&net->due, endpoint_list);
    bool moved = false;

    /* Those that become due again wait for the next call. */
    for (endpoint_t *endpoint = NULL; endpoint != last;) {
        endpoint = TAILQ_FIRST(&net->due);
        TAILQ_REMOVE(&net->due, endpoint, due_list);
        endpoint->due = false;
        moved |= serve(endpoint);
    }
    return moved;
}

bool progress(void *state)
{
    net_t *net = state;
    bool few = net->lane_count <= FEW_LANES && net->endpoint_count <= FEW_LANES;
    endpoint_t *endpoint;

    if (net->endpoint_count == 0)
        return false;
    if (keep_time(net) || !net->direct || net->diallers || net->awaited)
        poll_events(net);
    if (net->direct != few)
        set_direct(net, few);
    if (few) {
        LIST_EACH (endpoint, &net->endpoints)
            progress_make_due(endpoint);
    }
    return serve_due(net);
}

static void set_timer(net_t *net, long ms)
{
    struct timespec period = {0, ms * 1000000};

    if (ms != net->timer_ms)
        timerfd_settime(net->timer.fd, 0, &(struct itimerspec){period, period}, NULL);
    net->timer_ms = ms;
}

weft_status_t progress_arm(void *state, int *fd)
{
    net_t *net = state;

    if (net->endpoint_count == 0)
        return WEFT_OK;
    if (net->direct && TAILQ_EMPTY(&net->due))
        set_direct(net, false);
    if (!TAILQ_EMPTY(&net->due) || net->listener.ready)
        return WEFT_PENDING;
    set_timer(net, net->flushers ? FLUSH_MS : net->diallers ? DIAL_MS : CHECK_MS);
    *fd = net->epoll;
    return WEFT_OK;
}
