/* From tensors to the flat buffers that weft takes. */
#pragma once

#include "errors.hpp"
#include "streams.hpp"

#include <torch/csrc/distributed/c10d/Types.hpp>

#include <ATen/ops/empty.h>

namespace weft_torch
{

using Tensors = std::vector<at::Tensor>;

/* How weft sees a dtype: `parts` elements of `type` for each of its own. */
struct Element {
    weft_type_t type;
    size_t parts;
    bool reducible;
};

inline Element element_of(const at::Tensor &tensor)
{
    size_t parts = tensor.is_complex() ? 2 : 1;
    switch (c10::toRealValueType(tensor.scalar_type())) {
    case at::kFloat:
        return {WEFT_FLOAT32, parts, true};
    case at::kDouble:
        return {WEFT_FLOAT64, parts, true};
    case at::kHalf:
        return {WEFT_FLOAT16, parts, true};
    case at::kBFloat16:
        return {WEFT_BFLOAT16, parts, true};
    case at::kFloat8_e4m3fn:
        return {WEFT_FLOAT8_E4M3, 1, true};
    case at::kFloat8_e5m2:
        return {WEFT_FLOAT8_E5M2, 1, true};
    case at::kBool:
        return {WEFT_BOOL, 1, true};
    case at::kChar:
        return {WEFT_INT8, 1, true};
    case at::kByte:
        return {WEFT_UINT8, 1, true};
    case at::kShort:
        return {WEFT_INT16, 1, true};
    case at::kInt:
        return {WEFT_INT32, 1, true};
    case at::kUInt32:
        return {WEFT_UINT32, 1, true};
    case at::kLong:
        return {WEFT_INT64, 1, true};
    case at::kUInt64:
        return {WEFT_UINT64, 1, true};
    default:
        return {WEFT_UINT8, tensor.itemsize(), false};
    }
}

inline weft_op_t operator_of(const c10d::ReduceOp &op, const at::Tensor &tensor)
{
    using Op = c10d::ReduceOp;
    TORCH_CHECK_TYPE(element_of(tensor).reducible, "weft cannot reduce tensors of ", tensor.dtype(),
                     "; convert them first");
    if (op.op_ == Op::SUM || op.op_ == Op::PREMUL_SUM)
        return WEFT_SUM;
    if (op.op_ == Op::AVG)
        return WEFT_AVG;
    TORCH_CHECK_VALUE(!tensor.is_complex(), "weft reduces complex tensors by SUM and AVG only");
    switch (op.op_) {
    case Op::PRODUCT:
        return WEFT_PROD;
    case Op::MIN:
        return WEFT_MIN;
    case Op::MAX:
        return WEFT_MAX;
    case Op::BAND:
        return WEFT_BAND;
    case Op::BOR:
        return WEFT_BOR;
    case Op::BXOR:
        return WEFT_BXOR;
    default:
        C10_THROW_ERROR(ValueError, c10::str("weft does not know ReduceOp ", int{op.op_}));
    }
}

/* What this rank adds to a reduction. */
inline at::Tensor contribution(const at::Tensor &tensor, const c10d::ReduceOp &op)
{
    if (op.op_ != c10d::ReduceOp::PREMUL_SUM) [[likely]]
        return tensor;
    const auto *factor = dynamic_cast<const c10d::NCCLPreMulSumSupplement *>(op.supplement_.get());
    TORCH_CHECK_VALUE(factor && (tensor.is_floating_point() || tensor.is_complex()),
                      "weft: PREMUL_SUM needs a factor, and floating-point tensors");
    return factor->tensor_factor.defined() ? tensor.mul(factor->tensor_factor.reshape({}))
                                           : tensor.mul(factor->double_factor);
}

/* A tensor's elements, or those of several in a row, in their logical order. */
struct Buffer {
    char *data = nullptr;
    size_t count = 0; /* in weft's elements */
    size_t bytes = 0;
    weft_type_t type = WEFT_UINT8;

