/* weft_mem_alloc: blocks cut from a few large segments. Those stay mapped until the job ends, here
 * and in every peer, so no peer ever holds a stale mapping. Freeing gives the pages back. */
#include "base/error.h"
#include "comm/upcalls.h"
#include "device/hooks.h"
#include "shared.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Each arena costs a descriptor, and address space but no memory. They double up to the largest. */
#define FIRST_ARENA_BYTES ((size_t)256 << 20)
#define LARGEST_ARENA_BYTES ((size_t)16 << 30)
/* Huge pages cost their memory at once. A larger block is likely a pool, of which little is used.
 */
#define LARGEST_HUGE_BLOCK ((size_t)256 << 20)

typedef struct block {
    list_t in_arena;
    uint64_t id;
    size_t offset, bytes;
    int windows;
    bool condemned, freed; /* a freed block is kept if it is condemned */
} block_t;

typedef struct arena {
    list_t in_context;
    const segment_t *segment;
    list_t blocks; /* those in use, by offset */
} arena_t;

static bool wants_huge_pages(const block_t *block)
{
    return block->bytes >= HUGE_PAGE_BYTES && block->bytes <= LARGEST_HUGE_BLOCK;
}

/* First fit. */
static bool place_block(arena_t *arena, block_t *block)
{
    size_t unit = wants_huge_pages(block) ? HUGE_PAGE_BYTES : 1;
    list_t *next = arena->blocks.next;
    block->offset = 0;
    for (; next != &arena->blocks; next = next->next) {
        const block_t *other = LIST_OWNER(next, block_t, in_arena);
        if (block->offset + block->bytes <= other->offset)
            break;
        block->offset = (other->offset + other->bytes + unit - 1) / unit * unit;
    }
    if (block->offset + block->bytes > arena->segment->region.bytes)
        return false;
    list_append(next, &block->in_arena);
    return true;
}

static weft_status_t add_arena(context_t *context, size_t at_least)
{
    size_t bytes = FIRST_ARENA_BYTES;
    for (const list_t *node = context->arenas.next;
         node != &context->arenas && bytes < LARGEST_ARENA_BYTES; node = node->next)
        bytes *= 2;
    while (bytes < at_least)
        bytes *= 2;
    arena_t *arena = malloc(sizeof(*arena));
    if (!arena)
        return region_report(ENOMEM, at_least);
    segment_t *segment = NULL;
    weft_status_t status = segment_offer(context, bytes, true, &segment);
    if (status != WEFT_OK) {
        free(arena);
        return status;
    }
    arena->segment = segment;
    list_init(&arena->blocks);
    list_append(&context->arenas, &arena->in_context);
    return WEFT_OK;
}

weft_status_t arena_allocate(context_t *context, size_t bytes, void **ptr)
{
    /* Shared pages are not accounted for until touched, so the kernel would not refuse this. */
    struct sysinfo machine;
    sysinfo(&machine);
    size_t available = (machine.totalram + machine.totalswap) * machine.mem_unit;
    if (bytes > available)
        return error_note(WEFT_ERR_NO_MEMORY, "was asked for %zu bytes, and this host has %zu",
                          bytes, available);
    block_t *block = calloc(1, sizeof(*block));
    if (!block)
        return region_report(ENOMEM, bytes);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    block->id = ++context->allocation_count;
    block->bytes = (bytes + page - 1) / page * page;
    weft_status_t status = WEFT_OK;
    for (; status == WEFT_OK; status = add_arena(context, block->bytes)) {
        LIST_EACH (node, &context->arenas) {
            arena_t *arena = LIST_OWNER(node, arena_t, in_context);
            if (place_block(arena, block)) {
                *ptr = arena->segment->region.base + block->offset;
                if (wants_huge_pages(block))
                    region_use_huge_pages(*ptr, block->bytes);
                return WEFT_OK;
            }
        }
    }
    free(block);
    return status;
}

weft_status_t weft_mem_alloc(weft_comm_t *comm, size_t bytes, const weft_opts_t *opts, void **ptr)
{
    if (!ptr)
        return error_set(WEFT_ERR_INVALID, "mem_alloc was given NULL for where to put the address");
    weft_status_t status = comm_enter(comm, "mem_alloc");
    if (status != WEFT_OK)
        return status;
    weft_opts_t options;
    status = options_read(comm->context, "mem_alloc", opts, &options);
    if (status == WEFT_OK && (options.request || options.stream))
        status = error_set(WEFT_ERR_INVALID,
                           "mem_alloc is a local call, and takes no request or stream");
    else if (status == WEFT_OK && !bytes)
        *ptr = NULL;
    else if (status == WEFT_OK && options.memory > WEFT_MEMORY_HOST)
        status = device_allocate(comm->context, options.memory, bytes, ptr);
    else if (status == WEFT_OK && (status = arena_allocate(comm->context, bytes, ptr)) != WEFT_OK)
        error_set(status, "mem_alloc %s", error_text());
    return comm_exit(comm, status);
}

