#include "join.h"

#include "clock.h"
#include "store.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_CHILDREN 20
#define VERDICT_SECONDS 1.0
/* How long to wait for the previous rank to dial, before dialling it to learn whether it lives. */
#define NEIGHBOUR_SECONDS 0.25

_Static_assert((WEFT_MAX_RANKS - 1) >> MAX_CHILDREN == 0, "rank 0 has a child for each bit");

typedef struct join {
    job_t *job;
    links_t *links;
    membership_t *membership;
    store_t *store;
    int rank, ranks;
    double deadline;
    host_t host;
    census_t subtree;
    terms_t terms, their_terms;
    control_event_t *reports[MAX_CHILDREN], *roster;
    int awaited; /* the rank to name at a timeout */
    failure_t failure;
} join_t;

/* ---- The tree: child i of a rank is 2^i above it, and heads a run of up to 2^i ranks ---- */

static int parent_of(int rank)
{
    return rank & (rank - 1);
}

static int subtree_size(const join_t *join, int rank)
{
    int span = rank & -rank, rest = join->ranks - rank;

    return rank == 0 || rest < span ? rest : span;
}

static int child_count(const join_t *join)
{
    int count = 0;

    while (1 << count < subtree_size(join, join->rank))
        count++;
    return count;
}

/* ---- Failing ---- */

/* Makes the calling thread's error, if `status` is one, the job's. */
static bool succeeded(join_t *join, weft_status_t status)
{
    if (status == WEFT_ERR_MISMATCH)
        failure_set(&join->failure, status, "%s", error_text());
    else if (status != WEFT_OK)
        failure_set(&join->failure, status, "rank %d (host %s): %s", join->rank, join->host.name,
                    error_text());
    return status == WEFT_OK;
}

static bool have_memory(join_t *join, bool have)
{
    if (!have)
        succeeded(join, error_set(WEFT_ERR_NO_MEMORY, "out of memory during init"));
    return have;
}

static bool blame_malformed(join_t *join, int rank)
{
    failure_set(&join->failure, WEFT_ERR_PEER, "rank %d sent a malformed message during init",
                rank);
    return false;
}

static void blame_neighbour(join_t *join, const control_event_t *event)
{
    char name[RANK_NAME_BYTES], own[RANK_NAME_BYTES];
    const char *cause = (const char *)event->data;

    census_name(join->links->census, event->peer, name);
    if (event->kind == CONTROL_UNREACHABLE)
        failure_set(&join->failure, WEFT_ERR_PEER,
                    "%s could not be reached from %s during init: %s", name,
                    census_name(join->links->census, join->rank, own), cause);
    else
        failure_set(&join->failure, WEFT_ERR_PEER, "%s was lost during init: %s", name, cause);
}

/* Once the roster is here, other ranks may have finished. The end of one is then left for the
 * communicator to hear, as it would be a moment later. */
static void check_events(join_t *join)
{
    for (const control_event_t *event = join->links->events; event; event = event->next) {
        if (event->kind == CONTROL_FAULT)
            succeeded(join, error_set(WEFT_ERR_SYSTEM, "%s", (const char *)event->data));
        else if (event->kind != CONTROL_MESSAGE && !join->roster &&
                 (event->peer == parent_of(join->rank) || parent_of(event->peer) == join->rank))
            blame_neighbour(join, event);
    }
}

static bool is_healthy(const join_t *join)
{
    const store_t *store = join->store;

    return !join->failure.status && !(store && store->verdict.status);
}

/* Runs the hub once, unless the join has failed or its time is up. */
static bool wait_until(join_t *join, double until)
{
    check_events(join);
    if (clock_now() >= join->deadline)
        failure_set(&join->failure, WEFT_ERR_TIMEOUT,
                    "init timed out after %g s (WEFT_INIT_TIMEOUT): rank %d was waiting for rank "
                    "%d, which may be stopped or behind a firewall",
                    join->job->setting[SETTING_INIT_TIMEOUT]->seconds, join->rank, join->awaited);
    if (!is_healthy(join))
        return false;
    hub_run(join->links->hub, fmin(until, join->deadline));
    return true;
}

static bool wait_for(join_t *join, int rank)
{
    join->awaited = rank;
    return wait_until(join, INFINITY);
}

/* Links stay up until the store has spoken, so that no rank mistakes this one for the cause. */
static void spread_failure(join_t *join)
{
    store_t *store = join->store;
    uint8_t data[FAILURE_MAX_BYTES];
    wire_writer_t out = {data, sizeof(data)};

    if (store && !store->verdict.status) {
        bool timed_out = join->failure.status == WEFT_ERR_TIMEOUT;
        double until = clock_now() + VERDICT_SECONDS + (timed_out ? 0 : STORE_GRACE_SECONDS);
        store->ops->fail(store, &join->failure);
        while (!store->verdict.status && clock_now() < until)
            hub_run(store->hub, until);
    }
    if (store && store->verdict.status)
        join->failure = store->verdict;
    failure_write(&join->failure, &out);
    links_send_all(join->links, LINK_FAILURE, data, out.length);
}

