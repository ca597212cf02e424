#include "machine.h"

#include <stdlib.h>
#include <string.h>

#define MOST_MESSAGES 128

const char machine_mismatch[] = "lengths differ";

/* One rank in one segment, with the messages that it has begun since its last wait. */
typedef struct runner {
    machine_rank_t *rank;
    plan_t *plan;
    size_t next, unmatched;
    const plan_step_t *messages[MOST_MESSAGES];
    bool matched[MOST_MESSAGES];
    size_t message_count;
    bool queued;
} runner_t;

typedef struct machine {
    runner_t *runners;
    int count;
    int *ready, ready_count;
    size_t element_bytes;
    const char *fault;
} machine_t;

/* Kept between runs: at a thousand ranks, touching new memory would take most of the time. */
static plan_t plans[MOST_RANKS];

cell_t cell_input(int rank, size_t index)
{
    uint64_t term = scramble((uint64_t)rank << 40 | index);
    return (cell_t){term, (uint32_t)(term >> 20), INPUT};
}

cell_t cell_combine(cell_t a, cell_t b)
{
    return (cell_t){a.terms + b.terms, (uint32_t)scramble((uint64_t)a.order + b.order), PARTIAL};
}

int set_size(const uint64_t set[SET_WORDS])
{
    int size = 0;
    for (int i = 0; i < SET_WORDS; i++)
        size += __builtin_popcountll(set[i]);
    return size;
}

static void require(machine_t *machine, bool condition, const char *fault)
{
    if (!condition && !machine->fault)
        machine->fault = fault;
}

/* ---- Memory ---- */

static size_t bytes_of(const runner_t *runner, plan_span_t span)
{
    const plan_problem_t *problem = &runner->rank->schedule.problem;
    return span.count * (span.partial ? problem->partial_bytes : problem->shape->element_bytes);
}

/* A span's cells, `stride` to an element. */
typedef struct view {
    cell_t *cells;
    size_t count, stride;
    bool partial;
} view_t;

static view_t view(machine_t *machine, const runner_t *runner, plan_span_t span)
{
    memory_t memory = runner->rank->spaces[span.space];
    size_t first = span.offset / machine->element_bytes;
    size_t cells = bytes_of(runner, span) / machine->element_bytes;
    bool inside = cells == 0 || first + cells <= memory.count;
    require(machine, inside, "a span is out of bounds");
    if (!inside || cells == 0)
        return (view_t){memory.cells, 0, 1};
    return (view_t){memory.cells + first, span.count, cells / span.count, span.partial};
}

static void copy(machine_t *machine, view_t to, view_t from)
{
    require(machine, to.count == from.count && to.stride == from.stride, "widths differ");
    if (!machine->fault && to.count > 0)
        memcpy(to.cells, from.cells, to.count * to.stride * sizeof(cell_t));
}

/* Garbage, or a cell read as what it is not, spoils a result. That is allowed in padding. */
static cell_t operand_at(view_t operand, size_t index)
{
    cell_t cell = index < operand.count ? operand.cells[index * operand.stride] : (cell_t){0};
    return cell.kind == (operand.partial ? PARTIAL : INPUT) ? cell : (cell_t){0};
}

static void reduce(machine_t *machine, const runner_t *runner, const plan_step_t *step,
                   const view_t *arrived)
{
    view_t to = view(machine, runner, step->to);
    const plan_span_t *operands = runner->plan->operands + step->first_operand;
    for (size_t index = 0; index < to.count; index++) {
        cell_t sum = arrived ? operand_at(*arrived, index) : (cell_t){0};
        for (size_t i = 0; i < step->operand_count; i++) {
            cell_t next = operand_at(view(machine, runner, operands[i]), index);
            if (i == 0 && !arrived)
                sum = next;
            else
                sum = sum.kind && next.kind ? cell_combine(sum, next) : (cell_t){0};
        }
        if (sum.kind != GARBAGE)
            sum.kind = to.partial ? PARTIAL : RESULT;
        memset(to.cells + index * to.stride, 0, to.stride * sizeof(cell_t));
        to.cells[index * to.stride] = sum;
    }
}

