#include "patterns.h"

void plan_ring_reduce_scatter(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                              plan_span_t out)
{
    plan_span_t carried = plan_block(plan, in, plan_neighbour(team, -1));
    if (plan_reduce_alone(plan, team, carried, out))
        return;
    plan_span_t spare[2] = {0};
    for (int i = 0; i < 2 && i < team.size - 2; i++)
        spare[i] = plan_scratch(plan, plan_longest(in), true);

    for (int step = 0; step < team.size - 1; step++) {
        plan_span_t own = plan_block(plan, in, plan_neighbour(team, -2 - step));
        plan_span_t sum =
            step == team.size - 2 ? out : plan_slice(plan, spare[step % 2], 0, own.count);
        plan_recv_reduce(plan, plan_rank(team, plan_neighbour(team, -1)), carried.partial, sum,
                         own);
        plan_send(plan, plan_rank(team, plan_neighbour(team, 1)), carried);
        plan_wait(plan);
        carried = sum;
    }
}

void plan_ring_allgather(plan_t *plan, plan_team_t team, plan_span_t in, const plan_blocks_t *out)
{
    plan_span_t carried = in;
    for (int step = 1; step < team.size; step++) {
        plan_wait(plan);
        plan_span_t arriving = plan_block(plan, out, plan_neighbour(team, -step));
        plan_recv(plan, plan_rank(team, plan_neighbour(team, -1)), arriving);
        plan_send(plan, plan_rank(team, plan_neighbour(team, 1)), carried);
        carried = arriving;
    }
    plan_copy(plan, plan_block(plan, out, team.self), in);
    plan_wait(plan);
}

void plan_ring_allreduce(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out)
{
    plan_blocks_t inputs = plan_split(in, team.size);
    plan_blocks_t outputs = plan_split(out, team.size);
    plan_span_t own = plan_block(plan, &outputs, team.self);
    plan_ring_reduce_scatter(plan, team, &inputs, own);
    plan_ring_allgather(plan, team, own, &outputs);
}

plan_work_t plan_ring_work(int members, double raw, double wide, bool reducing)
{
    double steps = members - 1;
    double bytes = members > 1 ? raw + (steps - 1) * wide : 0;
    return (plan_work_t){steps, steps, bytes, .memory = reducing ? bytes : 0, .share = 1};
}

plan_work_t plan_ring_allreduce_work(int members, double raw, double wide)
{
    return plan_work_sum(plan_ring_work(members, raw / members, wide / members, true),
                         plan_ring_work(members, raw / members, raw / members, false));
}
