/* Whatever goes wrong, streams go on, every rank is told, and no call ends well with wrong data. */
#include "suite.h"

#include <pthread.h>
#include <signal.h>

static void *start_unanswered(weft_comm_t *comm, double timeout)
{
    void *stream = test_stream_create(), *buffer = gpu_filled(MIB, 1);
    CHECK_OK(weft_allreduce(comm, buffer, buffer, MIB, WEFT_UINT8, WEFT_SUM,
                            &WEFT_OPTS(.timeout = timeout, .stream = stream)));
    return stream;
}

static void abort_while_held(weft_comm_t *world)
{
    weft_comm_t *comm;
    CHECK_OK(weft_comm_split(world, 0, 0, &comm));
    if (test_rank() == 0) {
        void *stream = start_unanswered(comm, 0), *lagging = test_stream_create();
        uint32_t *word = stall(lagging);
        CHECK_OK(weft_barrier(comm, &WEFT_OPTS(.stream = lagging)));
        CHECK(!test_stream_is_idle(stream));
        CHECK_OK(weft_comm_abort(comm));
        test_stream_wait(stream);
        let_go(word);
        test_stream_wait(lagging);
    }
    test_barrier();
    /* The calls had no request, so nothing has told rank 0 yet. */
    CHECK_STATUS(weft_comm_destroy(comm), test_rank() ? WEFT_OK : WEFT_ERR_ABORTED);
}

void abort_releases_the_stream(void)
{
    test_run_t *run = run_on_gpus("aa", abort_while_held, "");
    CHECK_CONTAINS(test_job_stderr(run, 0), "a stream goes on without the result of a call");
}

static void lose_a_rank(weft_comm_t *comm)
{
    if (test_rank() == 2) {
        test_flag_wait(0, 2);
        test_signal(2, SIGKILL);
    }
    void *stream = start_unanswered(comm, 0);
    test_flag_raise(0);
    test_stream_wait(stream);
    CHECK_ERROR(weft_comm_check(comm), WEFT_ERR_PEER, "rank 2", "is gone");

    weft_comm_t *survivors;
    void *buffer = gpu_filled(MIB, (uint64_t)test_rank());
    CHECK_OK(weft_comm_shrink(comm, NULL, &survivors));
    CHECK_OK(weft_broadcast(survivors, buffer, MIB, WEFT_UINT8, 1, &WEFT_OPTS(.stream = stream)));
    CHECK_OK(weft_comm_destroy(survivors));
    CHECK_GPU_FILLED(buffer, MIB, 1);
}

void death_releases_the_stream(void)
{
    run_on_gpus("aba", lose_a_rank, "");
}

static int impatient_rank;

static void stall_one_stream(weft_comm_t *comm)
{
    void *stream = test_stream_create();
    CHECK_OK(weft_barrier(comm, &WEFT_OPTS(.stream = stream)));
    test_stream_wait(stream);
    uint32_t *word = test_rank() == 1 ? stall(stream) : NULL;
    weft_request_t *request;
    CHECK_OK(weft_barrier(comm, &WEFT_OPTS(.request = &request,
                                           .timeout = test_rank() == impatient_rank ? 0.5 : 0,
                                           .stream = stream)));
    CHECK_ERROR(weft_wait(request), WEFT_ERR_TIMEOUT,
                impatient_rank ? "the stream of rank 1 (host a) never reached it"
                               : "rank 1 waits in barrier #2, which its stream has not reached");
    if (word)
        let_go(word);
    test_stream_wait(stream);
}

void stalled_stream_is_named(void)
{
    for (impatient_rank = 0; impatient_rank < 2; impatient_rank++)
        run_on_gpus("aa", stall_one_stream, "");
}

static void truncate_unasked(weft_comm_t *comm)
{
    void *stream = test_stream_create(), *buffer = gpu_filled(64, 1);
    CHECK_OK(weft_send(comm, buffer, 64, 0, 0, NULL));
    CHECK_OK(weft_recv(comm, buffer, 32, 0, 0, NULL, &WEFT_OPTS(.stream = stream)));
    test_stream_wait(stream);
    CHECK_ERROR(weft_comm_check(comm), WEFT_ERR_MISMATCH, "64 bytes for a buffer of 32");
}

void truncation_on_a_stream_is_reported(void)
{
    run_on_gpus("a", truncate_unasked, "");
}

static int broken_rank;
static size_t broken_bytes;

static void break_a_gpu(weft_comm_t *comm)
{
    void *buffer = gpu_filled(MIB, 1);
    weft_request_t *request;
    CHECK_OK(weft_allreduce(comm, buffer, buffer, broken_bytes, WEFT_UINT8, WEFT_SUM, NULL));
    /* A pending barrier keeps the call from starting until the fault is there. */
    if (test_rank() != broken_rank)
        test_flag_wait(0, 1);
    weft_request_t *barrier;
    CHECK_OK(weft_barrier(comm, &WEFT_OPTS(.request = &barrier)));
    weft_status_t status = weft_allreduce(comm, buffer, buffer, broken_bytes, WEFT_UINT8, WEFT_SUM,
                                          &WEFT_OPTS(.request = &request));
    if (test_rank() == broken_rank) {
        test_gpu_inject(TEST_GPU_BROKEN);
        test_flag_raise(0);
    }
    weft_wait(barrier);
    CHECK((status ? status : weft_wait(request)) < 0);
    CHECK_CONTAINS(weft_last_error(), broken_rank ? "rank 1 (host" : "rank 0 (host");
    test_gpu_inject(TEST_GPU_SOUND); /* or the driver keeps what it is given back */
}

