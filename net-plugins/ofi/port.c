/* A communicator's libfabric endpoint, with its address vector and completion queue. */
#include "fork_guard.h"
#include "ofi.h"

#include <errno.h>
#include <rdma/fi_cm.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define SETTLE_SECONDS 2e-3
#define SETTLE_READS 16

/* A TCP domain goes on serving a half-made connection after its listener has been freed, so there
 * the two end together. A NIC has few domains to give. */
static int open_domain(port_t *port)
{
    net_t *net = port->net;
    struct fid_domain *domain = net->domain;

    int error = domain ? 0 : fi_domain(net->fabric, net->provider.info, &domain, NULL);
    if (error)
        return error;
    port->domain = domain;
    if (!net->provider.is_tcp)
        net->domain = domain;
    return 0;
}

static int open_queue(port_t *port)
{
    struct fi_cq_attr attributes = {.format = FI_CQ_FORMAT_MSG,
                                    .wait_obj = port->net->provider.needs_polling ? FI_WAIT_NONE
                                                                                  : FI_WAIT_FD};
    struct fid_cq *cq;
    int fd;

    int error = fi_cq_open(port->domain, &attributes, &cq, NULL);
    if (error && error != -EMFILE) {
        attributes.wait_obj = FI_WAIT_NONE;
        error = fi_cq_open(port->domain, &attributes, &cq, NULL);
    }
    if (error)
        return error;
    port->cq = cq;
    if (attributes.wait_obj == FI_WAIT_NONE || fi_control(&cq->fid, FI_GETWAIT, &fd))
        return 0;
    if (epoll_ctl(port->net->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}))
        return -errno;
    port->wait_fd = fd;
    return 0;
}

/* Without one, EFA aborts the process on any error that belongs to no operation. */
static int open_event_queue(port_t *port)
{
    struct fi_eq_attr attributes = {.wait_obj = FI_WAIT_NONE};
    struct fid_eq *eq = NULL;

    int error =
        port->net->provider.is_efa ? fi_eq_open(port->net->fabric, &attributes, &eq, NULL) : 0;
    if (!error)
        port->eq = eq;
    return error;
}

static int open_address_vector(port_t *port)
{
    struct fi_av_attr attributes = {.type = FI_AV_TABLE, .count = (size_t)port->net->job->ranks};
    struct fid_av *av;

    int error = fi_av_open(port->domain, &attributes, &av, NULL);
    if (!error)
        port->av = av;
    return error;
}

static int open_ep(port_t *port)
{
    struct fid_ep *ep;

    int error = fi_endpoint(port->domain, port->net->provider.info, &ep, NULL);
    if (error)
        return error;
    port->ep = ep;
    if ((error = fi_ep_bind(ep, &port->av->fid, 0)) ||
        (port->eq && (error = fi_ep_bind(ep, &port->eq->fid, 0))) ||
        (error = fi_ep_bind(ep, &port->cq->fid, FI_TRANSMIT | FI_RECV)))
        return error;
    return fi_enable(ep);
}

static int describe(port_t *port)
{
    const provider_t *provider = &port->net->provider;
    handle_t *handle = &port->handle;
    size_t bytes = sizeof(handle->address) - 1;

    *handle = (handle_t){.version = PROTOCOL_VERSION,
                         .message_bytes = provider->message_bytes,
                         .piece_bytes = provider->piece_bytes,
                         .address_format = provider->info->addr_format};
    snprintf(handle->provider, sizeof(handle->provider), "%s",
             provider->info->fabric_attr->prov_name);
    if (getentropy(&handle->tag_base, sizeof(handle->tag_base)))
        return -errno;
    handle->tag_base &= provider->tag_mask;
    int error = fi_getname(&port->ep->fid, handle->address, &bytes);
    handle->address_bytes = (uint32_t)bytes;
    return error;
}

