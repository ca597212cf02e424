/* The collective plugin "gpu": the plans of p2p and hier, in longer pieces, on a device. */
#include "hier.h"
#include "p2p.h"
#include "workspace.h"

#include <stdlib.h>

#define P2P_COUNT ((int)(sizeof((const char *[]){P2P_NAMES}) / sizeof(const char *)))
#define PIECES_OF_SCRATCH 4

static const weft_setting_t settings[] = {
    {"WEFT_GPU_CHUNK", WEFT_SETTING_BYTES, WEFT_SETTING_UNIFORM, "16M",
     "The length of a piece of a collective in GPU memory. A communicator takes up to 8 times that "
     "as scratch.",
     .min = 4096, .max = 1 << 30},
};

typedef struct gpu {
    const weft_host_t *host;
    const weft_job_t *job;
    size_t chunk_bytes;
    void *flat, *layered; /* executors; the second is NULL on one host */
    void *running;
    workspace_t *workspaces;
} gpu_t;

/* A job may have ranks with no GPU, so it is left to each communicator. */
static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)host;
    (void)job;
    result->score = 5;
    return WEFT_OK;
}

static weft_status_t create(const weft_host_t *host, const weft_job_t *job,
                            const weft_group_t *group, void **coll)
{
    if (!host->device->possible(job))
        return host->fail(WEFT_ERR_UNSUPPORTED, "this rank has no device plugin");
    gpu_t *gpu = *coll = malloc(sizeof *gpu);
    if (!gpu)
        return host->fail(WEFT_ERR_NO_MEMORY, "out of memory");
    *gpu = (gpu_t){host, job, (size_t)host->setting(job, settings[0].name)->number};
    weft_status_t status =
        executor_create(host, group, p2p_algorithms, p2p_layout_create(group), &gpu->flat);
    if (status == WEFT_OK)
        status = hier_create(host, group, &gpu->layered);
    if (status == WEFT_ERR_UNSUPPORTED)
        status = WEFT_OK;
    executor_t *executors[] = {gpu->flat, gpu->layered};
    for (int i = 0; i < 2 && executors[i]; i++)
        executors[i]->scratch_budget = PIECES_OF_SCRATCH * gpu->chunk_bytes;
    return status;
}

static void destroy(void *coll)
{
    gpu_t *gpu = coll;
    workspaces_free(gpu->workspaces);
    if (gpu->flat)
        executor_destroy(gpu->flat);
    if (gpu->layered)
        executor_destroy(gpu->layered);
    free(gpu);
}

/* Also makes the choice's index that of the executor's own table. */
static void *executor_for(const gpu_t *gpu, weft_coll_choice_t *choice)
{
    if (choice->algorithm < P2P_COUNT)
        return gpu->flat;
    choice->algorithm -= P2P_COUNT;
    return gpu->layered;
}

static bool estimate(void *coll, const weft_coll_shape_t *shape, weft_coll_choice_t *choice)
{
    int algorithm = choice->algorithm;
    void *executor = executor_for(coll, choice);
    bool fits = shape->device && executor && executor_estimate(executor, shape, choice);
    choice->algorithm = algorithm;
    return fits;
}

static weft_status_t start(void *coll, const weft_coll_call_t *call,
                           const weft_coll_choice_t *given)
{
    gpu_t *gpu = coll;
    weft_coll_choice_t choice = {.algorithm = given->algorithm,
                                 .chunk_bytes =
                                     given->chunk_bytes ? given->chunk_bytes : gpu->chunk_bytes};
    gpu->running = executor_for(gpu, &choice);
    if (!call->device)
        return executor_start(gpu->running, call, &choice);
    workspace_t *workspace;
    weft_status_t status =
        workspace_get(&gpu->workspaces, gpu->host, gpu->job, call->device, &workspace);
    return status ? status
                  : executor_start_on(gpu->running, workspace_engine(workspace), call, &choice);
}

static weft_status_t progress(void *coll, bool *moved)
{
    return executor_progress(((gpu_t *)coll)->running, moved);
}

static weft_status_t arm(void *coll)
{
    return executor_arm(((gpu_t *)coll)->running);
}

static void cancel(void *coll)
{
    workspaces_drain(((gpu_t *)coll)->workspaces);
}

static void prepare(void *coll, const weft_device_t *device)
{
    gpu_t *gpu = coll;
    workspace_t *workspace;
    if (workspace_get(&gpu->workspaces, gpu->host, gpu->job, device, &workspace) == WEFT_OK)
        workspace_load_kernels(workspace);
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const char *const names[] = {P2P_NAMES, HIER_NAMES, NULL};
    static const weft_coll_vtable_t vtable = {.size = sizeof vtable,
                                              .algorithms = names,
                                              .create = create,
                                              .destroy = destroy,
                                              .estimate = estimate,
                                              .start = start,
                                              .progress = progress,
                                              .arm = arm,
                                              .cancel = cancel,
                                              .prepare = prepare};
    static const weft_plugin_t gpu = {.size = sizeof gpu,
                                      .abi_major = WEFT_ABI_MAJOR,
                                      .kind = WEFT_KIND_COLL,
                                      .name = "gpu",
                                      .summary =
                                          "Collectives in GPU memory, with reductions in kernels",
                                      WEFT_PLUGIN_SETTINGS(settings),
                                      .probe = probe,
                                      .vtable = &vtable};
    static const weft_plugin_t *const plugins[] = {&gpu, NULL};
    (void)host;
    return plugins;
}
