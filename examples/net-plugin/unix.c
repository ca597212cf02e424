/* A whole net plugin: messages between the ranks of one host, over Unix sockets.
 *
 * An endpoint is one SOCK_SEQPACKET connection, so a packet arrives whole or not at all.
 *
 *     short message:  EAGER ->                     the receiver calls `deliver`
 *     long message:   OFFER ->                     the receiver calls `announce`
 *                           <- REQUEST             once the receive is posted
 *                     DATA, DATA, ... ->           the receiver calls `place`, then `complete`
 *
 * Requests are answered in order, so DATA always belongs to the oldest fetch. An operation
 * completes only when the kernel has all of its bytes, which is why there is no `flush`. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <weft/plugin/net.h>

#define VERSION 1         /* of the handle and the packets */
#define MAX_PAYLOAD 32768 /* of one packet; a multiple of 64, as `place` requires */
#define BATCH 16          /* bounds the endpoints, and the packets of each, in one `progress` */

/* The address is one that the kernel picks from the abstract namespace, so there is no file to
 * leave behind. */
typedef struct handle {
    uint32_t version;
    socklen_t address_bytes;
    struct sockaddr_un address;
} handle_t;

typedef enum packet_kind {
    EAGER,
    OFFER,
    REQUEST,
    DATA
} packet_kind_t;

/* Leads each packet. Both ends are on one host, so they agree on the byte order. */
typedef struct frame {
    uint32_t kind;
    uint32_t header_bytes;
    uint64_t ticket;
    uint64_t length; /* offered or requested */
    uint64_t header[WEFT_NET_MAX_HEADER / 8];
} frame_t;

/* A pending send or fetch. It lives in the operation's scratch space, on one list at a time. */
typedef struct transfer {
    TAILQ_ENTRY(transfer) list;
    weft_net_op_t *op;
    packet_kind_t next; /* the packet that it has to write */
    uint64_t ticket;
    uint64_t length, moved;
} transfer_t;
_Static_assert(sizeof(transfer_t) <= sizeof(((weft_net_op_t *)0)->scratch), "scratch is too small");

typedef TAILQ_HEAD(transfers, transfer) transfers_t;

typedef struct net {
    const weft_host_t *host;
    uint64_t eager_bytes;
    int epoll;
    struct {
        frame_t frame;
        char payload[MAX_PAYLOAD];
    } packet; /* the one just read */
} net_t;

typedef struct endpoint {
    net_t *net;
    const weft_net_link_t *link;
    int fd; /* on the leading side, a listener until it is connected */
    bool broken;
    int write_error;
    uint64_t last_ticket;
    transfers_t writing;  /* wait for room in the socket */
    transfers_t offered;  /* wait for a REQUEST */
    transfers_t fetching; /* wait for DATA */
} endpoint_t;

/* ---- Descriptors ---- */

/* The program may have closed a standard stream, and still print to its number. */
static int above_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static int watch(endpoint_t *endpoint, int action, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.ptr = endpoint};
    return epoll_ctl(endpoint->net->epoll, action, endpoint->fd, &event);
}

/* A forked child may hold a copy of the socket, so closing alone would neither end the watch nor
 * tell the peer. */
static void drop_socket(endpoint_t *endpoint)
{
    if (endpoint->fd < 0)
        return;
    watch(endpoint, EPOLL_CTL_DEL, 0);
    shutdown(endpoint->fd, SHUT_RDWR);
    close(endpoint->fd);
}

