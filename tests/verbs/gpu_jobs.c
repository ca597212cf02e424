/* Whole jobs with a fake GPU's memory, through the real device plugins, in the Soft-RoCE guest. */
#include "fabric.h"
#include "gpu.h"
#include "gpu_nic.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define ONE_NIC "WEFT_IB_HCA=rxe0 WEFT_IB_GDR_LEVEL=sys "
#define MESSAGE_BYTES (300 * KIB + 5)
#define WINDOW_BYTES (128 * KIB)

/* The machine and the settings of a job, and the paths that memory must take there. */
typedef struct setup {
    const char *driver, *settings;
    const char *path, *virtual_path;
    bool has_peer_memory, nic_lacks_dmabuf;
    const char *warning; /* the only one, which rank 1 at least gives */
} setup_t;

static const setup_t *setup;

static void start_gpu(void)
{
    if (setup->has_peer_memory) {
        test_enter_namespaces(CLONE_NEWNS);
        CHECK(!mount("tmpfs", "/sys/kernel/mm", "tmpfs", 0, NULL));
        CHECK(!chdir("/sys/kernel/mm") && !mkdir("memory_peers", 0755) && !chdir("memory_peers"));
        const char *module = test_gpu_memory() == WEFT_MEMORY_CUDA ? "nv_mem" : "amdkfd";
        CHECK(!mkdir(module, 0755) && !chdir(module) && !close(creat("version", 0644)));
    }
    setenv("WEFT_DEVICE", test_gpu_plugin(), 1);
    test_gpu_start(0);
    gpu_nic = (gpu_nic_t){test_gpu_symbol("fake_gpu_peer_memory_pin"), setup->nic_lacks_dmabuf,
                          .flush_seconds = 0.005};
}

static test_job_t job_of(void (*body)(weft_comm_t *), const setup_t *chosen)
{
    fabric_require();
    setup = chosen;
    setenv("TEST_GPU", setup->driver, 1);
    test_context("%s %s", setup->driver, setup->settings);
    return (test_job_t){2, body, .before_init = start_gpu, .settings = setup->settings, "ab"};
}

static void run_on(void (*body)(weft_comm_t *), const setup_t *chosen)
{
    test_job_t job = job_of(body, chosen);
    test_run_t *run = test_job_run(&job);
    CHECK_EQUAL(count_warnings(run, 1), setup->warning != NULL);
    CHECK(count_warnings(run, 0) <= count_warnings(run, 1));
    CHECK_CONTAINS(test_job_stderr(run, 1), setup->warning ? setup->warning : "");
}

static void fill(void *buffer, size_t bytes, uint64_t seed)
{
    void *made = test_malloc(bytes);
    test_fill(made, bytes, seed);
    test_gpu_copy(buffer, made, bytes);
    free(made);
}

/* Call it straight after the operation has ended, with no other under way. */
static void check_visible(const void *buffer, size_t bytes, uint64_t seed)
{
    CHECK_EQUAL(gpu_nic.flushes_ended, gpu_nic.flushes);
    void *got = test_malloc(bytes);
    test_gpu_copy(got, buffer, bytes);
    CHECK_FILLED(got, bytes, seed);
    free(got);
}

static uint64_t bytes_staged(void)
{
    test_gpu_counts_t counts = test_gpu_counts();
    return counts.bytes_to_host + counts.bytes_to_device;
}

/* ---- Messages ---- */

/* Sends a message each way, and returns how many of those bytes were staged here. */
static uint64_t exchange(weft_comm_t *comm, void *buffer, size_t bytes)
{
    static uint64_t seed;
    uint64_t before = bytes_staged();
    for (int sender = 0; sender < 2; sender++, seed++) {
        if (test_rank() == sender) {
            fill(buffer, bytes, seed);
            CHECK_OK(weft_send(comm, buffer, bytes, 1 - sender, 0, NULL));
        } else {
            CHECK_OK(weft_recv(comm, buffer, bytes, sender, 0, NULL, NULL));
            check_visible(buffer, bytes, seed);
        }
    }
    return bytes_staged() - before;
}

/* The memory is new to the NIC. */
static void check_path(weft_comm_t *comm, void *buffer, const char *path)
{
    gpu_nic_t before = gpu_nic;
    bool is_staged = !strcmp(path, "staging");
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(exchange(comm, (char *)buffer + 77 * i, MESSAGE_BYTES),
                    is_staged ? 2 * MESSAGE_BYTES : 0);
    CHECK_EQUAL(gpu_nic.by_dmabuf - before.by_dmabuf, !strcmp(path, "dma-buf"));
    CHECK_EQUAL(gpu_nic.by_peer_memory - before.by_peer_memory, !strcmp(path, "peer-memory"));
    CHECK_EQUAL(gpu_nic.flushes == before.flushes, is_staged);
}

