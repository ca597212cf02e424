/* Numbers a communicator's collectives, and runs them one at a time. */
#include "collective.h"

#include "base/error.h"
#include "base/hash.h"
#include "comm/upcalls.h"
#include "comm/verdict.h"
#include "device/hooks.h"
#include "transfer/transfer.h"

#include <stdlib.h>

_Static_assert(sizeof(transfer_t) <= sizeof(((weft_coll_message_t *)0)->core),
               "a collective's message has room for its transfer");

/* ---- Services ---- */

static void blame_plugin(weft_comm_t *comm, weft_status_t status, const char *why)
{
    comm->halted = true;
    verdict_raise(comm, status, "collective plugin %s failed in %s on %s: %s",
                  comm->running->plugin->info.name,
                  call_label(&comm_current_collective(comm)->call).text,
                  rank_label(comm, comm->group.rank).text, why);
}

static transfer_t *transfer_of(weft_comm_t *comm, weft_coll_message_t *message)
{
    message->done = false;
    if (UNLIKELY((unsigned)message->peer >= (unsigned)comm->group.ranks)) {
        blame_plugin(comm, WEFT_ERR_PLUGIN, "it addressed a rank that does not exist");
        return NULL;
    }
    transfer_t *transfer = (transfer_t *)message->core;
    transfer->request = comm_current_collective(comm);
    const call_t *call = &transfer->request->call;
    transfer->peer = peer_get(comm, message->peer);
    transfer->message = message;
    transfer->header = (header_t){match_collective(call->sequence, message->tag), call->signature};
    comm->coll_transfers++;
    return transfer->peer ? transfer : NULL;
}

static void send_message(const weft_group_t *group, weft_coll_message_t *message)
{
    transfer_t *transfer = transfer_of(comm_of(group), message);
    if (transfer)
        transfer_send(transfer, message->buffer, message->bytes, message->memory);
}

static void receive_message(const weft_group_t *group, weft_coll_message_t *message)
{
    transfer_t *transfer = transfer_of(comm_of(group), message);
    if (transfer)
        transfer_receive(comm_of(group), transfer, message->buffer, message->bytes,
                         message->memory);
}

static void signature_mismatch(const weft_group_t *group, int peer)
{
    weft_comm_t *comm = comm_of(group);
    inquiry_suspect_mismatch(comm, peer, comm->completed + 1);
}

const weft_coll_host_t collective_host = {sizeof(weft_coll_host_t), send_message, receive_message,
                                          signature_mismatch, verdict_of_lengths};

/* ---- The queue ---- */

static void release_arrays(weft_comm_t *comm, size_t *arrays)
{
    if (!arrays)
        return;
    free(comm->spare_arrays);
    comm->spare_arrays = arrays;
}

static PER_CALL void dequeue(weft_comm_t *comm, weft_request_t *request)
{
    release_arrays(comm, request->arrays);
    list_remove(&request->in_collectives);
    if (list_empty(&comm->collectives))
        list_remove(&comm->in_busy);
    comm->running = NULL;
}

static PER_CALL weft_status_t start(weft_comm_t *comm, weft_request_t *request,
                                    const selection_t *selection)
{
    history_entry_t *entry = history_at(&comm->history, request->history_index);
    if (entry) {
        entry->plugin = selection->choice.plugin_name;
        entry->algorithm = selection->choice.algorithm_name;
    }
    coll_t *coll = comm->running = selection->coll;
    return coll->plugin->coll.start(coll->state, &request->arguments, &selection->choice);
}

/* Takes what `start` or `progress` returned. Says whether the call has ended. */
static PER_CALL bool settle(weft_comm_t *comm, weft_request_t *request, weft_status_t status)
{
    if (status == WEFT_PENDING || UNLIKELY(comm->halted))
        return false;
    if (UNLIKELY(status != WEFT_OK || comm->coll_transfers)) {
        blame_plugin(comm, status < 0 ? status : WEFT_ERR_PLUGIN,
                     status < 0 ? error_text() : "it ended the call with messages pending");
        return false;
    }
    comm->completed++;
    dequeue(comm, request);
    request_end(request, WEFT_OK);
    return true;
}

