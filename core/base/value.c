#include "value.h"

#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct unit {
    const char *names; /* NULL ends a table */
    long double factor;
} unit_t;

static const unit_t byte_units[] = {
    {"b,byte,bytes", 1},      {"k,kb,ki,kib", 0x1p10L}, {"m,mb,mi,mib", 0x1p20L},
    {"g,gb,gi,gib", 0x1p30L}, {"t,tb,ti,tib", 0x1p40L}, {NULL},
};

static const unit_t time_units[] = {
    {"ns", 1e-9L},
    {"us,usec,\xc2\xb5s", 1e-6L},
    {"ms,msec,millisecond,milliseconds", 1e-3L},
    {"s,sec,secs,second,seconds", 1},
    {"m,min,mins,minute,minutes", 60},
    {"h,hr,hrs,hour,hours", 3600},
    {"d,day,days", 86400},
    {NULL},
};

/* The index of `word` among `words`, or -1. */
static int64_t find_word(const char *words, span_t word)
{
    span_t rest = span_of(words);
    span_t item;
    for (int64_t index = 0; span_next(&rest, ",", &item); index++)
        if (span_same(item, word))
            return index;
    return -1;
}

static int64_t upper_bound(const weft_setting_t *row)
{
    return row->min == 0 && row->max == 0 ? INT64_MAX : row->max;
}

static bool in_bounds(const weft_setting_t *row, int64_t number)
{
    return number >= row->min && number <= upper_bound(row);
}

/* Reads a whole number and the space after it. Leading zeros do not mean octal. */
static bool take_integer(const char **text, int64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoll(*text, &end, span_starts(span_of(*text), "0x") ? 16 : 10);
    bool good = end != *text && errno == 0;
    *text = end + strspn(end, TEXT_SPACE);
    return good;
}

static bool parse_integer(const char *text, int64_t *number)
{
    return take_integer(&text, number) && *text == '\0';
}

/* A number that is not negative, with a point as its decimal mark, and perhaps a unit. */
static bool parse_quantity(const char *text, const unit_t *units, long double *quantity,
                           bool *has_unit)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end;
    errno = 0;
    *quantity = strtold_l(text, &end, plain);
    bool good = end != text && errno == 0 && !isnan(*quantity) && !signbit(*quantity);
    freelocale(plain);

    span_t suffix = span_trim(span_of(end));
    *has_unit = suffix.length > 0;
    if (!good || !*has_unit)
        return good;
    for (; units->names; units++) {
        if (find_word(units->names, suffix) >= 0) {
            *quantity *= units->factor;
            return true;
        }
    }
    return false;
}

static bool parse_bytes(const char *text, int64_t *number)
{
    if (parse_integer(text, number))
        return true;
    long double bytes;
    bool has_unit;
    if (!parse_quantity(text, byte_units, &bytes, &has_unit) || bytes >= 0x1p63L)
        return false;
    *number = (int64_t)bytes;
    /* A bare "4.096" may be meant as 4096, and a fraction of a byte must not turn into "off". */
    return (has_unit || !strchr(text, '.')) && (*number > 0 || bytes == 0);
}

static bool parse_duration(const char *text, double *seconds)
{
    long double quantity;
    bool has_unit;
    if (!parse_quantity(text, time_units, &quantity, &has_unit))
        return false;
    /* Beyond some thirty years, a deadline would overflow a count of nanoseconds. */
    *seconds = quantity > 1e9L ? INFINITY : (double)quantity;
    return true;
}

static bool parse_bool(const char *text, int64_t *number)
{
    *number = find_word("1,on,yes,y,true,enable,enabled", span_of(text)) >= 0;
    return *number || find_word("0,off,no,n,false,disable,disabled", span_of(text)) >= 0;
}

