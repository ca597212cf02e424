/* The life of an endpoint. The leading side makes the one segment, and the other attaches to it. */
#include "shm.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Memory is several times quicker to write once it has left the reader's own cache, so a large area
 * is twice as long as that. A rank with more endpoints spreads its traffic, which does as well. */
#define LARGE_ENDPOINTS 8
#define MEDIUM_ENDPOINTS 16
#define PAYLOADS_PER_LARGE_LAP 512
/* Past this, overlapping the two copies wins back the round trip of an offer. On a shared core that
 * round trip is two context switches, and nothing overlaps. */
#define EAGER_BYTES (32 * 1024)
#define CROWDED_EAGER_BYTES (64 * 1024)
#define CHUNK_BYTES (32 * 1024)

_Static_assert(SMALL_DATA_AREA / 4 >= WEFT_NET_MIN_EAGER, "");
_Static_assert((int)LARGE_DATA_AREA <= (int)RING_MAX_DATA, "");
_Static_assert(WEFT_NET_MAX_HEADER <= RING_SLOT_BODY, "");

void *table_reserve(void *table, uint32_t *capacity, uint32_t index, size_t entry_bytes)
{
    if (index < *capacity)
        return table;
    if (index > UINT32_MAX / 4)
        return NULL;
    uint32_t grown = 2 * index + 8;
    table = reallocarray(table, grown, entry_bytes);
    if (table)
        *capacity = grown;
    return table;
}

static size_t segment_bytes(uint64_t data_bytes)
{
    return 2 * (sizeof(side_t) + data_bytes);
}

static ring_cursor_t ring_start(void *segment, int side, uint32_t data_bytes)
{
    side_t *sides = segment;
    uint8_t *data = (uint8_t *)(sides + 2) + (size_t)side * data_bytes;
    return (ring_cursor_t){.ring = &sides[side].outgoing, .data = data, .data_bytes = data_bytes};
}

static void adopt_segment(endpoint_t *endpoint, void *segment, uint32_t data_bytes)
{
    side_t *sides = segment;
    int mine = endpoint->link->leads ? 0 : 1;
    endpoint->segment = segment;
    endpoint->mine = &sides[mine].presence;
    endpoint->theirs = &sides[!mine].presence;
    endpoint->out.at = ring_start(segment, mine, data_bytes);
    endpoint->out.payloads_per_lap = data_bytes == LARGE_DATA_AREA ? PAYLOADS_PER_LARGE_LAP : 0;
    endpoint->out.copier.reluctant = endpoint->net->job->crowded;
    endpoint->in = ring_start(segment, !mine, data_bytes);
    endpoint->eager_bytes = (uint32_t)lesser(
        endpoint->net->job->crowded ? CROWDED_EAGER_BYTES : EAGER_BYTES, data_bytes / 4);
    endpoint->chunk_bytes = (uint32_t)lesser(CHUNK_BYTES, data_bytes / 4);
}

static weft_status_t create_segment(endpoint_t *endpoint, handle_t *handle)
{
    net_t *net = endpoint->net;
    void *segment;
    handle->data_bytes = net->opened >= MEDIUM_ENDPOINTS  ? SMALL_DATA_AREA
                         : net->opened >= LARGE_ENDPOINTS ? MEDIUM_DATA_AREA
                                                          : LARGE_DATA_AREA;
    weft_status_t status = net->host->segment_create(net->job, segment_bytes(handle->data_bytes),
                                                     &handle->segment, &segment);
    if (status != WEFT_OK)
        return status;
    adopt_segment(endpoint, segment, (uint32_t)handle->data_bytes);
    endpoint->mine->token = handle->token;
    return WEFT_OK;
}

