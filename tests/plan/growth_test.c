/* No work of one rank may grow with the square of the job. Work is counted in basic blocks:
 * the code under test is compiled to call __sanitizer_cov_trace_pc in each. */
#include <stdlib.h>

#include "comm/members.h"
#include "layouts.h"
#include "rehearsal.h"

/* Eight times the ranks: 64 times the work would be quadratic, and N log N is about 11. */
#define FEW_RANKS 1024
#define MANY_RANKS 8192
#define MOST_GROWTH 14
#define MOST_STAGES 256

typedef int host_rule_t(int rank, int ranks);

/* What each stage of one job took. */
typedef struct tally {
    size_t count;
    struct {
        const char *stage, *algorithm;
        int collective;
        uint64_t blocks;
    } at[MOST_STAGES];
} tally_t;

static uint64_t blocks;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's name */
void __sanitizer_cov_trace_pc(void);
void __sanitizer_cov_trace_pc(void)
{
    blocks++;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void end_stage(tally_t *tally, const char *stage, const char *algorithm, int collective)
{
    assert_in_range(tally->count, 0, MOST_STAGES - 1);
    assert_true(blocks > 0);
    tally->at[tally->count].stage = stage;
    tally->at[tally->count].algorithm = algorithm;
    tally->at[tally->count].collective = collective;
    tally->at[tally->count++].blocks = blocks;
    blocks = 0;
}

/* As when every member of a split communicator sends this rank a notice. */
static void find_each_member(const rehearsal_t *rehearsal, tally_t *tally)
{
    weft_group_t half = {.ranks = rehearsal->group.ranks / 2};
    int *job_ranks = allocate((size_t)half.ranks, sizeof *job_ranks);
    for (int rank = 0; rank < half.ranks; rank++)
        job_ranks[rank] = 2 * (rank * 37 % half.ranks);
    const census_t *roster = &rehearsal->roster;
    assert_true(members_fill(&half, job_ranks, roster->host_of, roster->host_count));
    for (int rank = 0; rank < half.ranks; rank++) {
        assert_int_equal(members_find(&half, job_ranks[rank]), rank);
        assert_int_equal(members_find(&half, job_ranks[rank] + 1), -1);
    }
    assert_int_equal(members_find(&half, -1), -1);
    end_stage(tally, "finding members", "the core", -1);
    members_free(&half);
    free(job_ranks);
}

/* Every block has one element. */
static void call_each_algorithm(rehearsal_t *rehearsal, weft_collective_t collective,
                                tally_t *tally)
{
    size_t ranks = (size_t)rehearsal->group.ranks;
    size_t *counts = allocate(2 * ranks, sizeof *counts), *offsets = counts + ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        counts[rank] = 1;
        offsets[rank] = rank;
    }
    float *buffers = allocate(2 * ranks, sizeof *buffers);
    weft_coll_shape_t shape = shape_of(collective, WEFT_FLOAT32, 1, 0);
    weft_coll_call_t call = {sizeof call, &shape, .send = buffers, .recv = buffers + ranks,
                             .own_count = 1};
    if (collective == WEFT_COLL_SCATTERV || collective == WEFT_COLL_REDUCE_SCATTERV ||
        collective == WEFT_COLL_ALLTOALLV) {
        call.send_counts = counts;
        call.send_offsets = offsets;
    }
    if (collective == WEFT_COLL_GATHERV || collective == WEFT_COLL_ALLGATHERV ||
        collective == WEFT_COLL_ALLTOALLV) {
        call.recv_counts = counts;
        call.recv_offsets = offsets;
    }

    weft_coll_choice_t choices[REHEARSAL_MOST_CHOICES];
    size_t count = rehearse_estimates(rehearsal, &shape, choices);
    assert_true(count > 0);
    end_stage(tally, "estimating", "all", collective);
    for (const weft_coll_choice_t *choice = choices; choice < choices + count; choice++) {
        rehearse_plans(rehearsal, &call, choice);
        end_stage(tally, "building", choice->algorithm_name, collective);
        if (collective == WEFT_COLL_ALLTOALLV) /* it would find its envelopes empty */
            continue;
        assert_true(rehearse_call(rehearsal, &call, choice).peers > 0);
        end_stage(tally, "executing", choice->algorithm_name, collective);
    }
    free(buffers);
    free(counts);
}

static void count_job(int ranks, host_rule_t *host_at, bool has_hier, tally_t *tally)
{
    int *host_of = allocate((size_t)ranks, sizeof *host_of);
    for (int rank = 0; rank < ranks; rank++)
        host_of[rank] = host_at(rank, ranks);
    rehearsal_t rehearsal = {.group = {.ranks = ranks, .crowding = 1}};
    rehearse_setup(&rehearsal, host_of);
    end_stage(tally, "setting up", "all", -1);
    assert_memory_equal(rehearsal.group.host_of, host_of, (size_t)ranks * sizeof *host_of);
    assert_int_equal(rehearsal.executors[1] != NULL, has_hier);
    find_each_member(&rehearsal, tally);
    for (int collective = 0; collective < PLAN_COLLECTIVES; collective++)
        call_each_algorithm(&rehearsal, collective, tally);
    rehearsal_free(&rehearsal);
    free(host_of);
}

static void expect_linear(host_rule_t *host_at, bool has_hier)
{
    tally_t few = {0}, many = {0};
    count_job(FEW_RANKS, host_at, has_hier, &few);
    count_job(MANY_RANKS, host_at, has_hier, &many);
    assert_int_equal(few.count, many.count);
    for (size_t i = 0; i < few.count; i++)
        if (many.at[i].blocks > MOST_GROWTH * few.at[i].blocks)
            fail_msg("%s, for %s and collective %d, grew %.1f times", few.at[i].stage,
                     few.at[i].algorithm, few.at[i].collective,
                     (double)many.at[i].blocks / (double)few.at[i].blocks);
}

static int two_on_each(int rank, int ranks)
{
    (void)ranks;
    return rank / 2;
}

static int dealt_out(int rank, int ranks)
{
    return rank % (ranks / 8);
}

/* Rank 0 is alone on its host, and so carries every layer. */
static int few_and_unequal(int rank, int ranks)
{
    return rank == 0 ? 0 : 1 + rank / (ranks / 4);
}

static int half_on_one(int rank, int ranks)
{
    return rank < ranks / 2 ? rank : ranks / 2;
}

static void with_many_small_hosts(void **state)
{
    (void)state;
    expect_linear(two_on_each, true);
}

static void with_interleaved_ranks(void **state)
{
    (void)state;
    expect_linear(dealt_out, true);
}

static void with_few_large_hosts(void **state)
{
    (void)state;
    expect_linear(few_and_unequal, true);
}

static void with_one_large_host_among_small_ones(void **state)
{
    (void)state;
    expect_linear(half_on_one, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_many_small_hosts),
        cmocka_unit_test(with_interleaved_ranks),
        cmocka_unit_test(with_few_large_hosts),
        cmocka_unit_test(with_one_large_host_among_small_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
