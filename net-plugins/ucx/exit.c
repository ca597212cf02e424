/* Brings UCX to a standstill when the program exits with a job still open. UCX's destructors free
 * tables that its own thread goes on using, as would the deputy and any thread still inside weft.
 */
#include "ucx.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* For a thread that is stopped, or that a signal handler has called exit on. */
#define PATIENCE_SECONDS 1
#define POLL_MICROSECONDS 100

/* Changed only under a fork guard, so a child never finds the lock taken. */
static pthread_mutex_t nets_lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, net) nets = TAILQ_HEAD_INITIALIZER(nets);

static atomic_bool exiting, ucx_thread_is_idle;

void exit_watch(net_t *net)
{
    net->process = getpid();
    pthread_mutex_lock(&nets_lock);
    TAILQ_INSERT_TAIL(&nets, net, list);
    pthread_mutex_unlock(&nets_lock);
}

void exit_unwatch(net_t *net)
{
    pthread_mutex_lock(&nets_lock);
    TAILQ_REMOVE(&nets, net, list);
    pthread_mutex_unlock(&nets_lock);
}

/* Only UCX's own thread waits; a worker polls. */
int exit_aware_epoll_wait(int epoll, struct epoll_event *events, int capacity, int milliseconds)
{
    if (!milliseconds)
        return epoll_wait(epoll, events, capacity, 0);
    ucx_thread_is_idle = true;
    int count = epoll_wait(epoll, events, capacity, milliseconds);
    ucx_thread_is_idle = false;
    while (exiting) {
        ucx_thread_is_idle = true;
        pause();
    }
    return count;
}

/* Runs after the core's last flush, and before UCX's destructors since the engine depends on it. */
__attribute__((destructor)) static void at_exit(void)
{
    struct timespec deadline;
    bool any = false;
    net_t *net;

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    if (pthread_mutex_timedlock(&nets_lock, &deadline) != 0)
        return;
    LIST_EACH (net, &nets) {
        if (net->process == getpid()) {
            pthread_mutex_timedlock(&net->lock, &deadline); /* for good */
            any = true;
        }
    }
    pthread_mutex_unlock(&nets_lock);
    exiting = any;
    while (any && !ucx_thread_is_idle && time(NULL) <= deadline.tv_sec)
        usleep(POLL_MICROSECONDS);
}
