/* Checks every plan of p2p and hier without running it. */
#include <stdlib.h>
#include <string.h>

#include "machine.h"
#include "scenario.h"

static test_group_t group;

static bool next_recipe(int *at, scenario_t *scenario)
{
    while (algorithm_at(*at / PLAN_COLLECTIVES, &scenario->algorithm)) {
        scenario->collective = (*at)++ % PLAN_COLLECTIVES;
        scenario->group = &group;
        if (scenario->algorithm.recipes[scenario->collective])
            return true;
    }
    return false;
}

static bool is_offered(const scenario_t *scenario)
{
    if (scenario->algorithm.needs_hosts && group.group.hosts == 1)
        return false;
    weft_coll_shape_t shape = shape_of(scenario->collective, scenario->type, scenario->count, 0);
    void *layout = algorithm_layout(&scenario->algorithm, &group.group);
    plan_problem_t problem = plan_problem(&group.group, &shape, layout);
    bool offered = plan_estimate(scenario->algorithm.recipes, &problem, &(weft_coll_choice_t){0});
    free(layout);
    return offered;
}

static void report(const scenario_t *scenario, const char *fault)
{
    fail_msg("%s/%s, collective %d, %d ranks on %d hosts, count %zu, chunk %zu, seed %llu: %s",
             scenario->algorithm.plugin, scenario->algorithm.name, scenario->collective,
             group.group.ranks, group.group.hosts, scenario->count, scenario->chunk_bytes,
             (unsigned long long)scenario->seed, fault);
}

/* In reproducible mode if the recipe is offered there, so that its order is checked too. Returns
 * the most peers that a rank had. */
static int check(scenario_t *scenario)
{
    scenario->type = plan_reduces(scenario->collective) ? WEFT_BFLOAT16 : WEFT_INT64;
    group.group.reproducible = true;
    group.group.reproducible = is_offered(scenario);
    if (!is_offered(scenario))
        return 0;
    outcome_t outcome = scenario_run(scenario);
    if (outcome.fault)
        report(scenario, outcome.fault);
    return outcome.most_peers;
}

static void place_by_seed(int ranks, uint64_t seed)
{
    int most_hosts = scramble(seed + 1) % 4 && ranks > 8 ? 8 : ranks;
    int hosts = ranks == 1 ? 1 : 2 + (int)(scramble(seed + 2) % (uint64_t)(most_hosts - 1));
    group_place(&group, ranks, hosts, scramble(seed + 3) % PLACEMENTS);
    group.group.narrow_partials = scramble(seed + 4) % 4 == 0;
}

static bool has_one_vector(const scenario_t *scenario)
{
    return scenario->collective <= WEFT_COLL_ALLREDUCE;
}

/* A few segments, the last of them short. Blocks of alltoallv lie on both sides of what an envelope
 * holds. */
static void size_by_seed(scenario_t *scenario, int ranks)
{
    size_t random = scramble(scenario->seed + 5);
    scenario->chunk_bytes = 8;
    scenario->count = 1 + random % (ranks > 16 ? 3 : 7);
    if (has_one_vector(scenario)) {
        scenario->count = 1 + random % (3 * (size_t)ranks + 3);
        scenario->chunk_bytes = 4 + (random >> 32) % (4 * scenario->count);
    } else if (scenario->collective == WEFT_COLL_ALLTOALLV) {
        scenario->count = plan_envelope_bytes(ranks) / 8 + 8;
        scenario->chunk_bytes = 8 * scenario->count / 2;
    }
}

static void plans_are_right_up_to_64_ranks(void **state)
{
    (void)state;
    scenario_t scenario = {0};
    for (int ranks = 1; ranks <= 64; ranks++) {
        for (int repeat = 0; repeat < (ranks <= 10 ? 20 : 1); repeat++) {
            for (int at = 0; next_recipe(&at, &scenario);) {
                place_by_seed(ranks, ++scenario.seed);
                size_by_seed(&scenario, ranks);
                check(&scenario);
            }
        }
    }
}

