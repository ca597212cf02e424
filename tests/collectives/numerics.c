/* What weft.h promises about floats. Results that matter most are spelt out here, not computed. */
#include "cases.h"
#include "reference.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One rank holds `odd` and all others `usual`. Which rank it is changes from element to element. */
typedef struct example {
    weft_op_t op;
    double odd, usual, result;
} example_t;

void reference_knows_the_formats(void)
{
    static const struct {
        weft_type_t type;
        double value;
        uint64_t bits;
    } known[] = {
        {WEFT_FLOAT16, 1, 0x3c00},           {WEFT_FLOAT16, 65504, 0x7bff},
        {WEFT_FLOAT16, 0x1p-24, 0x0001},     {WEFT_FLOAT16, -INFINITY, 0xfc00},
        {WEFT_BFLOAT16, -2, 0xc000},         {WEFT_BFLOAT16, 260, 0x4382},
        {WEFT_FLOAT32, 0.15625, 0x3e200000}, {WEFT_FLOAT64, -0.1, 0xbfb999999999999a},
        {WEFT_FLOAT8_E4M3, 448, 0x7e},       {WEFT_FLOAT8_E4M3, 0x1p-9, 0x01},
        {WEFT_FLOAT8_E5M2, 57344, 0x7b},     {WEFT_FLOAT8_E5M2, -0.0, 0x80},
    };
    for (size_t i = 0; i < TEST_COUNT(known); i++) {
        CHECK_EQUAL(reference_encode(known[i].type, known[i].value), known[i].bits);
        CHECK(reference_decode(known[i].type, known[i].bits) == known[i].value);
    }
    CHECK_EQUAL(reference_encode(WEFT_BFLOAT16, 257), 0x4380);
    CHECK_EQUAL(reference_encode(WEFT_BFLOAT16, 259), 0x4382);
    CHECK_EQUAL(reference_encode(WEFT_FLOAT16, 65520), 0x7c00);
    CHECK(isnan(reference_decode(WEFT_FLOAT8_E4M3, reference_encode(WEFT_FLOAT8_E4M3, 512))));
}

/* Leaves rank 0's copy in `spare`. */
static void check_equal_on_all_ranks(weft_comm_t *comm, const void *own, void *spare, size_t bytes)
{
    memcpy(spare, own, bytes);
    CHECK_OK(weft_broadcast(comm, spare, bytes, WEFT_UINT8, 0, NULL));
    CHECK_THAT(!memcmp(own, spare, bytes), "the result has other bits than on rank 0");
}

static void check_elements(const char *collective, weft_type_t type, const example_t *example,
                           const void *got, size_t count)
{
    uint64_t wanted = reference_encode(type, example->result);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = reference_load(type, got, i);
        CHECK_THAT(!!reference_compare(type, &bits, &wanted, 1),
                   "%s %s of %g beside %g in %s: element %zu of %zu is %g (0x%" PRIx64 "), not %g",
                   collective, weft_op_name(example->op), example->odd, example->usual,
                   weft_type_name(type), i, count, reference_decode(type, bits), bits,
                   example->result);
    }
}

static void check_example(weft_comm_t *comm, weft_type_t type, const example_t *example,
                          size_t count_per_rank)
{
    size_t ranks = (size_t)test_ranks(), count = count_per_rank * ranks;
    size_t bytes = count * weft_type_size(type);
    void *input = test_malloc(bytes), *output = test_malloc(bytes);
    uint64_t odd = reference_encode(type, example->odd);
    uint64_t usual = reference_encode(type, example->usual);
    /* NaNs that differ by rank must still give one result. */
    if (isnan(example->usual) && weft_type_size(type) > 1)
        usual -= (uint64_t)test_rank();
    for (size_t i = 0; i < count; i++)
        reference_store(type, input, i, i % ranks == (size_t)test_rank() ? odd : usual);

    CHECK_OK(weft_reduce_scatter(comm, input, output, count_per_rank, type, example->op, NULL));
    check_elements("reduce_scatter", type, example, output, count_per_rank);
    CHECK_OK(weft_reduce(comm, input, output, count, type, example->op, 1, NULL));
    check_elements("reduce", type, example, output, test_rank() == 1 ? count : 0);
    CHECK_OK(weft_allreduce(comm, input, output, count, type, example->op, NULL));
    check_elements("allreduce", type, example, output, count);
    check_equal_on_all_ranks(comm, output, input, bytes);
    free(input);
    free(output);
}

