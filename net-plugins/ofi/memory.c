/* A port's works and frames, and the registration of memory.
 *
 * A registration is kept only for memory whose end the core reports. Any other lasts for one
 * operation, so none can outlive the pages that it was made for. */
#include "ofi.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define BLOCK_WORKS 16
#define LINE_BYTES 64
/* Puts the payload behind the usual header at the start of a cache line. */
#define FRAME_OFFSET (LINE_BYTES - sizeof(frame_t) - 16)

typedef struct block {
    SLIST_ENTRY(block) list;
    /* Pages of their own, which a fork-safe provider may keep from a child. */
    char *frames;
    size_t bytes;
    struct fid_mr *mr;
    work_t works[BLOCK_WORKS];
} block_t;

typedef struct registration {
    SLIST_ENTRY(registration) list;
    uint64_t allocation;
    struct fid_mr *mr; /* NULL if the whole of it cannot be registered */
} registration_t;

static int register_memory(port_t *port, void *base, size_t bytes, uint64_t access,
                           struct fid_mr **made)
{
    const struct fi_domain_attr *domain = port->net->provider.info->domain_attr;
    size_t key_bits = 8 * domain->mr_key_size;
    uint64_t key_mask = key_bits && key_bits < 64 ? (UINT64_C(1) << key_bits) - 1 : UINT64_MAX;
    struct fid_mr *mr;
    int error, tries = 0;

    /* Where keys are the caller's to choose, one that has come round again may be in use. One that
     * opens memory to the network must not be guessed. */
    do {
        uint64_t key = port->net->keys_used++;
        if (access & FI_REMOTE_WRITE && getentropy(&key, sizeof(key)))
            return -errno;
        error = fi_mr_reg(port->domain, base, bytes, access, 0, key & key_mask, 0, &mr, NULL);
    } while (error == -FI_ENOKEY && ++tries <= UINT16_MAX);
    if (error)
        return error;
    if (domain->mr_mode & FI_MR_ENDPOINT &&
        ((error = fi_mr_bind(mr, &port->ep->fid, 0)) || (error = fi_mr_enable(mr)))) {
        fi_close(&mr->fid);
        return error;
    }
    *made = mr;
    return 0;
}

static void deregister(struct fid_mr **mr)
{
    if (*mr)
        fi_close(&(*mr)->fid);
    *mr = NULL;
}

void pool_init(pool_t *pool, size_t frame_bytes)
{
    pool->frame_bytes = frame_bytes;
    TAILQ_INIT(&pool->spare);
    SLIST_INIT(&pool->blocks);
}

static void block_free(block_t *block)
{
    for (size_t i = 0; i < BLOCK_WORKS; i++)
        free(block->works[i].stash);
    if (block->frames)
        munmap(block->frames, block->bytes);
    free(block);
}

