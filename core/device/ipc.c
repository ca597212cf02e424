/* Device memory between the ranks of a host. Opening a handle takes about a millisecond, so
 * mappings are kept: until their owner says that the memory is gone, which they would otherwise
 * keep in use. Drivers leave it undefined to free memory that a peer has mapped, so weft frees its
 * own only once each has answered. Of the program's it hears too late for that. */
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

/* An owner waits to hear that this is unmapped. */
typedef struct debt {
    list_t in_devices;
    int peer;
    uint64_t allocation;
    bool awaited; /* by a call of the owner's */
} debt_t;

/* What a NOTICE_DEVICE_FREED says of an allocation. */
typedef enum news {
    NEWS_FREED,
    NEWS_WITHDRAWN,
    NEWS_UNMAPPED, /* the answer to that */
    NEWS_AWAITED,  /* a call waits for the answer */
    NEWS_KINDS
} news_t;

static void tell(const context_t *context, int peer, uint64_t allocation, news_t news)
{
    notice_t notice;
    notice_begin(&notice, NOTICE_DEVICE_FREED, 0);
    wire_put_u64(&notice.out, allocation);
    wire_put_u32(&notice.out, news);
    if (!notices_end_of(context, peer))
        notice_send_to(context, peer, &notice, -1);
}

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
    for (int i = 0; i < allocation->sharer_count; i++)
        tell(context, allocation->sharers[i], allocation->view.id,
             allocation->discarded ? NEWS_WITHDRAWN : NEWS_FREED);
}

void ipc_hurry(context_t *context, const allocation_t *allocation)
{
    for (int i = 0; i < allocation->sharer_count; i++)
        tell(context, allocation->sharers[i], allocation->view.id, NEWS_AWAITED);
}

bool ipc_may_be_mapped(const context_t *context, const allocation_t *allocation)
{
    for (int i = 0; i < allocation->sharer_count; i++)
        if (!notices_end_of(context, allocation->sharers[i]))
            return true;
    return false;
}

static void forget_sharer(context_t *context, int peer, uint64_t id)
{
    LIST_EACH (node, &context->devices.withdrawn) {
        allocation_t *allocation = LIST_OWNER(node, allocation_t, in_devices);
        for (int i = 0; allocation->view.id == id && i < allocation->sharer_count; i++)
            if (allocation->sharers[i] == peer)
                allocation->sharers[i] = allocation->sharers[--allocation->sharer_count];
    }
}

/* ---- The peer ---- */

/* At once, or else when its last user has finished. */
static void import_drop(context_t *context, import_t *import)
{
    import->withdrawn = true;
    if (import->users)
        return;
    if (import->base)
        disposal_of_import(context, import->device, import->base, import->bytes);
    list_remove(&import->in_devices);
    context->devices.import_count--;
    free(import);
}

static bool is_imported(const devices_t *devices, int peer, uint64_t allocation)
{
    LIST_EACH (node, &devices->imports) {
        const import_t *import = LIST_OWNER(node, import_t, in_devices);
        if (import->peer == peer && import->allocation == allocation)
            return true;
    }
    return false;
}

void imports_report(context_t *context)
{
    devices_t *devices = &context->devices;
    LIST_EACH (node, &devices->owed) {
        debt_t *debt = LIST_OWNER(node, debt_t, in_devices);
        if (devices->stale_bytes)
            return;
        if (is_imported(devices, debt->peer, debt->allocation))
            continue;
        tell(context, debt->peer, debt->allocation, NEWS_UNMAPPED);
        list_remove(node);
        free(debt);
    }
}

bool imports_are_awaited(const context_t *context)
{
    LIST_EACH (node, &context->devices.owed)
        if (LIST_OWNER(node, debt_t, in_devices)->awaited)
            return true;
    return false;
}

static void note_awaited(context_t *context, int peer, uint64_t allocation)
{
    LIST_EACH (node, &context->devices.owed) {
        debt_t *debt = LIST_OWNER(node, debt_t, in_devices);
        debt->awaited |= debt->peer == peer && debt->allocation == allocation;
    }
}

/* With no memory for the debt, the owner waits until this rank has ended. */
static void drop_freed(context_t *context, int peer, uint64_t allocation, bool owner_waits)
{
    LIST_EACH (node, &context->devices.imports) {
        import_t *import = LIST_OWNER(node, import_t, in_devices);
        if (import->peer == peer && import->allocation == allocation)
            import_drop(context, import);
    }
    debt_t *debt = owner_waits ? malloc(sizeof(*debt)) : NULL;
    if (!debt)
        return;
    *debt = (debt_t){.peer = peer, .allocation = allocation};
    list_append(&context->devices.owed, &debt->in_devices);
    imports_report(context);
}

void on_device_freed(arrival_t *arrival)
{
    uint64_t allocation = wire_get_u64(&arrival->in);
    news_t news = wire_get_index(&arrival->in, NEWS_KINDS);
    if (arrival->in.bad)
        return;
    if (news == NEWS_UNMAPPED)
        forget_sharer(arrival->context, arrival->rank, allocation);
    else if (news == NEWS_AWAITED)
        note_awaited(arrival->context, arrival->rank, allocation);
    else
        drop_freed(arrival->context, arrival->rank, allocation, news == NEWS_WITHDRAWN);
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

void imports_free(context_t *context)
{
    imports_expire(context, true);
    LIST_EACH (node, &context->devices.owed)
        free(LIST_OWNER(node, debt_t, in_devices));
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
    close_predecessors(context, peer, ref);
    if (disposals_are_overdue(context) && hold_is_on()) {
        ipc_warn_of_staging(&context->job.view,
                            "mappings of memory that was freed cannot be closed while a stream or "
                            "a kernel waits for weft; let the GPU catch up after freeing");
        return NULL;
    }
    import_t *import = malloc(sizeof(*import));
    if (!import)
        return NULL;
    void *base = NULL;
    bool may_be_open = context->devices.stale_bytes;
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
