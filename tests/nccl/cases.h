#ifndef WEFT_TEST_NCCL_CASES_H
#define WEFT_TEST_NCCL_CASES_H

#include "harness.h"

/* hosting.c */
void host_is_never_detected(void);
void host_finds_libraries_as_nccl_does(void);
void host_refuses_with_a_reason(void);
void host_starts_a_library_once(void);
void host_does_not_host_itself(void);
void host_reports_what_cannot_connect(void);
void host_checks_what_arrives(void);

/* offering.c */
void offer_describes_itself_in_each_version(void);
void offer_keeps_order_in_a_full_window(void);
void offer_needs_no_call_after_the_last_request(void);
void offer_refuses_a_short_receive(void);
void offer_stops_writing_when_closed(void);
void offer_leaves_withdrawn_memory_alone(void);
void offer_reports_a_dead_peer(void);
void offer_reports_a_dead_peer_whose_child_lives(void);
void offer_serves_threads_with_many_links(void);
void offer_keeps_strangers_out(void);
void offer_falls_back_to_the_next_plugin(void);
void offer_refuses_with_a_reason(void);

#endif
