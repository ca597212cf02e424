/* One rank of four makes another fifth call than the rest. Deadlines stay at ten minutes, so an
 * error that comes within the case's time limit was not waited for. */
#include "suite.h"

#define RANKS 4

typedef struct mismatch {
    int culprit;
    test_call_t usual, odd;
    const char *usual_text, *odd_text;
} mismatch_t;

static const mismatch_t *mismatch;

#define SUM_OF(count)                            \
    {                                            \
        WEFT_COLL_ALLREDUCE, count, WEFT_FLOAT32 \
    }
#define USUAL_SUM "allreduce(count 8, float32, sum)"

static const mismatch_t with_data[] = {
    {2, SUM_OF(8), SUM_OF(9), USUAL_SUM, "allreduce(count 9, float32, sum)"},
    {0, SUM_OF(8), SUM_OF(0), USUAL_SUM, "allreduce(count 0, float32, sum)"},
    {3, SUM_OF(8), SUM_OF(1000000), USUAL_SUM, "allreduce(count 1000000, float32, sum)"},
    {1, SUM_OF(1000000), SUM_OF(8), "allreduce(count 1000000, float32, sum)", USUAL_SUM},
    {1,
     SUM_OF(8),
     {WEFT_COLL_ALLREDUCE, 8, WEFT_INT32},
     USUAL_SUM,
     "allreduce(count 8, int32, sum)"},
    {3,
     SUM_OF(8),
     {WEFT_COLL_ALLREDUCE, 8, WEFT_FLOAT32, WEFT_MAX},
     USUAL_SUM,
     "allreduce(count 8, float32, max)"},
    {2, SUM_OF(8), {WEFT_COLL_ALLGATHER, 8, WEFT_FLOAT32}, USUAL_SUM, "allgather(count 8, float32"},
    {0, SUM_OF(8), {WEFT_COLL_BARRIER}, USUAL_SUM, "barrier"},
    {2, {WEFT_COLL_BROADCAST, 8}, {WEFT_COLL_BROADCAST, 8, .root = 1}, "root 0", "root 1"},
    {3,
     {WEFT_COLL_REDUCE, 90000, .root = 1},
     {WEFT_COLL_REDUCE, 90000, .root = 2},
     "root 1",
     "root 2"},
    {1,
     {WEFT_COLL_SCATTER, 8, WEFT_FLOAT32},
     {WEFT_COLL_SCATTER, 8, WEFT_UINT32},
     "float32",
     "uint32"},
};

/* The odd rank has nothing to move, or only sends as do its peers, or only waits as do they. */
static const mismatch_t without_data[] = {
    {1,
     SUM_OF(0),
     {WEFT_COLL_ALLGATHER, 0, WEFT_FLOAT32},
     "allreduce(count 0",
     "allgather(count 0"},
    {2, {WEFT_COLL_BROADCAST, 0}, {WEFT_COLL_BROADCAST, 0, .root = 3}, "root 0", "root 3"},
    {3, {WEFT_COLL_BROADCAST, 8}, {WEFT_COLL_BROADCAST, 8, .root = 3}, "root 0", "root 3"},
    {0, {WEFT_COLL_BROADCAST, 8}, {WEFT_COLL_BROADCAST, 8, .root = 2}, "root 0", "root 2"},
    {0, {WEFT_COLL_GATHER, 8}, {WEFT_COLL_GATHER, 8, .root = 1}, "root 0", "root 1"},
    {2, {WEFT_COLL_ALLTOALLV}, {WEFT_COLL_GATHERV}, "alltoallv(", "gatherv("},
};

static void check_mismatch(weft_status_t status)
{
    CHECK_DIAGNOSIS(status, WEFT_ERR_MISMATCH, mismatch->culprit, "#5");
    CHECK_CONTAINS(weft_last_error(), mismatch->usual_text);
    CHECK_CONTAINS(weft_last_error(), mismatch->odd_text);
}

/* A rank that never needed the odd one's data may succeed, and its trial checks what it got. */
static weft_status_t make_fifth_call(weft_comm_t *comm)
{
    make_four_calls(comm);
    return test_call_run(comm,
                         test_rank() == mismatch->culprit ? &mismatch->odd : &mismatch->usual);
}

static void differ(weft_comm_t *comm)
{
    weft_status_t status = make_fifth_call(comm);
    if (status != WEFT_OK)
        check_mismatch(status);
    check_mismatch(weft_barrier(comm, NULL));
}