static weft_status_t port_start(port_t *port)
{
    static const struct {
        int (*run)(port_t *port);
        const char *what;
    } steps[] = {
        {open_domain, "open a domain"},
        {open_queue, "open a completion queue"},
        {open_event_queue, "open an event queue"},
        {open_address_vector, "open an address vector"},
        {open_ep, "open an endpoint"},
        {describe, "name its endpoint"},
        {port_replenish, "post receives"},
    };
    const net_t *net = port->net;

    for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
        errno = 0;
        int error = steps[i].run(port);
        if (error == -FI_EINVAL && steps[i].run == open_ep && net->provider.is_rxm)
            return net->host->fail(WEFT_ERR_SYSTEM,
                                   "%s refuses an endpoint, as it does if the device has no "
                                   "completion queue for FI_UNIVERSE_SIZE peers (1024 unless set); "
                                   "set FI_UNIVERSE_SIZE=%d",
                                   net->provider.label, net->job->ranks);
        /* Providers turn a want of descriptors into errors that hide it. */
        if (error)
            return net_fail(net, steps[i].what, errno == EMFILE ? -EMFILE : error);
    }
    return WEFT_OK;
}

static weft_status_t port_create(net_t *net, uint32_t channel, port_t **created)
{
    weft_status_t status = net_prepare(net);
    if (status != WEFT_OK)
        return status;
    port_t *port = malloc(sizeof(*port));
    if (!port)
        return net_fail(net, "make a port", -FI_ENOMEM);
    *port = (port_t){.net = net,
                     .channel = channel,
                     .wait_fd = -1,
                     .by_rank = calloc((size_t)net->job->ranks, sizeof(*port->by_rank))};
    pool_init(&port->send_frames, FRAME_OVERHEAD + COPY_BYTES);
    pool_init(&port->receive_frames, FRAME_OVERHEAD + net->provider.message_bytes);
    pool_init(&port->payloads, 0);
    pool_init(&port->operands, sizeof(operands_t));
    TAILQ_INIT(&port->endpoints);
    TAILQ_INIT(&port->due);
    TAILQ_INSERT_TAIL(&net->ports, port, list);

    status = port->by_rank ? port_start(port) : net_fail(net, "make a port", -FI_ENOMEM);
    if (status == WEFT_OK)
        *created = port;
    else
        port_release_if_unused(port);
    return status;
}

weft_status_t port_get(net_t *net, uint32_t channel, port_t **port)
{
    manners_t manners;

    LIST_EACH (*port, &net->ports)
        if ((*port)->channel == channel && (*port)->ep)
            return WEFT_OK;
    bool guarded = fork_guard_begin();
    manners_begin(&manners);
    weft_status_t status = port_create(net, channel, port);
    manners_end(&manners);
    fork_guard_end(guarded);
    return status;
}

/* ofi_rxm frees a connection and only then handles the messages that came last, which crashes it.
 * So it first gets to take in whatever is on its way. */
static void let_settle(const port_t *port)
{
    double end = seconds_now() + SETTLE_SECONDS;

    for (bool last = false; !last;) {
        last = seconds_now() > end;
        for (int i = 0; i < SETTLE_READS; i++)
            fi_cq_read(port->cq, NULL, 0);
    }
}

void port_shut(port_t *port)
{
    if (!port->ep)
        return;
    if (port->net->provider.is_rxm && port->handle.version)
        let_settle(port);
    /* Some providers will not close it while registrations are bound to it, and others will not
     * close those while it uses them. */
    bool closed = fi_close(&port->ep->fid) == 0;
    memory_deregister(port);
    if (!closed)
        fi_close(&port->ep->fid);
    port->ep = NULL;
}

void port_release_if_unused(port_t *port)
{
    net_t *net = port->net;

    if (!TAILQ_EMPTY(&port->endpoints))
        return;
    port_shut(port);
    if (port->wait_fd >= 0)
        epoll_ctl(net->epoll, EPOLL_CTL_DEL, port->wait_fd, NULL);
    if (port->av)
        fi_close(&port->av->fid);
    if (port->cq)
        fi_close(&port->cq->fid);
    if (port->eq)
        fi_close(&port->eq->fid);
    if (port->domain && port->domain != net->domain)
        fi_close(&port->domain->fid);
    memory_free(port);
    TAILQ_REMOVE(&net->ports, port, list);
    free(port->by_rank);
    free(port);
}

int port_replenish(port_t *port)
{
    while (port->ep && port->frame_receives < port->net->provider.frame_receives) {
        work_t *work;
        int error = work_take(port, &port->receive_frames, WORK_RECEIVE_FRAME, &work);
        if (error)
            return error;
        error = (int)fi_recv(port->ep, work->frame, port->receive_frames.frame_bytes,
                             work->descriptor, FI_ADDR_UNSPEC, work);
        if (error) {
            work_give(work);
            return error == -FI_EAGAIN ? 0 : error;
        }
        port->frame_receives++;
    }
    return 0;
}
