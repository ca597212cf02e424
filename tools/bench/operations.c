/* Each operation: how to call it, where its buffers lie, and what it must deliver. */
#include "bench.h"
#include "cli.h"

#include <string.h>

int call_partner(const call_t *call)
{
    return (call->root + call->ranks - 1) % call->ranks;
}

static weft_status_t run_pingpong(const call_t *call)
{
    size_t bytes = call_bytes(call);
    int partner = call_partner(call);
    weft_status_t status = WEFT_OK;
    if (call->rank == call->root) {
        status = weft_send(call->comm, call->send, bytes, partner, 0, call->opts);
        if (status == WEFT_OK)
            status = weft_recv(call->comm, call->recv, bytes, partner, 0, NULL, call->opts);
    } else if (call->rank == partner) {
        status = weft_recv(call->comm, call->recv, bytes, call->root, 0, NULL, call->opts);
        if (status == WEFT_OK)
            status = weft_send(call->comm, call->recv, bytes, call->root, 0, call->opts);
    }
    return status;
}

static weft_status_t run_allreduce(const call_t *call)
{
    return weft_allreduce(call->comm, call->send, call->recv, call->count, call->type, call->op,
                          call->opts);
}

static weft_status_t run_allgather(const call_t *call)
{
    return weft_allgather(call->comm, call->send, call->recv, call->count, call->type, call->opts);
}

static weft_status_t run_reduce_scatter(const call_t *call)
{
    return weft_reduce_scatter(call->comm, call->send, call->recv, call->count, call->type,
                               call->op, call->opts);
}

static weft_status_t run_alltoall(const call_t *call)
{
    return weft_alltoall(call->comm, call->send, call->recv, call->count, call->type, call->opts);
}

static weft_status_t run_broadcast(const call_t *call)
{
    return weft_broadcast(call->comm, call->recv, call->count, call->type, call->root, call->opts);
}

static weft_status_t run_reduce(const call_t *call)
{
    return weft_reduce(call->comm, call->send, call->recv, call->count, call->type, call->op,
                       call->root, call->opts);
}

static weft_status_t run_gather(const call_t *call)
{
    return weft_gather(call->comm, call->send, call->recv, call->count, call->type, call->root,
                       call->opts);
}

static weft_status_t run_scatter(const call_t *call)
{
    return weft_scatter(call->comm, call->send, call->recv, call->count, call->type, call->root,
                        call->opts);
}

static weft_status_t run_barrier(const call_t *call)
{
    return weft_barrier(call->comm, call->opts);
}

const operation_t *operation_at(int index)
{
    static const operation_t operations[] = {
        {"allreduce", run_allreduce, REDUCES, 2},
        {"allgather", run_allgather, RECEIVES_BLOCKS, 1},
        {"reduce_scatter", run_reduce_scatter, REDUCES | SENDS_BLOCKS, 1},
        {"alltoall", run_alltoall, SENDS_BLOCKS | RECEIVES_BLOCKS, 1},
        {"broadcast", run_broadcast, FROM_ROOT | ONE_BUFFER, 0},
        {"reduce", run_reduce, REDUCES | TO_ROOT, 0},
        {"gather", run_gather, RECEIVES_BLOCKS | TO_ROOT, 1},
        {"scatter", run_scatter, SENDS_BLOCKS | FROM_ROOT, 1},
        {"barrier", run_barrier, NO_DATA, 0},
        {"pingpong", run_pingpong, FROM_ROOT | ROUND_TRIP, 0},
        {"put", run_stream_of_one, FROM_ROOT | TO_PARTNER, 0, stream_puts},
        {"get", run_stream_of_one, FROM_ROOT | TO_PARTNER, 0, stream_gets},
        {"put_signal", run_signalled_round_trip, FROM_ROOT | ROUND_TRIP, 0, stream_signalled_puts},
        {"gin", run_signalled_round_trip, FROM_ROOT | ROUND_TRIP | THROUGH_RINGS, 0, stream_puts},
    };
    return (size_t)index < CLI_LENGTH(operations) ? &operations[index] : NULL;
}

