/* What the files of this folder share. */
#ifndef WEFT_CORE_DEVICE_DEVICE_H
#define WEFT_CORE_DEVICE_DEVICE_H

#include "base/error.h"
#include "comm/upcalls.h"
#include "comm/verdict.h"
#include "hooks.h"
#include "transfer/transfer.h"

#define MAX_GPUS 64
#define SLOT_BYTES ((size_t)1 << 20)
#define SLOTS_EACH_WAY 16

/* Each way has its own queue and slots, so that neither holds up the other. */
typedef enum way {
    WAY_OUT, /* of the device */
    WAY_IN,
    WAY_NOW, /* copies that are waited for; one slot */
    WAYS
} way_t;

/* A device that this rank has used. */
struct gpu {
    const weft_device_t *device;
    gpu_t *next;
    int number;
    void *queues[WAYS];
    weft_allocation_t staging; /* pinned */
    uint32_t free_slots[WAY_NOW];
    uint8_t *bounce; /* device memory, from the first message that needs it */
    uint32_t free_bounce_slots;
    struct gates *_Atomic gates; /* from its first stream on */
};

/* Device memory that has been seen. */
typedef struct allocation {
    weft_allocation_t view; /* with the job's id */
    uint64_t driver_id;
    list_t in_devices;
    bool owned;     /* from weft_mem_alloc */
    bool discarded; /* by weft, which has yet to release it */
    int windows;
    weft_status_t exported; /* WEFT_PENDING until that has been tried */
    uint8_t handle[WEFT_DEVICE_HANDLE_BYTES];
    int sharer_count, *sharers; /* job ranks that may have mapped it */
} allocation_t;

static inline uint8_t *gpu_slots(const gpu_t *gpu, way_t way)
{
    return (uint8_t *)gpu->staging.base + (size_t)way * SLOTS_EACH_WAY * SLOT_BYTES;
}

/* ---- gpus.c; these note their errors ---- */

/* Sets it up on first use. */
weft_status_t gpu_get(context_t *context, const weft_device_t *device, gpu_t **gpu);
/* The one that holds `address`, or NULL. */
weft_status_t gpu_at(context_t *context, const void *address, gpu_t **gpu);
/* As the slot `describe`, over all device plugins. */
weft_status_t devices_describe(const context_t *context, const void *address,
                               weft_allocation_t *found);
/* Fails the communicator for what a device has just reported. */
void device_blame(weft_comm_t *comm, weft_status_t status);

/* ---- allocations.c ---- */

/* What the driver says is at `address` now. NULL for host memory, and after any failure. */
allocation_t *allocation_at(context_t *context, const void *address);
/* Tells plugins and peers of those that are gone. Not from inside a plugin. */
void allocations_bury(context_t *context);
/* Asks the driver about the next few, since nothing tells when the program frees one. */
void allocations_sweep(context_t *context);
/* Releases what was withdrawn and is mapped no more. */
void allocations_settle(context_t *context);
/* Makes progress until that is all, or peers have had long enough. With `leaving`, also until this
 * rank has unmapped theirs. */
void allocations_await_peers(context_t *context, bool leaving);
/* Discards what weft_mem_alloc has given. */
void allocations_disown(context_t *context);
void allocations_free(context_t *context);

/* ---- copy.c ---- */

/* The `drain` service. */
void device_drain(const weft_job_t *job, const weft_device_t *device, void *queue);

/* ---- disposal.c ---- */

void disposal_of_memory(context_t *context, const weft_device_t *device, void *base, bool pinned);
void disposal_of_import(context_t *context, const weft_device_t *device, void *base,
                        uint64_t bytes);
/* Whether mappings that wait to be closed hold so much that they must not wait for a lull. */
bool disposals_are_overdue(const context_t *context);
/* Whether the process is between a hold_begin and its hold_end. */
bool hold_is_on(void);
/* The first hands them to the disposer, and the second carries them out here and says whether none
 * is left. Both stop at a hold. The third does not. */
void disposals_start(context_t *context);
bool disposals_run(context_t *context);
void disposals_finish(context_t *context);

/* ---- ipc.c: the services of the same names ---- */

bool ipc_share(const weft_job_t *job, int peer, const void *address, size_t bytes,
               weft_device_ref_t *ref);
void *ipc_map(const weft_job_t *job, int peer, const weft_device_ref_t *ref, size_t bytes,
              const weft_device_t *device);
void ipc_unmap(const weft_job_t *job, const void *address);
void ipc_warn_of_staging(const weft_job_t *job, const char *why);
/* Tells the ranks that may have mapped it that it is gone. If it is `discarded`, each leaves its
 * `sharers` once it has unmapped it. */
void ipc_withdraw(context_t *context, const allocation_t *allocation);
/* Tells those who have yet to unmap it that a call waits for them. */
void ipc_hurry(context_t *context, const allocation_t *allocation);
bool ipc_may_be_mapped(const context_t *context, const allocation_t *allocation);
/* Drops the unused mappings of ranks that have ended, or with `all` every one. */
void imports_expire(context_t *context, bool all);
/* Tells owners who wait for that of the mappings that have been closed. */
void imports_report(context_t *context);
bool imports_are_awaited(const context_t *context);
void imports_free(context_t *context);

/* ---- relay.c ---- */

bool relays_advance(context_t *context);
bool relays_await_device(const context_t *context);

/* ---- streams.c ---- */

bool streams_advance(context_t *context);
void streams_tick(context_t *context);
/* Lets go the streams of communicators that have failed, before their requests end. */
void streams_release_failed(context_t *context);
void gates_free(gpu_t *gpu);

#endif
