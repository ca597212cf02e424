/* One-sided operations by libfabric's RMA and atomics. A link is just its endpoint. */
#include "ofi.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>
#include <stdlib.h>
#include <string.h>

/* These make atomics with the processor's instructions, in the target's `progress`. */
static bool emulates_atomics(const provider_t *provider)
{
    return provider->is_tcp || provider->is_rxm || provider->is_efa;
}

static weft_status_t open_job(const weft_host_t *host, const weft_job_t *job, void *state,
                              weft_rma_traits_t *traits, void **rma)
{
    net_t *net = *rma = state;
    manners_t manners;

    (void)host, (void)job;
    manners_begin(&manners);
    weft_status_t status = net_choose_provider(net);
    manners_end(&manners);
    if (status != WEFT_OK)
        return status;
    if (!(net->provider.info->caps & FI_RMA))
        return net_fail(net, "make one-sided operations", -FI_ENOSYS);
    traits->max_bytes = net->provider.piece_bytes;
    traits->planes = 1;
    traits->wakes = emulates_atomics(&net->provider);
    return WEFT_OK;
}

static weft_status_t link_open(void *net, const weft_rma_link_t *link, void **state)
{
    (void)net;
    *state = link->endpoint;
    return WEFT_OK;
}

static void link_close(void *state)
{
    (void)state;
}

static bool has_atomics(const port_t *port)
{
    size_t count;

    return port->net->provider.info->caps & FI_ATOMIC && port->ep &&
           !fi_fetch_atomicvalid(port->ep, FI_UINT64, FI_SUM, &count) &&
           !fi_compare_atomicvalid(port->ep, FI_UINT64, FI_CSWAP, &count);
}

static weft_status_t key_offer(void *state, weft_rma_window_t *window, void *handle, size_t *bytes)
{
    port_t *port = ((endpoint_t *)state)->port;
    const provider_t *provider = &port->net->provider;

    struct fid_mr *mr = port->ep ? memory_expose(port, window) : NULL;
    if (!mr)
        return WEFT_ERR_UNSUPPORTED;
    window_key_t key = {
        provider->info->domain_attr->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)window->base : 0,
        fi_mr_key(mr), has_atomics(port) && (window->plane_bytes || emulates_atomics(provider))};
    if (window->plane_bytes)
        key.address += window->bytes - window->plane_bytes;
    memcpy(handle, &key, *bytes = sizeof(key));
    return WEFT_OK;
}

static weft_status_t key_take(void *state, const void *handle, size_t bytes, void **taken)
{
    const port_t *port = ((endpoint_t *)state)->port;

    if (bytes != sizeof(window_key_t))
        return port->net->host->fail(
            WEFT_ERR_PLUGIN, "the peer's key is malformed; use one version of weft on all ranks");
    window_key_t *key = *taken = malloc(sizeof(*key));
    if (!key)
        return net_fail(port->net, "keep a key", -FI_ENOMEM);
    memcpy(key, handle, sizeof(*key));
    key->has_atomics = key->has_atomics && has_atomics(port);
    return WEFT_OK;
}

static void key_drop(void *state, void *key)
{
    (void)state;
    free(key);
}

static ssize_t start(const endpoint_t *endpoint, work_t *work, struct fid_mr *local)
{
    struct fid_ep *ep = endpoint->port->ep;
    const weft_rma_op_t *op = work->one_sided;
    const window_key_t *key = op->key;
    operands_t *operands = (operands_t *)work->frame;
    void *own = work->descriptor, *descriptor = local ? fi_mr_desc(local) : own;
    uint64_t address = key->address + op->offset;

    *operands = (operands_t){op->operand, op->compare};
    if (op->action == WEFT_RMA_COMPARE_SWAP)
        return fi_compare_atomic(ep, &operands->operand, 1, own, &operands->compare, own,
                                 &operands->old, own, endpoint->address, address, key->key,
                                 FI_UINT64, FI_CSWAP, work);
    /* A signal fetches too, so that its completion means that it has been added. */
    if (op->action > WEFT_RMA_GET)
        return fi_fetch_atomic(ep, &operands->operand, 1, own, &operands->old, own,
                               endpoint->address, address, key->key, FI_UINT64, FI_SUM, work);
    const struct fi_msg_rma message = {
        .msg_iov = &(struct iovec){op->local_window ? op->local : &operands->operand, op->bytes},
        .desc = &descriptor,
        .iov_count = 1,
        .addr = endpoint->address,
        .rma_iov = &(struct fi_rma_iov){address, op->bytes, key->key},
        .rma_iov_count = 1,
        .context = work};
    return op->action == WEFT_RMA_GET
               ? fi_readmsg(ep, &message, FI_COMPLETION)
               : fi_writemsg(ep, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
}

/* A failure is the endpoint's, and reaches the core as that of a message would. */
static weft_status_t post(void *state, weft_rma_op_t *op, bool more)
{
    endpoint_t *endpoint = state;
    port_t *port = endpoint->port;
    const window_key_t *key = op->key;
    struct fid_mr *local = NULL;
    work_t *work;

    (void)more;
    if (endpoint->cause[0])
        return WEFT_PENDING;
    if ((op->action > WEFT_RMA_GET && !key->has_atomics) || op->action > WEFT_RMA_COMPARE_SWAP ||
        op->bytes > endpoint->piece_bytes ||
        (op->local_window && port->net->provider.registers &&
         !(local = memory_expose(port, op->local_window))))
        return WEFT_ERR_UNSUPPORTED;
    int error = work_take(port, &port->operands, WORK_ONE_SIDED, &work);
    if (!error) {
        work->endpoint = endpoint;
        work->one_sided = op;
        unsigned held = hold_while_connecting(port->net);
        error = (int)start(endpoint, work, local);
        standard_fds_release(held);
        if (error)
            work_give(work);
        else
            TAILQ_INSERT_TAIL(&endpoint->one_sided, work, list);
    }
    if (error && error != -FI_EAGAIN)
        endpoint_fail_to(endpoint, "start a one-sided operation", error);
    return error ? WEFT_PENDING : WEFT_OK;
}

void rma_completed(work_t *work, bool failed)
{
    if (work->endpoint) {
        TAILQ_REMOVE(&work->endpoint->one_sided, work, list);
        work->one_sided->old = ((const operands_t *)work->frame)->old;
        work->one_sided->done = !failed;
    }
    work_give(work);
}

const weft_rma_vtable_t rma_vtable = {
    .size = sizeof(rma_vtable),
    .open = open_job,
    .link_open = link_open,
    .link_close = link_close,
    .post = post,
    .key_offer = key_offer,
    .key_take = key_take,
    .key_drop = key_drop,
    .window_close = memory_close_window,
};
