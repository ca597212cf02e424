/* Runs the executors of several ranks in one process, to do what a real job cannot: deliver in any
 * order and in small pieces, count allocations, and make them fail. */
#include <stdlib.h>
#include <string.h>

#include "executor.h"
#include "layouts.h"
#include "p2p.h"

#define RANKS 5
#define MOST_COUNT 3000
#define PIECE 128

typedef struct posted {
    weft_coll_message_t *message;
    int rank;
    bool sending;
} posted_t;

static struct {
    test_group_t placed;
    weft_group_t groups[RANKS];
    void *executors[RANKS];
    posted_t posted[2 * RANKS * RANKS * PLAN_LANES]; /* oldest first */
    size_t posted_count;
    uint64_t random;
    long allocations, failing_allocation;
    int mismatches;
    int64_t in[RANKS][MOST_COUNT], out[RANKS][MOST_COUNT];
} job;

void *__real_calloc(size_t count, size_t bytes);
void *__wrap_calloc(size_t count, size_t bytes);
void *__real_reallocarray(void *old, size_t count, size_t bytes);
void *__wrap_reallocarray(void *old, size_t count, size_t bytes);

void *__wrap_calloc(size_t count, size_t bytes)
{
    return ++job.allocations == job.failing_allocation ? NULL : __real_calloc(count, bytes);
}

void *__wrap_reallocarray(void *old, size_t count, size_t bytes)
{
    return ++job.allocations == job.failing_allocation ? NULL
                                                       : __real_reallocarray(old, count, bytes);
}

/* ---- The host ---- */

static void post_send(const weft_group_t *group, weft_coll_message_t *message)
{
    job.posted[job.posted_count++] = (posted_t){message, group->rank, true};
}

static void post_recv(const weft_group_t *group, weft_coll_message_t *message)
{
    job.posted[job.posted_count++] = (posted_t){message, group->rank, false};
}

static void note_mismatch(const weft_group_t *group, int peer, size_t sent, size_t expected)
{
    assert_int_equal(group->rank, 1);
    assert_int_equal(peer, 3);
    assert_int_equal(sent, 0);
    assert_int_equal(expected, 500 * sizeof(int64_t));
    job.mismatches++;
}

static weft_status_t give_status(weft_status_t status, const char *format, ...)
{
    (void)format;
    return status;
}

static const weft_coll_host_t coll_host = {sizeof coll_host, post_send, post_recv, NULL,
                                           note_mismatch};
static const weft_host_t host = {sizeof host, .fail = give_status, .coll = &coll_host};

static posted_t *oldest(int rank, int peer, uint16_t tag, bool sending)
{
    for (posted_t *at = job.posted; at < job.posted + job.posted_count; at++)
        if (at->rank == rank && at->message->peer == peer && at->message->tag == tag &&
            at->sending == sending)
            return at;
    return NULL;
}

static void finish(posted_t *posted)
{
    posted->message->done = true;
    memmove(posted, posted + 1,
            (size_t)(job.posted + --job.posted_count - posted) * sizeof *posted);
}

static void transfer(const weft_coll_message_t *from, weft_coll_message_t *to, bool landing)
{
    assert_int_equal(from->bytes, to->bytes);
    if (to->bytes > 0 && (landing || !to->consume))
        memcpy(to->buffer, from->buffer, to->bytes);
    const char *data = landing ? to->buffer : from->buffer;
    for (size_t at = 0; to->consume && at < to->bytes; at += PIECE)
        to->consume(to, at, data + at, plan_min(PIECE, to->bytes - at));
}

/* Returns false if no send has a receive. */
static bool deliver_one(void)
{
    job.random = scramble(job.random);
    for (size_t i = 0; i < job.posted_count; i++) {
        posted_t any = job.posted[(job.random % job.posted_count + i) % job.posted_count];
        posted_t *send = oldest(any.rank, any.message->peer, any.message->tag, true);
        posted_t *recv = oldest(any.message->peer, any.rank, any.message->tag, false);
        if (!send || !recv)
            continue;
        transfer(send->message, recv->message, job.random >> 63);
        finish(send > recv ? send : recv);
        finish(send > recv ? recv : send);
        return true;
    }
    return false;
}

