/* Several ranks' jobs in one process, agreeing as they would up the start-up tree. */
#include "rig.h"

#include <stdio.h>

#define RANKS 4
#define BOTH (WEFT_REACH_LOCAL | WEFT_REACH_REMOTE)
#define AGREE(reach, ...) agree(reach, (const char *const[RANKS]){__VA_ARGS__})

static job_t *jobs[RANKS];
static terms_t terms[RANKS];

/* `settings` holds assignments separated by spaces. */
static void open_rank(int rank, const char *settings)
{
    char text[256];
    const char *lines[8] = {0};
    snprintf(text, sizeof(text), "%s", settings ? settings : "");
    char *rest = text;
    for (size_t i = 0; rest; i++)
        lines[i] = strsep(&rest, " ");
    jobs[rank] = rig_opened(rig_open(
        &WEFT_CONFIG(.rank = rank, .ranks = RANKS, .root = "localhost:1", .settings = lines)));
    assert_int_equal(terms_write(jobs[rank], &terms[rank]), WEFT_OK);
}

static weft_status_t merge_in_order(terms_t *all, const int order[RANKS])
{
    terms_t half = terms[order[2]];
    *all = terms[order[0]];
    weft_status_t status = terms_merge(all, &terms[order[1]]);
    if (status == WEFT_OK)
        status = terms_merge(&half, &terms[order[3]]);
    return status == WEFT_OK ? terms_merge(all, &half) : status;
}

/* Checks that every tree gives the same. */
static weft_status_t merge(terms_t *all)
{
    static terms_t other;
    weft_status_t status = merge_in_order(all, (const int[]){0, 1, 2, 3});
    for (int code = 0; code < 256; code++) {
        const int order[RANKS] = {code & 3, code >> 2 & 3, code >> 4 & 3, code >> 6};
        if ((1 << order[0] | 1 << order[1] | 1 << order[2] | 1 << order[3]) != 15)
            continue;
        assert_int_equal(merge_in_order(&other, order), status);
        if (status == WEFT_OK) {
            assert_int_equal(other.bytes, all->bytes);
            assert_memory_equal(other.data, all->data, all->bytes);
        }
    }
    return merge_in_order(all, (const int[]){0, 1, 2, 3});
}

static void check_same_list(const plugin_list_t *ours, const plugin_list_t *theirs)
{
    assert_int_equal(ours->count, theirs->count);
    for (int i = 0; i < ours->count; i++) {
        assert_string_equal(ours->at[i]->info.name, theirs->at[i]->info.name);
        assert_int_equal(ours->at[i]->named, theirs->at[i]->named);
        const weft_probe_t *a = &ours->at[i]->probe, *b = &theirs->at[i]->probe;
        assert_int_equal(a->score, b->score);
        assert_int_equal(a->reach, b->reach);
        assert_true(a->latency == b->latency && a->bandwidth == b->bandwidth);
    }
}

/* Checks that all ranks end alike. What they print between them is collected. */
static weft_status_t agree(uint32_t reach, const char *const settings[RANKS])
{
    static terms_t all;
    for (int rank = 0; rank < RANKS; rank++)
        open_rank(rank, settings[rank]);
    weft_status_t status = merge(&all);
    if (status != WEFT_OK)
        return status;
    weft_status_t statuses[RANKS];
    rig_listen();
    for (int rank = 0; rank < RANKS; rank++)
        statuses[rank] = terms_apply(jobs[rank], &all, reach);
    rig_stop_listening();
    for (int rank = 1; rank < RANKS; rank++) {
        assert_int_equal(statuses[rank], statuses[0]);
        check_same_list(&jobs[rank]->nets, &jobs[0]->nets);
        check_same_list(&jobs[rank]->rmas, &jobs[0]->rmas);
        check_same_list(&jobs[rank]->colls, &jobs[0]->colls);
        check_same_list(&jobs[rank]->tuners, &jobs[0]->tuners);
    }
    return statuses[0];
}

static void install(void)
{
    samples_install(".", "net-fast net-slow coll-any coll-on-fast rma-on-fast tuner-learnt");
    setenv("WEFT_FAST_SCORE", "100", 1);
}

TEST(takes_the_worst_ratings)
{
    install();
    assert_int_equal(
        AGREE(BOTH, "", "WEFT_FAST_SCORE=2", "WEFT_FAST_LATENCY=3", "WEFT_FAST_REACH=local"),
        WEFT_OK);
    assert_quiet();
    assert_string_equal(rig_names(&jobs[0]->nets), "slow,fast");
    const weft_probe_t *fast = &jobs[0]->nets.at[1]->probe;
    assert_true(fast->latency == 3 && fast->bandwidth == 0.25e9 && fast->reach == WEFT_REACH_LOCAL);
}

