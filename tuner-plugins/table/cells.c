#include "cells.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_PUNCTUATION "-_()[]:"
#define MOST 0x1p50
#define UNITS 5

static const char *const units[UNITS][3] = {{"B", "byte", "bytes"},
                                            {"KiB", "K", "KB"},
                                            {"MiB", "M", "MB"},
                                            {"GiB", "G", "GB"},
                                            {"TiB", "T", "TB"}};

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* The length of the space or quote at `text`, or 0. */
static size_t filler_length(const char *text)
{
    /* No-break space in UTF-8 and Windows-1252; thin, narrow and empty spaces; a curly apostrophe.
     */
    static const char *const wide[] = {"\xc2\xa0",     "\xa0",         "\xe2\x80\x89",
                                       "\xe2\x80\xaf", "\xe2\x80\x8b", "\xef\xbb\xbf",
                                       "\xe2\x80\x99"};
    if ((unsigned char)*text < 0x80)
        return (unsigned char)*text <= ' ' || *text == '"' || *text == '\'';
    for (size_t i = 0; i < sizeof wide / sizeof wide[0]; i++)
        if (strncmp(text, wide[i], strlen(wide[i])) == 0)
            return strlen(wide[i]);
    return 0;
}

word_t cell_word(const char *cell)
{
    word_t word = {""};
    size_t length = 0;
    if (strncmp(cell, "=\"", 2) ==
        0) /* how some programs keep a spreadsheet from converting text */
        cell++;
    while (*cell && length < WORD_BYTES - 2) {
        size_t filler = filler_length(cell);
        if (!filler)
            word.text[length++] = (char)(*cell >= 'A' && *cell <= 'Z' ? *cell - 'A' + 'a' : *cell);
        else if (length && is_digit(word.text[length - 1]) && is_digit(cell[filler]))
            word.text[length++] = '\'';
        cell += filler ? filler : 1;
    }
    if (*cell)
        word.text[length] = '?';
    return word;
}

bool cell_is(const char *cell, const char *name)
{
    word_t first = cell_word(cell), second = cell_word(name);
    for (const char *a = first.text, *b = second.text;; a++, b++) {
        a += strspn(a, NAME_PUNCTUATION);
        b += strspn(b, NAME_PUNCTUATION);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* The value is digits * 10^exponent. */
typedef struct decimal {
    double digits;
    int exponent;
} decimal_t;

/* Reads up to `end` on the assumption that `mark` is the decimal mark, and that the other signs
 * separate groups of digits. Fails if the groups are not those of any country. */
static bool read_decimal(const char *text, const char *end, char mark, decimal_t *decimal)
{
    const char *point = memchr(text, mark, (size_t)(end - text));
    const char *whole_end = point ? point : end;
    size_t first_run = strspn(text, DIGITS);
    if (text + first_run < whole_end && (first_run < 1 || first_run > 3 || *text == '0'))
        return false;
    for (const char *at = text + first_run; at < whole_end;) {
        size_t run = strspn(at + 1, DIGITS);
        at += 1 + run;
        if (run != 3 && (run != 2 || at == whole_end))
            return false;
    }
    if (point && point + 1 + strspn(point + 1, DIGITS) != end)
        return false;
    *decimal = (decimal_t){0, point ? -(int)(end - point - 1) : 0};
    for (const char *at = text; at < end; at++)
        if (is_digit(*at))
            decimal->digits = decimal->digits * 10 + (*at - '0');
    return first_run || decimal->exponent;
}

static double value_of(decimal_t decimal)
{
    double scale = pow(10, abs(decimal.exponent));
    return decimal.exponent < 0 ? decimal.digits / scale : decimal.digits * scale;
}

/* A spreadsheet that shows 1048576 as 1.05E+06 saves just that. */
static double restore_power_of_two(decimal_t decimal)
{
    double value = value_of(decimal), power = exp2(round(log2(value)));
    bool rounds_to_it = fabs(power - value) <= value_of((decimal_t){0.5, decimal.exponent});
    return decimal.digits >= 100 && decimal.exponent > 0 && rounds_to_it ? power : value;
}

/* The unit's power of 1024, or -1. */
static int find_unit(const char *text)
{
    for (int power = 0; power < UNITS; power++)
        for (size_t form = 0; form < sizeof units[0] / sizeof units[0][0]; form++)
            if (strcmp(text, cell_word(units[power][form]).text) == 0)
                return power;
    return -1;
}

number_verdict_t cell_number(const char *cell, bool is_size, uint64_t *number)
{
    word_t word = cell_word(cell);
    char *text = word.text + (word.text[0] == '+');
    char *end = text + strspn(text, DIGITS ".,'"), *unit = end;
    long exponent = *end == 'e' ? strtol(end + 1, &unit, 10) : 0;
    int power = *unit ? find_unit(unit) : 0;
    if (power < 0 || (*unit && !is_size) || unit == end + 1 || exponent < -99 || exponent > 99)
        return NUMBER_BAD;

    double found = NAN;
    for (const char *mark = ".,"; *mark; mark++) {
        decimal_t decimal;
        bool grouped = memchr(text, *mark == '.' ? ',' : '.', (size_t)(end - text));
        if ((grouped && unit != end) || !read_decimal(text, end, *mark, &decimal))
            continue;
        decimal.exponent += (int)exponent;
        double value = power     ? round(ldexp(value_of(decimal), 10 * power))
                       : is_size ? restore_power_of_two(decimal)
                                 : value_of(decimal);
        if (value != floor(value))
            continue;
        if (!isnan(found) && found != value)
            return NUMBER_AMBIGUOUS;
        found = value;
    }
    if (isnan(found) || found > MOST)
        return NUMBER_BAD;
    *number = (uint64_t)found;
    return NUMBER_GOOD;
}

word_t cell_of_size(uint64_t bytes)
{
    int power = 0;
    for (; bytes && bytes % 1024 == 0 && power < UNITS - 1; power++)
        bytes /= 1024;
    word_t word;
    snprintf(word.text, sizeof word.text, "%" PRIu64 " %s", bytes, units[power][0]);
    return word;
}
