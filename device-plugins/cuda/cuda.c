/* NVIDIA's GPUs, through the driver's interface. A CUdevice is the GPU's ordinal. */
#include "cuda_calls.h"
#include "descriptors.h"
#include "vendor.h"

#include <limits.h>
#include <stdio.h>

struct own_calls {
    CUDA_CALLS(AS_OWN_POINTER)
};

static const hazard_t hazards[] = {
    {"CUDA_DEVICE_MAX_CONNECTIONS", 1, 7,
     "CUDA_DEVICE_MAX_CONNECTIONS is below 8, so streams share the GPU's work queues; unset it"},
    {"CUDA_DEVICE_MAX_COPY_CONNECTIONS", 1, 7,
     "CUDA_DEVICE_MAX_COPY_CONNECTIONS is below 8, so streams share the GPU's copy queues; unset "
     "it"},
    {"CUDA_LAUNCH_BLOCKING", 1, LONG_MAX, "CUDA_LAUNCH_BLOCKING makes launches wait; unset it"},
    {NULL}};

const vendor_t vendor = {
    .memory = WEFT_MEMORY_CUDA,
    .title = "CUDA",
    .requirement = "NVIDIA's driver 515 (CUDA 11.7) or later",
    .device_nodes = (const char *const[]){"/dev/nvidiactl", "/dev/dxg", NULL},
    .peer_memory_files =
        (const char *const[]){"/sys/module/nvidia_peermem/version",
                              "/sys/kernel/mm/memory_peers/nv_mem/version",
                              "/sys/kernel/mm/memory_peers/nv_mem_nc/version", NULL},
    .hazards = hazards,
    /* A contained fault, leaked tensor memory, an ended MPS client, and another device's fault. */
    .fatal_codes = (const int[]){226, 721, 810, 911, 0},
    .library_prefix = "libcuda.so",
    .libraries = (const char *const[]){"libcuda.so.1", NULL},
    .names = (const char *const[]){DRIVER_CALLS(AS_CUDA_NAME) NULL},
    .own_bytes = sizeof(struct own_calls),
    .compiler_title = "NVRTC",
    .compiler_prefix = "libnvrtc.so",
    .compilers = (const char *const[]){"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
                                       "libnvrtc.so", NULL},
    .compiler_names = (const char *const[]){COMPILER_CALLS(AS_CUDA_NAME) NULL},
    .compiler_options = (const char *const[]){"--std=c++17", "--fmad=false", "--ftz=false",
                                              "--prec-div=true", NULL},
    .takes_ptx = true,
    .default_stream = (void *)CUDA_LEGACY_STREAM,
    .launch_end = (void *)CUDA_LAUNCH_END,
};

const char *vendor_bind(driver_t *driver)
{
    static const char *const names[] = {CUDA_CALLS(AS_OWN_NAME) NULL};
    return library_bind(driver->library, names, driver->own);
}

const char *vendor_error_text(const driver_t *driver, int code)
{
    const char *text = NULL;
    return driver->own->cuGetErrorString(code, &text) || !text ? "the driver gives no reason"
                                                               : text;
}

/* ---- Contexts ---- */

static weft_status_t retain_primary(device_t *device)
{
    if (device->context)
        return WEFT_OK;
    void *context, *none = NULL;
    unsigned held = standard_fds_hold();
    weft_status_t status =
        OWN_CALL(device->driver, "the GPU may be in exclusive use by another process",
                 cuDevicePrimaryCtxRetain, &context, device->view.index);
    standard_fds_release(held);
    if (status == WEFT_OK && !atomic_compare_exchange_strong(&device->context, &none, context))
        device->driver->own->cuDevicePrimaryCtxRelease_v2(device->view.index);
    return status;
}

/* Only retaining the primary context tells which it is, and that would create an inactive one. */
static weft_status_t device_of(driver_t *driver, int index, void *context, device_t **device)
{
    weft_status_t status = device_get(driver, index, NULL, device);
    if (status != WEFT_OK || !context)
        return status;
    unsigned flags;
    int active;
    if (!(*device)->context && !driver->own->cuDevicePrimaryCtxGetState(index, &flags, &active) &&
        active)
        status = retain_primary(*device);
    return status == WEFT_OK ? device_get(driver, index, context, device) : status;
}

const weft_device_t *vendor_current(driver_t *driver)
{
    void *context = NULL;
    int index;
    device_t *device;
    if (driver->own->cuCtxGetCurrent(&context) || !context || driver->own->cuCtxGetDevice(&index) ||
        device_of(driver, index, context, &device) != WEFT_OK)
        return NULL;
    return &device->view;
}

void vendor_retire(device_t *device)
{
    if (device->is_primary && device->context)
        device->driver->own->cuDevicePrimaryCtxRelease_v2(device->view.index);
}

weft_status_t vendor_enter(visit_t *visit)
{
    weft_status_t status = retain_primary(visit->device);
    if (status != WEFT_OK)
        return status;
    return OWN_CALL(visit->driver, "a context must outlive the communicators that have used it",
                    cuCtxPushCurrent_v2, visit->device->context);
}

void vendor_leave(visit_t *visit)
{
    void *context;
    visit->driver->own->cuCtxPopCurrent_v2(&context);
}

/* ---- Memory ---- */

typedef struct pointer {
    void *context, *base, *pool;
    size_t bytes;
    unsigned long long buffer_id;
    unsigned type, managed, synchronous;
    int device;
} pointer_t;

