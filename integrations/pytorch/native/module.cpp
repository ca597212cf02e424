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
    StorePtr apart = global_ranks.empty() ? store : led_by(global_ranks[0], store);
    return c10::make_intrusive<Backend>(apart, rank, size, timeout, global_ranks);
}

} // namespace weft_torch

PYBIND11_MODULE(_native, module)
{
    weft_torch::Birth::watch_forks();
    /* Once a device is bound, new_group takes any back end that can split for NCCL's, and calls
     * this on the ranks that it leaves out. They have no part in making a group of weft's. */
    pybind11::class_<weft_torch::Backend, c10d::Backend, c10::intrusive_ptr<weft_torch::Backend>>(
        module, "Backend")
        .def("perform_nocolor_split", [](const weft_torch::Backend &, at::Device) {});
    module.def("create", weft_torch::create);
    module.def("stop_threads", weft_torch::Group::stop_workers,
               pybind11::call_guard<pybind11::gil_scoped_release>());
}
