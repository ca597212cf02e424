/* What every kind of plugin has in common: the entry point, the descriptor and the host's services.
 *
 * Compatibility. Every table and argument struct leads with its size and only grows at the end,
 * where zero means the old behaviour. The core treats slots past a plugin's table as NULL and
 * ignores slots that it does not know. A plugin tests WEFT_HAS before it uses a member that is
 * newer than the oldest core it supports. WEFT_ABI_MAJOR changes only if that scheme does.
 * Whoever makes a struct sets its size, and zeroes what it does not set, apart from `scratch`,
 * `core` and `padding`. Whoever fills another's struct stays within its size. Enums gain values,
 * which a plugin declines as the slot allows. Limits such as WEFT_NET_MAX_HEADER never change.
 *
 * Ownership. An argument lasts for the call unless stated. Give the host the very job, group, link,
 * operation or device that it gave, never a copy. Handles have no alignment, and the length of one
 * that a slot writes starts as 0.
 *
 * Threads. Calls into the plugins of one job are serialised, but may come from different threads.
 * Two jobs in one process run concurrently, so keep no mutable globals. Call the host only from
 * inside a slot. A service never calls back into the slots of the plugin that called it.
 *
 * Blocking. No slot waits for a peer. One that has much to do does a few milliseconds' worth.
 *
 * Errors. A slot that fails returns what `fail` returns, so that the user gets its words. It
 * may give WEFT_PENDING only where stated. One that fails to open something cleans up itself, as no
 * close follows, unless stated.
 *
 * Manners. Never exit, print, install a signal handler, raise SIGPIPE or leave a file behind. Open
 * descriptors close-on-exec, move them off 0 to 2, which the program may have closed, expect them
 * to be numbered above 1023, and expect EINTR. A forked child keeps copies of them, so shut a
 * socket down before closing it, or its peer may never learn. */
#ifndef WEFT_PLUGIN_PLUGIN_H
#define WEFT_PLUGIN_PLUGIN_H

#include <stdbool.h>
#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_ABI_MAJOR 1

#define WEFT_HAS(pointer, member) \
    ((pointer)->size >=           \
     offsetof(__typeof__(*(pointer)), member) + sizeof(__typeof__((pointer)->member)))

#define WEFT_PRINTF(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))

typedef enum weft_kind {
    WEFT_KIND_NET = 1,
    WEFT_KIND_RMA,
    WEFT_KIND_COLL,
    WEFT_KIND_TUNER,
    WEFT_KIND_DEVICE
} weft_kind_t;

typedef enum weft_log_level {
    WEFT_LOG_NONE,
    WEFT_LOG_WARN,
    WEFT_LOG_INFO,
    WEFT_LOG_DEBUG
} weft_log_level_t;

/* ---- Settings ---- */

typedef enum weft_setting_type {
    WEFT_SETTING_TEXT,
    WEFT_SETTING_BOOL,     /* 1, on, yes, true and their opposites: `number` */
    WEFT_SETTING_INTEGER,  /* `number` */
    WEFT_SETTING_BYTES,    /* 4096, 64K, 1.5 MiB; units are powers of 1024: `number` */
    WEFT_SETTING_DURATION, /* 30, 500ms, 2 min, inf: `seconds` */
    WEFT_SETTING_CHOICE,   /* one of `choices`: its index in `number` */
    WEFT_SETTING_RANGE     /* 5000-5100, or one number: `number` to `last`; both 0 if empty */
} weft_setting_type_t;

#define WEFT_SETTING_UNIFORM 1U /* init fails unless all ranks have the same value */
#define WEFT_SETTING_SECRET 2U  /* the value is never shown */

typedef struct weft_setting {
    const char *name; /* the variable: WEFT_<PLUGIN>_<WHAT> */
    weft_setting_type_t type;
    uint32_t flags;
    const char *default_value; /* as a user would type it */
    const char *help;
    const char *alias;   /* another library's variable that serves as the default, or NULL */
    const char *choices; /* separated by commas */
    int64_t min, max;    /* for INTEGER, BYTES and RANGE; both 0: anything from 0 up */
} weft_setting_t;

typedef struct weft_value {
    size_t size;
    const char *text;   /* without surrounding space; never NULL */
    const char *origin; /* the variable to name in a message about this value */
    int64_t number, last;
    double seconds;
} weft_value_t;

/* ---- The job and its groups ---- */

/* One weft_comm_init. The core owns it, and it outlives everything made from it. Its ranks never
 * change. `probe` runs before they have met and may use only `loopback_only`. */
