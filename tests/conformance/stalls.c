/* Ranks that are alive but do not take part: late, stopped or deadlocked. */
#include "suite.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>

#define DEADLINE 0.3
#define DEADLINE_SETTING "WEFT_TIMEOUT=0.3"

enum {
    FLAG_FAILED,
    FLAG_READY,
    FLAG_ROUNDS
};

static int culprit;
static size_t stalled_count;

/* `start` is from before any rank made the call. */
static void check_on_schedule(double start)
{
    CHECK_THAT(test_now() - start >= DEADLINE, "it timed out after %.3f s", test_now() - start);
    CHECK_WITHIN(start, DEADLINE + NOTICE_BOUND);
    test_flag_raise(FLAG_FAILED);
}

/* A late call may still find all that it needs. Then the next one fails. */
static void check_late_call(weft_comm_t *comm)
{
    weft_status_t status = sum_floats(comm, stalled_count, 0);
    CHECK_DIAGNOSIS(status ? status : weft_barrier(comm, NULL), WEFT_ERR_TIMEOUT, culprit,
                    "allreduce #5");
}

static void skip_the_fifth_call(weft_comm_t *comm)
{
    make_four_calls(comm);
    double start = test_now();
    test_barrier();
    if (test_rank() == culprit) {
        test_flag_wait(FLAG_FAILED, test_ranks() - 1);
        check_late_call(comm);
    } else {
        CHECK_DIAGNOSIS(sum_floats(comm, stalled_count, 0), WEFT_ERR_TIMEOUT, culprit,
                        "allreduce #5");
        check_on_schedule(start);
        CHECK_DIAGNOSIS(weft_send(comm, NULL, 0, 0, 0, NULL), WEFT_ERR_TIMEOUT, culprit,
                        "allreduce #5");
    }
    test_barrier();
}

void straggler_is_named(void)
{
    culprit = 2, stalled_count = 8;
    in_each_setup((test_job_t){4, skip_the_fifth_call, .settings = DEADLINE_SETTING}, NULL);
    culprit = 0, stalled_count = 300000;
    in_each_setup((test_job_t){5, skip_the_fifth_call, .settings = DEADLINE_SETTING}, NULL);
}

/* Rank 2 waits without a deadline, for a rank that is not to blame. */
static void never_send(weft_comm_t *comm)
{
    double start = test_now();
    test_barrier();
    if (test_rank() == 1) {
        test_flag_wait(FLAG_FAILED, 2);
    } else {
        weft_opts_t opts = WEFT_OPTS(.timeout = test_rank() == 0 ? DEADLINE : INFINITY);
        CHECK_DIAGNOSIS(weft_recv(comm, NULL, 0, test_rank() == 0, 7, NULL, &opts),
                        WEFT_ERR_TIMEOUT, 1, "recv");
        check_on_schedule(start);
    }
    test_barrier();
}

void straggler_in_a_message_is_named(void)
{
    test_job_run(&(test_job_t){3, never_send, .settings = "WEFT_HOST_ID=" ONE_HOST});
}

static void freeze_before_the_fifth_call(void)
{
    weft_comm_t *comm = test_init();
    make_four_calls(comm);
    double start = test_now();
    test_barrier();
    if (test_rank() == culprit) {
        raise(SIGSTOP);
        check_late_call(comm);
        weft_comm_destroy(comm);
        return;
    }
    CHECK_DIAGNOSIS(sum_floats(comm, stalled_count, DEADLINE), WEFT_ERR_TIMEOUT, culprit,
                    "allreduce #5");
    check_on_schedule(start);
    start = test_now();
    weft_comm_destroy(comm);
    CHECK_WITHIN(start, NOTICE_BOUND);
    test_flag_raise(FLAG_READY);
}

static void thaw_when_the_others_are_done(const test_job_t *job)
{
    test_run_t *run = test_job_start(job);
    test_flag_wait(FLAG_READY, job->ranks - 1);
    test_signal(culprit, SIGCONT);
    test_job_wait(run);
}

static void thaw_another_rank(const test_job_t *job)
{
    thaw_when_the_others_are_done(job);
    culprit = (culprit + 3) % job->ranks;
}

void frozen_rank_is_named(void)
{
    stalled_count = 50000;
    in_each_setup((test_job_t){4, .main = freeze_before_the_fifth_call}, thaw_another_rank);
}

static void work_until_told(weft_comm_t *comm)
{
    uint64_t state = 1;
    for (int stop = 0; !stop; test_flag_raise(FLAG_ROUNDS)) {
        test_call_t call = test_call_random(&state, test_ranks(), MIB);
        CHECK_CALL(comm, &call);
        stop = test_flag_count(FLAG_READY);
        CHECK_OK(weft_allreduce(comm, &stop, &stop, 1, WEFT_INT32, WEFT_MAX, NULL));
    }
}

static void stop_each_rank_for_a_while(const test_job_t *job)
{
    test_run_t *run = test_job_start(job);
    for (int rank = 0; rank < job->ranks; rank++) {
        test_flag_wait(FLAG_ROUNDS, test_flag_count(FLAG_ROUNDS) + 2 * job->ranks);
        test_signal(rank, SIGSTOP);
        test_sleep(0.12);
        test_signal(rank, SIGCONT);
    }
    test_flag_raise(FLAG_READY);
    test_job_wait(run);
}

