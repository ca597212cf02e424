/* Addresses and sockets. */
#include "inet.h"

#include "descriptors.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define KEEPALIVE_PROBES 10
#define KEEPALIVE_MAX_INTERVAL 32767 /* the kernel's limit, in seconds */

typedef union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address_t;

bool inet_from_sockaddr(const struct sockaddr *from, inet_address_t *address)
{
    if (from->sa_family == AF_INET) {
        *address = (inet_address_t){.version = 4, .prefix = 32};
        memcpy(address->bytes, &((const struct sockaddr_in *)from)->sin_addr, 4);
        return true;
    }
    if (from->sa_family != AF_INET6)
        return false;
    const struct in6_addr *v6 = &((const struct sockaddr_in6 *)from)->sin6_addr;
    if (IN6_IS_ADDR_V4MAPPED(v6)) {
        *address = (inet_address_t){.version = 4, .prefix = 32};
        memcpy(address->bytes, v6->s6_addr + 12, 4);
    } else {
        *address = (inet_address_t){.version = 6, .prefix = 128};
        memcpy(address->bytes, v6->s6_addr, 16);
    }
    return true;
}

static socklen_t to_sockaddr(const inet_address_t *address, uint16_t port, socket_address_t *to)
{
    memset(to, 0, sizeof(*to));
    if (address->version == 4) {
        to->v4.sin_family = AF_INET;
        to->v4.sin_port = htons(port);
        memcpy(&to->v4.sin_addr, address->bytes, 4);
        return sizeof(to->v4);
    }
    to->v6.sin6_family = AF_INET6;
    to->v6.sin6_port = htons(port);
    memcpy(&to->v6.sin6_addr, address->bytes, 16);
    return sizeof(to->v6);
}

bool inet_is_loopback(const inet_address_t *address)
{
    if (address->version == 4)
        return address->bytes[0] == IN_LOOPBACKNET;
    return memcmp(address->bytes, &in6addr_loopback, 16) == 0;
}

bool inet_only_loopback(const inet_list_t *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (!inet_is_loopback(&list->addresses[i]))
            return false;
    return true;
}

