/* The RMA plugin "shm": loads, stores and atomics on memory that a rank of this host has mapped.
 * Between two windows in device memory, the device copies. The rest is left to the carrier, which
 * is the net plugin shm's rings. */
#include "copies.h"
#include "copy.h"

#include <stdio.h>
#include <stdlib.h>
#include <weft/plugin/rma.h>

/* The job's state, and with `peer` a link's. */
typedef struct state {
    const weft_host_t *host;
    const weft_job_t *job;
    int peer;
    copies_t *copies; /* from the first on */
} state_t;

typedef struct handle {
    weft_shared_ref_t base, asleep;
    uint64_t bytes;
    weft_device_ref_t device; /* instead of the first two, if it names an allocation */
} handle_t;

typedef struct mapping {
    uint8_t *base;
    uint64_t bytes;
    uint32_t *asleep;      /* only that of signals means anything */
    weft_device_ref_t ref; /* of device memory, which is mapped on first use */
    void *on_device;
} mapping_t;

static weft_status_t keep(const weft_host_t *host, const void *value, size_t bytes, void **kept)
{
    if (!(*kept = malloc(bytes)))
        return host->fail(WEFT_ERR_NO_MEMORY, "out of memory");
    memcpy(*kept, value, bytes);
    return WEFT_OK;
}

static weft_status_t open_job(const weft_host_t *host, const weft_job_t *job, void *net,
                              weft_rma_traits_t *traits, void **rma)
{
    (void)net;
    traits->ordered = traits->wakes = traits->passive = traits->takes_device = true;
    return keep(host, &(state_t){host, job}, sizeof(state_t), rma);
}

static weft_status_t link_open(void *rma, const weft_rma_link_t *link, void **opened)
{
    const state_t *job = rma;
    return keep(job->host, &(state_t){job->host, job->job, link->peer}, sizeof(state_t), opened);
}

static weft_status_t key_offer(void *state, weft_rma_window_t *window, void *bytes, size_t *count)
{
    const state_t *link = state;
    const weft_host_t *host = link->host;
    weft_allocation_t allocation = {sizeof(allocation)};
    handle_t handle = {.bytes = window->bytes};
    if (window->device
            ? !host->device->share(link->job, link->peer, window->base, window->bytes,
                                   &handle.device)
            : !host->allocation_find(link->job, window->base, window->bytes, &allocation) ||
                  !host->shared_find(link->job, window->base, window->bytes, &handle.base)) {
        host->log(link->job, WEFT_LOG_INFO,
                  "a window that is not in weft_mem_alloc memory is reached by messages");
        return WEFT_ERR_UNSUPPORTED;
    }
    handle.asleep = handle.base;
    if (window->asleep)
        host->shared_find(link->job, window->asleep, sizeof(*window->asleep), &handle.asleep);
    memcpy(bytes, &handle, *count = sizeof(handle));
    return WEFT_OK;
}

static weft_status_t key_take(void *state, const void *bytes, size_t count, void **key)
{
    const state_t *link = state;
    const weft_host_t *host = link->host;
    handle_t handle;
    void *base, *asleep;
    if (count != sizeof(handle))
        return host->fail(WEFT_ERR_PLUGIN, "the peer's key is malformed; use one version of weft");
    memcpy(&handle, bytes, sizeof(handle));
    if (handle.device.allocation)
        return keep(host, &(mapping_t){.bytes = handle.bytes, .ref = handle.device},
                    sizeof(mapping_t), key);
    weft_status_t status;
    if ((status = host->shared_map(link->job, link->peer, handle.base, handle.bytes, &base)) ||
        (status =
             host->shared_map(link->job, link->peer, handle.asleep, sizeof(uint32_t), &asleep)))
        return status;
    return keep(host, &(mapping_t){base, handle.bytes, asleep}, sizeof(mapping_t), key);
}

static void key_drop(void *state, void *key)
{
    const state_t *link = state;
    const mapping_t *mapping = key;
    if (mapping->on_device) {
        copies_drain(link->copies);
        link->host->device->unmap(link->job, mapping->on_device);
    }
    free(key);
}

static void key_map(void *state, void *key, weft_rma_mapping_t *out)
{
    const mapping_t *mapping = key;
    (void)state;
    out->base = mapping->base;
    out->bytes = mapping->bytes;
    out->asleep = mapping->asleep;
}

