/* What the kinds of store have in common. */
#include "store.h"

#include "root.h"

#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define RUN_TEXT_BYTES 40
#define GUEST_SHARE 4 /* guests get one in so many of the process's descriptors */

void failure_set(failure_t *failure, weft_status_t status, const char *format, ...)
{
    va_list arguments;

    if (failure->status)
        return;
    failure->status = status;
    va_start(arguments, format);
    vsnprintf(failure->text, sizeof(failure->text), format, arguments);
    va_end(arguments);
}

void failure_write(const failure_t *failure, wire_writer_t *out)
{
    wire_put_u32(out, (uint32_t)-failure->status);
    wire_put_text(out, failure->text);
}

void failure_read(failure_t *failure, wire_reader_t *in)
{
    char text[ERROR_BYTES];
    int code = wire_get_index(in, 1 - WEFT_ERR_REFUSED);

    wire_get_text(in, text, sizeof(text));
    in->bad |= code == 0;
    if (!in->bad)
        failure_set(failure, (weft_status_t)-code, "%s", text);
}

store_t *store_create(size_t bytes, const store_ops_t *ops, hub_t *hub)
{
    store_t *store = calloc(1, bytes);

    if (!store)
        return NULL;
    store->ops = ops;
    store->hub = hub;
    store->credentials = (credentials_t){.version = WIRE_VERSION,
                                         .rank = (uint32_t)hub->job->view.rank,
                                         .ranks = (uint32_t)hub->job->view.ranks,
                                         .tag = hub->venue.tag};
    key_from_secret(hub->job->setting[SETTING_SECRET]->text, store->credentials.key);
    if (hub->venue.tag)
        key_derive(store->credentials.key, "launch", hub->venue.key, KEY_BYTES,
                   store->credentials.key);
    return store;
}

void store_close(store_t *store)
{
    if (!store)
        return;
    store->ops->close(store);
    sodium_memzero(store, sizeof(*store));
    free(store);
}

void store_time_out(const store_t *store, failure_t *failure, const char *format, ...)
{
    char reason[ERROR_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    failure_set(failure, WEFT_ERR_TIMEOUT, "init timed out after %g s (WEFT_INIT_TIMEOUT): %s",
                store->hub->job->setting[SETTING_INIT_TIMEOUT]->seconds, reason);
}

void store_other_version(failure_t *failure, int rank, uint32_t version, uint32_t root_version)
{
    failure_set(failure, WEFT_ERR_MISMATCH,
                "rank %d speaks wire version %u, but rank 0 speaks wire version %u; run the same "
                "release of weft on all ranks",
                rank, version, root_version);
}

void store_other_size(failure_t *failure, int rank, uint32_t ranks, uint32_t root_ranks)
{
    failure_set(failure, WEFT_ERR_REFUSED,
                "the job refused rank %d: its world size is %u, but rank 0 has a size of %u; check "
                "WEFT_SIZE, and that this process is not left over from another job",
                rank, ranks, root_ranks);
}

static void end_run(absentees_t *absentees)
{
    size_t used = strlen(absentees->list);
    int first = absentees->run_first, last = absentees->run_last;
    const char *comma = used ? ", " : "";

    if (absentees->count == 0 || used + RUN_TEXT_BYTES > sizeof(absentees->list))
        return;
    if (first == last)
        snprintf(absentees->list + used, RUN_TEXT_BYTES, "%srank %d", comma, first);
    else if (first + 1 == last)
        snprintf(absentees->list + used, RUN_TEXT_BYTES, "%srank %d, rank %d", comma, first, last);
    else
        snprintf(absentees->list + used, RUN_TEXT_BYTES, "%sranks %d-%d", comma, first, last);
    absentees->listed += last - first + 1;
}

void absentees_add(absentees_t *absentees, int rank)
{
    if (absentees->count == 0 || rank != absentees->run_last + 1) {
        end_run(absentees);
        absentees->run_first = rank;
    }
    absentees->run_last = rank;
    absentees->count++;
}

void absentees_blame(absentees_t *absentees, const store_t *store, const char *more,
                     failure_t *failure)
{
    end_run(absentees);
    store_time_out(store, failure, "%s%s never joined (%d of %u absent)%s", absentees->list,
                   absentees->listed < absentees->count ? " and others" : "", absentees->count,
                   store->credentials.ranks, more);
}

/* ---- The root's protocol ---- */

void root_send(channel_t *channel, root_frame_t kind, int rank, const void *data, size_t bytes)
{
    uint8_t frame[ROOT_FRAME_BYTES];
    wire_writer_t out = {frame, sizeof(frame)};

    wire_put_u32(&out, (uint32_t)rank);
    wire_put(&out, data, bytes);
    /* Out of memory, the frame is lost; then so is the channel, for both ends to see. */
    if (channel_send(channel, (int)kind, frame, out.length, -1) != 0)
        shutdown(channel->watch.fd, SHUT_RDWR);
}

void root_send_failure(channel_t *channel, root_frame_t kind, int rank, const failure_t *failure)
{
    uint8_t data[FAILURE_MAX_BYTES];
    wire_writer_t out = {data, sizeof(data)};

    failure_write(failure, &out);
    root_send(channel, kind, rank, data, out.length);
}

root_message_t root_parse(const channel_t *channel, const frame_header_t *header,
                          const control_event_t *body)
{
    root_message_t message = {.kind = header->kind, .in = {body->data, body->bytes}};

    message.rank = wire_get_index(&message.in, (int)channel->handshake.ours.ranks);
    return message;
}

local_name_t root_local_name(const hub_t *hub, const host_t *host, root_role_t role)
{
    const job_t *job = hub->job;
    uint64_t facts[] = {host->id,     job->root_port, (uint64_t)job->view.ranks,
                        WIRE_VERSION, hub->venue.tag, role};
    local_name_t name;

    crypto_generichash(name.digest, sizeof(name.digest), (const uint8_t *)job->root_host,
                       strlen(job->root_host), (const uint8_t *)facts, sizeof(facts));
    return name;
}

const char *root_origin(const hub_t *hub)
{
    return hub->venue.port_count ? "derived from the launcher; WEFT_ROOT overrides it"
                                 : "WEFT_ROOT";
}

const char *root_text(const job_t *job, char text[ROOT_TEXT_BYTES])
{
    bool v6 = strchr(job->root_host, ':') != NULL;

    snprintf(text, ROOT_TEXT_BYTES, "%s%s%s:%u", v6 ? "[" : "", job->root_host, v6 ? "]" : "",
             job->root_port);
    return text;
}

bool root_has_enough_guests(int guests)
{
    return guests >= descriptor_limit() / GUEST_SHARE;
}

void root_note_address(store_t *store, const channel_t *channel)
{
    struct sockaddr_storage end = {0};
    socklen_t length = sizeof(end);
    inet_address_t address;

    if (channel->tcp && !store->preferred_address[0] &&
        getsockname(channel->watch.fd, (struct sockaddr *)&end, &length) == 0 &&
        inet_from_sockaddr((struct sockaddr *)&end, &address) && !inet_is_loopback(&address))
        inet_text(&address, store->preferred_address);
}
