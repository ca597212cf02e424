/* The RMA vtable: links, keys and work requests. */
#include "rma.h"

#include <stdlib.h>
#include <string.h>

typedef struct link {
    endpoint_t *endpoint;
    lane_t *offered; /* by which the peer is to send */
    lane_t *lane;    /* by which this rank sends, from its first key on */
    words_t words;   /* one for each request of that lane: an atomic's result, or a value to put */
    uint32_t taken, posted;
    bool needs_fence; /* puts into a GPU have been flushed since the last signal */
    weft_rma_op_t *waiting[WEFT_RMA_DEPTH]; /* for a doorbell, or for room */
} link_t;

static weft_status_t open_job(const weft_host_t *host, const weft_job_t *job, void *state,
                              weft_rma_traits_t *traits, void **rma)
{
    net_t *net = *rma = state;
    (void)job;
    if (net->cannot_register)
        return host->fail(WEFT_ERR_UNSUPPORTED, "a fork could corrupt registered memory; set "
                                                "RDMAV_FORK_SAFE=1, or use Linux 5.13 or later");
    weft_status_t status = net_open_nics(net);
    traits->planes = net->nic_count;
    traits->ordered = traits->passive = traits->takes_device = true;
    return status;
}

static weft_status_t link_open(void *net, const weft_rma_link_t *core, void **opened)
{
    link_t *link = *opened = calloc(1, sizeof(*link));
    if (!link)
        return explain_failure(net, NULL, "make a link", 0);
    link->endpoint = core->endpoint;
    return WEFT_OK;
}

static void link_close(void *state)
{
    link_t *link = state;
    words_close(&link->words);
    free(link);
}

/* ---- Keys ---- */

/* Contexts take the best paths in pairs, since the two of a pair get different engines of a NIC. */
static lane_t *choose_lane(const endpoint_t *endpoint)
{
    uint32_t lanes = endpoint_best(endpoint, endpoint->carriers);
    uint32_t turn =
        endpoint->link->context / 2 + (uint32_t)(endpoint->net->job->rank + endpoint->link->peer);
    for (turn = lanes ? turn % (uint32_t)__builtin_popcount(lanes) : 0; turn; turn--)
        lanes &= lanes - 1;
    return lanes ? &endpoint->lanes[__builtin_ctz(lanes)] : NULL;
}

static bool has_stopped(const lane_t *lane)
{
    return lane->endpoint->stopped >> lane->index & 1;
}

static weft_status_t key_offer(void *state, weft_rma_window_t *window, void *handle, size_t *bytes)
{
    link_t *link = state;
    lane_t *lane = link->offered = link->offered ? link->offered : choose_lane(link->endpoint);
    const struct ibv_mr *registration =
        lane && !has_stopped(lane) ? exposure_on(lane->nic, window) : NULL;
    if (!registration)
        return WEFT_ERR_UNSUPPORTED;
    window_key_t key = {(uintptr_t)window->base, registration->rkey, (uint16_t)lane->index,
                        exposure_admits_atomics(lane->nic, window), window->device != NULL};
    if (window->plane_bytes)
        key.address +=
            window->bytes - (lane->nic->net->nic_count - lane->nic->index) * window->plane_bytes;
    memcpy(handle, &key, *bytes = sizeof(key));
    return WEFT_OK;
}

static weft_status_t key_take(void *state, const void *handle, size_t bytes, void **taken)
{
    link_t *link = state;
    const endpoint_t *endpoint = link->endpoint;
    window_key_t key = {.lane = MAX_LANES};
    if (bytes == sizeof(key))
        memcpy(&key, handle, sizeof(key));
    if (key.lane >= endpoint->lane_count || (link->lane && link->lane->index != key.lane))
        return endpoint->net->host->fail(
            WEFT_ERR_PLUGIN, "the peer's key is malformed; install the same weft on all hosts");
    if (!((endpoint->live | endpoint->stopped) >> key.lane & 1))
        return WEFT_PENDING;
    link->lane = &endpoint->lanes[key.lane];
    nic_t *nic = link->lane->nic;
    if ((!link->words.at && !words_open(&link->words, nic)) || !(*taken = malloc(sizeof(key))))
        return explain_failure(endpoint->net, nic->card.name, "register a page", WORDS_BYTES);
    key.has_atomics &= nic->limits.atomic_cap != IBV_ATOMIC_NONE;
    memcpy(*taken, &key, sizeof(key));
    return WEFT_OK;
}

