/* c10d's calls in terms of weft's. */
#pragma once

#include "backend_base.hpp"
#include "shapes.hpp"

#include <torch/headeronly/version.h>

namespace weft_torch
{

class Backend final : public BackendBase
{
  public:
    using BackendBase::BackendBase;
    using BackendPtr = c10::intrusive_ptr<c10d::Backend>;
    using Lists = std::vector<Tensors>;

    /* ---- New groups. They meet through the store, so that only their members take part. ---- */

    bool supportsSplitting() const override
    {
        return true;
    }

    BackendPtr split(const StorePtr &store, const std::vector<int> &ranks,
                     const c10::intrusive_ptr<Options> &options) override
    {
        check_members(ranks);
        return subgroup(store, ranks, options, global_ranks_of(ranks));
    }

    bool supportsShrinking() const override
    {
        return true;
    }

    BackendPtr shrink(const std::vector<int64_t> &excluded, int flags,
                      const c10::intrusive_ptr<Options> &options) override
    {
        check_members(excluded);
        std::vector<int> ranks;
        for (int rank = 0; rank < size_; rank++)
            if (std::find(excluded.begin(), excluded.end(), rank) == excluded.end())
                ranks.push_back(rank);
        TORCH_CHECK_VALUE(std::binary_search(ranks.begin(), ranks.end(), rank_),
                          "weft: a rank that is excluded must not call shrink");
        if (flags & SHRINK_ABORT)
            abort();
        /* Shrinking the default group numbers the job's ranks anew. */
        bool is_default = options_->global_ranks_in_group.empty();
        return subgroup(store_, ranks, options,
                        is_default ? GlobalRanks{} : global_ranks_of(ranks));
    }

    /* ---- One buffer ---- */

    /* As with NCCL, a rank arrives once its current stream has. */
    WorkPtr barrier(const c10d::BarrierOptions &opts) override
    {
        return barrier_on(home(), opts);
    }

    /* Any of weft's timeouts names all the ranks that are missing, on every rank. */
    void monitoredBarrier(const c10d::BarrierOptions &opts, bool /*wait_all_ranks*/) override
    {
        barrier_on(at::kCPU, {.timeout = opts.timeout, .asyncOp = false});
    }

    WorkPtr broadcast(Tensors &tensors, const c10d::BroadcastOptions &opts) override
    {
        const at::Tensor &tensor = only(tensors);
        int root = root_of(opts);
        return run(OpType::BROADCAST, "weft:broadcast", tensor.device(), tensors, opts,
                   [&](Work &work) {
                       Buffer data =
                           root == rank_ ? work.buffers.input(tensor) : work.buffers.output(tensor);
                       work.start(weft_broadcast, data.data, data.count, data.type, root);
                   });
    }

    WorkPtr allreduce(Tensors &tensors, const c10d::AllreduceOptions &opts) override
    {
        only(tensors);
        return allreduce_each(OpType::ALLREDUCE, tensors, opts);
    }

    WorkPtr allreduce_coalesced(Tensors &tensors,
                                const c10d::AllreduceCoalescedOptions &opts) override
    {
        return allreduce_each(OpType::ALLREDUCE_COALESCED, tensors, opts);
    }

    WorkPtr allreduce_sparse(Tensors &tensors, const c10d::AllreduceOptions &opts) override
    {
        return allreduce(tensors, opts); /* which says why not */
    }

    WorkPtr reduce(Tensors &tensors, const c10d::ReduceOptions &opts) override
    {
        const at::Tensor &tensor = only(tensors);
        int root = root_of(opts);
        return run(OpType::REDUCE, "weft:reduce", tensor.device(), tensors, opts, [&](Work &work) {
            Buffer in = work.buffers.input(contribution(tensor, opts.reduceOp));
            Buffer out = root == rank_ ? work.buffers.output(tensor) : Buffer{};
            work.start(weft_reduce, in.data, out.data, in.count, in.type,
                       operator_of(opts.reduceOp, tensor), root);
        });
    }

    /* ---- Gathers ---- */

