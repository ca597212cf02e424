#include "lanes.h"

#include <stdlib.h>

#include "copy.h"

#define ALIGNMENT 64

static weft_status_t out_of_memory(const weft_host_t *host)
{
    return host->fail(WEFT_ERR_NO_MEMORY,
                      "no memory for the plan or the scratch space of a collective; free some or "
                      "raise the process's limit");
}

weft_status_t executor_create(const weft_host_t *host, const weft_group_t *group,
                              const plan_algorithm_t *algorithms, void *layout, void **coll)
{
    executor_t *executor = layout ? calloc(1, sizeof *executor) : NULL;
    if (!executor) {
        free(layout);
        return out_of_memory(host);
    }
    executor->host = host;
    executor->group = group;
    executor->algorithms = algorithms;
    executor->layout = layout;
    executor->scratch_budget = PLAN_SCRATCH_BUDGET;
    for (size_t i = 0; i < PLAN_LANES; i++)
        executor->lanes[i].executor = executor;
    *coll = executor;
    return WEFT_OK;
}

void executor_destroy(void *coll)
{
    executor_t *executor = coll;
    for (lane_t *lane = executor->lanes; lane < executor->lanes + PLAN_LANES; lane++) {
        free(lane->scratch.base);
        free(lane->transfers.base);
        free(lane->inputs.base);
        plan_free(&lane->own_plan);
    }
    for (size_t i = 0; i < 1 << CACHE_BITS; i++)
        plan_free(&executor->cache[i].plan);
    free(executor->layout);
    free(executor);
}

static plan_problem_t problem_of(const executor_t *executor, const weft_coll_shape_t *shape)
{
    plan_problem_t problem = plan_problem(executor->group, shape, executor->layout);
    problem.scratch_budget = executor->scratch_budget;
    return problem;
}

bool executor_estimate(void *coll, const weft_coll_shape_t *shape, weft_coll_choice_t *choice)
{
    const executor_t *executor = coll;
    plan_problem_t problem = problem_of(executor, shape);
    return plan_estimate(executor->algorithms[choice->algorithm], &problem, choice);
}

/* ---- Steps ---- */

static void reduce_arrival(weft_coll_message_t *message, size_t offset, const void *data,
                           size_t bytes)
{
    const transfer_t *transfer = (const transfer_t *)message;
    reduce_input_t inputs[2];
    reduce_task_t task = lane_arrival(transfer->lane, transfer->step, offset, data, bytes, inputs);
    reduce_run(&task);
}

/* Returns false if the lane cannot get past this step yet. */
static bool take_step(lane_t *lane, const plan_step_t *step)
{
    switch (step->action) {
    case PLAN_SEND:
    case PLAN_RECV:
    case PLAN_RECV_REDUCE:
        lane_post(lane, step, WEFT_MEMORY_HOST, reduce_arrival);
        break;
    case PLAN_WAIT:
        if (!lane_transfers_done(lane))
            return false;
        lane->posted = lane->finished = 0;
        break;
    case PLAN_COPY:
        copy_bytes(lane_address(lane, step->to), lane_address(lane, step->from),
                   lane_bytes_of(lane, step->from));
        break;
    case PLAN_REDUCE: {
        reduce_task_t task = lane_reduction(lane, step);
        reduce_run(&task);
        break;
    }
    case PLAN_WRITE_LENGTH:
        memcpy(lane_address(lane, step->to), &step->length, sizeof step->length);
        break;
    case PLAN_CHECK_LENGTH:
        return lane_lengths_agree(lane, step);
    }
    return true;
}

/* ---- Lanes ---- */

/* Loses the contents. Zeroing keeps the process's old heap out of the padding that plans send. */
static bool reserve(area_t *area, size_t bytes)
{
    if (bytes <= area->bytes)
        return true;
    free(area->base);
    area->base = calloc(1, bytes);
    area->bytes = area->base ? bytes : 0;
    return area->base != NULL;
}

static weft_status_t load(lane_t *lane, const plan_t *plan)
{
    const engine_t *engine = lane->executor->engine;
    size_t bytes = plan->scratch_bytes + plan->landing_bytes;
    if (plan->out_of_memory || (!engine && !reserve(&lane->scratch, ALIGNMENT + bytes)) ||
        !reserve(&lane->transfers, plan->most_messages * sizeof(transfer_t)) ||
        !reserve(&lane->inputs, plan->most_operands * sizeof(reduce_input_t)))
        return out_of_memory(lane->executor->host);

    const weft_coll_call_t *call = lane->executor->schedule.call;
    void *base = lane->scratch.base;
    weft_status_t status = engine ? engine->find_scratch(engine, lane, bytes, &base) : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    uintptr_t scratch = ((uintptr_t)base + ALIGNMENT - 1) & -(uintptr_t)ALIGNMENT;
    lane->spaces[PLAN_SEND_BUFFER] = (uintptr_t)call->send;
    lane->spaces[PLAN_RECV_BUFFER] = (uintptr_t)call->recv;
    lane->spaces[PLAN_SCRATCH] = scratch;
    lane->spaces[PLAN_LANDING] = scratch + plan->scratch_bytes;
    lane->plan = plan;
    lane->next_step = 0;
    return WEFT_OK;
}

