/* The kernels. An instruction set's file defines what vector.h asks for, includes this, and makes
 * its reduce_set_t from KERNELS.
 *
 * All inputs are folded in registers, so that each byte is read once and written once. Everything
 * is inlined into one function per type, where the `lanes_t` argument is a constant. */
#ifndef WEFT_REDUCE_KERNELS_H
#define WEFT_REDUCE_KERNELS_H

#include "sets.h"
#include "vector.h"

#define BLOCK_VECTORS 4
#define MOST_SINGLE_ELEMENTS 3 /* at the end; more are quicker as a padded vector */

typedef struct lanes {
    weft_type_t type;
    size_t bytes; /* of a lane */
    size_t only;  /* if not 0, no more lanes than this are loaded and stored */
} lanes_t;

/* ---- Between memory and lanes ---- */

/* Items of `item_bytes`, each extended with zeros to a lane. */
INLINE vector_t load_items(lanes_t lanes, const char *from, size_t item_bytes)
{
    if (lanes.only == 1) {
        uint64_t item = 0;
        memcpy(&item, from, item_bytes);
        return (vector_t)(u64_vector_t){item};
    }
    vector_t padded = {0};
    if (lanes.only) {
        memcpy(&padded, from, lanes.only * item_bytes);
        from = (const char *)&padded;
    }
    if (item_bytes == lanes.bytes) {
        vector_t whole;
        memcpy(&whole, from, sizeof whole);
        return whole;
    }
    if (lanes.bytes == 4)
        return item_bytes == 1 ? load_8(from) : load_16(from);
    u64_vector_t items = {0};
    for (size_t i = 0; i < VECTOR_BYTES / 8; i++) {
        uint64_t item = 0;
        memcpy(&item, from + i * item_bytes, item_bytes);
        items[i] = item;
    }
    return (vector_t)items;
}

INLINE void store_items(lanes_t lanes, char *out, size_t item_bytes, vector_t items)
{
    vector_t padded;
    char *to = lanes.only ? (char *)&padded : out;
    if (item_bytes == lanes.bytes) {
        memcpy(to, &items, sizeof items);
    } else if (lanes.bytes == 4) {
        item_bytes == 1 ? store_8(to, items) : store_16(to, items);
    } else {
        for (size_t i = 0; i < VECTOR_BYTES / 8; i++) {
            uint64_t item = ((u64_vector_t)items)[i];
            memcpy(to + i * item_bytes, &item, item_bytes);
        }
    }
    if (lanes.only)
        memcpy(out, to, lanes.only * item_bytes);
}

INLINE vector_t load_elements(lanes_t lanes, const char *from)
{
    vector_t items = load_items(lanes, from, element_bytes(lanes.type));
    int spare_bits = 8 * (int)(lanes.bytes - element_bytes(lanes.type));
    switch (lanes.type) {
    case WEFT_BOOL:
        return (vector_t)((u8_vector_t)items != 0) & 0x01010101U;
    case WEFT_FLOAT16:
        return from_float16(items);
    case WEFT_BFLOAT16:
        return items << 16;
    case WEFT_FLOAT8_E4M3:
        return from_minifloat(FLOAT8_E4M3, items);
    case WEFT_FLOAT8_E5M2:
        return from_minifloat(FLOAT8_E5M2, items);
    default:
        if (!is_signed(lanes.type) || spare_bits == 0)
            return items;
        return lanes.bytes == 4
                   ? (vector_t)((i32_vector_t)(items << spare_bits) >> spare_bits)
                   : (vector_t)((i64_vector_t)((u64_vector_t)items << spare_bits) >> spare_bits);
    }
}

INLINE vector_t to_elements(lanes_t lanes, vector_t value)
{
    switch (lanes.type) {
    case WEFT_FLOAT16:
        return to_float16(value);
    case WEFT_BFLOAT16:
        return round_off(value, 16);
    case WEFT_FLOAT8_E4M3:
        return to_minifloat(FLOAT8_E4M3, value);
    case WEFT_FLOAT8_E5M2:
        return to_minifloat(FLOAT8_E5M2, value);
    default:
        return element_bytes(lanes.type) == 1 && lanes.bytes == 4 ? value & 0xff : value;
    }
}

/* ---- Arithmetic ---- */

#define AS(type, a, operator, b) ((vector_t)((type)(a) operator(type)(b)))
#define IN_FLOATS(lanes, a, operator, b) \
    ((lanes).bytes == 4 ? AS(f32_vector_t, a, operator, b) : AS(f64_vector_t, a, operator, b))
