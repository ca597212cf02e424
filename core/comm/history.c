#include "history.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

const call_t *history_find(const history_t *history, uint64_t sequence)
{
    for (uint64_t back = 1; back <= history->count && back <= WEFT_HISTORY_LENGTH; back++) {
        const call_t *call = &history->entries[(history->count - back) % WEFT_HISTORY_LENGTH].call;
        if (call->kind < CALL_SEND && call->sequence == sequence)
            return call;
    }
    return NULL;
}

weft_record_t history_record(const history_entry_t *entry, double now)
{
    const call_t *call = &entry->call;
    return (weft_record_t){
        .size = sizeof(weft_record_t),
        .operation = call_name(call->kind),
        .plugin = entry->plugin ? entry->plugin : "",
        .algorithm = entry->algorithm ? entry->algorithm : "",
        .sequence = call->sequence,
        .count = call->kind == CALL_FLUSH ? 0 : call->count,
        .age = now - entry->started,
        .status = entry->status,
        .type = call->type,
        .op = call->op,
        .peer = call->peer,
        .tag = call->tag,
    };
}

const char *call_name(int kind)
{
    static const char *const names[CALL_KINDS] = {
        [WEFT_COLL_BARRIER] = "barrier",
        [WEFT_COLL_BROADCAST] = "broadcast",
        [WEFT_COLL_REDUCE] = "reduce",
        [WEFT_COLL_ALLREDUCE] = "allreduce",
        [WEFT_COLL_GATHER] = "gather",
        [WEFT_COLL_GATHERV] = "gatherv",
        [WEFT_COLL_SCATTER] = "scatter",
        [WEFT_COLL_SCATTERV] = "scatterv",
        [WEFT_COLL_ALLGATHER] = "allgather",
        [WEFT_COLL_ALLGATHERV] = "allgatherv",
        [WEFT_COLL_REDUCE_SCATTER] = "reduce_scatter",
        [WEFT_COLL_REDUCE_SCATTERV] = "reduce_scatterv",
        [WEFT_COLL_ALLTOALL] = "alltoall",
        [WEFT_COLL_ALLTOALLV] = "alltoallv",
        [CALL_SPLIT] = "split",
        [CALL_WIN_CREATE] = "win_create",
        [CALL_RMA_CREATE] = "rma_create",
        [CALL_SEND] = "send",
        [CALL_RECV] = "recv",
        [CALL_PUT] = "put",
        [CALL_PUT_VALUE] = "put_value",
        [CALL_GET] = "get",
        [CALL_SIGNAL_ADD] = "signal_add",
        [CALL_FETCH_ADD] = "fetch_add",
        [CALL_COMPARE_SWAP] = "compare_swap",
        [CALL_SIGNAL_WAIT] = "signal_wait",
        [CALL_COUNTER_WAIT] = "counter_wait",
        [CALL_FLUSH] = "flush",
        [CALL_GIN_OPEN] = "gin_open",
    };
    return names[kind];
}

static bool call_reduces(int kind)
{
    return kind == WEFT_COLL_REDUCE || kind == WEFT_COLL_ALLREDUCE ||
           kind == WEFT_COLL_REDUCE_SCATTER || kind == WEFT_COLL_REDUCE_SCATTERV;
}

label_t label_of(const char *format, ...)
{
    label_t label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof(label.text), format, arguments);
    va_end(arguments);
    return label;
}

label_t call_label(const call_t *call)
{
    if (call->kind == CALL_SEND)
        return label_of("send to rank %d with tag %d", call->peer, call->tag);
    if (call->kind == CALL_SIGNAL_WAIT || call->kind == CALL_COUNTER_WAIT)
        return label_of("%s for number %d to reach %" PRIu64, call_name(call->kind), call->tag,
                        call->count);
    if (call->kind >= CALL_FLUSH)
        return label_of("%s", call_name(call->kind));
    if (call->kind >= CALL_PUT)
        return label_of("%s %s rank %d", call_name(call->kind),
                        call->kind == CALL_GET ? "from" : "to", call->peer);
    if (call->kind != CALL_RECV)
        return label_of("%s #%" PRIu64, call_name(call->kind), call->sequence);
    if (call->peer == WEFT_ANY_RANK)
        return label_of("recv from any rank with tag %d", call->tag);
    return label_of("recv from rank %d with tag %d", call->peer, call->tag);
}

static label_t count_argument(const call_t *call)
{
    switch (call->kind) {
    case WEFT_COLL_GATHERV:
    case WEFT_COLL_SCATTERV:
    case WEFT_COLL_ALLTOALLV:
        return (label_t){""};
    case WEFT_COLL_ALLGATHERV:
    case WEFT_COLL_REDUCE_SCATTERV:
        return label_of("counts up to %" PRIu64 ", ", call->count);
    default:
        return label_of("count %" PRIu64 ", ", call->count);
    }
}

label_t call_arguments(const call_t *call)
{
    if (call->kind == WEFT_COLL_BARRIER || call->kind >= CALL_SPLIT)
        return label_of("%s()", call_name(call->kind));
    label_t op = {""}, root = {""};
    if (call_reduces(call->kind))
        op = label_of(", %s", weft_op_name(call->op));
    if (call->peer >= 0)
        root = label_of(", root %d", call->peer);
    return label_of("%s(%s%s%s%s%s)", call_name(call->kind), count_argument(call).text,
                    weft_type_name(call->type), op.text, root.text,
                    call->on_device ? ", in GPU memory" : "");
}
