/* A rank that suspects a mismatch or has timed out asks all others what they are doing. Many may
 * suspect the same, so lower ranks go first and a rank that has been asked holds back. */
#include "clock.h"
#include "comm/upcalls.h"
#include "failure.h"
#include "transfer/transfer.h"

#include <stdlib.h>

#define STAGGER_SECONDS 0.03
#define ANSWER_SECONDS 0.5
#define ANSWER_SECONDS_PER_RANK 0.004

double comm_answer_seconds(const weft_comm_t *comm)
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
    comm->others_inquire_until = clock_now() + comm_answer_seconds(comm) + ANSWER_SECONDS;
    answer_t answer;
    answer_describe(comm, sequence, INQUIRY_WINDOW, &answer);
    notice_t notice;
    notice_begin(&notice, NOTICE_ANSWER, comm->id);
    answer_write(&notice.out, &answer);
    notice_send(comm, arrival->rank, &notice);
}

static void conclude(weft_comm_t *comm)
{
    answer_t *answers = comm->inquiry->answers;
    answer_describe(comm, comm->inquiry->sequence, INQUIRY_WINDOW, &answers[comm->group.rank]);
    LIST_EACH (node, &comm->known_peers) {
        const peer_t *peer = LIST_OWNER(node, peer_t, in_comm);
        answer_t *answer = &answers[peer->rank];
        if (!answer->given && peer->last_call_count) {
            answer->call_count = peer->last_call_count;
            memcpy(answer->calls, peer->last_calls, sizeof(peer->last_calls));
        }
    }
    diagnose(comm, comm->inquiry);
    inquiry_drop(comm);
}

void on_answer(arrival_t *arrival)
{
    wire_reader_t *in = &arrival->in;
    inquiry_t *inquiry = arrival->comm->inquiry;
    answer_t answer;
    answer_read(in, arrival->comm->group.ranks, &answer);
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
    inquiry->ends = now + comm_answer_seconds(comm);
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
