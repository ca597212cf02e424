/* The descriptor, and the state of a job. */
#include "hosting.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Two copies by one core bound it, however fast the link. */
#define MOST_BANDWIDTH 10e9

static const weft_setting_t settings[] = {
    {SETTING_PLUGIN, WEFT_SETTING_TEXT, 0, "",
     "NCCL net plugins to host, of which the first that works is used: a path, a file name, or X "
     "for libnccl-net-X.so. Empty: libnccl-net.so, then librccl-net.so.",
     .alias = "NCCL_NET_PLUGIN"},
    {SETTING_ABI, WEFT_SETTING_INTEGER, 0, "0",
     "The version of NCCL's plugin ABI to use, from 6 to 12. 0: the library's newest.", .min = 0,
     .max = NCCL_NEWEST_ABI},
    {SETTING_DEVICE, WEFT_SETTING_INTEGER, 0, "-1",
     "The hosted library's device to use. -1: pairs of ranks spread over all.", .min = -1,
     .max = 1023},
    {SETTING_PARCEL, WEFT_SETTING_BYTES, WEFT_SETTING_UNIFORM, "128K",
     "The longest transfer of the hosted library. Each peer takes 16 times this much memory.",
     .min = 2 * EAGER_BYTES, .max = 16 << 20},
    {"WEFT_NCCL_OFFER", WEFT_SETTING_TEXT, 0, "",
     "Net plugins that libnccl-net-weft.so offers to NCCL, written as in WEFT_NET. Empty: as "
     "WEFT_NET says."},
};

static size_t parcel_bytes(const weft_host_t *host, const weft_job_t *job)
{
    return (size_t)host->setting(job, SETTING_PARCEL)->number / 64 * 64;
}

static weft_status_t rate_device(const weft_host_t *host, const weft_job_t *job,
                                 const vendor_t *vendor, int index, weft_probe_t *probe,
                                 size_t *used)
{
    vendor_device_t device;
    nccl_result_t result = vendor_describe(vendor, index, &device);
    const char *name = vendor->table->name;
    if (result != NCCL_OK)
        return host->fail(WEFT_ERR_PLUGIN, "%s cannot describe its device %d: %s", name, index,
                          library_complaint(result));
    if (!(device.memory_kinds & NCCL_HOST_MEMORY))
        return host->fail(WEFT_ERR_UNSUPPORTED, "%s takes no host memory on %s", name, device.name);
    if (device.longest_message && device.longest_message < parcel_bytes(host, job))
        return host->fail(WEFT_ERR_INVALID, "%s sends at most %zu bytes; lower " SETTING_PARCEL,
                          name, device.longest_message);
    if (*used < sizeof(probe->devices))
        *used += (size_t)snprintf(probe->devices + *used, sizeof(probe->devices) - *used,
                                  "%s%s (%s v%d, %d Mbit/s)", *used ? "\n" : "", device.name, name,
                                  vendor->version, device.port.megabits);
    double bandwidth = device.port.megabits * 1e6 / 8;
    if (bandwidth > 0 && bandwidth < probe->bandwidth)
        probe->bandwidth = bandwidth;
    if (device.port.microseconds / 1e6 > probe->latency)
        probe->latency = device.port.microseconds / 1e6;
    return WEFT_OK;
}

static weft_status_t net_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe)
{
    if (!probe->named)
        return host->fail(WEFT_ERR_UNSUPPORTED, "it serves only when WEFT_NET names it");
    const library_t *library = NULL;
    weft_status_t status = library_get(host, job, &library);
    if (status != WEFT_OK)
        return status;
    int chosen = (int)host->setting(job, SETTING_DEVICE)->number;
    if (chosen >= library->device_count)
        return host->fail(WEFT_ERR_INVALID, SETTING_DEVICE " is %d, but %s has devices 0 to %d",
                          chosen, library->vendor.table->name, library->device_count - 1);

    probe->score = 40;
    probe->reach = WEFT_REACH_LOCAL | WEFT_REACH_REMOTE;
    probe->latency = 10e-6; /* most libraries say 0 */
    probe->bandwidth = MOST_BANDWIDTH;
    size_t used = 0;
    for (int i = 0; i < library->device_count && status == WEFT_OK; i++)
        if (chosen < 0 || chosen == i)
            status = rate_device(host, job, &library->vendor, i, probe, &used);
    return status;
}

static weft_status_t net_open(const weft_host_t *host, const weft_job_t *job, void **opened)
{
    const library_t *library = NULL;
    weft_status_t status = library_get(host, job, &library);
    if (status != WEFT_OK)
        return status;
    net_t *net = malloc(sizeof(*net));
    if (!net)
        return host->fail(WEFT_ERR_NO_MEMORY, "no memory for the nccl plugin");
    *net = (net_t){host, job, library, parcel_bytes(host, job), .timer = -1};
    TAILQ_INIT(&net->endpoints);
    *opened = net;
    return WEFT_OK;
}

static void net_close(void *state)
{
    net_t *net = state;
    if (net->timer >= 0)
        close(net->timer);
    free(net);
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_net_vtable_t vtable = {sizeof(vtable), net_open,         net_close,
                                             endpoint_open,  endpoint_connect, endpoint_close,
                                             transmit_send,  transmit_fetch,   transmit_flush,
                                             progress,       progress_arm};
    static const weft_plugin_t plugin = {sizeof(plugin),
                                         WEFT_ABI_MAJOR,
                                         WEFT_KIND_NET,
                                         "nccl",
                                         .summary = "A vendor's net plugin for NCCL or RCCL",
                                         WEFT_PLUGIN_SETTINGS(settings),
                                         .probe = net_probe,
                                         .vtable = &vtable};
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    (void)host;
    return plugins;
}
