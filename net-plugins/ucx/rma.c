/* One-sided operations by UCP's RMA and atomics. Requests are polled, since a callback could run on
 * the deputy's thread. UCP ends a put once its source is free, so puts also await a flush. */
#include "fork_guard.h"
#include "ucx.h"

#include <stdlib.h>
#include <string.h>

/* UCP reads a packed key without knowing its length, but no more than this. */
#define LONGEST_UNPACKED_BYTES (32 << 10)

typedef struct running {
    weft_rma_op_t *op;
    void *request; /* NULL once it has ended */
} running_t;

typedef struct link {
    net_t *net;
    endpoint_t *endpoint;
    bool has_atomics;
    /* Counts of operations: that have begun, that a flush has been asked for, that one has covered,
     * and that are done; and the count at the last put. */
    uint64_t begun, flushing, flushed, done, last_put;
    void *flush;
    LIST_HEAD(, window_key) keys;
    running_t running[WEFT_RMA_DEPTH];
} link_t;

/* A handle is this, and then the packed key. */
typedef struct range {
    uint64_t address, bytes;
} range_t;

typedef struct window_key {
    LIST_ENTRY(window_key) list;
    range_t range;
    ucp_rkey_h key; /* NULL once it is destroyed, and out of the list */
} window_key_t;

/* ---- Windows and keys ---- */

/* NULL, with a warning, if it cannot be registered. The state is then `net`. */
static ucp_mem_h registration_of(net_t *net, weft_rma_window_t *window)
{
    const ucp_mem_map_params_t params = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS |
                                                       UCP_MEM_MAP_PARAM_FIELD_LENGTH,
                                         .address = window->base,
                                         .length = window->bytes};
    ucp_mem_h made;

    if (!window->state) {
        bool guarded = fork_guard_begin();
        ucs_status_t status = ucp_mem_map(net->context, &params, &made);
        fork_guard_end(guarded);
        window->state = status == UCS_OK ? (void *)made : net;
        if (status != UCS_OK)
            net->host->log(
                net->job, WEFT_LOG_WARN,
                "RMA plugin ucx leaves a window to messages, which are slower: it cannot "
                "be registered: %s; check the limit on locked memory (ulimit -l)",
                log_explain(&net->complaint, status));
    }
    return window->state == net ? NULL : window->state;
}

static void window_close(void *state, weft_rma_window_t *window)
{
    net_t *net = state;

    net_lock(net);
    bool guarded = fork_guard_begin();
    if (window->state != net)
        ucp_mem_unmap(net->context, window->state);
    fork_guard_end(guarded);
    net_unlock(net);
}

static weft_status_t key_offer(void *state, weft_rma_window_t *window, void *handle, size_t *bytes)
{
    const link_t *link = state;
    net_t *net = link->net;
    const range_t range = {(uintptr_t)window->base, window->bytes};
    weft_status_t status = WEFT_ERR_UNSUPPORTED;
    void *packed;
    size_t count;

    net_lock(net);
    /* UCP aborts if it cannot send its answer to an operation that it emulates on TCP. */
    ucp_mem_h registration = link->endpoint->settled_for_tcp ? NULL : registration_of(net, window);
    ucs_status_t packing =
        registration ? ucp_rkey_pack(net->context, registration, &packed, &count) : UCS_OK;
    if (packing != UCS_OK) {
        status = worker_fail(net, "pack a key", packing);
    } else if (registration) {
        *bytes = sizeof(range) + count; /* the core refuses one that is too long */
        memcpy(handle, &range, sizeof(range));
        if (*bytes <= WEFT_RMA_MAX_HANDLE)
            memcpy((char *)handle + sizeof(range), packed, count);
        ucp_rkey_buffer_release(packed);
        status = WEFT_OK;
    }
    net_unlock(net);
    return status;
}

