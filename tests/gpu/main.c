#include "suite.h"

#include <stdio.h>

static void start_driver(void)
{
    test_gpu_start(0);
    test_gpu_start(test_rank() % test_gpu_count());
}

static test_run_t *run(test_job_t job, const char *settings)
{
    static char all[512];
    snprintf(all, sizeof all, "WEFT_DEVICE=%s %s", test_gpu_plugin(), settings);
    job.ranks = (int)strlen(job.hosts);
    job.settings = all;
    test_context("hosts %s, %s", job.hosts, all);
    return test_job_run(&job);
}

test_run_t *run_on_gpus(const char *hosts, void (*body)(weft_comm_t *comm), const char *settings)
{
    return run((test_job_t){.body = body, .before_init = start_driver, .hosts = hosts}, settings);
}

test_run_t *run_without_driver(const char *hosts, void (*body)(weft_comm_t *comm),
                               const char *settings)
{
    return run((test_job_t){.body = body, .hosts = hosts}, settings);
}

void run_both_ways(void (*body)(weft_comm_t *comm))
{
    run_on_gpus("aa", body, "");
    run_on_gpus("ab", body, "");
}

void gpu_fill(void *buffer, size_t bytes, uint64_t seed)
{
    void *host = test_malloc(bytes + 1);
    test_fill(host, bytes, seed);
    test_gpu_copy(buffer, host, bytes);
    free(host);
}

void *gpu_filled(size_t bytes, uint64_t seed)
{
    void *buffer = test_gpu_alloc(bytes);
    gpu_fill(buffer, bytes, seed);
    return buffer;
}

void gpu_check_filled(const char *file, int line, const void *buffer, size_t bytes, uint64_t seed)
{
    void *host = test_malloc(bytes + 1);
    test_gpu_copy(host, buffer, bytes);
    test_check_filled(file, line, host, bytes, seed);
    free(host);
}

uint32_t *stall(void *stream)
{
    uint32_t *word = test_gpu_alloc_pinned(sizeof *word);
    *word = 0;
    test_stream_stall(stream, word);
    return word;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
void let_go(uint32_t *word)
{
    __atomic_store_n(word, 1, __ATOMIC_RELEASE);
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(messages_of_all_sizes),
    TEST_SUPERVISED(messages_keep_their_order),
    TEST_SUPERVISED(messages_to_oneself),
    TEST_SUPERVISED(truncation_spares_the_rest),
    TEST_SUPERVISED(many_transfers_share_the_slots),
    TEST_SUPERVISED(mappings_of_several_segments),
    TEST_SUPERVISED(mappings_stay_on_the_gpus),
    TEST_SUPERVISED(reused_addresses_give_new_data),
    TEST_SUPERVISED(ipc_is_used_and_cached),
    TEST_SUPERVISED(refused_ipc_falls_back),
    TEST_SUPERVISED(staging_is_pipelined),
    TEST_SUPERVISED(host_programs_meet_no_driver),
    TEST_SUPERVISED(driver_may_come_late),
    TEST_SUPERVISED(bad_buffers_are_refused),
    TEST_SUPERVISED(allocations_are_device_memory),
    TEST_SUPERVISED(nothing_is_left_in_the_driver),
    TEST_SUPERVISED(busy_gpu_holds_up_no_call),
    TEST_SUPERVISED(mapped_memory_outlasts_its_mappings),
    TEST_SUPERVISED(peers_keep_no_memory_for_good),
    TEST_SUPERVISED(stale_mappings_are_bounded),
    TEST_SUPERVISED(jobs_of_a_process_mind_each_other),
    TEST_SUPERVISED(random_collectives),
    TEST_SUPERVISED(every_algorithm),
    TEST_SUPERVISED(every_type_and_operator),
    TEST_SUPERVISED(reproducible_over_many_inputs),
    TEST_SUPERVISED(uneven_calls_mix_memory),
    TEST_SUPERVISED(mixed_memory_is_a_mismatch),
    TEST_SUPERVISED(ranks_without_a_gpu),
    TEST_SUPERVISED(calls_follow_their_stream),
    TEST_SUPERVISED(streams_take_any_number_of_calls),
    TEST_SUPERVISED(start_only_holds_nothing),
    TEST_SUPERVISED(messages_keep_order_across_streams),
    TEST_SUPERVISED(capture_is_refused),
    TEST_SUPERVISED(one_connection_makes_calls_wait),
    TEST_SUPERVISED(destroy_finishes_streams),
    TEST_SUPERVISED(destroy_cancels_other_receives),
    TEST_SUPERVISED(destroy_waits_for_a_slow_stream),
    TEST_SUPERVISED(abort_releases_the_stream),
    TEST_SUPERVISED(death_releases_the_stream),
    TEST_SUPERVISED(stalled_stream_is_named),
    TEST_SUPERVISED(truncation_on_a_stream_is_reported),
    TEST_SUPERVISED(broken_gpu_fails_all_ranks),
    TEST_SUPERVISED(scratch_may_run_out),
    TEST_SUPERVISED(wedged_driver_releases_the_stream),
    TEST_SUPERVISED(failed_sender_gives_no_data),
    TEST_SUPERVISED(check_sees_a_wedged_driver),
    TEST_SUPERVISED(wedged_sender_gives_no_data),
    TEST_SUPERVISED(windows_in_any_memory),
    TEST_SUPERVISED(windows_use_ipc),
    TEST_SUPERVISED(atomics_on_device_windows),
    TEST_SUPERVISED(one_sided_calls_follow_streams),
    TEST_SUPERVISED(flush_waits_for_streams),
};

TEST_MAIN(cases)