static int block_map_frames(port_t *port, block_t *block, const pool_t *pool)
{
    uint64_t access = pool == &port->operands ? FI_READ | FI_WRITE : FI_SEND | FI_RECV;
    size_t stride = (FRAME_OFFSET + pool->frame_bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;

    block->bytes = BLOCK_WORKS * stride;
    char *frames =
        mmap(NULL, block->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (frames == MAP_FAILED)
        return -FI_ENOMEM;
    block->frames = frames;
    int error = port->net->provider.registers
                    ? register_memory(port, frames, block->bytes, access, &block->mr)
                    : 0;
    for (size_t i = 0; i < BLOCK_WORKS; i++) {
        block->works[i].frame = (frame_t *)(frames + i * stride + FRAME_OFFSET);
        block->works[i].descriptor = block->mr ? fi_mr_desc(block->mr) : NULL;
    }
    return error;
}

static int pool_grow(port_t *port, pool_t *pool)
{
    block_t *block = calloc(1, sizeof(*block));
    if (!block)
        return -FI_ENOMEM;
    int error = pool->frame_bytes ? block_map_frames(port, block, pool) : 0;
    if (error) {
        block_free(block);
        return error;
    }
    SLIST_INSERT_HEAD(&pool->blocks, block, list);
    for (size_t i = 0; i < BLOCK_WORKS; i++) {
        block->works[i].pool = pool;
        TAILQ_INSERT_TAIL(&pool->spare, &block->works[i], list);
    }
    return 0;
}

int work_take(port_t *port, pool_t *pool, work_kind_t kind, work_t **taken)
{
    int error = TAILQ_EMPTY(&pool->spare) ? pool_grow(port, pool) : 0;
    if (error)
        return error;
    work_t *work = *taken = TAILQ_FIRST(&pool->spare);
    TAILQ_REMOVE(&pool->spare, work, list);
    work->kind = kind;
    work->endpoint = NULL;
    work->op = NULL;
    work->payload_bytes = 0;
    return 0;
}

void work_give(work_t *work)
{
    deregister(&work->registration);
    if (work->stash) {
        free(work->stash);
        work->stash = NULL;
    }
    work->kind = WORK_SPARE;
    TAILQ_INSERT_HEAD(&work->pool->spare, work, list);
}

static bool pool_has_taken(const pool_t *pool, const void *context)
{
    const block_t *block;

    SLIST_FOREACH (block, &pool->blocks, list)
        for (size_t i = 0; i < BLOCK_WORKS; i++)
            if (context == &block->works[i])
                return block->works[i].kind != WORK_SPARE;
    return false;
}

bool work_is_taken(const port_t *port, const void *context)
{
    return pool_has_taken(&port->send_frames, context) ||
           pool_has_taken(&port->receive_frames, context) ||
           pool_has_taken(&port->payloads, context) || pool_has_taken(&port->operands, context);
}

static struct fid_mr *lasting_registration(port_t *port, const void *address, size_t bytes)
{
    weft_allocation_t allocation = {.size = sizeof(allocation)};
    registration_t *known;

    if (!port->net->host->allocation_find(port->net->job, address, bytes, &allocation))
        return NULL;
    SLIST_FOREACH (known, &port->registrations, list)
        if (known->allocation == allocation.id)
            return known->mr;
    if (!(known = calloc(1, sizeof(*known))))
        return NULL;
    known->allocation = allocation.id;
    SLIST_INSERT_HEAD(&port->registrations, known, list);
    register_memory(port, allocation.base, allocation.bytes, FI_SEND | FI_RECV, &known->mr);
    return known->mr;
}

int work_take_payload(endpoint_t *endpoint, work_kind_t kind, void *payload, size_t bytes,
                      work_t **taken)
{
    port_t *port = endpoint->port;
    struct fid_mr *mr = NULL;
    work_t *work;

    int error = work_take(port, &port->payloads, kind, &work);
    if (error)
        return error;
    if (port->net->provider.registers && !(mr = lasting_registration(port, payload, bytes))) {
        error = register_memory(port, payload, bytes, kind == WORK_SEND_PAYLOAD ? FI_SEND : FI_RECV,
                                &work->registration);
        mr = work->registration;
    }
    if (error) {
        work_give(work);
        return error;
    }
    work->endpoint = endpoint;
    work->payload = payload;
    work->payload_bytes = bytes;
    work->descriptor = mr ? fi_mr_desc(mr) : NULL;
    *taken = work;
    return 0;
}

struct fid_mr *memory_expose(port_t *port, weft_rma_window_t *window)
{
    const net_t *net = port->net;
    exposure_t *exposure = NULL;

    for (exposure_t *known = window->state; known; known = known->next) {
        if (known->port == port)
            return known->mr;
        exposure = known->port ? exposure : known;
    }
    if (!exposure && (exposure = calloc(1, sizeof(*exposure)))) {
        exposure->next = window->state;
        window->state = exposure;
    }
    int error = -FI_ENOMEM;
    if (exposure) {
        exposure->port = port;
        LIST_INSERT_HEAD(&port->exposures, exposure, in_port);
        error =
            register_memory(port, window->base, window->bytes,
                            FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE, &exposure->mr);
    }
    if (!error)
        return exposure->mr;
    net->host->log(net->job, WEFT_LOG_WARN,
                   "RMA plugin ofi leaves a window to messages, which are slower: %s cannot "
                   "register it: %s%s",
                   net->provider.label, fi_strerror(-error), remedy_for(error));
    return NULL;
}

static void withdraw(exposure_t *exposure)
{
    if (exposure->port)
        LIST_REMOVE(exposure, in_port);
    exposure->port = NULL;
    deregister(&exposure->mr);
}

void memory_close_window(void *state, weft_rma_window_t *window)
{
    (void)state;
    for (exposure_t *next, *exposure = window->state; exposure; exposure = next) {
        next = exposure->next;
        withdraw(exposure);
        free(exposure);
    }
}

static void pool_deregister(pool_t *pool)
{
    block_t *block;

    SLIST_FOREACH (block, &pool->blocks, list) {
        deregister(&block->mr);
        for (size_t i = 0; i < BLOCK_WORKS; i++)
            deregister(&block->works[i].registration);
    }
}

void memory_deregister(port_t *port)
{
    pool_deregister(&port->send_frames);
    pool_deregister(&port->receive_frames);
    pool_deregister(&port->payloads);
    pool_deregister(&port->operands);
    while (!LIST_EMPTY(&port->exposures))
        withdraw(LIST_FIRST(&port->exposures));
    for (registration_t *known; (known = SLIST_FIRST(&port->registrations));) {
        SLIST_REMOVE_HEAD(&port->registrations, list);
        deregister(&known->mr);
        free(known);
    }
}

static void pool_free(pool_t *pool)
{
    for (block_t *block; (block = SLIST_FIRST(&pool->blocks));) {
        SLIST_REMOVE_HEAD(&pool->blocks, list);
        block_free(block);
    }
}

void memory_free(port_t *port)
{
    pool_free(&port->send_frames);
    pool_free(&port->receive_frames);
    pool_free(&port->payloads);
    pool_free(&port->operands);
}

void memory_forget(void *state, uint64_t allocation)
{
    net_t *net = state;
    port_t *port;

    LIST_EACH (port, &net->ports) {
        registration_t *known = SLIST_FIRST(&port->registrations);
        while (known && known->allocation != allocation)
            known = SLIST_NEXT(known, list);
        if (!known)
            continue;
        SLIST_REMOVE(&port->registrations, known, registration, list);
        deregister(&known->mr);
        free(known);
    }
}
