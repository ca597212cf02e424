#include "scenario.h"

#include <stdlib.h>
#include <string.h>

#include "machine.h"

/* One of a rank's two buffers. */
typedef struct side {
    size_t *counts, *offsets; /* by peer if it is an array of blocks, else NULL */
    size_t total;
} side_t;

typedef struct member {
    weft_group_t group;
    weft_coll_call_t call;
    void *layout;
    side_t in, out;
    /* Where the input and the output are. In place they share one space. */
    plan_space_t in_space, out_space;
    size_t in_start, out_start;
} member_t;

typedef struct run {
    const scenario_t *scenario;
    weft_coll_shape_t shape;
    int ranks;
    member_t *members;
    machine_rank_t *machine;
} run_t;

static bool is(const run_t *run, weft_collective_t even_form)
{
    return run->shape.collective == even_form || run->shape.collective == even_form + 1;
}

static bool is_uneven(const run_t *run)
{
    return run->shape.collective >= WEFT_COLL_GATHER &&
           (run->shape.collective - WEFT_COLL_GATHER) % 2 == 1;
}

static size_t draw(const run_t *run, int a, int b, size_t choices)
{
    return scramble(scramble(run->scenario->seed + (uint64_t)a * 65536) + (uint64_t)b) % choices;
}

/* ---- The call ---- */

static bool works_in_place(const run_t *run, int rank)
{
    bool at_root_only = is(run, WEFT_COLL_GATHER) || is(run, WEFT_COLL_SCATTER) ||
                        run->shape.collective == WEFT_COLL_REDUCE;
    if (run->scenario->disagree || (at_root_only && rank != run->shape.root))
        return false;
    return draw(run, rank, MOST_RANKS, 2);
}

/* The length of what `from` has for `to`, as the sender or the receiver sees it. */
static size_t block_count(const run_t *run, int from, int to, bool sending)
{
    const scenario_t *scenario = run->scenario;
    if (!is_uneven(run))
        return run->shape.count;
    int last = run->ranks - 1;
    if (scenario->disagree && from + to == last && from == (is(run, WEFT_COLL_SCATTER) ? 0 : last))
        return sending ? scenario->sent : scenario->expected;

    if (is(run, WEFT_COLL_GATHER) || is(run, WEFT_COLL_ALLGATHER))
        to = from;
    else if (!is(run, WEFT_COLL_ALLTOALL))
        from = to;
    if (from > to && (works_in_place(run, from) || works_in_place(run, to)))
        return block_count(run, to, from, sending);
    if (from == to && from == run->ranks / 2)
        return scenario->count;
    return draw(run, from, to + 1, 3) ? draw(run, from, to, scenario->count + 1) : 0;
}

/* Uneven blocks lie in falling order, with gaps. */
static side_t side_of(const run_t *run, int rank, bool sending)
{
    bool at_root = rank == run->shape.root;
    bool gathers = is(run, WEFT_COLL_ALLGATHER) || (is(run, WEFT_COLL_GATHER) && at_root);
    bool scatters = is(run, WEFT_COLL_REDUCE_SCATTER) || (is(run, WEFT_COLL_SCATTER) && at_root);
    if (!is(run, WEFT_COLL_ALLTOALL) && !(sending ? scatters : gathers)) {
        bool unused = sending ? is(run, WEFT_COLL_SCATTER)
                              : is(run, WEFT_COLL_GATHER) ||
                                    (run->shape.collective == WEFT_COLL_REDUCE && !at_root);
        int peer = run->shape.root < 0 ? rank : run->shape.root;
        size_t count = block_count(run, sending ? rank : peer, sending ? peer : rank, sending);
        return (side_t){.total = unused ? 0 : count};
    }
    side_t side = {allocate((size_t)run->ranks, sizeof(size_t)),
                   allocate((size_t)run->ranks, sizeof(size_t))};
    for (int i = 0; i < run->ranks; i++) {
        int peer = is_uneven(run) ? run->ranks - 1 - i : i;
        side.counts[peer] = block_count(run, sending ? rank : peer, sending ? peer : rank, sending);
        side.offsets[peer] = side.total + (is_uneven(run) && peer % 4 == 1);
        side.total = side.offsets[peer] + side.counts[peer];
    }
    return side;
}

static void describe(const run_t *run, int rank)
{
    member_t *member = &run->members[rank];
    member->group = run->scenario->group->group;
    member->group.rank = rank;
    member->layout = algorithm_layout(&run->scenario->algorithm, &member->group);
    side_t in = member->in = side_of(run, rank, true);
    side_t out = member->out = side_of(run, rank, false);

    weft_coll_call_t *call = &member->call;
    *call = (weft_coll_call_t){sizeof *call, &run->shape, .in_place = works_in_place(run, rank)};
    if (is_uneven(run)) {
        call->send_counts = in.counts;
        call->send_offsets = in.offsets;
        call->recv_counts = out.counts;
        call->recv_offsets = out.offsets;
        call->own_count = is(run, WEFT_COLL_GATHER) ? in.total : out.total;
    }

    member->in_space = PLAN_SEND_BUFFER;
    member->out_space = PLAN_RECV_BUFFER;
    if (!call->in_place && run->shape.collective != WEFT_COLL_BROADCAST)
        return;
    if (in.counts && !out.counts) {
        member->out_space = PLAN_SEND_BUFFER;
        member->out_start = in.offsets[rank];
    } else {
        member->in_space = PLAN_RECV_BUFFER;
        member->in_start = out.counts && !in.counts ? out.offsets[rank] : 0;
    }
}

