/* Who moves a group's work: the thread that waits for it, or else a worker.
 *
 * Waking a thread costs more than a small call, and most work is waited for at once. So the worker
 * looks in at short intervals while the group is in use, and takes up only work that it has seen
 * before. A future is another matter: no waiter of ours will come, so it wakes the worker. */
#pragma once

#include "work.hpp"

#include <condition_variable>
#include <deque>
#include <set>

namespace weft_torch
{

class Group : public std::enable_shared_from_this<Group>
{
  public:
    Group(weft_comm_t *joined, std::string note) : comm(joined, std::move(note))
    {
    }

    void check_process() const
    {
        TORCH_CHECK_WITH(DistBackendError, !birth.inherited(),
                         "weft: a forked child cannot use its parent's process groups; make the ",
                         "call in the parent");
    }

    /* Keeps the work, and so its tensors, until it has ended. */
    void enlist(c10::intrusive_ptr<Work> work)
    {
        std::lock_guard lock(mutex_);
        pending_.push_back({std::move(work)});
        idle_looks_ = 0;
        if (asleep_)
            wake_.notify_one();
    }

    void discharge(const Work *work)
    {
        c10::intrusive_ptr<Work> dropped; /* after the lock, as freeing a tensor may need the GIL */
        std::lock_guard lock(mutex_);
        auto found = std::find_if(pending_.begin(), pending_.end(),
                                  [&](const Entry &entry) { return entry.work.get() == work; });
        if (found != pending_.end()) {
            dropped = std::move(found->work);
            pending_.erase(found);
        }
    }

    /* False if the worker cannot see to a new future: it has stopped, or is the caller. */
    bool rouse_worker()
    {
        std::lock_guard lock(mutex_);
        wake_.notify_one();
        return !stopping_ && served_ != this;
    }

    /* For a barrier, after which Gloo's users count on the results of all earlier collectives.
     * Those have ended, but a result may yet have to be copied. */
    void advance_collectives()
    {
        for (const Entry &entry : snapshot()) {
            c10d::OpType type = entry.work->retrieveOpType();
            if (!c10d::isP2POp(type) && type != c10d::OpType::BARRIER && !entry.work->advance())
                return;
        }
    }

    /* Makes progress on this thread until `done`. What a signal's handler raises aborts the group,
     * so that peers do not wait for this rank, and nothing writes to its tensors later. */
    template <class Done> bool drive(const Done &done, milliseconds timeout = kNoTimeout)
    {
        waiters_++;
        auto leave = c10::make_scope_exit([&] {
            std::lock_guard lock(mutex_);
            if (--waiters_ == 0 && asleep_ && !pending_.empty())
                wake_.notify_one();
        });
        Clock::time_point start = Clock::now(), polled = start;
        for (uint64_t ended = ended_; !done();) {
            bool any_ended = comm.progress(ended);
            ended_.store(ended, std::memory_order_relaxed);
            if (any_ended && done())
                break;
            Clock::time_point now = Clock::now();
            if (timeout != kNoTimeout && now - start >= timeout)
                return done();
            if (now - polled >= SIGNAL_INTERVAL) {
                auto aborter = c10::make_scope_exit([&] { comm.abort(); });
                handle_signals();
                aborter.release();
                polled = now;
            }
        }
        return true;
    }

    void start_worker()
    {
        worker_ = std::thread([self = shared_from_this()] { self->serve(); });
        pthread_setname_np(worker_.native_handle(), "weft-torch");
        std::lock_guard lock(serving_mutex_);
        serving().insert(shared_from_this());
    }

    /* Python ends a thread that asks for the GIL while it shuts down, so this comes before. */
    static void stop_workers()
    {
        std::unique_lock lock(serving_mutex_);
        auto groups = serving();
        lock.unlock();
        for (const auto &group : groups)
            if (!group->birth.inherited())
                group->stop_worker();
    }

