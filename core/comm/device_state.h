/* A job's state for device memory. It all stays empty in a job that meets none. */
#ifndef WEFT_CORE_DEVICE_STATE_H
#define WEFT_CORE_DEVICE_STATE_H

#include "base/list.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

typedef struct gpu gpu_t;

typedef struct devices {
    bool active; /* so each pass calls devices_advance */
    gpu_t *_Atomic gpus;
    const struct weft_device *home;

    void *allocation_tree;
    list_t allocations, gone; /* the second have yet to be forgotten by plugins and peers */
    list_t withdrawn;         /* weft's own, which are released once no peer has them mapped */
    double swept_at;
    list_t imports; /* least recently used first */
    size_t import_count;
    list_t owed;                 /* word to owners that their memory is unmapped here */
    uint64_t stale_bytes;        /* of mappings that have been discarded and may still be open */
    list_t disposals, disposing; /* the second are the disposer's, until it has been joined */
    pthread_t disposer;
    atomic_bool disposer_busy;

    list_t relays;
    uint64_t relay_count;

    struct weft_request *unasked; /* where a request goes that the caller has no place for */
    list_t waiting;               /* requests that have not started, in the order made */
    size_t streamed;              /* pending requests that some stream takes part in */
    _Atomic double stuck_at;      /* if the lock is still taken then, a driver has hung; 0: never */
    atomic_int overrun;
} devices_t;

#endif
