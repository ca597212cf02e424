/* weft-tune. A cell is one operation, element size and size, and becomes one row of the table. */
#ifndef WEFT_TOOLS_TUNE_H
#define WEFT_TOOLS_TUNE_H

#include "bench.h"
#include "race.h"
#include "table.h"

#include <stdio.h>

#define ERROR_BYTES (PATH_MAX + 1024)

/* ---- options.c ---- */

typedef struct request {
    choices_t operations, types;
    sizes_t sizes; /* rising */
    double seconds;
    bool mem_alloc;
    const char *path;
} request_t;

/* Exits on bad usage. */
void request_parse(int argc, char **argv, request_t *request);

/* ---- plan.c ---- */

typedef struct cell {
    call_t call; /* with no buffers */
    row_t row;   /* its sizes are planned, and the rest is measured */
    outcome_t outcome;
} cell_t;

/* Each operation's cells rise in size. The caller frees them. NULL: no memory. */
cell_t *cells_plan(const request_t *request, weft_comm_t *comm, size_t *count);

/* ---- timing.c ---- */

typedef struct rig {
    weft_comm_t *control; /* for barriers and figures, whose algorithms stay the model's */
    void *input, *output;
    char *error; /* of ERROR_BYTES; set for a failure that is not weft's to explain */
} rig_t;

/* Collective. Fills in the cell, in about `seconds`. */
weft_status_t cell_measure(cell_t *cell, const rig_t *rig, double seconds);
/* "p2p/ring". */
word_t candidate_name(const candidate_t *candidate);

/* ---- report.c ---- */

void report_cell(const cell_t *cells, size_t index, size_t count);
void report_summary(const cell_t *cells, size_t count);

/* ---- merge.c ---- */

/* Prints the table `old`, whose text is `sheet`, with the cells' rows in place of whatever it said
 * about their calls, and says whether it said any. Reorders its rows. NULL: prints a new table. */
bool merge_print(FILE *out, table_t *old, sheet_t *sheet, const request_t *request,
                 const cell_t *cells, size_t count);

/* ---- save.c ---- */

/* Whether saving should work. Changes nothing. */
bool save_check(const char *path, char error[ERROR_BYTES]);
/* Replaces the file at once or not at all, and says on standard output what it did. */
bool save_table(const request_t *request, const cell_t *cells, size_t count,
                char error[ERROR_BYTES]);

#endif
