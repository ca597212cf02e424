/* Who meets whom, and when. Rank 0 alone decides, from what has been measured so far. */
#include "links.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each dead link costs a timeout, so a rank that has reached none of this many hosts sits out. */
#define DEAD_HOSTS 4
/* Other work on a host can make a sound link look slow once. */
#define RETRIES 2
#define RETRY_TURNS 20

typedef struct player {
    bool sits_out, has_answered;
    int dead_hosts, last_dead_host;
    link_t *retried; /* its link in this turn, once the rounds are over */
} player_t;

struct schedule {
    const options_t *options;
    survey_t *survey;
    int rounds, seats, turn, retry_turns;
    array_t *residents; /* by host: its ranks */
    player_t *players;  /* by rank */
};

/* A round-robin tournament, in which every two hosts meet once. */
static int rounds_for_all_pairs(int hosts)
{
    return (hosts - 1) | 1;
}

/* Each round leaves one host over. It meets the last if their number is even, and else none. */
static int partner_of(int host, int hosts, int round)
{
    int circle = rounds_for_all_pairs(hosts);
    if (host == circle)
        return round;
    if (host == round)
        return circle < hosts ? circle : -1;
    return (2 * round - host + circle) % circle;
}

schedule_t *schedule_open(const options_t *options, survey_t *survey)
{
    schedule_t *schedule = allocate(1, sizeof(*schedule));
    int all = rounds_for_all_pairs(survey->hosts);
    survey->sampled = options->rounds < all;
    *schedule = (schedule_t){options, survey, survey->sampled ? options->rounds : all,
                             .residents = allocate((size_t)survey->hosts, sizeof(array_t)),
                             .players = allocate((size_t)survey->ranks, sizeof(player_t))};
    for (int rank = 0; rank < survey->ranks; rank++) {
        array_t *residents = &schedule->residents[survey->host_of[rank]];
        residents->item_bytes = sizeof(int);
        *(int *)array_grow(residents, 1) = rank;
        if ((int)residents->count > schedule->seats)
            schedule->seats = (int)residents->count;
    }
    const finding_t *findings = survey->findings.items;
    for (size_t i = 0; i < survey->findings.count; i++)
        schedule->players[findings[i].rank].sits_out |= findings[i].sits_out != 0;
    return schedule;
}

/* A host's ranks take turns, so as not to share a NIC. Those of the emptier host start over, so
 * that every rank of the fuller has someone to meet. */
static void plan_turn(schedule_t *schedule, int turn, array_t *meetings)
{
    int hosts = schedule->survey->hosts;
    size_t seat = (size_t)(turn % schedule->seats);
    /* A sample is spread over all rounds, so that a host meets near and far ones alike. */
    int round =
        (int)((int64_t)(turn / schedule->seats) * rounds_for_all_pairs(hosts) / schedule->rounds);
    for (int host = 0; host < hosts; host++) {
        int partner = partner_of(host, hosts, round);
        if (partner < host)
            continue;
        const array_t *here = &schedule->residents[host], *there = &schedule->residents[partner];
        int rank = ((int *)here->items)[seat % here->count];
        int peer = ((int *)there->items)[seat % there->count];
        if ((seat < here->count || seat < there->count) && !schedule->players[rank].sits_out &&
            !schedule->players[peer].sits_out)
            *(meeting_t *)array_grow(meetings, 1) = (meeting_t){{rank, peer}};
    }
}

/* One slow link for each host at most, and first those that have been tried least. */
static void plan_retries(schedule_t *schedule, array_t *meetings)
{
    survey_t *survey = schedule->survey;
    link_t *links = survey->links.items;
    bool *busy = allocate((size_t)survey->hosts, sizeof(bool));
    judge_links(schedule->options, survey, NULL);
    for (int retries = 0; retries < RETRIES; retries++) {
        for (size_t i = 0; i < survey->links.count; i++) {
            link_t *link = &links[i];
            int rank = link->ends[0].rank, peer = link->ends[1].rank;
            bool *here = &busy[survey->host_of[rank]], *there = &busy[survey->host_of[peer]];
            if (link->status != FLAG_SLOW || link->retries != retries || *here || *there)
                continue;
            *here = *there = true;
            link->retries++;
            schedule->players[rank].retried = link;
            *(meeting_t *)array_grow(meetings, 1) = (meeting_t){{rank, peer}};
        }
    }
    free(busy);
}

void schedule_next(schedule_t *schedule, array_t *meetings)
{
    while (!meetings->count && schedule->turn / schedule->seats < schedule->rounds)
        plan_turn(schedule, schedule->turn++, meetings);
    if (!meetings->count && schedule->retry_turns++ < RETRY_TURNS)
        plan_retries(schedule, meetings);
}

/* The better figures stand, but a link that has failed even once is reported so. */
static void merge(link_t *earlier, const link_t *link)
{
    if (link_fault(link) || strcmp(link->ends->plugin, earlier->ends->plugin) != 0) {
        memcpy(earlier->ends, link->ends, sizeof(link->ends));
        return;
    }
    for (int side = 0; side < 2; side++) {
        link_end_t *end = &earlier->ends[side];
        end->latency = fmin(end->latency, link->ends[side].latency);
        end->bandwidth = fmax(end->bandwidth, link->ends[side].bandwidth);
    }
}

static void note_silence(schedule_t *schedule, const link_t *link)
{
    const link_end_t *fault = link_fault(link);
    for (const link_end_t *end = link->ends; end < link->ends + 2; end++) {
        player_t *player = &schedule->players[end->rank];
        int host = schedule->survey->host_of[end->peer];
        player->has_answered |= !fault || fault->is_refusal;
        player->dead_hosts += !player->dead_hosts || host != player->last_dead_host;
        player->last_dead_host = host;
        player->sits_out |= !player->has_answered && player->dead_hosts >= DEAD_HOSTS;
    }
}

void schedule_record(schedule_t *schedule, const link_t *link)
{
    link_t *earlier = schedule->players[link->ends->rank].retried;
    if (earlier) {
        merge(earlier, link);
    } else if (!schedule->retry_turns) { /* or `retried` would dangle */
        *(link_t *)array_grow(&schedule->survey->links, 1) = *link;
        note_silence(schedule, link);
    }
}

void schedule_close(schedule_t *schedule)
{
    if (!schedule)
        return;
    for (int host = 0; host < schedule->survey->hosts; host++)
        array_clear(&schedule->residents[host]);
    free(schedule->residents);
    free(schedule->players);
    free(schedule);
}
