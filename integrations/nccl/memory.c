/* NCCL's registrations, which plugins see as allocations and so register once; and shared segments,
 * which a peer on this host opens through /proc. */
#include "descriptors.h"
#include "exporter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

region_t *region_add(void *base, size_t bytes)
{
    region_t *region = malloc(sizeof(*region));
    if (!region)
        return NULL;
    *region = (region_t){.allocation = {sizeof(weft_allocation_t), ++exporter.region_ids, base,
                                        bytes, WEFT_MEMORY_HOST}};
    TAILQ_INSERT_TAIL(&exporter.regions, region, list);
    return region;
}

/* A plugin may have found a request's buffer in any region that holds it. */
static bool may_be_in_use(const region_t *region)
{
    uintptr_t start = (uintptr_t)region->allocation.base, end = start + region->allocation.bytes;
    const region_t *other;
    LIST_EACH (other, &exporter.regions) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a region leaves the list before its end */
        uintptr_t base = (uintptr_t)other->allocation.base;
        if (other->requests && base <= end && start <= base + other->allocation.bytes)
            return true;
    }
    return false;
}

static void forget(const region_t *region)
{
    for (int i = 0; i < exporter.plugin_count; i++)
        if (exporter.plugins[i].probe.reach && exporter.plugins[i].net.forget)
            exporter.plugins[i].net.forget(exporter.plugins[i].state, region->allocation.id);
}

static void forget_withdrawn(void)
{
    for (region_t *region = TAILQ_FIRST(&exporter.regions), *next; region; region = next) {
        next = TAILQ_NEXT(region, list);
        if (!region->withdrawn || may_be_in_use(region))
            continue;
        forget(region);
        TAILQ_REMOVE(&exporter.regions, region, list);
        exporter.withdrawn_regions--;
        free(region);
    }
}

/* An abort frees the memory next, and closes its link only then. */
void region_withdraw(region_t *region)
{
    if (region->requests)
        transfer_cancel_in(region);
    region->withdrawn = true;
    exporter.withdrawn_regions++;
    forget_withdrawn();
}

/* It moves to the front, where the plugin's search begins. */
void region_hold(region_t *region)
{
    if (!region)
        return;
    region->requests++;
    TAILQ_REMOVE(&exporter.regions, region, list);
    TAILQ_INSERT_HEAD(&exporter.regions, region, list);
}

void region_release(region_t *region)
{
    if (region && --region->requests == 0 && exporter.withdrawn_regions)
        forget_withdrawn();
}

bool allocation_find(const weft_job_t *job, const void *address, size_t bytes,
                     weft_allocation_t *allocation)
{
    (void)job;
    const region_t *region;
    LIST_EACH (region, &exporter.regions) {
        const weft_allocation_t *whole = &region->allocation;
        size_t offset = (uintptr_t)address - (uintptr_t)whole->base, size = allocation->size;
        if (region->requests && !region->withdrawn && offset <= whole->bytes &&
            bytes <= whole->bytes - offset) {
            memcpy(allocation, whole, size < sizeof(*whole) ? size : sizeof(*whole));
            allocation->size = size;
            return true;
        }
    }
    return false;
}

typedef struct segment {
    struct segment *next;
    void *base;
    size_t bytes;
    int fd; /* kept by the side that made it, for the other to open */
} segment_t;

static bool map_segment(int fd, bool keep_fd, size_t bytes, void **base)
{
    segment_t *segment = malloc(sizeof(*segment));
    void *mapped =
        segment ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (mapped == MAP_FAILED) {
        free(segment);
        return false;
    }
    *segment = (segment_t){exporter.segments, mapped, bytes, keep_fd ? fd : -1};
    exporter.segments = segment;
    *base = mapped;
    return true;
}

weft_status_t segment_create(const weft_job_t *job, size_t bytes, uint64_t *id, void **base)
{
    (void)job;
    int fd = private_fd(memfd_create("weft-nccl", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (fd >= 0 && !ftruncate(fd, (off_t)bytes) && !fcntl(fd, F_ADD_SEALS, SEALS) &&
        map_segment(fd, true, bytes, base)) {
        *id = (uint64_t)getpid() << 32 | (uint32_t)fd;
        return WEFT_OK;
    }
    weft_status_t status = services.fail(WEFT_ERR_SYSTEM, "cannot make shared memory: %m");
    if (fd >= 0)
        close(fd);
    return status;
}

weft_status_t segment_attach(const weft_job_t *job, int peer, uint64_t id, size_t bytes,
                             void **base)
{
    (void)job, (void)peer;
    char path[64];
    struct stat file;
    snprintf(path, sizeof(path), "/proc/%u/fd/%u", (unsigned)(id >> 32), (unsigned)id);
    /* The peer may have closed it since, and have anything else under that number. */
    errno = ESTALE;
    int fd = !stat(path, &file) && S_ISREG(file.st_mode)
                 ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                 : -1;
    int seals = fd >= 0 ? fcntl(fd, F_GET_SEALS) : -1;
    bool mapped = seals >= 0 && (seals & SEALS) == SEALS && !fstat(fd, &file) &&
                  (size_t)file.st_size == bytes && map_segment(fd, false, bytes, base);
    weft_status_t status =
        mapped ? WEFT_OK
               : services.fail(WEFT_ERR_SYSTEM, "cannot map the peer's memory at %s: %m", path);
    if (fd >= 0)
        close(fd);
    return status;
}

void segment_release(const weft_job_t *job, void *base)
{
    (void)job;
    segment_t **place = &exporter.segments;
    while ((*place)->base != base)
        place = &(*place)->next;
    segment_t *segment = *place;
    *place = segment->next;
    munmap(base, segment->bytes);
    if (segment->fd >= 0)
        close(segment->fd);
    free(segment);
}
