/* Device memory between the ranks of a host. Opening a handle takes about a millisecond, so
 * mappings are kept: until their owner says that the memory is gone, which they would otherwise
 * keep in use. */
#include "device.h"

#include <stdlib.h>

#define MAX_IMPORTS 1024 /* but for those in use */

typedef struct import {
    list_t in_devices;
    int peer;
    uint64_t allocation, far_base, bytes;
    const weft_device_t *device;
    char *base; /* NULL if it could not be opened */
    int users;
    bool withdrawn;
} import_t;

void ipc_warn_of_staging(const weft_job_t *job, const char *why)
{
    job_log(job, WEFT_LOG_WARN,
            "some GPU memory goes between the ranks of a host through host memory, which is much "
            "slower: %s",
            why);
}

/* ---- The owner ---- */

static bool note_sharer(allocation_t *allocation, int peer)
{
    for (int i = 0; i < allocation->sharer_count; i++)
        if (allocation->sharers[i] == peer)
            return true;
    int *sharers =
        reallocarray(allocation->sharers, (size_t)allocation->sharer_count + 1, sizeof(*sharers));
    if (sharers)
        (allocation->sharers = sharers)[allocation->sharer_count++] = peer;
    return sharers;
}

static weft_status_t export(const weft_job_t *job, allocation_t *allocation)
{
    const weft_allocation_t *view = &allocation->view;
    if (view->is_virtual || view->is_unpinnable)
        return WEFT_ERR_UNSUPPORTED;
    const weft_device_vtable_t *calls = view->device->calls;
    weft_status_t status = calls->ipc_export
                               ? calls->ipc_export(view, allocation->handle)
                               : error_note(WEFT_ERR_UNSUPPORTED, "the device plugin has no IPC");
    if (status != WEFT_OK)
        job_log(job, WEFT_LOG_INFO, "some GPU memory has no IPC handle: %s", error_text());
    return status;
}

bool ipc_share(const weft_job_t *job, int peer, const void *address, size_t bytes,
               weft_device_ref_t *ref)
{
    allocation_t *allocation = allocation_at(context_of(job), address);
    if (!allocation)
        return false;
    if (allocation->exported == WEFT_PENDING)
        allocation->exported = export(job, allocation);
    const weft_allocation_t *view = &allocation->view;
    if (allocation->exported != WEFT_OK || !allocation_holds(view, address, bytes) ||
        !note_sharer(allocation, peer))
        return false;
    *ref = (weft_device_ref_t){view->id, (uintptr_t)view->base, view->bytes,
                               (uintptr_t)address - (uintptr_t)view->base, view->memory};
    memcpy(ref->handle, allocation->handle, sizeof(ref->handle));
    return true;
}

void ipc_withdraw(context_t *context, const allocation_t *allocation)
{
    notice_t notice;
    notice_begin(&notice, NOTICE_DEVICE_FREED, 0);
    wire_put_u64(&notice.out, allocation->view.id);
    for (int i = 0; i < allocation->sharer_count; i++)
        if (!notices_end_of(context, allocation->sharers[i]))
            notice_send_to(context, allocation->sharers[i], &notice, -1);
}

/* ---- The peer ---- */

/* At once, or else when its last user has finished. */
static void import_drop(context_t *context, import_t *import)
{
    import->withdrawn = true;
    if (import->users)
        return;
    if (import->base)
        device_discard_import(context, import->device, import->base);
    list_remove(&import->in_devices);
    context->devices.import_count--;
    free(import);
}

void on_device_freed(arrival_t *arrival)
{
    uint64_t allocation = wire_get_u64(&arrival->in);
    LIST_EACH (node, &arrival->context->devices.imports) {
        import_t *import = LIST_OWNER(node, import_t, in_devices);
        if (!arrival->in.bad && import->peer == arrival->rank && import->allocation == allocation)
            import_drop(arrival->context, import);
    }
}

void imports_expire(context_t *context, bool all)
{
    LIST_EACH (node, &context->devices.imports) {
        import_t *import = LIST_OWNER(node, import_t, in_devices);
        if (all || notices_end_of(context, import->peer) ||
            (!import->users && context->devices.import_count > MAX_IMPORTS))
            import_drop(context, import);
    }
}

static import_t *import_find(const devices_t *devices, int peer, const weft_device_ref_t *ref,
                             const weft_device_t *device)
{
    for (list_t *node = devices->imports.previous; node != &devices->imports;
         node = node->previous) {
        import_t *import = LIST_OWNER(node, import_t, in_devices);
        if (import->allocation == ref->allocation && import->peer == peer &&
            import->device == device)
            return import;
    }
    return NULL;
}

/* A driver may refuse a handle while it has an older one to the same place open. */
static void close_predecessors(context_t *context, int peer, const weft_device_ref_t *ref)
{
    LIST_EACH (node, &context->devices.imports) {
        import_t *import = LIST_OWNER(node, import_t, in_devices);
        if (import->peer == peer && import->allocation < ref->allocation &&
            import->far_base < ref->base + ref->bytes &&
            ref->base < import->far_base + import->bytes)
            import_drop(context, import);
    }
}

static import_t *import_open(context_t *context, int peer, const weft_device_ref_t *ref,
                             const weft_device_t *device)
{
    import_t *import = malloc(sizeof(*import));
    if (!import)
        return NULL;
    close_predecessors(context, peer, ref);
    void *base = NULL;
    bool may_be_open = disposals_have_import(context);
    weft_status_t status = device->calls->ipc_open(device, ref->handle, &base);
    if (status != WEFT_OK && may_be_open) { /* so the next message tries again */
        disposals_start(context);
        free(import);
        return NULL;
    }
    if (status != WEFT_OK)
        ipc_warn_of_staging(&context->job.view, error_text());
    *import = (import_t){.peer = peer,
                         .allocation = ref->allocation,
                         .far_base = ref->base,
                         .bytes = ref->bytes,
                         .device = device,
                         .base = status == WEFT_OK ? base : NULL};
    list_init(&import->in_devices);
    context->devices.import_count++;
    return import;
}

void *ipc_map(const weft_job_t *job, int peer, const weft_device_ref_t *ref, size_t bytes,
              const weft_device_t *device)
{
    context_t *context = context_of(job);
    if (ref->memory != device->memory || !device->calls->ipc_open) {
        ipc_warn_of_staging(job, "their GPUs are of different makes");
        return NULL;
    }
    import_t *import = import_find(&context->devices, peer, ref, device);
    if (!import && !(import = import_open(context, peer, ref, device)))
        return NULL;
    list_remove(&import->in_devices);
    list_append(&context->devices.imports, &import->in_devices);
    if (!import->base || ref->offset >= import->bytes || bytes > import->bytes - ref->offset)
        return NULL;
    import->users++;
    return import->base + ref->offset;
}

void ipc_unmap(const weft_job_t *job, const void *address)
{
    context_t *context = context_of(job);
    const list_t *imports = &context->devices.imports;
    for (list_t *node = imports->previous; node != imports; node = node->previous) {
        import_t *import = LIST_OWNER(node, import_t, in_devices);
        if (import->users && (uintptr_t)address - (uintptr_t)import->base < import->bytes) {
            if (--import->users == 0 && import->withdrawn)
                import_drop(context, import);
            return;
        }
    }
}
