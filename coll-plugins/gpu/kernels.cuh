/* The reduction kernels, for CUDA and HIP alike. This file is also compiled at run time, where
 * there may be no headers, so it includes nothing. C sees only the kernels' argument.
 *
 * A block folds one tile of elements at a time. Each thread keeps its share of the tile in
 * registers, as lanes, so that each byte is read once and written once. */
#ifndef WEFT_GPU_KERNELS_CUH
#define WEFT_GPU_KERNELS_CUH

#define KERNEL_THREADS 256
#define KERNEL_INPUTS 16
#define KERNEL_PACK_BYTES 16
/* Two packs a thread keep enough bytes in flight to fill the memory bus. */
#define KERNEL_LANES(element_bytes) \
    ((element_bytes) == 1 ? KERNEL_PACK_BYTES : 2 * KERNEL_PACK_BYTES / (element_bytes))

enum kernel_step {
    STEP_ADD,
    STEP_MULTIPLY,
    STEP_LEAST,
    STEP_GREATEST,
    STEP_AND,
    STEP_OR,
    STEP_XOR,
    STEP_TAKE /* for the first input */
};

/* What all of a task's arrays are aligned to. */
enum kernel_alignment {
    ALIGNED_TO_BYTES,
    ALIGNED_TO_ITEMS,
    ALIGNED_TO_PACKS
};

typedef struct kernel_task {
    const unsigned char *inputs[KERNEL_INPUTS];
    unsigned char *out;
    unsigned long long count;
    unsigned blocks, input_count, divisor, step;
    unsigned wide_inputs; /* a bit for each */
    unsigned wide_out, alignment, is_average;
} kernel_task_t;

#ifdef __cplusplus

/* ---- What differs between compilers. One for the host defines the first five itself. ---- */

#if defined(__clang__) && (defined(__CUDA__) || defined(__HIP__))
#define DEVICE inline __attribute__((device, always_inline))
#define UNROLL(...) _Pragma(#__VA_ARGS__)
#define KERNEL(name) extern "C" __attribute__((global)) void name(const kernel_task_t task)
#ifdef __HIP__
#define BLOCK __builtin_amdgcn_workgroup_id_x()
#define THREAD __builtin_amdgcn_workitem_id_x()
#else
#define BLOCK __nvvm_read_ptx_sreg_ctaid_x()
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#endif
#elif defined(__CUDACC__)
#define DEVICE __device__ __forceinline__
#define UNROLL(...) _Pragma(#__VA_ARGS__)
#define KERNEL(name) extern "C" __global__ void name(const kernel_task_t task)
#define BLOCK blockIdx.x
#define THREAD threadIdx.x
#endif

/* An array stays in registers only if all of its indices are constants. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define EACH(i, count) UNROLL(unroll) for (unsigned i = 0; (i) < (count); (i)++)

namespace weft_kernels
{

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

template <class To, class From> DEVICE To same_bits(From from)
{
    union {
        From from;
        To to;
    } both = {from};
    return both.to;
}

/* ---- Formats: how an Item in memory becomes a Lane, and the arithmetic on a Lane's bits ---- */

/* `Element` and `Number` are an Item and a Lane with their signs. */
template <class ItemBits, class Element, class LaneBits, class Number> struct Integer {
    using Item = ItemBits;
    using Lane = LaneBits;
    static constexpr bool is_float = false;

    static DEVICE Lane decode(Lane item)
    {
        return (Lane)(Number)(Element)item;
    }
    static DEVICE Lane encode(Lane lane)
    {
        return (Item)lane;
    }
    static DEVICE Lane combine(u32 step, Lane a, Lane b)
    {
        return step == STEP_ADD        ? a + b
               : step == STEP_MULTIPLY ? a * b
               : step == STEP_LEAST    ? ((Number)a < (Number)b ? a : b)
               : step == STEP_GREATEST ? ((Number)a < (Number)b ? b : a)
               : step == STEP_AND      ? a & b
               : step == STEP_OR       ? a | b
                                       : a ^ b;
    }
    static DEVICE Lane divide(Lane sum, u32 divisor)
    {
        return (Lane)((Number)sum / (Number)divisor);
    }
    static DEVICE Lane with_one_nan(Lane lane)
    {
        return lane;
    }
};

struct Bool : Integer<u8, u8, u32, u32> {
    static DEVICE u32 decode(u32 item)
    {
        return item != 0;
    }
};

