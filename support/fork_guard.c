#include "fork_guard.h"

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

/* Before glibc 2.36 a fork that waits also blocks pthread_atfork, which the library may call. */
#define LONGEST_WAIT_SECONDS 10

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool held_for_fork;

static void before_fork(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LONGEST_WAIT_SECONDS;
    held_for_fork = pthread_mutex_timedlock(&guard, &deadline) == 0;
}

static void in_parent(void)
{
    if (held_for_fork)
        pthread_mutex_unlock(&guard);
}

static void in_child(void)
{
    if (held_for_fork)
        pthread_mutex_unlock(&guard);
    else
        pthread_mutex_init(&guard, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

void fork_guard_enter(void)
{
    pthread_mutex_lock(&guard);
}

void fork_guard_leave(void)
{
    pthread_mutex_unlock(&guard);
}