static void key_drop(void *state, void *key)
{
    (void)state;
    free(key);
}

/* ---- Operations ---- */

void rma_describe(struct ibv_send_wr *request, const weft_rma_op_t *op, uint64_t base, uint32_t key)
{
    if (op->action <= WEFT_RMA_GET) {
        request->opcode = op->action == WEFT_RMA_PUT ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ;
        request->wr.rdma.remote_addr = base + op->offset;
        request->wr.rdma.rkey = key;
        return;
    }
    bool swaps = op->action == WEFT_RMA_COMPARE_SWAP;
    request->opcode = swaps ? IBV_WR_ATOMIC_CMP_AND_SWP : IBV_WR_ATOMIC_FETCH_AND_ADD;
    request->wr.atomic.remote_addr = base + op->offset;
    request->wr.atomic.rkey = key;
    request->wr.atomic.compare_add = swaps ? op->compare : op->operand;
    request->wr.atomic.swap = op->operand;
}

static bool is_local_on_gpu(const weft_rma_op_t *op)
{
    return op->local_window && op->local_window->device;
}

static bool puts_into_gpu(const weft_rma_op_t *op)
{
    return op->action == WEFT_RMA_PUT && ((const window_key_t *)op->key)->on_gpu;
}

/* The processor copies inline data. */
static bool goes_inline(const link_t *link, const weft_rma_op_t *op)
{
    return op->action == WEFT_RMA_PUT && op->bytes <= link->endpoint->inline_bytes &&
           !is_local_on_gpu(op);
}

/* The work requests for one doorbell. */
typedef struct batch {
    struct ibv_send_wr requests[SEND_QUEUE_DEPTH];
    struct ibv_sge buffers[SEND_QUEUE_DEPTH];
    uint32_t count;
    weft_rma_op_t *unflushed; /* the last of some puts into one window in a GPU */
} batch_t;

/* Adds a request whose local side is its word of the link. `op`, if any, ends with it. */
static struct ibv_send_wr *add_request(link_t *link, batch_t *batch, weft_rma_op_t *op,
                                       uint64_t bytes, uint64_t **word)
{
    struct ibv_send_wr *request = &batch->requests[batch->count];
    struct ibv_sge *buffer = &batch->buffers[batch->count++];
    *word = &link->words.at[link->lane->posted % SEND_QUEUE_DEPTH];
    *buffer = (struct ibv_sge){(uintptr_t)*word, (uint32_t)bytes, link->words.registration->lkey};
    *request = (struct ibv_send_wr){.next = request + 1, .sg_list = buffer, .num_sge = 1};
    request_t *record = lane_enter(link->lane, request, false);
    record->op = op;
    record->old = *word;
    return request;
}

/* A write is acknowledged before it has reached the GPU. A read behind it comes back only after
 * that, as in visibility.c, and needs nothing of the peer's processor. */
static void add_flush(link_t *link, batch_t *batch)
{
    weft_rma_op_t *last = batch->unflushed;
    if (!last)
        return;
    const window_key_t *key = last->key;
    uint64_t *word;
    rma_describe(add_request(link, batch, last, 1, &word),
                 &(weft_rma_op_t){.action = WEFT_RMA_GET, .offset = last->offset}, key->address,
                 key->key);
    batch->unflushed = NULL;
    link->needs_fence = true;
}

