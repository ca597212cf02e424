/* The state of a device plugin for one job, and what its files offer each other. */
#ifndef WEFT_DRIVER_H
#define WEFT_DRIVER_H

#include "calls.h"

#include <pthread.h>
#include <stdatomic.h>
#include <weft/plugin/device.h>

typedef struct driver driver_t;

typedef struct device {
    weft_device_t view;
    struct device *next;
    driver_t *driver;
    /* CUDA's context. The primary one costs device memory, so is NULL until it is needed. */
    void *_Atomic context;
    bool is_primary;
    char name[256], pci_address[32];
} device_t;

struct driver {
    const weft_host_t *host;
    const weft_job_t *job;
    /* Guards binding and additions to `devices`. */
    pthread_mutex_t lock;
    atomic_ullong loads_seen; /* the dynamic linker's count when it last had no usable driver */
    atomic_bool bound;
    void *library;
    driver_calls_t calls;
    struct own_calls *own; /* the vendor's */
    device_t *_Atomic devices;
};

/* A thread's visit to a device, with what must be put back afterwards. */
typedef struct visit {
    device_t *device;
    driver_t *driver;
    int capture_mode;
    int previous_device;
    bool had_error;
} visit_t;

extern const weft_device_vtable_t driver_vtable;

/* ---- loader.c ---- */

/* The process's copy of a library whose file name starts so, or NULL. */
void *library_find(const char *prefix);
/* Fills a table of pointers from names that end with NULL. Returns the first that is missing. */
const char *library_bind(void *library, const char *const *names, void *table);
/* Whether the calls can be used. Loads nothing. */
bool driver_is_loaded(driver_t *driver);
weft_status_t driver_load(driver_t *driver);

/* ---- errors.c ---- */

/* Whether the code means that the context is lost for good. */
bool code_is_fatal(int code);
/* Turns a call's code into a status. `remedy` serves unless the code has one of its own. */
weft_status_t driver_check(const driver_t *driver, int code, const char *call, const char *remedy);

#define CALL_NAME(member) vendor.names[offsetof(driver_calls_t, member) / sizeof(void *)]
#define CALL(driver, remedy, member, ...) \
    driver_check(driver, (driver)->calls.member(__VA_ARGS__), CALL_NAME(member), remedy)
#define OWN_CALL(driver, remedy, symbol, ...) \
    driver_check(driver, (driver)->own->symbol(__VA_ARGS__), #symbol, remedy)

/* ---- devices.c ---- */

/* Finds or adds a device. A NULL context means the primary one. */
weft_status_t device_get(driver_t *driver, int index, void *context, device_t **device);
weft_status_t device_at(void *state, int index, const weft_device_t **device);
/* Makes the device current, and the thread's calls harmless to any graph capture. */
weft_status_t visit_begin(const weft_device_t *device, visit_t *visit);
/* Returns `status`. */
weft_status_t visit_end(visit_t *visit, weft_status_t status);

/* ---- memory.c ---- */

/* An id for an allocation whose extent is filled in, from the driver's numbers for it. */
uint64_t allocation_id(const weft_allocation_t *allocation, uint64_t buffer, uint64_t physical);
weft_status_t memory_allocate(const weft_device_t *device, size_t bytes, bool pinned, void **base);
void memory_release(const weft_device_t *device, void *base, bool pinned);
weft_status_t memory_pin(const weft_device_t *device, void *base, size_t bytes, void **there);
void memory_unpin(const weft_device_t *device, void *base);
weft_status_t ipc_export(const weft_allocation_t *allocation, void *handle);
weft_status_t ipc_open(const weft_device_t *device, const void *handle, void **base);
void ipc_close(const weft_device_t *device, void *base);
weft_status_t dmabuf_export(const weft_allocation_t *allocation, int *fd, uint64_t *offset);

/* ---- queues.c ---- */

/* During a visit: a stream that runs beside the program's. */
weft_status_t stream_open(driver_t *driver, void **stream);
weft_status_t queue_open(const weft_device_t *device, void **queue);
void queue_close(void *queue);
weft_status_t queue_copy(void *queue, void *to, const void *from, size_t bytes);
weft_status_t queue_mark(void *queue, uint64_t *mark);
weft_status_t queue_reached(void *queue, uint64_t mark);
weft_status_t queue_launch(void *queue, void *kernel, uint32_t blocks, uint32_t threads,
                           const void *argument, size_t argument_bytes);
weft_status_t stream_check(const weft_device_t *device, void *stream);
weft_status_t stream_write(const weft_device_t *device, void *stream, uint32_t *word,
                           uint32_t value);
weft_status_t stream_wait(const weft_device_t *device, void *stream, const uint32_t *word);

/* ---- kernels.c ---- */

weft_status_t kernel_load(const weft_device_t *device, const weft_device_code_t *code,
                          const char *name, void **kernel);
void kernels_unload(device_t *device);

/* ---- plugin.c ---- */

weft_status_t driver_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe);

#define DRIVER_PLUGIN(plugin_name, text)                                                          \
    {                                                                                             \
        .size = sizeof(weft_plugin_t), .abi_major = WEFT_ABI_MAJOR, .kind = WEFT_KIND_DEVICE,     \
        .name = (plugin_name), .summary = (text), .probe = driver_probe, .vtable = &driver_vtable \
    }

#endif
