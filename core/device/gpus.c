/* The devices that a rank uses, and their part in a pass, a sleep and the timers. */
#include "device.h"
#include "job/registration.h"

#include <stdlib.h>

#define SWEEP_SECONDS 0.1

weft_status_t devices_describe(const context_t *context, const void *address,
                               weft_allocation_t *found)
{
    const plugin_list_t *plugins = &context->job.devices;
    weft_status_t status = WEFT_OK;
    *found = (weft_allocation_t){sizeof(*found)};
    for (int i = 0; i < plugins->count && !found->device && status == WEFT_OK; i++)
        status = plugins->at[i]->device.describe(plugins->at[i]->state, address, found);
    return status;
}

void device_blame(weft_comm_t *comm, weft_status_t status)
{
    verdict_raise(comm, status, "the GPU of %s failed: %s", rank_label(comm, comm->group.rank).text,
                  error_text());
}

static void gpu_free(context_t *context, gpu_t *gpu)
{
    const weft_device_t *device = gpu->device;
    for (way_t way = 0; way < WAYS; way++)
        if (gpu->queues[way])
            device->calls->queue_close(gpu->queues[way]);
    if (gpu->staging.base) {
        job_forget_allocation(&context->job, gpu->staging.id);
        device->calls->release(device, gpu->staging.base, true);
    }
    gates_free(gpu);
    free(gpu);
}

weft_status_t gpu_get(context_t *context, const weft_device_t *device, gpu_t **found)
{
    devices_t *devices = &context->devices;
    gpu_t *newest = devices->gpus;
    for (*found = newest; *found; *found = (*found)->next)
        if ((*found)->device == device)
            return WEFT_OK;
    if (newest && newest->number + 1 == MAX_GPUS)
        return error_note(WEFT_ERR_UNSUPPORTED, "a job may use %d GPUs or contexts in one process",
                          MAX_GPUS);
    gpu_t *gpu = malloc(sizeof(*gpu));
    if (!gpu)
        return error_note(WEFT_ERR_NO_MEMORY, "out of memory");
    uint32_t all_slots = (1U << SLOTS_EACH_WAY) - 1;
    *gpu = (gpu_t){device,
                   newest,
                   newest ? newest->number + 1 : 0,
                   .staging = {sizeof(gpu->staging), ++context->allocation_count, NULL,
                               (2 * SLOTS_EACH_WAY + 1) * SLOT_BYTES, WEFT_MEMORY_HOST},
                   .free_slots = {all_slots, all_slots},
                   .free_bounce_slots = all_slots};
    weft_status_t status = WEFT_OK;
    for (way_t way = 0; way < WAYS && status == WEFT_OK; way++)
        status = device->calls->queue_open(device, &gpu->queues[way]);
    if (status == WEFT_OK)
        status = device->calls->allocate(device, gpu->staging.bytes, true, &gpu->staging.base);
    if (status != WEFT_OK) {
        gpu_free(context, gpu);
        return status;
    }
    if (!newest)
        devices->home = device;
    devices->active = true;
    devices->gpus = *found = gpu;
    return WEFT_OK;
}

weft_status_t gpu_at(context_t *context, const void *address, gpu_t **gpu)
{
    weft_allocation_t found;
    weft_status_t status = devices_describe(context, address, &found);
    *gpu = NULL;
    return status == WEFT_OK && found.device ? gpu_get(context, found.device, gpu) : status;
}

void gpu_prepare(weft_comm_t *comm, const gpu_t *gpu)
{
    for (int i = 0; !(comm->prepared >> gpu->number & 1) && i < comm->coll_count; i++)
        if (comm->colls[i].usable && comm->colls[i].plugin->coll.prepare)
            comm->colls[i].plugin->coll.prepare(comm->colls[i].state, gpu->device);
    comm->prepared |= UINT64_C(1) << gpu->number;
}

