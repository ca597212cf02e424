/* A rank that suspects a mismatch or has timed out asks all others what they are doing. Many may
 * suspect the same, so lower ranks go first and a rank that has been asked holds back. */
#include "clock.h"
#include "failure.h"

#include <stdlib.h>

#define STAGGER_SECONDS 0.03
#define ANSWER_SECONDS 0.5
#define ANSWER_SECONDS_PER_RANK 0.004

static double answer_time(const weft_comm_t *comm)
{
    return ANSWER_SECONDS + ANSWER_SECONDS_PER_RANK * comm->group.ranks;
}

static void suspect(weft_comm_t *comm, weft_status_t suspicion, int suspect, uint64_t sequence)
{
    inquiry_t *inquiry = comm->inquiry;
    if (comm->verdict.status || (inquiry && inquiry->suspicion == WEFT_ERR_MISMATCH) ||
        (inquiry && suspicion == WEFT_ERR_TIMEOUT))
        return;
    if (!inquiry) {
        inquiry = comm->inquiry = calloc(1, sizeof(*inquiry));
        if (!inquiry) {
            verdict_no_memory(comm);
            return;
        }
        inquiry->begins = clock_now();
        for (int rank = comm->group.rank; rank; rank /= 2)
            inquiry->begins += STAGGER_SECONDS;
    }
    inquiry->suspicion = suspicion;
    inquiry->suspect = suspect;
    inquiry->sequence = sequence;
    comm->context->urgent = true;
}

void inquiry_suspect_mismatch(weft_comm_t *comm, int rank, uint64_t sequence)
{
    bool is_member = rank >= 0 && rank < comm->group.ranks;
    comm->halted = true;
    suspect(comm, WEFT_ERR_MISMATCH, is_member ? rank : comm->group.rank, sequence);
}

void inquiry_suspect_timeout(weft_comm_t *comm, const weft_request_t *overdue)
{
    const call_t *call = &overdue->call;
    suspect(comm, WEFT_ERR_TIMEOUT, -1, call->kind < CALL_SEND ? call->sequence : comm->called);
}

void inquiry_drop(weft_comm_t *comm)
{
    if (comm->inquiry)
        free(comm->inquiry->answers);
    free(comm->inquiry);
    comm->inquiry = NULL;
}

static label_t what_it_waits_in(const weft_comm_t *comm)
{
    const weft_request_t *request = comm_current_collective(comm);
    if (request || (request = comm_oldest_request(comm)))
        return call_label(&request->call);
    LIST_EACH (node, &comm->context->comms) {
        request = comm_oldest_request(LIST_OWNER(node, weft_comm_t, in_context));
        if (request)
            return label_of("%s on another communicator", call_label(&request->call).text);
    }
    return (label_t){""};
}

static void describe_self(const weft_comm_t *comm, uint64_t sequence, answer_t *answer)
{
    *answer = (answer_t){true, comm->called, comm->completed, what_it_waits_in(comm)};
    if (sequence > comm->called)
        sequence = comm->called;
    for (const call_t *call;
         answer->call_count < INQUIRY_WINDOW && (call = history_find(&comm->history, sequence));
         sequence--)
        answer->calls[answer->call_count++] = *call;
}

void on_question(arrival_t *arrival)
{
    weft_comm_t *comm = arrival->comm;
    uint64_t sequence = wire_get_u64(&arrival->in);
    if (arrival->in.bad || !peer_get(comm, arrival->rank))
        return;
    if (comm->verdict.status) {
        verdict_send(comm, arrival->rank);
        return;
    }
    comm->others_inquire_until = clock_now() + answer_time(comm) + ANSWER_SECONDS;
    answer_t answer;
    describe_self(comm, sequence, &answer);
    notice_t notice;
    notice_begin(&notice, NOTICE_ANSWER, comm->id);
    wire_put_u64(&notice.out, answer.called);
    wire_put_u64(&notice.out, answer.completed);
    wire_put_text(&notice.out, answer.waits_in.text);
    wire_put_u32(&notice.out, (uint32_t)answer.call_count);
    for (const call_t *call = answer.calls; call < answer.calls + answer.call_count; call++) {
        const uint64_t numbers[] = {call->sequence, call->signature, call->count};
        const uint32_t indices[] = {call->kind, call->type, call->op, (uint32_t)(call->peer + 1)};
        wire_put(&notice.out, numbers, sizeof(numbers));
        wire_put(&notice.out, indices, sizeof(indices));
    }
    notice_send(comm, arrival->rank, &notice);
}

static void conclude(weft_comm_t *comm)
{
    describe_self(comm, comm->inquiry->sequence, &comm->inquiry->answers[comm->group.rank]);
    diagnose(comm, comm->inquiry);
    inquiry_drop(comm);
}

void on_answer(arrival_t *arrival)
{
    wire_reader_t *in = &arrival->in;
    inquiry_t *inquiry = arrival->comm->inquiry;
    answer_t answer = {.given = true};
    answer.called = wire_get_u64(in);
    answer.completed = wire_get_u64(in);
    wire_get_text(in, answer.waits_in.text, sizeof(answer.waits_in.text));
    answer.call_count = wire_get_index(in, INQUIRY_WINDOW + 1);
    for (call_t *call = answer.calls; call < answer.calls + answer.call_count; call++) {
        call->sequence = wire_get_u64(in);
        call->signature = wire_get_u64(in);
        call->count = wire_get_u64(in);
        call->kind = (uint8_t)wire_get_index(in, CALL_SPLIT + 1);
        call->type = (uint8_t)wire_get_index(in, UINT8_MAX);
        call->op = (uint8_t)wire_get_index(in, UINT8_MAX);
        call->peer = wire_get_index(in, arrival->comm->group.ranks + 1) - 1;
    }
    if (in->bad || !inquiry || !inquiry->answers || inquiry->answers[arrival->rank].given)
        return;
    inquiry->answers[arrival->rank] = answer;
    if (--inquiry->missing == 0)
        conclude(arrival->comm);
}

static void begin(weft_comm_t *comm, double now)
{
    inquiry_t *inquiry = comm->inquiry;
    inquiry->answers = calloc((size_t)comm->group.ranks, sizeof(answer_t));
    if (!inquiry->answers) {
        verdict_no_memory(comm);
        return;
    }
    inquiry->ends = now + answer_time(comm);
    for (int rank = 0; rank < comm->group.ranks; rank++) {
        if (rank == comm->group.rank || (comm->peers[rank] && comm->peers[rank]->departed))
            continue;
        notice_send_number(comm, rank, NOTICE_QUESTION, inquiry->sequence);
        inquiry->missing++;
    }
    if (!inquiry->missing)
        conclude(comm);
}

void inquiry_check(weft_comm_t *comm, double now)
{
    const inquiry_t *inquiry = comm->inquiry;
    if (!inquiry)
        return;
    comm->context->urgent = true;
    if (inquiry->answers) {
        if (now >= inquiry->ends)
            conclude(comm);
    } else if (inquiry->suspicion == WEFT_ERR_TIMEOUT && !stall_overdue(comm, now)) {
        inquiry_drop(comm);
    } else if (now >= inquiry->begins && now >= comm->others_inquire_until) {
        begin(comm, now);
    }
}
