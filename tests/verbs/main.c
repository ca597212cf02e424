#include "cases.h"

#include <string.h>

test_run_t *run_pair(void (*body)(weft_comm_t *), const char *settings)
{
    test_context("%s", settings);
    return test_job_run(&(test_job_t){2, body, .hosts = "ab", .settings = settings});
}

void check_net(weft_comm_t *comm, const char *name)
{
    send_checked(comm, 100, 1);
    send_checked(comm, 200 * KIB, 1);
    const char *used = weft_comm_net(comm, 1 - test_rank());
    CHECK_THAT(!strcmp(used, name), "%s was used, not %s", used, name);
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(shm_within_hosts_and_ib_between),
    TEST_SUPERVISED(small_sends_take_one_work_request),
    TEST_SUPERVISED(large_sends_copy_nothing),
    TEST_SUPERVISED(reused_addresses_get_new_registrations),
    TEST_SUPERVISED(locked_memory_limit_is_explained),
    TEST_SUPERVISED(large_messages_survive_a_low_limit),
    TEST_SUPERVISED(unusable_ports_warn_once),

    TEST_SUPERVISED(payloads_are_striped),
    TEST_SUPERVISED(nearest_nic_carries_the_load),
    TEST_SUPERVISED(every_algorithm_keeps_to_its_rail),
    TEST_SUPERVISED(hosts_never_cross_their_own_nics),
    TEST_SUPERVISED(rail_only_fabric_needs_no_setting),
    TEST_SUPERVISED(no_common_rail_is_explained),
    TEST_SUPERVISED(job_outlives_a_rail),
    TEST_SUPERVISED(job_outlives_a_silent_rail),
    TEST_SUPERVISED(last_rail_may_flap_but_not_die),
    TEST_SUPERVISED(slowed_path_gets_less),

    TEST_SUPERVISED(stopped_target_is_no_obstacle),
    TEST_SUPERVISED(contexts_spread_over_rails),
    TEST_SUPERVISED(one_sided_keeps_to_its_rail),
    TEST_SUPERVISED(lost_rail_moves_or_fails_a_context),
    TEST_SUPERVISED(unregistered_window_goes_by_messages),

    TEST_SUPERVISED(rma_follows_the_chosen_net),
    TEST_SUPERVISED(contexts_alternate_engines),
    TEST_SUPERVISED(ainic_wins_and_alternates_engines),
    TEST_SUPERVISED(ainic_without_libionic_warns),
};

TEST_MAIN(cases)
