/* A communicator that one thread may destroy while others use it, and its memory. */
#pragma once

#include "errors.hpp"
#include "process.hpp"

#include <ATen/ops/from_blob.h>
#include <c10/util/ScopeExit.h>

#include <climits>
#include <future>
#include <shared_mutex>
#include <thread>

namespace weft_torch
{

class Communicator
{
  public:
    /* Collective. Takes over `comm`. `failure_note` ends the text of each of its failures. */
    Communicator(weft_comm_t *comm, std::string failure_note)
        : note(std::move(failure_note)), comm_(comm, weft_comm_destroy)
    {
        weft_comm_t *alone = nullptr;
        check(weft_comm_split(comm, weft_comm_rank(comm), 0, &alone));
        memory_.reset(alone, weft_comm_destroy);
    }

    /* Gives `call` the communicator, and throws if the status that it returns is a failure. */
    template <class Call> void use(const Call &call)
    {
        TORCH_CHECK_WITH(DistBackendError, !closing_, "weft: the process group has been destroyed");
        std::shared_lock lock(mutex_);
        check(call(comm_.get()), note);
    }

    /* Returns once a call has ended that `ended` does not count yet, or else false after a while.
     */
    bool progress(uint64_t &ended)
    {
        if (closing_) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            return false;
        }
        std::shared_lock lock(mutex_);
        return weft_comm_progress(comm_.get(), &ended, SLICE_SECONDS) == WEFT_OK;
    }

    weft_status_t status()
    {
        std::shared_lock lock(mutex_);
        return comm_ ? weft_comm_check(comm_.get()) : WEFT_OK;
    }

    void abort()
    {
        std::shared_lock lock(mutex_);
        if (comm_)
            weft_comm_abort(comm_.get());
    }

    /* All requests have ended afterwards. */
    void destroy()
    {
        destroy_or_warn(give_up());
    }

    /* Likewise, but what a signal's handler raises aborts weft's wait for sends. */
    void destroy_interruptibly()
    {
        weft_comm_t *comm = give_up();
        weft_request_t *pin = nullptr; /* keeps `comm` valid for an abort that comes too late */
        weft_opts_t opts = {.size = sizeof(opts), .request = &pin};
        if (weft_recv(comm, nullptr, 0, weft_comm_rank(comm), INT_MAX, nullptr, &opts) != WEFT_OK)
            return destroy_or_warn(comm);
        auto unpin = c10::make_scope_exit([&] { weft_wait(pin); });
        std::future<void> destroyer;
        auto aborter = c10::make_scope_exit([&] { weft_comm_abort(comm); });
        destroyer = std::async(std::launch::async, destroy_or_warn, comm);
        while (destroyer.wait_for(SIGNAL_INTERVAL) != std::future_status::ready)
            handle_signals();
        aborter.release();
    }

    at::Tensor allocate(int64_t elements, const at::TensorOptions &options)
    {
        size_t bytes = 0;
        TORCH_CHECK_VALUE(options.device().is_cpu(), "weft allocates tensors on the CPU only");
        TORCH_CHECK_VALUE(elements >= 0 &&
                              !__builtin_mul_overflow(elements, options.dtype().itemsize(), &bytes),
                          "weft cannot allocate a tensor of ", elements, " elements");
        void *data = nullptr;
        std::shared_ptr<weft_comm_t> owner;
        use([&](weft_comm_t *comm) {
            weft_opts_t opts = {.size = sizeof(opts), .memory = WEFT_MEMORY_HOST};
            owner = memory_;
            return weft_mem_alloc(comm, bytes, &opts, &data);
        });
        auto release = [owner](void *block) { weft_mem_free(owner.get(), block); };
        return at::from_blob(data, {elements}, release, options);
    }

    const std::string note;

  private:
    static constexpr double SLICE_SECONDS = 0.05;

    /* Waits for the threads that use the communicator. NULL the second time. */
    weft_comm_t *give_up()
    {
        closing_ = true;
        std::unique_lock lock(mutex_);
        memory_.reset();
        return comm_.release();
    }

    /* An exception would leave PyTorch with half a group. */
    static void destroy_or_warn(weft_comm_t *comm)
    {
        if (weft_comm_destroy(comm) != WEFT_OK) {
            TORCH_WARN("weft: ", weft_last_error());
        }
    }

    std::shared_mutex mutex_;
    std::atomic<bool> closing_ = false;
    std::unique_ptr<weft_comm_t, decltype(&weft_comm_destroy)> comm_;
    /* Of this rank alone. weft's memory lasts as long as some communicator of its init, and tensors
     * may outlive their group. */
    std::shared_ptr<weft_comm_t> memory_;
};

} // namespace weft_torch
