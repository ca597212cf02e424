#include "job/algorithms.h"

#include "base/error.h"
#include "base/text.h"

#include <limits.h>
#include <string.h>

static span_t whole_list(const job_t *job)
{
    return span_of(job->setting[SETTING_ALGORITHM]->text);
}

static bool matches(span_t item, const char *plugin, const char *algorithm)
{
    const char *slash = memchr(item.at, '/', item.length);
    if (!slash)
        return span_is(item, algorithm);
    span_t before = {item.at, (size_t)(slash - item.at)};
    span_t after = span_after(item, before.length + 1);
    return span_is(before, plugin) && (span_is(after, "*") || span_is(after, algorithm));
}

int job_algorithm_place(const job_t *job, const char *plugin, const char *algorithm)
{
    span_t rest = whole_list(job);
    span_t item;
    for (int place = 0; span_next(&rest, TEXT_LIST_SEPARATORS, &item); place++)
        if (matches(item, plugin, algorithm))
            return place;
    return INT_MAX;
}

static bool is_offered(const plugin_list_t *colls, span_t item)
{
    for (int i = 0; i < colls->count; i++)
        for (const char *const *name = colls->at[i]->coll.algorithms; *name; name++)
            if (matches(item, colls->at[i]->info.name, *name))
                return true;
    return false;
}

static weft_status_t refuse(const plugin_list_t *colls, span_t item, weft_status_t status)
{
    char choices[ERROR_BYTES] = "";
    for (int i = 0; i < colls->count; i++) {
        text_append(choices, sizeof(choices), ", ", "%s/*", colls->at[i]->info.name);
        for (const char *const *name = colls->at[i]->coll.algorithms; *name; name++)
            text_append(choices, sizeof(choices), ", ", "%s/%s", colls->at[i]->info.name, *name);
    }
    return error_set(status,
                     "WEFT_ALGORITHM names \"%.*s\", which no collective plugin %s offers; the "
                     "choices are %s",
                     SPAN_ARGS(item),
                     status == WEFT_ERR_MISMATCH ? "that all ranks have" : "in use",
                     choices[0] ? choices : "none");
}

weft_status_t algorithms_check(const job_t *job, weft_status_t status)
{
    span_t rest = whole_list(job);
    span_t item;
    while (span_next(&rest, TEXT_LIST_SEPARATORS, &item))
        if (!is_offered(&job->colls, item))
            return refuse(&job->colls, item, status);
    return WEFT_OK;
}

uint64_t algorithms_digest(const job_t *job)
{
    uint64_t digest = TEXT_HASH_START;
    span_t rest = whole_list(job);
    span_t item;
    while (span_next(&rest, TEXT_LIST_SEPARATORS, &item))
        digest = text_hash(digest, item, true);
    return digest;
}
