/* A recipe is one algorithm for one collective: how to cut a call into segments, the plan of each,
 * and the work that it all takes. */
#ifndef WEFT_PLAN_RECIPE_H
#define WEFT_PLAN_RECIPE_H

#include "patterns.h"

#define PLAN_COLLECTIVES (WEFT_COLL_ALLTOALLV + 1)

#define PLAN_DEFAULT_CHUNK ((size_t)256 << 10)
/* Pieces shrink until the scratch space of a segment fits this, but not below the least piece. */
#define PLAN_SCRATCH_BUDGET ((size_t)4 << 20)
#define PLAN_LEAST_PIECE ((size_t)512)

/* A segment is `parts` pieces long, and its plan needs at most `slots` pieces of scratch. */
typedef struct plan_cut {
    size_t parts, slots;
} plan_cut_t;

typedef struct plan_recipe plan_recipe_t;

struct plan_recipe {
    void (*build)(plan_t *plan, const plan_recipe_t *recipe);
    /* Adds the work of a whole call, as if it were one segment, with plan_charge. */
    plan_cut_t (*measure)(const plan_problem_t *problem, const plan_recipe_t *recipe,
                          weft_coll_choice_t *choice);
    int variant;  /* for those two */
    bool ordered; /* a reduction folds ranks 0, 1, 2... from the left */
};

/* The recipes of one algorithm; NULL where it has none. */
typedef const plan_recipe_t *plan_algorithm_t[PLAN_COLLECTIVES];

/* How one rank cuts one call. */
typedef struct plan_schedule {
    const plan_recipe_t *recipe;
    plan_problem_t problem;
    const weft_coll_call_t *call;
    size_t segments; /* at least 1 */
    size_t count;    /* of the vector or the longest block */
    size_t window;
    /* The first segment only swaps envelopes, and no other may start before it has ended. */
    bool has_prologue;
} plan_schedule_t;

bool plan_reduces(weft_collective_t collective);
plan_problem_t plan_problem(const weft_group_t *group, const weft_coll_shape_t *shape,
                            const void *layout);

/* As the slot `estimate`. */
bool plan_estimate(const plan_algorithm_t algorithm, const plan_problem_t *problem,
                   weft_coll_choice_t *choice);

/* `chunk_bytes` is the length of a piece; 0: the default. */
plan_schedule_t plan_schedule(const plan_recipe_t *recipe, const plan_problem_t *problem,
                              const weft_coll_call_t *call, size_t chunk_bytes);
void plan_build(plan_t *plan, const plan_schedule_t *schedule, size_t segment);

/* ---- For `measure` ---- */

/* Where the messages of a pattern go. */
typedef struct plan_route {
    double remote; /* the fraction that leaves the host */
    double load;   /* bytes through the busiest host's NIC for each byte of the busiest rank */
} plan_route_t;

void plan_charge(const plan_problem_t *problem, weft_coll_choice_t *choice, plan_work_t work,
                 plan_route_t route);
/* The bytes of the vector, the longest block or an envelope: as they are, and as partial results.
 */
double plan_raw_bytes(const plan_problem_t *problem);
double plan_wide_bytes(const plan_problem_t *problem);

static inline plan_cut_t plan_pairwise_alltoall_cut(const plan_problem_t *problem)
{
    return (plan_cut_t){1, plan_min((size_t)problem->group->ranks, PLAN_BATCH)};
}

#endif