static weft_status_t key_take(void *state, const void *handle, size_t bytes, void **taken)
{
    link_t *link = state;
    net_t *net = link->net;
    uint8_t packed[LONGEST_UNPACKED_BYTES] = {0};

    if (bytes <= sizeof(range_t))
        return net->host->fail(WEFT_ERR_PLUGIN,
                               "the peer's key is malformed; use one version of weft on all ranks");
    window_key_t *key = malloc(sizeof(*key));
    if (!key)
        return net->host->fail(WEFT_ERR_NO_MEMORY, "out of memory for a key");
    memcpy(&key->range, handle, sizeof(range_t));
    memcpy(packed, (const char *)handle + sizeof(range_t), bytes - sizeof(range_t));

    net_lock(net);
    weft_status_t result = WEFT_PENDING;
    if (!link->endpoint->cause[0]) {
        ucs_status_t status = ucp_ep_rkey_unpack(link->endpoint->connection, packed, &key->key);
        result = status == UCS_OK ? WEFT_OK : worker_fail(net, "unpack a key", status);
    }
    if (result == WEFT_OK) {
        LIST_INSERT_HEAD(&link->keys, key, list);
        *taken = key;
    } else {
        free(key);
    }
    net_unlock(net);
    return result;
}

static void destroy(window_key_t *key)
{
    if (!key->key)
        return;
    ucp_rkey_destroy(key->key);
    key->key = NULL;
    LIST_REMOVE(key, list);
}

static void key_drop(void *state, void *key)
{
    net_t *net = ((link_t *)state)->net;

    net_lock(net);
    destroy(key);
    net_unlock(net);
    free(key);
}

/* UCP wants a key destroyed after its operations and before its endpoint. Where only the close can
 * end those, the first rule wins: operations read the key, but destroying it reads no endpoint. */
void rma_prepare_close(link_t *link)
{
    while (link->done == link->begun && !LIST_EMPTY(&link->keys))
        destroy(LIST_FIRST(&link->keys));
}

/* ---- Operations ---- */

/* A failure is the endpoint's, and reaches the core as that of a message would. */
static void *keep(const link_t *link, ucs_status_ptr_t request)
{
    if (!UCS_PTR_IS_ERR(request))
        return request;
    endpoint_fail_with(link->endpoint, UCS_PTR_STATUS(request));
    return NULL;
}

static bool has_succeeded(const link_t *link, void **request)
{
    ucs_status_t status = *request ? ucp_request_check_status(*request) : UCS_OK;

    if (status == UCS_OK && *request) {
        ucp_request_free(*request);
        *request = NULL;
    } else if (status != UCS_OK && status != UCS_INPROGRESS) {
        endpoint_fail_with(link->endpoint, status);
    }
    return status == UCS_OK && !link->endpoint->cause[0];
}

static void advance(link_t *link)
{
    while (has_succeeded(link, &link->flush)) {
        link->flushed = link->flushing;
        if (link->flushing >= link->last_put)
            break;
        link->flushing = link->begun;
        link->flush =
            keep(link, ucp_ep_flush_nbx(link->endpoint->connection, &(ucp_request_param_t){0}));
    }
    for (; link->done < link->begun; link->done++) {
        running_t *running = &link->running[link->done % WEFT_RMA_DEPTH];
        if (!has_succeeded(link, &running->request) ||
            (running->op->action == WEFT_RMA_PUT && link->done >= link->flushed))
            break;
        running->op->done = true;
    }
}

