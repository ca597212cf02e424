/* The address space, and what lies in it. */
#include "engine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ARENA_BYTES ((size_t)32 << 30)
/* Of larger memory only the ends are spoilt, so that it costs nothing until it is used. */
#define SPOILT_BYTES ((size_t)1 << 20)

typedef struct span {
    struct span *next; /* by address */
    char *base;
    size_t bytes;
} span_t;

static char *arena, *inner_arena;
static span_t *spans;
static region_t *regions;
static uint64_t last_id;

static char *map_nothing(char *at, size_t bytes)
{
    char *made = mmap(at, bytes, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
    if (made == MAP_FAILED)
        violation("no address space: %m");
    return made;
}

void arena_create(void)
{
    arena = map_nothing(NULL, ARENA_BYTES);
    inner_arena = map_nothing(NULL, ARENA_BYTES);
}

static bool within(const void *address, const char *base, size_t bytes)
{
    return (uintptr_t)address - (uintptr_t)base < bytes;
}

bool in_arena(const void *address)
{
    return arena && within(address, arena, ARENA_BYTES);
}

size_t whole_pages(size_t bytes)
{
    return (bytes + PAGE - 1) & -PAGE;
}

char *arena_take(size_t bytes, size_t alignment)
{
    if (bytes > ARENA_BYTES)
        return NULL;
    bytes = whole_pages(bytes);
    char *at = arena;
    for (span_t **place = &spans;; place = &(*place)->next) {
        at += -(uintptr_t)at & (alignment - 1);
        if (at + bytes + PAGE <= (*place ? (*place)->base : arena + ARENA_BYTES)) {
            span_t *span = zeroed(sizeof *span);
            *span = (span_t){*place, at, bytes};
            *place = span;
            return at;
        }
        if (!*place)
            return NULL;
        at = (*place)->base + (*place)->bytes + PAGE;
    }
}

static span_t **find_span(const void *address)
{
    span_t **place = &spans;
    while (*place && !within(address, (*place)->base, (*place)->bytes))
        place = &(*place)->next;
    return place;
}

void arena_give(const char *base)
{
    span_t **place = find_span(base), *span = *place;
    if (!span)
        violation("%p was never taken", (const void *)base);
    *place = span->next;
    free(span);
}

bool arena_extent(const void *address, char **base, size_t *bytes)
{
    const span_t *span = *find_span(address);
    if (span) {
        *base = span->base;
        *bytes = span->bytes;
    }
    return span;
}

bool region_is_host(const region_t *region)
{
    return region->kind == KIND_PINNED || region->kind == KIND_REGISTERED;
}

static uint64_t *count_of(const region_t *region)
{
    return region_is_host(region) ? &engine.counts.pinned : &engine.counts.allocations;
}

region_t *region_add(kind_t kind, char *base, size_t bytes, context_t *context)
{
    region_t *region = zeroed(sizeof *region);
    *region = (region_t){.next = regions,
                         .kind = kind,
                         .base = base,
                         .bytes = bytes,
                         .there = base,
                         .inner = base,
                         .id = ++last_id,
                         .context = context,
                         .counted = !is_program() && kind != KIND_IMPORTED,
                         .fd = -1,
                         .accessible = kind != KIND_SEGMENT};
    *count_of(region) += region->counted;
    return regions = region;
}

void region_back(region_t *region, int fd, size_t file_offset)
{
    size_t lead = file_offset % PAGE;
    region->fd = fd;
    region->file_offset = file_offset;
    region->inner = inner_arena + (region->base - arena);
    if (mmap(region->inner - lead, lead + region->bytes, PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_FIXED, fd, (off_t)(file_offset - lead)) == MAP_FAILED)
        violation("device memory cannot be mapped: %m");
}

void region_remove(region_t *region)
{
    region_t **place = &regions;
    while (*place != region)
        place = &(*place)->next;
    *place = region->next;
    *count_of(region) -= region->counted;
    if (region->fd >= 0) {
        size_t lead = region->file_offset % PAGE;
        map_nothing(region->inner - lead, lead + region->bytes);
        close(region->fd);
    }
    if (region->kind == KIND_PINNED || region->kind == KIND_MANAGED)
        munmap(region->base, region->bytes);
    else if (region->kind != KIND_SEGMENT && in_arena(region->there))
        arena_give(region->there);
    free(region);
}

region_t *region_find(const void *address)
{
    region_t *region = regions;
    while (region && !within(address, region->base, region->bytes) &&
           !within(address, region->there, region->bytes))
        region = region->next;
    return region;
}

region_t *region_overlapping(const void *base, size_t bytes)
{
    region_t *region = regions;
    while (region && !within(base, region->base, region->bytes) &&
           !within(region->base, base, bytes))
        region = region->next;
    return region;
}

region_t *region_imported(uint64_t origin, const context_t *context)
{
    region_t *region = regions;
    while (region && (region->origin != origin || region->context != context))
        region = region->next;
    return region;
}

char *region_reach(const region_t *region, const void *address, size_t bytes)
{
    const char *start = within(address, region->base, region->bytes) ? region->base : region->there;
    size_t offset = (size_t)((const char *)address - start), room = region->bytes - offset;
    if (!region->accessible)
        return NULL;
    for (const region_t *last = region; room < bytes; room += last->bytes)
        if (last->kind != KIND_SEGMENT || !(last = region_find(last->base + last->bytes)) ||
            !last->accessible)
            return NULL;
    return region->inner + offset;
}

void spoil(char *memory, size_t bytes)
{
    size_t part = bytes < SPOILT_BYTES ? bytes : SPOILT_BYTES;
    memset(memory, 0xa5, part);
    memset(memory + bytes - part, 0xa5, part);
}

int file_of_garbage(size_t bytes)
{
    int fd = memfd_create("fake-gpu", MFD_CLOEXEC);
    if (fd < 0)
        return -1;
    char *memory = ftruncate(fd, (off_t)whole_pages(bytes))
                       ? MAP_FAILED
                       : mmap(NULL, bytes, PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        close(fd);
        return -1;
    }
    spoil(memory, bytes);
    munmap(memory, bytes);
    return fd;
}