void broken_gpu_fails_all_ranks(void)
{
    for (broken_rank = 0; broken_rank < 2; broken_rank++) {
        broken_bytes = broken_rank ? MIB : 64;
        run_both_ways(break_a_gpu);
    }
}

static void run_out(weft_comm_t *comm)
{
    void *buffer = gpu_filled(MIB, 1);
    if (test_rank() == 1)
        test_gpu_inject(TEST_GPU_NO_MEMORY);
    CHECK_ERROR(weft_allreduce(comm, buffer, buffer, MIB, WEFT_UINT8, WEFT_SUM, NULL),
                WEFT_ERR_NO_MEMORY, "collective plugin gpu", "rank 1");
}

void scratch_may_run_out(void)
{
    run_on_gpus("aa", run_out, "");
}

static void wedge(weft_comm_t *comm)
{
    void *stream = test_stream_create(), *buffer = gpu_filled(64, 1);
    test_gpu_inject(TEST_GPU_WEDGED);
    CHECK_OK(weft_send(comm, buffer, 64, 0, 0, &WEFT_OPTS(.timeout = 0.2, .stream = stream)));
    test_stream_wait(stream);
    CHECK_ERROR(weft_comm_check(comm), WEFT_ERR_TIMEOUT, "stuck in its GPU's driver");
}

void wedged_driver_releases_the_stream(void)
{
    run_on_gpus("a", wedge, "");
}

/* The receiver is stopped with the offer at hand, and copies only after the buffer has been reused.
 */
static void take_back(weft_comm_t *comm)
{
    void *buffer = gpu_filled(MIB, 1);
    CHECK_OK(weft_broadcast(comm, buffer, MIB, WEFT_UINT8, 0, NULL));
    if (test_rank() == 1) {
        weft_request_t *request;
        CHECK_OK(weft_recv(comm, buffer, MIB, 0, 0, NULL, &WEFT_OPTS(.request = &request)));
        test_flag_raise(0);
        CHECK(weft_wait(request) < 0);
        return;
    }
    test_flag_wait(0, 1);
    test_signal(1, SIGSTOP);
    test_sleep(0.05);
    weft_request_t *request;
    CHECK_OK(weft_send(comm, buffer, MIB, 1, 0, &WEFT_OPTS(.request = &request)));
    CHECK_OK(weft_comm_abort(comm));
    CHECK_STATUS(weft_wait(request), WEFT_ERR_ABORTED);
    gpu_fill(buffer, MIB, 2);
    test_signal(1, SIGCONT);
}

void failed_sender_gives_no_data(void)
{
    run_on_gpus("aa", take_back, "");
}

static void *let_go_soon(void *word)
{
    test_sleep(0.1);
    let_go(word);
    return NULL;
}

/* The check gets the lock as soon as the driver returns, with the receive still pending. */
static void check_while_wedged(weft_comm_t *comm)
{
    void *stream = test_stream_create(), *buffer = gpu_filled(MIB, 1);
    CHECK_OK(weft_broadcast(comm, buffer, MIB, WEFT_UINT8, 0, &WEFT_OPTS(.stream = stream)));
    test_stream_wait(stream);
    if (test_rank() == 0) {
        CHECK(weft_send(comm, buffer, MIB, 1, 0, NULL) < 0);
        return;
    }
    /* The copy must not begin, and take the lock for good, before this call has returned. */
    uint32_t *word = stall(test_stream_create()), *start = stall(stream);
    CHECK_OK(
        weft_recv(comm, buffer, MIB, 0, 0, NULL, &WEFT_OPTS(.timeout = 0.2, .stream = stream)));
    test_gpu_inject(TEST_GPU_WEDGED);
    let_go(start);
    test_stream_wait(stream);
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, let_go_soon, word));
    CHECK_STATUS(weft_comm_check(comm), WEFT_ERR_TIMEOUT);
    pthread_join(thread, NULL);
}

void check_sees_a_wedged_driver(void)
{
    run_on_gpus("aa", check_while_wedged, "");
}

/* The stream is let go and reuses the buffer, and only then does the driver make the copy. */
static void send_while_wedged(weft_comm_t *comm)
{
    void *stream = test_stream_create(), *buffer = gpu_filled(64, 1), *junk = gpu_filled(64, 2);
    CHECK_OK(weft_broadcast(comm, buffer, 64, WEFT_UINT8, 0, &WEFT_OPTS(.stream = stream)));
    test_stream_wait(stream);
    if (test_rank() == 1) {
        CHECK_STATUS(weft_recv(comm, buffer, 64, 0, 0, NULL, NULL), WEFT_ERR_TIMEOUT);
        return;
    }
    uint32_t *other = stall(test_stream_create()), *word = stall(stream);
    CHECK_OK(weft_send(comm, buffer, 64, 1, 0, &WEFT_OPTS(.timeout = 0.2, .stream = stream)));
    test_stream_copy(stream, buffer, junk, 64);
    test_gpu_inject(TEST_GPU_WEDGED);
    let_go(word);
    test_stream_wait(stream);
    let_go(other);
    CHECK_STATUS(weft_comm_check(comm), WEFT_ERR_TIMEOUT);
}

void wedged_sender_gives_no_data(void)
{
    run_on_gpus("aa", send_while_wedged, "");
}
