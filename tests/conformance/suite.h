/* The conformance suite: what must hold over any net plugin. */
#ifndef WEFT_TEST_CONFORMANCE_SUITE_H
#define WEFT_TEST_CONFORMANCE_SUITE_H

#include "trial.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
/* Longer than any plugin should send before the receive is posted. */
#define LARGE (2 * MIB + 3)
#define ONE_HOST "alpha"
/* The promised bounds, in seconds. */
#define NOTICE_BOUND 2.0
#define ABORT_BOUND 1.0

/* Calls `run` with the job as it is on one host, with collectives through the net plugin, and on
 * two hosts. If WEFT_COLL is set, those plugins serve throughout. `run` NULL: just runs them. */
void in_each_setup(test_job_t job, void (*run)(const test_job_t *job));

/* A message of test_fill's bytes. */
void send_filled(weft_comm_t *comm, size_t bytes, int peer, int tag, uint64_t seed);
void recv_filled(weft_comm_t *comm, size_t bytes, int peer, int tag, uint64_t seed);

/* The same without blocking. It must stay where it is until it has ended. */
typedef struct transfer {
    weft_request_t *request;
    uint8_t *buffer;
    size_t bytes, received;
    uint64_t seed;
} transfer_t;

void start_send(transfer_t *transfer, weft_comm_t *comm, size_t bytes, int peer, int tag,
                uint64_t seed);
void start_recv(transfer_t *transfer, weft_comm_t *comm, size_t bytes, int peer, int tag,
                uint64_t seed);
/* Waits, checks the data of a success, and frees. */
weft_status_t end_transfer(transfer_t *transfer);

/* Four good all-reduces, so that the call that goes wrong is #5. */
void make_four_calls(weft_comm_t *comm);
/* An all-reduce of that many floats, checked if it succeeds. */
weft_status_t sum_floats(weft_comm_t *comm, size_t count, double timeout);
/* `got` is `wanted`, and the last error names that rank of in_each_setup's job, its host, and
 * `call`, which may be NULL. */
void check_diagnosis(const char *file, int line, weft_status_t got, weft_status_t wanted,
                     int culprit, const char *call);
#define CHECK_DIAGNOSIS(...) check_diagnosis(__FILE__, __LINE__, __VA_ARGS__)
void check_within(const char *file, int line, double start, double bound);
/* At most `bound` seconds have passed since test_now() gave `start`. */
#define CHECK_WITHIN(start, bound) check_within(__FILE__, __LINE__, start, bound)

/* messages.c */
void plugin_carries_the_traffic(weft_comm_t *comm);
void each_size_arrives_whole(weft_comm_t *comm);
void ended_sends_free_their_buffer(weft_comm_t *comm);
void sizes_around_powers_of_two(weft_comm_t *comm);
void every_small_size(weft_comm_t *comm);
void weft_memory_on_either_side(weft_comm_t *comm);
void read_only_buffers_are_sent(weft_comm_t *comm);
void unlike_sizes_straight_after_init(void);
void tags_pick_messages(weft_comm_t *comm);
void any_rank_keeps_each_order(weft_comm_t *comm);
void receives_match_in_posted_order(weft_comm_t *comm);
void self_send(weft_comm_t *comm);
void all_pairs_at_once(weft_comm_t *comm);
void polling_ends_requests(weft_comm_t *comm);
void truncation_gives_both_sizes(weft_comm_t *comm);

/* unexpected.c */
void small_sends_need_no_receive(weft_comm_t *comm);
void unexpected_in_reverse_order(weft_comm_t *comm);
void flood_from_many_ranks(weft_comm_t *comm);
void flood_of_small_is_bounded(weft_comm_t *comm);
void flood_of_large_is_bounded(weft_comm_t *comm);
void destroy_delivers_what_was_sent(void);
void ended_sends_outlive_their_sender(void);
void destroy_finishes_pending_sends(void);

/* concurrency.c */
void random_collectives(void);
void threads_share_a_communicator(weft_comm_t *comm);
void threads_with_a_communicator_each(weft_comm_t *comm);
void blocked_thread_holds_up_no_other(weft_comm_t *comm);
void progress_thread_needs_no_calls(weft_comm_t *comm);
void split_keeps_traffic_apart(weft_comm_t *comm);
void messages_pass_pending_collectives(weft_comm_t *comm);

/* hosts.c */
void sparse_alltoallv_through_hier(void);

/* large.c */
void messages_around_2_31_and_2_32(weft_comm_t *comm);
void collectives_around_2_31_and_2_32(weft_comm_t *comm);
void overflowing_sizes_are_refused(weft_comm_t *comm);

/* stalls.c */
void straggler_is_named(void);
void straggler_in_a_message_is_named(void);
void end_of_a_pipeline_is_named(void);
void frozen_rank_is_named(void);
void frozen_rank_carries_on(void);
void late_root_is_waited_for(void);
void abort_with_a_peer_stopped(void);
void abort_in_opposite_orders(void);
void abort_during_a_split(void);

/* mismatches.c */
void mismatched_calls(void);
void mismatched_calls_without_data(void);
void mismatched_block_lengths(void);
void sender_learns_of_mismatch(void);
void mismatch_among_senders_only(void);
void mismatch_with_ranks_that_left(void);

/* deaths.c */
void each_rank_killed_in_turn(void);
void death_before_a_call(void);
void death_behind_ranks_that_left(void);
void death_spares_other_communicators(void);
void orderly_exit_fails_only_its_calls(void);

/* recovery.c */
void two_die_before_the_shrink(void);
void another_dies_during_the_shrink(void);
void late_rank_is_left_out(void);
void rank_freezes_during_the_shrink(void);
void abort_ends_a_shrink(weft_comm_t *comm);
void survivors_init_again(void);

/* completions.c */
void callbacks_keep_their_rules(void);
void each_operation_is_refused(void);
void each_completion_fails(void);
void each_completion_is_late(void);

/* host_program.c */
void forks_disturb_nothing(void);
void child_does_not_hide_a_death(void);
void programs_inherit_no_descriptor(void);
void signals_interrupt_nothing(void);
void signals_stay_the_programs(void);
void threads_come_and_go(void);
void descriptors_above_1023(void);
void exit_loses_nothing(void);
void closed_streams_stay_closed(void);

/* resources.c */
void idle_ranks_sleep(weft_comm_t *comm);
void sleepers_wake_promptly(weft_comm_t *comm);
void splits_leak_nothing(weft_comm_t *comm);
void inits_leak_nothing(void);
void limit_of_32_descriptors(void);
void descriptors_run_out_at_each_step(void);

#endif
