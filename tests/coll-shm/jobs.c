/* The shm collective plugin in real jobs. */
#include "trial.h"

#include <stdlib.h>
#include <string.h>

#define KIB ((size_t)1024)
#define ONESHOT "WEFT_ALGORITHM=shm/oneshot"
#define TWOSHOT "WEFT_ALGORITHM=shm/twoshot"

static bool forces_twoshot(void)
{
    const char *algorithm = getenv("WEFT_ALGORITHM");
    return algorithm && strstr(algorithm, "twoshot");
}

static bool applies(weft_collective_t collective)
{
    return !forces_twoshot() || collective == WEFT_COLL_REDUCE || collective == WEFT_COLL_ALLREDUCE;
}

static void check_on_shm(weft_comm_t *comm, const test_call_t *call)
{
    CHECK_CALL(comm, call);
    weft_record_t record = test_last_record(comm);
    CHECK_CONTAINS(record.plugin, "shm");
    CHECK_CONTAINS(record.algorithm, forces_twoshot() ? "twoshot" : "oneshot");
}

static void run_random_calls(weft_comm_t *comm, int calls, size_t max_bytes, bool one_is_slow)
{
    int ranks = weft_comm_size(comm);
    uint64_t state = (uint64_t)ranks;
    while (calls > 0) {
        test_call_t call = test_call_random(&state, ranks, max_bytes);
        if (!applies(call.collective))
            continue;
        /* Long enough for the others to fall asleep. */
        if (one_is_slow && weft_comm_rank(comm) == calls % ranks)
            test_sleep(0.004);
        if (call.values == TEST_VALUES_EXACT && calls % 2)
            call.values = TEST_VALUES_ROUGH;
        check_on_shm(comm, &call);
        calls--;
    }
}

static void random_calls(weft_comm_t *comm)
{
    run_random_calls(comm, TEST_SANITIZED ? 60 : 300, 96 * KIB, false);
}

static void a_slow_rank(weft_comm_t *comm)
{
    run_random_calls(comm, 60, 96 * KIB, true);
}

static void many_ranks(weft_comm_t *comm)
{
    run_random_calls(comm, 30, 6 * KIB, false);
}

/* Around the cell's payload, the shortest loans, and each length of piece. */
static void boundaries(weft_comm_t *comm)
{
    static const size_t edges[] = {28, 56, 256, KIB, 16 * KIB, 32 * KIB, 128 * KIB, 256 * KIB};
    test_call_t call = {
        .type = WEFT_INT32, .root = 1, .in_place = TEST_SOME, .scattered = TEST_SOME};
    for (call.collective = 0; call.collective < TEST_COLLECTIVES; call.collective++) {
        for (size_t i = 0; applies(call.collective) && i < 2 * TEST_COUNT(edges); i++) {
            size_t slices = forces_twoshot() ? (size_t)weft_comm_size(comm) : 1;
            call.count = edges[i / 2] / 4 * (i < 4 ? 1 : slices) + i % 2;
            call.weft_memory = ++call.seed % 3;
            check_on_shm(comm, &call);
        }
    }
}

/* Several laps of the ring, and several of the long pieces that lent buffers move in. */
static void long_messages(weft_comm_t *comm)
{
    static const weft_collective_t collectives[] = {WEFT_COLL_ALLREDUCE, WEFT_COLL_BROADCAST,
                                                    WEFT_COLL_ALLTOALLV};
    for (size_t i = 0; i < 2 * TEST_COUNT(collectives); i++)
        if (applies(collectives[i / 2]))
            check_on_shm(comm, &(test_call_t){collectives[i / 2], 1100 * KIB + 3, WEFT_INT64,
                                              .seed = i, .weft_memory = i % 2});
}

/* Ranks that share cores stream results from a smaller size on, which this is above. */
static void streamed_results(weft_comm_t *comm)
{
    test_call_t call = {.count = 220 * KIB + 3, WEFT_INT64, .root = 1, .in_place = TEST_SOME};
    for (call.collective = 0; call.collective < TEST_COLLECTIVES; call.collective++) {
        call.weft_memory = ++call.seed % 3;
        if (applies(call.collective))
            check_on_shm(comm, &call);
    }
}

