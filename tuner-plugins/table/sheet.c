#include "sheet.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#define MARK_BYTES (sizeof SHEET_BYTE_ORDER_MARK - 1)

static bool starts(const char *bytes, size_t length, const char *prefix)
{
    return length >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

/* `text` has room for twice the length, which becomes that of the result. */
static bool decode_utf16(const char *bytes, size_t *length, char *text)
{
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if (decoder == (iconv_t)-1)
        return false;
    char *end = text;
    size_t room = 2 * *length;
    bool decoded = iconv(decoder, (char **)&bytes, length, &end, &room) != (size_t)-1;
    iconv_close(decoder);
    *length = (size_t)(end - text);
    return decoded;
}

const char *sheet_open(sheet_t *sheet, const char *bytes, size_t length)
{
    size_t room = 2 * length + 1;
    *sheet = (sheet_t){.text = calloc(room, 1),
                       .storage = malloc(room),
                       .cells = malloc((length + 1) * sizeof(char *))};
    if (!sheet->text || !sheet->storage || !sheet->cells)
        return "there is no memory to read it";
    if (starts(bytes, length, "\xff\xfe") || starts(bytes, length, "\xfe\xff")) {
        sheet->marked = true;
        if (!decode_utf16(bytes, &length, sheet->text))
            return "it cannot be read as UTF-16; save it as CSV in UTF-8";
    } else {
        sheet->marked = starts(bytes, length, SHEET_BYTE_ORDER_MARK);
        size_t skipped = sheet->marked ? MARK_BYTES : 0;
        length -= skipped;
        memcpy(sheet->text, bytes + skipped, length);
    }
    return strlen(sheet->text) == length
               ? NULL
               : "it is not text, but perhaps a workbook; save it as CSV in UTF-8";
}

void sheet_close(sheet_t *sheet)
{
    free(sheet->text);
    free(sheet->storage);
    free(sheet->cells);
}

void sheet_rewind(sheet_t *sheet, char separator)
{
    sheet->separator = separator;
    sheet->next = sheet->text;
    sheet->next_line = 1;
}

static bool ends_cell(const sheet_t *sheet, char letter)
{
    return !letter || letter == sheet->separator || letter == '\r' || letter == '\n';
}

/* Copies from after an opening quote, and moves past the closing one. */
static char *take_quoted(sheet_t *sheet, char *out)
{
    int first_line = sheet->next_line;
    const char *at = sheet->next;
    for (; *at && (*at != '"' || at[1] == '"'); at += *at == '"' ? 2 : 1) {
        sheet->next_line += *at == '\n' || (*at == '\r' && at[1] != '\n');
        *out++ = *at;
    }
    /* A stray quote may find another to close it, but hardly at the end of a cell. */
    sheet->runaway |= !*at || (sheet->next_line > first_line && !ends_cell(sheet, at[1]));
    sheet->next = *at ? at + 1 : at;
    return out;
}

static char *take_cell(sheet_t *sheet, char *out)
{
    const char *first = sheet->next + strspn(sheet->next, " ");
    if (*first == '"') {
        sheet->next = first + 1;
        out = take_quoted(sheet, out);
    }
    while (!ends_cell(sheet, *sheet->next))
        *out++ = *sheet->next++;
    *out++ = '\0';
    return out;
}

bool sheet_next(sheet_t *sheet)
{
    if (!*sheet->next)
        return false;
    sheet->line = sheet->next_line;
    sheet->raw = sheet->next;
    sheet->count = 0;
    sheet->runaway = false;
    for (char *out = sheet->storage;; sheet->next++) {
        sheet->cells[sheet->count++] = out;
        out = take_cell(sheet, out);
        if (*sheet->next != sheet->separator)
            break;
    }
    sheet->raw_length = (size_t)(sheet->next - sheet->raw);
    sheet->next += *sheet->next == '\r';
    sheet->next += *sheet->next == '\n';
    sheet->next_line++;
    return true;
}
