/* Going on after a failure: shrink, and a new init. */
#include "suite.h"

#include <pthread.h>
#include <signal.h>

#define RANKS 5
#define SURVIVORS 3

enum {
    FLAG_ROUNDS,
    FLAG_SHRINKING,
    FLAG_KILLED,
    FLAG_DONE
};

static int victims[2];
static int absentee; /* a rank that does not shrink until both are dead, or -1 */
static double second_kill_after;

static void check_members(weft_comm_t *comm)
{
    int member = 0;
    CHECK_EQUAL(weft_comm_size(comm), SURVIVORS);
    for (int rank = 0; rank < RANKS; rank++)
        if (rank != victims[0] && rank != victims[1])
            CHECK_EQUAL(weft_comm_job_rank(comm, member++), rank);
    CHECK_EQUAL(weft_comm_job_rank(comm, weft_comm_rank(comm)), test_rank());
    CHECK_OK(sum_floats(comm, 3, 0));
    CHECK_OK(sum_floats(comm, 300000, 0));
}

static void reduce_and_shrink(void)
{
    weft_comm_t *comm = test_init();
    while (weft_comm_size(comm) > SURVIVORS) {
        weft_status_t status;
        while ((status = sum_floats(comm, 20000, 0)) == WEFT_OK)
            test_flag_raise(FLAG_ROUNDS);
        CHECK_STATUS(status, WEFT_ERR_PEER);
        test_flag_raise(FLAG_SHRINKING);
        if (test_rank() == absentee)
            test_flag_wait(FLAG_KILLED, 1);
        weft_comm_t *survivors = NULL;
        CHECK_OK(weft_comm_shrink(comm, NULL, &survivors));
        weft_comm_destroy(comm);
        comm = survivors;
    }
    check_members(comm);
    CHECK_OK(weft_comm_destroy(comm));
}

static void kill_both(const test_job_t *job)
{
    test_run_t *run = test_job_start(job);
    test_flag_wait(FLAG_ROUNDS, 2 * RANKS);
    test_signal(victims[0], SIGKILL);
    if (second_kill_after >= 0) {
        test_flag_wait(FLAG_SHRINKING, RANKS - 1);
        test_sleep(second_kill_after);
    }
    test_signal(victims[1], SIGKILL);
    test_flag_raise(FLAG_KILLED);
    test_job_wait(run);
}

static void lose_two(int first, int second, int absent, double delay)
{
    victims[0] = first, victims[1] = second, absentee = absent, second_kill_after = delay;
    in_each_setup((test_job_t){RANKS, .main = reduce_and_shrink}, kill_both);
}

void two_die_before_the_shrink(void)
{
    lose_two(0, 3, -1, -1);
    lose_two(1, 0, -1, -1);
}

void another_dies_during_the_shrink(void)
{
    lose_two(2, 0, 4, 0.02); /* the leader, while it waits for a join */
    lose_two(0, 4, 4, 0.02); /* the rank that it waits for */
    lose_two(0, 3, 2, 0.02); /* a rank that has joined */
    lose_two(0, 1, -1, 0);   /* the leader, around its decision */
}

static void shrink_without_the_absentee(weft_comm_t *comm)
{
    weft_comm_t *survivors = NULL;
    make_four_calls(comm);
    test_barrier();
    if (test_rank() == absentee) {
        test_flag_wait(FLAG_DONE, test_ranks() - 1);
        CHECK_ERROR(weft_comm_shrink(comm, &WEFT_OPTS(.timeout = 5), &survivors), WEFT_ERR_TIMEOUT,
                    "was left out of the shrink");
    } else {
        CHECK_OK(weft_comm_shrink(comm, &WEFT_OPTS(.timeout = 1), &survivors));
        CHECK_EQUAL(weft_comm_size(survivors), test_ranks() - 1);
        CHECK_OK(sum_floats(survivors, 1000, 0));
        test_flag_raise(FLAG_DONE);
    }
    test_barrier();
    weft_comm_destroy(survivors);
}

void late_rank_is_left_out(void)
{
    for (absentee = 0; absentee < 4; absentee += 2)
        test_job_run(&(test_job_t){4, shrink_without_the_absentee});
}

/* An abort that comes before the shrink has begun does not end it, so this keeps on. */
static void *abort_until_done(void *comm)
{
    while (!test_flag_count(FLAG_DONE)) {
        test_sleep(0.02);
        CHECK_OK(weft_comm_abort(comm));
    }
    return NULL;
}

void abort_ends_a_shrink(weft_comm_t *comm)
{
    weft_comm_t *survivors = NULL;
    pthread_t thread;
    test_barrier();
    if (test_rank() == 0) {
        CHECK(!pthread_create(&thread, NULL, abort_until_done, comm));
        CHECK_ERROR(weft_comm_shrink(comm, NULL, &survivors), WEFT_ERR_ABORTED, "shrink");
        test_flag_raise(FLAG_DONE);
        CHECK(!pthread_join(thread, NULL) && !survivors);
    }
    test_barrier();
}

/* Rank 1 becomes the new rank 0, on the port that the dead rank had. */
static void lose_rank_0_and_init_again(void)
{
    weft_comm_t *comm = test_init();
    make_four_calls(comm);
    test_barrier();
    if (test_rank() == 0)
        test_signal(0, SIGKILL);
    CHECK_DIAGNOSIS(sum_floats(comm, 300000, 0), WEFT_ERR_PEER, 0, NULL);
    weft_comm_destroy(comm);
    CHECK_OK(weft_comm_init(&WEFT_CONFIG(.rank = test_rank() - 1, .ranks = 3), &comm));
    CHECK_OK(sum_floats(comm, 300000, 0));
    CHECK_OK(weft_comm_destroy(comm));
}

void survivors_init_again(void)
{
    in_each_setup((test_job_t){4, .main = lose_rank_0_and_init_again}, NULL);
}

/* Rank 2 has joined by the time that it is stopped, so it is a member of the first result. */
static void shrink_past_a_frozen_rank(weft_comm_t *comm)
{
    weft_comm_t *first = NULL, *second = NULL;
    if (test_rank() == 0)
        test_flag_wait(FLAG_KILLED, 1);
    else
        test_flag_raise(FLAG_SHRINKING);
    CHECK_OK(weft_comm_shrink(comm, &WEFT_OPTS(.timeout = 1), &first));
    CHECK_ERROR(weft_barrier(first, NULL), WEFT_ERR_TIMEOUT, "rank 2");
    CHECK_OK(weft_comm_shrink(first, &WEFT_OPTS(.timeout = 1), &second));
    CHECK_EQUAL(weft_comm_size(second), 2);
    CHECK_OK(sum_floats(second, 1000, 0));
    weft_comm_destroy(second);
    weft_comm_destroy(first);
    test_flag_raise(FLAG_DONE);
}

void rank_freezes_during_the_shrink(void)
{
    test_run_t *run = test_job_start(&(test_job_t){3, shrink_past_a_frozen_rank});
    test_flag_wait(FLAG_SHRINKING, 2);
    test_sleep(0.2);
    test_signal(2, SIGSTOP);
    test_sleep(0.02);
    test_flag_raise(FLAG_KILLED);
    test_flag_wait(FLAG_DONE, 2);
    test_signal(2, SIGKILL);
    test_job_wait(run);
}
