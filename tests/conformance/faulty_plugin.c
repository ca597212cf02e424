/* Wraps a real net plugin, and makes one of its operations go wrong. Serves one job a process. */
#include "faulty_plugin.h"

#include "audit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <weft/plugin/net.h>

#define DELAY_NANOSECONDS 5000000

typedef struct endpoint {
    void *inner;
    const weft_net_link_t *link;
} endpoint_t;

static const weft_host_t *core;
static weft_host_t inner_host;
static weft_net_host_t inner_net_host;
static weft_net_vtable_t inner, outer;
static const weft_plugin_t *inner_plugin;
static weft_plugin_t plugin;

static fault_t fault;
static long operations_left;
static weft_net_op_t *marked;         /* its completion is to go wrong */
static const weft_net_link_t *victim; /* the link of `marked` */
static bool completion_held;
static long long release_at;

static long long nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static bool is_the_one(void)
{
    if (--operations_left != 0)
        return false;
    fputs(FAULT_REPORT "\n", stderr);
    return true;
}

static bool refuses(void)
{
    return fault == FAULT_REFUSE && is_the_one();
}

static weft_status_t refusal(void)
{
    return core->fail(WEFT_ERR_SYSTEM, FAULT_REASON);
}

static void consider(const weft_net_link_t *link, weft_net_op_t *op)
{
    if (fault != FAULT_REFUSE && is_the_one())
        marked = op, victim = link;
}

static bool holds_back(const weft_net_op_t *op)
{
    if (op != marked)
        return false;
    completion_held = true;
    release_at = nanoseconds() + DELAY_NANOSECONDS;
    return true;
}

static void complete(weft_net_op_t *op)
{
    audit_complete(op);
    if (!holds_back(op))
        core->net->complete(op);
}

/* A fetch that is going to fail brings no data. */
static void place(weft_net_op_t *op, uint64_t offset, const void *data, size_t bytes)
{
    audit_place(op, offset, bytes);
    if (op != marked || fault != FAULT_BREAK)
        core->net->place(op, offset, data, bytes);
}

static void deliver(const weft_net_link_t *link, const void *header, size_t header_bytes,
                    const void *payload, uint64_t length)
{
    audit_arrival("deliver");
    core->net->deliver(link, header, header_bytes, payload, length);
}

static weft_net_op_t *announce(const weft_net_link_t *link, const void *header, size_t header_bytes,
                               uint64_t length, uint64_t ticket)
{
    audit_arrival("announce");
    weft_net_op_t *op = core->net->announce(link, header, header_bytes, length, ticket);
    if (op) {
        audit_begin(link, op);
        consider(link, op);
    }
    return op;
}

static weft_status_t open_net(const weft_host_t *host, const weft_job_t *job, void **net)
{
    (void)host;
    return inner.open(&inner_host, job, net);
}

static weft_status_t endpoint_open(void *net, const weft_net_link_t *link, void **opened,
                                   void *handle, size_t *handle_bytes)
{
    void *wrapped = NULL;
    weft_status_t status =
        refuses() ? refusal() : inner.endpoint_open(net, link, &wrapped, handle, handle_bytes);
    if (status != WEFT_OK)
        return status;
    endpoint_t *endpoint = malloc(sizeof(*endpoint));
    if (!endpoint)
        abort();
    *endpoint = (endpoint_t){wrapped, link};
    *opened = endpoint;
    return WEFT_OK;
}

static weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes)
{
    const endpoint_t *endpoint = state;
    weft_status_t status = inner.endpoint_connect(endpoint->inner, handle, handle_bytes);
    return status == WEFT_OK && refuses() ? refusal() : status;
}

static void endpoint_close(void *state)
{
    endpoint_t *endpoint = state;
    if (endpoint->link == victim)
        marked = NULL, victim = NULL, completion_held = false;
    audit_close(endpoint->link);
    inner.endpoint_close(endpoint->inner);
    free(endpoint);
}

static weft_status_t send_message(void *state, weft_net_op_t *op)
{
    const endpoint_t *endpoint = state;
    if (refuses())
        return refusal();
    consider(endpoint->link, op);
    audit_begin(endpoint->link, op);
    weft_status_t status = audit_returned(op, inner.send(endpoint->inner, op));
    return status == WEFT_OK && holds_back(op) ? WEFT_PENDING : status;
}

static weft_status_t fetch(void *state, uint64_t ticket, weft_net_op_t *op)
{
    const endpoint_t *endpoint = state;
    if (refuses())
        return refusal();
    consider(endpoint->link, op);
    audit_begin(endpoint->link, op);
    weft_status_t status = audit_returned(op, inner.fetch(endpoint->inner, ticket, op));
    return status == WEFT_OK && holds_back(op) ? WEFT_PENDING : status;
}

static weft_status_t flush(void *state)
{
    const endpoint_t *endpoint = state;
    return inner.flush ? inner.flush(endpoint->inner) : WEFT_OK;
}

static bool progress(void *net)
{
    bool moved = audit_progress(inner.progress, net);
    if (!completion_held || nanoseconds() < release_at)
        return moved;
    weft_net_op_t *op = marked;
    marked = NULL, completion_held = false;
    if (fault == FAULT_DELAY) {
        core->net->complete(op);
    } else {
        core->net->broken(victim, FAULT_REASON);
    }
    return true;
}

static const weft_plugin_t *find_inner(void)
{
    const char *path = getenv(FAULT_PATH_VARIABLE), *name = getenv(FAULT_NAME_VARIABLE);
    void *library = path && name ? dlopen(path, RTLD_NOW) : NULL;
    const weft_plugin_t *const *(*entry)(const weft_host_t *) =
        library ? dlsym(library, "weft_plugin_entry") : NULL;
    if (!entry)
        abort();
    const weft_plugin_t *const *found = entry(&inner_host);
    while ((*found)->kind != WEFT_KIND_NET || strcmp((*found)->name, name) != 0)
        found++;
    return *found;
}

/* Both lead with their size, and the plugin's may be shorter. */
static void copy_table(void *to, size_t capacity, const void *from)
{
    size_t size = *(const size_t *)from;
    memcpy(to, from, size < capacity ? size : capacity);
    *(size_t *)to = capacity;
}

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

/* The inner plugin may have no table before its probe. */
static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)host;
    weft_status_t status = inner_plugin->probe(&inner_host, job, result);
    if (status != WEFT_OK)
        return status;
    copy_table(&inner, sizeof(inner), inner_plugin->vtable ? inner_plugin->vtable : result->vtable);
    /* No `arm`, so that the core polls, and a held completion is released in time. */
    outer = (weft_net_vtable_t){.size = sizeof(outer),
                                .open = open_net,
                                .close = inner.close,
                                .endpoint_open = endpoint_open,
                                .endpoint_connect = endpoint_connect,
                                .endpoint_close = endpoint_close,
                                .send = send_message,
                                .fetch = inner.fetch ? fetch : NULL,
                                .flush = flush,
                                .progress = progress,
                                .forget = inner.forget};
    result->vtable = &outer;
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    fault = (fault_t)number_in(FAULT_KIND_VARIABLE);
    operations_left = number_in(FAULT_AT_VARIABLE);
    core = host;
    inner_host = *host;
    inner_host.net = &inner_net_host;
    inner_net_host = *host->net;
    inner_net_host.deliver = deliver;
    inner_net_host.announce = announce;
    inner_net_host.place = place;
    inner_net_host.complete = complete;

    inner_plugin = find_inner();
    copy_table(&plugin, sizeof(plugin), inner_plugin);
    plugin.probe = probe;
    plugin.vtable = NULL;
    return plugins;
}
