/* Collective plugins offer algorithms; the tuner picks one for each call.
 *
 * The core checks arguments, numbers the calls, keeps deadlines, and runs one call at a time on a
 * communicator, in the order made. A communicator of one rank gets plugins like any other. The
 * rules of plugin.h apply to every slot, and the numerical rules of weft.h to every reduction. All
 * ranks must get the same bits. */
#ifndef WEFT_PLUGIN_COLL_H
#define WEFT_PLUGIN_COLL_H

#include <weft/plugin/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weft_collective {
    WEFT_COLL_BARRIER,
    WEFT_COLL_BROADCAST,
    WEFT_COLL_REDUCE,
    WEFT_COLL_ALLREDUCE,
    WEFT_COLL_GATHER,
    WEFT_COLL_GATHERV,
    WEFT_COLL_SCATTER,
    WEFT_COLL_SCATTERV,
    WEFT_COLL_ALLGATHER,
    WEFT_COLL_ALLGATHERV,
    WEFT_COLL_REDUCE_SCATTER,
    WEFT_COLL_REDUCE_SCATTERV,
    WEFT_COLL_ALLTOALL,
    WEFT_COLL_ALLTOALLV
} weft_collective_t;

/* What all ranks know about a call, and so all that a choice of algorithm may depend on. */
typedef struct weft_coll_shape {
    size_t size;
    weft_collective_t collective;
    weft_type_t type; /* WEFT_UINT8 for a barrier */
    weft_op_t op;     /* WEFT_SUM where nothing is reduced */
    int root;         /* -1 where there is none */
    size_t element_bytes;
    /* The count argument. In allgatherv and reduce_scatterv, the largest block. In the other
     * v-forms, whose counts no rank knows in full, 0. */
    size_t count;
    /* Buffers are in device memory; or, in the v-forms whose `count` is 0, some rank's may be. Only
     * plugins with `prepare` get such a shape. */
    bool device;
    uint8_t padding[7];
} weft_coll_shape_t;

/* One rank's call, already checked. It and all that it points to last until the call ends. */
typedef struct weft_coll_call {
    size_t size;
    const weft_coll_shape_t *shape;
    uint64_t sequence; /* from 1 */
    /* Equal on ranks whose calls so far are equal in shape, and in allgatherv and reduce_scatterv
     * in every count. The core compares it on every message. A plugin that moves data by other
     * means must compare it before it trusts a peer's data. */
    uint64_t signature;
    const void *send; /* in a broadcast, the same as `recv` */
    void *recv;
    /* By rank, in elements, for each side that is an array of uneven blocks on this rank; else
     * NULL. Offsets are given wherever counts are. */
    const size_t *send_counts, *send_offsets;
    const size_t *recv_counts, *recv_offsets;
    size_t own_count;            /* in gatherv and scatterv, the length of this rank's block */
    bool in_place;               /* as weft.h defines it; ranks may differ */
    weft_memory_t memory;        /* of both buffers */
    const weft_device_t *device; /* NULL for host memory */
} weft_coll_call_t;

/* One algorithm for one shape. The core zeroes it and sets the first four members. */
typedef struct weft_coll_choice {
    size_t size;
    const char *plugin_name, *algorithm_name;
    int algorithm; /* index in the plugin's `algorithms` */
    /* Set by `estimate`: the work on the critical path. */
    double local_steps, remote_steps; /* message latencies within and between hosts */
    double local_bytes, remote_bytes; /* through one rank's local link; through one host's NIC */
    double local_messages, remote_messages; /* sent by the busiest rank, overlapping or not */
    double sync_steps;                      /* waits on a flag in shared memory */
    double memory_bytes;                    /* copied or reduced by one rank, apart from messages */
    /* Set by the tuner. */
    double seconds;     /* the lowest wins; INFINITY: only if there is nothing else */
    size_t chunk_bytes; /* pipeline unit, which the plugin may round; 0: the plugin's own */
} weft_coll_choice_t;

/* A message of the running call. The plugin owns it, and leaves it alone while it is pending. */
typedef struct weft_coll_message {
    size_t size;
    int peer;     /* rank in the group, never this one */
    uint16_t tag; /* messages of one call, peer and tag match in order */
    void *buffer;
    size_t bytes;         /* the core reports a mismatch unless both sides give the same */
    weft_memory_t memory; /* of `buffer`; 0 counts as the host's. The two sides may differ */
    /* Optional, for a receive into host memory. Gets the payload in order, in pieces that are
     * multiples of 64 bytes but for the last, either straight from the transport's memory or from
     * `buffer`, which is then only a landing place that it may overwrite. It may run inside `recv`
     * or at any later progress, and must not call the host. */
    void (*consume)(struct weft_coll_message *message, size_t offset, const void *data,
                    size_t bytes);
    bool done;         /* cleared and then set by the core */
    uint64_t core[48]; /* the core's; needs no clearing */
} weft_coll_message_t;

