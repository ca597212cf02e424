/* All that stems from one weft_comm_init. One lock covers it and its communicators, and every
 * function from this layer up expects that lock to be held unless it says otherwise. */
#ifndef WEFT_CORE_CONTEXT_H
#define WEFT_CORE_CONTEXT_H

#include "base/list.h"
#include "control/control.h"
#include "device_state.h"
#include "recorder/recorder.h"

#include <pthread.h>

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* On a definition: part of every small call. Inlined into the public functions, most of its tests
 * are of constants. */
#define PER_CALL inline __attribute__((always_inline))

#define CONTEXT_POOL_CLASSES 12
#define CONTEXT_TOMBSTONES 64
#define CONTEXT_MAPPING_BUCKETS 64

/* What is remembered of a destroyed communicator, for notices that come late. */
typedef struct tombstone {
    uint64_t id, completed;
} tombstone_t;

typedef struct context {
    job_t job; /* first, so that a service can cast what a plugin hands it */
    control_t *control;
    const roster_t *roster;
    trace_t *trace;
    double default_timeout;
    size_t shortest_streamed; /* of messages */
    list_t in_process;
    bool inherited; /* this is a forked child's copy, which must not be touched */

    pthread_mutex_t lock;
    atomic_int contenders; /* threads that wait for the lock */
    atomic_bool has_events;
    atomic_uint drives; /* changes while callers make progress themselves */

    /* One waiter drives; the others sleep on `changed`. */
    bool driving, asleep;
    int followers;
    pthread_cond_t changed;
    int doorbell;
    int pollers;                           /* waits that no descriptor would end */
    unsigned unspun_waits, waits_per_spin; /* on crowded cores */
    double last_tick;
    bool urgent; /* a diagnosis is under way, so naps are short */

    /* Progress when no caller drives it. */
    unsigned seen_drives;
    int service_interval;
    size_t detached; /* pending non-blocking requests */
    pthread_t thread;
    pthread_cond_t thread_wanted;
    bool has_thread, stopping;
    bool thread_asked_for; /* by WEFT_PROGRESS_THREAD; else it is there for GIN and streams */

    list_t comms;      /* not destroyed yet */
    size_t comm_count; /* those, and the ones that requests still hold */
    uint32_t channels;
    list_t busy;       /* communicators with a collective to run */
    list_t connecting; /* peers */
    size_t endpoints[JOB_MAX_PLUGINS];
    bool verdicts_due;
    list_t rmas; /* contexts */
    uint32_t one_sided_comms, proxies;
    devices_t devices;

    control_event_t *ended_peers; /* the event that told of each rank's end */
    list_t parked;                /* notices for communicators that do not exist yet */
    tombstone_t tombstones[CONTEXT_TOMBSTONES];
    size_t tombstone_count;

    list_t segments, arenas;
    uint64_t segment_count, allocation_count;
    list_t mappings[CONTEXT_MAPPING_BUCKETS];
    size_t unclaimed_mappings;

    list_t spare_requests;
    list_t spare_messages[CONTEXT_POOL_CLASSES];
    size_t spare_bytes;
} context_t;

static inline context_t *context_of(const weft_job_t *job)
{
    return (context_t *)job;
}

/* ---- context.c ---- */

/* Releases the lock, which is held, and ends the job here if no communicator is left. */
void context_leave(context_t *context);
void context_flush_trace(context_t *context);
/* These two need no lock. */
const char *context_host_name(const context_t *context, int job_rank);
bool context_shares_host(const context_t *context, int job_rank);

/* ---- doorbell.c; any thread, with or without the lock ---- */

weft_status_t doorbell_open(context_t *context);
/* The `wake` service. */
void doorbell_ring(const weft_job_t *job, int peer);
void doorbell_drain(context_t *context);

/* ---- The lock, and the threads that wait ---- */

void context_lock_contended(context_t *context);

static inline void context_lock(context_t *context)
{
    if (UNLIKELY(pthread_mutex_trylock(&context->lock)))
        context_lock_contended(context);
}

/* A driver that sleeps has armed the plugins, and whatever was done since may have undone that. */
static inline void context_rouse(context_t *context)
{
    if (UNLIKELY(context->asleep)) {
        context->asleep = false;
        doorbell_ring(&context->job.view, context->job.view.rank);
    }
}

static inline void context_unlock(context_t *context)
{
    context_rouse(context);
    pthread_mutex_unlock(&context->lock);
}

/* Has waiters that do not drive look at their conditions again. */
static inline void context_notify(context_t *context)
{
    if (UNLIKELY(context->followers))
        pthread_cond_broadcast(&context->changed);
}

/* Whether work can come from a kernel or a stream, neither of which can end a sleep. */
static inline bool context_serves_devices(const context_t *context)
{
    return context->proxies || context->devices.streamed;
}

/* Whether the progress thread has work: that, non-blocking calls, or peers' one-sided operations.
 */
static inline bool context_needs_thread(const context_t *context)
{
    return context_serves_devices(context) ||
           (context->thread_asked_for && (context->detached || !list_empty(&context->rmas)));
}

static inline void context_want_thread(context_t *context)
{
    if (UNLIKELY(context->has_thread) && context_needs_thread(context))
        pthread_cond_signal(&context->thread_wanted);
}

#endif
