/* The job's one listener, and connections until they have shown whose they are. */
#include "descriptors.h"
#include "socket.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

/* Callers beyond one for each endpoint that waits for one. The oldest makes room; if that was a
 * rank of the job, it dials again. */
#define SPARE_CALLERS 32
#define ACCEPTS_PER_CALL 32
/* Edge-triggered, so that a connection that cannot be accepted does not keep waiters awake. */
#define LISTENER_EVENTS (EPOLLIN | EPOLLET)

weft_status_t listener_open(net_t *net)
{
    if (net->listener.fd < 0) {
        const weft_value_t *ports = net->host->setting(net->job, "WEFT_PORT_RANGE");
        const inet_address_t *address =
            inet_only_loopback(&net->local) ? net->local.addresses : NULL;

        net->listener.fd =
            inet_listen(address, (int)ports->number, (int)ports->last, &net->handle.port);
        if (net->listener.fd < 0 && ports->number && (errno == EADDRINUSE || errno == EACCES))
            return net->host->fail(WEFT_ERR_SYSTEM,
                                   "no port of %s=%s is free; allow two for each rank of a host",
                                   ports->origin, ports->text);
        if (net->listener.fd >= 0 && address)
            net->handle.address_count = 1;
    }
    if (net->listener.fd < 0 || !watch_set(net, &net->listener, LISTENER_EVENTS))
        return net_fail(net, "listen for connections");
    return WEFT_OK;
}

static void caller_drop(net_t *net, caller_t *caller)
{
    watch_close(net, &caller->watch);
    TAILQ_REMOVE(&net->callers, caller, list);
    net->caller_count--;
    free(caller);
}

/* The newest first, so that connecting to every rank in turn does not take quadratic time. */
static endpoint_t *endpoint_greeted(net_t *net, const uint8_t hello[TOKEN_BYTES])
{
    endpoint_t *endpoint;

    TAILQ_FOREACH_REVERSE (endpoint, &net->endpoints, endpoint_list, list)
        if (!endpoint->link->leads && !endpoint->cause[0] && token_equal(endpoint->hello, hello))
            return endpoint;
    return NULL;
}

static void caller_admit(net_t *net, caller_t *caller)
{
    endpoint_t *endpoint = endpoint_greeted(net, caller->hello);

    if (!endpoint || !watch_set(net, &caller->watch, 0))
        return;
    lane_t *lane = lane_create(endpoint, caller->watch.fd, LANE_JOINING);
    caller->watch.fd = -1;
    if (!lane)
        return;
    lane_identify(lane);
    if (!token_send(lane->watch.fd, endpoint->welcome))
        lane_destroy(lane);
}

static void caller_serve(net_t *net, caller_t *caller)
{
    caller->watch.ready = false;
    bool alive = token_receive(caller->watch.fd, caller->hello, &caller->bytes);
    if (caller->bytes == TOKEN_BYTES)
        caller_admit(net, caller);
    else if (alive && watch_set(net, &caller->watch, EPOLLIN))
        return;
    caller_drop(net, caller);
}

static void caller_add(net_t *net, int fd)
{
    caller_t *caller = malloc(sizeof(*caller));
    if (!caller) {
        close(fd);
        return;
    }
    *caller = (caller_t){.watch.fd = fd, .accepted_at = net->now};
    TAILQ_INSERT_TAIL(&net->callers, caller, list);
    net->caller_count++;
    caller_serve(net, caller);
}

static bool lacks_resources(int error)
{
    return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

/* accept() asks for a descriptor before it looks for a connection. */
static bool someone_is_calling(const net_t *net)
{
    struct pollfd listener = {.fd = net->listener.fd, .events = POLLIN};
    int cause = errno;

    bool calling = poll(&listener, 1, 0) > 0;
    errno = cause;
    return calling;
}

bool listener_accept(net_t *net)
{
    net->listener.ready = false;
    for (int i = 0; i < ACCEPTS_PER_CALL; i++) {
        int fd = private_fd(accept4(net->listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
        bool starved = fd < 0 && lacks_resources(errno);
        if (starved ? !someone_is_calling(net) : fd < 0 && errno == EAGAIN)
            return true;
        if (starved && net->caller_count == 0)
            return false;
        if (fd >= 0)
            caller_add(net, fd);
        if (starved || net->caller_count > SPARE_CALLERS + net->awaited)
            caller_drop(net, TAILQ_FIRST(&net->callers));
    }
    net->listener.ready = true;
    return true;
}

void listener_serve(net_t *net)
{
    for (caller_t *caller = TAILQ_FIRST(&net->callers), *next; caller; caller = next) {
        next = TAILQ_NEXT(caller, list);
        if (caller->watch.ready)
            caller_serve(net, caller);
    }
    /* An endpoint that needs the connection meets the failure again in endpoint_connect. */
    if (net->listener.ready)
        listener_accept(net);
}

void listener_expire(net_t *net, double time)
{
    for (caller_t *caller = TAILQ_FIRST(&net->callers), *next; caller; caller = next) {
        next = TAILQ_NEXT(caller, list);
        if (caller->accepted_at < time)
            caller_drop(net, caller);
    }
}
