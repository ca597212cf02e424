/* Makes a new communicator usable. Each rank creates the collective plugins, votes go up a tree,
 * and the plugins that worked everywhere come down it. */
#include "base/error.h"
#include "clock.h"
#include "collective/collective.h"
#include "comm/upcalls.h"
#include "failure/failure.h"
#include "lifecycle.h"
#include "memory/shared.h"

/* Ranks nearer a fault give up first, so that the verdict names the rank that caused it. */
#define SECONDS_PER_LEVEL 0.1
#define PARENT_GRACE_SECONDS 3.0

typedef struct formation {
    double started, timeout;
    const weft_comm_t *parent;
    double parent_failed_at;   /* or 0 */
    uint32_t creating, usable; /* a bit for each plugin */
    uint32_t awaited;          /* the children's steps, until they have voted */
    bool voted, formed;
} formation_t;

static void create_plugin(weft_comm_t *comm, int index)
{
    formation_t *formation = comm->formation;
    const weft_job_t *job = &comm->context->job.view;
    coll_t *coll = &comm->colls[index];
    weft_status_t status = coll->plugin->coll.create(&core_host, job, &comm->group, &coll->state);
    if (status == WEFT_PENDING)
        return;
    formation->creating &= ~(1U << index);
    if (!formation->creating)
        node_segments_finish(comm);
    if (status == WEFT_OK)
        return;
    formation->usable &= ~(1U << index);
    if (status == WEFT_ERR_UNSUPPORTED)
        return;
    if (coll->plugin->named)
        verdict_raise(comm, status, "collective plugin %s, which WEFT_COLL names, failed on %s: %s",
                      coll->plugin->info.name, rank_label(comm, comm->group.rank).text,
                      error_text());
    else
        job_log(job, WEFT_LOG_WARN, "collective plugin %s is left out, which may cost speed: %s",
                coll->plugin->info.name, error_text());
}

static void conclude(weft_comm_t *comm, uint32_t usable)
{
    int rank = comm->group.rank;
    for (int step = 1; step < tree_limit(rank, comm->group.ranks); step *= 2)
        notice_send_number(comm, rank + step, NOTICE_FORMED, usable);
    comm->formation->usable &= usable;
    comm->formation->formed = true;
}

void on_vote(arrival_t *arrival)
{
    formation_t *formation = arrival->comm->formation;
    uint64_t usable = wire_get_u64(&arrival->in);
    int rank = arrival->comm->group.rank;
    if (arrival->in.bad || !formation || !arrival->rank || tree_parent(arrival->rank) != rank)
        return;
    formation->usable &= (uint32_t)usable;
    formation->awaited &= ~(uint32_t)(arrival->rank - rank);
}

void on_formed(arrival_t *arrival)
{
    weft_comm_t *comm = arrival->comm;
    uint64_t usable = wire_get_u64(&arrival->in);
    if (!arrival->in.bad && comm->formation && comm->formation->voted &&
        arrival->rank == tree_parent(comm->group.rank))
        conclude(comm, (uint32_t)usable);
}

static void check_awaited(weft_comm_t *comm, int rank, double grace)
{
    const formation_t *formation = comm->formation;
    const peer_t *peer = comm->peers[rank];
    if (peer && peer->departed)
        verdict_raise(comm, WEFT_ERR_PEER, "%s %s", rank_label(comm, rank).text, peer->reason);
    else if (clock_now() - formation->started > formation->timeout + grace)
        verdict_raise(comm, WEFT_ERR_TIMEOUT,
                      "%s did not finish setting up the communicator within %g s",
                      rank_label(comm, rank).text, formation->timeout);
}

/* A member whose split failed will never come. If none did, they are all here in a moment, and the
 * parent's end is no concern of theirs. */
static void check_split_parent(weft_comm_t *comm)
{
    formation_t *formation = comm->formation;
    const weft_comm_t *parent = formation->parent;
    if (!parent || !parent->status)
        return;
    if (formation->parent_failed_at == 0)
        formation->parent_failed_at = clock_now();
    if (clock_now() - formation->parent_failed_at > comm_answer_seconds(comm))
        verdict_raise(comm, parent->status, "%s", parent->verdict.text);
}

static bool advance(void *argument)
{
    weft_comm_t *comm = argument;
    formation_t *formation = comm->formation;
    int rank = comm->group.rank;
    if (comm->status || formation->formed)
        return true;
    for (int i = 0; i < comm->coll_count; i++)
        if (formation->creating & 1U << i)
            create_plugin(comm, i);
    if (!formation->creating && !formation->awaited && !formation->voted && !comm->verdict.status) {
        formation->voted = true;
        if (rank == 0) {
            conclude(comm, formation->usable);
            return true;
        }
        notice_send_number(comm, tree_parent(rank), NOTICE_VOTE, formation->usable);
    }
    for (int level = 0; formation->awaited >> level; level++)
        if (formation->awaited & 1U << level)
            check_awaited(comm, rank + (1 << level), level * SECONDS_PER_LEVEL);
    check_awaited(comm, tree_parent(rank), PARENT_GRACE_SECONDS);
    check_split_parent(comm);
    return false;
}

/* The ring makes sure that someone sees each death. The tree must notice a rank that gives up. */
static void watch_neighbours(weft_comm_t *comm)
{
    int rank = comm->group.rank, ranks = comm->group.ranks;
    departure_watch(comm, (rank + 1) % ranks);
    departure_watch(comm, (rank + ranks - 1) % ranks);
    departure_watch(comm, tree_parent(rank));
    for (int step = 1; step < tree_limit(rank, ranks); step *= 2) {
        departure_watch(comm, rank + step);
        comm->formation->awaited |= (uint32_t)step;
    }
}

static void keep_usable(weft_comm_t *comm, uint32_t usable)
{
    for (int i = 0; i < comm->coll_count; i++) {
        coll_t *coll = &comm->colls[i];
        coll->usable = usable & 1U << i;
        comm->takes_device |= coll->usable && coll->plugin->coll.prepare;
        if (!coll->usable && coll->state) {
            coll->plugin->coll.destroy(coll->state);
            coll->state = NULL;
        }
    }
    comm->chooser = chooser_create(comm);
    if (!comm->chooser) {
        verdict_no_memory(comm);
        verdict_carry_out(comm);
    }
}

weft_status_t comm_form(weft_comm_t *comm, const weft_comm_t *parent, double timeout,
                        const char *call)
{
    const plugin_list_t *plugins = &comm->context->job.colls;
    uint32_t all = (1U << plugins->count) - 1;
    formation_t formation = {clock_now(), timeout, .parent = parent, .creating = all,
                             .usable = all};
    comm->formation = &formation;
    comm->coll_count = plugins->count;
    for (int i = 0; i < plugins->count; i++)
        comm->colls[i].plugin = plugins->at[i];
    watch_neighbours(comm);
    notices_replay(comm);
    context_wait(comm->context, advance, comm);
    comm->formation = NULL;
    /* Once it has formed, a failure belongs to the next call, as it does on faster ranks. */
    if (!formation.formed)
        return verdict_report(comm, call);
    if (!comm->status)
        keep_usable(comm, formation.usable);
    return WEFT_OK;
}
