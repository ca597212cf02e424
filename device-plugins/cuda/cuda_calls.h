/* What only CUDA's driver has, in the manner of calls.h. */
#ifndef WEFT_CUDA_CALLS_H
#define WEFT_CUDA_CALLS_H

#include "calls.h"

#define CUDA_CALLS(X)                                                                    \
    X(int, cuGetErrorString, int code, const char **text)                                \
    X(int, cuDeviceGetAttribute, int *value, int attribute, int device)                  \
    X(int, cuDevicePrimaryCtxGetState, int device, unsigned *flags, int *active)         \
    X(int, cuDevicePrimaryCtxRetain, void **context, int device)                         \
    X(int, cuDevicePrimaryCtxRelease_v2, int device)                                     \
    X(int, cuCtxGetCurrent, void **context)                                              \
    X(int, cuCtxGetDevice, int *device)                                                  \
    X(int, cuCtxPushCurrent_v2, void *context)                                           \
    X(int, cuCtxPopCurrent_v2, void **context)                                           \
    X(int, cuPointerGetAttribute, void *value, int attribute, const void *address)       \
    X(int, cuPointerGetAttributes, unsigned count, int *attributes, void **values,       \
      const void *address)                                                               \
    X(int, cuPointerSetAttribute, const void *value, int attribute, const void *address) \
    X(int, cuMemRetainAllocationHandle, void **handle, const void *address)              \
    X(int, cuMemRelease, void *handle)                                                   \
    X(int, cuMemGetHandleForAddressRange, void *fd, void *base, size_t bytes, int type,  \
      unsigned long long flags)                                                          \
    X(int, cuMemcpyAsync, void *to, const void *from, size_t bytes, void *stream)        \
    X(int, cuStreamWaitValue32_v2, void *stream, const void *word, uint32_t value, unsigned flags)

#define CUDA_CONSTANTS(X)                                                  \
    X(CUDA_POINTER_CONTEXT, 1, CU_POINTER_ATTRIBUTE_CONTEXT)               \
    X(CUDA_POINTER_TYPE, 2, CU_POINTER_ATTRIBUTE_MEMORY_TYPE)              \
    X(CUDA_POINTER_SYNC_MEMOPS, 6, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)       \
    X(CUDA_POINTER_BUFFER_ID, 7, CU_POINTER_ATTRIBUTE_BUFFER_ID)           \
    X(CUDA_POINTER_MANAGED, 8, CU_POINTER_ATTRIBUTE_IS_MANAGED)            \
    X(CUDA_POINTER_DEVICE, 9, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)         \
    X(CUDA_POINTER_RANGE_START, 11, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) \
    X(CUDA_POINTER_RANGE_SIZE, 12, CU_POINTER_ATTRIBUTE_RANGE_SIZE)        \
    X(CUDA_POINTER_POOL, 17, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE)          \
    X(CUDA_POINTER_BLOCK_ID, 20, CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID)     \
    X(CUDA_TYPE_HOST, 1, CU_MEMORYTYPE_HOST)                               \
    X(CUDA_TYPE_DEVICE, 2, CU_MEMORYTYPE_DEVICE)                           \
    X(CUDA_DEVICE_MAJOR, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) \
    X(CUDA_DEVICE_MINOR, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) \
    X(CUDA_DEVICE_DMABUF, 124, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED)      \
    X(CUDA_HANDLE_DMABUF, 1, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD)          \
    X(CUDA_LEGACY_STREAM, 1, CU_STREAM_LEGACY)                             \
    X(CUDA_LAUNCH_END, 0, CU_LAUNCH_PARAM_END)

enum {
    CUDA_CONSTANTS(AS_CONSTANT)
};

#endif