    WorkPtr allgather(Lists &outputs, Tensors &inputs, const c10d::AllgatherOptions &opts) override
    {
        return run(OpType::ALLGATHER, "weft:all_gather", only(inputs).device(), only(outputs), opts,
                   [&](Work &work) { start_allgather(work, outputs[0], inputs[0]); });
    }

    WorkPtr allgather_coalesced(Lists &outputs, Tensors &inputs,
                                const c10d::AllgatherOptions &opts) override
    {
        Lists by_input(inputs.size());
        Tensors results;
        for (const Tensors &of_rank : outputs) {
            check_length(of_rank.size(), inputs.size());
            for (size_t i = 0; i < inputs.size(); i++)
                by_input[i].push_back(results.emplace_back(of_rank[i]));
        }
        return run(OpType::ALLGATHER_COALESCED, "weft:all_gather", device_of(inputs), results, opts,
                   [&](Work &work) {
                       for (size_t i = 0; i < inputs.size(); i++)
                           start_allgather(work, by_input[i], inputs[i]);
                   });
    }

    WorkPtr _allgather_base(at::Tensor &output, at::Tensor &input,
                            const c10d::AllgatherOptions &opts) override
    {
        return allgather_each(OpType::_ALLGATHER_BASE, {output}, input, opts);
    }

    WorkPtr allgather_into_tensor_coalesced(Tensors &outputs, Tensors &inputs,
                                            const c10d::AllgatherOptions &opts) override
    {
        return allgather_each(OpType::COALESCED, outputs, inputs, opts);
    }

    WorkPtr gather(Lists &outputs, Tensors &inputs, const c10d::GatherOptions &opts) override
    {
        const at::Tensor &input = only(inputs);
        int root = root_of(opts);
        Tensors results = root == rank_ ? only(outputs) : Tensors{};
        if (root == rank_)
            check_even(results, input, size_);
        return run(OpType::GATHER, "weft:gather", input.device(), results, opts, [&](Work &work) {
            Buffer in = work.buffers.input(input);
            Buffer out = root == rank_ ? work.buffers.outputs(results) : Buffer{};
            work.start(weft_gather, in.data, out.data, in.count, in.type, root);
        });
    }

#if TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR >= 14
    WorkPtr gather_single(at::Tensor &output, at::Tensor &input,
                          const c10d::GatherOptions &opts) override
    {
        int root = root_of(opts);
        if (root == rank_)
            check_parts(output, input, size_);
        return run(OpType::GATHER, "weft:gather", input.device(), {output}, opts, [&](Work &work) {
            Buffer out = root == rank_ ? work.buffers.output(output) : Buffer{};
            Buffer in = work.buffers.input(input, out, own_offset(out));
            work.start(weft_gather, in.data, out.data, in.count, in.type, root);
        });
    }
#endif

    /* ---- Scatters ---- */

    WorkPtr scatter(Tensors &outputs, Lists &inputs, const c10d::ScatterOptions &opts) override
    {
        const at::Tensor &output = only(outputs);
        int root = root_of(opts);
        if (root == rank_)
            check_even(only(inputs), output, size_);
        return run(OpType::SCATTER, "weft:scatter", output.device(), outputs, opts,
                   [&](Work &work) {
                       Buffer in = root == rank_ ? work.buffers.inputs(inputs[0]) : Buffer{};
                       Buffer out = work.buffers.output(output);
                       work.start(weft_scatter, in.data, out.data, out.count, out.type, root);
                   });
    }

    WorkPtr reduce_scatter(Tensors &outputs, Lists &inputs,
                           const c10d::ReduceScatterOptions &opts) override
    {
        const at::Tensor &output = only(outputs);
        Counts counts = counts_of(only(inputs), output, size_);
        check_parts(output, inputs[0][rank_], 1);
        weft_op_t op = operator_of(opts.reduceOp, output);
        return run(OpType::REDUCE_SCATTER, "weft:reduce_scatter", output.device(), outputs, opts,
                   [&](Work &work) {
                       Tensors parts;
                       for (const at::Tensor &input : inputs[0])
                           parts.push_back(contribution(input, opts.reduceOp));
                       Buffer in = work.buffers.inputs(parts), out = work.buffers.output(output);
                       if (are_equal(counts))
                           work.start(weft_reduce_scatter, in.data, out.data, out.count, in.type,
                                      op);
                       else
                           work.start(weft_reduce_scatterv, in.data, counts.data(), nullptr,
                                      out.data, in.type, op);
                   });
    }

