/* Delimited text as spreadsheets save it, one record at a time. */
#ifndef WEFT_TABLE_SHEET_H
#define WEFT_TABLE_SHEET_H

#include <stdbool.h>
#include <stddef.h>

#define SHEET_BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct sheet {
    char *text;  /* with no byte-order mark, and in UTF-8 if it was UTF-16 */
    bool marked; /* it had such a mark */
    char separator;

    /* The current record. */
    int line; /* on which it begins, from 1 */
    const char *raw;
    size_t raw_length; /* without the line end */
    char **cells;      /* without their quotes */
    size_t count;
    bool runaway; /* a quote was left open, and has swallowed what follows */

    const char *next;
    int next_line;
    char *storage; /* of the cells */
} sheet_t;

/* Gives NULL, or why the bytes are no text. Close the sheet either way. */
const char *sheet_open(sheet_t *sheet, const char *bytes, size_t length);
void sheet_close(sheet_t *sheet);
/* Goes to before the first record. */
void sheet_rewind(sheet_t *sheet, char separator);
/* False past the last. */
bool sheet_next(sheet_t *sheet);

#endif