static const example_t special_examples[] = {
    {WEFT_MIN, NAN, 1, NAN},
    {WEFT_MAX, NAN, 1, NAN},
    {WEFT_MAX, -NAN, NAN, NAN},
    {WEFT_MIN, -0.0, 0.0, -0.0},
    {WEFT_MAX, 0.0, -0.0, 0.0},
    {WEFT_SUM, -0.0, -0.0, -0.0},
    {WEFT_SUM, 0.0, -0.0, 0.0},
    {WEFT_SUM, 1, NAN, NAN},
    {WEFT_MIN, NAN, -INFINITY, NAN},
    {WEFT_MAX, INFINITY, 1, INFINITY},
    {WEFT_MIN, -INFINITY, 1, -INFINITY},
    {WEFT_SUM, INFINITY, -INFINITY, NAN},
    {WEFT_PROD, INFINITY, 0, NAN},
    {WEFT_AVG, -INFINITY, 1, -INFINITY},
};

void check_special_values(weft_comm_t *comm, size_t count)
{
    for (size_t i = 0; i < TEST_COUNT(special_examples); i++)
        check_example(comm, i % 2 ? WEFT_FLOAT32 : WEFT_BFLOAT16, &special_examples[i], count);
}

/* Floats whose sum depends on the order. Any order will do, if all ranks use the same. */
void check_same_bits(weft_comm_t *comm, size_t count)
{
    float *input = test_malloc(count * sizeof(float)), *output = test_malloc(count * sizeof(float));
    reference_input(&(test_call_t){.type = WEFT_FLOAT32, .values = TEST_VALUES_ROUGH}, test_rank(),
                    0, input, count);
    CHECK_OK(weft_allreduce(comm, input, output, count, WEFT_FLOAT32, WEFT_SUM, NULL));
    check_equal_on_all_ranks(comm, output, input, count * sizeof(float));
    free(input);
    free(output);
}

static void reduce_special_values(weft_comm_t *comm)
{
    for (weft_type_t type = WEFT_FLOAT16; type < TEST_TYPES; type++) {
        for (size_t i = 0; i < TEST_COUNT(special_examples); i++) {
            const example_t *example = &special_examples[i];
            if (type != WEFT_FLOAT8_E4M3 || (!isinf(example->odd) && !isinf(example->usual)))
                check_example(comm, type, example, 19);
        }
    }
    check_special_values(comm, 2003);
    check_same_bits(comm, 7);
    check_same_bits(comm, 50021);
}

void nan_and_signed_zeros(void)
{
    run_everywhere(reduce_special_values, "");
}

/* A trial's vector repeats, so it lies alone in the short calls and at many places in the long. */
static void reduce_one_vector(weft_comm_t *comm)
{
    static const weft_type_t types[] = {WEFT_FLOAT32, WEFT_FLOAT64, WEFT_BFLOAT16};
    static const size_t counts[] = {1, 509, 9001, 150001};
    for (weft_collective_t collective = 0; collective < TEST_COLLECTIVES; collective++)
        for (size_t t = 0; test_collective_reduces(collective) && t < TEST_COUNT(types); t++)
            for (size_t c = 0; c < TEST_COUNT(counts); c++)
                CHECK_CALL(comm, &(test_call_t){collective, counts[c], types[t], .root = 1,
                                                .values = TEST_VALUES_ROUGH});
}

void order_does_not_depend_on_size(void)
{
    run_everywhere(reduce_one_vector, "WEFT_REPRODUCIBLE=1");
    run_on_hosts("aaaaa", reduce_one_vector, "WEFT_REPRODUCIBLE=1 WEFT_COLL=p2p");
    run_on_hosts("aabbc", reduce_one_vector, "WEFT_REPRODUCIBLE=1 WEFT_NARROW_PARTIALS=1");
}

