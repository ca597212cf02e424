/* Progress while no caller is inside the library. The control thread lends a little, so that a rank
 * that computes still connects, answers and learns of failures. WEFT_PROGRESS_THREAD adds a thread
 * that runs non-blocking calls and serves one-sided ones at full speed. It is GIN's proxy
 * too, and runs the calls that are on streams. */
#include "background.h"
#include "base/error.h"
#include "clock.h"
#include "comm/upcalls.h"
#include "device/hooks.h"
#include "rma/hooks.h"
#include "runtime.h"

#define FASTEST_MILLISECONDS 1
#define SLOWEST_MILLISECONDS 50
#define SLICE_SECONDS 1e-3

/* Returns when to come back: soon while things move, and ever later once they do not. */
static int lend_progress(context_t *context)
{
    double end = clock_now() + SLICE_SECONDS;
    bool moved = false;
    while (context_step(context)) {
        moved = true;
        if (atomic_load(&context->contenders) || clock_now() > end)
            break;
    }
    int interval = context->service_interval * 2;
    if (moved || !list_empty(&context->connecting) || rma_is_busy(context) ||
        !list_empty(&context->devices.relays))
        interval = FASTEST_MILLISECONDS;
    context->service_interval = interval < SLOWEST_MILLISECONDS ? interval : SLOWEST_MILLISECONDS;
    return context->service_interval;
}

static int service(void *argument)
{
    context_t *context = argument;
    bool has_events = atomic_load(&context->has_events);
    unsigned drives = atomic_load(&context->drives);
    if (!has_events && drives != context->seen_drives) {
        context->seen_drives = drives;
        return context->service_interval;
    }
    if (pthread_mutex_trylock(&context->lock)) {
        streams_watch(context);
        if (!has_events)
            return SLOWEST_MILLISECONDS;
        /* The holder may be about to sleep, or to return, without having seen them. */
        doorbell_ring(&context->job.view, context->job.view.rank);
        return FASTEST_MILLISECONDS;
    }
    int interval = SLOWEST_MILLISECONDS;
    if (context->driving && has_events) {
        context_rouse(context);
        interval = FASTEST_MILLISECONDS;
    } else if (!context->driving && !context->stopping) {
        interval = lend_progress(context);
        context->seen_drives = atomic_load(&context->drives);
    }
    pthread_mutex_unlock(&context->lock);
    return interval;
}

/* A caller that waits drives for itself, which spares it a wake-up. */
static bool thread_unwanted(void *argument)
{
    const context_t *context = argument;
    return !context_needs_thread(context) || context->followers || context->stopping;
}

static void *run_thread(void *argument)
{
    context_t *context = argument;
    context_lock(context);
    while (!context->stopping) {
        if (context->driving || thread_unwanted(context))
            pthread_cond_wait(&context->thread_wanted, &context->lock);
        else
            context_wait(context, thread_unwanted, context);
    }
    pthread_mutex_unlock(&context->lock);
    return NULL;
}

weft_status_t background_start_thread(context_t *context)
{
    context->has_thread = true;
    if (background_spawn(&context->thread, "weft-progress", run_thread, context))
        return WEFT_OK;
    context->has_thread = false;
    return error_set(WEFT_ERR_SYSTEM, "the progress thread could not be started: %m; raise the "
                                      "limit on processes (ulimit -u)");
}

weft_status_t background_start(context_t *context)
{
    context->thread_asked_for = context->job.setting[SETTING_PROGRESS_THREAD]->number;
    if (context->thread_asked_for) {
        weft_status_t status = background_start_thread(context);
        if (status != WEFT_OK)
            return status;
    }
    context->service_interval = SLOWEST_MILLISECONDS;
    control_serve(context->control, &(control_client_t){context, service, &context->has_events});
    return WEFT_OK;
}

void background_stop(context_t *context)
{
    control_stop_serving(context->control);
    if (!context->has_thread)
        return;
    context_lock(context);
    context->stopping = true;
    pthread_cond_signal(&context->thread_wanted);
    context_unlock(context);
    pthread_join(context->thread, NULL);
}
