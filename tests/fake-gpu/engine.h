/* The inside of the fake drivers. It is compiled once for each, with FAKE_HIP as 0, 5 or 6.
 *
 * Device addresses lie in an arena that the host cannot touch. The bytes are in a memfd, mapped at
 * the same offset in a second arena. One lock guards everything. */
#ifndef WEFT_TEST_FAKE_ENGINE_H
#define WEFT_TEST_FAKE_ENGINE_H

#include "fake.h"
#include "program_calls.h"

#include <pthread.h>

/* Each common call is defined as fake_NAME, and exported under the vendor's symbol. */
#if FAKE_HIP
#define AS_EXPORT(name, cuda, hip, ...) WEFT_API int fake_##name(__VA_ARGS__) __asm__(#hip);
#else
#define AS_EXPORT(name, cuda, hip, ...) WEFT_API int fake_##name(__VA_ARGS__) __asm__(#cuda);
#endif
#define AS_OWN_EXPORT(result, symbol, ...) WEFT_API result symbol(__VA_ARGS__);
DRIVER_CALLS(AS_EXPORT)
PROGRAM_CALLS(AS_EXPORT)
COMPILER_CALLS(AS_EXPORT)

#define DEVICES 4
#define HIP_ARCHITECTURE "gfx90a:sramecc+:xnack-"
#define PAGE ((size_t)4096)
/* What the fake compilers put before the source. */
#define IMAGE_MAGIC "fake image\n"

typedef struct context {
    int device;
    int retained;
} context_t;

typedef struct engine {
    pthread_mutex_t lock;
    pthread_cond_t progress; /* some stream has finished an entry */
    bool started, forked;
    test_gpu_fault_t fault;
    test_gpu_counts_t counts;
    context_t primary[DEVICES];
} engine_t;

extern engine_t engine;

/* ---- calls.c ---- */

#define NEEDS_CONTEXT 1U
#define UNSAFE_IN_CAPTURE 2U

/* Both take the lock or give it up whatever the code. */
int call_begin(unsigned needs);
int call_end(int code);
#define ENTER(needs)                      \
    do {                                  \
        int refusal_ = call_begin(needs); \
        if (refusal_)                     \
            return call_end(refusal_);    \
    } while (0)

/* For misuse that a real driver would punish in silence. */
_Noreturn void violation(const char *format, ...) TEST_PRINTF(1);
void *zeroed(size_t bytes) __attribute__((returns_nonnull));
bool is_program(void);
bool has_fault(test_gpu_fault_t fault);
bool switched_off(const char *variable);
bool is_device_index(int index);
const char *error_text(int code);

/* ---- The front: cuda.c or hip.c ---- */

context_t *current_context(void);
void note_result(int code);

/* ---- regions.c ---- */

typedef enum kind {
    KIND_DEVICE,
    KIND_POOLED,
    KIND_SEGMENT,
    KIND_IMPORTED,
    KIND_MANAGED,
    KIND_PINNED,
    KIND_REGISTERED,
} kind_t;

typedef struct region {
    struct region *next;
    kind_t kind;
    char *base;
    size_t bytes;
    char *there; /* the address for the device */
    char *inner; /* where the fake touches it */
    uint64_t id;
    context_t *context;
    bool counted;
    int fd;
    size_t file_offset; /* of `base` */
    struct physical *physical;
    bool accessible;  /* a segment, once it has been given access */
    bool synchronous; /* CUDA's SYNC_MEMOPS */
    uint64_t origin;  /* of an import: the file's inode */
    int opens;
} region_t;

void arena_create(void);
bool in_arena(const void *address);
/* The lowest free addresses, with a gap after them; or NULL. */
char *arena_take(size_t bytes, size_t alignment);
void arena_give(const char *base);
/* The piece of the arena that was taken around the address. */
bool arena_extent(const void *address, char **base, size_t *bytes);
size_t whole_pages(size_t bytes);

region_t *region_add(kind_t kind, char *base, size_t bytes, context_t *context);
void region_remove(region_t *region);
/* By its address for the host or for the device. */
region_t *region_find(const void *address);
region_t *region_overlapping(const void *base, size_t bytes);
region_t *region_imported(uint64_t origin, const context_t *context);
/* Puts a file, which it takes over, behind a region of the arena. */
void region_back(region_t *region, int fd, size_t file_offset);
bool region_is_host(const region_t *region);
/* Where the fake touches the range, or NULL unless all of it is there. */
char *region_reach(const region_t *region, const void *address, size_t bytes);
int file_of_garbage(size_t bytes);
void spoil(char *memory, size_t bytes);

/* ---- memory.c and virtual.c ---- */

bool dmabuf_supported(void);
/* A new descriptor for the region's file, or -1. */
int dmabuf_open(const region_t *region);
void *physical_retain(const region_t *region);
uint64_t physical_id(const region_t *region);
bool physical_allows_rdma(const region_t *region);

/* ---- streams.c ---- */

typedef struct stream stream_t;

typedef struct entry {
    struct entry *next;
    uint64_t order;
    /* Runs without the lock. */
    void (*run)(struct entry *entry);
    bool is_copy, is_wait;
    int copy_engine; /* which serves all streams in order; 0: none */
    void *to;
    const void *from;
    size_t bytes;
    uint32_t value, flags;
    void (*kernel)(void *argument, unsigned blocks, unsigned threads);
    unsigned blocks, threads;
} entry_t;

/* NULL for a bad handle. */
stream_t *stream_find(void *handle);
context_t *stream_context(const stream_t *stream);
int stream_priority(const stream_t *stream);
bool stream_is_capturing(const stream_t *stream);
/* Queues a copy of the entry, unless the stream is capturing. Gives up the lock while it is full.
 */
int stream_push(stream_t *stream, const entry_t *entry);
/* These give up the lock while they wait. */
void wait_for_device(void);
void wait_while_held(void);
/* Invalidates the captures that forbid this thread an unsafe call, and says whether there were any.
 */
bool break_captures(void);

/* ---- work.c ---- */

int queue_copy(void *to, const void *from, size_t bytes, void *stream);
int queue_wait(void *stream, const void *word, uint32_t value, unsigned flags);

#endif