static void calls_with_no_elements_meet_their_peers(void **state)
{
    (void)state;
    scenario_t scenario = {0};
    for (int ranks = 1; ranks <= 35; ranks += ranks < 9 ? 1 : 13) {
        for (int at = 0; next_recipe(&at, &scenario);) {
            place_by_seed(ranks, ++scenario.seed);
            check(&scenario);
        }
    }
}

/* Whether checking takes time and memory in the square of the ranks. */
static bool is_costly(const scenario_t *scenario)
{
    const char *name = scenario->algorithm.name;
    return scenario->collective >= WEFT_COLL_ALLGATHER || !strcmp(name, "pairwise") ||
           (scenario->collective == WEFT_COLL_ALLREDUCE &&
            (!strcmp(name, "ring") || !strcmp(name, "bruck")));
}

/* A costly recipe gets one of the rank counts, and of two forms that share their plans, the uneven
 * one. The envelopes of alltoallv would take gigabytes; they travel by the plans of alltoall. */
static void plans_are_right_near_1000_ranks(void **state)
{
    (void)state;
#ifdef SANITIZED
    skip(); /* it would take minutes and gigabytes */
#endif
    static const int rank_counts[] = {997, 1024, 1025};
    scenario_t scenario = {0};
    for (int i = 0; i < 3; i++) {
        for (int at = 0; next_recipe(&at, &scenario);) {
            int ranks = rank_counts[i];
            if (scenario.collective == WEFT_COLL_ALLGATHER ||
                scenario.collective == WEFT_COLL_REDUCE_SCATTER ||
                (is_costly(&scenario) && at % 3 != i))
                continue;
            if (scenario.collective == WEFT_COLL_ALLTOALLV)
                ranks /= 4;
            group_place(&group, ranks, 32, ++scenario.seed % LOPSIDED);
            scenario.count = has_one_vector(&scenario) ? 37 : 1;
            if (has_one_vector(&scenario) && strcmp(scenario.algorithm.name, "bruck") == 0)
                scenario.count = 1;
            check(&scenario);
        }
    }
}

static void logarithmic_allreduces_have_few_peers(void **state)
{
    (void)state;
    scenario_t scenario = {.count = 2};
    int checked = 0;
    group_place(&group, 256, 16, IN_BLOCKS);
    for (int at = 0; next_recipe(&at, &scenario);) {
        const char *name = scenario.algorithm.name;
        if (scenario.collective != WEFT_COLL_ALLREDUCE || !strcmp(name, "star") ||
            !strcmp(name, "pairwise"))
            continue;
        assert_in_range(check(&scenario), 1, strcmp(name, "bruck") ? 8 : 15);
        checked++;
    }
    assert_int_equal(checked, 8);
}

static void differing_lengths_are_a_mismatch(void **state)
{
    (void)state;
    /* Around nothing, an envelope's 63 elements, and multiples of the chunk. */
    static const size_t lengths[] = {0, 1, 63, 64, 100, 101, 200, 300};
    scenario_t scenario = {.type = WEFT_INT64, .count = 120, .chunk_bytes = 800, .disagree = true};
    group_place(&group, 5, 2, INTERLEAVED);
    for (int at = 0; next_recipe(&at, &scenario);) {
        if (scenario.collective != WEFT_COLL_GATHERV && scenario.collective != WEFT_COLL_SCATTERV &&
            scenario.collective != WEFT_COLL_ALLTOALLV)
            continue;
        for (int pair = 0; pair < 64; pair++) {
            scenario.sent = lengths[pair / 8];
            scenario.expected = lengths[pair % 8];
            const char *fault = scenario_run(&scenario).fault;
            if (fault != (scenario.sent == scenario.expected ? NULL : machine_mismatch))
                report(&scenario, fault ? fault : "the difference went unnoticed");
        }
    }
}

