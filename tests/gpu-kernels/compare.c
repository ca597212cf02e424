/* The kernels, run through a device plugin, against the host's reductions, bit for bit. */
#include "formats.h"
#include "kernels.cuh"
#include "launch.h"
#include "rig.h"
#include "scalar.h"

#include <stdlib.h>
#include <string.h>

#define ARENA_BYTES ((size_t)8 << 20)
#define GUARD_BYTES 64

/* A task's arrays lie in `host`, and at the same offsets in `on_gpu`, between guards. */
typedef struct trial {
    reduce_task_t task;
    reduce_input_t inputs[GPU_MAX_INPUTS];
    size_t used;
} trial_t;

static gpu_kernels_t kernels;
static char *host, *on_gpu, *returned;
static uint64_t seed;

static void start(void)
{
    rig_start();
    MUST(gpu_kernels_load(&kernels, device));
    host = aligned_alloc(GUARD_BYTES, ARENA_BYTES);
    returned = test_malloc(ARENA_BYTES);
    on_gpu = test_gpu_alloc(ARENA_BYTES);
    seed = test_number("TEST_SEED", 1);
    CHECK(host);
}

static void finish(void)
{
    test_gpu_free(on_gpu);
    free(returned);
    free(host);
    rig_close();
}

static size_t below(size_t bound)
{
    return test_random(&seed) % bound;
}

static size_t width(const trial_t *trial, bool wide)
{
    const reduce_task_t *task = &trial->task;
    return wide ? accumulator_bytes(task->type, task->op) : element_bytes(task->type);
}

/* The type whose elements look like the items of an array. */
static weft_type_t item_type(const trial_t *trial, bool wide)
{
    if (width(trial, wide) == width(trial, false))
        return trial->task.type;
    return is_float(trial->task.type) ? WEFT_FLOAT32
           : width(trial, wide) == 4  ? WEFT_INT32
                                      : WEFT_INT64;
}

static void *place(trial_t *trial, bool wide, enum kernel_alignment alignment)
{
    size_t item = width(trial, wide), start = trial->used;
    size_t offset = alignment == ALIGNED_TO_PACKS   ? 0
                    : alignment == ALIGNED_TO_ITEMS ? item * below(KERNEL_PACK_BYTES / item)
                                                    : below(KERNEL_PACK_BYTES);
    trial->used +=
        (offset + trial->task.count * item) / GUARD_BYTES * GUARD_BYTES + 3 * GUARD_BYTES;
    CHECK(trial->used <= ARENA_BYTES);
    memset(host + start, 0xa5, trial->used - start);
    return host + start + GUARD_BYTES + offset;
}

/* `wide` has a bit for each input, and the next one for the output. */
static void lay_out(trial_t *trial, unsigned wide, enum kernel_alignment alignment)
{
    reduce_task_t *task = &trial->task;
    task->inputs = trial->inputs;
    for (size_t i = 0; i < task->input_count; i++)
        trial->inputs[i] = (reduce_input_t){place(trial, wide >> i & 1, alignment), wide >> i & 1};
    task->out_wide = wide >> task->input_count & 1;
    task->out = place(trial, task->out_wide, alignment);
}

static void set(const trial_t *trial, size_t input, size_t index, uint64_t bits)
{
    reference_store(item_type(trial, trial->inputs[input].wide), (void *)trial->inputs[input].data,
                    index, bits);
}

static void compare(const trial_t *trial)
{
    const reduce_task_t *task = &trial->task;
    reduce_task_t there = *task;
    reduce_input_t inputs[GPU_MAX_INPUTS];
    for (size_t i = 0; i < task->input_count; i++)
        inputs[i] = (reduce_input_t){on_gpu + ((const char *)task->inputs[i].data - host),
                                     task->inputs[i].wide};
    there.inputs = inputs;
    there.out = on_gpu + ((char *)task->out - host);
    test_gpu_copy(on_gpu, host, trial->used);
    MUST(gpu_reduce(&kernels, queue, &there));
    reduce_run(task);
    finish_queue();
    test_gpu_copy(returned, on_gpu, trial->used);
    if (memcmp(returned, host, trial->used) == 0)
        return;
    size_t at = 0;
    while (returned[at] == host[at])
        at++;
    FAIL("type %d, operator %d, %zu inputs of %zu elements, divisor %d: byte %td of the %s output "
         "is %#x, not %#x",
         task->type, task->op, task->input_count, task->count, task->divisor,
         host + at - (char *)task->out, task->out_wide ? "wide" : "narrow", (uint8_t)returned[at],
         (uint8_t)host[at]);
}

