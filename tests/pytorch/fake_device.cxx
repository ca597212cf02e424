/* A device for PyTorch on the fake CUDA driver, so that the back end's GPU path runs without a
 * card. It has tensors that can only be copied, streams, events, and the caching allocator's rule:
 * freed memory is overwritten in the order of its own stream and of those that were recorded. */
#include <ATen/EmptyTensor.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include <array>
#include <atomic>
#include <mutex>
#include <set>

extern "C" {
#include "calls.h"
#include "cuda_calls.h"
#define AS_IMPORT(name, cuda, hip, ...) int cuda(__VA_ARGS__);
#define AS_OWN_IMPORT(result, symbol, ...) result symbol(__VA_ARGS__);
DRIVER_CALLS(AS_IMPORT)
CUDA_CALLS(AS_OWN_IMPORT)
void fake_gpu_act_as_program(bool on);
}

namespace
{

constexpr auto TYPE = c10::DeviceType::PrivateUse1;
constexpr c10::DeviceIndex OWN = 1; /* not the one that a new thread starts on */
constexpr int PROGRAM_STREAMS = 4, POOL_STREAMS = 8, WORDS = 1 << 16;

void *context;
std::array<void *, PROGRAM_STREAMS + POOL_STREAMS> streams; /* the first is the default */
uint32_t *words;
std::atomic<int> words_used, pool_turn, blocks, strays;
thread_local c10::DeviceIndex current_device;
thread_local c10::StreamId current_stream;

template <class Call, class... Arguments> void drive(Call call, Arguments... arguments)
{
    void *popped;
    fake_gpu_act_as_program(true);
    cuCtxPushCurrent_v2(context);
    int code = call(arguments...);
    cuCtxPopCurrent_v2(&popped);
    fake_gpu_act_as_program(false);
    TORCH_CHECK(code == 0, "the fake driver gave ", code);
}

uint32_t *new_word()
{
    int index = words_used++;
    TORCH_CHECK(index < WORDS);
    return words + index;
}

uint32_t *mark(c10::StreamId stream)
{
    uint32_t *word = new_word();
    drive(cuStreamWriteValue32_v2, streams[stream], word, 1, 0);
    return word;
}

void await_word(c10::StreamId stream, const void *word)
{
    drive(cuStreamWaitValue32_v2, streams[stream], word, 1, WAIT_ANY_BIT);
}

c10::Stream stream_of(c10::StreamId id)
{
    return c10::Stream(c10::Stream::UNSAFE, {TYPE, OWN}, id);
}

struct Block {
    void *data;
    size_t bytes;
    c10::StreamId stream;
    std::set<c10::StreamId> users;
    std::mutex mutex;
};

/* The real one would put off the reuse of memory that has other users. This one never reuses that.
 */
void release(void *freed)
{
    std::unique_ptr<Block> block(static_cast<Block *>(freed));
    block->users.erase(block->stream);
    if (block->bytes && block->users.empty())
        drive(cuMemsetD8Async, block->data, 0xee, block->bytes, streams[block->stream]);
    blocks--;
}

struct Allocator final : c10::Allocator {
    c10::DataPtr allocate(size_t bytes) override
    {
        void *data = nullptr;
        if (bytes)
            drive(cuMemAlloc_v2, &data, bytes);
        blocks++;
        return {data, new Block{data, bytes, current_stream}, release, {TYPE, OWN}};
    }

    void copy_data(void *, const void *, size_t) const override
    {
        TORCH_CHECK(false, "the fake device has no lazy copies");
    }
} allocator;

struct Guard final : c10::impl::DeviceGuardImplInterface {
    c10::DeviceType type() const override
    {
        return TYPE;
    }

    c10::Device exchangeDevice(c10::Device device) const override
    {
        c10::Device before = getDevice();
        setDevice(device);
        return before;
    }

    c10::Device getDevice() const override
    {
        return {TYPE, current_device};
    }

    void setDevice(c10::Device device) const override
    {
        uncheckedSetDevice(device);
    }

