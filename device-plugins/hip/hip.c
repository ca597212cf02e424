/* AMD's GPUs, through HIP. Nearly any call starts HIP, so HSA is asked first whether it has. */
#include "hip_calls.h"
#include "vendor.h"

#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>

struct own_calls {
    HIP_CALLS(AS_OWN_POINTER)
    /* These may be NULL. */
    HIP_5_CALLS(AS_OWN_POINTER)
    HIP_6_CALLS(AS_OWN_POINTER)
    HIP_7_CALLS(AS_OWN_POINTER)
    atomic_int version; /* 0 until it is known */
};

/* A copy engine serves all streams in the order of the calls. A copy of the program that waits
 * there for a held stream would keep back the copies that let that stream go. */
static const hazard_t hazards[] = {
    {"GPU_FORCE_BLIT_COPY_SIZE", LONG_MIN, (1L << 30) - 1,
     "HIP's streams share the GPU's copy engines; set GPU_FORCE_BLIT_COPY_SIZE=1073741824 to have "
     "kernels copy instead"},
    {"HIP_LAUNCH_BLOCKING", 1, LONG_MAX, "HIP_LAUNCH_BLOCKING makes launches wait; unset it"},
    {"AMD_SERIALIZE_KERNEL", 1, LONG_MAX, "AMD_SERIALIZE_KERNEL makes launches wait; unset it"},
    {"AMD_SERIALIZE_COPY", 1, LONG_MAX, "AMD_SERIALIZE_COPY makes copies wait; unset it"},
    {NULL}};

const vendor_t vendor = {
    .memory = WEFT_MEMORY_HIP,
    .title = "HIP",
    .requirement = "ROCm 5.2 or later",
    .device_nodes = (const char *const[]){"/dev/kfd", NULL},
    .peer_memory_files = (const char *const[]){"/sys/kernel/mm/memory_peers/amdkfd/version",
                                               "/sys/kernel/memory_peers/amdkfd/version",
                                               "/sys/memory_peers/amdkfd/version", NULL},
    .hazards = hazards,
    .library_prefix = "libamdhip64",
    .libraries = (const char *const[]){"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                       "libamdhip64.so", NULL},
    .names = (const char *const[]){DRIVER_CALLS(AS_HIP_NAME) NULL},
    .own_bytes = sizeof(struct own_calls),
    .compiler_title = "hipRTC",
    .compiler_prefix = "libhiprtc.so",
    .compilers = (const char *const[]){"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5",
                                       "libhiprtc.so", NULL},
    .compiler_names = (const char *const[]){COMPILER_CALLS(AS_HIP_NAME) NULL},
    .compiler_options =
        (const char *const[]){"-std=c++17", "-ffp-contract=off", "-fno-gpu-flush-denormals-to-zero",
                              "-fhip-fp32-correctly-rounded-divide-sqrt", NULL},
    .pinned_flags = HIP_PINNED_COHERENT,
    .event_flags = (unsigned)HIP_EVENT_TO_SYSTEM,
    .launch_end = (void *)HIP_LAUNCH_END,
    .stream_destroy_waits = true,
    .shares_queues_by_priority = true,
};

#define AS_OPTIONAL(result, symbol, ...) driver->own->symbol = dlsym(driver->library, #symbol);

/* HSA's symbols are found through HIP's dependencies, and so in the copy that HIP uses. */
const char *vendor_bind(driver_t *driver)
{
    static const char *const names[] = {HIP_CALLS(AS_OWN_NAME) NULL};
    HIP_5_CALLS(AS_OPTIONAL)
    HIP_6_CALLS(AS_OPTIONAL)
    HIP_7_CALLS(AS_OPTIONAL)
    if (!driver->own->hipGetDeviceProperties && !driver->own->hipGetDevicePropertiesR0600)
        return "hipGetDeviceProperties";
    return library_bind(driver->library, names, driver->own);
}

const char *vendor_error_text(const driver_t *driver, int code)
{
    return driver->own->hipGetErrorString(code);
}

static bool has_started(const driver_t *driver)
{
    uint16_t major;
    return driver->own->hsa_system_get_info(HSA_INFO_MAJOR, &major) == 0;
}

/* ---- The thread's last error ---- */

static bool has_error(const driver_t *driver)
{
    int code = driver->own->hipPeekAtLastError();
    return code && code != CODE_NOT_READY;
}

typedef struct question {
    weft_status_t (*ask)(struct question *question);
    driver_t *driver;
    int index;
    device_t *device;
    const void *address;
    weft_allocation_t *allocation;
    weft_status_t status;
} question_t;

static void *answer(void *argument)
{
    question_t *question = argument;
    question->status = question->ask(question);
    return NULL;
}

static bool answered_elsewhere(question_t *question)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, answer, question) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started && pthread_join(thread, NULL) == 0 && question->status == WEFT_OK;
}

