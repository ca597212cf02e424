/* What the kernels need to know about each element type. With a constant argument these fold away.
 */
#ifndef WEFT_REDUCE_FORMATS_H
#define WEFT_REDUCE_FORMATS_H

#include "reduce.h"

#define INLINE static inline __attribute__((always_inline))

INLINE bool is_float(weft_type_t type)
{
    return type >= WEFT_FLOAT16;
}

INLINE bool is_signed(weft_type_t type)
{
    return type == WEFT_INT8 || type == WEFT_INT16 || type == WEFT_INT32 || type == WEFT_INT64;
}

INLINE size_t element_bytes(weft_type_t type)
{
    switch (type) {
    case WEFT_INT16:
    case WEFT_FLOAT16:
    case WEFT_BFLOAT16:
        return 2;
    case WEFT_INT32:
    case WEFT_UINT32:
    case WEFT_FLOAT32:
        return 4;
    case WEFT_INT64:
    case WEFT_UINT64:
    case WEFT_FLOAT64:
        return 8;
    default:
        return 1;
    }
}

/* The width of the lanes in which elements are combined. An integer average's lanes hold the sum
 * over WEFT_MAX_RANKS ranks. */
INLINE size_t lane_bytes(weft_type_t type, bool average)
{
    if (is_float(type))
        return type == WEFT_FLOAT64 ? 8 : 4;
    if (average)
        return element_bytes(type) == 1 ? 4 : 8;
    return element_bytes(type);
}

/* A minimum or maximum is one of the inputs, so it loses nothing in the element's own type. */
INLINE size_t accumulator_bytes(weft_type_t type, weft_op_t op)
{
    return op == WEFT_MIN || op == WEFT_MAX ? element_bytes(type)
                                            : lane_bytes(type, op == WEFT_AVG);
}

#endif
