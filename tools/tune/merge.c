/* Prints a table. An old one's lines stay as their owner left them, with their separator, order of
 * columns, comments and notes. No cell has a decimal mark, which spreadsheets would disagree on. */
#include "tune.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a row rests on, for people. The plugin skips these columns like any that it does not know.
 */
enum {
    NOTE_BUFFERS = COLUMN_COUNT,
    NOTE_TIMED_BYTES,
    NOTE_TIME,
    NOTE_MODEL_ALGORITHM,
    NOTE_MODEL_TIME,
    NOTE_FASTEST_TIME,
    ALL_COLUMNS
};

static const char *const note_names[] = {"buffers",         "timed_bytes", "time_ns",
                                         "model_algorithm", "model_ns",    "fastest_ns"};

typedef struct printer {
    FILE *out;
    char separator;
    const char *line_end;
    size_t places[ALL_COLUMNS], width;
    const cell_t *cells;
    size_t count;
} printer_t;

static const char *column_name(size_t column)
{
    return column < COLUMN_COUNT ? table_column_names[column] : note_names[column - COLUMN_COUNT];
}

/* Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text. */
static void print_cell(const printer_t *printer, size_t place, const char *text)
{
    if (place)
        fputc(printer->separator, printer->out);
    bool quoted = strpbrk(text, "\"\r\n") || strchr(text, printer->separator);
    bool formula = *text && strchr("=+-@\t\r", *text) && text[1 + strspn(text + 1, "0123456789.,")];
    fprintf(printer->out, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
    for (; *text; text++)
        fprintf(printer->out, "%s%c", *text == '"' ? "\"" : "", *text);
    fputs(quoted ? "\"" : "", printer->out);
}

static word_t count_or_any(uint64_t count)
{
    word_t word = {"any"};
    if (count)
        snprintf(word.text, sizeof word.text, "%" PRIu64, count);
    return word;
}

static word_t size_or_any(uint64_t bytes)
{
    return bytes == TABLE_NO_LIMIT ? (word_t){"any"} : cell_of_size(bytes);
}

static word_t nanoseconds(double seconds)
{
    return count_or_any((uint64_t)fmax(round(seconds * 1e9), 1));
}

static void print_new_row(const printer_t *printer, const cell_t *cell, bool mem_alloc)
{
    static const word_t answers[] = {
        [REPRODUCIBLE_ANY] = {"any"}, [REPRODUCIBLE_NO] = {"no"}, [REPRODUCIBLE_YES] = {"yes"}};
    const row_t *row = &cell->row;
    const layout_t *layout = &row->scope.layout;
    const word_t words[ALL_COLUMNS] = {
        [COLUMN_VERSION] = count_or_any(TABLE_VERSION),
        [COLUMN_RANKS] = count_or_any(layout->ranks),
        [COLUMN_HOSTS] = count_or_any(layout->hosts),
        [COLUMN_NET] = layout->net,
        [COLUMN_RANKS_PER_CORE] = count_or_any(layout->ranks_per_core),
        [COLUMN_REPRODUCIBLE] = answers[row->scope.reproducible],
        [COLUMN_OPERATION] = cell_word(table_operation_name(row->scope.collective)),
        [COLUMN_ELEMENT_BYTES] = count_or_any(row->scope.element_bytes),
        [COLUMN_FROM_BYTES] = cell_of_size(row->from_bytes),
        [COLUMN_BELOW_BYTES] = size_or_any(row->below_bytes),
        [COLUMN_ALGORITHM] = row->algorithm,
        [COLUMN_CHUNK_BYTES] = row->chunk_bytes ? cell_of_size(row->chunk_bytes) : (word_t){""},
        [NOTE_BUFFERS] = cell_word(mem_alloc ? "weft_mem_alloc" : "malloc"),
        [NOTE_TIMED_BYTES] = cell_of_size(call_bytes(&cell->call)),
        [NOTE_TIME] = nanoseconds(cell->outcome.chosen_seconds),
        [NOTE_MODEL_ALGORITHM] = candidate_name(&cell->outcome.model),
        [NOTE_MODEL_TIME] = nanoseconds(cell->outcome.model_seconds),
        [NOTE_FASTEST_TIME] = nanoseconds(cell->outcome.fastest_seconds),
    };
    for (size_t place = 0; place < printer->width; place++) {
        const char *text = "";
        for (size_t column = 0; column < ALL_COLUMNS; column++)
            if (printer->places[column] == place)
                text = words[column].text;
        print_cell(printer, place, text);
    }
    fputs(printer->line_end, printer->out);
}

/* Finds the columns in the header, which has been printed, and prints those that it lacks. */
static void complete_header(printer_t *printer, char *const *names, size_t count)
{
    printer->width = count;
    for (size_t column = 0; column < ALL_COLUMNS; column++) {
        size_t place = 0;
        while (place < count && !cell_is(names[place], column_name(column)))
            place++;
        printer->places[column] = place < count ? place : printer->width++;
        if (place == count)
            print_cell(printer, printer->places[column], column_name(column));
    }
}

static void print_part(const printer_t *printer, const sheet_t *sheet, uint64_t from,
                       uint64_t below)
{
    for (size_t place = 0; place < printer->width; place++) {
        word_t size = size_or_any(place == printer->places[COLUMN_FROM_BYTES] ? from : below);
        bool is_size = place == printer->places[COLUMN_FROM_BYTES] ||
                       place == printer->places[COLUMN_BELOW_BYTES];
        print_cell(printer, place,
                   is_size                ? size.text
                   : place < sheet->count ? sheet->cells[place]
                                          : "");
    }
    fputs(printer->line_end, printer->out);
}

/* If new rows overlap the old one, prints what they leave of it and gives true. */
static bool print_remains(const printer_t *printer, const sheet_t *sheet, const row_t *old)
{
    uint64_t from = old->from_bytes;
    for (size_t i = 0; i < printer->count && from < old->below_bytes; i++) {
        const row_t *row = &printer->cells[i].row;
        if (row->below_bytes <= from || row->from_bytes >= old->below_bytes ||
            scope_compare(&row->scope, &old->scope) != 0)
            continue;
        if (from < row->from_bytes)
            print_part(printer, sheet, from, row->from_bytes);
        from = row->below_bytes;
    }
    bool overlapped = from != old->from_bytes;
    if (overlapped && from < old->below_bytes)
        print_part(printer, sheet, from, old->below_bytes);
    return overlapped;
}

static int compare_lines(const void *a, const void *b)
{
    return ((const row_t *)a)->line - ((const row_t *)b)->line;
}

static bool print_old(printer_t *printer, table_t *old, sheet_t *sheet)
{
    if (old->count)
        qsort(old->rows, old->count, sizeof *old->rows, compare_lines);
    printer->separator = old->separator;
    printer->line_end = strstr(sheet->text, "\r\n") ? "\r\n" : "\n";
    fputs(sheet->marked ? SHEET_BYTE_ORDER_MARK : "", printer->out);
    bool replaced = false;
    size_t next_row = 0;
    for (sheet_rewind(sheet, old->separator); sheet_next(sheet);) {
        bool is_row = next_row < old->count && old->rows[next_row].line == sheet->line;
        if (is_row && print_remains(printer, sheet, &old->rows[next_row++])) {
            replaced = true;
            continue;
        }
        fwrite(sheet->raw, 1, sheet->raw_length, printer->out);
        if (sheet->line == old->header_line)
            complete_header(printer, sheet->cells, sheet->count);
        fputs(printer->line_end, printer->out);
    }
    return replaced;
}

bool merge_print(FILE *out, table_t *old, sheet_t *sheet, const request_t *request,
                 const cell_t *cells, size_t count)
{
    printer_t printer = {out, ',', "\n", .cells = cells, .count = count};
    bool replaced = false;
    if (old) {
        replaced = print_old(&printer, old, sheet);
    } else {
        complete_header(&printer, NULL, 0);
        fputs(printer.line_end, out);
    }
    for (size_t i = 0; i < count; i++)
        print_new_row(&printer, &cells[i], request->mem_alloc);
    return replaced;
}