static void every_collective_has_a_reproducible_algorithm(void **state)
{
    (void)state;
    scenario_t scenario = {.type = WEFT_FLOAT32, .count = 1000};
    group_place(&group, 7, 1, IN_BLOCKS);
    group.group.reproducible = true;
    unsigned offered = 0;
    for (int at = 0; next_recipe(&at, &scenario);)
        offered |= (unsigned)is_offered(&scenario) << scenario.collective;
    assert_int_equal(offered, (1U << PLAN_COLLECTIVES) - 1);
}

static size_t partial_bytes(weft_type_t type, weft_op_t op)
{
    weft_coll_shape_t shape = shape_of(WEFT_COLL_ALLREDUCE, type, 1, 0);
    shape.op = op;
    return plan_problem(&group.group, &shape, NULL).partial_bytes;
}

static void partials_are_narrow_only_where_allowed(void **state)
{
    (void)state;
    group_place(&group, 4, 1, IN_BLOCKS);
    assert_int_equal(partial_bytes(WEFT_BFLOAT16, WEFT_SUM), 4);
    assert_int_equal(partial_bytes(WEFT_FLOAT8_E4M3, WEFT_PROD), 4);
    group.group.narrow_partials = true;
    assert_int_equal(partial_bytes(WEFT_BFLOAT16, WEFT_AVG), 2);
    assert_int_equal(partial_bytes(WEFT_FLOAT16, WEFT_SUM), 2);
    assert_int_equal(partial_bytes(WEFT_FLOAT16, WEFT_AVG), 4);
    assert_int_equal(partial_bytes(WEFT_INT16, WEFT_AVG), 8);
    group.group.reproducible = true;
    assert_int_equal(partial_bytes(WEFT_BFLOAT16, WEFT_SUM), 4);
}

/* ---- Huge calls ---- */

static size_t end_of_output(const plan_t *plan)
{
    size_t end = 0;
    for (const plan_step_t *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->to.space == PLAN_RECV_BUFFER && step->to.count > 0)
            end = plan_max(end, step->to.offset + step->to.count * plan_width(plan, step->to));
    return end;
}

static void check_huge_call(const scenario_t *scenario, bool in_place)
{
    static size_t counts[MOST_RANKS], offsets[MOST_RANKS];
    size_t ranks = (size_t)group.group.ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        counts[rank] = scenario->count;
        offsets[rank] = rank * scenario->count;
    }
    weft_coll_shape_t shape = shape_of(scenario->collective, scenario->type, scenario->count, 0);
    weft_coll_call_t call = {sizeof call,
                             &shape,
                             .send_counts = counts,
                             .send_offsets = offsets,
                             .recv_counts = counts,
                             .recv_offsets = offsets,
                             .own_count = counts[0],
                             .in_place = in_place};
    void *layout = algorithm_layout(&scenario->algorithm, &group.group);
    plan_problem_t problem = plan_problem(&group.group, &shape, layout);
    plan_schedule_t schedule = plan_schedule(scenario->algorithm.recipes[shape.collective],
                                             &problem, &call, scenario->chunk_bytes);
    plan_t plan = {0};
    for (size_t segment = 0; segment < 2; segment++) {
        plan_build(&plan, &schedule, segment);
        /* Each area is padded to a cache line. */
        if (plan.scratch_bytes + plan.landing_bytes > PLAN_SCRATCH_BUDGET + 64 * (ranks + 16))
            report(scenario, "too much scratch space");
    }
    plan_build(&plan, &schedule, schedule.segments - 1);
    bool fills_all =
        shape.collective == WEFT_COLL_ALLGATHER || shape.collective >= WEFT_COLL_ALLTOALL;
    if (shape.collective == WEFT_COLL_ALLREDUCE || (fills_all && !in_place))
        assert_int_equal(end_of_output(&plan),
                         (fills_all ? ranks : 1) * scenario->count * shape.element_bytes);
    plan_free(&plan);
    free(layout);
}