static void is_picked_at_every_size(weft_comm_t *comm)
{
    static const weft_collective_t collectives[] = {WEFT_COLL_ALLREDUCE, WEFT_COLL_ALLGATHER,
                                                    WEFT_COLL_REDUCE_SCATTER, WEFT_COLL_ALLTOALL};
    for (size_t i = 0; i < TEST_COUNT(collectives); i++) {
        for (size_t count = 1; count <= 256 * KIB; count *= 8) {
            CHECK_CALL(comm, &(test_call_t){collectives[i], count, WEFT_INT32});
            CHECK_CONTAINS(test_last_record(comm).plugin, "shm");
        }
    }
}

static void a_root_runs_ahead(weft_comm_t *comm)
{
    enum {
        CALLS = 300,
        AHEAD = 20,
        ROOT_IS_AHEAD = 0
    };
    if (test_rank() != 0)
        test_flag_wait(ROOT_IS_AHEAD, 1);
    for (uint64_t i = 0; i < CALLS; i++) {
        check_on_shm(comm, &(test_call_t){WEFT_COLL_BROADCAST, 1 + i * 37 % 900, .seed = i});
        if (i == AHEAD && test_rank() == 0)
            test_flag_raise(ROOT_IS_AHEAD);
    }
}

static void differing_lengths(weft_comm_t *comm)
{
    char send[8] = {0}, recv[8];
    size_t sent[] = {3, 3}, expected[] = {3, test_rank() == 0 ? 4 : 3};
    weft_status_t status =
        weft_alltoallv(comm, send, sent, NULL, recv, expected, NULL, WEFT_UINT8, NULL);
    if (test_rank() == 1 && status == WEFT_OK)
        status = weft_barrier(comm, NULL);
    CHECK_STATUS(status, WEFT_ERR_MISMATCH);
}

static void differing_counts(weft_comm_t *comm)
{
    test_call_t call = {WEFT_COLL_ALLREDUCE, test_rank() == 1 ? 0 : 5000, WEFT_FLOAT32};
    CHECK_ERROR(test_call_run(comm, &call), WEFT_ERR_MISMATCH, "rank 1");
}

static void is_not_used(weft_comm_t *comm)
{
    CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, 100, WEFT_FLOAT32});
    CHECK(strcmp(test_last_record(comm).plugin, "shm") != 0);
}

static const test_case_t cases[] = {
    {"oneshot_1_rank", .job = {1, random_calls, .settings = ONESHOT}},
    {"oneshot_2_ranks", .job = {2, random_calls, .settings = ONESHOT}},
    {"oneshot_5_ranks", .job = {5, random_calls, .settings = ONESHOT}},
    {"oneshot_boundaries", .job = {2, boundaries, .settings = ONESHOT}},
    {"oneshot_boundaries_3_ranks", .job = {3, boundaries, .settings = ONESHOT}},
    {"oneshot_long", .job = {2, long_messages, .settings = ONESHOT}},
    {"oneshot_slow_rank", .job = {3, a_slow_rank, .settings = ONESHOT}},
    {"oneshot_many_ranks", .job = {33, many_ranks, .settings = ONESHOT}, .flags = TEST_HEAVY},
    {"twoshot_1_rank", .job = {1, random_calls, .settings = TWOSHOT}},
    {"twoshot_2_ranks", .job = {2, random_calls, .settings = TWOSHOT}},
    {"twoshot_5_ranks", .job = {5, random_calls, .settings = TWOSHOT}},
    {"twoshot_boundaries", .job = {2, boundaries, .settings = TWOSHOT}},
    {"twoshot_boundaries_3_ranks", .job = {3, boundaries, .settings = TWOSHOT}},
    {"twoshot_long", .job = {2, long_messages, .settings = TWOSHOT}},
    {"twoshot_slow_rank", .job = {3, a_slow_rank, .settings = TWOSHOT}},
    {"oneshot_streamed", .job = {5, streamed_results, .settings = ONESHOT}},
    {"twoshot_streamed", .job = {5, streamed_results, .settings = TWOSHOT}},
    {"is_picked_at_every_size", .job = {2, is_picked_at_every_size}},
    {"a_root_runs_ahead", .job = {3, a_root_runs_ahead, .settings = ONESHOT}},
    {"differing_lengths", .job = {2, differing_lengths, .settings = ONESHOT}},
    {"differing_counts", .job = {3, differing_counts, .settings = TWOSHOT}},
    {"not_across_hosts", .job = {4, is_not_used, .hosts = "aabb"}},
    {"not_without_net_shm", .job = {2, is_not_used, .settings = "WEFT_NET=socket"}},
};

TEST_MAIN(cases)
