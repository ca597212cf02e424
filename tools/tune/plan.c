/* Which calls to time, and the range of sizes that each then speaks for. */
#include "tune.h"

#include <stdlib.h>

#define TINY_BYTES 64 /* up to here, time hardly depends on size */
#define MOST_GAP 8 /* sizes further apart than this factor leave the model a range between them */

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* A cell reaches from half of its size to twice that, or else to where it meets its neighbour.
 * Sizes are as asked for, which are rounder than those that the ranks can share evenly. */
static size_t plan_sizes(const sizes_t *sizes, call_t call, cell_t *cells)
{
    size_t count = 0, before = 0;
    for (int i = 0; i < sizes->count; i++) {
        call_set_size(&call, larger(sizes->at[i], 1));
        if (count && call.count == cells[count - 1].call.count)
            continue;
        size_t size = larger(sizes->at[i], call_bytes(&call));
        size_t from = !count && (size <= TINY_BYTES || call.count == 1) ? 0 : size / 2;
        if (count && size <= MOST_GAP * before) {
            from = smaller(larger(from, 2 * before), (before + size + 1) / 2);
            from = cells[count - 1].row.below_bytes = smaller(from, call_bytes(&call));
        }
        cells[count++] = (cell_t){call, {.from_bytes = from, .below_bytes = 2 * size}};
        before = size;
    }
    if (call_has(&call, NO_DATA))
        cells[0].row = (row_t){.below_bytes = TABLE_NO_LIMIT};
    return count;
}

cell_t *cells_plan(const request_t *request, weft_comm_t *comm, size_t *count)
{
    cell_t *cells = calloc((size_t)request->operations.count * (size_t)request->types.count *
                               (size_t)request->sizes.count,
                           sizeof *cells);
    *count = 0;
    for (int i = 0; cells && i < request->operations.count; i++) {
        call_t call = {operation_at(request->operations.at[i]), comm, weft_comm_rank(comm),
                       weft_comm_size(comm), .op = WEFT_SUM};
        size_t widths = 0; /* which are powers of two */
        for (int t = 0; t < (call_has(&call, REDUCES) ? request->types.count : 1); t++) {
            call.type = (weft_type_t)request->types.at[t];
            if (!(widths & weft_type_size(call.type)))
                *count += plan_sizes(&request->sizes, call, cells + *count);
            widths |= weft_type_size(call.type);
        }
    }
    return cells;
}
