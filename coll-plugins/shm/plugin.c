/* Collectives among the ranks of one host, through shared memory and without messages. */
#include "calls.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Cells of several peers are fetched at once, so each one more costs a fraction of a wait. */
#define WAIT_PER_PEER 0.05
/* Folding this much of its own input costs a rank nothing more, just after staging it. */
#define CACHED_INPUT_BYTES (384 << 10)

static const char *const algorithms[] = {[ONESHOT] = "oneshot", [TWOSHOT] = "twoshot", NULL};

static weft_status_t create(const weft_host_t *host, const weft_job_t *job,
                            const weft_group_t *group, void **coll)
{
    if (group->hosts != 1 || group->ranks > BOARD_MAX_RANKS)
        return host->fail(WEFT_ERR_UNSUPPORTED,
                          "it serves at most %d ranks on one host, not %d ranks on %d",
                          BOARD_MAX_RANKS, group->ranks, group->hosts);
    board_t board;
    weft_status_t status = board_open(&board, host, job, group);
    if (status != WEFT_OK)
        return status;
    calls_t *calls = calloc(1, sizeof *calls);
    if (!calls)
        return host->fail(WEFT_ERR_NO_MEMORY, "no memory for shared-memory collectives");
    *coll = calls;
    calls->rounds.board = board;
    return calls_init(calls);
}

static void destroy(void *coll)
{
    rounds_free(&((calls_t *)coll)->rounds);
    free(coll);
}

/* How many blocks the busiest rank reads if everything is staged: those that it stages, and those
 * that it copies or folds. A root stages while its peers read, so only the longer of the two
 * counts. */
static double blocks_read(weft_collective_t collective, algorithm_t algorithm, double ranks)
{
    double staged_slices = (ranks - 1) / ranks;
    switch (collective) {
    case WEFT_COLL_BROADCAST:
        return 1;
    case WEFT_COLL_REDUCE:
    case WEFT_COLL_ALLREDUCE:
        if (algorithm == TWOSHOT)
            return 2 + staged_slices;
        return collective == WEFT_COLL_REDUCE ? ranks : ranks + 1;
    case WEFT_COLL_ALLGATHER:
    case WEFT_COLL_ALLGATHERV:
        return ranks + 1;
    case WEFT_COLL_REDUCE_SCATTER:
    case WEFT_COLL_REDUCE_SCATTERV:
    case WEFT_COLL_ALLTOALL:
        return 2 * ranks - 1;
    default:
        return ranks;
    }
}

static bool estimate(void *coll, const weft_coll_shape_t *shape, weft_coll_choice_t *choice)
{
    const rounds_t *rounds = &((calls_t *)coll)->rounds;
    weft_collective_t collective = shape->collective;
    bool sliceable = collective == WEFT_COLL_REDUCE || collective == WEFT_COLL_ALLREDUCE;
    bool reduces = sliceable || collective == WEFT_COLL_REDUCE_SCATTER ||
                   collective == WEFT_COLL_REDUCE_SCATTERV;
    if (collective > WEFT_COLL_ALLTOALLV || (choice->algorithm == TWOSHOT && !sliceable) ||
        (reduces && !reduce_supports(shape->type, shape->op)))
        return false;
    double ranks = rounds->board.ranks;
    double bytes = (double)shape->count * (double)shape->element_bytes;
    choice->memory_bytes = bytes * blocks_read(collective, choice->algorithm, ranks);
    if (collective == WEFT_COLL_ALLREDUCE && choice->algorithm == ONESHOT)
        choice->memory_bytes -= fmin(bytes, CACHED_INPUT_BYTES);
    double pieces = 1 + bytes / (double)rounds->chunk_bytes;
    choice->sync_steps =
        pieces * (choice->algorithm == TWOSHOT ? 2 : 1) * (1 + WAIT_PER_PEER * (ranks - 2));
    return true;
}

static void cancel(void *coll)
{
    board_cancel(&((calls_t *)coll)->rounds.board);
}

static void audit(void *coll)
{
    board_t *board = &((calls_t *)coll)->rounds.board;
    board_settle(board, board->round);
}

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *found)
{
    (void)host;
    (void)job;
    found->score = 100;
    snprintf(found->devices, sizeof found->devices, "host memory, %s reductions",
             reduce_instruction_set());
    return WEFT_OK;
}

static const weft_coll_vtable_t vtable = {.size = sizeof vtable,
                                          .algorithms = algorithms,
                                          .create = create,
                                          .destroy = destroy,
                                          .estimate = estimate,
                                          .start = calls_start,
                                          .progress = calls_progress,
                                          .arm = calls_arm,
                                          .cancel = cancel,
                                          .audit = audit};

static const weft_plugin_t plugin = {.size = sizeof plugin,
                                     .abi_major = WEFT_ABI_MAJOR,
                                     .kind = WEFT_KIND_COLL,
                                     .name = "shm",
                                     .summary = "collectives on one host through shared memory",
                                     .needs_net = "shm",
                                     .probe = probe,
                                     .vtable = &vtable};

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    (void)host;
    return plugins;
}
