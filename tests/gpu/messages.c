/* Sends and receives, with device memory on either side. */
#include "suite.h"

#define GUARD_BYTES 64

static void *buffer_in(bool on_device, size_t bytes)
{
    return on_device ? test_gpu_alloc(bytes) : test_malloc(bytes);
}

static void buffer_free(bool on_device, void *buffer)
{
    (on_device ? test_gpu_free : free)(buffer);
}

/* Rank 0 sends. With `late`, the message is there before its receive. */
static void pass(weft_comm_t *comm, uint8_t *buffer, size_t bytes, uint64_t seed, bool late)
{
    weft_request_t *request;
    size_t received = SIZE_MAX;
    gpu_fill(buffer, bytes, test_rank() ? ~seed : seed);
    if (test_rank() == 0) {
        if (!late)
            CHECK_OK(weft_recv(comm, NULL, 0, 1, 1, NULL, NULL));
        CHECK_OK(weft_send(comm, buffer, bytes, 1, 0, &WEFT_OPTS(.request = &request)));
        if (late)
            CHECK_OK(weft_send(comm, NULL, 0, 1, 1, NULL));
    } else {
        if (late)
            CHECK_OK(weft_recv(comm, NULL, 0, 0, 1, NULL, NULL));
        CHECK_OK(weft_recv(comm, buffer, bytes, WEFT_ANY_RANK, 0, &received,
                           &WEFT_OPTS(.request = &request)));
        if (!late)
            CHECK_OK(weft_send(comm, NULL, 0, 0, 1, NULL));
    }
    CHECK_OK(weft_wait(request));
    CHECK(test_rank() == 0 || received == bytes);
    CHECK_GPU_FILLED(buffer, bytes, seed);
}

static void all_sizes(weft_comm_t *comm)
{
    const size_t sizes[] = {
        0, 1, 4 * KIB, 16 * KIB, 16 * KIB + 1, 128 * KIB + 1, MIB, 3 * MIB + 4097, 9 * MIB + 3};
    for (int ranks_on_device = 1; ranks_on_device < 4; ranks_on_device++) {
        bool on_device = ranks_on_device >> test_rank() & 1;
        uint8_t *buffer = buffer_in(on_device, 10 * MIB);
        for (size_t i = 0; i < 2 * TEST_COUNT(sizes); i++) {
            size_t bytes = sizes[i / 2];
            uint8_t *at = buffer + GUARD_BYTES + i % 3;
            test_context("%zu bytes, ranks on a device %d", bytes, ranks_on_device);
            gpu_fill(at - GUARD_BYTES, GUARD_BYTES, 1);
            gpu_fill(at + bytes, GUARD_BYTES, 2);
            pass(comm, at, bytes, i + 3, i % 2);
            CHECK_GPU_FILLED(at - GUARD_BYTES, GUARD_BYTES, 1);
            CHECK_GPU_FILLED(at + bytes, GUARD_BYTES, 2);
        }
        buffer_free(on_device, buffer);
    }
}

void messages_of_all_sizes(void)
{
    run_both_ways(all_sizes);
}

static void keep_order(weft_comm_t *comm)
{
    enum {
        COUNT = 24
    };
    weft_request_t *requests[COUNT];
    void *buffers[COUNT];
    size_t sizes[COUNT], received[COUNT];
    uint64_t state = 5, own = 6 + (uint64_t)test_rank(), total = 0;
    for (int i = 0; i < COUNT; i++) {
        total += sizes[i] = 1 + test_random(&state) % (i % 2 ? 400 * KIB : 8 * KIB);
        buffers[i] = buffer_in(test_random(&own) % 3, 400 * KIB);
        const weft_opts_t *opts = &WEFT_OPTS(.request = &requests[i]);
        if (test_rank() == 0)
            gpu_fill(buffers[i], sizes[i], (uint64_t)i);
        CHECK_OK(test_rank() ? weft_recv(comm, buffers[i], 400 * KIB, 0, 0, &received[i], opts)
                             : weft_send(comm, buffers[i], sizes[i], 1, 0, opts));
    }
    for (int i = 0; i < COUNT; i++) {
        CHECK_OK(weft_wait(requests[i]));
        CHECK(test_rank() == 0 || received[i] == sizes[i]);
        CHECK_GPU_FILLED(buffers[i], sizes[i], (uint64_t)i);
    }
    weft_peer_stats_t stats = {sizeof stats};
    CHECK_OK(weft_comm_peer_stats(comm, 1 - test_rank(), &stats));
    CHECK_EQUAL(stats.messages_sent + stats.messages_received, COUNT);
    CHECK_EQUAL(stats.bytes_sent + stats.bytes_received, total);
    own = 6 + (uint64_t)test_rank();
    for (int i = 0; i < COUNT; i++)
        buffer_free(test_random(&own) % 3, buffers[i]);
}

