/* PyTorch's streams, for any kind of GPU. */
#pragma once

#include <ATen/Context.h>
#include <ATen/core/TensorBase.h>
#include <c10/core/StreamGuard.h>
#include <weft/weft.h>

#include <cstring>

namespace weft_torch
{

inline c10::Stream current_stream(at::Device device)
{
    return c10::impl::VirtualGuardImpl(device.type()).getStream(device);
}

/* For what follows an operation that has ended. On the call's own stream that would come behind all
 * that the program has queued since, which may wait for it. Programs seldom use this pool. */
inline c10::Stream side_stream(at::Device device)
{
    return c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device, true);
}

inline void *weft_stream(const c10::Stream &stream)
{
    void *handle = stream.native_handle();
    return handle ? handle : WEFT_DEFAULT_STREAM;
}

/* Keeps the caching allocator from reusing the tensor's memory before the stream's work so far. */
inline void record_use(const at::TensorBase &tensor, const c10::Stream &stream)
{
    c10::impl::VirtualGuardImpl(stream.device_type())
        .recordDataPtrOnStream(tensor.storage().data_ptr(), stream);
}

/* Whether the allocator frees with cudaFreeAsync or hipFreeAsync. Once that has returned, weft may
 * neither ask about the memory nor queue a copy of it, wherever the stream has got to. */
inline bool frees_reach_the_driver()
{
    for (const char *name :
         {"PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_HIP_ALLOC_CONF"})
        if (const char *value = std::getenv(name); value && std::strstr(value, "MallocAsync"))
            return true;
    return false;
}

/* By default CUDA loads a kernel at its first launch. It then waits for all streams, and keeps
 * other threads from copying meanwhile, so a stream that waits for weft would never go on. */
inline bool streams_may_wait()
{
    const char *loading = std::getenv("CUDA_MODULE_LOADING");
    return at::Context::hasROCM() || (loading && std::string_view(loading) == "EAGER");
}

} // namespace weft_torch
