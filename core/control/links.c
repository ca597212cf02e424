#include "links.h"

#include "base/error.h"
#include "clock.h"

#include <errno.h>
#include <math.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define NOTICE_BYTES 768
#define MAX_REDIALS 40
#define SHORTAGE_PAUSE 0.1
/* Once one channel of a link has broken, how long the other may go on delivering. */
#define LAST_WORDS_SECONDS 0.1
#define LEAVE_SECONDS 0.9
#define LEAVE_STALL_SECONDS 0.05

struct peer {
    LIST_ENTRY(peer) entry;
    links_t *links;
    int rank;
    channel_list_t channels;
    channel_t *writer;
    parcel_queue_t waiting; /* for the first channel */
    dial_t *dial;
    int redials;
    double dialling_since;
    bool linked, short_of_means, gone;
    control_event_t *end; /* known, and held back until all channels are read */
    alarm_t alarm;
};

static const channel_handlers_t handlers;

/* ---- Events ---- */

static void post(links_t *links, control_event_t *event)
{
    if (!event)
        return;
    *links->events_end = event;
    links->events_end = &event->next;
    links->news = true;
    if (links->has_events)
        atomic_store(links->has_events, true);
    if (links->hub->asleep_until > 0)
        hub_wake(links->hub);
}

WEFT_PRINTF(4)
static control_event_t *notice(links_t *links, control_event_kind_t kind, int rank,
                               const char *format, ...)
{
    control_event_t *event = event_create(NOTICE_BYTES);
    va_list arguments;

    if (!event) {
        event = links->spare;
        links->spare = NULL;
    }
    if (!event)
        return NULL;
    event->kind = kind;
    event->peer = rank;
    va_start(arguments, format);
    vsnprintf((char *)event->data, NOTICE_BYTES, format, arguments);
    va_end(arguments);
    event->bytes = strlen((char *)event->data) + 1;
    return event;
}

static void post_fault(links_t *links, int rank, const char *action, int error)
{
    char cause[CAUSE_BYTES];

    post(links,
         notice(links, CONTROL_FAULT, rank, "cannot %s: %s", action, cause_text(error, cause)));
}

control_event_t *links_take(links_t *links)
{
    control_event_t *events = links->events;

    links->events = NULL;
    links->events_end = &links->events;
    if (links->has_events)
        atomic_store(links->has_events, false);
    return events;
}

/* ---- The end of a link ---- */

static void stop_dialling(peer_t *peer)
{
    if (peer->dial)
        dial_cancel(peer->dial);
    free(peer->dial);
    peer->dial = NULL;
}

static channel_t *answered_channel(const peer_t *peer)
{
    return peer->dial ? peer->dial->answered : NULL;
}

static void drop_channel(peer_t *peer, channel_t *channel)
{
    if (peer->writer == channel)
        peer->writer = NULL;
    LIST_REMOVE(channel, sibling);
    peer->links->channels--;
    channel_close(channel);
}

static void conclude(peer_t *peer)
{
    stop_dialling(peer);
    for (channel_t *channel = LIST_FIRST(&peer->channels); channel;
         channel = LIST_NEXT(channel, sibling))
        drop_channel(peer, channel);
    parcels_clear(&peer->waiting);
    alarm_cancel(peer->links->hub, &peer->alarm);
    peer->gone = true;
    if (peer->links->leaving)
        free(peer->end);
    else
        post(peer->links, peer->end);
    peer->end = NULL;
}

/* The first news of the end stands, unless a goodbye follows. */
static void note_end(peer_t *peer, control_event_t *end)
{
    if (!peer->end || (end && end->kind == CONTROL_LEFT)) {
        free(peer->end);
        peer->end = end;
    } else {
        free(end);
    }
    if (LIST_EMPTY(&peer->channels) && !answered_channel(peer))
        conclude(peer);
}

static control_event_t *loss(const peer_t *peer, const channel_t *channel, int error)
{
    links_t *links = peer->links;
    char interface[IF_NAMESIZE], cause[CAUSE_BYTES];

    if (error == 0 || error == ECONNRESET || error == EPIPE)
        return notice(links, CONTROL_LOST, peer->rank, "its process ended");
    if (inet_is_outage(error))
        return notice(links, CONTROL_LOST, peer->rank,
                      "its host has been silent on %s for %g s (WEFT_PEER_TIMEOUT)",
                      inet_interface_of(channel->watch.fd, &links->addresses, interface),
                      links->hub->job->setting[SETTING_PEER_TIMEOUT]->seconds);
    return notice(links, CONTROL_LOST, peer->rank, "the link with it broke: %s",
                  cause_text(error, cause));
}

