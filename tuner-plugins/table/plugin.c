/* Overrules the model wherever a table's row covers the call and its algorithm can run. Only the
 * job's first rank warns, so that the job prints one line. */
#include "table.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/plugin/tuner.h>

#define FILE_SETTING "WEFT_TABLE_FILE"
#define LAYOUT_TEXT_BYTES 256

typedef struct tuner {
    const weft_host_t *host;
    const weft_job_t *job;
    const char *path;
    table_t table;
    bool asked, covered; /* some call was priced; and had a row */
    bool warned_of_layout, warned_of_algorithm;
} tuner_t;

static const weft_setting_t settings[] = {
    {FILE_SETTING, WEFT_SETTING_TEXT, 0, "",
     "A CSV table from weft-tune, which picks the algorithms for the calls that it covers. All "
     "ranks need the same rows."},
};

static void free_tuner(tuner_t *tuner)
{
    table_free(&tuner->table);
    free(tuner);
}

/* With no file the plugin still takes part, so that the ranks notice if only some have one. */
static weft_status_t open_tuner(const weft_host_t *host, const weft_job_t *job, void **state)
{
    const char *path = host->setting(job, FILE_SETTING)->text;
    *state = NULL;
    if (!*path)
        return WEFT_OK;
    /* Always WEFT_ERR_INVALID, as any other failure would let the job go on without its table. */
    tuner_t *tuner = malloc(sizeof *tuner);
    if (!tuner)
        return host->fail(WEFT_ERR_INVALID, "there is no memory for " FILE_SETTING);
    *tuner = (tuner_t){host, job, path};
    size_t length;
    char *bytes = table_load_file(path, &length, tuner->table.error);
    bool good = bytes && table_read(&tuner->table, bytes, length);
    free(bytes);
    if (!good) {
        size_t hidden = strlen(path) > 200 ? strlen(path) - 200 : 0; /* leaves room for the cause */
        weft_status_t status = host->fail(WEFT_ERR_INVALID, FILE_SETTING " %s%s: %s",
                                          hidden ? "..." : "", path + hidden, tuner->table.error);
        free_tuner(tuner);
        return status;
    }
    host->log(job, WEFT_LOG_INFO, "the table %s has %zu rows, and the fingerprint %016" PRIx64,
              path, tuner->table.count, table_fingerprint(&tuner->table));
    *state = tuner;
    return WEFT_OK;
}

static void close_tuner(void *state)
{
    tuner_t *tuner = state;
    if (!tuner)
        return;
    if (tuner->job->rank == 0 && tuner->asked && !tuner->covered && !tuner->warned_of_layout)
        tuner->host->log(tuner->job, WEFT_LOG_WARN,
                         "no row of the table %s covered any of this rank's calls; tune the job's "
                         "own operations, types and sizes, with the same WEFT_REPRODUCIBLE. Calls "
                         "on GPU memory and v-forms are never covered",
                         tuner->path);
    free_tuner(tuner);
}

static uint64_t fingerprint(void *state)
{
    const tuner_t *tuner = state;
    return tuner ? table_fingerprint(&tuner->table) : 0;
}

static void check_layout(tuner_t *tuner, const weft_group_t *group)
{
    const table_t *table = &tuner->table;
    layout_t layout = layout_of(group);
    for (size_t i = 0; i < table->count; i++)
        if (layout_covers(&table->rows[i].scope.layout, &layout))
            return;
    char ours[LAYOUT_TEXT_BYTES], theirs[LAYOUT_TEXT_BYTES] = "nothing";
    layout_describe(&layout, ours, sizeof ours);
    if (table->count)
        layout_describe(&table->rows[0].scope.layout, theirs, sizeof theirs);
    tuner->warned_of_layout = true;
    tuner->host->log(tuner->job, WEFT_LOG_WARN,
                     "the table %s has no row for this job's layout (%s), so the model chooses for "
                     "it; run weft-tune on this layout to add rows. It covers %s%s",
                     tuner->path, ours, table->count ? "for example " : "", theirs);
}

