/* What the patterns share. */
#include "patterns.h"

plan_work_t plan_work_sum(plan_work_t a, plan_work_t b)
{
    double messages = a.messages + b.messages;
    return (plan_work_t){
        .steps = a.steps + b.steps,
        .messages = messages,
        .bytes = a.bytes + b.bytes,
        .memory = a.memory + b.memory,
        .forwards = a.forwards + b.forwards,
        .share = messages > 0 ? (a.share * a.messages + b.share * b.messages) / messages : 1};
}

plan_work_t plan_work_repeat(plan_work_t work, int times)
{
    work.steps *= times;
    work.messages *= times;
    work.bytes *= times;
    work.memory *= times;
    return work;
}

int plan_log2(int n)
{
    return n > 1 ? 32 - __builtin_clz((unsigned)n - 1) : 0;
}

int plan_power_of_two(int n)
{
    return 1 << plan_log2(n / 2 + 1);
}

bool plan_reduce_alone(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out)
{
    if (team.size > 1)
        return false;
    plan_operand(plan, in);
    plan_reduce(plan, out);
    return true;
}

/* Two operands commute, so a pair needs no slots and reduces as the data arrives. */
static bool needs_slots(plan_team_t team)
{
    return team.size != 2;
}

plan_fold_t plan_fold_begin(plan_t *plan, plan_team_t team, plan_span_t own, plan_span_t out)
{
    size_t slots = needs_slots(team) ? (size_t)team.size - 1 : 0;
    return (plan_fold_t){team, own, out, plan_scratch(plan, slots * out.count, own.partial)};
}

static plan_span_t fold_operand(const plan_t *plan, const plan_fold_t *fold, int member)
{
    if (member == fold->team.self)
        return fold->own;
    return plan_slots(plan, fold->slots, fold->out.count, member - (member > fold->team.self), 1);
}

void plan_fold_receive(plan_t *plan, const plan_fold_t *fold, int member)
{
    int peer = plan_rank(fold->team, member);
    if (needs_slots(fold->team))
        plan_recv(plan, peer, fold_operand(plan, fold, member));
    else
        plan_recv_reduce(plan, peer, fold->own.partial, fold->out, fold->own);
}

void plan_fold_end(plan_t *plan, const plan_fold_t *fold)
{
    plan_wait(plan);
    if (!needs_slots(fold->team))
        return;
    for (int member = 0; member < fold->team.size; member++)
        plan_operand(plan, fold_operand(plan, fold, member));
    plan_reduce(plan, fold->out);
}
