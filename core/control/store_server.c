/* The store as rank 0 serves it. */
#include "root.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#define DEATH_GRACE_SECONDS 1.0

typedef struct seat {
    channel_t *channel; /* its own or its relay's, while it is there */
    bool came, asked, reported;
    uint8_t *card;
    size_t card_bytes;
    int first_waiter, next_waiter; /* ranks that want a card; rank 0 never does, and ends a list */
} seat_t;

typedef struct server {
    store_t store;
    listener_t *tcp_listener, *local_listener;
    listener_t *claim; /* keeps a second rank 0 from taking the venue's next port */
    channel_list_t channels;
    int ranks, came, guests_taken;
    seat_t *seats;
    failure_t failure; /* held back until all have come or `grace` rings */
    bool starved;      /* then it is told at once instead, to free descriptors for the others */
    alarm_t grace;
    char last_refusal[128];
} server_t;

static void drop_channel(channel_t *channel)
{
    LIST_REMOVE(channel, sibling);
    channel_close(channel);
}

static void stop_listening(server_t *server)
{
    listener_close(&server->tcp_listener);
    listener_close(&server->local_listener);
    listener_close(&server->claim);
    alarm_cancel(server->store.hub, &server->grace);
}

static void drop_channels(server_t *server)
{
    for (channel_t *each = LIST_FIRST(&server->channels); each; each = LIST_NEXT(each, sibling))
        drop_channel(each);
}

/* ---- Failing ---- */

/* A relay hears last, as it then stops. */
static void tell_failure(server_t *server)
{
    for (int rank = 1; rank < server->ranks; rank++) {
        channel_t *channel = server->seats[rank].channel;
        if (channel && channel_rank(channel) != rank)
            root_send_failure(channel, ROOT_VERDICT, rank, &server->failure);
        server->seats[rank].channel = NULL;
    }
    for (channel_t *each = LIST_FIRST(&server->channels); each; each = LIST_NEXT(each, sibling))
        root_send_failure(each, ROOT_VERDICT, channel_rank(each), &server->failure);
    drop_channels(server);
}

/* The port is free before anyone hears, so that a new init cannot meet this one. */
static void announce(alarm_t *grace)
{
    server_t *server = CONTAINER_OF(grace, server_t, grace);

    stop_listening(server);
    tell_failure(server);
    server->store.verdict = server->failure;
}

static const char *name_rank(const server_t *server, int rank, char name[RANK_NAME_BYTES])
{
    wire_reader_t in = {server->seats[rank].card, server->seats[rank].card_bytes};
    census_t card = {0};

    census_read(&card, &in, rank, 1);
    census_name(&card, rank, name);
    census_free(&card);
    return name;
}

/* A rank reports after all that are below it in the tree, and those have higher numbers. */
static int straggler(const server_t *server)
{
    int rank = server->ranks - 1;

    while (rank > 0 && server->seats[rank].reported)
        rank--;
    const channel_t *channel = server->seats[rank].channel;
    return channel && !server->seats[rank].card ? channel_rank(channel) : rank;
}

static void explain_timeout(server_t *server, const failure_t *proposed)
{
    absentees_t absentees = {0};
    char name[RANK_NAME_BYTES];
    int slowest = straggler(server);

    for (int rank = 0; rank < server->ranks; rank++)
        if (!server->seats[rank].came)
            absentees_add(&absentees, rank);
    if (absentees.count > 0)
        absentees_blame(&absentees, &server->store, server->last_refusal, &server->failure);
    else if (slowest > 0)
        store_time_out(&server->store, &server->failure,
                       "all ranks joined, but %s went no further; it may be stopped",
                       name_rank(server, slowest, name));
    else
        failure_set(&server->failure, proposed->status, "%s", proposed->text);
}

static void fail(store_t *store, const failure_t *proposed)
{
    server_t *server = (server_t *)store;
    bool timed_out = proposed->status == WEFT_ERR_TIMEOUT;
    double grace = proposed->status == WEFT_ERR_PEER ? DEATH_GRACE_SECONDS : STORE_GRACE_SECONDS;

    if (timed_out)
        explain_timeout(server, proposed);
    else
        failure_set(&server->failure, proposed->status, "%s", proposed->text);
    if (timed_out || server->came == server->ranks)
        alarm_set(store->hub, &server->grace, 0);
    else if (!server->grace.armed)
        alarm_set(store->hub, &server->grace, grace);
}

