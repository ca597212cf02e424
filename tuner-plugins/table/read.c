/* From a file to a table's rows, or to the line that is wrong. */
#include "table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SEPARATORS ",;\t|"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-_"
#define ABSENT SIZE_MAX
#define HEADER_NAMES 3 /* a line with so many names of columns is no title */
#define LEAST_CHUNK 512
#define MOST_CHUNK (1 << 30)
#define MOST_ELEMENT_BYTES 8

const char *const table_column_names[COLUMN_COUNT] = {
    [COLUMN_VERSION] = "table_version",
    [COLUMN_RANKS] = "ranks",
    [COLUMN_HOSTS] = "hosts",
    [COLUMN_NET] = "net",
    [COLUMN_RANKS_PER_CORE] = "ranks_per_core",
    [COLUMN_REPRODUCIBLE] = "reproducible",
    [COLUMN_OPERATION] = "operation",
    [COLUMN_ELEMENT_BYTES] = "element_bytes",
    [COLUMN_FROM_BYTES] = "from_bytes",
    [COLUMN_BELOW_BYTES] = "below_bytes",
    [COLUMN_ALGORITHM] = "algorithm",
    [COLUMN_CHUNK_BYTES] = "chunk_bytes",
};

typedef struct reader {
    table_t *table;
    sheet_t sheet;
    size_t capacity; /* of the rows */
} reader_t;

/* ---- Complaints, which all give false ---- */

WEFT_PRINTF(3) static bool refuse(table_t *table, int line, const char *format, ...)
{
    int used = line ? snprintf(table->error, sizeof table->error, "line %d: ", line) : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(table->error + used, sizeof table->error - (size_t)used, format, arguments);
    va_end(arguments);
    return false;
}

static const char *cell_at(const reader_t *reader, column_t column)
{
    size_t place = reader->table->places[column];
    return place < reader->sheet.count ? reader->sheet.cells[place] : "";
}

static bool refuse_cell(reader_t *reader, column_t column, const char *remedy)
{
    const char *cell = cell_at(reader, column);
    int shown = (int)strcspn(cell, "\r\n");
    return refuse(reader->table, reader->sheet.line, "%s is \"%.*s\"; %s",
                  table_column_names[column], shown < 40 ? shown : 40, cell, remedy);
}

/* ---- Cells ---- */

static bool is_blank(const char *cell)
{
    return !cell_word(cell).text[0];
}

/* Whether the cell is one of the words, which are in lower case and between spaces. */
static bool is_among(const char *cell, const char *words)
{
    char spaced[WORD_BYTES + 2];
    snprintf(spaced, sizeof spaced, " %s ", cell_word(cell).text);
    return strstr(words, spaced);
}

static bool is_any(const char *cell)
{
    return is_blank(cell) || is_among(cell, " any all * ");
}

static bool read_number(reader_t *reader, column_t column, bool is_size, const char *remedy,
                        uint64_t *number)
{
    number_verdict_t verdict = cell_number(cell_at(reader, column), is_size, number);
    if (verdict == NUMBER_AMBIGUOUS)
        remedy = "its point or comma may mark decimals or thousands, so write it without";
    return verdict == NUMBER_GOOD || refuse_cell(reader, column, remedy);
}

/* A blank may be a forgotten cell, so ranks and hosts must say "any". */
static bool read_count(reader_t *reader, column_t column, uint64_t most, uint64_t *count)
{
    const char *cell = cell_at(reader, column);
    if (is_any(cell) && !(is_blank(cell) && (column == COLUMN_RANKS || column == COLUMN_HOSTS)))
        return true;
    char remedy[64];
    snprintf(remedy, sizeof remedy, "write a whole number from 1 to %" PRIu64 ", or any", most);
    return read_number(reader, column, false, remedy, count) &&
           ((*count >= 1 && *count <= most) || refuse_cell(reader, column, remedy));
}

static bool read_net(reader_t *reader, word_t *net)
{
    if (is_any(cell_at(reader, COLUMN_NET)))
        return true;
    *net = cell_word(cell_at(reader, COLUMN_NET));
    return !net->text[strspn(net->text, NAME_LETTERS "+")] ||
           refuse_cell(reader, COLUMN_NET, "write net plugins as in shm or shm+ib, or any");
}

