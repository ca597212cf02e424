#include "p2p.h"

#include <stdlib.h>

/* ---- Where messages go ---- */

typedef struct layout {
    int most_on_host;
    int ring_crossings;  /* ranks whose successor is on another host */
    int most_ring_exits; /* of those, on one host */
} layout_t;

void *p2p_layout_create(const weft_group_t *group)
{
    struct {
        int ranks, exits;
    } *hosts = calloc((size_t)group->hosts, sizeof *hosts);
    layout_t *layout = hosts ? calloc(1, sizeof *layout) : NULL;
    for (int rank = 0; layout && rank < group->ranks; rank++) {
        int host = group->host_of[rank];
        if (++hosts[host].ranks > layout->most_on_host)
            layout->most_on_host++;
        if (host == group->host_of[(rank + 1) % group->ranks])
            continue;
        layout->ring_crossings++;
        if (++hosts[host].exits > layout->most_ring_exits)
            layout->most_ring_exits++;
    }
    free(hosts);
    return layout;
}

static void charge_ring(const plan_problem_t *problem, weft_coll_choice_t *choice, plan_work_t work)
{
    const layout_t *layout = problem->layout;
    plan_charge(problem, choice, work,
                (plan_route_t){(double)layout->ring_crossings / problem->group->ranks,
                               layout->most_ring_exits});
}

/* For patterns whose peers may be anywhere. */
static void charge(const plan_problem_t *problem, weft_coll_choice_t *choice, plan_work_t work)
{
    const layout_t *layout = problem->layout;
    double ranks = problem->group->ranks;
    double on_host = ranks / problem->group->hosts;
    double remote = ranks > 1 ? (ranks - on_host) / (ranks - 1) : 0;
    double senders = layout->most_on_host * work.share;
    plan_charge(problem, choice, work,
                (plan_route_t){remote, remote * (senders > 1 ? senders : 1)});
}

static int root_of(const plan_t *plan)
{
    int root = plan->segment.problem.shape->root;
    return root < 0 ? 0 : root;
}

static size_t ranks_of(const plan_problem_t *problem)
{
    return (size_t)problem->group->ranks;
}

/* ---- Broadcast, reduce and all-reduce over a tree; the variant is a plan_tree_t ---- */

static void build_tree(plan_t *plan, const plan_recipe_t *recipe)
{
    weft_collective_t collective = plan->segment.problem.shape->collective;
    plan_team_t team = plan_everyone(plan);
    plan_span_t out = plan_output(plan);
    if (collective != WEFT_COLL_BROADCAST)
        plan_tree_reduce(plan, team, recipe->variant, root_of(plan), plan_input(plan), out);
    if (collective != WEFT_COLL_REDUCE)
        plan_tree_broadcast(plan, team, recipe->variant, root_of(plan), out);
}

static plan_cut_t measure_tree(const plan_problem_t *problem, const plan_recipe_t *recipe,
                               weft_coll_choice_t *choice)
{
    weft_collective_t collective = problem->shape->collective;
    plan_tree_t tree = recipe->variant;
    int ranks = problem->group->ranks;
    double raw = plan_raw_bytes(problem);
    plan_work_t work = {0};
    if (collective != WEFT_COLL_BROADCAST)
        work = plan_tree_work(tree, ranks, raw, plan_wide_bytes(problem), true);
    if (collective != WEFT_COLL_REDUCE)
        work = plan_work_sum(work, plan_tree_work(tree, ranks, raw, raw, false));
    (tree == PLAN_CHAIN ? charge_ring : charge)(problem, choice, work);
    if (collective == WEFT_COLL_BROADCAST)
        return (plan_cut_t){1, 0};
    return (plan_cut_t){1, tree == PLAN_STAR ? ranks_of(problem) : 2};
}

static const plan_recipe_t binomial = {build_tree, measure_tree, PLAN_BINOMIAL};
static const plan_recipe_t chain = {build_tree, measure_tree, PLAN_CHAIN};
static const plan_recipe_t star = {build_tree, measure_tree, PLAN_STAR, .ordered = true};

