#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define DISTANCE_MAX_LENGTH 64 /* the rest of a longer text is not compared */

static bool is_one_of(char letter, const char *set)
{
    return letter != '\0' && strchr(set, letter);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

char text_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

span_t span_of(const char *text)
{
    return (span_t){text, strlen(text)};
}

span_t span_after(span_t span, size_t skipped)
{
    return (span_t){span.at + skipped, span.length - skipped};
}

span_t span_trim(span_t span)
{
    while (span.length && is_one_of(span.at[0], TEXT_SPACE))
        span = span_after(span, 1);
    while (span.length && is_one_of(span.at[span.length - 1], TEXT_SPACE))
        span.length--;
    return span;
}

span_t span_unquote(span_t span)
{
    span = span_trim(span);
    if (span.length >= 2 && is_one_of(span.at[0], "\"'") && span.at[span.length - 1] == span.at[0])
        return span_trim((span_t){span.at + 1, span.length - 2});
    return span;
}

bool span_same(span_t a, span_t b)
{
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++)
        if (text_lower(a.at[i]) != text_lower(b.at[i]))
            return false;
    return true;
}

bool span_is(span_t span, const char *word)
{
    return span_same(span, span_of(word));
}

bool span_starts(span_t span, const char *prefix)
{
    return span_is((span_t){span.at, least(span.length, strlen(prefix))}, prefix);
}

bool span_next(span_t *rest, const char *separators, span_t *item)
{
    while (rest->length) {
        size_t length = 0;
        while (length < rest->length && !is_one_of(rest->at[length], separators))
            length++;
        *item = span_trim((span_t){rest->at, length});
        *rest = span_after(*rest, least(length + 1, rest->length));
        if (item->length)
            return true;
    }
    return false;
}

size_t span_distance(span_t span, const char *word)
{
    size_t rows = least(span.length, DISTANCE_MAX_LENGTH);
    size_t columns = least(strlen(word), DISTANCE_MAX_LENGTH);
    uint8_t cost[DISTANCE_MAX_LENGTH + 1][DISTANCE_MAX_LENGTH + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                bool differs = text_lower(span.at[i - 1]) != text_lower(word[j - 1]);
                best =
                    least(cost[i - 1][j - 1] + differs, least(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && text_lower(span.at[i - 1]) == text_lower(word[j - 2]) &&
                text_lower(span.at[i - 2]) == text_lower(word[j - 1]))
                best = least(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void text_append(char *text, size_t capacity, const char *separator, const char *format, ...)
{
    size_t length = strlen(text);
    if (length) {
        snprintf(text + length, capacity - length, "%s", separator);
        length = strlen(text);
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, capacity - length, format, arguments);
    va_end(arguments);
}

/* FNV-1a, with a closing step so that "ab", "c" differs from "a", "bc". */
uint64_t text_hash(uint64_t hash, span_t span, bool fold_case)
{
    const uint64_t prime = 0x100000001b3U;
    for (size_t i = 0; i < span.length; i++)
        hash = (hash ^ (uint8_t)(fold_case ? text_lower(span.at[i]) : span.at[i])) * prime;
    return hash * prime;
}