    /* Finishes pending collectives and sends, and cancels receives into host memory. Work that
     * takes longer than `patience`, if that is given, is aborted. */
    void close(milliseconds patience = kNoTimeout)
    {
        auto closer = c10::make_scope_exit([&] {
            comm.destroy();
            stop_worker();
            sweep();
        });
        /* weft waits for sends itself, and can tell when the peer will never receive them. */
        auto finished = [&] {
            for (const Entry &entry : snapshot()) {
                c10d::OpType type = entry.work->retrieveOpType();
                bool awaited = !c10d::isP2POp(type) || entry.work->on_gpu() ||
                               (type == c10d::OpType::SEND && patience != kNoTimeout);
                if (awaited && !entry.work->advance())
                    return false;
            }
            return true;
        };
        auto is_sending = [](const Entry &entry) {
            return entry.work->retrieveOpType() == c10d::OpType::SEND && !entry.work->advance();
        };
        if (!drive(finished, patience))
            comm.abort();
        else if (auto left = snapshot(); std::any_of(left.begin(), left.end(), is_sending))
            comm.destroy_interruptibly();
    }

    /* A stream has gone on without a result, and no wait is left to say so. */
    void fail_unheard(const std::exception_ptr &failure)
    {
        try {
            if (!warned_.exchange(true))
                std::rethrow_exception(failure);
        } catch (const c10::Error &error) {
            TORCH_WARN("a stream goes on without the result of a call: ", error.msg());
        }
        comm.abort(); /* a truncated receive has not failed it */
    }

    const Birth birth;
    const bool holds_streams = streams_may_wait();
    const bool keeps_buffers = frees_reach_the_driver();
    Communicator comm;

  private:
    static constexpr std::chrono::microseconds LOOK_INTERVAL{500};
    static constexpr int LOOKS_BEFORE_SLEEP = 200;

    struct Entry {
        c10::intrusive_ptr<Work> work;
        bool seen = false;
    };

    struct Remainder {
        bool pending = false, futures = false, interrupted = false;
    };

    /* The groups that have a worker. Never freed, since a forked child must not destroy them. */
    static std::set<std::shared_ptr<Group>> &serving()
    {
        static auto *groups = new std::set<std::shared_ptr<Group>>;
        return *groups;
    }

    std::vector<Entry> snapshot()
    {
        std::lock_guard lock(mutex_);
        return {pending_.begin(), pending_.end()};
    }

    /* Collectives end in order, so the first that has not speaks for the rest. */
    Remainder sweep()
    {
        Remainder left;
        bool collective_pending = false;
        for (const Entry &entry : snapshot()) {
            Work &work = *entry.work;
            bool is_collective = !c10d::isP2POp(work.retrieveOpType());
            if (!(is_collective && collective_pending) && work.advance()) {
                work.fulfil();
                discharge(&work);
                continue;
            }
            collective_pending |= is_collective;
            left.pending = true;
            left.futures |= work.has_future();
            left.interrupted |= work.interrupted();
        }
        return left;
    }

    /* Returns false once the worker is to stop. */
    bool await_turn()
    {
        std::unique_lock lock(mutex_);
        while (!stopping_) {
            bool overdue = false;
            for (Entry &entry : pending_) {
                if (entry.work->has_future())
                    return true;
                overdue |= std::exchange(entry.seen, true);
            }
            if (overdue && !waiters_)
                return true;
            /* A long wait is left in peace. The last waiter to leave wakes the worker. */
            asleep_ = overdue || ++idle_looks_ > LOOKS_BEFORE_SLEEP;
            if (asleep_) {
                wake_.wait(lock);
                idle_looks_ = 0;
            } else {
                wake_.wait_for(lock, LOOK_INTERVAL);
            }
            asleep_ = false;
        }
        return false;
    }