    WorkPtr _reduce_scatter_base(at::Tensor &output, at::Tensor &input,
                                 const c10d::ReduceScatterOptions &opts) override
    {
        return reduce_scatter_each(OpType::_REDUCE_SCATTER_BASE, {output}, input, opts);
    }

    WorkPtr reduce_scatter_tensor_coalesced(Tensors &outputs, Tensors &inputs,
                                            const c10d::ReduceScatterOptions &opts) override
    {
        return reduce_scatter_each(OpType::COALESCED, outputs, inputs, opts);
    }

    /* ---- All to all ---- */

    WorkPtr alltoall_base(at::Tensor &output, at::Tensor &input,
                          std::vector<int64_t> &output_splits, std::vector<int64_t> &input_splits,
                          const c10d::AllToAllOptions &opts) override
    {
        check_dtype(output, input);
        return run(OpType::ALLTOALL_BASE, "weft:all_to_all", input.device(), {output}, opts,
                   [&](Work &work) {
                       Buffer out = work.buffers.output(output);
                       if (output_splits.empty() && input_splits.empty()) {
                           check_parts(output, input, 1);
                           check_divisible(input, size_);
                           Buffer in = work.buffers.input(input, out, 0);
                           work.start(weft_alltoall, in.data, out.data, in.count / size_, in.type);
                           return;
                       }
                       Buffer in = work.buffers.input(input, out, std::nullopt);
                       work.start(weft_alltoallv, in.data,
                                  counts_of_rows(input, input_splits, size_).data(), nullptr,
                                  out.data, counts_of_rows(output, output_splits, size_).data(),
                                  nullptr, in.type);
                   });
    }

    WorkPtr alltoall(Tensors &outputs, Tensors &inputs, const c10d::AllToAllOptions &opts) override
    {
        return run(OpType::ALLTOALL, "weft:all_to_all", device_of(inputs), outputs, opts,
                   [&](Work &work) {
                       Counts sent = counts_of(inputs, inputs[0], size_);
                       Counts received = counts_of(outputs, inputs[0], size_);
                       Buffer in = work.buffers.inputs(inputs), out = work.buffers.outputs(outputs);
                       work.start(weft_alltoallv, in.data, sent.data(), nullptr, out.data,
                                  received.data(), nullptr, in.type);
                   });
    }

    /* ---- Messages ---- */

    WorkPtr send(Tensors &tensors, int peer, int tag) override
    {
        return run(OpType::SEND, "weft:send", only(tensors).device(), tensors, MessageOptions{},
                   [&](Work &work) {
                       Buffer in = work.buffers.input(tensors[0]);
                       work.start(weft_send, in.data, in.bytes, peer, tag);
                   });
    }

    WorkPtr recv(Tensors &tensors, int peer, int tag) override
    {
        check_members(std::array{peer});
        return receive(OpType::RECV, tensors, peer, tag);
    }

    WorkPtr recvAnysource(Tensors &tensors, int tag) override
    {
        return receive(OpType::RECVANYSOURCE, tensors, WEFT_ANY_RANK, tag);
    }

  private:
    static constexpr int SHRINK_ABORT = 1; /* torch.distributed's */

    template <class Ranks> void check_members(const Ranks &ranks) const
    {
        for (int64_t rank : ranks)
            TORCH_CHECK_VALUE(rank >= 0 && rank < size_, "weft was given rank ", rank,
                              ", but the group's ranks are 0 to ", size_ - 1);
    }

    template <class CallOptions> int root_of(const CallOptions &opts) const
    {
        check_members(std::array{opts.rootRank});
        return static_cast<int>(opts.rootRank);
    }

    /* Where this rank's block begins in a buffer with one for each rank. */
    ptrdiff_t own_offset(const Buffer &blocks) const
    {
        return static_cast<ptrdiff_t>(blocks.bytes / size_ * rank_);
    }

