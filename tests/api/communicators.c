/* Making, splitting and destroying communicators. */
#include "cases.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static void run_each_collective(weft_comm_t *comm)
{
    uint64_t state = 1;
    for (weft_collective_t collective = 0; collective < TEST_COLLECTIVES; collective++) {
        test_call_t call = test_call_random(&state, weft_comm_size(comm), 50000);
        call.collective = collective;
        CHECK_CALL(comm, &call);
    }
}

void job_of_one_rank(void)
{
    weft_comm_t *comm = test_init(), *sub = NULL, *survivors = NULL;
    CHECK(weft_comm_rank(comm) == 0 && weft_comm_size(comm) == 1);
    CHECK(!strcmp(weft_comm_net(comm, 0), "self"));
    run_each_collective(comm);
    weft_stats_t stats = {.size = sizeof stats};
    CHECK_OK(weft_comm_stats(comm, &stats));
    CHECK(!stats.endpoints && !stats.control_links && !stats.store_requests);

    CHECK_OK(weft_comm_split(comm, 5, 0, &sub));
    CHECK_STATUS(weft_recv(sub, NULL, 0, 0, 0, NULL, &WEFT_OPTS(.timeout = 0.01)),
                 WEFT_ERR_TIMEOUT);
    CHECK_OK(weft_comm_shrink(sub, NULL, &survivors));
    run_each_collective(survivors);
    CHECK_OK(weft_comm_abort(comm));
    CHECK_STATUS(weft_barrier(comm, NULL), WEFT_ERR_ABORTED);
    weft_comm_destroy(comm);
    weft_comm_destroy(sub);
    CHECK_OK(weft_comm_destroy(survivors));
}

void config_beats_the_environment(void)
{
    weft_comm_t *comm = NULL;
    char setting[] = "WEFT_NET=socket";
    int rank = 2 - test_rank();
    CHECK_OK(weft_comm_init(
        &WEFT_CONFIG(.rank = rank, .ranks = 3, .settings = (const char *[]){setting, NULL}),
        &comm));
    explicit_bzero(setting, sizeof setting);
    CHECK_EQUAL(weft_comm_rank(comm), rank);
    run_each_collective(comm);
    CHECK(!strcmp(weft_comm_net(comm, (rank + 1) % 3), "socket"));
    CHECK_OK(weft_comm_destroy(comm));
}

/* `members` lists job ranks in their new order, as digits. */
static void check_members(weft_comm_t *comm, const char *members)
{
    char gathered[8] = "", own = (char)('0' + test_rank());
    CHECK_EQUAL(weft_comm_size(comm), strlen(members));
    CHECK_EQUAL(members[weft_comm_rank(comm)], own);
    for (int peer = 0; members[peer]; peer++)
        CHECK_EQUAL(weft_comm_job_rank(comm, peer), members[peer] - '0');
    CHECK_OK(weft_allgather(comm, &own, gathered, 1, WEFT_INT8, NULL));
    CHECK_THAT(!strcmp(gathered, members), "gathered %s, not %s", gathered, members);
    run_each_collective(comm);
}

void split_orders_by_key_then_rank(weft_comm_t *comm)
{
    static const int colors[] = {INT_MAX, 0, INT_MAX, 0, INT_MAX, INT_MAX, 9};
    static const int keys[] = {INT_MAX, 3, -1, 2, INT_MIN, -1, 0};
    int color = colors[test_rank()];
    const char *members = color == INT_MAX ? "4250" : color == 0 ? "31" : "6";
    weft_comm_t *sub = NULL, *again = NULL;
    CHECK_OK(weft_comm_split(comm, color, keys[test_rank()], &sub));
    check_members(sub, members);
    CHECK_OK(weft_comm_split(sub, 0, 0, &again));
    CHECK_OK(weft_comm_destroy(sub));
    check_members(again, members);
    CHECK_OK(weft_comm_destroy(again));
    check_members(comm, "0123456");
}

void split_without_color(weft_comm_t *comm)
{
    weft_comm_t *sub = comm;
    CHECK_OK(weft_comm_split(comm, WEFT_NO_COLOR, 0, &sub));
    CHECK(!sub);
    sub = comm;
    CHECK_OK(weft_comm_split(comm, test_rank() % 2 ? 4 : WEFT_NO_COLOR, 0, &sub));
    if (test_rank() % 2)
        check_members(sub, "13");
    else
        CHECK(!sub);
    CHECK_OK(weft_comm_destroy(sub));
    CHECK_OK(weft_comm_split(comm, 0, 0, &sub));
    check_members(sub, "0123");
    CHECK_OK(weft_comm_destroy(sub));
}

static void abort_from_rank_1(weft_comm_t *comm)
{
    test_barrier();
    if (test_rank() == 1)
        CHECK_OK(weft_comm_abort(comm));
    CHECK_ERROR(weft_barrier(comm, NULL), WEFT_ERR_ABORTED, "rank 1");
}

