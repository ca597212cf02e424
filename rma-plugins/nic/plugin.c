/* The descriptor of the RMA plugins ib, ib-cast, ucx and ofi, built once for each NET_NAME. Their
 * code is in the net plugin's engine, whose state it shares, and comes from that plugin's probe. */
#include "engine.h"

#include <stdio.h>
#include <weft/plugin/rma.h>

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *found)
{
    (void)job;
    const engine_rma_t *rma = found->net_extension;
    if (!rma)
        return host->fail(WEFT_ERR_UNSUPPORTED,
                          "the net plugin " NET_NAME " has no one-sided operations here");
    if (rma->caveat && !found->named)
        return host->fail(WEFT_ERR_UNSUPPORTED, "%s; it serves only if WEFT_RMA names it",
                          rma->caveat);
    found->vtable = rma->vtable;
    found->score = 100;
    snprintf(found->devices, sizeof(found->devices), "those of the net plugin " NET_NAME);
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t plugin = {sizeof(plugin),
                                         WEFT_ABI_MAJOR,
                                         WEFT_KIND_RMA,
                                         NET_NAME,
                                         "native RMA and atomics on the endpoints of " NET_NAME,
                                         .needs_net = NET_NAME,
                                         .probe = probe};
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    (void)host;
    return plugins;
}