/* Returns the first failure, or WEFT_PENDING if all ranks that are left would sleep. */
static weft_status_t run(const weft_coll_call_t calls[RANKS], int algorithm, size_t chunk_bytes)
{
    weft_status_t statuses[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        statuses[rank] = executor_start(
            job.executors[rank], &calls[rank],
            &(weft_coll_choice_t){.algorithm = algorithm, .chunk_bytes = chunk_bytes});
    weft_status_t outcome;
    bool moved;
    do {
        outcome = WEFT_OK;
        moved = deliver_one();
        for (int rank = 0; rank < RANKS; rank++) {
            if (statuses[rank] == WEFT_PENDING && executor_arm(job.executors[rank]) == WEFT_PENDING)
                statuses[rank] = executor_progress(job.executors[rank], &moved);
            if (statuses[rank] < 0)
                return statuses[rank];
            if (statuses[rank] == WEFT_PENDING)
                outcome = WEFT_PENDING;
        }
    } while (moved);
    return outcome;
}

static int stop(void **state)
{
    (void)state;
    for (int rank = 0; rank < RANKS; rank++)
        if (job.executors[rank])
            executor_destroy(job.executors[rank]);
    memset(&job, 0, sizeof job);
    return 0;
}

static int begin(void **state)
{
    (void)state;
    group_place(&job.placed, RANKS, 1, IN_BLOCKS);
    for (int rank = 0; rank < RANKS; rank++) {
        weft_group_t *group = &job.groups[rank];
        *group = job.placed.group;
        group->rank = rank;
        weft_status_t status = executor_create(&host, group, p2p_algorithms,
                                               p2p_layout_create(group), &job.executors[rank]);
        if (status != WEFT_OK)
            return status;
    }
    return 0;
}

/* ---- Tests ---- */

static weft_status_t sum(int algorithm, size_t count, size_t chunk_bytes, unsigned in_place_ranks)
{
    weft_coll_shape_t shape = shape_of(WEFT_COLL_ALLREDUCE, WEFT_INT64, count, 0);
    weft_coll_call_t calls[RANKS];
    int64_t base = (int64_t)(job.random % 1000);
    for (int rank = 0; rank < RANKS; rank++) {
        bool in_place = in_place_ranks >> rank & 1;
        int64_t *in = in_place ? job.out[rank] : job.in[rank];
        for (size_t i = 0; i < count; i++)
            in[i] = (base + (int64_t)i) << 8 * rank;
        calls[rank] =
            (weft_coll_call_t){sizeof calls[0], &shape, .send = count ? in : NULL,
                               .recv = count ? job.out[rank] : NULL, .in_place = in_place};
    }
    weft_status_t status = run(calls, algorithm, chunk_bytes);
    for (int rank = 0; status == WEFT_OK && rank < RANKS; rank++)
        for (size_t i = 0; i < count; i++)
            assert_int_equal(job.out[rank][i], (base + (int64_t)i) * 0x0101010101);
    return status;
}

static void any_order_of_delivery_gives_the_sum(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 20; round++)
        for (int algorithm = 0; p2p_names[algorithm]; algorithm++)
            assert_int_equal(sum(algorithm, MOST_COUNT - round, 24 + 100 * round, round), WEFT_OK);
}

/* More shapes than the cache has entries, each several times and with one thing changed. */
static void cached_plans_fit_their_calls(void **state)
{
    (void)state;
    for (size_t count = 0; count < 100; count++) {
        for (int algorithm = 0; p2p_names[algorithm]; algorithm++) {
            assert_int_equal(sum(algorithm, count, 0, 0), WEFT_OK);
            assert_int_equal(sum(algorithm, count, 0, 0), WEFT_OK);
            assert_int_equal(sum(algorithm, count, 0, 0x16), WEFT_OK);
            assert_int_equal(sum(algorithm, count, 64, 0x16), WEFT_OK);
        }
    }
}

static void warm_calls_allocate_nothing(void **state)
{
    (void)state;
    long before = 0;
    for (int pass = 0; pass < 2; pass++) {
        before = job.allocations;
        for (int algorithm = 0; p2p_names[algorithm]; algorithm++)
            for (size_t count = 1; count < MOST_COUNT; count *= 7)
                assert_int_equal(sum(algorithm, count, 1024, 0x3), WEFT_OK);
    }
    assert_true(before > 0);
    assert_int_equal(job.allocations, before);
}

static void each_failed_allocation_is_an_error(void **state)
{
    for (long failing = 1;; failing++) {
        stop(state);
        job.failing_allocation = failing;
        weft_status_t status = begin(state);
        for (int algorithm = 0; status == WEFT_OK && p2p_names[algorithm]; algorithm++)
            status = sum(algorithm, 40, algorithm % 2 ? 0 : 64, 0);
        assert_int_equal(status, job.allocations < failing ? WEFT_OK : WEFT_ERR_NO_MEMORY);
        if (status == WEFT_OK)
            break;
    }
}

static void a_wrong_length_is_reported_once_and_ends_the_work(void **state)
{
    (void)state;
    static const size_t none[RANKS], wanted[RANKS] = {[3] = 500};
    weft_coll_shape_t shape = shape_of(WEFT_COLL_ALLTOALLV, WEFT_INT64, 0, 0);
    weft_coll_call_t calls[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        calls[rank] =
            (weft_coll_call_t){sizeof calls[0],       &shape,
                               .recv = job.out[rank], .send_counts = none,
                               .send_offsets = none,  .recv_counts = rank == 1 ? wanted : none,
                               .recv_offsets = none};
    int algorithm = 0;
    while (!p2p_algorithms[algorithm][WEFT_COLL_ALLTOALLV])
        algorithm++;
    assert_int_equal(run(calls, algorithm, 64), WEFT_PENDING);
    bool moved = false;
    assert_int_equal(executor_progress(job.executors[1], &moved), WEFT_PENDING);
    assert_false(moved);
    assert_int_equal(job.mismatches, 1);
    assert_int_equal(job.posted_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(any_order_of_delivery_gives_the_sum, begin, stop),
        cmocka_unit_test_setup_teardown(cached_plans_fit_their_calls, begin, stop),
        cmocka_unit_test_setup_teardown(warm_calls_allocate_nothing, begin, stop),
        cmocka_unit_test_teardown(each_failed_allocation_is_an_error, stop),
        cmocka_unit_test_setup_teardown(a_wrong_length_is_reported_once_and_ends_the_work, begin,
                                        stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