/* As in WEFT_ALGORITHM: ALGORITHM, PLUGIN/ALGORITHM, or PLUGIN and a star. */
static bool names(const row_t *row, const weft_coll_choice_t *choice)
{
    word_t plugin = row->algorithm;
    char *algorithm = strchr(plugin.text, '/');
    if (!algorithm)
        return strcmp(plugin.text, TABLE_MODEL) == 0 ||
               cell_is(plugin.text, choice->algorithm_name);
    *algorithm++ = '\0';
    return cell_is(plugin.text, choice->plugin_name) &&
           (strcmp(algorithm, "*") == 0 || cell_is(algorithm, choice->algorithm_name));
}

static void warn_of_algorithm(tuner_t *tuner, const row_t *row, weft_coll_choice_t *const *choices,
                              size_t count)
{
    if (tuner->job->rank != 0 || tuner->warned_of_algorithm)
        return;
    tuner->warned_of_algorithm = true;
    char offered[1024] = "";
    for (size_t i = 0, used = 0; i < count && used < sizeof offered; i++)
        used += (size_t)snprintf(offered + used, sizeof offered - used, "%s%s/%s", i ? ", " : "",
                                 choices[i]->plugin_name, choices[i]->algorithm_name);
    tuner->host->log(tuner->job, WEFT_LOG_WARN,
                     "line %d of the table %s names %s, which this %s cannot use, so the model "
                     "chooses, as it does for any other such row; WEFT_COLL, WEFT_ALGORITHM and "
                     "WEFT_REPRODUCIBLE leave the choice of %s",
                     row->line, tuner->path, row->algorithm.text,
                     table_operation_name(row->scope.collective), offered);
}

static void price(void *state, const weft_group_t *group, const weft_coll_shape_t *shape,
                  weft_coll_choice_t *const *choices, size_t count)
{
    tuner_t *tuner = state;
    if (!tuner)
        return;
    /* Any other communicator stems from a call on the whole job's. */
    if (!tuner->asked && tuner->job->rank == 0)
        check_layout(tuner, group);
    tuner->asked = true;
    const row_t *row = table_find(&tuner->table, group, shape);
    if (!row)
        return;
    tuner->covered = true;
    bool offered = false;
    for (size_t i = 0; i < count && !offered; i++)
        offered = names(row, choices[i]);
    if (!offered) {
        warn_of_algorithm(tuner, row, choices, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        choices[i]->seconds =
            names(row, choices[i]) ? fmin(choices[i]->seconds, DBL_MAX) : INFINITY;
        if (row->chunk_bytes)
            choices[i]->chunk_bytes = row->chunk_bytes;
    }
}

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    const char *path = host->setting(job, FILE_SETTING)->text;
    if (result->named && !*path)
        return host->fail(WEFT_ERR_INVALID, "WEFT_TUNER names it, but " FILE_SETTING " is not set; "
                                            "set that to a table from weft-tune");
    result->score = 100;
    snprintf(result->devices, sizeof result->devices, "%s", path);
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_tuner_vtable_t vtable = {.size = sizeof vtable,
                                               .open = open_tuner,
                                               .close = close_tuner,
                                               .fingerprint = fingerprint,
                                               .price = price};
    static const weft_plugin_t table = {
        .size = sizeof table,
        .abi_major = WEFT_ABI_MAJOR,
        .kind = WEFT_KIND_TUNER,
        .name = "table",
        .summary = "Picks the algorithms that weft-tune measured, if " FILE_SETTING " is set",
        WEFT_PLUGIN_SETTINGS(settings),
        .probe = probe,
        .vtable = &vtable};
    static const weft_plugin_t *const plugins[] = {&table, NULL};
    (void)host;
    return plugins;
}