static void check_forecast(void *reports, const weft_device_report_t *report)
{
    CHECK_CONTAINS(report->nic, "rxe0:1");
    CHECK_CONTAINS(report->path, setup->path);
    CHECK_CONTAINS(report->virtual_path, setup->virtual_path);
    ++*(int *)reports;
}

static void use_both_kinds(weft_comm_t *comm)
{
    check_path(comm, test_gpu_alloc(MIB), setup->path);
    check_path(comm, test_gpu_map(1), setup->virtual_path);
    int reports = 0;
    CHECK_OK(weft_inspect(
        NULL, &(weft_inspector_t){sizeof(weft_inspector_t), &reports, .device = check_forecast}));
    CHECK_EQUAL(reports, test_gpu_count());
}

/* A stale registration would move the bytes of pages that are no longer at the address. */
static void reuse_addresses(weft_comm_t *comm)
{
    void *mapping = test_gpu_map(1), *first = NULL;
    for (int round = 0; round < 2; round++) {
        void *block = test_gpu_alloc(MIB);
        first = first ? first : block;
        CHECK(block == first);
        check_path(comm, block, setup->path);
        test_gpu_free(block);
        check_path(comm, mapping, setup->virtual_path);
        test_gpu_remap(mapping, 1);
    }
    while (gpu_nic.registered)
        test_pause();

    void *wefts = NULL;
    CHECK_OK(weft_mem_alloc(
        comm, MIB, &(weft_opts_t){sizeof(weft_opts_t), .memory = test_gpu_memory()}, &wefts));
    check_path(comm, wefts, setup->path);
    CHECK_OK(weft_mem_free(comm, wefts));
    CHECK_EQUAL(gpu_nic.registered, 0);
}

static void cross_segments(weft_comm_t *comm)
{
    char *mapping = test_gpu_map(2);
    int before = gpu_nic.by_dmabuf;
    uint64_t staged = exchange(comm, mapping + TEST_GPU_SEGMENT - 300 * KIB, 600 * KIB);
    CHECK_EQUAL(staged, 2 * 128 * KIB); /* the piece across the seam */
    CHECK_EQUAL(gpu_nic.by_dmabuf - before, 2);
}

static void meet_host_memory(weft_comm_t *comm)
{
    void *buffer = test_rank() ? test_malloc(MIB) : test_gpu_alloc(MIB);
    CHECK_EQUAL(exchange(comm, buffer, MESSAGE_BYTES), 0);
    CHECK_EQUAL(exchange(comm, buffer, 20 * KIB), 0);
    CHECK_EQUAL(exchange(comm, buffer, 100), test_rank() ? 0 : 200);
    free(test_rank() ? buffer : NULL);
}

static void reduce(weft_comm_t *comm)
{
    enum {
        COUNT = 100000
    };
    int32_t *values = test_malloc(COUNT * sizeof *values), *there = test_gpu_alloc(MIB);
    for (int i = 0; i < COUNT; i++)
        values[i] = i * (test_rank() + 1);
    test_gpu_copy(there, values, COUNT * sizeof *values);
    uint64_t before = bytes_staged();
    CHECK_OK(weft_allreduce(comm, there, there, COUNT, WEFT_INT32, WEFT_SUM, NULL));
    CHECK_EQUAL(bytes_staged() - before, 0);
    test_gpu_copy(values, there, COUNT * sizeof *values);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(values[i], 3 * i);
    free(values);
}

/* ---- Windows ---- */

typedef struct window {
    weft_comm_t *comm;
    char *at;
    weft_win_t *win;
    weft_rma_t *rma;
} window_t;

static window_t window_open(weft_comm_t *comm, char *at)
{
    window_t window = {comm, at};
    CHECK_OK(weft_win_create(comm, at, WINDOW_BYTES, NULL, &window.win));
    CHECK_OK(weft_rma_create(comm, 1, NULL, &window.rma));
    return window;
}

static void window_close(const window_t *window)
{
    CHECK_OK(weft_barrier(window->comm, NULL));
    CHECK_OK(weft_rma_destroy(window->rma));
    CHECK_OK(weft_win_destroy(window->win));
}

/* More puts than a queue holds, of which the first ones are short enough to go inline. Then rank 1
 * fills the window anew, and rank 0 gets that. */