/* ---- Gather and scatter; the variant is a plan_tree_t ---- */

static void build_rooted(plan_t *plan, const plan_recipe_t *recipe)
{
    bool direct = recipe->variant == PLAN_STAR;
    plan_blocks_t blocks;
    switch (plan->segment.problem.shape->collective) {
    case WEFT_COLL_GATHER:
        blocks = plan_output_blocks(plan);
        (direct ? plan_star_gather : plan_binomial_gather)(plan, plan_everyone(plan), root_of(plan),
                                                           plan_input(plan), &blocks);
        break;
    case WEFT_COLL_SCATTER:
        blocks = plan_input_blocks(plan);
        (direct ? plan_star_scatter : plan_binomial_scatter)(
            plan, plan_everyone(plan), root_of(plan), &blocks, plan_output(plan));
        break;
    case WEFT_COLL_GATHERV:
        plan_gatherv(plan);
        break;
    default:
        plan_scatterv(plan);
    }
}

static plan_cut_t measure_rooted(const plan_problem_t *problem, const plan_recipe_t *recipe,
                                 weft_coll_choice_t *choice)
{
    int ranks = problem->group->ranks;
    double block = plan_raw_bytes(problem);
    if (recipe->variant == PLAN_STAR) {
        charge(problem, choice, plan_tree_work(PLAN_STAR, ranks, block, block, false));
        return (plan_cut_t){1, 0};
    }
    charge(problem, choice, plan_binomial_gather_work(ranks, block));
    return (plan_cut_t){1, ranks_of(problem)};
}

static const plan_recipe_t binomial_blocks = {build_rooted, measure_rooted, PLAN_BINOMIAL};
static const plan_recipe_t star_blocks = {build_rooted, measure_rooted, PLAN_STAR};

/* ---- Collectives without a root; the variant is a family ---- */

enum family {
    RING,
    DOUBLING,
    HALVING,
    BRUCK,
    PAIRWISE
};

static void pairwise_allreduce(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out)
{
    plan_blocks_t inputs = plan_split(in, team.size);
    plan_blocks_t results = plan_split(out, team.size);
    plan_span_t own = plan_block(plan, &results, team.self);
    plan_pairwise_reduce_scatter(plan, team, &inputs, own);
    plan_pairwise_allgather(plan, team, own, &results);
}

static void build_allreduce(plan_t *plan, const plan_recipe_t *recipe)
{
    static void (*const patterns[])(plan_t *, plan_team_t, plan_span_t,
                                    plan_span_t) = {[RING] = plan_ring_allreduce,
                                                    [DOUBLING] = plan_doubling_allreduce,
                                                    [HALVING] = plan_halving_allreduce,
                                                    [BRUCK] = plan_bruck_allreduce,
                                                    [PAIRWISE] = pairwise_allreduce};
    patterns[recipe->variant](plan, plan_everyone(plan), plan_input(plan), plan_output(plan));
}

static plan_cut_t measure_allreduce(const plan_problem_t *problem, const plan_recipe_t *recipe,
                                    weft_coll_choice_t *choice)
{
    int ranks = problem->group->ranks;
    double raw = plan_raw_bytes(problem);
    double wide = plan_wide_bytes(problem);
    switch (recipe->variant) {
    case RING:
        charge_ring(problem, choice, plan_ring_allreduce_work(ranks, raw, wide));
        return (plan_cut_t){ranks_of(problem), 3};
    case DOUBLING:
        charge(problem, choice, plan_doubling_work(ranks, raw, wide));
        return (plan_cut_t){1, 4};
    case HALVING:
        charge(problem, choice, plan_halving_work(ranks, raw, wide));
        return (plan_cut_t){4, 8};
    case BRUCK:
        charge(problem, choice, plan_bruck_work(ranks, raw));
        return (plan_cut_t){1, ranks_of(problem)};
    default:
        charge(problem, choice, plan_pairwise_work(ranks, raw / ranks, true));
        charge(problem, choice, plan_pairwise_work(ranks, raw / ranks, false));
        return (plan_cut_t){ranks_of(problem), ranks_of(problem)};
    }
}

