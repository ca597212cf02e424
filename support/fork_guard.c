#include "fork_guard.h"

#include <pthread.h>
#include <time.h>

/* Both sides give up in the end, as each may hold a lock that the other needs: before 2.36, glibc
 * runs fork's handlers under the lock that a library's constructor takes to add its own. */
#define PATIENCE_SECONDS 2

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static bool take(void)
{
    struct timespec deadline;

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    return pthread_mutex_timedlock(&lock, &deadline) == 0;
}

static void before_fork(void)
{
    take();
}

/* A recursive mutex refuses this if before_fork gave up. */
static void in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

bool fork_guard_begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    return take();
}

void fork_guard_end(bool guarded)
{
    if (guarded)
        pthread_mutex_unlock(&lock);
}