static bool read_reproducible(reader_t *reader, uint64_t *reproducible)
{
    const char *cell = cell_at(reader, COLUMN_REPRODUCIBLE);
    *reproducible = is_among(cell, " yes y true on 1 ")    ? REPRODUCIBLE_YES
                    : is_among(cell, " no n false off 0 ") ? REPRODUCIBLE_NO
                                                           : REPRODUCIBLE_ANY;
    return *reproducible || is_any(cell) ||
           refuse_cell(reader, COLUMN_REPRODUCIBLE, "write yes, no or any");
}

static bool read_operation(reader_t *reader, weft_collective_t *collective)
{
    for (*collective = 0; *collective <= WEFT_COLL_ALLTOALLV; ++*collective) {
        const char *name = table_operation_name(*collective);
        if (name && cell_is(cell_at(reader, COLUMN_OPERATION), name))
            return true;
    }
    char remedy[160] = "write one of", *end = remedy + strlen(remedy);
    for (weft_collective_t other = 0; other <= WEFT_COLL_ALLTOALLV; other++)
        if (table_operation_name(other))
            end = stpcpy(stpcpy(end, other ? ", " : " "), table_operation_name(other));
    return refuse_cell(reader, COLUMN_OPERATION, remedy);
}

static bool read_scope(reader_t *reader, scope_t *scope)
{
    layout_t *layout = &scope->layout;
    return read_count(reader, COLUMN_RANKS, WEFT_MAX_RANKS, &layout->ranks) &&
           read_count(reader, COLUMN_HOSTS, layout->ranks ? layout->ranks : WEFT_MAX_RANKS,
                      &layout->hosts) &&
           read_net(reader, &layout->net) &&
           read_count(reader, COLUMN_RANKS_PER_CORE, WEFT_MAX_RANKS, &layout->ranks_per_core) &&
           read_reproducible(reader, &scope->reproducible) &&
           read_operation(reader, &scope->collective) &&
           read_count(reader, COLUMN_ELEMENT_BYTES, MOST_ELEMENT_BYTES, &scope->element_bytes);
}

static bool read_sizes(reader_t *reader, row_t *row)
{
    static const char remedy[] = "write a size such as 4096 or 64 KiB, or any";
    const char *below = cell_at(reader, COLUMN_BELOW_BYTES);
    row->below_bytes = TABLE_NO_LIMIT;
    return (is_any(cell_at(reader, COLUMN_FROM_BYTES)) ||
            read_number(reader, COLUMN_FROM_BYTES, true, remedy, &row->from_bytes)) &&
           (is_any(below) || is_among(below, " inf ") ||
            read_number(reader, COLUMN_BELOW_BYTES, true, remedy, &row->below_bytes)) &&
           (row->from_bytes < row->below_bytes ||
            refuse_cell(reader, COLUMN_BELOW_BYTES,
                        "the row covers no size unless that is more than from_bytes"));
}

static bool read_algorithm(reader_t *reader, word_t *algorithm)
{
    *algorithm = cell_word(cell_at(reader, COLUMN_ALGORITHM));
    const char *text = algorithm->text;
    return (!text[strspn(text, NAME_LETTERS "/*.")] && text[strspn(text, "0123456789-/*.")]) ||
           refuse_cell(reader, COLUMN_ALGORITHM,
                       "write one name such as p2p/ring, or " TABLE_MODEL " for no choice");
}

static bool read_chunk(reader_t *reader, uint64_t *chunk)
{
    static const char remedy[] = "write a size from 512 B to 1 GiB, or nothing for the model's";
    const char *cell = cell_at(reader, COLUMN_CHUNK_BYTES);
    if (is_any(cell) || is_among(cell, " " TABLE_MODEL " default auto "))
        return true;
    return read_number(reader, COLUMN_CHUNK_BYTES, true, remedy, chunk) &&
           (!*chunk || (*chunk >= LEAST_CHUNK && *chunk <= MOST_CHUNK) ||
            refuse_cell(reader, COLUMN_CHUNK_BYTES, remedy));
}

/* ---- Lines ---- */

/* What a spreadsheet saves in place of a value, which must not hide its row as a comment. */
static bool is_failed_formula(const char *cell)
{
    static const char *const errors[] = {"#REF!",  "#N/A",  "#NAME?", "#VALUE!",
                                         "#NULL!", "#NUM!", "#DIV/0!"};
    for (size_t i = 0; i < sizeof errors / sizeof errors[0]; i++)
        if (strcmp(cell, errors[i]) == 0)
            return true;
    return false;
}

