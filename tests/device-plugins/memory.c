/* Describing, allocating and sharing memory. */
#include "cuda_calls.h"
#include "fake.h"
#include "rig.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTES 5000

static void check_extent(const char *base, size_t bytes)
{
    weft_allocation_t first = describe(base), last = describe(base + bytes - 1);
    CHECK(first.base == base && first.bytes >= bytes && first.device == device && first.id);
    CHECK(last.base == base && last.id == first.id);
    CHECK_EQUAL(first.memory, test_gpu_memory());
}

void kinds_of_memory_are_told_apart(void)
{
    rig_start();
    CHECK(!describe(test_gpu_alloc_pinned(BYTES)).device);
    CHECK(!describe(reason).id);

    char *plain = test_gpu_alloc(BYTES), *managed = test_gpu_alloc_managed(BYTES);
    check_extent(plain, BYTES);
    CHECK(!describe(plain).is_virtual && !describe(plain).is_unpinnable);
    check_extent(managed, BYTES);
    CHECK(!describe(managed).is_virtual && describe(managed).is_unpinnable);
    char *pooled = test_gpu_alloc_pooled(BYTES);
    CHECK(describe(pooled).device == device);
    CHECK(!is_cuda() || describe(pooled).is_unpinnable);

    unsigned synchronous = 0;
    if (is_cuda() && device->exports_dmabuf) {
        ((int (*)(void *, int, void *))test_gpu_symbol("cuPointerGetAttribute"))(
            &synchronous, CUDA_POINTER_SYNC_MEMOPS, plain);
        CHECK(synchronous);
    }
    rig_close();
}

void reused_addresses_get_new_ids(void)
{
    rig_start();
    void *first = test_gpu_alloc(BYTES);
    uint64_t id = describe(first).id;
    test_gpu_free(first);
    void *second = test_gpu_alloc(BYTES);
    CHECK(second == first || !test_gpu_is_fake());
    CHECK(describe(second).id != id);
    rig_close();
}

void virtual_mappings_come_by_segment(void)
{
    rig_start();
    char *base = test_gpu_map(2), *second = base + TEST_GPU_SEGMENT,
         handle[WEFT_DEVICE_HANDLE_BYTES];
    check_extent(base, TEST_GPU_SEGMENT);
    check_extent(second, TEST_GPU_SEGMENT);
    weft_allocation_t segment = describe(second + 1);
    CHECK(segment.is_virtual && segment.bytes == TEST_GPU_SEGMENT &&
          segment.id != describe(base).id);
    if (!is_vendors())
        CHECK_FAILS(calls->ipc_export(&segment, handle), WEFT_ERR_UNSUPPORTED, "no IPC handle");

    fill_device(base, BYTES, 1);
    MUST(calls->copy(queue, second - 100, base, BYTES));
    finish_queue();
    check_device(second - 100, BYTES, 1);

    test_gpu_remap(base, 2);
    CHECK(describe(second).id != segment.id);
    test_gpu_unmap(base, 2);
    rig_close();
}

void allocations_are_zeroed_and_aligned(void)
{
    static const char zeros[BYTES];
    rig_start();
    for (int pinned = 0; pinned < 2; pinned++) {
        char copy[BYTES];
        void *base;
        MUST(calls->allocate(device, BYTES, pinned, &base));
        CHECK_EQUAL((uintptr_t)base % (size_t)getpagesize(), 0);
        CHECK(describe(base).device == (pinned ? NULL : device));
        test_gpu_copy(copy, base, BYTES);
        CHECK(memcmp(copy, zeros, BYTES) == 0);
        calls->release(device, base, pinned);
    }
    rig_close();
}

static void pass_file(void *data, size_t bytes, const char *path, bool write)
{
    FILE *file = fopen(path, write ? "w" : "r");
    CHECK(file);
    CHECK_EQUAL(write ? fwrite(data, bytes, 1, file) : fread(data, bytes, 1, file), 1);
    fclose(file);
}

static void use_handle(const char *handle)
{
    void *base, *own = test_gpu_alloc(BYTES);
    if (test_gpu_is_fake()) {
        test_gpu_inject(TEST_GPU_NO_IPC);
        CHECK_FAILS(calls->ipc_open(device, handle, &base), WEFT_ERR_SYSTEM, "namespaces");
        test_gpu_inject(TEST_GPU_SOUND);
    }
    MUST(calls->ipc_open(device, handle, &base));
    check_device(base, BYTES, 1);
    fill_device(own, BYTES, 2);
    MUST(calls->copy(queue, base, own, BYTES));
    finish_queue();
    calls->ipc_close(device, base);
}

void handles_open_in_another_process(void)
{
    char handle[WEFT_DEVICE_HANDLE_BYTES], path[4096];
    snprintf(path, sizeof path, "%s/handle", test_directory());
    rig_start();
    if (is_vendors() && !calls->ipc_export)
        test_skip("the plugin has no ipc_export");
    void *memory = test_gpu_alloc(BYTES), *base;
    if (test_rank() == 0) {
        fill_device(memory, BYTES, 1);
        weft_allocation_t allocation = describe(memory);
        MUST(calls->ipc_export(&allocation, handle));
        CHECK(calls->ipc_open(device, handle, &base) != WEFT_OK);
        pass_file(handle, sizeof handle, path, true);
    }
    test_barrier();
    if (test_rank() == 1) {
        pass_file(handle, sizeof handle, path, false);
        use_handle(handle);
    }
    test_barrier();
    if (test_rank() == 0)
        check_device(memory, BYTES, 2);
    rig_close();
}

static void check_dmabuf(void *address, bool can_be_pinned)
{
    weft_allocation_t allocation = describe(address);
    int fd;
    uint64_t offset;
    fill_device(allocation.base, BYTES, 3);
    MUST(calls->dmabuf_export(&allocation, &fd, &offset));
    CHECK_EQUAL((offset - (uintptr_t)allocation.base) % (size_t)getpagesize(), 0);
    CHECK_EQUAL(fcntl(fd, F_GETFD), FD_CLOEXEC);
    if (test_gpu_is_fake()) {
        char seen[BYTES];
        CHECK_EQUAL(pread(fd, seen, BYTES, (off_t)offset), BYTES);
        CHECK_FILLED(seen, BYTES, 3);
        __typeof__(fake_gpu_peer_memory_pin) *pin = test_gpu_symbol("fake_gpu_peer_memory_pin");
        bool is_device;
        void *pinned = pin(allocation.base, BYTES, &is_device);
        CHECK(is_device && (can_be_pinned ? pinned && memcmp(pinned, seen, BYTES) == 0
                                          : !pinned && errno == ENOMEM));
    }
    close(fd);
}

void dmabufs_hold_the_memory(void)
{
    rig_start();
    if (!device->exports_dmabuf)
        test_skip("the device exports no DMA-BUF");
    check_dmabuf(test_gpu_alloc(BYTES), true);
    check_dmabuf((char *)test_gpu_map(2) + TEST_GPU_SEGMENT, false);
    rig_close();

    setenv("FAKE_GPU_DMABUF", "0", 1);
    rig_start();
    CHECK(device->exports_dmabuf != test_gpu_is_fake());
    rig_close();
}
