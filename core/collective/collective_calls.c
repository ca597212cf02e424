/* The public collectives: each says how its buffers are laid out on this rank. */
#include "collective.h"

static side_t one(const void *buffer, size_t count)
{
    return (side_t){LAYOUT_ONE, buffer, count};
}

static side_t even(const void *buffer, size_t count)
{
    return (side_t){LAYOUT_EVEN, buffer, count};
}

static side_t uneven(const void *buffer, const size_t *counts, const size_t *offsets)
{
    return (side_t){LAYOUT_UNEVEN, buffer, 0, counts, offsets};
}

static side_t at_root(const weft_comm_t *comm, int root, side_t side)
{
    return comm && comm->group.rank == root ? side : (side_t){LAYOUT_UNUSED};
}

/* This rank's block of an uneven array. Missing counts are refused by the checks. */
static side_t own_block(const weft_comm_t *comm, const void *buffer, const size_t *counts)
{
    return one(buffer, comm && counts ? counts[comm->group.rank] : 0);
}

weft_status_t weft_barrier(weft_comm_t *comm, const weft_opts_t *opts)
{
    return collective_call(comm, &(invocation_t){WEFT_COLL_BARRIER, WEFT_UINT8}, opts);
}

weft_status_t weft_broadcast(weft_comm_t *comm, void *buf, size_t count, weft_type_t type, int root,
                             const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_BROADCAST,    type,           .rooted = true,
                         .root = root,           .count = count, .send = one(buf, count),
                         .recv = one(buf, count)};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_reduce(weft_comm_t *comm, const void *send, void *recv, size_t count,
                          weft_type_t type, weft_op_t op, int root, const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_REDUCE,
                         type,
                         op,
                         .rooted = true,
                         .root = root,
                         .count = count,
                         .send = one(send, count),
                         .recv = at_root(comm, root, one(recv, count))};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_allreduce(weft_comm_t *comm, const void *send, void *recv, size_t count,
                             weft_type_t type, weft_op_t op, const weft_opts_t *opts)
{
    invocation_t call = {
        WEFT_COLL_ALLREDUCE,     type, op, .count = count, .send = one(send, count),
        .recv = one(recv, count)};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_gather(weft_comm_t *comm, const void *send, void *recv, size_t count_per_rank,
                          weft_type_t type, int root, const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_GATHER,
                         type,
                         .rooted = true,
                         .root = root,
                         .count = count_per_rank,
                         .send = one(send, count_per_rank),
                         .recv = at_root(comm, root, even(recv, count_per_rank))};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_gatherv(weft_comm_t *comm, const void *send, size_t send_count, void *recv,
                           const size_t *recv_counts, const size_t *recv_offsets, weft_type_t type,
                           int root, const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_GATHERV,
                         type,
                         .rooted = true,
                         .root = root,
                         .send = one(send, send_count),
                         .recv = at_root(comm, root, uneven(recv, recv_counts, recv_offsets))};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_allgather(weft_comm_t *comm, const void *send, void *recv, size_t count_per_rank,
                             weft_type_t type, const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_ALLGATHER, type, .count = count_per_rank,
                         .send = one(send, count_per_rank), .recv = even(recv, count_per_rank)};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_allgatherv(weft_comm_t *comm, const void *send, void *recv,
                              const size_t *recv_counts, const size_t *recv_offsets,
                              weft_type_t type, const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_ALLGATHERV, type, .send = own_block(comm, send, recv_counts),
                         .recv = uneven(recv, recv_counts, recv_offsets)};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_scatter(weft_comm_t *comm, const void *send, void *recv, size_t count_per_rank,
                           weft_type_t type, int root, const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_SCATTER,
                         type,
                         .rooted = true,
                         .root = root,
                         .count = count_per_rank,
                         .send = at_root(comm, root, even(send, count_per_rank)),
                         .recv = one(recv, count_per_rank)};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_scatterv(weft_comm_t *comm, const void *send, const size_t *send_counts,
                            const size_t *send_offsets, void *recv, size_t recv_count,
                            weft_type_t type, int root, const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_SCATTERV,
                         type,
                         .rooted = true,
                         .root = root,
                         .send = at_root(comm, root, uneven(send, send_counts, send_offsets)),
                         .recv = one(recv, recv_count)};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_reduce_scatter(weft_comm_t *comm, const void *send, void *recv,
                                  size_t count_per_rank, weft_type_t type, weft_op_t op,
                                  const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_REDUCE_SCATTER,
                         type,
                         op,
                         .count = count_per_rank,
                         .send = even(send, count_per_rank),
                         .recv = one(recv, count_per_rank)};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_reduce_scatterv(weft_comm_t *comm, const void *send, const size_t *send_counts,
                                   const size_t *send_offsets, void *recv, weft_type_t type,
                                   weft_op_t op, const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_REDUCE_SCATTERV, type, op,
                         .send = uneven(send, send_counts, send_offsets),
                         .recv = own_block(comm, recv, send_counts)};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_alltoall(weft_comm_t *comm, const void *send, void *recv, size_t count_per_peer,
                            weft_type_t type, const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_ALLTOALL, type, .count = count_per_peer,
                         .send = even(send, count_per_peer), .recv = even(recv, count_per_peer)};
    return collective_call(comm, &call, opts);
}

weft_status_t weft_alltoallv(weft_comm_t *comm, const void *send, const size_t *send_counts,
                             const size_t *send_offsets, void *recv, const size_t *recv_counts,
                             const size_t *recv_offsets, weft_type_t type, const weft_opts_t *opts)
{
    invocation_t call = {WEFT_COLL_ALLTOALLV, type, .send = uneven(send, send_counts, send_offsets),
                         .recv = uneven(recv, recv_counts, recv_offsets)};
    return collective_call(comm, &call, opts);
}
