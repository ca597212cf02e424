/* The handshake: the ranks swap their NICs, then their queue pairs, then word that those are ready.
 * Last, each tries every lane, so that a path that the fabric lacks never carries data. */
#include "partition.h"
#include "verbs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ATTEMPTS 3             /* the search for a RoCE neighbour can time out on a busy fabric */
#define STRAGGLER_SECONDS 0.25 /* how long a working lane waits for the others */
#define WARN_AFTER_SECONDS 3.0
/* An attempt that times out has held the core's lock for a second; others get it before the next.
 */
#define PAUSE_SECONDS 0.05

typedef struct handshake {
    handle_t ours;
    uint8_t nic_of_card[MAX_NICS];
    bool pinged;
    double since; /* the fabric, and not the peer, has been awaited */
} handshake_t;

static size_t handle_length(const handle_t *handle)
{
    return offsetof(handle_t, cards) + handle->card_count * sizeof(card_t);
}

static bool is_up(nic_t *nic, char why[WHY_BYTES])
{
    if (nic->ruined) {
        snprintf(why, WHY_BYTES, "%s has failed; see the kernel's log", nic->card.name);
        return false;
    }
    if (nic->changed)
        nic->changed = !survey_refresh(nic, why);
    return !nic->changed;
}

weft_status_t connect_begin(endpoint_t *endpoint, void *handle, size_t *handle_bytes)
{
    net_t *net = endpoint->net;
    handshake_t *handshake = endpoint->handshake = calloc(1, sizeof(*handshake));
    if (!handshake)
        return explain_failure(net, NULL, "make an endpoint", 0);
    /* A context keeps its order by using one. */
    int64_t queue_pairs = endpoint->link->context ? 1 : net->settings[VERBS_QUEUE_PAIRS]->number;
    handle_t *ours = &handshake->ours;
    *ours = (handle_t){
        .version = PROTOCOL_VERSION,
        .round = ROUND_CARDS,
        /* A job that keeps to loopback is on one machine, and should not reach the switch. */
        .may_cross = net->cross_nic->number && !net->cannot_cross && !net->job->loopback_only,
        .path_limit = (uint8_t)net->settings[VERBS_NICS]->number,
        .queue_pairs = (uint8_t)(queue_pairs ? queue_pairs : verbs_hooks.queue_pairs),
        .turn = (uint16_t)(net->job->rank * net->settings[VERBS_NICS]->number),
    };
    char why[WHY_BYTES] = "";
    events_collect(net);
    locality_follow_gpu(net);
    for (nic_t *nic = net->nics; nic < net->nics + net->nic_count; nic++) {
        if (is_up(nic, why)) {
            handshake->nic_of_card[ours->card_count] = nic->index;
            ours->cards[ours->card_count++] = nic->card;
        } else if (!nic->warned && net->nic_count > 1) {
            nic->warned = true;
            net->host->log(net->job, WEFT_LOG_WARN, "new connections do without a NIC: %s", why);
        }
    }
    if (!ours->card_count)
        return net->host->fail(WEFT_ERR_SYSTEM, "%s", why);
    *handle_bytes = handle_length(ours);
    memcpy(handle, ours, *handle_bytes);
    return WEFT_OK;
}

static bool read_handle(handle_t *theirs, const void *bytes, size_t length)
{
    *theirs = (handle_t){0};
    memcpy(theirs, bytes, MIN(length, sizeof(*theirs)));
    bool sound = theirs->version == PROTOCOL_VERSION && theirs->card_count &&
                 theirs->card_count <= MAX_NICS && length == handle_length(theirs) &&
                 theirs->path_limit && theirs->path_limit <= MAX_PATHS &&
                 theirs->queue_pairs <= MAX_QUEUE_PAIRS;
    for (card_t *card = theirs->cards; sound && card < theirs->cards + theirs->card_count; card++) {
        card->name[sizeof(card->name) - 1] = '\0';
        sound = card->mtu >= IBV_MTU_256 && card->mtu <= IBV_MTU_4096 && card->megabits;
    }
    return sound;
}

