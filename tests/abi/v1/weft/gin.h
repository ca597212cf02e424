/* weft/gin.h: GPU-initiated networking through a proxy. It has the one-sided calls of weft.h, for
 * callers that cannot enter the library. Any number of threads write descriptors into rings in host
 * memory, without a lock, and a thread of weft drains them in batches into the context's RMA
 * plugins.
 *
 * The inline functions compile as C or C++ for the host, and as CUDA (sm_70 or later) or HIP device
 * code. They act as their namesakes in weft.h, but set no weft_last_error(). One thread's
 * operations to one peer keep their order, but a call of weft.h can pass those still in a ring:
 * flush between the two. A full ring makes the caller wait. Once the communicator has failed they
 * give its status, and weft_flush on the context then says why.
 *
 * Programs hold these layouts, and the ring's protocol, in their own code. So the config and the
 * state grow only at the end, and the rest only into their spare room, which is zero until then.
 * What this header marks as internal is not for programs to use, and may be renamed. */
#ifndef WEFT_GIN_H
#define WEFT_GIN_H

#include <sched.h>
#include <stdbool.h>
#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most rings of a context, and the most descriptors in each. */
#define WEFT_GIN_MAX_RINGS 1024
#define WEFT_GIN_MAX_SLOTS 65536

/* ---- Internal: the rings ---- */

typedef enum weft_gin_action {
    WEFT_GIN_PUT,
    WEFT_GIN_PUT_VALUE,
    WEFT_GIN_GET,
    WEFT_GIN_SIGNAL
} weft_gin_action_t;

/* One cache line. */
typedef struct weft_gin_descriptor {
    uint32_t stamp;  /* stored last: the low bits of its ticket plus 1 */
    uint32_t action; /* a weft_gin_action_t */
    int32_t peer, signal, counter;
    uint32_t remote_window, local_window;
    uint32_t reserved;
    uint64_t remote_offset;
    uint64_t local_offset; /* or the value to put */
    uint64_t bytes, signal_value;
} weft_gin_descriptor_t;

/* Apart from the ring, as only producers write it: it may lie in their device's memory. */
typedef struct weft_gin_tickets {
    uint64_t drawn, after_drawn[15];
} weft_gin_tickets_t;

/* Counts of descriptors, each on cache lines of its own. */
typedef struct weft_gin_ring {
    uint64_t drained, after_drained[15];     /* whose slots are free again */
    uint64_t completed, after_completed[15]; /* whose operations are complete */
} weft_gin_ring_t;

typedef struct weft_gin_state {
    uint32_t failure; /* 0, or minus the status that has ended the context */
    uint32_t overdue; /* a producer's wait has passed its deadline: a weft_gin_wait_t */
    uint64_t stalled; /* the clock, as last seen in a long wait for a signal */
    uint64_t after_stalled[14];
    uint64_t milliseconds; /* the proxy's clock, which spares kernels one of their own */
} weft_gin_state_t;

typedef enum weft_gin_wait {
    WEFT_GIN_WAIT_ROOM = 1,
    WEFT_GIN_WAIT_FLUSH,
    WEFT_GIN_WAIT_SIGNAL,
    WEFT_GIN_WAIT_COUNTER
} weft_gin_wait_t;

/* ---- GIN: opening ---- */

/* A context as the inline functions take it: plain data, which may be copied and passed to a
 * kernel. It lasts as long as its context. Programs read only `rank` and `ranks`. */
typedef struct weft_gin {
    size_t size;
    int rank, ranks;
    uint32_t ring_count, slots; /* powers of two; a peer's ring is its rank modulo the count */
    uint32_t planes;
    uint32_t owner; /* the same in the windows of its communicator */
    uint64_t timeout_milliseconds;
    weft_gin_state_t *state;
    weft_gin_tickets_t *tickets; /* by ring */
    weft_gin_ring_t *rings;
    weft_gin_descriptor_t *descriptors; /* ring after ring */
    const uint64_t *signal_counts;      /* by rank */
    /* A value is the sum over the planes, less the baseline that a reset sets. */
    uint64_t *signals, *signal_baselines;
    uint64_t *counters, *counter_baselines;
    uint64_t reserved[4];
} weft_gin_t;

