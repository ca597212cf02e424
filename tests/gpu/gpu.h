/* What a program does with a GPU, through the driver's own interface, so that the same tests run on
 * the fake drivers and on a card. Any failure ends the case. */
#ifndef WEFT_TEST_GPU_H
#define WEFT_TEST_GPU_H

#include "harness.h"

/* TEST_GPU names the driver: the fakes "fake-cuda" (the default), "fake-hip5" and "fake-hip6", or
 * the real "cuda" and "hip". These three load nothing. */
weft_memory_t test_gpu_memory(void);
const char *test_gpu_plugin(void);
bool test_gpu_is_fake(void);

/* Loads and starts the driver, and makes a device current on this thread; skips if there is none.
 * Only ranks call it, as a driver does not survive a fork. Again, it only changes the device. */
void test_gpu_start(int index);
int test_gpu_count(void);
/* Loads the driver and does not start it. */
void test_gpu_load(void);
/* A function of the loaded driver. */
void *test_gpu_symbol(const char *name);

void *test_gpu_alloc(size_t bytes);
void *test_gpu_alloc_managed(size_t bytes);
void *test_gpu_alloc_pooled(size_t bytes);
void test_gpu_free(void *base);
void *test_gpu_alloc_pinned(size_t bytes);
void test_gpu_free_pinned(void *base);

/* A virtual mapping of whole segments, each a physical allocation of its own. */
#define TEST_GPU_SEGMENT ((size_t)2 << 20)
void *test_gpu_map(int segments);
/* Puts new physical memory behind the same addresses. */
void test_gpu_remap(void *base, int segments);
void test_gpu_unmap(void *base, int segments);

/* Between any kinds of memory. Returns once the copy is done, and waits for no other stream. */
void test_gpu_copy(void *to, const void *from, size_t bytes);

void *test_stream_create(void);
void test_stream_destroy(void *stream);
/* Queues a copy between device or pinned memory. */
void test_stream_copy(void *stream, void *to, const void *from, size_t bytes);
/* Stalls the stream until the host makes this word of pinned memory 1. */
void test_stream_stall(void *stream, uint32_t *word);
bool test_stream_is_idle(void *stream);
void test_stream_wait(void *stream);
void test_stream_begin_capture(void *stream);
/* Fails the case if the capture has been invalidated. */
void test_stream_end_capture(void *stream);

/* ---- Only on a fake; the case is skipped on a card ---- */

typedef struct test_gpu_counts {
    uint64_t bytes_to_host, bytes_to_device, bytes_within; /* of asynchronous copies */
    uint64_t launches, ipc_opens, ipc_closes, dmabuf_exports;
    uint64_t most_copies_queued;                            /* on one stream at one time */
    uint64_t allocations, pinned, streams, events, modules; /* that exist now */
    uint64_t early_releases; /* of memory that another process had mapped, which is undefined */
    uint64_t device_waits;   /* calls that wait for the whole device now, the program's included */
} test_gpu_counts_t;

/* Of this process. They leave out what the functions above do themselves. */
test_gpu_counts_t test_gpu_counts(void);

typedef enum test_gpu_fault {
    TEST_GPU_SOUND,
    TEST_GPU_NO_IPC,    /* handles cannot be opened, as between containers */
    TEST_GPU_NO_MEMORY, /* allocations of device memory fail */
    TEST_GPU_BROKEN,    /* a sticky error, as after a kernel's illegal address */
    TEST_GPU_WEDGED, /* asynchronous copies block their caller while any stream waits on a word */
    TEST_GPU_NO_STREAMS /* there is no memory for another stream */
} test_gpu_fault_t;

void test_gpu_inject(test_gpu_fault_t fault);

#endif
