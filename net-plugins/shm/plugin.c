/* The net plugin "shm": messages between the ranks of one host, through shared memory. */
#include "shm.h"

#include <stdio.h>

static const weft_setting_t settings[] = {
    {SETTING_SINGLE_COPY, WEFT_SETTING_BOOL, 0, "1",
     "Read large messages straight from the sender with process_vm_readv, where that is allowed "
     "and faster. Off: never make that system call."},
};

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)host;
    (void)job;
    result->score = 1000;
    result->reach = WEFT_REACH_LOCAL;
    result->latency = 0.2e-6;
    result->bandwidth = 6e9;
    snprintf(result->devices, sizeof(result->devices), "shared memory");
    return WEFT_OK;
}

/* No `flush`: an operation completes only once all that it owes the peer is in the segment. */
static const weft_net_vtable_t vtable = {
    .size = sizeof(vtable),
    .open = net_open,
    .close = net_close,
    .endpoint_open = endpoint_open,
    .endpoint_connect = endpoint_connect,
    .endpoint_close = endpoint_close,
    .send = endpoint_send,
    .fetch = endpoint_fetch,
    .progress = net_progress,
    .arm = net_arm,
};

static const weft_plugin_t plugin = {
    .size = sizeof(plugin),
    .abi_major = WEFT_ABI_MAJOR,
    .kind = WEFT_KIND_NET,
    .name = "shm",
    .summary = "Shared-memory rings and single-copy reads between the ranks of a host",
    WEFT_PLUGIN_SETTINGS(settings),
    .probe = probe,
    .vtable = &vtable,
};

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    (void)host;
    return plugins;
}