static void fail_for(server_t *server, int rank, const char *deed)
{
    failure_t failure = {0};
    char name[RANK_NAME_BYTES];

    failure_set(&failure, WEFT_ERR_PEER, "%s %s", name_rank(server, rank, name), deed);
    fail(&server->store, &failure);
}

/* ---- Admission ---- */

static void note_refusal(server_t *server, int rank, const char *reason)
{
    snprintf(server->last_refusal, sizeof(server->last_refusal),
             "; a process that claimed rank %d was refused for %s", rank, reason);
    job_log(&server->store.hub->job->view, WEFT_LOG_INFO, "%s", server->last_refusal + 2);
}

static void mark_come(server_t *server, int rank)
{
    server->seats[rank].came = true;
    if (++server->came == server->ranks && server->failure.status)
        alarm_set(server->store.hub, &server->grace, 0);
}

static bool admit(server_t *server, channel_t *channel, int rank)
{
    uint8_t welcome[SEED_BYTES + sizeof(uint32_t)] = {0};
    failure_t refusal = {0};

    if (!server->seats[rank].came && server->starved) {
        mark_come(server, rank);
        root_send_failure(channel, ROOT_VERDICT, rank, &server->failure);
        return false;
    }
    if (!server->seats[rank].came) {
        server->seats[rank].channel = channel;
        mark_come(server, rank);
        memcpy(welcome, server->store.seed, SEED_BYTES);
        root_send(channel, ROOT_WELCOME, rank, welcome, sizeof(welcome));
        return true;
    }
    if (server->failure.status) {
        /* It is early for the next init. */
        root_send(channel, ROOT_RETRY, rank, NULL, 0);
        return false;
    }
    note_refusal(server, rank, "being a duplicate");
    failure_set(
        &refusal, WEFT_ERR_REFUSED,
        "the job refused a duplicate: rank %d has already joined; give each process its own "
        "WEFT_RANK, and end any that are left over from another job",
        rank);
    root_send_failure(channel, ROOT_VERDICT, rank, &refusal);
    return false;
}

/* A rank of another version sees that for itself, and could not read our frames. */
static void on_proved(channel_t *channel)
{
    server_t *server = channel->owner;
    const hello_t *ours = &channel->handshake.ours, *theirs = &channel->handshake.theirs;
    int rank = channel_rank(channel);
    failure_t failure = {0};

    if (theirs->ranks != ours->ranks) {
        note_refusal(server, rank, "another world size");
    } else if (theirs->version != ours->version && !server->seats[rank].came) {
        store_other_version(&failure, rank, theirs->version, ours->version);
        mark_come(server, rank);
        fail(&server->store, &failure);
    } else if (theirs->version == ours->version && admit(server, channel, rank)) {
        LIST_INSERT_HEAD(&server->channels, channel, sibling);
        root_note_address(&server->store, channel);
        if (!channel->tcp && root_has_enough_guests(++server->guests_taken))
            listener_close(&server->local_listener);
        return;
    }
    channel_close(channel);
}

static void on_refused(listener_t *listener, const hello_t *claim)
{
    note_refusal(listener->setup.owner, (int)claim->rank, "another WEFT_SECRET");
}

static void on_starved(listener_t *listener, int error)
{
    server_t *server = listener->setup.owner;
    failure_t failure = {0};
    char cause[CAUSE_BYTES];

    failure_set(&failure, WEFT_ERR_SYSTEM,
                "rank 0 cannot hold a connection from each host at the root: %s",
                cause_text(error, cause));
    fail(&server->store, &failure);
    server->starved = true;
    tell_failure(server);
}

static void hang_up(server_t *server, channel_t *channel, const char *deed)
{
    for (int rank = 1; rank < server->ranks; rank++)
        if (server->seats[rank].channel == channel)
            server->seats[rank].channel = NULL;
    fail_for(server, channel_rank(channel), deed);
    drop_channel(channel);
}