/* Before ROCm 7 even a success replaces the thread's last error, and nothing can put it back. So
 * while the program has one to collect, another thread asks. */
static weft_status_t ask_unnoticed(question_t *question)
{
    const driver_t *driver = question->driver;
    bool had_error = has_error(driver);
    if (had_error && driver->own->version < HIP_VERSION_7 && answered_elsewhere(question))
        return WEFT_OK;
    answer(question);
    if (!had_error)
        driver->own->hipGetLastError();
    return question->status;
}

/* ---- Devices ---- */

static weft_status_t ask_for_device(question_t *question)
{
    return device_get(question->driver, question->index, NULL, &question->device);
}

/* Unlike hipGetDevice, this neither gives the thread a device nor touches its last error. */
const weft_device_t *vendor_current(driver_t *driver)
{
    if (!has_started(driver))
        return NULL;
    question_t question = {ask_for_device, driver, driver->own->hipGetStreamDeviceId(NULL)};
    return question.index >= 0 && ask_unnoticed(&question) == WEFT_OK ? &question.device->view
                                                                      : NULL;
}

void vendor_retire(device_t *device)
{
    (void)device;
}

weft_status_t vendor_enter(visit_t *visit)
{
    visit->had_error = has_error(visit->driver);
    weft_status_t status = OWN_CALL(visit->driver, NULL, hipGetDevice, &visit->previous_device);
    if (status == WEFT_OK && visit->previous_device != visit->device->view.index)
        status = OWN_CALL(visit->driver, NULL, hipSetDevice, visit->device->view.index);
    return status;
}

void vendor_leave(visit_t *visit)
{
    if (visit->previous_device != visit->device->view.index)
        visit->driver->own->hipSetDevice(visit->previous_device);
    if (!visit->had_error)
        visit->driver->own->hipGetLastError();
}

/* ---- Memory ---- */

/* hipMemRetainAllocationHandle would crash ROCm 6 on other memory. HSA counts a virtual mapping
 * among none of its ordinary types. */
static bool is_virtual(const driver_t *driver, const void *base)
{
    hsa_pointer_t pointer = {.size = sizeof(pointer)};
    return driver->own->hsa_amd_pointer_info(base, &pointer, NULL, NULL, NULL) == 0 &&
           (pointer.type < HSA_TYPE_ALLOCATED || pointer.type > HSA_TYPE_IMPORTED);
}

/* Each mapping of a segment is an object of its own, with its own range and buffer id. */
static weft_status_t ask_about_address(question_t *question)
{
    driver_t *driver = question->driver;
    int version = driver->own->version;
    if (!version && !driver->own->hipRuntimeGetVersion(&version))
        driver->own->version = version;
    hip_pointer_t pointer = {0};
    int code = driver->own->hipPointerGetAttributes(&pointer, question->address);
    if (code_is_fatal(code))
        return driver_check(driver, code, "hipPointerGetAttributes", NULL);
    int on_device = version < HIP_VERSION_6 ? HIP_5_TYPE_DEVICE : HIP_6_TYPE_DEVICE;
    if (code || (pointer.type != on_device && !pointer.is_managed))
        return WEFT_OK;

    weft_allocation_t found = {.size = question->allocation->size,
                               .memory = WEFT_MEMORY_HIP,
                               .is_unpinnable = pointer.is_managed};
    uint64_t buffer_id = 0; /* of which HIP fills half */
    device_t *device;
    weft_status_t status;
    if ((status = CALL(driver, COPY_REMEDY, address_range, &found.base, &found.bytes,
                       (void *)question->address)) ||
        (status = OWN_CALL(driver, COPY_REMEDY, hipPointerGetAttribute, &buffer_id, HIP_BUFFER_ID,
                           question->address)) ||
        (status = device_get(driver, pointer.device, NULL, &device)))
        return status;
    /* With XNACK, one object without a range stands for all memory that HIP did not allocate. */
    if ((uintptr_t)question->address - (uintptr_t)found.base >= found.bytes || !found.base)
        return WEFT_OK;
    found.device = &device->view;
    found.is_virtual = !pointer.is_managed && is_virtual(driver, found.base);
    found.id = allocation_id(&found, buffer_id, 0);
    *question->allocation = found;
    return WEFT_OK;
}