bool collectives_advance(weft_comm_t *comm)
{
    bool moved = false;
    for (weft_request_t *request;
         !comm->halted && (request = comm_current_collective(comm)) && !request->start;) {
        const coll_t *coll = comm->running;
        weft_status_t status = coll ? coll->plugin->coll.progress(coll->state, &moved)
                                    : start(comm, request, chooser_select(comm, &request->shape));
        if (!settle(comm, request, status))
            break;
        moved = true;
    }
    return moved;
}

void collectives_cancel(weft_comm_t *comm)
{
    for (int i = 0; i < comm->coll_count; i++)
        if (comm->colls[i].usable)
            comm->colls[i].plugin->coll.cancel(comm->colls[i].state);
    LIST_EACH (node, &comm->collectives)
        dequeue(comm, LIST_OWNER(node, weft_request_t, in_collectives));
}

/* ---- A new call ---- */

/* Chained over all calls so far, so that a difference that moved no data shows in the next call
 * that does. */
static PER_CALL uint64_t signature_of(const weft_comm_t *comm, const weft_coll_shape_t *shape,
                                      const invocation_t *call)
{
    uint64_t signature = hash_add(hash_add(comm->signature, shape_key(shape)), shape->count);
    const size_t *counts = call->collective == WEFT_COLL_ALLGATHERV        ? call->recv.counts
                           : call->collective == WEFT_COLL_REDUCE_SCATTERV ? call->send.counts
                                                                           : NULL;
    if (UNLIKELY(call->on_behalf_of))
        return hash_add(signature, call->on_behalf_of);
    for (int rank = 0; counts && rank < comm->group.ranks; rank++)
        signature = hash_add(signature, counts[rank]);
    return signature;
}

static PER_CALL void fill_arguments(weft_request_t *request, const invocation_t *call,
                                    const gpu_t *gpu)
{
    request->arguments = (weft_coll_call_t){
        .size = sizeof(weft_coll_call_t),
        .shape = &request->shape,
        .sequence = request->call.sequence,
        .signature = request->call.signature,
        .send = call->send.buffer,
        .recv = (void *)call->recv.buffer,
        .send_counts = call->send.counts,
        .send_offsets = call->send.offsets,
        .recv_counts = call->recv.counts,
        .recv_offsets = call->recv.offsets,
        .own_count = call->collective == WEFT_COLL_SCATTERV ? call->recv.count : call->send.count,
        .in_place = call->in_place,
        .memory = gpu_memory(gpu),
        .device = gpu_device(gpu),
    };
}

static PER_CALL weft_status_t locate_buffers(context_t *context, const invocation_t *call,
                                             const weft_opts_t *options, gpu_t **gpu)
{
    const char *name = call_name(call->collective);
    const side_t *send = &call->send, *recv = &call->recv;
    gpu_t *other;
    weft_status_t status;
    if ((status = buffer_locate(context, name, options, send->buffer, send->extent, gpu)) ||
        (status = buffer_locate(context, name, options, recv->buffer, recv->extent, &other)))
        return status;
    if (!send->extent)
        *gpu = other;
    if (recv->extent && *gpu != other)
        return error_set(
            WEFT_ERR_INVALID,
            "%s was given one buffer on a GPU and one elsewhere; put both in the same memory",
            name);
    return WEFT_OK;
}

/* In these a rank may have no buffers, and so no way to tell where the others have theirs. */
static bool may_be_idle(weft_collective_t collective)
{
    return collective == WEFT_COLL_GATHERV || collective == WEFT_COLL_SCATTERV ||
           collective == WEFT_COLL_ALLTOALLV;
}

static weft_status_t refuse_shape(const call_t *record, bool device)
{
    return error_set(WEFT_ERR_UNSUPPORTED,
                     "no collective plugin in use can do %s on this communicator; %s",
                     call_arguments(record).text,
                     device ? "all its ranks need a device plugin, and gpu in WEFT_COLL"
                            : "add p2p to WEFT_COLL");
}

/* The queue of collectives starts it. */
static void take_turn(weft_request_t *request)
{
    (void)request;
}

