#include "executor.h"
#include "hier.h"

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)host;
    (void)job;
    result->score = 20;
    return WEFT_OK;
}

static weft_status_t create(const weft_host_t *host, const weft_job_t *job,
                            const weft_group_t *group, void **coll)
{
    (void)job;
    return hier_create(host, group, coll);
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_coll_vtable_t vtable = EXECUTOR_VTABLE(hier_names, create);
    static const weft_plugin_t hier = {
        .size = sizeof hier,
        .abi_major = WEFT_ABI_MAJOR,
        .kind = WEFT_KIND_COLL,
        .name = "hier",
        .summary = "Collectives that work within each host and across hosts in turn",
        .probe = probe,
        .vtable = &vtable};
    static const weft_plugin_t *const plugins[] = {&hier, NULL};
    (void)host;
    return plugins;
}
