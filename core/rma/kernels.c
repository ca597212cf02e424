/* Makes all that weft/gin.h reads and writes reachable from a device. */
#include "memory/shared.h"
#include "rma.h"

static const weft_device_t *device_of(const weft_comm_t *comm)
{
    return gpu_device(comm->one_sided->gin_gpu);
}

weft_status_t kernels_admit_window(weft_win_t *win)
{
    const weft_device_t *device = device_of(win->comm);
    size_t bytes = (size_t)win->comm->group.ranks * sizeof(*win->bytes);
    void *copy;
    if (!device)
        return WEFT_OK;
    weft_status_t status = WEFT_OK;
    if (!win->pinned_bytes && !(status = device->calls->allocate(device, bytes, true, &copy)))
        win->pinned_bytes = copy;
    if (win->pinned_bytes)
        memcpy(win->pinned_bytes, win->bytes, bytes);
    return status;
}

void kernels_forget_window(weft_win_t *win)
{
    if (win->pinned_bytes)
        device_discard(&win->comm->context->job.view, device_of(win->comm), win->pinned_bytes,
                       true);
    win->pinned_bytes = NULL;
}

static weft_status_t pin_block(const weft_comm_t *comm, void *block, void **there)
{
    const weft_device_t *device = device_of(comm);
    weft_allocation_t allocation = {sizeof(allocation)};
    allocation_find(&comm->context->job.view, block, 1, &allocation);
    return device->calls->pin(device, block, allocation.bytes, there);
}

/* Where a member of the block that starts with `first` is for kernels. */
#define THERE(first, member) \
    ((void *)((char *)view->first + ((char *)host->member - (char *)host->first)))

weft_status_t kernels_admit(weft_rma_t *rma, gpu_t *gpu)
{
    weft_comm_t *comm = rma->comm;
    const weft_gin_t *host = &rma->view;
    weft_gin_t *view = &rma->kernel_view;
    comm->one_sided->gin_gpu = gpu;
    weft_status_t status = kernels_admit_window(&rma->signals);
    for (uint32_t slot = 1; slot < comm->one_sided->slot_count && status == WEFT_OK; slot++)
        if (win_at(comm->one_sided, slot))
            status = kernels_admit_window(win_at(comm->one_sided, slot));
    void *signals = NULL, *rings = NULL;
    if (status == WEFT_OK && (status = pin_block(comm, host->signals, &signals)) == WEFT_OK)
        status = pin_block(comm, host->rings, &rings);
    *view = *host;
    view->signals = signals;
    view->rings = rings;
    if (status != WEFT_OK)
        return status;
    view->signal_counts = rma->signals.pinned_bytes;
    view->state = THERE(signals, state);
    view->signal_baselines = THERE(signals, signal_baselines);
    view->counters = THERE(signals, counters);
    view->counter_baselines = THERE(signals, counter_baselines);
    view->tickets = THERE(rings, tickets);
    view->descriptors = THERE(rings, descriptors);
    gpu_prepare(comm, gpu);
    hold_begin();
    hold_await(NULL);
    return WEFT_OK;
}

void kernels_release_block(const weft_rma_t *rma, context_t *context, void *block,
                           const void *there)
{
    if (there)
        device_discard_pin(context, device_of(rma->comm), block);
    else if (block)
        arena_release(context, block);
}
