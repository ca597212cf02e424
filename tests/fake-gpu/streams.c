/* Streams, each a thread that works through its entries; and graph capture. */
#include "engine.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define MAX_ENTRIES 1024
#define DELAY_NANOSECONDS 20000
#define GREATEST_PRIORITY (FAKE_HIP ? -1 : -5)
#define LEAST_PRIORITY (FAKE_HIP ? 1 : 0)

enum {
    CAPTURE_ACTIVE = 1,
    CAPTURE_INVALIDATED
};

struct stream {
    stream_t *next;
    context_t *context;
    bool is_default, blocking, counted, destroyed, has_worker;
    int priority;
    long hardware_queue;
    entry_t *first, *last; /* the first stays while it runs */
    size_t entries, copies;
    pthread_cond_t work;
    int capture, capture_mode;
    pthread_t capturer;
};

static stream_t *streams;
static uint64_t last_order;
static _Thread_local int thread_capture_mode = CAPTURE_GLOBAL;

/* CUDA gives a busy stream any free work queue, so only a single one is certain to be shared. HIP
 * deals streams out to a few queues for each priority. */
static long pick_hardware_queue(int priority)
{
    static long made[3];
    const char *text = getenv(FAKE_HIP ? "GPU_MAX_HW_QUEUES" : "CUDA_DEVICE_MAX_CONNECTIONS");
    long queues = text ? strtol(text, NULL, 10) : 0;
    if (!FAKE_HIP)
        return queues == 1 ? 0 : ++made[0];
    int pool = priority < 0 ? 0 : priority == 0 ? 1 : 2;
    return pool + 3 * (made[pool]++ % (queues > 0 ? queues : 4));
}

static stream_t *add_stream(bool blocking, int priority)
{
    stream_t *stream = zeroed(sizeof *stream);
    *stream = (stream_t){.next = streams,
                         .context = current_context(),
                         .blocking = blocking,
                         .priority = priority,
                         .hardware_queue = pick_hardware_queue(priority),
                         .work = PTHREAD_COND_INITIALIZER};
    return streams = stream;
}

static void remove_stream(stream_t *stream)
{
    stream_t **place = &streams;
    while (*place != stream)
        place = &(*place)->next;
    *place = stream->next;
    free(stream);
}

stream_t *stream_find(void *handle)
{
    bool wants_default = !handle || (!FAKE_HIP && handle == (void *)1);
    for (stream_t *stream = streams; stream; stream = stream->next)
        if (wants_default ? stream->is_default && stream->context == current_context()
                          : stream == handle && !stream->destroyed)
            return stream;
    if (!wants_default)
        return NULL;
    add_stream(true, 0)->is_default = true;
    return streams;
}

context_t *stream_context(const stream_t *stream)
{
    return stream->context;
}

int stream_priority(const stream_t *stream)
{
    return stream->priority;
}

bool stream_is_capturing(const stream_t *stream)
{
    return stream->capture;
}

static bool joined_by_default(const stream_t *one, const stream_t *other)
{
    return one->context == other->context && one->blocking && other->blocking &&
           one->is_default != other->is_default;
}

static bool has_engine_first(const stream_t *other, const entry_t *entry)
{
    for (const entry_t *earlier = other->first;
         entry->copy_engine && earlier && earlier->order < entry->order; earlier = earlier->next)
        if (earlier->copy_engine == entry->copy_engine)
            return true;
    return false;
}

static bool waits_for_another(const stream_t *stream)
{
    for (const stream_t *other = streams; other; other = other->next) {
        if (!other->first || other->first->order >= stream->first->order)
            continue;
        if (joined_by_default(stream, other) || (other->context == stream->context &&
                                                 (other->hardware_queue == stream->hardware_queue ||
                                                  has_engine_first(other, stream->first))))
            return true;
    }
    return false;
}

static void *work(void *argument)
{
    stream_t *stream = argument;
    pthread_mutex_lock(&engine.lock);
    while (stream->first || !stream->destroyed) {
        entry_t *entry = stream->first;
        if (!entry || waits_for_another(stream)) {
            pthread_cond_wait(entry ? &engine.progress : &stream->work, &engine.lock);
            continue;
        }
        pthread_mutex_unlock(&engine.lock);
        if (entry->is_copy || entry->kernel)
            nanosleep(&(struct timespec){.tv_nsec = DELAY_NANOSECONDS}, NULL);
        entry->run(entry);
        pthread_mutex_lock(&engine.lock);
        stream->first = entry->next;
        stream->entries--;
        stream->copies -= entry->is_copy;
        free(entry);
        pthread_cond_broadcast(&engine.progress);
    }
    remove_stream(stream);
    pthread_mutex_unlock(&engine.lock);
    return NULL;
}

static void start_worker(stream_t *stream)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, stream))
        violation("no thread for a stream");
    pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    stream->has_worker = true;
}

static stream_t *capture_joined_to(const stream_t *stream)
{
    stream_t *other = streams;
    while (other && !(other->capture && joined_by_default(stream, other)))
        other = other->next;
    return other;
}