static ucs_status_ptr_t start(ucp_ep_h connection, weft_rma_op_t *op, ucp_mem_h local)
{
    const window_key_t *key = op->key;
    uint64_t address = key->range.address + op->offset;
    ucp_request_param_t params = {.op_attr_mask = local ? UCP_OP_ATTR_FIELD_MEMH : 0,
                                  .memh = local};

    if (op->action == WEFT_RMA_PUT)
        return ucp_put_nbx(connection, op->local, op->bytes, address, key->key, &params);
    if (op->action == WEFT_RMA_GET)
        return ucp_get_nbx(connection, op->local, op->bytes, address, key->key, &params);
    /* A signal fetches too, which spares it a flush. A swap finds its new value in the reply. */
    bool swaps = op->action == WEFT_RMA_COMPARE_SWAP;
    op->old = op->operand;
    params.op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER;
    params.datatype = ucp_dt_make_contig(sizeof(op->old));
    params.reply_buffer = &op->old;
    return ucp_atomic_op_nbx(connection, swaps ? UCP_ATOMIC_OP_CSWAP : UCP_ATOMIC_OP_ADD,
                             swaps ? &op->compare : &op->operand, 1, address, key->key, &params);
}

static weft_status_t post_locked(link_t *link, weft_rma_op_t *op, bool more)
{
    ucp_mem_h local = NULL;

    if (link->endpoint->cause[0])
        return WEFT_PENDING;
    /* Where UCP emulates RMA its target checks nothing, so that is done here. */
    if (op->offset + op->bytes > ((const window_key_t *)op->key)->range.bytes)
        return link->net->host->fail(WEFT_ERR_PLUGIN,
                                     "an operation lies outside the peer's window");
    if (op->action > (link->has_atomics ? WEFT_RMA_COMPARE_SWAP : WEFT_RMA_GET) ||
        (op->local_window && !(local = registration_of(link->net, op->local_window))))
        return WEFT_ERR_UNSUPPORTED;
    link->running[link->begun++ % WEFT_RMA_DEPTH] =
        (running_t){op, keep(link, start(link->endpoint->connection, op, local))};
    if (op->action == WEFT_RMA_PUT)
        link->last_put = link->begun;
    if (!more)
        advance(link);
    return WEFT_OK;
}

static weft_status_t post(void *state, weft_rma_op_t *op, bool more)
{
    link_t *link = state;

    net_lock(link->net);
    weft_status_t status = post_locked(link, op, more);
    net_unlock(link->net);
    return status;
}

static weft_status_t link_progress(void *state)
{
    link_t *link = state;

    net_lock(link->net);
    advance(link);
    net_unlock(link->net);
    return WEFT_OK;
}

/* ---- Links ---- */

static weft_status_t open_job(const weft_host_t *host, const weft_job_t *job, void *net,
                              weft_rma_traits_t *traits, void **rma)
{
    (void)job;
    traits->wakes = true;
    *rma = net;
    return config_check_rma(host);
}

static weft_status_t link_open(void *state, const weft_rma_link_t *core, void **opened)
{
    net_t *net = state;
    link_t *link = *opened = calloc(1, sizeof(*link));

    if (!link)
        return net->host->fail(WEFT_ERR_NO_MEMORY, "out of memory for a link");
    link->net = net;
    link->endpoint = core->endpoint;
    link->has_atomics = config_has_atomics();
    link->endpoint->rma_link = link;
    return WEFT_OK;
}

bool rma_is_running(const link_t *link)
{
    for (uint64_t i = link->done; i < link->begun; i++) {
        void *request = link->running[i % WEFT_RMA_DEPTH].request;
        if (request && ucp_request_check_status(request) == UCS_INPROGRESS)
            return true;
    }
    return false;
}

static void link_close(void *state)
{
    link_t *link = state;

    net_lock(link->net);
    for (; link->done < link->begun; link->done++)
        if (link->running[link->done % WEFT_RMA_DEPTH].request)
            ucp_request_free(link->running[link->done % WEFT_RMA_DEPTH].request);
    if (link->flush)
        ucp_request_free(link->flush);
    net_unlock(link->net);
    free(link);
}

const weft_rma_vtable_t rma_vtable = {
    .size = sizeof(rma_vtable),
    .open = open_job,
    .link_open = link_open,
    .link_close = link_close,
    .post = post,
    .progress = link_progress,
    .key_offer = key_offer,
    .key_take = key_take,
    .key_drop = key_drop,
    .window_close = window_close,
};
