/* One-sided operations on device memory. */
#include "suite.h"

#define HALF (3 * MIB)

typedef enum place {
    IN_WEFT_HOST,
    IN_DEVICE,
    IN_MAPPING,
    PLACES
} place_t;

static uint8_t *memory_in(weft_comm_t *comm, place_t place)
{
    void *memory = NULL;
    if (place == IN_WEFT_HOST)
        CHECK_OK(weft_mem_alloc(comm, 2 * HALF, NULL, &memory));
    return memory               ? memory
           : place == IN_DEVICE ? test_gpu_alloc(2 * HALF)
                                : test_gpu_map(2 * HALF / TEST_GPU_SEGMENT);
}

/* The first half of each window is put into the second half of the next rank's, and got back. */
static void circulate(weft_comm_t *comm, weft_rma_t *rma, weft_win_t *win, uint8_t *memory,
                      size_t bytes)
{
    int ranks = test_ranks(), next = (test_rank() + 1) % ranks,
        previous = (test_rank() + ranks - 1) % ranks;
    gpu_fill(memory + 1, bytes, bytes + (size_t)test_rank());
    CHECK_OK(weft_signal_reset(rma, 0));
    CHECK_OK(weft_barrier(comm, NULL));
    CHECK_OK(weft_put(rma, next, win, HALF + 3, win, 1, bytes, 0, NULL));
    CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
    CHECK_GPU_FILLED(memory + HALF + 3, bytes, bytes + (size_t)previous);
    CHECK_OK(weft_flush(rma, NULL));
    gpu_fill(memory + 1, bytes, 0);
    CHECK_OK(weft_get(rma, next, win, 1, win, HALF + 3, bytes, NULL));
    CHECK_OK(weft_flush(rma, NULL));
    CHECK_GPU_FILLED(memory + 1, bytes, bytes + (size_t)test_rank());
    CHECK_OK(weft_barrier(comm, NULL));
}

static void any_memory(weft_comm_t *comm)
{
    static const place_t pairs[][2] = {
        {IN_DEVICE, IN_DEVICE}, {IN_DEVICE, IN_WEFT_HOST}, {IN_MAPPING, IN_DEVICE}};
    weft_rma_t *rma;
    CHECK_OK(weft_rma_create(comm, 1, NULL, &rma));
    for (size_t i = 0; i < TEST_COUNT(pairs); i++) {
        uint8_t *memory = memory_in(comm, pairs[i][test_rank()]);
        weft_win_t *win;
        uint64_t value = 0;
        CHECK_OK(weft_win_create(comm, memory, 2 * HALF, NULL, &win));
        for (size_t bytes = 5; bytes < HALF; bytes *= 80) {
            test_context("pair %zu, %zu bytes", i, bytes);
            circulate(comm, rma, win, memory, bytes);
        }
        CHECK_OK(weft_put_value(rma, (test_rank() + 1) % test_ranks(), win, 8, 77, 8, 0, NULL));
        CHECK_OK(weft_signal_wait(rma, 0, 2, NULL));
        test_gpu_copy(&value, memory + 8, sizeof value);
        CHECK_EQUAL(value, 77);
        CHECK_OK(weft_flush(rma, NULL));
        CHECK_OK(weft_barrier(comm, NULL));

        for (size_t to = 0; to < 200; to += 190) {
            gpu_fill(memory + 100, 2 * MIB, to);
            CHECK_OK(weft_put(rma, test_rank(), win, to, win, 100, 2 * MIB, WEFT_NO_SIGNAL, NULL));
            CHECK_OK(weft_flush(rma, NULL));
            CHECK_GPU_FILLED(memory + to, 2 * MIB, to);
        }
        CHECK_OK(weft_win_destroy(win));
    }
    CHECK_OK(weft_rma_destroy(rma));
}

void windows_in_any_memory(void)
{
    run_on_gpus("a", any_memory, "");
    run_both_ways(any_memory);
}

static void use_ipc(weft_comm_t *comm)
{
    void *memory;
    weft_rma_t *rma;
    weft_win_t *win;
    CHECK_OK(weft_mem_alloc(comm, 2 * HALF, &WEFT_OPTS(.memory = test_gpu_memory()), &memory));
    CHECK_OK(weft_win_create(comm, memory, 2 * HALF, NULL, &win));
    CHECK_OK(weft_rma_create(comm, 1, NULL, &rma));
    circulate(comm, rma, win, memory, 100);
    circulate(comm, rma, win, memory, MIB);
    test_gpu_counts_t now = test_gpu_counts();
    CHECK_EQUAL(now.bytes_within, 2 * (MIB + 100));
    CHECK_EQUAL(now.bytes_to_host + now.bytes_to_device, 0);
    CHECK_OK(weft_rma_destroy(rma));
    CHECK_OK(weft_win_destroy(win));
    test_barrier();
    CHECK_OK(weft_mem_free(comm, memory));
    AWAIT_COUNTS(counts.ipc_closes == 1);
}

