/* The rules of net plugins. The basic ones come in an order in which each rests on those before. */
#include "check.h"

static const rule_t rules[] = {
    {"net.start", "A plugin whose probe succeeds has a score, a reach and a table, and opens.",
     "plugin.h: probe; net.h: open, close", .gate = "plugin_starts two_ranks_meet",
     .is_basic = true},
    {"net.payload", "A message of any length arrives whole, by the time that its receive ends.",
     "net.h: endpoint_connect, send, deliver, announce, fetch, place", "each_size_arrives_whole",
     .is_basic = true},
    {"net.completion", "A send ends only once its buffer is free.", "net.h: send, complete",
     "ended_sends_free_their_buffer plugin_carries_the_traffic", .is_basic = true},
    {"net.order", "An endpoint delivers or announces its messages in the order sent.",
     "net.h: deliver, announce", "receives_match_in_posted_order any_rank_keeps_each_order",
     "unlike_sizes_straight_after_init tags_pick_messages", .is_basic = true},
    {"net.callbacks",
     "Callbacks come from progress, an operation completes once, and its pieces are placed in "
     "order.",
     "net.h: weft_net_host_t, complete, place", "callbacks_keep_their_rules", .is_basic = true},
    {"net.wake", "Once armed, the plugin lets the core sleep, and wakes it when there is work.",
     "net.h: arm", "sleepers_wake_promptly", "idle_ranks_sleep"},
    {"net.buffers",
     "A buffer has any length and alignment, may be read-only in a send, has nothing around it "
     "touched, and its address may come again with other memory.",
     "net.h: weft_net_op_t, forget; plugin.h: allocation_find",
     "every_small_size weft_memory_on_either_side read_only_buffers_are_sent",
     "sizes_around_powers_of_two *_around_2_31_and_2_32 overflowing_sizes_are_refused"},
    {"net.endpoints", "Both sides may connect at once, and two ranks may have many endpoints.",
     "net.h: endpoint_open, endpoint_connect", "all_pairs_at_once split_keeps_traffic_apart",
     "late_root_is_waited_for self_send"},
    {"net.eager", "A small payload travels without waiting for its receive.",
     "net.h: WEFT_NET_MIN_EAGER", "small_sends_need_no_receive"},
    {"net.tickets",
     "Tickets are redeemed in any order, for all, some or none of their bytes, and hold up no "
     "later message.",
     "net.h: announce, fetch", "unexpected_in_reverse_order truncation_gives_both_sizes"},
    {"net.queueing", "Sends queue without limit, and a flood takes bounded memory.",
     "net.h: send, deliver", "flood_from_many_ranks", "flood_of_*"},
    {"net.progress", "Every message goes on to arrive while only progress is called.",
     "net.h: send, progress",
     "polling_ends_requests progress_thread_needs_no_calls messages_pass_pending_collectives",
     "random_collectives sparse_alltoallv_through_hier"},
    {"net.threads", "Calls may come from any thread.", "plugin.h: Threads",
     "threads_share_a_communicator blocked_thread_holds_up_no_other",
     "threads_with_a_communicator_each threads_come_and_go"},
    {"net.flush", "What has been sent arrives, even after the sender has gone.",
     "net.h: flush, broken, fetch", "destroy_delivers_what_was_sent",
     "ended_sends_outlive_their_sender destroy_finishes_pending_sends exit_loses_nothing "
     "orderly_exit_fails_only_its_calls"},
    {"net.blocking", "No slot waits for a peer, which may be late or stopped.",
     "plugin.h: Blocking", "straggler_in_a_message_is_named abort_with_a_peer_stopped",
     "straggler_is_named end_of_a_pipeline_is_named frozen_rank_* late_rank_is_left_out "
     "rank_freezes_during_the_shrink"},
    {"net.close",
     "An endpoint closes at once in any state, with no help from the peer, and then touches no "
     "buffer.",
     "net.h: endpoint_close, broken", "death_before_a_call two_die_before_the_shrink",
     "each_rank_killed_in_turn death_behind_* death_spares_* another_dies_* survivors_init_again "
     "abort_in_opposite_orders abort_during_a_split abort_ends_a_shrink *mismatch* "
     "each_operation_is_refused each_completion_*"},
    {"net.manners", "The program's signals, descriptors and children are left alone.",
     "plugin.h: Manners",
     "programs_inherit_no_descriptor signals_stay_the_programs closed_streams_stay_closed "
     "descriptors_above_1023",
     "forks_disturb_nothing child_does_not_hide_a_death signals_interrupt_nothing"},
    {"net.resources",
     "Closing frees descriptors, threads and mappings, and a lack of descriptors is an error.",
     "net.h: endpoint_close, close; plugin.h: Errors", "splits_leak_nothing",
     "inits_leak_nothing limit_of_32_descriptors descriptors_run_out_at_each_step"},
    {0},
};

static void select_net(void)
{
    case_set_net(subject->name);
    name_plugins("WEFT_NET", subject->name, subject->needs_net);
}

const kind_t net_kind = {"net", WEFT_KIND_NET, rules, {&conformance_suite}, select_net};
