/* Finding the driver and its devices, and leaving the program's use of them alone. */
#include "calls.h"
#include "hip_calls.h"
#include "rig.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_driver(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size, (void)context;
    return strstr(object->dlpi_name, "libcuda.so") || strstr(object->dlpi_name, "libamdhip64");
}

static void check_all_is_host(void)
{
    int word = 0;
    CHECK(!describe(&word).device);
    CHECK(!describe(NULL).device);
    CHECK(!calls->device_current(state));
}

void host_programs_meet_no_driver(void)
{
    const char *node = is_cuda() ? "/dev/nvidiactl" : "/dev/kfd";
    if (is_vendors())
        rig_probe(false);
    else if (access(node, F_OK) == 0 || (is_cuda() && access("/dev/dxg", F_OK) == 0))
        MUST(rig_probe(false));
    else
        CHECK_FAILS(rig_probe(false), WEFT_ERR_UNSUPPORTED, node);
    MUST(rig_probe(true));
    rig_open();
    check_all_is_host();
    calls->close(state);
    CHECK(!dl_iterate_phdr(is_driver, NULL));
}

static bool has_started(void)
{
    int answer;
    if (is_cuda())
        return ((int (*)(int *))test_gpu_symbol("cuDeviceGetCount"))(&answer) == 0;
    return ((int (*)(int, void *))test_gpu_symbol("hsa_system_get_info"))(HSA_INFO_MAJOR,
                                                                          &answer) == 0;
}

void driver_is_noticed_late(void)
{
    rig_open();
    check_all_is_host();
    test_gpu_load();
    MUST(rig_probe(false));
    check_all_is_host();
    CHECK(!has_started());
    test_gpu_start(0);
    void *memory = test_gpu_alloc(100);
    CHECK_EQUAL(describe(memory).memory, test_gpu_memory());
    CHECK(describe(memory).device == calls->device_current(state));
    rig_close();
}

void absent_gpu_is_explained(void)
{
    setenv("FAKE_GPU_PRESENT", "0", 1);
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
    setenv("HIP_VISIBLE_DEVICES", "-1", 1);
    rig_open();
    test_gpu_load();
    CHECK_FAILS(calls->device_at(state, 0, &device), WEFT_ERR_UNSUPPORTED, "found no usable GPU");
    check_all_is_host();
    rig_close();
}

void devices_are_listed(void)
{
    rig_open();
    int count = test_gpu_count();
    if (!count)
        test_skip("there is no GPU");
    for (int i = 0; i < count; i++) {
        const weft_device_t *again;
        MUST(calls->device_at(state, i, &device));
        MUST(calls->device_at(state, i, &again));
        CHECK(again == device && device->calls == calls && device->index == i && *device->name);
        CHECK_EQUAL(device->memory, test_gpu_memory());
        if (*device->pci_address || !is_vendors())
            CHECK_EQUAL(strspn(device->pci_address, "0123456789abcdef:."), strlen("0000:3b:00.0"));
        unsigned flags;
        int active = 0;
        if (is_cuda())
            ((int (*)(int, unsigned *, int *))test_gpu_symbol("cuDevicePrimaryCtxGetState"))(
                i, &flags, &active);
        CHECK(!active);
    }
    CHECK_FAILS(calls->device_at(state, 1000, &device), WEFT_ERR_UNSUPPORTED, "device 1000");
    CHECK_FAILS(calls->device_at(state, -1, &device), WEFT_ERR_UNSUPPORTED, "device -1");
    rig_close();
}

static void *copy_without_a_device(void *memory)
{
    CHECK(!calls->device_current(state));
    CHECK(describe(memory).device == device);
    MUST(calls->copy(queue, (char *)memory + 100, memory, 100));
    finish_queue();
    return NULL;
}

void thread_keeps_its_device(void)
{
    rig_start();
    char *memory = test_gpu_alloc(200);
    fill_device(memory, 100, 1);
    on_another_thread(copy_without_a_device, memory);
    check_device(memory + 100, 100, 1);

    test_gpu_start(1);
    void *base;
    MUST(calls->allocate(device, 100, false, &base));
    CHECK_EQUAL(describe(base).device->index, 0);
    calls->release(device, base, false);
    CHECK_EQUAL(calls->device_current(state)->index, 1);
    CHECK_EQUAL(describe(test_gpu_alloc(100)).device->index, 1);
    rig_close();
}

