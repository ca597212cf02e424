#include "plan.h"

#include <stdlib.h>

#define CACHE_LINE 64

void plan_begin(plan_t *plan, const plan_segment_t *segment)
{
    *plan = (plan_t){.segment = *segment,
                     .steps = plan->steps,
                     .step_capacity = plan->step_capacity,
                     .operands = plan->operands,
                     .operand_capacity = plan->operand_capacity};
}

void plan_free(plan_t *plan)
{
    free(plan->steps);
    free(plan->operands);
}

/* ---- Spans ---- */

size_t plan_width(const plan_t *plan, plan_span_t span)
{
    const plan_problem_t *problem = &plan->segment.problem;
    return span.partial ? problem->partial_bytes : problem->shape->element_bytes;
}

plan_span_t plan_slice(const plan_t *plan, plan_span_t span, size_t first, size_t count)
{
    span.offset += first * plan_width(plan, span);
    span.count = count;
    return span;
}

plan_span_t plan_slots(const plan_t *plan, plan_span_t span, size_t length, int first, int count)
{
    return plan_slice(plan, span, (size_t)first * length, (size_t)count * length);
}

static plan_span_t take(const plan_t *plan, plan_span_t span, size_t *used)
{
    span.offset = *used;
    *used += plan_divide_up(span.count * plan_width(plan, span), CACHE_LINE) * CACHE_LINE;
    return span;
}

plan_span_t plan_scratch(plan_t *plan, size_t count, bool partial)
{
    return take(plan, (plan_span_t){PLAN_SCRATCH, partial, 0, count}, &plan->scratch_bytes);
}

bool plan_same_place(plan_span_t a, plan_span_t b)
{
    return a.space == b.space && a.offset == b.offset;
}

/* How many of an array's elements fall in the window. */
static size_t in_window(size_t count, size_t first, size_t window)
{
    return count > first ? plan_min(count - first, window) : 0;
}

static plan_blocks_t caller_blocks(const plan_t *plan, plan_space_t space)
{
    const plan_segment_t *segment = &plan->segment;
    const weft_coll_call_t *call = segment->call;
    bool sending = space == PLAN_SEND_BUFFER;
    return (plan_blocks_t){.base = {.space = space, .count = segment->window},
                           .first = segment->first,
                           .even_count = call->shape->count,
                           .counts = sending ? call->send_counts : call->recv_counts,
                           .offsets = sending ? call->send_offsets : call->recv_offsets};
}

plan_blocks_t plan_input_blocks(const plan_t *plan)
{
    const weft_coll_call_t *call = plan->segment.call;
    bool shared = call->in_place && (call->shape->collective == WEFT_COLL_ALLTOALL ||
                                     call->shape->collective == WEFT_COLL_ALLTOALLV);
    return caller_blocks(plan, shared ? PLAN_RECV_BUFFER : PLAN_SEND_BUFFER);
}

plan_blocks_t plan_output_blocks(const plan_t *plan)
{
    return caller_blocks(plan, PLAN_RECV_BUFFER);
}

/* A buffer that holds one vector, or else only this rank's block of `other`. */
static plan_span_t single(const plan_t *plan, plan_space_t space, plan_space_t other)
{
    const plan_segment_t *segment = &plan->segment;
    const weft_coll_call_t *call = segment->call;
    size_t count = call->shape->count;
    switch (call->shape->collective) {
    case WEFT_COLL_BARRIER:
    case WEFT_COLL_BROADCAST:
    case WEFT_COLL_REDUCE:
    case WEFT_COLL_ALLREDUCE:
        if (call->in_place || call->shape->collective == WEFT_COLL_BROADCAST)
            space = PLAN_RECV_BUFFER;
        break;
    default: {
        plan_blocks_t blocks = caller_blocks(plan, other);
        int rank = segment->problem.group->rank;
        if (call->in_place)
            return plan_block(plan, &blocks, rank);
        if (call->shape->collective == WEFT_COLL_GATHERV ||
            call->shape->collective == WEFT_COLL_SCATTERV)
            count = call->own_count;
        else if (blocks.counts)
            count = blocks.counts[rank];
    }
    }
    return plan_slice(plan, (plan_span_t){.space = space}, segment->first,
                      in_window(count, segment->first, segment->window));
}

plan_span_t plan_input(const plan_t *plan)
{
    return single(plan, PLAN_SEND_BUFFER, PLAN_RECV_BUFFER);
}

plan_span_t plan_output(const plan_t *plan)
{
    return single(plan, PLAN_RECV_BUFFER, PLAN_SEND_BUFFER);
}

plan_blocks_t plan_split(plan_span_t span, int parts)
{
    return (plan_blocks_t){.base = span, .parts = parts};
}

plan_blocks_t plan_scratch_blocks(plan_t *plan, const plan_blocks_t *blocks, int count,
                                  bool partial)
{
    plan_blocks_t slots = *blocks;
    slots.base = plan_scratch(plan, (size_t)count * blocks->base.count, partial);
    slots.base.count = blocks->base.count;
    slots.slotted = true;
    return slots;
}

