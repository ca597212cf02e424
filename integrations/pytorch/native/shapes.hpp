/* Checks of a call's tensors against each other, since weft sees only addresses. */
#pragma once

#include "buffers.hpp"

namespace weft_torch
{

using Counts = std::vector<size_t>;

template <class Item> Item &only(std::vector<Item> &items)
{
    TORCH_CHECK_VALUE(items.size() == 1, "weft takes one tensor a rank, and got ", items.size());
    return items[0];
}

inline at::Device device_of(const Tensors &tensors)
{
    TORCH_CHECK_VALUE(!tensors.empty(), "weft was given an empty list of tensors");
    return tensors[0].device();
}

inline void check_length(size_t length, size_t wanted)
{
    TORCH_CHECK_VALUE(length == wanted, "weft was given a list of ", length,
                      " where the call needs ", wanted);
}

inline void check_dtype(const at::Tensor &tensor, const at::Tensor &other)
{
    TORCH_CHECK_TYPE(tensor.dtype() == other.dtype(), "weft needs a call's tensors in one dtype, ",
                     "and got ", tensor.dtype(), " and ", other.dtype());
}

/* `whole` is `parts` times `part`. */
inline void check_parts(const at::Tensor &whole, const at::Tensor &part, int parts)
{
    check_dtype(whole, part);
    TORCH_CHECK_VALUE(whole.numel() == part.numel() * parts, "weft was given a tensor of ",
                      whole.numel(), " elements where the call needs ", part.numel() * parts);
}

/* One tensor for each rank, all as large as `like`. */
inline void check_even(const Tensors &tensors, const at::Tensor &like, int ranks)
{
    check_length(tensors.size(), ranks);
    for (const at::Tensor &tensor : tensors)
        check_parts(tensor, like, 1);
}

/* Of one tensor for each rank. */
inline Counts counts_of(const Tensors &tensors, const at::Tensor &like, int ranks)
{
    check_length(tensors.size(), ranks);
    Counts counts;
    for (const at::Tensor &tensor : tensors) {
        check_dtype(tensor, like);
        counts.push_back(tensor.numel() * element_of(like).parts);
    }
    return counts;
}

inline bool are_equal(const Counts &counts)
{
    return std::equal(counts.begin() + 1, counts.end(), counts.begin());
}

inline void check_divisible(const at::Tensor &tensor, int ranks)
{
    int64_t rows = tensor.dim() ? tensor.size(0) : 1;
    TORCH_CHECK_VALUE(rows % ranks == 0, "weft cannot split ", rows, " rows evenly among ", ranks,
                      " ranks; give split sizes");
}

/* Of a tensor whose rows are split among the ranks, evenly if there are no `splits`. */
inline Counts counts_of_rows(const at::Tensor &tensor, const std::vector<int64_t> &splits,
                             int ranks)
{
    size_t total = tensor.numel() * element_of(tensor).parts;
    if (splits.empty()) {
        check_divisible(tensor, ranks);
        Counts even(ranks, total / ranks);
        return even;
    }
    check_length(splits.size(), ranks);
    int64_t rows = tensor.size(0), left = rows;
    Counts counts;
    for (int64_t split : splits) {
        left = split >= 0 && split <= left ? left - split : -1;
        counts.push_back(rows ? total / rows * split : 0);
    }
    TORCH_CHECK_VALUE(left == 0, "weft was given the split sizes ", at::IntArrayRef(splits),
                      " for a tensor of ", rows, " rows");
    return counts;
}

} // namespace weft_torch
