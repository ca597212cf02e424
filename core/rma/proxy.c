/* The consumer of the rings of weft/gin.h. It is part of every pass, and the progress thread makes
 * passes for as long as a context has rings. */
#include "base/error.h"
#include "clock.h"
#include "direct.h"
#include "memory/shared.h"

#include <stdlib.h>

#define DEFAULT_RINGS 16
#define DEFAULT_SLOTS 1024
#define BATCH 256
#define CLOCK_SLACK_MILLISECONDS 20
#define STALL_FRESH_MILLISECONDS 100

typedef struct reader {
    uint64_t drained;
    uint64_t entered; /* bytes of the next descriptor that are in a queue already */
    uint64_t marked;  /* by proxy_mark */
    uint64_t awaited; /* `drained` as it was at `last_order` */
} reader_t;

typedef struct proxy {
    double timeout;
    bool behind;   /* some descriptor has been drained since `awaited` was set */
    bool awaiting; /* `completed` rises to `awaited` once the orders to `last_order` are complete */
    uint64_t last_order;
    reader_t readers[];
} proxy_t;

static uint32_t gin_name(const weft_win_t *win)
{
    return (uint32_t)win_name(win);
}

weft_gin_win_t weft_gin_win(const weft_win_t *win)
{
    if (!win)
        return (weft_gin_win_t){NULL};
    return (weft_gin_win_t){win->pinned_bytes ? win->pinned_bytes : win->bytes, gin_name(win),
                            win->comm->one_sided->owner};
}

static weft_win_t *win_named(const one_sided_t *one_sided, uint32_t name)
{
    weft_win_t *win = win_at(one_sided, name & SLOT_MASK);
    return win && gin_name(win) == name ? win : NULL;
}

/* The producer has checked it, but with a window that may be gone, and in memory of its own. */
static bool decode(const weft_rma_t *rma, const weft_gin_descriptor_t *from, order_t *order)
{
    static const weft_rma_action_t actions[] = {[WEFT_GIN_PUT] = WEFT_RMA_PUT,
                                                [WEFT_GIN_PUT_VALUE] = WEFT_RMA_PUT,
                                                [WEFT_GIN_GET] = WEFT_RMA_GET,
                                                [WEFT_GIN_SIGNAL] = WEFT_RMA_SIGNAL};
    weft_comm_t *comm = rma->comm;
    uint32_t action = from->action;
    order->action = actions[action % 4];
    order->peer = from->peer;
    order->signal = from->signal;
    order->counter = from->counter;
    order->remote = win_named(comm->one_sided, from->remote_window);
    order->immediate = action == WEFT_GIN_PUT_VALUE;
    order->local = order->immediate ? NULL : win_named(comm->one_sided, from->local_window);
    order->remote_offset = from->remote_offset;
    order->operand = order->local_offset = from->local_offset;
    order->bytes = action == WEFT_GIN_SIGNAL ? 0 : from->bytes;
    order->compare = 0;
    order->signal_value = order->signal == WEFT_NO_SIGNAL ? 0 : from->signal_value;
    if (UNLIKELY(action > WEFT_GIN_SIGNAL || (from->remote_window && !order->remote) ||
                 (from->local_window && !order->local)))
        error_note(WEFT_ERR_INVALID, "it names an unknown operation, or a destroyed window");
    else if (order_check(rma, "it", order) == WEFT_OK)
        return true;
    verdict_raise(comm, WEFT_ERR_ABORTED, "the GIN proxy of %s refused a descriptor: %s",
                  rank_label(comm, comm->group.rank).text, error_text());
    return false;
}

/* Says whether the whole of it is done, or in a queue. */
static bool forward(weft_rma_t *rma, reader_t *reader, const weft_gin_descriptor_t *descriptor)
{
    order_t order;
    link_t *link = decode(rma, descriptor, &order) ? link_get(rma, order.peer) : NULL;
    if (!link || !list_empty(&link->backlog))
        return false;
    if (!reader->entered && direct_carry_out(link, &order))
        return true;
    order.serial = ++rma->comm->one_sided->orders;
    order.entered = reader->entered;
    bool whole = queue_enter(link, &order, NULL);
    reader->entered = whole ? 0 : order.entered;
    queue_advance(link, true);
    link_activate(link);
    return whole;
}