size_t plan_longest(const plan_blocks_t *blocks)
{
    return blocks->parts ? plan_divide_up(blocks->base.count, (size_t)blocks->parts)
                         : blocks->base.count;
}

plan_span_t plan_block(const plan_t *plan, const plan_blocks_t *blocks, int member)
{
    size_t longest = plan_longest(blocks);
    size_t slot = (size_t)member * longest;
    if (blocks->parts)
        return plan_slice(plan, blocks->base, slot, in_window(blocks->base.count, slot, longest));

    int index = member;
    if (blocks->owners)
        index = member < blocks->owner_count ? blocks->owners[member] : -1;
    if (index < 0)
        return plan_slice(plan, blocks->base, 0, 0);
    size_t count = blocks->counts ? blocks->counts[index] : blocks->even_count;
    size_t start = blocks->counts ? blocks->offsets[index] : (size_t)index * count;
    return plan_slice(plan, blocks->base, blocks->slotted ? slot : start + blocks->first,
                      count < blocks->least_count ? 0 : in_window(count, blocks->first, longest));
}

/* ---- Steps ---- */

/* Returns the array with room for one more item, unless it sets `out_of_memory`. */
static void *make_room(plan_t *plan, void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (count < *capacity)
        return items;
    size_t larger = plan_max(16, 2 * count);
    void *moved = reallocarray(items, larger, item_bytes);
    if (!moved) {
        plan->out_of_memory = true;
        return items;
    }
    *capacity = larger;
    return moved;
}

static void add(plan_t *plan, plan_step_t step)
{
    plan->steps = make_room(plan, plan->steps, plan->step_count, &plan->step_capacity, sizeof step);
    if (!plan->out_of_memory)
        plan->steps[plan->step_count++] = step;
}

static bool worth_sending(const plan_t *plan, plan_span_t span)
{
    return span.count > 0 || plan->segment.index == 0;
}

static void add_message(plan_t *plan, plan_step_t step)
{
    plan->most_messages = plan_max(plan->most_messages, ++plan->open_messages);
    add(plan, step);
}

void plan_send(plan_t *plan, int peer, plan_span_t from)
{
    if (worth_sending(plan, from))
        add_message(plan, (plan_step_t){PLAN_SEND, peer, .from = from});
}

void plan_recv(plan_t *plan, int peer, plan_span_t to)
{
    if (worth_sending(plan, to))
        add_message(plan, (plan_step_t){PLAN_RECV, peer, .to = to});
}

void plan_recv_reduce(plan_t *plan, int peer, bool partial, plan_span_t to, plan_span_t operand)
{
    if (to.count == 0) {
        plan_recv(plan, peer, to);
        return;
    }
    plan_span_t landing = {to.space, partial, to.offset, to.count};
    if (plan_same_place(to, operand) || plan_width(plan, landing) != plan_width(plan, to)) {
        landing.space = PLAN_LANDING;
        landing = take(plan, landing, &plan->open_landing_bytes);
        plan->landing_bytes = plan_max(plan->landing_bytes, plan->open_landing_bytes);
    }
    plan_operand(plan, operand);
    plan->open_operands = 0;
    add_message(plan,
                (plan_step_t){PLAN_RECV_REDUCE, peer, to, landing, plan->operand_count - 1, 1});
}

void plan_wait(plan_t *plan)
{
    if (plan->open_messages > 0)
        add(plan, (plan_step_t){PLAN_WAIT});
    plan->open_messages = 0;
    plan->open_landing_bytes = 0;
}

void plan_copy(plan_t *plan, plan_span_t to, plan_span_t from)
{
    to.count = from.count;
    if (to.partial != from.partial) {
        plan_operand(plan, from);
        plan_reduce(plan, to);
    } else if (from.count > 0 && !plan_same_place(to, from)) {
        add(plan, (plan_step_t){PLAN_COPY, .to = to, .from = from});
    }
}

void plan_operand(plan_t *plan, plan_span_t operand)
{
    plan->operands = make_room(plan, plan->operands, plan->operand_count, &plan->operand_capacity,
                               sizeof operand);
    if (plan->out_of_memory)
        return;
    plan->operands[plan->operand_count++] = operand;
    plan->open_operands++;
}

void plan_reduce(plan_t *plan, plan_span_t to)
{
    size_t count = plan->open_operands;
    plan->open_operands = 0;
    if (to.count == 0) {
        plan->operand_count -= count;
        return;
    }
    plan->most_operands = plan_max(plan->most_operands, count);
    add(plan, (plan_step_t){PLAN_REDUCE, .to = to, .first_operand = plan->operand_count - count,
                            .operand_count = count});
}

void plan_write_length(plan_t *plan, plan_span_t to, uint64_t length)
{
    add(plan, (plan_step_t){PLAN_WRITE_LENGTH, .to = to, .length = length});
}

void plan_check_length(plan_t *plan, int peer, plan_span_t from, uint64_t length)
{
    add(plan, (plan_step_t){PLAN_CHECK_LENGTH, peer, .from = from, .length = length});
}
