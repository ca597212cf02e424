#include "scalar.h"

#include <math.h>

size_t scalar_bytes(weft_type_t type)
{
    static const size_t bytes[TEST_TYPES] = {1, 1, 2, 4, 4, 8, 8, 1, 2, 2, 4, 8, 1, 1};
    return bytes[type];
}

uint64_t scalar_round(weft_type_t type, double value)
{
    static const uint64_t quiet_nan[TEST_TYPES] = {
        [WEFT_FLOAT16] = 0x7e00,     [WEFT_BFLOAT16] = 0x7fc0,
        [WEFT_FLOAT32] = 0x7fc00000, [WEFT_FLOAT64] = 0x7ff8000000000000,
        [WEFT_FLOAT8_E4M3] = 0x7f,   [WEFT_FLOAT8_E5M2] = 0x7e};
    uint64_t bits = reference_encode(type, value);
    return isnan(reference_decode(type, bits)) ? quiet_nan[type] : bits;
}

static double extreme(bool lowest, double a, double b)
{
    if (isunordered(a, b))
        return NAN;
    if (a == 0 && b == 0)
        return (signbit(a) != 0) == lowest ? a : b;
    return lowest ? fmin(a, b) : fmax(a, b);
}

static uint64_t fold_floats(weft_type_t type, weft_op_t op, const uint64_t *terms, size_t count)
{
    bool doubles = type == WEFT_FLOAT64;
    double result = reference_decode(type, terms[0]);
    for (size_t i = 1; i < count; i++) {
        double term = reference_decode(type, terms[i]);
        if (op == WEFT_MIN || op == WEFT_MAX)
            result = extreme(op == WEFT_MIN, result, term);
        else if (op == WEFT_PROD)
            result = doubles ? result * term : (float)result * (float)term;
        else
            result = doubles ? result + term : (float)result + (float)term;
    }
    if (op == WEFT_AVG)
        result = doubles ? result / (double)count : (float)result / (float)count;
    return scalar_round(type, result);
}

/* 128 bits hold any element's value, signed or not. */
static __int128 integer_value(weft_type_t type, uint64_t bits)
{
    bool is_signed =
        type == WEFT_INT8 || type == WEFT_INT16 || type == WEFT_INT32 || type == WEFT_INT64;
    __int128 range = (__int128)1 << (8 * scalar_bytes(type)), value = bits % range;
    return is_signed && value >= range / 2 ? value - range : value;
}

static uint64_t fold_integers(weft_type_t type, weft_op_t op, const uint64_t *terms, size_t count)
{
    __int128 result = integer_value(type, terms[0]);
    for (size_t i = 1; i < count; i++) {
        __int128 term = integer_value(type, terms[i]);
        __int128 by_op[TEST_OPS] = {[WEFT_SUM] = result + term,
                                    [WEFT_PROD] = (uint64_t)((uint64_t)result * (uint64_t)term),
                                    [WEFT_MIN] = term < result ? term : result,
                                    [WEFT_MAX] = term > result ? term : result,
                                    [WEFT_AVG] = result + term,
                                    [WEFT_BAND] = result & term,
                                    [WEFT_BOR] = result | term,
                                    [WEFT_BXOR] = result ^ term};
        result = by_op[op];
    }
    if (op == WEFT_AVG && scalar_bytes(type) == 8)
        result = integer_value(type, (uint64_t)result);
    if (op == WEFT_AVG)
        result /= count;
    return (uint64_t)result & (UINT64_MAX >> (64 - 8 * scalar_bytes(type)));
}

static uint64_t fold_truths(weft_op_t op, const uint64_t *terms, size_t count)
{
    size_t truths = 0;
    for (size_t i = 0; i < count; i++)
        truths += terms[i] != 0;
    if (op == WEFT_BXOR)
        return truths % 2;
    return op == WEFT_PROD || op == WEFT_MIN || op == WEFT_BAND ? truths == count : truths > 0;
}

uint64_t scalar_fold(weft_type_t type, weft_op_t op, const uint64_t *terms, size_t count)
{
    if (type == WEFT_BOOL)
        return fold_truths(op, terms, count);
    return reference_is_float(type) ? fold_floats(type, op, terms, count)
                                    : fold_integers(type, op, terms, count);
}

uint64_t scalar_edge(weft_type_t type, size_t which)
{
    uint64_t sign = UINT64_C(1) << (8 * scalar_bytes(type) - 1);
    uint64_t centres[] = {0, sign / 2, sign / 4, sign - 2, sign / 16, sign / 3, 5, sign / 2 + 3};
    if (reference_is_float(type)) {
        centres[5] = reference_encode(type, 1);
        centres[6] = reference_encode(type, INFINITY);
        centres[7] = scalar_round(type, NAN);
    }
    return (centres[which / 6] + which % 3 - 1) ^ (which % 6 < 3 ? 0 : sign);
}

uint64_t scalar_random(weft_type_t type, uint64_t *seed)
{
    uint64_t random = test_random(seed);
    if (random % 16 == 0)
        return scalar_edge(type, (random >> 8) % SCALAR_EDGES);
    /* Floats of like size, whose sums depend on the order and on each rounding. */
    if (reference_is_float(type) && random % 16 > 1)
        return reference_encode(type, ldexp((double)(int64_t)random, -61));
    return type == WEFT_BOOL && random % 2 ? 0 : random >> 4 ^ random << 60;
}

void scalar_around_midpoints(weft_type_t type, float *floats)
{
    size_t codes = (size_t)1 << (8 * scalar_bytes(type));
    for (size_t code = 0; code < codes; code++) {
        double value = reference_decode(type, code),
               next = reference_decode(type, (code + 1) % codes);
        if (!isfinite(next) && code > 0)
            next = 2 * value - reference_decode(type, code - 1);
        float middle = (float)((value + next) / 2);
        floats[3 * code] = nextafterf(middle, 0);
        floats[3 * code + 1] = middle;
        floats[3 * code + 2] = nextafterf(middle, 2 * middle);
    }
}
