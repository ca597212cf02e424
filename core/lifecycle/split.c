#include "base/error.h"
#include "base/hash.h"
#include "collective/collective.h"
#include "comm/upcalls.h"
#include "comm/verdict.h"
#include "lifecycle.h"

#include <stdlib.h>

typedef struct wish {
    int32_t color, key, rank;
} wish_t;

static int by_key(const void *left, const void *right)
{
    const wish_t *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

/* Gives the number of ranks of this color, and their job ranks in order. */
static int select_members(const weft_comm_t *comm, wish_t *wishes, int color, int *job_ranks)
{
    int count = 0;
    for (int rank = 0; rank < comm->group.ranks; rank++)
        if (wishes[rank].color == color)
            wishes[count++] = (wish_t){color, wishes[rank].key, rank};
    qsort(wishes, (size_t)count, sizeof(*wishes), by_key);
    for (int i = 0; i < count; i++)
        job_ranks[i] = comm->group.job_rank[wishes[i].rank];
    return count;
}

static weft_status_t form_sub(weft_comm_t *comm, uint64_t id, const int *job_ranks, int count,
                              weft_comm_t **created)
{
    context_t *context = comm->context;
    weft_comm_t *sub;
    weft_status_t status = comm_create(context, id, job_ranks, count, &sub);
    if (status != WEFT_OK) {
        verdict_no_memory(comm);
        return status;
    }
    comm->offspring = sub;
    status = comm_form(sub, comm, context->default_timeout, "split");
    comm->offspring = NULL;
    if (status == WEFT_OK) {
        *created = sub;
        return WEFT_OK;
    }
    verdict_raise(comm, status, "in a communicator that was being split off, %s",
                  sub->verdict.text);
    comm_close(sub);
    return status;
}

static weft_status_t split(weft_comm_t *comm, wish_t own, wish_t *wishes, int *job_ranks,
                           weft_comm_t **sub)
{
    invocation_t exchange = {WEFT_COLL_ALLGATHER,
                             WEFT_UINT8,
                             .on_behalf_of = CALL_SPLIT,
                             .count = sizeof(own),
                             .send = {LAYOUT_ONE, &own, sizeof(own)},
                             .recv = {LAYOUT_EVEN, wishes, sizeof(own)}};
    weft_status_t status = collective_run(comm, &exchange, NULL);
    if (status != WEFT_OK)
        return status;
    uint64_t id = hash_add(hash_add(comm->id, ++comm->splits), (uint64_t)own.color);
    if (own.color != WEFT_NO_COLOR)
        return form_sub(comm, id, job_ranks, select_members(comm, wishes, own.color, job_ranks),
                        sub);
    *sub = NULL;
    return WEFT_OK;
}

weft_status_t weft_comm_split(weft_comm_t *comm, int color, int key, weft_comm_t **sub)
{
    if (!sub)
        return error_set(WEFT_ERR_INVALID,
                         "split was given NULL for where to put the communicator");
    if (color < 0 && color != WEFT_NO_COLOR)
        return error_set(WEFT_ERR_INVALID,
                         "split was given color %d; use 0 or more, or WEFT_NO_COLOR", color);
    weft_status_t status = comm_enter(comm, "split");
    if (status != WEFT_OK)
        return status;
    wish_t *wishes = calloc((size_t)comm->group.ranks, sizeof(*wishes));
    int *job_ranks = calloc((size_t)comm->group.ranks, sizeof(*job_ranks));
    if (wishes && job_ranks) {
        status = split(comm, (wish_t){color, key}, wishes, job_ranks, sub);
    } else {
        verdict_no_memory(comm);
        status = verdict_report(comm, "split");
    }
    free(job_ranks);
    free(wishes);
    return comm_exit(comm, status);
}
