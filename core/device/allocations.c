/* Which memory is a device's. The program frees and maps such memory unseen, so the driver is asked
 * each time, and what is kept here only gives each allocation an identity for plugins and peers. */
#include "clock.h"
#include "device.h"

#include <search.h>
#include <stdlib.h>

#define SWEEP_BATCH 64
/* How long a call waits for peers to unmap memory. */
#define UNMAP_PATIENCE_SECONDS 1.0

/* Ranges that overlap count as equal. */
static int by_place(const void *left, const void *right)
{
    const weft_allocation_t *a = left, *b = right;
    return ((uintptr_t)a->base >= (uintptr_t)b->base + b->bytes) -
           ((uintptr_t)b->base >= (uintptr_t)a->base + a->bytes);
}

static allocation_t *known_within(const devices_t *devices, const void *base, size_t bytes)
{
    void *node = tfind(&(weft_allocation_t){.base = (void *)base, .bytes = bytes},
                       &devices->allocation_tree, by_place);
    return node ? *(allocation_t **)node : NULL;
}

static void retire(devices_t *devices, allocation_t *allocation)
{
    tdelete(allocation, &devices->allocation_tree, by_place);
    list_remove(&allocation->in_devices);
    list_append(&devices->gone, &allocation->in_devices);
}

static bool is_same(const allocation_t *known, const weft_allocation_t *found)
{
    return known->driver_id == found->id && known->view.device == found->device &&
           known->view.base == found->base && known->view.bytes == found->bytes;
}

allocation_t *allocation_at(context_t *context, const void *address)
{
    devices_t *devices = &context->devices;
    weft_allocation_t found;
    if (devices_describe(context, address, &found) != WEFT_OK || !found.device)
        return NULL;
    allocation_t *known;
    while ((known = known_within(devices, found.base, found.bytes))) {
        if (is_same(known, &found))
            return known;
        retire(devices, known);
    }
    allocation_t *allocation = malloc(sizeof(*allocation));
    if (!allocation)
        return NULL;
    *allocation = (allocation_t){found, found.id, .exported = WEFT_PENDING};
    allocation->view.id = ++context->allocation_count;
    if (!tsearch(allocation, &devices->allocation_tree, by_place)) {
        free(allocation);
        return NULL;
    }
    list_append(&devices->allocations, &allocation->in_devices);
    devices->active = true;
    return allocation;
}

const weft_allocation_t *device_allocation(context_t *context, const void *address)
{
    if (!context->devices.active)
        return NULL;
    for (const gpu_t *gpu = context->devices.gpus; gpu; gpu = gpu->next)
        if (allocation_holds(&gpu->staging, address, 1))
            return &gpu->staging;
    const allocation_t *allocation = allocation_at(context, address);
    return allocation ? &allocation->view : NULL;
}

static void allocation_free(context_t *context, allocation_t *allocation)
{
    if (allocation->discarded)
        disposal_of_memory(context, allocation->view.device, allocation->view.base, false);
    list_remove(&allocation->in_devices);
    free(allocation->sharers);
    free(allocation);
}

void allocations_bury(context_t *context)
{
    LIST_EACH (node, &context->devices.gone) {
        allocation_t *allocation = LIST_OWNER(node, allocation_t, in_devices);
        ipc_withdraw(context, allocation);
        job_forget_allocation(&context->job, allocation->view.id);
        if (allocation->discarded && ipc_may_be_mapped(context, allocation)) {
            list_remove(node);
            list_append(&context->devices.withdrawn, node);
        } else {
            allocation_free(context, allocation);
        }
    }
}

void allocations_settle(context_t *context)
{
    LIST_EACH (node, &context->devices.withdrawn) {
        allocation_t *allocation = LIST_OWNER(node, allocation_t, in_devices);
        if (!ipc_may_be_mapped(context, allocation))
            allocation_free(context, allocation);
    }
}

typedef struct patience {
    const devices_t *devices;
    bool leaving;
    double deadline;
} patience_t;

static bool peers_are_done(void *argument)
{
    const patience_t *patience = argument;
    const devices_t *devices = patience->devices;
    return (list_empty(&devices->withdrawn) && !(patience->leaving && devices->stale_bytes)) ||
           clock_coarse() > patience->deadline;
}

void allocations_await_peers(context_t *context, bool leaving)
{
    patience_t patience = {&context->devices, leaving, clock_coarse() + UNMAP_PATIENCE_SECONDS};
    allocations_bury(context);
    LIST_EACH (node, &context->devices.withdrawn)
        ipc_hurry(context, LIST_OWNER(node, allocation_t, in_devices));
    if (!peers_are_done(&patience))
        context_wait(context, peers_are_done, &patience);
}

static void discard(devices_t *devices, allocation_t *allocation)
{
    allocation->discarded = true;
    retire(devices, allocation);
}

void device_discard(const weft_job_t *job, const weft_device_t *device, void *base, bool pinned)
{
    context_t *context = context_of(job);
    allocation_t *allocation = pinned ? NULL : allocation_at(context, base);
    if (allocation)
        discard(&context->devices, allocation);
    else
        disposal_of_memory(context, device, base, pinned);
}

