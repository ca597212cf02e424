/* Speaking to the root for the other ranks of a host. */
#include "root.h"

#include <stdio.h>

static channel_t *find_guest(const relay_t *relay, int rank)
{
    channel_t *guest = LIST_FIRST(&relay->guests);

    while (guest && channel_rank(guest) != rank)
        guest = LIST_NEXT(guest, sibling);
    return guest;
}

static void dismiss(channel_t *guest)
{
    LIST_REMOVE(guest, sibling);
    channel_close(guest);
}

static void tell_waiting(const relay_t *relay, channel_t *guest)
{
    uint8_t data[ROOT_FRAME_BYTES / 2];
    wire_writer_t out = {data, sizeof(data)};

    wire_put_text(&out, relay->waiting);
    root_send(guest, ROOT_WAITING, channel_rank(guest), data, out.length);
}

/* Only the root can say which of two claims to a rank is the job's. */
static void on_proved(channel_t *guest)
{
    relay_t *relay = guest->owner;
    const hello_t *ours = &guest->handshake.ours, *theirs = &guest->handshake.theirs;
    int rank = channel_rank(guest);

    if (theirs->version != ours->version || theirs->ranks != ours->ranks ||
        theirs->rank == ours->rank || find_guest(relay, rank)) {
        root_send(guest, ROOT_RETRY, rank, NULL, 0);
        channel_close(guest);
        return;
    }
    LIST_INSERT_HEAD(&relay->guests, guest, sibling);
    if (root_has_enough_guests(++relay->guests_taken))
        listener_close(&relay->listener);
    if (relay->root)
        root_send(relay->root, ROOT_JOIN, rank, NULL, 0);
    else
        tell_waiting(relay, guest);
}

static void on_ended(channel_t *guest, int error)
{
    const relay_t *relay = guest->owner;

    (void)error;
    if (relay->root)
        root_send(relay->root, ROOT_GONE, channel_rank(guest), NULL, 0);
    dismiss(guest);
}

static void on_frame(channel_t *guest, const frame_header_t *header, control_event_t *body)
{
    const relay_t *relay = guest->owner;
    root_message_t message = root_parse(guest, header, body);

    if (relay->root && !message.in.bad && message.rank == channel_rank(guest))
        root_send(relay->root, message.kind, message.rank, message.in.data, message.in.left);
    else
        on_ended(guest, 0);
    event_destroy(body);
}

static void on_starved(listener_t *listener, int error)
{
    relay_t *relay = listener->setup.owner;

    (void)error;
    listener_close(&relay->listener);
}

static const channel_handlers_t handlers = {.proved = on_proved,
                                            .frame = on_frame,
                                            .ended = on_ended,
                                            .starved = on_starved,
                                            .frame_limit = ROOT_FRAME_BYTES};

bool relay_open(relay_t *relay, store_t *store, const local_name_t *name)
{
    channel_setup_t setup = {store->hub, &store->credentials, &handlers, relay};

    relay->store = store;
    relay->listener = listener_open(&setup, local_listen(name), false);
    return relay->listener != NULL;
}

void relay_wait(relay_t *relay, const char why[DIAL_WHY_BYTES])
{
    if (strcmp(relay->waiting, why) == 0)
        return;
    snprintf(relay->waiting, sizeof(relay->waiting), "%s", why);
    for (channel_t *guest = LIST_FIRST(&relay->guests); guest; guest = LIST_NEXT(guest, sibling))
        tell_waiting(relay, guest);
}

void relay_begin(relay_t *relay, channel_t *root)
{
    relay->root = root;
    for (channel_t *guest = LIST_FIRST(&relay->guests); guest; guest = LIST_NEXT(guest, sibling))
        root_send(root, ROOT_JOIN, channel_rank(guest), NULL, 0);
}

void relay_pass_down(relay_t *relay, const root_message_t *message)
{
    channel_t *guest = find_guest(relay, message->rank);
    uint8_t data[ROOT_FRAME_BYTES - sizeof(uint32_t)];
    wire_writer_t out = {data, sizeof(data)};

    if (!guest)
        return;
    if (message->kind == ROOT_WELCOME) {
        wire_put(&out, relay->store->seed, SEED_BYTES);
        wire_put_text(&out, relay->store->preferred_address);
    } else {
        wire_put(&out, message->in.data, message->in.left);
    }
    root_send(guest, message->kind, message->rank, data, out.length);
    if (message->kind == ROOT_VERDICT || message->kind == ROOT_RETRY)
        dismiss(guest);
}

void relay_close(relay_t *relay)
{
    listener_close(&relay->listener);
    for (channel_t *guest = LIST_FIRST(&relay->guests); guest; guest = LIST_NEXT(guest, sibling)) {
        root_send(guest, ROOT_BROKEN, channel_rank(guest), NULL, 0);
        dismiss(guest);
    }
    relay->root = NULL;
}