void messages_keep_their_order(void)
{
    run_both_ways(keep_order);
}

static void to_oneself(weft_comm_t *comm)
{
    const size_t bytes = 2 * MIB + 5;
    for (int way = 0; way < 8; way++) {
        void *from = buffer_in(way & 1, bytes), *to = buffer_in(way & 2, bytes);
        weft_request_t *request;
        gpu_fill(from, bytes, (uint64_t)way);
        if (way & 4)
            CHECK_OK(weft_send(comm, from, bytes, 0, 0, NULL));
        CHECK_OK(weft_recv(comm, to, bytes, 0, 0, NULL, &WEFT_OPTS(.request = &request)));
        if (!(way & 4))
            CHECK_OK(weft_send(comm, from, bytes, 0, 0, NULL));
        CHECK_OK(weft_wait(request));
        CHECK_GPU_FILLED(to, bytes, (uint64_t)way);
        buffer_free(way & 1, from);
        buffer_free(way & 2, to);
    }
}

void messages_to_oneself(void)
{
    run_on_gpus("a", to_oneself, "");
}

static void truncate_each(weft_comm_t *comm)
{
    const size_t bytes = 2 * MIB, capacities[] = {0, 100, MIB + 1};
    for (size_t i = 0; i < 2 * TEST_COUNT(capacities); i++) {
        bool on_device = test_rank() == 1 || i % 2;
        uint8_t *buffer = buffer_in(on_device, bytes);
        size_t capacity = capacities[i / 2], received = 0;
        if (test_rank() == 0) {
            gpu_fill(buffer, bytes, i);
            CHECK_OK(weft_send(comm, buffer, bytes, 1, 0, NULL));
        } else {
            gpu_fill(buffer + capacity, GUARD_BYTES, 99);
            CHECK_STATUS(weft_recv(comm, buffer, capacity, 0, 0, &received, NULL),
                         WEFT_ERR_TRUNCATED);
            CHECK_EQUAL(received, bytes);
            CHECK_GPU_FILLED(buffer, capacity, i);
            CHECK_GPU_FILLED(buffer + capacity, GUARD_BYTES, 99);
        }
        buffer_free(on_device, buffer);
    }
}

void truncation_spares_the_rest(void)
{
    run_both_ways(truncate_each);
}

/* Far more at once, in every direction, than there are slots for. */
static void crowd_the_slots(weft_comm_t *comm)
{
    enum {
        EACH = 4,
        RANKS = 4
    };
    const size_t bytes = 600 * KIB;
    weft_request_t *requests[2][RANKS * EACH];
    uint8_t *out = test_gpu_map(1), *in = test_gpu_alloc(bytes * RANKS * EACH);
    gpu_fill(out, bytes, (uint64_t)test_rank());
    for (int i = 0; i < RANKS * EACH; i++) {
        CHECK_OK(weft_recv(comm, in + i * bytes, bytes, i % RANKS, i / RANKS, NULL,
                           &WEFT_OPTS(.request = &requests[0][i])));
        CHECK_OK(weft_send(comm, out, bytes, (test_rank() + i) % RANKS, EACH - 1 - i / RANKS,
                           &WEFT_OPTS(.request = &requests[1][i])));
    }
    for (int i = 0; i < RANKS * EACH; i++) {
        CHECK_OK(weft_wait(requests[0][i]));
        CHECK_OK(weft_wait(requests[1][i]));
        CHECK_GPU_FILLED(in + i * bytes, bytes, (uint64_t)(i % RANKS));
    }
}

void many_transfers_share_the_slots(void)
{
    run_on_gpus("abcd", crowd_the_slots, "");
    run_on_gpus("aaaa", crowd_the_slots, "");
}

static void several_segments(weft_comm_t *comm)
{
    uint8_t *mapping = test_gpu_map(3);
    pass(comm, mapping + 100, 3 * TEST_GPU_SEGMENT - 100, 1, false);
    test_gpu_remap(mapping, 3);
    pass(comm, mapping + TEST_GPU_SEGMENT - 9, MIB, 2, true);
    CHECK_ERROR(weft_send(comm, mapping + 1, 3 * TEST_GPU_SEGMENT, 0, 0, NULL), WEFT_ERR_INVALID,
                "allocation ends after 6291455");
    test_gpu_unmap(mapping, 3);
    void *managed = test_gpu_alloc_managed(MIB);
    pass(comm, managed, MIB, 3, false);
    test_gpu_free(managed);
}

