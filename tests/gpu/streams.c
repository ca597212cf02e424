/* Calls in the order of a stream. */
#include "suite.h"

#define ON(...) (&WEFT_OPTS(.stream = __VA_ARGS__))

/* Each call's input is there only once the stream has gone on, and is gone again right after it. */
static void follow(weft_comm_t *comm)
{
    void *stream = test_stream_create();
    void *input = gpu_filled(MIB, (uint64_t)test_rank()), *junk = gpu_filled(MIB, 9);
    void *work = gpu_filled(MIB, 8), *result = gpu_filled(MIB, 7), *echo = gpu_filled(MIB, 6);
    size_t received = 0;
    CHECK_OK(weft_barrier(comm, ON(stream)));
    uint32_t *word = stall(stream);
    test_stream_copy(stream, work, input, MIB);
    CHECK_OK(weft_broadcast(comm, work, MIB, WEFT_UINT8, 1, ON(stream)));
    test_stream_copy(stream, result, work, MIB);
    test_stream_copy(stream, work, input, MIB);
    CHECK_OK(test_rank() ? weft_recv(comm, work, MIB, 0, 0, &received, ON(stream))
                         : weft_send(comm, work, MIB, 1, 0, ON(stream)));
    test_stream_copy(stream, echo, work, MIB);
    test_stream_copy(stream, work, junk, MIB);
    test_barrier();
    CHECK(!test_stream_is_idle(stream));
    let_go(word);
    test_stream_wait(stream);
    CHECK_OK(weft_comm_check(comm));
    CHECK_GPU_FILLED(result, MIB, 1);
    CHECK_GPU_FILLED(echo, MIB, 0);
    CHECK_EQUAL(received, test_rank() ? MIB : 0);

    int32_t *pinned = test_gpu_alloc_pinned(sizeof *pinned);
    weft_request_t *request;
    *pinned = 2;
    CHECK_OK(weft_allreduce(comm, pinned, pinned, 1, WEFT_INT32, WEFT_SUM,
                            ON(WEFT_DEFAULT_STREAM, .request = &request)));
    CHECK_OK(weft_wait(request));
    CHECK_EQUAL(*pinned, 4);
}

void calls_follow_their_stream(void)
{
    run_both_ways(follow);
}

/* More than a stream holds, and than there are places in it. */
static void queue_many(weft_comm_t *comm)
{
    void *stream = test_stream_create();
    int32_t *numbers = test_gpu_alloc_pinned(2 * sizeof *numbers);
    numbers[0] = 41;
    for (int i = 0; i < 4200; i++)
        CHECK_OK(i % 2 ? weft_recv(comm, &numbers[1], 4, 0, 0, NULL, ON(stream))
                       : weft_send(comm, &numbers[0], 4, 0, 0, ON(stream)));
    test_stream_wait(stream);
    CHECK_OK(weft_comm_check(comm));
    CHECK_EQUAL(numbers[1], 41);
}

void streams_take_any_number_of_calls(void)
{
    run_on_gpus("a", queue_many, "");
}

/* Held, the two sends would each keep their rank's receive from starting. */
static void swap_on_one_stream(weft_comm_t *comm)
{
    int peer = 1 - test_rank();
    void *stream = test_stream_create();
    void *out = gpu_filled(MIB, (uint64_t)test_rank()), *in = gpu_filled(MIB, 9),
         *kept = gpu_filled(MIB, 8);
    weft_request_t *requests[2];
    if (test_rank() == 1)
        test_flag_wait(0, 1);
    CHECK_OK(weft_send(comm, out, MIB, peer, 0,
                       ON(stream, .request = &requests[0], .flags = WEFT_START_ONLY)));
    CHECK_OK(weft_recv(comm, in, MIB, peer, 0, NULL,
                       ON(stream, .request = &requests[1], .flags = WEFT_START_ONLY)));
    test_stream_wait(stream);
    for (int i = 0; i < 2; i++)
        CHECK_OK(weft_stream_wait(requests[i], stream));
    test_stream_copy(stream, kept, in, MIB);
    CHECK(test_rank() == 1 || !test_stream_is_idle(stream));
    test_flag_raise(0);
    test_stream_wait(stream);
    CHECK_GPU_FILLED(kept, MIB, (uint64_t)peer);
    CHECK_OK(weft_stream_wait(requests[0], stream));
    for (int i = 0; i < 2; i++)
        CHECK_OK(weft_wait(requests[i]));
}

void start_only_holds_nothing(void)
{
    run_both_ways(swap_on_one_stream);
}

static void overtake(weft_comm_t *comm)
{
    static const int numbers[] = {0, 1, 2, 3};
    if (test_rank() == 1) {
        for (int i = -1, got; i < 3; i++) {
            CHECK_OK(weft_recv(comm, &got, sizeof got, 0, i < 0, NULL, NULL));
            CHECK_EQUAL(got, i < 0 ? 3 : i);
            test_flag_raise(0);
        }
        return;
    }
    void *slow = test_stream_create(), *fast = test_stream_create();
    weft_request_t *request;
    CHECK_OK(weft_send(comm, NULL, 0, 0, 0, ON(slow)));
    uint32_t *word = stall(slow);
    CHECK_OK(weft_send(comm, &numbers[0], sizeof(int), 1, 0, ON(slow)));
    CHECK_OK(weft_send(comm, &numbers[1], sizeof(int), 1, 0, ON(fast)));
    CHECK_OK(weft_send(comm, &numbers[2], sizeof(int), 1, 0, &WEFT_OPTS(.request = &request)));
    CHECK_OK(weft_send(comm, &numbers[3], sizeof(int), 1, 1, NULL));
    test_flag_wait(0, 1);
    let_go(word);
    CHECK_OK(weft_wait(request));
}

