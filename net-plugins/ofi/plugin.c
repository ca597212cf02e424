/* The descriptor. libfabric is loaded, with the engine, only where there is a use for it. */
#include "engine.h"
#include "hardware.h"

static const weft_setting_t settings[] = {
    {PROVIDER_SETTING, WEFT_SETTING_TEXT, 0, "",
     "The libfabric provider, such as efa, cxi, verbs or tcp. Empty: the one for the hardware."},
};

static weft_status_t net_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe)
{
    hardware_t hardware;

    if (!probe->named && !hardware_find(job->loopback_only, &hardware))
        return host->fail(WEFT_ERR_UNSUPPORTED,
                          job->loopback_only ? "there is no EFA or Slingshot device, and a job on "
                                               "loopback cannot use iWARP or usNIC"
                                             : "there is no EFA, Slingshot, iWARP or usNIC device");
    return engine_probe(host, job, probe, "ofi");
}

static const weft_plugin_t plugin = {
    .size = sizeof(plugin),
    .abi_major = WEFT_ABI_MAJOR,
    .kind = WEFT_KIND_NET,
    .name = "ofi",
    .summary = "libfabric's reliable datagrams, for EFA, Slingshot, iWARP and usNIC",
    WEFT_PLUGIN_SETTINGS(settings),
    .probe = net_probe,
};

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};

    (void)host;
    return plugins;
}
