/* What happens to the open jobs when the program forks, or exits without destroying them. */
#include "clock.h"
#include "comm/upcalls.h"
#include "failure/failure.h"
#include "lifecycle/lifecycle.h"
#include "runtime.h"

#include <unistd.h>

#define EXIT_FLUSH_SECONDS 1.0
#define EXIT_POLL_MICROSECONDS 200

static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static list_t contexts = {&contexts, &contexts};

static void before_fork(void)
{
    pthread_mutex_lock(&contexts_lock);
    LIST_EACH (node, &contexts)
        control_before_fork(LIST_OWNER(node, context_t, in_process)->control);
}

static void in_parent(void)
{
    LIST_EACH (node, &contexts)
        control_after_fork(LIST_OWNER(node, context_t, in_process)->control);
    pthread_mutex_unlock(&contexts_lock);
}

static void in_child(void)
{
    LIST_EACH (node, &contexts) {
        context_t *context = LIST_OWNER(node, context_t, in_process);
        context->inherited = true;
        control_forget(context->control);
        close(context->doorbell);
    }
    list_init(&contexts);
    pthread_mutex_unlock(&contexts_lock);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

void process_enrol(context_t *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&contexts_lock);
    list_append(&contexts, &context->in_process);
    pthread_mutex_unlock(&contexts_lock);
}

void process_withdraw(context_t *context)
{
    pthread_mutex_lock(&contexts_lock);
    list_remove(&context->in_process);
    pthread_mutex_unlock(&contexts_lock);
}

/* Bounded, because exit may have been called by a signal handler on the thread that holds it. */
static bool lock_before(context_t *context, double deadline)
{
    atomic_fetch_add(&context->contenders, 1);
    bool locked;
    while (!(locked = pthread_mutex_trylock(&context->lock) == 0) && clock_now() < deadline)
        usleep(EXIT_POLL_MICROSECONDS);
    atomic_fetch_sub(&context->contenders, 1);
    return locked;
}

/* The buffers of calls that are still pending may be gone by now, so they must not be moved. */
static bool can_make_progress(context_t *context)
{
    LIST_EACH (node, &context->comms)
        if (comm_oldest_request(LIST_OWNER(node, weft_comm_t, in_context)))
            return false;
    return true;
}

static void leave_at_exit(context_t *context)
{
    double deadline = clock_now() + EXIT_FLUSH_SECONDS;
    if (!lock_before(context, deadline))
        return;
    context->stopping = true;
    bool may_flush = can_make_progress(context);
    LIST_EACH (node, &context->comms) {
        weft_comm_t *comm = LIST_OWNER(node, weft_comm_t, in_context);
        while (may_flush && !comm_flushed(comm) && clock_now() < deadline)
            if (!context_step(context))
                usleep(EXIT_POLL_MICROSECONDS);
        departure_announce(comm);
    }
    context_flush_trace(context);
    control_leave(context->control);
    pthread_mutex_unlock(&context->lock);
}

/* Without this, a rank that is done and returns from main would look dead to slower ones. */
__attribute__((destructor)) static void at_exit(void)
{
    pthread_mutex_lock(&contexts_lock);
    LIST_EACH (node, &contexts)
        leave_at_exit(LIST_OWNER(node, context_t, in_process));
    pthread_mutex_unlock(&contexts_lock);
}