void allocations_sweep(context_t *context)
{
    devices_t *devices = &context->devices;
    const list_t *last = devices->allocations.previous;
    for (int i = 0; i < SWEEP_BATCH && !list_empty(&devices->allocations); i++) {
        list_t *node = devices->allocations.next;
        allocation_t *allocation = LIST_OWNER(node, allocation_t, in_devices);
        weft_allocation_t found;
        list_remove(node);
        list_append(&devices->allocations, node);
        if (!allocation->owned &&
            devices_describe(context, allocation->view.base, &found) == WEFT_OK &&
            !is_same(allocation, &found))
            retire(devices, allocation);
        if (node == last)
            break;
    }
    allocations_bury(context);
}

void allocations_disown(context_t *context)
{
    LIST_EACH (node, &context->devices.allocations) {
        allocation_t *allocation = LIST_OWNER(node, allocation_t, in_devices);
        if (allocation->owned)
            discard(&context->devices, allocation);
    }
}

void allocations_free(context_t *context)
{
    devices_t *devices = &context->devices;
    LIST_EACH (node, &devices->allocations)
        retire(devices, LIST_OWNER(node, allocation_t, in_devices));
    LIST_EACH (node, &devices->gone) {
        allocation_t *allocation = LIST_OWNER(node, allocation_t, in_devices);
        job_forget_allocation(&context->job, allocation->view.id);
        allocation_free(context, allocation);
    }
    LIST_EACH (node, &devices->withdrawn)
        allocation_free(context, LIST_OWNER(node, allocation_t, in_devices));
}

/* ---- A caller's buffers ---- */

/* How many of `bytes`, from `buffer` on, are mapped without a gap. */
static size_t mapped_bytes(const context_t *context, weft_allocation_t segment, const char *buffer,
                           size_t bytes)
{
    size_t mapped;
    do
        mapped = (size_t)((const char *)segment.base + segment.bytes - buffer);
    while (mapped < bytes && segment.is_virtual &&
           devices_describe(context, buffer + mapped, &segment) == WEFT_OK && segment.is_virtual);
    return mapped;
}

weft_status_t buffer_ask_driver(context_t *context, const char *call, weft_memory_t stated,
                                const void *buffer, size_t bytes, gpu_t **gpu)
{
    weft_allocation_t found;
    weft_status_t status = devices_describe(context, buffer, &found);
    if (status == WEFT_OK && !found.device && stated == WEFT_MEMORY_AUTO)
        return WEFT_OK;
    if (status == WEFT_OK && stated != WEFT_MEMORY_AUTO &&
        (!found.device || found.memory != stated))
        return error_set(WEFT_ERR_INVALID,
                         "%s was told that %p is %s memory, but the driver does not know it as "
                         "such; pass a device's address, or leave the kind of memory out",
                         call, buffer, job_memory_name(stated));
    size_t mapped = status == WEFT_OK ? mapped_bytes(context, found, buffer, bytes) : bytes;
    if (mapped < bytes)
        return error_set(WEFT_ERR_INVALID,
                         "%s was given %zu bytes at %p, but the GPU's allocation ends after %zu",
                         call, bytes, buffer, mapped);
    if (status == WEFT_OK)
        status = gpu_get(context, found.device, gpu);
    return status ? error_set(WEFT_ERR_UNSUPPORTED, "%s cannot use the GPU: %s", call, error_text())
                  : WEFT_OK;
}

/* ---- weft_mem_alloc ---- */

weft_status_t device_allocate(context_t *context, weft_memory_t memory, size_t bytes, void **ptr)
{
    gpu_t *gpu;
    weft_status_t status = gpu_of_thread(context, "mem_alloc", memory, &gpu);
    if (status != WEFT_OK)
        return status;
    const weft_device_t *device = gpu->device;
    void *base;
    status = device->calls->allocate(device, bytes, false, &base);
    bool held_back = false;
    if (status == WEFT_ERR_NO_MEMORY) {
        allocations_await_peers(context, false);
        held_back = !disposals_run(context) || !list_empty(&context->devices.withdrawn);
        status = device->calls->allocate(device, bytes, false, &base);
    }
    if (status != WEFT_OK)
        return error_set(
            status, "mem_alloc could not get %zu bytes on GPU %d: %s%s", bytes, device->index,
            error_text(),
            held_back ? "; freed memory comes back only once no stream or kernel waits for weft, "
                        "here or on a rank that has it mapped"
                      : "");
    allocation_t *allocation = allocation_at(context, base);
    if (!allocation) {
        disposal_of_memory(context, device, base, false);
        return error_set(WEFT_ERR_NO_MEMORY, "mem_alloc ran out of memory");
    }
    allocation->owned = true;
    *ptr = base;
    return WEFT_OK;
}

int device_windows(context_t *context, const void *ptr)
{
    const allocation_t *allocation = known_within(&context->devices, ptr, 1);
    return allocation && allocation->owned && allocation->view.base == ptr ? allocation->windows
                                                                           : -1;
}

void device_release(context_t *context, void *ptr)
{
    discard(&context->devices, known_within(&context->devices, ptr, 1));
    allocations_bury(context);
    disposals_run(context);
}

void device_pin(context_t *context, const void *address, int change)
{
    allocation_t *allocation = known_within(&context->devices, address, 1);
    if (allocation && allocation->owned)
        allocation->windows += change;
}
