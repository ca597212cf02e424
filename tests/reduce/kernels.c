/* test-reduce SET: checks one instruction set's kernels against the scalar reference. */
#include "scalar.h"
#include "sets.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SKIPPED 77
#define MOST_INPUTS 9
#define LONGEST 65536
#define GUARD 0xa5
#define GUARD_BYTES 64

static const reduce_set_t *set;
static uint64_t seed = 1;

/* The arrays of one reduction. They end where their allocations do, for ASan to see any overrun. */
typedef struct sample {
    weft_type_t type;
    weft_op_t op;
    size_t input_count, count, misalignment;
    reduce_input_t inputs[MOST_INPUTS];
} sample_t;

void test_fail(const char *file, int line, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: %s\n", file, line, text);
    _Exit(EXIT_FAILURE);
}

static sample_t sample_create(weft_type_t type, weft_op_t op, size_t input_count, size_t count)
{
    sample_t sample = {type, op, input_count, count, test_random(&seed) % 16};
    for (size_t i = 0; i < input_count; i++)
        sample.inputs[i].data =
            (char *)test_malloc(sample.misalignment + count * scalar_bytes(type)) +
            sample.misalignment;
    return sample;
}

static void sample_free(const sample_t *sample)
{
    for (size_t i = 0; i < sample->input_count; i++)
        free((char *)sample->inputs[i].data - sample->misalignment);
}

static void sample_set(const sample_t *sample, size_t input, size_t index, uint64_t bits)
{
    reference_store(sample->type, (void *)sample->inputs[input].data, index, bits);
}

static reduce_task_t sample_task(const sample_t *sample, void *out)
{
    return (reduce_task_t){.type = sample->type,
                           .op = sample->op,
                           .out = out,
                           .inputs = sample->inputs,
                           .input_count = sample->input_count,
                           .count = sample->count,
                           .divisor = (int)sample->input_count};
}

/* Returns the result, to be freed. */
static char *check_against_reference(const sample_t *sample)
{
    size_t bytes = sample->count * scalar_bytes(sample->type);
    char *out = memset(test_malloc(bytes + GUARD_BYTES), GUARD, bytes + GUARD_BYTES);
    reduce_task_t task = sample_task(sample, out);
    reduce_run_on(set, &task);
    for (size_t i = 0; i < sample->count; i++) {
        uint64_t terms[MOST_INPUTS] = {0};
        for (size_t input = 0; input < sample->input_count; input++)
            terms[input] = reference_load(sample->type, sample->inputs[input].data, i);
        unsigned long wanted = scalar_fold(sample->type, sample->op, terms, sample->input_count);
        unsigned long got = reference_load(sample->type, out, i);
        CHECK_THAT(got == wanted,
                   "type %d, operator %d, %zu inputs (%#lx, %#lx, ...), element %zu of %zu: got "
                   "%#lx, not %#lx",
                   sample->type, sample->op, sample->input_count, (unsigned long)terms[0],
                   (unsigned long)terms[1], i, sample->count, got, wanted);
    }
    for (size_t i = 0; i < GUARD_BYTES; i++)
        CHECK((uint8_t)out[bytes + i] == GUARD);
    return out;
}

/* Flush to zero, round towards zero and, where that exists, trap on everything. */
#ifdef __x86_64__
#define HOSTILE_MODE 0xe040U
#define GET_MODE() __builtin_ia32_stmxcsr()
#define SET_MODE(mode) __builtin_ia32_ldmxcsr(mode)
#else
#define HOSTILE_MODE 0x7c80000U
#ifdef __clang__
#define GET_MODE() (unsigned)__builtin_arm_rsr64("fpcr")
#define SET_MODE(mode) __builtin_arm_wsr64("fpcr", mode)
#else
#define GET_MODE() __builtin_aarch64_get_fpcr()
#define SET_MODE(mode) __builtin_aarch64_set_fpcr(mode)
#endif
#endif

static void check_same_in_any_mode(const sample_t *sample, const char *wanted)
{
    size_t bytes = sample->count * scalar_bytes(sample->type);
    char *out = test_malloc(bytes);
    reduce_task_t task = sample_task(sample, out);
    unsigned usual = GET_MODE();
    SET_MODE(HOSTILE_MODE);
    unsigned before = GET_MODE();
    reduce_run_on(set, &task);
    unsigned after = GET_MODE();
    SET_MODE(usual);
    CHECK(before != usual && after == before);
    CHECK(memcmp(out, wanted, bytes) == 0);
    free(out);
}

/* One input at a time through accumulators, which swap sides, and last onto an input. */
static void check_same_in_steps(const sample_t *sample, const char *wanted)
{
    char *partial = test_malloc(sample->count * reduce_accumulator_bytes(sample->type, sample->op));
    reduce_task_t task = sample_task(sample, partial);
    task.out_wide = true;
    task.input_count = 1;
    task.divisor = 1;
    reduce_run_on(set, &task);
    for (size_t i = 1; i < sample->input_count; i++) {
        reduce_input_t pair[2];
        pair[i % 2] = (reduce_input_t){partial, true};
        pair[1 - i % 2] = sample->inputs[i];
        task.inputs = pair;
        task.input_count = 2;
        if (i == sample->input_count - 1) {
            task.out = (void *)sample->inputs[i].data;
            task.out_wide = false;
            task.divisor = (int)sample->input_count;
        }
        reduce_run_on(set, &task);
    }
    CHECK_THAT(sample->input_count == 1 ||
                   memcmp(task.out, wanted, sample->count * scalar_bytes(sample->type)) == 0,
               "type %d, operator %d: steps change the result", sample->type, sample->op);
    free(partial);
}

