/* weft_torch._native */
#include "backend.hpp"

#include <pybind11/chrono.h>
#include <torch/csrc/utils/pybind.h>

namespace weft_torch
{

static Backend::BackendPtr create(const StorePtr &store, int rank, int size, milliseconds timeout,
                                  const GlobalRanks &global_ranks)
{
    Interrupts::find_pythons_handler();
    Interrupts::watch();
    pybind11::gil_scoped_release released;
    return c10::make_intrusive<Backend>(store, rank, size, timeout, global_ranks);
}

} // namespace weft_torch

PYBIND11_MODULE(_native, module)
{
    weft_torch::Birth::watch_forks();
    module.def("create", weft_torch::create);
    module.def("stop_threads", weft_torch::Group::stop_workers,
               pybind11::call_guard<pybind11::gil_scoped_release>());
}