static void on_ended(channel_t *channel, int error)
{
    hang_up(channel->owner, channel,
            inet_is_outage(error) ? "was lost during init: its host went silent (WEFT_PEER_TIMEOUT)"
                                  : "was lost during init: its process ended");
}

/* ---- Cards ---- */

static void hand_out(server_t *server, seat_t *owner)
{
    for (int rank = owner->first_waiter; rank; rank = server->seats[rank].next_waiter)
        if (server->seats[rank].channel)
            root_send(server->seats[rank].channel, ROOT_CARD, rank, owner->card, owner->card_bytes);
    owner->first_waiter = 0;
}

static bool keep_card(server_t *server, int rank, const void *card, size_t bytes)
{
    seat_t *seat = &server->seats[rank];

    if (seat->card || bytes == 0 || bytes > CARD_MAX_BYTES)
        return false;
    seat->card = malloc(bytes);
    if (!seat->card) {
        fail(&server->store, &(failure_t){WEFT_ERR_NO_MEMORY, "rank 0 is out of memory"});
        return true;
    }
    memcpy(seat->card, card, bytes);
    seat->card_bytes = bytes;
    hand_out(server, seat);
    return true;
}

static bool park_get(server_t *server, root_message_t *message)
{
    seat_t *seat = &server->seats[message->rank];
    seat_t *owner = &server->seats[wire_get_index(&message->in, server->ranks)];

    if (message->in.bad || seat->asked)
        return false;
    seat->asked = true;
    seat->next_waiter = owner->first_waiter;
    owner->first_waiter = message->rank;
    if (owner->card)
        hand_out(server, owner);
    return true;
}

/* False if the message breaks the protocol. */
static bool serve(server_t *server, channel_t *channel, root_message_t *message)
{
    seat_t *seat = &server->seats[message->rank];
    failure_t failure = {0};

    if (message->kind == ROOT_JOIN) {
        admit(server, channel, message->rank);
        return true;
    }
    /* A relay may pass on the last words of a rank that it does not yet know was refused. */
    if (seat->channel != channel)
        return message->kind == ROOT_GONE;
    switch (message->kind) {
    case ROOT_GONE:
        seat->channel = NULL;
        fail_for(server, message->rank, "was lost during init: its process ended");
        return true;
    case ROOT_PUT:
        return keep_card(server, message->rank, message->in.data, message->in.left);
    case ROOT_GET:
        return park_get(server, message);
    case ROOT_REPORTED:
        seat->reported = true;
        return true;
    case ROOT_FAIL:
        failure_read(&failure, &message->in);
        if (failure.status)
            fail(&server->store, &failure);
        return !message->in.bad;
    default:
        return false;
    }
}

static void on_frame(channel_t *channel, const frame_header_t *header, control_event_t *body)
{
    root_message_t message = root_parse(channel, header, body);

    if (message.in.bad || !serve(channel->owner, channel, &message))
        hang_up(channel->owner, channel, "sent the root a malformed message");
    event_destroy(body);
}

static const channel_handlers_t handlers = {.proved = on_proved,
                                            .frame = on_frame,
                                            .ended = on_ended,
                                            .starved = on_starved,
                                            .refused = on_refused,
                                            .frame_limit = ROOT_FRAME_BYTES};

/* ---- As a store ---- */

static void put(store_t *store, const void *card, size_t bytes)
{
    store->requests++;
    keep_card((server_t *)store, 0, card, bytes);
}

static void close_server(store_t *store)
{
    server_t *server = (server_t *)store;

    stop_listening(server);
    drop_channels(server);
    for (int rank = 0; rank < server->ranks; rank++)
        free(server->seats[rank].card);
    free(server->seats);
}

static const store_ops_t ops = {.put = put, .fail = fail, .close = close_server};

/* A name says nothing of where to listen: here it may mean 127.0.1.1, and elsewhere this host. Nor
 * does a launcher's address, which may be one of several, or a proxy's. */
