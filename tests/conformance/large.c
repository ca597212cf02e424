/* Counts that do not fit 31 or 32 bits, and sizes that do not fit 64. */
#include "calls.h"
#include "suite.h"

#include <sys/mman.h>

#define TWO_31 ((size_t)1 << 31)
#define TWO_32 ((size_t)1 << 32)

static void require_two_buffers(void)
{
    if (test_rank() == 0)
        test_require_memory(2 * TWO_32 + 1024 * MIB);
    test_barrier();
}

/* Each message lands one byte further on, so that no stale byte passes for a new one. */
void messages_around_2_31_and_2_32(weft_comm_t *comm)
{
    static const size_t sizes[] = {TWO_31 - 1, TWO_31 + 1, TWO_32 - 1, TWO_32 + 1};
    const size_t room = TWO_32 + 4 * MIB;
    require_two_buffers();
    uint8_t *buffer = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    madvise(buffer, room, MADV_HUGEPAGE);
    if (test_rank() == 0)
        test_fill(buffer, room, 1);
    for (size_t i = 0; i < TEST_COUNT(sizes); i++) {
        size_t received = 0, bytes = sizes[i];
        test_context("%zu bytes", bytes);
        if (test_rank() == 0) {
            CHECK_OK(weft_send(comm, buffer, bytes, 1, 0, NULL));
            continue;
        }
        uint8_t *place = buffer + i;
        place[bytes] = 0x77;
        CHECK_OK(weft_recv(comm, place, bytes + 1, 0, 0, &received, NULL));
        CHECK_EQUAL(received, bytes);
        CHECK_FILLED(place, bytes, 1);
        CHECK_EQUAL(place[bytes], 0x77);
    }
    munmap(buffer, room);
}

/* In place, so that no rank needs much over 4 GiB. Blocks of 2^31 put offsets past 2^32. */
void collectives_around_2_31_and_2_32(weft_comm_t *comm)
{
    static const test_call_t calls[] = {
        {WEFT_COLL_ALLREDUCE, TWO_32 + 3, WEFT_UINT8},
        {WEFT_COLL_BROADCAST, TWO_32 - 1, WEFT_UINT8, .root = 1},
        {WEFT_COLL_ALLTOALL, TWO_31 + 1, WEFT_UINT8},
        {WEFT_COLL_REDUCE, TWO_31 - 1, WEFT_INT16, WEFT_MAX},
    };
    require_two_buffers();
    for (size_t i = 0; i < TEST_COUNT(calls); i++) {
        test_call_t call = calls[i];
        call.in_place = TEST_EVERYBODY;
        CHECK_CALL(comm, &call);
    }
}

void overflowing_sizes_are_refused(weft_comm_t *comm)
{
    int64_t input[2] = {0}, output[2] = {0};
    const weft_opts_t opts = WEFT_OPTS(.timeout = 5);
    for (weft_collective_t kind = WEFT_COLL_BROADCAST; kind < TEST_COLLECTIVES; kind++) {
        /* In bytes these wrap to 8: one block by itself, and two blocks together. */
        const collective_shape_t *shape = &collective_shapes[kind];
        for (size_t blocks = 1; blocks <= 1U + (shape->send.per_rank || shape->recv.per_rank);
             blocks++) {
            size_t count = (SIZE_MAX / 8 + 1) / blocks + 1, counts[] = {count, count};
            test_context("%s of %zu", shape->name, count);
            test_call_t call = {kind, count, WEFT_INT64, .root = test_rank()};
            CHECK_STATUS(call_collective(comm, &call, &(call_side_t){input, count, counts},
                                         &(call_side_t){output, count, counts}, &opts),
                         WEFT_ERR_INVALID);
        }
    }
    test_context("offsets and messages");
    const size_t ones[] = {1, 1}, far[] = {0, SIZE_MAX / 8 + 2}, last[] = {0, SIZE_MAX};
    CHECK_STATUS(weft_allgatherv(comm, input, output, ones, far, WEFT_INT64, &opts),
                 WEFT_ERR_INVALID);
    CHECK_STATUS(weft_alltoallv(comm, input, ones, last, output, ones, NULL, WEFT_INT8, &opts),
                 WEFT_ERR_INVALID);
    CHECK_STATUS(weft_send(comm, input, SIZE_MAX, 1 - test_rank(), 0, &opts), WEFT_ERR_INVALID);
    CHECK_OK(sum_floats(comm, 8, 0));
}
