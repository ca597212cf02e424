/* Finding interfaces, and listening and dialling on them: shared by the core's control links and
 * the socket plugin. Sockets are non-blocking and close-on-exec. Functions that give an int follow
 * the system's convention of -1 and errno. */
#ifndef WEFT_INET_H
#define WEFT_INET_H

#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

#define INET_MAX_ADDRESSES 16
#define INET_MAX_ROUTES 32
#define INET_TEXT_BYTES 64
#define INET_WHY_BYTES 512

/* Plain bytes, so that it can go on the wire as it is. */
typedef struct inet_address {
    uint8_t bytes[16]; /* IPv4 uses the first four; the rest are 0 */
    uint8_t version;   /* 4 or 6 */
    uint8_t prefix;    /* bits of the subnet */
    uint8_t preferred; /* 1 on every address of the interface that reached the root */
    uint8_t interface; /* equal for addresses of one interface within a list */
} inet_address_t;

typedef struct inet_list {
    size_t count;
    inet_address_t addresses[INET_MAX_ADDRESSES]; /* best first */
    char names[INET_MAX_ADDRESSES][IF_NAMESIZE];
} inet_list_t;

/* A way to try to reach a peer: indices into the two sides' addresses. */
typedef struct inet_route {
    uint8_t local, remote;
    bool same_subnet;
} inet_route_t;

/* This host's usable addresses. `filter` is "" or in the syntax of NCCL_SOCKET_IFNAME, and
 * `preferred` is "" or a numeric address. Loopback is listed if `loopback_only` (then alone, though
 * the filter must still match some interface), if the filter asks for it, or if there is nothing
 * else. On failure `why` gives the cause and the interfaces that exist. */
bool inet_list(const char *filter, const char *preferred, bool loopback_only, inet_list_t *list,
               char why[INET_WHY_BYTES]);

/* Whether addresses that came off the wire are well formed. */
bool inet_valid(const inet_address_t *addresses, size_t count);

/* The routes worth trying, best first, and their number. Leaves out a remote address that is also
 * one of ours (two hosts' docker0) unless one list holds the other, as on one machine. For a
 * route outside the subnet, dial from NULL: the kernel knows best where to leave from. */
size_t inet_routes(const inet_list_t *local, const inet_address_t *remote, size_t remote_count,
                   inet_route_t routes[INET_MAX_ROUTES]);

/* Listens on `address`, or if that is NULL on all addresses of both families. Takes a free port
 * from first_port to last_port, or any if they are 0. A port just used is free. */
int inet_listen(const inet_address_t *address, int first_port, int last_port, uint16_t *port);

/* Starts to connect, from `local` unless that is NULL. The socket is writable once it is known how
 * that went. */
int inet_dial(const inet_address_t *local, const inet_address_t *remote, uint16_t port);
/* Whether a dial or a connection that failed with `error` had no answer from the other host, as
 * when a link is out, perhaps only for a moment. */
bool inet_is_outage(int error);

/* Turns Nagle's algorithm off, and has the kernel break an idle connection whose other host has
 * been silent for `seconds` (which may be INFINITY). */
int inet_tune(int fd, double seconds);

/* Takes IPv4-mapped addresses as IPv4. False for another family. */
bool inet_from_sockaddr(const struct sockaddr *from, inet_address_t *address);
bool inet_is_loopback(const inet_address_t *address);
bool inet_only_loopback(const inet_list_t *list);
/* Compares the family and the bytes alone. */
bool inet_equal(const inet_address_t *a, const inet_address_t *b);
/* The numeric form; returns `text`. */
const char *inet_text(const inet_address_t *address, char text[INET_TEXT_BYTES]);
/* The name of the interface that a connected socket uses, or "?"; returns `name`. */
const char *inet_interface_of(int fd, const inet_list_t *local, char name[IF_NAMESIZE]);

#endif
