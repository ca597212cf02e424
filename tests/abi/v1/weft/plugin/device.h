/* Device plugins drive a vendor's GPUs: their memory, copies, kernels and streams.
 *
 * The rules of plugin.h apply, except that collective and RMA plugins call these slots too, and
 * that some may block, as they say. Slots come from any thread, and leave its current device and
 * its mode of graph capture as they were. A program that uses only host memory must never meet the
 * driver: only `device_at` may load or start it. Ranks need not have the same device plugins.
 *
 * The core holds a program's stream while an operation is pending on it. So a slot that waits for
 * the whole device could wait for ever; those that may are called only while no stream is held, or
 * as a job ends. Of these, `release`, `unpin` and `ipc_close` may come beside any other slot. */
#ifndef WEFT_PLUGIN_DEVICE_H
#define WEFT_PLUGIN_DEVICE_H

#include <weft/plugin/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_DEVICE_HANDLE_BYTES 128

/* A GPU, or one of the driver's contexts on it. The plugin owns it, and it lasts until `close`. */
struct weft_device {
    size_t size;
    /* The plugin's own table, with no defaults: test WEFT_HAS for any slot after `stream_wait`. */
    const struct weft_device_vtable *calls;
    weft_memory_t memory;
    int index;
    const char *name;
    const char *pci_address; /* as in sysfs: "0000:3b:00.0"; or "" */
    bool exports_dmabuf;
    bool has_peer_memory; /* a kernel module lets a NIC pin its memory by address */
    /* If not NULL, why the plugin's queues would wait behind a held stream, with the remedy. The
     * core then makes the caller wait instead. */
    const char *cannot_hold;
};

/* Kernels in CUDA C++ that HIP accepts too. It lasts as long as the process. */
typedef struct weft_device_code {
    size_t size;
    const char *source; /* includes nothing */
    const char *ptx;    /* the same, compiled; or NULL */
} weft_device_code_t;

typedef struct weft_device_vtable {
    size_t size;

    /* All slots are required unless stated. These two make and free the state for one job. By the
     * second, the queues are closed and the memory is released, except pinned memory that a stream
     * may yet use. */
    weft_status_t (*open)(const weft_host_t *host, const weft_job_t *job, void **state);
    void (*close)(void *state);

    /* Starts the driver. WEFT_ERR_UNSUPPORTED: there is no such device. Costs no device memory. */
    weft_status_t (*device_at)(void *state, int index, const weft_device_t **device);
    /* The calling thread's, or NULL if it has none. */
    const weft_device_t *(*device_current)(void *state);
    /* Fills in the allocation that holds `address`, which comes zeroed but for its size, or leaves
     * it so for memory that is not this plugin's. Pinned host memory is not. Of a virtual mapping
     * it gives one physical segment. `id` differs from that of anything that was there before.
     * Comes with every call that does not state its kind of memory, so must take only nanoseconds
     * while the process has no driver, which it may load at any time. */
    weft_status_t (*describe)(void *state, const void *address, weft_allocation_t *allocation);

    /* Zeroed and page-aligned memory that peers and NICs can reach; or with `pinned`, host memory
     * that the device reaches at the same address. Waits for no stream of the program. */
    weft_status_t (*allocate)(const weft_device_t *device, size_t bytes, bool pinned, void **base);
    /* May wait for the whole device. */
    void (*release)(const weft_device_t *device, void *base, bool pinned);
    /* Lets kernels reach whole pages of host memory, at `*there`. */
    weft_status_t (*pin)(const weft_device_t *device, void *base, size_t bytes, void **there);
    /* May wait for the whole device. */
    void (*unpin)(const weft_device_t *device, void *base);

    /* Optional, all three or none. A handle has WEFT_DEVICE_HANDLE_BYTES, and opens a whole
     * allocation to another process of the host, whose `device` may be another GPU. If either of
     * the first two fails, the core stages instead. The third may wait for the whole device. */
    weft_status_t (*ipc_export)(const weft_allocation_t *allocation, void *handle);
    weft_status_t (*ipc_open)(const weft_device_t *device, const void *handle, void **base);
    void (*ipc_close)(const weft_device_t *device, void *base);
    /* Required if a device `exports_dmabuf`. The caller closes `*fd`. The allocation starts at
     * `*offset` in it, which has the same place in a page as its address. */
    weft_status_t (*dmabuf_export)(const weft_allocation_t *allocation, int *fd, uint64_t *offset);

    /* A queue does its work in order, beside the program's streams and never behind them. Closing
     * one does not wait for it. */
    weft_status_t (*queue_open)(const weft_device_t *device, void **queue);
    void (*queue_close)(void *queue);
    /* Between device memory, a peer's included, and pinned memory, in any combination. */
    weft_status_t (*copy)(void *queue, void *to, const void *from, size_t bytes);
    /* Marks the queue's work so far. Marks rise from 1, and any number may be outstanding. */
    weft_status_t (*mark)(void *queue, uint64_t *mark);
    /* WEFT_OK once that work is done and visible to all, as it is for 0; until then WEFT_PENDING.
     */
    weft_status_t (*reached)(void *queue, uint64_t mark);

    /* The first use of `code` on a device may compile for seconds, and wait for the whole device.
     * Later ones, by any job of the process while one has it, wait for nothing; nor do launches.
     * The kernel lasts until `close`. */
    weft_status_t (*kernel_load)(const weft_device_t *device, const weft_device_code_t *code,
                                 const char *name, void **kernel);
    /* The kernel has one parameter, which is copied from `argument`. */
    weft_status_t (*launch)(void *queue, void *kernel, uint32_t blocks, uint32_t threads,
                            const void *argument, size_t argument_bytes);

    /* These take a stream of the program, or WEFT_DEFAULT_STREAM. They come from the thread that
     * gave it, perhaps beside any other slot, and may block while the stream is full. The first
     * refuses one that is capturing a graph as WEFT_ERR_UNSUPPORTED, and leaves the capture intact.
     * The others have the stream store to a word of pinned memory once its earlier work is visible
     * to all, and wait until such a word is not 0. */
    weft_status_t (*stream_check)(const weft_device_t *device, void *stream);
    weft_status_t (*stream_write)(const weft_device_t *device, void *stream, uint32_t *word,
                                  uint32_t value);
    weft_status_t (*stream_wait)(const weft_device_t *device, void *stream, const uint32_t *word);
} weft_device_vtable_t;

