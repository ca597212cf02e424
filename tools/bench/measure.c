/* Times and checks one row. */
#include "bench.h"
#include "cli.h"

#include <math.h>

#define MIN_ITERATIONS 3
#define WARM_UP_SHARE 0.1 /* of the time asked for */

/* One-sided operations need more than their own calls to be safe to check. */
static weft_status_t settle(const call_t *call)
{
    if (!call->one_sided)
        return WEFT_OK;
    TRY(one_sided_finish(call));
    return weft_barrier(call->comm, NULL);
}

static weft_status_t run_checked(const call_t *call, result_t *result)
{
    TRY(call_prepare(call));
    TRY(settle(call));
    TRY(call->operation->run(call));
    TRY(gpu_finish(call));
    TRY(settle(call));
    return call_count_wrong(call, &result->wrong);
}

typedef weft_status_t (*repeat_t)(const call_t *call, long count);

static weft_status_t one_by_one(const call_t *call, long count)
{
    for (long i = 0; i < count; i++)
        TRY(call->operation->run(call));
    return WEFT_OK;
}

/* Gives every rank the slowest one's time for one call. */
static weft_status_t run_timed(const call_t *call, repeat_t repeat, long iterations,
                               double *seconds)
{
    TRY(weft_barrier(call->comm, NULL));
    double start = cli_now();
    TRY(repeat(call, iterations));
    TRY(gpu_finish(call));
    *seconds = (cli_now() - start) / (double)iterations;
    TRY(settle(call));
    return weft_allreduce(call->comm, seconds, seconds, 1, WEFT_FLOAT64, WEFT_MAX, NULL);
}

static weft_status_t warm_up_and_time(const call_t *call, repeat_t repeat, const options_t *options,
                                      long *iterations, double *seconds)
{
    long calls = 1;
    TRY(run_timed(call, repeat, calls, seconds));
    while (!options->iterations && *seconds * (double)calls < options->seconds * WARM_UP_SHARE) {
        calls *= 2;
        TRY(run_timed(call, repeat, calls, seconds));
    }
    *iterations = options->iterations ? options->iterations
                                      : (long)fmax(options->seconds / *seconds, MIN_ITERATIONS);
    return run_timed(call, repeat, *iterations, seconds);
}

static weft_status_t name_algorithm(const call_t *call, result_t *result)
{
    if (call_has(call, BETWEEN_TWO)) {
        int peer = call->rank == call->root ? call_partner(call) : call->root;
        result->plugin =
            call->one_sided ? one_sided_plugin(call, peer) : weft_comm_net(call->comm, peer);
        result->algorithm = "";
        return WEFT_OK;
    }
    weft_record_t record = {.size = sizeof record};
    /* The copies that checked the result came later, and are messages. */
    for (size_t back = 0; !record.sequence; back++)
        TRY(weft_comm_history(call->comm, back, &record));
    result->plugin = record.plugin;
    result->algorithm = record.algorithm;
    return WEFT_OK;
}

weft_status_t measure(const call_t *call, const options_t *options, result_t *result)
{
    *result = (result_t){0};
    TRY(run_checked(call, result));
    TRY(warm_up_and_time(call, one_by_one, options, &result->iterations, &result->seconds));
    if (call_has(call, ROUND_TRIP))
        result->seconds /= 2;
    result->interval = result->seconds;
    if (call->operation->stream)
        TRY(warm_up_and_time(call, call->operation->stream, options, &(long){0},
                             &result->interval));
    /* In place, each timed call fed on the one before, so their result is not known. */
    if (!options->in_place)
        TRY(call_count_wrong(call, &result->wrong));
    TRY(run_checked(call, result));
    TRY(name_algorithm(call, result));
    return weft_allreduce(call->comm, &result->wrong, &result->wrong, 1, WEFT_UINT64, WEFT_SUM,
                          NULL);
}
