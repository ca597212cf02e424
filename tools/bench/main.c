/* Joins the job, gets the buffers, and walks through the rows. */
#include "bench.h"
#include "cli.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct bench {
    options_t options;
    report_t report;
    weft_comm_t *comm;
    int rank, ranks;
    host_t host;
    gpu_t gpu;
    void *buffers[2];
    uint64_t wrong;
    char error[1024]; /* empty while all is well */
} bench_t;

static bool succeeded(bench_t *bench, weft_status_t status)
{
    if (status != WEFT_OK)
        snprintf(bench->error, sizeof bench->error, "%s",
                 bench->gpu.error[0]  ? bench->gpu.error
                 : *weft_last_error() ? weft_last_error()
                                      : weft_status_name(status));
    return status == WEFT_OK;
}

/* Replaces this process with weft-run, which is installed beside it. Returns only on failure. */
static void launch_two_ranks(int argc, char **argv)
{
    char self[PATH_MAX] = "", launcher[PATH_MAX + sizeof "weft-run"] = "weft-run";
    char **command = calloc((size_t)argc + 4, sizeof *command);
    if (command && realpath("/proc/self/exe", self)) {
        snprintf(launcher, sizeof launcher, "%.*sweft-run", (int)(basename(self) - self), self);
        memcpy(command, (char *[]){launcher, "-n", "2", self}, 4 * sizeof *command);
        memcpy(command + 4, argv + 1, (size_t)(argc - 1) * sizeof *command);
        cli_error("no launcher, so starting 2 ranks here; for more, use weft-run -n N weft-bench");
        execv(launcher, command);
    }
    cli_error("cannot run %s: %s", launcher, strerror(errno));
    free(command);
}

/* What cannot be checked until the number of ranks is known. */
static bool fits_job(bench_t *bench)
{
    const options_t *options = &bench->options;
    if (options->root >= bench->ranks)
        snprintf(bench->error, sizeof bench->error, "--root is %d, but the last rank is %d",
                 options->root, bench->ranks - 1);
    else if (bench->ranks == 1 && options->operations.count == 1 &&
             operation_at(options->operations.at[0])->traits & BETWEEN_TWO)
        snprintf(bench->error, sizeof bench->error, "%s needs two ranks: use weft-run -n 2",
                 operation_at(options->operations.at[0])->name);
    return !bench->error[0];
}

static size_t buffer_bytes(const bench_t *bench)
{
    size_t bytes = (size_t)bench->ranks * sizeof(uint64_t); /* one element for each rank */
    for (int i = 0; i < bench->options.sizes.count; i++)
        if (bytes < bench->options.sizes.at[i])
            bytes = bench->options.sizes.at[i];
    return bytes;
}

static void *allocate_plainly(bench_t *bench, size_t bytes)
{
    void *buffer = malloc(bytes);
    if (!buffer)
        snprintf(bench->error, sizeof bench->error, "cannot allocate %zu bytes; use smaller sizes",
                 bytes);
    return buffer;
}

/* The communicator is made anew, so that its connections use the NICs nearest to the GPU. */
static bool move_to_gpu(bench_t *bench)
{
    const options_t *options = &bench->options;
    weft_comm_t *first = bench->comm;
    if (!gpu_open(&bench->gpu, options->memory_kind, bench->host.place, options->on_stream))
        return succeeded(bench, WEFT_ERR_UNSUPPORTED);
    weft_comm_t *second;
    if (!succeeded(bench, weft_comm_split(first, 0, bench->rank, &second)))
        return false;
    bench->comm = second;
    return succeeded(bench, weft_comm_destroy(first));
}

static bool allocate_buffers(bench_t *bench)
{
    const options_t *options = &bench->options;
    size_t bytes = buffer_bytes(bench) + options->offset;
    int count = options->in_place ? 1 : 2;
    bool on_gpu = options->memory_kind != WEFT_MEMORY_HOST;
    if (!succeeded(bench, host_find(bench->comm, &bench->host)) ||
        !host_has_room(&bench->host, (double)bytes * (on_gpu ? 1 : count), bench->error,
                       sizeof bench->error))
        return false;
    if (on_gpu && move_to_gpu(bench))
        bench->gpu.mirror = allocate_plainly(bench, bytes);
    for (int i = 0; i < count && !bench->error[0]; i++) {
        if (options->mem_alloc)
            succeeded(bench,
                      weft_mem_alloc(bench->comm, bytes, &WEFT_OPTS(.memory = options->memory_kind),
                                     &bench->buffers[i]));
        else
            bench->buffers[i] = allocate_plainly(bench, bytes);
    }
    return !bench->error[0];
}