static size_t blocks(const call_t *call, unsigned traits)
{
    return call_has(call, traits) ? (size_t)call->ranks : 1;
}

static size_t block_bytes(const call_t *call)
{
    return call->count * weft_type_size(call->type);
}

void call_set_size(call_t *call, size_t bytes)
{
    size_t count =
        bytes / weft_type_size(call->type) / blocks(call, SENDS_BLOCKS | RECEIVES_BLOCKS);
    call->count = call_has(call, NO_DATA) || bytes == 0 ? 0 : count ? count : 1;
}

size_t call_bytes(const call_t *call)
{
    return block_bytes(call) * blocks(call, SENDS_BLOCKS | RECEIVES_BLOCKS);
}

void call_place(call_t *call, char *input, char *output, bool in_place)
{
    call->send = input;
    call->recv = output;
    if (!in_place && !call_has(call, ONE_BUFFER))
        return;
    char *own_block = output + (size_t)call->rank * block_bytes(call);
    bool sends_blocks = call_has(call, SENDS_BLOCKS);
    bool receives_blocks = call_has(call, RECEIVES_BLOCKS);
    call->send = receives_blocks && !sends_blocks ? own_block : output;
    call->recv = sends_blocks && !receives_blocks ? own_block : output;
}

/* Where the host writes or reads what is in `buffer`. */
static char *on_host(const call_t *call, char *buffer)
{
    return call->gpu ? call->gpu->mirror : buffer;
}

static weft_status_t upload(const call_t *call, char *buffer, size_t bytes)
{
    return call->gpu ? gpu_copy(call->comm, buffer, call->gpu->mirror, bytes) : WEFT_OK;
}

weft_status_t call_prepare(const call_t *call)
{
    size_t output_bytes = block_bytes(call) * blocks(call, RECEIVES_BLOCKS);
    memset(on_host(call, call->recv), 0xff, output_bytes);
    TRY(upload(call, call->recv, output_bytes));
    /* A put is answered from the partner's own input, unless there is only one buffer. */
    bool answers = call->one_sided && call_has(call, ROUND_TRIP) && call->send != call->recv;
    if (call_has(call, FROM_ROOT) && call->rank != call->root && !answers)
        return WEFT_OK;
    pattern_t input;
    pattern_of_input(&input, call, answers ? call->root : call->rank);
    pattern_write(&input, on_host(call, call->send), call->count * blocks(call, SENDS_BLOCKS));
    return upload(call, call->send, block_bytes(call) * blocks(call, SENDS_BLOCKS));
}

static bool has_output(const call_t *call)
{
    if (call->rank == call->root)
        return !call_has(call, TO_PARTNER);
    return call_has(call, BETWEEN_TWO) ? call->rank == call_partner(call)
                                       : !call_has(call, TO_ROOT);
}

weft_status_t call_count_wrong(const call_t *call, uint64_t *wrong)
{
    if (!has_output(call))
        return WEFT_OK;
    char *output = on_host(call, call->recv);
    if (call->gpu)
        TRY(gpu_copy(call->comm, output, call->recv,
                     block_bytes(call) * blocks(call, RECEIVES_BLOCKS)));
    size_t first = call_has(call, SENDS_BLOCKS) ? (size_t)call->rank * call->count : 0;
    for (size_t block = 0; block < blocks(call, RECEIVES_BLOCKS); block++) {
        pattern_t expected;
        if (call_has(call, REDUCES))
            pattern_of_reduction(&expected, call);
        else
            pattern_of_input(&expected, call, call_has(call, FROM_ROOT) ? call->root : (int)block);
        *wrong +=
            pattern_count_wrong(&expected, first, output + block * block_bytes(call), call->count);
    }
    return WEFT_OK;
}