/* For 9 ranks. Each small term is lost if it is added to the large one in the type itself. */
static void reduce_small_beside_large(weft_comm_t *comm)
{
    for (size_t count = 9; count < 20000; count *= 1001) {
        check_example(comm, WEFT_BFLOAT16, &(example_t){WEFT_SUM, 256, 0.25, 258}, count);
        check_example(comm, WEFT_FLOAT16, &(example_t){WEFT_SUM, 2048, 0.25, 2050}, count);
        check_example(comm, WEFT_FLOAT8_E4M3, &(example_t){WEFT_SUM, 16, 0.25, 18}, count);
        check_example(comm, WEFT_FLOAT8_E5M2, &(example_t){WEFT_SUM, 8, 0.25, 10}, count);
        check_example(comm, WEFT_FLOAT16, &(example_t){WEFT_AVG, 65504, 65504, 65504}, count);
        check_example(comm, WEFT_FLOAT16, &(example_t){WEFT_AVG, 0x1p-24, 0x1p-24, 0x1p-24}, count);
        check_example(comm, WEFT_FLOAT8_E4M3, &(example_t){WEFT_AVG, 448, 448, 448}, count);
        check_example(comm, WEFT_FLOAT8_E4M3, &(example_t){WEFT_SUM, 448, 8, NAN}, count);
    }
}

void half_precision_rounds_once(void)
{
    run_on_hosts("aaaaaaaaa", reduce_small_beside_large, "");
    run_on_hosts("aaaaaaaaa", reduce_small_beside_large, "WEFT_NET=socket");
    run_on_hosts("aaabbbccc", reduce_small_beside_large, "WEFT_ALGORITHM=hier/*");
    run_on_hosts("abcabcaab", reduce_small_beside_large, "WEFT_ALGORITHM=hier/*");
}

static uint64_t *bytes_sent; /* by rank, shared with the supervisor */

static void reduce_tiny_values(weft_comm_t *comm)
{
    static const weft_type_t types[] = {WEFT_BFLOAT16, WEFT_FLOAT16, WEFT_FLOAT8_E5M2};
    for (weft_collective_t collective = 0; collective < TEST_COLLECTIVES; collective++)
        for (size_t t = 0; test_collective_reduces(collective) && t < TEST_COUNT(types); t++)
            for (size_t count = 3; count < 100000; count *= 20011)
                CHECK_CALL(comm, &(test_call_t){collective, count, types[t], WEFT_SUM, .seed = t,
                                                .values = TEST_VALUES_TINY, .in_place = TEST_SOME});
    bytes_sent[test_rank()] = 0;
    for (int peer = 0; peer < test_ranks(); peer++) {
        weft_peer_stats_t stats = {.size = sizeof stats};
        CHECK_OK(weft_comm_peer_stats(comm, peer, &stats));
        bytes_sent[test_rank()] += stats.bytes_sent;
    }

    uint16_t input[1001], output[TEST_COUNT(input)];
    reference_input(&(test_call_t){.type = WEFT_BFLOAT16, .values = TEST_VALUES_ROUGH}, test_rank(),
                    0, input, TEST_COUNT(input));
    CHECK_OK(weft_allreduce(comm, input, output, TEST_COUNT(input), WEFT_BFLOAT16, WEFT_SUM, NULL));
    check_equal_on_all_ranks(comm, output, input, sizeof output);
}

static uint64_t traffic(const char *hosts, const char *settings)
{
    uint64_t total = 0;
    bytes_sent = test_shared(strlen(hosts) * sizeof *bytes_sent);
    run_on_hosts(hosts, reduce_tiny_values, settings);
    for (size_t rank = 0; hosts[rank]; rank++)
        total += bytes_sent[rank];
    return total;
}

void narrow_partials_send_less(void)
{
    uint64_t wide = traffic("abcde", "WEFT_ALGORITHM=ring");
    CHECK(traffic("abcde", "WEFT_ALGORITHM=ring WEFT_NARROW_PARTIALS=1") < wide * 9 / 10);
    wide = traffic("aabbcc", "WEFT_ALGORITHM=hier/*");
    CHECK(traffic("aabbcc", "WEFT_ALGORITHM=hier/* WEFT_NARROW_PARTIALS=1") < wide * 9 / 10);
    run_on_hosts("aaaaa", reduce_tiny_values, "WEFT_NARROW_PARTIALS=1");
}