static weft_status_t attach_segment(endpoint_t *endpoint)
{
    const weft_host_t *host = endpoint->net->host;
    const weft_job_t *job = endpoint->net->job;
    const handle_t *peer = &endpoint->peer;
    if (peer->data_bytes != SMALL_DATA_AREA && peer->data_bytes != MEDIUM_DATA_AREA &&
        peer->data_bytes != LARGE_DATA_AREA)
        return host->fail(WEFT_ERR_PLUGIN, "the peer's shm handle gives an impossible ring size");

    void *segment;
    weft_status_t status = host->segment_attach(job, endpoint->link->peer, peer->segment,
                                                segment_bytes(peer->data_bytes), &segment);
    if (status != WEFT_OK)
        return status;
    if (((side_t *)segment)->presence.token != peer->token) {
        host->segment_release(job, segment);
        return host->fail(WEFT_ERR_SYSTEM,
                          "the shared segment is not the one that the peer made; if the ranks are "
                          "on different machines, give them different values of WEFT_HOST_ID");
    }
    adopt_segment(endpoint, segment, (uint32_t)peer->data_bytes);
    return WEFT_OK;
}

weft_status_t endpoint_open(void *state, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes)
{
    net_t *net = state;
    handle_t mine = {.version = PROTOCOL_VERSION, .pid = getpid()};
    if (getentropy(&mine.token, sizeof(mine.token)) != 0)
        return net->host->fail(WEFT_ERR_SYSTEM, "getentropy failed for a shm endpoint: %m");

    endpoint_t **endpoints =
        table_reserve(net->endpoints, &net->capacity, net->opened, sizeof(*endpoints));
    if (endpoints)
        net->endpoints = endpoints;
    endpoint_t *endpoint = endpoints ? malloc(sizeof(*endpoint)) : NULL;
    if (!endpoint)
        return net->host->fail(WEFT_ERR_NO_MEMORY, "no memory for a shm endpoint");
    *endpoint = (endpoint_t){.net = net, .link = link, .proof = ~mine.token};
    if (net->single_copy)
        mine.proof_address = (uintptr_t)&endpoint->proof;

    weft_status_t status = link->leads ? create_segment(endpoint, &mine) : WEFT_OK;
    if (status != WEFT_OK) {
        free(endpoint);
        return status;
    }
    net->opened++;
    memcpy(handle, &mine, sizeof(mine));
    *handle_bytes = sizeof(mine);
    *opened = endpoint;
    return WEFT_OK;
}

weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes)
{
    endpoint_t *endpoint = state;
    net_t *net = endpoint->net;
    if (handle_bytes == sizeof(endpoint->peer))
        memcpy(&endpoint->peer, handle, handle_bytes);
    if (endpoint->peer.version != PROTOCOL_VERSION)
        return net->host->fail(WEFT_ERR_MISMATCH, "the peer has another version of the shm plugin; "
                                                  "run the same weft on all ranks");

    weft_status_t status = endpoint->link->leads ? WEFT_OK : attach_segment(endpoint);
    if (status != WEFT_OK)
        return status;
    if (net->single_copy && endpoint->peer.proof_address)
        endpoint->single_copy = SINGLE_COPY_UNTRIED;
    net_add(endpoint);
    return WEFT_OK;
}

void endpoint_close(void *state)
{
    endpoint_t *endpoint = state;
    net_t *net = endpoint->net;
    if (endpoint->connected)
        net_remove(endpoint);
    endpoint->proof = 0;
    if (endpoint->segment) {
        /* The fence also puts this store before the caller's next ones to its send buffers. A peer
         * that has read any of those will find it; see read_some in receive.c. */
        atomic_store_explicit(&endpoint->mine->closed, 1, memory_order_release);
        notify_after_fence(endpoint, ATTENTION_FRAMES);
        net->host->segment_release(net->job, endpoint->segment);
    }
    net->opened--;
    free(endpoint->offered);
    free(endpoint->tickets);
    free(endpoint);
}

void endpoint_break(endpoint_t *endpoint, const char *reason)
{
    if (endpoint->broken)
        return;
    endpoint->broken = true;
    endpoint->net->host->net->broken(endpoint->link, "shared memory: %s", reason);
}
