/* A group's life as c10d sees it, and the steps that each of its calls takes. */
#pragma once

#include "group.hpp"
#include "rendezvous.hpp"

#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>

namespace weft_torch
{

using c10d::OpType;
using WorkPtr = c10::intrusive_ptr<c10d::Work>;
using StorePtr = c10::intrusive_ptr<c10d::Store>;
using GlobalRanks = std::vector<uint64_t>;

/* weft's diagnoses count ranks within the group, and PyTorch's users within the job. */
inline std::string legend(c10::ArrayRef<uint64_t> global_ranks)
{
    constexpr size_t SHOWN = 64;
    if (global_ranks.empty())
        return "";
    return c10::str("; this group's ranks are the global ranks ",
                    global_ranks.slice(0, std::min(SHOWN, global_ranks.size())),
                    global_ranks.size() > SHOWN ? " and more" : "");
}

/* Groups with no rank in common can get one name from PyTorch, and must not share their keys. */
inline StorePtr led_by(uint64_t rank, const StorePtr &store)
{
    return c10::make_intrusive<c10d::PrefixStore>(c10::str("led-by-", rank), store);
}

class BackendBase : public c10d::Backend
{
  public:
    /* `global_ranks` is empty for the default group. */
    BackendBase(StorePtr store, int rank, int size, milliseconds timeout,
                const GlobalRanks &global_ranks)
        : c10d::Backend(rank, size), store_(std::move(store)),
          options_(c10::make_intrusive<Options>("weft", timeout)),
          group_(std::make_shared<Group>(
              Rendezvous(*store_, rank, size).join(timeout, global_ranks.empty()),
              legend(global_ranks)))
    {
        options_->global_ranks_in_group = global_ranks;
        group_->start_worker();
        init();
    }

    ~BackendBase() override
    {
        try {
            if (!group_->birth.inherited())
                without_gil([&] { group_->close(PATIENCE_UNASKED); });
        } catch (const std::exception &error) {
            TORCH_WARN("weft: ", error.what());
        }
    }

    const std::string getBackendName() const override
    {
        return options_->backend;
    }

    c10::intrusive_ptr<Options> getBackendOptions() override
    {
        return c10::make_intrusive<Options>(*options_); /* a split changes what it gets */
    }

    void setTimeout(milliseconds timeout) override
    {
        options_->timeout = timeout;
    }

    /* They start at 0 on every rank. */
    void setSequenceNumberForGroup() override
    {
    }

    uint64_t getSequenceNumberForGroup() override
    {
        return collectives_;
    }

    void shutdown() override
    {
        if (!group_->birth.inherited())
            without_gil([&] { group_->close(); });
    }

    void abort() override
    {
        group_->check_process();
        group_->comm.abort();
    }

    c10d::ErrorType getError() override
    {
        group_->check_process();
        weft_status_t status = group_->comm.status();
        if (status == WEFT_OK)
            return c10d::ErrorType::SUCCESS;
        return status == WEFT_ERR_TIMEOUT ? c10d::ErrorType::TIMEOUT : c10d::ErrorType::COMM_ERROR;
    }

    bool supportsTensorAlloc(c10::DeviceIndex device) override
    {
        return device < 0; /* the CPU */
    }

    at::Tensor allocateTensor(long size, at::TensorOptions options) override
    {
        group_->check_process();
        return group_->comm.allocate(size, options);
    }

    void startCoalescing() override
    {
        batch_.emplace();
    }

    WorkPtr endCoalescing() override
    {
        TORCH_CHECK(batch_, "weft: endCoalescing was called without startCoalescing");
        auto parts = std::move(*batch_);
        batch_.reset();
        return c10::make_intrusive<Batch>(std::move(parts));
    }

  protected:
    /* What a message has in place of a collective's options. */
    struct MessageOptions {
        milliseconds timeout = c10d::kUnsetTimeout;
        bool asyncOp = true;
    };

    /* `start` makes weft's calls. `results` are what the work and its future give. */
    template <class CallOptions, class Start>
    WorkPtr run(OpType type, const char *title, at::Device device, const Tensors &results,
                const CallOptions &call, const Start &start)
    {
        group_->check_process();
        milliseconds timeout =
            call.timeout == c10d::kUnsetTimeout ? options_->timeout : call.timeout;
        /* weft takes the stream of a call with no data to be the current device's. */
        c10::OptionalDeviceGuard on_its_device;
        if (!device.is_cpu()) {
            on_its_device.reset_device(device);
            last_gpu_ = device;
        }
        /* Nobody asks a synchronous call for them, and on a GPU they would outlast it. */
        bool gives_results = call.asyncOp || device.is_cpu();
        auto work = c10::make_intrusive<Work>(group_, type, title, device,
                                              gives_results ? results : Tensors{}, timeout);
        /* Also after an exception, since part of the work may have started. */
        auto keeper = c10::make_scope_exit([this, work] { group_->enlist(work); });
        try {
            WithoutAutograd without_autograd;
            start(*work);
        } catch (...) {
            work->buffers.forget_results();
            if (work->advance())
                keeper.release();
            throw;
        }
        collectives_ += !c10d::isP2POp(type);
        if (batch_)
            batch_->emplace_back(work);
        if (!call.asyncOp) {
            work->wait(kNoTimeout);
            if (work->advance())
                keeper.release();
        }
        /* dist.send and dist.recv would wait for it, before the batch's other messages start. */
        if (batch_ && (type == OpType::SEND || type == OpType::RECV))
            return nullptr;
        return work;
    }

    /* The GPU that the group works on, as far as is known, or else the CPU. */
    at::Device home() const
    {
        at::Device used = last_gpu_;
        return used.is_cpu() ? getBoundDeviceId().value_or(used) : used;
    }

    StorePtr store_;
    c10::intrusive_ptr<Options> options_;

  private:
    /* For a group that is dropped without destroy_process_group, as at exit. */
    static constexpr milliseconds PATIENCE_UNASKED{1000};

    std::shared_ptr<Group> group_;
    std::atomic<uint64_t> collectives_ = 0;
    std::atomic<at::Device> last_gpu_{at::kCPU};
    std::optional<std::vector<WorkPtr>> batch_;
};

} // namespace weft_torch
