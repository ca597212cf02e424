/* Virtual mappings: reserved addresses, physical memory, and segments that join the two. */
#include "engine.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct physical {
    uint64_t id;
    size_t bytes;
    int fd, device, references;
    bool allows_rdma;
} physical_t;

static uint64_t last_id;

static bool is_granular(size_t bytes)
{
    return bytes && bytes % TEST_GPU_SEGMENT == 0;
}

int fake_reserve(void **base, size_t bytes, size_t alignment, void *wish, unsigned long long flags)
{
    (void)wish;
    ENTER(0);
    if (flags || !is_granular(bytes))
        return call_end(CODE_INVALID_VALUE);
    *base = arena_take(bytes, alignment > TEST_GPU_SEGMENT ? alignment : TEST_GPU_SEGMENT);
    return call_end(*base ? 0 : CODE_NO_MEMORY);
}

int fake_unreserve(void *base, size_t bytes)
{
    ENTER(0);
    char *start;
    size_t reserved;
    if (!arena_extent(base, &start, &reserved) || start != base || reserved != bytes ||
        region_overlapping(base, bytes))
        return call_end(CODE_INVALID_VALUE);
    arena_give(base);
    return call_end(0);
}

int fake_physical_create(void **handle, size_t bytes, const physical_properties_t *properties,
                         unsigned long long flags)
{
    ENTER(0);
    if (flags || !is_granular(bytes) || properties->type != PHYSICAL_PINNED ||
        properties->location.type != LOCATION_DEVICE || !is_device_index(properties->location.id))
        return call_end(CODE_INVALID_VALUE);
    int fd = file_of_garbage(bytes);
    if (fd < 0)
        return call_end(CODE_NO_MEMORY);
    physical_t *physical = *handle = zeroed(sizeof *physical);
    *physical = (physical_t){
        ++last_id, bytes, fd, properties->location.id, 1, FAKE_HIP || properties->rdma_capable};
    return call_end(0);
}

static void drop(physical_t *physical)
{
    if (--physical->references)
        return;
    close(physical->fd);
    free(physical);
}

int fake_physical_release(void *handle)
{
    ENTER(0);
    drop(handle);
    return call_end(0);
}

void *physical_retain(const region_t *region)
{
    region->physical->references++;
    return region->physical;
}

uint64_t physical_id(const region_t *region)
{
    return region->physical ? region->physical->id : region->id;
}

bool physical_allows_rdma(const region_t *region)
{
    return region->physical->allows_rdma;
}

int fake_map(void *base, size_t bytes, size_t offset, void *handle, unsigned long long flags)
{
    ENTER(0);
    physical_t *physical = handle;
    char *start;
    size_t reserved;
    if (flags || offset || bytes != physical->bytes || !arena_extent(base, &start, &reserved) ||
        (char *)base + bytes > start + reserved || region_overlapping(base, bytes))
        return call_end(CODE_INVALID_VALUE);
    region_t *region = region_add(KIND_SEGMENT, base, bytes, &engine.primary[physical->device]);
    region->physical = physical;
    region_back(region, fcntl(physical->fd, F_DUPFD_CLOEXEC, 0), 0);
    physical_retain(region);
    return call_end(0);
}

/* Unlike freeing, unmapping waits for nothing. */
static int each_segment(char *base, size_t bytes, bool unmap)
{
    for (char *at = base; at < base + bytes;) {
        region_t *region = region_find(at);
        if (!region || region->kind != KIND_SEGMENT || region->base != at)
            return CODE_INVALID_VALUE;
        at += region->bytes;
        region->accessible = true;
        if (unmap) {
            drop(region->physical);
            region_remove(region);
        }
    }
    return 0;
}

int fake_unmap(void *base, size_t bytes)
{
    ENTER(0);
    return call_end(each_segment(base, bytes, true));
}

int fake_set_access(void *base, size_t bytes, const access_t *access, size_t count)
{
    ENTER(0);
    if (count != 1 || access->location.type != LOCATION_DEVICE ||
        access->flags != ACCESS_READ_WRITE)
        return call_end(CODE_INVALID_VALUE);
    return call_end(each_segment(base, bytes, false));
}