/* ---- Races ---- */

static bool overlap(const runner_t *runner, plan_span_t a, plan_span_t b)
{
    return a.space == b.space && a.count > 0 && b.count > 0 &&
           a.offset < b.offset + bytes_of(runner, b) && b.offset < a.offset + bytes_of(runner, a);
}

static bool touches(const runner_t *runner, const plan_step_t *step, plan_span_t span)
{
    for (size_t i = 0; i < step->operand_count; i++)
        if (overlap(runner, runner->plan->operands[step->first_operand + i], span))
            return true;
    return overlap(runner, step->to, span) || overlap(runner, step->from, span);
}

static bool writes_into(const runner_t *runner, const plan_step_t *writer, const plan_step_t *other)
{
    return (writer->to.count > 0 && touches(runner, other, writer->to)) ||
           (writer->action == PLAN_RECV_REDUCE && touches(runner, other, writer->from));
}

static bool apart_or_equal(const runner_t *runner, plan_span_t a, plan_span_t b)
{
    return !overlap(runner, a, b) ||
           (a.offset == b.offset && bytes_of(runner, a) == bytes_of(runner, b));
}

static void check_races(machine_t *machine, const runner_t *runner, const plan_step_t *step)
{
    for (size_t i = 0; i < runner->message_count; i++)
        require(machine,
                !writes_into(runner, step, runner->messages[i]) &&
                    !writes_into(runner, runner->messages[i], step),
                "a step races with a message in flight");
    for (size_t i = 0; i < step->operand_count; i++) {
        plan_span_t operand = runner->plan->operands[step->first_operand + i];
        require(machine, apart_or_equal(runner, step->to, operand), "an operand overlaps the sum");
        require(machine, !overlap(runner, step->from, operand), "a message lands on its operand");
    }
    require(machine,
            step->action == PLAN_COPY ? !overlap(runner, step->to, step->from)
                                      : apart_or_equal(runner, step->to, step->from),
            "a step's source overlaps its target");
}

/* ---- Messages ---- */

static void wake(machine_t *machine, int rank)
{
    if (!machine->runners[rank].queued)
        machine->ready[machine->ready_count++] = rank;
    machine->runners[rank].queued = true;
}

static void deliver(machine_t *machine, const runner_t *sender, const plan_step_t *send,
                    const runner_t *receiver, const plan_step_t *recv)
{
    plan_span_t landing = recv->action == PLAN_RECV ? recv->to : recv->from;
    require(machine, bytes_of(sender, send->from) == bytes_of(receiver, landing), machine_mismatch);
    view_t landed = view(machine, receiver, landing);
    copy(machine, landed, view(machine, sender, send->from));
    if (recv->action == PLAN_RECV_REDUCE)
        reduce(machine, receiver, recv, &landed);
    for (int i = 0; i <= machine->count / 64; i++)
        receiver->rank->heard[i] |= sender->rank->heard[i];
}

static void post(machine_t *machine, int rank, const plan_step_t *step)
{
    runner_t *runner = &machine->runners[rank];
    require(machine, step->peer >= 0 && step->peer < machine->count && step->peer != rank,
            "a message has a bad peer");
    require(machine, runner->message_count < plan_min(MOST_MESSAGES, runner->plan->most_messages),
            "too many messages are in flight");
    if (machine->fault)
        return;
    runner->rank->peers[step->peer / 64] |= 1ULL << step->peer % 64;
    size_t own = runner->message_count++;
    runner->messages[own] = step;
    runner->matched[own] = false;

    runner_t *peer = &machine->runners[step->peer];
    bool sending = step->action == PLAN_SEND;
    for (size_t i = 0; i < peer->message_count; i++) {
        const plan_step_t *other = peer->messages[i];
        if (peer->matched[i] || other->peer != rank || (other->action == PLAN_SEND) == sending)
            continue;
        if (sending)
            deliver(machine, runner, step, peer, other);
        else
            deliver(machine, peer, other, runner, step);
        runner->matched[own] = peer->matched[i] = true;
        if (--peer->unmatched == 0)
            wake(machine, step->peer);
        return;
    }
    runner->unmatched++;
}

