#include "rig.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const weft_device_vtable_t *calls;
void *state;
const weft_device_t *device;
void *queue;
_Thread_local char reason[1024];

static WEFT_PRINTF(2) weft_status_t fail(weft_status_t status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return status;
}

static void log_line(const weft_job_t *from, weft_log_level_t level, const char *format, ...)
{
    (void)from;
    CHECK_THAT(level != WEFT_LOG_WARN, "the plugin warns: %s", format);
}

static weft_host_t host = {.size = sizeof host, .log = log_line, .fail = fail};
static const weft_job_t *job = &(const weft_job_t){.size = sizeof *job, .ranks = 1};
static const weft_plugin_t *adopted;

void rig_adopt(const weft_plugin_t *plugin, const weft_host_t *core, const weft_job_t *core_job)
{
    adopted = plugin;
    host = *core;
    host.size = sizeof host;
    host.fail = fail;
    job = core_job;
}

bool is_vendors(void)
{
    return adopted;
}

static const weft_plugin_t *load_plugin(void)
{
    if (adopted)
        return adopted;
    char file[64], path[PATH_MAX];
    snprintf(file, sizeof file, "weft-device-%s.so", test_gpu_plugin());
    test_module_path(path, file);
    void *library = dlopen(path, RTLD_NOW);
    CHECK_THAT(library, "%s", dlerror());
    return ((__typeof__(weft_plugin_entry) *)dlsym(library, "weft_plugin_entry"))(&host)[0];
}

weft_status_t rig_probe(bool named)
{
    weft_probe_t probe = {.size = sizeof probe, .named = named};
    weft_status_t status = load_plugin()->probe(&host, job, &probe);
    CHECK(status != WEFT_OK || probe.score > 0);
    return status;
}

void rig_open(void)
{
    calls = load_plugin()->vtable;
    MUST(calls->open(&host, job, &state));
}

void rig_start(void)
{
    rig_open();
    test_gpu_start(0);
    MUST(calls->device_at(state, 0, &device));
    MUST(calls->queue_open(device, &queue));
}

void rig_close(void)
{
    if (queue)
        calls->queue_close(queue);
    calls->close(state);
    queue = NULL;
    if (!test_gpu_is_fake())
        return;
    test_gpu_counts_t left = test_gpu_counts();
    CHECK_EQUAL(left.allocations + left.pinned + left.streams + left.events + left.modules, 0);
    CHECK_EQUAL(left.ipc_opens, left.ipc_closes);
}

bool is_cuda(void)
{
    return test_gpu_memory() == WEFT_MEMORY_CUDA;
}

void require_fake(void)
{
    if (!test_gpu_is_fake())
        test_skip("this needs a fake driver");
}

weft_allocation_t describe(const void *address)
{
    weft_allocation_t allocation = {.size = sizeof allocation};
    MUST(calls->describe(state, address, &allocation));
    return allocation;
}

void wait_for_mark(uint64_t mark)
{
    weft_status_t status;
    while ((status = calls->reached(queue, mark)) == WEFT_PENDING)
        test_pause();
    MUST(status);
}

void finish_queue(void)
{
    uint64_t mark;
    MUST(calls->mark(queue, &mark));
    wait_for_mark(mark);
}

void fill_device(void *to, size_t bytes, uint64_t seed)
{
    void *copy = test_malloc(bytes);
    test_fill(copy, bytes, seed);
    test_gpu_copy(to, copy, bytes);
    free(copy);
}

void check_device(const void *from, size_t bytes, uint64_t seed)
{
    void *copy = test_malloc(bytes);
    test_gpu_copy(copy, from, bytes);
    CHECK_FILLED(copy, bytes, seed);
    free(copy);
}

void on_another_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, function, argument), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
}
