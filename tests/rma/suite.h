/* The RMA conformance suite: what must hold on any RMA plugin. WEFT_NET chooses it. */
#ifndef WEFT_TEST_RMA_SUITE_H
#define WEFT_TEST_RMA_SUITE_H

#include "harness.h"

#include <string.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

typedef enum memory {
    MEMORY_WEFT,
    MEMORY_MALLOC,
    MEMORY_KINDS
} memory_t;

#define EACH_MEMORY(kind)   \
    for (memory_t kind = 0; \
         (kind) < MEMORY_KINDS && (test_context("memory of kind %d", kind), true); (kind)++)

/* A window of zeros, with bytes on both sides that nothing may touch. */
typedef struct window {
    weft_comm_t *comm;
    weft_win_t *win;
    memory_t memory;
    uint8_t *at;
    size_t bytes;
} window_t;

window_t window_open(weft_comm_t *comm, memory_t memory, size_t bytes);
void window_check_guards(const window_t *window);
/* Local. Destroys `win`, unless that is NULL, checks the guards and frees the memory. */
void window_close(window_t *window);
weft_rma_t *context_open(weft_comm_t *comm, int signals);
/* Completes all ranks' operations. */
void fence(weft_comm_t *comm, weft_rma_t *rma);
uint64_t signal_now(weft_rma_t *rma, int signal);
/* A count for a loop: fewer on an emulated machine. */
int rounds(int usual);

static inline uint64_t *word_at(const window_t *window, size_t index)
{
    return (uint64_t *)window->at + index;
}

/* transfers.c */
void plugin_follows_the_net(weft_comm_t *comm);
void operations_are_native(void);
void puts_and_gets_of_all_sizes(weft_comm_t *comm);
void longer_than_one_operation(weft_comm_t *comm);
void windows_differ_by_rank(weft_comm_t *comm);
void values_are_put_as_given(weft_comm_t *comm);
void random_traffic_matches_a_model(weft_comm_t *comm);
void counters_and_requests_free_the_source(weft_comm_t *comm);
void full_queue_waits(weft_comm_t *comm);
void target_may_compute(weft_comm_t *comm);
void windows_and_contexts_come_and_go(weft_comm_t *comm);

/* signals.c */
void signal_never_passes_its_data(weft_comm_t *comm);
void signal_covers_all_earlier_puts(weft_comm_t *comm);
void signals_add_wrap_and_reset(weft_comm_t *comm);
void signals_from_all_ranks_add_up(weft_comm_t *comm);
void contexts_are_independent(weft_comm_t *comm);
void atomics_hand_out_each_ticket_once(weft_comm_t *comm);
void compare_swap_makes_a_lock(weft_comm_t *comm);
void spinning_rank_serves_its_peers(weft_comm_t *comm);

/* refusals.c */
void bad_arguments_change_nothing(weft_comm_t *comm);
void targets_check_ranges(void);
void creation_must_match(weft_comm_t *comm);
void destroyed_window_is_not_written(weft_comm_t *comm);
void destroy_completes_operations(weft_comm_t *comm);

/* failures.c */
void waits_notice_a_death(void);
void target_outlives_a_busy_origin(void);
void waits_have_deadlines(void);
void waiter_learns_that_all_have_left(weft_comm_t *comm);
void abort_stops_writes(weft_comm_t *comm);

/* gin.c */
void gin_threads_share_small_rings(weft_comm_t *comm);
void gin_gets_counts_and_flushes(weft_comm_t *comm);
void gin_refuses_bad_descriptors(weft_comm_t *comm);
void gin_refuses_a_foreign_window(weft_comm_t *world);
void gin_waits_end_in_failure(void);

#endif
