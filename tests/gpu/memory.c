/* Telling kinds of memory apart, allocating, and leaving the driver as it was found. */
#include "suite.h"

#include <link.h>
#include <signal.h>

static int is_driver(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "libcuda") || strstr(object->dlpi_name, "libamdhip64");
}

static void stay_on_the_host(weft_comm_t *comm)
{
    for (weft_collective_t collective = 0; collective < TEST_COLLECTIVES; collective++)
        CHECK_CALL(comm, &(test_call_t){collective, 1000, WEFT_FLOAT32});
    CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, 1000, WEFT_FLOAT32});
    CHECK(strcmp(test_last_record(comm).plugin, "gpu") != 0);
    CHECK(!dl_iterate_phdr(is_driver, NULL));
    CHECK_ERROR(weft_barrier(comm, &WEFT_OPTS(.stream = WEFT_DEFAULT_STREAM)), WEFT_ERR_INVALID,
                "no GPU is current");
    CHECK(!dl_iterate_phdr(is_driver, NULL));
}

void host_programs_meet_no_driver(void)
{
    run_without_driver("aa", stay_on_the_host, "");
}

/* Rank 1 never has one. */
static void start_late(weft_comm_t *comm)
{
    uint8_t *buffer = test_malloc(MIB);
    CHECK_OK(weft_broadcast(comm, memset(buffer, 0, MIB), MIB, WEFT_UINT8, 0, NULL));
    if (test_rank() == 0) {
        test_gpu_start(0);
        CHECK_OK(weft_send(comm, gpu_filled(MIB, 4), MIB, 1, 0, NULL));
    } else {
        CHECK_OK(weft_recv(comm, buffer, MIB, 0, 0, NULL, NULL));
        CHECK_FILLED(buffer, MIB, 4);
        CHECK(!dl_iterate_phdr(is_driver, NULL));
    }
    free(buffer);
}

void driver_may_come_late(void)
{
    run_without_driver("aa", start_late, "");
}

static void refuse_buffers(weft_comm_t *comm)
{
    weft_memory_t own = test_gpu_memory(), other = WEFT_MEMORY_CUDA + WEFT_MEMORY_HIP - own;
    float host[4] = {0}, *device = test_gpu_alloc(2 * MIB);
    weft_request_t *request;
    weft_win_t *win;
    void *stream = test_stream_create(), *memory;
    CHECK_ERROR(weft_send(comm, host, 4, 0, 0, &WEFT_OPTS(.memory = own)), WEFT_ERR_INVALID,
                "the driver does not know it");
    CHECK_ERROR(weft_send(comm, device, 4, 0, 0, &WEFT_OPTS(.memory = other)), WEFT_ERR_UNSUPPORTED,
                "no device plugin");
    CHECK_ERROR(weft_recv(comm, device + 1, 2 * MIB, 0, 0, NULL, NULL), WEFT_ERR_INVALID,
                "allocation ends after 2097148");
    CHECK_ERROR(weft_allreduce(comm, host, device, 4, WEFT_FLOAT32, WEFT_SUM, NULL),
                WEFT_ERR_INVALID, "one buffer on a GPU and one elsewhere");
    CHECK_ERROR(weft_win_create(comm, device, 3 * MIB, NULL, &win), WEFT_ERR_INVALID, "ends after");
    CHECK_ERROR(weft_win_create(comm, device, 4, &WEFT_OPTS(.stream = stream), &win),
                WEFT_ERR_INVALID, "takes no request or stream");
    CHECK_ERROR(weft_mem_alloc(comm, 4, &WEFT_OPTS(.stream = stream), &memory), WEFT_ERR_INVALID,
                "stream");
    CHECK_ERROR(weft_barrier(comm, &WEFT_OPTS(.request = &request, .flags = WEFT_START_ONLY)),
                WEFT_ERR_INVALID, "needs a stream and a request");
    CHECK_ERROR(weft_stream_wait(NULL, stream), WEFT_ERR_INVALID, "NULL request");
    CHECK_ERROR(weft_mem_free(comm, device), WEFT_ERR_INVALID, "did not return");
    CHECK_OK(
        weft_allreduce(comm, NULL, NULL, 0, WEFT_FLOAT32, WEFT_SUM, &WEFT_OPTS(.memory = own)));
    CHECK_OK(
        weft_allreduce(comm, device, device, 4, WEFT_INT32, WEFT_SUM, &WEFT_OPTS(.memory = own)));

    float *pinned = memset(test_gpu_alloc_pinned(sizeof host), 0, sizeof host);
    CHECK_OK(weft_allreduce(comm, pinned, host, 4, WEFT_FLOAT32, WEFT_SUM, NULL));
}