static const inet_address_t *listening_address(const hub_t *hub, inet_address_t *address)
{
    const job_t *job = hub->job;

    if (hub->venue.port_count && !job->view.loopback_only)
        return NULL;
    *address = (inet_address_t){.version = strchr(job->root_host, ':') ? 6 : 4};
    if (inet_pton(address->version == 4 ? AF_INET : AF_INET6, job->root_host, address->bytes) == 1)
        return address;
    *address = (inet_address_t){.version = 4, .bytes = {IN_LOOPBACKNET, 0, 0, 1}};
    return job->view.loopback_only ? address : NULL;
}

static void explain_no_listener(server_t *server, int error)
{
    char root[ROOT_TEXT_BYTES], cause[CAUSE_BYTES];
    const char *remedy = "";

    if (error == EADDRINUSE)
        remedy = "; another program or an older job holds the port: end it, or choose another port";
    else if (error == EADDRNOTAVAIL)
        remedy = "; the root must be an address of rank 0's host, or a name";
    failure_set(&server->store.verdict, WEFT_ERR_SYSTEM, "rank 0 cannot listen at %s (%s): %s%s",
                root_text(server->store.hub->job, root), root_origin(server->store.hub),
                cause_text(error, cause), remedy);
}

static bool claim_venue(server_t *server, const host_t *host, const channel_setup_t *setup)
{
    local_name_t name = root_local_name(setup->hub, host, ROOT_ITSELF);

    server->claim = listener_open(setup, local_listen(&name), false);
    if (server->claim || errno != EADDRINUSE)
        return true;
    failure_set(&server->store.verdict, WEFT_ERR_REFUSED,
                "the job refused a duplicate: another process or thread is joining as %s's rank 0; "
                "start one program for each rank, or give each job a WEFT_ROOT of its own",
                setup->hub->job->launch.name);
    return false;
}

static int listen_at_venue(const hub_t *hub, const inet_address_t *address)
{
    uint16_t port = hub->job->root_port;
    int fd = inet_listen(address, port, port, &port);

    for (int i = 1; fd < 0 && errno == EADDRINUSE && i < hub->venue.port_count; i++)
        fd = inet_listen(address, hub->venue.ports[i], hub->venue.ports[i], &port);
    return fd;
}

static void start_listening(server_t *server, const host_t *host)
{
    hub_t *hub = server->store.hub;
    const job_t *job = hub->job;
    channel_setup_t setup = {hub, &server->store.credentials, &handlers, server};
    inet_address_t storage;
    const inet_address_t *address = listening_address(hub, &storage);
    char root[ROOT_TEXT_BYTES];

    if (hub->venue.port_count && !claim_venue(server, host, &setup))
        return;
    server->tcp_listener = listener_open(&setup, listen_at_venue(hub, address), true);
    if (!server->tcp_listener) {
        explain_no_listener(server, errno);
        return;
    }
    if (!(address && inet_is_loopback(address)) && !job->setting[SETTING_SECRET]->text[0] &&
        !hub->venue.has_ticket)
        job_log(&job->view, WEFT_LOG_WARN,
                "the root %s listens beyond loopback and WEFT_SECRET is not set, so anyone who can "
                "reach it can join the job; set the same WEFT_SECRET on all ranks",
                root_text(job, root));
    /* If a rank that came earlier has the name, it relays for this host. */
    local_name_t name = root_local_name(hub, host, ROOT_SPEAKER);
    server->local_listener = listener_open(&setup, local_listen(&name), false);
    server->store.admitted = true;
}

store_t *store_serve(hub_t *hub, const host_t *host)
{
    server_t *server = (server_t *)store_create(sizeof(*server), &ops, hub);

    if (!server)
        return NULL;
    server->seats = calloc((size_t)hub->job->view.ranks, sizeof(seat_t));
    if (!server->seats) {
        store_close(&server->store);
        return NULL;
    }
    server->ranks = hub->job->view.ranks;
    server->grace.ring = announce;
    randombytes_buf(server->store.seed, SEED_BYTES);
    mark_come(server, 0);
    start_listening(server, host);
    return &server->store;
}