typedef struct weft_job {
    size_t size;
    int rank, ranks;
    bool loopback_only; /* no socket may bind or connect beyond the loopback interface */
    bool crowded;       /* ranks on this machine outnumber the cores that they may use */
    /* The numeric local address that reached the root, or "" if none beyond loopback did. */
    const char *preferred_address;
} weft_job_t;

/* A communicator as plugins see it. Apart from `rank` it is the same on all members. It never
 * changes, and lasts until a collective plugin's `destroy` returns. */
typedef struct weft_group {
    size_t size;
    int rank, ranks;
    int hosts;
    const int *host_of;  /* by rank: 0 to hosts - 1, numbered in order of first appearance */
    const int *job_rank; /* by rank */
    double crowding;     /* the most ranks per usable core on any machine of the job */
    /* Seconds one way and bytes a second, as the net plugins rate them within and between hosts. */
    double local_latency, local_bandwidth;
    double remote_latency, remote_bandwidth;
    bool reproducible;    /* reductions must combine ranks 0, 1, 2, ... strictly left to right */
    bool narrow_partials; /* partial results of 16- and 8-bit floats may travel rounded */
    /* The names of the net plugins whose ratings those are; "" where none has that reach. */
    const char *local_net, *remote_net;
} weft_group_t;

/* Names a place in a rank's weft_mem_alloc memory to the other ranks of its host. Plain data, which
 * never grows. */
typedef struct weft_shared_ref {
    uint64_t segment, offset;
} weft_shared_ref_t;

typedef struct weft_device weft_device_t; /* see device.h */

/* Memory whose life the core knows, so that a registration of it can be kept. */
typedef struct weft_allocation {
    size_t size;
    uint64_t id; /* never 0, and never used again in the job */
    void *base;
    size_t bytes;
    weft_memory_t memory;
    bool is_virtual;             /* one segment of a mapping by cuMemMap or hipMemMap */
    bool is_unpinnable;          /* no NIC can reach it, as with managed memory */
    const weft_device_t *device; /* NULL for host memory */
} weft_allocation_t;

/* ---- Services ---- */