/* Takes `*arrays` if it gets as far as making a request. */
static PER_CALL weft_status_t submit(weft_comm_t *comm, const invocation_t *call,
                                     weft_opts_t *options, size_t **arrays)
{
    gpu_t *gpu = NULL;
    weft_status_t status = UNLIKELY(comm->context->job.devices.count)
                               ? locate_buffers(comm->context, call, options, &gpu)
                               : WEFT_OK;
    gpu_t *stream_gpu = gpu;
    if (UNLIKELY(status ||
                 (options->stream && (status = stream_admit(comm, call_name(call->collective),
                                                            options, &stream_gpu)))))
        return status;
    bool any_memory = UNLIKELY(comm->takes_device) && may_be_idle(call->collective);
    weft_coll_shape_t shape = {sizeof(shape), call->collective,    call->type,  call->op,
                               call->root,    call->element_bytes, call->count, gpu || any_memory};
    call_t record = {.sequence = comm->called + 1,
                     .signature = signature_of(comm, &shape, call),
                     .count = call->count,
                     .peer = call->root,
                     .kind = call->on_behalf_of ? call->on_behalf_of : (uint8_t)call->collective,
                     .type = (uint8_t)call->type,
                     .op = (uint8_t)call->op,
                     .on_device = gpu && !any_memory};
    const selection_t *selection = NULL;
    if (!comm->verdict.status && !comm->closing && !(selection = chooser_select(comm, &shape)))
        return refuse_shape(&record, shape.device);
    weft_request_t storage, *request = &storage;
    status = request_begin(comm, &record, options, &request);
    if (status != WEFT_OK)
        return status;
    comm->called = record.sequence;
    comm->signature = record.signature;
    request->shape = shape;
    request->arrays = *arrays;
    *arrays = NULL;
    fill_arguments(request, call, gpu);

    bool first = list_empty(&comm->collectives);
    list_append(&comm->collectives, &request->in_collectives);
    if (first)
        list_append(&comm->context->busy, &comm->in_busy);
    if (UNLIKELY(options->stream))
        stream_attach(request, options, stream_gpu, take_turn);
    else if (first && selection && !comm->halted)
        settle(comm, request, start(comm, request, selection));
    return request_finish(request, options);
}

static PER_CALL bool is_uneven(const invocation_t *call)
{
    return call->send.layout == LAYOUT_UNEVEN || call->recv.layout == LAYOUT_UNEVEN;
}

static PER_CALL weft_status_t run(weft_comm_t *comm, invocation_t *call, bool uneven,
                                  const weft_opts_t *opts)
{
    size_t *arrays = NULL;
    weft_opts_t options;
    weft_status_t status = options_read(comm->context, call_name(call->collective), opts, &options);
    if (status != WEFT_OK)
        return status;
    if (uneven) {
        arrays = comm->spare_arrays ? comm->spare_arrays
                                    : malloc(4 * (size_t)comm->group.ranks * sizeof(size_t));
        comm->spare_arrays = NULL;
        status = arrays ? WEFT_OK : WEFT_ERR_NO_MEMORY;
    }
    if (status == WEFT_OK)
        status = arguments_check(&comm->group, call, uneven ? arrays : NULL);
    if (status == WEFT_OK) {
        status = submit(comm, call, &options, &arrays);
    } else if (status == WEFT_ERR_NO_MEMORY) {
        verdict_no_memory(comm);
        status = verdict_report(comm, call_name(call->collective));
    }
    release_arrays(comm, arrays);
    return status;
}

weft_status_t collective_run(weft_comm_t *comm, invocation_t *call, const weft_opts_t *opts)
{
    return run(comm, call, is_uneven(call), opts);
}

PER_CALL weft_status_t collective_call(weft_comm_t *comm, invocation_t *call,
                                       const weft_opts_t *opts)
{
    bool uneven = is_uneven(call); /* here, where the compiler still knows it */
    weft_status_t status = comm_enter(comm, call_name(call->collective));
    return status ? status : comm_exit(comm, run(comm, call, uneven, opts));
}
