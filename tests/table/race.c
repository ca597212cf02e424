/* weft-tune's decisions, on made-up times with seeded noise. */
#include "race.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define ALGORITHMS 8
#define RACES 1000

typedef struct world {
    double seconds[ALGORITHMS]; /* the first is the model's choice */
    size_t good_chunk;          /* saves a third */
    double noise;               /* the most that it adds, as a share */
    double drift;               /* added to the share of all later samples, by each */
    unsigned short seed[3];
    int samples[ALGORITHMS], total;
} world_t;

static weft_status_t sample(void *context, candidate_t *candidate, double *seconds)
{
    world_t *world = context;
    int index = candidate->algorithm[0] - '0';
    world->samples[index]++;
    *seconds = world->seconds[index] * (1 + world->drift * world->total++) *
               (1 + world->noise * erand48(world->seed));
    if (world->good_chunk && candidate->chunk_bytes == world->good_chunk)
        *seconds *= 2.0 / 3;
    return WEFT_OK;
}

static outcome_t race_in(world_t *world)
{
    static const char names[ALGORITHMS][2] = {"0", "1", "2", "3", "4", "5", "6", "7"};
    static const size_t chunks[] = {1024, 4096, 16384, 0};
    candidate_t algorithms[ALGORITHMS];
    for (size_t i = 0; i < ALGORITHMS; i++)
        algorithms[i] = (candidate_t){"plugin", names[i]};
    outcome_t outcome;
    world->total = 0;
    assert_int_equal(race_run(&(race_t){algorithms, ALGORITHMS, chunks, sample, world}, &outcome),
                     WEFT_OK);
    return outcome;
}

static int count_choices(world_t world, const char *algorithm, size_t chunk_bytes)
{
    int count = 0;
    for (int i = 0; i < RACES; i++) {
        candidate_t chosen = race_in(&world).chosen;
        count += strcmp(chosen.algorithm, algorithm) == 0 && chosen.chunk_bytes == chunk_bytes;
    }
    return count;
}

static void noise_and_drift_overrule_nothing(void **state)
{
    (void)state;
    world_t world = {{1, 1, 1, 1, 1, 1, 1, 1}, .noise = 1};
    assert_in_range(count_choices(world, "0", 0), RACES * 98 / 100, RACES);
    world.noise = 0.01;
    world.drift = -0.005;
    assert_int_equal(count_choices(world, "0", 0), RACES);
}

static void a_slight_gain_is_reported_but_not_taken(void **state)
{
    (void)state;
    outcome_t outcome = race_in(&(world_t){{1.03, 2, 1, 2, 2, 2, 2, 2}});
    assert_string_equal(outcome.chosen.algorithm, "0");
    assert_string_equal(outcome.fastest.algorithm, "2");
    assert_true(outcome.model_seconds == 1.03 && outcome.chosen_seconds == 1.03 &&
                outcome.fastest_seconds == 1);
}

static void a_clear_gain_is_found_through_noise(void **state)
{
    (void)state;
    world_t world = {{1.3, 1.3, 2, 1.3, 5, 1, 1.4, 1.3}, .noise = 0.3};
    assert_in_range(count_choices(world, "5", 0), RACES * 97 / 100, RACES);
    world.good_chunk = 4096;
    assert_in_range(count_choices(world, "5", 4096), RACES * 97 / 100, RACES);
    world.seconds[0] = 0.7;
    assert_in_range(count_choices(world, "0", 4096), RACES * 97 / 100, RACES);
}

static void the_hopeless_are_dropped_early(void **state)
{
    (void)state;
    world_t world = {{1, 1, 1, 10, 2, 1.5, 1, 1}};
    race_in(&world);
    assert_int_equal(world.samples[3], 1);
    assert_int_equal(world.samples[4], 2);
    assert_int_equal(world.samples[5], 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_and_drift_overrule_nothing),
        cmocka_unit_test(a_slight_gain_is_reported_but_not_taken),
        cmocka_unit_test(a_clear_gain_is_found_through_noise),
        cmocka_unit_test(the_hopeless_are_dropped_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
