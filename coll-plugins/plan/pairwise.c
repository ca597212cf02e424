#include "patterns.h"

void plan_pairwise_reduce_scatter(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                                  plan_span_t out)
{
    plan_fold_t fold = plan_fold_begin(plan, team, plan_block(plan, in, team.self), out);
    for (int round = 1; round < team.size; round++) {
        int owner = plan_neighbour(team, round);
        plan_fold_receive(plan, &fold, plan_neighbour(team, -round));
        plan_send(plan, plan_rank(team, owner), plan_block(plan, in, owner));
        plan_end_round(plan, round);
    }
    plan_fold_end(plan, &fold);
}

void plan_pairwise_allgather(plan_t *plan, plan_team_t team, plan_span_t in,
                             const plan_blocks_t *out)
{
    for (int round = 1; round < team.size; round++) {
        int source = plan_neighbour(team, -round);
        plan_recv(plan, plan_rank(team, source), plan_block(plan, out, source));
        plan_send(plan, plan_rank(team, plan_neighbour(team, round)), in);
        plan_end_round(plan, round);
    }
    plan_copy(plan, plan_block(plan, out, team.self), in);
    plan_wait(plan);
}

/* In round k, members whose numbers add up to k swap their blocks. Because both directions move in
 * one round, a member that works in place sets aside only the blocks of the current batch. */
void plan_pairwise_alltoall(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                            const plan_blocks_t *out)
{
    bool in_place = plan_same_place(in->base, out->base);
    size_t length = plan_longest(in);
    size_t batch = plan_min((size_t)team.size, PLAN_BATCH);
    plan_span_t aside = plan_scratch(plan, in_place ? batch * length : 0, false);

    for (int round = 0; round < team.size; round++) {
        int member = (round - team.self + team.size) % team.size;
        if (member != team.self) {
            plan_span_t leaving = plan_block(plan, in, member);
            if (in_place) {
                plan_span_t slot = plan_slots(plan, aside, length, round % PLAN_BATCH, 1);
                plan_copy(plan, slot, leaving);
                leaving = plan_slice(plan, slot, 0, leaving.count);
            }
            plan_recv(plan, plan_rank(team, member), plan_block(plan, out, member));
            plan_send(plan, plan_rank(team, member), leaving);
        }
        plan_end_round(plan, round + 1);
    }
    plan_copy(plan, plan_block(plan, out, team.self), plan_block(plan, in, team.self));
    plan_wait(plan);
}

plan_work_t plan_pairwise_work(int members, double block, bool reducing)
{
    double others = members - 1;
    return (plan_work_t){.steps = (double)plan_divide_up((size_t)members - 1, PLAN_BATCH),
                         .messages = others,
                         .bytes = others * block,
                         .memory = reducing ? others * block : 0,
                         .share = 1};
}