int stream_push(stream_t *stream, const entry_t *entry)
{
    if (stream->capture)
        return stream->capture == CAPTURE_ACTIVE ? 0 : CODE_CAPTURE_INVALIDATED;
    stream_t *capturing = capture_joined_to(stream);
    if (capturing) {
        capturing->capture = CAPTURE_INVALIDATED;
        return CODE_CAPTURE_IMPLICIT;
    }
    while (stream->entries == MAX_ENTRIES)
        pthread_cond_wait(&engine.progress, &engine.lock);
    entry_t *copy = zeroed(sizeof *copy);
    *copy = *entry;
    copy->order = ++last_order;
    *(stream->first ? &stream->last->next : &stream->first) = copy;
    stream->last = copy;
    stream->entries++;
    stream->copies += entry->is_copy;
    if (!is_program() && entry->is_copy && stream->copies > engine.counts.most_copies_queued)
        engine.counts.most_copies_queued = stream->copies;
    if (!stream->has_worker)
        start_worker(stream);
    pthread_cond_signal(&stream->work);
    return 0;
}

/* Waits for the work that one stream, or every stream, has now. */
static void wait_for(const stream_t *only)
{
    uint64_t order = last_order;
    for (const stream_t *stream = streams; stream;) {
        if ((!only || stream == only) && stream->first && stream->first->order <= order) {
            pthread_cond_wait(&engine.progress, &engine.lock);
            stream = streams;
        } else {
            stream = stream->next;
        }
    }
}

void wait_for_device(void)
{
    engine.counts.device_waits++;
    wait_for(NULL);
    engine.counts.device_waits--;
}

static bool any_is_held(void)
{
    for (const stream_t *stream = streams; stream; stream = stream->next)
        if (stream->first && stream->first->is_wait)
            return true;
    return false;
}

void wait_while_held(void)
{
    while (has_fault(TEST_GPU_WEDGED) && any_is_held())
        pthread_cond_wait(&engine.progress, &engine.lock);
}

int fake_priority_range(int *least, int *greatest)
{
    ENTER(NEEDS_CONTEXT);
    *least = LEAST_PRIORITY;
    *greatest = GREATEST_PRIORITY;
    return call_end(0);
}

int fake_stream_create(void **stream, unsigned flags, int priority)
{
    ENTER(NEEDS_CONTEXT);
    if (flags & ~(unsigned)STREAM_NON_BLOCKING)
        return call_end(CODE_INVALID_VALUE);
    if (has_fault(TEST_GPU_NO_STREAMS))
        return call_end(CODE_NO_MEMORY);
    stream_t *made = *stream = add_stream(!flags, priority);
    made->counted = !is_program();
    engine.counts.streams += made->counted;
    return call_end(0);
}

int fake_stream_destroy(void *stream)
{
    ENTER(NEEDS_CONTEXT);
    stream_t *found = stream_find(stream);
    if (!found || found->is_default)
        return call_end(CODE_INVALID_HANDLE);
    if (FAKE_HIP)
        wait_for(found);
    engine.counts.streams -= found->counted;
    found->destroyed = true;
    if (found->has_worker)
        pthread_cond_signal(&found->work);
    else
        remove_stream(found);
    return call_end(0);
}

static int ask_stream(void *handle, bool wait)
{
    ENTER(NEEDS_CONTEXT | UNSAFE_IN_CAPTURE);
    stream_t *stream = stream_find(handle);
    if (!stream)
        return call_end(CODE_INVALID_HANDLE);
    if (stream->capture) {
        stream->capture = CAPTURE_INVALIDATED;
        return call_end(CODE_CAPTURE_FORBIDS);
    }
    if (wait)
        wait_for(stream);
    return call_end(!wait && stream->first ? CODE_NOT_READY : 0);
}

int fake_stream_query(void *stream)
{
    return ask_stream(stream, false);
}

int fake_stream_finish(void *stream)
{
    return ask_stream(stream, true);
}

/* ---- Capture ---- */

bool break_captures(void)
{
    bool broken = false;
    for (stream_t *stream = streams; stream && thread_capture_mode != CAPTURE_RELAXED;
         stream = stream->next) {
        if (!stream->capture || stream->capture_mode == CAPTURE_RELAXED)
            continue;
        if (pthread_equal(stream->capturer, pthread_self()) ||
            (stream->capture_mode == CAPTURE_GLOBAL && thread_capture_mode == CAPTURE_GLOBAL)) {
            stream->capture = CAPTURE_INVALIDATED;
            broken = true;
        }
    }
    return broken;
}

int fake_swap_capture_mode(int *mode)
{
    ENTER(0);
    int previous = thread_capture_mode;
    thread_capture_mode = *mode;
    *mode = previous;
    return call_end(0);
}

int fake_stream_capturing(void *stream, int *status)
{
    ENTER(NEEDS_CONTEXT);
    const stream_t *found = stream_find(stream);
    if (!found)
        return call_end(CODE_INVALID_HANDLE);
    *status = found->capture;
    return call_end(capture_joined_to(found) ? CODE_CAPTURE_IMPLICIT : 0);
}

int fake_begin_capture(void *stream, int mode)
{
    ENTER(NEEDS_CONTEXT);
    stream_t *found = stream_find(stream);
    if (!found || found->is_default || found->capture)
        return call_end(CODE_CAPTURE_FORBIDS);
    found->capture = CAPTURE_ACTIVE;
    found->capture_mode = mode;
    found->capturer = pthread_self();
    return call_end(0);
}

int fake_end_capture(void *stream, void **graph)
{
    ENTER(NEEDS_CONTEXT);
    stream_t *found = stream_find(stream);
    if (!found || !found->capture)
        return call_end(CODE_INVALID_VALUE);
    bool intact = found->capture == CAPTURE_ACTIVE;
    found->capture = NOT_CAPTURING;
    *graph = intact ? zeroed(1) : NULL;
    return call_end(intact ? 0 : CODE_CAPTURE_INVALIDATED);
}

int fake_graph_destroy(void *graph)
{
    ENTER(0);
    free(graph);
    return call_end(0);
}
