#include "cases.h"

/* For a case that makes its own communicators. */
#define OWN_INIT(function, count, ...)               \
    {                                                \
#function,                                   \
        {                                            \
            (count), .main = (function), __VA_ARGS__ \
        }                                            \
    }
#define NO_JOB "WEFT_RANK WEFT_SIZE WEFT_ROOT"

static const test_case_t cases[] = {
    TEST_SUPERVISED(names_and_sizes),
    TEST_ON_RANKS(last_error_is_per_thread, 1),
    OWN_INIT(bad_init_arguments, 1, .settings = NO_JOB),
    TEST_ON_RANKS(bad_communicator_arguments, 2),
    TEST_ON_RANKS(bad_message_arguments, 2),
    TEST_ON_RANKS(bad_collective_arguments, 2),
    TEST_ON_RANKS(bad_options, 2),
    TEST_ON_RANKS(bad_mesh_arguments, 2),

    TEST_ON_RANKS(options_of_other_sizes, 2),
    OWN_INIT(config_of_other_sizes, 1, .settings = NO_JOB),
    TEST_ON_RANKS(results_of_other_sizes, 2),
    TEST_SUPERVISED(inspector_of_other_sizes),

    TEST_ON_RANKS(history_describes_calls, 2),
    TEST_ON_RANKS(history_keeps_the_latest, 1),
    TEST_ON_RANKS(history_outlasts_failure, 2),
    TEST_ON_RANKS(stats_count_traffic, 3),

    TEST_ON_RANKS(memory_is_aligned_and_zeroed, 2),
    TEST_ON_RANKS(bad_memory_arguments, 2),
    OWN_INIT(memory_serves_the_whole_family, 3),
    TEST_ON_RANKS(memory_is_shared_with_a_child, 1),
    TEST_ON_RANKS(freed_memory_is_given_back, 2, .flags = TEST_HEAVY),

    OWN_INIT(job_of_one_rank, 1, .settings = NO_JOB),
    OWN_INIT(config_beats_the_environment, 3, .settings = "WEFT_NET=shm"),
    TEST_ON_RANKS(split_orders_by_key_then_rank, 7, .job.hosts = "aabbaba"),
    TEST_ON_RANKS(split_without_color, 4),
    TEST_ON_RANKS(split_fails_apart, 3),
    OWN_INIT(requests_outlive_destroy, 2),
    OWN_INIT(abort_ends_a_destroy, 2),
    TEST_ON_RANKS(progress_ends_with_any_call, 2),
};

TEST_MAIN(cases)
