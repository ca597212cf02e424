/* Reduction kernels, shared by the collective plugins. They follow the numerical rules of weft.h
 * and give the same bits on every instruction set, whatever rounding or flush-to-zero mode the
 * caller has set. Callable from any thread. */
#ifndef WEFT_REDUCE_H
#define WEFT_REDUCE_H

#include <stdbool.h>
#include <weft/weft.h>

/* An array of elements or, if `wide`, of accumulators. Any alignment. */
typedef struct reduce_input {
    const void *data;
    bool wide;
} reduce_input_t;

typedef struct reduce_task {
    weft_type_t type;
    weft_op_t op;
    void *out;     /* may be the same array as one input of the same width */
    bool out_wide; /* keep accumulators, because the result is partial */
    const reduce_input_t *inputs;
    size_t input_count; /* at least 1 */
    size_t count;
    int divisor; /* for WEFT_AVG: the number of ranks in the last step, 1 before it */
} reduce_task_t;

/* Whether the kernels know this type and operator, and they go together. */
bool reduce_supports(weft_type_t type, weft_op_t op);

/* The width in which partial results must be kept: 4 for sums, products and averages of 16- and
 * 8-bit floats and for averages of 8-bit integers, 8 for averages of wider integers, and otherwise
 * the element's own, in which case `wide` makes no difference. */
size_t reduce_accumulator_bytes(weft_type_t type, weft_op_t op);

/* out = ((inputs[0] op inputs[1]) op inputs[2]) ... / divisor, rounded once at the end. Splitting
 * a task at a wide intermediate result, or into ranges of elements, changes no bit. Nor does
 * swapping the first two inputs: a NaN result is always the type's one quiet NaN. */
void reduce_run(const reduce_task_t *task);

/* The instruction set in use: "portable", "avx2", "avx512" or "neon". */
const char *reduce_instruction_set(void);

#endif
