/* Whole jobs over ib and ib-cast, in the Soft-RoCE guest. */
#ifndef WEFT_TESTS_VERBS_CASES_H
#define WEFT_TESTS_VERBS_CASES_H

#include "fabric.h"

/* Runs two ranks, on hosts of their own. */
test_run_t *run_pair(void (*body)(weft_comm_t *), const char *settings);
/* That plugin carries messages of both kinds between ranks 0 and 1. */
void check_net(weft_comm_t *comm, const char *name);

/* jobs.c */
void shm_within_hosts_and_ib_between(void);
void small_sends_take_one_work_request(void);
void large_sends_copy_nothing(void);
void reused_addresses_get_new_registrations(void);
void locked_memory_limit_is_explained(void);
void large_messages_survive_a_low_limit(void);
void unusable_ports_warn_once(void);

/* rails.c */
void payloads_are_striped(void);
void nearest_nic_carries_the_load(void);
void every_algorithm_keeps_to_its_rail(void);
void hosts_never_cross_their_own_nics(void);
void rail_only_fabric_needs_no_setting(void);
void no_common_rail_is_explained(void);
void job_outlives_a_rail(void);
void job_outlives_a_silent_rail(void);
void last_rail_may_flap_but_not_die(void);
void slowed_path_gets_less(void);

/* ainic.c */
void ainic_wins_and_alternates_engines(void);
void ainic_without_libionic_warns(void);

#endif