template <class Bits, class Number, Bits quiet_nan> struct Float {
    using Item = Bits;
    using Lane = Bits;
    static constexpr bool is_float = true;
    static constexpr Lane sign = (Lane)1 << (8 * sizeof(Lane) - 1);

    static DEVICE Lane decode(Lane item)
    {
        return item;
    }
    static DEVICE Lane encode(Lane lane)
    {
        return lane;
    }
    /* Where neither is less, or-ing the bits prefers -0 to +0 and keeps a NaN. */
    static DEVICE Lane least(Lane a, Lane b)
    {
        Number x = same_bits<Number>(a), y = same_bits<Number>(b);
        return x < y ? a : y < x ? b : a | b;
    }
    static DEVICE Lane combine(u32 step, Lane a, Lane b)
    {
        Number x = same_bits<Number>(a), y = same_bits<Number>(b);
        return step == STEP_ADD        ? same_bits<Lane>(x + y)
               : step == STEP_MULTIPLY ? same_bits<Lane>(x * y)
               : step == STEP_LEAST    ? least(a, b)
                                       : least(a ^ sign, b ^ sign) ^ sign;
    }
    static DEVICE Lane divide(Lane sum, u32 divisor)
    {
        return same_bits<Lane>(same_bits<Number>(sum) / (Number)divisor);
    }
    static DEVICE Lane with_one_nan(Lane lane)
    {
        Number value = same_bits<Number>(lane), same = value;
        return value == same ? lane : quiet_nan;
    }
};

using Float32 = Float<u32, float, 0x7fc00000U>;
using Float64 = Float<u64, double, 0x7ff8000000000000ULL>;

constexpr u32 float_infinity = 0x7f800000U, float_fraction_bits = 23, float_bias = 127;

/* Drops the low `bits`, rounding to nearest and ties to even. */
DEVICE u32 round_off(u32 lane, u32 bits)
{
    return (lane + ((1U << (bits - 1)) - 1) + (lane >> bits & 1)) >> bits;
}

struct BFloat16 : Float32 {
    using Item = u16;
    static DEVICE u32 decode(u32 item)
    {
        return item << 16;
    }
    static DEVICE u32 encode(u32 lane)
    {
        return round_off(lane, 16);
    }
};

/* A narrower exponent than float32's. `overflow` is the first code past the largest number. */
template <class Bits, u32 fraction_bits, u32 bias, u32 overflow, u32 nan>
struct Minifloat : Float32 {
    using Item = Bits;
    static constexpr u32 sign_bit = 8 * sizeof(Item) - 1;
    static constexpr u32 shift = float_fraction_bits - fraction_bits;
    static constexpr u32 rebias = (float_bias - bias) << float_fraction_bits;

    static DEVICE u32 decode(u32 item)
    {
        u32 magnitude = item & ((1U << sign_bit) - 1);
        /* The product is exact, for subnormals too. */
        u32 lane = same_bits<u32>(same_bits<float>(magnitude << shift) *
                                  same_bits<float>(rebias + (float_bias << float_fraction_bits)));
        return (magnitude < overflow ? lane : lane | float_infinity) | item >> sign_bit << 31;
    }
    static DEVICE u32 encode(u32 lane)
    {
        u32 magnitude = lane & ~sign, least_normal = rebias + (1U << float_fraction_bits);
        /* Adding a number whose last place is worth the smallest subnormal does the rounding. */
        u32 anchor = least_normal + (shift << float_fraction_bits);
        u32 code = magnitude < least_normal ? combine(STEP_ADD, magnitude, anchor) - anchor
                                            : round_off(magnitude - rebias, shift);
        code = code < overflow ? code : overflow;
        return magnitude > float_infinity || code == nan ? nan : code | lane >> 31 << sign_bit;
    }
};

/* A GPU converts these in one instruction, which may have a NaN of its own. */
struct Float16 : Minifloat<u16, 10, 15, 0x7c00, 0x7e00> {
#if defined(__HIP_DEVICE_COMPILE__)
    static DEVICE u32 decode(u32 item)
    {
        return same_bits<u32>((float)same_bits<_Float16>((u16)item));
    }
    static DEVICE u32 encode(u32 lane)
    {
        return lane == 0x7fc00000U ? 0x7e00 : same_bits<u16>((_Float16)same_bits<float>(lane));
    }
#elif defined(__CUDA_ARCH__)
    static DEVICE u32 decode(u32 item)
    {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((u16)item));
        return same_bits<u32>(value);
    }
    static DEVICE u32 encode(u32 lane)
    {
        u16 item;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(item) : "f"(same_bits<float>(lane)));
        return lane == 0x7fc00000U ? 0x7e00 : item;
    }
#endif
};

/* ---- Layouts: which elements a thread's lanes hold. `Stored` is an Item or a Lane. ---- */

