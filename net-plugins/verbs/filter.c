#include "filter.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACE " \t\r\n"
#define SEPARATORS ",;" SPACE
#define MARKS "^="

enum {
    PORT,
    RAIL,
    PLANE,
    FIELDS
};

typedef struct item {
    const char *name;
    size_t length;
    long fields[FIELDS];
} item_t;

static bool has_mark(const char *text, char mark)
{
    return memchr(text, mark, strspn(text, MARKS SEPARATORS));
}

/* People repeat the marks, as in ^mlx5_0,^mlx5_1. */
static const char *first_item(const char *text)
{
    return text + strspn(text, MARKS SEPARATORS);
}

/* Reads the item at `*text` and moves on to the next. Returns its fault, or NULL. */
static const char *read_item(const char **text, item_t *item)
{
    const char *at = *text;
    *item = (item_t){
        at, strcspn(at, ":" SEPARATORS), {FILTER_NOT_GIVEN, FILTER_NOT_GIVEN, FILTER_NOT_GIVEN}};
    if (!item->length)
        return "a name is missing before a colon";
    at += item->length;
    for (int field = 0; at[strspn(at, SPACE)] == ':'; field++) {
        if (field == FIELDS)
            return "a name is followed by more than three numbers";
        at += strspn(at, SPACE) + 1;
        char *end;
        long number = strtol(at, &end, 10);
        if ((*end && !strchr(":" SEPARATORS, *end)) || number < -1 || number > INT16_MAX)
            return "a port, rail or plane is not a number from 0 to 32767";
        if (end == at)
            continue;
        if (field == PORT && number == 0)
            return "ports count from 1";
        item->fields[field] = number;
        at = end;
    }
    *text = first_item(at);
    return NULL;
}

const char *filter_fault(const char *text)
{
    if (!has_mark(text, '^') && strchr(text, '^'))
        return "^ leaves out the whole list, so it must come first";
    const char *fault = NULL;
    item_t item;
    for (text = first_item(text); *text && !fault;)
        fault = read_item(&text, &item);
    return fault;
}

bool filter_selects(const char *text)
{
    return *first_item(text) && !has_mark(text, '^');
}

filter_match_t filter_match(const char *text, const char *device, int port)
{
    bool selects = filter_selects(text), exact = has_mark(text, '=');
    item_t item;
    for (text = first_item(text); *text && !read_item(&text, &item);) {
        long wanted = item.fields[PORT];
        if (strncasecmp(item.name, device, item.length) == 0 && (!exact || !device[item.length]) &&
            (wanted == FILTER_NOT_GIVEN || wanted == port || (selects && port == FILTER_ANY_PORT)))
            return (filter_match_t){selects, (int)item.fields[RAIL], (int)item.fields[PLANE]};
    }
    return (filter_match_t){!selects, FILTER_NOT_GIVEN, FILTER_NOT_GIVEN};
}
