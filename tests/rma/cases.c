#include "suite.h"
#include "suites.h"

#include <stdio.h>
#include <stdlib.h>

#define FLAG_REACHES 0

static bool expects_shm;

static void use_two_plugins_at_once(weft_comm_t *comm)
{
    weft_rma_t *rma = context_open(comm, 0);
    const char *near = weft_rma_plugin(rma, test_rank() ^ 1);
    CHECK_THAT(!expects_shm || !strcmp(near, "shm"), "%s serves within a host", near);
    CHECK(strcmp(weft_rma_plugin(rma, test_rank() ^ 2), "shm") != 0);
    CHECK_OK(weft_rma_destroy(rma));
    random_traffic_matches_a_model(comm);
    signals_from_all_ranks_add_up(comm);
    atomics_hand_out_each_ticket_once(comm);
}

static void note_reach(weft_comm_t *comm)
{
    if (!strcasecmp(test_net(), "socket") ||
        strcmp(weft_comm_net(comm, 1 - test_rank()), "socket") != 0)
        test_flag_raise(FLAG_REACHES);
}

static void put_shm_first(const char *variable)
{
    char *plugins = NULL;
    CHECK(asprintf(&plugins, "shm,%s", getenv(variable)) >= 0);
    setenv(variable, plugins, 1);
    free(plugins);
}

/* The plugin serves between hosts, with shm within them. One that reaches only its own host serves
 * there instead, and the harness adds socket. */
static void one_window_takes_shm_and_the_net(void)
{
    const char *named = getenv("WEFT_RMA");
    test_job_run(&(test_job_t){2, note_reach, .hosts = "ab"});
    bool reaches = test_flag_count(FLAG_REACHES);
    expects_shm = reaches || (!named && !strcmp(test_net(), "shm"));
    if (reaches)
        put_shm_first("WEFT_NET");
    if (reaches && named)
        put_shm_first("WEFT_RMA");
    test_job_run(&(test_job_t){4, use_two_plugins_at_once, .hosts = "aabb"});
}

static const test_case_t cases[] = {
    TEST_ON_RANKS(plugin_follows_the_net, 2),
    TEST_SUPERVISED(operations_are_native),
    TEST_ON_RANKS(puts_and_gets_of_all_sizes, 2),
    TEST_ON_RANKS(longer_than_one_operation, 2),
    TEST_ON_RANKS(windows_differ_by_rank, 3),
    TEST_ON_RANKS(values_are_put_as_given, 2),
    TEST_ON_RANKS(random_traffic_matches_a_model, 4),
    TEST_ON_RANKS(counters_and_requests_free_the_source, 2),
    TEST_ON_RANKS(full_queue_waits, 2),
    TEST_ON_RANKS(target_may_compute, 2),
    TEST_ON_RANKS(windows_and_contexts_come_and_go, 2),

    TEST_ON_RANKS(signal_never_passes_its_data, 2),
    TEST_ON_RANKS(signal_covers_all_earlier_puts, 2),
    TEST_ON_RANKS(signals_add_wrap_and_reset, 2),
    TEST_ON_RANKS(signals_from_all_ranks_add_up, 4),
    TEST_ON_RANKS(contexts_are_independent, 2),
    TEST_ON_RANKS(atomics_hand_out_each_ticket_once, 4),
    TEST_ON_RANKS(compare_swap_makes_a_lock, 3),
    TEST_ON_RANKS(spinning_rank_serves_its_peers, 2),
    TEST_SUPERVISED(one_window_takes_shm_and_the_net),

    TEST_ON_RANKS(bad_arguments_change_nothing, 2),
    TEST_SUPERVISED(targets_check_ranges),
    TEST_ON_RANKS(creation_must_match, 2),
    TEST_ON_RANKS(destroyed_window_is_not_written, 2),
    TEST_ON_RANKS(destroy_completes_operations, 2),

    TEST_SUPERVISED(waits_notice_a_death),
    TEST_SUPERVISED(target_outlives_a_busy_origin),
    TEST_SUPERVISED(waits_have_deadlines),
    TEST_ON_RANKS(waiter_learns_that_all_have_left, 3),
    TEST_ON_RANKS(abort_stops_writes, 2),

    TEST_ON_RANKS(gin_threads_share_small_rings, 2),
    TEST_ON_RANKS(gin_gets_counts_and_flushes, 3),
    TEST_ON_RANKS(gin_refuses_bad_descriptors, 2),
    TEST_ON_RANKS(gin_refuses_a_foreign_window, 1),
    TEST_SUPERVISED(gin_waits_end_in_failure),
};

const test_suite_t rma_suite = {cases, TEST_COUNT(cases)};
