/* Agrees on the survivors of a communicator.
 *
 * The lowest rank that is still there leads. It asks all higher ones to join, and decides once each
 * has joined or is gone. If it is lost itself, the next takes over. A rank that follows one leader
 * ignores all lower ones from then on, and a rank that knows a decision answers with it, so a new
 * leader either learns an earlier decision or has made sure that nobody will act on it. */
#include "base/error.h"
#include "base/hash.h"
#include "clock.h"
#include "comm/upcalls.h"
#include "comm/verdict.h"
#include "lifecycle.h"
#include "transfer/transfer.h"

#include <stdlib.h>

/* For a reply that needs no call by the user. */
#define REPLY_SECONDS 2.0

/* The notice as it is sent: its header, then a byte for each old rank that is 1 for a member. */
typedef struct decision {
    uint64_t old_id;
    size_t bytes;
    uint8_t notice[];
} decision_t;

/* Exists from the first call or notice, whichever comes first. */
typedef struct shrink {
    bool called, interrupted;
    int passed_over_by; /* or -1 */
    double deadline;
    int leader;          /* all lower ranks are out */
    int told;            /* the leader that this rank has joined, or asked for; or -1 */
    int awaited;         /* as the leader: the ranks before this one have joined or are gone */
    double leader_until; /* how long the leader has to decide */
    decision_t *decision;
    uint8_t joined[];
} shrink_t;

static const uint8_t *members_of(const decision_t *decision)
{
    return decision->notice + NOTICE_HEADER_BYTES;
}

static decision_t *decision_make(const weft_comm_t *comm, const uint8_t *members)
{
    size_t bytes = NOTICE_HEADER_BYTES + (size_t)comm->group.ranks;
    decision_t *decision = malloc(sizeof(*decision) + bytes);
    if (!decision)
        return NULL;
    notice_t header;
    notice_begin(&header, NOTICE_SHRINK_DECISION, comm->id);
    *decision = (decision_t){comm->id, bytes};
    memcpy(decision->notice, header.space, NOTICE_HEADER_BYTES);
    memcpy(decision->notice + NOTICE_HEADER_BYTES, members, (size_t)comm->group.ranks);
    return decision;
}

static uint64_t successor_id(const weft_comm_t *comm, const uint8_t *members)
{
    uint64_t id = hash_add(comm->id, 0);
    for (int rank = 0; rank < comm->group.ranks; rank++)
        if (members[rank])
            id = hash_add(id, (uint64_t)rank);
    return id;
}

void shrink_share_decision(context_t *context, uint64_t comm_id, int job_rank)
{
    LIST_EACH (node, &context->comms) {
        const weft_comm_t *comm = LIST_OWNER(node, weft_comm_t, in_context);
        const decision_t *decision =
            comm->id == comm_id && comm->shrink ? comm->shrink->decision : comm->origin;
        if (decision && decision->old_id == comm_id) {
            control_send(context->control, job_rank, decision->notice, decision->bytes, -1);
            return;
        }
    }
}

static shrink_t *shrink_of(weft_comm_t *comm)
{
    if (!comm->shrink && (comm->shrink = calloc(1, sizeof(shrink_t) + (size_t)comm->group.ranks)))
        comm->shrink->told = comm->shrink->passed_over_by = -1;
    return comm->shrink;
}

void shrink_free(weft_comm_t *comm)
{
    if (comm->shrink)
        free(comm->shrink->decision);
    free(comm->shrink);
    free(comm->origin);
}

void shrink_interrupt(weft_comm_t *comm)
{
    if (comm->shrink && comm->shrink->called)
        comm->shrink->interrupted = true;
    context_notify(comm->context);
}

static bool is_gone(const weft_comm_t *comm, int rank)
{
    return rank == comm->verdict.dead || (comm->peers[rank] && comm->peers[rank]->departed);
}

/* A leader that is only slow must not go on to decide with a join that no longer holds. */
static void follow(weft_comm_t *comm, int leader)
{
    shrink_t *shrink = comm->shrink;
    if (leader <= shrink->leader)
        return;
    if (shrink->told == shrink->leader && shrink->told != comm->group.rank)
        notice_send_number(comm, shrink->told, NOTICE_SHRINK_PASSED_OVER, 0);
    shrink->leader = leader;
    shrink->leader_until = clock_now() + REPLY_SECONDS;
}

