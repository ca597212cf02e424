/* A native RMA plugin on the net plugin of ../net-plugin. It maps a peer's window where a NIC's
 * plugin would register it, and copies where that would post a work request.
 *
 * Only weft_mem_alloc memory can be mapped. The plugin declines other windows, and the core sends
 * their operations through the `message` carrier. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <weft/plugin/rma.h>

#define VERSION 1 /* of the handle */

typedef struct rma {
    const weft_host_t *host;
    const weft_job_t *job;
} rma_t;

typedef struct link {
    rma_t rma;
    int peer;
} link_t;

/* What the owner of a window tells a peer. */
typedef struct handle {
    uint32_t version, holds_signals;
    weft_shared_ref_t base, asleep;
    uint64_t bytes;
} handle_t;

/* A peer's window, in this process. */
typedef struct remote_window {
    char *base;
    uint64_t bytes;
    _Atomic uint32_t *asleep; /* NULL unless it holds signals */
} remote_window_t;

static weft_status_t out_of_memory(const weft_host_t *host)
{
    return host->fail(WEFT_ERR_NO_MEMORY, "unix has no memory for its state");
}

static weft_status_t unix_open(const weft_host_t *host, const weft_job_t *job, void *net,
                               weft_rma_traits_t *traits, void **result)
{
    (void)net; /* a NIC's plugin finds its devices here, and its queues in link->endpoint */
    rma_t *rma = malloc(sizeof(*rma));
    if (!rma)
        return out_of_memory(host);
    *rma = (rma_t){host, job};
    /* It needs no planes, as a processor does its adding, and it takes no device memory. */
    traits->ordered = traits->wakes = traits->passive = true;
    *result = rma;
    return WEFT_OK;
}

static weft_status_t link_open(void *state, const weft_rma_link_t *core_link, void **result)
{
    const rma_t *rma = state;
    link_t *link = malloc(sizeof(*link));
    if (!link)
        return out_of_memory(rma->host);
    *link = (link_t){*rma, core_link->peer};
    *result = link;
    return WEFT_OK;
}

static weft_status_t key_offer(void *state, weft_rma_window_t *window, void *result, size_t *bytes)
{
    const rma_t *rma = &((link_t *)state)->rma;
    handle_t handle = {VERSION, window->plane_bytes != 0, .bytes = window->bytes};
    if (!rma->host->shared_find(rma->job, window->base, window->bytes, &handle.base) ||
        (handle.holds_signals &&
         !rma->host->shared_find(rma->job, window->asleep, sizeof(uint32_t), &handle.asleep)))
        return WEFT_ERR_UNSUPPORTED;
    memcpy(result, &handle, sizeof(handle));
    *bytes = sizeof(handle);
    return WEFT_OK;
}

static weft_status_t key_take(void *state, const void *offered, size_t bytes, void **key)
{
    const link_t *link = state;
    const weft_host_t *host = link->rma.host;
    handle_t handle = {0};
    if (bytes == sizeof(handle))
        memcpy(&handle, offered, sizeof(handle));
    if (handle.version != VERSION)
        return host->fail(WEFT_ERR_PLUGIN,
                          "the peer has another version of unix; give all ranks the same");

    void *base, *asleep = NULL;
    weft_status_t status =
        host->shared_map(link->rma.job, link->peer, handle.base, handle.bytes, &base);
    if (status == WEFT_OK && handle.holds_signals)
        status =
            host->shared_map(link->rma.job, link->peer, handle.asleep, sizeof(uint32_t), &asleep);
    if (status != WEFT_OK)
        return status; /* perhaps WEFT_PENDING, and then the core calls again */

    remote_window_t *window = malloc(sizeof(*window));
    if (!window)
        return out_of_memory(host);
    *window = (remote_window_t){base, handle.bytes, asleep};
    *key = window;
    return WEFT_OK;
}

static void key_drop(void *state, void *key)
{
    (void)state;
    free(key);
}

/* Everything takes effect at once, so there is no `progress`. */
static weft_status_t post(void *state, weft_rma_op_t *op, bool more)
{
    (void)more;
    const link_t *link = state;
    const remote_window_t *window = op->key;
    /* The owner's own length has the last word, as a NIC's registration would. */
    if (op->offset > window->bytes || op->bytes > window->bytes - op->offset)
        return link->rma.host->fail(WEFT_ERR_PLUGIN,
                                    "an operation ends past the peer's window of %" PRIu64 " bytes",
                                    window->bytes);

    void *target = window->base + op->offset;
    _Atomic uint64_t *word = target;
    switch (op->action) {
    case WEFT_RMA_PUT:
        memcpy(target, op->local, op->bytes);
        break;
    case WEFT_RMA_GET:
        memcpy(op->local, target, op->bytes);
        break;
    case WEFT_RMA_SIGNAL:
        /* A processor adds in the first plane. Both steps are sequentially consistent: earlier puts
         * are visible first, and either the target sees the sum or this rank sees it asleep. */
        atomic_fetch_add(word, op->operand);
        if (window->asleep && atomic_load(window->asleep) && atomic_exchange(window->asleep, 0))
            link->rma.host->wake(link->rma.job, link->peer);
        break;
    case WEFT_RMA_FETCH_ADD:
        op->old = atomic_fetch_add(word, op->operand);
        break;
    case WEFT_RMA_COMPARE_SWAP:
        op->old = op->compare;
        atomic_compare_exchange_strong(word, &op->old, op->operand);
        break;
    default: /* an action of a newer core */
        return WEFT_ERR_UNSUPPORTED;
    }
    op->done = true;
    return WEFT_OK;
}

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)host, (void)job;
    result->score = 100;
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    (void)host;
    static const weft_rma_vtable_t vtable = {
        .size = sizeof(vtable),
        .open = unix_open,
        .close = free,
        .link_open = link_open,
        .link_close = free,
        .post = post,
        .key_offer = key_offer,
        .key_take = key_take,
        .key_drop = key_drop,
    };
    static const weft_plugin_t plugin = {
        .size = sizeof(plugin),
        .abi_major = WEFT_ABI_MAJOR,
        .kind = WEFT_KIND_RMA,
        .name = "unix",
        .summary = "loads and stores in a peer's weft_mem_alloc memory",
        .needs_net = "unix",
        .probe = probe,
        .vtable = &vtable,
    };
    static const weft_plugin_t *const all[] = {&plugin, NULL};
    return all;
}
