/* Joins the job, gets the buffers, walks through the cells, and has rank 0 save them. */
#include "cli.h"
#include "tune.h"

#include <stdlib.h>

typedef struct tune {
    request_t request;
    rig_t rig;
    weft_comm_t *timed;
    int rank;
    cell_t *cells;
    size_t count;
    char error[ERROR_BYTES];
} tune_t;

/* Collective. Fails on every rank if one has an error, which it alone is then to print. */
static weft_status_t agree(tune_t *tune, bool *all_well)
{
    int32_t first = tune->error[0] ? tune->rank : INT32_MAX;
    TRY(weft_allreduce(tune->rig.control, &first, &first, 1, WEFT_INT32, WEFT_MIN, NULL));
    if (first == tune->rank)
        cli_error("%s", tune->error);
    *all_well = first == INT32_MAX;
    return WEFT_OK;
}

static weft_status_t prepare(tune_t *tune)
{
    rig_t *rig = &tune->rig;
    host_t host;
    TRY(host_find(rig->control, &host));
    TRY(weft_comm_split(rig->control, 0, tune->rank, &tune->timed));
    tune->cells = cells_plan(&tune->request, tune->timed, &tune->count);
    size_t bytes = 1;
    for (size_t i = 0; i < tune->count; i++)
        if (bytes < call_bytes(&tune->cells[i].call))
            bytes = call_bytes(&tune->cells[i].call);
    if (!host_has_room(&host, 2 * (double)bytes, tune->error, sizeof tune->error) ||
        (tune->rank == 0 && !save_check(tune->request.path, tune->error)))
        return WEFT_OK;
    if (tune->request.mem_alloc) {
        TRY(weft_mem_alloc(tune->timed, bytes, NULL, &rig->input));
        TRY(weft_mem_alloc(tune->timed, bytes, NULL, &rig->output));
    } else {
        rig->input = malloc(bytes);
        rig->output = malloc(bytes);
    }
    if (!tune->cells || !rig->input || !rig->output)
        snprintf(tune->error, sizeof tune->error,
                 "rank %d cannot allocate two buffers of %zu bytes; use smaller sizes", tune->rank,
                 bytes);
    return WEFT_OK;
}

/* Each cell gets an equal share of the time that is left. */
static weft_status_t measure_cells(tune_t *tune)
{
    double end = cli_now() + tune->request.seconds;
    for (size_t i = 0; i < tune->count; i++) {
        double share = (end - cli_now()) / (double)(tune->count - i);
        TRY(weft_broadcast(tune->rig.control, &share, 1, WEFT_FLOAT64, 0, NULL));
        TRY(cell_measure(&tune->cells[i], &tune->rig, share));
        if (tune->rank == 0)
            report_cell(tune->cells, i, tune->count);
    }
    return WEFT_OK;
}

static weft_status_t run(tune_t *tune, bool *all_well)
{
    TRY(prepare(tune));
    TRY(agree(tune, all_well));
    if (!*all_well)
        return WEFT_OK;
    weft_status_t measured = measure_cells(tune);
    if (measured != WEFT_OK && !tune->error[0])
        return measured;
    if (measured == WEFT_OK && tune->rank == 0) {
        report_summary(tune->cells, tune->count);
        save_table(&tune->request, tune->cells, tune->count, tune->error);
    }
    return agree(tune, all_well);
}

int main(int argc, char **argv)
{
    /* Every algorithm competes, against the choice that a job without a table would make. */
    static const char *const settings[] = {
        "WEFT_ALGORITHM=", "WEFT_TABLE_FILE=", "WEFT_TUNER=", NULL};
    static tune_t tune = {.rig.error = tune.error};
    request_parse(argc, argv, &tune.request);
    if (weft_comm_init(&WEFT_CONFIG(.settings = settings), &tune.rig.control) != WEFT_OK) {
        cli_error("%s", weft_last_error());
        return EXIT_FAILURE;
    }
    tune.rank = weft_comm_rank(tune.rig.control);
    if (weft_comm_size(tune.rig.control) == 1) {
        weft_comm_destroy(tune.rig.control);
        cli_usage_error("one rank has nothing to tune; start this as the real job is started, "
                        "such as with weft-run -n 4 or srun");
    }

    bool all_well = false;
    if (run(&tune, &all_well) != WEFT_OK) {
        cli_error("rank %d: %s", tune.rank, weft_last_error());
        all_well = false;
    }
    weft_comm_destroy(tune.timed);
    weft_comm_destroy(tune.rig.control); /* which frees what weft_mem_alloc gave */
    if (!tune.request.mem_alloc) {
        free(tune.rig.input);
        free(tune.rig.output);
    }
    free(tune.cells);
    return cli_finish(all_well ? EXIT_SUCCESS : EXIT_FAILURE);
}