static bool drain(weft_rma_t *rma, uint32_t ring)
{
    const weft_gin_t *gin = &rma->view;
    reader_t *reader = &rma->proxy->readers[ring];
    const weft_gin_descriptor_t *slots = gin->descriptors + (size_t)ring * gin->slots;
    uint64_t first = reader->drained;
    for (; reader->drained - first < BATCH; reader->drained++) {
        const weft_gin_descriptor_t *slot = &slots[reader->drained & (gin->slots - 1)];
        if (__atomic_load_n(&slot->stamp, __ATOMIC_ACQUIRE) != (uint32_t)reader->drained + 1 ||
            !forward(rma, reader, slot))
            break;
    }
    if (reader->drained == first)
        return false;
    __atomic_store_n(&gin->rings[ring].drained, reader->drained, __ATOMIC_RELEASE);
    return true;
}

static bool publish_completion(weft_rma_t *rma)
{
    proxy_t *proxy = rma->proxy;
    if (!proxy->awaiting && proxy->behind) {
        proxy->awaiting = true;
        proxy->behind = false;
        proxy->last_order = rma->comm->one_sided->orders;
        for (uint32_t ring = 0; ring < rma->view.ring_count; ring++)
            proxy->readers[ring].awaited = proxy->readers[ring].drained;
    }
    if (!proxy->awaiting || queues_laggard(rma, proxy->last_order))
        return false;
    proxy->awaiting = false;
    for (uint32_t ring = 0; ring < rma->view.ring_count; ring++)
        __atomic_store_n(&rma->view.rings[ring].completed, proxy->readers[ring].awaited,
                         __ATOMIC_RELEASE);
    return true;
}

bool proxy_advance(weft_rma_t *rma)
{
    bool moved = false;
    if (!rma->comm->verdict.status && !rma->signals.closing)
        for (uint32_t ring = 0; ring < rma->view.ring_count; ring++)
            moved |= drain(rma, ring);
    rma->proxy->behind |= moved;
    return publish_completion(rma) || moved;
}

void proxy_mark(weft_rma_t *rma)
{
    for (uint32_t ring = 0; ring < rma->view.ring_count; ring++)
        rma->proxy->readers[ring].marked = weft_gin_load(&rma->view.tickets[ring].drawn);
}

bool proxy_has_drained(const weft_rma_t *rma)
{
    for (uint32_t ring = 0; ring < rma->view.ring_count && !rma->signals.closing; ring++)
        if (rma->proxy->readers[ring].drained < rma->proxy->readers[ring].marked)
            return false;
    return true;
}

bool proxy_awaits_signal(const weft_rma_t *rma)
{
    const weft_gin_state_t *state = rma->view.state;
    uint64_t stalled = weft_gin_load(&state->stalled);
    return stalled && state->milliseconds - stalled <= STALL_FRESH_MILLISECONDS;
}

void proxy_tick(weft_rma_t *rma, double now)
{
    static const char *const reasons[] = {"something", "room in a ring", "a flush", "a signal",
                                          "a counter"};
    weft_comm_t *comm = rma->comm;
    weft_gin_state_t *state = rma->view.state;
    __atomic_store_n(&state->milliseconds, (uint64_t)(now * 1e3) + 1, __ATOMIC_RELAXED);
    uint32_t why = __atomic_load_n(&state->overdue, __ATOMIC_RELAXED);
    if (!why)
        return;
    const link_t *link = queues_laggard(rma, NO_LIMIT - 1);
    verdict_raise(
        comm, WEFT_ERR_TIMEOUT,
        "a GIN wait for %s on %s timed out after %g s%s%s; if the job is only slow, raise "
        "WEFT_TIMEOUT",
        reasons[why <= WEFT_GIN_WAIT_COUNTER ? why : 0], rank_label(comm, comm->group.rank).text,
        rma->proxy->timeout, link ? ", with operations unanswered by " : "",
        link ? rank_label(comm, link->peer->rank).text : "");
}

static bool is_power_of_two_up_to(uint32_t number, uint32_t limit)
{
    return number <= limit && !(number & (number - 1));
}