static void on_frame(void *context, int peer, link_frame_t kind, control_event_t *body)
{
    join_t *join = context;
    wire_reader_t in = {body->data, body->bytes};
    control_event_t **slot = NULL;

    if (kind == LINK_FAILURE)
        failure_read(&join->failure, &in);
    else if (kind == LINK_ROSTER && peer == parent_of(join->rank))
        slot = &join->roster;
    else if (kind == LINK_REPORT && parent_of(peer) == join->rank)
        slot = &join->reports[__builtin_ctz((unsigned)peer)];
    if (slot && !*slot) {
        *slot = body;
        return;
    }
    event_destroy(body);
    blame_malformed(join, peer);
}

/* ---- Reports and the roster: terms, then a census ---- */

static control_event_t *write_summary(join_t *join)
{
    const census_t *census = &join->subtree;
    control_event_t *summary = event_create(sizeof(uint32_t) + join->terms.bytes +
                                            census_bytes(census->ranks, census->host_count));

    if (!have_memory(join, summary != NULL))
        return NULL;
    wire_writer_t out = {summary->data, summary->bytes};
    wire_put_u32(&out, (uint32_t)join->terms.bytes);
    wire_put(&out, join->terms.data, join->terms.bytes);
    census_write(census, &out);
    summary->bytes = out.length;
    return summary;
}

static bool read_summary(join_t *join, const control_event_t *summary, int head, census_t *census)
{
    wire_reader_t in = {summary->data, summary->bytes};

    join->their_terms.bytes = (size_t)wire_get_index(&in, TERMS_MAX_BYTES + 1);
    wire_get(&in, join->their_terms.data, join->their_terms.bytes);
    return census_read(census, &in, head, subtree_size(join, head)) || blame_malformed(join, head);
}

/* ---- The steps ---- */

static bool describe_self(join_t *join)
{
    inet_list_t *list = &join->links->addresses;

    memcpy(join->membership->preferred_address, join->store->preferred_address, INET_TEXT_BYTES);
    if (!succeeded(join, host_list_addresses(join->job, join->store->preferred_address, list)))
        return false;
    join->host.address_count = list->count;
    memcpy(join->host.addresses, list->addresses, sizeof(list->addresses));
    return true;
}

static bool begin_subtree(join_t *join)
{
    return have_memory(join,
                       census_of_one(&join->subtree, join->rank, &join->host, join->links->port));
}

static void leave_store(join_t *join)
{
    if (join->store)
        join->membership->store_requests = join->store->requests;
    store_close(join->store);
    join->store = NULL;
}

static bool open_store(join_t *join)
{
    hub_t *hub = join->links->hub;

    if (!succeeded(join, venue_find(join->job, join->deadline, &hub->venue)))
        return false;
    join->store = join->job->store.put ? store_borrow(hub)
                  : join->rank == 0    ? store_serve(hub, &join->host)
                                       : store_reach(hub, &join->host);
    if (!have_memory(join, join->store != NULL) || !is_healthy(join))
        return false;
    if (join->rank != 0 || succeeded(join, venue_announce(join->job, join->deadline, &hub->venue)))
        return true;
    /* No rank knows of the store, which would blame them all. */
    leave_store(join);
    return false;
}

static bool enter(join_t *join)
{
    store_t *store = join->store;
    uint8_t card[CARD_MAX_BYTES], id[KEY_BYTES];
    wire_writer_t out = {card, sizeof(card)};

    while (!store->admitted)
        if (!wait_for(join, 0))
            return false;
    key_derive(store->seed, "id", "", 0, id);
    memcpy(&join->membership->job_id, id, sizeof(uint64_t));
    if (!is_healthy(join) || !succeeded(join, terms_write(join->job, &join->terms)) ||
        !describe_self(join))
        return false;
    weft_status_t status = links_listen(join->links, store->credentials.key, store->seed);
    /* A duplicate's failure is not the job's. */
    if (status == WEFT_ERR_REFUSED)
        failure_set(&store->verdict, status, "%s", error_text());
    if (!succeeded(join, status) || !begin_subtree(join))
        return false;
    census_write(&join->subtree, &out);
    store->ops->put(store, card, out.length);
    return true;
}

static bool find_parent(join_t *join)
{
    store_t *store = join->store;
    int parent = parent_of(join->rank);

    store->ops->get(store, parent);
    while (!store->card_bytes)
        if (!wait_for(join, parent))
            return false;
    wire_reader_t in = {store->card, store->card_bytes};
    if (!census_read(&join->membership->census, &in, parent, 1))
        return blame_malformed(join, parent);
    links_watch(join->links, parent);
    return true;
}

static bool merge_report(join_t *join, int index)
{
    census_t census = {0};
    bool merged = read_summary(join, join->reports[index], join->rank + (1 << index), &census) &&
                  succeeded(join, terms_merge(&join->terms, &join->their_terms)) &&
                  have_memory(join, census_append(&join->subtree, &census));

    census_free(&census);
    return merged;
}