void bad_buffers_are_refused(void)
{
    run_on_gpus("a", refuse_buffers, "");
}

static void allocate(weft_comm_t *comm)
{
    const weft_opts_t *opts = &WEFT_OPTS(.memory = test_gpu_memory());
    uint8_t zeros[5000] = {0}, found[sizeof zeros];
    void *memory;
    weft_win_t *win;
    CHECK_OK(weft_mem_alloc(comm, sizeof zeros, opts, &memory));
    CHECK_EQUAL((uintptr_t)memory % 4096, 0);
    test_gpu_copy(found, memory, sizeof found);
    CHECK(!memcmp(found, zeros, sizeof zeros));
    CHECK_OK(weft_win_create(comm, (char *)memory + 8, 8, opts, &win));
    CHECK_ERROR(weft_mem_free(comm, memory), WEFT_ERR_INVALID, "a window lies");
    CHECK_OK(weft_win_destroy(win));
    CHECK_OK(weft_mem_free(comm, memory));
    CHECK_ERROR(weft_mem_free(comm, memory), WEFT_ERR_INVALID, "freed already");
    CHECK_ERROR(weft_mem_alloc(comm, (size_t)1 << 50, opts, &memory), WEFT_ERR_NO_MEMORY, "on GPU");

    /* The driver would wait for the stream, and the stream for this rank. */
    void *stream = test_stream_create(), *spare;
    CHECK_OK(weft_mem_alloc(comm, MIB, opts, &spare));
    CHECK_OK(weft_mem_alloc(comm, MIB, opts, &memory));
    if (test_rank() == 1)
        test_flag_wait(0, 1);
    CHECK_OK(weft_allreduce(comm, memory, memory, MIB, WEFT_UINT8, WEFT_SUM,
                            &WEFT_OPTS(.stream = stream)));
    CHECK_OK(weft_mem_free(comm, spare));
    test_flag_raise(0);
    test_stream_wait(stream);
    CHECK_OK(weft_comm_check(comm));
}

void allocations_are_device_memory(void)
{
    run_on_gpus("aa", allocate, "");
}

static void come_and_go(weft_comm_t *first)
{
    (void)first;
    test_gpu_counts_t before = test_gpu_counts();
    test_barrier();
    void *stream = test_stream_create(), *memory;
    weft_comm_t *comm;
    CHECK_OK(weft_comm_init(&WEFT_CONFIG(.ranks = 1, .root = ""), &comm));
    CHECK_OK(weft_mem_alloc(comm, MIB, &WEFT_OPTS(.memory = test_gpu_memory()), &memory));
    CHECK_OK(weft_allreduce(comm, memory, memory, MIB / 2, WEFT_BFLOAT16, WEFT_AVG,
                            &WEFT_OPTS(.stream = stream)));
    test_stream_wait(stream);
    CHECK_OK(weft_comm_destroy(comm));
    test_gpu_counts_t after = test_gpu_counts();
    CHECK_EQUAL(after.allocations, before.allocations);
    CHECK_EQUAL(after.pinned, before.pinned);
    CHECK_EQUAL(after.streams, before.streams);
    CHECK_EQUAL(after.events, before.events);
    CHECK_EQUAL(after.modules, before.modules);

    /* A communicator gives back its scratch while the job goes on. */
    CHECK_OK(weft_comm_split(first, 0, 0, &comm));
    void *buffer = gpu_filled(MIB, 1);
    CHECK_OK(weft_allreduce(comm, buffer, buffer, MIB, WEFT_UINT8, WEFT_SUM, NULL));
    CHECK(test_gpu_counts().allocations > before.allocations);
    CHECK_OK(weft_comm_destroy(comm));
    AWAIT_COUNTS(counts.allocations == before.allocations);
}

