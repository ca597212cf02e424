/* The thread that turns the worker while the program computes.
 *
 * UCP drops what it has not yet read once the peer closes, so a peer's `flush` needs an answer from
 * here. Without the deputy, a rank could not leave until all that it had talked to had made another
 * call. The deputy never calls the core: what it receives is held for `progress`. */
#include "ucx.h"

#include <string.h>
#include <time.h>

#define SHIFT_NANOSECONDS 20000000
#define TURNS_PER_SHIFT 64
/* Past this, senders wait for the program, whose own limits on early messages then apply. */
#define MOST_HELD_BYTES ((size_t)8 << 20)

static void stand_in(net_t *net)
{
    int turns = 0;

    while (turns < TURNS_PER_SHIFT && net->held_bytes < MOST_HELD_BYTES && progress_worker(net))
        turns++;
    /* The core may be asleep, waiting for the very events that have just been used up. */
    if (turns || !TAILQ_EMPTY(&net->due))
        ucp_worker_signal(net->worker);
}

/* False once dismissed. */
static bool await_shift(deputy_t *deputy)
{
    struct timespec start;

    clock_gettime(CLOCK_MONOTONIC, &start);
    start.tv_nsec += SHIFT_NANOSECONDS;
    start.tv_sec += start.tv_nsec / 1000000000;
    start.tv_nsec %= 1000000000;
    pthread_mutex_lock(&deputy->lock);
    while (!deputy->dismissed &&
           pthread_cond_clockwait(&deputy->dismissal, &deputy->lock, CLOCK_MONOTONIC, &start) == 0)
        continue;
    bool dismissed = deputy->dismissed;
    pthread_mutex_unlock(&deputy->lock);
    return !dismissed;
}

static void *serve(void *state)
{
    net_t *net = state;

    while (await_shift(&net->deputy)) {
        if (pthread_mutex_trylock(&net->lock) != 0)
            continue;
        log_capture(&net->complaint);
        if (!net->attended)
            stand_in(net);
        net->attended = false;
        net_unlock(net);
    }
    return NULL;
}

weft_status_t deputy_start(net_t *net)
{
    deputy_t *deputy = &net->deputy;

    *deputy = (deputy_t){.lock = PTHREAD_MUTEX_INITIALIZER, .dismissal = PTHREAD_COND_INITIALIZER};
    int error = pthread_create(&deputy->thread, NULL, serve, net);
    if (error)
        return net->host->fail(WEFT_ERR_SYSTEM,
                               "cannot start a thread: %s; raise the limit on processes "
                               "(ulimit -u)",
                               strerror(error));
    pthread_setname_np(deputy->thread, "weft-ucx");
    deputy->started = true;
    return WEFT_OK;
}

void deputy_stop(net_t *net)
{
    deputy_t *deputy = &net->deputy;

    if (!deputy->started)
        return;
    pthread_mutex_lock(&deputy->lock);
    deputy->dismissed = true;
    pthread_cond_signal(&deputy->dismissal);
    pthread_mutex_unlock(&deputy->lock);
    pthread_join(deputy->thread, NULL);
}
