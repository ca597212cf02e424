/* What a table's rows mean. */
#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const char *table_operation_name(weft_collective_t collective)
{
    static const char *const names[] = {
        [WEFT_COLL_BARRIER] = "barrier",     [WEFT_COLL_BROADCAST] = "broadcast",
        [WEFT_COLL_REDUCE] = "reduce",       [WEFT_COLL_ALLREDUCE] = "allreduce",
        [WEFT_COLL_GATHER] = "gather",       [WEFT_COLL_SCATTER] = "scatter",
        [WEFT_COLL_ALLGATHER] = "allgather", [WEFT_COLL_REDUCE_SCATTER] = "reduce_scatter",
        [WEFT_COLL_ALLTOALL] = "alltoall"};
    return (size_t)collective < sizeof names / sizeof names[0] ? names[collective] : NULL;
}

layout_t layout_of(const weft_group_t *group)
{
    layout_t layout = {(uint64_t)group->ranks, (uint64_t)group->hosts,
                       .ranks_per_core = (uint64_t)fmax(ceil(group->crowding), 1)};
    const char *within =
        group->hosts > 1 && group->hosts == group->ranks ? group->remote_net : group->local_net;
    bool two_nets = group->hosts > 1 && strcmp(within, group->remote_net) != 0;
    stpcpy(stpcpy(stpcpy(layout.net.text, within), two_nets ? "+" : ""),
           two_nets ? group->remote_net : "");
    return layout;
}

static bool covers(uint64_t row, uint64_t actual)
{
    return !row || row == actual;
}

bool layout_covers(const layout_t *row, const layout_t *actual)
{
    return covers(row->ranks, actual->ranks) && covers(row->hosts, actual->hosts) &&
           covers(row->ranks_per_core, actual->ranks_per_core) &&
           (!row->net.text[0] || strcmp(row->net.text, actual->net.text) == 0);
}

static word_t amount(uint64_t number)
{
    word_t word = {"any number of"};
    if (number)
        snprintf(word.text, sizeof word.text, "%" PRIu64, number);
    return word;
}

void layout_describe(const layout_t *layout, char *text, size_t capacity)
{
    snprintf(text, capacity, "%s rank%s on %s host%s over %s, %s rank%s to a core",
             amount(layout->ranks).text, layout->ranks == 1 ? "" : "s", amount(layout->hosts).text,
             layout->hosts == 1 ? "" : "s", layout->net.text[0] ? layout->net.text : "any net",
             amount(layout->ranks_per_core).text, layout->ranks_per_core == 1 ? "" : "s");
}

scope_t scope_of(const weft_group_t *group, const weft_coll_shape_t *shape)
{
    return (scope_t){shape->collective, layout_of(group),
                     group->reproducible ? REPRODUCIBLE_YES : REPRODUCIBLE_NO,
                     shape->element_bytes};
}

static int larger_first(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

int scope_compare(const scope_t *a, const scope_t *b)
{
    const int orders[] = {larger_first(a->collective, b->collective),
                          larger_first(a->layout.ranks, b->layout.ranks),
                          larger_first(a->layout.hosts, b->layout.hosts),
                          strcmp(b->layout.net.text, a->layout.net.text),
                          larger_first(a->layout.ranks_per_core, b->layout.ranks_per_core),
                          larger_first(a->reproducible, b->reproducible),
                          larger_first(a->element_bytes, b->element_bytes)};
    for (size_t i = 0; i < sizeof orders / sizeof orders[0]; i++)
        if (orders[i])
            return orders[i];
    return 0;
}

bool rows_agree(const row_t *a, const row_t *b)
{
    return scope_compare(&a->scope, &b->scope) == 0 && a->from_bytes == b->from_bytes &&
           a->below_bytes == b->below_bytes && a->chunk_bytes == b->chunk_bytes &&
           strcmp(a->algorithm.text, b->algorithm.text) == 0;
}

/* That of the larger buffer. */
static uint64_t size_of(const weft_group_t *group, const weft_coll_shape_t *shape)
{
    bool one_block = shape->collective == WEFT_COLL_BROADCAST ||
                     shape->collective == WEFT_COLL_REDUCE ||
                     shape->collective == WEFT_COLL_ALLREDUCE;
    return shape->count * shape->element_bytes * (one_block ? 1 : (size_t)group->ranks);
}

const row_t *table_find(const table_t *table, const weft_group_t *group,
                        const weft_coll_shape_t *shape)
{
    if (shape->device)
        return NULL;
    scope_t call = scope_of(group, shape);
    uint64_t bytes = size_of(group, shape);
    for (size_t i = 0; i < table->count; i++) {
        const row_t *row = &table->rows[i];
        if (row->scope.collective == call.collective && row->from_bytes <= bytes &&
            bytes < row->below_bytes && covers(row->scope.reproducible, call.reproducible) &&
            covers(row->scope.element_bytes, call.element_bytes) &&
            layout_covers(&row->scope.layout, &call.layout))
            return row;
    }
    return NULL;
}

/* For noticing accidents, not for secrets. */
static uint64_t hash_number(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static uint64_t hash_word(uint64_t hash, const word_t *word)
{
    for (const char *at = word->text; *at; at++)
        hash = hash_number(hash, (unsigned char)*at);
    return hash_number(hash, 0);
}

uint64_t table_fingerprint(const table_t *table)
{
    uint64_t hash = 1; /* 0 stands for no table */
    for (size_t i = 0; i < table->count; i++) {
        const row_t *row = &table->rows[i];
        if (i > 0 && rows_agree(row - 1, row))
            continue;
        const scope_t *scope = &row->scope;
        const uint64_t numbers[] = {scope->collective,   scope->layout.ranks,
                                    scope->layout.hosts, scope->layout.ranks_per_core,
                                    scope->reproducible, scope->element_bytes,
                                    row->from_bytes,     row->below_bytes,
                                    row->chunk_bytes};
        for (size_t j = 0; j < sizeof numbers / sizeof numbers[0]; j++)
            hash = hash_number(hash, numbers[j]);
        hash = hash_word(hash_word(hash, &scope->layout.net), &row->algorithm);
    }
    return hash;
}
