/* A plan is what one rank does for one segment of a collective call: a list of steps, which begin
 * in order. A message stays in flight until the next PLAN_WAIT, and no step before that wait may
 * write what it reads or touch what it writes. Plans hold no addresses, so they can be cached, and
 * checked without being run. */
#ifndef WEFT_PLAN_H
#define WEFT_PLAN_H

#include <weft/plugin/coll.h>

typedef enum plan_space {
    PLAN_SEND_BUFFER,
    PLAN_RECV_BUFFER,
    PLAN_SCRATCH, /* lasts for the segment */
    PLAN_LANDING, /* lasts until the next wait */
    PLAN_SPACES
} plan_space_t;

/* An array. In a call that works in place, the memory that both buffers share has one name only. */
typedef struct plan_span {
    plan_space_t space;
    bool partial;  /* holds a reduction that lacks some ranks, in the plan's `partial_bytes` */
    size_t offset; /* in bytes */
    size_t count;  /* in elements */
} plan_span_t;

typedef enum plan_action {
    PLAN_SEND,         /* `from` to `peer` */
    PLAN_RECV,         /* into `to` from `peer` */
    PLAN_RECV_REDUCE,  /* to = operand op the message from `peer`, which may land in `from` */
    PLAN_WAIT,         /* until every message so far is done */
    PLAN_COPY,         /* to = from */
    PLAN_REDUCE,       /* to = the operands, folded from the left */
    PLAN_WRITE_LENGTH, /* stores `length` in the 8 bytes of `to` */
    PLAN_CHECK_LENGTH  /* `peer` wrote the 8 bytes of `from`: a mismatch unless they are `length` */
} plan_action_t;

/* A reduction whose `to` is not partial is the last one: it divides and rounds. */
typedef struct plan_step {
    plan_action_t action;
    int peer;
    plan_span_t to, from;
    size_t first_operand, operand_count; /* in the plan's `operands` */
    uint64_t length;
} plan_step_t;

/* What all ranks know about a call. */
typedef struct plan_problem {
    const weft_group_t *group;
    const weft_coll_shape_t *shape;
    const void *layout;   /* the plugin's own view of the group */
    size_t partial_bytes; /* the width of one element of a partial result */
    size_t scratch_budget;
} plan_problem_t;

/* The part of a call that one plan covers: elements `first` to `first + window` of the vector, or
 * of every block. */
typedef struct plan_segment {
    plan_problem_t problem;
    const weft_coll_call_t *call;
    size_t index, first, window;
} plan_segment_t;

/* Starts zeroed, and keeps its memory from one use to the next. */
typedef struct plan {
    plan_segment_t segment; /* its pointers are valid only while the plan is being built */
    plan_step_t *steps;
    size_t step_count, step_capacity;
    plan_span_t *operands;
    size_t operand_count, operand_capacity;
    bool out_of_memory;

    /* What it takes to run. */
    size_t scratch_bytes, landing_bytes, most_messages, most_operands;

    /* Since the last wait, and since the last reduction. */
    size_t open_messages, open_landing_bytes, open_operands;
} plan_t;

/* The ranks that run a pattern together, numbered from 0. */
typedef struct plan_team {
    int size, self;
    const int *ranks; /* by member; NULL: member i is rank i */
} plan_team_t;

/* One span for each member of a team. */
typedef struct plan_blocks {
    plan_span_t base;
    int parts; /* if not 0, `base` is cut evenly into this many; members beyond them get nothing */
    /* Otherwise they are the elements `first` to `first + base.count` of the caller's blocks. */
    size_t first, even_count;
    const size_t *counts, *offsets; /* NULL: blocks of `even_count`, packed */
    const int *owners;  /* by member: its block's index, or -1; NULL: the member's own */
    int owner_count;    /* members from this on have no block */
    size_t least_count; /* shorter blocks count as empty */
    bool slotted;       /* only the lengths are the caller's: block i starts at i * base.count */
} plan_blocks_t;

/* No stage of a pattern that talks to every member has more peers than this. */
#define PLAN_BATCH 16

static inline size_t plan_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t plan_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t plan_divide_up(size_t a, size_t b)
{
    return a / b + (a % b != 0);
}

/* The member `distance` places on from this one, round the team in either direction. */
static inline int plan_neighbour(plan_team_t team, int distance)
{
    return (team.self + distance % team.size + team.size) % team.size;
}

static inline int plan_rank(plan_team_t team, int member)
{
    return team.ranks ? team.ranks[member] : member;
}

void plan_begin(plan_t *plan, const plan_segment_t *segment);
void plan_free(plan_t *plan);

/* ---- Spans ---- */

size_t plan_width(const plan_t *plan, plan_span_t span);
plan_span_t plan_slice(const plan_t *plan, plan_span_t span, size_t first, size_t count);
/* Slots `first` to `first + count` of a span that is an array of slots of `length` elements. */
plan_span_t plan_slots(const plan_t *plan, plan_span_t span, size_t length, int first, int count);
plan_span_t plan_scratch(plan_t *plan, size_t count, bool partial);
bool plan_same_place(plan_span_t a, plan_span_t b);

/* The segment of this rank's whole input and output, where that is one vector or one block. */
plan_span_t plan_input(const plan_t *plan);
plan_span_t plan_output(const plan_t *plan);
/* The same, by rank, where it is an array of blocks. */
plan_blocks_t plan_input_blocks(const plan_t *plan);
plan_blocks_t plan_output_blocks(const plan_t *plan);

plan_blocks_t plan_split(plan_span_t span, int parts);
/* Scratch space for the first `count` of the caller's `blocks`. */
plan_blocks_t plan_scratch_blocks(plan_t *plan, const plan_blocks_t *blocks, int count,
                                  bool partial);
plan_span_t plan_block(const plan_t *plan, const plan_blocks_t *blocks, int member);
/* No block is longer. The same on all ranks. */
size_t plan_longest(const plan_blocks_t *blocks);

/* ---- Steps ----
 * Those with nothing to do are left out. Empty messages are kept in the first segment, because they
 * show the peers that their calls agree. */

void plan_send(plan_t *plan, int peer, plan_span_t from);
void plan_recv(plan_t *plan, int peer, plan_span_t to);
/* `partial` says what the peer sends. `to` may be `operand`. */
void plan_recv_reduce(plan_t *plan, int peer, bool partial, plan_span_t to, plan_span_t operand);
void plan_wait(plan_t *plan);
/* Copies `from` to the start of `to`. Between a partial span and another it is a reduction. */
void plan_copy(plan_t *plan, plan_span_t to, plan_span_t from);
/* Adds an operand to the next plan_reduce. */
void plan_operand(plan_t *plan, plan_span_t operand);
void plan_reduce(plan_t *plan, plan_span_t to);
void plan_write_length(plan_t *plan, plan_span_t to, uint64_t length);
void plan_check_length(plan_t *plan, int peer, plan_span_t from, uint64_t length);

#endif
