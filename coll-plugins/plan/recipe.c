#include "recipe.h"

#include "reduce.h"

bool plan_reduces(weft_collective_t collective)
{
    return collective == WEFT_COLL_REDUCE || collective == WEFT_COLL_ALLREDUCE ||
           collective == WEFT_COLL_REDUCE_SCATTER || collective == WEFT_COLL_REDUCE_SCATTERV;
}

/* An average stays wide unless the type has fp32's range: its sum could overflow on the way. */
static bool may_round_partials(const weft_group_t *group, const weft_coll_shape_t *shape)
{
    bool short_range = shape->type == WEFT_FLOAT16 || shape->type == WEFT_FLOAT8_E4M3 ||
                       shape->type == WEFT_FLOAT8_E5M2;
    return group->narrow_partials && !group->reproducible &&
           (shape->type == WEFT_BFLOAT16 || (short_range && shape->op != WEFT_AVG));
}

plan_problem_t plan_problem(const weft_group_t *group, const weft_coll_shape_t *shape,
                            const void *layout)
{
    bool wide = plan_reduces(shape->collective) && reduce_supports(shape->type, shape->op) &&
                !may_round_partials(group, shape);
    return (plan_problem_t){group, shape, layout,
                            wide ? reduce_accumulator_bytes(shape->type, shape->op)
                                 : shape->element_bytes,
                            PLAN_SCRATCH_BUDGET};
}

/* ---- Segments ---- */

static size_t widest_window(const plan_problem_t *problem, plan_cut_t cut, size_t chunk_bytes)
{
    size_t piece =
        plan_min(chunk_bytes ? chunk_bytes : PLAN_DEFAULT_CHUNK,
                 plan_max(problem->scratch_budget / plan_max(cut.slots, 1), PLAN_LEAST_PIECE));
    return cut.parts * plan_max(piece / problem->partial_bytes, 1);
}

/* The longest array that this rank cuts into segments. */
static size_t longest_count(const plan_problem_t *problem, const weft_coll_call_t *call)
{
    const weft_coll_shape_t *shape = problem->shape;
    if (shape->collective == WEFT_COLL_GATHERV || shape->collective == WEFT_COLL_SCATTERV)
        return problem->group->rank == shape->root ? call->own_count : 0;
    if (shape->collective != WEFT_COLL_ALLTOALLV)
        return shape->count;
    size_t longest = 0;
    for (int rank = 0; rank < problem->group->ranks; rank++)
        longest = plan_max(longest, plan_max(call->send_counts[rank], call->recv_counts[rank]));
    return longest;
}

plan_schedule_t plan_schedule(const plan_recipe_t *recipe, const plan_problem_t *problem,
                              const weft_coll_call_t *call, size_t chunk_bytes)
{
    weft_coll_choice_t unused = {0};
    plan_cut_t cut = recipe->measure(problem, recipe, &unused);
    plan_schedule_t schedule = {recipe,
                                *problem,
                                call,
                                .count = longest_count(problem, call),
                                .window = widest_window(problem, cut, chunk_bytes),
                                .has_prologue = problem->shape->collective == WEFT_COLL_ALLTOALLV};
    schedule.segments =
        plan_max(plan_divide_up(schedule.count, schedule.window) + schedule.has_prologue, 1);
    return schedule;
}

void plan_build(plan_t *plan, const plan_schedule_t *schedule, size_t segment)
{
    size_t first = segment > 0 ? (segment - schedule->has_prologue) * schedule->window : 0;
    plan_begin(plan, &(plan_segment_t){schedule->problem, schedule->call, segment, first,
                                       plan_min(schedule->window, schedule->count - first)});
    schedule->recipe->build(plan, schedule->recipe);
}

/* ---- Estimates ---- */

double plan_raw_bytes(const plan_problem_t *problem)
{
    if (problem->shape->collective == WEFT_COLL_ALLTOALLV)
        return (double)plan_envelope_bytes(problem->group->ranks);
    return (double)problem->shape->count * (double)problem->shape->element_bytes;
}

double plan_wide_bytes(const plan_problem_t *problem)
{
    return plan_raw_bytes(problem) / (double)problem->shape->element_bytes *
           (double)problem->partial_bytes;
}

void plan_charge(const plan_problem_t *problem, weft_coll_choice_t *choice, plan_work_t work,
                 plan_route_t route)
{
    /* The tuner slows a crowded rank down as if all that share its core were as busy. Where most
     * are idle, as in a tree, the busiest gets their time. */
    double crowding = problem->group->crowding > 1 ? problem->group->crowding : 1;
    double busy = work.share > 1 / crowding ? work.share : 1 / crowding;
    double piece = work.bytes < PLAN_DEFAULT_CHUNK ? work.bytes : PLAN_DEFAULT_CHUNK;
    double filling = work.forwards * piece / crowding;
    double local = 1 - route.remote;

    choice->local_steps += local * work.steps;
    choice->remote_steps += route.remote * work.steps;
    choice->local_messages += local * busy * work.messages;
    choice->remote_messages += route.remote * busy * work.messages;
    choice->local_bytes += local * (busy * work.bytes + filling);
    choice->remote_bytes += route.load * work.bytes + route.remote * filling;
    choice->memory_bytes += busy * work.memory;
}

bool plan_estimate(const plan_algorithm_t algorithm, const plan_problem_t *problem,
                   weft_coll_choice_t *choice)
{
    const weft_coll_shape_t *shape = problem->shape;
    const plan_recipe_t *recipe =
        (unsigned)shape->collective < PLAN_COLLECTIVES ? algorithm[shape->collective] : NULL;
    if (!recipe)
        return false;
    if (plan_reduces(shape->collective)) {
        bool ordered = recipe->ordered || problem->group->ranks <= 2;
        if (!reduce_supports(shape->type, shape->op) || (problem->group->reproducible && !ordered))
            return false;
    }
    plan_cut_t cut = recipe->measure(problem, recipe, choice);
    double segments =
        (double)plan_max(plan_divide_up(shape->count, widest_window(problem, cut, 0)), 1);
    choice->local_messages *= segments;
    choice->remote_messages *= segments;
    return true;
}
