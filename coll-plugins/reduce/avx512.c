/* AVX-512 F, BW and DQ. */
#define VECTOR_BYTES 64
#include "kernels.h"

#include <immintrin.h>

INLINE vector_t load_8(const void *from)
{
    return (vector_t)_mm512_cvtepu8_epi32(_mm_loadu_si128(from));
}

INLINE vector_t load_16(const void *from)
{
    return (vector_t)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from));
}

INLINE void store_8(void *to, vector_t lanes)
{
    _mm_storeu_si128(to, _mm512_cvtepi32_epi8((__m512i)lanes));
}

INLINE void store_16(void *to, vector_t lanes)
{
    _mm256_storeu_si256(to, _mm512_cvtepi32_epi16((__m512i)lanes));
}

INLINE vector_t from_float16(vector_t codes)
{
    return (vector_t)_mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)codes));
}

INLINE vector_t to_float16(vector_t floats)
{
    return (vector_t)_mm512_cvtepu16_epi32(
        _mm512_cvtps_ph((__m512)floats, _MM_FROUND_TO_NEAREST_INT));
}

const reduce_set_t reduce_avx512 = {"avx512", {KERNELS}};
