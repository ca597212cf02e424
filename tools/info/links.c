/* The course of the check, on every rank. */
#include "links.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MEETING_SECONDS 60

typedef struct check {
    const options_t *options;
    audit_t audit;
    weft_comm_t *world;
    mailbox_t *mailbox;
    schedule_t *schedule;
    int rank;
    survey_t survey;
} check_t;

/* The world heeds only the settings by which ranks meet, so that it outlives a data network that
 * is dead, and can report a value that weft refuses. */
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
                              "WEFT_SOCKET_CONNECTIONS=1",
                              "WEFT_CROSS_NIC=2",
                              "WEFT_DMABUF=1",
                              check->audit.error[0] ? "WEFT_LOG=none" : "",
                              silence,
                              turn,
                              check->audit.sets_init_timeout ? "" : meeting,
                              NULL};
    return weft_comm_init(&WEFT_CONFIG(.settings = settings), &check->world);
}

static weft_status_t learn_layout(check_t *check)
{
    survey_t *survey = &check->survey;
    size_t ranks = (size_t)weft_comm_size(check->world);
    check->rank = weft_comm_rank(check->world);
    survey->host_of = allocate(ranks, sizeof(int));
    survey->host_names = allocate(ranks, sizeof(char *));
    for (; survey->ranks < (int)ranks; survey->ranks++) {
        weft_route_t route = {sizeof(route)};
        weft_status_t status = weft_comm_route(check->world, survey->ranks, &route);
        if (status != WEFT_OK)
            return status;
        survey->host_of[survey->ranks] = route.host;
        survey->host_names[survey->ranks] = route.host_name;
        survey->hosts += route.host == survey->hosts;
    }
    return WEFT_OK;
}

static bool is_rank(const survey_t *survey, int rank)
{
    return rank >= 0 && rank < survey->ranks;
}

static int by_rank(const void *left, const void *right)
{
    int a = ((const link_end_t *)left)->rank, b = ((const link_end_t *)right)->rank;
    return (a > b) - (a < b);
}

/* The ends are in the order of their ranks, and came off the wire. */
static void join_ends(check_t *check, link_end_t *ends, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        link_end_t *end = &ends[i];
        TERMINATE(end->first_choice);
        TERMINATE(end->plugin);
        TERMINATE(end->devices);
        TERMINATE(end->error);
        const link_end_t *other = bsearch(&(link_end_t){end->peer}, ends, i, sizeof(*end), by_rank);
        if (other && other->peer == end->rank && is_rank(&check->survey, end->rank) &&
            is_rank(&check->survey, end->peer))
            schedule_record(check->schedule, &(link_t){{*other, *end}, FLAG_NONE});
    }
}

/* The rank that this one meets, or -1. */
static int peer_in(const check_t *check, const array_t *meetings)
{
    for (size_t i = 0; i < meetings->count; i++) {
        const int *ranks = ((const meeting_t *)meetings->items)[i].ranks;
        for (int side = 0; side < 2; side++)
            if (ranks[side] == check->rank && is_rank(&check->survey, ranks[!side]))
                return ranks[!side];
    }
    return -1;
}

/* Results go to rank 0 after every turn, so that it can report them whatever happens later. */
static weft_status_t take_turn(check_t *check, int turn, int peer)
{
    array_t ends = {sizeof(link_end_t)};
    if (peer >= 0) {
        link_end_t *end = array_grow(&ends, 1);
        weft_store_t store = mailbox_store(check->mailbox, peer, turn);
        *end = (link_end_t){check->rank, peer};
        /* Or each pair would repeat the warnings that this rank has printed already. */
        pair_measure(check->options, &store, !check->audit.sets_log, end);
    }
    weft_status_t status = tree_gather(check->world, &ends);
    join_ends(check, ends.items, ends.count);
    array_clear(&ends);
    return status;
}

static weft_status_t measure_links(check_t *check)
{
    weft_status_t status = WEFT_OK;
    check->mailbox = mailbox_open(check->world);
    if (check->rank == 0)
        check->schedule = schedule_open(check->options, &check->survey);
    for (int turn = 0; status == WEFT_OK; turn++) {
        array_t meetings = {sizeof(meeting_t)};
        if (check->rank == 0)
            schedule_next(check->schedule, &meetings);
        status = tree_broadcast(check->world, &meetings);
        bool is_over = status != WEFT_OK || !meetings.count;
        int peer = peer_in(check, &meetings);
        array_clear(&meetings);
        if (is_over)
            break;
        status = take_turn(check, turn, peer);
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

/* The ranks of a world that has failed wait for each other, and only the first says why. */
static void give_up(const check_t *check, const char *error)
{
    char host[256] = "";
    weft_comm_t *survivors = NULL;
    if (!check->world) {
        gethostname(host, sizeof(host) - 1);
        cli_error("the check could not start on %s: %s", host, error);
        return;
    }
    if (check->rank == 0)
        cli_error("the check could not finish: %s", error);
    weft_comm_shrink(check->world, &WEFT_OPTS(.timeout = check->options->timeout), &survivors);
    if (check->rank != 0 && weft_comm_rank(survivors) <= 0)
        cli_error("the check could not finish: %s", error);
    weft_comm_destroy(survivors);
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
        give_up(&check, error);
    else if (agree(&check, &code) != WEFT_OK)
        cli_error("%s", weft_last_error());

    weft_comm_destroy(check.world);
    schedule_close(check.schedule);
    array_clear(&check.audit.facts);
    array_clear(&check.audit.broken);
    array_clear(&survey->links);
    array_clear(&survey->findings);
    free(survey->host_names);
    free(survey->host_of);
    return code;
}
