/* The calls and constants that CUDA's driver and HIP have in common, apart from their names.
 * Handles and device addresses are `void *`, and enumerations `int`. Every call returns a code.
 * tests/device-plugins/declarations.cxx checks all of it against the vendors' headers. */
#ifndef WEFT_DRIVER_CALLS_H
#define WEFT_DRIVER_CALLS_H

#include <stddef.h>
#include <stdint.h>

typedef struct ipc_handle {
    char bytes[64];
} ipc_handle_t;

/* X(our name, CUDA's symbol, HIP's symbol, parameters...) */
#define DRIVER_CALLS(X)                                                                          \
    X(init, cuInit, hipInit, unsigned flags)                                                     \
    X(device_count, cuDeviceGetCount, hipGetDeviceCount, int *count)                             \
    X(device_name, cuDeviceGetName, hipDeviceGetName, char *name, int room, int device)          \
    X(device_pci_address, cuDeviceGetPCIBusId, hipDeviceGetPCIBusId, char *text, int room,       \
      int device)                                                                                \
    X(swap_capture_mode, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode,  \
      int *mode)                                                                                 \
    X(allocate, cuMemAlloc_v2, hipMalloc, void **base, size_t bytes)                             \
    X(release, cuMemFree_v2, hipFree, void *base)                                                \
    X(allocate_pinned, cuMemHostAlloc, hipHostMalloc, void **base, size_t bytes, unsigned flags) \
    X(release_pinned, cuMemFreeHost, hipHostFree, void *base)                                    \
    X(pin, cuMemHostRegister_v2, hipHostRegister, void *base, size_t bytes, unsigned flags)      \
    X(unpin, cuMemHostUnregister, hipHostUnregister, void *base)                                 \
    X(pinned_address, cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer, void **there,       \
      void *here, unsigned flags)                                                                \
    X(address_range, cuMemGetAddressRange_v2, hipMemGetAddressRange, void **base, size_t *bytes, \
      void *address)                                                                             \
    X(fill, cuMemsetD8Async, hipMemsetD8Async, void *to, unsigned char value, size_t bytes,      \
      void *stream)                                                                              \
    X(ipc_export, cuIpcGetMemHandle, hipIpcGetMemHandle, ipc_handle_t *handle, void *base)       \
    X(ipc_open, cuIpcOpenMemHandle_v2, hipIpcOpenMemHandle, void **base, ipc_handle_t handle,    \
      unsigned flags)                                                                            \
    X(ipc_close, cuIpcCloseMemHandle, hipIpcCloseMemHandle, void *base)                          \
    X(priority_range, cuCtxGetStreamPriorityRange, hipDeviceGetStreamPriorityRange, int *least,  \
      int *greatest)                                                                             \
    X(stream_create, cuStreamCreateWithPriority, hipStreamCreateWithPriority, void **stream,     \
      unsigned flags, int priority)                                                              \
    X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, void *stream)                        \
    X(stream_query, cuStreamQuery, hipStreamQuery, void *stream)                                 \
    X(stream_finish, cuStreamSynchronize, hipStreamSynchronize, void *stream)                    \
    X(stream_capturing, cuStreamIsCapturing, hipStreamIsCapturing, void *stream, int *status)    \
    X(stream_write, cuStreamWriteValue32_v2, hipStreamWriteValue32, void *stream, void *word,    \
      uint32_t value, unsigned flags)                                                            \
    X(event_create, cuEventCreate, hipEventCreateWithFlags, void **event, unsigned flags)        \
    X(event_destroy, cuEventDestroy_v2, hipEventDestroy, void *event)                            \
    X(event_record, cuEventRecord, hipEventRecord, void *event, void *stream)                    \
    X(event_query, cuEventQuery, hipEventQuery, void *event)                                     \
    X(module_load, cuModuleLoadData, hipModuleLoadData, void **module, const void *image)        \
    X(module_unload, cuModuleUnload, hipModuleUnload, void *module)                              \
    X(module_function, cuModuleGetFunction, hipModuleGetFunction, void **function, void *module, \
      const char *name)                                                                          \
    X(function_attribute, cuFuncGetAttribute, hipFuncGetAttribute, int *value, int attribute,    \
      void *function)                                                                            \
    X(launch, cuLaunchKernel, hipModuleLaunchKernel, void *function, unsigned blocks_x,          \
      unsigned blocks_y, unsigned blocks_z, unsigned threads_x, unsigned threads_y,              \
      unsigned threads_z, unsigned shared_bytes, void *stream, void **parameters, void **extra)

/* The same for NVRTC and hipRTC. */
#define COMPILER_CALLS(X)                                                                       \
    X(create, nvrtcCreateProgram, hiprtcCreateProgram, void **program, const char *source,      \
      const char *name, int header_count, const char **headers, const char **header_names)      \
    X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, void **program)                       \
    X(compile, nvrtcCompileProgram, hiprtcCompileProgram, void *program, int count,             \
      const char **options)                                                                     \
    X(log_bytes, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, void *program, size_t *bytes) \
    X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, void *program, char *text)                  \
    X(image_bytes, nvrtcGetCUBINSize, hiprtcGetCodeSize, void *program, size_t *bytes)          \
    X(image, nvrtcGetCUBIN, hiprtcGetCode, void *program, char *image)