/* The state to go on with, or NULL if the sender has been told the decision instead. */
static shrink_t *undecided(const arrival_t *arrival)
{
    weft_comm_t *comm = arrival->comm;
    shrink_t *shrink = peer_get(comm, arrival->rank) ? shrink_of(comm) : NULL;
    if (!shrink || !shrink->decision)
        return shrink;
    shrink_share_decision(comm->context, comm->id, comm->group.job_rank[arrival->rank]);
    return NULL;
}

void on_shrink_join(arrival_t *arrival)
{
    shrink_t *shrink = undecided(arrival);
    if (!shrink || arrival->rank < arrival->comm->group.rank)
        return;
    shrink->joined[arrival->rank] = 1;
    follow(arrival->comm, arrival->comm->group.rank);
}

void on_shrink_ask(arrival_t *arrival)
{
    uint64_t milliseconds = wire_get_u64(&arrival->in);
    shrink_t *shrink = arrival->in.bad ? NULL : undecided(arrival);
    if (!shrink || arrival->rank > arrival->comm->group.rank)
        return;
    follow(arrival->comm, arrival->rank);
    if (arrival->rank == shrink->leader)
        shrink->leader_until = clock_now() + (double)milliseconds / 1000 + REPLY_SECONDS;
    else
        notice_send_number(arrival->comm, arrival->rank, NOTICE_SHRINK_PASSED_OVER, 0);
}

void on_shrink_passed_over(arrival_t *arrival)
{
    shrink_t *shrink = shrink_of(arrival->comm);
    if (shrink && !shrink->decision)
        shrink->passed_over_by = arrival->rank;
}

static void decide(weft_comm_t *comm, const uint8_t *members)
{
    shrink_t *shrink = comm->shrink;
    shrink->decision = decision_make(comm, members);
    if (!shrink->decision || shrink->leader != comm->group.rank)
        return;
    for (int rank = 0; rank < comm->group.ranks; rank++)
        if (rank != comm->group.rank && !(comm->peers[rank] && comm->peers[rank]->departed))
            shrink_share_decision(comm->context, comm->id, comm->group.job_rank[rank]);
}

/* The sender is already waiting for members who will not come. */
static void overrule(const arrival_t *arrival, const uint8_t *members)
{
    const weft_comm_t *comm = arrival->comm;
    verdict_t verdict = {WEFT_ERR_REFUSED, -1,
                         "this rank was left out of the shrink, because it did not answer in time"};
    notice_t notice;
    notice_begin(&notice, NOTICE_VERDICT, successor_id(comm, members));
    verdict_write(&notice, &verdict);
    notice_send(comm, arrival->rank, &notice);
}

void on_shrink_decision(arrival_t *arrival)
{
    weft_comm_t *comm = arrival->comm;
    size_t ranks = (size_t)comm->group.ranks;
    const uint8_t *members = wire_take(&arrival->in, ranks);
    shrink_t *shrink = members ? shrink_of(comm) : NULL;
    if (!shrink)
        return;
    if (!shrink->decision && arrival->rank >= shrink->leader)
        decide(comm, members);
    else if (shrink->decision && !members_of(shrink->decision)[arrival->rank] &&
             memcmp(members, members_of(shrink->decision), ranks) != 0)
        overrule(arrival, members);
}

static void lead(weft_comm_t *comm, double now)
{
    shrink_t *shrink = comm->shrink;
    int own = comm->group.rank;
    if (shrink->told != own) {
        shrink->told = own;
        shrink->awaited = own + 1;
        if (shrink->deadline < shrink->leader_until)
            shrink->deadline = shrink->leader_until;
        double milliseconds = (shrink->deadline - now) * 1000;
        for (int rank = own + 1; rank < comm->group.ranks; rank++)
            if (!is_gone(comm, rank) && peer_get(comm, rank))
                notice_send_number(comm, rank, NOTICE_SHRINK_ASK,
                                   milliseconds < 1e18 ? (uint64_t)(milliseconds + 1) : UINT64_MAX);
    }
    for (; shrink->awaited < comm->group.ranks && now < shrink->deadline; shrink->awaited++)
        if (!shrink->joined[shrink->awaited] && !is_gone(comm, shrink->awaited))
            return;
    for (int rank = own + 1; rank < comm->group.ranks; rank++)
        if (comm->peers[rank] && comm->peers[rank]->departed)
            shrink->joined[rank] = 0;
    shrink->joined[own] = 1;
    decide(comm, shrink->joined);
}

