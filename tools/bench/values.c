/* Inputs whose reduction is exact in any order, so that results can be compared bit for bit. They
 * are small whole numbers. Where the type is too narrow for all ranks to add to one element, the
 * ranks take turns and the others give the operator's identity. */
#include "bench.h"

#include <math.h>
#include <string.h>

#define FEW_RANKS 3

typedef struct type_facts {
    int exact;               /* every whole number up to this can be held */
    int fraction_bits, bias; /* 0 for integers */
} type_facts_t;

static const type_facts_t facts[] = {
    [WEFT_INT8] = {127},
    [WEFT_UINT8] = {127},
    [WEFT_INT16] = {(1 << 15) - 1},
    [WEFT_INT32] = {(1 << 24) - 1},
    [WEFT_UINT32] = {(1 << 24) - 1},
    [WEFT_INT64] = {(1 << 24) - 1},
    [WEFT_UINT64] = {(1 << 24) - 1},
    [WEFT_BOOL] = {1},
    [WEFT_FLOAT16] = {2048, 10, 15},
    [WEFT_BFLOAT16] = {256, 7, 127},
    [WEFT_FLOAT32] = {1 << 24, 23, 127},
    [WEFT_FLOAT64] = {1 << 24, 52, 1023},
    [WEFT_FLOAT8_E4M3] = {16, 3, 7},
    [WEFT_FLOAT8_E5M2] = {8, 2, 15},
};

bool reduction_is_valid(weft_type_t type, weft_op_t op)
{
    bool bitwise = op == WEFT_BAND || op == WEFT_BOR || op == WEFT_BXOR;
    return !(bitwise && facts[type].fraction_bits) && !(op == WEFT_AVG && type == WEFT_BOOL);
}

static uint64_t scramble(int rank, size_t index)
{
    uint64_t bits = ((uint64_t)rank * PATTERN_LENGTH + index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
    return bits ^ bits >> 32;
}

/* On booleans, sums and products are "or" and "and". */
static weft_op_t effective_op(const call_t *call)
{
    if (call->type != WEFT_BOOL)
        return call->op;
    return call->op == WEFT_SUM ? WEFT_MAX : call->op == WEFT_PROD ? WEFT_MIN : call->op;
}

static int operand(const call_t *call, int rank, size_t index)
{
    weft_op_t op = effective_op(call);
    int exact = facts[call->type].exact;
    bool adds = op == WEFT_SUM || op == WEFT_AVG;
    int takers = adds ? exact : FEW_RANKS;
    if (takers > call->ranks)
        takers = call->ranks;
    if (((size_t)rank + index) % (size_t)call->ranks >= (size_t)takers)
        return op == WEFT_PROD ? 1 : op == WEFT_MIN || op == WEFT_BAND ? exact : 0;
    uint64_t random = scramble(rank, index);
    if (op == WEFT_PROD)
        return 1 + (int)(random % 2);
    return (int)(random % (uint64_t)((adds ? exact / takers : exact) + 1));
}

static int combine(weft_op_t op, int a, int b)
{
    switch (op) {
    case WEFT_PROD:
        return a * b;
    case WEFT_MIN:
        return a < b ? a : b;
    case WEFT_MAX:
        return a > b ? a : b;
    case WEFT_BAND:
        return a & b;
    case WEFT_BOR:
        return a | b;
    case WEFT_BXOR:
        return a ^ b;
    default:
        return a + b;
    }
}

/* The bits of a value >= 0: floats round to nearest even, integers towards zero. */
static uint64_t encode(weft_type_t type, double value)
{
    const type_facts_t *format = &facts[type];
    if (!format->fraction_bits || value == 0)
        return (uint64_t)value;
    if (type != WEFT_FLOAT64)
        value = (float)value;
    int exponent = ilogb(value);
    if (exponent < 1 - format->bias)
        exponent = 1 - format->bias;
    /* The significand's leading 1, which a subnormal lacks, completes the exponent field. */
    uint64_t significand = (uint64_t)rint(ldexp(value, format->fraction_bits - exponent));
    return ((uint64_t)(exponent + format->bias - 1) << format->fraction_bits) + significand;
}

/* weft's platforms are little-endian. */
static void store(pattern_t *pattern, size_t index, uint64_t bits)
{
    memcpy(pattern->bytes + index * pattern->width, &bits, pattern->width);
}

void pattern_of_input(pattern_t *pattern, const call_t *call, int rank)
{
    const uint64_t never_poison = 0x7f7f7f7f7f7f7f7fU;
    pattern->width = weft_type_size(call->type);
    for (size_t i = 0; i < PATTERN_LENGTH; i++)
        store(pattern, i,
              call_has(call, REDUCES) ? encode(call->type, operand(call, rank, i))
                                      : scramble(rank, i) & never_poison);
}

void pattern_of_reduction(pattern_t *pattern, const call_t *call)
{
    pattern->width = weft_type_size(call->type);
    for (size_t i = 0; i < PATTERN_LENGTH; i++) {
        int total = operand(call, 0, i);
        for (int rank = 1; rank < call->ranks; rank++)
            total = combine(effective_op(call), total, operand(call, rank, i));
        double divisor = call->op == WEFT_AVG ? call->ranks : 1;
        store(pattern, i, encode(call->type, total / divisor));
    }
}

void pattern_write(const pattern_t *pattern, char *buffer, size_t count)
{
    for (size_t done = 0; done < count; done += PATTERN_LENGTH) {
        size_t run = count - done < PATTERN_LENGTH ? count - done : PATTERN_LENGTH;
        memcpy(buffer + done * pattern->width, pattern->bytes, run * pattern->width);
    }
}

size_t pattern_count_wrong(const pattern_t *pattern, size_t first, const char *buffer, size_t count)
{
    size_t width = pattern->width, wrong = 0;
    for (size_t done = 0, run; done < count; done += run) {
        size_t start = (first + done) % PATTERN_LENGTH;
        run = count - done < PATTERN_LENGTH - start ? count - done : PATTERN_LENGTH - start;
        const unsigned char *expected = pattern->bytes + start * width;
        const char *found = buffer + done * width;
        if (memcmp(found, expected, run * width) == 0)
            continue;
        for (size_t i = 0; i < run; i++)
            wrong += memcmp(found + i * width, expected + i * width, width) != 0;
    }
    return wrong;
}
