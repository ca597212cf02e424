/* Making windows and contexts, and taking them apart here. Each exists before the ranks exchange
 * their sizes, so a rank that has returned can count on it everywhere. */
#include "base/error.h"
#include "base/hash.h"
#include "collective/collective.h"
#include "memory/shared.h"
#include "rma.h"

#include <stdlib.h>

#define LINE_BYTES 128

static size_t whole_lines(size_t bytes)
{
    return (bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

static weft_status_t begin(weft_comm_t *comm, int kind, const weft_opts_t *opts,
                           weft_opts_t *options, const void *result)
{
    const char *call = call_name(kind);
    weft_status_t status = options_read(comm->context, call, opts, options);
    if (status != WEFT_OK || (status = options_require_blocking(call, options)) != WEFT_OK)
        return status;
    if (!result)
        return error_set(WEFT_ERR_INVALID, "%s was given NULL for where to put the result", call);
    if (comm->verdict.status || comm->closing)
        return request_refuse(comm, &(call_t){.kind = (uint8_t)kind, .sequence = comm->called + 1});
    return one_sided_start(comm, call);
}

static weft_status_t out_of_memory(weft_comm_t *comm, int kind)
{
    verdict_no_memory(comm);
    return verdict_report(comm, call_name(kind));
}

static bool win_init(weft_win_t *win, weft_comm_t *comm, void *base, uint64_t bytes, gpu_t *gpu)
{
    const plugin_t *const *natives = comm->one_sided->natives;
    win->comm = comm;
    win->base = base;
    win->gpu = gpu;
    for (int i = 0; i < NATIVES; i++)
        win->views[i] =
            (weft_rma_window_t){sizeof(weft_rma_window_t),
                                base,
                                bytes,
                                .memory = gpu_memory(gpu),
                                .device = gpu_device(gpu),
                                .owns_atomics = !gpu && natives[i] && natives[i]->rma.atomic &&
                                                !natives[NATIVES - 1 - i]};
    win->bytes = calloc(2 * (size_t)comm->group.ranks, sizeof(*win->bytes));
    return win->bytes;
}

/* Tells all ranks `extent`, and where the base lies within a word. */
static weft_status_t exchange(weft_win_t *win, int kind, uint64_t extent, double timeout)
{
    const weft_group_t *group = &win->comm->group;
    uint64_t own = extent << 3 | (uintptr_t)win->base % 8;
    uint64_t *all = win->bytes + group->ranks;
    win->bytes[group->rank] = extent;
    invocation_t call = {WEFT_COLL_ALLGATHER,           WEFT_UINT64,
                         .on_behalf_of = (uint8_t)kind, .count = 1,
                         .send = {LAYOUT_ONE, &own, 1}, .recv = {LAYOUT_EVEN, all, 1}};
    weft_status_t status = collective_run(
        win->comm, &call, &WEFT_OPTS(.timeout = timeout, .memory = WEFT_MEMORY_HOST));
    for (int rank = 0; status == WEFT_OK && rank < group->ranks; rank++) {
        win->bytes[rank] = all[rank] >> 3;
        all[rank] %= 8;
    }
    return status;
}

static void close_views(weft_win_t *win)
{
    for (int i = 0; i < NATIVES; i++) {
        const plugin_t *plugin = win->comm->one_sided->natives[i];
        if (win->views[i].state && plugin->rma.window_close)
            plugin->rma.window_close(plugin->state, &win->views[i]);
    }
    kernels_forget_window(win);
    win->closing = win->closed = true;
}

/* ---- Windows ---- */

weft_win_t *win_at(const one_sided_t *one_sided, uint64_t slot)
{
    return slot < one_sided->slot_count ? one_sided->windows[slot] : NULL;
}

/* 0 if memory has run out. */
static uint32_t free_slot(one_sided_t *one_sided)
{
    uint32_t slot = 1;
    while (win_at(one_sided, slot))
        slot++;
    if (slot < one_sided->slot_count)
        return slot;
    weft_win_t **windows = realloc(one_sided->windows, 2 * (size_t)slot * sizeof(*windows));
    if (!windows)
        return 0;
    while (one_sided->slot_count < 2 * slot)
        windows[one_sided->slot_count++] = NULL;
    one_sided->windows = windows;
    return slot;
}

void win_shut(weft_win_t *win)
{
    one_sided_t *one_sided = win->comm->one_sided;
    LIST_EACH (node, &one_sided->contexts)
        LIST_EACH (peer, &LIST_OWNER(node, weft_rma_t, in_comm)->channel->known_peers)
            if (link_of(peer))
                key_forget(link_of(peer), win);
    close_views(win);
    arena_pin(win->comm->context, win->base, -1);
    one_sided->windows[win->slot] = NULL;
}

static weft_status_t create_window(weft_comm_t *comm, void *base, size_t bytes,
                                   const weft_opts_t *opts, weft_win_t **created)
{
    if (bytes >> 60 || (bytes && (!base || (uintptr_t)base + bytes < bytes)))
        return error_set(WEFT_ERR_INVALID,
                         "win_create was given %zu bytes at %p, which is no memory", bytes, base);
    weft_opts_t options;
    gpu_t *gpu;
    weft_status_t status = begin(comm, CALL_WIN_CREATE, opts, &options, created);
    if (status ||
        (status = buffer_locate(comm->context, "win_create", &options, base, bytes, &gpu)))
        return status;
    uint32_t slot = free_slot(comm->one_sided);
    if (slot > WEFT_MAX_WINDOWS)
        return error_set(WEFT_ERR_INVALID,
                         "win_create found %d windows on the communicator, which is the limit; "
                         "destroy some",
                         WEFT_MAX_WINDOWS);
    weft_win_t *win = slot ? calloc(1, sizeof(*win)) : NULL;
    if (!win || !win_init(win, comm, bytes ? base : NULL, bytes, gpu)) {
        free(win);
        return out_of_memory(comm, CALL_WIN_CREATE);
    }
    win->id = comm->called + 1;
    win->slot = slot;
    comm->one_sided->windows[slot] = win;
    arena_pin(comm->context, win->base, 1);
    status = exchange(win, CALL_WIN_CREATE, bytes, options.timeout);
    if (status == WEFT_OK && !win->closed && (status = kernels_admit_window(win)) != WEFT_OK) {
        verdict_raise(comm, status, "%s could not show a window to its kernels: %s",
                      rank_label(comm, comm->group.rank).text, error_text());
        status = verdict_report(comm, "win_create");
    }
    if (status == WEFT_OK) {
        comm->references++;
        *created = win;
        return WEFT_OK;
    }
    if (!win->closed)
        win_shut(win);
    free(win->bytes);
    free(win);
    return status;
}

weft_status_t weft_win_create(weft_comm_t *comm, void *base, size_t bytes, const weft_opts_t *opts,
                              weft_win_t **win)
{
    weft_status_t status = comm_enter(comm, "win_create");
    return status ? status : comm_exit(comm, create_window(comm, base, bytes, opts, win));
}

size_t weft_win_bytes(const weft_win_t *win, int rank)
{
    return win && rank >= 0 && rank < win->comm->group.ranks ? win->bytes[rank] : 0;
}

/* ---- Contexts ---- */

/* The lowest that is free, so that those in use stay spread over a NIC's engines. */
static uint32_t free_number(const one_sided_t *one_sided)
{
    uint32_t number = one_sided->first_number;
    for (bool taken = true; taken; number += taken) {
        taken = false;
        LIST_EACH (node, &one_sided->contexts)
            taken |= LIST_OWNER(node, weft_rma_t, in_comm)->number == number;
    }
    return number;
}

/* One block of shared memory holds all that is read without the lock. */
static bool lay_out(weft_rma_t *rma, weft_comm_t *comm, size_t signals)
{
    weft_gin_t *view = &rma->view;
    *view = (weft_gin_t){sizeof(*view), comm->group.rank, comm->group.ranks, .planes = 1,
                         .owner = comm->one_sided->owner};
    for (int i = 0; i < NATIVES; i++) {
        const plugin_t *native = comm->one_sided->natives[i];
        if (native) {
            view->planes += native->traits.planes;
            rma->polls |= !native->traits.wakes;
            rma->direct |= native->traits.passive;
        }
    }
    size_t plane = signals * sizeof(uint64_t), counters = (WEFT_MAX_COUNTER + 1) * sizeof(uint64_t);
    size_t planes = whole_lines(view->planes * plane), state = whole_lines(sizeof(*view->state));
    void *block;
    if (arena_allocate(comm->context, planes + LINE_BYTES + state + 2 * counters + plane, &block))
        return false;
    view->signals = block;
    rma->asleep = (uint32_t *)((char *)block + planes);
    view->state = (weft_gin_state_t *)((char *)rma->asleep + LINE_BYTES);
    view->counters = (uint64_t *)((char *)view->state + state);
    view->counter_baselines = view->counters + WEFT_MAX_COUNTER + 1;
    view->signal_baselines = view->counter_baselines + WEFT_MAX_COUNTER + 1;
    if (!win_init(&rma->signals, comm, block, plane, NULL))
        return false;
    view->signal_counts = rma->signals.bytes;

    /* Each plugin sees the planes up to its own last one. */
    uint64_t reach = plane;
    for (int i = 0; i < NATIVES; i++) {
        const plugin_t *native = comm->one_sided->natives[i];
        weft_rma_window_t *window = &rma->signals.views[i];
        window->bytes = reach += native ? native->traits.planes * plane : 0;
        window->plane_bytes = plane;
        window->asleep = rma->asleep;
        window->owns_atomics = false;
    }
    return true;
}

static bool open_channel(weft_rma_t *rma, weft_comm_t *comm)
{
    uint64_t id = hash_add(hash_add(comm->id, CALL_RMA_CREATE), ~comm->called);
    if (comm_create(comm->context, id, comm->group.job_rank, comm->group.ranks, &rma->channel))
        return false;
    rma->comm = rma->channel->parent = comm;
    rma->channel->rma = rma;
    rma->channel->rma_number = rma->number = free_number(comm->one_sided);
    list_init(&rma->active);
    list_init(&rma->waits);
    list_append(&comm->one_sided->contexts, &rma->in_comm);
    list_append(&comm->context->rmas, &rma->in_context);
    notices_replay(rma->channel);
    context_want_thread(comm->context);
    return true;
}

void rma_shut(weft_rma_t *rma)
{
    if (!rma->view.state->failure)
        __atomic_store_n(&rma->view.state->failure, -WEFT_ERR_ABORTED, __ATOMIC_RELEASE);
    LIST_EACH (node, &rma->waits) {
        weft_request_t *request = LIST_OWNER(node, weft_request_t, in_rma);
        request->cancelled = true;
        request_end(request, WEFT_ERR_ABORTED);
    }
    comm_close(rma->channel);
    rma->channel = NULL;
    close_views(&rma->signals);
    list_remove(&rma->in_comm);
    list_remove(&rma->in_context);
    rma->comm->context->proxies -= rma->proxy != NULL;
    if (rma->proxy && rma->kernel_view.size)
        hold_end();
    context_notify(rma->comm->context);
}

void rma_free(context_t *context, weft_rma_t *rma)
{
    kernels_release_block(rma, context, rma->view.signals, rma->kernel_view.signals);
    kernels_release_block(rma, context, rma->view.rings, rma->kernel_view.rings);
    free(rma->signals.bytes);
    free(rma->proxy);
    free(rma);
}

static weft_status_t create_context(weft_comm_t *comm, int signals, const weft_opts_t *opts,
                                    weft_rma_t **created)
{
    if (signals < 0 || signals > WEFT_MAX_SIGNALS)
        return error_set(WEFT_ERR_INVALID, "rma_create was given %d signals; use 0 to %d", signals,
                         WEFT_MAX_SIGNALS);
    weft_opts_t options;
    weft_status_t status = begin(comm, CALL_RMA_CREATE, opts, &options, created);
    if (status != WEFT_OK)
        return status;
    weft_rma_t *rma = calloc(1, sizeof(*rma));
    if (!rma)
        return out_of_memory(comm, CALL_RMA_CREATE);
    if (!lay_out(rma, comm, (size_t)signals) || !open_channel(rma, comm)) {
        rma_free(comm->context, rma);
        return out_of_memory(comm, CALL_RMA_CREATE);
    }
    if ((status = exchange(&rma->signals, CALL_RMA_CREATE, (uint64_t)signals, options.timeout)) ==
        WEFT_OK) {
        comm->references++;
        *created = rma;
        return WEFT_OK;
    }
    if (rma->channel)
        rma_shut(rma);
    rma_free(comm->context, rma);
    return status;
}

weft_status_t weft_rma_create(weft_comm_t *comm, int signals, const weft_opts_t *opts,
                              weft_rma_t **rma)
{
    weft_status_t status = comm_enter(comm, "rma_create");
    return status ? status : comm_exit(comm, create_context(comm, signals, opts, rma));
}