static void for_each_reduction(void (*check)(weft_type_t type, weft_op_t op))
{
    start();
    for (weft_type_t type = 0; type < TEST_TYPES; type++)
        for (weft_op_t op = 0; op < TEST_OPS; op++)
            if (reduce_supports(type, op))
                check(type, op);
    finish();
}

static size_t tile_of(weft_type_t type)
{
    return KERNEL_THREADS * KERNEL_LANES(element_bytes(type));
}

/* Every pair of bytes, or else every pair of edge values, all within whole tiles. */
static void check_pairs(weft_type_t type, weft_op_t op)
{
    size_t values = element_bytes(type) == 1 ? 256 : SCALAR_EDGES;
    uint64_t value[256];
    for (size_t i = 0; i < values; i++)
        value[i] = values == SCALAR_EDGES ? scalar_edge(type, i) : i;
    for (unsigned wide_out = 0; wide_out < 2; wide_out++) {
        trial_t trial = {{type, op, .input_count = 2, .divisor = 2,
                          .count = (values * values / tile_of(type) + 1) * tile_of(type)}};
        lay_out(&trial, wide_out << 2, ALIGNED_TO_PACKS);
        for (size_t i = 0; i < trial.task.count; i++) {
            set(&trial, 0, i, value[i / values % values]);
            set(&trial, 1, i, value[i % values]);
        }
        compare(&trial);
    }
}

static void pairs_of_special_values(void)
{
    for_each_reduction(check_pairs);
}

static void fill_at_random(const trial_t *trial)
{
    uint64_t pool[509]; /* a prime, so that no two lanes keep step */
    for (size_t input = 0; input < trial->task.input_count; input++) {
        for (size_t i = 0; i < TEST_COUNT(pool); i++)
            pool[i] = scalar_random(item_type(trial, trial->inputs[input].wide), &seed);
        for (size_t i = 0; i < trial->task.count; i++)
            set(trial, input, i, pool[i % TEST_COUNT(pool)]);
    }
}

static void check_shapes(weft_type_t type, weft_op_t op)
{
    size_t tile = tile_of(type);
    size_t counts[] = {1 + below(3), tile - 1, tile, tile + 1, 2 * tile + below(tile)};
    for (int alignment = ALIGNED_TO_BYTES; alignment <= ALIGNED_TO_PACKS; alignment++) {
        for (size_t i = 0; i < TEST_COUNT(counts); i++) {
            trial_t trial = {{type, op, .count = counts[i],
                              .input_count = below(8) ? 1 + below(4) : GPU_MAX_INPUTS,
                              .divisor = below(4) ? 1 + (int)below(9) : WEFT_MAX_RANKS}};
            lay_out(&trial, below(3) ? (unsigned)test_random(&seed) : 0, alignment);
            fill_at_random(&trial);
            const reduce_input_t *shared = &trial.inputs[below(trial.task.input_count)];
            if (below(2)) {
                trial.task.out = (void *)shared->data;
                trial.task.out_wide = shared->wide;
            }
            compare(&trial);
        }
    }
}

static void any_length_width_and_alignment(void)
{
    for_each_reduction(check_shapes);
}

/* Every code of a narrow float is widened, and the floats around each midpoint are rounded. */
static void check_conversions(weft_type_t type, weft_op_t op)
{
    if (op != WEFT_SUM || accumulator_bytes(type, op) == element_bytes(type))
        return;
    size_t codes = (size_t)1 << (8 * element_bytes(type));
    trial_t up = {{type, op, .input_count = 1, .count = codes, .divisor = 1}};
    lay_out(&up, 2, ALIGNED_TO_PACKS);
    for (size_t code = 0; code < codes; code++)
        set(&up, 0, code, code);
    compare(&up);
    trial_t down = {{type, op, .input_count = 1, .count = 3 * codes, .divisor = 1}};
    lay_out(&down, 1, ALIGNED_TO_PACKS);
    scalar_around_midpoints(type, (float *)down.inputs[0].data);
    compare(&down);
}

static void every_conversion(void)
{
    for_each_reduction(check_conversions);
}

#define ON_ONE_RANK(function)                                         \
    {                                                                 \
#function, .job = {1, .main = (function) }, .time_limit = 120 \
    }

static const test_case_t cases[] = {
    ON_ONE_RANK(pairs_of_special_values),
    ON_ONE_RANK(any_length_width_and_alignment),
    ON_ONE_RANK(every_conversion),
};
TEST_MAIN(cases)
