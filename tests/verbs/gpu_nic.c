#include "gpu_nic.h"

#include "harness.h"

#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define PAGE 4096
#define EXPORTED __attribute__((visibility("default")))
#define REAL(name) ((__typeof__(&(name)))dlsym(dlopen("libibverbs.so.1", RTLD_NOW), #name))

/* A registration of a GPU's memory. */
typedef struct pinned {
    struct ibv_mr *registration;
    void *pages; /* of a DMA-BUF, which stay until it ends */
    size_t bytes;
} pinned_t;

gpu_nic_t gpu_nic;
static pinned_t pinned[64];
static struct ibv_context_ops provider;
static double flush_ends_at;
static uint32_t unflushed_key;
static bool needs_fence;

static pinned_t *find(const struct ibv_mr *registration)
{
    for (pinned_t *entry = pinned; entry < pinned + TEST_COUNT(pinned); entry++)
        if (entry->registration == registration)
            return entry;
    return NULL;
}

static struct ibv_mr *keep(pinned_t made)
{
    CHECK(made.registration && find(NULL));
    *find(NULL) = made;
    gpu_nic.registered++;
    return made.registration;
}

EXPORTED struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length,
                                         uint64_t iova, unsigned access)
{
    bool is_device = false;
    void *pages = gpu_nic.pin ? gpu_nic.pin(addr, length, &is_device) : NULL;
    gpu_nic.last_access = access;
    if (!is_device)
        return REAL(ibv_reg_mr_iova2)(pd, addr, length, iova, access);
    gpu_nic.by_peer_memory++;
    return pages ? keep((pinned_t){REAL(ibv_reg_mr_iova2)(pd, pages, length, iova, access)}) : NULL;
}

/* As in the kernel, the pages come from the descriptor and the offset alone, which must lie as far
 * into a page as the iova. */
EXPORTED struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
                                          uint64_t iova, int fd, int access)
{
    struct stat file;
    errno = EOPNOTSUPP;
    if (gpu_nic.lacks_dmabuf || fstat(fd, &file))
        return NULL;
    CHECK(offset + length <= (uint64_t)file.st_size);
    CHECK_EQUAL(offset % PAGE, iova % PAGE);
    size_t lead = offset % PAGE;
    char *pages =
        mmap(NULL, lead + length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)(offset - lead));
    CHECK(pages != MAP_FAILED);
    gpu_nic.by_dmabuf++;
    return keep((pinned_t){REAL(ibv_reg_mr_iova2)(pd, pages + lead, length, iova, (unsigned)access),
                           pages, lead + length});
}

EXPORTED int ibv_dereg_mr(struct ibv_mr *mr)
{
    pinned_t *entry = find(mr);
    int error = REAL(ibv_dereg_mr)(mr);
    if (entry) {
        CHECK(!entry->pages || !munmap(entry->pages, entry->bytes));
        *entry = (pinned_t){0};
        gpu_nic.registered--;
    }
    return error;
}

/* ---- Work requests. Only a queue pair that is connected to itself has no channel. ---- */

static void watch_flush(const struct ibv_qp *queue_pair, const struct ibv_send_wr *request)
{
    bool reads_gpu = false;
    for (const pinned_t *entry = pinned; entry < pinned + TEST_COUNT(pinned); entry++)
        reads_gpu |= entry->registration && entry->registration->pd == queue_pair->pd &&
                     entry->registration->rkey == request->wr.rdma.rkey;
    CHECK(request->opcode == IBV_WR_RDMA_READ && reads_gpu && request->sg_list->length);
    gpu_nic.flushes++;
    size_t used = strlen(gpu_nic.flushed_by);
    snprintf(gpu_nic.flushed_by + used, sizeof gpu_nic.flushed_by - used, "%s ",
             queue_pair->context->device->name);
    flush_ends_at = test_now() + gpu_nic.flush_seconds;
}

static void watch_one_sided(const struct ibv_send_wr *request)
{
    if (request->opcode == IBV_WR_RDMA_WRITE) {
        CHECK(!gpu_nic.unflushed_puts || request->wr.rdma.rkey == unflushed_key);
        unflushed_key = request->wr.rdma.rkey;
        gpu_nic.puts++;
        gpu_nic.unflushed_puts++;
    } else if (request->opcode == IBV_WR_RDMA_READ && request->wr.rdma.rkey == unflushed_key) {
        needs_fence |= gpu_nic.unflushed_puts > 0;
        gpu_nic.unflushed_puts = 0;
    } else if (request->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
        needs_fence &= !(request->send_flags & IBV_SEND_FENCE);
        CHECK_THAT(!gpu_nic.unflushed_puts && !needs_fence, "a signal could pass its data");
        gpu_nic.atomics++;
    }
}

static int post_send(struct ibv_qp *queue_pair, struct ibv_send_wr *first,
                     struct ibv_send_wr **refused)
{
    for (const struct ibv_send_wr *request = first; request; request = request->next) {
        if (!queue_pair->send_cq->channel)
            watch_flush(queue_pair, request);
        else if (gpu_nic.peer_is_gpu)
            watch_one_sided(request);
    }
    return provider.post_send(queue_pair, first, refused);
}

static int poll_cq(struct ibv_cq *queue, int room, struct ibv_wc *entries)
{
    if (queue->channel)
        return provider.poll_cq(queue, room, entries);
    int count = test_now() < flush_ends_at ? 0 : provider.poll_cq(queue, room, entries);
    gpu_nic.flushes_ended += count == 1 && entries->status == IBV_WC_SUCCESS;
    return count;
}

EXPORTED struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct ibv_context *context = REAL(ibv_open_device)(device);
    if (context) {
        provider = context->ops;
        context->ops.post_send = post_send;
        context->ops.poll_cq = poll_cq;
    }
    return context;
}