/* For use inside `start` and `progress`; `mismatch` also inside `audit`. */
typedef struct weft_coll_host {
    size_t size;
    /* Neither fails: `done` is set, perhaps before they return, or else the core ends the whole
     * call. A send may stay pending until its receive is posted, unless it is at most
     * WEFT_NET_MIN_EAGER bytes. Every message sent must be received within the same call. */
    void (*send)(const weft_group_t *group, weft_coll_message_t *message);
    void (*recv)(const weft_group_t *group, weft_coll_message_t *message);
    /* The plugin saw another signature from `peer` for the running call. Return WEFT_PENDING after
     * this; the core finds out who differs and ends the call. */
    void (*mismatch)(const weft_group_t *group, int peer);
    /* Likewise, in a v-form: `peer` has `sent` bytes for this rank, which expects `expected`. */
    void (*length_mismatch)(const weft_group_t *group, int peer, size_t sent, size_t expected);
} weft_coll_host_t;

typedef struct weft_coll_vtable {
    size_t size;
    const char *const *algorithms; /* Required. Their names, then NULL; at most 64. */

    /* Required. Makes the state for one communicator, on all its ranks at about the same time.
     * `*coll` starts as NULL. WEFT_PENDING: call again. WEFT_ERR_UNSUPPORTED: the plugin has
     * nothing for such a group. It is used only if it succeeds on every rank; any other failure
     * costs a warning, or fails the communicator if the plugin was named. */
    weft_status_t (*create)(const weft_host_t *host, const weft_job_t *job,
                            const weft_group_t *group, void **coll);
    /* Required. Local. Called whenever `create` left `*coll` set, even if it failed. Peers may
     * still be finishing calls that have ended here. */
    void (*destroy)(void *coll);

    /* Required. Fills in the work that choice->algorithm would do, or returns false if it cannot do
     * this shape on this group, as with a collective, type or operator that it does not know. Must
     * give the same on every rank. The core caches the outcome, and may ask while a call runs. */
    bool (*estimate)(void *coll, const weft_coll_shape_t *shape, weft_coll_choice_t *choice);
    /* Required. Begins a call. WEFT_OK: it has ended. WEFT_PENDING: `progress` follows. A failure
     * fails the communicator. `choice` lasts for this slot only. A call with no elements must still
     * meet its peers, or a mismatch would pass. A small call should not allocate once warm. */
    weft_status_t (*start)(void *coll, const weft_coll_call_t *call,
                           const weft_coll_choice_t *choice);
    /* Required. Carries on, and returns as `start` does. Sets `*moved` if it did anything, and
     * never clears it. */
    weft_status_t (*progress)(void *coll, bool *moved);
    /* Optional. The core is about to sleep during a call. WEFT_PENDING: there is work, so it must
     * not. WEFT_OK: a peer that gives `progress` work will cause the host's `wake`. Default: the
     * plugin waits for messages only. */
    weft_status_t (*arm)(void *coll);
    /* Optional. The communicator has failed, in a call or not, and only `destroy` follows. The core
     * has dropped all messages. From then on nothing writes to the call's buffers, and no peer
     * ends a call well with bytes read from them after this. Default: nothing to do. */
    void (*cancel)(void *coll);
    /* Optional. Called now and then between calls, and before `destroy`. A plugin whose calls can
     * end without hearing from a peer looks, without waiting, at what peers have done since, and
     * calls `mismatch` if it differs. Default: nothing to do; the core does this for messages. */
    void (*audit)(void *coll);
    /* Required of a plugin that takes device memory. Comes once for each device, before the first
     * stream there is held for the communicator, and loads the kernels that any call may need. A
     * failure is left for the calls that need them to report. While any such plugin serves a
     * communicator, only such plugins get its gatherv, scatterv and alltoallv, in host memory too.
     * So have `create` give WEFT_ERR_UNSUPPORTED unless `possible` in device.h holds. */
    void (*prepare)(void *coll, const weft_device_t *device);
} weft_coll_vtable_t;

#ifdef __cplusplus
}
#endif
#endif
