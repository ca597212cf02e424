/* The probe, the state's life, and the table of slots. */
#include "vendor.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

weft_status_t driver_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe)
{
    (void)job;
    bool possible = probe->named;
    for (const char *const *node = vendor.device_nodes; !possible && *node; node++)
        possible = access(*node, F_OK) == 0;
    if (!possible) {
        void *library = library_find(vendor.library_prefix);
        if (!library)
            return host->fail(WEFT_ERR_UNSUPPORTED,
                              "there is no %s, and the process has not loaded %s",
                              vendor.device_nodes[0], vendor.title);
        dlclose(library);
    }
    probe->score = 100;
    probe->memory = vendor.memory;
    return WEFT_OK;
}

static weft_status_t open_driver(const weft_host_t *host, const weft_job_t *job, void **state)
{
    driver_t *driver = calloc(1, sizeof(*driver) + vendor.own_bytes);
    if (!driver)
        return host->fail(WEFT_ERR_NO_MEMORY, "there is no memory for the %s plugin", vendor.title);
    driver->host = host;
    driver->job = job;
    driver->own = (struct own_calls *)(driver + 1);
    pthread_mutex_init(&driver->lock, NULL);
    *state = driver;
    return WEFT_OK;
}

static void close_driver(void *state)
{
    driver_t *driver = state;
    for (device_t *device = driver->devices, *next; device; device = next) {
        next = device->next;
        kernels_unload(device);
        vendor_retire(device);
        free(device);
    }
    pthread_mutex_destroy(&driver->lock);
    free(driver);
}

static const weft_device_t *device_current(void *state)
{
    return driver_is_loaded(state) ? vendor_current(state) : NULL;
}

static weft_status_t describe(void *state, const void *address, weft_allocation_t *allocation)
{
    return address && driver_is_loaded(state) ? vendor_describe(state, address, allocation)
                                              : WEFT_OK;
}

const weft_device_vtable_t driver_vtable = {
    .size = sizeof(driver_vtable),
    .open = open_driver,
    .close = close_driver,
    .device_at = device_at,
    .device_current = device_current,
    .describe = describe,
    .allocate = memory_allocate,
    .release = memory_release,
    .pin = memory_pin,
    .unpin = memory_unpin,
    .ipc_export = ipc_export,
    .ipc_open = ipc_open,
    .ipc_close = ipc_close,
    .dmabuf_export = dmabuf_export,
    .queue_open = queue_open,
    .queue_close = queue_close,
    .copy = queue_copy,
    .mark = queue_mark,
    .reached = queue_reached,
    .kernel_load = kernel_load,
    .launch = queue_launch,
    .stream_check = stream_check,
    .stream_write = stream_write,
    .stream_wait = stream_wait,
};
