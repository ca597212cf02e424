/* Text as people type it. Nothing here depends on the locale: in a Turkish one, the C library does
 * not take "INFO" for "info". */
#ifndef WEFT_CORE_JOB_TEXT_H
#define WEFT_CORE_JOB_TEXT_H

#include <weft/plugin/plugin.h>

#define TEXT_SPACE " \t\r\n\v\f"
#define TEXT_LIST_SEPARATORS TEXT_SPACE ",;\"'"

typedef struct span {
    const char *at;
    size_t length;
} span_t;

/* The arguments for "%.*s". */
#define SPAN_ARGS(span) (int)(span).length, (span).at

span_t span_of(const char *text);
span_t span_after(span_t span, size_t skipped);
/* Without surrounding space. */
span_t span_trim(span_t span);
/* Also without the matching quotes that some env files leave around a value. */
span_t span_unquote(span_t span);
/* These three ignore letter case. */
bool span_same(span_t a, span_t b);
bool span_is(span_t span, const char *word);
bool span_starts(span_t span, const char *prefix);
/* Takes the next item that is not empty off the front of `*rest`. False if there is none. */
bool span_next(span_t *rest, const char *separators, span_t *item);
/* How many characters must be added, dropped, changed or swapped, ignoring case. */
size_t span_distance(span_t span, const char *word);

char text_lower(char letter);
/* Adds to a terminated text, after `separator` unless it is empty. What does not fit is lost. */
void text_append(char *text, size_t capacity, const char *separator, const char *format, ...)
    WEFT_PRINTF(4);

#define TEXT_HASH_START 0xcbf29ce484222325U
/* Continues a hash, ignoring case or not. For noticing accidents, not for secrets. */
uint64_t text_hash(uint64_t hash, span_t span, bool fold_case);

#endif
