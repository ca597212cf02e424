/* The first verdict that a rank hears is the one that it keeps, passes on and reports. */
#include "base/error.h"
#include "clock.h"
#include "collective/collective.h"
#include "failure/failure.h"
#include "rma/hooks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A process that is done may end without a goodbye, as with _exit. Calls that have all they need
 * from it get this long to finish. */
#define DEATH_GRACE_SECONDS 0.2

void verdict_send(const weft_comm_t *comm, int rank)
{
    notice_t notice;
    notice_begin(&notice, NOTICE_VERDICT, comm->id);
    verdict_write(&notice, &comm->verdict);
    notice_send(comm, rank, &notice);
}

void verdict_write(notice_t *notice, const verdict_t *verdict)
{
    wire_put_u32(&notice->out, (uint32_t)-verdict->status);
    wire_put_u32(&notice->out, (uint32_t)(verdict->dead + 1));
    wire_put_text(&notice->out, verdict->text);
}

/* Every rank tells those 1, 2, 4, ... ahead, so that the news passes dead and stopped ranks. */
static void spread(const weft_comm_t *comm)
{
    int rank = comm->group.rank, ranks = comm->group.ranks;
    for (int step = 1; step < ranks; step *= 2)
        verdict_send(comm, (rank + step) % ranks);
    if (ranks > 3)
        verdict_send(comm, (rank + ranks - 1) % ranks);
}

static void adopt(weft_comm_t *comm, const verdict_t *verdict)
{
    if (comm->parent)
        comm = comm->parent;
    if (comm->verdict.status)
        return;
    const weft_request_t *pending = comm_current_collective(comm);
    if (!pending)
        pending = comm_oldest_request(comm);
    if (pending)
        comm->failed_in = call_label(&pending->call);
    comm->verdict = *verdict;
    comm->verdict_due = verdict->dead >= 0 ? clock_now() + DEATH_GRACE_SECONDS : 0;
    comm->context->verdicts_due = true;
    spread(comm);
    context_rouse(comm->context);
}

void on_verdict(arrival_t *arrival)
{
    verdict_t verdict;
    verdict.status = -wire_get_index(&arrival->in, INT16_MAX);
    verdict.dead = wire_get_index(&arrival->in, arrival->comm->group.ranks + 1) - 1;
    wire_get_text(&arrival->in, verdict.text, sizeof(verdict.text));
    arrival->in.bad |= verdict.status == WEFT_OK;
    if (!arrival->in.bad)
        adopt(arrival->comm, &verdict);
}

void verdict_raise(weft_comm_t *comm, weft_status_t status, const char *format, ...)
{
    /* These promise that the communicator is still usable. */
    bool harmless = status >= WEFT_ERR_TRUNCATED || status == WEFT_ERR_UNSUPPORTED;
    verdict_t verdict = {harmless ? WEFT_ERR_PLUGIN : status, .dead = -1};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict.text, sizeof(verdict.text), format, arguments);
    va_end(arguments);
    adopt(comm, &verdict);
}

void verdict_of_death(weft_comm_t *comm, int rank, const char *how)
{
    verdict_t verdict = {WEFT_ERR_PEER, rank};
    snprintf(verdict.text, sizeof(verdict.text), "%s is gone: %s", rank_label(comm, rank).text,
             how);
    adopt(comm, &verdict);
}

void verdict_no_memory(weft_comm_t *comm)
{
    verdict_raise(comm, WEFT_ERR_NO_MEMORY, "%s ran out of memory",
                  rank_label(comm, comm->group.rank).text);
}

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

weft_status_t verdict_report(weft_comm_t *comm, const char *call)
{
    comm->verdict_reported = true;
    const verdict_t *verdict = &comm->verdict;
    if (*comm->failed_in.text && strcmp(comm->failed_in.text, call) != 0)
        return error_set(verdict->status, "%s failed on rank %d, as did %s: %s", call,
                         comm->group.rank, comm->failed_in.text, verdict->text);
    return error_set(verdict->status, "%s failed on rank %d: %s", call, comm->group.rank,
                     verdict->text);
}