static bool advance(void *argument)
{
    weft_comm_t *comm = argument;
    shrink_t *shrink = comm->shrink;
    if (shrink->decision || shrink->interrupted || shrink->passed_over_by >= 0)
        return true;
    double now = clock_now();
    while (
        shrink->leader != comm->group.rank &&
        (is_gone(comm, shrink->leader) || (now > shrink->deadline && now > shrink->leader_until)))
        follow(comm, shrink->leader + 1);
    if (shrink->leader == comm->group.rank) {
        lead(comm, now);
    } else if (shrink->told != shrink->leader) {
        shrink->told = shrink->leader;
        peer_get(comm, shrink->leader);
        notice_send_number(comm, shrink->leader, NOTICE_SHRINK_JOIN, 0);
    }
    return shrink->decision;
}

/* A member that died or stalled after the decision gives a communicator that has failed, to be
 * shrunk in turn: other members may have got theirs already. */
static weft_status_t form_survivors(weft_comm_t *comm, double timeout, weft_comm_t **survivors)
{
    const uint8_t *members = members_of(comm->shrink->decision);
    decision_t *origin = decision_make(comm, members);
    int *job_ranks = malloc((size_t)comm->group.ranks * sizeof(int));
    weft_comm_t *next = NULL;
    int count = 0;
    for (int rank = 0; job_ranks && rank < comm->group.ranks; rank++)
        if (members[rank])
            job_ranks[count++] = comm->group.job_rank[rank];
    if (origin && job_ranks)
        comm_create(comm->context, successor_id(comm, members), job_ranks, count, &next);
    free(job_ranks);
    if (!next) {
        free(origin);
        return error_set(WEFT_ERR_NO_MEMORY, "shrink ran out of memory");
    }
    next->origin = origin;
    comm->offspring = next;
    weft_status_t status = comm_form(next, NULL, timeout, "shrink");
    comm->offspring = NULL;
    if (status != WEFT_OK && status != WEFT_ERR_PEER && status != WEFT_ERR_TIMEOUT) {
        comm_close(next);
        return status == WEFT_ERR_REFUSED ? WEFT_ERR_TIMEOUT : status; /* it was overruled */
    }
    *survivors = next;
    return WEFT_OK;
}

static weft_status_t run(weft_comm_t *comm, double timeout, weft_comm_t **survivors)
{
    shrink_t *shrink = shrink_of(comm);
    if (!shrink)
        return error_set(WEFT_ERR_NO_MEMORY, "shrink ran out of memory");
    if (shrink->called)
        return error_set(WEFT_ERR_INVALID,
                         "shrink was called twice on one communicator; shrink the "
                         "one that the first call gave");
    shrink->called = true;
    shrink->deadline = clock_now() + timeout;
    verdict_raise(comm, WEFT_ERR_ABORTED, "%s began to shrink the communicator",
                  rank_label(comm, comm->group.rank).text);
    verdict_carry_out(comm);
    context_wait(comm->context, advance, comm);

    if (shrink->interrupted)
        return error_set(WEFT_ERR_ABORTED, "shrink was aborted on rank %d", comm->group.rank);
    if (!shrink->decision || !members_of(shrink->decision)[comm->group.rank])
        return error_set(
            WEFT_ERR_TIMEOUT,
            "%s was left out of the shrink, because it called too late or could not be "
            "reached; the others have gone on without it",
            rank_label(comm, comm->group.rank).text);
    return form_survivors(comm, timeout, survivors);
}

weft_status_t weft_comm_shrink(weft_comm_t *comm, const weft_opts_t *opts, weft_comm_t **survivors)
{
    weft_status_t status = comm_enter(comm, "shrink");
    if (status != WEFT_OK)
        return status;
    weft_opts_t options;
    status = options_read(comm->context, "shrink", opts, &options);
    if (status == WEFT_OK && !survivors)
        status =
            error_set(WEFT_ERR_INVALID, "shrink was given NULL for where to put the survivors");
    else if (status == WEFT_OK &&
             (status = options_require_blocking("shrink", &options)) == WEFT_OK)
        status = run(comm, options.timeout, survivors);
    return comm_exit(comm, status);
}
