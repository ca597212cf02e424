/* What a rank says of itself, when it is asked and when it leaves. */
#include "failure.h"

#define CALL_WIRE_BYTES (3 * sizeof(uint64_t) + 4 * sizeof(uint32_t))
_Static_assert(INQUIRY_WINDOW *CALL_WIRE_BYTES + 2 * sizeof(label_t) < WEFT_NET_MAX_HANDLE,
               "an answer fits in a notice");

static void describe_wait(const weft_comm_t *comm, answer_t *answer)
{
    const weft_request_t *request = comm_current_collective(comm);
    if (request || (request = comm_oldest_request(comm))) {
        answer->waits_in = call_label(&request->call);
        answer->waits_for =
            request->call.kind >= CALL_SEND && !request->start ? request->call.peer : -1;
        if (request->start) {
            answer->waits_in =
                label_of("%s, which its stream has not reached", answer->waits_in.text);
            answer->called = answer->completed;
        }
        return;
    }
    LIST_EACH (node, &comm->context->comms) {
        request = comm_oldest_request(LIST_OWNER(node, weft_comm_t, in_context));
        if (request) {
            answer->waits_in =
                label_of("%s on another communicator", call_label(&request->call).text);
            return;
        }
    }
}

void answer_describe(const weft_comm_t *comm, uint64_t sequence, int most_calls, answer_t *answer)
{
    *answer = (answer_t){true, comm->called, comm->completed, .waits_for = -1};
    describe_wait(comm, answer);
    if (sequence > comm->called)
        sequence = comm->called;
    for (const call_t *call;
         answer->call_count < most_calls && (call = history_find(&comm->history, sequence));
         sequence--)
        answer->calls[answer->call_count++] = *call;
}

void answer_write(wire_writer_t *out, const answer_t *answer)
{
    wire_put_u64(out, answer->called);
    wire_put_u64(out, answer->completed);
    wire_put_text(out, answer->waits_in.text);
    wire_put_u32(out, (uint32_t)(answer->waits_for + 1));
    wire_put_u32(out, (uint32_t)answer->call_count);
    for (const call_t *call = answer->calls; call < answer->calls + answer->call_count; call++) {
        const uint64_t numbers[] = {call->sequence, call->signature, call->count};
        const uint32_t indices[] = {call->kind, call->type,
                                    call->op | (uint32_t)call->on_device << 8,
                                    (uint32_t)(call->peer + 1)};
        wire_put(out, numbers, sizeof(numbers));
        wire_put(out, indices, sizeof(indices));
    }
}

void answer_read(wire_reader_t *in, int ranks, answer_t *answer)
{
    *answer = (answer_t){.given = true};
    answer->called = wire_get_u64(in);
    answer->completed = wire_get_u64(in);
    wire_get_text(in, answer->waits_in.text, sizeof(answer->waits_in.text));
    answer->waits_for = wire_get_index(in, ranks + 1) - 1;
    answer->call_count = wire_get_index(in, INQUIRY_WINDOW + 1);
    for (call_t *call = answer->calls; call < answer->calls + answer->call_count; call++) {
        call->sequence = wire_get_u64(in);
        call->signature = wire_get_u64(in);
        call->count = wire_get_u64(in);
        call->kind = (uint8_t)wire_get_index(in, CALL_SEND);
        call->type = (uint8_t)wire_get_index(in, UINT8_MAX);
        int op = wire_get_index(in, 2 << 8);
        call->op = (uint8_t)op;
        call->on_device = op >> 8;
        call->peer = wire_get_index(in, ranks + 1) - 1;
    }
}
