#include "channel.h"

#include "clock.h"
#include "descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PROOF_SECONDS 10.0
#define SHORTAGE_PAUSE 0.01
#define READ_BYTES 16384
#define READS_PER_TURN 16

struct parcel {
    STAILQ_ENTRY(parcel) entry;
    int fd;
    size_t bytes, sent;
    uint8_t data[];
};

typedef union fd_message {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} fd_message_t;

/* ---- Queues ---- */

int parcels_add(parcel_queue_t *queue, int kind, const void *data, size_t bytes, int fd)
{
    frame_header_t header = {(uint32_t)bytes, (uint16_t)kind, fd >= 0};
    parcel_t *parcel = malloc(sizeof(*parcel) + sizeof(header) + bytes);

    if (!parcel)
        return ENOMEM;
    *parcel = (parcel_t){.fd = -1, .bytes = sizeof(header) + bytes};
    if (fd >= 0)
        parcel->fd = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
    if (fd >= 0 && parcel->fd < 0) {
        int error = errno;
        free(parcel);
        return error;
    }
    wire_writer_t out = {parcel->data, parcel->bytes};
    wire_put(&out, &header, sizeof(header));
    wire_put(&out, data, bytes);
    STAILQ_INSERT_TAIL(queue, parcel, entry);
    return 0;
}

void parcels_close_fds(parcel_queue_t *queue)
{
    for (parcel_t *parcel = STAILQ_FIRST(queue); parcel; parcel = STAILQ_NEXT(parcel, entry))
        close_fd(&parcel->fd);
}

static void drop_first(parcel_queue_t *queue)
{
    parcel_t *parcel = STAILQ_FIRST(queue);

    STAILQ_REMOVE_HEAD(queue, entry);
    close_fd(&parcel->fd);
    free(parcel);
}

void parcels_clear(parcel_queue_t *queue)
{
    while (!STAILQ_EMPTY(queue))
        drop_first(queue);
}

/* ---- Ending ---- */

static bool is_open(const channel_t *channel)
{
    return channel->watch.fd >= 0;
}

static void leave_listener(channel_t *channel)
{
    if (channel->listener) {
        TAILQ_REMOVE(&channel->listener->unproved, channel, unproved);
        channel->listener->unproved_count--;
        channel->listener = NULL;
    }
    alarm_cancel(channel->hub, &channel->alarm);
}

void channel_close(channel_t *channel)
{
    if (!is_open(channel))
        return;
    leave_listener(channel);
    parcels_clear(&channel->queue);
    frames_clear(&channel->reader);
    /* Closing over unread bytes resets the connection, and what we sent last could be lost. */
    if (channel->tcp && channel->proved)
        recv(channel->watch.fd, NULL, CONTROL_MAX_MESSAGE, MSG_TRUNC);
    hub_retire(channel->hub, &channel->watch);
}

static void end(channel_t *channel, int error)
{
    if (!channel->listener)
        channel->handlers->ended(channel, error ? error : channel->write_error);
    channel_close(channel);
}

static void forget(watch_t *watch)
{
    channel_t *channel = (channel_t *)watch;

    parcels_close_fds(&channel->queue);
    frames_close_fds(&channel->reader);
}

/* ---- Writing ---- */

static double peer_timeout(const channel_t *channel)
{
    return channel->hub->job->setting[SETTING_PEER_TIMEOUT]->seconds;
}

static void check_delivery_soon(channel_t *channel)
{
    if (channel->tcp && !channel->alarm.armed)
        alarm_set(channel->hub, &channel->alarm, fmin(1, fmax(peer_timeout(channel) / 4, 0.05)));
}

static ssize_t write_parcel(int fd, parcel_t *parcel)
{
    struct iovec rest = {parcel->data + parcel->sent, parcel->bytes - parcel->sent};
    struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
    fd_message_t rights = {.space = {0}};

    if (parcel->fd >= 0) {
        rights.header.cmsg_len = CMSG_LEN(sizeof(int));
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(rights.space + CMSG_LEN(0), &parcel->fd, sizeof(int));
        message.msg_control = &rights;
        message.msg_controllen = sizeof(rights);
    }
    return sendmsg(fd, &message, MSG_NOSIGNAL);
}

