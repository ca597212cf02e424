#include "front.h"

/* It serves other NICs too, but only when asked to. */
static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    return verbs_front_probe(host, job, result, "ib-cast", !result->named);
}

static const weft_plugin_t plugin =
    VERBS_PLUGIN("ib-cast", "verbs with a scheduler that weighs paths by RTT; drives AINIC", probe);
static const weft_plugin_t *const plugins[] = {&plugin, NULL};

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    (void)host;
    return plugins;
}
