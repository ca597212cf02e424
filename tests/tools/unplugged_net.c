/* A net plugin with the best score between hosts, whose NIC never connects. With TEST_DIE set, an
 * attempt ends the process. With TEST_DOWN set, the probe already finds the NIC unusable. */
#include <stdlib.h>
#include <string.h>
#include <weft/plugin/net.h>

static weft_status_t open_net(const weft_host_t *host, const weft_job_t *job, void **net)
{
    (void)job;
    *net = (void *)host;
    return WEFT_OK;
}

static weft_status_t refuse(void *net, const weft_net_link_t *link, void **endpoint, void *handle,
                            size_t *handle_bytes)
{
    (void)link, (void)endpoint, (void)handle, (void)handle_bytes;
    if (getenv("TEST_DIE"))
        _Exit(0);
    return ((const weft_host_t *)net)->fail(WEFT_ERR_SYSTEM, "nic0 has no cable");
}

static weft_status_t never_connect(void *endpoint, const void *handle, size_t handle_bytes)
{
    (void)endpoint, (void)handle, (void)handle_bytes;
    return WEFT_ERR_PLUGIN;
}

static weft_status_t never_send(void *endpoint, weft_net_op_t *op)
{
    (void)endpoint, (void)op;
    return WEFT_ERR_PLUGIN;
}

static bool idle(void *net)
{
    (void)net;
    return false;
}

static void close_nothing(void *state)
{
    (void)state;
}

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)job;
    if (getenv("TEST_DOWN"))
        return host->fail(WEFT_ERR_SYSTEM, "nic0 is down");
    result->score = 900;
    result->reach = WEFT_REACH_REMOTE;
    strcpy(result->devices, "nic0");
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_net_vtable_t vtable = {.size = sizeof(vtable),
                                             .open = open_net,
                                             .close = close_nothing,
                                             .endpoint_open = refuse,
                                             .endpoint_connect = never_connect,
                                             .endpoint_close = close_nothing,
                                             .send = never_send,
                                             .progress = idle};
    static const weft_plugin_t plugin = {sizeof(plugin), WEFT_ABI_MAJOR, WEFT_KIND_NET,
                                         "unplugged",    .probe = probe, .vtable = &vtable};
    static const weft_plugin_t *const all[] = {&plugin, NULL};
    (void)host;
    return all;
}
