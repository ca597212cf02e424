/* Several things at once: collectives, threads and communicators. */
#include "suite.h"

#include <pthread.h>
#include <stdatomic.h>

#define THREADS 4

typedef struct worker {
    pthread_t thread;
    weft_comm_t *comm;
    int index;
} worker_t;

static void run_random_calls(weft_comm_t *comm, uint64_t seed, int count)
{
    for (int i = 0; i < count; i++) {
        test_call_t call = test_call_random(&seed, weft_comm_size(comm), 512 * KIB);
        CHECK_CALL(comm, &call);
    }
}

static void run_many_calls(weft_comm_t *comm)
{
    run_random_calls(comm, (uint64_t)test_ranks(), 80);
}

void random_collectives(void)
{
    in_each_setup((test_job_t){2, run_many_calls}, NULL);
    in_each_setup((test_job_t){5, run_many_calls}, NULL);
}

static void run_threads(weft_comm_t *const comms[THREADS], void *(*work)(void *))
{
    worker_t workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker_t){.comm = comms[i], .index = i};
        CHECK(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_join(workers[i].thread, NULL));
}

static void *exchange_on_own_tag(void *argument)
{
    const worker_t *worker = argument;
    int peer = 1 - test_rank();
    if (worker->index == 0) {
        run_random_calls(worker->comm, 1, 40);
        return NULL;
    }
    for (size_t i = 0; i < 200; i++) {
        size_t bytes = i % 10 ? i : i * 1500, seed = 1000 * (size_t)worker->index + i;
        transfer_t transfer;
        start_recv(&transfer, worker->comm, bytes, peer, worker->index, seed);
        send_filled(worker->comm, bytes, peer, worker->index, seed);
        CHECK_OK(end_transfer(&transfer));
    }
    return NULL;
}

void threads_share_a_communicator(weft_comm_t *comm)
{
    run_threads((weft_comm_t *[]){comm, comm, comm, comm}, exchange_on_own_tag);
}

static void *split_and_run(void *argument)
{
    const worker_t *worker = argument;
    weft_comm_t *sub = NULL;
    CHECK_OK(weft_comm_split(worker->comm, 0, -test_rank(), &sub));
    run_random_calls(sub, (uint64_t)worker->index, 30);
    CHECK_OK(weft_comm_destroy(sub));
    CHECK_OK(weft_comm_destroy(worker->comm));
    return NULL;
}

void threads_with_a_communicator_each(weft_comm_t *comm)
{
    weft_comm_t *comms[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_OK(weft_comm_split(comm, 0, 0, &comms[i]));
    run_threads(comms, split_and_run);
}

/* Thread N waits for a message that only the end of thread N + 1 brings about. */
static void *relay(void *argument)
{
    const worker_t *worker = argument;
    int tag = worker->index;
    if (tag == THREADS - 1)
        test_sleep(0.02);
    else
        recv_filled(worker->comm, 10, tag % 2 ? test_rank() : 1 - test_rank(), tag, 0);
    if (tag > 0)
        send_filled(worker->comm, 10, tag % 2 ? 1 - test_rank() : test_rank(), tag - 1, 0);
    return NULL;
}

void blocked_thread_holds_up_no_other(weft_comm_t *comm)
{
    run_threads((weft_comm_t *[]){comm, comm, comm, comm}, relay);
}

/* Rank 1 makes no call while rank 0 finishes operations that need it. */
void progress_thread_needs_no_calls(weft_comm_t *comm)
{
    transfer_t in, out;
    int peer = 1 - test_rank();
    trial_t *trial = trial_prepare(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, 4 * MIB, WEFT_FLOAT32,
                                                        .nonblocking = TEST_EVERYBODY});
    start_send(&out, comm, 8 * LARGE, peer, 0, 1);
    start_recv(&in, comm, 8 * LARGE, peer, 0, 1);
    trial_start(trial);
    test_flag_wait(0, test_rank());
    CHECK_OK(end_transfer(&out));
    CHECK_OK(end_transfer(&in));
    CHECK_OK(trial_wait(trial));
    test_flag_raise(0);
    trial_free(trial);
}

/* The same two processes and the same tag, in three communicators. */
void split_keeps_traffic_apart(weft_comm_t *comm)
{
    int rank = test_rank();
    weft_comm_t *comms[3] = {comm};
    CHECK_OK(weft_comm_split(comm, 0, -rank, &comms[1]));
    CHECK_OK(weft_comm_split(comms[1], rank / 2, rank, &comms[2]));
    const int partners[] = {rank ^ 1, 3 - (rank ^ 1), (rank ^ 1) % 2};

    transfer_t sends[3];
    trial_t *trials[3];
    for (int turn = 0; turn < 3; turn++) {
        int c = (turn + rank) % 3;
        start_send(&sends[c], comms[c], 100000, partners[c], 0, c);
        trials[c] = trial_prepare(comms[c], &(test_call_t){WEFT_COLL_ALLGATHER, 9000, .seed = c,
                                                           .nonblocking = TEST_EVERYBODY});
        trial_start(trials[c]);
    }
    for (int c = 3; c--;)
        recv_filled(comms[c], 100000, WEFT_ANY_RANK, 0, c);
    for (int c = 0; c < 3; c++) {
        CHECK_OK(end_transfer(&sends[c]));
        CHECK_OK(trial_wait(trials[c]));
        trial_free(trials[c]);
    }
    CHECK_OK(weft_comm_destroy(comms[1]));
    run_random_calls(comms[2], (uint64_t)rank / 2, 10);
    CHECK_OK(weft_comm_destroy(comms[2]));
    run_random_calls(comm, 0, 10);
}

/* An any-rank receive must not take a collective's message, whatever its tag. */
void messages_pass_pending_collectives(weft_comm_t *comm)
{
    transfer_t stray;
    int peer = 1 - test_rank();
    start_recv(&stray, comm, 5, WEFT_ANY_RANK, 0, 2);
    trial_t *trial = trial_prepare(
        comm, &(test_call_t){WEFT_COLL_ALLTOALL, LARGE, .nonblocking = TEST_EVERYBODY});
    if (test_rank() == 1)
        recv_filled(comm, LARGE, peer, 1, 1);
    trial_start(trial);
    if (test_rank() == 0)
        send_filled(comm, LARGE, peer, 1, 1);
    CHECK_OK(trial_wait(trial));
    trial_free(trial);
    send_filled(comm, 5, peer, 0, 2);
    CHECK_OK(end_transfer(&stray));
}