void own_context_is_used(void)
{
    if (!is_cuda())
        test_skip("only CUDA has contexts");
    rig_start();
    void *context, *memory;
    CHECK_EQUAL(
        ((int (*)(void **, unsigned, int))test_gpu_symbol("cuCtxCreate_v2"))(&context, 0, 0), 0);
    CHECK_EQUAL(((int (*)(void **, size_t))test_gpu_symbol("cuMemAlloc_v2"))(&memory, 100), 0);
    const weft_device_t *own = describe(memory).device;
    CHECK(own != device && own->index == 0 && own == calls->device_current(state));
    void *base;
    MUST(calls->allocate(own, 100, false, &base));
    CHECK(describe(base).device == own);
    calls->release(own, base, false);
    CHECK(describe(test_gpu_alloc(100)).device == device);
    CHECK_EQUAL(((int (*)(void *))test_gpu_symbol("cuMemFree_v2"))(memory), 0);
    rig_close();
}

void last_error_stays_the_programs(void)
{
    if (is_cuda())
        test_skip("CUDA's driver keeps no last error");
    rig_open();
    test_gpu_start(0);
    int (*last_error)(void) = test_gpu_symbol("hipGetLastError");
    void *memory = test_gpu_alloc(100);
    for (int pending = 1; pending >= 0; pending--) {
        if (pending)
            CHECK_EQUAL(((int (*)(int))test_gpu_symbol("hipSetDevice"))(1000), CODE_INVALID_DEVICE);
        CHECK((device = calls->device_current(state)));
        CHECK(describe(memory).device == device);
        CHECK(!describe(&memory).device);
        CHECK_EQUAL(last_error(), pending ? CODE_INVALID_DEVICE : 0);
    }
    CHECK_STATUS(calls->allocate(device, (size_t)1 << 50, false, &memory), WEFT_ERR_NO_MEMORY);
    CHECK_EQUAL(last_error(), 0);
    rig_close();
}

void shared_queues_forbid_holding(void)
{
    const char *variable = is_cuda() ? "CUDA_DEVICE_MAX_CONNECTIONS" : "GPU_FORCE_BLIT_COPY_SIZE";
    setenv(variable, is_cuda() ? "1" : "0", 1);
    rig_start();
    CHECK_CONTAINS(device->cannot_hold, variable);
    if (test_gpu_is_fake()) {
        uint32_t *words = test_gpu_alloc_pinned(3 * sizeof *words);
        void *stream = test_stream_create(), *memory = test_gpu_alloc(sizeof *words);
        uint64_t mark;
        words[0] = 0;
        test_stream_stall(stream, &words[0]);
        test_stream_copy(stream, &words[1], memory, sizeof *words);
        MUST(calls->copy(queue, &words[2], memory, sizeof *words));
        MUST(calls->mark(queue, &mark));
        test_sleep(0.02);
        CHECK_STATUS(calls->reached(queue, mark), WEFT_PENDING);
        __atomic_store_n(&words[0], 1, __ATOMIC_RELEASE);
        wait_for_mark(mark);
    }
    rig_close();
}

void failures_are_explained(void)
{
    rig_start();
    void *memory = test_gpu_alloc(100), *base;
    CHECK_FAILS(calls->allocate(device, (size_t)1 << 50, false, &base), WEFT_ERR_NO_MEMORY,
                "out of memory");
    CHECK_CONTAINS(reason, is_cuda() ? "cuMemAlloc" : "hipMalloc");
    CHECK_FAILS(calls->reached(queue, 1), WEFT_ERR_INVALID, "no mark 1");
    if (test_gpu_is_fake()) {
        uint64_t before = test_gpu_counts().allocations;
        test_gpu_inject(TEST_GPU_NO_STREAMS);
        CHECK_FAILS(calls->allocate(device, 1, false, &base), WEFT_ERR_NO_MEMORY, "out of memory");
        test_gpu_inject(TEST_GPU_SOUND);
        CHECK_EQUAL(test_gpu_counts().allocations, before);
        CHECK_FAILS(calls->copy(queue, memory, (char *)memory + 60, 50), WEFT_ERR_SYSTEM,
                    "must lie within");
        uint64_t mark;
        MUST(calls->mark(queue, &mark));
        test_gpu_inject(TEST_GPU_BROKEN);
        CHECK_FAILS(calls->reached(queue, mark), WEFT_ERR_SYSTEM, "illegal memory access");
        CHECK_FAILS(calls->copy(queue, memory, memory, 1), WEFT_ERR_SYSTEM, "until it restarts");
        /* The others after which cuda.h says to start the process again. HIP has the first. */
        static const char *const codes[] = {"702", "226", "721", "810", "911"};
        for (size_t i = 0; i < TEST_COUNT(codes); i++) {
            CHECK(!setenv("FAKE_GPU_BROKEN_CODE", codes[i], 1));
            CHECK_FAILS(calls->copy(queue, memory, memory, 1), WEFT_ERR_SYSTEM,
                        is_cuda() || i == 0 ? "until it restarts" : "must lie within");
        }
        test_gpu_inject(TEST_GPU_SOUND);
        wait_for_mark(mark);
    }
    rig_close();
}
