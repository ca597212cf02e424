/* Two heats narrow the field: one among the algorithms, and one among chunk sizes of the best two.
 * Their winner was partly lucky, so a final times it afresh against the model's choice. All rounds
 * interleave the candidates, as a machine's speed drifts. */
#include "race.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define HEAT_ROUNDS 5
#define CHUNKED_ALGORITHMS 2
/* Of two equal candidates, one wins this many rounds of 11 once in 170 finals. */
#define CLEAR_WINS 10
#define CLEAR_RATIO 1.05

static int compare_values(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_values);
    return values[(count - 1) / 2];
}

static double typical(const candidate_t *candidate)
{
    candidate_t copy = *candidate;
    return median(copy.samples, (size_t)copy.rounds);
}

static double luckiest(const candidate_t *candidate)
{
    double least = INFINITY;
    for (int round = 0; round < candidate->rounds; round++)
        least = fmin(least, candidate->samples[round]);
    return least;
}

static int compare_typical(const void *a, const void *b)
{
    return compare_values(&(double){typical(a)}, &(double){typical(b)});
}

/* Each round starts with another candidate, so that none always follows a pause. */
static weft_status_t run_round(const race_t *race, candidate_t *field, size_t count, int round)
{
    weft_status_t status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++) {
        candidate_t *candidate = &field[(i + (size_t)round) % count];
        candidate->rounds = round + 1;
        status = race->sample(race->context, candidate, &candidate->samples[round]);
    }
    return status;
}

/* Leaves the survivors at the front, fastest first. Noise only adds time, so a candidate goes once
 * even its luckiest round is far behind: 4 times after one round, 1.75 after two, 1.33 after three.
 */
static weft_status_t run_heat(const race_t *race, candidate_t *field, size_t *count)
{
    for (int round = 0; round<HEAT_ROUNDS && * count> 1; round++) {
        weft_status_t status = run_round(race, field, *count, round);
        if (status != WEFT_OK)
            return status;
        qsort(field, *count, sizeof *field, compare_typical);
        double limit = typical(field) * (1 + 3.0 / ((round + 1) * (round + 1)));
        size_t kept = 0;
        for (size_t i = 0; i < *count; i++)
            if (luckiest(&field[i]) <= limit)
                field[kept++] = field[i];
        *count = kept;
    }
    return WEFT_OK;
}

static weft_status_t find_challenger(const race_t *race, candidate_t *challenger)
{
    size_t algorithms = race->count, count = 0;
    weft_status_t status = run_heat(race, race->algorithms, &algorithms);
    *challenger = race->algorithms[0];
    if (status != WEFT_OK || !race->chunks[0])
        return status;
    candidate_t field[CHUNKED_ALGORITHMS * (RACE_MAX_CHUNKS + 1)];
    for (size_t i = 0; i < algorithms && i < CHUNKED_ALGORITHMS; i++) {
        field[count++] = race->algorithms[i];
        for (const size_t *chunk = race->chunks; *chunk; chunk++)
            if (*chunk != race->algorithms[i].model_chunk)
                field[count++] = (candidate_t){race->algorithms[i].plugin,
                                               race->algorithms[i].algorithm, *chunk};
    }
    status = run_heat(race, field, &count);
    *challenger = field[0];
    return status;
}

static bool clearly_beats(const candidate_t *challenger, const candidate_t *holder)
{
    double ratios[RACE_ROUNDS];
    int wins = 0;
    for (int round = 0; round < RACE_ROUNDS; round++) {
        ratios[round] = holder->samples[round] / challenger->samples[round];
        wins += ratios[round] > 1;
    }
    return wins >= CLEAR_WINS && median(ratios, RACE_ROUNDS) >= CLEAR_RATIO;
}

weft_status_t race_run(const race_t *race, outcome_t *outcome)
{
    candidate_t finalists[3], challenger;
    size_t count = 0;
    finalists[count++] = race->algorithms[0];
    weft_status_t status = find_challenger(race, &challenger);
    /* Another algorithm and another chunk size must each earn their place. */
    if (strcmp(challenger.plugin, finalists[0].plugin) != 0 ||
        strcmp(challenger.algorithm, finalists[0].algorithm) != 0)
        finalists[count++] = (candidate_t){challenger.plugin, challenger.algorithm};
    if (challenger.chunk_bytes)
        finalists[count++] = challenger;
    for (int round = 0; round < RACE_ROUNDS && status == WEFT_OK; round++)
        status = run_round(race, finalists, count, round);
    if (status != WEFT_OK)
        return status;

    const candidate_t *chosen = finalists, *fastest = finalists;
    for (size_t i = 1; i < count; i++) {
        if (clearly_beats(&finalists[i], chosen))
            chosen = &finalists[i];
        if (typical(&finalists[i]) < typical(fastest))
            fastest = &finalists[i];
    }
    *outcome = (outcome_t){finalists[0],       *fastest,         *chosen,
                           typical(finalists), typical(fastest), typical(chosen)};
    return WEFT_OK;
}