void frozen_rank_carries_on(void)
{
    in_each_setup((test_job_t){3, work_until_told}, stop_each_rank_for_a_while);
}

typedef struct aborter {
    pthread_t thread;
    weft_comm_t *comms[2];
} aborter_t;

static _Atomic double *abort_time; /* shared by the ranks */

static void *abort_soon(void *argument)
{
    const aborter_t *aborter = argument;
    test_sleep(0.05);
    double start = test_now();
    *abort_time = start;
    for (size_t i = 0; i < TEST_COUNT(aborter->comms) && aborter->comms[i]; i++)
        CHECK_OK(weft_comm_abort(aborter->comms[i]));
    CHECK_WITHIN(start, ABORT_BOUND);
    return NULL;
}

/* Rank 1 is stopped, rank 0 aborts, and rank 2 only hears of it. */
static void abort_past_a_stopped_peer(weft_comm_t *comm)
{
    make_four_calls(comm);
    test_barrier();
    if (test_rank() == culprit) {
        raise(SIGSTOP);
        CHECK_DIAGNOSIS(weft_barrier(comm, NULL), WEFT_ERR_ABORTED, 0, NULL);
        return;
    }
    aborter_t aborter = {.comms = {comm}};
    transfer_t unread;
    start_send(&unread, comm, 8 * LARGE, culprit, 0, 0);
    test_flag_raise(FLAG_ROUNDS);
    test_flag_wait(FLAG_ROUNDS, 2);
    if (test_rank() == 0)
        CHECK(!pthread_create(&aborter.thread, NULL, abort_soon, &aborter));
    CHECK_DIAGNOSIS(sum_floats(comm, 300000, 0), WEFT_ERR_ABORTED, 0, NULL);
    CHECK_STATUS(end_transfer(&unread), WEFT_ERR_ABORTED);
    CHECK_WITHIN(*abort_time, ABORT_BOUND);
    if (test_rank() == 0)
        CHECK(!pthread_join(aborter.thread, NULL));
    test_flag_raise(FLAG_READY);
}

void abort_with_a_peer_stopped(void)
{
    culprit = 1;
    abort_time = test_shared(sizeof *abort_time);
    in_each_setup((test_job_t){3, abort_past_a_stopped_peer}, thaw_when_the_others_are_done);
}

/* Each rank blocks on the communicator that the other leaves for later, and aborts it last. */
static void deadlock_and_abort(weft_comm_t *comm)
{
    aborter_t aborter;
    CHECK_OK(weft_comm_split(comm, 0, 0, &aborter.comms[test_rank()]));
    CHECK_OK(weft_comm_split(comm, 0, 0, &aborter.comms[1 - test_rank()]));
    test_barrier();
    CHECK(!pthread_create(&aborter.thread, NULL, abort_soon, &aborter));
    CHECK_STATUS(sum_floats(aborter.comms[1], 1000, 0), WEFT_ERR_ABORTED);
    CHECK(!pthread_join(aborter.thread, NULL));
    CHECK_STATUS(sum_floats(aborter.comms[0], 1000, 0), WEFT_ERR_ABORTED);
    weft_comm_destroy(aborter.comms[0]);
    weft_comm_destroy(aborter.comms[1]);
    CHECK_WITHIN(*abort_time, ABORT_BOUND);
    CHECK_OK(sum_floats(comm, 1000, 0));
}

void abort_in_opposite_orders(void)
{
    abort_time = test_shared(sizeof *abort_time);
    in_each_setup((test_job_t){2, deadlock_and_abort}, NULL);
}

/* Some ranks get through the exchange of colors, and wait for others that do not. */
static void abort_while_splitting(weft_comm_t *comm)
{
    for (int round = 0; round < 12; round++) {
        aborter_t aborter = {0};
        weft_comm_t *sub = NULL;
        weft_status_t status;
        bool aborts = test_rank() == 3;
        CHECK_OK(weft_comm_split(comm, 0, 0, &aborter.comms[0]));
        CHECK(!aborts || !pthread_create(&aborter.thread, NULL, abort_soon, &aborter));
        while (!(status = weft_comm_split(aborter.comms[0], test_rank() / 2, 0, &sub)))
            weft_comm_destroy(sub);
        CHECK_STATUS(status, WEFT_ERR_ABORTED);
        CHECK(!aborts || !pthread_join(aborter.thread, NULL));
        test_barrier();
        weft_comm_destroy(aborter.comms[0]);
    }
}

void abort_during_a_split(void)
{
    abort_time = test_shared(sizeof *abort_time);
    test_job_run(&(test_job_t){4, abort_while_splitting});
}

static void wait_for_the_next_stage(weft_comm_t *comm)
{
    test_barrier();
    if (test_rank() < 3)
        CHECK_DIAGNOSIS(weft_recv(comm, NULL, 0, test_rank() + 1, 0, NULL, NULL), WEFT_ERR_TIMEOUT,
                        3, "is outside weft");
    test_barrier();
}

void end_of_a_pipeline_is_named(void)
{
    test_job_run(&(test_job_t){4, wait_for_the_next_stage,
                               .settings = "WEFT_HOST_ID=" ONE_HOST " 0:" DEADLINE_SETTING});
}

static void delay_the_root(void)
{
    if (test_rank() == 0)
        test_sleep(0.5);
}

void late_root_is_waited_for(void)
{
    in_each_setup((test_job_t){4, make_four_calls, .before_init = delay_the_root}, NULL);
}