static void huge_calls_reach_their_end_in_bounded_scratch(void **state)
{
    (void)state;
    scenario_t scenario = {.type = WEFT_BFLOAT16, .count = ((size_t)1 << 32) + 12345};
    for (int ranks = 2; ranks <= 1024; ranks += 1 + ranks / 3) {
        for (int at = 0; next_recipe(&at, &scenario);) {
            scenario.seed++;
            scenario.chunk_bytes = scenario.seed % 3 ? 0 : (size_t)1 << 30;
            group_place(&group, ranks, 2 + ranks / 9, ranks <= 64 ? scenario.seed % PLACEMENTS : 0);
            if (scenario.collective == WEFT_COLL_BARRIER)
                continue;
            check_huge_call(&scenario, false);
            check_huge_call(&scenario, true);
        }
    }
}

/* ---- The checker itself ---- */

typedef enum flaw {
    NONE,
    SEND_FIRST,
    RACE,
    TWICE,
    ROUNDED,
    UNORDERED,
    FLAWS
} flaw_t;

/* Every rank collects all inputs and folds them. */
static void build_flawed(plan_t *plan, const plan_recipe_t *recipe)
{
    plan_team_t team = plan_everyone(plan);
    plan_span_t in = plan_input(plan);
    plan_blocks_t all = plan_split(plan_scratch(plan, 3 * in.count, false), 3);
    if (recipe->variant == SEND_FIRST || recipe->variant == RACE) {
        plan_send(plan, plan_neighbour(team, 1), plan_block(plan, &all, 0));
        if (recipe->variant == SEND_FIRST)
            plan_wait(plan);
        plan_recv(plan, plan_neighbour(team, -1), plan_block(plan, &all, 0));
        plan_wait(plan);
    }
    plan_ring_allgather(plan, team, in, &all);
    plan_span_t sum = plan_scratch(plan, in.count, recipe->variant != ROUNDED);
    plan_operand(plan, plan_block(plan, &all, recipe->variant == UNORDERED ? 2 : 0));
    plan_operand(plan, plan_block(plan, &all, recipe->variant == TWICE ? 0 : 1));
    plan_reduce(plan, sum);
    plan_operand(plan, sum);
    plan_operand(plan, plan_block(plan, &all, recipe->variant == UNORDERED ? 0 : 2));
    plan_reduce(plan, plan_output(plan));
}

static void the_checker_finds_flaws(void **state)
{
    (void)state;
    static const char *const faults[FLAWS] = {"",
                                              "deadlock",
                                              "a step races with a message in flight",
                                              "a buffer holds the wrong terms",
                                              "a buffer holds the wrong terms",
                                              "ranks were folded out of order"};
    group_place(&group, 3, 1, IN_BLOCKS);
    group.group.reproducible = true;
    scenario_t scenario = {.group = &group, WEFT_COLL_ALLREDUCE, WEFT_BFLOAT16, 4};
    algorithm_at(0, &scenario.algorithm);
    plan_recipe_t recipe = *scenario.algorithm.recipes[WEFT_COLL_ALLREDUCE];
    recipe.build = build_flawed;
    plan_algorithm_t flawed = {[WEFT_COLL_ALLREDUCE] = &recipe};
    scenario.algorithm.recipes = flawed;
    for (recipe.variant = NONE; recipe.variant < FLAWS; recipe.variant++) {
        const char *fault = scenario_run(&scenario).fault;
        assert_string_equal(fault ? fault : "", faults[recipe.variant]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checker_finds_flaws),
        cmocka_unit_test(plans_are_right_up_to_64_ranks),
        cmocka_unit_test(calls_with_no_elements_meet_their_peers),
        cmocka_unit_test(logarithmic_allreduces_have_few_peers),
        cmocka_unit_test(differing_lengths_are_a_mismatch),
        cmocka_unit_test(every_collective_has_a_reproducible_algorithm),
        cmocka_unit_test(partials_are_narrow_only_where_allowed),
        cmocka_unit_test(huge_calls_reach_their_end_in_bounded_scratch),
        cmocka_unit_test(plans_are_right_near_1000_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
