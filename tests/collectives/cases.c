#include "cases.h"
#include "suites.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void run_on_hosts(const char *hosts, void (*body)(weft_comm_t *), const char *settings)
{
    test_context("hosts %s, settings \"%s\"", hosts, settings);
    test_job_run(&(test_job_t){(int)strlen(hosts), body, .hosts = hosts, .settings = settings});
}

void run_everywhere(void (*body)(weft_comm_t *), const char *settings)
{
    static const char *const layouts[] = {"aa", "aaaaa", "aabb", "abbbc", "ababa"};
    for (size_t i = 0; i < TEST_COUNT(layouts); i++)
        run_on_hosts(layouts[i], body, settings);
    if (getenv("WEFT_NET"))
        return;
    char on_sockets[256];
    snprintf(on_sockets, sizeof on_sockets, "WEFT_NET=socket %s", settings);
    run_on_hosts("aaa", body, on_sockets);
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(random_on_shm),
    TEST_SUPERVISED(random_on_socket),
    TEST_SUPERVISED(random_on_even_hosts),
    TEST_SUPERVISED(random_on_uneven_hosts),
    TEST_SUPERVISED(random_on_interleaved_hosts),
    TEST_SUPERVISED(random_with_progress_thread),
    TEST_SUPERVISED(random_reproducible),
    TEST_SUPERVISED(every_type_and_operator),
    TEST_SUPERVISED(barrier_holds_everyone),
    TEST_SUPERVISED(scratch_is_bounded, .flags = TEST_HEAVY, .time_limit = 300),

    TEST_SUPERVISED(every_algorithm_on_one_host, .time_limit = 120),
    TEST_SUPERVISED(every_algorithm_across_hosts, .time_limit = 120),
    TEST_SUPERVISED(every_algorithm_reproducible, .time_limit = 120),
    TEST_SUPERVISED(every_algorithm_can_run),

    TEST_SUPERVISED(in_place_layouts),
    TEST_ON_RANKS(other_overlap_is_refused, 3),
    TEST_ON_RANKS(interleaved_blocks_do_not_overlap, 3),

    TEST_SUPERVISED(reference_knows_the_formats),
    TEST_SUPERVISED(nan_and_signed_zeros),
    TEST_SUPERVISED(order_does_not_depend_on_size),
    TEST_SUPERVISED(half_precision_rounds_once),
    TEST_SUPERVISED(narrow_partials_send_less),
};

const test_suite_t collectives_suite = {cases, TEST_COUNT(cases)};
