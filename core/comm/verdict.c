/* The first verdict that a rank hears is the one that it keeps, passes on and reports. */
#include "verdict.h"

#include "base/error.h"
#include "clock.h"
#include "request.h"

#include <stdarg.h>
#include <stdio.h>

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

void verdict_of_lengths(const weft_group_t *group, int peer, size_t sent, size_t expected)
{
    weft_comm_t *comm = comm_of(group);
    const call_t *call = &comm_current_collective(comm)->call;
    comm->halted = true;
    verdict_raise(comm, WEFT_ERR_MISMATCH,
                  "the ranks' counts differ in %s, %s: %s sent %zu bytes where %s expected %zu",
                  call_label(call).text, call_arguments(call).text, rank_label(comm, peer).text,
                  sent, rank_label(comm, group->rank).text, expected);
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
