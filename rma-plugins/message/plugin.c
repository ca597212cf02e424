/* The RMA plugin "message": one-sided operations over any net plugin. */
#include "carrier.h"

#include <stdio.h>

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *found)
{
    (void)host, (void)job;
    found->score = 10;
    snprintf(found->devices, sizeof(found->devices), "any net plugin");
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t plugin = {
        sizeof(plugin),
        WEFT_ABI_MAJOR,
        WEFT_KIND_RMA,
        "message",
        "one-sided operations as messages, which the target serves",
        .probe = probe,
        .vtable = &carrier_vtable};
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    (void)host;
    return plugins;
}
