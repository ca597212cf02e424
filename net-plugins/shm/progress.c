/* Polling many endpoints, and sleeping on them.
 *
 * No wake-up is lost. A writer stores to the segment and then loads the peer's attention; a sleeper
 * stores its attention and then looks at the segment. With a full barrier between the two steps on
 * both sides, at least one sees the other. The writer's barrier stalls it for a cache miss, so a
 * side that gets steady traffic waives it (ATTENTION_POLLING), and makes up for that before it next
 * sleeps: membarrier() runs the barrier on the writers' cores for them. Ranks that sleep often
 * never reach that state, so the interrupts stay rare. */
#include "shm.h"

#include <linux/membarrier.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define BUSY_POLLS_TO_WAIVE_FENCE 256
#define IDLE_POLLS_TO_REST 1024
#define RESTING_POLLED_PER_CALL 4

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

weft_status_t net_open(const weft_host_t *host, const weft_job_t *job, void **opened)
{
    net_t *net = malloc(sizeof(*net));
    if (!net)
        return host->fail(WEFT_ERR_NO_MEMORY, "no memory for the shm plugin");
    *net = (net_t){
        .host = host,
        .job = job,
        .single_copy = host->setting(job, SETTING_SINGLE_COPY)->number != 0,
        /* Now, since this takes milliseconds once the process has a second thread. */
        .has_membarrier = job->ranks > 1 && membarrier(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED),
    };
    *opened = net;
    return WEFT_OK;
}

void net_close(void *state)
{
    net_t *net = state;
    free(net->endpoints);
    free(net);
}

/* ---- The set of endpoints ---- */

static void move_to(endpoint_t *endpoint, uint32_t index)
{
    endpoint_t **endpoints = endpoint->net->endpoints;
    endpoint_t *displaced = endpoints[index];
    displaced->index = endpoint->index;
    endpoints[displaced->index] = displaced;
    endpoint->index = index;
    endpoints[index] = endpoint;
}

void net_activate(endpoint_t *endpoint)
{
    endpoint->idle_polls = 0;
    endpoint->stalled = false;
    if (endpoint->index >= endpoint->net->active)
        move_to(endpoint, endpoint->net->active++);
}

static void rest(endpoint_t *endpoint)
{
    if (endpoint->index < endpoint->net->active)
        move_to(endpoint, --endpoint->net->active);
}

void net_add(endpoint_t *endpoint)
{
    net_t *net = endpoint->net;
    endpoint->connected = true;
    endpoint->index = net->count++;
    net->endpoints[endpoint->index] = endpoint;
    net_activate(endpoint);
}

void net_remove(endpoint_t *endpoint)
{
    rest(endpoint);
    move_to(endpoint, --endpoint->net->count);
}

/* ---- Polling ---- */

static void set_attention(endpoint_t *endpoint, uint64_t attention)
{
    atomic_store_explicit(&endpoint->mine->attention, attention, memory_order_relaxed);
}

static bool needs_room(const endpoint_t *endpoint)
{
    return endpoint->unsent.first || endpoint->pulled.first || endpoint->answering.first;
}

static inline bool has_news(const endpoint_t *endpoint)
{
    return ring_has_frame(&endpoint->in) || peer_has_closed(endpoint);
}

static inline bool may_move(const endpoint_t *endpoint)
{
    return has_news(endpoint) || needs_room(endpoint) || endpoint->reading.first;
}

static bool advance(endpoint_t *endpoint)
{
    uint32_t released = endpoint->out.released;
    bool moved = receive_frames(endpoint);
    if (!endpoint->broken && (endpoint->reading.first || endpoint->answering.first))
        moved |= advance_fetches(endpoint);
    if (!endpoint->broken && (endpoint->unsent.first || endpoint->pulled.first))
        moved |= advance_sends(endpoint);
    endpoint->stalled = !moved && endpoint->out.released == released;
    /* In this order, as the peer closes after its last frame. */
    if (peer_has_closed(endpoint) && !ring_has_frame(&endpoint->in)) {
        endpoint_break(endpoint, "the peer has closed its side");
        return true;
    }

    net_t *net = endpoint->net;
    if (moved && ++endpoint->busy_polls == BUSY_POLLS_TO_WAIVE_FENCE && net->has_membarrier &&
        !net->job->crowded)
        set_attention(endpoint, ATTENTION_POLLING);
    return moved;
}

