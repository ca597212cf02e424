/* Accepting connections, and keeping those that have not proved themselves within bounds. */
#include "channel.h"
#include "descriptors.h"

#include "clock.h"

#include <errno.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/un.h>
#include <unistd.h>

#define NAME_PREFIX "weft-"
#define ACCEPTS_PER_TURN 16
#define SPARE_UNPROVED 64
#define DESCRIPTOR_SHARE 8 /* unproved channels get one in so many of the process's descriptors */
#define EVICTION_AGE                                                            \
    0.005 /* so that a burst of real ranks does not push its own first ones out \
           */
#define STARVED_PAUSE 0.02
#define STARVED_TURNS 10

static void resume(alarm_t *alarm)
{
    listener_t *listener = CONTAINER_OF(alarm, listener_t, resume);

    hub_change(listener->setup.hub, &listener->watch, EPOLLIN);
}

static void pause_for(listener_t *listener, double seconds)
{
    hub_change(listener->setup.hub, &listener->watch, 0);
    alarm_set(listener->setup.hub, &listener->resume, seconds);
}

/* Unproved channels get a moment to prove themselves, and then make room. Only when there are none
 * is the shortage the job's own. */
static void starve(listener_t *listener, int error)
{
    pause_for(listener, STARVED_PAUSE);
    if (++listener->starved_turns < STARVED_TURNS)
        return;
    if (listener->unproved_count > 0) {
        while (listener->unproved_count > 0)
            channel_close(TAILQ_FIRST(&listener->unproved));
        listener->starved_turns = 0;
    } else if (listener->starved_turns == STARVED_TURNS) {
        listener->setup.handlers->starved(listener, error);
    }
}

static void ready(watch_t *watch, uint32_t events)
{
    listener_t *listener = (listener_t *)watch;

    (void)events;
    for (int accepted = 0; accepted < ACCEPTS_PER_TURN; accepted++) {
        if (listener->unproved_count == listener->unproved_limit &&
            clock_now() - TAILQ_FIRST(&listener->unproved)->opened < EVICTION_AGE) {
            pause_for(listener, EVICTION_AGE);
            return;
        }
        int fd = private_fd(accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
        if (fd < 0 || !channel_open(&listener->setup, fd, listener->tcp, listener)) {
            /* A shortage is reported even if nobody waits, so only the first call tells. */
            if (accepted == 0 && is_shortage(errno))
                starve(listener, errno);
            return;
        }
        listener->starved_turns = 0;
        if (listener->unproved_count > listener->unproved_limit)
            channel_close(TAILQ_FIRST(&listener->unproved));
    }
}

/* Room for the whole job to dial at once, if the process can afford that. */
static int unproved_limit(uint32_t ranks)
{
    return (int)fmin(SPARE_UNPROVED + ranks, 1 + descriptor_limit() / DESCRIPTOR_SHARE);
}

listener_t *listener_open(const channel_setup_t *setup, int fd, bool tcp)
{
    if (fd < 0)
        return NULL;
    listener_t *listener = malloc(sizeof(*listener));
    if (!listener) {
        close(fd);
        errno = ENOMEM;
        return NULL;
    }
    *listener = (listener_t){.watch = {.fd = fd, .ready = ready},
                             .setup = *setup,
                             .tcp = tcp,
                             .unproved_limit = unproved_limit(setup->credentials->ranks),
                             .resume.ring = resume};
    TAILQ_INIT(&listener->unproved);
    return hub_add(setup->hub, &listener->watch, EPOLLIN) ? listener : NULL;
}

void listener_close(listener_t **listener)
{
    listener_t *closing = *listener;

    if (!closing)
        return;
    *listener = NULL;
    alarm_cancel(closing->setup.hub, &closing->resume);
    hub_retire(closing->setup.hub, &closing->watch);
    while (closing->unproved_count > 0)
        channel_close(TAILQ_FIRST(&closing->unproved));
}

static int local_socket(const local_name_t *name, bool listens)
{
    struct sockaddr_un at = {.sun_family = AF_UNIX, .sun_path = "\0" NAME_PREFIX};
    socklen_t length =
        offsetof(struct sockaddr_un, sun_path) + sizeof(NAME_PREFIX) + 2 * sizeof(name->digest);

    sodium_bin2hex(at.sun_path + sizeof(NAME_PREFIX), sizeof(at.sun_path) - sizeof(NAME_PREFIX),
                   name->digest, sizeof(name->digest));
    int fd = private_fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (fd < 0)
        return -1;
    if (listens ? bind(fd, (struct sockaddr *)&at, length) != 0 || listen(fd, SOMAXCONN) != 0
                : connect(fd, (struct sockaddr *)&at, length) != 0) {
        int error = errno;
        close_fd(&fd);
        errno = error;
    }
    return fd;
}

int local_listen(const local_name_t *name)
{
    return local_socket(name, true);
}

int local_dial(const local_name_t *name)
{
    return local_socket(name, false);
}
