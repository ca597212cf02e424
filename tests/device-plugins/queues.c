/* Copies, kernels, and the program's streams. */
#include "calls.h"
#include "rig.h"
#include "sample.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BYTES 4096
#define MARKS 100

static const weft_device_code_t sample_code = {sizeof sample_code, SAMPLE_SOURCE};

void marks_follow_the_copies(void)
{
    rig_start();
    char *in = test_gpu_alloc_pinned(MARKS * BYTES), *out = test_gpu_alloc_pinned(MARKS * BYTES);
    char *first = test_gpu_alloc(BYTES), *second = test_gpu_alloc(BYTES);
    MUST(calls->reached(queue, 0));
    MUST(calls->copy(queue, NULL, NULL, 0));
    for (uint64_t round = 0, mark = 0; round < 2; round++) {
        for (size_t i = 0; i < MARKS; i++) {
            test_fill(in + i * BYTES, BYTES, mark);
            MUST(calls->copy(queue, first, in + i * BYTES, BYTES));
            MUST(calls->copy(queue, second, first, BYTES));
            MUST(calls->copy(queue, out + i * BYTES, second, BYTES));
            MUST(calls->mark(queue, &mark));
            CHECK_EQUAL(mark, round * MARKS + i + 1);
        }
        for (size_t i = 0; i < MARKS; i++) {
            wait_for_mark(round * MARKS + i + 1);
            CHECK_FILLED(out + i * BYTES, BYTES, round * MARKS + i);
        }
    }
    rig_close();
}

static float run_sample(void *kernel, float *here, float *there, float in, float addend)
{
    here[0] = in;
    sample_t task = {there + 1, there, addend, 1};
    MUST(calls->launch(queue, kernel, 1, 64, &task, sizeof task));
    memset(&task, 0, sizeof task);
    finish_queue();
    return here[1];
}

void kernels_round_as_the_host(void)
{
    rig_start();
    void *kernel, *again, *there;
    MUST(calls->kernel_load(device, &sample_code, "square_and_add", &kernel));
    MUST(calls->kernel_load(device, &sample_code, "square_and_add", &again));
    CHECK(!test_gpu_is_fake() || test_gpu_counts().modules == 1);
    size_t page = (size_t)getpagesize();
    float *here = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    MUST(calls->pin(device, here, page, &there));
    CHECK(!describe(here).device);
    /* Fused, the first would keep 2^-24. The second is subnormal. */
    CHECK(run_sample(kernel, here, there, 1 + 0x1p-12F, -1) == 0x1p-11F);
    CHECK(run_sample(again, here, there, 0x1p-70F, 0) == 0x1p-140F);
    calls->unpin(device, here);
    rig_close();
}

void ptx_is_preferred(void)
{
    static const weft_device_code_t only_ptx = {
        sizeof only_ptx, "\n#error this is not compiled\n",
        ".version 6.0\n.target sm_52\n.address_size 64\n.visible .entry do_nothing() { ret; }\n"};
    static const weft_device_code_t too_new = {sizeof too_new, SAMPLE_SOURCE,
                                               ".version 99.0\n.target sm_52\n"};
    rig_start();
    void *kernel;
    CHECK_EQUAL(calls->kernel_load(device, &only_ptx, "do_nothing", &kernel) == WEFT_OK, is_cuda());
    setenv("FAKE_GPU_PTX", "0", 1);
    MUST(calls->kernel_load(device, &too_new, "square_and_add", &kernel));
    rig_close();
}

void bad_kernels_are_explained(void)
{
    static const weft_device_code_t broken = {sizeof broken, "\n#error broken\n"};
    rig_start();
    void *kernel;
    CHECK_FAILS(calls->kernel_load(device, &broken, "any", &kernel), WEFT_ERR_SYSTEM,
                "cannot compile");
    CHECK_CONTAINS(reason, "error: ");
    CHECK_FAILS(calls->kernel_load(device, &sample_code, "absent", &kernel), WEFT_ERR_SYSTEM,
                "ModuleGetFunction");
    MUST(calls->kernel_load(device, &sample_code, "square_and_add", &kernel));
    CHECK_FAILS(calls->launch(queue, kernel, 1, 4096, &(sample_t){0}, sizeof(sample_t)),
                WEFT_ERR_SYSTEM, "limits");
    rig_close();
}

