/* The root's store as the other ranks see it: finding the relay or the root, and using it. */
#include "root.h"

#include "clock.h"

#include <math.h>
#include <netdb.h>
#include <stdio.h>

#define FIRST_PATIENCE 2.0 /* for a connection and a hello; it doubles whenever it runs out */
#define MAX_PATIENCE 16.0
#define ELECTION_SECONDS 1.0 /* of failing to find a relay, before doing without */
#define NEWS_SECONDS 0.1
#define RESOLVE_PAUSE 0.05

typedef struct client {
    store_t store;
    relay_t relay;
    bool direct; /* it is a relay itself, or does without one */
    double election_ends;
    dial_t dial;
    bool dialling_root;
    int port_index;   /* among the venue's */
    bool met_silence; /* in this round of them */
    channel_t *channel;
    bool reported;
    failure_t proposed;
    double began;
    alarm_t retry, news;
    char why[DIAL_WHY_BYTES]; /* the root has not been reached */
} client_t;

static int own_rank(const client_t *client)
{
    return (int)client->store.credentials.rank;
}

static void hang_up(client_t *client)
{
    if (client->channel)
        channel_close(client->channel);
    client->channel = NULL;
}

static void close_client(store_t *store)
{
    client_t *client = (client_t *)store;

    relay_close(&client->relay);
    dial_cancel(&client->dial);
    hang_up(client);
    alarm_cancel(store->hub, &client->retry);
    alarm_cancel(store->hub, &client->news);
}

static void try_again(client_t *client)
{
    hang_up(client);
    alarm_set(client->store.hub, &client->retry, backoff(client->began));
}

/* ---- On the channel ---- */

/* The root hangs up once all have reported. If it died instead, the tree brings that news. */
static void lose(client_t *client, int rank)
{
    if (!client->store.admitted) {
        try_again(client);
        return;
    }
    if (!client->reported)
        failure_set(&client->store.verdict, WEFT_ERR_PEER,
                    "rank %d was lost during init: its process ended, or its host went silent",
                    rank);
    else
        client->store.verdict = client->proposed;
    close_client(&client->store);
}

static void on_ended(channel_t *channel, int error)
{
    (void)error;
    lose(channel->owner, channel_rank(channel));
}

static void take_welcome(client_t *client, wire_reader_t *in)
{
    store_t *store = &client->store;

    wire_get(in, store->seed, SEED_BYTES);
    wire_get_text(in, store->preferred_address, sizeof(store->preferred_address));
    if (in->bad)
        return;
    root_note_address(store, client->channel);
    store->admitted = true;
    store->requests++;
    alarm_cancel(store->hub, &client->news);
    relay_begin(&client->relay, client->channel);
}

static void take(client_t *client, root_message_t *message)
{
    store_t *store = &client->store;
    wire_reader_t *in = &message->in;

    if (message->kind == ROOT_VERDICT) {
        failure_read(&store->verdict, in);
        if (!in->bad)
            close_client(store);
    } else if (message->kind == ROOT_BROKEN) {
        client->direct = true;
        lose(client, 0);
    } else if (message->kind == ROOT_WELCOME && !store->admitted) {
        take_welcome(client, in);
    } else if (message->kind == ROOT_RETRY && !store->admitted) {
        client->direct = true;
        try_again(client);
    } else if (message->kind == ROOT_WAITING) {
        wire_get_text(in, client->why, sizeof(client->why));
    } else if (message->kind == ROOT_CARD && in->left <= CARD_MAX_BYTES) {
        store->card_bytes = in->left;
        wire_get(in, store->card, in->left);
    } else {
        in->bad = true;
    }
}

static void on_frame(channel_t *channel, const frame_header_t *header, control_event_t *body)
{
    client_t *client = channel->owner;
    root_message_t message = root_parse(channel, header, body);

    if (!message.in.bad && message.rank == own_rank(client))
        take(client, &message);
    else if (!message.in.bad)
        relay_pass_down(&client->relay, &message);
    if (message.in.bad) {
        failure_set(&client->store.verdict, WEFT_ERR_PEER,
                    "rank %d sent a malformed message during init", channel_rank(channel));
        close_client(&client->store);
    }
    event_destroy(body);
}