static arena_t *arena_of(const context_t *context, const void *address, size_t *offset)
{
    LIST_EACH (node, &context->arenas) {
        arena_t *arena = LIST_OWNER(node, arena_t, in_context);
        *offset = (uintptr_t)address - (uintptr_t)arena->segment->region.base;
        if (*offset < arena->segment->region.bytes)
            return arena;
    }
    return NULL;
}

/* The block that holds `address`, which is `*within` bytes into it; or NULL. */
static block_t *block_of(const context_t *context, const void *address, size_t *within)
{
    size_t offset;
    const arena_t *arena = arena_of(context, address, &offset);
    if (!arena)
        return NULL;
    LIST_EACH (node, &arena->blocks) {
        block_t *block = LIST_OWNER(node, block_t, in_arena);
        *within = offset - block->offset;
        if (*within < block->bytes)
            return block->freed ? NULL : block;
    }
    return NULL;
}

void arena_pin(context_t *context, const void *address, int change)
{
    size_t within;
    block_t *block = block_of(context, address, &within);
    if (block)
        block->windows += change;
    else
        device_pin(context, address, change);
}

void arena_condemn(context_t *context, const void *address)
{
    size_t within;
    block_t *block = block_of(context, address, &within);
    if (block)
        block->condemned = true;
}

bool arena_release(context_t *context, void *ptr)
{
    size_t within;
    block_t *block = block_of(context, ptr, &within);
    if (!block || within)
        return false;
    job_forget_allocation(&context->job, block->id);
    /* Locked pages cannot be given back, and the next user is promised zeros. */
    if (madvise(ptr, block->bytes, MADV_REMOVE))
        memset(ptr, 0, block->bytes);
    block->freed = true;
    if (!block->condemned) {
        list_remove(&block->in_arena);
        free(block);
    }
    return true;
}

weft_status_t weft_mem_free(weft_comm_t *comm, void *ptr)
{
    weft_status_t status = comm_enter(comm, "mem_free");
    if (status != WEFT_OK)
        return status;
    size_t within;
    const block_t *block = block_of(comm->context, ptr, &within);
    int windows = block ? block->windows : device_windows(comm->context, ptr);
    if (windows > 0)
        status =
            error_set(WEFT_ERR_INVALID,
                      "mem_free was given %p, in which a window lies; destroy that first", ptr);
    else if (!block && windows == 0)
        device_release(comm->context, ptr);
    else if (ptr && !arena_release(comm->context, ptr))
        status =
            error_set(WEFT_ERR_INVALID,
                      "mem_free was given %p, which weft_mem_alloc did not return in this job, "
                      "or which was freed already",
                      ptr);
    return comm_exit(comm, status);
}

bool shared_find(const weft_job_t *job, const void *address, size_t bytes, weft_shared_ref_t *ref)
{
    size_t offset;
    const arena_t *arena = arena_of(context_of(job), address, &offset);
    if (!arena || bytes > arena->segment->region.bytes - offset)
        return false;
    *ref = (weft_shared_ref_t){arena->segment->id, offset};
    return true;
}

bool allocation_find(const weft_job_t *job, const void *address, size_t bytes,
                     weft_allocation_t *allocation)
{
    size_t within;
    const block_t *block = block_of(context_of(job), address, &within);
    weft_allocation_t found;
    if (block) {
        found = (weft_allocation_t){
            .id = block->id, (char *)address - within, block->bytes, WEFT_MEMORY_HOST};
    } else {
        const weft_allocation_t *other = device_allocation(context_of(job), address);
        if (!other)
            return false;
        found = *other;
    }
    if (!allocation_holds(&found, address, bytes))
        return false;
    found.size = allocation->size;
    memcpy(allocation, &found, found.size < sizeof(found) ? found.size : sizeof(found));
    return true;
}

void arenas_free(context_t *context)
{
    LIST_EACH (node, &context->arenas) {
        arena_t *arena = LIST_OWNER(node, arena_t, in_context);
        LIST_EACH (used, &arena->blocks)
            free(LIST_OWNER(used, block_t, in_arena));
        free(arena);
    }
}
