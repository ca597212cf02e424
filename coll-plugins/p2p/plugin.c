#include "executor.h"
#include "p2p.h"

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)host;
    (void)job;
    result->score = 10;
    return WEFT_OK;
}

static weft_status_t create(const weft_host_t *host, const weft_job_t *job,
                            const weft_group_t *group, void **coll)
{
    (void)job;
    return executor_create(host, group, p2p_algorithms, p2p_layout_create(group), coll);
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_coll_vtable_t vtable = EXECUTOR_VTABLE(p2p_names, create);
    static const weft_plugin_t p2p = {
        .size = sizeof p2p,
        .abi_major = WEFT_ABI_MAJOR,
        .kind = WEFT_KIND_COLL,
        .name = "p2p",
        .summary = "Every collective from point-to-point messages, over any net plugin",
        .probe = probe,
        .vtable = &vtable};
    static const weft_plugin_t *const plugins[] = {&p2p, NULL};
    (void)host;
    return plugins;
}