static weft_status_t read_config(const weft_rma_t *rma, const weft_gin_config_t *given,
                                 weft_gin_config_t *config)
{
    *config = (weft_gin_config_t){0};
    weft_status_t status =
        given ? sized_read_all("weft_gin_config_t", given, config, sizeof(*config)) : WEFT_OK;
    if (status != WEFT_OK)
        return status;
    if (!is_power_of_two_up_to(config->rings, WEFT_GIN_MAX_RINGS) ||
        !is_power_of_two_up_to(config->slots, WEFT_GIN_MAX_SLOTS) || !(config->timeout >= 0))
        return error_set(
            WEFT_ERR_INVALID,
            "gin_open was given %u rings of %u slots and the timeout %g; use powers of "
            "two up to %d and %d, and seconds, or 0 for the defaults",
            config->rings, config->slots, config->timeout, WEFT_GIN_MAX_RINGS, WEFT_GIN_MAX_SLOTS);
    weft_opts_t options;
    if ((status = options_read(rma->comm->context, "gin_open",
                               &WEFT_OPTS(.memory = config->memory, .reserved = config->reserved),
                               &options)))
        return status;
    if (!config->rings)
        for (config->rings = 1;
             config->rings < DEFAULT_RINGS && (int)config->rings < rma->view.ranks;)
            config->rings *= 2;
    config->slots = config->slots ? config->slots : DEFAULT_SLOTS;
    config->timeout = config->timeout > 0 ? config->timeout : rma->comm->context->default_timeout;
    return WEFT_OK;
}

static weft_status_t open_rings(weft_rma_t *rma, const weft_gin_config_t *given)
{
    context_t *context = rma->comm->context;
    weft_gin_t *gin = &rma->view;
    weft_gin_config_t config;
    weft_status_t status = read_config(rma, given, &config);
    if (status != WEFT_OK || (status = rma_admit(rma, &(call_t){.kind = CALL_GIN_OPEN})))
        return status;
    if (rma->proxy)
        return error_set(WEFT_ERR_INVALID, "gin_open was called twice on one context");
    gpu_t *gpu = NULL, *other = rma->comm->one_sided->gin_gpu;
    if (config.memory > WEFT_MEMORY_HOST &&
        (status = gpu_of_thread(context, "gin_open", config.memory, &gpu)) != WEFT_OK)
        return status;
    if (gpu && other && gpu != other)
        return error_set(WEFT_ERR_INVALID,
                         "gin_open was called for a second GPU; use a communicator for each");
    if (!context->has_thread && (status = background_start_thread(context)) != WEFT_OK)
        return status;

    size_t ring_bytes =
        sizeof(*gin->rings) + sizeof(*gin->tickets) + config.slots * sizeof(*gin->descriptors);
    void *rings = NULL;
    proxy_t *proxy = calloc(1, sizeof(*proxy) + config.rings * sizeof(reader_t));
    if (!proxy || arena_allocate(context, config.rings * ring_bytes, &rings)) {
        free(proxy);
        verdict_no_memory(rma->comm);
        return verdict_report(rma->comm, "gin_open");
    }
    proxy->timeout = config.timeout;
    gin->ring_count = config.rings;
    gin->slots = config.slots;
    gin->timeout_milliseconds = config.timeout < 1e15
                                    ? (uint64_t)(config.timeout * 1e3) + CLOCK_SLACK_MILLISECONDS
                                    : UINT64_MAX;
    gin->rings = rings;
    gin->tickets = (weft_gin_tickets_t *)(gin->rings + config.rings);
    gin->descriptors = (weft_gin_descriptor_t *)(gin->tickets + config.rings);
    if (gpu && (status = kernels_admit(rma, gpu)) != WEFT_OK) {
        free(proxy);
        verdict_raise(rma->comm, status, "%s could not map GIN's rings into its GPU: %s",
                      rank_label(rma->comm, gin->rank).text, error_text());
        return verdict_report(rma->comm, "gin_open");
    }
    rma->proxy = proxy;
    proxy_tick(rma, clock_now());
    context->proxies++;
    context_want_thread(context);
    return WEFT_OK;
}

weft_status_t weft_gin_open(weft_rma_t *rma, const weft_gin_config_t *config,
                            const weft_gin_t **gin)
{
    if (!gin)
        return error_set(WEFT_ERR_INVALID, "gin_open was given NULL for where to put the result");
    weft_status_t status = rma_enter(rma, "gin_open");
    if (status != WEFT_OK)
        return status;
    if ((status = open_rings(rma, config)) == WEFT_OK)
        *gin = rma->kernel_view.size ? &rma->kernel_view : &rma->view;
    return comm_exit(rma->comm, status);
}