static bool is_comment(const sheet_t *sheet, size_t last_place)
{
    for (size_t i = 0; i < sheet->count && i <= last_place; i++)
        if (!is_blank(sheet->cells[i]))
            return cell_word(sheet->cells[i]).text[0] == '#' && !is_failed_formula(sheet->cells[i]);
    return false;
}

/* Gives how many of the columns the record names, and in `twice` one that it names again. */
static int find_columns(const sheet_t *sheet, size_t places[COLUMN_COUNT], column_t *twice)
{
    int found = 0;
    *twice = COLUMN_COUNT;
    for (column_t column = 0; column < COLUMN_COUNT; column++) {
        places[column] = ABSENT;
        for (size_t i = 0; i < sheet->count; i++) {
            if (!sheet->cells[i][0] || !cell_is(sheet->cells[i], table_column_names[column]))
                continue;
            if (places[column] != ABSENT)
                *twice = column;
            places[column] = i;
        }
        found += places[column] != ABSENT;
    }
    return found;
}

/* The header is the first line that names the most columns, and its separator is the file's. */
static bool find_header(reader_t *reader, column_t *twice)
{
    table_t *table = reader->table;
    sheet_t *sheet = &reader->sheet;
    int most = 0;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        for (sheet_rewind(sheet, *separator); most < COLUMN_COUNT && sheet_next(sheet);) {
            size_t places[COLUMN_COUNT];
            column_t repeated;
            /* A column of row numbers may well be headed "#". */
            if (sheet->count == 1 || (is_comment(sheet, ABSENT) && !cell_is(sheet->cells[0], "#")))
                continue;
            int found = find_columns(sheet, places, &repeated);
            if (found <= most)
                continue;
            most = found;
            *twice = repeated;
            memcpy(table->places, places, sizeof places);
            table->separator = *separator;
            table->header_line = sheet->line;
            table->width = sheet->count;
        }
    }
    return most >= HEADER_NAMES || (most && table->places[COLUMN_VERSION] != ABSENT) ||
           refuse(table, 0,
                  "no line names the columns (table_version, ranks, hosts, ...), separated by "
                  "commas, semicolons or tabs; weft-tune writes such a table");
}

/* Anything else may differ in a newer table, so this is looked at first. */
static bool check_versions(reader_t *reader)
{
    for (sheet_rewind(&reader->sheet, reader->table->separator); sheet_next(&reader->sheet);) {
        uint64_t version;
        if (reader->sheet.line > reader->table->header_line &&
            !is_comment(&reader->sheet, ABSENT) &&
            cell_number(cell_at(reader, COLUMN_VERSION), false, &version) == NUMBER_GOOD &&
            version > TABLE_VERSION)
            return refuse(reader->table, reader->sheet.line,
                          "table_version is %" PRIu64 ", but this weft reads only up to %d; use a "
                          "newer weft, or make a new table with this one's weft-tune",
                          version, TABLE_VERSION);
    }
    return true;
}

static bool check_header(table_t *table, column_t twice)
{
    if (twice != COLUMN_COUNT)
        return refuse(table, table->header_line, "two columns are named %s; rename one",
                      table_column_names[twice]);
    for (column_t column = 0; column < COLUMN_COUNT; column++)
        if (table->places[column] == ABSENT)
            return refuse(table, table->header_line,
                          "no column is named %s; add it, or correct its name",
                          table_column_names[column]);
    return true;
}

/* Not so: comments, lines that are blank but for other columns, and the header again. */
static bool is_row(const reader_t *reader)
{
    size_t first_place = ABSENT;
    bool blank = true, header = true;
    for (column_t column = 0; column < COLUMN_COUNT; column++) {
        blank = blank && is_blank(cell_at(reader, column));
        header = header && cell_is(cell_at(reader, column), table_column_names[column]);
        if (reader->table->places[column] < first_place)
            first_place = reader->table->places[column];
    }
    return !blank && !header && !is_comment(&reader->sheet, first_place);
}

