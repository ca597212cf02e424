#include "patterns.h"

/* A power of two of the members. Each of the first `extras` corners is an even member, which stands
 * in for the odd one after it. */
typedef struct cube {
    plan_team_t team;
    int corners, extras, self;
    bool partial_inputs;
} cube_t;

typedef void cube_allreduce_t(plan_t *plan, const cube_t *cube, plan_span_t in, plan_span_t out);

static int partner(const cube_t *cube, int bit)
{
    int corner = cube->self ^ bit;
    return plan_rank(cube->team, corner < cube->extras ? 2 * corner : corner + cube->extras);
}

static bool partner_sends_partial(const cube_t *cube, int bit)
{
    return bit > 1 || cube->partial_inputs || (cube->self ^ bit) < cube->extras;
}

static void run_on_cube(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out,
                        cube_allreduce_t *allreduce)
{
    if (plan_reduce_alone(plan, team, in, out))
        return;
    cube_t cube = {team, plan_power_of_two(team.size), .partial_inputs = in.partial};
    cube.extras = team.size - cube.corners;
    if (team.self >= 2 * cube.extras) {
        cube.self = team.self - cube.extras;
        allreduce(plan, &cube, in, out);
        return;
    }

    int mate = plan_rank(team, team.self ^ 1);
    if (team.self % 2) {
        plan_send(plan, mate, in);
        plan_wait(plan);
        plan_recv(plan, mate, out);
    } else {
        plan_span_t both = plan_scratch(plan, in.count, true);
        plan_recv_reduce(plan, mate, in.partial, both, in);
        plan_wait(plan);
        cube.self = team.self / 2;
        allreduce(plan, &cube, both, out);
        plan_send(plan, mate, out);
    }
    plan_wait(plan);
}

static void double_up(plan_t *plan, const cube_t *cube, plan_span_t in, plan_span_t out)
{
    plan_span_t spare[2] = {0};
    for (int bit = 1, step = 0; bit < cube->corners; bit *= 2, step++) {
        bool last = 2 * bit == cube->corners;
        if (!last && step < 2)
            spare[step] = plan_scratch(plan, in.count, true);
        plan_span_t sum = last ? out : spare[step % 2];
        int peer = partner(cube, bit);
        bool partial = partner_sends_partial(cube, bit);

        if (plan_same_place(sum, in)) {
            /* The input must have left before the sum replaces it. */
            plan_span_t theirs = plan_scratch(plan, in.count, partial);
            plan_recv(plan, peer, theirs);
            plan_send(plan, peer, in);
            plan_wait(plan);
            plan_operand(plan, in);
            plan_operand(plan, theirs);
            plan_reduce(plan, sum);
        } else {
            plan_recv_reduce(plan, peer, partial, sum, in);
            plan_send(plan, peer, in);
            plan_wait(plan);
        }
        in = sum;
    }
}

static plan_span_t half(const plan_t *plan, plan_span_t span, bool upper)
{
    plan_blocks_t halves = plan_split(span, 2);
    return plan_block(plan, &halves, upper);
}

/* Near partners come first and get the most bytes: they are the likeliest to share a host. */
static void halve_from(plan_t *plan, const cube_t *cube, int bit, plan_span_t in, plan_span_t out)
{
    int peer = partner(cube, bit);
    bool upper = cube->self & bit;
    bool last = 2 * bit == cube->corners;
    plan_span_t own = half(plan, in, upper);
    plan_span_t result = half(plan, out, upper);
    plan_span_t sum = last ? result : own.partial ? own : plan_scratch(plan, own.count, true);

    plan_recv_reduce(plan, peer, partner_sends_partial(cube, bit), sum, own);
    plan_send(plan, peer, half(plan, in, !upper));
    plan_wait(plan);
    if (!last)
        halve_from(plan, cube, 2 * bit, sum, result);
    plan_recv(plan, peer, half(plan, out, !upper));
    plan_send(plan, peer, result);
    plan_wait(plan);
}

static void halve_and_double(plan_t *plan, const cube_t *cube, plan_span_t in, plan_span_t out)
{
    halve_from(plan, cube, 1, in, out);
}

void plan_doubling_allreduce(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out)
{
    run_on_cube(plan, team, in, out, double_up);
}

void plan_halving_allreduce(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out)
{
    run_on_cube(plan, team, in, out, halve_and_double);
}

static plan_work_t with_extras(plan_work_t cube, int members, double raw)
{
    int corners = plan_power_of_two(members);
    if (corners == members)
        return cube;
    cube.share = (double)corners / members;
    return plan_work_sum(cube, (plan_work_t){2, 2, 2 * raw, raw, .share = 1 - cube.share});
}

plan_work_t plan_doubling_work(int members, double raw, double wide)
{
    double steps = plan_log2(plan_power_of_two(members));
    double bytes = members > 1 ? raw + (steps - 1) * wide : 0;
    return with_extras((plan_work_t){steps, steps, bytes, bytes, .share = 1}, members, raw);
}

plan_work_t plan_halving_work(int members, double raw, double wide)
{
    int corners = plan_power_of_two(members);
    plan_work_t work = plan_ring_allreduce_work(corners, raw, wide);
    work.steps = work.messages = 2 * plan_log2(corners);
    return with_extras(work, members, raw);
}