static void fill_buffers(const member_t *member, memory_t spaces[PLAN_SPACES])
{
    spaces[PLAN_SEND_BUFFER].count = member->in_space == PLAN_SEND_BUFFER ? member->in.total : 0;
    spaces[PLAN_RECV_BUFFER].count = member->out_space == PLAN_RECV_BUFFER ? member->out.total : 0;
    for (int space = PLAN_SEND_BUFFER; space <= PLAN_RECV_BUFFER; space++)
        spaces[space].cells = allocate(spaces[space].count, sizeof(cell_t));
    for (size_t i = 0; i < member->in.total; i++)
        spaces[member->in_space].cells[member->in_start + i] = cell_input(member->group.rank, i);
}

/* ---- The result ---- */

static cell_t input_for(const run_t *run, int from, int to, size_t index)
{
    const side_t *in = &run->members[from].in;
    return cell_input(from, (in->offsets ? in->offsets[to] : 0) + index);
}

static cell_t reduction_for(const run_t *run, int to, size_t index)
{
    cell_t sum = input_for(run, 0, to, index);
    for (int from = 1; from < run->ranks; from++)
        sum = cell_combine(sum, input_for(run, from, to, index));
    sum.kind = RESULT;
    return sum;
}

static void expect_output(const run_t *run, int rank, cell_t *cells)
{
    const side_t *out = &run->members[rank].out;
    for (int from = 0; out->counts && from < run->ranks; from++)
        for (size_t i = 0; i < out->counts[from]; i++)
            cells[out->offsets[from] + i] = input_for(run, from, rank, i);
    for (size_t i = 0; !out->counts && i < out->total; i++)
        cells[i] = plan_reduces(run->shape.collective) ? reduction_for(run, rank, i)
                                                       : input_for(run, run->shape.root, rank, i);
}

static const char *compare(const run_t *run, memory_t got, const cell_t *wanted)
{
    bool ordered = run->scenario->group->group.reproducible;
    for (size_t i = 0; i < got.count; i++) {
        if (got.cells[i].kind != wanted[i].kind || got.cells[i].terms != wanted[i].terms)
            return "a buffer holds the wrong terms";
        if (ordered && got.cells[i].order != wanted[i].order)
            return "ranks were folded out of order";
    }
    return NULL;
}

/* Looks at all of both buffers, so that a stray write shows. */
static const char *check_rank(const run_t *run, int rank)
{
    const member_t *member = &run->members[rank];
    const memory_t *got = run->machine[rank].spaces;
    memory_t wanted[PLAN_SPACES];
    fill_buffers(member, wanted);
    cell_t *output = wanted[member->out_space].cells + member->out_start;
    const char *fault = NULL;
    if (run->shape.collective == WEFT_COLL_ALLREDUCE && rank > 0) {
        size_t bytes = member->out.total * sizeof(cell_t);
        memcpy(output, run->machine[0].spaces[PLAN_RECV_BUFFER].cells, bytes);
        if (memcmp(output, got[PLAN_RECV_BUFFER].cells, bytes) != 0)
            fault = "ranks got different bits";
    } else {
        expect_output(run, rank, output);
    }
    for (int space = PLAN_SEND_BUFFER; space <= PLAN_RECV_BUFFER; space++) {
        fault = fault ? fault : compare(run, got[space], wanted[space].cells);
        free(wanted[space].cells);
    }
    return fault;
}

/* Even with no elements, a rank depends on all whose data it would otherwise get. */
static bool met_its_peers(const run_t *run, int rank)
{
    const uint64_t *heard = run->machine[rank].heard;
    int root = run->shape.root;
    if (run->shape.collective == WEFT_COLL_BROADCAST || is(run, WEFT_COLL_SCATTER))
        return heard[root / 64] >> root % 64 & 1;
    return (root >= 0 && rank != root) || set_size(heard) == run->ranks;
}

static void release(run_t *run)
{
    for (int rank = 0; rank < run->ranks; rank++) {
        member_t *member = &run->members[rank];
        free(member->layout);
        free(member->in.counts);
        free(member->in.offsets);
        free(member->out.counts);
        free(member->out.offsets);
        free(run->machine[rank].spaces[PLAN_SEND_BUFFER].cells);
        free(run->machine[rank].spaces[PLAN_RECV_BUFFER].cells);
    }
    free(run->members);
    free(run->machine);
}

outcome_t scenario_run(const scenario_t *scenario)
{
    int ranks = scenario->group->group.ranks;
    int root = scenario->disagree ? 0 : (int)(scramble(scenario->seed) % (uint64_t)ranks);
    run_t run = {scenario, shape_of(scenario->collective, scenario->type, scenario->count, root),
                 ranks, allocate((size_t)ranks, sizeof(member_t)),
                 allocate((size_t)ranks, sizeof(machine_rank_t))};
    for (int rank = 0; rank < ranks; rank++) {
        const member_t *member = &run.members[rank];
        describe(&run, rank);
        fill_buffers(member, run.machine[rank].spaces);
        plan_problem_t problem = plan_problem(&member->group, &run.shape, member->layout);
        run.machine[rank].schedule =
            plan_schedule(scenario->algorithm.recipes[scenario->collective], &problem,
                          &member->call, scenario->chunk_bytes);
    }

    outcome_t outcome = {machine_run(run.machine, ranks)};
    for (int rank = 0; rank < ranks && !outcome.fault; rank++) {
        outcome.fault = met_its_peers(&run, rank) ? check_rank(&run, rank)
                                                  : "a rank can finish without its peers";
        int peers = set_size(run.machine[rank].peers);
        outcome.most_peers = peers > outcome.most_peers ? peers : outcome.most_peers;
    }
    release(&run);
    return outcome;
}