/* A window as plain data. It lasts as long as the window, and programs read none of its members. */
typedef struct weft_gin_window {
    const uint64_t *bytes; /* by rank */
    uint32_t name, owner;
    uint64_t reserved[2];
} weft_gin_win_t;

/* The options of weft_gin_open. */
typedef struct weft_gin_config {
    size_t size;
    /* Powers of two. 0: a ring for each peer, up to 16; and 1024 descriptors in each. */
    uint32_t rings, slots;
    double timeout; /* of each wait, in seconds; 0: WEFT_TIMEOUT; INFINITY: none */
    /* A GPU's kind of memory: the producers are kernels on the calling thread's device, and the
     * weft_gin_t is for them alone. Otherwise they are threads of the host. */
    weft_memory_t memory;
    int reserved; /* must be 0 */
} weft_gin_config_t;

/* As in `weft_gin_open(ctx, &WEFT_GIN_CONFIG(.memory = WEFT_MEMORY_CUDA), &gin)`. */
#define WEFT_GIN_CONFIG(...) WEFT_SIZED(weft_gin_config_t, __VA_ARGS__)

/* Local, and once for a context; `config` may be NULL. Starts the proxy, which takes a core while
 * there is work. The calls of weft.h still work on the context, unordered against these. Flushing
 * it, or destroying it or a window, first completes what the rings hold. No producer may be in a
 * call when weft_rma_destroy begins: weft_comm_abort ends their waits. */
WEFT_API weft_status_t weft_gin_open(weft_rma_t *ctx, const weft_gin_config_t *config,
                                     const weft_gin_t **gin);
/* The window as the inline functions take it; for NULL, one with no bytes. Only the host calls it,
 * and for kernels after weft_gin_open. */
WEFT_API weft_gin_win_t weft_gin_win(const weft_win_t *win);

/* ---- Internal: loads and stores that the host and a device both see in order ---- */

#if defined(__CUDACC__) || defined(__CUDA__) || defined(__HIP__)
#define WEFT_GIN_INLINE static inline __host__ __device__
#else
#define WEFT_GIN_INLINE static inline
#endif

#ifdef __CUDA_ARCH__
#define WEFT_GIN_LOAD_32(from, value) \
    __asm__ volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory")
#define WEFT_GIN_LOAD_64(from, value) \
    __asm__ volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(value) : "l"(from) : "memory")
#define WEFT_GIN_STORE_32(to, value) \
    __asm__ volatile("st.release.sys.u32 [%0], %1;" ::"l"(to), "r"(value) : "memory")
#define WEFT_GIN_STORE_64(to, value) \
    __asm__ volatile("st.release.sys.u64 [%0], %1;" ::"l"(to), "l"(value) : "memory")
#define WEFT_GIN_DRAW(from, value) \
    __asm__ volatile("atom.relaxed.sys.add.u64 %0, [%1], 1;" : "=l"(value) : "l"(from) : "memory")
#else
#define WEFT_GIN_LOAD_32(from, value) ((value) = __atomic_load_n(from, __ATOMIC_ACQUIRE))
#define WEFT_GIN_LOAD_64(from, value) ((value) = __atomic_load_n(from, __ATOMIC_ACQUIRE))
#define WEFT_GIN_STORE_32(to, value) __atomic_store_n(to, value, __ATOMIC_RELEASE)
#define WEFT_GIN_STORE_64(to, value) __atomic_store_n(to, value, __ATOMIC_RELEASE)
#define WEFT_GIN_DRAW(from, value) ((value) = __atomic_fetch_add(from, 1, __ATOMIC_RELAXED))
#endif

/* Whether it holds in any of the threads that cannot go on apart from this one. */
#ifdef __HIP_DEVICE_COMPILE__
#define WEFT_GIN_ANY(condition) (__builtin_amdgcn_uicmp(condition, 0, 33 /* not equal */) != 0)
#else
#define WEFT_GIN_ANY(condition) (condition)
#endif

WEFT_GIN_INLINE uint64_t weft_gin_load(const uint64_t *from)
{
    uint64_t value;
    WEFT_GIN_LOAD_64(from, value);
    return value;
}

