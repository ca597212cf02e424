/* The cases of test-api. */
#ifndef WEFT_TEST_API_CASES_H
#define WEFT_TEST_API_CASES_H

#include "trial.h"

/* arguments.c */
void names_and_sizes(void);
void last_error_is_per_thread(weft_comm_t *comm);
void bad_init_arguments(void);
void bad_communicator_arguments(weft_comm_t *comm);
void bad_message_arguments(weft_comm_t *comm);
void bad_collective_arguments(weft_comm_t *comm);
void bad_options(weft_comm_t *comm);
void bad_mesh_arguments(weft_comm_t *comm);

/* structs.c */
void options_of_other_sizes(weft_comm_t *comm);
void config_of_other_sizes(void);
void results_of_other_sizes(weft_comm_t *comm);
void inspector_of_other_sizes(void);

/* history.c */
void history_describes_calls(weft_comm_t *comm);
void history_keeps_the_latest(weft_comm_t *comm);
void history_outlasts_failure(weft_comm_t *comm);
void stats_count_traffic(weft_comm_t *comm);

/* memory.c */
void memory_is_aligned_and_zeroed(weft_comm_t *comm);
void bad_memory_arguments(weft_comm_t *comm);
void memory_serves_the_whole_family(void);
void memory_is_shared_with_a_child(weft_comm_t *comm);
void freed_memory_is_given_back(weft_comm_t *comm);

/* communicators.c */
void job_of_one_rank(void);
void config_beats_the_environment(void);
void split_orders_by_key_then_rank(weft_comm_t *comm);
void split_without_color(weft_comm_t *comm);
void split_fails_apart(weft_comm_t *comm);
void requests_outlive_destroy(void);
void abort_ends_a_destroy(void);
void progress_ends_with_any_call(weft_comm_t *comm);

#endif
