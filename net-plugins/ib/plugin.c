#include "front.h"

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    return verbs_front_probe(host, job, result, "ib", false);
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t plugin =
        VERBS_PLUGIN("ib", "InfiniBand and RoCE, through verbs", probe);
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    (void)host;
    return plugins;
}
