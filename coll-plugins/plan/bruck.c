#include "patterns.h"

static int peer_at(plan_team_t team, int distance)
{
    return plan_rank(team, plan_neighbour(team, distance));
}

/* How many slots there are from `first` on, up to `most`. */
static int run_length(plan_team_t team, int first, int most)
{
    return team.size - first < most ? team.size - first : most;
}

plan_span_t plan_bruck_collect(plan_t *plan, plan_team_t team, plan_span_t in, size_t length)
{
    plan_span_t slots = plan_scratch(plan, (size_t)team.size * length, in.partial);
    plan_copy(plan, slots, in);
    for (int distance = 1; distance < team.size; distance *= 2) {
        int run = run_length(team, distance, distance);
        plan_recv(plan, peer_at(team, distance), plan_slots(plan, slots, length, distance, run));
        plan_send(plan, peer_at(team, -distance), plan_slots(plan, slots, length, 0, run));
        plan_wait(plan);
    }
    return slots;
}

void plan_bruck_allgather(plan_t *plan, plan_team_t team, plan_span_t in, const plan_blocks_t *out)
{
    size_t length = plan_longest(out);
    plan_span_t slots = plan_bruck_collect(plan, team, in, length);
    for (int slot = 0; slot < team.size; slot++) {
        plan_span_t block = plan_block(plan, out, plan_neighbour(team, slot));
        plan_copy(plan, block, plan_slice(plan, slots, (size_t)slot * length, block.count));
    }
}

void plan_bruck_allreduce(plan_t *plan, plan_team_t team, plan_span_t in, plan_span_t out)
{
    plan_span_t slots = plan_bruck_collect(plan, team, in, in.count);
    for (int member = 0; in.count > 0 && member < team.size; member++) {
        int slot = (member - team.self + team.size) % team.size;
        plan_operand(plan, plan_slots(plan, slots, in.count, slot, 1));
    }
    plan_reduce(plan, out);
}

/* The all-gather backwards. The padding of short blocks is reduced too, and never used. */
void plan_bruck_reduce_scatter(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                               plan_span_t out)
{
    if (plan_reduce_alone(plan, team, plan_block(plan, in, team.self), out))
        return;
    size_t length = plan_longest(in);
    plan_span_t slots = plan_scratch(plan, (size_t)team.size * length, true);
    for (int slot = 0; slot < team.size; slot++)
        plan_copy(plan, plan_slots(plan, slots, length, slot, 1),
                  plan_block(plan, in, plan_neighbour(team, slot)));

    for (int distance = plan_power_of_two(team.size - 1); distance > 1; distance /= 2) {
        int run = run_length(team, distance, distance);
        plan_span_t kept = plan_slots(plan, slots, length, 0, run);
        plan_recv_reduce(plan, peer_at(team, -distance), true, kept, kept);
        plan_send(plan, peer_at(team, distance), plan_slots(plan, slots, length, distance, run));
        plan_wait(plan);
    }
    size_t next_count = plan_block(plan, in, plan_neighbour(team, 1)).count;
    plan_recv_reduce(plan, peer_at(team, -1), true, out, plan_slice(plan, slots, 0, out.count));
    plan_send(plan, peer_at(team, 1), plan_slice(plan, slots, length, next_count));
    plan_wait(plan);
}

plan_work_t plan_bruck_work(int members, double slot)
{
    double steps = plan_log2(members);
    return (plan_work_t){steps, steps, (members - 1) * slot, members * slot, .share = 1};
}

/* Copies the slots whose index has `bit` into or out of `packed`, and returns the part it used. */
static plan_span_t repack(plan_t *plan, plan_team_t team, plan_span_t slots, plan_span_t packed,
                          int bit, bool packing)
{
    size_t length = slots.count / (size_t)team.size;
    int done = 0;
    for (int first = bit; first < team.size; first += 2 * bit) {
        int run = run_length(team, first, bit);
        plan_span_t loose = plan_slots(plan, slots, length, first, run);
        plan_span_t tight = plan_slots(plan, packed, length, done, run);
        plan_copy(plan, packing ? tight : loose, packing ? loose : tight);
        done += run;
    }
    return plan_slots(plan, packed, length, 0, done);
}

/* The block in slot i has i members to travel, and takes one hop for each bit of i. */
void plan_bruck_alltoall(plan_t *plan, plan_team_t team, const plan_blocks_t *in,
                         const plan_blocks_t *out)
{
    size_t length = plan_block(plan, in, 0).count;
    plan_span_t slots = plan_scratch(plan, (size_t)team.size * length, false);
    plan_span_t leaving = plan_scratch(plan, slots.count / 2, false);
    plan_span_t arriving = plan_scratch(plan, slots.count / 2, false);
    for (int slot = 0; slot < team.size; slot++)
        plan_copy(plan, plan_slots(plan, slots, length, slot, 1),
                  plan_block(plan, in, plan_neighbour(team, slot)));

    for (int bit = 1; bit < team.size; bit *= 2) {
        plan_span_t packed = repack(plan, team, slots, leaving, bit, true);
        plan_recv(plan, peer_at(team, -bit), plan_slice(plan, arriving, 0, packed.count));
        plan_send(plan, peer_at(team, bit), packed);
        plan_wait(plan);
        repack(plan, team, slots, arriving, bit, false);
    }
    for (int slot = 0; slot < team.size; slot++)
        plan_copy(plan, plan_block(plan, out, plan_neighbour(team, -slot)),
                  plan_slots(plan, slots, length, slot, 1));
}

plan_work_t plan_bruck_alltoall_work(int members, double block)
{
    double steps = plan_log2(members);
    double bytes = steps * members / 2 * block;
    return (plan_work_t){steps, steps, bytes, 2 * bytes + 2 * members * block, .share = 1};
}