static void on_ended(channel_t *channel, int error)
{
    peer_t *peer = channel->owner;
    control_event_t *end = loss(peer, channel, error);

    if (is_shortage(error))
        post_fault(peer->links, peer->rank, "receive a control message", error);
    drop_channel(peer, channel);
    alarm_set(peer->links->hub, &peer->alarm, LAST_WORDS_SECONDS);
    note_end(peer, end);
}

/* ---- Making links ---- */

static void attach(peer_t *peer, channel_t *channel)
{
    channel_hand_over(channel, &handlers, peer);
    LIST_INSERT_HEAD(&peer->channels, channel, sibling);
    peer->links->channels++;
    if (!answered_channel(peer))
        stop_dialling(peer);
    if (!peer->linked) {
        peer->linked = true;
        peer->writer = channel;
        alarm_cancel(peer->links->hub, &peer->alarm);
        channel_send_parcels(channel, &peer->waiting);
    }
    if (peer->links->says_goodbye)
        channel_send(channel, LINK_GOODBYE, NULL, 0, -1);
}

static void on_dialled(dial_t *dial, channel_t *channel)
{
    peer_t *peer = dial->owner;
    links_t *links = peer->links;
    char why[DIAL_WHY_BYTES];

    if (channel) {
        attach(peer, channel);
    } else if (peer->linked) {
        stop_dialling(peer);
        if (peer->end)
            note_end(peer, NULL);
    } else if (dial->outcomes & DIAL_SHORTAGE) {
        if (!peer->short_of_means)
            post_fault(links, peer->rank, "open a control link", dial->shortage);
        peer->short_of_means = true;
        alarm_set(links->hub, &peer->alarm, SHORTAGE_PAUSE);
    } else if (dial->outcomes & DIAL_DROPPED && peer->redials++ < MAX_REDIALS) {
        alarm_set(links->hub, &peer->alarm, backoff(peer->dialling_since));
    } else if (!dial->port) {
        note_end(peer, notice(links, CONTROL_UNREACHABLE, peer->rank,
                              "its process has ended or left the job"));
    } else {
        dial_explain(dial, why);
        note_end(
            peer,
            notice(links, CONTROL_UNREACHABLE, peer->rank, "its port %u cannot be reached (%s)%s",
                   dial->port, why,
                   dial->outcomes & DIAL_SILENT
                       ? "; check the link, the firewall, WEFT_PORT_RANGE and WEFT_SOCKET_IFNAME"
                       : ""));
    }
}

/* Strangers can list the names in use, but cannot work out one that is still to come. */
static local_name_t name_of(const links_t *links, int rank)
{
    uint8_t derived[KEY_BYTES];
    local_name_t name;

    key_derive(links->credentials.key, "name", &rank, sizeof(rank), derived);
    memcpy(name.digest, derived, sizeof(name.digest));
    return name;
}

static const char *list_addresses(const inet_address_t *addresses, size_t count, char *text,
                                  size_t capacity)
{
    char address[INET_TEXT_BYTES];
    size_t used = 0;

    text[0] = '\0';
    for (size_t i = 0; i < count && used < capacity; i++)
        used += (size_t)snprintf(text + used, capacity - used, "%s%s", i ? ", " : "",
                                 inet_text(&addresses[i], address));
    return text;
}

static void note_no_route(peer_t *peer, const host_t *host)
{
    const inet_list_t *own = &peer->links->addresses;
    char ours[NOTICE_BYTES / 3], theirs[NOTICE_BYTES / 3];

    note_end(
        peer,
        notice(peer->links, CONTROL_UNREACHABLE, peer->rank,
               "none of its addresses (%s) can be reached from those of rank %u (%s); give the "
               "hosts an address family in common, or check WEFT_SOCKET_IFNAME",
               list_addresses(host->addresses, host->address_count, theirs, sizeof(theirs)),
               peer->links->credentials.rank,
               list_addresses(own->addresses, own->count, ours, sizeof(ours))));
}

/* A stopped process sends no hello, so there is no limit on the wait for one. */
static void begin_dialling(peer_t *peer)
{
    links_t *links = peer->links;
    const host_t *host = census_host(links->census, peer->rank);
    dial_t *dial = peer->dial = calloc(1, sizeof(*dial));

    if (!dial) {
        post_fault(links, peer->rank, "open a control link", ENOMEM);
        return;
    }
    dial->hub = links->hub;
    dial->credentials = &links->credentials;
    dial->rank = peer->rank;
    dial->connect_seconds = links->hub->job->setting[SETTING_PEER_TIMEOUT]->seconds;
    dial->hello_seconds = INFINITY;
    dial->outlasts_outages = true;
    dial->done = on_dialled;
    dial->owner = peer;
    peer->dialling_since = clock_now();
    if (host->id == links->host_id) {
        dial->name = name_of(links, peer->rank);
    } else {
        dial->port = links->census->ports[peer->rank - links->census->first];
        dial_plan(dial, &links->addresses, host->addresses, host->address_count);
    }
    if (dial->port && dial->route_count == 0)
        note_no_route(peer, host);
    else
        dial_start(dial);
}

