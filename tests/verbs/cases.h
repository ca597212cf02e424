/* Whole jobs over ib and ib-cast, in the Soft-RoCE guest. */
#ifndef WEFT_TESTS_VERBS_CASES_H
#define WEFT_TESTS_VERBS_CASES_H

#include "fabric.h"

/* Runs two ranks, on hosts of their own. */
test_run_t *run_pair(void (*body)(weft_comm_t *), const char *settings);
/* That plugin carries messages of both kinds between ranks 0 and 1. */
void check_net(weft_comm_t *comm, const char *name);

/* Rank 0 puts into rank 1 on each of that many new contexts, the last one first. `rma` must be
 * their plugin. */
void put_on_contexts(weft_comm_t *comm, int count, const char *rma);

/* jobs.c */
void shm_within_hosts_and_ib_between(void);
void small_sends_take_one_work_request(void);
void large_sends_copy_nothing(void);
void reused_addresses_get_new_registrations(void);
void locked_memory_limit_is_explained(void);
void large_messages_survive_a_low_limit(void);
void unusable_ports_warn_once(void);

/* rails.c */
/* The part of host a's traffic that goes by rail 1. */
double part_on_rail_1(void (*body)(weft_comm_t *), const char *settings);
/* "X to Y of rank" is logged for each path, which must keep to a rail. Returns their number. */
int check_paths(test_run_t *run, int ranks, bool same_nic);
/* Puts even ranks near rail 0, and odd ones near rail 1. */
void be_near_own_rail(void);

#define CHECK_PART(part, least, most)                                                    \
    do {                                                                                 \
        double got = (part);                                                             \
        CHECK_THAT(got >= (least) && got <= (most), "rail 1 carried %.1f%%", 100 * got); \
    } while (0)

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

/* one_sided.c */
void stopped_target_is_no_obstacle(void);
void contexts_spread_over_rails(void);
void one_sided_keeps_to_its_rail(void);
void lost_rail_moves_or_fails_a_context(void);
void unregistered_window_goes_by_messages(void);

/* ainic.c */
void rma_follows_the_chosen_net(void);
void contexts_alternate_engines(void);
void ainic_wins_and_alternates_engines(void);
void ainic_without_libionic_warns(void);

#endif
