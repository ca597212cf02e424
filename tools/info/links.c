/* The course of the check: who meets whom, and when. */
#include "links.h"

#include <stdlib.h>
#include <string.h>

#define MEETING_SECONDS 60

typedef struct check {
    const options_t *options;
    audit_t audit;
    weft_comm_t *world;
    mailbox_t *mailbox;
    int rank;
    int *residents; /* by host: its number of ranks */
    survey_t survey;
} check_t;

/* The interface filter is lifted, so that the world outlives a data network that is dead. */
static weft_status_t join_world(check_t *check)
{
    const options_t *options = check->options;
    char silence[NAME_BYTES], turn[NAME_BYTES], meeting[NAME_BYTES];
    SET_TEXT(silence, "WEFT_PEER_TIMEOUT=%g", options->timeout);
    SET_TEXT(turn, "WEFT_TIMEOUT=%g", 4 * pair_seconds(options));
    SET_TEXT(meeting, "WEFT_INIT_TIMEOUT=%g", MEETING_SECONDS + options->timeout);
    const char *settings[] = {NEUTRAL_SETTINGS,
                              "WEFT_NET=socket",
                              "WEFT_SOCKET_IFNAME=",
                              "NCCL_SOCKET_IFNAME=",
                              silence,
                              turn,
                              check->audit.sets_init_timeout ? NULL : meeting,
                              NULL};
    return weft_comm_init(&WEFT_CONFIG(.settings = settings), &check->world);
}

static weft_status_t learn_layout(check_t *check)
{
    survey_t *survey = &check->survey;
    size_t ranks = (size_t)weft_comm_size(check->world);
    check->rank = weft_comm_rank(check->world);
    check->residents = allocate(ranks, sizeof(int));
    survey->host_of = allocate(ranks, sizeof(int));
    survey->host_names = allocate(ranks, sizeof(char *));
    for (; survey->ranks < (int)ranks; survey->ranks++) {
        weft_route_t route = {sizeof(route)};
        weft_status_t status = weft_comm_route(check->world, survey->ranks, &route);
        if (status != WEFT_OK)
            return status;
        survey->host_of[survey->ranks] = route.host;
        survey->host_names[survey->ranks] = route.host_name;
        survey->hosts += check->residents[route.host]++ == 0;
    }
    return WEFT_OK;
}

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

/* Counts round the host's ranks, so that every rank of a fuller host has someone to meet. */
static int resident_at(const check_t *check, int host, int seat)
{
    seat %= check->residents[host];
    for (int rank = 0;; rank++)
        if (check->survey.host_of[rank] == host && seat-- == 0)
            return rank;
}

/* The rank that this one meets, or -1. A host's ranks take turns, so as not to share a NIC. */
static int peer_in(const check_t *check, int round, int seat)
{
    int host = check->survey.host_of[check->rank];
    int partner = partner_of(host, check->survey.hosts, round);
    if (partner < 0 || (seat >= check->residents[host] && seat >= check->residents[partner]) ||
        resident_at(check, host, seat) != check->rank)
        return -1;
    return resident_at(check, partner, seat);
}

static bool is_rank(const survey_t *survey, int rank)
{
    return rank >= 0 && rank < survey->ranks;
}

/* The ends are in the order of their ranks, and came off the wire. */
static void join_ends(survey_t *survey, link_end_t *ends, size_t count)
{
    for (link_end_t *end = ends; end < ends + count; end++) {
        TERMINATE(end->first_choice);
        TERMINATE(end->plugin);
        TERMINATE(end->devices);
        TERMINATE(end->error);
        for (const link_end_t *other = ends; other < end; other++)
            if (other->rank == end->peer && is_rank(survey, end->rank) &&
                is_rank(survey, end->peer))
                *(link_t *)array_grow(&survey->links, 1) = (link_t){{*other, *end}, FLAG_NONE};
    }
}