void nothing_is_left_in_the_driver(void)
{
    run_on_gpus("aa", come_and_go, "");
}

/* Rank 1 has to close a mapping while a kernel of the program runs, which ends only after calls. */
static void free_under_a_kernel(weft_comm_t *comm)
{
    void *stream = test_stream_create(), *buffer = gpu_filled(MIB, 1);
    weft_request_t *request;
    CHECK_OK(weft_broadcast(comm, buffer, MIB, WEFT_UINT8, 0, &WEFT_OPTS(.stream = stream)));
    test_stream_wait(stream);
    uint32_t *word = test_rank() == 1 ? stall(test_stream_create()) : NULL;
    test_barrier();
    if (word)
        AWAIT_COUNTS(counts.device_waits == 1);
    else
        test_gpu_free(buffer);
    CHECK_OK(weft_barrier(comm, NULL));

    /* The driver might wait for a stream that was held now, so the caller waits instead. */
    if (!word)
        test_sleep(0.05);
    CHECK_OK(weft_barrier(comm, &WEFT_OPTS(.request = &request, .timeout = 10, .stream = stream)));
    CHECK_OK(word ? weft_test(request) : weft_wait(request));
    test_stream_wait(stream);
    if (word) {
        let_go(word);
        AWAIT_COUNTS(counts.ipc_closes == 1);
    }
    test_barrier();
}

void busy_gpu_holds_up_no_call(void)
{
    run_on_gpus("aa", free_under_a_kernel, "WEFT_NET=shm");
}

/* Rank 1 cannot unmap while it holds a stream. */
static void free_what_is_mapped(weft_comm_t *comm)
{
    void *memory, *stream = test_stream_create();
    CHECK_OK(weft_mem_alloc(comm, MIB, &WEFT_OPTS(.memory = test_gpu_memory()), &memory));
    if (test_rank() == 1) {
        CHECK_OK(weft_recv(comm, memory, MIB, 0, 0, NULL, NULL));
        CHECK_OK(weft_recv(comm, NULL, 0, 0, 1, NULL, &WEFT_OPTS(.stream = stream)));
        test_barrier();
        test_stream_wait(stream);
    } else {
        CHECK_OK(weft_send(comm, memory, MIB, 1, 0, NULL));
        test_barrier();
        CHECK_OK(weft_mem_free(comm, memory));
        CHECK_EQUAL(test_gpu_counts().allocations, 1);
        CHECK_OK(weft_send(comm, NULL, 0, 1, 1, NULL));
        AWAIT_COUNTS(counts.allocations == 0);
        CHECK_EQUAL(test_gpu_counts().early_releases, 0);
    }
    test_barrier();
}

/* Peers map weft_mem_alloc's memory, the scratch of collectives, and the slots for mappings. */
static void leave_while_mapped(weft_comm_t *first)
{
    (void)first;
    weft_comm_t *comm;
    void *memory;
    CHECK_OK(weft_comm_init(NULL, &comm));
    CHECK_OK(weft_mem_alloc(comm, MIB, &WEFT_OPTS(.memory = test_gpu_memory()), &memory));
    CHECK_OK(weft_allreduce(comm, memory, memory, MIB, WEFT_UINT8, WEFT_SUM, NULL));
    CHECK_OK(weft_broadcast(comm, test_gpu_map(1), MIB, WEFT_UINT8, 0, NULL));
    CHECK(test_gpu_counts().ipc_opens > 0);
    if (test_rank() == 2)
        test_flag_wait(0, 2);
    double began = test_now();
    CHECK_OK(weft_comm_destroy(comm));
    bool gave_up = test_now() - began > 0.9; /* as it may, if the machine starves a peer */
    test_flag_raise(0);
    test_gpu_counts_t counts = test_gpu_counts();
    CHECK_EQUAL(counts.allocations, 0);
    CHECK(gave_up || counts.early_releases == 0);
    test_barrier();
}

