/* Inputs and outputs that share memory. */
#include "calls.h"
#include "cases.h"

#define RANKS 3
#define BLOCK 8

static void run_in_place(weft_comm_t *comm)
{
    uint64_t seed = 0;
    for (weft_collective_t collective = WEFT_COLL_REDUCE; collective < TEST_COLLECTIVES;
         collective++)
        for (test_who_t who = TEST_EVERYBODY; who <= TEST_SOME; who++)
            for (size_t count = 5; count < 50000; count *= 97, seed++)
                CHECK_CALL(comm, &(test_call_t){collective, count, WEFT_FLOAT32, .seed = seed,
                                                .root = (int)seed % test_ranks(), .in_place = who,
                                                .scattered = TEST_SOME});
}

void in_place_layouts(void)
{
    run_everywhere(run_in_place, "");
}

/* Where the output begins, in bytes from the input, when the call is in place. */
static ptrdiff_t in_place_distance(const collective_shape_t *shape)
{
    return (shape->send.per_rank - shape->recv.per_rank) * test_rank() * BLOCK *
           (ptrdiff_t)sizeof(int32_t);
}

/* Each rank is its own root and does not wait for the others, since a refused call does nothing. */
static void refuse_overlaps(weft_comm_t *comm, weft_collective_t collective)
{
    const collective_shape_t *shape = &collective_shapes[collective];
    const ptrdiff_t block = BLOCK * sizeof(int32_t);
    uint8_t memory[sizeof(int32_t) * 3 * RANKS * BLOCK], *input = memory + sizeof memory / 3;
    size_t counts[RANKS] = {BLOCK, BLOCK, BLOCK};
    ptrdiff_t lowest = 1 - (shape->recv.per_rank ? RANKS : 1) * block;
    ptrdiff_t highest = (shape->send.per_rank ? RANKS : 1) * block - 1;
    test_fill(memory, sizeof memory, collective);
    for (ptrdiff_t distance = lowest; distance <= highest; distance++) {
        if (distance == in_place_distance(shape))
            continue;
        test_context("%s with the output %td bytes after the input", shape->name, distance);
        test_call_t call = {collective, BLOCK, WEFT_INT32, .root = test_rank()};
        CHECK_ERROR(call_collective(comm, &call, &(call_side_t){input, BLOCK, counts},
                                    &(call_side_t){input + distance, BLOCK, counts},
                                    &WEFT_OPTS(.timeout = 5)),
                    WEFT_ERR_INVALID, "overlap");
    }
    CHECK_FILLED(memory, sizeof memory, collective);
}

void other_overlap_is_refused(weft_comm_t *comm)
{
    for (weft_collective_t collective = WEFT_COLL_REDUCE; collective < TEST_COLLECTIVES;
         collective++)
        refuse_overlaps(comm, collective);

    int32_t data[8] = {0};
    const size_t ones[RANKS] = {1, 1, 1}, more[RANKS] = {2, 1, 1}, packed[RANKS] = {0, 1, 2};
    const size_t reversed[RANKS] = {2, 1, 0};
    test_context("alltoallv in one buffer with two layouts");
    CHECK_STATUS(weft_alltoallv(comm, data, ones, packed, data, ones, reversed, WEFT_INT32, NULL),
                 WEFT_ERR_INVALID);
    CHECK_STATUS(weft_alltoallv(comm, data, ones, NULL, data, more, NULL, WEFT_INT32, NULL),
                 WEFT_ERR_INVALID);

    CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, BLOCK, WEFT_INT32});
    CHECK_EQUAL(test_last_record(comm).sequence, 1);
}

void interleaved_blocks_do_not_overlap(weft_comm_t *comm)
{
    int32_t data[RANKS][2];
    const size_t ones[RANKS] = {1, 1, 1}, even[RANKS] = {0, 2, 4}, odd[RANKS] = {1, 3, 5};
    for (int peer = 0; peer < RANKS; peer++)
        data[peer][0] = 10 * test_rank() + peer;
    CHECK_OK(weft_alltoallv(comm, data, ones, even, data, ones, odd, WEFT_INT32, NULL));
    for (int peer = 0; peer < RANKS; peer++) {
        CHECK_EQUAL(data[peer][0], 10 * test_rank() + peer);
        CHECK_EQUAL(data[peer][1], 10 * peer + test_rank());
    }

    int32_t neighbours[2] = {test_rank(), -1};
    CHECK_OK(weft_allreduce(comm, neighbours, neighbours + 1, 1, WEFT_INT32, WEFT_SUM, NULL));
    CHECK_EQUAL(neighbours[1], 0 + 1 + 2);
}
