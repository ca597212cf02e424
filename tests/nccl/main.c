#include "cases.h"

static const test_case_t cases[] = {
    TEST_SUPERVISED(host_is_never_detected),
    TEST_SUPERVISED(host_finds_libraries_as_nccl_does),
    TEST_SUPERVISED(host_refuses_with_a_reason),
    TEST_SUPERVISED(host_starts_a_library_once),
    TEST_SUPERVISED(host_does_not_host_itself),
    TEST_SUPERVISED(host_reports_what_cannot_connect),
    TEST_SUPERVISED(host_checks_what_arrives),
    TEST_SUPERVISED(offer_describes_itself_in_each_version),
    TEST_SUPERVISED(offer_keeps_order_in_a_full_window),
    TEST_SUPERVISED(offer_needs_no_call_after_the_last_request),
    TEST_SUPERVISED(offer_refuses_a_short_receive),
    TEST_SUPERVISED(offer_stops_writing_when_closed),
    TEST_SUPERVISED(offer_leaves_withdrawn_memory_alone),
    TEST_SUPERVISED(offer_reports_a_dead_peer),
    TEST_SUPERVISED(offer_reports_a_dead_peer_whose_child_lives),
    TEST_SUPERVISED(offer_serves_threads_with_many_links),
    TEST_SUPERVISED(offer_keeps_strangers_out),
    TEST_SUPERVISED(offer_falls_back_to_the_next_plugin),
    TEST_SUPERVISED(offer_refuses_with_a_reason),
};

TEST_MAIN(cases)
