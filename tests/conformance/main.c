#include "suite.h"

static const test_case_t cases[] = {
    TEST_ON_RANKS(plugin_carries_the_traffic, 2),
    TEST_ON_RANKS(sizes_around_powers_of_two, 2),
    TEST_ON_RANKS(every_small_size, 2),
    TEST_ON_RANKS(weft_memory_on_either_side, 2),
    TEST_SUPERVISED(unlike_sizes_straight_after_init),
    TEST_ON_RANKS(tags_pick_messages, 2),
    TEST_ON_RANKS(any_rank_keeps_each_order, 5),
    TEST_ON_RANKS(receives_match_in_posted_order, 2),
    TEST_ON_RANKS(self_send, 2),
    TEST_ON_RANKS(all_pairs_at_once, 6),
    TEST_ON_RANKS(polling_ends_requests, 2),
    TEST_ON_RANKS(truncation_gives_both_sizes, 2),

    TEST_ON_RANKS(small_sends_need_no_receive, 2),
    TEST_ON_RANKS(unexpected_in_reverse_order, 2),
    TEST_ON_RANKS(flood_from_many_ranks, 4),
    TEST_ON_RANKS(flood_of_small_is_bounded, 2, .flags = TEST_HEAVY),
    TEST_ON_RANKS(flood_of_large_is_bounded, 2, .flags = TEST_HEAVY),
    TEST_SUPERVISED(destroy_delivers_what_was_sent),
    TEST_SUPERVISED(ended_sends_outlive_their_sender),
    TEST_SUPERVISED(destroy_finishes_pending_sends),

    TEST_SUPERVISED(random_collectives),
    TEST_ON_RANKS(threads_share_a_communicator, 2),
    TEST_ON_RANKS(threads_with_a_communicator_each, 3),
    TEST_ON_RANKS(blocked_thread_holds_up_no_other, 2),
    TEST_ON_RANKS(progress_thread_needs_no_calls, 2, .job.settings = "WEFT_PROGRESS_THREAD=1"),
    TEST_ON_RANKS(split_keeps_traffic_apart, 4),
    TEST_ON_RANKS(messages_pass_pending_collectives, 2),

    TEST_ON_RANKS(messages_around_2_31_and_2_32, 2, .flags = TEST_HEAVY, .time_limit = 300),
    TEST_ON_RANKS(collectives_around_2_31_and_2_32, 2, .flags = TEST_HEAVY, .time_limit = 300),
    TEST_ON_RANKS(overflowing_sizes_are_refused, 2),

    TEST_SUPERVISED(straggler_is_named, .flags = TEST_SERIAL),
    TEST_SUPERVISED(straggler_in_a_message_is_named, .flags = TEST_SERIAL),
    TEST_SUPERVISED(frozen_rank_is_named, .flags = TEST_SERIAL),
    TEST_SUPERVISED(frozen_rank_carries_on),
    TEST_SUPERVISED(abort_with_a_peer_stopped, .flags = TEST_SERIAL),
    TEST_SUPERVISED(abort_in_opposite_orders, .flags = TEST_SERIAL),

    TEST_SUPERVISED(mismatched_calls),
    TEST_SUPERVISED(mismatched_calls_without_data),
    TEST_SUPERVISED(mismatched_block_lengths),
    TEST_SUPERVISED(sender_learns_of_mismatch, .flags = TEST_SERIAL),

    TEST_SUPERVISED(each_rank_killed_in_turn, .flags = TEST_SERIAL),
    TEST_SUPERVISED(death_before_a_call, .flags = TEST_SERIAL),
    TEST_SUPERVISED(death_spares_other_communicators),
    TEST_SUPERVISED(orderly_exit_fails_only_its_calls),

    TEST_SUPERVISED(two_die_before_the_shrink),
    TEST_SUPERVISED(another_dies_during_the_shrink),
    TEST_SUPERVISED(late_rank_is_left_out, .flags = TEST_SERIAL),
    TEST_ON_RANKS(abort_ends_a_shrink, 2),
    TEST_SUPERVISED(survivors_init_again),

    TEST_SUPERVISED(each_operation_is_refused),
    TEST_SUPERVISED(each_completion_fails),
    TEST_SUPERVISED(each_completion_is_late),

    TEST_SUPERVISED(forks_disturb_nothing),
    TEST_SUPERVISED(child_does_not_hide_a_death, .flags = TEST_SERIAL),
    TEST_SUPERVISED(programs_inherit_no_descriptor),
    TEST_SUPERVISED(signals_interrupt_nothing),
    TEST_SUPERVISED(signals_stay_the_programs),
    TEST_SUPERVISED(threads_come_and_go),
    TEST_SUPERVISED(descriptors_above_1023),
    TEST_SUPERVISED(exit_loses_nothing),

    TEST_ON_RANKS(idle_ranks_sleep, 4, .job.settings = "2:WEFT_PROGRESS_THREAD=1",
                  .flags = TEST_SERIAL),
    TEST_ON_RANKS(sleepers_wake_promptly, 2, .flags = TEST_SERIAL),
    TEST_ON_RANKS(splits_leak_nothing, 2),
    TEST_SUPERVISED(inits_leak_nothing),
    TEST_SUPERVISED(limit_of_32_descriptors),
    TEST_SUPERVISED(descriptors_run_out_at_each_step),
};

TEST_CONFORMANCE_MAIN(cases)