/* X(our name, value, CUDA's name, HIP's name) */
#define DRIVER_CONSTANTS(X)                                                                  \
    X(CODE_INVALID_VALUE, 1, CUDA_ERROR_INVALID_VALUE, hipErrorInvalidValue)                 \
    X(CODE_NO_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory)                      \
    X(CODE_NOT_STARTED, 3, CUDA_ERROR_NOT_INITIALIZED, hipErrorNotInitialized)               \
    X(CODE_NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice)                           \
    X(CODE_INVALID_DEVICE, 101, CUDA_ERROR_INVALID_DEVICE, hipErrorInvalidDevice)            \
    X(CODE_INVALID_IMAGE, 200, CUDA_ERROR_INVALID_IMAGE, hipErrorInvalidImage)               \
    X(CODE_INVALID_CONTEXT, 201, CUDA_ERROR_INVALID_CONTEXT, hipErrorInvalidContext)         \
    X(CODE_INVALID_HANDLE, 400, CUDA_ERROR_INVALID_HANDLE, hipErrorInvalidHandle)            \
    X(CODE_NOT_FOUND, 500, CUDA_ERROR_NOT_FOUND, hipErrorNotFound)                           \
    X(CODE_NOT_READY, 600, CUDA_ERROR_NOT_READY, hipErrorNotReady)                           \
    X(CODE_ILLEGAL_ADDRESS, 700, CUDA_ERROR_ILLEGAL_ADDRESS, hipErrorIllegalAddress)         \
    X(CODE_LAUNCH_TIMEOUT, 702, CUDA_ERROR_LAUNCH_TIMEOUT, hipErrorLaunchTimeOut)            \
    X(CODE_ASSERTION, 710, CUDA_ERROR_ASSERT, hipErrorAssert)                                \
    X(CODE_ALREADY_PINNED, 712, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,                   \
      hipErrorHostMemoryAlreadyRegistered)                                                   \
    X(CODE_NOT_PINNED, 713, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED,                           \
      hipErrorHostMemoryNotRegistered)                                                       \
    X(CODE_LAUNCH_FAILED, 719, CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure)              \
    X(CODE_UNSUPPORTED, 801, CUDA_ERROR_NOT_SUPPORTED, hipErrorNotSupported)                 \
    X(CODE_CAPTURE_FORBIDS, 900, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,                      \
      hipErrorStreamCaptureUnsupported)                                                      \
    X(CODE_CAPTURE_INVALIDATED, 901, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,                  \
      hipErrorStreamCaptureInvalidated)                                                      \
    X(CODE_CAPTURE_IMPLICIT, 906, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,                        \
      hipErrorStreamCaptureImplicit)                                                         \
    X(CAPTURE_GLOBAL, 0, CU_STREAM_CAPTURE_MODE_GLOBAL, hipStreamCaptureModeGlobal)          \
    X(CAPTURE_RELAXED, 2, CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed)       \
    X(NOT_CAPTURING, 0, CU_STREAM_CAPTURE_STATUS_NONE, hipStreamCaptureStatusNone)           \
    X(PINNED_PORTABLE, 1, CU_MEMHOSTALLOC_PORTABLE, hipHostMallocPortable)                   \
    X(PINNED_MAPPED, 2, CU_MEMHOSTALLOC_DEVICEMAP, hipHostMallocMapped)                      \
    X(PIN_PORTABLE, 1, CU_MEMHOSTREGISTER_PORTABLE, hipHostRegisterPortable)                 \
    X(PIN_MAPPED, 2, CU_MEMHOSTREGISTER_DEVICEMAP, hipHostRegisterMapped)                    \
    X(IPC_ENABLE_PEER, 1, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, hipIpcMemLazyEnablePeerAccess) \
    X(STREAM_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking)                  \
    X(EVENT_UNTIMED, 2, CU_EVENT_DISABLE_TIMING, hipEventDisableTiming)                      \
    X(WAIT_ANY_BIT, 2, CU_STREAM_WAIT_VALUE_AND, hipStreamWaitValueAnd)                      \
    X(LAUNCH_BUFFER, 1, CU_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_POINTER)     \
    X(LAUNCH_BUFFER_SIZE, 2, CU_LAUNCH_PARAM_BUFFER_SIZE, HIP_LAUNCH_PARAM_BUFFER_SIZE)      \
    X(FUNCTION_MAX_THREADS, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,                      \
      HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)

/* What the lists are expanded with. A vendor's own lists have X(result, symbol, parameters...) and
 * X(our name, value, the vendor's name). */
#define AS_CONSTANT(name, value, ...) name = (value),
#define AS_POINTER(name, cuda, hip, ...) int (*(name))(__VA_ARGS__);
#define AS_CUDA_NAME(name, cuda, hip, ...) #cuda,
#define AS_HIP_NAME(name, cuda, hip, ...) #hip,
#define AS_OWN_POINTER(result, symbol, ...) result (*(symbol))(__VA_ARGS__);
#define AS_OWN_NAME(result, symbol, ...) #symbol,

enum {
    DRIVER_CONSTANTS(AS_CONSTANT)
};

typedef struct driver_calls {
    DRIVER_CALLS(AS_POINTER)
} driver_calls_t;

typedef struct compiler_calls {
    COMPILER_CALLS(AS_POINTER)
} compiler_calls_t;

#endif