static const channel_handlers_t handlers = {
    .frame = on_frame, .ended = on_ended, .frame_limit = ROOT_FRAME_BYTES};

/* ---- Finding the root ---- */

static void begin_channel(client_t *client, channel_t *channel)
{
    const hello_t *ours = &channel->handshake.ours, *theirs = &channel->handshake.theirs;
    failure_t *verdict = &client->store.verdict;

    client->channel = channel;
    channel_hand_over(channel, &handlers, client);
    snprintf(client->why, sizeof(client->why), "rank %u took the connection but has not answered",
             theirs->rank);
    if (theirs->ranks != ours->ranks)
        store_other_size(verdict, own_rank(client), ours->ranks, theirs->ranks);
    else if (theirs->version != ours->version)
        store_other_version(verdict, own_rank(client), ours->version, theirs->version);
    if (verdict->status)
        close_client(&client->store);
}

/* The first port is the likely one, so its story is the one to tell. */
static void try_next_port(client_t *client)
{
    dial_t *dial = &client->dial;

    if (client->port_index == 0)
        dial_explain(dial, client->why);
    client->met_silence |= dial->outcomes & DIAL_SILENT;
    if (++client->port_index < dial->hub->venue.port_count) {
        alarm_set(dial->hub, &client->retry, 0);
        return;
    }
    if (client->met_silence)
        dial->connect_seconds = dial->hello_seconds = fmin(2 * dial->hello_seconds, MAX_PATIENCE);
    client->port_index = 0;
    client->met_silence = false;
    try_again(client);
}

static void on_dialled(dial_t *dial, channel_t *channel)
{
    client_t *client = dial->owner;
    char root[ROOT_TEXT_BYTES], cause[CAUSE_BYTES];

    client->dialling_root = false;
    if (channel) {
        begin_channel(client, channel);
        return;
    }
    root_text(dial->hub->job, root);
    if (dial->outcomes & DIAL_SHORTAGE) {
        failure_set(&client->store.verdict, WEFT_ERR_SYSTEM, "cannot connect to the root at %s: %s",
                    root, cause_text(dial->shortage, cause));
    } else if (!dial->port) {
        client->election_ends = fmin(client->election_ends, clock_now() + ELECTION_SECONDS);
        client->direct =
            dial->outcomes & (DIAL_WRONG_KEY | DIAL_SILENT) || clock_now() > client->election_ends;
        try_again(client);
    } else if (dial->outcomes & DIAL_WRONG_KEY) {
        failure_set(
            &client->store.verdict, WEFT_ERR_REFUSED,
            "the job at %s refused rank %d: WEFT_SECRET differs; set the same secret on all "
            "ranks, and check that this process is not left over from another job",
            root, own_rank(client));
    } else {
        try_next_port(client);
    }
}

static void add_route(const job_t *job, dial_t *dial, const struct sockaddr *found)
{
    inet_address_t address;

    if (dial->route_count == INET_MAX_ROUTES || !inet_from_sockaddr(found, &address) ||
        (job->view.loopback_only && !inet_is_loopback(&address)))
        return;
    dial_route_t *route = &dial->routes[dial->route_count++];
    if (!inet_equal(&route->to, &address))
        *route = (dial_route_t){.to = address};
}

/* Anew at each try, since a name may get its address, or its right one, only once rank 0 runs. */
static bool resolve(client_t *client)
{
    const job_t *job = client->store.hub->job;
    struct addrinfo *found;
    int error =
        getaddrinfo(job->root_host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);

    client->dial.route_count = 0;
    if (!error) {
        for (const struct addrinfo *each = found; each; each = each->ai_next)
            add_route(job, &client->dial, each->ai_addr);
        freeaddrinfo(found);
    }
    if (client->dial.route_count == 0)
        snprintf(client->why, sizeof(client->why), "the name does not resolve: %s",
                 error ? gai_strerror(error) : "it has no usable address");
    return client->dial.route_count > 0;
}