WEFT_GIN_INLINE void weft_gin_pause(unsigned turns)
{
#if defined(__CUDA_ARCH__)
    __asm__ volatile("nanosleep.u32 %0;" ::"r"(turns < 256 ? turns : 256));
#elif defined(__HIP_DEVICE_COMPILE__)
    (void)turns;
    __builtin_amdgcn_s_sleep(1);
#else
    if (turns > 128)
        sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause(); /* or leaving the loop costs a flush of the pipeline */
#endif
#endif
}

/* Asks for a cache line that is about to be written. */
WEFT_GIN_INLINE void weft_gin_prefetch(const void *line)
{
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    (void)line;
#elif defined(__x86_64__)
    __asm__("prefetchw %0" ::"m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

/* ---- GIN: failure ---- */

/* WEFT_OK, or the status that has ended the context. */
WEFT_GIN_INLINE weft_status_t weft_gin_status(const weft_gin_t *gin)
{
    uint32_t failure;
    WEFT_GIN_LOAD_32(&gin->state->failure, failure);
    return (weft_status_t)(-(int)failure);
}

/* ---- Internal: waiting and posting ---- */

typedef struct weft_gin_waiter {
    uint32_t why; /* a weft_gin_wait_t */
    unsigned turns;
    uint64_t since, told;
} weft_gin_waiter_t;

/* One turn of a wait. It has the proxy look whether any rank is left that could signal, and past
 * the deadline fail the communicator. */
WEFT_GIN_INLINE weft_status_t weft_gin_idle(const weft_gin_t *gin, weft_gin_waiter_t *waiter)
{
    uint64_t now = weft_gin_load(&gin->state->milliseconds);
    if (!waiter->since)
        waiter->since = waiter->told = now;
    if (waiter->why == WEFT_GIN_WAIT_SIGNAL && now - waiter->told >= 50) {
        waiter->told = now;
        WEFT_GIN_STORE_64(&gin->state->stalled, now);
    }
    if (now - waiter->since > gin->timeout_milliseconds)
        WEFT_GIN_STORE_32(&gin->state->overdue, waiter->why);
    weft_gin_pause(++waiter->turns);
    return weft_gin_status(gin);
}

WEFT_GIN_INLINE void weft_gin_fill(weft_gin_descriptor_t *slot, const weft_gin_descriptor_t *from,
                                   uint32_t stamp)
{
    slot->action = from->action;
    slot->peer = from->peer;
    slot->signal = from->signal;
    slot->counter = from->counter;
    slot->remote_window = from->remote_window;
    slot->local_window = from->local_window;
    slot->remote_offset = from->remote_offset;
    slot->local_offset = from->local_offset;
    slot->bytes = from->bytes;
    slot->signal_value = from->signal_value;
    WEFT_GIN_STORE_32(&slot->stamp, stamp);
}

WEFT_GIN_INLINE weft_status_t weft_gin_post(const weft_gin_t *gin,
                                            const weft_gin_descriptor_t *from)
{
    weft_status_t status = weft_gin_status(gin);
    if (status != WEFT_OK)
        return status;
    if (from->peer < 0 || from->peer >= gin->ranks || from->counter < 0 ||
        from->counter > WEFT_MAX_COUNTER ||
        (from->signal != WEFT_NO_SIGNAL &&
         (uint32_t)from->signal >= gin->signal_counts[from->peer]))
        return WEFT_ERR_INVALID;

    uint32_t index = (uint32_t)from->peer & (gin->ring_count - 1);
    weft_gin_ring_t *ring = &gin->rings[index];
    weft_gin_descriptor_t *slots = gin->descriptors + (size_t)index * gin->slots;
    weft_gin_waiter_t waiter = {WEFT_GIN_WAIT_ROOM, 0, 0, 0};
    uint64_t ticket;
    WEFT_GIN_DRAW(&gin->tickets[index].drawn, ticket);
    /* The threads of an AMD wavefront leave a loop together. One that has room must fill its slot
     * before that, since the others may be waiting for that very slot to drain. */
    for (bool waiting = true; WEFT_GIN_ANY(waiting);) {
        if (!waiting)
            continue;
        if (ticket - weft_gin_load(&ring->drained) < gin->slots) {
            /* Well ahead, since drawing a ticket waits for all earlier stores. */
            weft_gin_prefetch(&slots[(ticket + 16) & (gin->slots - 1)]);
            weft_gin_fill(&slots[ticket & (gin->slots - 1)], from, (uint32_t)ticket + 1);
            waiting = false;
        } else {
            waiting = (status = weft_gin_idle(gin, &waiter)) == WEFT_OK;
        }
    }
    return status;
}

WEFT_GIN_INLINE bool weft_gin_fits(const weft_gin_t *gin, weft_gin_win_t win, int rank,
                                   uint64_t offset, uint64_t bytes)
{
    uint64_t length = win.bytes && rank >= 0 && rank < gin->ranks ? win.bytes[rank] : 0;
    return (!win.bytes || win.owner == gin->owner) && offset <= length && bytes <= length - offset;
}

/* ---- GIN: operations ----
 * A put adds `signal_value` to the peer's `signal`, unless that is WEFT_NO_SIGNAL. A put or get
 * adds 1 to this rank's `counter` once it is complete, unless that is 0. Each thread that calls
 * makes an operation of its own, so data that other threads have written must be visible to it by
 * then. */

/* As weft_put. */
WEFT_GIN_INLINE weft_status_t weft_gin_put(const weft_gin_t *gin, int peer, weft_gin_win_t dst_win,
                                           size_t dst_offset, weft_gin_win_t src_win,
                                           size_t src_offset, size_t bytes, int signal,
                                           uint64_t signal_value, int counter)
{
    weft_gin_descriptor_t put = {0,          WEFT_GIN_PUT, peer,         signal,
                                 counter,    dst_win.name, src_win.name, 0,
                                 dst_offset, src_offset,   bytes,        signal_value};
    if (!weft_gin_fits(gin, dst_win, peer, dst_offset, bytes) ||
        !weft_gin_fits(gin, src_win, gin->rank, src_offset, bytes))
        return WEFT_ERR_INVALID;
    return weft_gin_post(gin, &put);
}

/* As weft_put_value. */
WEFT_GIN_INLINE weft_status_t weft_gin_put_value(const weft_gin_t *gin, int peer,
                                                 weft_gin_win_t dst_win, size_t dst_offset,
                                                 uint64_t value, size_t bytes, int signal,
                                                 uint64_t signal_value, int counter)
{
    weft_gin_descriptor_t put = {0, WEFT_GIN_PUT_VALUE, peer,  signal, counter,     dst_win.name, 0,
                                 0, dst_offset,         value, bytes,  signal_value};
    if (bytes > sizeof(value) || !weft_gin_fits(gin, dst_win, peer, dst_offset, bytes))
        return WEFT_ERR_INVALID;
    return weft_gin_post(gin, &put);
}

/* As weft_get. */
WEFT_GIN_INLINE weft_status_t weft_gin_get(const weft_gin_t *gin, int peer, weft_gin_win_t dst_win,
                                           size_t dst_offset, weft_gin_win_t src_win,
                                           size_t src_offset, size_t bytes, int counter)
{
    weft_gin_descriptor_t get = {0,          WEFT_GIN_GET, peer,         WEFT_NO_SIGNAL,
                                 counter,    src_win.name, dst_win.name, 0,
                                 src_offset, dst_offset,   bytes,        0};
    if (!weft_gin_fits(gin, src_win, peer, src_offset, bytes) ||
        !weft_gin_fits(gin, dst_win, gin->rank, dst_offset, bytes))
        return WEFT_ERR_INVALID;
    return weft_gin_post(gin, &get);
}

/* As weft_signal_add. */
WEFT_GIN_INLINE weft_status_t weft_gin_signal_add(const weft_gin_t *gin, int peer, int signal,
                                                  uint64_t value)
{
    weft_gin_descriptor_t add = {0, WEFT_GIN_SIGNAL, peer, signal, 0, 0, 0, 0, 0, 0, 0, value};
    return signal == WEFT_NO_SIGNAL ? WEFT_ERR_INVALID : weft_gin_post(gin, &add);
}

/* Waits until the operations that any thread had posted before are complete. */
WEFT_GIN_INLINE weft_status_t weft_gin_flush(const weft_gin_t *gin)
{
    weft_gin_waiter_t waiter = {WEFT_GIN_WAIT_FLUSH, 0, 0, 0};
    weft_status_t status = weft_gin_status(gin);
    for (uint32_t ring = 0; ring < gin->ring_count; ring++) {
        uint64_t posted = weft_gin_load(&gin->tickets[ring].drawn);
        while (status == WEFT_OK && weft_gin_load(&gin->rings[ring].completed) < posted)
            status = weft_gin_idle(gin, &waiter);
    }
    return status;
}

/* ---- GIN: signals and counters ----
 * They are the context's own, which the calls of weft.h see too. */

/* Names one of this rank's signals or counters. Programs read none of its members. */
typedef struct weft_gin_tally {
    const uint64_t *word;
    uint64_t *baseline; /* NULL if there is no such signal or counter */
    uint64_t plane_words, planes;
} weft_gin_tally_t;

/* Names a signal, and adds nothing to it. One that does not exist gives WEFT_ERR_INVALID in use. */
WEFT_GIN_INLINE weft_gin_tally_t weft_gin_signal(const weft_gin_t *gin, int signal)
{
    weft_gin_tally_t tally = {NULL, NULL, gin->signal_counts[gin->rank], gin->planes};
    if ((uint32_t)signal < tally.plane_words) {
        tally.word = &gin->signals[signal];
        tally.baseline = &gin->signal_baselines[signal];
    }
    return tally;
}

/* As weft_gin_signal, for a counter. */
WEFT_GIN_INLINE weft_gin_tally_t weft_gin_counter(const weft_gin_t *gin, int counter)
{
    weft_gin_tally_t tally = {NULL, NULL, 0, 1};
    if (counter > 0 && counter <= WEFT_MAX_COUNTER) {
        tally.word = &gin->counters[counter];
        tally.baseline = &gin->counter_baselines[counter];
    }
    return tally;
}

/* Internal: all that has been added, whatever the resets. */
WEFT_GIN_INLINE uint64_t weft_gin_sum(weft_gin_tally_t tally)
{
    uint64_t sum = 0;
    for (uint64_t plane = 0; plane < tally.planes; plane++)
        sum += weft_gin_load(tally.word + plane * tally.plane_words);
    return sum;
}

/* Internal. The baseline is read first, or a reset in between could make the difference wrap. */
WEFT_GIN_INLINE uint64_t weft_gin_value(weft_gin_tally_t tally)
{
    uint64_t baseline = weft_gin_load(tally.baseline);
    return weft_gin_sum(tally) - baseline;
}

/* As weft_signal_read or weft_counter_read. */
WEFT_GIN_INLINE weft_status_t weft_gin_read(const weft_gin_t *gin, weft_gin_tally_t tally,
                                            uint64_t *value)
{
    weft_status_t status = tally.baseline ? weft_gin_status(gin) : WEFT_ERR_INVALID;
    if (status == WEFT_OK)
        *value = weft_gin_value(tally);
    return status;
}

/* As weft_signal_wait or weft_counter_wait: `weft_gin_wait(gin, weft_gin_signal(gin, 0), 1)`. */
WEFT_GIN_INLINE weft_status_t weft_gin_wait(const weft_gin_t *gin, weft_gin_tally_t tally,
                                            uint64_t at_least)
{
    weft_gin_waiter_t waiter = {
        (uint32_t)(tally.plane_words ? WEFT_GIN_WAIT_SIGNAL : WEFT_GIN_WAIT_COUNTER), 0, 0, 0};
    weft_status_t status = tally.baseline ? weft_gin_status(gin) : WEFT_ERR_INVALID;
    while (status == WEFT_OK && weft_gin_value(tally) < at_least)
        status = weft_gin_idle(gin, &waiter);
    return status;
}

/* As weft_signal_reset or weft_counter_reset. */
WEFT_GIN_INLINE weft_status_t weft_gin_reset(const weft_gin_t *gin, weft_gin_tally_t tally)
{
    weft_status_t status = tally.baseline ? weft_gin_status(gin) : WEFT_ERR_INVALID;
    if (status == WEFT_OK) {
        uint64_t sum = weft_gin_sum(tally);
        WEFT_GIN_STORE_64(tally.baseline, sum);
    }
    return status;
}

#ifdef __cplusplus
}
#endif
#endif
