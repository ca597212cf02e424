#include "cuda_calls.h"
#include "fake.h"
#include "hip_calls.h"
#include "program_calls.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEVICES 16

typedef struct choice {
    const char *name, *plugin;
    const char *libraries[5]; /* the first that loads */
    const char *compiler;     /* a fake one, loaded beside the driver */
} choice_t;

static const choice_t choices[] = {
    {"fake-cuda", "cuda", {FAKE_FOLDER "/cuda/libcuda.so.1"}, FAKE_FOLDER "/cuda/libnvrtc.so.13"},
    {"fake-hip5", "hip", {FAKE_FOLDER "/hip5/libamdhip64.so.5"}},
    {"fake-hip6",
     "hip",
     {FAKE_FOLDER "/hip6/libamdhip64.so.6"},
     FAKE_FOLDER "/hip6/libhiprtc.so.6"},
    {"cuda", "cuda", {"libcuda.so.1"}},
    {"hip", "hip", {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"}},
};

static void *library;
static bool is_cuda;
static driver_calls_t driver;
static program_calls_t program;
static struct {
    CUDA_CALLS(AS_OWN_POINTER)
} cuda;
static struct {
    HIP_CALLS(AS_OWN_POINTER)
} hip;
static __typeof__(fake_gpu_act_as_program) *act_as_program;

static void *contexts[MAX_DEVICES], *copy_streams[MAX_DEVICES];
/* A thread that has not chosen a device works on the one that was chosen last. */
static atomic_int last_device;
static _Thread_local int thread_device = -1;
static _Thread_local int outer_device, outer_capture_mode;

static const choice_t *choice(void)
{
    const char *name = getenv("TEST_GPU");
    for (size_t i = 0; i < TEST_COUNT(choices); i++)
        if (!name || !*name || strcmp(name, choices[i].name) == 0)
            return &choices[i];
    FAIL("TEST_GPU is \"%s\", not fake-cuda, fake-hip5, fake-hip6, cuda or hip", name);
}

const char *test_gpu_plugin(void)
{
    return choice()->plugin;
}

weft_memory_t test_gpu_memory(void)
{
    return strcmp(test_gpu_plugin(), "cuda") == 0 ? WEFT_MEMORY_CUDA : WEFT_MEMORY_HIP;
}

bool test_gpu_is_fake(void)
{
    return strcmp(choice()->name, choice()->plugin) != 0;
}

void *test_gpu_symbol(const char *name)
{
    CHECK_THAT(library, "test_gpu_start has not been called");
    void *symbol = dlsym(library, name);
    CHECK_THAT(symbol, "the driver lacks %s", name);
    return symbol;
}

static void bind_all(void *table, const char *const *names)
{
    for (size_t i = 0; names[i]; i++) {
        void *symbol = test_gpu_symbol(names[i]);
        memcpy((void **)table + i, &symbol, sizeof symbol);
    }
}

#define BIND(table, list, as) bind_all(&(table), (const char *const[]){list(as) NULL})

void test_gpu_load(void)
{
    if (library)
        return;
    /* Without it, the hip plugin holds no stream. */
    setenv("GPU_FORCE_BLIT_COPY_SIZE", "1073741824", 0);
    for (const char *const *name = choice()->libraries; !library && *name; name++)
        library = dlopen(*name, RTLD_NOW);
    if (!library && !test_gpu_is_fake())
        test_skip("there is no %s driver: %s", test_gpu_plugin(), dlerror());
    CHECK_THAT(library && (!choice()->compiler || dlopen(choice()->compiler, RTLD_NOW)), "%s",
               dlerror());
    is_cuda = test_gpu_memory() == WEFT_MEMORY_CUDA;
    if (is_cuda) {
        BIND(driver, DRIVER_CALLS, AS_CUDA_NAME);
        BIND(program, PROGRAM_CALLS, AS_CUDA_NAME);
        BIND(cuda, CUDA_CALLS, AS_OWN_NAME);
    } else {
        BIND(driver, DRIVER_CALLS, AS_HIP_NAME);
        BIND(program, PROGRAM_CALLS, AS_HIP_NAME);
        BIND(hip, HIP_CALLS, AS_OWN_NAME);
    }
    if (test_gpu_is_fake())
        act_as_program = test_gpu_symbol("fake_gpu_act_as_program");
}

#define MUST(call) CHECK_EQUAL(call, 0)
/* Makes the call as the program, on its device. */
#define DO(call) (enter(), MUST(call), leave())

static int device(void)
{
    return thread_device >= 0 ? thread_device : last_device;
}

static void enter(void)
{
    CHECK_THAT(copy_streams[device()] || thread_device >= 0, "test_gpu_start has not been called");
    if (act_as_program)
        act_as_program(true);
    if (is_cuda) {
        MUST(cuda.cuCtxPushCurrent_v2(contexts[device()]));
    } else {
        MUST(hip.hipGetDevice(&outer_device));
        MUST(hip.hipSetDevice(device()));
    }
    outer_capture_mode = CAPTURE_RELAXED;
    MUST(driver.swap_capture_mode(&outer_capture_mode));
}

static void leave(void)
{
    void *context;
    MUST(driver.swap_capture_mode(&outer_capture_mode));
    MUST(is_cuda ? cuda.cuCtxPopCurrent_v2(&context) : hip.hipSetDevice(outer_device));
    if (act_as_program)
        act_as_program(false);
}

int test_gpu_count(void)
{
    test_gpu_load();
    int count = 0;
    if (driver.init(0) || driver.device_count(&count))
        return 0;
    return count < MAX_DEVICES ? count : MAX_DEVICES;
}

void test_gpu_start(int index)
{
    if (index >= test_gpu_count())
        test_skip("there is no %s device %d", test_gpu_plugin(), index);
    if (is_cuda) {
        void *previous;
        if (thread_device >= 0)
            MUST(cuda.cuCtxPopCurrent_v2(&previous));
        if (!contexts[index])
            MUST(cuda.cuDevicePrimaryCtxRetain(&contexts[index], index));
        MUST(cuda.cuCtxPushCurrent_v2(contexts[index]));
    } else {
        MUST(hip.hipSetDevice(index));
    }
    last_device = thread_device = index;
    if (copy_streams[index])
        return;
    /* On HIP this priority keeps it off the hardware queues of the test's other streams. */
    int least, greatest;
    DO(driver.priority_range(&least, &greatest));
    DO(driver.stream_create(&copy_streams[index], STREAM_NON_BLOCKING, greatest));
}

/* ---- Memory ---- */

void *test_gpu_alloc(size_t bytes)
{
    void *base = NULL;
    if (bytes)
        DO(driver.allocate(&base, bytes));
    return base;
}

void *test_gpu_alloc_managed(size_t bytes)
{
    void *base;
    DO(program.allocate_managed(&base, bytes, MANAGED_GLOBAL));
    return base;
}

void *test_gpu_alloc_pooled(size_t bytes)
{
    void *base;
    DO(program.allocate_pooled(&base, bytes, copy_streams[device()]));
    test_stream_wait(copy_streams[device()]);
    return base;
}

void test_gpu_free(void *base)
{
    if (base)
        DO(driver.release(base));
}

void *test_gpu_alloc_pinned(size_t bytes)
{
    void *base;
    DO(driver.allocate_pinned(&base, bytes, PINNED_PORTABLE | PINNED_MAPPED));
    return base;
}

void test_gpu_free_pinned(void *base)
{
    DO(driver.release_pinned(base));
}

static void map_segments(char *base, int segments)
{
    location_t location = {LOCATION_DEVICE, device()};
    int rdma = 0;
    if (is_cuda)
        DO(cuda.cuDeviceGetAttribute(&rdma, CUDA_DEVICE_VIRTUAL_RDMA, device()));
    physical_properties_t properties = {
        .type = PHYSICAL_PINNED, .location = location, .rdma_capable = rdma != 0};
    for (char *at = base; at < base + segments * TEST_GPU_SEGMENT; at += TEST_GPU_SEGMENT) {
        void *handle;
        DO(program.physical_create(&handle, TEST_GPU_SEGMENT, &properties, 0));
        DO(program.map(at, TEST_GPU_SEGMENT, 0, handle, 0));
        DO(program.physical_release(handle));
        DO(program.set_access(at, TEST_GPU_SEGMENT, &(access_t){location, ACCESS_READ_WRITE}, 1));
    }
}

static void unmap_segments(char *base, int segments)
{
    for (int i = 0; i < segments; i++)
        DO(program.unmap(base + i * TEST_GPU_SEGMENT, TEST_GPU_SEGMENT));
}

void *test_gpu_map(int segments)
{
    int version;
    if (!is_cuda && !test_gpu_is_fake() && !hip.hipRuntimeGetVersion(&version) &&
        version < HIP_VERSION_6)
        test_skip("virtual mappings need ROCm 6");
    void *base;
    DO(program.reserve(&base, segments * TEST_GPU_SEGMENT, 0, NULL, 0));
    map_segments(base, segments);
    return base;
}

void test_gpu_remap(void *base, int segments)
{
    unmap_segments(base, segments);
    map_segments(base, segments);
}

void test_gpu_unmap(void *base, int segments)
{
    unmap_segments(base, segments);
    DO(program.unreserve(base, segments * TEST_GPU_SEGMENT));
}

void test_gpu_copy(void *to, const void *from, size_t bytes)
{
    test_stream_copy(copy_streams[device()], to, from, bytes);
    test_stream_wait(copy_streams[device()]);
}

/* ---- Streams ---- */

static void *native(void *stream)
{
    return stream == WEFT_DEFAULT_STREAM ? NULL : stream;
}

void *test_stream_create(void)
{
    void *stream;
    DO(driver.stream_create(&stream, STREAM_NON_BLOCKING, 0));
    return stream;
}

void test_stream_destroy(void *stream)
{
    DO(driver.stream_destroy(stream));
}

void test_stream_copy(void *stream, void *to, const void *from, size_t bytes)
{
    if (bytes)
        DO(is_cuda ? cuda.cuMemcpyAsync(to, from, bytes, native(stream))
                   : hip.hipMemcpyAsync(to, from, bytes, HIP_COPY_ANY, native(stream)));
}

void test_stream_stall(void *stream, uint32_t *word)
{
    DO(is_cuda ? cuda.cuStreamWaitValue32_v2(native(stream), word, 1, WAIT_EQUAL)
               : hip.hipStreamWaitValue32(native(stream), word, 1, WAIT_EQUAL, UINT32_MAX));
}

bool test_stream_is_idle(void *stream)
{
    enter();
    int code = driver.stream_query(native(stream));
    leave();
    CHECK_THAT(!code || code == CODE_NOT_READY, "the stream has failed with error %d", code);
    return !code;
}

void test_stream_wait(void *stream)
{
    DO(driver.stream_finish(native(stream)));
}

void test_stream_begin_capture(void *stream)
{
    DO(program.begin_capture(stream, CAPTURE_GLOBAL));
}

void test_stream_end_capture(void *stream)
{
    void *graph;
    DO(program.end_capture(stream, &graph));
    DO(program.graph_destroy(graph));
}

/* ---- Fakes ---- */

static void *fake_symbol(const char *name)
{
    if (!test_gpu_is_fake())
        test_skip("this needs a fake driver");
    test_gpu_load();
    return test_gpu_symbol(name);
}

test_gpu_counts_t test_gpu_counts(void)
{
    return ((__typeof__(fake_gpu_counts) *)fake_symbol("fake_gpu_counts"))();
}

void test_gpu_inject(test_gpu_fault_t fault)
{
    ((__typeof__(fake_gpu_inject) *)fake_symbol("fake_gpu_inject"))(fault);
}