static void flush(channel_t *channel)
{
    int error = 0;

    for (parcel_t *parcel; !error && (parcel = STAILQ_FIRST(&channel->queue));) {
        ssize_t sent = write_parcel(channel->watch.fd, parcel);
        if (sent < 0) {
            error = errno == EINTR ? 0 : errno;
            continue;
        }
        close_fd(&parcel->fd);
        channel->written += (size_t)sent;
        parcel->sent += (size_t)sent;
        if (parcel->sent == parcel->bytes)
            drop_first(&channel->queue);
    }
    hub_change(channel->hub, &channel->watch, error == EAGAIN ? EPOLLIN | EPOLLOUT : EPOLLIN);
    if (is_shortage(error)) {
        alarm_set(channel->hub, &channel->alarm, SHORTAGE_PAUSE);
    } else if (error && error != EAGAIN) {
        channel->write_error = channel->write_error ? channel->write_error : error;
        parcels_clear(&channel->queue);
        shutdown(channel->watch.fd, SHUT_RDWR);
    } else {
        check_delivery_soon(channel);
    }
}

void channel_send_parcels(channel_t *channel, parcel_queue_t *parcels)
{
    bool idle = STAILQ_EMPTY(&channel->queue);

    STAILQ_CONCAT(&channel->queue, parcels);
    if (idle)
        flush(channel);
}

int channel_send(channel_t *channel, int kind, const void *data, size_t bytes, int fd)
{
    parcel_queue_t one = STAILQ_HEAD_INITIALIZER(one);
    int error = parcels_add(&one, kind, data, bytes, fd);

    if (!error)
        channel_send_parcels(channel, &one);
    return error;
}

static bool kernel_holds(const channel_t *channel, unsigned long which)
{
    int bytes = 0;

    return channel->tcp && ioctl(channel->watch.fd, which, &bytes) == 0 && bytes > 0;
}

bool channel_flushed(const channel_t *channel)
{
    return channel->write_error ||
           (STAILQ_EMPTY(&channel->queue) && !kernel_holds(channel, SIOCOUTQNSD));
}

/* Keepalive covers only an idle connection, and TCP_USER_TIMEOUT would also break one to a stopped
 * process whose buffer is full. That process's kernel still answers probes, which tells it apart.
 */
static bool host_is_silent(const channel_t *channel)
{
    struct tcp_info info;
    socklen_t length = sizeof(info);

    return getsockopt(channel->watch.fd, IPPROTO_TCP, TCP_INFO, &info, &length) == 0 &&
           (info.tcpi_retransmits > 0 || info.tcpi_probes > 1) &&
           fmin(info.tcpi_last_ack_recv, info.tcpi_last_data_recv) > peer_timeout(channel) * 1e3;
}

static void ring(alarm_t *alarm)
{
    channel_t *channel = CONTAINER_OF(alarm, channel_t, alarm);
    bool unacknowledged = kernel_holds(channel, SIOCOUTQ);

    if (channel->listener || (unacknowledged && host_is_silent(channel)))
        end(channel, ETIMEDOUT);
    else if (unacknowledged || !STAILQ_EMPTY(&channel->queue))
        flush(channel);
}

/* ---- Reading ---- */

/* Whether a read brought bytes. If it shows that the channel has ended, ends it. */
static bool brought_bytes(channel_t *channel, ssize_t bytes)
{
    if (bytes == 0 || (bytes < 0 && errno != EAGAIN && errno != EINTR))
        end(channel, bytes == 0 ? 0 : errno);
    return bytes > 0;
}

/* A new socket has room for these few bytes, and a broken one shows at the next read. */
static void write_handshake(channel_t *channel)
{
    const handshake_t *handshake = &channel->handshake;

    if (handshake->output_bytes > 0 && is_open(channel))
        send(channel->watch.fd, handshake->output, handshake->output_bytes, MSG_NOSIGNAL);
}

