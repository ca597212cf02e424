#include "job/wishes.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool wish_is_path(span_t item)
{
    return memchr(item.at, '/', item.length) ||
           (item.length > 3 && span_is(span_after(item, item.length - 3), ".so"));
}

/* Spaces separate items, except inside the path of a file that exists. */
static bool is_one_file(span_t piece)
{
    char path[PATH_MAX];
    return wish_is_path(piece) &&
           snprintf(path, sizeof(path), "%.*s", SPAN_ARGS(piece)) < (int)sizeof(path) &&
           access(path, F_OK) == 0;
}

/* As in NCCL and Open MPI, one ^ at the front covers the whole list. It may be repeated. */
static weft_status_t add(const setting_t *setting, wishes_t *wishes, span_t item)
{
    if (item.at[0] == '^') {
        if (wishes_are_names(wishes))
            return setting_refuse(setting, "either plugins to use, as in shm,socket, or plugins to "
                                           "leave out, as in ^shm, but not both");
        wishes->excludes = true;
        item = span_after(item, 1);
        if (item.length == 0)
            return WEFT_OK;
    }
    if (wishes->excludes && wish_is_path(item))
        return setting_refuse(setting, "names after ^, not paths");
    if (wishes->count == JOB_MAX_PLUGINS) {
        char wanted[32];
        snprintf(wanted, sizeof(wanted), "at most %d plugins", JOB_MAX_PLUGINS);
        return setting_refuse(setting, wanted);
    }
    wishes->items[wishes->count++] = item;
    return WEFT_OK;
}

weft_status_t wishes_parse(const setting_t *setting, wishes_t *wishes)
{
    *wishes = (wishes_t){0};
    span_t rest = span_of(setting->text);
    span_t piece, item;
    while (span_next(&rest, ",;", &piece)) {
        const char *separators = is_one_file(piece) ? "" : TEXT_LIST_SEPARATORS;
        while (span_next(&piece, separators, &item)) {
            weft_status_t status = add(setting, wishes, item);
            if (status != WEFT_OK)
                return status;
        }
    }
    if (setting->text[0] && wishes->count == 0)
        return setting_refuse(setting, "names or paths of plugins, or ^ and names to leave out");
    return WEFT_OK;
}

bool wishes_are_names(const wishes_t *wishes)
{
    return wishes->count > 0 && !wishes->excludes;
}

static bool wishes_mention(const wishes_t *wishes, const char *name)
{
    for (int i = 0; i < wishes->count; i++)
        if (span_is(wishes->items[i], name))
            return true;
    return false;
}

bool wishes_allow(const wishes_t *wishes, const char *name)
{
    return wishes_mention(wishes, name) == wishes_are_names(wishes);
}
