/* The front of the fake libcuda.so.1. */
#include "cuda_calls.h"
#include "engine.h"

#include <string.h>

#define MAX_CONTEXTS 16

CUDA_CALLS(AS_OWN_EXPORT)
WEFT_API int cuDeviceGet(int *device, int index);
WEFT_API int cuCtxCreate_v2(void **context, unsigned flags, int device);

static _Thread_local context_t *stack[MAX_CONTEXTS];
static _Thread_local int depth;

context_t *current_context(void)
{
    return depth ? stack[depth - 1] : NULL;
}

void note_result(int code)
{
    (void)code;
}

int cuGetErrorString(int code, const char **text)
{
    *text = error_text(code);
    return 0;
}

int cuDeviceGet(int *device, int index)
{
    ENTER(0);
    *device = index;
    return call_end(is_device_index(index) ? 0 : CODE_INVALID_DEVICE);
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    ENTER(0);
    if (attribute == CUDA_DEVICE_MAJOR || attribute == CUDA_DEVICE_MINOR)
        *value = attribute == CUDA_DEVICE_MAJOR ? 9 : 0;
    else if (attribute == CUDA_DEVICE_DMABUF || attribute == CUDA_DEVICE_VIRTUAL_RDMA)
        *value = attribute != CUDA_DEVICE_DMABUF || dmabuf_supported();
    else
        return call_end(CODE_INVALID_VALUE);
    return call_end(is_device_index(device) ? 0 : CODE_INVALID_DEVICE);
}

/* ---- Contexts ---- */

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active)
{
    ENTER(0);
    if (!is_device_index(device))
        return call_end(CODE_INVALID_DEVICE);
    *flags = 0;
    *active = engine.primary[device].retained > 0;
    return call_end(0);
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    ENTER(0);
    if (!is_device_index(device))
        return call_end(CODE_INVALID_DEVICE);
    engine.primary[device].retained++;
    *context = &engine.primary[device];
    return call_end(0);
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
    ENTER(0);
    if (!is_device_index(device) || engine.primary[device].retained-- == 0)
        violation("a primary context is released more often than it was retained");
    return call_end(0);
}

static int push(context_t *context)
{
    if (!context || !context->retained)
        return CODE_INVALID_CONTEXT;
    if (depth == MAX_CONTEXTS)
        violation("contexts are pushed and never popped");
    stack[depth++] = context;
    return 0;
}

int cuCtxCreate_v2(void **context, unsigned flags, int device)
{
    static context_t made[MAX_CONTEXTS];
    static int count;
    ENTER(0);
    if (flags || !is_device_index(device) || count == MAX_CONTEXTS)
        return call_end(CODE_INVALID_VALUE);
    made[count] = (context_t){device, 1};
    return call_end(push(*context = &made[count++]));
}

int cuCtxPushCurrent_v2(void *context)
{
    ENTER(0);
    return call_end(push(context));
}

int cuCtxPopCurrent_v2(void **context)
{
    ENTER(0);
    if (!depth)
        return call_end(CODE_INVALID_CONTEXT);
    *context = stack[--depth];
    return call_end(0);
}

int cuCtxGetCurrent(void **context)
{
    ENTER(0);
    *context = current_context();
    return call_end(0);
}

int cuCtxGetDevice(int *device)
{
    ENTER(0);
    if (depth)
        *device = current_context()->device;
    return call_end(depth ? 0 : CODE_INVALID_CONTEXT);
}

/* ---- Pointers ---- */

static int store(void *value, uint64_t number, size_t bytes)
{
    memcpy(value, &number, bytes);
    return 0;
}

/* A segment has the range and the buffer id of its reservation, which is the least that the
 * driver's manual allows. */
