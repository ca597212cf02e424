/* What concerns the whole process: forks, the GIL, and signals. */
#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <pthread.h>

namespace weft_torch
{

/* Tells whether its owner is a forked child's copy, whose threads are gone and whose locks may be
 * held for ever. */
class Birth
{
  public:
    bool inherited() const
    {
        return forks_then_ != forks_;
    }

    static void watch_forks()
    {
        pthread_atfork(nullptr, nullptr, [] { forks_++; });
    }

  private:
    static inline unsigned forks_;
    unsigned forks_then_ = forks_;
};

/* For code that waits for a thread which may need the GIL, and that any thread may run. */
template <class Function> void without_gil(const Function &function)
{
    if (!Py_IsInitialized() || !PyGILState_Check())
        return function();
    pybind11::gil_scoped_release released;
    function();
}

constexpr std::chrono::milliseconds SIGNAL_INTERVAL{40};

/* On the main thread, runs Python's handlers for the signals that have come, and throws what they
 * raise. */
inline void handle_signals()
{
    if (!Py_IsInitialized() || gettid() != getpid())
        return;
    pybind11::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0)
        throw pybind11::error_already_set();
}

/* A wait for a future, such as DDP's, is inside PyTorch, and Python handles no signal until it
 * ends. So a handler in front of Python's counts each SIGINT, for a worker to act on. */
class Interrupts
{
  public:
    static unsigned count()
    {
        return count_;
    }

    /* Needs the GIL. Whether Ctrl-C means KeyboardInterrupt, and not what the program chose. */
    static bool are_fatal()
    {
        auto module = pybind11::module_::import("signal");
        return module.attr("getsignal")(SIGINT).is(module.attr("default_int_handler"));
    }

    /* Needs the GIL. */
    static void find_pythons_handler()
    {
        if (!pythons_ && are_fatal())
            pythons_ = PyOS_getsig(SIGINT);
    }

    /* Each signal.signal() undoes this. Another library's handler is left alone. */
    static void watch()
    {
        if (pythons_ && PyOS_getsig(SIGINT) == pythons_)
            PyOS_setsig(SIGINT, handle);
    }

  private:
    static void handle(int number)
    {
        count_++;
        pythons_.load()(number);
    }

    static inline std::atomic<unsigned> count_;
    static inline std::atomic<PyOS_sighandler_t> pythons_;
};

} // namespace weft_torch