weft_status_t vendor_describe(driver_t *driver, const void *address, weft_allocation_t *allocation)
{
    question_t question = {ask_about_address, driver, .address = address, .allocation = allocation};
    return has_started(driver) ? ask_unnoticed(&question) : WEFT_OK;
}

bool vendor_exports_dmabuf(const device_t *device)
{
    const struct own_calls *own = device->driver->own;
    bool supported = false;
    return own->hsa_amd_portable_export_dmabuf &&
           !own->hsa_system_get_info(HSA_INFO_DMABUF, &supported) && supported;
}

weft_status_t vendor_dmabuf(driver_t *driver, const weft_allocation_t *allocation, int *fd,
                            uint64_t *offset)
{
    const char *remedy =
        "DMA-BUF needs a kernel with CONFIG_DMABUF_MOVE_NOTIFY and CONFIG_PCI_P2PDMA";
    if (allocation->is_virtual && driver->own->hipMemGetHandleForAddressRange) {
        *offset = 0;
        return OWN_CALL(driver, remedy, hipMemGetHandleForAddressRange, fd, allocation->base,
                        allocation->bytes, HIP_HANDLE_DMABUF, 0);
    }
    if (allocation->is_virtual || !driver->own->hsa_amd_portable_export_dmabuf)
        return driver->host->fail(
            WEFT_ERR_UNSUPPORTED,
            "this HIP cannot export such memory as a DMA-BUF; install a newer ROCm");
    int code = driver->own->hsa_amd_portable_export_dmabuf(allocation->base, allocation->bytes, fd,
                                                           offset);
    return code ? driver->host->fail(WEFT_ERR_SYSTEM,
                                     "hsa_amd_portable_export_dmabuf failed with status %#x; %s",
                                     code, remedy)
                : WEFT_OK;
}

/* ---- Streams and kernels ---- */

weft_status_t vendor_copy(driver_t *driver, void *stream, void *to, const void *from, size_t bytes)
{
    return OWN_CALL(driver, COPY_REMEDY, hipMemcpyAsync, to, from, bytes, HIP_COPY_ANY, stream);
}

weft_status_t vendor_check_stream(const device_t *device, void *stream)
{
    driver_t *driver = device->driver;
    int priority = 0;
    weft_status_t status =
        stream && !device->view.cannot_hold
            ? OWN_CALL(driver, STREAM_REMEDY, hipStreamGetPriority, stream, &priority)
            : WEFT_OK;
    if (priority <= 0)
        return status;
    return driver->host->fail(WEFT_ERR_UNSUPPORTED,
                              "a stream of low priority shares the GPU's queues with weft's own; "
                              "give it normal or high priority");
}

weft_status_t vendor_wait(driver_t *driver, void *stream, const uint32_t *word)
{
    return OWN_CALL(driver, STREAM_REMEDY ", and GPU_STREAMOPS_CP_WAIT must be off",
                    hipStreamWaitValue32, stream, word, UINT32_MAX, WAIT_ANY_BIT, UINT32_MAX);
}

weft_status_t vendor_target(const device_t *device, char *option, size_t room)
{
    driver_t *driver = device->driver;
    hip_properties_t properties = {0};
    bool is_6 = driver->own->hipGetDevicePropertiesR0600;
    weft_status_t status =
        is_6 ? OWN_CALL(driver, NULL, hipGetDevicePropertiesR0600, &properties, device->view.index)
             : OWN_CALL(driver, NULL, hipGetDeviceProperties, &properties, device->view.index);
    snprintf(option, room, "--offload-arch=%.255s",
             (char *)&properties + (is_6 ? HIP_6_ARCHITECTURE_AT : HIP_5_ARCHITECTURE_AT));
    return status;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t plugin = DRIVER_PLUGIN("hip", "AMD's GPUs, through libamdhip64");
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    (void)host;
    return plugins;
}
