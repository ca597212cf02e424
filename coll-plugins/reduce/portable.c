/* For any processor: the compiler lowers the vectors to whatever the baseline has. */
#define VECTOR_BYTES 16
#include "kernels.h"

typedef uint8_t four_8_t __attribute__((vector_size(4)));
typedef uint16_t four_16_t __attribute__((vector_size(8)));

INLINE vector_t load_8(const void *from)
{
    four_8_t items;
    memcpy(&items, from, sizeof items);
    return __builtin_convertvector(items, vector_t);
}

INLINE vector_t load_16(const void *from)
{
    four_16_t items;
    memcpy(&items, from, sizeof items);
    return __builtin_convertvector(items, vector_t);
}

INLINE void store_8(void *to, vector_t lanes)
{
    four_8_t items = __builtin_convertvector(lanes, four_8_t);
    memcpy(to, &items, sizeof items);
}

INLINE void store_16(void *to, vector_t lanes)
{
    four_16_t items = __builtin_convertvector(lanes, four_16_t);
    memcpy(to, &items, sizeof items);
}

INLINE vector_t from_float16(vector_t codes)
{
    return from_minifloat(FLOAT16, codes);
}

INLINE vector_t to_float16(vector_t floats)
{
    return to_minifloat(FLOAT16, floats);
}

const reduce_set_t reduce_portable = {"portable", {KERNELS}};
