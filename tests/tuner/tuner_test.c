/* The model's prices, and its picks among the real estimates of p2p and hier. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/plugin/tuner.h>

#include "layouts.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

static test_group_t placed;
static weft_group_t *const group = &placed.group;

/* Shared memory within hosts, and 10 Gbit/s between them. */
static void place(int ranks, int hosts, placement_t placement)
{
    group_place(&placed, ranks, hosts, placement);
    group->local_latency = 0.2e-6;
    group->local_bandwidth = 6e9;
    group->remote_latency = 25e-6;
    group->remote_bandwidth = 1.25e9;
}

static void place_on_loopback(int ranks, double crowding)
{
    place(ranks, 1, IN_BLOCKS);
    group->local_latency = 5e-6;
    group->local_bandwidth = 5e9;
    group->crowding = crowding;
}

static weft_coll_choice_t priced(const weft_coll_shape_t *shape, weft_coll_choice_t choice)
{
    const weft_tuner_vtable_t *tuner = weft_plugin_entry(NULL)[0]->vtable;
    tuner->price(NULL, group, shape, (weft_coll_choice_t *[]){&choice}, 1);
    return choice;
}

static weft_coll_choice_t cheapest(weft_collective_t collective, weft_type_t type, size_t count)
{
    weft_coll_shape_t shape = shape_of(collective, type, count, 0);
    weft_coll_choice_t best = {.seconds = INFINITY};
    test_algorithm_t algorithm;
    for (int i = 0; algorithm_at(i, &algorithm); i++) {
        if (algorithm.needs_hosts && group->hosts == 1)
            continue;
        void *layout = algorithm_layout(&algorithm, group);
        plan_problem_t problem = plan_problem(group, &shape, layout);
        weft_coll_choice_t choice = {sizeof choice, algorithm.plugin, algorithm.name};
        if (plan_estimate(algorithm.recipes, &problem, &choice)) {
            choice = priced(&shape, choice);
            assert_true(isfinite(choice.seconds) && choice.seconds >= 0);
            best = choice.seconds < best.seconds ? choice : best;
        }
        free(layout);
    }
    assert_non_null(best.algorithm_name);
    return best;
}

/* `allowed` is a list of names, each followed by a space. */
static void expect_pick(weft_collective_t collective, size_t bytes, const char *allowed)
{
    weft_coll_choice_t best = cheapest(collective, WEFT_FLOAT32, bytes / 4);
    char name[64];
    snprintf(name, sizeof name, "%s/%s ", best.plugin_name, best.algorithm_name);
    if (!strstr(allowed, name))
        fail_msg("collective %d of %zu bytes on %d ranks: %sis not among %s", collective, bytes,
                 group->ranks, name, allowed);
}

static void all_work_costs_and_crowding_costs_more(void **state)
{
    (void)state;
    static const weft_coll_choice_t works[] = {
        {.local_steps = 1},    {.remote_steps = 1},    {.local_bytes = 1}, {.remote_bytes = 1},
        {.local_messages = 1}, {.remote_messages = 1}, {.sync_steps = 1},  {.memory_bytes = 1}};
    weft_coll_shape_t shape = shape_of(WEFT_COLL_ALLREDUCE, WEFT_FLOAT32, 1, 0);
    for (size_t i = 0; i < sizeof works / sizeof works[0]; i++) {
        place(8, 2, IN_BLOCKS);
        double alone = priced(&shape, works[i]).seconds;
        group->crowding = 4;
        double crowded = priced(&shape, works[i]).seconds;
        assert_true(alone > 0);
        assert_true(works[i].remote_bytes > 0 ? crowded == alone : crowded > alone);
    }
}

static void chunks_grow_with_the_data_in_flight(void **state)
{
    (void)state;
    weft_coll_shape_t shape = shape_of(WEFT_COLL_ALLREDUCE, WEFT_FLOAT32, 64 * MIB, 0);
    weft_coll_choice_t remote = {.remote_steps = 2, .memory_bytes = 1e8};
    place(8, 2, IN_BLOCKS);
    size_t near = priced(&shape, remote).chunk_bytes;
    group->remote_latency = 1;
    assert_in_range(near, 64 * KIB, MIB);
    assert_int_equal(priced(&shape, remote).chunk_bytes, 4 * MIB);
    assert_int_equal(priced(&shape, (weft_coll_choice_t){.sync_steps = 1}).chunk_bytes, 0);
}

