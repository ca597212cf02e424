/* What one weft_comm_init knows before it talks to anyone: who it is, its settings and its plugins.
 * Functions that fail have called error_set. */
#ifndef WEFT_CORE_JOB_H
#define WEFT_CORE_JOB_H

#include "launch/launch.h"

#include <weft/plugin/device.h>
#include <weft/plugin/net.h>
#include <weft/plugin/rma.h>
#include <weft/plugin/tuner.h>

#define JOB_MAX_PLUGINS 16 /* in use, of one kind */

typedef enum core_setting {
    SETTING_RANK,
    SETTING_SIZE,
    SETTING_ROOT,
    SETTING_SECRET,
    SETTING_LAUNCHER,
    SETTING_HOST_ID,
    SETTING_NET,
    SETTING_RMA,
    SETTING_COLL,
    SETTING_TUNER,
    SETTING_DEVICE,
    SETTING_PLUGIN_PATH,
    SETTING_ALGORITHM,
    SETTING_INIT_TIMEOUT,
    SETTING_TIMEOUT,
    SETTING_PEER_TIMEOUT,
    SETTING_REPRODUCIBLE,
    SETTING_NARROW_PARTIALS,
    SETTING_PROGRESS_THREAD,
    SETTING_IFNAME,
    SETTING_PORT_RANGE,
    SETTING_CROSS_NIC,
    SETTING_DMABUF,
    SETTING_LOG,
    SETTING_DUMP_DIR,
    SETTING_TRACE,
    CORE_SETTING_COUNT
} core_setting_t;

typedef struct plugin {
    weft_plugin_t info;
    const char *path;
    bool named; /* by a setting, so that it must not be dropped in silence */
    weft_probe_t probe;
    /* Laid over defaults, so that no slot is NULL, except a net plugin's `arm`, `fetch` and
     * `forget`, an RMA plugin's `progress`, `window_close`, `atomic` and those for keys, and the
     * optional ones that concern devices. */
    union {
        weft_net_vtable_t net;
        weft_rma_vtable_t rma;
        weft_coll_vtable_t coll;
        weft_tuner_vtable_t tuner;
        weft_device_vtable_t device;
    };
    void *state;  /* from its `open` */
    bool started; /* of an RMA plugin: that has succeeded */
    weft_rma_traits_t traits;
} plugin_t;

typedef struct plugin_list {
    int count;
    plugin_t *at[JOB_MAX_PLUGINS]; /* best first */
} plugin_list_t;

typedef struct job {
    weft_job_t view;     /* first, so that a service can cast what a plugin hands it */
    char root_host[256]; /* without brackets; "" with a store, or for a job of one rank */
    uint16_t root_port;  /* under a launcher, the join may be what finds these two */
    launch_t launch;
    weft_store_t store; /* `put` is NULL unless the caller gave one */
    const weft_value_t *setting[CORE_SETTING_COUNT];
    /* After terms_apply these are the same on every rank, order and ratings included. */
    plugin_list_t nets, rmas, colls, tuners;
    plugin_list_t devices; /* this rank's own */

    struct settings *settings;
    struct catalog *catalog;
    struct log *log;
} job_t;

/* The services that plugins get. */
extern const weft_host_t core_host;

/* Fills a zeroed job from `config` (which may be NULL) and the environment: parses the settings,
 * and loads, probes and opens the plugins. job_close must follow, even after a failure. */
weft_status_t job_open(job_t *job, const weft_config_t *config);
void job_close(job_t *job);

/* The `log` and `setting` services. Any thread. */
void job_log(const weft_job_t *job, weft_log_level_t level, const char *format, ...) WEFT_PRINTF(3);
const weft_value_t *job_find_setting(const weft_job_t *job, const char *name);

/* The algorithm's place in WEFT_ALGORITHM, from 0, or INT_MAX if that does not name it. */
int job_algorithm_place(const job_t *job, const char *plugin, const char *algorithm);

/* "CUDA" or "HIP". */
static inline const char *job_memory_name(weft_memory_t memory)
{
    return memory == WEFT_MEMORY_CUDA ? "CUDA" : "HIP";
}

/* The device plugin in use for that kind of memory, or NULL. */
static inline const plugin_t *job_device_plugin(const job_t *job, weft_memory_t memory)
{
    for (int i = 0; i < job->devices.count; i++)
        if (job->devices.at[i]->probe.memory == memory && memory > WEFT_MEMORY_HOST)
            return job->devices.at[i];
    return NULL;
}

static inline void job_forget_allocation(const job_t *job, uint64_t allocation)
{
    for (int i = 0; i < job->nets.count; i++)
        if (job->nets.at[i]->net.forget)
            job->nets.at[i]->net.forget(job->nets.at[i]->state, allocation);
}

/* ---- Terms: what all ranks must agree on, merged up a tree and applied everywhere ---- */

#define TERMS_MAX_BYTES 8192

typedef struct terms {
    size_t bytes;
    uint8_t data[TERMS_MAX_BYTES];
} terms_t;

/* This rank's plugins, uniform settings and tuner fingerprints. */
weft_status_t terms_write(const job_t *job, terms_t *terms);
/* Keeps what both have. `theirs` came off the wire. WEFT_ERR_MISMATCH names the difference and a
 * rank on each side of it. */
weft_status_t terms_merge(terms_t *ours, const terms_t *theirs);
/* Narrows the job's plugins to the agreed ones. `reach` has the WEFT_REACH_* bits that some pair of
 * ranks needs. Fails on all ranks or on none. */
weft_status_t terms_apply(job_t *job, const terms_t *agreed, uint32_t reach);

#endif
