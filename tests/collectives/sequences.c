/* Sequences of collectives, with the algorithms that the tuner picks. */
#include "cases.h"
#include "reference.h"

#include <stdlib.h>
#include <string.h>

#define MOST_PENDING 4
#define MIB ((size_t)1 << 20)

static bool reproducible;

/* Calls are started in batches and waited for in an order that differs by rank. */
static void run_batch(weft_comm_t *comm, uint64_t *state, size_t max_bytes)
{
    trial_t *trials[MOST_PENDING];
    int count = 1 + (int)(test_random(state) % MOST_PENDING);
    for (int i = 0; i < count; i++) {
        test_call_t call = test_call_random(state, test_ranks(), max_bytes);
        call.values = reproducible ? TEST_VALUES_ROUGH : call.values;
        trials[i] = trial_prepare(comm, &call);
        trial_start(trials[i]);
    }
    for (int i = 0; i < count; i++) {
        trial_t *trial = trials[(i + test_rank()) % count];
        weft_status_t status = trial_wait(trial);
        CHECK_THAT(status == WEFT_OK, "%s gave %s", trial_describe(trial),
                   weft_status_name(status));
    }
    for (int i = 0; i < count; i++)
        trial_free(trials[i]);
}

/* All ranks must draw the same sequence, and each job another. */
static uint64_t job_seed;

static void random_sequence(weft_comm_t *comm)
{
    uint64_t state = job_seed, batches = test_number("TEST_BATCHES", TEST_SANITIZED ? 16 : 48);
    for (uint64_t batch = 0; batch < batches; batch++)
        run_batch(comm, &state, batch % 8 == 7 ? 4 * MIB / (size_t)test_ranks() : MIB / 32);
}

static void run_sequences(const char *layouts, const char *settings)
{
    job_seed = test_number("TEST_SEED", 1);
    for (const char *at = settings; *at; at++)
        job_seed = reference_hash(job_seed, (uint64_t)*at, 0);
    char *copy = strdup(layouts), *rest = NULL;
    for (char *hosts = strtok_r(copy, " ", &rest); hosts; hosts = strtok_r(NULL, " ", &rest)) {
        for (const char *at = hosts; *at; at++)
            job_seed = reference_hash(job_seed, (uint64_t)*at, 1);
        run_on_hosts(hosts, random_sequence, settings);
    }
    free(copy);
}

#define ONE_TO_NINE "a aa aaa aaaa aaaaa aaaaaa aaaaaaa aaaaaaaa aaaaaaaaa"

void random_on_shm(void)
{
    run_sequences(ONE_TO_NINE, "WEFT_NET=shm");
}

void random_on_socket(void)
{
    run_sequences(ONE_TO_NINE, "WEFT_NET=socket");
}

void random_on_even_hosts(void)
{
    run_sequences("ab abc aabb abcde aabbcc aaaabbbb aaabbbccc", "");
}

void random_on_uneven_hosts(void)
{
    run_sequences("aab abbb aabbc aaaabc abbbbcc aaaaabbb abbcccddd", "");
}

void random_on_interleaved_hosts(void)
{
    run_sequences("aba abab abcab abcabc abbacba abababab cabbacaca", "");
}

void random_with_progress_thread(void)
{
    run_sequences("aa aaaaa abab", "WEFT_PROGRESS_THREAD=1");
}

void random_reproducible(void)
{
    reproducible = true;
    run_sequences("aaa aaaaaaaa abcde aabb abbacba", "WEFT_REPRODUCIBLE=1");
}

static void reduce_every_way(weft_comm_t *comm)
{
    for (weft_type_t type = 0; type < TEST_TYPES; type++)
        for (weft_op_t op = 0; op < TEST_OPS; op++)
            for (size_t count = 67; count < 5000 && test_op_is_valid(type, op); count *= 61)
                CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, count, type, op, .seed = count,
                                                .unaligned = TEST_SOME});
}

void every_type_and_operator(void)
{
    run_on_hosts("a", reduce_every_way, "");
    run_on_hosts("aaa", reduce_every_way, "");
    run_on_hosts("abab", reduce_every_way, "");
}

static void arrive_late_in_turn(weft_comm_t *comm)
{
    for (int late = 0; late < test_ranks(); late++) {
        if (late == test_rank())
            test_sleep(0.01);
        test_flag_raise(late);
        CHECK_OK(weft_barrier(comm, NULL));
        CHECK_EQUAL(test_flag_count(late), test_ranks());
    }
}

void barrier_holds_everyone(void)
{
    run_everywhere(arrive_late_in_turn, "");
}

/* In place and in bfloat16, which is when an algorithm is most tempted to keep a copy. */
static void run_large_calls(weft_comm_t *comm)
{
    static const struct {
        weft_collective_t collective;
        size_t blocks;
    } calls[] = {{WEFT_COLL_REDUCE, 1},         {WEFT_COLL_ALLREDUCE, 1}, {WEFT_COLL_GATHER, 4},
                 {WEFT_COLL_REDUCE_SCATTER, 4}, {WEFT_COLL_SCATTER, 4},   {WEFT_COLL_ALLTOALL, 4},
                 {WEFT_COLL_ALLTOALLV, 3},      {WEFT_COLL_ALLGATHER, 4}};
    const size_t bytes = 160 * MIB, allowed = 32 * MIB;
    for (size_t i = 0; i < TEST_COUNT(calls); i++) {
        trial_t *trial =
            trial_prepare(comm, &(test_call_t){calls[i].collective, bytes / 2 / calls[i].blocks,
                                               WEFT_BFLOAT16, .in_place = TEST_EVERYBODY});
        test_reset_peak_resident();
        size_t before = test_resident_bytes();
        trial_start(trial);
        size_t peak = test_peak_resident_bytes();
        CHECK_OK(trial_wait(trial));
        CHECK_THAT(peak < before + allowed, "%s took %zu MiB more through %s/%s",
                   trial_describe(trial), (peak - before) / MIB, test_last_record(comm).plugin,
                   test_last_record(comm).algorithm);
        trial_free(trial);
    }
}

void scratch_is_bounded(void)
{
    test_require_memory(2048 * MIB);
    run_on_hosts("aaaa", run_large_calls, "");
    run_on_hosts("aaaa", run_large_calls, "WEFT_NET=socket");
    run_on_hosts("aabb", run_large_calls, "WEFT_ALGORITHM=hier/*");
}
