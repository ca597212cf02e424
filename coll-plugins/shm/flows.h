/* Every collective as one or two flows: who gives which blocks to whom, to be copied or folded. */
#ifndef WEFT_COLL_SHM_FLOWS_H
#define WEFT_COLL_SHM_FLOWS_H

#include <weft/plugin/coll.h>

#define EVERYONE (-1)
#define MAX_FLOWS 2

typedef enum algorithm {
    ONESHOT, /* each rank takes what it needs straight from the ranks that have it */
    TWOSHOT  /* each rank reduces one slice, and the slices are then gathered */
} algorithm_t;

/* What a collective does, in the terms of flow_t. */
typedef struct pattern {
    bool from_root, to_root, personal, folds, varied, unsized;
} pattern_t;

extern const pattern_t patterns[WEFT_COLL_ALLTOALLV + 1];

/* A buffer's blocks, by rank. Without `counts`, block i is the part of `bytes` from i * stride on
 * that lies within `total`; a stride of 0 makes it one block for every rank. */
typedef struct blocks {
    char *base;
    const size_t *counts, *offsets; /* in elements */
    size_t stride, bytes, total;
} blocks_t;

typedef struct flow {
    int from, to;     /* a rank, or EVERYONE */
    bool personal;    /* `send` has a block for each receiver; else the sender's own goes to all */
    bool folds;       /* into the receiver's own block of `recv`; else each into its sender's */
    bool varied;      /* a v-form, whose lengths the two sides must compare */
    bool unsized;     /* the longest block is known only once the senders have posted */
    bool must_stage;  /* this rank overwrites what it sends while peers would be reading it */
    bool via_scratch; /* this rank has no room for its slice, and keeps one piece at a time */
    blocks_t send, recv;
} flow_t;

/* Flows take turns, a piece of every block at a time. */
typedef struct flows {
    int count;
    size_t element_bytes;
    size_t longest; /* bytes in the longest block of any rank, as far as this one knows */
    flow_t flow[MAX_FLOWS];
} flows_t;

typedef struct span {
    size_t offset, bytes;
} span_t;

void flows_describe(flows_t *flows, const weft_coll_call_t *call, algorithm_t algorithm, int rank,
                    int ranks);

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline span_t flows_block(const flows_t *flows, const blocks_t *blocks, int rank)
{
    if (blocks->counts)
        return (span_t){blocks->offsets[rank] * flows->element_bytes,
                        blocks->counts[rank] * flows->element_bytes};
    size_t offset = min_size((size_t)rank * blocks->stride, blocks->total);
    return (span_t){offset, min_size(blocks->bytes, blocks->total - offset)};
}

#endif