/* Results go to rank 0 after every turn, so that it can report them whatever happens later. */
static weft_status_t take_turn(check_t *check, int turn, int peer)
{
    array_t ends = {sizeof(link_end_t)};
    weft_status_t status = tree_broadcast(check->world, &ends); /* empty: the signal to start */
    if (status != WEFT_OK)
        return status;
    if (peer >= 0) {
        link_end_t *end = array_grow(&ends, 1);
        weft_store_t store = mailbox_store(check->mailbox, peer, turn);
        *end = (link_end_t){check->rank, peer};
        /* Or each pair would repeat the warnings that this rank has printed already. */
        pair_measure(check->options, &store, !check->audit.sets_log, end);
    }
    status = tree_gather(check->world, &ends);
    if (ends.count)
        join_ends(&check->survey, ends.items, ends.count);
    array_clear(&ends);
    return status;
}

/* Gives every rank the number that rank 0 has. */
static weft_status_t agree(const check_t *check, int *number)
{
    array_t numbers = {sizeof(int)};
    if (check->rank == 0)
        *(int *)array_grow(&numbers, 1) = *number;
    weft_status_t status = tree_broadcast(check->world, &numbers);
    if (status == WEFT_OK && numbers.count)
        *number = *(int *)numbers.items;
    array_clear(&numbers);
    return status;
}

static weft_status_t measure_links(check_t *check)
{
    survey_t *survey = &check->survey;
    int all = rounds_for_all_pairs(survey->hosts), rounds = check->options->rounds, seats = 0;
    weft_status_t status = agree(check, &rounds);
    survey->sampled = rounds < all;
    if (!survey->sampled)
        rounds = all;
    for (int host = 0; host < survey->hosts; host++)
        seats = check->residents[host] > seats ? check->residents[host] : seats;

    check->mailbox = mailbox_open(check->world);
    for (int i = 0, turn = 0; i < rounds; i++) {
        /* A sample is spread over all rounds, so that a host meets near and far ones alike. */
        int round = (int)((int64_t)i * all / rounds);
        for (int seat = 0; seat < seats && status == WEFT_OK; seat++)
            status = take_turn(check, turn++, peer_in(check, round, seat));
    }
    return status;
}

static weft_status_t audit_ranks(check_t *check)
{
    survey_t *survey = &check->survey;
    weft_status_t status = audit_compare(&check->audit, check->world, &survey->findings);
    finding_t *findings = survey->findings.items;
    size_t kept = 0;
    for (size_t i = 0; i < survey->findings.count; i++) {
        findings[i].peer = -1;
        TERMINATE(findings[i].text);
        if (is_rank(survey, findings[i].rank) && (unsigned)findings[i].flag < FLAG_NONE)
            memmove(&findings[kept++], &findings[i], sizeof(*findings));
    }
    survey->findings.count = kept;
    return status;
}

int links_check(const options_t *options)
{
    check_t check = {options,
                     .survey = {.links = {sizeof(link_t)}, .findings = {sizeof(finding_t)}}};
    survey_t *survey = &check.survey;
    char *error = NULL, text[2 * TEXT_BYTES];

    audit_begin(&check.audit);
    check.rank = check.audit.rank;
    if (join_world(&check) || learn_layout(&check) || audit_ranks(&check) ||
        measure_links(&check)) {
        SET_TEXT(text, "%s", weft_last_error());
        error = text;
    }
    if (check.mailbox)
        mailbox_close(check.mailbox);

    int code = EXIT_FAILURE;
    if (check.rank == 0) {
        code = judge(options, survey);
        (options->json ? report_json : report_text)(survey, error);
        code = cli_finish(error ? EXIT_FAILURE : code);
    }
    /* No rank ends before the report is out, since a launcher may then end the rest. */
    if (error)
        cli_error("the check could not finish: %s", error);
    else if (agree(&check, &code) != WEFT_OK)
        cli_error("%s", weft_last_error());

    weft_comm_destroy(check.world);
    array_clear(&check.audit.facts);
    array_clear(&survey->links);
    array_clear(&survey->findings);
    free(survey->host_names);
    free(survey->host_of);
    free(check.residents);
    return code;
}
