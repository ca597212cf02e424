/* Picks the instruction set, and shields the kernels from the caller's floating-point mode. */
#include "formats.h"
#include "sets.h"

#include <stdatomic.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <xmmintrin.h>

/* MXCSR: round to nearest, keep subnormals, trap nothing. Its low bits only record events. */
#define STANDARD_MODE 0x1f80U
#define EVENT_BITS 0x3fU

static uint64_t get_mode(void)
{
    return _mm_getcsr();
}

static void set_mode(uint64_t mode)
{
    _mm_setcsr((unsigned)mode);
}

static const reduce_set_t *detect(void)
{
    unsigned eax, ebx, ecx, edx;
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
        return &reduce_avx512;
    if (__builtin_cpu_supports("avx2") && __get_cpuid(1, &eax, &ebx, &ecx, &edx) &&
        (ecx & bit_F16C))
        return &reduce_avx2;
    return &reduce_portable;
}
#else
#include <sys/auxv.h>

/* FPCR, likewise. */
#define STANDARD_MODE 0U
#define EVENT_BITS 0U

static uint64_t get_mode(void)
{
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void set_mode(uint64_t mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

static const reduce_set_t *detect(void)
{
    return getauxval(AT_HWCAP) & HWCAP_ASIMD ? &reduce_neon : &reduce_portable;
}
#endif

const reduce_set_t *reduce_best_set(void)
{
    static const reduce_set_t *_Atomic best;
    const reduce_set_t *set = atomic_load_explicit(&best, memory_order_relaxed);
    if (!set) {
        set = detect();
        atomic_store_explicit(&best, set, memory_order_relaxed);
    }
    return set;
}

const char *reduce_instruction_set(void)
{
    return reduce_best_set()->name;
}

bool reduce_supports(weft_type_t type, weft_op_t op)
{
    if ((unsigned)type >= REDUCE_TYPES || (unsigned)op > WEFT_BXOR)
        return false;
    return is_float(type) ? op <= WEFT_AVG : type != WEFT_BOOL || op != WEFT_AVG;
}

size_t reduce_accumulator_bytes(weft_type_t type, weft_op_t op)
{
    return accumulator_bytes(type, op);
}

void reduce_run_on(const reduce_set_t *set, const reduce_task_t *task)
{
    uint64_t mode = get_mode();
    bool standard = (mode & ~(uint64_t)EVENT_BITS) == STANDARD_MODE;
    if (!standard)
        set_mode(STANDARD_MODE);
    set->kernels[task->type](task);
    if (!standard)
        set_mode(mode);
}

void reduce_run(const reduce_task_t *task)
{
    reduce_run_on(reduce_best_set(), task);
}