static weft_status_t carry_out(const state_t *link, weft_rma_op_t *op)
{
    const mapping_t *mapping = op->key;
    void *remote = mapping->base + op->offset;
    switch (op->action) {
    case WEFT_RMA_PUT:
        copy_bytes(remote, op->local, op->bytes);
        break;
    case WEFT_RMA_GET:
        copy_bytes(op->local, remote, op->bytes);
        break;
    case WEFT_RMA_SIGNAL:
        __atomic_fetch_add((uint64_t *)remote, op->operand, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(mapping->asleep, __ATOMIC_SEQ_CST) &&
            __atomic_exchange_n(mapping->asleep, 0, __ATOMIC_RELAXED))
            link->host->wake(link->job, link->peer);
        break;
    case WEFT_RMA_FETCH_ADD:
        op->old = __atomic_fetch_add((uint64_t *)remote, op->operand, __ATOMIC_SEQ_CST);
        break;
    case WEFT_RMA_COMPARE_SWAP:
        op->old = op->compare;
        __atomic_compare_exchange_n((uint64_t *)remote, &op->old, op->operand, false,
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
        break;
    default:
        return WEFT_ERR_UNSUPPORTED;
    }
    op->done = true;
    return WEFT_OK;
}

/* A link's copies run on one device: the first that it meets. */
static weft_status_t post_copy(state_t *link, weft_rma_op_t *op)
{
    mapping_t *mapping = op->key;
    const weft_device_t *device = op->local_window ? op->local_window->device : NULL;
    if (!device || !mapping->ref.allocation)
        return WEFT_ERR_UNSUPPORTED;
    weft_status_t status =
        link->copies ? WEFT_OK : copies_open(link->host, link->job, device, &link->copies);
    if (status != WEFT_OK)
        return status;
    if (device != link->copies->device)
        return WEFT_ERR_UNSUPPORTED;
    if (!mapping->on_device)
        mapping->on_device =
            link->host->device->map(link->job, link->peer, &mapping->ref, mapping->bytes, device);
    return mapping->on_device
               ? copies_start(link->copies, op, (char *)mapping->on_device + op->offset)
               : WEFT_ERR_UNSUPPORTED;
}

static weft_status_t post(void *state, weft_rma_op_t *op, bool more)
{
    state_t *link = state;
    const mapping_t *mapping = op->key;
    (void)more;
    /* No code of the target runs, so its check is made here, with the length that it gave. */
    if (op->offset + op->bytes > mapping->bytes)
        return link->host->fail(WEFT_ERR_PLUGIN, "an operation lies outside the peer's window");
    if (!mapping->base || op->memory > WEFT_MEMORY_HOST)
        return post_copy(link, op);
    if (op->action == WEFT_RMA_SIGNAL && copies_put_behind(link->copies, op))
        return WEFT_OK;
    return carry_out(link, op);
}

static weft_status_t progress(void *state)
{
    const state_t *link = state;
    weft_status_t status = WEFT_OK;
    for (weft_rma_op_t *op; link->copies && !(status = copies_take(link->copies, &op)) && op;) {
        if (op->action == WEFT_RMA_SIGNAL)
            carry_out(link, op);
        op->done = true;
    }
    return status;
}

static void link_close(void *state)
{
    copies_close(((state_t *)state)->copies);
    free(state);
}

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *found)
{
    (void)host, (void)job;
    found->score = 1000;
    snprintf(found->devices, sizeof(found->devices), "weft_mem_alloc memory");
    return WEFT_OK;
}

static const weft_rma_vtable_t vtable = {
    .size = sizeof(vtable),
    .open = open_job,
    .close = free,
    .link_open = link_open,
    .link_close = link_close,
    .post = post,
    .progress = progress,
    .key_offer = key_offer,
    .key_take = key_take,
    .key_drop = key_drop,
    .key_map = key_map,
};

static const weft_plugin_t plugin = {sizeof(plugin),
                                     WEFT_ABI_MAJOR,
                                     WEFT_KIND_RMA,
                                     "shm",
                                     "direct stores into the memory of a host's ranks",
                                     .needs_net = "shm",
                                     .probe = probe,
                                     .vtable = &vtable};

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    (void)host;
    return plugins;
}
