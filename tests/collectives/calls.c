#include "calls.h"
#include "reference.h"

const collective_shape_t collective_shapes[TEST_COLLECTIVES] = {
    [WEFT_COLL_BARRIER] = {"barrier"},
    [WEFT_COLL_BROADCAST] = {"broadcast", .send.root_only = true},
    [WEFT_COLL_REDUCE] = {"reduce", .recv.root_only = true, .reduces = true},
    [WEFT_COLL_ALLREDUCE] = {"allreduce", .reduces = true},
    [WEFT_COLL_GATHER] = {"gather", .recv = {true, true}},
    [WEFT_COLL_GATHERV] = {"gatherv", .recv = {true, true}, .varied = true},
    [WEFT_COLL_SCATTER] = {"scatter", .send = {true, true}},
    [WEFT_COLL_SCATTERV] = {"scatterv", .send = {true, true}, .varied = true},
    [WEFT_COLL_ALLGATHER] = {"allgather", .recv = {true}},
    [WEFT_COLL_ALLGATHERV] = {"allgatherv", .recv = {true}, .varied = true},
    [WEFT_COLL_REDUCE_SCATTER] = {"reduce_scatter", .send = {true}, .reduces = true},
    [WEFT_COLL_REDUCE_SCATTERV] = {"reduce_scatterv", .send = {true}, .reduces = true,
                                   .varied = true},
    [WEFT_COLL_ALLTOALL] = {"alltoall", .send = {true}, .recv = {true}},
    [WEFT_COLL_ALLTOALLV] = {"alltoallv", .send = {true}, .recv = {true}, .varied = true},
};

const char *test_collective_name(weft_collective_t collective)
{
    return collective_shapes[collective].name;
}

bool test_collective_reduces(weft_collective_t collective)
{
    return collective_shapes[collective].reduces;
}

bool test_op_is_valid(weft_type_t type, weft_op_t op)
{
    return reference_is_float(type) ? op < WEFT_BAND : type != WEFT_BOOL || op != WEFT_AVG;
}

weft_record_t test_last_record(const weft_comm_t *comm)
{
    weft_record_t record = {.size = sizeof record};
    CHECK_OK(weft_comm_history(comm, 0, &record));
    return record;
}

/* Often a power of two or next to one, where algorithms and protocols change. */
static size_t random_count(uint64_t *state, size_t most)
{
    int bits = 0;
    while (most >> bits)
        bits++;
    size_t power = (size_t)1 << test_random(state) % (uint64_t)(bits + 1);
    size_t count = test_random(state) % 2 ? power + test_random(state) % 3 - 1
                                          : power / 2 + test_random(state) % (power - power / 2);
    return count < most ? count : most;
}

test_call_t test_call_random(uint64_t *state, int ranks, size_t max_bytes)
{
    test_call_t call = {.seed = test_random(state)};
    call.collective = test_random(state) % TEST_COLLECTIVES;
    call.type = test_random(state) % TEST_TYPES;
    do
        call.op = test_random(state) % TEST_OPS;
    while (!test_op_is_valid(call.type, call.op));
    call.root = (int)(test_random(state) % (uint64_t)ranks);
    call.count = random_count(state, max_bytes / weft_type_size(call.type));
    call.values = test_random(state) % 4 ? TEST_VALUES_EXACT : TEST_VALUES_SPECIAL;
    call.sparse = test_random(state) % 3 == 0;
    test_who_t *choices[] = {&call.in_place, &call.nonblocking, &call.weft_memory, &call.unaligned,
                             &call.scattered};
    for (size_t i = 0; i < TEST_COUNT(choices); i++)
        *choices[i] = test_random(state) % (TEST_SOME + 1);
    return call;
}

weft_status_t call_collective(weft_comm_t *comm, const test_call_t *call, const call_side_t *send,
                              const call_side_t *recv, const weft_opts_t *opts)
{
    void *in = send->buffer, *out = recv->buffer;
    size_t count = call->count;
    weft_type_t type = call->type;
    switch (call->collective) {
    case WEFT_COLL_BARRIER:
        return weft_barrier(comm, opts);
    case WEFT_COLL_BROADCAST:
        return weft_broadcast(comm, out, count, type, call->root, opts);
    case WEFT_COLL_REDUCE:
        return weft_reduce(comm, in, out, count, type, call->op, call->root, opts);
    case WEFT_COLL_ALLREDUCE:
        return weft_allreduce(comm, in, out, count, type, call->op, opts);
    case WEFT_COLL_GATHER:
        return weft_gather(comm, in, out, count, type, call->root, opts);
    case WEFT_COLL_GATHERV:
        return weft_gatherv(comm, in, send->count, out, recv->counts, recv->offsets, type,
                            call->root, opts);
    case WEFT_COLL_SCATTER:
        return weft_scatter(comm, in, out, count, type, call->root, opts);
    case WEFT_COLL_SCATTERV:
        return weft_scatterv(comm, in, send->counts, send->offsets, out, recv->count, type,
                             call->root, opts);
    case WEFT_COLL_ALLGATHER:
        return weft_allgather(comm, in, out, count, type, opts);
    case WEFT_COLL_ALLGATHERV:
        return weft_allgatherv(comm, in, out, recv->counts, recv->offsets, type, opts);
    case WEFT_COLL_REDUCE_SCATTER:
        return weft_reduce_scatter(comm, in, out, count, type, call->op, opts);
    case WEFT_COLL_REDUCE_SCATTERV:
        return weft_reduce_scatterv(comm, in, send->counts, send->offsets, out, type, call->op,
                                    opts);
    case WEFT_COLL_ALLTOALL:
        return weft_alltoall(comm, in, out, count, type, opts);
    case WEFT_COLL_ALLTOALLV:
        return weft_alltoallv(comm, in, send->counts, send->offsets, out, recv->counts,
                              recv->offsets, type, opts);
    }
    FAIL("there is no collective %d", call->collective);
}
