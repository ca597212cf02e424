/* Shows each cell as it ends, and how far the model is from the fastest choices. */
#include "tune.h"

#include <math.h>
#include <string.h>

#define COLUMNS "%9s  %-14s %-11s %9s  %-20s %11s  %-28s %11s %7s  %s\n"

static word_t with_chunk(const candidate_t *candidate)
{
    word_t name = candidate_name(candidate);
    size_t used = strlen(name.text);
    if (candidate->chunk_bytes)
        snprintf(name.text + used, sizeof name.text - used, " by %.20s",
                 cell_of_size(candidate->chunk_bytes).text);
    return name;
}

static word_t decimal(double value)
{
    word_t word;
    snprintf(word.text, sizeof word.text, "%.2f", value);
    return word;
}

static double gap(const cell_t *cell)
{
    return cell->outcome.model_seconds / cell->outcome.fastest_seconds;
}

static bool keeps_model(const cell_t *cell)
{
    return strcmp(cell->row.algorithm.text, TABLE_MODEL) == 0;
}

void report_cell(const cell_t *cells, size_t index, size_t count)
{
    const cell_t *cell = &cells[index];
    const call_t *call = &cell->call;
    const outcome_t *outcome = &cell->outcome;
    char text[256];
    if (index == 0) {
        layout_describe(&cell->row.scope.layout, text, sizeof text);
        printf("Layout: %s\n" COLUMNS, text, "cell", "operation", "type", "size", "model", "us",
               "fastest", "us", "gap", "table");
    }
    snprintf(text, sizeof text, "%zu/%zu", index + 1, count);
    printf(COLUMNS, text, call->operation->name,
           call_has(call, REDUCES) ? weft_type_name(call->type) : "-",
           cell_of_size(call_bytes(call)).text, candidate_name(&outcome->model).text,
           decimal(outcome->model_seconds * 1e6).text, with_chunk(&outcome->fastest).text,
           decimal(outcome->fastest_seconds * 1e6).text, decimal(gap(cell)).text,
           keeps_model(cell) ? TABLE_MODEL : with_chunk(&outcome->chosen).text);
    fflush(stdout);
}

void report_summary(const cell_t *cells, size_t count)
{
    const cell_t *worst = cells;
    double to_fastest = 0, to_table = 0;
    size_t overruled = 0;
    for (const cell_t *cell = cells; cell < cells + count; cell++) {
        to_fastest += log(gap(cell)) / (double)count;
        to_table += log(cell->outcome.model_seconds / cell->outcome.chosen_seconds) / (double)count;
        overruled += !keeps_model(cell);
        if (gap(cell) > gap(worst))
            worst = cell;
    }
    printf(
        "\nThe model's time over the fastest: geometric mean %.3f, worst %.3f (%s of %s)\n"
        "The model's time over the table's: geometric mean %.3f; overruled in %zu of %zu cells\n",
        exp(to_fastest), gap(worst), worst->call.operation->name,
        cell_of_size(call_bytes(&worst->call)).text, exp(to_table), overruled, count);
    fflush(stdout);
}
