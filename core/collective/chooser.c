/* Picks the algorithm for a shape, the same one on every rank, and remembers the outcome. */
#include "base/error.h"
#include "base/hash.h"
#include "collective.h"
#include "comm/verdict.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define CACHE_SETS 32
#define CACHE_WAYS 2

typedef struct chooser {
    selection_t cache[CACHE_SETS][CACHE_WAYS]; /* the newest first */
    weft_coll_choice_t **choices;              /* what the tuners see of `candidates` */
    weft_tuner_vtable_t own_tuner;             /* from weft_comm_set_tuner, if it has a `price` */
    void *own_state;
    selection_t candidates[];
} chooser_t;

chooser_t *chooser_create(const weft_comm_t *comm)
{
    size_t count = 0;
    for (int i = 0; i < comm->coll_count; i++)
        for (const char *const *name = comm->colls[i].plugin->coll.algorithms; *name; name++)
            count++;
    chooser_t *chooser =
        calloc(1, sizeof(*chooser) + count * (sizeof(selection_t) + sizeof(weft_coll_choice_t *)));
    if (!chooser)
        return NULL;
    chooser->choices = (weft_coll_choice_t **)(chooser->candidates + count);
    for (size_t i = 0; i < count; i++)
        chooser->choices[i] = &chooser->candidates[i].choice;
    return chooser;
}

/* The algorithms that can do the shape and stand first in WEFT_ALGORITHM, and their number. */
static size_t gather_candidates(weft_comm_t *comm, const weft_coll_shape_t *shape)
{
    size_t count = 0;
    int best_place = INT_MAX;
    for (coll_t *coll = comm->colls; coll < comm->colls + comm->coll_count; coll++) {
        const plugin_t *plugin = coll->plugin;
        bool fit = coll->usable && (!shape->device || plugin->coll.prepare);
        for (int algorithm = 0; fit && plugin->coll.algorithms[algorithm]; algorithm++) {
            const char *name = plugin->coll.algorithms[algorithm];
            weft_coll_choice_t choice = {sizeof(choice), plugin->info.name, name, algorithm};
            int place = job_algorithm_place(&comm->context->job, plugin->info.name, name);
            if (place > best_place || !plugin->coll.estimate(coll->state, shape, &choice))
                continue;
            if (place < best_place)
                count = 0;
            best_place = place;
            comm->chooser->candidates[count++] =
                (selection_t){shape_key(shape), shape->count, coll, choice};
        }
    }
    return count;
}

static const selection_t *cheapest(weft_comm_t *comm, const weft_coll_shape_t *shape)
{
    chooser_t *chooser = comm->chooser;
    const plugin_list_t *tuners = &comm->context->job.tuners;
    size_t count = gather_candidates(comm, shape);
    if (!count)
        return NULL;
    for (int i = tuners->count - 1; i >= 0; i--)
        tuners->at[i]->tuner.price(tuners->at[i]->state, &comm->group, shape, chooser->choices,
                                   count);
    if (chooser->own_tuner.price)
        chooser->own_tuner.price(chooser->own_state, &comm->group, shape, chooser->choices, count);
    const selection_t *best = chooser->candidates;
    for (size_t i = 1; i < count; i++)
        if (chooser->candidates[i].choice.seconds < best->choice.seconds)
            best = &chooser->candidates[i];
    return best;
}

static __attribute__((noinline)) const selection_t *
select_anew(weft_comm_t *comm, const weft_coll_shape_t *shape, selection_t *set)
{
    const selection_t *best = cheapest(comm, shape);
    if (!best)
        return NULL;
    for (int way = CACHE_WAYS - 1; way > 0; way--)
        set[way] = set[way - 1];
    set[0] = *best;
    return set;
}

PER_CALL const selection_t *chooser_select(weft_comm_t *comm, const weft_coll_shape_t *shape)
{
    uint64_t key = shape_key(shape);
    selection_t *set = comm->chooser->cache[hash_add(hash_add(0, key), shape->count) % CACHE_SETS];
    for (int way = 0; way < CACHE_WAYS; way++)
        if (set[way].key == key && set[way].count == shape->count)
            return &set[way];
    return select_anew(comm, shape, set);
}

static weft_status_t set_tuner(weft_comm_t *comm, const weft_tuner_vtable_t *tuner, void *state)
{
    if (tuner && !(WEFT_HAS(tuner, price) && tuner->price))
        return error_set(WEFT_ERR_INVALID, "weft_comm_set_tuner needs a table with a `price`, and "
                                           "whose `size` is set to its sizeof");
    if (comm->verdict.status)
        return verdict_report(comm, "weft_comm_set_tuner");
    /* A queued call chooses when it starts, which one rank may have done and another not. */
    if (!list_empty(&comm->collectives))
        return error_set(WEFT_ERR_INVALID, "weft_comm_set_tuner was called while a collective is "
                                           "pending; wait for that first");
    comm->chooser->own_tuner.price = tuner ? tuner->price : NULL;
    comm->chooser->own_state = state;
    memset(comm->chooser->cache, 0, sizeof(comm->chooser->cache));
    return WEFT_OK;
}

weft_status_t weft_comm_set_tuner(weft_comm_t *comm, const weft_tuner_vtable_t *tuner, void *state)
{
    weft_status_t status = comm_enter(comm, __func__);
    return status ? status : comm_exit(comm, set_tuner(comm, tuner, state));
}