/* It lasts as long as the process. None of these blocks. Peers are job ranks. */
typedef struct weft_host {
    size_t size;
    /* A given warning is printed once per job. */
    void (*log)(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
        WEFT_PRINTF(3);
    /* Records the reason for a failure and returns `status`. Name the cause and the remedy, with no
     * full stop; the core adds the ranks and the operation. %m is allowed. */
    weft_status_t (*fail)(weft_status_t status, const char *format, ...) WEFT_PRINTF(2);
    /* The parsed value of the core's or any loaded plugin's setting, or NULL if there is no such
     * row. It lasts as long as the job. A search by name: keep the result. */
    const weft_value_t *(*setting)(const weft_job_t *job, const char *name);

    /* Ends the sleep of `peer`, which is on this host. A system call: make it only when the peer
     * has said through shared memory that it may be asleep. */
    void (*wake)(const weft_job_t *job, int peer);

    /* Zeroed, page-aligned shared memory for this rank and one other of its host, which attaches by
     * `id`. It has no name in any file system, and lives until both have released it. Pages cost
     * memory only once touched. */
    weft_status_t (*segment_create)(const weft_job_t *job, size_t bytes, uint64_t *id, void **base);
    /* WEFT_PENDING: call again later; the core wakes up when the answer is in. Fails unless the
     * segment has exactly `bytes`. */
    weft_status_t (*segment_attach)(const weft_job_t *job, int peer, uint64_t id, size_t bytes,
                                    void **base);
    void (*segment_release)(const weft_job_t *job, void *base);
    /* The same for all members of `group` on this host, for use in a plugin's `create`: each calls
     * it with the same arguments until it stops giving WEFT_PENDING. `key` tells apart the segments
     * of one group; use the plugin's name. The core releases it after the plugin's `destroy`. */
    weft_status_t (*node_segment)(const weft_group_t *group, const char *key, size_t bytes,
                                  void **base);

    /* Whether the range lies in this rank's weft_mem_alloc memory, and if so where. Cheap. */
    bool (*shared_find)(const weft_job_t *job, const void *address, size_t bytes,
                        weft_shared_ref_t *ref);
    /* The address here of a range that `peer`, on this host, found. Checks the bounds. The first
     * use of a segment gives WEFT_PENDING as in segment_attach; later ones are cheap. The mapping
     * lasts as long as the job. */
    weft_status_t (*shared_map)(const weft_job_t *job, int peer, weft_shared_ref_t ref,
                                size_t bytes, void **address);

    /* Whether the range lies within one such allocation, and if so which. The caller sets `size`.
     * They are weft's own host memory, and all device memory once a call has been given any. Net
     * plugins hear of their end through `forget`. Any other memory may be unmapped and mapped again
     * as soon as an operation has ended. */
    bool (*allocation_find)(const weft_job_t *job, const void *address, size_t bytes,
                            weft_allocation_t *allocation);

    /* The first three are each for plugins of that kind alone. */
    const struct weft_net_host *net;       /* see net.h */
    const struct weft_coll_host *coll;     /* see coll.h */
    const struct weft_rma_host *rma;       /* see rma.h */
    const struct weft_device_host *device; /* see device.h */
} weft_host_t;

/* ---- The descriptor ---- */

#define WEFT_REACH_LOCAL 1U  /* ranks on this host */
#define WEFT_REACH_REMOTE 2U /* ranks on other hosts */

/* The core zeroes it and sets the first two members; `probe` fills the rest. */
typedef struct weft_probe {
    size_t size;
    /* A setting asks for the plugin, so it should serve even where it is not the best. */
    bool named;
    /* Above 0. It orders plugins of one kind, highest first, unless a setting lists them.
     *   net:    the first that reaches a peer is used. shm has 1000, ib 100, socket 10.
     *   rma:    the first native one on a net plugin is used, and the first carrier. The native
     *           ones of NICs have 100, that of shm 1000, and the carrier `message` 10.
     *   coll:   prices decide, and the order only between equal ones. shm has 100, p2p 10.
     *   tuner:  the first runs last, and so overrules the others. table has 100.
     *   device: cuda and hip have 100. */
    int score;
    weft_memory_t memory; /* the kind that a device plugin drives */
    /* Net plugins only. Ratings are rough, and must not be measured anew in each run. Tuners price
     * algorithms by them, and `model` takes 0 for no cost at all. */
    uint32_t reach;            /* one WEFT_REACH_* or both */
    double latency, bandwidth; /* seconds one way; bytes a second */
    char devices[1024];        /* for people: one a line */
    /* Net and RMA plugins whose descriptor has no vtable give it here. That lets one load a
     * vendor's library only once it has found the hardware. */
    const void *vtable;
    /* A net plugin may point this to anything that lasts as long as the process. The probe of a
     * plugin of another kind that names it in `needs_net` finds it here, or NULL if that net plugin
     * is not in use. The two agree on what it is. No other slot gets it, so it suits what a probe
     * needs, such as a version or the vtable; for the rest see `open` in rma.h. */
    const void *net_extension;
} weft_probe_t;

/* Everything that it points to lasts as long as the process; a plugin is never unloaded. */
typedef struct weft_plugin {
    size_t size;
    uint32_t abi_major; /* WEFT_ABI_MAJOR */
    weft_kind_t kind;
    /* At most 31 of a-z, 0-9, '-' and '_'. A search finds a file only as weft-KIND-NAME.so, after
     * any one of its plugins. */
    const char *name;
    const char *summary; /* a line for weft-info, or NULL */
    /* Use this plugin only if the job uses the net plugin of this name. NULL: with any. */
    const char *needs_net;

    const weft_setting_t *settings;
    size_t setting_count;
    size_t setting_size; /* sizeof(weft_setting_t) */

    /* Required. Looks at the hardware and the settings, talks to no peer and keeps nothing, as
     * no other slot need follow.
     * WEFT_ERR_UNSUPPORTED: nothing here to drive; the plugin is left out quietly.
     * WEFT_ERR_INVALID: a setting is wrong; init fails.
     * Any other failure: the hardware is there but unusable; it is left out with a warning. */
    weft_status_t (*probe)(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe);
    const void *vtable; /* the kind's table, such as weft_net_vtable_t; see also weft_probe_t */
} weft_plugin_t;

#define WEFT_PLUGIN_SETTINGS(rows)                                         \
    .settings = (rows), .setting_count = sizeof(rows) / sizeof((rows)[0]), \
    .setting_size = sizeof((rows)[0])

/* The one symbol that a plugin exports. Returns its descriptors, then NULL. It is called at every
 * init, from any thread, touches no hardware and calls no service: `host` is for WEFT_HAS. Do not
 * keep it: a process may have several, as under NCCL. Each object uses the one that was passed to
 * the slot that began its life. */
WEFT_API const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host);

#ifdef __cplusplus
}
#endif
#endif
