/* The socket plugin, with one slot or service replaced. */
#include "flawed.h"

#include <stdlib.h>
#include <weft/plugin/net.h>

#define HOLD_PASSES 20

static const weft_host_t *core;
static weft_net_vtable_t sound, flawed;
static weft_net_host_t net_host;

/* ---- reorder: a send waits a little, and the endpoint's next one overtakes it ---- */

static weft_net_op_t *held;
static void *held_endpoint;
static int passes_left;

static weft_status_t send_second_first(void *endpoint, weft_net_op_t *op)
{
    if (held)
        return sound.send(endpoint, op);
    held = op, held_endpoint = endpoint, passes_left = HOLD_PASSES;
    return WEFT_PENDING;
}

static bool release_in_time(void *net)
{
    if (held && !passes_left--) {
        weft_net_op_t *op = held;
        held = NULL;
        if (sound.send(held_endpoint, op) == WEFT_OK)
            core->net->complete(op);
    }
    return sound.progress(net) || held;
}

static void close_and_drop(void *endpoint)
{
    if (endpoint == held_endpoint)
        held = NULL;
    sound.endpoint_close(endpoint);
}

/* ---- truncate: longer messages lose their last byte ---- */

static void deliver_less(const weft_net_link_t *link, const void *header, size_t header_bytes,
                         const void *payload, uint64_t length)
{
    core->net->deliver(link, header, header_bytes, payload, length - (length > 1000));
}

/* ---- complete-early: a send ends at once, and its buffer is read later ---- */

static weft_status_t send_and_forget(void *endpoint, weft_net_op_t *op)
{
    weft_net_op_t *copy = malloc(sizeof *copy);
    if (!copy)
        abort();
    *copy = *op;
    copy->size = 0; /* marks it as ours */
    weft_status_t status = sound.send(endpoint, copy);
    if (status != WEFT_PENDING)
        free(copy);
    return status < 0 ? status : WEFT_OK; /* NOLINT(clang-analyzer-unix.Malloc): see below */
}

static void complete_unless_ours(weft_net_op_t *op)
{
    if (op->size)
        core->net->complete(op);
    else
        free(op);
}

/* ---- lose-wake-up: the core is given nothing to sleep on ---- */

static weft_status_t arm_nothing(void *net, int *fd)
{
    weft_status_t status = sound.arm(net, fd);
    *fd = -1;
    return status;
}

/* ---- complete-in-send: a send that ends at once does so through the callback ---- */

static weft_status_t send_and_complete(void *endpoint, weft_net_op_t *op)
{
    weft_status_t status = sound.send(endpoint, op);
    if (status == WEFT_OK)
        core->net->complete(op);
    return status < 0 ? status : WEFT_PENDING;
}

/* ---- complete-in-fetch: a fetch ends through the callback ---- */

static weft_status_t fetch_and_complete(void *endpoint, uint64_t ticket, weft_net_op_t *op)
{
    (void)endpoint, (void)ticket;
    core->net->complete(op);
    return WEFT_PENDING;
}

/* ---- exit-in-send ---- */

static weft_status_t give_up(void *endpoint, weft_net_op_t *op)
{
    (void)endpoint, (void)op;
    exit(EXIT_SUCCESS);
}

/* ---- wild-send: a call that leaves no stack to follow ---- */

static weft_status_t send_through_null(void *endpoint, weft_net_op_t *op)
{
    static volatile weft_net_vtable_t empty;
    return empty.send(endpoint, op); /* NOLINT(clang-analyzer-core.CallAndMessage) */
}

static weft_status_t open_with_our_services(const weft_host_t *host, const weft_job_t *job,
                                            void **net)
{
    static weft_host_t services;
    core = host;
    net_host = *host->net;
    if (has_flaw("truncate"))
        net_host.deliver = deliver_less;
    if (has_flaw("complete-early"))
        net_host.complete = complete_unless_ours;
    services = *host;
    services.net = &net_host;
    return sound.open(&services, job, net);
}

weft_plugin_t flawed_net(const weft_host_t *host)
{
    weft_plugin_t plugin = *sound_plugin("weft-net-socket.so", host);
    flawed = sound = *(const weft_net_vtable_t *)plugin.vtable;
    flawed.open = open_with_our_services;
    if (has_flaw("reorder")) {
        flawed.send = send_second_first;
        flawed.progress = release_in_time;
        flawed.endpoint_close = close_and_drop;
    } else if (has_flaw("complete-in-send")) {
        flawed.send = send_and_complete;
    } else if (has_flaw("complete-in-fetch")) {
        flawed.fetch = fetch_and_complete;
    } else if (has_flaw("wild-send")) {
        flawed.send = send_through_null;
    } else if (has_flaw("exit-in-send")) {
        flawed.send = give_up;
    } else if (has_flaw("complete-early")) {
        flawed.send = send_and_forget;
    } else if (has_flaw("lose-wake-up")) {
        flawed.arm = arm_nothing;
    } else if (has_flaw("no-send")) {
        flawed.send = NULL;
    }
    plugin.vtable = &flawed;
    plugin.needs_net = getenv("TEST_NEEDS_NET");
    return plugin;
}