void mapped_memory_outlasts_its_mappings(void)
{
    run_on_gpus("aa", free_what_is_mapped, "WEFT_NET=shm");
    run_on_gpus("aaa", leave_while_mapped, "WEFT_NET=shm");
}

/* Gives rank 0 memory that rank 1 has mapped. */
static void *mapped_by_peer(weft_comm_t *comm)
{
    void *memory;
    CHECK_OK(weft_mem_alloc(comm, MIB, &WEFT_OPTS(.memory = test_gpu_memory()), &memory));
    CHECK_OK(test_rank() ? weft_recv(comm, memory, MIB, 0, 0, NULL, NULL)
                         : weft_send(comm, memory, MIB, 1, 0, NULL));
    CHECK_EQUAL(test_gpu_counts().ipc_opens, test_rank());
    return memory;
}

/* Rank 1 would rather close nothing during a collective, which here waits for rank 0. */
static void run_out_while_peer_waits(weft_comm_t *comm)
{
    void *memory = mapped_by_peer(comm);
    weft_request_t *request = NULL;
    if (test_rank() == 1)
        CHECK_OK(weft_barrier(comm, &WEFT_OPTS(.request = &request)));
    test_barrier();
    if (test_rank() == 0) {
        CHECK_OK(weft_mem_free(comm, memory));
        CHECK_STATUS(
            weft_mem_alloc(comm, (size_t)1 << 50, &WEFT_OPTS(.memory = test_gpu_memory()), &memory),
            WEFT_ERR_NO_MEMORY);
        AWAIT_COUNTS(counts.allocations == 0);
        CHECK_EQUAL(test_gpu_counts().early_releases, 0);
    }
    CHECK_OK(test_rank() ? weft_wait(request) : weft_barrier(comm, NULL));
}

/* Rank 1 holds a stream, and so dies without having answered. */
static void lose_the_peer(weft_comm_t *comm)
{
    void *memory = mapped_by_peer(comm);
    if (test_rank() == 1)
        CHECK_OK(weft_recv(comm, NULL, 0, 0, 1, NULL, &WEFT_OPTS(.stream = test_stream_create())));
    test_barrier();
    if (test_rank() == 1)
        test_flag_wait(0, 1);
    CHECK_OK(weft_mem_free(comm, memory));
    test_signal(1, SIGKILL);
    AWAIT_COUNTS(counts.allocations == 0);
    CHECK_STATUS(weft_barrier(comm, NULL), WEFT_ERR_PEER);
}

void peers_keep_no_memory_for_good(void)
{
    run_on_gpus("aa", run_out_while_peer_waits, "WEFT_NET=shm");
    run_on_gpus("aa", lose_the_peer, "WEFT_NET=shm");
}

/* Each buffer takes the address of the last, which tells rank 1 that this is gone. */
static void outrun_the_closing(weft_comm_t *comm)
{
    void *stream = test_stream_create();
    if (test_rank() == 1)
        CHECK_OK(weft_recv(comm, NULL, 0, 1, 1, NULL, &WEFT_OPTS(.stream = stream)));
    void *target = test_gpu_alloc(MIB);
    for (uint64_t round = 0; round < 5; round++) {
        if (test_rank() == 0) {
            void *buffer = test_gpu_alloc(600 * MIB);
            gpu_fill(buffer, MIB, round);
            CHECK_OK(weft_send(comm, buffer, MIB, 1, 0, NULL));
            test_gpu_free(buffer);
            continue;
        }
        if (round == 4) {
            CHECK_OK(weft_send(comm, NULL, 0, 1, 1, NULL));
            AWAIT_COUNTS(counts.ipc_closes == 2);
        }
        CHECK_OK(weft_recv(comm, target, MIB, 0, 0, NULL, NULL));
        CHECK_GPU_FILLED(target, MIB, round);
        CHECK_EQUAL(test_gpu_counts().ipc_opens, 1 + (round > 0) + (round == 4));
    }
}

