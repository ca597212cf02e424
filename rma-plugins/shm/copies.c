#include "copies.h"

#include <stdlib.h>

weft_status_t copies_open(const weft_host_t *host, const weft_job_t *job,
                          const weft_device_t *device, copies_t **opened)
{
    copies_t *copies = malloc(sizeof(*copies));
    if (!copies)
        return host->fail(WEFT_ERR_NO_MEMORY, "out of memory");
    *copies = (copies_t){host, job, device};
    weft_status_t status = device->calls->queue_open(device, &copies->queue);
    if (status == WEFT_OK)
        *opened = copies;
    else
        free(copies);
    return status;
}

void copies_close(copies_t *copies)
{
    if (copies)
        copies->device->calls->queue_close(copies->queue);
    free(copies);
}

static void enter(copies_t *copies, weft_rma_op_t *op, uint64_t mark)
{
    op->scratch[0] = mark;
    copies->ops[copies->entered++ % WEFT_RMA_DEPTH] = op;
}

weft_status_t copies_start(copies_t *copies, weft_rma_op_t *op, void *remote)
{
    const weft_device_vtable_t *calls = copies->device->calls;
    bool puts = op->action == WEFT_RMA_PUT;
    uint64_t mark;
    weft_status_t status =
        calls->copy(copies->queue, puts ? remote : op->local, puts ? op->local : remote, op->bytes);
    if (status == WEFT_OK && (status = calls->mark(copies->queue, &mark)) == WEFT_OK)
        enter(copies, op, mark);
    return status;
}

bool copies_put_behind(copies_t *copies, weft_rma_op_t *op)
{
    bool waits = copies && copies->taken != copies->entered;
    if (waits)
        enter(copies, op, 0);
    return waits;
}

weft_status_t copies_take(copies_t *copies, weft_rma_op_t **op)
{
    *op = NULL;
    if (copies->taken == copies->entered)
        return WEFT_OK;
    weft_rma_op_t *oldest = copies->ops[copies->taken % WEFT_RMA_DEPTH];
    weft_status_t status = copies->device->calls->reached(copies->queue, oldest->scratch[0]);
    if (status == WEFT_OK) {
        copies->taken++;
        *op = oldest;
    }
    return status == WEFT_PENDING ? WEFT_OK : status;
}

void copies_drain(const copies_t *copies)
{
    if (copies->taken != copies->entered)
        copies->host->device->drain(copies->job, copies->device, copies->queue);
}