static void add_operation(link_t *link, batch_t *batch, weft_rma_op_t *op)
{
    const window_key_t *key = op->key;
    bool awaits_flush = puts_into_gpu(op);
    if (batch->unflushed && (!awaits_flush || batch->unflushed->key != key))
        add_flush(link, batch);
    if (awaits_flush) {
        rma_work_of(op)->earlier = batch->unflushed;
        batch->unflushed = op;
    }
    uint64_t *word;
    struct ibv_send_wr *request =
        add_request(link, batch, awaits_flush ? NULL : op, op->bytes, &word);
    if (goes_inline(link, op)) {
        request->sg_list->addr = (uintptr_t)op->local;
        request->send_flags |= IBV_SEND_INLINE;
    } else if (op->local_window) {
        request->sg_list->addr = (uintptr_t)op->local;
        request->sg_list->lkey = exposure_on(link->lane->nic, op->local_window)->lkey;
    } else {
        *word = op->operand;
    }
    /* Without a fence, an atomic need not wait for an earlier read. */
    if (op->action == WEFT_RMA_SIGNAL && link->needs_fence) {
        request->send_flags |= IBV_SEND_FENCE;
        link->needs_fence = false;
    }
    rma_describe(request, op, key->address, key->key);
}

static void ring(link_t *link)
{
    batch_t batch;
    batch.count = 0;
    batch.unflushed = NULL;
    for (; link->posted != link->taken; link->posted++) {
        weft_rma_op_t *op = link->waiting[link->posted % WEFT_RMA_DEPTH];
        if (lane_room(link->lane) < 1U + (batch.unflushed != NULL) + puts_into_gpu(op))
            break;
        add_operation(link, &batch, op);
    }
    add_flush(link, &batch);
    if (!batch.count)
        return;
    struct ibv_send_wr *last = &batch.requests[batch.count - 1];
    last->next = NULL;
    lane_signal(link->lane, last);
    lane_post(link->lane, batch.requests);
}

void rma_retire(lane_t *lane, const request_t *record)
{
    weft_rma_op_t *op = record->op;
    op->old = *record->old;
    if (op->action == WEFT_RMA_GET && is_local_on_gpu(op)) {
        flush_t *flush = &rma_work_of(op)->flush;
        *flush = (flush_t){.endpoint = lane->endpoint,
                           .region = &((exposure_t *)op->local_window->state)->region,
                           .address = op->local,
                           .nics = 1U << lane->nic->index,
                           .get = op};
        visibility_await(flush);
        lane->operations--;
        return;
    }
    for (bool chained = puts_into_gpu(op); op; op = chained ? rma_work_of(op)->earlier : NULL) {
        op->done = true;
        lane->operations--;
    }
}

/* Nothing tells whether an addition arrived before its lane failed, so it cannot be made again. */
static weft_status_t link_progress(void *state)
{
    link_t *link = state;
    lane_t *lane = link->lane;
    if (!has_stopped(lane))
        ring(link);
    else if (lane->operations)
        endpoint_break(link->endpoint, "one-sided operations were lost on %s", lane->why);
    return WEFT_OK;
}

static weft_status_t post(void *state, weft_rma_op_t *op, bool more)
{
    link_t *link = state;
    lane_t *lane = link->lane;
    const window_key_t *key = op->key;
    if (has_stopped(lane) || (op->action > WEFT_RMA_GET && !key->has_atomics) ||
        op->action > WEFT_RMA_COMPARE_SWAP ||
        (op->local_window && !goes_inline(link, op) && !exposure_on(lane->nic, op->local_window)))
        return WEFT_ERR_UNSUPPORTED;
    link->waiting[link->taken++ % WEFT_RMA_DEPTH] = op;
    lane->operations++;
    if (!more)
        ring(link);
    return WEFT_OK;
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
    .window_close = exposure_close,
    .atomic = loopback_atomic,
};
