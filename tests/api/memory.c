/* weft_mem_alloc and weft_mem_free. */
#include "cases.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static uint8_t *allocate(weft_comm_t *comm, size_t bytes)
{
    void *memory = NULL;
    CHECK_OK(weft_mem_alloc(comm, bytes, NULL, &memory));
    CHECK(memory);
    return memory;
}

/* Blocks come and go at random, so that new ones get what old ones have used. */
void memory_is_aligned_and_zeroed(weft_comm_t *comm)
{
    struct {
        uint8_t *memory;
        size_t bytes;
    } blocks[24] = {0};
    uint64_t state = (uint64_t)test_rank();
    for (int round = 0; round < 300; round++) {
        size_t i = test_random(&state) % TEST_COUNT(blocks);
        CHECK_FILLED(blocks[i].memory, blocks[i].bytes, i);
        CHECK_OK(weft_mem_free(comm, blocks[i].memory));
        size_t most = (size_t)1 << test_random(&state) % 20;
        size_t least = round % 16 ? 1 : 2 * MIB; /* from which blocks get huge pages */
        size_t bytes = blocks[i].bytes = least + test_random(&state) % most;
        uint8_t *memory = blocks[i].memory = allocate(comm, bytes);
        CHECK((uintptr_t)memory % (uintptr_t)getpagesize() == 0);
        CHECK(memory[0] == 0 && !memcmp(memory, memory + 1, bytes - 1));
        test_fill(memory, bytes, i);
    }
}

void bad_memory_arguments(weft_comm_t *comm)
{
    void *memory = comm;
    CHECK_STATUS(weft_mem_alloc(NULL, 1, NULL, &memory), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_mem_alloc(comm, 1, NULL, NULL), WEFT_ERR_INVALID);
    /* One wraps when it is rounded up to pages; the other could only end in SIGBUS or a kill. */
    const size_t impossible[] = {SIZE_MAX, (size_t)1 << 45};
    for (size_t i = 0; i < TEST_COUNT(impossible); i++) {
        weft_status_t status = weft_mem_alloc(comm, impossible[i], NULL, &memory);
        CHECK_THAT(status == WEFT_ERR_NO_MEMORY || status == WEFT_ERR_INVALID, "%zu bytes gave %s",
                   impossible[i], weft_status_name(status));
    }
    CHECK(memory == comm);
    CHECK_OK(weft_mem_alloc(comm, 0, NULL, &memory));
    CHECK(!memory);

    uint8_t *block = allocate(comm, MIB);
    CHECK_STATUS(weft_mem_free(NULL, block), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_mem_free(comm, block + getpagesize()), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_mem_free(comm, &memory), WEFT_ERR_INVALID);
    CHECK_OK(weft_mem_free(comm, block));
    CHECK_STATUS(weft_mem_free(comm, block), WEFT_ERR_INVALID);
    CHECK_OK(weft_barrier(comm, NULL));
}

void memory_serves_the_whole_family(void)
{
    const size_t count = 100000;
    weft_comm_t *comm = test_init(), *sub = NULL;
    int32_t *numbers = (int32_t *)allocate(comm, count * sizeof *numbers);
    CHECK_OK(weft_comm_split(comm, 0, -test_rank(), &sub));
    CHECK_OK(weft_comm_destroy(comm));
    for (size_t i = 0; i < count; i++)
        numbers[i] = (int32_t)i + test_rank();
    CHECK_OK(weft_allreduce(sub, numbers, numbers, count, WEFT_INT32, WEFT_SUM, NULL));
    for (size_t i = 0; i < count; i++)
        CHECK_EQUAL(numbers[i], 3 * i + 3);
    CHECK_OK(weft_mem_free(sub, numbers));
    CHECK_OK(weft_comm_destroy(sub));
}

void memory_is_shared_with_a_child(weft_comm_t *comm)
{
    uint8_t *memory = allocate(comm, MIB);
    pid_t child = fork();
    if (child == 0) {
        test_fill(memory, MIB, 1);
        _exit(0);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK_FILLED(memory, MIB, 1);
}

/* A peer that has read the memory must let go of it too. */
void freed_memory_is_given_back(weft_comm_t *comm)
{
    size_t before = test_resident_bytes();
    for (size_t round = 0; round < 16; round++)
        CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, (8 + round) * MIB, WEFT_UINT8,
                                        .in_place = TEST_EVERYBODY, .weft_memory = TEST_EVERYBODY});
    CHECK_OK(weft_barrier(comm, NULL));
    size_t after = test_resident_bytes();
    CHECK_THAT(after < before + 32 * MIB, "%zu MiB are still resident", (after - before) / MIB);
}