static void build_pairwise_reduce(plan_t *plan, const plan_recipe_t *recipe)
{
    (void)recipe;
    plan_team_t team = plan_everyone(plan);
    plan_blocks_t inputs = plan_split(plan_input(plan), team.size);
    plan_blocks_t results = plan_split(plan_output(plan), team.size);
    plan_span_t own = plan_block(plan, &results, team.self);
    if (team.self != root_of(plan))
        own = plan_scratch(plan, own.count, false);
    plan_pairwise_reduce_scatter(plan, team, &inputs, own);
    plan_star_gather(plan, team, root_of(plan), own, &results);
}

static void build_allgather(plan_t *plan, const plan_recipe_t *recipe)
{
    static void (*const patterns[])(plan_t *, plan_team_t, plan_span_t,
                                    const plan_blocks_t *) = {[RING] = plan_ring_allgather,
                                                              [BRUCK] = plan_bruck_allgather,
                                                              [PAIRWISE] = plan_pairwise_allgather};
    plan_blocks_t out = plan_output_blocks(plan);
    patterns[recipe->variant](plan, plan_everyone(plan), plan_input(plan), &out);
}

static void build_reduce_scatter(plan_t *plan, const plan_recipe_t *recipe)
{
    static void (*const patterns[])(plan_t *, plan_team_t, const plan_blocks_t *,
                                    plan_span_t) = {[RING] = plan_ring_reduce_scatter,
                                                    [BRUCK] = plan_bruck_reduce_scatter,
                                                    [PAIRWISE] = plan_pairwise_reduce_scatter};
    plan_blocks_t in = plan_input_blocks(plan);
    patterns[recipe->variant](plan, plan_everyone(plan), &in, plan_output(plan));
}

/* For an all-gather or a reduce-scatter. */
static plan_cut_t measure_blocks(const plan_problem_t *problem, const plan_recipe_t *recipe,
                                 weft_coll_choice_t *choice)
{
    bool reducing = recipe->build == build_reduce_scatter;
    int ranks = problem->group->ranks;
    double raw = plan_raw_bytes(problem);
    double wide = plan_wide_bytes(problem);
    switch (recipe->variant) {
    case RING:
        charge_ring(problem, choice, plan_ring_work(ranks, raw, wide, reducing));
        return (plan_cut_t){1, reducing ? 3 : 0};
    case BRUCK: {
        plan_work_t work = plan_bruck_work(ranks, wide);
        work.memory += reducing ? work.bytes : 0;
        charge(problem, choice, work);
        return (plan_cut_t){1, 2 * ranks_of(problem)};
    }
    default:
        charge(problem, choice, plan_pairwise_work(ranks, raw, reducing));
        return (plan_cut_t){1, reducing ? ranks_of(problem) : 0};
    }
}

static void build_alltoall(plan_t *plan, const plan_recipe_t *recipe)
{
    plan_any_alltoall(plan,
                      recipe->variant == BRUCK ? plan_bruck_alltoall : plan_pairwise_alltoall);
}

static plan_cut_t measure_alltoall(const plan_problem_t *problem, const plan_recipe_t *recipe,
                                   weft_coll_choice_t *choice)
{
    int ranks = problem->group->ranks;
    double block = plan_raw_bytes(problem);
    if (recipe->variant == BRUCK)
        charge(problem, choice, plan_bruck_alltoall_work(ranks, block));
    else
        charge(problem, choice, plan_pairwise_work(ranks, block, false));
    if (recipe->variant == BRUCK && problem->shape->collective == WEFT_COLL_ALLTOALL)
        return (plan_cut_t){1, 2 * ranks_of(problem)};
    return plan_pairwise_alltoall_cut(problem);
}

/* ---- The algorithms ---- */

#define ALLREDUCE(...) (&(const plan_recipe_t){build_allreduce, measure_allreduce, __VA_ARGS__})
#define ALLGATHER(...) (&(const plan_recipe_t){build_allgather, measure_blocks, __VA_ARGS__})
#define REDUCE_SCATTER(...) \
    (&(const plan_recipe_t){build_reduce_scatter, measure_blocks, __VA_ARGS__})