/* ---- What the core offers to the other kinds of plugin ---- */

typedef enum weft_registration {
    WEFT_REGISTRATION_NONE, /* so the core stages */
    WEFT_REGISTRATION_DMABUF,
    WEFT_REGISTRATION_ADDRESS /* for device memory, through the peer-memory module */
} weft_registration_t;

/* Registers with a NIC in one way, and says whether that worked. With a DMA-BUF, the allocation
 * starts at `offset` in `fd`, which lasts for the call. */
typedef bool weft_registrar_t(void *context, weft_registration_t way, int fd, uint64_t offset);

/* Names a place in a rank's device memory to another rank of its host. Plain data, which never
 * grows. */
typedef struct weft_device_ref {
    uint64_t allocation, base, bytes, offset;
    uint32_t memory, reserved;
    uint8_t handle[WEFT_DEVICE_HANDLE_BYTES];
} weft_device_ref_t;

typedef struct weft_device_host {
    size_t size;
    /* Whether this rank has a device plugin, and so could be given device memory. */
    bool (*possible)(const weft_job_t *job);
    /* The device that this rank seems to work on, or NULL. Starts no driver. */
    const weft_device_t *(*home)(const weft_job_t *job);

    /* The one rule for registering an allocation with a NIC: tries each way that it allows, best
     * first, and returns the one that worked. Warns if device memory has none. */
    weft_registration_t (*register_with)(const weft_job_t *job, const weft_allocation_t *allocation,
                                         weft_registrar_t *registrar, void *context);

    /* Between any two kinds of memory. Waits for the device, some microseconds at least. */
    weft_status_t (*copy)(const weft_job_t *job, void *to, const void *from, size_t bytes);
    /* Waits until the queue has done its work, or has failed to for long. */
    void (*drain)(const weft_job_t *job, const weft_device_t *device, void *queue);
    /* Calls the device's `release` as soon as that is safe. */
    void (*discard)(const weft_job_t *job, const weft_device_t *device, void *base, bool pinned);

    /* Whether `peer`, on this host, can be given this range of device memory, and if so as what. */
    bool (*share)(const weft_job_t *job, int peer, const void *address, size_t bytes,
                  weft_device_ref_t *ref);
    /* The address for `device` of a range that `peer` shared, until `unmap`; or NULL, with a
     * warning. Checks the bounds. Mappings are cached. */
    void *(*map)(const weft_job_t *job, int peer, const weft_device_ref_t *ref, size_t bytes,
                 const weft_device_t *device);
    void (*unmap)(const weft_job_t *job, const void *address);
} weft_device_host_t;

#ifdef __cplusplus
}
#endif
#endif
