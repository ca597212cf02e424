/* The engine's entry, and the state of a job. */
#include "engine.h"
#include "ofi.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#define SCORE 60

const char *remedy_for(int error)
{
    switch (-error) {
    case EMFILE:
        return "; raise the limit on descriptors (ulimit -n)";
    case ENOMEM:
    case EPERM:
        return "; check free memory and the limit on locked memory (ulimit -l)";
    case ECANCELED:
    case ECONNABORTED:
    case ECONNREFUSED:
    case ECONNRESET:
    case EHOSTUNREACH:
    case ENOTCONN:
    case EPIPE:
    case ETIMEDOUT:
        return "; check that the peer runs, and the link to it";
    default:
        return "; FI_LOG_LEVEL=warn makes libfabric say more";
    }
}

weft_status_t net_fail(const net_t *net, const char *what, int error)
{
    return net->host->fail(error == -FI_ENOMEM ? WEFT_ERR_NO_MEMORY : WEFT_ERR_SYSTEM,
                           "%s cannot %s: %s%s", net->provider.label, what, fi_strerror(-error),
                           remedy_for(error));
}

static weft_status_t net_open(const weft_host_t *host, const weft_job_t *job, void **opened)
{
    net_t *net = malloc(sizeof(*net));
    if (!net)
        return host->fail(WEFT_ERR_NO_MEMORY, "out of memory for the ofi plugin");
    *net = (net_t){.host = host, .job = job, .epoll = -1, .timer = -1};
    TAILQ_INIT(&net->ports);
    *opened = net;
    return WEFT_OK;
}

static void net_close(void *state)
{
    net_t *net = state;

    if (net->domain)
        fi_close(&net->domain->fid);
    if (net->fabric)
        fi_close(&net->fabric->fid);
    fi_freeinfo(net->provider.info);
    if (net->timer >= 0)
        close(net->timer);
    if (net->epoll >= 0)
        close(net->epoll);
    free(net);
}

static int open_timer(net_t *net)
{
    int timer = private_fd(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC));
    if (timer < 0)
        return -errno;
    if (epoll_ctl(net->epoll, EPOLL_CTL_ADD, timer, &(struct epoll_event){.events = EPOLLIN})) {
        int error = -errno;
        close(timer);
        return error;
    }
    net->timer = timer;
    return 0;
}

weft_status_t net_choose_provider(net_t *net)
{
    if (net->provider.info)
        return WEFT_OK;
    weft_status_t status =
        provider_choose(net->host, net->job, net->job->preferred_address, &net->provider);
    if (status == WEFT_OK)
        net->host->log(net->job, WEFT_LOG_DEBUG, "net plugin ofi uses %s", net->provider.label);
    return status;
}

weft_status_t net_prepare(net_t *net)
{
    int error;

    weft_status_t status = net_choose_provider(net);
    if (status != WEFT_OK)
        return status;
    if (!net->fabric && (error = fi_fabric(net->provider.info->fabric_attr, &net->fabric, NULL))) {
        net->fabric = NULL;
        return net_fail(net, "open its fabric", error);
    }
    if (net->epoll < 0 && (net->epoll = private_fd(epoll_create1(EPOLL_CLOEXEC))) < 0)
        return net_fail(net, "make an epoll set", -errno);
    if (net->timer < 0 && (error = open_timer(net)))
        return net_fail(net, "make a timer", error);
    return WEFT_OK;
}

static const weft_net_vtable_t vtable = {
    .size = sizeof(vtable),
    .open = net_open,
    .close = net_close,
    .endpoint_open = endpoint_open,
    .endpoint_connect = endpoint_connect,
    .endpoint_close = endpoint_close,
    .send = transmit_send,
    .fetch = receive_fetch,
    .flush = transmit_flush,
    .progress = progress,
    .arm = progress_arm,
    .forget = memory_forget,
};

static double bandwidth_of(const provider_t *provider)
{
    const struct fid_nic *nic = provider->info->nic;

    if (provider->is_tcp)
        return 3e9;
    return nic && nic->link_attr && nic->link_attr->speed ? (double)nic->link_attr->speed / 8
                                                          : 12.5e9;
}

weft_status_t weft_engine_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe)
{
    provider_t provider;
    manners_t manners;

    manners_begin(&manners);
    weft_status_t status = provider_choose(host, job, "", &provider);
    manners_end(&manners);
    if (status != WEFT_OK)
        return status;
    probe->score = SCORE;
    probe->reach = WEFT_REACH_LOCAL | WEFT_REACH_REMOTE;
    probe->latency = provider.is_tcp && !job->loopback_only ? 25e-6 : 8e-6;
    probe->bandwidth = bandwidth_of(&provider);
    probe->vtable = &vtable;
    static const engine_rma_t rma = {&rma_vtable};
    probe->net_extension = provider.info->caps & FI_RMA ? &rma : NULL;
    snprintf(probe->devices, sizeof(probe->devices), "%s (libfabric %u.%u)", provider.label,
             FI_MAJOR(fi_version()), FI_MINOR(fi_version()));
    fi_freeinfo(provider.info);
    return WEFT_OK;
}