    void uncheckedSetDevice(c10::Device device) const noexcept override
    {
        void *popped;
        if (device.index() != current_device)
            device.index() == OWN ? cuCtxPushCurrent_v2(context) : cuCtxPopCurrent_v2(&popped);
        current_device = device.index();
    }

    c10::DeviceIndex deviceCount() const noexcept override
    {
        return OWN + 1;
    }

    c10::Stream getStream(c10::Device) const override
    {
        return stream_of(current_stream);
    }

    c10::Stream getStreamFromGlobalPool(c10::Device, bool) const override
    {
        return stream_of(PROGRAM_STREAMS + pool_turn++ % POOL_STREAMS);
    }

    c10::Stream exchangeStream(c10::Stream stream) const override
    {
        return stream_of(std::exchange(current_stream, stream.id()));
    }

    void *getStreamNativeHandle(c10::Stream stream) const override
    {
        return streams[stream.id()];
    }

    void record(void **event, const c10::Stream &stream, c10::DeviceIndex,
                c10::EventFlag) const override
    {
        *event = mark(stream.id());
    }

    void block(void *event, const c10::Stream &stream) const override
    {
        await_word(stream.id(), event);
    }

    /* CUDA's goes back to the thread's device in a way that makes a context there. */
    void destroyEvent(void *, c10::DeviceIndex) const noexcept override
    {
        strays += current_device != OWN;
    }

    void recordDataPtrOnStream(const c10::DataPtr &data, const c10::Stream &stream) const override
    {
        auto *used = static_cast<Block *>(data.get_context());
        std::lock_guard lock(used->mutex);
        used->users.insert(stream.id());
    }
};

C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

const c10::DispatchKeySet KEYS(c10::DispatchKey::PrivateUse1);

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> dtype,
                 std::optional<at::Layout>, std::optional<at::Device>, std::optional<bool>,
                 std::optional<at::MemoryFormat> format)
{
    return at::detail::empty_generic(sizes, &allocator, KEYS, dtype.value_or(at::kFloat), format);
}

at::Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides,
                         std::optional<at::ScalarType> dtype, std::optional<at::Layout>,
                         std::optional<at::Device>, std::optional<bool>)
{
    return at::detail::empty_strided_generic(sizes, strides, &allocator, KEYS, *dtype);
}

at::Tensor copy_from(const at::Tensor &from, const at::Tensor &to, bool)
{
    TORCH_CHECK(from.dim() == 1 && from.sizes() == to.sizes() && from.dtype() == to.dtype());
    int64_t run = from.is_contiguous() && to.is_contiguous() ? from.numel() : 1;
    for (int64_t i = 0; i < from.numel(); i += run)
        drive(cuMemcpyAsync, static_cast<char *>(to.data_ptr()) + i * to.stride(0) * to.itemsize(),
              static_cast<char *>(from.data_ptr()) + i * from.stride(0) * to.itemsize(),
              run * to.itemsize(), streams[current_stream]);
    if (from.is_cpu() || to.is_cpu())
        drive(cuStreamSynchronize, streams[current_stream]);
    return to;
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library)
{
    library.impl("empty.memory_format", empty);
    library.impl("empty_strided", empty_strided);
    library.impl("_copy_from", copy_from);
    library.impl("as_strided", at::native::as_strided_tensorimpl);
    library.impl("view", at::native::view);
}

} // namespace

/* ---- For fake_device.py ---- */

extern "C" {

void fake_start()
{
    TORCH_CHECK(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, OWN));
    for (size_t i = 1; i < streams.size(); i++)
        drive(cuStreamCreateWithPriority, &streams[i], STREAM_NON_BLOCKING, 0);
    drive(cuMemHostAlloc, reinterpret_cast<void **>(&words), WORDS * sizeof(*words), 0);
    std::fill_n(words, WORDS, 0);
    Guard().setDevice({TYPE, OWN});
}

void fake_use_stream(int stream)
{
    current_stream = stream;
}

/* Stalls the current stream until the word is 1. */
uint32_t *fake_stall()
{
    uint32_t *word = new_word();
    await_word(current_stream, word);
    return word;
}

int fake_blocks()
{
    return blocks;
}

int fake_stray_contexts()
{
    return strays;
}
}