/* ---- Running ---- */

static void begin_step(machine_t *machine, int rank, const plan_step_t *step)
{
    const runner_t *runner = &machine->runners[rank];
    check_races(machine, runner, step);
    if (step->action == PLAN_COPY) {
        copy(machine, view(machine, runner, step->to), view(machine, runner, step->from));
    } else if (step->action == PLAN_REDUCE) {
        require(machine, step->operand_count <= runner->plan->most_operands, "too many operands");
        reduce(machine, runner, step, NULL);
    } else if (step->action == PLAN_WRITE_LENGTH) {
        *view(machine, runner, step->to).cells = (cell_t){step->length, .kind = LENGTH};
    } else if (step->action == PLAN_CHECK_LENGTH) {
        cell_t cell = *view(machine, runner, step->from).cells;
        require(machine, cell.kind == LENGTH, "an envelope has no length");
        require(machine, cell.terms == step->length, machine_mismatch);
    } else {
        post(machine, rank, step);
    }
}

static void run_until_blocked(machine_t *machine, int rank)
{
    runner_t *runner = &machine->runners[rank];
    runner->queued = false;
    for (; runner->next < runner->plan->step_count && !machine->fault; runner->next++) {
        const plan_step_t *step = &runner->plan->steps[runner->next];
        if (step->action != PLAN_WAIT)
            begin_step(machine, rank, step);
        else if (runner->unmatched > 0)
            return;
        else
            runner->message_count = 0;
    }
}

static memory_t garbage(const machine_t *machine, size_t bytes)
{
    size_t count = bytes / machine->element_bytes;
    return (memory_t){allocate(count, sizeof(cell_t)), count};
}

static void run_segment(machine_t *machine, machine_rank_t *ranks, size_t segment)
{
    for (int rank = 0; rank < machine->count; rank++) {
        plan_t *plan = &plans[rank];
        if (segment < ranks[rank].schedule.segments)
            plan_build(plan, &ranks[rank].schedule, segment);
        else
            plan_begin(plan, &(plan_segment_t){0});
        require(machine, !plan->out_of_memory, "no memory");
        ranks[rank].spaces[PLAN_SCRATCH] = garbage(machine, plan->scratch_bytes);
        ranks[rank].spaces[PLAN_LANDING] = garbage(machine, plan->landing_bytes);
        machine->runners[rank] = (runner_t){&ranks[rank], plan};
        wake(machine, rank);
    }
    while (machine->ready_count > 0)
        run_until_blocked(machine, machine->ready[--machine->ready_count]);
    for (int rank = 0; rank < machine->count; rank++) {
        const runner_t *runner = &machine->runners[rank];
        require(machine, runner->next == runner->plan->step_count, "deadlock");
        require(machine, runner->message_count == 0, "a plan ends with messages in flight");
        free(ranks[rank].spaces[PLAN_SCRATCH].cells);
        free(ranks[rank].spaces[PLAN_LANDING].cells);
    }
}

const char *machine_run(machine_rank_t *ranks, int count)
{
    machine_t machine = {.runners = allocate((size_t)count, sizeof(runner_t)),
                         .count = count,
                         .ready = allocate((size_t)count, sizeof(int)),
                         .element_bytes = ranks->schedule.problem.shape->element_bytes};
    size_t segments = 0;
    for (int rank = 0; rank < count; rank++) {
        segments = plan_max(segments, ranks[rank].schedule.segments);
        ranks[rank].heard[rank / 64] = 1ULL << rank % 64;
    }
    size_t first = ranks->schedule.has_prologue;
    if (first)
        run_segment(&machine, ranks, 0);
    while (segments > first && !machine.fault)
        run_segment(&machine, ranks, --segments);
    free(machine.runners);
    free(machine.ready);
    return machine.fault;
}
