/* Allocations, pinned memory, and what NICs see of them. */
#include "engine.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

/* Anything smaller starts within a page, as a piece of a real driver's block may. */
#define SMALL_BYTES ((size_t)1 << 20)
#define SMALL_LEAD 512

static int allocate_device(kind_t kind, void **base, size_t bytes)
{
    if (!bytes) {
        *base = NULL;
        return FAKE_HIP ? 0 : CODE_INVALID_VALUE;
    }
    size_t lead = bytes < SMALL_BYTES ? SMALL_LEAD : 0;
    /* HIP's DMA-BUF is of a larger block. */
    size_t file_offset = lead + (FAKE_HIP ? PAGE : 0);
    char *at = has_fault(TEST_GPU_NO_MEMORY) ? NULL : arena_take(lead + bytes, PAGE);
    if (!at)
        return CODE_NO_MEMORY;
    int fd = file_of_garbage(file_offset + bytes);
    if (fd < 0) {
        arena_give(at);
        return CODE_NO_MEMORY;
    }
    region_back(region_add(kind, at + lead, bytes, current_context()), fd, file_offset);
    *base = at + lead;
    return 0;
}

static int allocate_host(kind_t kind, void **base, size_t bytes)
{
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return bytes ? CODE_NO_MEMORY : CODE_INVALID_VALUE;
    spoil(memory, bytes);
    *base = region_add(kind, memory, bytes, current_context())->base;
    return 0;
}

int fake_allocate(void **base, size_t bytes)
{
    ENTER(NEEDS_CONTEXT | UNSAFE_IN_CAPTURE);
    return call_end(allocate_device(KIND_DEVICE, base, bytes));
}

int fake_allocate_pooled(void **base, size_t bytes, void *stream)
{
    ENTER(NEEDS_CONTEXT);
    return call_end(stream_find(stream) ? allocate_device(KIND_POOLED, base, bytes)
                                        : CODE_INVALID_HANDLE);
}

int fake_allocate_managed(void **base, size_t bytes, unsigned flags)
{
    ENTER(NEEDS_CONTEXT | UNSAFE_IN_CAPTURE);
    return call_end(flags == MANAGED_GLOBAL ? allocate_host(KIND_MANAGED, base, bytes)
                                            : CODE_INVALID_VALUE);
}

int fake_allocate_pinned(void **base, size_t bytes, unsigned flags)
{
    (void)flags;
    ENTER(NEEDS_CONTEXT | UNSAFE_IN_CAPTURE);
    return call_end(allocate_host(KIND_PINNED, base, bytes));
}

/* `kinds` has a bit for each that the call may end. */
static int end_region(void *base, unsigned kinds, int otherwise)
{
    ENTER(NEEDS_CONTEXT | UNSAFE_IN_CAPTURE);
    wait_for_device();
    region_t *region = region_find(base);
    if (!region || region->base != base || !(kinds >> region->kind & 1))
        return call_end(otherwise);
    if (region->kind == KIND_DEVICE && region->counted && flock(region->fd, LOCK_EX | LOCK_NB))
        engine.counts.early_releases++;
    region_remove(region);
    return call_end(0);
}

int fake_release(void *base)
{
    return end_region(base, 1U << KIND_DEVICE | 1U << KIND_POOLED | 1U << KIND_MANAGED,
                      base ? CODE_INVALID_VALUE : 0);
}

int fake_release_pinned(void *base)
{
    return end_region(base, 1U << KIND_PINNED, base ? CODE_INVALID_VALUE : 0);
}

int fake_unpin(void *base)
{
    return end_region(base, 1U << KIND_REGISTERED, CODE_NOT_PINNED);
}

int fake_pin(void *base, size_t bytes, unsigned flags)
{
    (void)flags;
    ENTER(NEEDS_CONTEXT | UNSAFE_IN_CAPTURE);
    size_t lead = (uintptr_t)base % PAGE;
    if (!bytes || in_arena(base) || madvise((char *)base - lead, lead + bytes, MADV_NORMAL))
        return call_end(CODE_INVALID_VALUE);
    if (region_overlapping(base, bytes))
        return call_end(CODE_ALREADY_PINNED);
    char *page = FAKE_HIP ? arena_take(lead + bytes, PAGE) : (char *)base - lead;
    if (!page)
        return call_end(CODE_NO_MEMORY);
    region_add(KIND_REGISTERED, base, bytes, current_context())->there = page + lead;
    return call_end(0);
}

int fake_pinned_address(void **there, void *here, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    const region_t *region = region_find(here);
    if (flags || !region || !region_is_host(region))
        return call_end(CODE_INVALID_VALUE);
    *there = region->there + ((char *)here - region->base);
    return call_end(0);
}

int fake_address_range(void **base, size_t *bytes, void *address)
{
    ENTER(NEEDS_CONTEXT);
    const region_t *region = region_find(address);
    if (!region)
        return call_end(CODE_NOT_FOUND);
    *base = region->base;
    *bytes = region->bytes;
    return call_end(0);
}

bool dmabuf_supported(void)
{
    return !switched_off("FAKE_GPU_DMABUF");
}

int dmabuf_open(const region_t *region)
{
    if (!dmabuf_supported() || !(region->kind == KIND_DEVICE ||
                                 (region->kind == KIND_SEGMENT && physical_allows_rdma(region))))
        return -1;
    engine.counts.dmabuf_exports++;
    return fcntl(region->fd, F_DUPFD, 0);
}

void *fake_gpu_peer_memory_pin(const void *address, size_t bytes, bool *is_device)
{
    pthread_mutex_lock(&engine.lock);
    const region_t *region = region_find(address);
    void *reached = (void *)address;
    *is_device = in_arena(address) || (region && !region_is_host(region));
    if (*is_device)
        reached =
            region && region->kind == KIND_DEVICE ? region_reach(region, address, bytes) : NULL;
    pthread_mutex_unlock(&engine.lock);
    if (!reached)
        errno = ENOMEM;
    return reached;
}