/* One mapping is past the bound by itself, but nothing keeps it from being closed. */
static void replace_a_huge_buffer(weft_comm_t *comm)
{
    for (uint64_t round = 1; round <= 2; round++) {
        void *buffer = test_gpu_alloc(test_rank() ? MIB : 1100 * MIB);
        CHECK_OK(test_rank() ? weft_recv(comm, buffer, MIB, 0, 0, NULL, NULL)
                             : weft_send(comm, buffer, MIB, 1, 0, NULL));
        CHECK_EQUAL(test_gpu_counts().ipc_opens, test_rank() ? round : 0);
        test_gpu_free(buffer);
    }
}

void stale_mappings_are_bounded(void)
{
    test_run_t *run = run_on_gpus("aa", outrun_the_closing, "WEFT_NET=shm");
    CHECK_CONTAINS(test_job_stderr(run, 1), "let the GPU catch up");
    run_on_gpus("aa", replace_a_huge_buffer, "WEFT_NET=shm");
}

/* The driver would wait for the stream that the first job holds, and that for the later send. */
static void free_in_another_job(weft_comm_t *first)
{
    const weft_opts_t *opts = &WEFT_OPTS(.memory = test_gpu_memory());
    void *stream = test_stream_create(), *memory;
    weft_comm_t *second;
    uint64_t before = test_gpu_counts().allocations;
    CHECK_OK(weft_comm_init(&WEFT_CONFIG(.ranks = 1, .root = ""), &second));
    CHECK_OK(weft_mem_alloc(second, MIB, opts, &memory));
    CHECK_OK(weft_recv(first, NULL, 0, 0, 0, NULL, &WEFT_OPTS(.timeout = 10, .stream = stream)));
    CHECK_OK(weft_mem_free(second, memory));
    CHECK_ERROR(weft_mem_alloc(second, (size_t)1 << 50, opts, &memory), WEFT_ERR_NO_MEMORY,
                "only once no stream or kernel waits for weft");
    CHECK_EQUAL(test_gpu_counts().allocations, before + 1);
    CHECK_OK(weft_send(first, NULL, 0, 0, 0, NULL));
    test_stream_wait(stream);
    CHECK_OK(weft_comm_check(first));
    AWAIT_COUNTS(counts.allocations == before);
    CHECK_OK(weft_comm_destroy(second));
}

/* So would loading the kernels again. They then outlive the job that loaded them. */
static void load_in_another_job(weft_comm_t *last)
{
    const weft_opts_t *opts = &WEFT_OPTS(.timeout = 10, .stream = test_stream_create());
    weft_comm_t *loader;
    CHECK_OK(weft_comm_init(&WEFT_CONFIG(.ranks = 1, .root = ""), &loader));
    CHECK_OK(weft_recv(loader, NULL, 0, 0, 0, NULL, opts));
    CHECK_OK(weft_barrier(last, &WEFT_OPTS(.stream = test_stream_create())));
    CHECK_OK(weft_send(loader, NULL, 0, 0, 0, NULL));
    CHECK_OK(weft_comm_destroy(loader));
    CHECK_EQUAL(test_gpu_counts().modules, 1);
    test_mirror_t on_device = {test_gpu_alloc, test_gpu_free, test_gpu_copy};
    CHECK_CALL(last, &(test_call_t){WEFT_COLL_ALLREDUCE, 100, WEFT_FLOAT32, .mirror = &on_device});
}

void jobs_of_a_process_mind_each_other(void)
{
    run_on_gpus("a", free_in_another_job, "");
    run_on_gpus("aa", load_in_another_job, "");
}