static bool has_work(lane_t *lane)
{
    const executor_t *executor = lane->executor;
    if (executor->mismatched)
        return false;
    if (lane->plan)
        return lane->awaits_engine ? executor->engine->is_ready(executor->engine, lane)
                                   : lane_transfers_done(lane);
    bool held =
        executor->schedule.has_prologue && lane->segment > 0 && executor->lanes[0].segment == 0;
    return lane->segment < executor->schedule.segments && !held;
}

/* Goes no further than the end of a segment, which bounds the time of one call. */
static weft_status_t advance(lane_t *lane)
{
    if (!lane->plan) {
        plan_build(&lane->own_plan, &lane->executor->schedule, lane->segment);
        weft_status_t status = load(lane, &lane->own_plan);
        if (status != WEFT_OK)
            return status;
    }
    const plan_t *plan = lane->plan;
    const engine_t *engine = lane->executor->engine;
    weft_status_t status = engine ? engine->run(engine, lane) : WEFT_OK;
    if (status != WEFT_OK)
        return status == WEFT_PENDING ? WEFT_OK : status;
    for (; lane->next_step < plan->step_count; lane->next_step++)
        if (!take_step(lane, &plan->steps[lane->next_step]))
            return WEFT_OK;
    lane->plan = NULL;
    lane->segment += PLAN_LANES;
    return WEFT_OK;
}

weft_status_t executor_progress(void *coll, bool *moved)
{
    executor_t *executor = coll;
    weft_status_t outcome = WEFT_OK;
    for (lane_t *lane = executor->lanes; lane < executor->lanes + executor->lanes_in_use; lane++) {
        /* A second turn posts the next segment's receives before the core looks for messages. */
        for (int turn = 0; turn < 2 && has_work(lane); turn++) {
            *moved = true;
            weft_status_t status = advance(lane);
            if (status != WEFT_OK)
                return status;
        }
        if (lane->segment < executor->schedule.segments)
            outcome = WEFT_PENDING;
    }
    return outcome;
}

weft_status_t executor_arm(void *coll)
{
    executor_t *executor = coll;
    for (size_t i = 0; i < executor->lanes_in_use; i++)
        if (executor->lanes[i].awaits_engine || has_work(&executor->lanes[i]))
            return WEFT_PENDING;
    return WEFT_OK;
}

/* ---- Starting a call ---- */

static cached_plan_t *cache_entry(executor_t *executor, const weft_coll_call_t *call)
{
    const weft_coll_shape_t *shape = call->shape;
    uint64_t key = shape->count ^ (uint64_t)shape->root << 40 ^ (uint64_t)shape->type << 36 ^
                   (uint64_t)shape->collective << 32 ^ (uint64_t)shape->op << 29 ^
                   (uint64_t)call->in_place << 28;
    return &executor->cache[key * 0x9e3779b97f4a7c15U >> (64 - CACHE_BITS)];
}

static bool is_plan_of(const cached_plan_t *entry, const plan_recipe_t *recipe,
                       const weft_coll_call_t *call, size_t chunk_bytes)
{
    const weft_coll_shape_t *a = &entry->shape;
    const weft_coll_shape_t *b = call->shape;
    return entry->recipe == recipe && a->collective == b->collective && a->count == b->count &&
           a->type == b->type && a->op == b->op && a->root == b->root &&
           entry->in_place == call->in_place && entry->chunk_bytes == chunk_bytes;
}

static bool is_cacheable(const plan_schedule_t *schedule)
{
    const weft_coll_call_t *call = schedule->call;
    return schedule->segments == 1 && !call->send_counts && !call->recv_counts &&
           call->shape->collective != WEFT_COLL_GATHERV &&
           call->shape->collective != WEFT_COLL_SCATTERV;
}

/* Sets the schedule, and returns the call's one plan if the cache has or takes it. */
static const plan_t *prepare(executor_t *executor, const weft_coll_call_t *call,
                             const weft_coll_choice_t *choice)
{
    const plan_recipe_t *recipe = executor->algorithms[choice->algorithm][call->shape->collective];
    plan_schedule_t *schedule = &executor->schedule;
    cached_plan_t *entry = cache_entry(executor, call);
    if (is_plan_of(entry, recipe, call, choice->chunk_bytes)) {
        *schedule = (plan_schedule_t){recipe, entry->plan.segment.problem, call, .segments = 1};
        schedule->problem.shape = call->shape;
        return &entry->plan;
    }

    plan_problem_t problem = problem_of(executor, call->shape);
    *schedule = plan_schedule(recipe, &problem, call, choice->chunk_bytes);
    if (!is_cacheable(schedule))
        return NULL;
    *entry =
        (cached_plan_t){recipe, *call->shape, choice->chunk_bytes, call->in_place, entry->plan};
    plan_build(&entry->plan, schedule, 0);
    return &entry->plan;
}

weft_status_t executor_start_on(executor_t *executor, const engine_t *engine,
                                const weft_coll_call_t *call, const weft_coll_choice_t *choice)
{
    executor->engine = engine;
    const plan_t *plan = prepare(executor, call, choice);
    executor->lanes_in_use = plan_min(executor->schedule.segments, PLAN_LANES);
    for (size_t i = 0; i < executor->lanes_in_use; i++)
        executor->lanes[i].segment = i;
    weft_status_t status = plan ? load(&executor->lanes[0], plan) : WEFT_OK;
    bool moved = false;
    return status == WEFT_OK ? executor_progress(executor, &moved) : status;
}

weft_status_t executor_start(void *coll, const weft_coll_call_t *call,
                             const weft_coll_choice_t *choice)
{
    return executor_start_on(coll, NULL, call, choice);
}
