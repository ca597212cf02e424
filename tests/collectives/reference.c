#include "reference.h"

#include <math.h>
#include <string.h>

/* Past this many factors of 1.5, a product would no longer be exact in fp32. */
#define INEXACT_FACTORS 12

typedef struct format {
    int bytes;
    bool is_signed;
    int fraction_bits; /* 0 for an integer */
} format_t;

static const format_t formats[TEST_TYPES] = {
    [WEFT_INT8] = {1, true},
    [WEFT_UINT8] = {1},
    [WEFT_INT16] = {2, true},
    [WEFT_INT32] = {4, true},
    [WEFT_UINT32] = {4},
    [WEFT_INT64] = {8, true},
    [WEFT_UINT64] = {8},
    [WEFT_BOOL] = {1},
    [WEFT_FLOAT16] = {2, true, 10},
    [WEFT_BFLOAT16] = {2, true, 7},
    [WEFT_FLOAT32] = {4, true, 23},
    [WEFT_FLOAT64] = {8, true, 52},
    [WEFT_FLOAT8_E4M3] = {1, true, 3},
    [WEFT_FLOAT8_E5M2] = {1, true, 2},
};

bool reference_is_float(weft_type_t type)
{
    return formats[type].fraction_bits > 0;
}

uint64_t reference_hash(uint64_t seed, uint64_t first, uint64_t second)
{
    uint64_t state = test_random(&seed) + first;
    state = test_random(&state) + second;
    return test_random(&state);
}

uint64_t reference_load(weft_type_t type, const void *array, size_t index)
{
    uint64_t bits = 0;
    size_t bytes = (size_t)formats[type].bytes;
    memcpy(&bits, (const char *)array + index * bytes, bytes);
    return bits;
}

void reference_store(weft_type_t type, void *array, size_t index, uint64_t bits)
{
    size_t bytes = (size_t)formats[type].bytes;
    memcpy((char *)array + index * bytes, &bits, bytes);
}

static uint64_t sign_bit(weft_type_t type)
{
    return UINT64_C(1) << (8 * formats[type].bytes - 1);
}

/* The exponent of the smallest normal number. */
static int lowest_exponent(weft_type_t type)
{
    int exponent_bits = 8 * formats[type].bytes - 1 - formats[type].fraction_bits;
    return 2 - (1 << (exponent_bits - 1));
}

/* The lowest bits that are not a finite number: infinity, or NaN in the type that has none. */
static uint64_t overflow_bits(weft_type_t type)
{
    uint64_t lowest_bit = type == WEFT_FLOAT8_E4M3 ? 1 : UINT64_C(1) << formats[type].fraction_bits;
    return sign_bit(type) - lowest_bit;
}

uint64_t reference_encode(weft_type_t type, double value)
{
    uint64_t sign = signbit(value) ? sign_bit(type) : 0;
    if (isnan(value))
        return sign | (sign_bit(type) - 1);
    if (isinf(value))
        return sign | overflow_bits(type);
    if (value == 0)
        return sign;
    int fraction_bits = formats[type].fraction_bits, lowest = lowest_exponent(type);
    int exponent = ilogb(value) > lowest ? ilogb(value) : lowest;
    uint64_t units = (uint64_t)rint(ldexp(fabs(value), fraction_bits - exponent));
    uint64_t bits = ((uint64_t)(exponent - lowest) << fraction_bits) + units;
    return sign | (bits < overflow_bits(type) ? bits : overflow_bits(type));
}

double reference_decode(weft_type_t type, uint64_t bits)
{
    double sign = bits & sign_bit(type) ? -1 : 1;
    bits &= sign_bit(type) - 1;
    if (bits == overflow_bits(type) && type != WEFT_FLOAT8_E4M3)
        return sign * INFINITY;
    if (bits >= overflow_bits(type))
        return NAN;
    int fraction_bits = formats[type].fraction_bits;
    uint64_t doublings = bits >> fraction_bits ? (bits >> fraction_bits) - 1 : 0;
    double units = (double)(bits - (doublings << fraction_bits));
    return sign * ldexp(units, lowest_exponent(type) + (int)doublings - fraction_bits);
}

/* Whole multiples of one unit, few enough that the sum over 1,024 ranks is exact. */
static double exact_term(weft_type_t type, uint64_t random)
{
    int bits = type == WEFT_FLOAT64 ? 42 : 13;
    return ldexp((double)(random >> (64 - bits)), 2 - bits);
}

static double float_magnitude(const test_call_t *call, int rank, uint64_t random)
{
    static const double specials[] = {NAN, INFINITY, 0, 0}, factors[] = {0.5, 1, 1.5, 2};
    bool multiplies = call->op == WEFT_PROD;
    if (call->values == TEST_VALUES_SPECIAL && (random >> 1) % 8 == 0)
        return specials[(random >> 4) % TEST_COUNT(specials)];
    if (call->values == TEST_VALUES_TINY)
        return multiplies ? 1 : (double)(random >> 63);
    if (call->values == TEST_VALUES_ROUGH) {
        double mantissa = 1 + ldexp((double)(random >> 12), -52);
        return ldexp(mantissa, multiplies ? -1 : 3 - (int)((random >> 1) % 24));
    }
    if (multiplies)
        return rank < INEXACT_FACTORS ? factors[random >> 62] : 1;
    return exact_term(call->type, random);
}

