/* The descriptor, and the state of a job. */
#include "descriptors.h"
#include "socket.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define LONGEST_TIMEOUT_MS 1e15 /* stands for "none" */

static const weft_setting_t settings[] = {
    {"WEFT_SOCKET_CONNECTIONS", WEFT_SETTING_INTEGER, 0, "1",
     "TCP connections to a peer on each interface. Raise it where one cannot fill the link.",
     .min = 1, .max = MAX_CONNECTIONS},
};

/* Mbit/s, or 0 if the driver does not say. */
static uint32_t interface_speed(const char *name)
{
    struct ethtool_cmd command = {.cmd = ETHTOOL_GSET};
    struct ifreq request = {.ifr_data = (void *)&command};

    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return 0;
    memcpy(request.ifr_name, name, IF_NAMESIZE);
    bool known = ioctl(fd, SIOCETHTOOL, &request) == 0;
    close(fd);
    /* Not ethtool_cmd_speed, whose shift overflows an int. */
    uint32_t speed = (uint32_t)command.speed_hi << 16 | command.speed;
    return !known || speed == (uint32_t)SPEED_UNKNOWN ? 0 : speed;
}

static weft_status_t list_addresses(const weft_host_t *host, const weft_job_t *job,
                                    inet_list_t *list)
{
    const weft_value_t *filter = host->setting(job, "WEFT_SOCKET_IFNAME");
    char why[INET_WHY_BYTES];

    errno = 0;
    if (inet_list(filter->text, "", job->loopback_only, list, why))
        return WEFT_OK;
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
        return host->fail(WEFT_ERR_SYSTEM, "%s", why);
    if (*filter->text)
        return host->fail(WEFT_ERR_INVALID, "%s=%s: %s; correct or unset it", filter->origin,
                          filter->text, why);
    return host->fail(WEFT_ERR_UNSUPPORTED, "%s", why);
}

static weft_status_t net_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe)
{
    inet_list_t list;
    char text[INET_TEXT_BYTES];
    size_t used = 0;

    weft_status_t status = list_addresses(host, job, &list);
    if (status != WEFT_OK)
        return status;
    for (size_t i = 0; i < list.count && used < sizeof(probe->devices); i++)
        used += (size_t)snprintf(probe->devices + used, sizeof(probe->devices) - used, "%s%s %s/%d",
                                 i ? "\n" : "", list.names[i], inet_text(&list.addresses[i], text),
                                 list.addresses[i].prefix);
    bool loopback = inet_is_loopback(&list.addresses[0]);
    uint32_t speed = loopback ? 0 : interface_speed(list.names[0]);
    probe->score = 10;
    probe->reach = WEFT_REACH_LOCAL | WEFT_REACH_REMOTE;
    probe->latency = loopback ? 5e-6 : 25e-6;
    /* One core moves about 5 GB/s through TCP, however fast the link. */
    probe->bandwidth = loopback ? 5e9 : fmin(5e9, (speed ? speed : 10000) * 1e6 / 8);
    return WEFT_OK;
}

static weft_status_t net_open(const weft_host_t *host, const weft_job_t *job, void **opened)
{
    inet_list_t local;

    weft_status_t status = list_addresses(host, job, &local);
    if (status != WEFT_OK)
        return status;
    net_t *net = malloc(sizeof(*net));
    if (!net)
        return host->fail(WEFT_ERR_NO_MEMORY, "out of memory for the socket plugin");
    *net = (net_t){
        .host = host, .job = job, .local = local, .epoll = -1, .timer.fd = -1, .listener.fd = -1};
    TAILQ_INIT(&net->endpoints);
    TAILQ_INIT(&net->due);
    TAILQ_INIT(&net->callers);
    *opened = net;
    return WEFT_OK;
}

static void net_close(void *state)
{
    net_t *net = state;

    watch_close(net, &net->listener);
    watch_close(net, &net->timer);
    if (net->epoll >= 0)
        close(net->epoll);
    free(net);
}

weft_status_t net_fail(const net_t *net, const char *what)
{
    return net->host->fail(errno == ENOMEM ? WEFT_ERR_NO_MEMORY : WEFT_ERR_SYSTEM,
                           "cannot %s: %m%s", what,
                           errno == EMFILE ? "; raise the limit on descriptors (ulimit -n)" : "");
}

/* Only now is it known which interface reached the root. Should a link be down just now, the list
 * from init is the better one. */
static void rank_addresses(net_t *net)
{
    const char *filter = net->host->setting(net->job, "WEFT_SOCKET_IFNAME")->text;
    char why[INET_WHY_BYTES];
    inet_list_t ranked;

    if (*net->job->preferred_address &&
        inet_list(filter, net->job->preferred_address, net->job->loopback_only, &ranked, why) &&
        ranked.count >= net->local.count &&
        inet_is_loopback(ranked.addresses) <= inet_is_loopback(net->local.addresses))
        net->local = ranked;
}

static void describe(net_t *net)
{
    double timeout = net->host->setting(net->job, "WEFT_PEER_TIMEOUT")->seconds;
    handle_t *handle = &net->handle;

    handle->version = PROTOCOL_VERSION;
    handle->connections = (uint16_t)net->host->setting(net->job, settings[0].name)->number;
    handle->timeout_ms = (uint64_t)fmin(timeout * 1e3, LONGEST_TIMEOUT_MS);
    handle->address_count = (uint16_t)net->local.count;
    for (size_t i = 0; i < net->local.count; i++) {
        handle->addresses[i] = net->local.addresses[i];
        if (!inet_is_loopback(&handle->addresses[i]))
            handle->speeds[i] = interface_speed(net->local.names[i]);
    }
}

weft_status_t net_prepare(net_t *net)
{
    if (!net->handle.version) {
        rank_addresses(net);
        describe(net);
    }
    if (net->epoll < 0 && (net->epoll = private_fd(epoll_create1(EPOLL_CLOEXEC))) < 0)
        return net_fail(net, "make an epoll set");
    if (net->timer.fd < 0)
        net->timer.fd = private_fd(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC));
    if (net->timer.fd < 0 || !watch_set(net, &net->timer, EPOLLIN))
        return net_fail(net, "make a timer");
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
    .device_name = endpoint_device_name,
};

static const weft_plugin_t plugin = {
    .size = sizeof(plugin),
    .abi_major = WEFT_ABI_MAJOR,
    .kind = WEFT_KIND_NET,
    .name = "socket",
    .summary = "TCP over IPv4 and IPv6, striped across interfaces",
    WEFT_PLUGIN_SETTINGS(settings),
    .probe = net_probe,
    .vtable = &vtable,
};

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};

    (void)host;
    return plugins;
}