    void serve()
    {
        served_ = this;
        for (uint64_t ended = 0; await_turn();) {
            Remainder left = sweep();
            if (left.interrupted) {
                pybind11::gil_scoped_acquire held;
                if (Interrupts::are_fatal())
                    comm.abort();
            }
            if (left.pending && !comm.progress(ended) && left.futures)
                Interrupts::watch();
        }
    }

    void stop_worker()
    {
        std::unique_lock lock(mutex_);
        stopping_ = true;
        wake_.notify_one();
        std::thread worker = std::move(worker_);
        lock.unlock();
        if (!worker.joinable())
            return;
        served_ == this ? worker.detach() : worker.join();
        std::lock_guard serving_lock(serving_mutex_);
        serving().erase(shared_from_this());
    }

    std::atomic<uint64_t> ended_ = 0; /* a recent count of ended calls, which spares a pass */
    std::atomic<int> waiters_ = 0;
    std::atomic<bool> warned_ = false;

    std::mutex mutex_;
    std::deque<Entry> pending_;
    std::condition_variable wake_;
    std::thread worker_;
    int idle_looks_ = 0;
    bool asleep_ = false, stopping_ = false;

    static inline thread_local const Group *served_;
    static inline std::mutex serving_mutex_;
};

template <class Call, class... Arguments> void Work::start(Call call, Arguments... arguments)
{
    weft_request_t *request = nullptr;
    weft_opts_t opts = opts_;
    opts.request = &request;
    group_->comm.use([&](weft_comm_t *comm) { return call(comm, arguments..., &opts); });
    requests_.push_back(request);
}

inline void Work::check_status(weft_status_t status) const
{
    check(status, group_->comm.note);
}

inline void Work::report_unheard() const
{
    group_->fail_unheard(failure_);
}

/* Whether the host waits, and not only a stream. PyTorch asks for the source right after the wait.
 */
inline bool Work::must_block() const
{
    return !stream_ || !group_->holds_streams || opType_ == c10d::OpType::BARRIER ||
           opType_ == c10d::OpType::RECVANYSOURCE;
}

inline bool Work::may_release_early() const
{
    return !group_->keeps_buffers;
}

inline void Work::advance_earlier()
{
    group_->advance_collectives();
}

inline void Work::block(milliseconds timeout)
{
    bool ended = advance() || group_->drive([&] { return advance(); }, timeout);
    TORCH_CHECK_WITH(DistBackendError, ended, "weft: the wait timed out after ", timeout.count(),
                     " ms; the operation is still pending");
}

inline void Work::conclude()
{
    fulfil();
    group_->discharge(this);
    if (has_future_)
        future_->wait(); /* the worker may be about to complete it */
}

inline bool Work::wait(milliseconds timeout)
{
    group_->check_process();
    without_gil([&] {
        if (must_block() || timeout != kNoTimeout)
            block(timeout);
        if (done_) {
            conclude();
            if (failure_)
                std::rethrow_exception(failure_);
        }
    });
    synchronize();
    return true;
}

inline void Work::synchronize()
{
    if (stream_)
        without_gil([&] {
            if (must_block())
                block(kNoTimeout);
            order_current_stream();
        });
    c10d::Work::synchronize();
}

inline bool Work::isCompleted()
{
    group_->check_process();
    without_gil([&] { advance(); });
    return done_;
}

inline c10::intrusive_ptr<Future> Work::getFuture()
{
    group_->check_process();
    std::call_once(future_made_, [&] {
        std::vector<c10::Device> devices;
        if (stream_)
            devices.push_back(stream_->device());
        future_ = c10::make_intrusive<Future>(c10::ListType::ofTensors(), devices);
        interrupts_ = Interrupts::count();
        has_future_ = true;
    });
    without_gil([&] {
        /* A callback that makes a call and waits for its future, as PowerSGD's do, is on the
         * worker. */
        if (!advance() && !group_->rouse_worker())
            block(kNoTimeout);
        if (done_)
            conclude();
    });
    return future_;
}

} // namespace weft_torch
