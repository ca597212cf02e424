/* Times and checks one row. */
#include "bench.h"
#include "cli.h"

#include <math.h>

#define MIN_ITERATIONS 3
#define WARM_UP_SHARE 0.1 /* of the time asked for */

#define TRY(expression)                      \
    do {                                     \
        weft_status_t status = (expression); \
        if (status != WEFT_OK)               \
            return status;                   \
    } while (0)

static weft_status_t run_checked(const call_t *call, result_t *result)
{
    call_prepare(call);
    TRY(call->operation->run(call));
    result->wrong += call_count_wrong(call);
    return WEFT_OK;
}

/* Gives every rank the slowest one's time for one call. */
static weft_status_t run_timed(const call_t *call, long iterations, double *seconds)
{
    TRY(weft_barrier(call->comm, NULL));
    double start = cli_now();
    for (long i = 0; i < iterations; i++)
        TRY(call->operation->run(call));
    *seconds = (cli_now() - start) / (double)iterations;
    return weft_allreduce(call->comm, seconds, seconds, 1, WEFT_FLOAT64, WEFT_MAX, NULL);
}

static weft_status_t warm_up(const call_t *call, const options_t *options, long *iterations)
{
    double seconds = 0;
    long calls = 1;
    TRY(run_timed(call, calls, &seconds));
    while (!options->iterations && seconds * (double)calls < options->seconds * WARM_UP_SHARE) {
        calls *= 2;
        TRY(run_timed(call, calls, &seconds));
    }
    *iterations = options->iterations ? options->iterations
                                      : (long)fmax(options->seconds / seconds, MIN_ITERATIONS);
    return WEFT_OK;
}

static weft_status_t name_algorithm(const call_t *call, result_t *result)
{
    if (call_has(call, ROUND_TRIP)) {
        int peer = call->rank == call->root ? call_partner(call) : call->root;
        result->plugin = weft_comm_net(call->comm, peer);
        result->algorithm = "";
        return WEFT_OK;
    }
    weft_record_t record = {.size = sizeof record};
    TRY(weft_comm_history(call->comm, 0, &record));
    result->plugin = record.plugin;
    result->algorithm = record.algorithm;
    return WEFT_OK;
}

weft_status_t measure(const call_t *call, const options_t *options, result_t *result)
{
    *result = (result_t){0};
    TRY(run_checked(call, result));
    TRY(warm_up(call, options, &result->iterations));
    TRY(run_timed(call, result->iterations, &result->seconds));
    if (call_has(call, ROUND_TRIP))
        result->seconds /= 2;
    /* In place, each timed call fed on the one before, so their result is not known. */
    if (!options->in_place)
        result->wrong += call_count_wrong(call);
    TRY(run_checked(call, result));
    TRY(name_algorithm(call, result));
    return weft_allreduce(call->comm, &result->wrong, &result->wrong, 1, WEFT_UINT64, WEFT_SUM,
                          NULL);
}