static void place_buffers(const bench_t *bench, call_t *call)
{
    const options_t *options = &bench->options;
    char *input = bench->buffers[options->in_place ? 0 : 1], *output = bench->buffers[0];
    call_place(call, input + options->offset, output + options->offset, options->in_place);
}

static bool sweep_sizes(bench_t *bench, call_t *call)
{
    const options_t *options = &bench->options;
    for (int i = 0; i < options->sizes.count; i++) {
        size_t previous_count = call->count;
        call_set_size(call, options->sizes.at[i]);
        if (i > 0 && call->count == previous_count)
            continue;
        place_buffers(bench, call);
        result_t result;
        if (!succeeded(bench, measure(call, options, &result)))
            return false;
        bench->wrong += result.wrong;
        if (bench->rank == 0)
            report_row(&bench->report, call, &result);
    }
    return true;
}

static bool sweep_types(bench_t *bench, call_t call)
{
    const options_t *options = &bench->options;
    bool reduces = call_has(&call, REDUCES);
    int types = call_has(&call, NO_DATA) ? 1 : options->types.count;
    for (int t = 0; t < types; t++) {
        for (int o = 0; o < (reduces ? options->ops.count : 1); o++) {
            call.type = (weft_type_t)options->types.at[t];
            call.op = (weft_op_t)options->ops.at[o];
            if ((!reduces || reduction_is_valid(call.type, call.op)) && !sweep_sizes(bench, &call))
                return false;
        }
    }
    return true;
}

static bool sweep_operation(bench_t *bench, const operation_t *operation)
{
    call_t call = {operation, bench->comm, bench->rank, bench->ranks, bench->options.root};
    if (call_has(&call, BETWEEN_TWO) && bench->ranks == 1)
        return true;
    if (bench->gpu.mirror) {
        call.gpu = &bench->gpu;
        call.opts = &bench->gpu.opts;
    }
    if (!operation->stream)
        return sweep_types(bench, call);
    place_buffers(bench, &call);
    bool swept =
        succeeded(bench, one_sided_open(&call, buffer_bytes(bench))) && sweep_types(bench, call);
    one_sided_close(&call);
    return swept;
}

static void sweep(bench_t *bench)
{
    const choices_t *operations = &bench->options.operations;
    bool running = true;
    for (int i = 0; running && i < operations->count; i++)
        running = sweep_operation(bench, operation_at(operations->at[i]));
    if (running && bench->wrong)
        snprintf(bench->error, sizeof bench->error, "%" PRIu64 " elements were wrong",
                 bench->wrong);
}

int main(int argc, char **argv)
{
    static bench_t bench;
    options_parse(argc, argv, &bench.options);
    if (weft_comm_init(NULL, &bench.comm) != WEFT_OK) {
        cli_error("%s", weft_last_error());
        return EXIT_FAILURE;
    }
    bench.rank = weft_comm_rank(bench.comm);
    bench.ranks = weft_comm_size(bench.comm);
    const char *launched = getenv("WEFT_SIZE");
    if (bench.ranks == 1 && (!launched || !*launched)) {
        weft_comm_destroy(bench.comm);
        launch_two_ranks(argc, argv);
        return EXIT_FAILURE;
    }

    bool usable = fits_job(&bench);
    bench.report.options = &bench.options;
    bool reports = usable && bench.rank == 0;
    if (reports)
        report_begin(&bench.report, bench.comm);
    if (usable && allocate_buffers(&bench))
        sweep(&bench);
    if (reports)
        report_end(&bench.report, bench.error[0] ? bench.error : NULL);
    if (bench.error[0])
        cli_error("rank %d: %s", bench.rank, bench.error);
    weft_comm_destroy(bench.comm); /* which frees what weft_mem_alloc gave */
    gpu_close(&bench.gpu);
    for (size_t i = 0; !bench.options.mem_alloc && i < CLI_LENGTH(bench.buffers); i++)
        free(bench.buffers[i]);
    return cli_finish(!usable ? CLI_EXIT_USAGE : bench.error[0] ? EXIT_FAILURE : EXIT_SUCCESS);
}