static bool read_handshake(channel_t *channel)
{
    uint8_t input[HANDSHAKE_MAX_BYTES];
    ssize_t bytes = recv(channel->watch.fd, input, handshake_wants(&channel->handshake), 0);

    if (!brought_bytes(channel, bytes))
        return false;
    handshake_result_t result = handshake_feed(&channel->handshake, input, (size_t)bytes);
    if (result == HANDSHAKE_GREETED)
        channel->handlers->greeted(channel);
    write_handshake(channel);
    if (result == HANDSHAKE_PROVED) {
        channel->proved = true;
        leave_listener(channel);
        channel->handlers->proved(channel);
    } else if (result == HANDSHAKE_WRONG_KEY) {
        if (channel->listener && channel->handlers->refused)
            channel->handlers->refused(channel->listener, &channel->handshake.theirs);
        end(channel, CHANNEL_WRONG_KEY);
    } else if (result == HANDSHAKE_NOT_WEFT) {
        end(channel, CHANNEL_NOT_WEFT);
    } else if (result == HANDSHAKE_GREETED && is_open(channel)) {
        check_delivery_soon(channel);
    }
    return result == HANDSHAKE_PROVED;
}

static bool take_fd(channel_t *channel, const struct msghdr *message)
{
    int fd = -1;

    if (message->msg_controllen >= CMSG_LEN(sizeof(int)))
        memcpy(&fd, (const char *)message->msg_control + CMSG_LEN(0), sizeof(int));
    else if (!(message->msg_flags & MSG_CTRUNC))
        return true;
    return frames_add_fd(&channel->reader, private_fd(fd));
}

static bool read_frames(channel_t *channel)
{
    uint8_t input[READ_BYTES];
    fd_message_t rights;
    /* Without its padding, the space has no room for a second descriptor. */
    struct msghdr message = {.msg_iov = &(struct iovec){input, sizeof(input)},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t bytes = recvmsg(channel->watch.fd, &message, MSG_CMSG_CLOEXEC);

    if (!brought_bytes(channel, bytes))
        return false;
    int error = take_fd(channel, &message) ? 0 : EPROTO;
    for (wire_reader_t in = {input, (size_t)bytes}; !error && in.left > 0 && is_open(channel);) {
        control_event_t *body;
        error = frames_read(&channel->reader, &in, &body);
        if (body)
            channel->handlers->frame(channel, &channel->reader.header, body);
    }
    if (error)
        end(channel, error);
    return bytes == sizeof(input) || message.msg_controllen > 0;
}

static void ready(watch_t *watch, uint32_t events)
{
    channel_t *channel = (channel_t *)watch;

    if (channel->connecting && !(events & (EPOLLERR | EPOLLHUP))) {
        channel->connecting = false;
        channel->handlers->connected(channel);
    }
    if (events & EPOLLOUT && channel->proved)
        flush(channel);
    else if (events & EPOLLOUT)
        hub_change(channel->hub, watch, EPOLLIN);
    bool more = (events & ~(uint32_t)EPOLLOUT) != 0;
    for (int reads = 0; more && reads < READS_PER_TURN && is_open(channel); reads++)
        more = channel->proved ? read_frames(channel) : read_handshake(channel);
}

/* ---- Beginning ---- */

channel_t *channel_open(const channel_setup_t *setup, int fd, bool tcp, listener_t *listener)
{
    channel_t *channel = malloc(sizeof(*channel));

    if (!channel) {
        close(fd);
        errno = ENOMEM;
        return NULL;
    }
    *channel = (channel_t){.watch = {.fd = fd, .ready = ready, .forget = forget},
                           .hub = setup->hub,
                           .tcp = tcp,
                           .connecting = tcp && !listener,
                           .opened = clock_now(),
                           .alarm.ring = ring,
                           .listener = listener};
    STAILQ_INIT(&channel->queue);
    channel_hand_over(channel, setup->handlers, setup->owner);
    if (!hub_add(setup->hub, &channel->watch, channel->connecting ? EPOLLIN | EPOLLOUT : EPOLLIN))
        return NULL;
    if (tcp)
        inet_tune(fd, peer_timeout(channel));
    if (listener) {
        TAILQ_INSERT_TAIL(&listener->unproved, channel, unproved);
        listener->unproved_count++;
        alarm_set(channel->hub, &channel->alarm, PROOF_SECONDS);
    }
    handshake_begin(&channel->handshake, setup->credentials, !listener);
    write_handshake(channel);
    return channel;
}

void channel_hand_over(channel_t *channel, const channel_handlers_t *handlers, void *owner)
{
    channel->handlers = handlers;
    channel->owner = owner;
    channel->reader.limit = handlers->frame_limit;
}

int channel_rank(const channel_t *channel)
{
    return (int)channel->handshake.theirs.rank;
}
