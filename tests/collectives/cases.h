/* The cases of test-collectives, and what they share. */
#ifndef WEFT_TEST_COLLECTIVES_CASES_H
#define WEFT_TEST_COLLECTIVES_CASES_H

#include "trial.h"

/* Runs a job with a rank for each letter of `hosts`. */
void run_on_hosts(const char *hosts, void (*body)(weft_comm_t *), const char *settings);
/* Runs it on one host and on even, uneven and interleaved ones; and on sockets, unless WEFT_NET is
 * set. */
void run_everywhere(void (*body)(weft_comm_t *), const char *settings);

/* Limits the every_algorithm cases to this plugin. One of its algorithms that takes no call here is
 * then a reason to skip, since it may be meant for other layouts or memory. */
void algorithms_limit_to(const char *plugin);
/* Skips unless some algorithm of that plugin takes this weft_collective_t. */
#define ANY_COLLECTIVE (-1)
void algorithms_require(int collective, bool reproducibly);

void check_special_values(weft_comm_t *comm, size_t count);
void check_same_bits(weft_comm_t *comm, size_t count);

void random_on_shm(void);
void random_on_socket(void);
void random_on_even_hosts(void);
void random_on_uneven_hosts(void);
void random_on_interleaved_hosts(void);
void random_with_progress_thread(void);
void random_reproducible(void);
void every_type_and_operator(void);
void barrier_holds_everyone(void);
void scratch_is_bounded(void);

void every_algorithm_on_one_host(void);
void every_algorithm_across_hosts(void);
void every_algorithm_reproducible(void);
void every_algorithm_can_run(void);

void in_place_layouts(void);
void other_overlap_is_refused(weft_comm_t *comm);
void interleaved_blocks_do_not_overlap(weft_comm_t *comm);

void reference_knows_the_formats(void);
void nan_and_signed_zeros(void);
void order_does_not_depend_on_size(void);
void half_precision_rounds_once(void);
void narrow_partials_send_less(void);

#endif
