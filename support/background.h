/* Threads of a library that lives inside another program. */
#ifndef WEFT_SUPPORT_BACKGROUND_H
#define WEFT_SUPPORT_BACKGROUND_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Starts a thread that takes none of the program's signals, or sets errno. */
static inline bool background_spawn(pthread_t *thread, const char *name, void *(*run)(void *),
                                    void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pthread_setname_np(*thread, name);
    errno = error;
    return !error;
}

#endif