static void put_and_get(const window_t *window)
{
    weft_win_t *win = window->win;
    if (test_rank() == 0) {
        fill(window->at, WINDOW_BYTES, 1);
        for (size_t at = 0, bytes = 1; at < WINDOW_BYTES; at += bytes, bytes += 25) {
            bytes = bytes < WINDOW_BYTES - at ? bytes : WINDOW_BYTES - at;
            CHECK_OK(weft_put(window->rma, 1, win, at, win, at, bytes,
                              at + bytes < WINDOW_BYTES ? WEFT_NO_SIGNAL : 0, NULL));
        }
        CHECK_OK(weft_signal_wait(window->rma, 0, 1, NULL));
        CHECK_OK(weft_get(window->rma, 1, win, 0, win, 0, 8, NULL));
        CHECK_OK(weft_get(window->rma, 1, win, 8, win, 8, WINDOW_BYTES - 8, NULL));
        CHECK_OK(weft_flush(window->rma, NULL));
        check_visible(window->at, WINDOW_BYTES, 2);
    } else {
        CHECK_OK(weft_signal_wait(window->rma, 0, 1, NULL));
        check_visible(window->at, WINDOW_BYTES, 1);
        fill(window->at, WINDOW_BYTES, 2);
        CHECK_OK(weft_signal_add(window->rma, 0, 0, 1, NULL));
        CHECK_OK(weft_flush(window->rma, NULL));
    }
}

static void add_from_both_ranks(const window_t *window)
{
    uint64_t old = 0;
    int by_the_nic = gpu_nic.atomics;
    if (test_rank() == 0) {
        CHECK_OK(weft_put_value(window->rma, 1, window->win, 8, 40, 8, WEFT_NO_SIGNAL, NULL));
        CHECK_OK(weft_flush(window->rma, NULL));
        CHECK_EQUAL(gpu_nic.unflushed_puts, 0);
        CHECK_OK(weft_fetch_add(window->rma, 1, window->win, 8, 2, &old, NULL));
    }
    CHECK_OK(weft_barrier(window->comm, NULL));
    if (test_rank() == 1)
        CHECK_OK(weft_fetch_add(window->rma, 1, window->win, 8, 2, &old, NULL));
    CHECK_EQUAL(old, 40 + 2 * test_rank());
    CHECK_EQUAL(gpu_nic.atomics, by_the_nic);
}

static void use_windows(weft_comm_t *comm)
{
    gpu_nic.peer_is_gpu = true;
    window_t window = window_open(comm, (char *)test_gpu_alloc(MIB) + 5000);
    put_and_get(&window);
    CHECK_EQUAL(bytes_staged(), 0);
    CHECK_EQUAL(strcmp(setup->path, "dma-buf") ? gpu_nic.by_peer_memory : gpu_nic.by_dmabuf, 1);
    CHECK_EQUAL(gpu_nic.atomics, 1);
    CHECK(test_rank() == 1 || (gpu_nic.puts > 100 && gpu_nic.flushes > 0));
    CHECK_OK(weft_barrier(comm, NULL));
    add_from_both_ranks(&window);
    window_close(&window);
    CHECK_EQUAL(gpu_nic.registered, 0);

    /* With rank 0 in host memory, and then rank 1. */
    for (int host = 0; host < 2; host++) {
        gpu_nic.peer_is_gpu = test_rank() == host;
        uint64_t before = bytes_staged();
        window = window_open(comm, test_rank() == host ? test_malloc(MIB) : test_gpu_map(1));
        put_and_get(&window);
        CHECK_EQUAL(bytes_staged() - before, 0);
        window_close(&window);
        free(test_rank() == host ? window.at : NULL);
    }
    gpu_nic.peer_is_gpu = false;
}

static void use_a_window_on_a_seam(weft_comm_t *comm)
{
    window_t window = window_open(comm, (char *)test_gpu_map(2) + TEST_GPU_SEGMENT - 4 * KIB);
    put_and_get(&window);
    window_close(&window);
}

/* ---- The rule ---- */

/* One job does it all, since each takes seconds to start here. */
static void use_everything(weft_comm_t *comm)
{
    use_windows(comm);
    reuse_addresses(comm);
    use_both_kinds(comm);
    cross_segments(comm);
    meet_host_memory(comm);
    reduce(comm);
    use_a_window_on_a_seam(comm);
}

static void dmabuf_carries_everything(void)
{
    run_on(use_everything, &(setup_t){"fake-cuda", ONE_NIC, "dma-buf", "dma-buf", true,
                                      .warning = "spans several physical allocations"});
}

