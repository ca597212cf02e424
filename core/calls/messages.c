/* weft_send and weft_recv. */
#include "base/error.h"
#include "device/hooks.h"
#include "transfer/transfer.h"

static inline weft_status_t check(const weft_comm_t *comm, const call_t *call, const void *buffer)
{
    const char *name = call_name(call->kind);
    bool from_any = call->kind == CALL_RECV && call->peer == WEFT_ANY_RANK;
    if (UNLIKELY((unsigned)call->peer >= (unsigned)comm->group.ranks && !from_any))
        return error_set(WEFT_ERR_INVALID,
                         "%s was given peer %d, but the communicator's ranks are 0 to %d", name,
                         call->peer, comm->group.ranks - 1);
    if (UNLIKELY(call->tag < 0))
        return error_set(WEFT_ERR_INVALID, "%s was given tag %d, but tags start at 0", name,
                         call->tag);
    if (UNLIKELY(call->count > PTRDIFF_MAX))
        return error_set(WEFT_ERR_INVALID, "%s was given %zu bytes, which overflows an address",
                         name, (size_t)call->count);
    if (UNLIKELY(!buffer && call->count))
        return error_set(WEFT_ERR_INVALID, "%s was given a NULL buffer for %zu bytes", name,
                         (size_t)call->count);
    return WEFT_OK;
}

static inline void start(weft_request_t *request, void *buffer, weft_memory_t memory)
{
    if (request->call.kind == CALL_SEND)
        transfer_send(&request->transfer, buffer, request->call.count, memory);
    else
        transfer_receive(request->comm, &request->transfer, buffer, request->call.count, memory);
}

static void start_in_turn(weft_request_t *request)
{
    start(request, request->transfer.op.buffer, request->transfer.op.memory);
}

/* Once for each direction, so that the tests of `kind` fold away. */
static PER_CALL weft_status_t exchange(weft_comm_t *comm, const call_t *call, void *buffer,
                                       size_t *received, const weft_opts_t *opts)
{
    weft_opts_t options;
    weft_request_t storage, *request = &storage;
    context_t *context = comm->context;
    const char *name = call_name(call->kind);
    gpu_t *gpu;
    weft_status_t status;
    if ((status = options_read(context, name, opts, &options)) ||
        (status = check(comm, call, buffer)) ||
        (status = buffer_locate(context, name, &options, buffer, call->count, &gpu)))
        return status;
    weft_memory_t memory = gpu_memory(gpu);
    if (UNLIKELY(options.stream) && (status = stream_admit(comm, name, &options, &gpu)))
        return status;
    peer_t *peer = call->peer == WEFT_ANY_RANK ? NULL : peer_get(comm, call->peer);
    status = request_begin(comm, call, &options, &request);
    if (status != WEFT_OK)
        return status;

    transfer_t *transfer = &request->transfer;
    transfer->peer = peer;
    transfer->request = request;
    transfer->message = NULL;
    transfer->header = (header_t){.match = (uint64_t)call->tag};
    request->received = received;
    request->source = options.source;
    if (UNLIKELY(options.stream || !list_empty(&context->devices.waiting))) {
        transfer_prepare(transfer, buffer, call->count, memory);
        stream_attach(request, &options, gpu, start_in_turn);
    } else {
        start(request, buffer, memory);
    }
    return request_finish(request, &options);
}

weft_status_t weft_send(weft_comm_t *comm, const void *buf, size_t bytes, int peer, int tag,
                        const weft_opts_t *opts)
{
    call_t call = {.kind = CALL_SEND, .type = WEFT_UINT8, .count = bytes, .peer = peer, .tag = tag};
    weft_status_t status = comm_enter(comm, "send");
    return status ? status : comm_exit(comm, exchange(comm, &call, (void *)buf, NULL, opts));
}

weft_status_t weft_recv(weft_comm_t *comm, void *buf, size_t capacity, int peer, int tag,
                        size_t *received, const weft_opts_t *opts)
{
    call_t call = {
        .kind = CALL_RECV, .type = WEFT_UINT8, .count = capacity, .peer = peer, .tag = tag};
    weft_status_t status = comm_enter(comm, "recv");
    return status ? status : comm_exit(comm, exchange(comm, &call, buf, received, opts));
}
