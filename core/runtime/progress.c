/* The loop that moves everything, and how a thread waits in it. */
#include "clock.h"
#include "collective/collective.h"
#include "comm/upcalls.h"
#include "device/hooks.h"
#include "failure/failure.h"
#include "memory/shared.h"
#include "rma/hooks.h"
#include "runtime.h"
#include "transfer/transfer.h"

#include <poll.h>
#include <sched.h>

#define TICK_SECONDS 0.008
/* A longer gap between ticks means that this process was stopped or starved. */
#define LONGEST_TICK_SECONDS 0.1

#define PASSES_PER_CLOCK_READ 64
/* Past this a peer may be waiting for our core, even in a job that seemed to have enough. */
#define YIELD_AFTER_SECONDS 200e-6
#define CROWDED_SPIN_SECONDS 10e-6
#define MOST_WAITS_PER_SPIN 255
#define SLEEP_AFTER_SECONDS 2e-3
#define PROXY_SLEEP_AFTER_SECONDS 0.1

#define NAP_MILLISECONDS 50
#define URGENT_NAP_MILLISECONDS 10
#define POLLING_NAP_MILLISECONDS 1

static PER_CALL bool move_everything(context_t *context)
{
    bool moved = false;
    if (UNLIKELY(atomic_load_explicit(&context->has_events, memory_order_relaxed))) {
        notices_handle(context);
        moved = true;
    }
    const plugin_list_t *nets = &context->job.nets;
    for (int i = 0; i < nets->count; i++)
        if (context->endpoints[i])
            moved |= nets->at[i]->net.progress(nets->at[i]->state);
    if (UNLIKELY(!list_empty(&context->connecting)))
        moved |= endpoints_connect(context);
    if (UNLIKELY(context->devices.active))
        moved |= devices_advance(context);
    LIST_EACH (node, &context->busy)
        moved |= collectives_advance(LIST_OWNER(node, weft_comm_t, in_busy));
    if (!list_empty(&context->rmas))
        moved |= rma_advance(context);
    if (UNLIKELY(context->verdicts_due))
        verdicts_carry_out(context);
    if (moved)
        context_notify(context);
    return moved;
}

static void run_timers(context_t *context, double now)
{
    double elapsed = now - context->last_tick;
    if (elapsed < TICK_SECONDS)
        return;
    if (elapsed > LONGEST_TICK_SECONDS)
        elapsed = LONGEST_TICK_SECONDS;
    context->last_tick = now;
    context->urgent = false;
    unsigned drives = atomic_load_explicit(&context->drives, memory_order_relaxed);
    atomic_store_explicit(&context->drives, drives + 1, memory_order_relaxed);

    LIST_EACH (node, &context->comms) {
        weft_comm_t *comm = LIST_OWNER(node, weft_comm_t, in_context);
        (comm->rma ? rma_tick : stall_check)(comm, now, elapsed);
    }
    verdicts_carry_out(context);
    notices_expire(context, now);
    segments_expire(context, elapsed);
    if (context->devices.active)
        devices_tick(context, now);
    context_notify(context);
}

bool context_step(context_t *context)
{
    bool moved = move_everything(context);
    run_timers(context, clock_coarse());
    return moved;
}