#define ALLTOALL(...) (&(const plan_recipe_t){build_alltoall, measure_alltoall, __VA_ARGS__})

static const plan_recipe_t pairwise_reduce = {build_pairwise_reduce, measure_allreduce, PAIRWISE,
                                              .ordered = true};

/* Of equal prices the first wins. A barrier is an all-reduce of nothing. */
const char *const p2p_names[] = {P2P_NAMES, NULL};

const plan_algorithm_t p2p_algorithms[] = {
    {[WEFT_COLL_BARRIER] = ALLREDUCE(DOUBLING), [WEFT_COLL_ALLREDUCE] = ALLREDUCE(DOUBLING)},
    {
        [WEFT_COLL_BROADCAST] = &chain,
        [WEFT_COLL_REDUCE] = &chain,
        [WEFT_COLL_ALLREDUCE] = ALLREDUCE(RING),
        [WEFT_COLL_ALLGATHER] = ALLGATHER(RING),
        [WEFT_COLL_ALLGATHERV] = ALLGATHER(RING),
        [WEFT_COLL_REDUCE_SCATTER] = REDUCE_SCATTER(RING),
        [WEFT_COLL_REDUCE_SCATTERV] = REDUCE_SCATTER(RING),
    },
    {[WEFT_COLL_ALLREDUCE] = ALLREDUCE(HALVING)},
    {
        [WEFT_COLL_REDUCE] = &pairwise_reduce,
        [WEFT_COLL_ALLREDUCE] = ALLREDUCE(PAIRWISE, .ordered = true),
        [WEFT_COLL_ALLGATHER] = ALLGATHER(PAIRWISE),
        [WEFT_COLL_ALLGATHERV] = ALLGATHER(PAIRWISE),
        [WEFT_COLL_REDUCE_SCATTER] = REDUCE_SCATTER(PAIRWISE, .ordered = true),
        [WEFT_COLL_REDUCE_SCATTERV] = REDUCE_SCATTER(PAIRWISE, .ordered = true),
        [WEFT_COLL_ALLTOALL] = ALLTOALL(PAIRWISE),
        [WEFT_COLL_ALLTOALLV] = ALLTOALL(PAIRWISE),
    },
    {
        [WEFT_COLL_BARRIER] = ALLREDUCE(BRUCK),
        [WEFT_COLL_ALLREDUCE] = ALLREDUCE(BRUCK, .ordered = true),
        [WEFT_COLL_ALLGATHER] = ALLGATHER(BRUCK),
        [WEFT_COLL_ALLGATHERV] = ALLGATHER(BRUCK),
        [WEFT_COLL_REDUCE_SCATTER] = REDUCE_SCATTER(BRUCK),
        [WEFT_COLL_REDUCE_SCATTERV] = REDUCE_SCATTER(BRUCK),
        [WEFT_COLL_ALLTOALL] = ALLTOALL(BRUCK),
        [WEFT_COLL_ALLTOALLV] = ALLTOALL(BRUCK),
    },
    {
        [WEFT_COLL_BARRIER] = &star,
        [WEFT_COLL_BROADCAST] = &star,
        [WEFT_COLL_REDUCE] = &star,
        [WEFT_COLL_ALLREDUCE] = &star,
        [WEFT_COLL_GATHER] = &star_blocks,
        [WEFT_COLL_GATHERV] = &star_blocks,
        [WEFT_COLL_SCATTER] = &star_blocks,
        [WEFT_COLL_SCATTERV] = &star_blocks,
    },
    {
        [WEFT_COLL_BARRIER] = &binomial,
        [WEFT_COLL_BROADCAST] = &binomial,
        [WEFT_COLL_REDUCE] = &binomial,
        [WEFT_COLL_ALLREDUCE] = &binomial,
        [WEFT_COLL_GATHER] = &binomial_blocks,
        [WEFT_COLL_SCATTER] = &binomial_blocks,
    },
};
