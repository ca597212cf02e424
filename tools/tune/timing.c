/* Runs one cell's candidates, by being the communicator's last tuner. */
#include "cli.h"
#include "tune.h"

#include <math.h>
#include <string.h>
#include <weft/plugin/tuner.h>

#define MAX_ALGORITHMS 256
#define MAX_REPEATS 1024
#define HOPELESS_PRICE 30 /* times the lowest: more than the model errs by, and perhaps minutes */
/* From here up, each call is timed alone, on an input that was just written as a real job's is. */
#define REWRITE_BYTES (64 << 10)
#define BATCH 16
#define LEAST_CHUNK (16 << 10)
#define MOST_CHUNK (4 << 20)

typedef struct timing {
    const rig_t *rig;
    call_t call;
    pattern_t input;
    double sample_seconds;

    /* What the survey finds. */
    scope_t scope;
    candidate_t algorithms[MAX_ALGORITHMS];
    size_t count;
} timing_t;

word_t candidate_name(const candidate_t *candidate)
{
    word_t name;
    snprintf(name.text, sizeof name.text, "%s/%s", candidate->plugin, candidate->algorithm);
    return name;
}

/* ---- Two tuners ---- */

static candidate_t candidate_of(const weft_coll_choice_t *choice)
{
    return (candidate_t){choice->plugin_name, choice->algorithm_name,
                         .model_chunk = choice->chunk_bytes};
}

static void survey(void *state, const weft_group_t *group, const weft_coll_shape_t *shape,
                   weft_coll_choice_t *const *choices, size_t count)
{
    timing_t *timing = state;
    const weft_coll_choice_t *model = choices[0];
    for (size_t i = 1; i < count; i++)
        if (choices[i]->seconds < model->seconds)
            model = choices[i];
    timing->scope = scope_of(group, shape);
    timing->algorithms[0] = candidate_of(model);
    timing->count = 1;
    for (size_t i = 0; i < count && timing->count < MAX_ALGORITHMS; i++) {
        bool hopeless = choices[i]->seconds > fmax(HOPELESS_PRICE * model->seconds, 1e-3);
        if (choices[i] != model && !hopeless)
            timing->algorithms[timing->count++] = candidate_of(choices[i]);
    }
}

static void force(void *state, const weft_group_t *group, const weft_coll_shape_t *shape,
                  weft_coll_choice_t *const *choices, size_t count)
{
    const candidate_t *candidate = state;
    (void)group, (void)shape;
    for (size_t i = 0; i < count; i++) {
        bool wanted = strcmp(choices[i]->plugin_name, candidate->plugin) == 0 &&
                      strcmp(choices[i]->algorithm_name, candidate->algorithm) == 0;
        choices[i]->seconds = wanted ? 0 : INFINITY;
        if (candidate->chunk_bytes)
            choices[i]->chunk_bytes = candidate->chunk_bytes;
    }
}

/* ---- Samples ---- */

static weft_status_t time_once(const timing_t *timing, double *seconds)
{
    const call_t *call = &timing->call;
    bool rewrites = call_bytes(call) >= REWRITE_BYTES;
    int calls = rewrites ? 1 : BATCH;
    if (rewrites && (!call_has(call, FROM_ROOT) || call->rank == call->root))
        pattern_write(&timing->input, call->send,
                      call->count * (call_has(call, SENDS_BLOCKS) ? (size_t)call->ranks : 1));
    TRY(weft_barrier(timing->rig->control, NULL));
    double start = cli_now();
    for (int i = 0; i < calls; i++)
        TRY(call->operation->run(call));
    *seconds = (cli_now() - start) / calls;
    /* Or a rank that is done would take the core from one that is not. */
    return weft_barrier(timing->rig->control, NULL);
}

