/* The descriptor, and the part of the probe that needs no UCX. */
#include "engine.h"
#include "rdma_devices.h"

/* Of the fabrics without reliable connections UCX drives EFA and Cray's uGNI, but its uGNI
 * transports cannot survive the failure of a peer. */
static bool has_efa(void)
{
    rdma_device_t devices[RDMA_MAX_DEVICES];
    size_t count = rdma_devices_list(devices);

    for (size_t i = 0; i < count; i++)
        if (devices[i].fabric == RDMA_FABRIC_EFA)
            return true;
    return false;
}

static weft_status_t net_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe)
{
    if (probe->named)
        return engine_probe(host, job, probe, "ucx");
    if (!has_efa())
        return host->fail(WEFT_ERR_UNSUPPORTED,
                          "there is no EFA device; WEFT_NET=ucx uses UCX on any other network");
    /* EFA is first of all ofi's, which does the warning if a device is unusable. */
    return engine_probe(host, job, probe, "ucx") == WEFT_OK ? WEFT_OK : WEFT_ERR_UNSUPPORTED;
}

static const weft_plugin_t plugin = {
    .size = sizeof(plugin),
    .abi_major = WEFT_ABI_MAJOR,
    .kind = WEFT_KIND_NET,
    .name = "ucx",
    .summary = "UCX's active messages, over TCP, verbs or EFA",
    .probe = net_probe,
};

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};

    (void)host;
    return plugins;
}