void mappings_of_several_segments(void)
{
    test_run_t *run = run_on_gpus("aa", several_segments, "WEFT_NET=shm");
    CHECK_THAT(!*test_job_stderr(run, 0), "%s", test_job_stderr(run, 0));
    run_on_gpus("ab", several_segments, "");
}

static void bounce(weft_comm_t *comm)
{
    const size_t bytes = 20 * TEST_GPU_SEGMENT - 1;
    uint8_t *mapping = test_gpu_map(20);
    if (test_rank() == 0)
        test_gpu_inject(TEST_GPU_NO_MEMORY);
    pass(comm, mapping, MIB, 1, false);
    test_gpu_inject(TEST_GPU_SOUND);
    pass(comm, mapping + 1, bytes, 2, false);
    test_gpu_counts_t counts = test_gpu_counts();
    CHECK_EQUAL(counts.bytes_to_host + counts.bytes_to_device, MIB);
    CHECK_EQUAL(counts.bytes_within, bytes);
}

void mappings_stay_on_the_gpus(void)
{
    test_run_t *run = run_on_gpus("aa", bounce, "WEFT_NET=shm");
    CHECK_CONTAINS(test_job_stderr(run, 0), "it has no IPC handle");
}

static void reuse_addresses(weft_comm_t *comm)
{
    for (uint64_t round = 0; round < 6; round++) {
        size_t bytes = round % 3 == 2 ? 4 * MIB : 2 * MIB;
        void *buffer = test_gpu_alloc(bytes);
        pass(comm, buffer, bytes, round, round % 2);
        test_gpu_free(buffer);
    }
}

void reused_addresses_give_new_data(void)
{
    test_run_t *run = run_on_gpus("aa", reuse_addresses, "");
    CHECK_THAT(!*test_job_stderr(run, 1), "%s", test_job_stderr(run, 1));
}

static void use_ipc(weft_comm_t *comm)
{
    uint8_t *buffer = test_gpu_alloc(4 * MIB);
    pass(comm, buffer, 0, 9, false);
    CHECK_EQUAL(test_gpu_counts().ipc_opens, 0);
    for (size_t i = 0; i < 3; i++)
        pass(comm, buffer + i * MIB, MIB, i, false);
    test_gpu_counts_t now = test_gpu_counts();
    CHECK_EQUAL(now.bytes_to_host + now.bytes_to_device, 0);
    CHECK_EQUAL(now.bytes_within, test_rank() ? 3 * MIB : 0);
    CHECK_EQUAL(now.ipc_opens, test_rank());
    test_barrier();
    test_gpu_free(buffer);
    /* With no call on either side, or the mapping would keep the memory in use. */
    AWAIT_COUNTS(counts.ipc_closes == counts.ipc_opens);
    test_barrier();
}

void ipc_is_used_and_cached(void)
{
    run_on_gpus("aa", use_ipc, "WEFT_NET=shm");
}

/* Memory that cannot be given back yet is no reason to expect better of the next message. */
static void refuse_ipc(weft_comm_t *comm)
{
    void *spare;
    const weft_opts_t *held = &WEFT_OPTS(.stream = test_stream_create());
    CHECK_OK(weft_mem_alloc(comm, MIB, &WEFT_OPTS(.memory = test_gpu_memory()), &spare));
    CHECK_OK(weft_recv(comm, NULL, 0, test_rank(), 9, NULL, held));
    CHECK_OK(weft_mem_free(comm, spare));
    test_gpu_inject(TEST_GPU_NO_IPC);
    void *buffer = test_gpu_alloc(MIB);
    pass(comm, buffer, MIB, 1, false);
    pass(comm, buffer, MIB, 2, true);
    CHECK_OK(weft_send(comm, NULL, 0, test_rank(), 9, NULL));
}

void refused_ipc_falls_back(void)
{
    test_run_t *run = run_on_gpus("aa", refuse_ipc, "WEFT_NET=shm");
    CHECK_CONTAINS(test_job_stderr(run, 1), "through host memory, which is much slower");
}

static void stage(weft_comm_t *comm)
{
    const size_t bytes = 48 * MIB;
    pass(comm, test_gpu_alloc(bytes), bytes, 1, false);
    test_gpu_counts_t counts = test_gpu_counts();
    CHECK_EQUAL(test_rank() ? counts.bytes_to_device : counts.bytes_to_host, bytes);
    CHECK_EQUAL(counts.ipc_opens, 0);
    CHECK_EQUAL(counts.pinned, 1);
    CHECK(test_rank() == 1 || counts.most_copies_queued > 1);
}

void staging_is_pipelined(void)
{
    run_on_gpus("aa", stage, "WEFT_NET=socket");
}
