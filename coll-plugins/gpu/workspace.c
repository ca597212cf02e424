/* Copies and reductions go into the queue, and a lane lets them finish before its next message. */
#include "workspace.h"

#include <stdlib.h>

#define LEAST_AREA_BYTES ((size_t)2 << 20)

typedef struct fence {
    bool unmarked; /* work has been queued since */
    uint64_t mark;
} fence_t;

struct workspace {
    engine_t engine; /* first, so that its calls find the rest */
    workspace_t *next;
    const weft_host_t *host;
    const weft_job_t *job;
    const weft_device_t *device;
    void *queue;
    gpu_kernels_t kernels;
    bool has_kernels;
    fence_t fences[PLAN_LANES];
    area_t scratch[PLAN_LANES];
    area_t partials;  /* of a reduction with too many inputs for one launch */
    area_t envelopes; /* pinned */
};

static fence_t *fence_of(workspace_t *workspace, const lane_t *lane)
{
    return &workspace->fences[lane - lane->executor->lanes];
}

static void discard(const workspace_t *workspace, area_t *area)
{
    if (area->base)
        workspace->host->device->discard(workspace->job, workspace->device, area->base,
                                         area == &workspace->envelopes);
    *area = (area_t){0};
}

/* In powers of two, since the old area cannot be freed while a stream is held. */
static weft_status_t reserve(workspace_t *workspace, area_t *area, size_t bytes)
{
    if (bytes <= area->bytes)
        return WEFT_OK;
    size_t rounded = LEAST_AREA_BYTES;
    while (rounded < bytes)
        rounded *= 2;
    discard(workspace, area);
    void *base;
    weft_status_t status = workspace->device->calls->allocate(workspace->device, rounded,
                                                              area == &workspace->envelopes, &base);
    if (status == WEFT_OK)
        *area = (area_t){base, rounded};
    return status;
}

/* The processor writes and checks the lengths in envelopes, so their scratch is in host memory. */
static bool swaps_envelopes(const lane_t *lane)
{
    return lane->executor->schedule.has_prologue && lane->segment == 0;
}

static bool is_on_host(const lane_t *lane, plan_span_t span)
{
    return span.space >= PLAN_SCRATCH && swaps_envelopes(lane);
}

static weft_status_t find_scratch(const engine_t *engine, const lane_t *lane, size_t bytes,
                                  void **base)
{
    workspace_t *workspace = (workspace_t *)engine;
    area_t *area = swaps_envelopes(lane) ? &workspace->envelopes
                                         : &workspace->scratch[lane - lane->executor->lanes];
    weft_status_t status = reserve(workspace, area, bytes);
    *base = area->base;
    return status;
}

/* ---- Steps; WEFT_PENDING if the lane cannot get past one yet ---- */

static weft_status_t settle(workspace_t *workspace, lane_t *lane)
{
    const weft_device_vtable_t *calls = workspace->device->calls;
    fence_t *fence = fence_of(workspace, lane);
    weft_status_t status = fence->unmarked ? calls->mark(workspace->queue, &fence->mark) : WEFT_OK;
    fence->unmarked = false;
    if (status == WEFT_OK && fence->mark &&
        (status = calls->reached(workspace->queue, fence->mark)) == WEFT_OK)
        fence->mark = 0;
    lane->awaits_engine = status == WEFT_PENDING;
    return status;
}

static bool is_ready(const engine_t *engine, const lane_t *lane)
{
    workspace_t *workspace = (workspace_t *)engine;
    return workspace->device->calls->reached(workspace->queue, fence_of(workspace, lane)->mark) !=
           WEFT_PENDING;
}

/* Overwrites some of the task's inputs. */
static weft_status_t reduce(workspace_t *workspace, const lane_t *lane, reduce_task_t task)
{
    weft_status_t status = workspace_load_kernels(workspace);
    fence_of(workspace, lane)->unmarked = true;
    if (status == WEFT_OK && task.input_count > GPU_MAX_INPUTS)
        status = reserve(workspace, &workspace->partials,
                         task.count * reduce_accumulator_bytes(task.type, task.op));
    while (status == WEFT_OK && task.input_count > GPU_MAX_INPUTS) {
        reduce_task_t first = {
            task.type,  task.op, workspace->partials.base, true, task.inputs, GPU_MAX_INPUTS,
            task.count, 1};
        status = gpu_reduce(&workspace->kernels, workspace->queue, &first);
        task.inputs += GPU_MAX_INPUTS - 1;
        task.input_count -= GPU_MAX_INPUTS - 1;
        *(reduce_input_t *)task.inputs = (reduce_input_t){first.out, true};
    }
    return status ? status : gpu_reduce(&workspace->kernels, workspace->queue, &task);
}