static uint64_t make_element(const test_call_t *call, int rank, uint64_t random)
{
    if (reference_is_float(call->type)) {
        double magnitude = float_magnitude(call, rank, random);
        return reference_encode(call->type, random & 1 ? -magnitude : magnitude);
    }
    /* The rest keeps the results of many ranks from all being the same. */
    if (call->type == WEFT_BOOL) {
        bool ands = call->op == WEFT_PROD || call->op == WEFT_MIN || call->op == WEFT_BAND;
        return ((random >> 32) % 4 == 0) == ands ? 0 : 1 + random % 255;
    }
    if (call->op == WEFT_PROD)
        return random | 1;
    if (call->op == WEFT_BAND)
        return random | reference_hash(random, 0, 0) | reference_hash(random, 0, 1);
    if (call->op == WEFT_BOR)
        return random & reference_hash(random, 0, 0) & reference_hash(random, 0, 1);
    return random;
}

static uint64_t element(const test_call_t *call, int rank, int block, size_t index)
{
    uint64_t random = reference_hash(call->seed, (uint64_t)rank << 32 | (uint64_t)block, index);
    return make_element(call, rank, random) & (2 * sign_bit(call->type) - 1);
}

void reference_input(const test_call_t *call, int rank, int block, void *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        reference_store(call->type, out, i, element(call, rank, block, i));
}

static double combine_floats(weft_op_t op, double a, double b)
{
    if (op == WEFT_SUM || op == WEFT_AVG)
        return a + b;
    if (op == WEFT_PROD)
        return a * b;
    if (isnan(a) || isnan(b))
        return NAN;
    bool a_is_lower = a < b || (a == b && signbit(a));
    return a_is_lower == (op == WEFT_MIN) ? a : b;
}

/* A double holds over twice the bits of a float, so rounding each step gives fp32 arithmetic. */
static uint64_t reduce_floats(const test_call_t *call, int ranks, int block, size_t index)
{
    double total = reference_decode(call->type, element(call, 0, block, index));
    for (int rank = 1; rank < ranks; rank++) {
        double next = reference_decode(call->type, element(call, rank, block, index));
        total = combine_floats(call->op, total, next);
        total = call->type == WEFT_FLOAT64 ? total : (float)total;
    }
    total /= call->op == WEFT_AVG ? ranks : 1;
    return reference_encode(call->type, call->type == WEFT_FLOAT64 ? total : (float)total);
}

static uint64_t combine_integers(weft_op_t op, bool is_signed, uint64_t a, uint64_t b)
{
    bool a_is_lower = is_signed ? (int64_t)a < (int64_t)b : a < b;
    switch (op) {
    case WEFT_PROD:
        return a * b;
    case WEFT_MIN:
        return a_is_lower ? a : b;
    case WEFT_MAX:
        return a_is_lower ? b : a;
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

static uint64_t widen(weft_type_t type, uint64_t bits)
{
    if (type == WEFT_BOOL)
        return bits != 0;
    return formats[type].is_signed ? (bits ^ sign_bit(type)) - sign_bit(type) : bits;
}

static uint64_t reduce_integers(const test_call_t *call, int ranks, int block, size_t index)
{
    bool is_signed = formats[call->type].is_signed;
    uint64_t total = widen(call->type, element(call, 0, block, index));
    for (int rank = 1; rank < ranks; rank++) {
        uint64_t next = widen(call->type, element(call, rank, block, index));
        total = combine_integers(call->op, is_signed, total, next);
    }
    if (call->op == WEFT_AVG)
        return is_signed ? (uint64_t)((int64_t)total / ranks) : total / (uint64_t)ranks;
    return call->type == WEFT_BOOL ? total != 0 : total;
}

void reference_reduce(const test_call_t *call, int ranks, int block, void *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        reference_store(call->type, out, i,
                        reference_is_float(call->type) ? reduce_floats(call, ranks, block, i)
                                                       : reduce_integers(call, ranks, block, i));
}

static bool are_alike(weft_type_t type, uint64_t a, uint64_t b)
{
    if (a == b || (type == WEFT_BOOL && a && b))
        return true;
    return reference_is_float(type) && isnan(reference_decode(type, a)) &&
           isnan(reference_decode(type, b));
}

size_t reference_compare(weft_type_t type, const void *got, const void *wanted, size_t count)
{
    if (!memcmp(got, wanted, count * (size_t)formats[type].bytes))
        return count;
    size_t i = 0;
    while (i < count &&
           are_alike(type, reference_load(type, got, i), reference_load(type, wanted, i)))
        i++;
    return i;
}
