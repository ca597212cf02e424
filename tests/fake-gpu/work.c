/* What streams do: copies, fills, words and events. */
#include "engine.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LONGEST_POLL_NANOSECONDS 500000

typedef struct event {
    context_t *context;
    uint32_t recorded, completed;
    int references;
    bool counted;
} event_t;

static int push(void *handle, const entry_t *entry)
{
    stream_t *stream = stream_find(handle);
    return stream ? stream_push(stream, entry) : CODE_INVALID_HANDLE;
}

/* ---- Copies ---- */

static void run_copy(entry_t *entry)
{
    memmove(entry->to, entry->from, entry->bytes);
}

static void run_fill(entry_t *entry)
{
    memset(entry->to, (int)entry->value, entry->bytes);
}

static void *copy_side(const void *address, size_t bytes, bool *is_host)
{
    const region_t *region = region_find(address);
    *is_host = !region || region_is_host(region);
    if (region)
        return region_reach(region, address, bytes);
    if (!address || in_arena(address))
        return NULL;
    if (!is_program())
        violation("an asynchronous copy has pageable memory at %p, so a real driver would block",
                  address);
    return (void *)address;
}

/* HIP has an engine for each direction, unless it is told to copy with kernels. */
static int pick_copy_engine(size_t bytes, bool to_host, bool from_host)
{
    if (!FAKE_HIP || to_host == from_host)
        return 0;
    const char *kibibytes = getenv("GPU_FORCE_BLIT_COPY_SIZE");
    if (kibibytes && bytes <= strtoull(kibibytes, NULL, 10) << 10)
        return 0;
    return to_host ? 1 : 2;
}

int queue_copy(void *to, const void *from, size_t bytes, void *stream)
{
    ENTER(NEEDS_CONTEXT);
    if (!bytes)
        return call_end(0);
    wait_while_held();
    bool to_host, from_host;
    entry_t entry = {.run = run_copy,
                     .is_copy = true,
                     .bytes = bytes,
                     .to = copy_side(to, bytes, &to_host),
                     .from = copy_side(from, bytes, &from_host)};
    if (!entry.to || !entry.from)
        return call_end(CODE_INVALID_VALUE);
    entry.copy_engine = pick_copy_engine(bytes, to_host, from_host);
    if (!is_program())
        *(to_host     ? &engine.counts.bytes_to_host
          : from_host ? &engine.counts.bytes_to_device
                      : &engine.counts.bytes_within) += bytes;
    return call_end(push(stream, &entry));
}

int fake_fill(void *to, unsigned char value, size_t bytes, void *stream)
{
    ENTER(NEEDS_CONTEXT);
    const region_t *region = region_find(to);
    entry_t entry = {.run = run_fill,
                     .value = value,
                     .bytes = bytes,
                     .to = region ? region_reach(region, to, bytes) : NULL};
    return call_end(entry.to ? push(stream, &entry) : CODE_INVALID_VALUE);
}

/* ---- Words ---- */

static void run_write(entry_t *entry)
{
    __atomic_store_n((uint32_t *)entry->to, entry->value, __ATOMIC_RELEASE);
}

static void run_wait(entry_t *entry)
{
    for (long pause = 10000;; pause += pause < LONGEST_POLL_NANOSECONDS ? pause / 4 : 0) {
        uint32_t word = __atomic_load_n((uint32_t *)entry->to, __ATOMIC_ACQUIRE);
        if (entry->flags == WAIT_EQUAL ? word == entry->value : word & entry->value)
            return;
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    }
}

static int queue_word(void *stream, const void *word, entry_t entry)
{
    ENTER(NEEDS_CONTEXT);
    const region_t *region = region_find(word);
    if (region && region->kind != KIND_MANAGED && (uintptr_t)word % sizeof(uint32_t) == 0)
        entry.to = region_reach(region, word, sizeof(uint32_t));
    return call_end(entry.to ? push(stream, &entry) : CODE_INVALID_VALUE);
}

int fake_stream_write(void *stream, void *word, uint32_t value, unsigned flags)
{
    if (flags)
        violation("a stream's write has flags that drop its barrier");
    return queue_word(stream, word, (entry_t){.run = run_write, .value = value});
}

int queue_wait(void *stream, const void *word, uint32_t value, unsigned flags)
{
    if (flags != WAIT_EQUAL && flags != WAIT_ANY_BIT)
        violation("a stream's wait has the condition %u, which is not modelled", flags);
    return queue_word(stream, word,
                      (entry_t){.run = run_wait, .is_wait = true, .value = value, .flags = flags});
}

/* ---- Events ---- */

static void drop(event_t *event)
{
    if (!--event->references)
        free(event);
}

static void run_record(entry_t *entry)
{
    event_t *event = entry->to;
    pthread_mutex_lock(&engine.lock);
    if (entry->value > event->completed)
        event->completed = entry->value;
    drop(event);
    pthread_mutex_unlock(&engine.lock);
}

int fake_event_create(void **event, unsigned flags)
{
    (void)flags;
    ENTER(NEEDS_CONTEXT);
    event_t *made = *event = zeroed(sizeof *made);
    *made = (event_t){.context = current_context(), .references = 1, .counted = !is_program()};
    engine.counts.events += made->counted;
    return call_end(0);
}

int fake_event_destroy(void *event)
{
    ENTER(NEEDS_CONTEXT);
    engine.counts.events -= ((event_t *)event)->counted;
    drop(event);
    return call_end(0);
}

int fake_event_record(void *event, void *stream)
{
    ENTER(NEEDS_CONTEXT);
    event_t *self = event;
    stream_t *found = stream_find(stream);
    if (!found || stream_context(found) != self->context || stream_is_capturing(found))
        return call_end(CODE_INVALID_HANDLE);
    self->references++;
    return call_end(
        stream_push(found, &(entry_t){.run = run_record, .to = self, .value = ++self->recorded}));
}

int fake_event_query(void *event)
{
    ENTER(UNSAFE_IN_CAPTURE);
    const event_t *self = event;
    return call_end(self->completed == self->recorded ? 0 : CODE_NOT_READY);
}