TEST(settles_without_the_best_and_warns_once)
{
    install();
    assert_int_equal(AGREE(BOTH, "", "", "WEFT_FAST_PROBE=absent", "WEFT_NET=^fast"), WEFT_OK);
    assert_one_warning("net plugin fast", "rank 2 lacks");
    assert_string_equal(rig_names(&jobs[0]->nets), "slow");
    assert_string_equal(rig_names(&jobs[0]->colls), "any");
    assert_int_equal(jobs[0]->rmas.count, 0);

    assert_int_equal(AGREE(BOTH, "WEFT_TUNER=^learnt"), WEFT_OK);
    assert_one_warning("[rank 1]", "tuner plugin learnt", "rank 0 lacks");
    assert_int_equal(AGREE(BOTH, "WEFT_LOG=info", "WEFT_NET=^slow"), WEFT_OK);
    assert_has(rig_printed(), "closed slow", "net plugins: fast\n");
    assert_null(strstr(rig_printed(), "warning"));
}

TEST(follows_the_lowest_rank_that_names)
{
    install();
    assert_int_equal(AGREE(BOTH, "", "WEFT_NET=slow,fast", "", "WEFT_NET=fast,slow"), WEFT_OK);
    assert_string_equal(rig_names(&jobs[3]->nets), "slow,fast");
    assert_true(jobs[0]->nets.at[0]->named);
    assert_error(AGREE(BOTH, "", "WEFT_NET=fast", "", "WEFT_FAST_PROBE=absent"), WEFT_ERR_MISMATCH,
                 "WEFT_NET on rank 1", "plugin fast", "rank 3 lacks");
    assert_error(AGREE(BOTH, "WEFT_COLL=on-fast", "", "WEFT_NET=^fast"), WEFT_ERR_MISMATCH,
                 "WEFT_COLL on rank 0", "rank 2 lacks");
}

TEST(compares_values_and_not_spellings)
{
    install();
    setenv("WEFT_REPRODUCIBLE", "1", 1);
    setenv("WEFT_ALGORITHM", "ring any/*", 1);
    assert_int_equal(AGREE(BOTH, "WEFT_REPRODUCIBLE=Yes", "WEFT_ANY_BLOCK=1024", "WEFT_TIMEOUT=5",
                           "WEFT_ALGORITHM=RING,any/*"),
                     WEFT_OK);
    assert_error(AGREE(BOTH, "", "", "WEFT_REPRODUCIBLE=off"), WEFT_ERR_MISMATCH,
                 "WEFT_REPRODUCIBLE", "rank 2 has \"off\"", "has \"1\"");
    assert_error(AGREE(BOTH, "", "WEFT_ANY_BLOCK=2K"), WEFT_ERR_MISMATCH, "WEFT_ANY_BLOCK",
                 "rank 0 has \"1K\" and rank 1 has \"2K\"");
    assert_error(AGREE(BOTH, "", "WEFT_ALGORITHM=any/*,ring"), WEFT_ERR_MISMATCH, "WEFT_ALGORITHM");
    assert_error(AGREE(BOTH, "", "WEFT_LEARNT_DATA=255"), WEFT_ERR_MISMATCH, "tuner plugin learnt",
                 "rank 1 has \"fingerprint 00000000000000ff, ", "WEFT_LEARNT_SCORE=5");
}

TEST(needs_a_net_with_the_reach_and_a_coll)
{
    install();
    setenv("WEFT_FAST_REACH", "local", 1);
    assert_int_equal(AGREE(WEFT_REACH_LOCAL, "", "WEFT_NET=^slow"), WEFT_OK);
    assert_error(AGREE(BOTH, "", "WEFT_NET=^slow"), WEFT_ERR_MISMATCH, "reaches other hosts",
                 "rank 0 has slow, which rank 1 lacks");
    assert_error(AGREE(BOTH, "WEFT_COLL=^any", "WEFT_COLL=^on-fast"), WEFT_ERR_MISMATCH,
                 "no coll plugin in common");
    setenv("WEFT_NET", "fast", 1);
    assert_error(AGREE(BOTH, ""), WEFT_ERR_UNSUPPORTED, "reaches other hosts", "in use: fast",
                 "WEFT_NET");
}

TEST(refuses_malformed_terms)
{
    static terms_t ours, theirs;
    install();
    open_rank(0, "");
    open_rank(1, "WEFT_NET=slow");
    ours = terms[0];
    theirs = terms[1];
    for (theirs.bytes = 0; theirs.bytes <= terms[1].bytes + 1; theirs.bytes++)
        if (theirs.bytes != terms[1].bytes)
            assert_error(terms_merge(&ours, &theirs), WEFT_ERR_MISMATCH, "malformed");
    theirs.bytes = SIZE_MAX;
    assert_error(terms_apply(jobs[0], &theirs, BOTH), WEFT_ERR_MISMATCH, "malformed");
    assert_memory_equal(&ours, &terms[0], sizeof(ours));
    assert_error(terms_apply(jobs[0], &terms[1], BOTH), WEFT_ERR_MISMATCH, "no account of rank 0");
    assert_error(terms_apply(jobs[1], &terms[0], BOTH), WEFT_ERR_MISMATCH, "no account of rank 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(takes_the_worst_ratings),
        RIG_TEST(settles_without_the_best_and_warns_once),
        RIG_TEST(follows_the_lowest_rank_that_names),
        RIG_TEST(compares_values_and_not_spellings),
        RIG_TEST(needs_a_net_with_the_reach_and_a_coll),
        RIG_TEST(refuses_malformed_terms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