static void peer_memory_carries_all_but_mappings(void)
{
    run_on(use_everything,
           &(setup_t){"fake-hip6", ONE_NIC "WEFT_NET=ib-cast NCCL_DMABUF_ENABLE=0", "peer-memory",
                      "dma-buf", true, .warning = "spans several physical allocations"});
}

static void mapping_alone_ignores_weft_dmabuf(void)
{
    run_on(use_both_kinds, &(setup_t){"fake-cuda", ONE_NIC "WEFT_DMABUF=0", "staging", "dma-buf",
                                      .warning = "DMA-BUF is turned off"});
}

static void nic_without_dmabuf_stages_mappings(void)
{
    run_on(use_both_kinds, &(setup_t){"fake-cuda", ONE_NIC, "peer-memory", "staging", true, true,
                                      "mapping needs DMA-BUF"});
}

static void other_machines_follow_the_rule(void)
{
    static const setup_t setups[] = {
        {"fake-hip6", ONE_NIC, "dma-buf", "dma-buf"},
        {"fake-hip5", ONE_NIC, "peer-memory", "staging", true, .warning = "mapping needs DMA-BUF"},
        {"fake-cuda", ONE_NIC "WEFT_DMABUF=0", "peer-memory", "dma-buf", true},
        {"fake-cuda", ONE_NIC "FAKE_GPU_DMABUF=0", "peer-memory", "staging", true,
         .warning = "does not offer"},
        {"fake-cuda", "WEFT_IB_HCA=rxe0", "staging", "staging", true},
        {"fake-cuda", "WEFT_IB_HCA=rxe0 NCCL_NET_GDR_LEVEL=SYS", "dma-buf", "dma-buf"},
    };
    for (size_t i = 0; i < TEST_COUNT(setups); i++)
        run_on(use_both_kinds, &setups[i]);
}

/* ---- Rails ---- */

static void place_gpu(void *context, const weft_device_report_t *report)
{
    char path[128];
    snprintf(path, sizeof path, "pci0000:e0/0000:e0:01.0/0000:e1:00.0/0000:e2:00.0/%s",
             report->pci_address);
    if (report->index == 0)
        sysfs_place(context, path, 0);
}

/* The NICs of rail 0 are nearest to the cores, and those of rail 1 share a switch with the GPU. */
static void start_gpu_near_rail_1(void)
{
    start_gpu();
    sysfs_begin_with_rails();
    CHECK_OK(
        weft_inspect(NULL, &(weft_inspector_t){sizeof(weft_inspector_t), .device = place_gpu}));
    const char *first = test_rank() ? "rxe_b0" : "rxe_a0",
               *second = test_rank() ? "rxe_b1" : "rxe_a1";
    sysfs_place(first, "pci0000:f0/0000:f0:01.0/0000:f1:00.0", 0);
    sysfs_place(second, "pci0000:e0/0000:e0:01.0/0000:e1:00.0/0000:e2:01.0/0000:e4:00.0", 0);
    sysfs_write(first, "device/local_cpulist", "0-7");
    sysfs_write(second, "device/local_cpulist", "99");
}

/* After the loss, only a NIC that is too far is left. */
static void lose_the_near_rail(weft_comm_t *comm)
{
    void *buffer = test_gpu_alloc(MIB);
    check_path(comm, buffer, "dma-buf");
    CHECK_THAT(strstr(gpu_nic.flushed_by, "1 ") && !strstr(gpu_nic.flushed_by, "0 "), "%s",
               gpu_nic.flushed_by);
    if (test_rank() == 0)
        fabric_set_link("a1", false);
    exchange(comm, buffer, MESSAGE_BYTES);
    check_path(comm, buffer, "staging");
}

static void gpu_takes_its_nearest_nic_and_outlives_it(void)
{
    static const setup_t on_rails = {"fake-cuda", TWO_RAILS "WEFT_NET=ib"};
    test_job_t job = job_of(lose_the_near_rail, &on_rails);
    job.before_init = start_gpu_near_rail_1;
    test_run_t *run = test_job_run(&job);
    CHECK_EQUAL(count_warnings(run, 0) + count_warnings(run, 1), 1);
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(dmabuf_carries_everything),
    TEST_SUPERVISED(peer_memory_carries_all_but_mappings),
    TEST_SUPERVISED(mapping_alone_ignores_weft_dmabuf),
    TEST_SUPERVISED(nic_without_dmabuf_stages_mappings),
    TEST_SUPERVISED(other_machines_follow_the_rule),
    TEST_SUPERVISED(gpu_takes_its_nearest_nic_and_outlives_it),
};

TEST_MAIN(cases)