static bool parse_range(const char *text, int64_t *first, int64_t *last)
{
    static const char *const dashes[] = {"-", ":", "..", "\xe2\x80\x93"};
    if (!take_integer(&text, first))
        return false;
    *last = *first;
    for (size_t i = 0; i < sizeof(dashes) / sizeof(dashes[0]); i++)
        if (span_starts(span_of(text), dashes[i]))
            return parse_integer(text + strlen(dashes[i]), last) && *first <= *last;
    return *text == '\0';
}

static bool parse(const weft_setting_t *row, const char *text, weft_value_t *value)
{
    switch (row->type) {
    case WEFT_SETTING_TEXT:
        return true;
    case WEFT_SETTING_BOOL:
        return parse_bool(text, &value->number);
    case WEFT_SETTING_INTEGER:
        return parse_integer(text, &value->number) && in_bounds(row, value->number);
    case WEFT_SETTING_BYTES:
        return parse_bytes(text, &value->number) && in_bounds(row, value->number);
    case WEFT_SETTING_DURATION:
        return parse_duration(text, &value->seconds);
    case WEFT_SETTING_CHOICE:
        value->number = find_word(row->choices, span_of(text));
        return value->number >= 0;
    case WEFT_SETTING_RANGE:
        return parse_range(text, &value->number, &value->last) && in_bounds(row, value->number) &&
               in_bounds(row, value->last);
    }
    return false;
}

bool value_parse(const weft_setting_t *row, const char *text, weft_value_t *value)
{
    weft_value_t parsed = {.size = sizeof(parsed), .text = value->text, .origin = value->origin};
    if (*text && !parse(row, text, &parsed))
        return false;
    *value = parsed;
    return true;
}

const char *value_wanted(const weft_setting_t *row, char wanted[VALUE_WANTED_BYTES])
{
    static const char *const forms[] = {
        [WEFT_SETTING_TEXT] = "any text",
        [WEFT_SETTING_BOOL] = "1, on, yes or true, or else 0, off, no or false",
        [WEFT_SETTING_INTEGER] = "a whole number",
        [WEFT_SETTING_BYTES] = "a size such as 4096, 64K or 1.5 MiB, in bytes",
        [WEFT_SETTING_DURATION] = "a time such as 30, 1.5s, 500ms, 2 min, 1h or inf",
        [WEFT_SETTING_CHOICE] = "one of",
        [WEFT_SETTING_RANGE] = "one number or a rising range such as 5000-5100, with numbers",
    };
    snprintf(wanted, VALUE_WANTED_BYTES, "%s", forms[row->type]);
    if (row->type == WEFT_SETTING_CHOICE) {
        span_t rest = span_of(row->choices);
        span_t item;
        for (const char *gap = " "; span_next(&rest, ",", &item); gap = ", ")
            text_append(wanted, VALUE_WANTED_BYTES, gap, "%.*s", SPAN_ARGS(item));
    } else if (row->type == WEFT_SETTING_INTEGER || row->type == WEFT_SETTING_BYTES ||
               row->type == WEFT_SETTING_RANGE) {
        text_append(wanted, VALUE_WANTED_BYTES, " ", "from %" PRId64, row->min);
        if (upper_bound(row) == INT64_MAX)
            text_append(wanted, VALUE_WANTED_BYTES, " ", "up");
        else
            text_append(wanted, VALUE_WANTED_BYTES, " ", "to %" PRId64, row->max);
    }
    return wanted;
}

const char *value_type_name(weft_setting_type_t type)
{
    static const char *const names[] = {
        [WEFT_SETTING_TEXT] = "text",         [WEFT_SETTING_BOOL] = "bool",
        [WEFT_SETTING_INTEGER] = "integer",   [WEFT_SETTING_BYTES] = "bytes",
        [WEFT_SETTING_DURATION] = "duration", [WEFT_SETTING_CHOICE] = "choice",
        [WEFT_SETTING_RANGE] = "range",
    };
    return (size_t)type < sizeof(names) / sizeof(names[0]) ? names[type] : NULL;
}
