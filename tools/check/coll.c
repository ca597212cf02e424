/* The rules of collective plugins. The plugin gets every call that it can do, and p2p the rest. */
#include "cases.h"
#include "check.h"

#include <stdio.h>
#include <stdlib.h>

static const rule_t rules[] = {
    {"coll.start",
     "A plugin whose probe succeeds has a score, and creates its state on every rank.",
     "plugin.h: probe; coll.h: create, destroy", .gate = "plugin_starts two_ranks_meet",
     .is_basic = true},
    {"coll.results",
     "Each algorithm gives the right result, and the same bits on all ranks, for any call that it "
     "says it can do.",
     "coll.h: estimate, start, progress",
     "every_algorithm_on_one_host every_algorithm_across_hosts", .gate = "takes_some_call",
     .is_basic = true},
    {"coll.barrier", "No rank leaves a barrier before all have entered it.",
     "weft.h: weft_barrier; coll.h: start", "barrier_holds_everyone", .needs = "takes_a_barrier",
     .is_basic = true},
    {"coll.algorithms", "Each algorithm takes some call, or else these rules do not check it.",
     "coll.h: algorithms, estimate", "every_algorithm_can_run"},
    {"coll.numerics", "Reductions take every type and operator, with NaN and signed zeros.",
     "coll.h: estimate, start; weft.h: weft_op_t", "every_type_and_operator",
     "nan_and_signed_zeros", .needs = "takes_an_allreduce"},
    {"coll.reproducible", "In a reproducible group, reductions combine ranks from left to right.",
     "plugin.h: reproducible; coll.h: estimate", "every_algorithm_reproducible",
     "random_reproducible", .needs = "takes_a_reproducible_call"},
    {"coll.in-place", "A call may be in place on any of its ranks.", "coll.h: in_place",
     "in_place_layouts"},
    {"coll.sequences", "Calls of any shapes follow each other, on any hosts and communicators.",
     "coll.h: create, start, progress", "random_with_progress_thread split_keeps_traffic_apart",
     "random_on_*_hosts threads_with_a_communicator_each"},
    {"coll.wake", "Once armed, the plugin has the core woken when there is work.", "coll.h: arm",
     "sleepers_wake_promptly", "idle_ranks_sleep", .needs = "takes_a_broadcast"},
    {"coll.mismatch", "Calls that differ between ranks are found out, even if they hold no data.",
     "coll.h: signature, mismatch, length_mismatch, audit", "mismatched_calls_without_data",
     "mismatched_calls mismatched_block_lengths sender_learns_of_mismatch",
     .needs = "takes_an_allreduce"},
    {"coll.cancel", "No slot waits for a peer, and a cancelled call touches no buffer.",
     "coll.h: cancel; plugin.h: Blocking", "death_before_a_call abort_with_a_peer_stopped",
     "each_rank_killed_in_turn straggler_is_named frozen_rank_* two_die_before_the_shrink",
     .needs = "takes_an_allreduce"},
    {"coll.resources", "Destroying frees descriptors, threads and mappings.", "coll.h: destroy",
     "splits_leak_nothing"},
    {0},
};

static void takes_some_call(void)
{
    algorithms_require(ANY_COLLECTIVE, false);
}

static void takes_a_reproducible_call(void)
{
    algorithms_require(ANY_COLLECTIVE, true);
}

static void takes_a_barrier(void)
{
    algorithms_require(WEFT_COLL_BARRIER, false);
}

static void takes_a_broadcast(void)
{
    algorithms_require(WEFT_COLL_BROADCAST, false);
}

static void takes_an_allreduce(void)
{
    algorithms_require(WEFT_COLL_ALLREDUCE, false);
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(takes_some_call),    TEST_SUPERVISED(takes_a_reproducible_call),
    TEST_SUPERVISED(takes_a_barrier),    TEST_SUPERVISED(takes_a_broadcast),
    TEST_SUPERVISED(takes_an_allreduce),
};
static const test_suite_t own_suite = {cases, TEST_COUNT(cases)};

static void select_coll(void)
{
    char algorithms[NAME_BYTES + 2];
    snprintf(algorithms, sizeof algorithms, "%s/*", subject->name);
    setenv("WEFT_ALGORITHM", algorithms, 1);
    name_plugins("WEFT_COLL", subject->name, "p2p");
    if (*subject->needs_net)
        name_plugins("WEFT_NET", subject->needs_net, "socket");
    algorithms_limit_to(subject->name);
}

const kind_t coll_kind = {"coll",
                          WEFT_KIND_COLL,
                          rules,
                          {&own_suite, &collectives_suite, &conformance_suite},
                          select_coll};
