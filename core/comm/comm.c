/* A communicator's state, and the bracket round each public call on it. */
#include "comm.h"

#include "base/error.h"
#include "members.h"
#include "upcalls.h"

#include <stdlib.h>

static void rate_links(const job_t *job, weft_group_t *group)
{
    group->local_net = group->remote_net = "";
    for (int i = job->nets.count - 1; i >= 0; i--) {
        const weft_probe_t *probe = &job->nets.at[i]->probe;
        if (probe->reach & WEFT_REACH_LOCAL) {
            group->local_net = job->nets.at[i]->info.name;
            group->local_latency = probe->latency;
            group->local_bandwidth = probe->bandwidth;
        }
        if (probe->reach & WEFT_REACH_REMOTE) {
            group->remote_net = job->nets.at[i]->info.name;
            group->remote_latency = probe->latency;
            group->remote_bandwidth = probe->bandwidth;
        }
    }
}

static bool group_fill(const context_t *context, const int *job_ranks, int ranks,
                       weft_group_t *group)
{
    const job_t *job = &context->job;
    bool reproducible = job->setting[SETTING_REPRODUCIBLE]->number;
    *group = (weft_group_t){
        .size = sizeof(*group),
        .ranks = ranks,
        .crowding = context->roster->crowding,
        .reproducible = reproducible,
        .narrow_partials = job->setting[SETTING_NARROW_PARTIALS]->number && !reproducible,
    };
    if (!members_fill(group, job_ranks, context->roster->host_of, context->roster->hosts))
        return false;
    group->rank = members_find(group, job->view.rank);
    rate_links(job, group);
    return true;
}

weft_status_t comm_create(context_t *context, uint64_t id, const int *job_ranks, int ranks,
                          weft_comm_t **created)
{
    weft_comm_t *comm = calloc(1, sizeof(*comm));
    peer_t **peers = calloc((size_t)ranks, sizeof(*peers));
    if (!comm || !peers || !group_fill(context, job_ranks, ranks, &comm->group)) {
        free(comm);
        free(peers);
        error_set(WEFT_ERR_NO_MEMORY, "there is no memory for a communicator of %d ranks", ranks);
        return WEFT_ERR_NO_MEMORY;
    }
    comm->context = context;
    comm->id = comm->signature = id;
    comm->channel = context->channels++;
    comm->references = 1;
    comm->peers = peers;
    comm->first_leaver_completed = COMPLETED_UNKNOWN;
    list_t *lists[] = {
        &comm->pending,          &comm->known_peers,       &comm->posted_any,
        &comm->collectives,      &comm->in_busy,           &comm->node_segments,
        &comm->early[LANE_USER], &comm->early[LANE_RELAY], &comm->early[LANE_COLLECTIVE]};
    for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++)
        list_init(lists[i]);
    list_append(&context->comms, &comm->in_context);
    context->comm_count++;
    *created = comm;
    return WEFT_OK;
}

label_t rank_label(const weft_comm_t *comm, int rank)
{
    int job_rank = comm->group.job_rank[rank];
    const char *host = context_host_name(comm->context, job_rank);
    if (job_rank == rank)
        return label_of("rank %d (host %.64s)", rank, host);
    return label_of("rank %d (host %.64s, job rank %d)", rank, host, job_rank);
}

PER_CALL weft_status_t comm_enter(weft_comm_t *comm, const char *call)
{
    if (UNLIKELY(!comm || comm->context->inherited)) {
        error_set(WEFT_ERR_INVALID,
                  comm ? "%s was called in a forked child, which cannot use its parent's "
                         "communicators; call it in the parent, or init a job in the child"
                       : "%s was given a NULL communicator",
                  call);
        return WEFT_ERR_INVALID;
    }
    context_t *context = comm->context;
    context_lock(context);
    comm->references++;
    if (UNLIKELY(atomic_load_explicit(&context->has_events, memory_order_relaxed)))
        context_step(context);
    return WEFT_OK;
}

PER_CALL weft_status_t comm_exit(weft_comm_t *comm, weft_status_t status)
{
    context_t *context = comm->context;
    if (UNLIKELY(--comm->references == 0))
        comm_free(comm);
    context_leave(context);
    return status;
}
