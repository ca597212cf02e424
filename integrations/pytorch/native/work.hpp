/* One call of PyTorch's: weft's requests for it, and the tensors that they use. */
#pragma once

#include "buffers.hpp"
#include "communicator.hpp"

#include <torch/csrc/distributed/c10d/Work.hpp>

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/record_function.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

namespace weft_torch
{

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;
using Future = c10::ivalue::Future;

class Group;

/* Copies of ours are no business of autograd's, on whichever thread they are made. */
using WithoutAutograd = at::AutoDispatchBelowADInplaceOrView;

inline c10::Stream current_stream(at::Device device)
{
    return c10::impl::VirtualGuardImpl(device.type()).getStream(device);
}

inline void *weft_stream(const c10::Stream &stream)
{
    void *handle = stream.native_handle();
    return handle ? handle : WEFT_DEFAULT_STREAM;
}

class Work final : public c10d::Work
{
  public:
    Work(std::shared_ptr<Group> group, c10d::OpType type, const char *title, at::Device device,
         Tensors results, milliseconds timeout)
        : c10d::Work(-1, type, at::hasCallbacks() ? title : nullptr), buffers(device),
          group_(std::move(group)), results_(std::move(results))
    {
        opts_.timeout =
            timeout.count() > 0 ? 1e-3 * static_cast<double>(timeout.count()) : INFINITY;
        if (!device.is_cpu()) {
            stream_ = current_stream(device);
            opts_.memory = at::Context::hasROCM() ? WEFT_MEMORY_HIP : WEFT_MEMORY_CUDA;
            opts_.stream = weft_stream(*stream_);
            opts_.flags |= WEFT_START_ONLY;
        }
    }

    /* Before the work is shared: makes `call(comm, arguments..., opts)` a part of it. */
    template <class Call, class... Arguments> void start(Call call, Arguments... arguments);

    /* Collects the requests that have ended. Says whether all have, and the results are in place.
     */
    bool advance()
    {
        if (done_)
            return true;
        std::lock_guard lock(advancing_);
        for (; collected_ < requests_.size(); collected_++) {
            weft_status_t status = weft_test(requests_[collected_]);
            if (status == WEFT_PENDING)
                return false;
            attempt([&] { check_status(status); });
        }
        if (!done_) {
            if (opType_ == c10d::OpType::BARRIER)
                advance_earlier();
            attempt([&] { unpack(); });
            buffers.release();
            finish(failure_);
            done_ = true;
        }
        return true;
    }

    /* After advance() has said yes. Completes the future, if there is one, which runs its
     * callbacks. */
    void fulfil()
    {
        if (!has_future_ || fulfilled_.exchange(true))
            return;
        if (failure_)
            return future_->setError(failure_);
        c10::OptionalStreamGuard on_its_stream(stream_);
        future_->markCompleted(results_);
    }

    bool on_gpu() const
    {
        return stream_.has_value();
    }

    bool has_future() const
    {
        return has_future_;
    }

    bool interrupted() const
    {
        return has_future_ && interrupts_ != Interrupts::count();
    }

    bool wait(milliseconds timeout) override;
    c10::intrusive_ptr<Future> getFuture() override;
    bool isCompleted() override;

    int sourceRank() const override
    {
        TORCH_CHECK(done_ && source_ >= 0, "weft: only a receive that has ended has a source rank");
        return source_;
    }

    Tensors result() override
    {
        return results_;
    }

    void synchronize() override
    {
        if (stream_)
            without_gil([&] { order_current_stream(); });
        c10d::Work::synchronize();
    }

    Buffers buffers;

  private:
    template <class Function> void attempt(const Function &function)
    {
        try {
            if (!failure_)
                function();
        } catch (...) {
            failure_ = std::current_exception();
        }
    }

    /* On a GPU the copies stay on the call's stream, for which their memory was allocated. */
    void unpack()
    {
        if (!buffers.need_unpacking())
            return;
        WithoutAutograd without_autograd;
        c10::OptionalStreamGuard on_its_stream(stream_);
        buffers.unpack();
        if (stream_)
            unpacked_.emplace(stream_->device_type()).record(*stream_);
    }

    void order_current_stream()
    {
        std::lock_guard lock(advancing_);
        c10::Stream current = current_stream(stream_->device());
        void *waiter = weft_stream(buffers.need_unpacking() ? *stream_ : current);
        for (size_t i = collected_; i < requests_.size(); i++)
            check(weft_stream_wait(requests_[i], waiter));
        unpack();
        if (unpacked_)
            unpacked_->block(current);
    }

    void check_status(weft_status_t status) const;
    void advance_earlier();
    void block(milliseconds timeout);
    void conclude();

    std::shared_ptr<Group> group_;
    Tensors results_;
    int source_ = -1;
    weft_opts_t opts_ = {.size = sizeof(opts_),
                         .source = &source_,
                         .memory = WEFT_MEMORY_HOST,
                         .flags = WEFT_ATTENDED};
    std::optional<c10::Stream> stream_;

    std::mutex advancing_; /* never taken with the GIL, which letting go of a tensor may need */
    c10::SmallVector<weft_request_t *, 1> requests_;
    size_t collected_ = 0;
    std::optional<c10::Event> unpacked_;
    std::exception_ptr failure_;
    std::atomic<bool> done_ = false;

    std::once_flag future_made_;
    c10::intrusive_ptr<Future> future_;
    unsigned interrupts_ = 0; /* their count when the future was made */
    std::atomic<bool> has_future_ = false, fulfilled_ = false;
};

/* The calls between startCoalescing and endCoalescing, each of which has started already. */
class Batch final : public c10d::Work
{
  public:
    explicit Batch(std::vector<c10::intrusive_ptr<c10d::Work>> parts)
        : c10d::Work(-1, c10d::OpType::COALESCED), parts_(std::move(parts))
    {
    }

    bool isCompleted() override
    {
        return std::all_of(parts_.begin(), parts_.end(),
                           [](const auto &part) { return part->isCompleted(); });
    }

    bool wait(milliseconds timeout) override
    {
        for (const auto &part : parts_)
            part->wait(timeout);
        return true;
    }

    c10::intrusive_ptr<Future> getFuture() override
    {
        c10::List<c10::intrusive_ptr<Future>> futures(
            c10::FutureType::create(c10::ListType::ofTensors()));
        for (const auto &part : parts_)
            futures.push_back(part->getFuture());
        return c10::collectAll(futures);
    }

  private:
    std::vector<c10::intrusive_ptr<c10d::Work>> parts_;
};

} // namespace weft_torch
