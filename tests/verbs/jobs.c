/* Detection, the cost of a message, and registration, on one NIC. */
#include "cases.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ONE_NIC "WEFT_IB_HCA=rxe0 "
#define TRIPS 100
#define FIXED_COST 4 /* the first and last ping, and a barrier */

static void check_both_nets(weft_comm_t *comm)
{
    CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLTOALL, 5000, WEFT_INT32});
    for (int peer = 0; peer < test_ranks(); peer++)
        CHECK(peer == test_rank() ||
              !strcmp(weft_comm_net(comm, peer), peer / 2 == test_rank() / 2 ? "shm" : "ib"));
}

void shm_within_hosts_and_ib_between(void)
{
    fabric_require();
    test_run_t *run = test_job_run(&(test_job_t){4, check_both_nets, .hosts = "aabb"});
    CHECK_EQUAL(count_warnings(run, 0), 0);
}

typedef struct counts {
    uint64_t work_requests, doorbells, registrations, bytes_copied;
} counts_t;

static uint64_t number_before(const char *log, const char *words)
{
    const char *at = strstr(log, words);
    CHECK_THAT(at, "the log has no \"%s\"", words);
    while (at[-1] != ' ')
        at--;
    return strtoull(at, NULL, 10);
}

static counts_t count(void (*body)(weft_comm_t *))
{
    const char *log = test_job_stderr(run_pair(body, ONE_NIC "WEFT_LOG=info"), 0);
    return (counts_t){number_before(log, " work requests"), number_before(log, " doorbells"),
                      number_before(log, " registrations"), number_before(log, " bytes\n")};
}

static void bounce(weft_comm_t *comm, void *buffer, size_t bytes, int trips)
{
    for (int turn = 0; turn < 2 * trips; turn++) {
        if (turn % 2 == test_rank()) {
            test_fill(buffer, bytes, (uint64_t)turn);
            CHECK_OK(weft_send(comm, buffer, bytes, 1 - test_rank(), 0, NULL));
        } else {
            CHECK_OK(weft_recv(comm, buffer, bytes, 1 - test_rank(), 0, NULL, NULL));
            CHECK_FILLED(buffer, bytes, (uint64_t)turn);
        }
    }
}

static void bounce_small(weft_comm_t *comm)
{
    char buffer[4096];
    bounce(comm, buffer, 8, TRIPS / 2);
    bounce(comm, buffer, sizeof buffer, TRIPS / 2);
}

void small_sends_take_one_work_request(void)
{
    fabric_require();
    counts_t counts = count(bounce_small);
    CHECK_THAT(counts.work_requests >= TRIPS && counts.work_requests <= TRIPS + FIXED_COST,
               "%" PRIu64 " work requests", counts.work_requests);
    CHECK(counts.doorbells <= counts.work_requests);
    CHECK_EQUAL(counts.registrations, 0);
}

static void bounce_large(weft_comm_t *comm)
{
    void *own = test_malloc(256 * KIB), *wefts = NULL;
    CHECK_OK(weft_mem_alloc(comm, 16 * KIB, NULL, &wefts));
    bounce(comm, own, 256 * KIB, 2);
    bounce(comm, wefts, 16 * KIB, 10);
    free(own);
}

void large_sends_copy_nothing(void)
{
    fabric_require();
    counts_t counts = count(bounce_large);
    CHECK_EQUAL(counts.bytes_copied, 0);
    CHECK_EQUAL(counts.registrations, 2 * 2 + 1);
}

/* A stale registration would move the bytes of pages that are no longer at the address. */
static void reuse_addresses(weft_comm_t *comm)
{
    const size_t bytes = 256 * KIB;
    void *own = NULL, *first = NULL;
    for (int round = 0; round < 3; round++) {
        own = mmap(own, bytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | (own ? MAP_FIXED : 0), -1, 0);
        CHECK(own != MAP_FAILED);
        bounce(comm, own, bytes - (size_t)round, 1);

        void *wefts = NULL;
        CHECK_OK(weft_mem_alloc(comm, bytes, NULL, &wefts));
        first = first ? first : wefts;
        CHECK(wefts == first);
        bounce(comm, wefts, bytes - (size_t)round, 1);
        CHECK_OK(weft_mem_free(comm, wefts));
    }
}

void reused_addresses_get_new_registrations(void)
{
    fabric_require();
    run_pair(reuse_addresses, ONE_NIC "WEFT_NET=ib");
}

/* Root keeps its identity, but loses the capability to pass the limit. */
static void limit_locked_memory(size_t bytes)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {{0}};
    CHECK(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){bytes, bytes}));
    CHECK(!syscall(SYS_capset, &header, none));
}

static void use_sockets(weft_comm_t *comm)
{
    check_net(comm, "socket");
}

static void init_fails_with_the_limit(void)
{
    weft_comm_t *comm = NULL;
    CHECK_ERROR(weft_comm_init(NULL, &comm), WEFT_ERR_PLUGIN, "limit on locked memory is 64 KiB",
                "needs 2836 KiB", "ulimit -l");
}

void locked_memory_limit_is_explained(void)
{
    fabric_require();
    limit_locked_memory(64 * KIB);
    test_job_run(
        &(test_job_t){1, .main = init_fails_with_the_limit, .settings = ONE_NIC "WEFT_NET=ib"});
    test_run_t *run = run_pair(use_sockets, ONE_NIC);
    CHECK_EQUAL(count_warnings(run, 0), 1);
    CHECK_CONTAINS(test_job_stderr(run, 0), "ulimit -l");
}

static void limit_rank_0(void)
{
    if (test_rank() == 0)
        limit_locked_memory(3 * MIB);
}

static void bounce_past_the_limit(weft_comm_t *comm)
{
    void *buffer = test_malloc(MIB);
    bounce(comm, buffer, MIB, 1);
    free(buffer);
}

void large_messages_survive_a_low_limit(void)
{
    fabric_require();
    test_run_t *run = test_job_run(&(test_job_t){
        2, bounce_past_the_limit, .before_init = limit_rank_0, .settings = ONE_NIC "WEFT_NET=ib"});
    CHECK_EQUAL(count_warnings(run, 0), 1);
    CHECK_CONTAINS(test_job_stderr(run, 0), "is 3072 KiB, and this needs 1024 KiB more");
}

void unusable_ports_warn_once(void)
{
    fabric_require();
    test_run_t *run = run_pair(use_sockets, ONE_NIC "NCCL_IB_GID_INDEX=9");
    CHECK_EQUAL(count_warnings(run, 0), 1);
    CHECK_CONTAINS(test_job_stderr(run, 0),
                   "no GID at index 9; correct or unset NCCL_IB_GID_INDEX");

    fabric_set_link("a1", false);
    run = run_pair(use_sockets, "WEFT_IB_HCA=rxe_a1");
    CHECK_EQUAL(count_warnings(run, 0), 1);
    CHECK_CONTAINS(test_job_stderr(run, 0), "rxe_a1:1 is not active but down; check its cable");
}
