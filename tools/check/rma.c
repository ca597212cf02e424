/* The rules of RMA plugins. A native one runs on its own net plugin, and a carrier on sockets. */
#include "check.h"

#include <stdlib.h>

static const rule_t rules[] = {
    {"rma.start", "A plugin whose probe succeeds has a score and a table.", "plugin.h: probe",
     .gate = "plugin_starts two_ranks_meet", .is_basic = true},
    {"rma.transfer", "A put or get is done only once all of it has taken effect at both ends.",
     "rma.h: open, link_open, post, progress, weft_rma_op_t",
     "plugin_follows_the_net puts_and_gets_of_all_sizes", .is_basic = true},
    {"rma.signal-order", "A signal takes effect after the link's earlier puts.",
     "rma.h: ordered, post", "signal_never_passes_its_data signal_covers_all_earlier_puts",
     .is_basic = true},
    {"rma.native",
     "A native plugin takes plain puts and gets itself; or else these rules check only the "
     "carrier.",
     "rma.h: key_offer, post", "operations_are_native", .needs = "is_native"},
    {"rma.completion",
     "Operations of any size and number each take effect once, and free the source.",
     "rma.h: post, progress, WEFT_RMA_DEPTH",
     "counters_and_requests_free_the_source full_queue_waits values_are_put_as_given "
     "random_traffic_matches_a_model",
     "longer_than_one_operation target_may_compute destroy_completes_operations gin_threads_* "
     "gin_gets_*"},
    {"rma.signals", "Signals add up in 64 bits, whoever adds.",
     "rma.h: WEFT_RMA_SIGNAL, plane_bytes",
     "signals_add_wrap_and_reset signals_from_all_ranks_add_up contexts_are_independent"},
    {"rma.atomics", "Atomics are atomic against those of every other rank and plugin.",
     "rma.h: WEFT_RMA_FETCH_ADD, WEFT_RMA_COMPARE_SWAP, owns_atomics, atomic",
     "atomics_hand_out_each_ticket_once compare_swap_makes_a_lock",
     "spinning_rank_serves_its_peers one_window_takes_shm_and_the_net"},
    {"rma.windows",
     "A key opens its window's bytes and no others, for as long as the window lasts.",
     "rma.h: key_offer, key_take, key_drop, window_close, accept",
     "windows_differ_by_rank windows_and_contexts_come_and_go targets_check_ranges "
     "destroyed_window_is_not_written",
     "bad_arguments_change_nothing creation_must_match gin_refuses_*"},
    {"rma.close", "A link closes with no help from the peer, and then nothing is written.",
     "rma.h: link_close, window_close; plugin.h: Blocking",
     "waits_notice_a_death abort_stops_writes",
     "target_outlives_a_busy_origin waits_have_deadlines waiter_learns_* gin_waits_end_in_failure"},
    {0},
};

static void is_native(void)
{
    if (!*subject->needs_net)
        test_skip("it is a carrier");
}

static const test_case_t cases[] = {TEST_SUPERVISED(is_native)};
static const test_suite_t own_suite = {cases, TEST_COUNT(cases)};

static void select_rma(void)
{
    const char *net = *subject->needs_net ? subject->needs_net : "socket";
    case_set_net(net);
    setenv("WEFT_NET", net, 1);
    setenv("WEFT_RMA", subject->name, 1);
    setenv("TEST_NO_NATIVE_ATOMICS", "1", 1); /* a plugin may leave them to the carrier */
}

const kind_t rma_kind = {"rma", WEFT_KIND_RMA, rules, {&own_suite, &rma_suite}, select_rma};
