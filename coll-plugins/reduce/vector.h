/* Vectors of VECTOR_BYTES, which the including file defines, and conversions written with them. */
#ifndef WEFT_REDUCE_VECTOR_H
#define WEFT_REDUCE_VECTOR_H

#include "formats.h"

#include <string.h>

#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES)))
typedef VECTOR_OF(uint32_t) vector_t; /* also stands for lanes of any type */
typedef VECTOR_OF(uint8_t) u8_vector_t;
typedef VECTOR_OF(int8_t) i8_vector_t;
typedef VECTOR_OF(uint16_t) u16_vector_t;
typedef VECTOR_OF(int16_t) i16_vector_t;
typedef VECTOR_OF(int32_t) i32_vector_t;
typedef VECTOR_OF(uint64_t) u64_vector_t;
typedef VECTOR_OF(int64_t) i64_vector_t;
typedef VECTOR_OF(float) f32_vector_t;
typedef VECTOR_OF(double) f64_vector_t;

#define F32_SIGN 0x80000000U
#define F32_INFINITY 0x7f800000U
#define F32_NAN 0x7fc00000U
#define F32_FRACTION_BITS 23
#define F32_BIAS 127

/* Each instruction set supplies these. The first four move 32-bit lanes from and to arrays of 8 or
 * 16 bits; a lane to be stored fits its element. */
INLINE vector_t load_8(const void *from);
INLINE vector_t load_16(const void *from);
INLINE void store_8(void *to, vector_t lanes);
INLINE void store_16(void *to, vector_t lanes);
/* Between float32 and float16 in the low half of each lane. */
INLINE vector_t from_float16(vector_t codes);
INLINE vector_t to_float16(vector_t floats);

INLINE vector_t splat(uint32_t value)
{
    return (vector_t){0} + value;
}

INLINE vector_t choose(vector_t mask, vector_t if_set, vector_t if_clear)
{
    return (if_set & mask) | (if_clear & ~mask);
}

/* For lanes below 2^31, which most instruction sets compare faster as signed. */
INLINE vector_t below(vector_t lanes, uint32_t bound)
{
    return (vector_t)((i32_vector_t)lanes < (int32_t)bound);
}

INLINE vector_t power_of_two(int exponent)
{
    return splat((uint32_t)(exponent + F32_BIAS) << F32_FRACTION_BITS);
}

/* Drops the low `bits` of each lane, rounding to nearest and ties to even. */
INLINE vector_t round_off(vector_t lanes, int bits)
{
    return (lanes + ((1U << (bits - 1)) - 1) + ((lanes >> bits) & 1)) >> bits;
}

/* A float format with a narrower exponent than float32's. */
typedef struct minifloat {
    int sign_bit, fraction_bits, bias;
    uint32_t overflow; /* the first code past the largest number: infinity, or else NaN */
    uint32_t nan;
} minifloat_t;

#define FLOAT16 ((minifloat_t){15, 10, 15, 0x7c00, 0x7e00})
#define FLOAT8_E4M3 ((minifloat_t){7, 3, 7, 0x7f, 0x7f})
#define FLOAT8_E5M2 ((minifloat_t){7, 2, 15, 0x7c, 0x7e})

INLINE vector_t from_minifloat(minifloat_t format, vector_t codes)
{
    vector_t magnitude = codes & ((1U << format.sign_bit) - 1);
    vector_t shifted = magnitude << (F32_FRACTION_BITS - format.fraction_bits);
    vector_t normal = shifted + power_of_two(-format.bias);
    f32_vector_t subnormal = __builtin_convertvector((i32_vector_t)magnitude, f32_vector_t) *
                             (f32_vector_t)power_of_two(1 - format.bias - format.fraction_bits);
    vector_t value =
        choose(below(magnitude, 1U << format.fraction_bits), (vector_t)subnormal, normal);
    value |= ~below(magnitude, format.overflow) & F32_INFINITY;
    return value | (codes >> format.sign_bit << 31);
}

INLINE vector_t to_minifloat(minifloat_t format, vector_t floats)
{
    vector_t magnitude = floats & ~F32_SIGN;
    vector_t normal =
        round_off(magnitude - power_of_two(-format.bias), F32_FRACTION_BITS - format.fraction_bits);
    /* Adding a number whose last place is worth the smallest subnormal does the rounding. */
    vector_t anchor = power_of_two(1 - format.bias - format.fraction_bits + F32_FRACTION_BITS);
    vector_t subnormal = (vector_t)((f32_vector_t)magnitude + (f32_vector_t)anchor) - anchor;
    vector_t code = choose(below(magnitude, power_of_two(1 - format.bias)[0]), subnormal, normal);
    code = choose(below(code, format.overflow), code, splat(format.overflow));
    vector_t number = below(magnitude, F32_INFINITY + 1);
    if (format.overflow == format.nan)
        number &= below(code, format.overflow);
    return choose(number, code | (floats >> 31 << format.sign_bit), splat(format.nan));
}

#endif