/* Whole tiles of aligned arrays, in the widest accesses. */
template <class Format> struct Packed {
    using Lane = typename Format::Lane;
    static constexpr u32 lanes = KERNEL_LANES(sizeof(typename Format::Item));
    static constexpr u32 run = KERNEL_PACK_BYTES / sizeof(typename Format::Item);
    static constexpr u32 words = KERNEL_PACK_BYTES / sizeof(Lane);
    struct alignas(KERNEL_PACK_BYTES) Pack {
        Lane word[words];
    };
    u64 tile; /* NOLINT(misc-non-private-member-variables-in-classes) */

    /* Within the tile. */
    static DEVICE u64 index(u32 lane)
    {
        return (u64)THREAD * run + (u64)(lane / run) * KERNEL_THREADS * run + lane % run;
    }
    template <class Stored> DEVICE void load(const u8 *array, Lane *to) const
    {
        constexpr u32 in_word = sizeof(Lane) / sizeof(Stored), in_pack = words * in_word;
        EACH (p, lanes / in_pack) {
            Pack pack = *(const Pack *)((const Stored *)array + tile + index(p * in_pack));
            EACH (i, in_pack)
                to[p * in_pack + i] =
                    (Stored)(pack.word[i / in_word] >> i % in_word * 8 * sizeof(Stored));
        }
    }
    template <class Stored> DEVICE void store(u8 *array, const Lane *from) const
    {
        constexpr u32 in_word = sizeof(Lane) / sizeof(Stored), in_pack = words * in_word;
        EACH (p, lanes / in_pack) {
            Pack pack = {};
            EACH (i, in_pack)
                pack.word[i / in_word] |= from[p * in_pack + i] << i % in_word * 8 * sizeof(Stored);
            *(Pack *)((Stored *)array + tile + index(p * in_pack)) = pack;
        }
    }
};

/* Whole tiles of arrays that are aligned to their items. */
template <class Format> struct Strided {
    using Lane = typename Format::Lane;
    static constexpr u32 lanes = 32 / sizeof(Lane);
    u64 tile;

    template <class Stored> DEVICE void load(const u8 *array, Lane *to) const
    {
        EACH (i, lanes)
            to[i] = ((const Stored *)array + tile + THREAD)[i * KERNEL_THREADS];
    }
    template <class Stored> DEVICE void store(u8 *array, const Lane *from) const
    {
        EACH (i, lanes)
            ((Stored *)array + tile + THREAD)[i * KERNEL_THREADS] = (Stored)from[i];
    }
};

/* One element, at any address. */
template <class Format> struct Single {
    using Lane = typename Format::Lane;
    static constexpr u32 lanes = 1;
    u64 index;

    template <class Stored> DEVICE void load(const u8 *array, Lane *to) const
    {
        *to = 0;
        EACH (i, sizeof(Stored))
            *to |= (Lane)array[index * sizeof(Stored) + i] << 8 * i;
    }
    template <class Stored> DEVICE void store(u8 *array, const Lane *from) const
    {
        EACH (i, sizeof(Stored))
            array[index * sizeof(Stored) + i] = (u8)(*from >> 8 * i);
    }
};

/* ---- Folding ---- */

/* Takes `step` as a constant, so that it is chosen once for all lanes. */
template <class Format, u32 lanes, u32 step, class Lane>
DEVICE void combine_if(u32 chosen, Lane *sums, const Lane *terms)
{
    if (chosen == step)
        EACH (i, lanes)
            sums[i] = step == STEP_TAKE ? terms[i] : Format::combine(step, sums[i], terms[i]);
}