static int ask_about(const driver_t *driver, const void *address, pointer_t *pointer)
{
    int attributes[] = {CUDA_POINTER_CONTEXT,    CUDA_POINTER_RANGE_START, CUDA_POINTER_POOL,
                        CUDA_POINTER_RANGE_SIZE, CUDA_POINTER_BUFFER_ID,   CUDA_POINTER_TYPE,
                        CUDA_POINTER_MANAGED,    CUDA_POINTER_SYNC_MEMOPS, CUDA_POINTER_DEVICE};
    void *values[] = {&pointer->context, &pointer->base,        &pointer->pool,
                      &pointer->bytes,   &pointer->buffer_id,   &pointer->type,
                      &pointer->managed, &pointer->synchronous, &pointer->device};
    return driver->own->cuPointerGetAttributes(sizeof(values) / sizeof(values[0]), attributes,
                                               values, address);
}

/* The range among a virtual mapping's attributes is the whole reservation, and only the block's id
 * is promised to follow the physical memory. */
static weft_status_t find_segment(const void *address, weft_allocation_t *found,
                                  unsigned long long *block_id)
{
    visit_t visit;
    weft_status_t status = visit_begin(found->device, &visit);
    if (status != WEFT_OK)
        return status;
    driver_t *driver = visit.driver;
    void *handle;
    if (driver->own->cuMemRetainAllocationHandle(&handle, address)) {
        found->is_unpinnable = true;
        return visit_end(&visit, WEFT_OK);
    }
    driver->own->cuMemRelease(handle);
    found->is_virtual = true;
    driver->own->cuPointerGetAttribute(block_id, CUDA_POINTER_BLOCK_ID, address);
    return visit_end(&visit, CALL(driver, COPY_REMEDY, address_range, &found->base, &found->bytes,
                                  (void *)address));
}

/* Without this, a synchronous copy or fill may return while a NIC can still read the old bytes. */
static void make_synchronous(const weft_device_t *device, const void *address)
{
    visit_t visit;
    if (!(device->exports_dmabuf || device->has_peer_memory) ||
        visit_begin(device, &visit) != WEFT_OK)
        return;
    const unsigned on = 1;
    visit.driver->own->cuPointerSetAttribute(&on, CUDA_POINTER_SYNC_MEMOPS, address);
    visit_end(&visit, WEFT_OK);
}

weft_status_t vendor_describe(driver_t *driver, const void *address, weft_allocation_t *allocation)
{
    pointer_t pointer = {0};
    int code = ask_about(driver, address, &pointer);
    if (code_is_fatal(code))
        return driver_check(driver, code, "cuPointerGetAttributes", NULL);
    /* Any other failure is that of a driver that has not started, or has nothing to drive. */
    if (code || (pointer.type != CUDA_TYPE_DEVICE && !pointer.managed))
        return WEFT_OK;
    device_t *device;
    weft_status_t status =
        device_of(driver, pointer.device < 0 ? 0 : pointer.device, pointer.context, &device);
    if (status != WEFT_OK)
        return status;
    weft_allocation_t found = {.size = allocation->size,
                               .base = pointer.base,
                               .bytes = pointer.bytes,
                               .memory = WEFT_MEMORY_CUDA,
                               .is_unpinnable = pointer.managed || pointer.pool,
                               .device = &device->view};
    unsigned long long block_id = 0;
    /* Only virtual mappings and pools have no context. */
    if (!found.is_unpinnable && !pointer.context)
        status = find_segment(address, &found, &block_id);
    else if (!found.is_unpinnable && !pointer.synchronous)
        make_synchronous(found.device, address);
    found.id = allocation_id(&found, pointer.buffer_id, block_id);
    if (status == WEFT_OK)
        *allocation = found;
    return status;
}

bool vendor_exports_dmabuf(const device_t *device)
{
    int supported = 0;
    return !device->driver->own->cuDeviceGetAttribute(&supported, CUDA_DEVICE_DMABUF,
                                                      device->view.index) &&
           supported;
}

weft_status_t vendor_dmabuf(driver_t *driver, const weft_allocation_t *allocation, int *fd,
                            uint64_t *offset)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    *offset = (uintptr_t)allocation->base % page;
    return OWN_CALL(driver,
                    "DMA-BUF needs NVIDIA's open kernel modules, room in BAR1, and for a virtual "
                    "mapping the flag gpuDirectRDMACapable",
                    cuMemGetHandleForAddressRange, fd, (char *)allocation->base - *offset,
                    (*offset + allocation->bytes + page - 1) & -page, CUDA_HANDLE_DMABUF, 0);
}

/* ---- Streams and kernels ---- */

weft_status_t vendor_copy(driver_t *driver, void *stream, void *to, const void *from, size_t bytes)
{
    return OWN_CALL(driver, COPY_REMEDY, cuMemcpyAsync, to, from, bytes, stream);
}

weft_status_t vendor_check_stream(const device_t *device, void *stream)
{
    (void)device;
    (void)stream;
    return WEFT_OK;
}

weft_status_t vendor_wait(driver_t *driver, void *stream, const uint32_t *word)
{
    return OWN_CALL(driver, STREAM_REMEDY, cuStreamWaitValue32_v2, stream, word, UINT32_MAX,
                    WAIT_ANY_BIT);
}

/* Machine code, since a driver may refuse the PTX of a compiler that is only slightly newer. */
weft_status_t vendor_target(const device_t *device, char *option, size_t room)
{
    int major = 0, minor = 0, index = device->view.index;
    weft_status_t status =
        OWN_CALL(device->driver, NULL, cuDeviceGetAttribute, &major, CUDA_DEVICE_MAJOR, index);
    if (status == WEFT_OK)
        status =
            OWN_CALL(device->driver, NULL, cuDeviceGetAttribute, &minor, CUDA_DEVICE_MINOR, index);
    snprintf(option, room, "--gpu-architecture=sm_%d%d", major, minor);
    return status;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t plugin = DRIVER_PLUGIN("cuda", "NVIDIA's GPUs, through libcuda");
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    (void)host;
    return plugins;
}
