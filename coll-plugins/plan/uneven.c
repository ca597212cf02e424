/* The v-forms in which only the two ends of a block know its length. */
#include "patterns.h"

size_t plan_envelope_bytes(int ranks)
{
    size_t share = 16384 / (size_t)plan_power_of_two(ranks);
    return plan_max(64, plan_min(share, 512));
}

/* The caller's blocks, not cut to the segment. */
static plan_blocks_t whole(plan_blocks_t blocks)
{
    blocks.first = 0;
    blocks.base.count = SIZE_MAX;
    return blocks;
}

/* The elements at the start of each block that travel in its envelope. */
static size_t enclosed_count(const plan_t *plan)
{
    const plan_problem_t *problem = &plan->segment.problem;
    return (plan_envelope_bytes(problem->group->ranks) - sizeof(uint64_t)) /
           problem->shape->element_bytes;
}

static void swap_envelopes(plan_t *plan, plan_alltoall_t *exchange)
{
    plan_team_t team = plan_everyone(plan);
    size_t width = plan->segment.problem.shape->element_bytes;
    size_t header = sizeof(uint64_t) / width;
    size_t room = enclosed_count(plan);
    size_t total = (size_t)team.size * (header + room);
    plan_blocks_t in = whole(plan_input_blocks(plan));
    plan_blocks_t out = whole(plan_output_blocks(plan));
    plan_blocks_t leaving = plan_split(plan_scratch(plan, total, false), team.size);
    plan_blocks_t arriving = plan_split(plan_scratch(plan, total, false), team.size);

    for (int peer = 0; peer < team.size; peer++) {
        plan_span_t envelope = plan_block(plan, &leaving, peer);
        plan_span_t block = plan_block(plan, &in, peer);
        plan_write_length(plan, plan_slice(plan, envelope, 0, header), block.count * width);
        if (block.count <= room)
            plan_copy(plan, plan_slice(plan, envelope, header, room), block);
    }
    exchange(plan, team, &leaving, &arriving);
    for (int peer = 0; peer < team.size; peer++) {
        plan_span_t envelope = plan_block(plan, &arriving, peer);
        plan_span_t block = plan_block(plan, &out, peer);
        plan_check_length(plan, peer, plan_slice(plan, envelope, 0, header), block.count * width);
        if (block.count <= room)
            plan_copy(plan, block, plan_slice(plan, envelope, header, block.count));
    }
}

void plan_any_alltoall(plan_t *plan, plan_alltoall_t *exchange)
{
    plan_blocks_t in = plan_input_blocks(plan);
    plan_blocks_t out = plan_output_blocks(plan);
    if (plan->segment.problem.shape->collective == WEFT_COLL_ALLTOALL) {
        exchange(plan, plan_everyone(plan), &in, &out);
    } else if (plan->segment.index == 0) {
        swap_envelopes(plan, exchange);
    } else {
        in.least_count = out.least_count = enclosed_count(plan) + 1;
        plan_pairwise_alltoall(plan, plan_everyone(plan), &in, &out);
    }
}

/* This rank's block in one piece, or an empty span at the root, which copies its own by segments so
 * that no step takes long. */
static plan_span_t whole_own_block(const plan_t *plan, plan_span_t piece)
{
    const plan_problem_t *problem = &plan->segment.problem;
    piece.count = problem->group->rank == problem->shape->root ? 0 : plan->segment.call->own_count;
    return piece;
}

void plan_gatherv(plan_t *plan)
{
    plan_team_t team = plan_everyone(plan);
    int root = plan->segment.problem.shape->root;
    plan_span_t in = plan_input(plan);
    plan_blocks_t pieces = plan_output_blocks(plan);
    plan_blocks_t blocks = whole(pieces);
    if (plan->segment.index == 0)
        plan_star_gather(plan, team, root, whole_own_block(plan, in), &blocks);
    if (team.self == root)
        plan_copy(plan, plan_block(plan, &pieces, root), in);
}

void plan_scatterv(plan_t *plan)
{
    plan_team_t team = plan_everyone(plan);
    int root = plan->segment.problem.shape->root;
    plan_blocks_t pieces = plan_input_blocks(plan);
    plan_blocks_t blocks = whole(pieces);
    plan_span_t out = plan_output(plan);
    if (plan->segment.index == 0)
        plan_star_scatter(plan, team, root, &blocks, whole_own_block(plan, out));
    if (team.self == root)
        plan_copy(plan, out, plan_block(plan, &pieces, root));
}