static void small_calls_take_few_steps(void **state)
{
    (void)state;
    for (int crowding = 1; crowding <= 128; crowding *= 128) {
        place_on_loopback(256, crowding);
        expect_pick(WEFT_COLL_ALLREDUCE, 8, "p2p/doubling p2p/tree ");
        expect_pick(WEFT_COLL_BARRIER, 0, "p2p/doubling p2p/tree ");
        expect_pick(WEFT_COLL_BROADCAST, 8, "p2p/tree ");
        expect_pick(WEFT_COLL_ALLGATHER, 8, "p2p/bruck ");
        expect_pick(WEFT_COLL_ALLTOALL, 8, "p2p/bruck ");
        group->reproducible = true;
        expect_pick(WEFT_COLL_ALLREDUCE, 8, "p2p/bruck ");
    }
}

/* Each peer costs a connection or a ring, however fast the messages are. */
static void small_calls_have_few_peers_over_shared_memory(void **state)
{
    (void)state;
    for (int ranks = 16; ranks <= 1024; ranks *= 4) {
        for (int cores = 2; cores <= ranks; cores *= 2) {
            place(ranks, 1, IN_BLOCKS);
            group->crowding = (double)ranks / cores;
            expect_pick(WEFT_COLL_ALLREDUCE, 8, "p2p/doubling p2p/tree p2p/bruck ");
            expect_pick(WEFT_COLL_BARRIER, 0, "p2p/doubling p2p/tree p2p/bruck ");
        }
    }
}

static void large_calls_move_few_bytes(void **state)
{
    (void)state;
    place_on_loopback(12, 1);
    expect_pick(WEFT_COLL_ALLREDUCE, 64 * MIB, "p2p/ring p2p/pairwise ");
    expect_pick(WEFT_COLL_BROADCAST, 64 * MIB, "p2p/ring ");
    expect_pick(WEFT_COLL_ALLGATHER, 4 * MIB, "p2p/ring p2p/pairwise ");
    expect_pick(WEFT_COLL_ALLTOALL, 4 * MIB, "p2p/pairwise ");
    group->reproducible = true;
    expect_pick(WEFT_COLL_ALLREDUCE, 64 * MIB, "p2p/pairwise ");
    expect_pick(WEFT_COLL_REDUCE, 64 * MIB, "p2p/pairwise ");
}

static void several_hosts_get_hier(void **state)
{
    (void)state;
    for (placement_t placement = IN_BLOCKS; placement <= INTERLEAVED; placement++) {
        place(32, 4, placement);
        expect_pick(WEFT_COLL_ALLREDUCE, 8, "hier/leaders ");
        expect_pick(WEFT_COLL_ALLREDUCE, 64 * MIB, "hier/rails hier/rails-halving ");
        expect_pick(WEFT_COLL_ALLGATHER, 4 * MIB, "hier/rails ");
        expect_pick(WEFT_COLL_REDUCE_SCATTER, 4 * MIB, "hier/rails ");
        expect_pick(WEFT_COLL_ALLTOALLV, 0, "hier/rails ");
    }
}

static void every_call_has_a_price_that_grows_with_its_size(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 1000; ranks += 1 + ranks) {
        for (int variant = 0; variant < 4; variant++) {
            place(ranks, variant % 2 ? 1 : 1 + ranks / 3, AT_RANDOM);
            group->reproducible = variant / 2;
            for (int collective = 0; collective < PLAN_COLLECTIVES; collective++) {
                double before = 0;
                for (size_t count = 0; count < (size_t)1 << 34; count = 8 * count + 1) {
                    double seconds = cheapest(collective, WEFT_BFLOAT16, count).seconds;
                    assert_true(seconds >= before);
                    before = seconds;
                }
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_work_costs_and_crowding_costs_more),
        cmocka_unit_test(chunks_grow_with_the_data_in_flight),
        cmocka_unit_test(small_calls_take_few_steps),
        cmocka_unit_test(small_calls_have_few_peers_over_shared_memory),
        cmocka_unit_test(large_calls_move_few_bytes),
        cmocka_unit_test(several_hosts_get_hier),
        cmocka_unit_test(every_call_has_a_price_that_grows_with_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
