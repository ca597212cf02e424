/* One call of PyTorch's: weft's requests for it, and the tensors that they use. */
#pragma once

#include "buffers.hpp"
#include "communicator.hpp"

#include <torch/csrc/distributed/c10d/Work.hpp>

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/record_function.h>
#include <c10/core/Event.h>

namespace weft_torch
{

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;
using Future = c10::ivalue::Future;

class Group;

/* Copies of ours are no business of autograd's, on whichever thread they are made. */
using WithoutAutograd = at::AutoDispatchBelowADInplaceOrView;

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

    /* On a thread that has chosen no GPU, dropping an event would make a context on the first. */
    ~Work() override
    {
        if (!unpacked_)
            return;
        c10::DeviceGuard on_its_device(stream_->device());
        unpacked_.reset();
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
            attempt([&] { unpack_aside(); });
            if (failure_ && held_stream_)
                report_unheard();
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
        c10::OptionalStreamGuard aside;
        if (stream_)
            aside.reset_stream(side_stream(stream_->device()));
        await_unpacking(aside.current_stream());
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

    void synchronize() override;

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

    /* False if there was nothing to copy. */
    bool unpack(const std::optional<c10::Stream> &stream)
    {
        if (!buffers.need_unpacking())
            return false;
        WithoutAutograd without_autograd;
        buffers.unpack(stream);
        if (stream)
            unpacked_.emplace(stream->device_type()).record(*stream);
        return true;
    }

    /* After the operation. The call's stream may use the results with no wait, after a barrier. */
    void unpack_aside()
    {
        if (!buffers.need_unpacking())
            return;
        unpack(stream_ ? std::optional(side_stream(stream_->device())) : std::nullopt);
        await_unpacking(stream_);
    }

    void await_unpacking(const std::optional<c10::Stream> &stream)
    {
        if (stream && unpacked_)
            unpacked_->block(*stream);
    }

    void order_current_stream()
    {
        std::lock_guard lock(advancing_);
        if (failure_)
            std::rethrow_exception(failure_);
        c10::Stream current = current_stream(stream_->device());
        if (held_stream_ == current)
            return;
        for (size_t i = collected_; i < requests_.size(); i++) {
            check(weft_stream_wait(requests_[i], weft_stream(current)));
            held_stream_ = current;
        }
        if (!unpack(current))
            await_unpacking(current);
        /* As for a kernel on that stream, the allocator may now hand the memory to later work. A
         * host that runs ahead would otherwise pile up the buffers of all its calls. */
        if (current == stream_ && may_release_early())
            buffers.release();
    }

    void check_status(weft_status_t status) const;
    void report_unheard() const;
    bool must_block() const;
    bool may_release_early() const;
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
    std::optional<c10::Stream> held_stream_; /* the last that was made to wait for them */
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
        c10d::Work::synchronize();
        return true;
    }

    void synchronize() override
    {
        for (const auto &part : parts_)
            part->synchronize();
        c10d::Work::synchronize();
    }

    std::exception_ptr exception() const override
    {
        for (const auto &part : parts_)
            if (std::exception_ptr failure = part->exception())
                return failure;
        return nullptr;
    }

    bool isSuccess() const override
    {
        return !exception();
    }

    Tensors result() override
    {
        Tensors all;
        for (const auto &part : parts_)
            std::ranges::copy(part->result(), std::back_inserter(all));
        return all;
    }

    c10::intrusive_ptr<Future> getFuture() override
    {
        c10::List<c10::intrusive_ptr<Future>> futures(
            c10::FutureType::create(c10::ListType::ofTensors()));
        std::vector<c10::Device> devices;
        for (const auto &part : parts_) {
            c10::intrusive_ptr<Future> future = part->getFuture();
            std::ranges::copy(future->devices(), std::back_inserter(devices));
            futures.push_back(future);
        }
        auto whole = c10::make_intrusive<Future>(c10::ListType::ofTensors(), devices);
        c10::collectAll(futures)->addCallback([whole, futures, results = result()](Future &all) {
            if (all.hasError())
                return whole->setError(all.exception_ptr());
            for (c10::intrusive_ptr<Future> future : futures)
                future->wait(); /* which orders the current streams */
            whole->markCompleted(results);
        });
        return whole;
    }

  private:
    std::vector<c10::intrusive_ptr<c10d::Work>> parts_;
};

} // namespace weft_torch
