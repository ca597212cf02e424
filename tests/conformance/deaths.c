/* Ranks that are killed, and ranks that leave. */
#include "suite.h"

#include <signal.h>
#include <stdlib.h>

enum {
    FLAG_ROUNDS,
    FLAG_DONE
};

static int victim;
static _Atomic double *death_time; /* shared */

/* No survivor may learn of the death from another's exit. */
static void wait_for_the_survivors(void)
{
    test_flag_raise(FLAG_DONE);
    test_flag_wait(FLAG_DONE, test_ranks() - 1);
}

static void reduce_until_it_fails(weft_comm_t *comm)
{
    int next = (test_rank() + 1) % test_ranks();
    transfer_t never_read, never_sent, from_anyone;
    start_send(&never_read, comm, LARGE, next, 1, 0);
    start_recv(&never_sent, comm, 8, next, 2, 0);
    start_recv(&from_anyone, comm, 8, WEFT_ANY_RANK, 3, 0);

    weft_status_t status = WEFT_OK;
    for (uint64_t round = 0; status == WEFT_OK; round++) {
        trial_t *trial =
            trial_prepare(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, victim % 2 ? 400000 : 100,
                                               WEFT_FLOAT32, .seed = round,
                                               .nonblocking = TEST_SOME, .weft_memory = TEST_SOME});
        trial_start(trial);
        status = trial_wait(trial);
        if (status != WEFT_OK)
            CHECK_DIAGNOSIS(status, WEFT_ERR_PEER, victim, "allreduce #");
        trial_free(trial);
        test_flag_raise(FLAG_ROUNDS);
    }
    CHECK_DIAGNOSIS(end_transfer(&never_read), WEFT_ERR_PEER, victim, NULL);
    CHECK_DIAGNOSIS(end_transfer(&never_sent), WEFT_ERR_PEER, victim, NULL);
    CHECK_DIAGNOSIS(end_transfer(&from_anyone), WEFT_ERR_PEER, victim, NULL);
    CHECK_WITHIN(*death_time, NOTICE_BOUND);
    wait_for_the_survivors();
}

static void kill_each_rank(const test_job_t *job)
{
    for (victim = 0; victim < job->ranks; victim++) {
        test_run_t *run = test_job_start(job);
        test_flag_wait(FLAG_ROUNDS, 3 * job->ranks);
        *death_time = test_now();
        test_signal(victim, SIGKILL);
        test_job_wait(run);
    }
}

void each_rank_killed_in_turn(void)
{
    death_time = test_shared(sizeof *death_time);
    in_each_setup((test_job_t){5, reduce_until_it_fails}, kill_each_rank);
}

static void die_when_all_are_ready(void)
{
    test_barrier();
    if (test_rank() != victim)
        return;
    test_sleep(0.02);
    *death_time = test_now();
    test_signal(victim, SIGKILL);
}

static void lose_a_rank_before_the_fifth_call(weft_comm_t *comm)
{
    make_four_calls(comm);
    trial_t *trial =
        trial_prepare(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, 8, .nonblocking = TEST_EVERYBODY});
    if (test_rank() != victim)
        trial_start(trial);
    die_when_all_are_ready();
    CHECK_DIAGNOSIS(trial_wait(trial), WEFT_ERR_PEER, victim, "allreduce #5");
    CHECK_WITHIN(*death_time, NOTICE_BOUND);
    CHECK_DIAGNOSIS(weft_barrier(comm, NULL), WEFT_ERR_PEER, victim, NULL);
    wait_for_the_survivors();
    trial_free(trial);
}

/* Nobody has exchanged anything with the victim, or waits for it. */
static void lose_a_stranger(weft_comm_t *comm)
{
    die_when_all_are_ready();
    CHECK_DIAGNOSIS(weft_recv(comm, NULL, 0, test_rank() ? 0 : 1, 0, NULL, NULL), WEFT_ERR_PEER,
                    victim, NULL);
    CHECK_WITHIN(*death_time, NOTICE_BOUND);
    wait_for_the_survivors();
}

void death_before_a_call(void)
{
    death_time = test_shared(sizeof *death_time);
    victim = 5;
    in_each_setup((test_job_t){8, lose_a_rank_before_the_fifth_call}, NULL);
    in_each_setup((test_job_t){8, lose_a_stranger}, NULL);
}

static void lose_a_rank_of_one_half(weft_comm_t *comm)
{
    weft_comm_t *half = NULL;
    CHECK_OK(weft_comm_split(comm, test_rank() % 2, 0, &half));
    make_four_calls(half);
    die_when_all_are_ready();
    CHECK_DIAGNOSIS(weft_barrier(comm, NULL), WEFT_ERR_PEER, victim, NULL);
    CHECK_STATUS(sum_floats(half, 100000, 0),
                 test_rank() % 2 == victim % 2 ? WEFT_ERR_PEER : WEFT_OK);
    weft_comm_destroy(half);
}

void death_spares_other_communicators(void)
{
    death_time = test_shared(sizeof *death_time);
    victim = 0;
    in_each_setup((test_job_t){4, lose_a_rank_of_one_half}, NULL);
}

static bool destroys_first;

static void carry_on_without_a_rank(weft_comm_t *comm)
{
    make_four_calls(comm);
    if (test_rank() == victim) {
        if (destroys_first)
            CHECK_OK(weft_comm_destroy(comm));
        test_flag_raise(FLAG_ROUNDS);
        exit(0);
    }
    test_flag_wait(FLAG_ROUNDS, 1);
    test_sleep(0.05);
    transfer_t transfer;
    int peer = 3 - test_rank();
    start_recv(&transfer, comm, LARGE, peer, 0, 1);
    send_filled(comm, LARGE, peer, 0, 1);
    CHECK_OK(end_transfer(&transfer));
    wait_for_the_survivors();
    CHECK_DIAGNOSIS(sum_floats(comm, 8, 0), WEFT_ERR_PEER, victim, "allreduce #5");
}

void orderly_exit_fails_only_its_calls(void)
{
    victim = 0;
    in_each_setup((test_job_t){3, carry_on_without_a_rank}, NULL);
    destroys_first = true;
    in_each_setup((test_job_t){3, carry_on_without_a_rank}, NULL);
}

/* All the ranks that watched the victim from the start have gone. */
static void lose_a_rank_with_no_neighbours(weft_comm_t *comm)
{
    if (test_rank() == victim) {
        test_sleep(0.5 * test_time_scale());
        *death_time = test_now();
        test_signal(victim, SIGKILL);
    }
    if (test_rank() > 1)
        return;
    CHECK_DIAGNOSIS(weft_recv(comm, NULL, 0, test_rank() ? 0 : WEFT_ANY_RANK, 0, NULL, NULL),
                    WEFT_ERR_PEER, victim, NULL);
    CHECK_WITHIN(*death_time, NOTICE_BOUND);
}

void death_behind_ranks_that_left(void)
{
    death_time = test_shared(sizeof *death_time);
    victim = 3;
    test_job_run(
        &(test_job_t){6, lose_a_rank_with_no_neighbours, .settings = "WEFT_HOST_ID=" ONE_HOST});
}
