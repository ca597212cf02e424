/* Ends all that a communicator was doing, once it has a verdict. */
#include "clock.h"
#include "collective/collective.h"
#include "comm/upcalls.h"
#include "failure/failure.h"
#include "rma/hooks.h"
#include "transfer/transfer.h"

#include <stdlib.h>

static void write_dump(weft_comm_t *comm)
{
    const weft_group_t *group = &comm->group;
    history_t *history = &comm->history;
    weft_record_t *records = malloc(WEFT_HISTORY_LENGTH * sizeof(*records));
    dump_peer_t *peers = malloc((size_t)group->ranks * sizeof(*peers));
    dump_t dump = {
        comm->id,           group->rank,
        group->ranks,       context_host_name(comm->context, group->job_rank[group->rank]),
        comm->status,       comm->verdict.text,
        .records = records, .peers = peers};
    double now = clock_now();
    uint64_t first =
        history->count > WEFT_HISTORY_LENGTH ? history->count - WEFT_HISTORY_LENGTH : 0;
    for (uint64_t index = first; records && index < history->count; index++)
        records[dump.record_count++] = history_record(history_at(history, index), now);
    for (int rank = 0; peers && rank < group->ranks; rank++) {
        const peer_t *peer = comm->peers[rank];
        if (peer && (peer->stats.messages_sent || peer->stats.messages_received))
            peers[dump.peer_count++] = (dump_peer_t){rank, group->job_rank[rank],
                                                     endpoint_net_name(comm, rank), peer->stats};
    }
    dump_write(&comm->context->job, &dump);
    free(peers);
    free(records);
}

void verdict_carry_out(weft_comm_t *comm)
{
    context_t *context = comm->context;
    if (comm->status || !comm->verdict.status)
        return;
    comm->status = comm->verdict.status;
    peers_disconnect(comm);
    collectives_cancel(comm);
    if (comm->one_sided)
        rma_cancel(comm);
    inquiry_drop(comm);
    LIST_EACH (node, &comm->pending)
        request_end(LIST_OWNER(node, weft_request_t, in_comm), comm->status);
    context_notify(context);
    job_log(&context->job.view, WEFT_LOG_INFO, "a communicator failed: %s", comm->verdict.text);
    if (*context->job.setting[SETTING_DUMP_DIR]->text)
        write_dump(comm);
    context_flush_trace(context);
}

void verdicts_carry_out(context_t *context)
{
    context->verdicts_due = false;
    LIST_EACH (node, &context->comms) {
        weft_comm_t *comm = LIST_OWNER(node, weft_comm_t, in_context);
        if (comm->verdict.status && !comm->status && clock_now() >= comm->verdict_due)
            verdict_carry_out(comm);
    }
}