static weft_status_t report_no_path(const endpoint_t *endpoint, const handle_t *theirs)
{
    const weft_host_t *host = endpoint->net->host;
    const card_t *here = endpoint->handshake->ours.cards, *there = theirs->cards;
    if (here->pkey && there->pkey && !partition_is_shared(here->pkey, there->pkey))
        return host->fail(WEFT_ERR_UNSUPPORTED,
                          "%s has the P_Key %#06x and the peer's %s has %#06x; set "
                          "WEFT_IB_PKEY_INDEX to a partition of which both are full members",
                          here->name, here->pkey, there->name, there->pkey);
    if (endpoint->link->same_host)
        return host->fail(WEFT_ERR_UNSUPPORTED,
                          "two ranks of a host have no NIC in common (%s, %s); let shm serve them, "
                          "or widen WEFT_IB_HCA",
                          here->name, there->name);
    return host->fail(WEFT_ERR_UNSUPPORTED,
                      "no NIC here (such as %s, rail %d) may talk to one of the peer's (%s, rail "
                      "%d); they need the same link type, address family, plane and, with "
                      "WEFT_CROSS_NIC=0, rail",
                      here->name, here->rail, there->name, there->rail);
}

static weft_status_t open_lanes(endpoint_t *endpoint, const handle_t *theirs)
{
    handle_t *ours = &endpoint->handshake->ours;
    bool leads = endpoint->link->leads;
    int paths = paths_choose(leads ? ours : theirs, leads ? theirs : ours,
                             endpoint->link->same_host, endpoint->paths);
    if (!paths)
        return report_no_path(endpoint, theirs);
    endpoint->lanes_per_path = MAX(ours->queue_pairs, theirs->queue_pairs);
    uint32_t count = (uint32_t)paths * endpoint->lanes_per_path;
    if (!(endpoint->lanes = calloc(count, sizeof(lane_t))))
        return explain_failure(endpoint->net, NULL, "make an endpoint", 0);

    for (uint32_t i = 0; i < count; i++) {
        lane_t *lane = &endpoint->lanes[endpoint->lane_count++];
        lane->endpoint = endpoint;
        lane->index = i;
        lane->one_sided = endpoint->link->context;
        lane->path = i / endpoint->lanes_per_path;
        const path_t *path = &endpoint->paths[lane->path];
        int card = leads ? path->leader_card : path->follower_card;
        lane->nic = &endpoint->net->nics[endpoint->handshake->nic_of_card[card]];
        lane->far_card = theirs->cards[leads ? path->follower_card : path->leader_card];
        endpoint->carriers |= (uint32_t)(i % endpoint->lanes_per_path == 0) << i;
        endpoint->preferred |= (uint32_t)path->preferred << i;
        weft_status_t status = lane_open(lane);
        if (status != WEFT_OK)
            return status;
        ours->lanes[i].number = lane->queue_pair->qp_num;
        ours->lanes[i].first_packet = lane->first_packet;
    }
    return WEFT_OK;
}

static double seconds_waited(endpoint_t *endpoint)
{
    double now = read_clock(CLOCK_MONOTONIC);
    if (!endpoint->handshake->since)
        endpoint->handshake->since = now;
    return now - endpoint->handshake->since;
}

/* The link may only be flapping, so the wait goes on. */
static void warn_of_silence(endpoint_t *endpoint, const lane_t *lane)
{
    if (seconds_waited(endpoint) > WARN_AFTER_SECONDS)
        endpoint->net->host->log(endpoint->net->job, WEFT_LOG_WARN,
                                 "%s gets no answer from a peer, and keeps trying; %s",
                                 lane->nic->card.name, explain_silence(lane));
}

static void drop_lane(lane_t *lane)
{
    lane_halt(lane);
    lane->endpoint->sealed |= 1U << lane->index;
    lane->endpoint->settled |= 1U << lane->index;
}

static void drop_path(endpoint_t *endpoint, uint32_t path)
{
    endpoint->net->cannot_cross |= endpoint->paths[path].crosses;
    endpoint->handshake->ours.ready &= ~endpoint_lanes_of(endpoint, path);
    EACH_BIT (i, endpoint_lanes_of(endpoint, path))
        drop_lane(&endpoint->lanes[i]);
}

/* Tries a lane again, gives up its path, or fails. */
static weft_status_t weigh_failure(lane_t *lane, int error, bool last_hope)
{
    endpoint_t *endpoint = lane->endpoint;
    net_t *net = endpoint->net;
    char what[96];
    errno = error;
    snprintf(what, sizeof(what), "cannot connect: %m");
    explain_lane(lane->why, lane, what, explain_silence(lane));
    if (error == ETIMEDOUT)
        net->next_attempt = read_clock(CLOCK_MONOTONIC) + PAUSE_SECONDS;

    if (error == ETIMEDOUT && last_hope && seconds_waited(endpoint) < net->peer_timeout)
        warn_of_silence(endpoint, lane);
    else if (last_hope)
        return net->host->fail(WEFT_ERR_SYSTEM, "%s", lane->why);
    else if (error != ETIMEDOUT || endpoint->paths[lane->path].crosses || lane->nic->warned ||
             ++lane->attempts == ATTEMPTS)
        drop_path(endpoint, lane->path);
    return WEFT_PENDING;
}

