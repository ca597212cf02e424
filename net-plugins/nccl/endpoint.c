/* The life of an endpoint: each side listens, and connects to the other's listener. */
#include "descriptors.h"
#include "hosting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/timerfd.h>

void ring_fail(endpoint_t *endpoint, ring_t *ring, const char *action, const char *why)
{
    ring->failed = true;
    if (!endpoint->cause[0])
        snprintf(endpoint->cause, sizeof(endpoint->cause), "%s cannot %s on its device %d: %s",
                 endpoint->own.vendor, action, endpoint->device, why);
}

bool ring_check(endpoint_t *endpoint, ring_t *ring, const char *action, nccl_result_t result)
{
    bool worked = result == NCCL_OK || result == NCCL_IN_PROGRESS;
    if (!worked)
        ring_fail(endpoint, ring, action, library_complaint(result));
    return worked;
}

bool ring_test(endpoint_t *endpoint, ring_t *ring)
{
    int done = 0, bytes = 0;
    return !ring->failed && ring->ended < ring->posted &&
           ring_check(endpoint, ring, ring == &endpoint->in ? "receive" : "send",
                      endpoint->vendor->table->test(ring->requests[ring->ended % PARCELS], &done,
                                                    &bytes)) &&
           done;
}

static weft_status_t report(const endpoint_t *endpoint)
{
    return endpoint->net->host->fail(WEFT_ERR_SYSTEM, "%s", endpoint->cause);
}

/* Both sides take the same number, which keeps a pair on one rail. */
static int choose_device(const net_t *net, const weft_net_link_t *link)
{
    int chosen = (int)net->host->setting(net->job, SETTING_DEVICE)->number;
    return chosen >= 0 ? chosen : (net->job->rank + link->peer) % net->library->device_count;
}

weft_status_t endpoint_open(void *state, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes)
{
    net_t *net = state;
    if (net->timer < 0)
        net->timer = private_fd(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC));
    if (net->timer < 0)
        return net->host->fail(WEFT_ERR_SYSTEM, "cannot make a timer: %m");
    endpoint_t *endpoint = malloc(sizeof(*endpoint));
    if (!endpoint)
        return net->host->fail(WEFT_ERR_NO_MEMORY, "no memory for an endpoint");
    *endpoint = (endpoint_t){.net = net,
                             .vendor = &net->library->vendor,
                             .link = link,
                             .device = choose_device(net, link),
                             .own = {PROTOCOL_VERSION, (uint32_t)net->parcel_bytes}};
    snprintf(endpoint->own.vendor, sizeof(endpoint->own.vendor), "%s",
             endpoint->vendor->table->name);
    endpoint_init_lists(endpoint);

    visit_t visit;
    visit_begin(&visit, net->host, net->job);
    nccl_result_t result = vendor_listen(endpoint->vendor, endpoint->device, endpoint->own.address,
                                         &endpoint->listener);
    visit_end(&visit);
    if (!ring_check(endpoint, &endpoint->in, "listen", result)) {
        weft_status_t status = report(endpoint);
        free(endpoint);
        return status;
    }
    TAILQ_INSERT_TAIL(&net->endpoints, endpoint, list);
    memcpy(handle, &endpoint->own, sizeof(endpoint->own));
    *handle_bytes = sizeof(endpoint->own);
    *opened = endpoint;
    return WEFT_OK;
}

/* Only the first address is kept, as the library notes its progress there. */
static weft_status_t read_handle(endpoint_t *endpoint, const void *handle, size_t handle_bytes)
{
    const weft_host_t *host = endpoint->net->host;
    handle_t peer = {0};
    if (handle_bytes == sizeof(peer))
        memcpy(&peer, handle, sizeof(peer));
    if (peer.version != PROTOCOL_VERSION || peer.parcel_bytes != endpoint->own.parcel_bytes)
        return host->fail(WEFT_ERR_MISMATCH, "the peer's nccl plugin speaks another protocol; use "
                                             "one version of weft on all ranks");
    if (memcmp(peer.vendor, endpoint->own.vendor, sizeof(peer.vendor)) != 0)
        return host->fail(WEFT_ERR_MISMATCH,
                          "one rank hosts %s and the other %.31s; give all ranks the same "
                          "library in " SETTING_PLUGIN,
                          endpoint->own.vendor, peer.vendor);
    if (!endpoint->peer.version)
        endpoint->peer = peer;
    endpoint->peer.dialled = peer.dialled;
    return WEFT_OK;
}

static bool ring_equip(endpoint_t *endpoint, ring_t *ring)
{
    size_t bytes = PARCELS * endpoint->net->parcel_bytes;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        ring_fail(endpoint, ring, "get its buffers", strerror(errno));
        return false;
    }
    /* After a fork, the parent's next store would move it off the page that the NIC has. */
    madvise(memory, bytes, MADV_DONTFORK);
    ring->memory = memory;
    ring->enrolled =
        ring_check(endpoint, ring, "register memory (see ulimit -l)",
                   vendor_enrol(endpoint->vendor, ring->link, memory, bytes, &ring->region));
    return ring->enrolled;
}

static void join(endpoint_t *endpoint)
{
    const vendor_t *vendor = endpoint->vendor;
    ring_t *out = &endpoint->out, *in = &endpoint->in;
    if (!out->link &&
        !ring_check(endpoint, out, "connect",
                    vendor_connect(vendor, endpoint->device, endpoint->peer.address, &out->link)))
        return;
    if (!in->link && endpoint->peer.dialled &&
        !ring_check(endpoint, in, "accept", vendor_accept(vendor, endpoint->listener, &in->link)))
        return;
    if (!out->link || !in->link || !ring_equip(endpoint, out) || !ring_equip(endpoint, in))
        return;
    vendor->table->close_listener(endpoint->listener);
    endpoint->listener = NULL;
    receive_post(endpoint);
    endpoint->connected = !endpoint->cause[0];
}

weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes)
{
    endpoint_t *endpoint = state;
    const net_t *net = endpoint->net;
    weft_status_t status = read_handle(endpoint, handle, handle_bytes);
    if (status != WEFT_OK)
        return status;
    visit_t visit;
    visit_begin(&visit, net->host, net->job);
    join(endpoint);
    visit_end(&visit);
    if (endpoint->cause[0])
        return report(endpoint);
    if (!endpoint->own.dialled) {
        endpoint->own.dialled = true;
        net->host->net->reoffer(endpoint->link, &endpoint->own, sizeof(endpoint->own));
    }
    return endpoint->connected ? WEFT_OK : WEFT_PENDING;
}

/* If the library refuses to let go, it may yet write to the parcels, so they are left to it. */
static void ring_close(const endpoint_t *endpoint, const ring_t *ring,
                       nccl_result_t (*close_link)(void *link))
{
    if (!ring->link)
        return;
    bool released =
        !ring->enrolled || endpoint->vendor->table->withdraw(ring->link, ring->region) == NCCL_OK;
    released &= close_link(ring->link) == NCCL_OK;
    if (released && ring->memory)
        munmap(ring->memory, PARCELS * endpoint->net->parcel_bytes);
}

void endpoint_close(void *state)
{
    endpoint_t *endpoint = state;
    const nccl_table_t *table = endpoint->vendor->table;
    ring_close(endpoint, &endpoint->out, table->close_sender);
    ring_close(endpoint, &endpoint->in, table->close_receiver);
    if (endpoint->listener)
        table->close_listener(endpoint->listener);
    TAILQ_REMOVE(&endpoint->net->endpoints, endpoint, list);
    free(endpoint);
}
