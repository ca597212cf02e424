#include "traffic.h"

#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

#define MAX_BYTES ((5 << 20) + 3)

static void pass_one(weft_comm_t *comm, char *out, char *in, size_t bytes)
{
    static uint64_t round;
    int rank = weft_comm_rank(comm), ranks = weft_comm_size(comm);
    int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    weft_request_t *send = NULL;
    size_t received = 0;
    round += (uint64_t)ranks;
    test_context("passing %zu bytes", bytes);
    test_fill(out, bytes, round + (uint64_t)rank);
    CHECK_OK(weft_send(comm, out, bytes, next, 0, &WEFT_OPTS(.request = &send)));
    CHECK_OK(weft_recv(comm, in, bytes, previous, 0, &received, NULL));
    CHECK_OK(weft_wait(send));
    CHECK_EQUAL(received, bytes);
    CHECK_FILLED(in, bytes, round + (uint64_t)previous);
}

void pass_messages(weft_comm_t *comm)
{
    static const size_t sizes[] = {8, 41, 4096, 20000, 100001, MAX_BYTES};
    char *out = test_malloc(MAX_BYTES), *in = test_malloc(MAX_BYTES);
    void *shared = NULL;
    CHECK_OK(weft_mem_alloc(comm, MAX_BYTES, NULL, &shared));
    for (size_t i = 0; i < TEST_COUNT(sizes); i++) {
        pass_one(comm, out, in, sizes[i]);
        pass_one(comm, shared, in, sizes[i]);
    }
    CHECK_OK(weft_mem_free(comm, shared));
    free(out);
    free(in);
}

void check_net(weft_comm_t *comm, const char *name)
{
    for (int peer = 0; peer < weft_comm_size(comm); peer++)
        if (peer != weft_comm_rank(comm))
            CHECK_CONTAINS(weft_comm_net(comm, peer), name);
}

void use_shm(weft_comm_t *comm)
{
    enum {
        COUNT = 600000
    };
    pass_messages(comm);
    check_net(comm, "shm");

    int ranks = weft_comm_size(comm);
    int32_t *values = test_malloc(COUNT * sizeof(*values));
    for (int i = 0; i < COUNT; i++)
        values[i] = i + weft_comm_rank(comm);
    CHECK_OK(weft_allreduce(comm, values, values, COUNT, WEFT_INT32, WEFT_SUM, NULL));
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(values[i], ranks * i + ranks * (ranks - 1) / 2);
    free(values);
}

void crowd_ranks(void)
{
    cpu_set_t one;
    int core = sched_getcpu();
    CHECK(core >= 0);
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    CHECK(sched_setaffinity(0, sizeof(one), &one) == 0);
}

void deny_system_call(int number, uint32_t action)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter || seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1) ||
        seccomp_rule_add(filter, action, number, 0) || seccomp_load(filter))
        test_skip("cannot install a seccomp filter");
    seccomp_release(filter);
}