void mismatched_calls(void)
{
    for (mismatch = with_data; mismatch < with_data + TEST_COUNT(with_data); mismatch++)
        in_each_setup((test_job_t){RANKS, differ}, NULL);
}

void mismatched_calls_without_data(void)
{
    for (mismatch = without_data; mismatch < without_data + TEST_COUNT(without_data); mismatch++)
        in_each_setup((test_job_t){RANKS, differ}, NULL);
}

static size_t odd_length;

/* Rank 2 expects another length from rank 1 than the 3 elements that it sends. */
static void differ_in_one_block(weft_comm_t *comm)
{
    int32_t input[3 * RANKS] = {0}, output[3 * RANKS + 1];
    size_t sent[RANKS] = {3, 3, 3, 3},
           expected[RANKS] = {3, test_rank() == 2 ? odd_length : 3, 3, 3};
    make_four_calls(comm);
    weft_status_t status =
        weft_alltoallv(comm, input, sent, NULL, output, expected, NULL, WEFT_INT32, NULL);
    CHECK(status != WEFT_OK || test_rank() != 2);
    status = status ? status : weft_barrier(comm, NULL);
    CHECK_DIAGNOSIS(status, WEFT_ERR_MISMATCH, 1, "alltoallv #5");
    CHECK_DIAGNOSIS(status, WEFT_ERR_MISMATCH, 2, NULL);
}

void mismatched_block_lengths(void)
{
    for (odd_length = 0; odd_length <= 4; odd_length += 2)
        in_each_setup((test_job_t){RANKS, differ_in_one_block}, NULL);
}

/* The root has returned from its broadcast, and makes no call while the mismatch comes to light.
 * Its next call would need no peer either. */
static void broadcast_and_look_away(weft_comm_t *comm)
{
    weft_status_t status = make_fifth_call(comm);
    if (test_rank() == mismatch->culprit)
        check_mismatch(status);
    test_barrier();
    test_sleep(0.25);
    check_mismatch(weft_send(comm, NULL, 0, (test_rank() + 1) % RANKS, 0, NULL));
}

void sender_learns_of_mismatch(void)
{
    static const mismatch_t longer = {
        3, {WEFT_COLL_BROADCAST, 8}, {WEFT_COLL_BROADCAST, 16}, "(count 8", "(count 16"};
    mismatch = &longer;
    in_each_setup((test_job_t){RANKS, broadcast_and_look_away}, NULL);
}

static bool next_call_is_destroy;

/* Each rank is the root of its own broadcast, so neither ever waits for the other. */
static void broadcast_past_each_other(void)
{
    weft_comm_t *comm = test_init();
    int32_t value = 0;
    make_four_calls(comm);
    weft_status_t status = weft_broadcast(comm, &value, 1, WEFT_INT32, test_rank(), NULL);
    test_barrier();
    if (status == WEFT_OK && next_call_is_destroy) {
        status = weft_comm_destroy(comm);
        comm = NULL;
    } else if (status == WEFT_OK) {
        test_sleep(0.5 * test_time_scale());
        status = weft_broadcast(comm, &value, 1, WEFT_INT32, test_rank(), NULL);
    }
    CHECK_ERROR(status, WEFT_ERR_MISMATCH, "broadcast #5", "root 0", "root 1");
    weft_comm_destroy(comm);
}

void mismatch_among_senders_only(void)
{
    in_each_setup((test_job_t){2, .main = broadcast_past_each_other}, NULL);
    next_call_is_destroy = true;
    in_each_setup((test_job_t){2, .main = broadcast_past_each_other}, NULL);
}

/* The others are gone by then, unless they needed the root in order to send. */
static void gather_late(weft_comm_t *comm)
{
    make_four_calls(comm);
    test_sleep(test_rank() ? 0 : 0.2);
    weft_status_t status = test_call_run(comm, test_rank() ? &mismatch->usual : &mismatch->odd);
    if (test_rank() == 0)
        check_mismatch(status);
}

void mismatch_with_ranks_that_left(void)
{
    static const mismatch_t longer = {
        0, {WEFT_COLL_GATHER, 4}, {WEFT_COLL_GATHER, 5}, "(count 4", "(count 5"};
    mismatch = &longer;
    in_each_setup((test_job_t){RANKS, gather_late}, NULL);
}
