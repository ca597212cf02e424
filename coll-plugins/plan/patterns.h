/* Patterns of communication within a team, from which plugins put plans together. Every member
 * emits the same pattern with spans of the same lengths; each pattern ends with a wait.
 *
 * In a reduction the inputs are partial on all members or on none, and so are the outputs. An
 * output may be the same place as the input that it replaces. Those marked "ordered" fold members
 * 0, 1, 2... from the left; with two members all of them do. */
#ifndef WEFT_PLAN_PATTERNS_H
#define WEFT_PLAN_PATTERNS_H

#include "plan.h"

/* The work of a pattern on its critical path. Sizes come as bytes: `raw` of the input, and `wide`
 * of the same elements as partial results. */
typedef struct plan_work {
    double steps, messages, bytes; /* as in weft_coll_choice_t */
    double memory;                 /* bytes copied or reduced */
    double forwards;               /* hops that the first piece takes to fill a pipeline */
    double share;                  /* the average member's load over the busiest one's */
} plan_work_t;

/* One after the other. */
plan_work_t plan_work_sum(plan_work_t a, plan_work_t b);
plan_work_t plan_work_repeat(plan_work_t work, int times);
/* The least k with 2^k >= n. */
int plan_log2(int n);
/* The greatest power of two that is at most n. */
int plan_power_of_two(int n);

/* ---- Rings: N - 1 steps and the fewest bytes, with two peers ---- */

void plan_ring_reduce_scatter(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                              plan_span_t out);
void plan_ring_allgather(plan_t *plan, plan_team_t team, plan_span_t in, const plan_blocks_t *out);
void plan_ring_allreduce(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out);
/* For either half, by the size of one block. */
plan_work_t plan_ring_work(int members, double raw, double wide, bool reducing);
plan_work_t plan_ring_allreduce_work(int members, double raw, double wide);

/* ---- Hypercubes: members beyond a power of two hand their part to a neighbour ---- */

/* log N exchanges of the whole vector. */
void plan_doubling_allreduce(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out);
plan_work_t plan_doubling_work(int members, double raw, double wide);
/* 2 log N exchanges, and as few bytes as a ring. */
void plan_halving_allreduce(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out);
plan_work_t plan_halving_work(int members, double raw, double wide);

/* ---- Trees ---- */

typedef enum plan_tree {
    PLAN_BINOMIAL,
    PLAN_CHAIN,
    PLAN_STAR
} plan_tree_t;

void plan_tree_broadcast(plan_t *plan, plan_team_t team, plan_tree_t tree, int root,
                         plan_span_t data);
/* Only the root uses `out`. A star is ordered. */
void plan_tree_reduce(plan_t *plan, plan_team_t team, plan_tree_t tree, int root, plan_span_t in,
                      plan_span_t out);
plan_work_t plan_tree_work(plan_tree_t tree, int members, double raw, double wide, bool reducing);

/* Only the root uses the blocks. */
void plan_star_gather(plan_t *plan, plan_team_t team, int root, plan_span_t in,
                      const plan_blocks_t *out);
void plan_star_scatter(plan_t *plan, plan_team_t team, int root, const plan_blocks_t *in,
                       plan_span_t out);
/* The same for blocks of one length. */
void plan_binomial_gather(plan_t *plan, plan_team_t team, int root, plan_span_t in,
                          const plan_blocks_t *out);
void plan_binomial_scatter(plan_t *plan, plan_team_t team, int root, const plan_blocks_t *in,
                           plan_span_t out);
plan_work_t plan_binomial_gather_work(int members, double block);

/* ---- Bruck: log N steps at any N, through N slots of scratch ---- */

/* Returns the slots, each of `length` elements. Slot i holds the input of plan_neighbour(i). */
plan_span_t plan_bruck_collect(plan_t *plan, plan_team_t team, plan_span_t in, size_t length);
void plan_bruck_allgather(plan_t *plan, plan_team_t team, plan_span_t in, const plan_blocks_t *out);
/* Ordered: every member collects all inputs. */
void plan_bruck_allreduce(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out);
void plan_bruck_reduce_scatter(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                               plan_span_t out);
/* For those three, by the size of one slot. */
plan_work_t plan_bruck_work(int members, double slot);
/* For blocks of one length. */
void plan_bruck_alltoall(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                         const plan_blocks_t *out);
plan_work_t plan_bruck_alltoall_work(int members, double block);

/* ---- Pairwise: every block goes straight to where it is needed ---- */

/* Ordered, and no partial result travels. */
void plan_pairwise_reduce_scatter(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                                  plan_span_t out);
void plan_pairwise_allgather(plan_t *plan, plan_team_t team, plan_span_t in,
                             const plan_blocks_t *out);
void plan_pairwise_alltoall(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                            const plan_blocks_t *out);
plan_work_t plan_pairwise_work(int members, double block, bool reducing);

/* ---- Calls in which only the two ends of a block know its length ---- */

/* An all-to-all among all ranks, for blocks of one length. */
typedef void plan_alltoall_t(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                             const plan_blocks_t *out);

/* Either form of the call. In the v-form, `exchange` swaps envelopes, which hold each block's
 * length and, if it is short, the block. The later segments move the long blocks pairwise. */
void plan_any_alltoall(plan_t *plan, plan_alltoall_t *exchange);
size_t plan_envelope_bytes(int ranks);
/* Each block is one message of the first segment, so the core sees any difference in length. */
void plan_gatherv(plan_t *plan);
void plan_scatterv(plan_t *plan);

/* ---- Shared by the patterns ---- */

static inline plan_team_t plan_everyone(const plan_t *plan)
{
    const weft_group_t *group = plan->segment.problem.group;
    return (plan_team_t){group->ranks, group->rank, NULL};
}

/* Emits the whole reduction if the team has one member, and says so. */
bool plan_reduce_alone(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out);

/* Receives `out.count` elements from every other member, in any order of calls to
 * plan_fold_receive, and then folds them and `own` in the order of the members. */
typedef struct plan_fold {
    plan_team_t team;
    plan_span_t own, out, slots;
} plan_fold_t;

plan_fold_t plan_fold_begin(plan_t *plan, plan_team_t team, plan_span_t own, plan_span_t out);
void plan_fold_receive(plan_t *plan, const plan_fold_t *fold, int member);
void plan_fold_end(plan_t *plan, const plan_fold_t *fold);

/* Waits after every PLAN_BATCH rounds, counted from 1. */
static inline void plan_end_round(plan_t *plan, int round)
{
    if (round % PLAN_BATCH == 0)
        plan_wait(plan);
}

#endif
