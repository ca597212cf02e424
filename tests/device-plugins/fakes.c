/* The rules that other tests rely on the fakes to enforce. */
#include "calls.h"
#include "rig.h"
#include "sample.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static float pageable[2];

static void touch_device_memory(void)
{
    signal(SIGSEGV, SIG_DFL);
    *(volatile char *)test_gpu_alloc(100) = 1;
}

static void copy_pageable_memory(void)
{
    calls->copy(queue, pageable, test_gpu_alloc(100), sizeof pageable);
}

static void launch_on(float *memory)
{
    static const weft_device_code_t code = {sizeof code, SAMPLE_SOURCE};
    void *kernel;
    MUST(calls->kernel_load(device, &code, "square_and_add", &kernel));
    calls->launch(queue, kernel, 1, 1, &(sample_t){memory, memory, 0, 1}, sizeof(sample_t));
}

static void launch_on_pageable_memory(void)
{
    launch_on(pageable);
}

static void launch_on_another_devices_memory(void)
{
    test_gpu_start(1);
    launch_on(test_gpu_alloc(100));
}

static void check_dies(void (*misuse)(void), int signal)
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        rig_start();
        misuse();
        _exit(0);
    }
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == signal);
}

static void *allocate_in_global_mode(void *stream)
{
    void *memory;
    test_gpu_start(0);
    int (*allocate)(void **, size_t) = test_gpu_symbol(is_cuda() ? "cuMemAlloc_v2" : "hipMalloc");
    CHECK_EQUAL(allocate(&memory, 100), CODE_CAPTURE_FORBIDS);
    int (*end)(void *, void **) =
        test_gpu_symbol(is_cuda() ? "cuStreamEndCapture" : "hipStreamEndCapture");
    CHECK_EQUAL(end(stream, &memory), CODE_CAPTURE_INVALIDATED);
    return NULL;
}

void fake_punishes_misuse(void)
{
    require_fake();
    check_dies(touch_device_memory, SIGSEGV);
    check_dies(copy_pageable_memory, SIGABRT);
    check_dies(launch_on_pageable_memory, SIGABRT);
    check_dies(launch_on_another_devices_memory, SIGABRT);

    test_gpu_start(0);
    test_gpu_copy(pageable, test_gpu_alloc(100), sizeof pageable);
    CHECK(pageable[0] != 0);
    void *stream = test_stream_create();
    test_stream_begin_capture(stream);
    on_another_thread(allocate_in_global_mode, stream);
}