static bool gather(join_t *join)
{
    int children = child_count(join);

    for (int i = 0; i < children; i++)
        while (!join->reports[i])
            if (!wait_for(join, join->rank + (1 << i)))
                return false;
    /* The root learns its preferred address from the ranks that reach it. */
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): open_store() has made it */
    if (strcmp(join->membership->preferred_address, join->store->preferred_address) != 0 &&
        !(describe_self(join) && begin_subtree(join)))
        return false;
    for (int i = 0; i < children; i++)
        if (!merge_report(join, i))
            return false;
    return is_healthy(join);
}

static bool issue_roster(join_t *join)
{
    if (have_memory(join, census_rate(&join->subtree)))
        join->roster = write_summary(join);
    return join->roster != NULL;
}

static bool await_roster(join_t *join)
{
    int parent = parent_of(join->rank);
    control_event_t *report = write_summary(join);

    if (!report)
        return false;
    links_send(join->links, parent, LINK_REPORT, report->data, report->bytes, -1);
    event_destroy(report);
    if (join->store->ops->reported)
        join->store->ops->reported(join->store);
    while (!join->roster)
        if (!wait_for(join, parent))
            return false;
    return true;
}

/* The root's port is free before any rank has the roster, and so before any init returns. */
static bool adopt_roster(join_t *join)
{
    census_t *census = &join->membership->census;

    leave_store(join);
    for (int i = child_count(join) - 1; i >= 0; i--)
        links_send(join->links, join->rank + (1 << i), LINK_ROSTER, join->roster->data,
                   join->roster->bytes, -1);
    if (!read_summary(join, join->roster, 0, census))
        return false;
    if (census->host_count == 1)
        listener_close(&join->links->tcp_listener);
    join->job->view.crowded = census_host(census, join->rank)->crowded;
    uint32_t reach = (census->host_count < join->ranks ? WEFT_REACH_LOCAL : 0) |
                     (census->host_count > 1 ? WEFT_REACH_REMOTE : 0);
    weft_status_t status = terms_apply(join->job, &join->their_terms, reach);
    if (status != WEFT_OK)
        failure_set(&join->failure, status, "%s", error_text());
    return status == WEFT_OK;
}

static bool close_ring(join_t *join)
{
    int next = (join->rank + 1) % join->ranks;
    int previous = (join->rank + join->ranks - 1) % join->ranks;
    double patience = clock_now() + NEIGHBOUR_SECONDS;

    links_watch(join->links, next);
    while (!links_settled(join->links, next) || !links_settled(join->links, previous)) {
        if (clock_now() >= patience) {
            links_watch(join->links, previous);
            patience = INFINITY;
            continue;
        }
        join->awaited = links_settled(join->links, next) ? previous : next;
        if (!wait_until(join, patience))
            return false;
    }
    return true;
}

static bool join_alone(join_t *join)
{
    if (join->job->launch.idle_tasks)
        job_log(&join->job->view, WEFT_LOG_WARN,
                "Slurm has allotted %d tasks, but srun did not start this process, so it is a job "
                "of one rank; start it with srun, or set WEFT_LAUNCHER=none if that is meant",
                join->job->launch.idle_tasks);
    randombytes_buf(&join->membership->job_id, sizeof(uint64_t));
    return succeeded(join, terms_write(join->job, &join->terms)) && begin_subtree(join) &&
           issue_roster(join) && adopt_roster(join);
}

static bool join_others(join_t *join)
{
    bool is_root = join->rank == 0;

    return open_store(join) && enter(join) && (is_root || find_parent(join)) && gather(join) &&
           (is_root ? issue_roster(join) : await_roster(join)) && adopt_roster(join) &&
           close_ring(join);
}

weft_status_t join_job(links_t *links, const host_t *host, membership_t *membership)
{
    job_t *job = links->hub->job;
    join_t *join = calloc(1, sizeof(*join));

    if (!join)
        return error_set(WEFT_ERR_NO_MEMORY, "out of memory during init");
    join->job = job;
    join->links = links;
    join->membership = membership;
    join->rank = job->view.rank;
    join->ranks = job->view.ranks;
    join->deadline = clock_now() + job->setting[SETTING_INIT_TIMEOUT]->seconds;
    join->host = *host;
    links->join_frame = on_frame;
    links->join = join;

    weft_status_t status = WEFT_OK;
    if (!(join->ranks == 1 ? join_alone(join) : join_others(join))) {
        spread_failure(join);
        status = error_set(join->failure.status, "%s", join->failure.text);
    }
    links->join_frame = NULL;
    leave_store(join);
    for (int i = 0; i < MAX_CHILDREN; i++)
        event_destroy(join->reports[i]);
    event_destroy(join->roster);
    census_free(&join->subtree);
    free(join);
    return status;
}
