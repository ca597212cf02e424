#include "device.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>

static void ignore_log(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
{
    (void)job, (void)level, (void)format;
}

static weft_status_t print_failure(weft_status_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    return status;
}

test_device_t test_device_open(void)
{
    static const weft_host_t host = {sizeof host, ignore_log, print_failure};
    static const weft_job_t job = {sizeof job, 0, 1};
    test_gpu_start(0);
    char path[64]; /* found from this program, since the build may have been moved */
    snprintf(path, sizeof path, "$ORIGIN/../../lib/weft/weft-device-%s.so", test_gpu_plugin());
    void *library = dlopen(path, RTLD_NOW);
    CHECK_THAT(library, "%s", dlerror());
    __typeof__(weft_plugin_entry) *entry = dlsym(library, "weft_plugin_entry");
    const weft_device_vtable_t *calls = entry(&host)[0]->vtable;

    test_device_t gpu;
    const weft_device_t *device;
    CHECK_OK(calls->open(&host, &job, &gpu.state));
    CHECK_OK(calls->device_at(gpu.state, 0, &device));
    CHECK_OK(calls->queue_open(device, &gpu.queue));
    CHECK_OK(gpu_kernels_load(&gpu.kernels, device));
    return gpu;
}

void test_device_wait(const test_device_t *gpu)
{
    const weft_device_vtable_t *calls = gpu->kernels.device->calls;
    uint64_t mark;
    weft_status_t status;
    CHECK_OK(calls->mark(gpu->queue, &mark));
    while ((status = calls->reached(gpu->queue, mark)) == WEFT_PENDING)
        sched_yield();
    CHECK_OK(status);
}

void test_device_close(const test_device_t *gpu)
{
    const weft_device_vtable_t *calls = gpu->kernels.device->calls;
    calls->queue_close(gpu->queue);
    calls->close(gpu->state);
}
