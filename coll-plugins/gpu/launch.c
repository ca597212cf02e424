#include "launch.h"

#include "formats.h"
#include "kernels.cuh"

_Static_assert(KERNEL_INPUTS == GPU_MAX_INPUTS, "a task's inputs must fit the kernels' argument");

/* Blocks loop over what is left. HIP counts a launch's threads in 32 bits. */
#define MOST_BLOCKS (1U << 20)

/* Embeds a file as a string. */
#define EMBED(name, path)                                                                   \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(kernel_source, KERNEL_SOURCE_PATH);
#ifdef KERNEL_PTX_PATH
EMBED(kernel_ptx, KERNEL_PTX_PATH);
#else
#define kernel_ptx NULL
#endif

const weft_device_code_t gpu_kernel_code = {sizeof gpu_kernel_code, kernel_source, kernel_ptx};

weft_status_t gpu_kernels_load(gpu_kernels_t *kernels, const weft_device_t *device)
{
    static const char *const names[] = {
        [WEFT_INT8] = "weft_reduce_int8",
        [WEFT_UINT8] = "weft_reduce_uint8",
        [WEFT_INT16] = "weft_reduce_int16",
        [WEFT_INT32] = "weft_reduce_int32",
        [WEFT_UINT32] = "weft_reduce_uint32",
        [WEFT_INT64] = "weft_reduce_int64",
        [WEFT_UINT64] = "weft_reduce_uint64",
        [WEFT_BOOL] = "weft_reduce_bool",
        [WEFT_FLOAT16] = "weft_reduce_float16",
        [WEFT_BFLOAT16] = "weft_reduce_bfloat16",
        [WEFT_FLOAT32] = "weft_reduce_float32",
        [WEFT_FLOAT64] = "weft_reduce_float64",
        [WEFT_FLOAT8_E4M3] = "weft_reduce_float8_e4m3",
        [WEFT_FLOAT8_E5M2] = "weft_reduce_float8_e5m2",
    };
    gpu_kernels_t loaded = {.device = device};
    for (size_t type = 0; type < sizeof names / sizeof names[0]; type++) {
        weft_status_t status = device->calls->kernel_load(device, &gpu_kernel_code, names[type],
                                                          &loaded.by_type[type]);
        if (status != WEFT_OK)
            return status;
    }
    *kernels = loaded;
    return WEFT_OK;
}

static unsigned step_of(const reduce_task_t *task)
{
    static const unsigned steps[] = {
        [WEFT_SUM] = STEP_ADD,      [WEFT_PROD] = STEP_MULTIPLY, [WEFT_MIN] = STEP_LEAST,
        [WEFT_MAX] = STEP_GREATEST, [WEFT_AVG] = STEP_ADD,       [WEFT_BAND] = STEP_AND,
        [WEFT_BOR] = STEP_OR,       [WEFT_BXOR] = STEP_XOR,
    };
    return task->type == WEFT_BOOL && task->op == WEFT_SUM ? STEP_OR : steps[task->op];
}

static unsigned least_alignment(unsigned so_far, const void *array, size_t item_bytes)
{
    unsigned own = (uintptr_t)array % KERNEL_PACK_BYTES == 0 ? ALIGNED_TO_PACKS
                   : (uintptr_t)array % item_bytes == 0      ? ALIGNED_TO_ITEMS
                                                             : ALIGNED_TO_BYTES;
    return own < so_far ? own : so_far;
}

weft_status_t gpu_reduce(const gpu_kernels_t *kernels, void *queue, const reduce_task_t *task)
{
    size_t narrow = element_bytes(task->type), wide = accumulator_bytes(task->type, task->op);
    size_t blocks = (task->count - 1) / (KERNEL_THREADS * KERNEL_LANES(narrow)) + 1;
    kernel_task_t argument = {
        .out = task->out,
        .count = task->count,
        .blocks = blocks < MOST_BLOCKS ? (unsigned)blocks : MOST_BLOCKS,
        .input_count = (unsigned)task->input_count,
        .step = step_of(task),
        .alignment = least_alignment(ALIGNED_TO_PACKS, task->out, task->out_wide ? wide : narrow),
        .divisor = task->op == WEFT_AVG ? (unsigned)task->divisor : 1,
        .wide_out = task->out_wide && wide > narrow,
        .is_average = task->op == WEFT_AVG,
    };
    for (size_t i = 0; i < task->input_count; i++) {
        bool is_wide = task->inputs[i].wide && wide > narrow;
        argument.inputs[i] = task->inputs[i].data;
        argument.wide_inputs |= (unsigned)is_wide << i;
        argument.alignment =
            least_alignment(argument.alignment, argument.inputs[i], is_wide ? wide : narrow);
    }
    return kernels->device->calls->launch(queue, kernels->by_type[task->type], argument.blocks,
                                          KERNEL_THREADS, &argument, sizeof argument);
}
