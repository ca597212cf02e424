/* Once warm, small messages and a small all-reduce allocate nothing, and on shm make no system
 * call.
 *
 * The ranks move in lockstep outside weft, so that no call has to wait, however the two are
 * scheduled. The control thread may still contend for the lock now and then. A cost on the path
 * itself would show in every round, so one clean round is the proof. */
#include "harness.h"

#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALLS_PER_ROUND = 300,
    MAX_ROUNDS = 20
};

static _Thread_local bool in_weft;
static atomic_bool watching;
static atomic_int allocations, system_calls, last_system_call, listener = -1;

#if !TEST_SANITIZED
/* glibc's own names for its allocator. */
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *old, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

static void *counted(void *memory)
{
    allocations += in_weft;
    return memory;
}

WEFT_API void *malloc(size_t size)
{
    return counted(__libc_malloc(size));
}

WEFT_API void *calloc(size_t nmemb, size_t size)
{
    return counted(__libc_calloc(nmemb, size));
}

WEFT_API void *realloc(void *ptr, size_t size)
{
    return counted(__libc_realloc(ptr, size));
}

WEFT_API void *aligned_alloc(size_t alignment, size_t size)
{
    return counted(__libc_memalign(alignment, size));
}

WEFT_API int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = aligned_alloc(alignment, size);
    return *memptr == NULL;
}
#endif

static void watch(bool on)
{
    in_weft = on;
    watching = on;
}

/* Hears of each system call of the main thread, and lets it go ahead. */
static void *count_system_calls(void *unused)
{
    struct seccomp_notif *call = NULL;
    struct seccomp_notif_resp *verdict = NULL;
    CHECK(seccomp_notify_alloc(&call, &verdict) == 0);
    while (listener < 0)
        sched_yield();
    for (;;) {
        memset(call, 0, sizeof(*call));
        if (seccomp_notify_receive(listener, call) != 0)
            continue;
        if (watching) {
            system_calls++;
            last_system_call = call->data.nr;
        }
        *verdict =
            (struct seccomp_notif_resp){.id = call->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        seccomp_notify_respond(listener, verdict);
    }
    return unused;
}

static void start_counting_system_calls(void)
{
    pthread_t thread;
    if (seccomp_api_get() < 6)
        test_skip("this kernel's seccomp cannot report system calls and let them go ahead");
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_NOTIFY);
    CHECK(filter);
    CHECK(pthread_create(&thread, NULL, count_system_calls, NULL) == 0);
    if (seccomp_load(filter) != 0)
        test_skip("cannot install a seccomp listener");
    listener = seccomp_notify_fd(filter);

    watch(true);
    test_now();
    if (system_calls > 0)
        test_skip("reading the clock is a system call on this machine");
    sched_yield();
    watch(false);
    CHECK_EQUAL(system_calls, 1);
}

/* Whether `mine` is true on both ranks. Flag 0 counts arrivals, and 1 and 2 in turn count doubts.
 */
static bool agree(bool mine)
{
    static int meetings, doubts_seen[2];
    int turn = meetings++ % 2;
    if (!mine)
        test_flag_raise(1 + turn);
    test_flag_raise(0);
    while (test_flag_count(0) < 2 * meetings)
        sched_yield();
    int doubts = test_flag_count(1 + turn) - doubts_seen[turn];
    doubts_seen[turn] += doubts;
    return doubts == 0;
}

static void finish_in_lockstep(weft_request_t *request)
{
    weft_status_t status = WEFT_PENDING;
    while (!agree(status == WEFT_OK)) {
        watch(true);
        if (status == WEFT_PENDING)
            status = weft_test(request);
        watch(false);
        CHECK(status >= 0);
    }
}

/* With the receive posted after the message has come, and before it. */
static void exchange(weft_comm_t *comm, int number)
{
    static const size_t sizes[] = {8, 32, 1000};
    size_t bytes = sizes[number % 3];
    char out[1000], in[1000];
    weft_request_t *request = NULL;
    int peer = !test_rank();
    test_fill(out, bytes, (uint64_t)number);

    watch(true);
    CHECK_OK(weft_send(comm, out, bytes, peer, 0, NULL));
    watch(false);
    agree(true);
    watch(true);
    CHECK_OK(weft_recv(comm, in, bytes, peer, 0, NULL, NULL));
    CHECK_OK(weft_recv(comm, out, bytes, peer, 1, NULL, &WEFT_OPTS(.request = &request)));
    CHECK_OK(weft_send(comm, in, bytes, peer, 1, NULL));
    watch(false);
    finish_in_lockstep(request);
    CHECK_FILLED(out, bytes, (uint64_t)number);
}

static void allreduce(weft_comm_t *comm, int number)
{
    float values[2] = {(float)number, (float)test_rank()};
    weft_request_t *request = NULL;
    watch(true);
    CHECK_OK(weft_allreduce(comm, values, values, 2, WEFT_FLOAT32, WEFT_SUM,
                            &WEFT_OPTS(.request = &request)));
    watch(false);
    finish_in_lockstep(request);
    CHECK(values[0] == 2 * (float)number && values[1] == 1);
}

static void require_a_clean_round(weft_comm_t *comm)
{
    if (TEST_SANITIZED)
        test_skip("a sanitizer has its own allocator and system calls");
    /* The first use allocates, which also shows that the count works. */
    int value = 0;
    weft_request_t *request = NULL;
    watch(true);
    CHECK_OK(weft_recv(comm, &value, 0, !test_rank(), 2, NULL, &WEFT_OPTS(.request = &request)));
    CHECK_OK(weft_send(comm, &value, 0, !test_rank(), 2, NULL));
    CHECK_OK(weft_wait(request));

    watch(false);
    CHECK(allocations > 0);

    for (int round = 0; round < MAX_ROUNDS; round++) {
        allocations = system_calls = 0;
        for (int i = 0; i < CALLS_PER_ROUND; i++) {
            exchange(comm, i);
            allreduce(comm, i);
        }
        if (agree(allocations == 0 && system_calls == 0))
            return;
    }
    CHECK_THAT(allocations == 0, "%d allocations in the last round", allocations);
    CHECK_THAT(system_calls == 0, "%d system calls in the last round, the last being number %d",
               system_calls, last_system_call);
}

static void count_both(weft_comm_t *comm)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof(cores), &cores) == 0 && CPU_COUNT(&cores) < 2)
        test_skip("ranks that share a core yield it on purpose");
    if (!TEST_SANITIZED)
        start_counting_system_calls();
    require_a_clean_round(comm);
}

static const test_case_t cases[] = {
    {"shm_makes_no_allocation_or_system_call", .job = {2, count_both, .settings = "WEFT_NET=shm"}},
    {"nor_do_plans_over_shm", .job = {2, count_both, .settings = "WEFT_NET=shm WEFT_COLL=p2p"}},
    {"socket_makes_no_allocation",
     .job = {2, require_a_clean_round, .settings = "WEFT_NET=socket"}},
};

TEST_MAIN(cases)
