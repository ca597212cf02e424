/* Collectives in device memory, against the reference that the host's are held to. */
#include "suite.h"

#include <stdio.h>

#define SMALL_CHUNKS "WEFT_GPU_CHUNK=32K"

static test_mirror_t on_device = {test_gpu_alloc, test_gpu_free, test_gpu_copy, NULL,
                                  test_stream_wait};
static const char *forced;

static void draw_calls(weft_comm_t *comm)
{
    test_mirror_t on_stream = on_device;
    on_stream.stream = test_stream_create();
    uint64_t state = test_number("TEST_SEED", 1) + (uint64_t)test_ranks(),
             own = (uint64_t)test_rank();
    for (uint64_t batch = 0; batch < test_number("TEST_BATCHES", 12); batch++) {
        trial_t *trials[2];
        for (int i = 0; i < 2; i++) {
            test_call_t call = test_call_random(&state, test_ranks(), 256 * KIB);
            call.mirror = test_random(&own) % 2 ? &on_stream : &on_device;
            trial_start(trials[i] = trial_prepare(comm, &call));
        }
        for (int i = 0; i < 2; i++)
            CHECK_OK(trial_wait(trials[i]));
        for (int i = 0; i < 2; i++)
            trial_free(trials[i]);
    }
}

void random_collectives(void)
{
    run_on_gpus("a", draw_calls, "");
    run_on_gpus("aa", draw_calls, "");
    run_on_gpus("aaa", draw_calls, SMALL_CHUNKS);
    run_on_gpus("abab", draw_calls, SMALL_CHUNKS);
}

static void try_forced(weft_comm_t *comm)
{
    uint64_t state = strlen(forced);
    bool ran = false;
    for (weft_collective_t collective = 1; collective < TEST_COLLECTIVES; collective++) {
        for (size_t count = 3; count < 30000; count *= 7001) {
            test_call_t call = test_call_random(&state, test_ranks(), 0);
            call.collective = collective;
            call.count = count;
            call.mirror = &on_device;
            CHECK_CALL(comm, &call);
            weft_record_t record = test_last_record(comm);
            if (strcmp(record.algorithm, forced) != 0)
                break;
            ran |= !strcmp(record.plugin, "gpu");
        }
    }
    CHECK_THAT(ran, "%s never ran, though it was forced", forced);
}

static void force_each(void *context, const weft_plugin_report_t *plugin)
{
    if (!strcmp(plugin->name, "gpu"))
        snprintf(context, KIB, "%s", plugin->algorithms);
}

void every_algorithm(void)
{
    char names[KIB] = "", settings[128], *rest = NULL;
    CHECK_OK(weft_inspect(NULL, &(weft_inspector_t){sizeof(weft_inspector_t), names, force_each}));
    CHECK(*names);
    for (char *name = strtok_r(names, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
        snprintf(settings, sizeof settings, SMALL_CHUNKS " WEFT_ALGORITHM=gpu/%s", forced = name);
        run_on_gpus("aba", try_forced, settings);
    }
}

static void reduce_every_way(weft_comm_t *comm)
{
    for (weft_type_t type = 0; type < TEST_TYPES; type++)
        for (weft_op_t op = 0; op < TEST_OPS; op++)
            if (test_op_is_valid(type, op))
                CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, 301, type, op,
                                                .seed = type + op, .values = TEST_VALUES_SPECIAL,
                                                .unaligned = TEST_SOME, .mirror = &on_device});
    CHECK(!test_gpu_is_fake() || test_gpu_counts().launches > 0);
}

void every_type_and_operator(void)
{
    run_on_gpus("aaa", reduce_every_way, "WEFT_ALGORITHM=ring");
}

static void fold_in_order(weft_comm_t *comm)
{
    CHECK_CALL(comm, &(test_call_t){WEFT_COLL_REDUCE, 100, WEFT_BFLOAT16, WEFT_AVG, 3,
                                    .values = TEST_VALUES_ROUGH, .in_place = TEST_EVERYBODY,
                                    .mirror = &on_device});
}

/* More than one launch takes. */
void reproducible_over_many_inputs(void)
{
    run_on_gpus("aaaaaaaaaaaaaaaaaa", fold_in_order, "WEFT_REPRODUCIBLE=1 WEFT_ALGORITHM=star");
}

static void mix_in_uneven_calls(weft_comm_t *comm)
{
    const weft_collective_t collectives[] = {WEFT_COLL_ALLTOALLV, WEFT_COLL_GATHERV,
                                             WEFT_COLL_SCATTERV};
    for (int seed = 0; seed < 18; seed++)
        CHECK_CALL(comm, &(test_call_t){collectives[seed % 3], seed % 2 ? 30 : 30000, WEFT_INT32,
                                        .root = seed / 3 % 3, .seed = (uint64_t)seed,
                                        .sparse = true, .in_place = TEST_SOME,
                                        .mirror = test_rank() == seed % 4 ? NULL : &on_device});

    /* Rank 2 has nothing to tell its kind of memory by. */
    size_t counts[3] = {0};
    uint8_t *buffer = test_rank() == 2 ? NULL : gpu_filled(MIB, (uint64_t)test_rank());
    if (buffer)
        counts[1 - test_rank()] = MIB;
    CHECK_OK(weft_alltoallv(comm, buffer, counts, NULL, buffer, counts, NULL, WEFT_UINT8, NULL));
    if (buffer)
        CHECK_GPU_FILLED(buffer, MIB, 1 - (uint64_t)test_rank());

    size_t more[3] = {0};
    if (buffer)
        more[1 - test_rank()] = test_rank() ? 9 : 10;
    weft_status_t status =
        weft_alltoallv(comm, buffer, more, NULL, buffer, more, NULL, WEFT_UINT8, NULL);
    CHECK_ERROR(status ? status : weft_barrier(comm, NULL), WEFT_ERR_MISMATCH, "counts differ");
}

void uneven_calls_mix_memory(void)
{
    run_on_gpus("aab", mix_in_uneven_calls, SMALL_CHUNKS);
}

static void mix_in_an_allreduce(weft_comm_t *comm)
{
    test_call_t call = {WEFT_COLL_ALLREDUCE, 8, WEFT_FLOAT32,
                        .mirror = test_rank() == 1 ? NULL : &on_device};
    CHECK_ERROR(test_call_run(comm, &call), WEFT_ERR_MISMATCH,
                "rank 1 (host a) called allreduce(count 8, float32, sum),", "sum, in GPU memory)",
                "all with GPU memory or none");
}

void mixed_memory_is_a_mismatch(void)
{
    run_on_gpus("aaa", mix_in_an_allreduce, "");
}

static void leave_one_out(weft_comm_t *world)
{
    test_call_t call = {WEFT_COLL_ALLREDUCE, 8, WEFT_FLOAT32, .mirror = &on_device};
    weft_comm_t *gpus;
    CHECK_OK(weft_comm_split(world, test_rank() == 2 ? WEFT_NO_COLOR : 0, 0, &gpus));
    if (gpus) {
        CHECK_ERROR(test_call_run(world, &call), WEFT_ERR_UNSUPPORTED,
                    "all its ranks need a device plugin");
        CHECK_CALL(gpus, &call);
    }
    CHECK_OK(weft_comm_destroy(gpus));
    CHECK_CALL(world, &(test_call_t){WEFT_COLL_ALLTOALLV, 8, WEFT_FLOAT32});
}

void ranks_without_a_gpu(void)
{
    run_on_gpus("aaa", leave_one_out, "2:WEFT_DEVICE=^cuda,hip");
}
