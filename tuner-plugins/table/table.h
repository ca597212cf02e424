/* A tuning table: which algorithm to use for which calls. docs/tuning.md describes the file. */
#ifndef WEFT_TABLE_TABLE_H
#define WEFT_TABLE_TABLE_H

#include "cells.h"
#include "sheet.h"

#include <weft/plugin/coll.h>

#define TABLE_VERSION 1
#define TABLE_MAX_BYTES (4 << 20)
#define TABLE_ERROR_BYTES 400
#define TABLE_NO_LIMIT UINT64_MAX
#define TABLE_MODEL "model" /* as an algorithm: the choice of the other tuners */

typedef enum column {
    COLUMN_VERSION,
    COLUMN_RANKS,
    COLUMN_HOSTS,
    COLUMN_NET,
    COLUMN_RANKS_PER_CORE,
    COLUMN_REPRODUCIBLE,
    COLUMN_OPERATION,
    COLUMN_ELEMENT_BYTES,
    COLUMN_FROM_BYTES,
    COLUMN_BELOW_BYTES,
    COLUMN_ALGORITHM,
    COLUMN_CHUNK_BYTES,
    COLUMN_COUNT
} column_t;

extern const char *const table_column_names[COLUMN_COUNT];

/* Here and in a scope, 0 and "" stand for any. */
typedef struct layout {
    uint64_t ranks, hosts;
    word_t net;
    uint64_t ranks_per_core;
} layout_t;

enum {
    REPRODUCIBLE_ANY,
    REPRODUCIBLE_NO,
    REPRODUCIBLE_YES
};

/* All that a row asks of a call, but for its size. */
typedef struct scope {
    weft_collective_t collective;
    layout_t layout;
    uint64_t reproducible, element_bytes;
} scope_t;

typedef struct row {
    scope_t scope;
    uint64_t from_bytes, below_bytes;
    word_t algorithm;
    uint64_t chunk_bytes; /* 0: the model's */
    int line;
} row_t;

typedef struct table {
    row_t *rows; /* of those that cover a call, the most specific comes first */
    size_t count;
    char separator;
    int header_line;
    size_t width;                /* of the header, in cells */
    size_t places[COLUMN_COUNT]; /* where each column is */
    char error[TABLE_ERROR_BYTES];
} table_t;

/* ---- read.c ---- */

/* All of a regular file, which the caller frees. NULL: see `error`. */
char *table_load_file(const char *path, size_t *length, char error[TABLE_ERROR_BYTES]);
/* False: `table->error` names the line and the remedy. Free the table either way. */
bool table_read(table_t *table, const char *bytes, size_t length);
void table_free(table_t *table);

/* ---- table.c ---- */

/* NULL for a collective that a table cannot cover. */
const char *table_operation_name(weft_collective_t collective);
layout_t layout_of(const weft_group_t *group);
bool layout_covers(const layout_t *row, const layout_t *actual);
/* Such as "4 ranks on 2 hosts over shm+ib, 1 to a core". */
void layout_describe(const layout_t *layout, char *text, size_t capacity);
scope_t scope_of(const weft_group_t *group, const weft_coll_shape_t *shape);
/* An order in which any value comes before "any". */
int scope_compare(const scope_t *a, const scope_t *b);
/* Whether they say the same, on whichever lines. */
bool rows_agree(const row_t *a, const row_t *b);
/* The row for a call, or NULL. */
const row_t *table_find(const table_t *table, const weft_group_t *group,
                        const weft_coll_shape_t *shape);
/* Equal for tables with the same rows, in any order and spelling. */
uint64_t table_fingerprint(const table_t *table);

#endif
