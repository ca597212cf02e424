/* AArch64's Advanced SIMD. */
#ifdef __aarch64__
#define VECTOR_BYTES 16
#include "kernels.h"

#include <arm_neon.h>

INLINE vector_t load_8(const void *from)
{
    uint32_t items;
    memcpy(&items, from, sizeof items);
    return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(items))));
}

INLINE vector_t load_16(const void *from)
{
    return vmovl_u16(vreinterpret_u16_u8(vld1_u8(from)));
}

INLINE void store_8(void *to, vector_t lanes)
{
    uint8x8_t items = vmovn_u16(vcombine_u16(vmovn_u32(lanes), vdup_n_u16(0)));
    memcpy(to, &items, 4);
}

INLINE void store_16(void *to, vector_t lanes)
{
    vst1_u8(to, vreinterpret_u8_u16(vmovn_u32(lanes)));
}

INLINE vector_t from_float16(vector_t codes)
{
    return (vector_t)vcvt_f32_f16(vreinterpret_f16_u16(vmovn_u32(codes)));
}

INLINE vector_t to_float16(vector_t floats)
{
    return vmovl_u16(vreinterpret_u16_f16(vcvt_f16_f32((float32x4_t)floats)));
}

const reduce_set_t reduce_neon = {"neon", {KERNELS}};
#endif
