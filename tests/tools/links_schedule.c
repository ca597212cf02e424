/* weft-info --links on made-up clusters: its schedule and its verdicts, with no network. */
#include "links.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define FAST 1e10
#define BAD_HOST 7

typedef struct cluster {
    survey_t survey;
    int turns, dead_turns, code;
} cluster_t;

/* The bandwidth between two hosts, or 0 if they have no link. */
typedef double network_t(int host, int other, int turn);

static cluster_t check(int hosts, int seats, network_t *network)
{
    const options_t options = {.rounds = 31, .min_bandwidth = -1, .max_latency = -1};
    cluster_t cluster = {{hosts * seats, hosts, allocate((size_t)hosts * seats, sizeof(int)),
                          .links = {sizeof(link_t)}, .findings = {sizeof(finding_t)}}};
    for (int rank = 0; rank < hosts * seats; rank++)
        cluster.survey.host_of[rank] = rank / seats;
    schedule_t *schedule = schedule_open(&options, &cluster.survey);
    array_t meetings = {sizeof(meeting_t)};
    for (; schedule_next(schedule, &meetings), meetings.count; cluster.turns++) {
        bool any_dead = false, *busy = allocate((size_t)hosts, sizeof(bool));
        for (size_t i = 0; i < meetings.count; i++) {
            const int *ranks = ((meeting_t *)meetings.items)[i].ranks;
            double bandwidth = network(ranks[0] / seats, ranks[1] / seats, cluster.turns);
            link_t link = {.status = FLAG_NONE};
            for (int side = 0; side < 2; side++) {
                assert_false(busy[ranks[side] / seats]);
                busy[ranks[side] / seats] = true;
                link.ends[side] = (link_end_t){ranks[side], ranks[!side], 1e-6, bandwidth};
                SET_TEXT(link.ends[side].error, "%s", bandwidth ? "" : "silent");
            }
            any_dead |= !bandwidth;
            schedule_record(schedule, &link);
        }
        cluster.dead_turns += any_dead;
        array_clear(&meetings);
        free(busy);
    }
    schedule_close(schedule);
    cluster.code = judge(&options, &cluster.survey);
    return cluster;
}

static void forget(cluster_t *cluster)
{
    array_clear(&cluster->survey.links);
    array_clear(&cluster->survey.findings);
    free(cluster->survey.host_of);
}

/* The first findings name the bad host's ranks, and all others are their symptoms. */
static void check_blame(const cluster_t *cluster, int seats, flag_t flag)
{
    const finding_t *findings = cluster->survey.findings.items;
    assert_int_equal(findings_alike(&cluster->survey, 0), seats);
    for (size_t i = 0; i < cluster->survey.findings.count; i++) {
        assert_int_equal(findings[i].flag, flag);
        assert_true(i < (size_t)seats ? findings[i].rank / seats == BAD_HOST
                                      : findings[i].is_symptom);
    }
}

static double slow_at_first(int host, int other, int turn)
{
    return turn == 0 && (host + other) % 2 ? FAST / 10 : FAST;
}

static void a_link_that_is_slow_once_is_no_problem(void **state)
{
    (void)state;
    cluster_t cluster = check(16, 1, slow_at_first);
    assert_int_equal(cluster.survey.links.count, 16 * 15 / 2);
    assert_int_equal(cluster.turns, 15 + 1);
    assert_int_equal(cluster.code, 0);
    forget(&cluster);
}

static double one_host_at_half_speed(int host, int other, int turn)
{
    (void)turn;
    return host == BAD_HOST || other == BAD_HOST ? FAST / 2 : FAST;
}

static void one_slow_host_of_a_thousand_is_blamed(void **state)
{
    (void)state;
    cluster_t cluster = check(1000, 1, one_host_at_half_speed);
    assert_int_equal(cluster.survey.links.count, 1000 * 31 / 2);
    assert_int_equal(cluster.turns, 31 + 20);
    assert_int_equal(cluster.code, EXIT_PROBLEM);
    check_blame(&cluster, 1, FLAG_SLOW);
    forget(&cluster);
}

static double one_host_dead(int host, int other, int turn)
{
    (void)turn;
    return host == BAD_HOST || other == BAD_HOST ? 0 : FAST;
}

static void a_dead_host_costs_four_timeouts_a_rank(void **state)
{
    (void)state;
    cluster_t cluster = check(33, 8, one_host_dead);
    assert_int_equal(cluster.dead_turns, 4 * 8);
    assert_int_equal(cluster.code, EXIT_DEAD_LINK);
    check_blame(&cluster, 8, FLAG_DEAD);
    forget(&cluster);
}

static double all_dead(int host, int other, int turn)
{
    (void)host, (void)other, (void)turn;
    return 0;
}

static void no_host_is_blamed_for_a_dead_network(void **state)
{
    (void)state;
    cluster_t cluster = check(100, 1, all_dead);
    assert_int_equal(cluster.turns, 4);
    assert_int_equal(cluster.survey.findings.count, cluster.survey.links.count);
    forget(&cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_link_that_is_slow_once_is_no_problem),
                                       cmocka_unit_test(one_slow_host_of_a_thousand_is_blamed),
                                       cmocka_unit_test(a_dead_host_costs_four_timeouts_a_rank),
                                       cmocka_unit_test(no_host_is_blamed_for_a_dead_network)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