static bool route_to_ticket(client_t *client)
{
    const hub_t *hub = client->store.hub;
    inet_list_t own;

    if (host_list_addresses(hub->job, "", &own) != WEFT_OK) {
        failure_set(&client->store.verdict, WEFT_ERR_INVALID, "%s", error_text());
        return false;
    }
    dial_plan(&client->dial, &own, hub->venue.addresses, hub->venue.address_count);
    if (client->dial.route_count == 0)
        snprintf(client->why, sizeof(client->why),
                 "this host has no route to any of its addresses; check WEFT_SOCKET_IFNAME");
    return client->dial.route_count > 0;
}

/* A round of the venue's ports keeps the routes of its first. */
static bool find_routes(client_t *client)
{
    return client->port_index > 0 ||
           (client->store.hub->venue.address_count ? route_to_ticket(client) : resolve(client));
}

static uint16_t root_port(const client_t *client)
{
    const hub_t *hub = client->store.hub;

    return client->port_index ? hub->venue.ports[client->port_index] : hub->job->root_port;
}

static void attempt(alarm_t *retry)
{
    client_t *client = CONTAINER_OF(retry, client_t, retry);
    store_t *store = &client->store;

    client->direct = client->direct || relay_open(&client->relay, store, &client->dial.name);
    bool relayed = !client->direct;
    if (!relayed && !find_routes(client)) {
        alarm_set(store->hub, retry, fmax(backoff(client->began), RESOLVE_PAUSE));
        return;
    }
    if (relayed)
        client->dial.routes[0] = (dial_route_t){0};
    client->dial.port = relayed ? 0 : root_port(client);
    client->dial.rank = relayed ? -1 : 0;
    client->dialling_root = !relayed;
    dial_start(&client->dial);
}

static void update_why(client_t *client)
{
    if (client->dialling_root && client->port_index == 0)
        dial_explain(&client->dial, client->why);
}

static void spread_news(alarm_t *news)
{
    client_t *client = CONTAINER_OF(news, client_t, news);

    update_why(client);
    relay_wait(&client->relay, client->why);
    alarm_set(client->store.hub, news, fmax(backoff(client->began), NEWS_SECONDS));
}

/* ---- As a store ---- */

static void request(store_t *store, root_frame_t kind, const void *data, size_t bytes)
{
    client_t *client = (client_t *)store;

    store->requests++;
    if (client->channel)
        root_send(client->channel, kind, own_rank(client), data, bytes);
}

static void put(store_t *store, const void *card, size_t bytes)
{
    request(store, ROOT_PUT, card, bytes);
}

static void get(store_t *store, int rank)
{
    request(store, ROOT_GET, &rank, sizeof(rank));
}

static void reported(store_t *store)
{
    ((client_t *)store)->reported = true;
    request(store, ROOT_REPORTED, NULL, 0);
}

static void fail(store_t *store, const failure_t *failure)
{
    client_t *client = (client_t *)store;
    char root[ROOT_TEXT_BYTES];

    client->proposed = *failure;
    if (store->admitted && client->channel) {
        root_send_failure(client->channel, ROOT_FAIL, own_rank(client), failure);
    } else if (!store->admitted && failure->status == WEFT_ERR_TIMEOUT) {
        update_why(client);
        store_time_out(store, &store->verdict,
                       "rank 0 could not be reached at %s (%s); last cause: %s",
                       root_text(store->hub->job, root), root_origin(store->hub), client->why);
    } else {
        failure_set(&store->verdict, failure->status, "%s", failure->text);
    }
}

static const store_ops_t ops = {put, get, reported, fail, close_client};

store_t *store_reach(hub_t *hub, const host_t *host)
{
    client_t *client = (client_t *)store_create(sizeof(*client), &ops, hub);

    if (!client)
        return NULL;
    client->election_ends = INFINITY;
    client->dial = (dial_t){.hub = hub,
                            .credentials = &client->store.credentials,
                            .connect_seconds = FIRST_PATIENCE,
                            .hello_seconds = FIRST_PATIENCE,
                            .done = on_dialled,
                            .owner = client,
                            .name = root_local_name(hub, host, ROOT_SPEAKER)};
    client->began = clock_now();
    client->retry.ring = attempt;
    client->news.ring = spread_news;
    snprintf(client->why, sizeof(client->why), "no answer");
    alarm_set(hub, &client->news, NEWS_SECONDS);
    attempt(&client->retry);
    return &client->store;
}
