/* AVX2 with F16C. */
#define VECTOR_BYTES 32
#include "kernels.h"

#include <immintrin.h>

INLINE __m128i pack_16(vector_t lanes)
{
    return _mm_packus_epi32(_mm256_castsi256_si128((__m256i)lanes),
                            _mm256_extracti128_si256((__m256i)lanes, 1));
}

INLINE vector_t load_8(const void *from)
{
    return (vector_t)_mm256_cvtepu8_epi32(_mm_loadu_si64(from));
}

INLINE vector_t load_16(const void *from)
{
    return (vector_t)_mm256_cvtepu16_epi32(_mm_loadu_si128(from));
}

INLINE void store_8(void *to, vector_t lanes)
{
    _mm_storeu_si64(to, _mm_packus_epi16(pack_16(lanes), pack_16(lanes)));
}

INLINE void store_16(void *to, vector_t lanes)
{
    _mm_storeu_si128(to, pack_16(lanes));
}

INLINE vector_t from_float16(vector_t codes)
{
    return (vector_t)_mm256_cvtph_ps(pack_16(codes));
}

INLINE vector_t to_float16(vector_t floats)
{
    return (vector_t)_mm256_cvtepu16_epi32(
        _mm256_cvtps_ph((__m256)floats, _MM_FROUND_TO_NEAREST_INT));
}

const reduce_set_t reduce_avx2 = {"avx2", {KERNELS}};
