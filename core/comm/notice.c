#include "notice.h"

void notice_begin(notice_t *notice, notice_kind_t kind, uint64_t comm_id)
{
    notice->out = (wire_writer_t){notice->space, sizeof(notice->space)};
    wire_put_u32(&notice->out, kind);
    wire_put_u64(&notice->out, comm_id);
}

void notice_send_to(const context_t *context, int job_rank, const notice_t *notice, int fd)
{
    control_send(context->control, job_rank, notice->space, notice->out.length, fd);
}

void notice_send(const weft_comm_t *comm, int rank, const notice_t *notice)
{
    notice_send_to(comm->context, comm->group.job_rank[rank], notice, -1);
}

void notice_send_number(const weft_comm_t *comm, int rank, notice_kind_t kind, uint64_t number)
{
    notice_t notice;
    notice_begin(&notice, kind, comm->id);
    wire_put_u64(&notice.out, number);
    notice_send(comm, rank, &notice);
}

const control_event_t *notices_end_of(const context_t *context, int job_rank)
{
    const control_event_t *event = context->ended_peers;
    while (event && event->peer != job_rank)
        event = event->next;
    return event;
}
