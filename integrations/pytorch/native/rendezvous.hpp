/* weft_comm_init through PyTorch's store.
 *
 * The store outlives elastic restarts and destroyed groups, whose successors get the same prefix,
 * and no counter that the ranks have is the same on all of them. So each rank draws a ticket from
 * the store, and rank 0's ticket names the key space. Rank 0 keeps announcing it, together with the
 * latest ticket drawn. A rank believes only an announcement that covers its own ticket, which an
 * earlier rank 0 cannot have made. */
#pragma once

#include "errors.hpp"
#include "process.hpp"

#include <torch/csrc/distributed/c10d/Store.hpp>

#include <cstring>
#include <future>
#include <sstream>

namespace weft_torch
{

class Rendezvous
{
  public:
    Rendezvous(c10d::Store &store, int rank, int size)
        : store_(store), rank_(rank), size_(size), ticket_(store.add(TICKETS, 1)),
          space_(rank == 0 ? ticket_ : 0)
    {
    }

    /* Only one group may be `traced`, since each init empties the file. */
    weft_comm_t *join(std::chrono::milliseconds timeout, bool traced)
    {
        std::string limit = timeout.count() > 0 ? c10::str(timeout.count(), "ms") : "inf";
        std::string for_init = "WEFT_INIT_TIMEOUT=" + limit, for_calls = "WEFT_TIMEOUT=" + limit;
        const char *settings[] = {for_init.c_str(), for_calls.c_str(),
                                  traced ? nullptr : "WEFT_TRACE=", nullptr};
        weft_store_t callbacks = {sizeof(callbacks), this, put, get};
        weft_config_t config = {sizeof(config), rank_, size_, nullptr, &callbacks, settings};

        std::future<void> announcer;
        if (rank_ == 0)
            announcer = std::async(std::launch::async, [this] { announce(); });
        weft_comm_t *comm = nullptr;
        weft_status_t status = weft_comm_init(&config, &comm);
        over_ = true;
        if (failure_) {
            weft_comm_destroy(comm);
            std::rethrow_exception(failure_);
        }
        if (status != WEFT_OK && announcer.valid())
            announcer.get();
        check(status);
        return comm;
    }

  private:
    static constexpr const char *TICKETS = "weft/tickets", *ANNOUNCEMENT = "weft/announcement";
    static constexpr std::chrono::milliseconds ANNOUNCE_INTERVAL{5};

    std::string key(const char *name) const
    {
        return c10::str("weft/", space_, "/", name);
    }

    void announce()
    {
        for (int64_t announced = 0; !over_; std::this_thread::sleep_for(ANNOUNCE_INTERVAL)) {
            /* In this order: once all have come, a new ticket is for their next init. */
            int64_t latest = store_.add(TICKETS, 0);
            if (store_.add(key("believers"), 0) >= size_ - 1)
                return;
            if (latest != announced)
                store_.set(ANNOUNCEMENT, c10::str(space_, " ", latest));
            announced = latest;
        }
    }

    bool knows_space()
    {
        if (!space_ && store_.check({ANNOUNCEMENT})) {
            int64_t space = 0, latest = 0;
            std::istringstream(store_.get_to_str(ANNOUNCEMENT)) >> space >> latest;
            if (latest >= ticket_) {
                space_ = space;
                store_.add(key("believers"), 1);
            }
        }
        return space_ != 0;
    }

    /* Keeps exceptions out of weft's frames. */
    template <class Function> static weft_status_t guarded(void *context, const Function &function)
    {
        auto &self = *static_cast<Rendezvous *>(context);
        try {
            return function(self);
        } catch (...) {
            if (!self.failure_)
                self.failure_ = std::current_exception();
            return WEFT_ERR_ABORTED;
        }
    }

    static weft_status_t put(void *context, const char *name, const void *value, size_t bytes)
    {
        return guarded(context, [&](Rendezvous &self) {
            if (self.knows_space())
                self.store_.set(self.key(name),
                                std::string(static_cast<const char *>(value), bytes));
            return WEFT_OK;
        });
    }

    static weft_status_t get(void *context, const char *name, void *value, size_t capacity,
                             size_t *bytes)
    {
        return guarded(context, [&](Rendezvous &self) {
            handle_signals();
            if (!self.knows_space() || !self.store_.check({self.key(name)}))
                return WEFT_PENDING;
            std::vector<uint8_t> found = self.store_.get(self.key(name));
            std::memcpy(value, found.data(), std::min(capacity, found.size()));
            *bytes = found.size();
            return WEFT_OK;
        });
    }

    c10d::Store &store_;
    int rank_, size_;
    int64_t ticket_;
    int64_t space_; /* 0 until it is known */
    std::atomic<bool> over_ = false;
    std::exception_ptr failure_;
};

} // namespace weft_torch
