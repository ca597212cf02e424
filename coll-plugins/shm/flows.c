#include "flows.h"

/* Slices start on cache lines of their own, if the buffer does. */
#define SLICE_UNIT 64

const pattern_t patterns[] = {
    [WEFT_COLL_BARRIER] = {0},
    [WEFT_COLL_BROADCAST] = {.from_root = true},
    [WEFT_COLL_REDUCE] = {.to_root = true, .folds = true},
    [WEFT_COLL_ALLREDUCE] = {.folds = true},
    [WEFT_COLL_GATHER] = {.to_root = true},
    [WEFT_COLL_GATHERV] = {.to_root = true, .varied = true, .unsized = true},
    [WEFT_COLL_SCATTER] = {.from_root = true, .personal = true},
    [WEFT_COLL_SCATTERV] = {.from_root = true, .personal = true, .varied = true, .unsized = true},
    [WEFT_COLL_ALLGATHER] = {0},
    [WEFT_COLL_ALLGATHERV] = {.varied = true},
    [WEFT_COLL_REDUCE_SCATTER] = {.personal = true, .folds = true},
    [WEFT_COLL_REDUCE_SCATTERV] = {.personal = true, .folds = true, .varied = true},
    [WEFT_COLL_ALLTOALL] = {.personal = true},
    [WEFT_COLL_ALLTOALLV] = {.personal = true, .varied = true, .unsized = true},
};

static blocks_t one_block(const void *base, size_t bytes)
{
    return (blocks_t){.base = (char *)base, .bytes = bytes, .total = bytes};
}

static blocks_t even_blocks(const void *base, size_t bytes, size_t total)
{
    return (blocks_t){.base = (char *)base, .stride = bytes, .bytes = bytes, .total = total};
}

/* Gives the sides of a v-form their lengths. */
static void vary(flows_t *flows, const weft_coll_call_t *call, int rank, int ranks)
{
    flow_t *flow = &flows->flow[0];
    const size_t *known = call->send_counts ? call->send_counts : call->recv_counts;
    size_t own = (flow->unsized || !known ? call->own_count : known[rank]) * flows->element_bytes;
    flow->send = one_block(call->send, own);
    flow->send.counts = call->send_counts;
    flow->send.offsets = call->send_offsets;
    flow->recv = one_block(call->recv, own);
    flow->recv.counts = call->recv_counts;
    flow->recv.offsets = call->recv_offsets;
    if (flow->unsized && (flow->from == EVERYONE || flow->from == rank))
        for (int peer = 0; peer < ranks; peer++)
            flows->longest = max_size(flows->longest, flows_block(flows, &flow->send, peer).bytes);
}

/* Turns a reduction of whole buffers into a reduce-scatter and a gather of the slices. Working in
 * place is safe: a rank overwrites a slice only after the one rank that reads it has finished. */
static void slice(flows_t *flows, const weft_coll_call_t *call, int rank, int ranks)
{
    size_t total = flows->longest, units = (total + SLICE_UNIT - 1) / SLICE_UNIT;
    size_t bytes = min_size(total, (units + (size_t)ranks - 1) / (size_t)ranks * SLICE_UNIT);
    int to = flows->flow[0].to;
    bool via_scratch = to != EVERYONE && to != rank;
    blocks_t results = even_blocks(call->recv, bytes, total);
    flows->count = 2;
    flows->longest = bytes;
    flows->flow[0] = (flow_t){.from = EVERYONE,
                              .to = EVERYONE,
                              .personal = true,
                              .folds = true,
                              .via_scratch = via_scratch,
                              .send = even_blocks(call->send, bytes, total),
                              .recv = results};
    flows->flow[1] = (flow_t){.from = EVERYONE,
                              .to = to,
                              .must_stage = via_scratch,
                              .via_scratch = via_scratch,
                              .send = results,
                              .recv = results};
}

void flows_describe(flows_t *flows, const weft_coll_call_t *call, algorithm_t algorithm, int rank,
                    int ranks)
{
    const weft_coll_shape_t *shape = call->shape;
    pattern_t pattern = patterns[shape->collective];
    size_t bytes = shape->count * shape->element_bytes, all = bytes * (size_t)ranks;
    /* A call with no data has everyone meet, so that a rank that does have data is noticed. */
    bool has_data = bytes > 0 || pattern.unsized;
    flow_t *flow = &flows->flow[0];
    flows->count = 1;
    flows->element_bytes = shape->element_bytes;
    flows->longest = bytes;
    flow->from = pattern.from_root && has_data ? shape->root : EVERYONE;
    flow->to = pattern.to_root && has_data ? shape->root : EVERYONE;
    flow->personal = pattern.personal;
    flow->folds = pattern.folds;
    flow->varied = pattern.varied && has_data;
    flow->unsized = pattern.unsized;
    flow->must_stage = call->in_place && !pattern.from_root && pattern.personal != pattern.folds;
    flow->via_scratch = false;
    flow->send =
        pattern.personal ? even_blocks(call->send, bytes, all) : one_block(call->send, bytes);
    flow->recv = pattern.folds || pattern.from_root ? one_block(call->recv, bytes)
                                                    : even_blocks(call->recv, bytes, all);
    if (flow->varied)
        vary(flows, call, rank, ranks);
    else if (algorithm == TWOSHOT && has_data)
        slice(flows, call, rank, ranks);
}