static void ring(alarm_t *alarm)
{
    peer_t *peer = CONTAINER_OF(alarm, peer_t, alarm);

    if (peer->linked)
        conclude(peer);
    else
        dial_start(peer->dial);
}

static peer_t *find_peer(links_t *links, int rank)
{
    if (links->by_rank[rank])
        return links->by_rank[rank];
    peer_t *peer = malloc(sizeof(*peer));
    if (!peer) {
        post_fault(links, rank, "open a control link", ENOMEM);
        return NULL;
    }
    *peer = (peer_t){.links = links, .rank = rank, .alarm.ring = ring};
    STAILQ_INIT(&peer->waiting);
    LIST_INSERT_HEAD(&links->peers, peer, entry);
    return links->by_rank[rank] = peer;
}

static void on_accepted(channel_t *channel)
{
    links_t *links = channel->owner;
    const hello_t *hello = &channel->handshake.theirs;
    const credentials_t *own = &links->credentials;
    bool fits =
        hello->version == own->version && hello->ranks == own->ranks && hello->rank != own->rank;
    peer_t *peer = fits ? find_peer(links, channel_rank(channel)) : NULL;

    if (peer && !peer->gone)
        attach(peer, channel);
    else
        channel_close(channel);
}

static void on_starved(listener_t *listener, int error)
{
    post_fault(listener->setup.owner, -1, "accept a control link", error);
}

/* ---- Messages ---- */

static void on_frame(channel_t *channel, const frame_header_t *header, control_event_t *body)
{
    peer_t *peer = channel->owner;
    links_t *links = peer->links;

    if (header->kind == LINK_MESSAGE) {
        if (header->has_fd && body->fd < 0)
            post_fault(links, peer->rank, "receive a shared segment", EMFILE);
        body->peer = peer->rank;
        post(links, body);
    } else if (header->kind == LINK_GOODBYE) {
        event_destroy(body);
        drop_channel(peer, channel);
        note_end(peer, notice(links, CONTROL_LEFT, peer->rank, "it has left the job"));
    } else if (links->join_frame) {
        links->join_frame(links->join, peer->rank, header->kind, body);
    } else {
        event_destroy(body);
    }
}

static const channel_handlers_t handlers = {.proved = on_accepted,
                                            .frame = on_frame,
                                            .ended = on_ended,
                                            .starved = on_starved,
                                            .frame_limit = CONTROL_MAX_MESSAGE};

void links_watch(links_t *links, int rank)
{
    peer_t *peer = links->leaving ? NULL : find_peer(links, rank);

    if (peer && !peer->linked && !peer->gone && !peer->dial)
        begin_dialling(peer);
}

void links_send(links_t *links, int rank, link_frame_t kind, const void *data, size_t bytes, int fd)
{
    int error = 0;

    links_watch(links, rank);
    peer_t *peer = links->by_rank[rank];
    if (!peer || peer->gone || links->leaving)
        return;
    if (bytes > CONTROL_MAX_MESSAGE)
        error = EMSGSIZE;
    else if (peer->writer)
        error = channel_send(peer->writer, kind, data, bytes, fd);
    else if (!peer->linked)
        error = parcels_add(&peer->waiting, kind, data, bytes, fd);
    if (error)
        post_fault(links, rank, "send a control message", error);
}

void links_send_all(links_t *links, link_frame_t kind, const void *data, size_t bytes)
{
    for (peer_t *peer = LIST_FIRST(&links->peers); peer; peer = LIST_NEXT(peer, entry))
        if (peer->writer)
            links_send(links, peer->rank, kind, data, bytes, -1);
}

bool links_settled(const links_t *links, int rank)
{
    const peer_t *peer = links->by_rank[rank];

    return peer && (peer->linked || peer->gone);
}

/* ---- Opening and leaving ---- */

weft_status_t links_open(links_t *links, hub_t *hub, const census_t *census, uint64_t host_id)
{
    const weft_job_t *job = &hub->job->view;

    *links = (links_t){.hub = hub,
                       .credentials = {.version = WIRE_VERSION,
                                       .rank = (uint32_t)job->rank,
                                       .ranks = (uint32_t)job->ranks},
                       .host_id = host_id,
                       .census = census,
                       .by_rank = calloc((size_t)job->ranks, sizeof(peer_t *)),
                       .events_end = &links->events,
                       .spare = event_create(NOTICE_BYTES)};
    if (!links->by_rank || !links->spare)
        return error_set(WEFT_ERR_NO_MEMORY, "out of memory for a job of %d ranks", job->ranks);
    return WEFT_OK;
}

