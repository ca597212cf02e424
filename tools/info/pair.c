/* Measures one link, in a job of two ranks. They take turns to send, and the other acknowledges. */
#include "links.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PING_BYTES 8
#define MIN_PINGS 5
#define MAX_PINGS 200
#define PING_SECONDS 0.03
#define PATIENT_SECONDS 0.5 /* while every ping was as late as a busy host can make it */
/* Messages double until one takes long enough to time, so a slow link costs no more than a fast. */
#define FIRST_BYTES ((size_t)16 << 10)
#define LAST_BYTES ((size_t)16 << 20)
#define LONG_ENOUGH_SECONDS 0.04
#define TRIALS 3

typedef struct pair {
    weft_comm_t *comm;
    int peer;
    double deadline;
    void *buffer; /* LAST_BYTES */
} pair_t;

/* One timeout for the best plugin to give up, another for the next, and time for the work. */
double pair_seconds(const options_t *options)
{
    return 2 * options->timeout + 10;
}

static weft_opts_t until_deadline(const pair_t *pair)
{
    return WEFT_OPTS(.timeout = fmax(pair->deadline - cli_now(), 1e-3), .memory = WEFT_MEMORY_HOST);
}

static weft_status_t send_bytes(const pair_t *pair, size_t bytes)
{
    weft_opts_t opts = until_deadline(pair);
    return weft_send(pair->comm, pair->buffer, bytes, pair->peer, 0, &opts);
}

static weft_status_t receive(const pair_t *pair, size_t *bytes)
{
    weft_opts_t opts = until_deadline(pair);
    return weft_recv(pair->comm, pair->buffer, LAST_BYTES, pair->peer, 0, bytes, &opts);
}

static weft_status_t round_trip(const pair_t *pair, size_t bytes, double *seconds)
{
    double start = cli_now();
    weft_status_t status = send_bytes(pair, bytes);
    if (status == WEFT_OK)
        status = receive(pair, NULL);
    *seconds = cli_now() - start;
    return status;
}

/* Until an empty message. */
static weft_status_t acknowledge(const pair_t *pair)
{
    size_t bytes;
    weft_status_t status = receive(pair, &bytes);
    while (status == WEFT_OK && bytes) {
        status = send_bytes(pair, PING_BYTES);
        if (status == WEFT_OK)
            status = receive(pair, &bytes);
    }
    return status;
}

/* Both figures are those of the best trial, which other work on the hosts disturbs least. */
static weft_status_t time_pings(const pair_t *pair, double *latency)
{
    double seconds, spent = 0;
    weft_status_t status = round_trip(pair, PING_BYTES, &seconds); /* this one connects */
    *latency = seconds / 2;
    for (int i = 0; status == WEFT_OK && i < MAX_PINGS; i++) {
        if (i >= MIN_PINGS &&
            spent >= (*latency > SCHEDULER_SECONDS ? PATIENT_SECONDS : PING_SECONDS))
            break;
        status = round_trip(pair, PING_BYTES, &seconds);
        *latency = fmin(*latency, seconds / 2);
        spent += seconds;
    }
    return status;
}

static weft_status_t time_bulk(const pair_t *pair, double *bandwidth)
{
    weft_status_t status = WEFT_OK;
    size_t bytes = FIRST_BYTES;
    for (int trials = 0; status == WEFT_OK && trials < TRIALS;) {
        double seconds;
        status = round_trip(pair, bytes, &seconds);
        if (seconds < LONG_ENOUGH_SECONDS && bytes < LAST_BYTES) {
            bytes *= 2;
            *bandwidth = trials = 0;
        } else {
            *bandwidth = fmax(*bandwidth, (double)bytes / seconds);
            trials++;
        }
    }
    return status;
}

static weft_status_t lead(const pair_t *pair, link_end_t *end)
{
    weft_route_t route = {sizeof(route)};
    weft_status_t status;
    if ((status = time_pings(pair, &end->latency)) || (status = time_bulk(pair, &end->bandwidth)) ||
        (status = weft_comm_route(pair->comm, pair->peer, &route)))
        return status;
    SET_TEXT(end->devices, "%s", route.devices);
    for (char *at = end->devices; (at = strchr(at, '\n'));)
        *at = ',';
    return send_bytes(pair, 0);
}

static weft_status_t measure(pair_t *pair, link_end_t *end)
{
    weft_status_t status = weft_mem_alloc(pair->comm, LAST_BYTES, NULL, &pair->buffer);
    for (int leader = 0; leader < 2 && status == WEFT_OK; leader++)
        status = leader == pair->peer ? acknowledge(pair) : lead(pair, end);
    return status;
}

/* weft's words, with the pair's ranks 0 and 1 under the numbers that the user knows. */
static void note_error(link_end_t *end, const char *error)
{
    static const char word[] = "rank ";
    const size_t length = strlen(word);
    const int ranks[] = {end->rank < end->peer ? end->rank : end->peer,
                         end->rank < end->peer ? end->peer : end->rank};
    for (size_t used = 0; *error && used < sizeof(end->error) - 1;) {
        if (strncmp(error, word, length) == 0 && (error[length] == '0' || error[length] == '1') &&
            !isdigit((unsigned char)error[length + 1])) {
            used += (size_t)snprintf(end->error + used, sizeof(end->error) - used, "%s%d", word,
                                     ranks[error[length] - '0']);
            error += length + 1;
        } else {
            end->error[used++] = *error++;
        }
    }
}

void pair_measure(const options_t *options, const weft_store_t *store, bool quiet, link_end_t *end)
{
    char silence[NAME_BYTES], meeting[NAME_BYTES], parting[NAME_BYTES];
    SET_TEXT(silence, "WEFT_PEER_TIMEOUT=%g", options->timeout);
    SET_TEXT(meeting, "WEFT_INIT_TIMEOUT=%g", pair_seconds(options));
    SET_TEXT(parting, "WEFT_TIMEOUT=%g", options->timeout);
    const char *settings[] = {
        NEUTRAL_SETTINGS, silence, meeting, parting, quiet ? "WEFT_LOG=none" : NULL, NULL};
    pair_t pair = {.peer = end->rank < end->peer};

    weft_status_t status = weft_comm_init(
        &WEFT_CONFIG(.rank = !pair.peer, .ranks = 2, .store = store, .settings = settings),
        &pair.comm);
    if (status == WEFT_OK) {
        /* The peer may have begun to connect, but only after it has noted its own first choice. */
        SET_TEXT(end->first_choice, "%s", weft_comm_net(pair.comm, pair.peer));
        pair.deadline = cli_now() + pair_seconds(options);
        status = measure(&pair, end);
    }
    if (status != WEFT_OK)
        note_error(end, weft_last_error());
    end->is_refusal = !pair.comm && status != WEFT_ERR_PEER && status != WEFT_ERR_TIMEOUT;
    if (pair.comm)
        SET_TEXT(end->plugin, "%s", weft_comm_net(pair.comm, pair.peer));
    if (pair.comm && status != WEFT_OK)
        weft_comm_abort(pair.comm);
    weft_comm_destroy(pair.comm);
}