static bool read_row(reader_t *reader, row_t *row)
{
    static const char remedy[] = "write 1, or begin the line with # if it is a comment";
    const sheet_t *sheet = &reader->sheet;
    uint64_t version = TABLE_VERSION;
    *row = (row_t){.line = sheet->line};
    for (size_t i = reader->table->width; i < sheet->count; i++)
        if (!is_blank(sheet->cells[i]))
            return refuse(reader->table, sheet->line,
                          "it has more cells than the header on line %d; name the last column, or "
                          "put quotes around a cell that holds the separator",
                          reader->table->header_line);
    return (is_blank(cell_at(reader, COLUMN_VERSION)) ||
            read_number(reader, COLUMN_VERSION, false, remedy, &version)) &&
           (version || refuse_cell(reader, COLUMN_VERSION, remedy)) &&
           read_scope(reader, &row->scope) && read_sizes(reader, row) &&
           read_algorithm(reader, &row->algorithm) && read_chunk(reader, &row->chunk_bytes);
}

static bool read_rows(reader_t *reader)
{
    table_t *table = reader->table;
    sheet_t *sheet = &reader->sheet;
    for (sheet_rewind(sheet, table->separator); sheet_next(sheet);) {
        if (sheet->runaway)
            return refuse(table, sheet->line, "a quote is never closed; close it or remove it");
        if (sheet->line <= table->header_line || !is_row(reader))
            continue;
        if (table->count == reader->capacity) {
            reader->capacity = 2 * reader->capacity + 64;
            row_t *rows = reallocarray(table->rows, reader->capacity, sizeof *rows);
            if (!rows)
                return refuse(table, sheet->line, "there is no memory for more rows");
            table->rows = rows;
        }
        if (!read_row(reader, &table->rows[table->count++]))
            return false;
    }
    return true;
}

/* ---- The whole ---- */

static int compare_rows(const void *first, const void *second)
{
    const row_t *a = first, *b = second;
    int order = scope_compare(&a->scope, &b->scope);
    if (order || a->from_bytes == b->from_bytes)
        return order ? order : a->line - b->line;
    return a->from_bytes < b->from_bytes ? -1 : 1;
}

/* The order of lines means nothing, as people sort them. So no two may contradict each other. */
static bool order_rows(table_t *table)
{
    if (table->count)
        qsort(table->rows, table->count, sizeof *table->rows, compare_rows);
    for (size_t i = 1; i < table->count; i++) {
        const row_t *row = &table->rows[i], *before = row - 1;
        if (scope_compare(&before->scope, &row->scope) == 0 &&
            row->from_bytes < before->below_bytes && !rows_agree(before, row))
            return refuse(table, row->line,
                          "line %d also covers %s of %s on that layout; remove one, or change "
                          "their sizes so that they do not overlap",
                          before->line, table_operation_name(row->scope.collective),
                          cell_of_size(row->from_bytes).text);
    }
    return true;
}

bool table_read(table_t *table, const char *bytes, size_t length)
{
    *table = (table_t){0};
    if (length > TABLE_MAX_BYTES)
        return refuse(table, 0, "it is larger than a table's limit of %s; split it by layout",
                      cell_of_size(TABLE_MAX_BYTES).text);
    reader_t reader = {table};
    column_t twice = COLUMN_COUNT;
    const char *fault = sheet_open(&reader.sheet, bytes, length);
    bool good = fault ? refuse(table, 0, "%s", fault)
                      : find_header(&reader, &twice) && check_versions(&reader) &&
                            check_header(table, twice) && read_rows(&reader) && order_rows(table);
    sheet_close(&reader.sheet);
    return good;
}

void table_free(table_t *table)
{
    free(table->rows);
}

char *table_load_file(const char *path, size_t *length, char error[TABLE_ERROR_BYTES])
{
    struct stat about;
    bool found = stat(path, &about) == 0;
    if (found && !S_ISREG(about.st_mode)) {
        snprintf(error, TABLE_ERROR_BYTES, "it is not a regular file; name a CSV file");
        return NULL;
    }
    FILE *file = found ? fopen(path, "re") : NULL;
    char *bytes =
        file ? malloc(TABLE_MAX_BYTES + 1) : NULL; /* one more, for table_read to refuse */
    if (bytes)
        *length = fread(bytes, 1, TABLE_MAX_BYTES + 1, file);
    if (!bytes || ferror(file)) {
        snprintf(error, TABLE_ERROR_BYTES, "cannot read it: %s; check the path and its permissions",
                 strerror(errno));
        free(bytes);
        bytes = NULL;
    }
    if (file)
        fclose(file);
    return bytes;
}
