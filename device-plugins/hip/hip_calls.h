/* What only HIP has, and what is needed of HSA below it, in the manner of calls.h. */
#ifndef WEFT_HIP_CALLS_H
#define WEFT_HIP_CALLS_H

#include "calls.h"

/* hipPointerAttribute_t. ROCm 6 renamed the first member, and renumbered its values. */
typedef struct hip_pointer {
    int type, device;
    void *on_device, *on_host;
    int is_managed;
    unsigned flags;
} hip_pointer_t;

/* The start of hsa_amd_pointer_info_t, which fills as much as `size` says. */
typedef struct hsa_pointer {
    uint32_t size;
    int type;
} hsa_pointer_t;

/* Room for a hipDeviceProp_t of any release. */
typedef struct hip_properties {
    uint64_t words[512];
} hip_properties_t;

/* The offset of its gcnArchName. */
#define HIP_5_ARCHITECTURE_AT 396
#define HIP_6_ARCHITECTURE_AT 1160

/* As hipRuntimeGetVersion counts. */
#define HIP_VERSION_6 60000000
#define HIP_VERSION_7 70000000

#define HIP_CALLS(X)                                                                             \
    X(int, hipRuntimeGetVersion, int *version)                                                   \
    X(const char *, hipGetErrorString, int code)                                                 \
    X(int, hipPeekAtLastError, void)                                                             \
    X(int, hipGetLastError, void)                                                                \
    X(int, hipGetDevice, int *device)                                                            \
    X(int, hipSetDevice, int device)                                                             \
    X(int, hipGetStreamDeviceId, void *stream)                                                   \
    X(int, hipStreamGetPriority, void *stream, int *priority)                                    \
    X(int, hipPointerGetAttributes, hip_pointer_t *pointer, const void *address)                 \
    X(int, hipPointerGetAttribute, void *value, int attribute, const void *address)              \
    X(int, hipMemcpyAsync, void *to, const void *from, size_t bytes, int kind, void *stream)     \
    X(int, hipStreamWaitValue32, void *stream, const void *word, uint32_t value, unsigned flags, \
      uint32_t mask)                                                                             \
    X(int, hsa_system_get_info, int attribute, void *value)                                      \
    X(int, hsa_amd_pointer_info, const void *address, hsa_pointer_t *pointer,                    \
      void *(*allocate)(size_t), uint32_t *agent_count, void **agents)

/* Each of these lists is in some releases only. */
#define HIP_5_CALLS(X) X(int, hipGetDeviceProperties, hip_properties_t *properties, int device)
#define HIP_6_CALLS(X)                                                              \
    X(int, hipGetDevicePropertiesR0600, hip_properties_t *properties, int device)   \
    X(int, hsa_amd_portable_export_dmabuf, const void *base, size_t bytes, int *fd, \
      uint64_t *offset)
#define HIP_7_CALLS(X)                                                                   \
    X(int, hipMemGetHandleForAddressRange, void *fd, void *base, size_t bytes, int type, \
      unsigned long long flags)

#define HIP_CONSTANTS(X)                                       \
    X(HIP_COPY_ANY, 4, hipMemcpyDefault)                       \
    X(HIP_BUFFER_ID, 7, HIP_POINTER_ATTRIBUTE_BUFFER_ID)       \
    X(HIP_PINNED_COHERENT, 0x40000000, hipHostMallocCoherent)  \
    X(HIP_EVENT_TO_SYSTEM, INT32_MIN, hipEventReleaseToSystem) \
    X(HIP_LAUNCH_END, 3, HIP_LAUNCH_PARAM_END)                 \
    X(HSA_INFO_MAJOR, 0, HSA_SYSTEM_INFO_VERSION_MAJOR)        \
    X(HSA_TYPE_ALLOCATED, 1, HSA_EXT_POINTER_TYPE_HSA)         \
    X(HSA_TYPE_IMPORTED, 4, HSA_EXT_POINTER_TYPE_IPC)          \
    X(HSA_NOT_STARTED, 0x100b, HSA_STATUS_ERROR_NOT_INITIALIZED)
#define HIP_5_CONSTANTS(X)                   \
    X(HIP_5_TYPE_HOST, 0, hipMemoryTypeHost) \
    X(HIP_5_TYPE_DEVICE, 1, hipMemoryTypeDevice)
#define HIP_6_CONSTANTS(X)                              \
    X(HIP_6_TYPE_UNKNOWN, 0, hipMemoryTypeUnregistered) \
    X(HIP_6_TYPE_HOST, 1, hipMemoryTypeHost)            \
    X(HIP_6_TYPE_DEVICE, 2, hipMemoryTypeDevice)        \
    X(HIP_6_TYPE_MANAGED, 3, hipMemoryTypeManaged)      \
    X(HSA_INFO_DMABUF, 0x204, HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED)
#define HIP_7_CONSTANTS(X) X(HIP_HANDLE_DMABUF, 1, hipMemRangeHandleTypeDmaBufFd)

enum {
    HIP_CONSTANTS(AS_CONSTANT)
};
enum {
    HIP_5_CONSTANTS(AS_CONSTANT)
};
enum {
    HIP_6_CONSTANTS(AS_CONSTANT)
};
enum {
    HIP_7_CONSTANTS(AS_CONSTANT)
};

#endif