static void hold_and_work(void *stream, void *kernel, uint32_t *words, float *pinned)
{
    void *memory = test_gpu_alloc(BYTES), *out = test_gpu_alloc_pinned(BYTES), *more, *other;
    words[0] = words[1] = 0;
    MUST(calls->stream_check(device, stream));
    MUST(calls->stream_write(device, stream, &words[0], 1));
    MUST(calls->stream_wait(device, stream, &words[1]));
    test_stream_copy(stream, out, memory, BYTES);
    MUST(calls->stream_write(device, stream, &words[0], 2));
    while (!__atomic_load_n(&words[0], __ATOMIC_ACQUIRE))
        test_pause();

    MUST(calls->allocate(device, BYTES, false, &more));
    MUST(calls->queue_open(device, &other));
    calls->queue_close(other);
    MUST(calls->kernel_load(device, &sample_code, "square_and_add", &kernel));
    CHECK(run_sample(kernel, pinned, pinned, 3, 1) == 10);
    test_fill(pinned, BYTES, 4);
    MUST(calls->copy(queue, memory, pinned, BYTES));
    MUST(calls->copy(queue, pinned, more, BYTES));
    finish_queue();
    CHECK(!test_stream_is_idle(stream) && __atomic_load_n(&words[0], __ATOMIC_ACQUIRE) == 1);

    __atomic_store_n(&words[1], 1U << 31, __ATOMIC_RELEASE);
    while (__atomic_load_n(&words[0], __ATOMIC_ACQUIRE) != 2)
        test_pause();
    CHECK_FILLED(out, BYTES, 4);
    calls->release(device, more, false);
}

void work_passes_a_held_stream(void)
{
    rig_start();
    if (device->cannot_hold)
        test_skip("%s", device->cannot_hold);
    void *kernel, *words, *pinned = test_gpu_alloc_pinned(BYTES);
    MUST(calls->kernel_load(device, &sample_code, "square_and_add", &kernel));
    MUST(calls->allocate(device, BYTES, true, &words));
    hold_and_work(WEFT_DEFAULT_STREAM, kernel, words, pinned);
    /* More streams than the device has hardware queues. */
    for (int i = 0; i < 9; i++)
        hold_and_work(test_stream_create(), kernel, words, pinned);
    calls->release(device, words, true);
    rig_close();
}

void low_priority_is_refused_on_hip(void)
{
    if (is_cuda())
        test_skip("only HIP shares queues by priority");
    rig_start();
    int (*create)(void **, unsigned, int) = test_gpu_symbol("hipStreamCreateWithPriority");
    void *low, *high;
    CHECK(!create(&low, STREAM_NON_BLOCKING, 1) && !create(&high, STREAM_NON_BLOCKING, -1));
    CHECK_FAILS(calls->stream_check(device, low), WEFT_ERR_UNSUPPORTED, "low priority");
    MUST(calls->stream_check(device, high));
    int (*destroy)(void *) = test_gpu_symbol("hipStreamDestroy");
    CHECK(!destroy(low) && !destroy(high));
    rig_close();
}

static void *make_unsafe_calls(void *allocations)
{
    void **made = allocations;
    MUST(calls->allocate(device, BYTES, false, &made[0]));
    MUST(calls->allocate(device, BYTES, true, &made[1]));
    MUST(calls->copy(queue, made[1], made[0], BYTES));
    finish_queue();
    return NULL;
}

void captures_survive(void)
{
    rig_start();
    void *stream = test_stream_create(), *made[4];
    test_stream_begin_capture(stream);
    CHECK_FAILS(calls->stream_check(device, stream), WEFT_ERR_UNSUPPORTED, "capturing a graph");
    on_another_thread(make_unsafe_calls, made);
    make_unsafe_calls(made + 2);
    test_stream_end_capture(stream);
    MUST(calls->stream_check(device, stream));

    int mode = CAPTURE_GLOBAL;
    ((int (*)(int *))test_gpu_symbol(is_cuda() ? "cuThreadExchangeStreamCaptureMode"
                                               : "hipThreadExchangeStreamCaptureMode"))(&mode);
    CHECK_EQUAL(mode, CAPTURE_GLOBAL);
    for (int i = 0; i < 4; i++)
        calls->release(device, made[i], i % 2);
    rig_close();
}