/* Gives all ranks the slowest one's `seconds`, or fails on all if any has a wrong result. */
static weft_status_t conclude(const timing_t *timing, const candidate_t *candidate, double *seconds)
{
    const call_t *call = &timing->call;
    uint64_t wrong = 0;
    TRY(call_count_wrong(call, &wrong));
    double figures[] = {*seconds, wrong ? call->rank : -1};
    TRY(weft_allreduce(timing->rig->control, figures, figures, 2, WEFT_FLOAT64, WEFT_MAX, NULL));
    *seconds = figures[0];
    if (figures[1] < 0)
        return WEFT_OK;
    snprintf(timing->rig->error, ERROR_BYTES,
             "%s gave rank %.0f a wrong result in %s of %s, so no table is written; report that, "
             "and leave its plugin out with WEFT_COLL=^%s",
             candidate_name(candidate).text, figures[1], call->operation->name,
             cell_of_size(call_bytes(call)).text, candidate->plugin);
    return WEFT_ERR_PLUGIN;
}

/* The first call starts from a spoilt output, and makes connections and scratch memory. */
static weft_status_t admit(const timing_t *timing, candidate_t *candidate)
{
    TRY(call_prepare(&timing->call));
    TRY(timing->call.operation->run(&timing->call));
    TRY(conclude(timing, candidate, &(double){0}));
    double start = cli_now();
    TRY(time_once(timing, &(double){0}));
    double spent = cli_now() - start;
    TRY(conclude(timing, candidate, &spent));
    candidate->repeats = (long)fmin(fmax(timing->sample_seconds / spent, 1), MAX_REPEATS);
    return WEFT_OK;
}

static weft_status_t sample(void *context, candidate_t *candidate, double *seconds)
{
    static const weft_tuner_vtable_t forcer = {sizeof forcer, .price = force};
    const timing_t *timing = context;
    double times[MAX_REPEATS];
    TRY(weft_comm_set_tuner(timing->call.comm, &forcer, candidate));
    if (!candidate->repeats)
        TRY(admit(timing, candidate));
    else /* choosing, planning and the caches of the candidate before are not to be timed */
        TRY(timing->call.operation->run(&timing->call));
    for (long i = 0; i < candidate->repeats; i++)
        TRY(time_once(timing, &times[i]));
    *seconds = median(times, (size_t)candidate->repeats);
    return conclude(timing, candidate, seconds);
}

/* ---- A cell ---- */

/* A chunk as long as the call cuts nothing, and is worth a try only if the model's does. */
static void list_chunks(const timing_t *timing, size_t chunks[RACE_MAX_CHUNKS + 1])
{
    size_t bytes = call_bytes(&timing->call);
    bool model_cuts = false;
    for (size_t i = 0; i < timing->count; i++)
        model_cuts |=
            timing->algorithms[i].model_chunk && timing->algorithms[i].model_chunk < bytes;
    for (size_t chunk = LEAST_CHUNK; chunk <= MOST_CHUNK; chunk *= 4)
        if (chunk < bytes || (model_cuts && chunk < 4 * bytes))
            *chunks++ = chunk;
    *chunks = 0;
}

static void fill_row(cell_t *cell, scope_t scope)
{
    const outcome_t *outcome = &cell->outcome;
    if (!call_has(&cell->call, REDUCES))
        scope.element_bytes = scope.reproducible = 0;
    cell->row.scope = scope;
    cell->row.algorithm = candidate_name(&outcome->chosen);
    cell->row.chunk_bytes = outcome->chosen.chunk_bytes;
    if (!cell->row.chunk_bytes &&
        strcmp(cell->row.algorithm.text, candidate_name(&outcome->model).text) == 0)
        cell->row.algorithm = (word_t){TABLE_MODEL};
}

weft_status_t cell_measure(cell_t *cell, const rig_t *rig, double seconds)
{
    static const weft_tuner_vtable_t surveyor = {sizeof surveyor, .price = survey};
    timing_t timing = {rig, cell->call, .sample_seconds = seconds / RACE_USUAL_SAMPLES};
    call_t *call = &timing.call;
    call_place(call, rig->input, rig->output, false);
    pattern_of_input(&timing.input, call, call->rank);
    TRY(call_prepare(call));
    TRY(weft_comm_set_tuner(call->comm, &surveyor, &timing));
    TRY(call->operation->run(call));

    size_t chunks[RACE_MAX_CHUNKS + 1];
    list_chunks(&timing, chunks);
    TRY(race_run(&(race_t){timing.algorithms, timing.count, chunks, sample, &timing},
                 &cell->outcome));
    fill_row(cell, timing.scope);
    return weft_comm_set_tuner(call->comm, NULL, NULL);
}