void split_fails_apart(weft_comm_t *comm)
{
    weft_comm_t *first = NULL, *second = NULL, *third = NULL;
    CHECK_OK(weft_comm_split(comm, 0, 0, &first));
    CHECK_OK(weft_comm_split(comm, 0, 0, &second));
    abort_from_rank_1(first);
    check_members(comm, "012");
    abort_from_rank_1(comm);
    check_members(second, "012");
    CHECK_STATUS(weft_comm_split(comm, 0, 0, &third), WEFT_ERR_ABORTED);
    CHECK(!third);
    weft_comm_destroy(first);
    CHECK_OK(weft_comm_destroy(second));
}

void requests_outlive_destroy(void)
{
    weft_comm_t *comm = test_init();
    weft_request_t *sent, *arrived, *cancelled, *polled, *reduced;
    int peer = 1 - test_rank(), own = test_rank() + 1, got = 0, sum = 0, never = 7;
    size_t received = 0;
    CHECK_OK(
        weft_recv(comm, &got, sizeof got, peer, 0, &received, &WEFT_OPTS(.request = &arrived)));
    CHECK_OK(weft_send(comm, &own, sizeof own, peer, 0, &WEFT_OPTS(.request = &sent)));
    CHECK_OK(weft_send(comm, NULL, 0, peer, 1, NULL));
    CHECK_OK(weft_recv(comm, NULL, 0, peer, 1, NULL, NULL));
    CHECK_OK(weft_recv(comm, &never, sizeof never, test_rank(), 2, NULL,
                       &WEFT_OPTS(.request = &cancelled)));
    CHECK_OK(weft_recv(comm, NULL, 0, WEFT_ANY_RANK, 3, NULL, &WEFT_OPTS(.request = &polled)));
    CHECK_OK(
        weft_allreduce(comm, &own, &sum, 1, WEFT_INT32, WEFT_SUM, &WEFT_OPTS(.request = &reduced)));
    CHECK_OK(weft_comm_destroy(comm));

    CHECK_OK(weft_wait(sent));
    CHECK_OK(weft_test(arrived));
    CHECK_OK(weft_wait(reduced));
    CHECK_ERROR(weft_wait(cancelled), WEFT_ERR_ABORTED, "destroy");
    CHECK(weft_test(polled) < WEFT_OK);
    CHECK(got == peer + 1 && received == sizeof got && sum == 3 && never == 7);
}

static void *abort_soon(void *comm)
{
    usleep(50000);
    CHECK_OK(weft_comm_abort(comm));
    return NULL;
}

void abort_ends_a_destroy(void)
{
    static char never_received[16 << 20];
    weft_comm_t *comm = test_init();
    if (test_rank() == 1) {
        CHECK_STATUS(weft_recv(comm, NULL, 0, 0, 1, NULL, NULL), WEFT_ERR_ABORTED);
        weft_comm_destroy(comm);
        return;
    }
    weft_request_t *sent;
    pthread_t aborter;
    CHECK_OK(
        weft_send(comm, never_received, sizeof never_received, 1, 0, &WEFT_OPTS(.request = &sent)));
    CHECK(!pthread_create(&aborter, NULL, abort_soon, comm));
    weft_comm_destroy(comm);
    CHECK(!pthread_join(aborter, NULL));
    CHECK_OK(weft_comm_abort(comm));
    CHECK_STATUS(weft_wait(sent), WEFT_ERR_ABORTED);
}

void progress_ends_with_any_call(weft_comm_t *comm)
{
    int peer = 1 - test_rank(), values[2];
    uint64_t ended = 0;
    weft_request_t *requests[2] = {NULL, NULL};
    CHECK_ERROR(weft_comm_progress(NULL, &ended, 0), WEFT_ERR_INVALID, "NULL communicator");
    CHECK_ERROR(weft_comm_progress(comm, NULL, 0), WEFT_ERR_INVALID, "NULL");
    CHECK_ERROR(weft_comm_progress(comm, &ended, -1), WEFT_ERR_INVALID, "-1 seconds");
    for (int tag = 0; tag < 2; tag++)
        CHECK_OK(weft_recv(comm, &values[tag], sizeof(int), peer, tag, NULL,
                           &WEFT_OPTS(.request = &requests[tag])));
    CHECK_STATUS(weft_comm_progress(comm, &ended, 0), WEFT_PENDING);
    double start = test_now();
    CHECK_STATUS(weft_comm_progress(comm, &ended, 0.1), WEFT_PENDING);
    CHECK(test_now() - start >= 0.08);

    for (int tag = 1; tag >= 0; tag--) {
        test_barrier();
        uint64_t before = ended;
        CHECK_OK(weft_send(comm, &tag, sizeof(int), peer, tag, NULL));
        while (ended < before + 2)
            CHECK_OK(weft_comm_progress(comm, &ended, 30));
        CHECK_EQUAL(ended, before + 2);
        CHECK_OK(weft_test(requests[tag]));
        CHECK_EQUAL(values[tag], tag);
    }
}
