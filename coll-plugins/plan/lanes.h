/* The executor's state, and the parts of a step that do not depend on what carries it out. */
#ifndef WEFT_PLAN_LANES_H
#define WEFT_PLAN_LANES_H

#include "executor.h"
#include "reduce.h"

#include <string.h>

#define CACHE_BITS 5

typedef struct transfer {
    weft_coll_message_t message; /* first, so that `consume` finds the rest */
    const struct lane *lane;
    const plan_step_t *step;
} transfer_t;

/* Zeroed memory that only grows. */
typedef struct area {
    void *base;
    size_t bytes;
} area_t;

typedef struct lane {
    struct executor *executor;
    size_t segment;     /* running or next */
    const plan_t *plan; /* NULL between segments */
    size_t next_step;
    size_t posted, finished; /* transfers since the last wait */
    uintptr_t spaces[PLAN_SPACES];
    area_t scratch, transfers, inputs;
    plan_t own_plan;
    bool awaits_engine; /* and not its messages */
} lane_t;

/* The plan of a call that has one segment and no arrays of counts. */
typedef struct cached_plan {
    const plan_recipe_t *recipe; /* NULL: the entry is empty */
    weft_coll_shape_t shape;
    size_t chunk_bytes;
    bool in_place;
    plan_t plan;
} cached_plan_t;

typedef struct executor {
    const weft_host_t *host;
    const weft_group_t *group;
    const plan_algorithm_t *algorithms;
    void *layout;
    size_t scratch_budget;

    const struct engine *engine; /* of the running call; NULL: the processor */
    plan_schedule_t schedule;
    size_t lanes_in_use;
    bool mismatched; /* the core has been told, and will end the call */
    lane_t lanes[PLAN_LANES];
    cached_plan_t cache[1 << CACHE_BITS];
} executor_t;

/* Takes the steps of a call instead of the processor. */
typedef struct engine {
    /* Aligned to a cache line at least. */
    weft_status_t (*find_scratch)(const struct engine *engine, const lane_t *lane, size_t bytes,
                                  void **base);
    /* Goes on from `next_step`. WEFT_PENDING until all of the plan has taken effect. */
    weft_status_t (*run)(const struct engine *engine, lane_t *lane);
    /* Whether a lane that `awaits_engine` can go on. */
    bool (*is_ready)(const struct engine *engine, const lane_t *lane);
} engine_t;

/* As executor_start. */
weft_status_t executor_start_on(executor_t *executor, const engine_t *engine,
                                const weft_coll_call_t *call, const weft_coll_choice_t *choice);

/* Sums are made on integers, because an empty span may lie in a buffer that is NULL. */
static inline char *lane_address(const lane_t *lane, plan_span_t span)
{
    return (char *)(lane->spaces[span.space] + span.offset);
}

static inline size_t lane_width(const lane_t *lane, plan_span_t span)
{
    const plan_problem_t *problem = &lane->executor->schedule.problem;
    return span.partial ? problem->partial_bytes : problem->shape->element_bytes;
}

static inline size_t lane_bytes_of(const lane_t *lane, plan_span_t span)
{
    return span.count * lane_width(lane, span);
}

static inline reduce_input_t lane_array(const lane_t *lane, plan_span_t span, size_t first)
{
    size_t width = lane_width(lane, span);
    return (reduce_input_t){lane_address(lane, span) + first * width,
                            width > lane->executor->schedule.problem.shape->element_bytes};
}

static inline reduce_task_t lane_task(const lane_t *lane, plan_span_t to, size_t first,
                                      size_t count, const reduce_input_t *inputs,
                                      size_t input_count)
{
    const plan_problem_t *problem = &lane->executor->schedule.problem;
    reduce_input_t out = lane_array(lane, to, first);
    return (reduce_task_t){.type = problem->shape->type,
                           .op = problem->shape->op,
                           .out = (void *)out.data,
                           .out_wide = out.wide,
                           .inputs = inputs,
                           .input_count = input_count,
                           .count = count,
                           .divisor = to.partial ? 1 : problem->group->ranks};
}

/* What a PLAN_RECV_REDUCE does with the bytes of its message from `offset` on. */
static inline reduce_task_t lane_arrival(const lane_t *lane, const plan_step_t *step, size_t offset,
                                         const void *data, size_t bytes, reduce_input_t inputs[2])
{
    int shift = __builtin_ctzl(lane_width(lane, step->from));
    inputs[0] = lane_array(lane, lane->plan->operands[step->first_operand], offset >> shift);
    inputs[1] = (reduce_input_t){data, lane_array(lane, step->from, 0).wide};
    return lane_task(lane, step->to, offset >> shift, bytes >> shift, inputs, 2);
}

/* What a PLAN_REDUCE does. It lasts until the next one. */
static inline reduce_task_t lane_reduction(const lane_t *lane, const plan_step_t *step)
{
    reduce_input_t *inputs = lane->inputs.base;
    for (size_t i = 0; i < step->operand_count; i++)
        inputs[i] = lane_array(lane, lane->plan->operands[step->first_operand + i], 0);
    return lane_task(lane, step->to, 0, step->to.count, inputs, step->operand_count);
}

static inline void lane_post(lane_t *lane, const plan_step_t *step, weft_memory_t memory,
                             void (*consume)(weft_coll_message_t *, size_t, const void *, size_t))
{
    const executor_t *executor = lane->executor;
    plan_span_t span = step->action == PLAN_RECV ? step->to : step->from;
    transfer_t *transfer = (transfer_t *)lane->transfers.base + lane->posted++;
    transfer->lane = lane;
    transfer->step = step;

    weft_coll_message_t *message = &transfer->message;
    message->size = sizeof *message;
    message->peer = step->peer;
    message->tag = (uint16_t)(lane - executor->lanes);
    message->buffer = lane_address(lane, span);
    message->bytes = lane_bytes_of(lane, span);
    message->memory = memory;
    message->consume = step->action == PLAN_RECV_REDUCE ? consume : NULL;
    message->done = false;
    if (step->action == PLAN_SEND)
        executor->host->coll->send(executor->group, message);
    else
        executor->host->coll->recv(executor->group, message);
}

static inline bool lane_transfers_done(lane_t *lane)
{
    const transfer_t *transfers = lane->transfers.base;
    while (lane->finished < lane->posted && transfers[lane->finished].message.done)
        lane->finished++;
    return lane->finished == lane->posted;
}

static inline bool lane_lengths_agree(const lane_t *lane, const plan_step_t *step)
{
    executor_t *executor = lane->executor;
    uint64_t sent;
    memcpy(&sent, lane_address(lane, step->from), sizeof sent);
    if (sent == step->length)
        return true;
    executor->mismatched = true;
    executor->host->coll->length_mismatch(executor->group, step->peer, sent, step->length);
    return false;
}

#endif