weft_status_t links_listen(links_t *links, const uint8_t secret_key[KEY_BYTES],
                           const uint8_t seed[SEED_BYTES])
{
    const job_t *job = links->hub->job;
    const weft_value_t *range = job->setting[SETTING_PORT_RANGE];
    channel_setup_t setup = {links->hub, &links->credentials, &handlers, links};
    char cause[CAUSE_BYTES];

    key_derive(secret_key, "links", seed, SEED_BYTES, links->credentials.key);
    local_name_t name = name_of(links, job->view.rank);
    links->local_listener = listener_open(&setup, local_listen(&name), false);
    if (!links->local_listener && errno == EADDRINUSE)
        return error_set(WEFT_ERR_REFUSED, "the job already has a rank %d on this host",
                         job->view.rank);
    if (links->local_listener) {
        int fd = inet_listen(job->view.loopback_only ? links->addresses.addresses : NULL,
                             (int)range->number, (int)range->last, &links->port);
        links->tcp_listener = listener_open(&setup, fd, true);
    }
    if (links->tcp_listener)
        return WEFT_OK;
    if (range->number && (errno == EADDRINUSE || errno == EACCES))
        return error_set(WEFT_ERR_SYSTEM,
                         "no port of %s=%s is free; allow two for each rank of a host",
                         range->origin, range->text);
    return error_set(WEFT_ERR_SYSTEM, "cannot listen for other ranks: %s",
                     cause_text(errno, cause));
}

/* The listener may already count an answered channel as a link, so it must hear the goodbye too. */
static void abandon_dial(peer_t *peer)
{
    channel_t *channel = answered_channel(peer);

    if (channel) {
        channel_send_parcels(channel, &peer->waiting);
        if (peer->links->says_goodbye)
            channel_send(channel, LINK_GOODBYE, NULL, 0, -1);
    }
    stop_dialling(peer);
    if (!peer->linked)
        conclude(peer);
}

typedef struct backlog {
    bool dialling, writing;
    uint64_t written;
} backlog_t;

static backlog_t measure_backlog(const links_t *links)
{
    backlog_t backlog = {0};

    for (peer_t *peer = LIST_FIRST(&links->peers); peer; peer = LIST_NEXT(peer, entry)) {
        backlog.dialling |= peer->dial != NULL;
        if (peer->writer && !channel_flushed(peer->writer)) {
            backlog.writing = true;
            backlog.written += peer->writer->written;
        }
    }
    return backlog;
}

static void await_backlog(links_t *links)
{
    double began = clock_now(), moved = began;
    uint64_t written = 0;

    for (;; hub_assist(links->hub)) {
        backlog_t backlog = measure_backlog(links);
        double now = clock_now();
        if (backlog.written != written)
            moved = now;
        written = backlog.written;
        bool flowing = backlog.writing && now - moved < LEAVE_STALL_SECONDS;
        if (now - began > LEAVE_SECONDS || !(backlog.dialling || flowing))
            return;
    }
}

void links_leave(links_t *links, bool goodbye)
{
    if (!links->leaving) {
        links->leaving = true;
        links->says_goodbye = goodbye;
        listener_close(&links->local_listener);
        listener_close(&links->tcp_listener);
        for (peer_t *peer = LIST_FIRST(&links->peers); peer; peer = LIST_NEXT(peer, entry)) {
            for (channel_t *channel = LIST_FIRST(&peer->channels); channel && goodbye;
                 channel = LIST_NEXT(channel, sibling))
                channel_send(channel, LINK_GOODBYE, NULL, 0, -1);
            if (STAILQ_EMPTY(&peer->waiting))
                abandon_dial(peer);
        }
    }
    await_backlog(links);
    for (peer_t *peer = LIST_FIRST(&links->peers); peer; peer = LIST_NEXT(peer, entry)) {
        abandon_dial(peer);
        conclude(peer);
    }
}

void links_forget(links_t *links)
{
    for (peer_t *peer = LIST_FIRST(&links->peers); peer; peer = LIST_NEXT(peer, entry))
        parcels_close_fds(&peer->waiting);
    for (control_event_t *event = links->events; event; event = event->next)
        close_fd(&event->fd);
}

void links_close(links_t *links)
{
    links_leave(links, false);
    for (peer_t *peer = LIST_FIRST(&links->peers), *next; peer; peer = next) {
        next = LIST_NEXT(peer, entry);
        free(peer);
    }
    for (control_event_t *event = links->events, *next; event; event = next) {
        next = event->next;
        event_destroy(event);
    }
    free(links->by_rank);
    free(links->spare);
    sodium_memzero(&links->credentials, sizeof(links->credentials));
}
