#include "dial.h"

#include "clock.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#define STAGGER_SECONDS 0.1
#define RETRY_SECONDS 0.25
#define CHECK_SECONDS 1.0

static void advance(dial_t *dial);

static dial_route_t *route_of(const channel_t *channel)
{
    dial_route_t *route = ((dial_t *)channel->owner)->routes;

    while (route->channel != channel)
        route++;
    return route;
}

static void close_route(dial_t *dial, dial_route_t *route)
{
    if (route->channel == dial->answered)
        dial->answered = NULL;
    if (route->channel)
        channel_close(route->channel);
    route->channel = NULL;
}

static void set_why(dial_route_t *route, const char *why)
{
    snprintf(route->why, sizeof(route->why), "%.*s", (int)sizeof(route->why) - 1, why);
}

static void give_up(dial_t *dial, dial_route_t *route, unsigned outcome, const char *why)
{
    close_route(dial, route);
    route->failed = true;
    dial->outcomes |= outcome;
    if (why)
        set_why(route, why);
}

static void fail_route(dial_t *dial, dial_route_t *route, int error)
{
    char cause[CAUSE_BYTES];

    if (error == CHANNEL_NOT_WEFT) {
        give_up(dial, route, 0, "the listener is not weft");
    } else if (error == CHANNEL_WRONG_KEY) {
        give_up(dial, route, DIAL_WRONG_KEY, "the listener belongs to another job");
    } else if (error == 0 || error == ECONNRESET || error == EPIPE || error == EAGAIN) {
        give_up(dial, route, DIAL_DROPPED,
                dial->answered ? "the listener hung up"
                               : "the listener hung up without a word: it is not weft, or busy");
    } else if (is_shortage(error)) {
        dial->shortage = error;
        give_up(dial, route, DIAL_SHORTAGE, cause_text(error, cause));
    } else if (dial->outlasts_outages && inet_is_outage(error)) {
        close_route(dial, route);
        set_why(route, cause_text(error, cause));
        route->retry_at = clock_now() + RETRY_SECONDS;
    } else {
        give_up(dial, route, error == ECONNREFUSED ? DIAL_REFUSED : 0, cause_text(error, cause));
    }
}

static void close_routes(dial_t *dial, const channel_t *except)
{
    for (dial_route_t *route = dial->routes; route < dial->routes + dial->route_count; route++)
        if (route->channel != except)
            close_route(dial, route);
    alarm_cancel(dial->hub, &dial->alarm);
}

void dial_cancel(dial_t *dial)
{
    close_routes(dial, NULL);
}

static void on_connected(channel_t *channel)
{
    set_why(route_of(channel), "the listener says nothing: it is not weft, or it is stopped");
}

static void on_greeted(channel_t *channel)
{
    dial_t *dial = channel->owner;
    bool other_job = channel->handshake.theirs.tag != dial->credentials->tag;

    if (other_job || (dial->rank >= 0 && channel_rank(channel) != dial->rank)) {
        give_up(dial, route_of(channel), 0,
                other_job ? "another job listens there" : "another rank listens there");
        advance(dial);
        return;
    }
    close_routes(dial, channel);
    dial->answered = channel;
    set_why(route_of(channel), "the listener has not finished the handshake");
}

static void on_proved(channel_t *channel)
{
    dial_t *dial = channel->owner;

    route_of(channel)->channel = dial->answered = NULL;
    dial->done(dial, channel);
}

static void on_ended(channel_t *channel, int error)
{
    dial_t *dial = channel->owner;

    fail_route(dial, route_of(channel), error);
    advance(dial);
}

static const channel_handlers_t handlers = {
    .connected = on_connected, .greeted = on_greeted, .proved = on_proved, .ended = on_ended};

static void start_route(dial_t *dial, dial_route_t *route)
{
    channel_setup_t setup = {dial->hub, dial->credentials, &handlers, dial};
    int fd = dial->port
                 ? inet_dial(route->from.version ? &route->from : NULL, &route->to, dial->port)
                 : local_dial(&dial->name);

    if (route->retry_at == 0)
        route->started = clock_now();
    route->channel = fd < 0 ? NULL : channel_open(&setup, fd, dial->port != 0, NULL);
    if (!route->channel)
        fail_route(dial, route, errno);
}

/* Starts the next route that can be started. The end is always reported from the alarm. */
static void advance(dial_t *dial)
{
    bool started = false, open = false, waiting = false;

    for (dial_route_t *route = dial->routes; route < dial->routes + dial->route_count; route++) {
        if (!route->failed && !route->channel && !started && clock_now() >= route->retry_at) {
            start_route(dial, route);
            started = route->channel != NULL;
        }
        open |= route->channel != NULL;
        waiting |= !route->failed && !route->channel;
    }
    double check = fmax(fmin(CHECK_SECONDS, dial->connect_seconds), STAGGER_SECONDS);
    alarm_set(dial->hub, &dial->alarm, waiting ? STAGGER_SECONDS : open ? check : 0);
}

static void ring(alarm_t *alarm)
{
    dial_t *dial = CONTAINER_OF(alarm, dial_t, alarm);
    bool hope = false;

    for (dial_route_t *route = dial->routes; route < dial->routes + dial->route_count; route++) {
        const channel_t *channel = route->channel;
        bool connected = channel && !channel->connecting, in_outage = route->retry_at != 0;
        double limit = connected ? dial->hello_seconds : dial->connect_seconds;
        if (in_outage && !connected && dial->outcomes & DIAL_REFUSED)
            give_up(dial, route, 0, NULL);
        if (!route->failed && (channel || in_outage) && clock_now() - route->started >= limit)
            give_up(dial, route, DIAL_SILENT, connected || in_outage ? NULL : "no answer");
        hope |= !route->failed;
    }
    if (hope)
        advance(dial);
    else
        dial->done(dial, NULL);
}

void dial_plan(dial_t *dial, const inet_list_t *own, const inet_address_t *theirs, size_t count)
{
    inet_route_t routes[INET_MAX_ROUTES];

    dial->route_count = inet_routes(own, theirs, count, routes);
    for (size_t i = 0; i < dial->route_count; i++) {
        dial->routes[i].to = theirs[routes[i].remote];
        dial->routes[i].from =
            routes[i].same_subnet ? own->addresses[routes[i].local] : (inet_address_t){0};
    }
}

void dial_start(dial_t *dial)
{
    if (!dial->port)
        dial->route_count = 1;
    for (dial_route_t *route = dial->routes; route < dial->routes + dial->route_count; route++) {
        route->failed = false;
        route->retry_at = 0;
    }
    dial->outcomes = 0;
    dial->alarm.ring = ring;
    advance(dial);
}

void dial_explain(const dial_t *dial, char why[DIAL_WHY_BYTES])
{
    char address[INET_TEXT_BYTES];
    size_t used = 0;

    why[0] = '\0';
    for (size_t i = 0; i < dial->route_count && used < DIAL_WHY_BYTES; i++) {
        const dial_route_t *route = &dial->routes[i];
        used += (size_t)snprintf(why + used, DIAL_WHY_BYTES - used, "%s%s: %s", i ? "; " : "",
                                 dial->port ? inet_text(&route->to, address) : "local socket",
                                 route->why[0] ? route->why : "no answer");
    }
}
