/* The little that weft cannot do for the benchmark: picking a device, and making a stream. */
#include "bench.h"
#include "cli.h"

#include <dlfcn.h>
#include <stdlib.h>

#define NON_BLOCKING_STREAM 1
#define COPY_TAG 1

typedef struct driver {
    const char *libraries[4];
    const char *init, *count, *stream_create, *stream_synchronize, *stream_destroy;
} driver_t;

static const driver_t drivers[] = {
    [WEFT_MEMORY_CUDA] = {{"libcuda.so.1"},
                          "cuInit",
                          "cuDeviceGetCount",
                          "cuStreamCreateWithPriority",
                          "cuStreamSynchronize",
                          "cuStreamDestroy_v2"},
    [WEFT_MEMORY_HIP] = {{"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"},
                         "hipInit",
                         "hipGetDeviceCount",
                         "hipStreamCreateWithPriority",
                         "hipStreamSynchronize",
                         "hipStreamDestroy"},
};

const char *memory_kind_name(weft_memory_t memory)
{
    return memory == WEFT_MEMORY_CUDA ? "cuda" : memory == WEFT_MEMORY_HIP ? "hip" : "host";
}

static bool went_well(gpu_t *gpu, const char *function, int code)
{
    if (code != 0)
        snprintf(gpu->error, sizeof gpu->error,
                 "%s failed with the driver's error %d; weft-info lists the GPUs that work",
                 function, code);
    return code == 0;
}

/* Every version of the drivers has these functions. */
#define CALL(name, parameters, ...) \
    went_well(gpu, name, ((int(*) parameters)dlsym(library, name))(__VA_ARGS__))

static bool select_device(gpu_t *gpu, void *library, int index)
{
    if (gpu->opts.memory == WEFT_MEMORY_HIP)
        return CALL("hipSetDevice", (int), index);
    int device;
    void *context;
    return CALL("cuDeviceGet", (int *, int), &device, index) &&
           CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, device) &&
           CALL("cuCtxPushCurrent_v2", (void *), context);
}

bool gpu_open(gpu_t *gpu, weft_memory_t memory, int place, bool with_stream)
{
    const driver_t *driver = &drivers[memory];
    void *library = NULL;
    for (const char *const *name = driver->libraries; *name && !library; name++)
        library = dlopen(*name, RTLD_NOW);
    if (!library) {
        snprintf(gpu->error, sizeof gpu->error,
                 "--memory %s needs its driver, installed or in LD_LIBRARY_PATH: %s",
                 memory_kind_name(memory), dlerror());
        return false;
    }
    gpu->opts = WEFT_OPTS(.memory = memory);
    gpu->stream_synchronize = dlsym(library, driver->stream_synchronize);
    gpu->stream_destroy = dlsym(library, driver->stream_destroy);
    int count;
    return CALL(driver->init, (unsigned), 0) && CALL(driver->count, (int *), &count) &&
           select_device(gpu, library, count ? place % count : 0) &&
           (!with_stream || CALL(driver->stream_create, (void **, unsigned, int), &gpu->opts.stream,
                                 NON_BLOCKING_STREAM, 0));
}

void gpu_close(gpu_t *gpu)
{
    if (gpu->opts.stream)
        gpu->stream_destroy(gpu->opts.stream);
    free(gpu->mirror);
}

weft_status_t gpu_finish(const call_t *call)
{
    gpu_t *gpu = call->gpu;
    if (!gpu || !gpu->opts.stream)
        return WEFT_OK;
    int code = gpu->stream_synchronize(gpu->opts.stream);
    return went_well(gpu, drivers[gpu->opts.memory].stream_synchronize, code)
               ? weft_comm_check(call->comm)
               : WEFT_ERR_SYSTEM;
}

weft_status_t gpu_copy(weft_comm_t *comm, void *to, const void *from, size_t bytes)
{
    int self = weft_comm_rank(comm);
    weft_request_t *receipt;
    TRY(weft_recv(comm, to, bytes, self, COPY_TAG, NULL, &WEFT_OPTS(.request = &receipt)));
    weft_status_t sent = weft_send(comm, from, bytes, self, COPY_TAG, NULL);
    if (sent != WEFT_OK)
        weft_comm_abort(comm); /* which ends the receive */
    weft_status_t received = weft_wait(receipt);
    return sent != WEFT_OK ? sent : received;
}