static const weft_device_t *current_device(const job_t *job, weft_memory_t memory)
{
    for (int i = 0; i < job->devices.count; i++) {
        const plugin_t *plugin = job->devices.at[i];
        const weft_device_t *device = plugin->device.device_current(plugin->state);
        if (device && (memory <= WEFT_MEMORY_HOST || device->memory == memory))
            return device;
    }
    return NULL;
}

weft_status_t gpu_of_thread(context_t *context, const char *call, weft_memory_t memory, gpu_t **gpu)
{
    const job_t *job = &context->job;
    const weft_device_t *device = current_device(job, memory);
    const plugin_t *plugin = job_device_plugin(job, memory);
    if (!device && !plugin)
        return error_set(WEFT_ERR_INVALID,
                         "%s was given a stream, but no GPU is current on this thread; select one "
                         "first, as with cudaSetDevice",
                         call);
    weft_status_t status = device ? WEFT_OK : plugin->device.device_at(plugin->state, 0, &device);
    if (status == WEFT_OK)
        status = gpu_get(context, device, gpu);
    return status ? error_set(WEFT_ERR_UNSUPPORTED, "%s cannot use a GPU: %s", call, error_text())
                  : WEFT_OK;
}

static bool is_possible(const weft_job_t *job)
{
    return context_of(job)->job.devices.count > 0;
}

static const weft_device_t *home(const weft_job_t *job)
{
    const context_t *context = context_of(job);
    const weft_device_t *used = context->devices.home;
    return used ? used : current_device(&context->job, WEFT_MEMORY_AUTO);
}

const weft_device_host_t device_host = {
    sizeof(device_host), is_possible,    home,      registration_make, device_copy,
    device_drain,        device_discard, ipc_share, ipc_map,           ipc_unmap};

void devices_init(context_t *context)
{
    devices_t *devices = &context->devices;
    list_t *lists[] = {&devices->allocations, &devices->gone,      &devices->imports,
                       &devices->disposals,   &devices->disposing, &devices->relays,
                       &devices->waiting,     &devices->withdrawn, &devices->owed};
    for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++)
        list_init(lists[i]);
}

/* They may wait for the program's kernels, and keep the driver from a call's copies. But that call
 * may itself wait for an owner who needs its memory back. */
static void dispose_if_apt(context_t *context)
{
    if ((list_empty(&context->devices.relays) && list_empty(&context->busy)) ||
        disposals_are_overdue(context) || imports_are_awaited(context))
        disposals_start(context);
}

bool devices_advance(context_t *context)
{
    allocations_bury(context);
    allocations_settle(context);
    if (context->devices.stale_bytes)
        dispose_if_apt(context);
    imports_report(context);
    bool moved = streams_advance(context);
    return relays_advance(context) || moved;
}

bool devices_arm(const context_t *context, bool *polls)
{
    *polls |= !list_empty(&context->devices.waiting) || context->devices.disposer_busy;
    return !relays_await_device(context);
}

void devices_tick(context_t *context, double now)
{
    devices_t *devices = &context->devices;
    streams_tick(context);
    if (now - devices->swept_at < SWEEP_SECONDS)
        return;
    devices->swept_at = now;
    allocations_sweep(context);
    imports_expire(context, false);
    dispose_if_apt(context);
}

/* Peers take this rank's end to mean that it has unmapped their memory. */
void devices_leave(context_t *context)
{
    context_lock(context);
    imports_expire(context, true);
    allocations_disown(context);
    for (const gpu_t *gpu = context->devices.gpus; gpu; gpu = gpu->next)
        if (gpu->bounce)
            device_discard(&context->job.view, gpu->device, gpu->bounce, false);
    allocations_await_peers(context, true);
    context_unlock(context);
}

void devices_close(context_t *context)
{
    imports_free(context);
    allocations_free(context);
    disposals_finish(context);
    for (gpu_t *next, *gpu = context->devices.gpus; gpu; gpu = next) {
        next = gpu->next;
        gpu_free(context, gpu);
    }
}
