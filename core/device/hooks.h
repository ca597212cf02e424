/* What the rest of the core calls for device memory and streams. The lock is held unless stated. */
#ifndef WEFT_CORE_DEVICE_HOOKS_H
#define WEFT_CORE_DEVICE_HOOKS_H

#include "comm/notice.h"
#include "comm/request.h"

extern const weft_device_host_t device_host;

/* The first member of a gpu_t. NULL for NULL. */
static inline const weft_device_t *gpu_device(const gpu_t *gpu)
{
    return gpu ? *(const weft_device_t *const *)gpu : NULL;
}

static inline weft_memory_t gpu_memory(const gpu_t *gpu)
{
    return UNLIKELY(gpu) ? gpu_device(gpu)->memory : WEFT_MEMORY_HOST;
}

static inline bool allocation_holds(const weft_allocation_t *allocation, const void *address,
                                    size_t bytes)
{
    size_t offset = (uintptr_t)address - (uintptr_t)allocation->base;
    return offset < allocation->bytes && bytes <= allocation->bytes - offset;
}

/* ---- gpus.c ---- */

void devices_init(context_t *context);
/* One pass. Says whether anything moved. */
bool devices_advance(context_t *context);
/* Before a sleep, which it may limit to polling. Gives false while a device is at work. */
bool devices_arm(const context_t *context, bool *polls);
void devices_tick(context_t *context, double now);
/* At the end of the job. The first comes without the lock, while peers can still be reached, and
 * the second while the plugins are open. */
void devices_leave(context_t *context);
void devices_close(context_t *context);
/* The calling thread's device of that kind or, for the host's kinds, of any. Sets the thread's
 * error if it fails. */
weft_status_t gpu_of_thread(context_t *context, const char *call, weft_memory_t memory,
                            gpu_t **gpu);

/* Has the communicator's plugins load their kernels, before anything on the device waits for it. */
void gpu_prepare(weft_comm_t *comm, const gpu_t *gpu);

/* ---- allocations.c ---- */

weft_status_t buffer_ask_driver(context_t *context, const char *call, weft_memory_t stated,
                                const void *buffer, size_t bytes, gpu_t **gpu);

/* Sets `*gpu` to the one that holds a caller's buffer, or to NULL; or sets the thread's error. */
static inline weft_status_t buffer_locate(context_t *context, const char *call,
                                          const weft_opts_t *options, const void *buffer,
                                          size_t bytes, gpu_t **gpu)
{
    *gpu = NULL;
    return UNLIKELY(context->job.devices.count) && bytes && options->memory != WEFT_MEMORY_HOST
               ? buffer_ask_driver(context, call, options->memory, buffer, bytes, gpu)
               : WEFT_OK;
}

/* As their namesakes for the arena. The second gives the number of windows, or -1 unless
 * device_allocate has returned `ptr`. */
weft_status_t device_allocate(context_t *context, weft_memory_t memory, size_t bytes, void **ptr);
int device_windows(context_t *context, const void *ptr);
void device_release(context_t *context, void *ptr);
void device_pin(context_t *context, const void *address, int change);
/* The `discard` service. */
void device_discard(const weft_job_t *job, const weft_device_t *device, void *base, bool pinned);
/* Device memory, or a staging buffer. NULL for anything else. */
const weft_allocation_t *device_allocation(context_t *context, const void *address);

/* ---- copy.c ---- */

/* The `copy` service. The ranges may overlap. */
weft_status_t device_copy(const weft_job_t *job, void *to, const void *from, size_t bytes);

/* ---- disposal.c ---- */

/* Unpins a block of the arena as soon as that is safe, and then releases it. */
void device_discard_pin(context_t *context, const weft_device_t *device, void *block);
/* Between these two a stream or a kernel may wait for weft, and no job of the process starts to
 * give anything back to a driver. */
void hold_begin(void);
void hold_end(void);
/* Follows the first, before anything does wait. Returns once no driver is taking anything back, or
 * once `*needless`, which may be NULL, is not 0. Needs no lock. */
void hold_await(const uint32_t *needless);

/* ---- streams.c ---- */

/* Refuses a stream that cannot be used, and otherwise sees to it that stream_attach cannot fail,
 * which may take a wait. `*gpu` comes as that of the call's buffers, or NULL. Makes the options
 * those of a non-blocking call, if it is one. */
weft_status_t stream_admit(weft_comm_t *comm, const char *call, weft_opts_t *options, gpu_t **gpu);
/* Has `start` called once the stream, if there is one, has reached the request and no earlier
 * request that it must follow still waits. */
void stream_attach(weft_request_t *request, const weft_opts_t *options, gpu_t *gpu,
                   void (*start)(weft_request_t *request));
/* Fails the communicators whose streams were let go while a driver had the lock, and says whether
 * this one has failed since. Safe inside a plugin's call. */
bool streams_overran(weft_comm_t *comm);
/* For the control thread, which has found the lock taken. */
void streams_watch(context_t *context);

/* ---- ipc.c ---- */

void on_device_freed(arrival_t *arrival);

#endif