    GlobalRanks global_ranks_of(const std::vector<int> &ranks) const
    {
        const GlobalRanks &own = options_->global_ranks_in_group;
        GlobalRanks global(ranks.begin(), ranks.end());
        for (uint64_t &rank : global)
            rank = own.empty() ? rank : own[rank];
        return global;
    }

    BackendPtr subgroup(const StorePtr &store, const std::vector<int> &ranks,
                        const c10::intrusive_ptr<Options> &options,
                        const GlobalRanks &global_ranks) const
    {
        auto own = std::find(ranks.begin(), ranks.end(), rank_);
        if (own == ranks.end())
            return nullptr;
        StorePtr apart = led_by(ranks[0], store);
        BackendPtr made;
        without_gil([&] {
            made =
                c10::make_intrusive<Backend>(apart, own - ranks.begin(), ranks.size(),
                                             (options ? options : options_)->timeout, global_ranks);
        });
        return made;
    }

    WorkPtr barrier_on(at::Device device, const c10d::BarrierOptions &opts)
    {
        return run(OpType::BARRIER, "weft:barrier", device, {}, opts,
                   [](Work &work) { work.start(weft_barrier); });
    }

    WorkPtr allreduce_each(OpType type, const Tensors &tensors, const c10d::AllreduceOptions &opts)
    {
        return run(type, "weft:all_reduce", device_of(tensors), tensors, opts, [&](Work &work) {
            for (const at::Tensor &tensor : tensors) {
                Buffer in = work.buffers.input(contribution(tensor, opts.reduceOp));
                work.start(weft_allreduce, in.data, work.buffers.output(tensor).data, in.count,
                           in.type, operator_of(opts.reduceOp, tensor));
            }
        });
    }

    void start_allgather(Work &work, const Tensors &outputs, const at::Tensor &input) const
    {
        Counts counts = counts_of(outputs, input, size_);
        check_parts(outputs[rank_], input, 1);
        Buffer in = work.buffers.input(input), out = work.buffers.outputs(outputs);
        if (are_equal(counts))
            work.start(weft_allgather, in.data, out.data, in.count, in.type);
        else
            work.start(weft_allgatherv, in.data, out.data, counts.data(), nullptr, in.type);
    }

    WorkPtr allgather_each(OpType type, const Tensors &outputs, at::TensorList inputs,
                           const c10d::AllgatherOptions &opts)
    {
        check_length(outputs.size(), inputs.size());
        return run(type, "weft:all_gather", device_of(outputs), outputs, opts, [&](Work &work) {
            for (size_t i = 0; i < inputs.size(); i++) {
                check_parts(outputs[i], inputs[i], size_);
                Buffer out = work.buffers.output(outputs[i]);
                Buffer in = work.buffers.input(inputs[i], out, own_offset(out));
                work.start(weft_allgather, in.data, out.data, in.count, in.type);
            }
        });
    }

    WorkPtr reduce_scatter_each(OpType type, const Tensors &outputs, at::TensorList inputs,
                                const c10d::ReduceScatterOptions &opts)
    {
        check_length(outputs.size(), inputs.size());
        return run(type, "weft:reduce_scatter", device_of(outputs), outputs, opts, [&](Work &work) {
            for (size_t i = 0; i < inputs.size(); i++) {
                check_parts(inputs[i], outputs[i], size_);
                Buffer out = work.buffers.output(outputs[i]);
                Buffer in = work.buffers.input(contribution(inputs[i], opts.reduceOp), out,
                                               -static_cast<ptrdiff_t>(out.bytes * rank_));
                work.start(weft_reduce_scatter, in.data, out.data, out.count, in.type,
                           operator_of(opts.reduceOp, inputs[i]));
            }
        });
    }

    /* As with Gloo, a shorter message leaves the rest of the tensor as it was. */
    WorkPtr receive(OpType type, Tensors &tensors, int peer, int tag)
    {
        return run(type, "weft:recv", only(tensors).device(), tensors, MessageOptions{},
                   [&](Work &work) {
                       Buffer out = work.buffers.input_and_output(tensors[0]);
                       work.start(weft_recv, out.data, out.bytes, peer, tag, nullptr);
                   });
    }
};

} // namespace weft_torch
