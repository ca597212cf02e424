// Compiles and succeeds only if our declarations agree with a vendor's headers. See
// check-declarations.
#if CHECK_CUDA
#include <cuda.h>
#include <nvrtc.h>
#else
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hsa/hsa_ext_amd.h>
#endif

#include <cstddef>
#include <cstdio>
#include <type_traits>

namespace ours
{
#include "cuda_calls.h"
#include "hip_calls.h"
#include "program_calls.h"
} // namespace ours
using ours::access_t, ours::ipc_handle_t, ours::physical_properties_t;
using ours::hip_pointer_t, ours::hip_properties_t, ours::hsa_pointer_t;

// Whether two types are passed alike, and so is what they point to. Layouts are checked below.
template <class Ours, class Theirs> constexpr bool alike()
{
    using A = std::remove_cv_t<Ours>;
    using B = std::remove_cv_t<Theirs>;
    if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
        using To = std::remove_cv_t<std::remove_pointer_t<A>>;
        using TheirTo = std::remove_cv_t<std::remove_pointer_t<B>>;
        if constexpr (std::is_void_v<To> || std::is_function_v<To> || std::is_class_v<To>)
            return std::is_void_v<To> || std::is_class_v<To> == std::is_class_v<TheirTo>;
        else
            return alike<To, TheirTo>();
    } else {
        return sizeof(A) == sizeof(B) && std::is_class_v<A> == std::is_class_v<B> &&
               !std::is_floating_point_v<B>;
    }
}

template <class Result, class... Ours> struct signature {
    template <class TheirResult, class... Theirs>
    static constexpr bool matches(TheirResult (*)(Theirs...))
    {
        return alike<Result, TheirResult>() && (alike<Ours, Theirs>() && ...);
    }
};
template <class Result, class... Ours> signature<Result, Ours...> signature_of(Result (*)(Ours...));

static int failures;

static bool check(int theirs, int value, const char *name)
{
    if (theirs != value)
        std::printf("%s is %d, but the header has %d\n", name, value, theirs);
    return failures += theirs != value;
}

#define CHECK_CALL(result, symbol, ...)                                                         \
    static_assert(decltype(signature_of((result(*)(__VA_ARGS__)) nullptr))::matches(&::symbol), \
                  #symbol);
// Some constants are casts to pointers, which cannot be compared while compiling.
#define CHECK_CONSTANT(name, value, theirs) \
    const bool checked_##name = check((int)(long)(theirs), ours::name, #name);
#define CHECK_MEMBER(type, member, their_type, theirs)                                       \
    static_assert(offsetof(ours::type, member) == offsetof(their_type, theirs) &&            \
                      sizeof(ours::type::member) == sizeof(((their_type *)nullptr)->theirs), \
                  #theirs);

#if CHECK_CUDA
#define CHECK_COMMON_CALL(name, cuda, hip, ...) CHECK_CALL(int, cuda, __VA_ARGS__)
#define CHECK_COMMON_CONSTANT(name, value, cuda, hip) CHECK_CONSTANT(name, value, cuda)
using their_properties = CUmemAllocationProp;
using their_access = CUmemAccessDesc;

CUDA_CALLS(CHECK_CALL)
CUDA_CONSTANTS(CHECK_CONSTANT)
PROGRAM_CUDA_CONSTANTS(CHECK_CONSTANT)
#else
#define CHECK_COMMON_CALL(name, cuda, hip, ...) CHECK_CALL(int, hip, __VA_ARGS__)
#define CHECK_COMMON_CONSTANT(name, value, cuda, hip) CHECK_CONSTANT(name, value, hip)
using their_properties = hipMemAllocationProp;
using their_access = hipMemAccessDesc;

// The C function among the overloads.
extern hipError_t only_hipMallocAsync(void **, size_t, hipStream_t);
static_assert(sizeof(static_cast<decltype(&only_hipMallocAsync)>(hipMallocAsync)));
#define hipMallocAsync only_hipMallocAsync

HIP_CALLS(CHECK_CALL)
HIP_CONSTANTS(CHECK_CONSTANT)
#if HIP_VERSION_MAJOR < 6
// The plugin tries both.
static_assert(hipIpcMemLazyEnablePeerAccess == 0 || hipIpcMemLazyEnablePeerAccess == 1);
#undef hipIpcMemLazyEnablePeerAccess
#define hipIpcMemLazyEnablePeerAccess 1
HIP_5_CALLS(CHECK_CALL)
HIP_5_CONSTANTS(CHECK_CONSTANT)
CHECK_MEMBER(hip_pointer_t, type, hipPointerAttribute_t, memoryType)
static_assert(HIP_5_ARCHITECTURE_AT == offsetof(hipDeviceProp_t, gcnArchName));
#else
HIP_6_CALLS(CHECK_CALL)
HIP_6_CONSTANTS(CHECK_CONSTANT)
CHECK_MEMBER(hip_pointer_t, type, hipPointerAttribute_t, type)
static_assert(HIP_6_ARCHITECTURE_AT == offsetof(hipDeviceProp_t, gcnArchName));
#endif
#if HIP_VERSION_MAJOR >= 7
HIP_7_CALLS(CHECK_CALL)
HIP_7_CONSTANTS(CHECK_CONSTANT)
#endif
static_assert((HIP_VERSION >= HIP_VERSION_6) == (HIP_VERSION_MAJOR >= 6));
static_assert(sizeof(hip_properties_t) >= sizeof(hipDeviceProp_t));
static_assert(sizeof(hip_pointer_t) == sizeof(hipPointerAttribute_t));
CHECK_MEMBER(hip_pointer_t, device, hipPointerAttribute_t, device)
CHECK_MEMBER(hip_pointer_t, is_managed, hipPointerAttribute_t, isManaged)
CHECK_MEMBER(hsa_pointer_t, size, hsa_amd_pointer_info_t, size)
CHECK_MEMBER(hsa_pointer_t, type, hsa_amd_pointer_info_t, type)
#endif

DRIVER_CALLS(CHECK_COMMON_CALL)
COMPILER_CALLS(CHECK_COMMON_CALL)
PROGRAM_CALLS(CHECK_COMMON_CALL)
DRIVER_CONSTANTS(CHECK_COMMON_CONSTANT)
PROGRAM_CONSTANTS(CHECK_COMMON_CONSTANT)

#if CHECK_CUDA || HIP_VERSION_MAJOR >= 6
static_assert(sizeof(physical_properties_t) == sizeof(their_properties));
CHECK_MEMBER(physical_properties_t, type, their_properties, type)
CHECK_MEMBER(physical_properties_t, location.type, their_properties, location.type)
CHECK_MEMBER(physical_properties_t, location.id, their_properties, location.id)
CHECK_MEMBER(physical_properties_t, rdma_capable, their_properties, allocFlags.gpuDirectRDMACapable)
static_assert(sizeof(access_t) == sizeof(their_access));
CHECK_MEMBER(access_t, flags, their_access, flags)
#endif

int main()
{
    return failures != 0;
}
