/* weft with device memory, through the public API. TEST_GPU chooses the driver: see gpu.h. */
#ifndef WEFT_TEST_GPU_SUITE_H
#define WEFT_TEST_GPU_SUITE_H

#include "gpu.h"
#include "trial.h"

#include <stdlib.h>
#include <string.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* Runs `body` on a rank for each letter of `hosts`, each with the driver started. */
test_run_t *run_on_gpus(const char *hosts, void (*body)(weft_comm_t *comm), const char *settings);
/* The same, with the driver left to `body`. */
test_run_t *run_without_driver(const char *hosts, void (*body)(weft_comm_t *comm),
                               const char *settings);
/* Runs it on two ranks over IPC, unless WEFT_NET rules that out, and then with staging. */
void run_both_ways(void (*body)(weft_comm_t *comm));

/* New device memory, as test_fill leaves it. */
void *gpu_filled(size_t bytes, uint64_t seed);
void gpu_fill(void *buffer, size_t bytes, uint64_t seed);
void gpu_check_filled(const char *file, int line, const void *buffer, size_t bytes, uint64_t seed);
#define CHECK_GPU_FILLED(...) gpu_check_filled(__FILE__, __LINE__, __VA_ARGS__)

/* A word of pinned memory, behind which the stream is stalled until it is let go. */
uint32_t *stall(void *stream);
void let_go(uint32_t *word);
/* Waits until the counts of a fake satisfy the condition on `counts`. */
#define AWAIT_COUNTS(condition)                                               \
    for (test_gpu_counts_t counts; counts = test_gpu_counts(), !(condition);) \
    test_pause()

/* messages.c */
void messages_of_all_sizes(void);
void messages_keep_their_order(void);
void messages_to_oneself(void);
void truncation_spares_the_rest(void);
void many_transfers_share_the_slots(void);
void mappings_of_several_segments(void);
void mappings_stay_on_the_gpus(void);
void reused_addresses_give_new_data(void);
void ipc_is_used_and_cached(void);
void refused_ipc_falls_back(void);
void staging_is_pipelined(void);

/* memory.c */
void host_programs_meet_no_driver(void);
void driver_may_come_late(void);
void bad_buffers_are_refused(void);
void allocations_are_device_memory(void);
void nothing_is_left_in_the_driver(void);
void busy_gpu_holds_up_no_call(void);
void mapped_memory_outlasts_its_mappings(void);
void peers_keep_no_memory_for_good(void);
void stale_mappings_are_bounded(void);
void jobs_of_a_process_mind_each_other(void);

/* collectives.c */
void random_collectives(void);
void every_algorithm(void);
void every_type_and_operator(void);
void reproducible_over_many_inputs(void);
void uneven_calls_mix_memory(void);
void mixed_memory_is_a_mismatch(void);
void ranks_without_a_gpu(void);

/* streams.c */
void calls_follow_their_stream(void);
void streams_take_any_number_of_calls(void);
void start_only_holds_nothing(void);
void messages_keep_order_across_streams(void);
void capture_is_refused(void);
void one_connection_makes_calls_wait(void);
void destroy_finishes_streams(void);
void destroy_cancels_other_receives(void);
void destroy_waits_for_a_slow_stream(void);

/* failures.c */
void abort_releases_the_stream(void);
void death_releases_the_stream(void);
void stalled_stream_is_named(void);
void truncation_on_a_stream_is_reported(void);
void broken_gpu_fails_all_ranks(void);
void scratch_may_run_out(void);
void wedged_driver_releases_the_stream(void);
void failed_sender_gives_no_data(void);
void check_sees_a_wedged_driver(void);
void wedged_sender_gives_no_data(void);

/* windows.c */
void windows_in_any_memory(void);
void windows_use_ipc(void);
void atomics_on_device_windows(void);
void one_sided_calls_follow_streams(void);
void flush_waits_for_streams(void);

#endif