/* Takes turns only in a tight loop. A crowded rank gives up its core after an idle call, and one
 * that has been away for a clock tick may stay away again. */
static void poll_resting(net_t *net)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    bool all = net->job->crowded || now.tv_nsec != net->last_tick;
    net->last_tick = now.tv_nsec;
    uint64_t polls = lesser(net->count - net->active, all ? UINT32_MAX : RESTING_POLLED_PER_CALL);
    for (; polls > 0; polls--) {
        if (++net->turn >= net->count || net->turn < net->active)
            net->turn = net->active;
        endpoint_t *endpoint = net->endpoints[net->turn];
        if (has_news(endpoint) && !endpoint->broken)
            net_activate(endpoint);
    }
}

static void disarm(net_t *net)
{
    net->armed = false;
    for (uint32_t i = 0; i < net->count; i++)
        set_attention(net->endpoints[i], ATTENTION_AWAKE);
}

bool net_progress(void *state)
{
    net_t *net = state;
    if (net->armed)
        disarm(net);
    if (net->active < net->count)
        poll_resting(net);

    bool moved = false;
    for (uint32_t i = net->active; i-- > 0;) {
        endpoint_t *endpoint = net->endpoints[i];
        if (may_move(endpoint) && !endpoint->broken) {
            endpoint->idle_polls = 0;
            moved |= advance(endpoint);
        } else if (++endpoint->idle_polls > IDLE_POLLS_TO_REST) {
            rest(endpoint);
        }
    }
    return moved;
}

/* ---- Sleeping and waking ---- */

void notify_after_fence(endpoint_t *endpoint, enum attention event)
{
    atomic_thread_fence(memory_order_seq_cst);
    uint64_t attention = atomic_load_explicit(&endpoint->theirs->attention, memory_order_relaxed);
    if ((attention & event) && attention != endpoint->woken) {
        endpoint->woken = attention;
        endpoint->net->host->wake(endpoint->net->job, endpoint->link->peer);
    }
}

static bool has_work(const endpoint_t *endpoint)
{
    if (endpoint->broken)
        return false;
    if (!endpoint->stalled)
        return may_move(endpoint);
    return has_news(endpoint) || (needs_room(endpoint) && ring_has_drained(&endpoint->out));
}

weft_status_t net_arm(void *state, int *fd)
{
    net_t *net = state;
    (void)fd;
    net->armed = true;
    net->sleeps += ATTENTION_NEXT_SLEEP;
    bool waived = false;
    for (uint32_t i = 0; i < net->count; i++) {
        endpoint_t *endpoint = net->endpoints[i];
        waived |= atomic_load_explicit(&endpoint->mine->attention, memory_order_relaxed) ==
                  ATTENTION_POLLING;
        endpoint->busy_polls = 0;
        set_attention(endpoint,
                      net->sleeps | ATTENTION_FRAMES | (needs_room(endpoint) ? ATTENTION_ROOM : 0));
    }
    atomic_thread_fence(memory_order_seq_cst);
    if (waived && !membarrier(MEMBARRIER_CMD_GLOBAL_EXPEDITED)) {
        /* A seccomp filter has come since. The writers fence from now on; poll for the rest. */
        net->has_membarrier = false;
        return WEFT_PENDING;
    }

    weft_status_t status = WEFT_OK;
    for (uint32_t i = 0; i < net->count; i++) {
        if (has_work(net->endpoints[i])) {
            net_activate(net->endpoints[i]);
            status = WEFT_PENDING;
        }
    }
    return status;
}
