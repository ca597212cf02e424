/* The calls that only a program makes, in the manner of the plugins' calls.h. */
#ifndef WEFT_TEST_PROGRAM_CALLS_H
#define WEFT_TEST_PROGRAM_CALLS_H

#include "calls.h"

typedef struct location {
    int type, id;
} location_t;

/* As in CUDA, and in HIP from ROCm 6. */
typedef struct physical_properties {
    int type, handle_types;
    location_t location;
    void *windows_only;
    unsigned char compression, rdma_capable, reserved[6];
} physical_properties_t;

typedef struct access {
    location_t location;
    int flags;
} access_t;

#define PROGRAM_CALLS(X)                                                                         \
    X(allocate_managed, cuMemAllocManaged, hipMallocManaged, void **base, size_t bytes,          \
      unsigned flags)                                                                            \
    X(allocate_pooled, cuMemAllocAsync, hipMallocAsync, void **base, size_t bytes, void *stream) \
    X(reserve, cuMemAddressReserve, hipMemAddressReserve, void **base, size_t bytes,             \
      size_t alignment, void *wish, unsigned long long flags)                                    \
    X(unreserve, cuMemAddressFree, hipMemAddressFree, void *base, size_t bytes)                  \
    X(physical_create, cuMemCreate, hipMemCreate, void **handle, size_t bytes,                   \
      const physical_properties_t *properties, unsigned long long flags)                         \
    X(physical_release, cuMemRelease, hipMemRelease, void *handle)                               \
    X(map, cuMemMap, hipMemMap, void *base, size_t bytes, size_t offset, void *handle,           \
      unsigned long long flags)                                                                  \
    X(unmap, cuMemUnmap, hipMemUnmap, void *base, size_t bytes)                                  \
    X(set_access, cuMemSetAccess, hipMemSetAccess, void *base, size_t bytes,                     \
      const access_t *access, size_t count)                                                      \
    X(begin_capture, cuStreamBeginCapture_v2, hipStreamBeginCapture, void *stream, int mode)     \
    X(end_capture, cuStreamEndCapture, hipStreamEndCapture, void *stream, void **graph)          \
    X(graph_destroy, cuGraphDestroy, hipGraphDestroy, void *graph)

#define PROGRAM_CONSTANTS(X)                                                                    \
    X(MANAGED_GLOBAL, 1, CU_MEM_ATTACH_GLOBAL, hipMemAttachGlobal)                              \
    X(PHYSICAL_PINNED, 1, CU_MEM_ALLOCATION_TYPE_PINNED, hipMemAllocationTypePinned)            \
    X(LOCATION_DEVICE, 1, CU_MEM_LOCATION_TYPE_DEVICE, hipMemLocationTypeDevice)                \
    X(ACCESS_READ_WRITE, 3, CU_MEM_ACCESS_FLAGS_PROT_READWRITE, hipMemAccessFlagsProtReadWrite) \
    X(WAIT_EQUAL, 1, CU_STREAM_WAIT_VALUE_EQ, hipStreamWaitValueEq)

#define PROGRAM_CUDA_CONSTANTS(X)                                                                 \
    X(CUDA_DEVICE_VIRTUAL_RDMA, 110, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED) \
    X(CUDA_PTX_TOO_NEW, 222, CUDA_ERROR_UNSUPPORTED_PTX_VERSION)

enum {
    PROGRAM_CONSTANTS(AS_CONSTANT) PROGRAM_CUDA_CONSTANTS(AS_CONSTANT)
};

typedef struct program_calls {
    PROGRAM_CALLS(AS_POINTER)
} program_calls_t;

#endif
