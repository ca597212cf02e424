#include "hub.h"

#include "base/error.h"
#include "clock.h"
#include "descriptors.h"
#include "frames.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define BATCH 64
#define LONGEST_SLEEP 3600.0
#define ASSIST_SECONDS 0.001
#define BACKOFF_SHARE 0.25
#define BACKOFF_MIN 0.0005
#define BACKOFF_MAX 0.5

double descriptor_limit(void)
{
    struct rlimit limit = {RLIM_INFINITY};

    getrlimit(RLIMIT_NOFILE, &limit);
    return (double)limit.rlim_cur;
}

const char *cause_text(int error, char text[CAUSE_BYTES])
{
    if (error == EMFILE) {
        snprintf(text, CAUSE_BYTES,
                 "Too many open files: the limit is %.0f descriptors; raise it with 'ulimit -n'",
                 descriptor_limit());
    } else {
        errno = error;
        snprintf(text, CAUSE_BYTES, "%m");
    }
    return text;
}

bool is_shortage(int error)
{
    return error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS ||
           error == ENOSPC || error == ETOOMANYREFS;
}

weft_status_t hub_open(hub_t *hub, job_t *job)
{
    char cause[CAUSE_BYTES];

    *hub = (hub_t){.job = job, .wake = -1};
    pthread_mutex_init(&hub->lock, NULL);
    TAILQ_INIT(&hub->alarms);
    hub->epoll = private_fd(epoll_create1(EPOLL_CLOEXEC));
    if (hub->epoll >= 0)
        hub->wake = private_fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (hub->wake < 0)
        return error_set(WEFT_ERR_SYSTEM, "cannot make an event loop: %s",
                         cause_text(errno, cause));
    return WEFT_OK;
}

static void free_retired(hub_t *hub)
{
    for (watch_t *watch = LIST_FIRST(&hub->retired), *next; watch; watch = next) {
        next = LIST_NEXT(watch, entry);
        free(watch);
    }
    LIST_INIT(&hub->retired);
}

void hub_forget(hub_t *hub)
{
    for (watch_t *watch = LIST_FIRST(&hub->watches); watch; watch = LIST_NEXT(watch, entry)) {
        close_fd(&watch->fd);
        if (watch->forget)
            watch->forget(watch);
    }
    close_fd(&hub->epoll);
    close_fd(&hub->wake);
}

void hub_close(hub_t *hub)
{
    hub_forget(hub);
    free_retired(hub);
    pthread_mutex_destroy(&hub->lock);
}

bool hub_add(hub_t *hub, watch_t *watch, uint32_t events)
{
    watch->events = events;
    if (epoll_ctl(hub->epoll, EPOLL_CTL_ADD, watch->fd,
                  &(struct epoll_event){.events = events, .data.ptr = watch}) != 0) {
        int error = errno;
        close_fd(&watch->fd);
        free(watch);
        errno = error;
        return false;
    }
    LIST_INSERT_HEAD(&hub->watches, watch, entry);
    return true;
}

void hub_change(hub_t *hub, watch_t *watch, uint32_t events)
{
    if (events != watch->events)
        epoll_ctl(hub->epoll, EPOLL_CTL_MOD, watch->fd,
                  &(struct epoll_event){.events = events, .data.ptr = watch});
    watch->events = events;
}

/* A child forked a moment ago may hold the socket too, and closing alone would then do nothing. */
void hub_retire(hub_t *hub, watch_t *watch)
{
    epoll_ctl(hub->epoll, EPOLL_CTL_DEL, watch->fd, NULL);
    shutdown(watch->fd, SHUT_RDWR);
    close_fd(&watch->fd);
    LIST_REMOVE(watch, entry);
    LIST_INSERT_HEAD(&hub->retired, watch, entry);
}

void hub_wake(hub_t *hub)
{
    eventfd_write(hub->wake, 1);
}

void alarm_cancel(hub_t *hub, alarm_t *alarm)
{
    if (alarm->armed)
        TAILQ_REMOVE(&hub->alarms, alarm, entry);
    alarm->armed = false;
}

void alarm_set(hub_t *hub, alarm_t *alarm, double seconds)
{
    alarm_cancel(hub, alarm);
    alarm->armed = true;
    alarm->at = clock_now() + seconds;
    alarm_t *earlier = TAILQ_LAST(&hub->alarms, alarm_list);
    while (earlier && earlier->at > alarm->at)
        earlier = TAILQ_PREV(earlier, alarm_list, entry);
    if (earlier)
        TAILQ_INSERT_AFTER(&hub->alarms, earlier, alarm, entry);
    else
        TAILQ_INSERT_HEAD(&hub->alarms, alarm, entry);
    if (alarm->at < hub->asleep_until) {
        hub->asleep_until = 0;
        hub_wake(hub);
    }
}

double backoff(double since)
{
    return fmin(fmax((clock_now() - since) * BACKOFF_SHARE, BACKOFF_MIN), BACKOFF_MAX);
}

/* Events are fetched under the lock, so that none can name an object that has been freed. They go
 * before alarms, so that a process that was stopped reads what came before it gives up on it. */
static void dispatch(hub_t *hub)
{
    struct epoll_event events[BATCH];
    double now = clock_now();
    int count = epoll_wait(hub->epoll, events, BATCH, 0);

    for (int i = 0; i < count; i++) {
        watch_t *watch = events[i].data.ptr;
        if (watch->fd >= 0)
            watch->ready(watch, events[i].events);
    }
    for (alarm_t *alarm; (alarm = TAILQ_FIRST(&hub->alarms)) && alarm->at <= now;) {
        alarm_cancel(hub, alarm);
        alarm->ring(alarm);
    }
    free_retired(hub);
}

static void sleep_unlocked(hub_t *hub, double seconds, bool wakeable)
{
    struct pollfd fds[] = {{hub->epoll, POLLIN}, {hub->wake, POLLIN}};
    double whole, part = modf(fmin(fmax(seconds, 0), LONGEST_SLEEP), &whole);
    eventfd_t wakes;

    pthread_mutex_unlock(&hub->lock);
    ppoll(fds, wakeable ? 2 : 1, &(struct timespec){(time_t)whole, (long)(part * 1e9)}, NULL);
    if (fds[1].revents)
        eventfd_read(hub->wake, &wakes);
    pthread_mutex_lock(&hub->lock);
}

void hub_run(hub_t *hub, double until)
{
    const alarm_t *first = TAILQ_FIRST(&hub->alarms);

    hub->asleep_until = first ? fmin(until, first->at) : until;
    sleep_unlocked(hub, hub->asleep_until - clock_now(), true);
    hub->asleep_until = 0;
    dispatch(hub);
}

void hub_assist(hub_t *hub)
{
    sleep_unlocked(hub, ASSIST_SECONDS, false);
    dispatch(hub);
}