    bool overlaps(const Buffer &other) const
    {
        return data < other.data + other.bytes && other.data < data + bytes;
    }
};

/* The buffers of one operation. A tensor is used where it lies if it can be, else through a copy.
 */
class Buffers
{
  public:
    explicit Buffers(at::Device device) : device_(device)
    {
    }

    Buffer input(const at::Tensor &tensor)
    {
        return is_flat(tensor) ? hold(tensor) : hold(flat_like(tensor).copy_(tensor));
    }

    /* weft lets an input overlap the output only if it begins `in_place` bytes after that. */
    Buffer input(const at::Tensor &tensor, const Buffer &output, std::optional<ptrdiff_t> in_place)
    {
        Buffer buffer = input(tensor);
        bool clashes = buffer.overlaps(output) && buffer.data - output.data != in_place;
        return clashes ? hold(flat_like(tensor).copy_(tensor)) : buffer;
    }

    Buffer output(const at::Tensor &tensor)
    {
        return is_flat(tensor) ? hold(tensor) : stand_in(tensor, flat_like(tensor));
    }

    Buffer input_and_output(const at::Tensor &tensor)
    {
        return is_flat(tensor) ? hold(tensor) : stand_in(tensor, flat_like(tensor).copy_(tensor));
    }

    Buffer inputs(const Tensors &tensors)
    {
        return join(tensors, [](const auto &tensor, const auto &part) { part.copy_(tensor); });
    }

    Buffer outputs(const Tensors &tensors)
    {
        return join(tensors, [&](const auto &tensor, const auto &part) { stand_in(tensor, part); });
    }

    bool need_unpacking() const
    {
        return !copies_.empty();
    }

    /* Copies results to the tensors that they are for. */
    void unpack(const std::optional<c10::Stream> &stream)
    {
        c10::OptionalStreamGuard on_that_stream(stream);
        for (const auto &[tensor, copy] : std::exchange(copies_, {})) {
            tensor.copy_(copy);
            if (stream) {
                record_use(tensor, *stream);
                record_use(copy, *stream);
            }
        }
    }

    void forget_results()
    {
        copies_.clear();
    }

    void release()
    {
        forget_results();
        held_.clear();
    }

  private:
    void check_tensor(const at::Tensor &tensor) const
    {
        TORCH_CHECK_VALUE(tensor.layout() == at::kStrided && !tensor.is_nested() &&
                              !tensor.is_quantized(),
                          "weft takes dense tensors only; use to_dense(), or a Gloo group");
        TORCH_CHECK_VALUE(tensor.device() == device_, "weft needs a call's tensors on one device, ",
                          "and got ", device_, " and ", tensor.device());
    }

    bool is_flat(const at::Tensor &tensor) const
    {
        check_tensor(tensor);
        return tensor.is_contiguous() && !tensor.is_conj() && !tensor.is_neg();
    }

    static at::Tensor flat_like(const at::Tensor &tensor)
    {
        return at::empty(tensor.sizes(), tensor.options());
    }

    Buffer hold(const at::Tensor &flat)
    {
        Element element = element_of(flat);
        held_.push_back(flat.storage());
        return {static_cast<char *>(flat.data_ptr()),
                static_cast<size_t>(flat.numel()) * element.parts, flat.nbytes(), element.type};
    }

    Buffer stand_in(const at::Tensor &tensor, const at::Tensor &copy)
    {
        copies_.emplace_back(tensor, copy);
        return hold(copy);
    }

    template <class Visit> Buffer join(const Tensors &tensors, const Visit &visit)
    {
        int64_t total = 0, offset = 0;
        for (const at::Tensor &tensor : tensors) {
            check_tensor(tensor);
            total += tensor.numel();
        }
        at::Tensor flat = at::empty({total}, tensors.at(0).options());
        for (const at::Tensor &tensor : tensors) {
            visit(tensor, flat.narrow(0, offset, tensor.numel()).view(tensor.sizes()));
            offset += tensor.numel();
        }
        return hold(flat);
    }

    at::Device device_;
    c10::SmallVector<c10::Storage, 2> held_; /* not tensors, which can be given other storage */
    std::vector<std::pair<at::Tensor, at::Tensor>> copies_;
};

} // namespace weft_torch
