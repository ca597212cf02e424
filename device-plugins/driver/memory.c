/* Allocating, pinning and sharing memory. */
#include "descriptors.h"
#include "vendor.h"

#include <string.h>

/* The drivers carve anything smaller out of a block of this size, at no page boundary, and a handle
 * to it opens the whole block. */
#define BLOCK_BYTES ((size_t)2 << 20)

_Static_assert(sizeof(ipc_handle_t) <= WEFT_DEVICE_HANDLE_BYTES, "a handle must fit");

/* The top bit keeps it from 0 and from the core's own ids. */
uint64_t allocation_id(const weft_allocation_t *allocation, uint64_t buffer, uint64_t physical)
{
    const uint64_t parts[] = {(uintptr_t)allocation->base, allocation->bytes, buffer, physical};
    uint64_t id = 0;
    for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++) {
        id = (id ^ parts[i]) * 0x9e3779b97f4a7c15;
        id ^= id >> 32;
    }
    return id | (uint64_t)1 << 63;
}

/* A fill without a stream would queue behind the program's work. The stream comes first: there may
 * be no memory for it afterwards, and releasing could wait for a held stream. */
static weft_status_t allocate_zeroed(driver_t *driver, size_t bytes, void **base)
{
    void *stream;
    weft_status_t status = stream_open(driver, &stream);
    if (status != WEFT_OK)
        return status;
    status = CALL(driver, NULL, allocate, base, bytes);
    /* If these fail the context is lost, and its memory with it. */
    if (status == WEFT_OK)
        status = CALL(driver, NULL, fill, *base, 0, bytes, stream);
    if (status == WEFT_OK)
        status = CALL(driver, NULL, stream_finish, stream);
    driver->calls.stream_destroy(stream);
    return status;
}

weft_status_t memory_allocate(const weft_device_t *device, size_t bytes, bool pinned, void **base)
{
    visit_t visit;
    weft_status_t status = visit_begin(device, &visit);
    if (status != WEFT_OK)
        return status;
    driver_t *driver = visit.driver;
    size_t whole =
        bytes > SIZE_MAX - BLOCK_BYTES ? bytes : (bytes + BLOCK_BYTES - 1) & -BLOCK_BYTES;
    void *made;
    if (pinned) {
        status = CALL(driver, "raise the limit on locked memory (ulimit -l)", allocate_pinned,
                      &made, bytes, PINNED_PORTABLE | PINNED_MAPPED | vendor.pinned_flags);
        if (status == WEFT_OK)
            memset(made, 0, bytes);
    } else {
        status = allocate_zeroed(driver, whole, &made);
    }
    if (status == WEFT_OK)
        *base = made;
    return visit_end(&visit, status);
}

static void undo(const weft_device_t *device, int (*call)(void *), void *base)
{
    visit_t visit;
    if (visit_begin(device, &visit) != WEFT_OK)
        return;
    call(base);
    visit_end(&visit, WEFT_OK);
}

static const driver_calls_t *calls_of(const weft_device_t *device)
{
    return &((const device_t *)device)->driver->calls;
}

void memory_release(const weft_device_t *device, void *base, bool pinned)
{
    undo(device, pinned ? calls_of(device)->release_pinned : calls_of(device)->release, base);
}

weft_status_t memory_pin(const weft_device_t *device, void *base, size_t bytes, void **there)
{
    visit_t visit;
    weft_status_t status = visit_begin(device, &visit);
    if (status != WEFT_OK)
        return status;
    status = CALL(visit.driver, "the pages must be writable, and not pinned already", pin, base,
                  bytes, PIN_PORTABLE | PIN_MAPPED);
    if (status == WEFT_OK)
        status = CALL(visit.driver, NULL, pinned_address, there, base, 0);
    return visit_end(&visit, status);
}

void memory_unpin(const weft_device_t *device, void *base)
{
    undo(device, calls_of(device)->unpin, base);
}

weft_status_t ipc_export(const weft_allocation_t *allocation, void *handle)
{
    visit_t visit;
    weft_status_t status = visit_begin(allocation->device, &visit);
    if (status != WEFT_OK)
        return status;
    memset(handle, 0, WEFT_DEVICE_HANDLE_BYTES);
    if (allocation->is_virtual || allocation->is_unpinnable)
        status = visit.driver->host->fail(WEFT_ERR_UNSUPPORTED,
                                          "virtual, managed and pool memory has no IPC handle; use "
                                          "memory from %s or weft_mem_alloc",
                                          CALL_NAME(allocate));
    else
        status = CALL(visit.driver, "use memory from weft_mem_alloc", ipc_export, handle,
                      allocation->base);
    return visit_end(&visit, status);
}

weft_status_t ipc_open(const weft_device_t *device, const void *handle, void **base)
{
    visit_t visit;
    weft_status_t status = visit_begin(device, &visit);
    if (status != WEFT_OK)
        return status;
    const ipc_handle_t *ticket = handle;
    int code = visit.driver->calls.ipc_open(base, *ticket, IPC_ENABLE_PEER);
    /* Early in ROCm 5 the same flag was 0, and each release refuses the other's. */
    if (code == CODE_INVALID_VALUE && vendor.memory == WEFT_MEMORY_HIP)
        code = visit.driver->calls.ipc_open(base, *ticket, 0);
    return visit_end(&visit,
                     driver_check(visit.driver, code, CALL_NAME(ipc_open),
                                  "the two processes must see each other's GPUs, which must be "
                                  "peers, and share their IPC and PID namespaces"));
}

void ipc_close(const weft_device_t *device, void *base)
{
    undo(device, calls_of(device)->ipc_close, base);
}

weft_status_t dmabuf_export(const weft_allocation_t *allocation, int *fd, uint64_t *offset)
{
    visit_t visit;
    weft_status_t status = visit_begin(allocation->device, &visit);
    if (status != WEFT_OK)
        return status;
    unsigned held = standard_fds_hold();
    status = vendor_dmabuf(visit.driver, allocation, fd, offset);
    standard_fds_release(held);
    if (status == WEFT_OK)
        fcntl(*fd, F_SETFD, FD_CLOEXEC);
    return visit_end(&visit, status);
}
