/* The engine's probe, and its slots, each of which takes the lock that the deputy shares. */
#include "engine.h"
#include "fork_guard.h"
#include "ucx.h"

#include <stdio.h>
#include <stdlib.h>

#define SCORE 50

void net_lock(net_t *net)
{
    pthread_mutex_lock(&net->lock);
    log_capture(&net->complaint);
}

void net_unlock(net_t *net)
{
    log_capture(NULL);
    pthread_mutex_unlock(&net->lock);
}

static net_t *lock_net_of(void *endpoint)
{
    net_t *net = ((endpoint_t *)endpoint)->net;

    net_lock(net);
    return net;
}

static weft_status_t slot_open(const weft_host_t *host, const weft_job_t *job, void **opened)
{
    net_t *net = malloc(sizeof(*net));
    if (!net)
        return host->fail(WEFT_ERR_NO_MEMORY, "out of memory for the ucx plugin");
    *net = (net_t){.host = host, .job = job, .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    TAILQ_INIT(&net->endpoints);
    TAILQ_INIT(&net->due);
    TAILQ_INIT(&net->callers);
    *opened = net;
    return WEFT_OK;
}

static void slot_close(void *state)
{
    net_t *net = state;

    deputy_stop(net);
    net_lock(net);
    bool guarded = fork_guard_begin();
    worker_stop(net);
    fork_guard_end(guarded);
    net_unlock(net);
    free(net->slots);
    free(net);
}

static weft_status_t slot_endpoint_open(void *net, const weft_net_link_t *link, void **endpoint,
                                        void *handle, size_t *handle_bytes)
{
    net_lock(net);
    bool guarded = fork_guard_begin();
    weft_status_t status = endpoint_open(net, link, endpoint, handle, handle_bytes);
    fork_guard_end(guarded);
    net_unlock(net);
    return status;
}

static weft_status_t slot_endpoint_connect(void *endpoint, const void *handle, size_t handle_bytes)
{
    net_t *net = lock_net_of(endpoint);
    weft_status_t status = endpoint_connect(endpoint, handle, handle_bytes);
    net_unlock(net);
    return status;
}

static void slot_endpoint_close(void *endpoint)
{
    net_t *net = lock_net_of(endpoint);
    bool guarded = fork_guard_begin();
    endpoint_close(endpoint);
    fork_guard_end(guarded);
    net_unlock(net);
}

static weft_status_t slot_send(void *endpoint, weft_net_op_t *op)
{
    net_t *net = lock_net_of(endpoint);
    weft_status_t status = send_message(endpoint, op);
    net_unlock(net);
    return status;
}

static weft_status_t slot_fetch(void *endpoint, uint64_t ticket, weft_net_op_t *op)
{
    net_t *net = lock_net_of(endpoint);
    weft_status_t status = receive_fetch(endpoint, ticket, op);
    net_unlock(net);
    return status;
}

static weft_status_t slot_flush(void *endpoint)
{
    net_t *net = lock_net_of(endpoint);
    weft_status_t status = flush(endpoint);
    net_unlock(net);
    return status;
}

static bool slot_progress(void *net)
{
    net_lock(net);
    bool moved = progress(net);
    net_unlock(net);
    return moved;
}

static weft_status_t slot_arm(void *net, int *fd)
{
    net_lock(net);
    weft_status_t status = progress_arm(net, fd);
    net_unlock(net);
    return status;
}

#define SLOTS_BUT_ARM                                                               \
    .size = sizeof(weft_net_vtable_t), .open = slot_open, .close = slot_close,      \
    .endpoint_open = slot_endpoint_open, .endpoint_connect = slot_endpoint_connect, \
    .endpoint_close = slot_endpoint_close, .send = slot_send, .fetch = slot_fetch,  \
    .flush = slot_flush, .progress = slot_progress

static const weft_net_vtable_t sleeping = {SLOTS_BUT_ARM, .arm = slot_arm};
/* UCX's transport for EFA raises no events. */
static const weft_net_vtable_t polling = {SLOTS_BUT_ARM};

static weft_status_t require_efa_transport(const weft_host_t *host, const devices_t *devices)
{
    ucp_context_h context;
    complaint_t unused;

    log_capture(&unused);
    ucs_status_t status = config_make_context(devices, "srd", &context);
    if (status == UCS_OK)
        ucp_cleanup(context);
    log_capture(NULL);
    if (status != UCS_OK)
        return host->fail(WEFT_ERR_UNSUPPORTED,
                          "UCX %s finds no EFA device for its srd transport; use ofi, or a UCX "
                          "that was built with EFA",
                          ucp_get_version_string());
    return WEFT_OK;
}

weft_status_t weft_engine_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe)
{
    devices_t devices;

    log_divert();
    if (!imports_redirect())
        return host->fail(WEFT_ERR_SYSTEM,
                          "cannot make UCX open its descriptors close-on-exec: %m; allow mprotect, "
                          "or use another net plugin");
    weft_status_t status = config_check(host);
    if (status == WEFT_OK)
        status = devices_choose(host, job, "", &devices);
    if (status == WEFT_OK && !probe->named)
        status = require_efa_transport(host, &devices);
    if (status != WEFT_OK)
        return status;

    snprintf(probe->devices, sizeof(probe->devices), "UCX %.32s on %.960s",
             ucp_get_version_string(), devices.names);
    probe->score = SCORE;
    probe->reach = WEFT_REACH_LOCAL | WEFT_REACH_REMOTE;
    if (devices.rdma_ports) {
        probe->latency = devices.has_efa ? 15e-6 : 2e-6;
        probe->bandwidth = devices.has_efa ? 5e9 : 12.5e9; /* there payloads are copied */
    } else {
        bool loopback = inet_is_loopback(&devices.ip.addresses[0]);
        probe->latency = loopback ? 8e-6 : 30e-6;
        probe->bandwidth = loopback ? 3e9 : 1.25e9;
    }
    probe->vtable = devices.has_efa ? &polling : &sleeping;
    static const engine_rma_t native = {&rma_vtable};
    static const engine_rma_t emulated = {
        &rma_vtable,
        "on TCP, UCX emulates one-sided operations, and ends a target that cannot answer one"};
    probe->net_extension = devices.rdma_ports ? &native : &emulated;
    return WEFT_OK;
}
