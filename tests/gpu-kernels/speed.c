/* For scripts/gpu-check: prints the speeds of the driver's own copies and of the reduction kernels,
 * in bytes a second, over arrays of TEST_BYTES. Not a test: it holds them to nothing. */
#include "launch.h"
#include "rig.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 5

typedef struct work {
    void *to;
    const void *from;
    const reduce_task_t *task; /* instead of a copy */
    bool singly;               /* waits for each copy, as a blocking transfer must */
} work_t;

static gpu_kernels_t kernels;
static void *stream;
static size_t bytes;

/* A sleep would count as the kernels' time. */
static void spin_for_queue(void)
{
    uint64_t mark;
    MUST(calls->mark(queue, &mark));
    while (calls->reached(queue, mark) == WEFT_PENDING)
        sched_yield();
    wait_for_mark(mark);
}

static double time_once(work_t work)
{
    uint64_t repeats = test_number("TEST_REPEATS", 20);
    double start = test_now();
    for (uint64_t i = 0; i < repeats; i++) {
        if (work.task)
            MUST(gpu_reduce(&kernels, queue, work.task));
        else
            test_stream_copy(stream, work.to, work.from, bytes);
        if (work.singly)
            test_stream_wait(stream);
    }
    if (work.task)
        spin_for_queue();
    else
        test_stream_wait(stream);
    return (test_now() - start) / (double)repeats;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(const char *name, double moved, work_t work)
{
    double seconds[ROUNDS];
    time_once(work);
    for (int round = 0; round < ROUNDS; round++)
        seconds[round] = time_once(work);
    qsort(seconds, ROUNDS, sizeof seconds[0], ascending);
    printf("speed %s %.0f\n", name, moved / seconds[ROUNDS / 2]);
}

/* Counts the bytes read and written. */
static void report_sum(const char *name, weft_type_t type, char *const *arrays, size_t skipped)
{
    size_t width = weft_type_size(type), offset = skipped * width;
    reduce_input_t inputs[2] = {{arrays[0] + offset}, {arrays[1] + offset}};
    reduce_task_t task = {type,   WEFT_SUM, arrays[2] + offset,      false,
                          inputs, 2,        bytes / width - skipped, 1};
    report(name, 3.0 * (double)(bytes - offset), (work_t){.task = &task});
}

static void measure(void)
{
    rig_start();
    MUST(gpu_kernels_load(&kernels, device));
    stream = test_stream_create();
    bytes = test_number("TEST_BYTES", 256 << 20);
    char *pinned = test_gpu_alloc_pinned(bytes), *arrays[3];
    for (size_t i = 0; i < TEST_COUNT(arrays); i++) {
        test_fill(pinned, bytes, i);
        arrays[i] = test_gpu_alloc(bytes);
        test_gpu_copy(arrays[i], pinned, bytes);
    }
    report("device_copy", (double)bytes, (work_t){arrays[2], arrays[0], .singly = true});
    report("device_copies", (double)bytes, (work_t){arrays[2], arrays[0]});
    report("host_to_device", (double)bytes, (work_t){arrays[2], pinned});
    report("device_to_host", (double)bytes, (work_t){pinned, arrays[0]});
    report_sum("float32", WEFT_FLOAT32, arrays, 0);
    report_sum("bfloat16", WEFT_BFLOAT16, arrays, 0);
    report_sum("float16", WEFT_FLOAT16, arrays, 0);
    report_sum("float32_shifted", WEFT_FLOAT32, arrays, 1);
    report_sum("bfloat16_shifted", WEFT_BFLOAT16, arrays, 1);
    for (size_t i = 0; i < TEST_COUNT(arrays); i++)
        test_gpu_free(arrays[i]);
    test_gpu_free_pinned(pinned);
    test_stream_destroy(stream);
    rig_close();
}

static const test_case_t cases[] = {{"measure", .job = {1, .main = measure}}};
TEST_MAIN(cases)
