/* The input is a tuning table's file. */
#include "table.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_rows(const table_t *table)
{
    for (size_t i = 0; i < table->count; i++) {
        const row_t *row = &table->rows[i];
        uint64_t bytes;
        require(row->line > table->header_line && row->from_bytes < row->below_bytes);
        require(table_operation_name(row->scope.collective) && row->algorithm.text[0]);
        require(cell_number(cell_of_size(row->from_bytes).text, true, &bytes) == NUMBER_GOOD &&
                bytes == row->from_bytes);
        for (const row_t *other = table->rows; other < row; other++)
            require(scope_compare(&other->scope, &row->scope) < 0 ||
                    other->below_bytes <= row->from_bytes || rows_agree(other, row));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    table_t table;
    if (table_read(&table, size ? (const char *)data : "", size)) {
        check_rows(&table);
        table_fingerprint(&table);
        weft_group_t group = {.ranks = 2, .hosts = 1, .local_net = "shm", .remote_net = ""};
        weft_coll_shape_t shape = {
            .collective = WEFT_COLL_ALLREDUCE, .element_bytes = 4, .count = 256};
        const row_t *row = table_find(&table, &group, &shape);
        require(!row || (row->from_bytes <= 1024 && row->below_bytes > 1024));
    } else {
        require(strchr(table.error, ';')); /* which comes before the remedy */
    }
    table_free(&table);
    return 0;
}