static weft_status_t connect_lanes(endpoint_t *endpoint, const handle_t *theirs)
{
    uint32_t *ready = &endpoint->handshake->ours.ready;
    if (read_clock(CLOCK_MONOTONIC) < endpoint->net->next_attempt)
        return WEFT_PENDING;
    seconds_waited(endpoint);
    for (lane_t *lane = endpoint->lanes; lane < endpoint->lanes + endpoint->lane_count; lane++) {
        bool last_hope = !*ready && lane->path == endpoint->lanes[endpoint->lane_count - 1].path;
        if (endpoint->paths[lane->path].crosses && endpoint->net->cannot_cross && !last_hope)
            drop_path(endpoint, lane->path);
        if ((*ready | endpoint->stopped) >> lane->index & 1)
            continue;
        int error = lane_connect(lane, theirs->lanes[lane->index].number,
                                 theirs->lanes[lane->index].first_packet);
        if (error)
            return weigh_failure(lane, error, last_hope);
        *ready |= 1U << lane->index;
    }
    return WEFT_OK;
}

static weft_status_t try_lanes(endpoint_t *endpoint, const handle_t *theirs)
{
    handshake_t *handshake = endpoint->handshake;
    uint32_t all = UINT32_MAX >> (MAX_LANES - endpoint->lane_count);
    if (!handshake->pinged) {
        handshake->pinged = true;
        handshake->since = 0;
        EACH_BIT (i, all & ~(handshake->ours.ready & theirs->ready))
            drop_lane(&endpoint->lanes[i]);
        if (!(endpoint->carriers & ~endpoint->stopped))
            endpoint_break(endpoint, "%s",
                           explain_lane(endpoint->lanes->why, endpoint->lanes,
                                        "no path connects both ways",
                                        explain_silence(endpoint->lanes)));
        EACH_BIT (i, all & ~endpoint->stopped)
            lane_ping(&endpoint->lanes[i]);
    }
    if (endpoint->broken)
        return endpoint->net->host->fail(WEFT_ERR_SYSTEM, "%s", endpoint->why);
    if (!(endpoint->live & endpoint->carriers)) {
        warn_of_silence(endpoint, &endpoint->lanes[endpoint->lane_count - 1]);
        return WEFT_PENDING;
    }
    if ((endpoint->live | endpoint->stopped) != all && seconds_waited(endpoint) < STRAGGLER_SECONDS)
        return WEFT_PENDING;

    EACH_BIT (i, all) {
        lane_t *lane = &endpoint->lanes[i];
        if ((endpoint->settled >> i & 1) && lane->why[0])
            failover_warn(lane);
        else if (endpoint->carriers & endpoint->live & 1U << i)
            endpoint->net->host->log(
                endpoint->net->job, WEFT_LOG_DEBUG, "%s to %s of rank %d: %u queue pairs%s",
                lane->nic->card.name, lane->far_card.name, endpoint->link->peer,
                endpoint->lanes_per_path, endpoint->preferred >> i & 1 ? "" : ", standing by");
    }
    free(handshake);
    endpoint->handshake = NULL;
    endpoint_wake(endpoint);
    return WEFT_OK;
}

weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes)
{
    endpoint_t *endpoint = state;
    const weft_host_t *host = endpoint->net->host;
    handle_t *ours = &endpoint->handshake->ours, theirs;
    if (!read_handle(&theirs, handle, handle_bytes))
        return host->fail(WEFT_ERR_PLUGIN, "the peer's handle is malformed, or of another version "
                                           "of the plugin; install the same weft on all hosts");
    while (ours->round < ROUND_READY && theirs.round >= ours->round) {
        weft_status_t status = ours->round == ROUND_CARDS ? open_lanes(endpoint, &theirs)
                                                          : connect_lanes(endpoint, &theirs);
        if (status != WEFT_OK)
            return status;
        ours->round++;
        host->net->reoffer(endpoint->link, ours, handle_length(ours));
    }
    return theirs.round >= ROUND_READY ? try_lanes(endpoint, &theirs) : WEFT_PENDING;
}
