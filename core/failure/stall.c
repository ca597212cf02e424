/* Looks into calls that take long. None of this runs in a job whose ranks keep pace. */
#include "clock.h"
#include "comm/upcalls.h"
#include "failure.h"
#include "transfer/transfer.h"

#define LONGEST_PROBE_INTERVAL 2.0

/* A probe goes round the ring until it meets a rank that waits in the same call, and so has sent a
 * probe of its own. Between them they compare the call with that of every rank. */
static void send_probe(weft_comm_t *comm, int origin, uint64_t sequence, uint64_t signature)
{
    int ranks = comm->group.ranks, rank = comm->group.rank, next = departure_next_present(comm);
    if ((next - origin + ranks) % ranks <= (rank - origin + ranks) % ranks)
        return;
    notice_t notice;
    notice_begin(&notice, NOTICE_PROBE, comm->id);
    wire_put_u32(&notice.out, (uint32_t)origin);
    wire_put_u64(&notice.out, sequence);
    wire_put_u64(&notice.out, signature);
    notice_send(comm, next, &notice);
}

void on_probe(arrival_t *arrival)
{
    weft_comm_t *comm = arrival->comm;
    int origin = wire_get_index(&arrival->in, comm->group.ranks);
    uint64_t sequence = wire_get_u64(&arrival->in);
    uint64_t signature = wire_get_u64(&arrival->in);
    if (arrival->in.bad || comm->verdict.status)
        return;
    const call_t *own = history_find(&comm->history, sequence);
    departure_check_collective(comm, sequence);
    if (own && own->signature != signature)
        inquiry_suspect_mismatch(comm, origin, sequence);
    else if (!own || sequence != comm->completed + 1)
        send_probe(comm, origin, sequence, signature);
}

static void look_into(weft_comm_t *comm, const weft_request_t *request)
{
    const call_t *call = &request->call;
    if (call->kind >= CALL_SEND && call->peer != WEFT_ANY_RANK)
        departure_watch(comm, call->peer);
    else if (request == comm_current_collective(comm))
        send_probe(comm, comm->group.rank, call->sequence, call->signature);
}

/* A collective's message that nothing will receive shows a mismatch even if no rank is waiting. */
static void check_early_messages(weft_comm_t *comm)
{
    const weft_request_t *current = comm_current_collective(comm);
    LIST_EACH (node, &comm->early[LANE_COLLECTIVE]) {
        const early_t *early = LIST_OWNER(node, early_t, in_comm);
        uint64_t sequence = match_sequence(early->header.match);
        if (sequence <= comm->completed || (current && sequence == current->call.sequence &&
                                            early->header.signature != current->call.signature)) {
            inquiry_suspect_mismatch(comm, early->peer->rank, sequence);
            return;
        }
    }
}

void stall_audit(weft_comm_t *comm)
{
    check_early_messages(comm);
    for (int i = 0; i < comm->coll_count && !comm->halted && !comm->running; i++)
        if (comm->colls[i].usable)
            comm->colls[i].plugin->coll.audit(comm->colls[i].state);
}

static bool has_unposted_receive(const weft_comm_t *comm, const early_t *early)
{
    LIST_EACH (node, &comm->pending) {
        const weft_request_t *request = LIST_OWNER(node, weft_request_t, in_comm);
        const call_t *call = &request->call;
        if (request->start && call->kind == CALL_RECV &&
            (uint64_t)call->tag == early->header.match &&
            (call->peer == early->peer->rank || call->peer == WEFT_ANY_RANK))
            return true;
    }
    return false;
}

/* Two ranks that destroy with large sends to each other would each wait out the deadline. */
static void check_abandoned_messages(weft_comm_t *comm)
{
    LIST_EACH (node, &comm->early[LANE_USER]) {
        const early_t *early = LIST_OWNER(node, early_t, in_comm);
        if (early->announced && !has_unposted_receive(comm, early))
            verdict_raise(comm, WEFT_ERR_PEER,
                          "%s destroyed the communicator without receiving the message with tag %d "
                          "from rank %d",
                          rank_label(comm, comm->group.rank).text, (int)early->header.match,
                          early->peer->rank);
    }
}

weft_request_t *stall_overdue(const weft_comm_t *comm, double now)
{
    LIST_EACH (node, &comm->pending) {
        weft_request_t *request = LIST_OWNER(node, weft_request_t, in_comm);
        if (now - request->started > request->timeout + CLOCK_COARSE_LAG)
            return request;
    }
    return NULL;
}

void stall_check(weft_comm_t *comm, double now, double elapsed)
{
    if (comm->verdict.status)
        return;
    /* Closes the ring over ranks that have left, so that each death is still seen. */
    departure_watch(comm, departure_next_present(comm));
    LIST_EACH (node, &comm->pending) {
        weft_request_t *request = LIST_OWNER(node, weft_request_t, in_comm);
        double age = now - request->started;
        if (age < request->stalled_at)
            continue;
        request->stalled_at = age + (age < LONGEST_PROBE_INTERVAL ? age : LONGEST_PROBE_INTERVAL);
        look_into(comm, request);
        if (comm->closing)
            check_abandoned_messages(comm);
    }
    const weft_request_t *overdue = stall_overdue(comm, now);
    if (overdue)
        inquiry_suspect_timeout(comm, overdue);
    stall_audit(comm);
    inquiry_check(comm, now);
    /* A rank whose differing call ended at once may have left since, and is no better a reason. */
    if (!comm->inquiry)
        departure_check_collective(comm, comm->called);
    departure_check_peers(comm, elapsed);
}