void windows_use_ipc(void)
{
    run_on_gpus("aa", use_ipc, "WEFT_NET=shm");
}

static void draw_tickets(weft_comm_t *comm)
{
    enum {
        EACH = 20
    };
    uint64_t *word = test_gpu_alloc(sizeof *word), old = 0, drawn = 0;
    weft_rma_t *rma;
    weft_win_t *win;
    test_gpu_copy(word, &old, sizeof old);
    CHECK_OK(weft_win_create(comm, word, sizeof *word, NULL, &win));
    CHECK_OK(weft_rma_create(comm, 0, NULL, &rma));
    for (int i = 0; i < EACH; i++) {
        CHECK_OK(weft_fetch_add(rma, 0, win, 0, 1, &old, NULL));
        drawn |= UINT64_C(1) << old;
    }
    CHECK_OK(weft_allreduce(comm, &drawn, &drawn, 1, WEFT_UINT64, WEFT_BXOR, NULL));
    CHECK_EQUAL(drawn, (UINT64_C(1) << 3 * EACH) - 1);
    for (uint64_t expected = 3 * EACH - 1; test_rank() == 1 && expected <= 3 * EACH + 1;
         expected++) {
        CHECK_OK(weft_compare_swap(rma, 0, win, 0, expected, 1000, &old, NULL));
        CHECK_EQUAL(old, expected <= 3 * EACH ? 3 * EACH : 1000);
    }
    CHECK_OK(weft_barrier(comm, NULL));
    CHECK_OK(weft_rma_destroy(rma));
    CHECK_OK(weft_win_destroy(win));
}

void atomics_on_device_windows(void)
{
    run_on_gpus("aab", draw_tickets, "");
}

static void put_on_a_stream(weft_comm_t *comm)
{
    int peer = 1 - test_rank();
    uint8_t *memory = gpu_filled(2 * MIB, 9);
    void *input = gpu_filled(MIB, (uint64_t)test_rank()), *kept = gpu_filled(MIB, 8);
    const weft_opts_t *opts = &WEFT_OPTS(.stream = test_stream_create());
    weft_rma_t *rma;
    weft_win_t *win;
    CHECK_OK(weft_win_create(comm, memory, 2 * MIB, NULL, &win));
    CHECK_OK(weft_rma_create(comm, 1, NULL, &rma));
    CHECK_OK(weft_flush(rma, opts));
    uint32_t *word = stall(opts->stream);
    test_stream_copy(opts->stream, memory, input, MIB);
    CHECK_OK(weft_put(rma, peer, win, MIB, win, 0, MIB, 0, opts));
    CHECK_OK(weft_signal_wait(rma, 0, 1, opts));
    test_stream_copy(opts->stream, kept, memory + MIB, MIB);
    CHECK_OK(weft_barrier(comm, opts));
    test_barrier();
    let_go(word);
    /* It finishes what the stream was promised. */
    CHECK_OK(weft_rma_destroy(rma));
    CHECK_OK(weft_win_destroy(win));
    test_stream_wait(opts->stream);
    CHECK_OK(weft_comm_check(comm));
    CHECK_GPU_FILLED(kept, MIB, (uint64_t)peer);
}

void one_sided_calls_follow_streams(void)
{
    run_both_ways(put_on_a_stream);
}

static void flush_beside_a_stream(weft_comm_t *comm)
{
    uint8_t *memory = gpu_filled(2 * KIB, 9);
    void *stream = test_stream_create(), *other = test_stream_create();
    weft_rma_t *rma;
    weft_win_t *win;
    CHECK_OK(weft_win_create(comm, memory, 2 * KIB, NULL, &win));
    CHECK_OK(weft_rma_create(comm, 0, NULL, &rma));
    CHECK_OK(weft_flush(rma, &WEFT_OPTS(.stream = stream)));
    for (uint64_t on_other = 0; on_other < 2; on_other++) {
        weft_request_t *flush;
        gpu_fill(memory, KIB, on_other);
        uint32_t *word = stall(stream);
        CHECK_OK(weft_get(rma, 0, win, KIB, win, 0, KIB, &WEFT_OPTS(.stream = stream)));
        CHECK_OK(weft_flush(rma, &WEFT_OPTS(.request = &flush, .stream = on_other ? other : NULL)));
        test_sleep(0.02);
        CHECK_STATUS(weft_test(flush), WEFT_PENDING);
        let_go(word);
        CHECK_OK(weft_wait(flush));
        CHECK_GPU_FILLED(memory + KIB, KIB, on_other);
    }
    CHECK_OK(weft_rma_destroy(rma));
    CHECK_OK(weft_win_destroy(win));
}

void flush_waits_for_streams(void)
{
    run_on_gpus("a", flush_beside_a_stream, "");
}