#define IN_INTEGERS(lanes, v8, v16, v32, v64, a, operator, b) \
    ((lanes).bytes == 1   ? AS(v8, a, operator, b)            \
     : (lanes).bytes == 2 ? AS(v16, a, operator, b)           \
     : (lanes).bytes == 4 ? AS(v32, a, operator, b)           \
                          : AS(v64, a, operator, b))
#define IN_UNSIGNED(lanes, ...) \
    IN_INTEGERS(lanes, u8_vector_t, u16_vector_t, vector_t, u64_vector_t, __VA_ARGS__)
#define IN_SIGNED(lanes, ...) \
    IN_INTEGERS(lanes, i8_vector_t, i16_vector_t, i32_vector_t, i64_vector_t, __VA_ARGS__)

/* Where neither is less, the two are equal or one is NaN. Or-ing their bits then prefers -0 to +0
 * and keeps a NaN. */
INLINE vector_t float_minimum(lanes_t lanes, vector_t a, vector_t b)
{
    return (a & ~IN_FLOATS(lanes, b, <, a)) | (b & ~IN_FLOATS(lanes, a, <, b));
}

INLINE vector_t combine_floats(lanes_t lanes, weft_op_t op, vector_t a, vector_t b)
{
    vector_t sign =
        lanes.bytes == 4 ? splat(F32_SIGN) : (vector_t)((u64_vector_t){0} + (1ULL << 63));
    switch (op) {
    case WEFT_PROD:
        return IN_FLOATS(lanes, a, *, b);
    case WEFT_MIN:
        return float_minimum(lanes, a, b);
    case WEFT_MAX:
        return float_minimum(lanes, a ^ sign, b ^ sign) ^ sign;
    default:
        return IN_FLOATS(lanes, a, +, b);
    }
}

INLINE vector_t integer_less(lanes_t lanes, vector_t a, vector_t b)
{
    return is_signed(lanes.type) ? IN_SIGNED(lanes, a, <, b) : IN_UNSIGNED(lanes, a, <, b);
}

INLINE vector_t combine(lanes_t lanes, weft_op_t op, vector_t a, vector_t b)
{
    if (is_float(lanes.type))
        return combine_floats(lanes, op, a, b);
    switch (op) {
    case WEFT_PROD:
        return IN_UNSIGNED(lanes, a, *, b);
    case WEFT_MIN:
        return choose(integer_less(lanes, a, b), a, b);
    case WEFT_MAX:
        return choose(integer_less(lanes, a, b), b, a);
    case WEFT_BAND:
        return a & b;
    case WEFT_BOR:
        return a | b;
    case WEFT_BXOR:
        return a ^ b;
    default:
        return lanes.type == WEFT_BOOL ? a | b : IN_UNSIGNED(lanes, a, +, b);
    }
}

INLINE vector_t divide(lanes_t lanes, vector_t sum, int divisor)
{
    if (is_float(lanes.type))
        return lanes.bytes == 4 ? (vector_t)((f32_vector_t)sum / (float)divisor)
                                : (vector_t)((f64_vector_t)sum / (double)divisor);
    if (lanes.bytes == 4)
        return (vector_t)((i32_vector_t)sum / divisor);
    return is_signed(lanes.type) ? (vector_t)((i64_vector_t)sum / (int64_t)divisor)
                                 : (vector_t)((u64_vector_t)sum / (uint64_t)divisor);
}

/* Processors differ in which NaN they produce, and it may depend on the order of the operands. */
INLINE vector_t with_one_nan(lanes_t lanes, vector_t value)
{
    vector_t nan =
        lanes.bytes == 4 ? splat(F32_NAN) : (vector_t)((u64_vector_t){0} + 0x7ff8000000000000U);
    vector_t same = value;
    return choose(IN_FLOATS(lanes, value, !=, same), nan, value);
}

/* ---- Folding ---- */

/* A task as the loops need it. Being a local copy, it cannot alias the output. */
typedef struct fold {
    const reduce_input_t *inputs;
    size_t input_count;
    char *out;
    weft_op_t op;
    int divisor;
    bool widens; /* accumulators differ from elements */
    bool out_wide;
} fold_t;

#define EACH_VECTOR(v) _Pragma("GCC unroll 4") for (size_t v = 0; (v) < vectors; (v)++)