static weft_status_t reduce_arrivals(workspace_t *workspace, lane_t *lane)
{
    if (!lane_transfers_done(lane))
        return WEFT_PENDING;
    const transfer_t *transfers = lane->transfers.base;
    weft_status_t status = WEFT_OK;
    for (const transfer_t *at = transfers; at < transfers + lane->posted && !status; at++) {
        reduce_input_t inputs[2];
        if (at->step->action == PLAN_RECV_REDUCE)
            status = reduce(
                workspace, lane,
                lane_arrival(lane, at->step, 0, at->message.buffer, at->message.bytes, inputs));
    }
    lane->posted = lane->finished = 0;
    return status;
}

static weft_status_t copy(workspace_t *workspace, lane_t *lane, const plan_step_t *step)
{
    void *to = lane_address(lane, step->to);
    const void *from = lane_address(lane, step->from);
    size_t bytes = lane_bytes_of(lane, step->from);
    if (!is_on_host(lane, step->to) || !is_on_host(lane, step->from)) {
        fence_of(workspace, lane)->unmarked = true;
        return workspace->device->calls->copy(workspace->queue, to, from, bytes);
    }
    weft_status_t status = settle(workspace, lane);
    if (status == WEFT_OK)
        memcpy(to, from, bytes);
    return status;
}

static weft_status_t post(workspace_t *workspace, lane_t *lane, const plan_step_t *step)
{
    bool on_host = is_on_host(lane, step->action == PLAN_RECV ? step->to : step->from);
    weft_status_t status = settle(workspace, lane);
    if (status == WEFT_OK)
        lane_post(lane, step, on_host ? WEFT_MEMORY_HOST : workspace->device->memory, NULL);
    return status;
}

static weft_status_t take_step(workspace_t *workspace, lane_t *lane, const plan_step_t *step)
{
    switch (step->action) {
    case PLAN_WAIT:
        return reduce_arrivals(workspace, lane);
    case PLAN_COPY:
        return copy(workspace, lane, step);
    case PLAN_REDUCE:
        return reduce(workspace, lane, lane_reduction(lane, step));
    case PLAN_WRITE_LENGTH:
        memcpy(lane_address(lane, step->to), &step->length, sizeof step->length);
        return WEFT_OK;
    case PLAN_CHECK_LENGTH:
        return lane_lengths_agree(lane, step) ? WEFT_OK : WEFT_PENDING;
    default:
        return post(workspace, lane, step);
    }
}

static weft_status_t run(const engine_t *engine, lane_t *lane)
{
    workspace_t *workspace = (workspace_t *)engine;
    for (; lane->next_step < lane->plan->step_count; lane->next_step++) {
        weft_status_t status = take_step(workspace, lane, &lane->plan->steps[lane->next_step]);
        if (status != WEFT_OK)
            return status;
    }
    return settle(workspace, lane);
}

/* ---- Its life ---- */

weft_status_t workspace_get(workspace_t **list, const weft_host_t *host, const weft_job_t *job,
                            const weft_device_t *device, workspace_t **found)
{
    for (*found = *list; *found; *found = (*found)->next)
        if ((*found)->device == device)
            return WEFT_OK;
    workspace_t *workspace = malloc(sizeof *workspace);
    if (!workspace)
        return host->fail(WEFT_ERR_NO_MEMORY, "out of memory");
    *workspace = (workspace_t){{find_scratch, run, is_ready}, *list, host, job, device};
    weft_status_t status = device->calls->queue_open(device, &workspace->queue);
    if (status == WEFT_OK)
        *list = *found = workspace;
    else
        free(workspace);
    return status;
}

const engine_t *workspace_engine(const workspace_t *workspace)
{
    return &workspace->engine;
}

weft_status_t workspace_load_kernels(workspace_t *workspace)
{
    weft_status_t status =
        workspace->has_kernels ? WEFT_OK : gpu_kernels_load(&workspace->kernels, workspace->device);
    workspace->has_kernels = status == WEFT_OK;
    return status;
}

void workspaces_drain(const workspace_t *list)
{
    for (; list; list = list->next)
        list->host->device->drain(list->job, list->device, list->queue);
}

void workspaces_free(workspace_t *list)
{
    for (workspace_t *next; list; list = next) {
        next = list->next;
        list->device->calls->queue_close(list->queue);
        for (int lane = 0; lane < PLAN_LANES; lane++)
            discard(list, &list->scratch[lane]);
        discard(list, &list->partials);
        discard(list, &list->envelopes);
        free(list);
    }
}