static bool may_try_again(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static weft_status_t refused(const weft_host_t *host, const char *action)
{
    return host->fail(WEFT_ERR_SYSTEM, "unix could not %s: %m%s", action,
                      errno == EMFILE ? "; raise the limit with ulimit -n" : "");
}

/* ---- Writing ---- */

/* Returns whether the socket took the transfer's next packet. */
static bool write_packet(endpoint_t *endpoint, transfer_t *transfer)
{
    const weft_net_op_t *op = transfer->op;
    frame_t frame = {
        .kind = transfer->next, .ticket = transfer->ticket, .length = transfer->length};
    if (frame.kind == EAGER || frame.kind == OFFER) {
        frame.header_bytes = op->header_bytes;
        memcpy(frame.header, op->header, op->header_bytes);
    }
    struct iovec parts[2] = {{&frame, sizeof(frame)}, {NULL, 0}};
    uint64_t left = transfer->length - transfer->moved;
    if ((frame.kind == EAGER || frame.kind == DATA) && left > 0)
        parts[1] = (struct iovec){(char *)op->buffer + transfer->moved,
                                  left < MAX_PAYLOAD ? left : MAX_PAYLOAD};

    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    if (sendmsg(endpoint->fd, &message, MSG_NOSIGNAL) >= 0) {
        transfer->moved += parts[1].iov_len;
        return true;
    }
    /* What has arrived must be handed over before `broken`, so leave the report to the reader. */
    if (!may_try_again() && !endpoint->write_error) {
        endpoint->write_error = errno;
        shutdown(endpoint->fd, SHUT_RDWR);
    }
    return false;
}

static void queue_for_writing(endpoint_t *endpoint, transfer_t *transfer)
{
    if (TAILQ_EMPTY(&endpoint->writing))
        watch(endpoint, EPOLL_CTL_MOD, EPOLLIN | EPOLLOUT);
    TAILQ_INSERT_TAIL(&endpoint->writing, transfer, list);
}

static bool write_queued(endpoint_t *endpoint)
{
    transfer_t *transfer = TAILQ_FIRST(&endpoint->writing);
    if (!transfer || !write_packet(endpoint, transfer))
        return false;
    if (transfer->next == DATA && transfer->moved < transfer->length)
        return true;

    TAILQ_REMOVE(&endpoint->writing, transfer, list);
    if (TAILQ_EMPTY(&endpoint->writing))
        watch(endpoint, EPOLL_CTL_MOD, EPOLLIN);
    if (transfer->next == OFFER)
        TAILQ_INSERT_TAIL(&endpoint->offered, transfer, list);
    else if (transfer->next == REQUEST)
        TAILQ_INSERT_TAIL(&endpoint->fetching, transfer, list);
    else
        endpoint->net->host->net->complete(transfer->op);
    return true;
}

static transfer_t *begin_transfer(weft_net_op_t *op, packet_kind_t first, uint64_t ticket)
{
    transfer_t *transfer = (transfer_t *)op->scratch;
    *transfer = (transfer_t){.op = op, .next = first, .ticket = ticket, .length = op->length};
    return transfer;
}

static weft_status_t unix_send(void *state, weft_net_op_t *op)
{
    endpoint_t *endpoint = state;
    bool eager = op->length <= endpoint->net->eager_bytes;
    transfer_t *transfer = begin_transfer(op, eager ? EAGER : OFFER, ++endpoint->last_ticket);
    if (eager && TAILQ_EMPTY(&endpoint->writing) && write_packet(endpoint, transfer))
        return WEFT_OK;
    queue_for_writing(endpoint, transfer);
    return WEFT_PENDING;
}

static weft_status_t unix_fetch(void *endpoint, uint64_t ticket, weft_net_op_t *op)
{
    queue_for_writing(endpoint, begin_transfer(op, REQUEST, ticket));
    return WEFT_PENDING;
}

/* ---- Reading. Each of the take_ functions returns false if the packet makes no sense. ---- */

static bool take_message(endpoint_t *endpoint, const frame_t *frame, size_t bytes)
{
    const weft_net_host_t *core = endpoint->net->host->net;
    if (frame->header_bytes > sizeof(frame->header) ||
        (frame->kind == EAGER ? bytes != frame->length : bytes > 0 || frame->length == 0))
        return false;
    if (frame->kind == EAGER) {
        core->deliver(endpoint->link, frame->header, frame->header_bytes,
                      endpoint->net->packet.payload, bytes);
        return true;
    }
    weft_net_op_t *op = core->announce(endpoint->link, frame->header, frame->header_bytes,
                                       frame->length, frame->ticket);
    if (op)
        unix_fetch(endpoint, frame->ticket, op);
    return true;
}

static bool take_request(endpoint_t *endpoint, const frame_t *frame)
{
    transfer_t *transfer = TAILQ_FIRST(&endpoint->offered);
    while (transfer && transfer->ticket != frame->ticket)
        transfer = TAILQ_NEXT(transfer, list);
    if (!transfer || frame->length > transfer->length)
        return false;
    TAILQ_REMOVE(&endpoint->offered, transfer, list);
    transfer->next = DATA;
    transfer->length = frame->length;
    queue_for_writing(endpoint, transfer);
    return true;
}

static bool take_data(endpoint_t *endpoint, const frame_t *frame, size_t bytes)
{
    const weft_net_host_t *core = endpoint->net->host->net;
    transfer_t *transfer = TAILQ_FIRST(&endpoint->fetching);
    if (!transfer || transfer->ticket != frame->ticket)
        return false;
    uint64_t left = transfer->length - transfer->moved;
    if (bytes != (left < MAX_PAYLOAD ? left : MAX_PAYLOAD))
        return false;
    if (bytes > 0)
        core->place(transfer->op, transfer->moved, endpoint->net->packet.payload, bytes);
    transfer->moved += bytes;
    if (transfer->moved == transfer->length) {
        TAILQ_REMOVE(&endpoint->fetching, transfer, list);
        core->complete(transfer->op);
    }
    return true;
}

static bool take_packet(endpoint_t *endpoint, size_t bytes)
{
    const frame_t *frame = &endpoint->net->packet.frame;
    if (bytes < sizeof(*frame) || bytes > sizeof(endpoint->net->packet))
        return false;
    switch (frame->kind) {
    case EAGER:
    case OFFER:
        return take_message(endpoint, frame, bytes - sizeof(*frame));
    case REQUEST:
        return take_request(endpoint, frame);
    case DATA:
        return take_data(endpoint, frame, bytes - sizeof(*frame));
    default:
        return false;
    }
}

/* Returns whether anything happened. */
static bool read_packet(endpoint_t *endpoint)
{
    net_t *net = endpoint->net;
    /* Linux may report a reset, or once the end, ahead of the peer's last packets. */
    ssize_t bytes = recv(endpoint->fd, &net->packet, sizeof(net->packet), MSG_TRUNC);
    if (bytes == 0)
        bytes = recv(endpoint->fd, &net->packet, sizeof(net->packet), MSG_TRUNC);
    if (bytes < 0 && (may_try_again() || errno == ECONNRESET))
        return false;
    if (bytes > 0 && take_packet(endpoint, (size_t)bytes))
        return true;

    int error = bytes < 0 ? errno : endpoint->write_error;
    const char *reason = bytes > 0 ? "the peer sent a malformed packet"
                         : error   ? strerror(error)
                                   : "the peer has closed it";
    endpoint->broken = true;
    watch(endpoint, EPOLL_CTL_DEL, 0);
    net->host->net->broken(endpoint->link, "the Unix socket is unusable: %s", reason);
    return true;
}

static bool unix_progress(void *state)
{
    net_t *net = state;
    struct epoll_event events[BATCH];
    bool moved = false;
    int ready = epoll_wait(net->epoll, events, BATCH, 0);
    for (int i = 0; i < ready; i++) {
        endpoint_t *endpoint = events[i].data.ptr;
        for (int n = 0; n < BATCH && !endpoint->broken && read_packet(endpoint); n++)
            moved = true;
        for (int n = 0; n < BATCH && !endpoint->broken && write_queued(endpoint); n++)
            moved = true;
    }
    return moved;
}

/* The watches are level-triggered, so the set is readable exactly while there is work. */
static weft_status_t unix_arm(void *state, int *fd)
{
    *fd = ((net_t *)state)->epoll;
    return WEFT_OK;
}

/* ---- Endpoints ---- */

static void unix_endpoint_close(void *endpoint)
{
    drop_socket(endpoint);
    free(endpoint); /* its transfers lie in the core's operations */
}

static weft_status_t unix_endpoint_open(void *state, const weft_net_link_t *link, void **result,
                                        void *handle, size_t *handle_bytes)
{
    net_t *net = state;
    endpoint_t *endpoint = malloc(sizeof(*endpoint));
    if (!endpoint)
        return net->host->fail(WEFT_ERR_NO_MEMORY, "unix has no memory for an endpoint");
    int fd =
        above_standard_streams(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    *endpoint = (endpoint_t){.net = net, .link = link, .fd = fd};
    TAILQ_INIT(&endpoint->writing);
    TAILQ_INIT(&endpoint->offered);
    TAILQ_INIT(&endpoint->fetching);

    handle_t own = {VERSION, sizeof(own.address), {.sun_family = AF_UNIX}};
    struct sockaddr *address = (struct sockaddr *)&own.address;
    if (fd < 0 || bind(fd, address, sizeof(sa_family_t)) ||
        getsockname(fd, address, &own.address_bytes) || (link->leads && listen(fd, BATCH))) {
        weft_status_t status = refused(net->host, "make a socket");
        unix_endpoint_close(endpoint);
        return status;
    }
    memcpy(handle, &own, sizeof(own));
    *handle_bytes = sizeof(own);
    *result = endpoint;
    return WEFT_OK;
}

/* Any process may connect to the listener, but only the peer can do so from the peer's address. */
static weft_status_t accept_peer(endpoint_t *endpoint, const handle_t *peer)
{
    struct sockaddr_un caller;
    socklen_t caller_bytes = sizeof(caller);
    int fd = above_standard_streams(accept4(endpoint->fd, (struct sockaddr *)&caller, &caller_bytes,
                                            SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (fd < 0)
        return may_try_again() ? WEFT_PENDING : refused(endpoint->net->host, "accept the peer");
    if (caller_bytes != peer->address_bytes || memcmp(&caller, &peer->address, caller_bytes) != 0) {
        close(fd);
        return WEFT_PENDING;
    }
    drop_socket(endpoint);
    endpoint->fd = fd;
    return WEFT_OK;
}

static weft_status_t call_peer(endpoint_t *endpoint, const handle_t *peer)
{
    if (connect(endpoint->fd, (const struct sockaddr *)&peer->address, peer->address_bytes) == 0)
        return WEFT_OK;
    return may_try_again() ? WEFT_PENDING : refused(endpoint->net->host, "connect to the peer");
}

static weft_status_t unix_endpoint_connect(void *state, const void *handle, size_t handle_bytes)
{
    endpoint_t *endpoint = state;
    const weft_host_t *host = endpoint->net->host;
    handle_t peer = {0};
    if (handle_bytes == sizeof(peer))
        memcpy(&peer, handle, sizeof(peer));
    if (peer.version != VERSION || peer.address_bytes > sizeof(peer.address))
        return host->fail(WEFT_ERR_PLUGIN,
                          "the peer has another version of unix; give all ranks the same");

    weft_status_t status =
        endpoint->link->leads ? accept_peer(endpoint, &peer) : call_peer(endpoint, &peer);
    if (status != WEFT_OK)
        return status;
    /* Only from now on: the core polls during the handshake. */
    return watch(endpoint, EPOLL_CTL_ADD, EPOLLIN) ? refused(host, "watch a socket") : WEFT_OK;
}

/* ---- The plugin ---- */

static const weft_setting_t settings[] = {
    {.name = "WEFT_UNIX_EAGER",
     .type = WEFT_SETTING_BYTES,
     .default_value = "16K",
     .help = "The longest message that is sent before its receive is posted.",
     .min = WEFT_NET_MIN_EAGER,
     .max = MAX_PAYLOAD},
};

static weft_status_t unix_open(const weft_host_t *host, const weft_job_t *job, void **result)
{
    net_t *net = malloc(sizeof(*net));
    if (!net)
        return host->fail(WEFT_ERR_NO_MEMORY, "unix has no memory for its state");
    net->host = host;
    net->eager_bytes = (uint64_t)host->setting(job, "WEFT_UNIX_EAGER")->number;
    net->epoll = above_standard_streams(epoll_create1(EPOLL_CLOEXEC));
    if (net->epoll < 0) {
        weft_status_t status = refused(host, "make an epoll set");
        free(net);
        return status;
    }
    *result = net;
    return WEFT_OK;
}

static void unix_close(void *state)
{
    net_t *net = state;
    close(net->epoll);
    free(net);
}

/* A plugin for a NIC looks for it here, and fails with WEFT_ERR_UNSUPPORTED if there is none. */
static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)host, (void)job;
    result->score = 20;
    result->reach = WEFT_REACH_LOCAL;
    result->latency = 5e-6;
    result->bandwidth = 3e9;
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    (void)host;
    static const weft_net_vtable_t vtable = {
        .size = sizeof(vtable),
        .open = unix_open,
        .close = unix_close,
        .endpoint_open = unix_endpoint_open,
        .endpoint_connect = unix_endpoint_connect,
        .endpoint_close = unix_endpoint_close,
        .send = unix_send,
        .fetch = unix_fetch,
        .progress = unix_progress,
        .arm = unix_arm,
    };
    static const weft_plugin_t plugin = {
        .size = sizeof(plugin),
        .abi_major = WEFT_ABI_MAJOR,
        .kind = WEFT_KIND_NET,
        .name = "unix",
        .summary = "messages over Unix sockets, within a host",
        WEFT_PLUGIN_SETTINGS(settings),
        .probe = probe,
        .vtable = &vtable,
    };
    static const weft_plugin_t *const all[] = {&plugin, NULL};
    return all;
}