INLINE void load_input(lanes_t lanes, const fold_t *fold, size_t input, size_t at, size_t vectors,
                       vector_t *values)
{
    const char *data = fold->inputs[input].data;
    size_t step = VECTOR_BYTES / lanes.bytes, narrow = element_bytes(lanes.type);
    if (lanes.bytes > narrow && fold->widens && fold->inputs[input].wide) {
        EACH_VECTOR(v)
        values[v] = load_items(lanes, data + (at + v * step) * lanes.bytes, lanes.bytes);
    } else {
        EACH_VECTOR(v)
        values[v] = load_elements(lanes, data + (at + v * step) * narrow);
    }
}

INLINE void fold_vectors(lanes_t lanes, const fold_t *fold, size_t at, size_t vectors)
{
    vector_t sums[BLOCK_VECTORS], terms[BLOCK_VECTORS];
    load_input(lanes, fold, 0, at, vectors, sums);
    for (size_t input = 1; input < fold->input_count; input++) {
        load_input(lanes, fold, input, at, vectors, terms);
        EACH_VECTOR(v)
        sums[v] = combine(lanes, fold->op, sums[v], terms[v]);
    }
    if (fold->divisor > 1) {
        EACH_VECTOR(v)
        sums[v] = divide(lanes, sums[v], fold->divisor);
    }
    size_t step = VECTOR_BYTES / lanes.bytes, narrow = element_bytes(lanes.type);
    EACH_VECTOR(v)
    {
        vector_t sum = is_float(lanes.type) ? with_one_nan(lanes, sums[v]) : sums[v];
        if (lanes.bytes > narrow && fold->out_wide)
            store_items(lanes, fold->out + (at + v * step) * lanes.bytes, lanes.bytes, sum);
        else
            store_items(lanes, fold->out + (at + v * step) * narrow, narrow,
                        to_elements(lanes, sum));
    }
}

/* Folds from element `at` on for as long as `vectors` can be filled, and returns where it stopped.
 */
INLINE size_t fold_while_full(lanes_t lanes, const fold_t *fold, size_t at, size_t count,
                              size_t vectors)
{
    size_t step = vectors * VECTOR_BYTES / lanes.bytes;
    for (; count - at >= step; at += step)
        fold_vectors(lanes, fold, at, vectors);
    return at;
}

INLINE void fold_task(weft_type_t type, bool average, const reduce_task_t *task)
{
    lanes_t lanes = {type, lane_bytes(type, average), 0};
    bool widens = task->op != WEFT_MIN && task->op != WEFT_MAX;
    fold_t fold = {.inputs = task->inputs,
                   .input_count = task->input_count,
                   .out = task->out,
                   .op = average ? WEFT_SUM : task->op,
                   .divisor =
                       task->op == WEFT_AVG && (average || is_float(type)) ? task->divisor : 1,
                   .widens = widens,
                   .out_wide = widens && task->out_wide};
    size_t at = 0, count = task->count;
    /* Sums of the floats that training uses get a loop of their own, unrolled. */
    if (is_float(type) && element_bytes(type) > 1 && (fold.op == WEFT_SUM || fold.op == WEFT_AVG)) {
        fold.op = WEFT_SUM;
        at = fold_while_full(lanes, &fold, at, count, BLOCK_VECTORS);
    }
    at = fold_while_full(lanes, &fold, at, count, 1);
    lanes.only = 1;
    while (at < count && count - at <= MOST_SINGLE_ELEMENTS)
        fold_vectors(lanes, &fold, at++, 1);
    lanes.only = count - at;
    if (lanes.only)
        fold_vectors(lanes, &fold, at, 1);
}

/* clang-format off */
#define EACH_TYPE(DO)                                                          \
    DO(INT8) DO(UINT8) DO(INT16) DO(INT32) DO(UINT32) DO(INT64) DO(UINT64)     \
    DO(BOOL) DO(FLOAT16) DO(BFLOAT16) DO(FLOAT32) DO(FLOAT64) DO(FLOAT8_E4M3)  \
    DO(FLOAT8_E5M2)
/* clang-format on */

#define DEFINE_KERNEL(TYPE)                                  \
    static void fold_##TYPE(const reduce_task_t *task)       \
    {                                                        \
        if (WEFT_##TYPE < WEFT_BOOL && task->op == WEFT_AVG) \
            fold_task(WEFT_##TYPE, true, task);              \
        else                                                 \
            fold_task(WEFT_##TYPE, false, task);             \
    }
EACH_TYPE(DEFINE_KERNEL)

#define NAME_KERNEL(TYPE) [WEFT_##TYPE] = fold_##TYPE,
#define KERNELS EACH_TYPE(NAME_KERNEL)

#endif