bool inet_equal(const inet_address_t *a, const inet_address_t *b)
{
    return a->version == b->version && memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

bool inet_valid(const inet_address_t *addresses, size_t count)
{
    static const uint8_t zeros[12];

    if (count > INET_MAX_ADDRESSES)
        return false;
    for (const inet_address_t *address = addresses; count > 0; address++, count--) {
        bool is_v4 = address->version == 4 && address->prefix <= 32 &&
                     memcmp(address->bytes + 4, zeros, sizeof(zeros)) == 0;
        bool is_v6 = address->version == 6 && address->prefix <= 128;
        if (!(is_v4 || is_v6) || address->preferred > 1)
            return false;
    }
    return true;
}

const char *inet_text(const inet_address_t *address, char text[INET_TEXT_BYTES])
{
    inet_ntop(address->version == 4 ? AF_INET : AF_INET6, address->bytes, text, INET_TEXT_BYTES);
    return text;
}

static int set_option(int fd, int level, int option, int value)
{
    return setsockopt(fd, level, option, &value, sizeof(value));
}

static int close_and_fail(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

/* Dialled sockets are reusable too, or what remains of one would keep a listener off its port. */
static int open_socket(const inet_address_t *address)
{
    int fd = private_fd(socket(address->version == 4 ? AF_INET : AF_INET6,
                               SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (fd >= 0 && set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) != 0)
        return close_and_fail(fd);
    return fd;
}

static bool local_end(int fd, inet_address_t *address, uint16_t *port)
{
    socket_address_t end = {.v6 = {0}};
    socklen_t length = sizeof(end);

    if (getsockname(fd, &end.any, &length) != 0 || !inet_from_sockaddr(&end.any, address))
        return false;
    *port = ntohs(end.any.sa_family == AF_INET ? end.v4.sin_port : end.v6.sin6_port);
    return true;
}

static int listen_at(const inet_address_t *address, uint16_t wanted, uint16_t *port)
{
    socket_address_t at;
    socklen_t length = to_sockaddr(address, wanted, &at);
    inet_address_t bound;

    int fd = open_socket(address);
    if (fd < 0)
        return -1;
    if (address->version == 6 && set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0) != 0)
        return close_and_fail(fd);
    if (bind(fd, &at.any, length) != 0 || listen(fd, SOMAXCONN) != 0 ||
        !local_end(fd, &bound, port))
        return close_and_fail(fd);
    return fd;
}

static int listen_in_range(const inet_address_t *address, int first, int last, uint16_t *port)
{
    for (int wanted = first;; wanted++) {
        int fd = listen_at(address, (uint16_t)wanted, port);
        if (fd >= 0 || wanted >= last || (errno != EADDRINUSE && errno != EACCES))
            return fd;
    }
}

int inet_listen(const inet_address_t *address, int first_port, int last_port, uint16_t *port)
{
    if (address)
        return listen_in_range(address, first_port, last_port, port);
    int fd = listen_in_range(&(inet_address_t){.version = 6}, first_port, last_port, port);
    if (fd >= 0 || errno == EADDRINUSE)
        return fd;
    return listen_in_range(&(inet_address_t){.version = 4}, first_port, last_port, port);
}

/* Dialling a local port on which nobody listens can draw that very port as the source, and TCP
 * then connects the socket to itself. */
static bool dialled_itself(int fd, const inet_address_t *remote, uint16_t port)
{
    inet_address_t source;
    uint16_t source_port;

    return local_end(fd, &source, &source_port) && source_port == port &&
           inet_equal(&source, remote);
}

int inet_dial(const inet_address_t *local, const inet_address_t *remote, uint16_t port)
{
    socket_address_t at;

    int fd = open_socket(remote);
    if (fd < 0)
        return -1;
    if (local) {
        /* Only saves ports, so a kernel that lacks it will do. */
        set_option(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
        if (bind(fd, &at.any, to_sockaddr(local, 0, &at)) != 0)
            return close_and_fail(fd);
    }
    if (connect(fd, &at.any, to_sockaddr(remote, port, &at)) != 0 && errno != EINPROGRESS)
        return close_and_fail(fd);
    if (dialled_itself(fd, remote, port)) {
        errno = ECONNREFUSED;
        return close_and_fail(fd);
    }
    return fd;
}

bool inet_is_outage(int error)
{
    return error == ENETUNREACH || error == EHOSTUNREACH || error == ENETDOWN ||
           error == EHOSTDOWN || error == ETIMEDOUT || error == EADDRNOTAVAIL;
}

int inet_tune(int fd, double seconds)
{
    if (set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1) != 0)
        return -1;
    if (!(seconds < (double)KEEPALIVE_MAX_INTERVAL * KEEPALIVE_PROBES))
        return set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 0);

    /* Probing starts early, so that an outage of nearly `seconds` is survived whenever it begins.
     * The kernel gives up one interval after the last probe. */
    int interval = seconds < KEEPALIVE_PROBES ? 1 : (int)(seconds / KEEPALIVE_PROBES);
    int probes = (int)(seconds / interval - 0.5);
    if (set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, interval) != 0 ||
        set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, interval) != 0 ||
        set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, probes < 1 ? 1 : probes) != 0)
        return -1;
    return set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
}

const char *inet_interface_of(int fd, const inet_list_t *local, char name[IF_NAMESIZE])
{
    inet_address_t source;
    uint16_t port;

    snprintf(name, IF_NAMESIZE, "?");
    if (!local_end(fd, &source, &port))
        return name;
    if (inet_is_loopback(&source))
        snprintf(name, IF_NAMESIZE, "lo");
    for (size_t i = 0; i < local->count; i++)
        if (inet_equal(&source, &local->addresses[i]))
            memcpy(name, local->names[i], IF_NAMESIZE);
    return name;
}
