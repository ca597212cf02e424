/* What libfabric's TCP providers leave undone. They open connections that other programs inherit,
 * do not say when an idle one is lost, and can confirm an arrival only through the peer's process.
 * The socket under an endpoint answers all three. */
#include "inet.h"
#include "ofi.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

typedef struct place {
    inet_address_t address;
    uint16_t port;
} place_t;

typedef struct wanted {
    place_t local, remote; /* a local port of 0 stands for any */
    connection_t *found;
} wanted_t;

static place_t place_of(const void *socket_address)
{
    _Static_assert(offsetof(struct sockaddr_in, sin_port) ==
                       offsetof(struct sockaddr_in6, sin6_port),
                   "both families keep it in one place");
    struct sockaddr_in start;
    place_t place = {0};

    memcpy(&start, socket_address, sizeof(start));
    if (inet_from_sockaddr(socket_address, &place.address))
        place.port = ntohs(start.sin_port);
    return place;
}

static bool is_wanted(int fd, void *context)
{
    const wanted_t *wanted = context;
    struct sockaddr_storage here = {0}, there = {0};
    struct stat status;

    if (getpeername(fd, (struct sockaddr *)&there, &(socklen_t){sizeof(there)}))
        return false;
    place_t remote = place_of(&there);
    if (remote.port != wanted->remote.port ||
        !inet_equal(&remote.address, &wanted->remote.address) ||
        getsockname(fd, (struct sockaddr *)&here, &(socklen_t){sizeof(here)}) || fstat(fd, &status))
        return false;
    place_t local = place_of(&here);
    if (wanted->local.port && local.port != wanted->local.port)
        return false;
    *wanted->found = (connection_t){fd, status.st_ino, local.port};
    return true;
}

int tcp_find(endpoint_t *endpoint)
{
    const net_t *net = endpoint->port->net;
    wanted_t wanted = {place_of(endpoint->own.address), place_of(endpoint->peer.address),
                       &endpoint->connection};

    if (endpoint->link->leads)
        wanted.local.port = 0;
    else
        wanted.remote.port = endpoint->peer_tcp_port;
    int error = descriptors_search(is_wanted, &wanted);
    if (error)
        return error == -FI_ENOENT ? -FI_ENOTCONN : error;
    fcntl(endpoint->connection.fd, F_SETFD, FD_CLOEXEC);
    inet_tune(endpoint->connection.fd, net->host->setting(net->job, "WEFT_PEER_TIMEOUT")->seconds);
    return 0;
}

bool tcp_check(endpoint_t *endpoint)
{
    const connection_t *connection = &endpoint->connection;
    struct stat status;

    if (connection->fd < 0 || (!fstat(connection->fd, &status) && S_ISSOCK(status.st_mode) &&
                               status.st_ino == connection->inode))
        return true;
    endpoint_fail(endpoint, "has lost its connection%s", remedy_for(-FI_ENOTCONN));
    return false;
}

static bool is_acknowledged(endpoint_t *endpoint)
{
    int bytes = 0;
    return !tcp_check(endpoint) || ioctl(endpoint->connection.fd, SIOCOUTQ, &bytes) || !bytes;
}

bool tcp_is_drained(endpoint_t *endpoint)
{
    /* The peer may be waiting likewise, for an acknowledgement that this kernel would delay. */
    if (tcp_check(endpoint))
        setsockopt(endpoint->connection.fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
    if (!is_acknowledged(endpoint))
        return false;
    /* Bytes that the provider has put aside for want of room go to the kernel now. */
    unsigned held = hold_while_connecting(endpoint->port->net);
    fi_cq_read(endpoint->port->cq, NULL, 0);
    standard_fds_release(held);
    return is_acknowledged(endpoint);
}