void messages_keep_order_across_streams(void)
{
    run_on_gpus("aa", overtake, "");
}

static void capture(weft_comm_t *comm)
{
    void *stream = test_stream_create(), *captured = test_stream_create();
    void *buffer = gpu_filled(MIB, (uint64_t)test_rank());
    CHECK_OK(weft_broadcast(comm, buffer, MIB, WEFT_UINT8, 0, ON(stream)));
    test_stream_wait(stream);
    uint32_t *word = stall(stream);
    CHECK_OK(weft_broadcast(comm, buffer, MIB, WEFT_UINT8, 1, ON(stream)));
    test_stream_begin_capture(captured);
    CHECK_ERROR(weft_broadcast(comm, buffer, MIB, WEFT_UINT8, 0, ON(captured)),
                WEFT_ERR_UNSUPPORTED, "graph");
    let_go(word);
    CHECK_OK(weft_barrier(comm, NULL));
    test_stream_end_capture(captured);
    CHECK_GPU_FILLED(buffer, MIB, 0);
}

void capture_is_refused(void)
{
    run_on_gpus("aa", capture, "");
}

static void wait_in_the_call(weft_comm_t *comm)
{
    void *stream = test_stream_create();
    void *input = gpu_filled(MIB, (uint64_t)test_rank()), *work = gpu_filled(MIB, 9);
    test_stream_copy(stream, work, input, MIB);
    CHECK_OK(weft_broadcast(comm, work, MIB, WEFT_UINT8, 1, ON(stream)));
    CHECK_GPU_FILLED(work, MIB, 1);
}

void one_connection_makes_calls_wait(void)
{
    if (test_gpu_memory() != WEFT_MEMORY_CUDA)
        test_skip("the setting is CUDA's");
    test_run_t *run = run_on_gpus("aa", wait_in_the_call, "CUDA_DEVICE_MAX_CONNECTIONS=1");
    CHECK_CONTAINS(test_job_stderr(run, 0), "CUDA_DEVICE_MAX_CONNECTIONS");
}

static void destroy_early(weft_comm_t *world)
{
    weft_comm_t *comm;
    void *stream = test_stream_create(), *buffer = gpu_filled(MIB, (uint64_t)test_rank());
    CHECK_OK(weft_comm_split(world, 0, 0, &comm));
    if (test_rank() == 0) {
        test_flag_wait(0, 1);
        test_sleep(0.05);
    }
    CHECK_OK(test_rank() ? weft_recv(comm, buffer, MIB, 0, 0, NULL, ON(stream))
                         : weft_send(comm, buffer, MIB, 1, 0, ON(stream)));
    test_flag_raise(0);
    CHECK_OK(weft_comm_destroy(comm));
    CHECK_GPU_FILLED(buffer, MIB, 0);
}

void destroy_finishes_streams(void)
{
    run_on_gpus("aa", destroy_early, "");
}

/* The receive with tag 0 waits behind the stream's, and the other is posted at once. */
static void destroy_beside_a_stream(weft_comm_t *world)
{
    weft_comm_t *comm;
    weft_request_t *requests[2];
    void *stream = test_stream_create();
    CHECK_OK(weft_comm_split(world, 0, 0, &comm));
    CHECK_OK(weft_send(comm, NULL, 0, 0, 0, NULL));
    CHECK_OK(weft_barrier(comm, ON(stream)));
    uint32_t *word = stall(stream);
    CHECK_OK(weft_recv(comm, NULL, 0, 0, 0, NULL, ON(stream)));
    for (int tag = 0; tag < 2; tag++)
        CHECK_OK(weft_recv(comm, NULL, 0, 0, tag, NULL,
                           &WEFT_OPTS(.request = &requests[tag], .timeout = 5)));
    let_go(word);
    CHECK_OK(weft_comm_destroy(comm));
    for (int tag = 0; tag < 2; tag++)
        CHECK_ERROR(weft_wait(requests[tag]), WEFT_ERR_ABORTED, "cancelled");
}

void destroy_cancels_other_receives(void)
{
    run_on_gpus("a", destroy_beside_a_stream, "");
}

/* The barrier keeps the stream from its receive, long after the message has been offered. */
static void destroy_behind_a_slow_stream(weft_comm_t *world)
{
    weft_comm_t *comm;
    void *stream = test_stream_create(), *buffer = gpu_filled(MIB, (uint64_t)test_rank());
    CHECK_OK(weft_comm_split(world, 0, 0, &comm));
    if (test_rank() == 0) {
        CHECK_OK(weft_send(comm, buffer, MIB, 1, 0, ON(stream)));
        test_flag_wait(0, 1);
        test_sleep(0.4);
        CHECK_OK(weft_barrier(world, NULL));
    } else {
        CHECK_OK(weft_barrier(world, ON(stream)));
        CHECK_OK(weft_recv(comm, buffer, MIB, 0, 0, NULL, ON(stream)));
        test_flag_raise(0);
    }
    CHECK_OK(weft_comm_destroy(comm));
    CHECK_GPU_FILLED(buffer, MIB, 0);
}

void destroy_waits_for_a_slow_stream(void)
{
    run_on_gpus("aa", destroy_behind_a_slow_stream, "");
}