static int get_attribute(const region_t *region, int attribute, void *value)
{
    char *base = region->base;
    size_t bytes = region->bytes;
    bool is_segment = region->kind == KIND_SEGMENT, is_pooled = region->kind == KIND_POOLED;
    if (is_segment)
        arena_extent(region->base, &base, &bytes);
    switch (attribute) {
    case CUDA_POINTER_CONTEXT:
        return store(value, is_segment || is_pooled ? 0 : (uintptr_t)region->context, 8);
    case CUDA_POINTER_TYPE:
        return store(value,
                     !base                    ? 0
                     : region_is_host(region) ? CUDA_TYPE_HOST
                                              : CUDA_TYPE_DEVICE,
                     4);
    case CUDA_POINTER_SYNC_MEMOPS:
        return store(value, region->synchronous, 4);
    case CUDA_POINTER_BUFFER_ID:
        return store(value, is_segment ? (uintptr_t)base : region->id, 8);
    case CUDA_POINTER_MANAGED:
        return store(value, region->kind == KIND_MANAGED, 4);
    case CUDA_POINTER_DEVICE:
        return store(value, (uint32_t)(base ? region->context->device : -2), 4);
    case CUDA_POINTER_RANGE_START:
        return store(value, (uintptr_t)base, 8);
    case CUDA_POINTER_RANGE_SIZE:
        return store(value, bytes, 8);
    case CUDA_POINTER_POOL:
        return store(value, is_pooled ? (uintptr_t)&engine : 0, 8);
    default:
        return CODE_INVALID_VALUE;
    }
}

int cuPointerGetAttribute(void *value, int attribute, const void *address)
{
    ENTER(0);
    const region_t *region = region_find(address);
    if (!region)
        return call_end(CODE_INVALID_VALUE);
    return call_end(attribute == CUDA_POINTER_BLOCK_ID ? store(value, physical_id(region), 8)
                                                       : get_attribute(region, attribute, value));
}

int cuPointerGetAttributes(unsigned count, int *attributes, void **values, const void *address)
{
    static const region_t unknown;
    ENTER(0);
    const region_t *region = region_find(address);
    int code = 0;
    for (unsigned i = 0; i < count && !code; i++)
        code = get_attribute(region ? region : &unknown, attributes[i], values[i]);
    return call_end(code);
}

int cuPointerSetAttribute(const void *value, int attribute, const void *address)
{
    ENTER(NEEDS_CONTEXT);
    region_t *region = region_find(address);
    if (!region || attribute != CUDA_POINTER_SYNC_MEMOPS)
        return call_end(CODE_INVALID_VALUE);
    if (region->kind == KIND_SEGMENT)
        return call_end(CODE_UNSUPPORTED);
    region->synchronous = *(const unsigned *)value;
    return call_end(0);
}

int cuMemRetainAllocationHandle(void **handle, const void *address)
{
    ENTER(0);
    const region_t *region = region_find(address);
    if (!region || region->kind != KIND_SEGMENT)
        return call_end(CODE_INVALID_VALUE);
    *handle = physical_retain(region);
    return call_end(0);
}

/* The fake can export only from the first page of an allocation, and within one segment. */
int cuMemGetHandleForAddressRange(void *fd, void *base, size_t bytes, int type,
                                  unsigned long long flags)
{
    ENTER(NEEDS_CONTEXT);
    const region_t *region = region_overlapping(base, bytes);
    if (!region || type != CUDA_HANDLE_DMABUF || flags || bytes % PAGE ||
        base != region->base - region->file_offset ||
        bytes > whole_pages(region->file_offset + region->bytes))
        return call_end(CODE_INVALID_VALUE);
    *(int *)fd = dmabuf_open(region);
    return call_end(*(int *)fd < 0 ? CODE_UNSUPPORTED : 0);
}

/* ---- Streams ---- */

int cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream)
{
    return queue_copy(to, from, bytes, stream);
}

int cuStreamWaitValue32_v2(void *stream, const void *word, uint32_t value, unsigned flags)
{
    return queue_wait(stream, word, value, flags);
}