/* Integers have a wide form, and a divisor, only in the format of their average. */
template <class Format, bool integer_average, class Layout>
DEVICE void fold(const kernel_task_t &task, Layout layout)
{
    using Item = typename Format::Item;
    using Lane = typename Format::Lane;
    constexpr u32 lanes = Layout::lanes;
    constexpr bool divides = Format::is_float || integer_average;
    constexpr bool widens = divides && sizeof(Lane) > sizeof(Item);
    Lane sums[lanes] = {}, terms[lanes];
    UNROLL(unroll 1)
    for (u32 input = 0; input < task.input_count; input++) {
        if (widens && (task.wide_inputs >> input & 1)) {
            layout.template load<Lane>(task.inputs[input], terms);
        } else {
            layout.template load<Item>(task.inputs[input], terms);
            EACH (i, lanes)
                terms[i] = Format::decode(terms[i]);
        }
        u32 step = input == 0 ? (u32)STEP_TAKE : task.step;
        combine_if<Format, lanes, STEP_TAKE>(step, sums, terms);
        combine_if<Format, lanes, STEP_ADD>(step, sums, terms);
        if (!integer_average) {
            combine_if<Format, lanes, STEP_MULTIPLY>(step, sums, terms);
            combine_if<Format, lanes, STEP_LEAST>(step, sums, terms);
            combine_if<Format, lanes, STEP_GREATEST>(step, sums, terms);
        }
        if (!divides) {
            combine_if<Format, lanes, STEP_AND>(step, sums, terms);
            combine_if<Format, lanes, STEP_OR>(step, sums, terms);
            combine_if<Format, lanes, STEP_XOR>(step, sums, terms);
        }
    }
    if (divides && task.divisor > 1)
        EACH (i, lanes)
            sums[i] = Format::divide(sums[i], task.divisor);
    EACH (i, lanes)
        sums[i] = Format::with_one_nan(sums[i]);
    if (widens && task.wide_out) {
        layout.template store<Lane>(task.out, sums);
    } else {
        EACH (i, lanes)
            sums[i] = Format::encode(sums[i]);
        layout.template store<Item>(task.out, sums);
    }
}

/* Returns how many elements the whole tiles hold. */
template <class Format, class Layout> DEVICE u64 fold_tiles(const kernel_task_t &task)
{
    constexpr u64 elements = (u64)KERNEL_THREADS * Layout::lanes;
    u64 end = task.count / elements * elements;
    UNROLL(unroll 1)
    for (u64 tile = BLOCK * elements; tile < end; tile += task.blocks * elements)
        fold<Format, false>(task, Layout{tile});
    return end;
}

template <class Format, bool integer_average>
DEVICE void fold_singly(const kernel_task_t &task, u64 first)
{
    UNROLL(unroll 1)
    for (u64 index = first + (u64)BLOCK * KERNEL_THREADS + THREAD; index < task.count;
         index += (u64)task.blocks * KERNEL_THREADS)
        fold<Format, integer_average>(task, Single<Format>{index});
}

template <class Format> DEVICE void reduce(const kernel_task_t &task)
{
    u64 done = task.alignment == ALIGNED_TO_PACKS   ? fold_tiles<Format, Packed<Format>>(task)
               : task.alignment == ALIGNED_TO_ITEMS ? fold_tiles<Format, Strided<Format>>(task)
                                                    : 0;
    fold_singly<Format, false>(task, done);
}

/* `Sum` and `SignedSum` hold an average's sum. Division is long, and is compiled only once. */
template <class Item, class Element, class Lane, class Number, class Sum, class SignedSum>
DEVICE void reduce_integers(const kernel_task_t &task)
{
    if (task.is_average)
        fold_singly<Integer<Item, Element, Sum, SignedSum>, true>(task, 0);
    else
        reduce<Integer<Item, Element, Lane, Number>>(task);
}

} // namespace weft_kernels

#define DEFINE_KERNEL(name, ...)      \
    KERNEL(name)                      \
    {                                 \
        using namespace weft_kernels; \
        __VA_ARGS__(task);            \
    }

DEFINE_KERNEL(weft_reduce_int8, reduce_integers<u8, signed char, u32, int, u32, int>)
DEFINE_KERNEL(weft_reduce_uint8, reduce_integers<u8, u8, u32, u32, u32, int>)
DEFINE_KERNEL(weft_reduce_int16, reduce_integers<u16, short, u32, int, u64, long long>)
DEFINE_KERNEL(weft_reduce_int32, reduce_integers<u32, int, u32, int, u64, long long>)
DEFINE_KERNEL(weft_reduce_uint32, reduce_integers<u32, u32, u32, u32, u64, u64>)
DEFINE_KERNEL(weft_reduce_int64, reduce_integers<u64, long long, u64, long long, u64, long long>)
DEFINE_KERNEL(weft_reduce_uint64, reduce_integers<u64, u64, u64, u64, u64, u64>)
DEFINE_KERNEL(weft_reduce_bool, reduce<Bool>)
DEFINE_KERNEL(weft_reduce_float16, reduce<Float16>)
DEFINE_KERNEL(weft_reduce_bfloat16, reduce<BFloat16>)
DEFINE_KERNEL(weft_reduce_float32, reduce<Float32>)
DEFINE_KERNEL(weft_reduce_float64, reduce<Float64>)
DEFINE_KERNEL(weft_reduce_float8_e4m3, reduce<Minifloat<u8, 3, 7, 0x7f, 0x7f>>)
DEFINE_KERNEL(weft_reduce_float8_e5m2, reduce<Minifloat<u8, 2, 15, 0x7c, 0x7e>>)

#endif
#endif