static void check_and_free(const sample_t *sample)
{
    char *result = check_against_reference(sample);
    check_same_in_any_mode(sample, result);
    check_same_in_steps(sample, result);
    free(result);
    sample_free(sample);
}

/* Every pair of bytes, or else every pair of edge values. */
static void check_pairs(weft_type_t type, weft_op_t op)
{
    size_t values = scalar_bytes(type) == 1 ? 256 : SCALAR_EDGES;
    sample_t sample = sample_create(type, op, 2, values * values);
    for (size_t i = 0; i < sample.count; i++) {
        sample_set(&sample, 0, i,
                   values == SCALAR_EDGES ? scalar_edge(type, i / values) : i / values);
        sample_set(&sample, 1, i,
                   values == SCALAR_EDGES ? scalar_edge(type, i % values) : i % values);
    }
    check_and_free(&sample);
}

/* Counts on both sides of every vector's and every unrolled block's length. */
static void check_lengths(weft_type_t type, weft_op_t op)
{
    static const size_t counts[] = {0,  1,  2,  3,  4,  5,  7,  8,  9,   15,  16,  17,
                                    31, 32, 33, 47, 63, 64, 65, 87, 127, 128, 129, 333};
    for (size_t i = 0; i < TEST_COUNT(counts); i++) {
        sample_t sample = sample_create(type, op, 1 + test_random(&seed) % MOST_INPUTS, counts[i]);
        for (size_t input = 0; input < sample.input_count; input++)
            for (size_t at = 0; at < sample.count; at++)
                sample_set(&sample, input, at, scalar_random(type, &seed));
        check_and_free(&sample);
    }
}

/* Every code of a narrow float, and the floats at and beside each midpoint between two. */
static void check_conversions(weft_type_t type)
{
    size_t codes = (size_t)1 << (8 * scalar_bytes(type));
    sample_t sample = sample_create(type, WEFT_SUM, 1, codes);
    static float floats[3 * LONGEST];
    static uint16_t out[3 * LONGEST];
    for (size_t code = 0; code < codes; code++)
        sample_set(&sample, 0, code, code);
    scalar_around_midpoints(type, floats);
    check_and_free(&sample);
    reduce_input_t wide = {floats, true};
    reduce_run_on(set, &(reduce_task_t){type, WEFT_SUM, out, false, &wide, 1, 3 * codes, 1});
    for (size_t i = 0; i < 3 * codes; i++)
        CHECK_THAT(reference_load(type, out, i) == scalar_round(type, floats[i]),
                   "type %d rounds %a wrongly", type, floats[i]);
}

/* The accumulator of an integer average holds the sum over the largest job. */
static void check_largest_average(weft_type_t type, uint64_t element)
{
    uint64_t sum = 0, out = 0;
    reduce_input_t inputs[2] = {{&element, false}};
    reduce_task_t task = {type, WEFT_AVG, &sum, true, inputs, 1, 1, 1};
    reduce_run_on(set, &task);
    inputs[0] = inputs[1] = (reduce_input_t){&sum, true};
    task.input_count = 2;
    for (int ranks = 1; ranks < WEFT_MAX_RANKS; ranks *= 2)
        reduce_run_on(set, &task);
    reduce_run_on(set, &(reduce_task_t){type, WEFT_AVG, &out, false, inputs, 1, 1, WEFT_MAX_RANKS});
    CHECK(out == element);
}

static const reduce_set_t *find_set(const char *name)
{
#ifdef __x86_64__
    const reduce_set_t *const sets[] = {&reduce_portable, &reduce_avx2, &reduce_avx512};
#else
    const reduce_set_t *const sets[] = {&reduce_portable, &reduce_neon};
#endif
    for (size_t i = 0; i < TEST_COUNT(sets); i++) {
        if (strcmp(sets[i]->name, name) == 0)
            return sets[i];
        if (sets[i] == reduce_best_set())
            break;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK_THAT(argc == 2, "usage: test-reduce portable|avx2|avx512|neon");
    set = find_set(argv[1]);
    if (!set) {
        printf("skipped: this processor has no %s\n", argv[1]);
        return SKIPPED;
    }
    CHECK(!reduce_supports(TEST_TYPES, WEFT_SUM) && !reduce_supports(WEFT_INT8, TEST_OPS));
    for (weft_type_t type = 0; type < TEST_TYPES; type++) {
        for (weft_op_t op = 0; op < TEST_OPS; op++) {
            bool valid =
                reference_is_float(type) ? op < WEFT_BAND : !(type == WEFT_BOOL && op == WEFT_AVG);
            CHECK(reduce_supports(type, op) == valid);
            if (valid) {
                check_pairs(type, op);
                check_lengths(type, op);
            }
        }
        if (reference_is_float(type) && scalar_bytes(type) < 4)
            check_conversions(type);
    }
    check_largest_average(WEFT_INT8, 0x80);
    check_largest_average(WEFT_UINT8, 0xff);
    check_largest_average(WEFT_INT16, 0x8000);
    check_largest_average(WEFT_INT32, 0x80000000);
    check_largest_average(WEFT_UINT32, 0xffffffff);
    return EXIT_SUCCESS;
}