/* Arms every plugin. Gives the number of descriptors to sleep on, or 0 if there is work. */
static nfds_t arm_plugins(context_t *context, struct pollfd *fds, int *milliseconds)
{
    nfds_t count = 0;
    fds[count++] = (struct pollfd){.fd = context->doorbell, .events = POLLIN};
    for (int i = 0; i < context->job.nets.count; i++) {
        const plugin_t *plugin = context->job.nets.at[i];
        int fd = -1;
        if (!context->endpoints[i])
            continue;
        if (!plugin->net.arm)
            *milliseconds = POLLING_NAP_MILLISECONDS;
        else if (plugin->net.arm(plugin->state, &fd) == WEFT_PENDING)
            return 0;
        fds[count++] = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    LIST_EACH (node, &context->busy) {
        const weft_comm_t *comm = LIST_OWNER(node, weft_comm_t, in_busy);
        const coll_t *coll = comm->running;
        if (coll && !comm->halted && coll->plugin->coll.arm(coll->state) == WEFT_PENDING)
            return 0;
    }
    return count;
}

static void nap(context_t *context)
{
    int milliseconds = context->urgent ? URGENT_NAP_MILLISECONDS : NAP_MILLISECONDS;
    bool polls = context->pollers || !list_empty(&context->connecting);
    struct pollfd fds[JOB_MAX_PLUGINS + 1];
    nfds_t count = rma_arm(context, &polls) && devices_arm(context, &polls)
                       ? arm_plugins(context, fds, &milliseconds)
                       : 0;
    if (polls)
        milliseconds = POLLING_NAP_MILLISECONDS;
    if (!count) {
        sched_yield();
        return;
    }
    context->asleep = true;
    pthread_mutex_unlock(&context->lock);
    if (poll(fds, count, milliseconds) > 0 && fds[0].revents)
        doorbell_drain(context);
    context_lock(context);
    context->asleep = false;
}

/* A mutex is not fair, so the driver stays away until the others have had it. */
static void let_contenders_in(context_t *context)
{
    pthread_mutex_unlock(&context->lock);
    while (atomic_load(&context->contenders))
        sched_yield();
    context_lock(context);
}

typedef enum patience {
    SPIN,
    YIELD,
    SLEEP
} patience_t;

/* Reads the clock only after a while, which a short wait never reaches. */
static patience_t consult_clock(context_t *context, double *idle_since)
{
    double now = clock_now();
    run_timers(context, now);
    if (*idle_since == 0)
        *idle_since = now;
    /* A producer may be a thread that shares this one's core. */
    if (UNLIKELY(context_serves_devices(context)))
        return now - *idle_since > PROXY_SLEEP_AFTER_SECONDS ? SLEEP : YIELD;
    if (now - *idle_since > SLEEP_AFTER_SECONDS)
        return SLEEP;
    return context->job.view.crowded || now - *idle_since > YIELD_AFTER_SECONDS ? YIELD : SPIN;
}

/* Ranks that share cores yield at once, since what they wait for needs the core. But the sender of
 * a message may be running on another, and two that spin for each other save a round of turns each
 * time. So waits for messages spin while that works, and try ever more seldom while it does not. */
static bool spin_for_message(context_t *context, bool (*done)(void *), void *argument)
{
    if (!list_empty(&context->busy) || ++context->unspun_waits < context->waits_per_spin)
        return false;
    context->unspun_waits = 0;
    double deadline = clock_now() + CROWDED_SPIN_SECONDS;
    for (unsigned passes = 0;; passes++) {
        move_everything(context);
        if (done(argument)) {
            if (passes)
                context->waits_per_spin = 0;
            return true;
        }
        if (clock_now() > deadline)
            break;
    }
    if (context->waits_per_spin < MOST_WAITS_PER_SPIN)
        context->waits_per_spin = 2 * context->waits_per_spin + 1;
    return false;
}

static void drive(context_t *context, bool (*done)(void *), void *argument)
{
    const patience_t at_first = context->job.view.crowded ? YIELD : SPIN;
    patience_t patience = at_first;
    double idle_since = 0;
    unsigned passes = 0;
    context->driving = true;
    bool ended = at_first == YIELD && spin_for_message(context, done, argument);
    while (!ended) {
        bool moved = move_everything(context);
        if (done(argument))
            break;
        if (UNLIKELY(atomic_load_explicit(&context->contenders, memory_order_relaxed))) {
            let_contenders_in(context);
            moved = true;
        }
        if (moved) {
            patience = at_first;
            idle_since = 0;
        } else if (patience == YIELD) {
            sched_yield();
        } else if (patience == SLEEP) {
            nap(context);
        }
        if (patience != SPIN || ++passes % PASSES_PER_CLOCK_READ == 0)
            patience = consult_clock(context, &idle_since);
    }
    context->driving = false;
    context_notify(context);
    context_want_thread(context);
}

PER_CALL void context_wait(context_t *context, bool (*done)(void *), void *argument)
{
    if (UNLIKELY(context->driving)) {
        context_rouse(context);
        context->followers++;
        while (context->driving && !done(argument))
            pthread_cond_wait(&context->changed, &context->lock);
        context->followers--;
        if (context->driving)
            return;
    }
    drive(context, done, argument);
}
