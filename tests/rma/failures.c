/* Peers that die, stall, leave or abort. */
#include "suite.h"

#include <signal.h>

#define HOSTS "WEFT_HOST_ID=alpha"

static memory_t memory;

/* Rank 0 waits for a signal, and rank 1 keeps the victim busy. */
static void lose_rank_2(weft_comm_t *comm)
{
    const size_t bytes = 256 * KIB;
    weft_rma_t *rma = context_open(comm, 1);
    window_t window = window_open(comm, memory, bytes);
    weft_status_t status = WEFT_OK;
    if (test_rank() == 2) {
        CHECK_OK(weft_signal_wait(rma, 0, 3, NULL));
        test_signal(2, SIGKILL);
    }
    if (test_rank() == 0)
        status = weft_signal_wait(rma, 0, 1, NULL);
    while (status == WEFT_OK &&
           (status = weft_put(rma, 2, window.win, 0, window.win, 0, bytes, 0, NULL)) == WEFT_OK)
        status = weft_flush(rma, NULL);
    CHECK_ERROR(status, WEFT_ERR_PEER, "rank 2 (host alpha)");
    CHECK_STATUS(weft_signal_add(rma, 0, 0, 1, NULL), WEFT_ERR_PEER);
    CHECK_STATUS(weft_signal_wait(rma, 0, 0, NULL), WEFT_ERR_PEER);
    CHECK_STATUS(weft_signal_read(rma, 0, &(uint64_t){0}), WEFT_ERR_PEER);
    test_flag_raise(0);
    test_flag_wait(0, 2);
    window_close(&window);
    CHECK_OK(weft_rma_destroy(rma));
}

void waits_notice_a_death(void)
{
    for (memory = 0; memory < MEMORY_KINDS; memory++)
        test_job_run(&(test_job_t){3, lose_rank_2, .settings = HOSTS});
}

static enum {
    PUTS,
    GETS,
    SIGNALS,
    ACTIONS
} action;

/* The target's answers meet a connection that has just broken. */
static void die_with_a_full_queue(weft_comm_t *comm)
{
    const size_t bytes = action == GETS ? MIB : 8;
    weft_rma_t *rma = context_open(comm, 2);
    window_t window = window_open(comm, MEMORY_MALLOC, bytes);
    weft_win_t *win = window.win;
    for (int i = 0; test_rank() == 1; i++) {
        CHECK_OK(action == PUTS   ? weft_put(rma, 0, win, 0, win, 0, bytes, WEFT_NO_SIGNAL, NULL)
                 : action == GETS ? weft_get(rma, 0, win, 0, win, 0, bytes, NULL)
                                  : weft_signal_add(rma, 0, 1, 1, NULL));
        if (i == 0)
            CHECK_OK(weft_flush(rma, NULL));
        if (i == 60)
            test_signal(1, SIGKILL);
    }
    CHECK_ERROR(weft_signal_wait(rma, 0, 1, NULL), WEFT_ERR_PEER, "rank 1");
    window_close(&window);
    CHECK_OK(weft_rma_destroy(rma));
}

void target_outlives_a_busy_origin(void)
{
    for (action = 0; action < ACTIONS; action++)
        test_job_run(&(test_job_t){2, die_with_a_full_queue});
}

static void outwait_a_rank_that_has_left(weft_comm_t *world)
{
    weft_comm_t *comm = NULL;
    CHECK_OK(weft_comm_split(world, 0, 0, &comm));
    weft_rma_t *rma = context_open(comm, 1);
    if (test_rank() == 2)
        CHECK_OK(weft_comm_destroy(comm));
    test_barrier();
    if (test_rank() != 2) {
        CHECK_ERROR(weft_signal_wait(rma, 0, 1, &WEFT_OPTS(.timeout = 0.2)), WEFT_ERR_TIMEOUT,
                    "rank 2 (host alpha) left");
        weft_comm_destroy(comm);
    }
    CHECK_OK(weft_rma_destroy(rma));
    test_barrier();
}

static void wait_for_a_signal_that_never_comes(weft_comm_t *comm)
{
    weft_rma_t *rma = context_open(comm, 4);
    if (test_rank() == 0)
        CHECK_ERROR(weft_signal_wait(rma, 3, 7, &WEFT_OPTS(.timeout = 0.2)), WEFT_ERR_TIMEOUT,
                    "signal_wait for number 3 to reach 7", "rank 1 (host alpha)");
    test_barrier();
    weft_rma_destroy(rma);
}

/* The first operation on a window needs its key from the target, on any plugin. */
static void flush_to_a_stopped_rank(weft_comm_t *comm)
{
    weft_rma_t *rma = context_open(comm, 1);
    test_barrier();
    if (test_rank() == 0) {
        test_signal(1, SIGSTOP);
        test_sleep(0.05);
        CHECK_OK(weft_signal_add(rma, 1, 0, 1, NULL));
        CHECK_ERROR(weft_flush(rma, &WEFT_OPTS(.timeout = 0.2)), WEFT_ERR_TIMEOUT, "flush",
                    "rank 1 (host alpha)");
        test_signal(1, SIGCONT);
    }
    test_barrier();
    weft_rma_destroy(rma);
}

void waits_have_deadlines(void)
{
    test_job_run(&(test_job_t){2, wait_for_a_signal_that_never_comes, .settings = HOSTS});
    test_job_run(&(test_job_t){3, outwait_a_rank_that_has_left, .settings = HOSTS});
    test_job_run(&(test_job_t){2, flush_to_a_stopped_rank, .settings = HOSTS});
}

/* Rank 1 has signalled before it leaves, and rank 2 has never been in touch. */
void waiter_learns_that_all_have_left(weft_comm_t *comm)
{
    weft_rma_t *rma = context_open(comm, 1);
    if (test_rank() == 1)
        CHECK_OK(weft_signal_add(rma, 0, 0, 1, NULL));
    if (test_rank() == 0) {
        CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
        CHECK_ERROR(weft_signal_wait(rma, 0, 2, NULL), WEFT_ERR_PEER,
                    "could signal have destroyed");
    }
    CHECK_OK(weft_rma_destroy(rma));
    test_barrier();
}

/* Once a window is destroyed its memory is the program's, though a peer was writing to it. */
void abort_stops_writes(weft_comm_t *comm)
{
    const size_t bytes = MIB;
    weft_rma_t *rma = context_open(comm, 1);
    window_t window = window_open(comm, MEMORY_MALLOC, bytes);
    weft_status_t status = WEFT_OK;
    while (test_rank() == 0 && status == WEFT_OK)
        status = weft_put(rma, 1, window.win, 0, window.win, 0, bytes, 0, NULL);
    if (test_rank() == 1) {
        CHECK_OK(weft_signal_wait(rma, 0, 2, NULL));
        weft_comm_abort(comm);
    }
    CHECK_OK(weft_win_destroy(window.win));
    window.win = NULL;
    test_fill(window.at, bytes, 1);
    test_barrier();
    test_sleep(0.1);
    CHECK_FILLED(window.at, bytes, 1);
    window_close(&window);
    CHECK_OK(weft_rma_destroy(rma));
}
