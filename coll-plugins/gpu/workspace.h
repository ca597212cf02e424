/* A communicator's queue, kernels and scratch memory on one device, as an engine for its plans. */
#ifndef WEFT_GPU_WORKSPACE_H
#define WEFT_GPU_WORKSPACE_H

#include "lanes.h"
#include "launch.h"

typedef struct workspace workspace_t;

/* The one for `device` in `*list`, to which it is added on first use. */
weft_status_t workspace_get(workspace_t **list, const weft_host_t *host, const weft_job_t *job,
                            const weft_device_t *device, workspace_t **found);
const engine_t *workspace_engine(const workspace_t *workspace);
/* Unless that has been done. */
weft_status_t workspace_load_kernels(workspace_t *workspace);
/* These two concern the whole list. */
void workspaces_drain(const workspace_t *list);
void workspaces_free(workspace_t *list);

#endif
