/* The front of the fake libamdhip64, with the calls of HSA that a handle to the real one reaches.
 * The one for ROCm 6 also has ROCm 7's export of virtual mappings. */
#include "engine.h"
#include "hip_calls.h"

#include <stdio.h>
#include <string.h>

#define HSA_INVALID_ARGUMENT 0x1001

HIP_CALLS(AS_OWN_EXPORT)
#if FAKE_HIP == 5
HIP_5_CALLS(AS_OWN_EXPORT)
#else
HIP_6_CALLS(AS_OWN_EXPORT)
HIP_7_CALLS(AS_OWN_EXPORT)
#endif

static _Thread_local int thread_device = -1, last_error;

context_t *current_context(void)
{
    return &engine.primary[thread_device < 0 ? 0 : thread_device];
}

/* Success too replaces the last error, and any call gives the thread a device. */
void note_result(int code)
{
    last_error = code;
    thread_device = thread_device < 0 ? 0 : thread_device;
}

int hipPeekAtLastError(void)
{
    ENTER(0);
    return call_end(last_error);
}

int hipGetLastError(void)
{
    int code = hipPeekAtLastError();
    last_error = 0;
    return code;
}

const char *hipGetErrorString(int code)
{
    return error_text(code);
}

int hipRuntimeGetVersion(int *version)
{
    ENTER(0);
    *version = FAKE_HIP == 5 ? 50221153 : 60342134;
    return call_end(0);
}

int hipGetDevice(int *device)
{
    ENTER(0);
    *device = current_context()->device;
    return call_end(0);
}

int hipSetDevice(int device)
{
    ENTER(0);
    if (!is_device_index(device))
        return call_end(CODE_INVALID_DEVICE);
    thread_device = device;
    return call_end(0);
}

int hipGetStreamDeviceId(void *stream)
{
    if (stream)
        violation("only the device of the NULL stream is modelled");
    return thread_device;
}

int hipStreamGetPriority(void *stream, int *priority)
{
    ENTER(NEEDS_CONTEXT);
    const stream_t *found = stream_find(stream);
    if (found)
        *priority = stream_priority(found);
    return call_end(found ? 0 : CODE_INVALID_HANDLE);
}

static int get_properties(hip_properties_t *properties, int device, size_t architecture_at)
{
    ENTER(0);
    memset(properties, 0xa5, architecture_at);
    memcpy((char *)properties + architecture_at, HIP_ARCHITECTURE, sizeof HIP_ARCHITECTURE);
    return call_end(is_device_index(device) ? 0 : CODE_INVALID_DEVICE);
}

int hipPointerGetAttributes(hip_pointer_t *pointer, const void *address)
{
    ENTER(0);
    const region_t *region = region_find(address);
    *pointer = (hip_pointer_t){HIP_6_TYPE_UNKNOWN, .device = -2};
    if (!region)
        return call_end(FAKE_HIP == 5 || !address ? CODE_INVALID_VALUE : 0);
    pointer->device = region->context->device;
    pointer->is_managed = region->kind == KIND_MANAGED;
    if (pointer->is_managed)
        pointer->type = FAKE_HIP == 5 ? HIP_5_TYPE_HOST : HIP_6_TYPE_MANAGED;
    else if (region_is_host(region))
        pointer->type = FAKE_HIP == 5 ? HIP_5_TYPE_HOST : HIP_6_TYPE_HOST;
    else
        pointer->type = FAKE_HIP == 5 ? HIP_5_TYPE_DEVICE : HIP_6_TYPE_DEVICE;
    return call_end(0);
}

int hipPointerGetAttribute(void *value, int attribute, const void *address)
{
    ENTER(0);
    const region_t *region = region_find(address);
    if (!region || attribute != HIP_BUFFER_ID)
        return call_end(CODE_INVALID_VALUE);
    *(uint32_t *)value = (uint32_t)region->id;
    return call_end(0);
}

int hipMemcpyAsync(void *to, const void *from, size_t bytes, int kind, void *stream)
{
    if (kind != HIP_COPY_ANY)
        violation("only copies of the default kind are modelled");
    return queue_copy(to, from, bytes, stream);
}

int hipStreamWaitValue32(void *stream, const void *word, uint32_t value, unsigned flags,
                         uint32_t mask)
{
    return queue_wait(stream, word, value & mask, flags);
}

/* ---- HSA's calls start nothing, and leave HIP's last error alone ---- */

static bool hsa_begin(void)
{
    pthread_mutex_lock(&engine.lock);
    return engine.started && !engine.forked;
}

static int hsa_end(int code)
{
    pthread_mutex_unlock(&engine.lock);
    return code;
}

int hsa_system_get_info(int attribute, void *value)
{
    if (!hsa_begin())
        return hsa_end(HSA_NOT_STARTED);
    if (attribute == HSA_INFO_MAJOR)
        *(uint16_t *)value = 1;
    else if (attribute == HSA_INFO_DMABUF && FAKE_HIP != 5)
        *(bool *)value = dmabuf_supported();
    else
        return hsa_end(HSA_INVALID_ARGUMENT);
    return hsa_end(0);
}

int hsa_amd_pointer_info(const void *address, hsa_pointer_t *pointer, void *(*allocate)(size_t),
                         uint32_t *agent_count, void **agents)
{
    if (!hsa_begin())
        return hsa_end(HSA_NOT_STARTED);
    if (pointer->size < sizeof *pointer || allocate || agent_count || agents)
        return hsa_end(HSA_INVALID_ARGUMENT);
    const region_t *region = region_find(address);
    bool known = region && region->kind != KIND_SEGMENT && region->kind != KIND_MANAGED;
    pointer->type = !known                          ? 0
                    : region->kind == KIND_IMPORTED ? HSA_TYPE_IMPORTED
                                                    : HSA_TYPE_ALLOCATED;
    return hsa_end(0);
}

#if FAKE_HIP == 5

int hipGetDeviceProperties(hip_properties_t *properties, int device)
{
    return get_properties(properties, device, HIP_5_ARCHITECTURE_AT);
}

#else

int hipGetDevicePropertiesR0600(hip_properties_t *properties, int device)
{
    return get_properties(properties, device, HIP_6_ARCHITECTURE_AT);
}

int hsa_amd_portable_export_dmabuf(const void *base, size_t bytes, int *fd, uint64_t *offset)
{
    if (!hsa_begin())
        return hsa_end(HSA_NOT_STARTED);
    const region_t *region = region_find(base);
    if (!region || region->kind != KIND_DEVICE || !region_reach(region, base, bytes) ||
        (*fd = dmabuf_open(region)) < 0)
        return hsa_end(HSA_INVALID_ARGUMENT);
    *offset = region->file_offset + (size_t)((const char *)base - region->base);
    return hsa_end(0);
}

/* However long the range, the descriptor covers only its first segment. */
int hipMemGetHandleForAddressRange(void *fd, void *base, size_t bytes, int type,
                                   unsigned long long flags)
{
    ENTER(0);
    const region_t *region = region_find(base);
    if (!region || region->kind != KIND_SEGMENT || !bytes || type != HIP_HANDLE_DMABUF || flags)
        return call_end(CODE_INVALID_VALUE);
    *(int *)fd = dmabuf_open(region);
    return call_end(*(int *)fd < 0 ? CODE_UNSUPPORTED : 0);
}

#endif
