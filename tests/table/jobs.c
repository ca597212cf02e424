/* The tuner `table` and weft_comm_set_tuner in running jobs. */
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/plugin/tuner.h>

#define HEADER                                                                           \
    "table_version,ranks,hosts,net,ranks_per_core,reproducible,operation,element_bytes," \
    "from_bytes,below_bytes,algorithm,chunk_bytes\n"
#define STAR_ROW "1,3,any,,,,allreduce,,1K,4K,p2p/star,512\n"
#define COVERED 512 /* floats */

static weft_coll_choice_t last_winner;

static void write_table(const char *name, const char *text)
{
    CHECK(!chdir(test_directory()));
    FILE *file = fopen(name, "we");
    CHECK(file && fputs(text, file) >= 0 && !fclose(file));
}

/* Sums, and gives the algorithm that did it. */
static const char *sum(weft_comm_t *comm, size_t count)
{
    float values[COVERED];
    for (size_t i = 0; i < count; i++)
        values[i] = (float)i;
    CHECK_OK(weft_allreduce(comm, values, values, count, WEFT_FLOAT32, WEFT_SUM, NULL));
    for (size_t i = 0; i < count; i++)
        CHECK(values[i] == (float)i * (float)weft_comm_size(comm));
    weft_record_t record = {.size = sizeof record};
    CHECK_OK(weft_comm_history(comm, 0, &record));
    return record.algorithm;
}

/* Notes the winner so far, and forces the algorithm that `state` names, if any. */
static void price(void *state, const weft_group_t *group, const weft_coll_shape_t *shape,
                  weft_coll_choice_t *const *choices, size_t count)
{
    (void)group, (void)shape;
    last_winner = *choices[0];
    for (size_t i = 0; i < count; i++) {
        if (choices[i]->seconds < last_winner.seconds)
            last_winner = *choices[i];
        if (state && strcmp(choices[i]->algorithm_name, state) != 0)
            choices[i]->seconds = INFINITY;
    }
}

static const weft_tuner_vtable_t tuner = {sizeof tuner, .price = price};

static void own_tuner_has_the_last_word(weft_comm_t *comm)
{
    const char *usual = sum(comm, 8);
    CHECK_OK(weft_comm_set_tuner(comm, &tuner, "tree"));
    CHECK(!strcmp(sum(comm, 8), "tree") && !strcmp(last_winner.algorithm_name, usual));
    CHECK_OK(weft_comm_set_tuner(comm, &tuner, "ring"));
    CHECK(!strcmp(sum(comm, 8), "ring"));
    CHECK_OK(weft_comm_set_tuner(comm, NULL, NULL));
    CHECK(!strcmp(sum(comm, 8), usual));
}

static void own_tuner_is_refused(weft_comm_t *comm)
{
    CHECK_STATUS(weft_comm_set_tuner(NULL, &tuner, NULL), WEFT_ERR_INVALID);
    CHECK_ERROR(weft_comm_set_tuner(comm, &(weft_tuner_vtable_t){.price = price}, NULL),
                WEFT_ERR_INVALID, "sizeof");
    CHECK_ERROR(weft_comm_set_tuner(comm, &(weft_tuner_vtable_t){sizeof tuner}, NULL),
                WEFT_ERR_INVALID, "price");
    if (test_rank() == 0) {
        weft_request_t *request;
        CHECK_OK(weft_barrier(comm, &WEFT_OPTS(.request = &request)));
        CHECK_ERROR(weft_comm_set_tuner(comm, &tuner, NULL), WEFT_ERR_INVALID, "pending");
        test_barrier();
        CHECK_OK(weft_wait(request));
    } else {
        test_barrier();
        CHECK_OK(weft_barrier(comm, NULL));
    }
    test_barrier();
    weft_comm_abort(comm);
    CHECK_STATUS(weft_comm_set_tuner(comm, &tuner, NULL), WEFT_ERR_ABORTED);
}

static void check_models_choice(weft_comm_t *comm, size_t count)
{
    CHECK_OK(weft_comm_set_tuner(comm, &tuner, NULL));
    sum(comm, count);
    CHECK(last_winner.seconds > 0 || weft_comm_size(comm) == 1);
    CHECK(last_winner.seconds < 1 && last_winner.chunk_bytes != 512);
}

static void follow_the_star_row(weft_comm_t *comm)
{
    check_models_choice(comm, 8);
    CHECK(!strcmp(sum(comm, COVERED), "star"));
    CHECK_EQUAL(last_winner.chunk_bytes, 512);
    weft_comm_t *part;
    CHECK_OK(weft_comm_split(comm, test_rank() / 2, 0, &part));
    check_models_choice(part, COVERED);
    CHECK_OK(weft_comm_destroy(part));
}

static void follow_the_model(weft_comm_t *comm)
{
    check_models_choice(comm, COVERED - 1);
    check_models_choice(comm, COVERED);
}

/* Runs three ranks, which between them print no warning, or one with `words`. */
static void run(void (*body)(weft_comm_t *), const char *hosts, const char *settings,
                const char *words)
{
    test_context("%s", settings);
    test_run_t *job = test_job_run(&(test_job_t){3, body, .settings = settings, .hosts = hosts});
    for (int rank = 0; rank < 3; rank++) {
        const char *warning = strstr(test_job_stderr(job, rank), "warning");
        CHECK_THAT(!warning == (rank > 0 || !words), "rank %d printed: %s", rank,
                   warning ? warning : "nothing");
        if (warning) {
            CHECK_CONTAINS(warning, words);
            CHECK(!strstr(warning + 1, "warning"));
        }
    }
}

static void table_overrules_only_what_it_covers(void)
{
    write_table("t.csv", HEADER STAR_ROW);
    write_table("saved.csv", "Title\r\n" HEADER
                             "1,3,ANY,any,any,any,AllReduce,,1024,\"4,096\",P2P/STAR,0.5K\r\n");
    write_table("hosts.csv", HEADER "1,3,2,shm+socket,,no,allreduce,4,1K,4K,star,512\n");
    run(follow_the_star_row, NULL, "WEFT_TABLE_FILE=t.csv 1:WEFT_TABLE_FILE=saved.csv", NULL);
    run(follow_the_star_row, "aab", "WEFT_TABLE_FILE=hosts.csv", NULL);
    run(follow_the_star_row, NULL, "WEFT_TABLE_FILE=t.csv WEFT_TUNER=table", NULL);
    run(follow_the_star_row, NULL, "WEFT_TABLE_FILE=t.csv WEFT_TUNER=model,table", NULL);
}

static void useless_table_warns_once(void)
{
    write_table("layout.csv", HEADER "1,8,2,shm+ib,1,,allreduce,,,,star,512\n");
    write_table("sizes.csv", HEADER "1,3,1,,,,allreduce,,1M,,star,512\n");
    write_table("unknown.csv", HEADER "1,3,1,,,,allreduce,,,,p2p/rang,512\n");
    write_table("unordered.csv", HEADER "1,3,1,,,,allreduce,,,,p2p/ring,512\n");
    run(follow_the_model, NULL, "WEFT_TABLE_FILE=layout.csv", "layout (3 ranks on 1 host over shm");
    run(follow_the_model, NULL, "WEFT_TABLE_FILE=sizes.csv", "no row of the table sizes.csv");
    run(follow_the_model, NULL, "WEFT_TABLE_FILE=unknown.csv",
        "line 2 of the table unknown.csv names p2p/rang");
    run(follow_the_model, NULL, "WEFT_TABLE_FILE=unordered.csv WEFT_REPRODUCIBLE=1",
        "names p2p/ring");
}

static void fail_to_agree(void)
{
    weft_comm_t *comm;
    CHECK_ERROR(weft_comm_init(NULL, &comm), WEFT_ERR_MISMATCH, "tuner plugin table", "rank 2",
                "WEFT_TABLE_FILE=t.csv");
}

static void different_tables_fail_init(void)
{
    write_table("t.csv", HEADER STAR_ROW);
    write_table("other.csv", HEADER STAR_ROW "1,3,any,,,,barrier,,,,tree,\n");
    test_job_run(&(test_job_t){3, .main = fail_to_agree, .settings = "2:WEFT_TABLE_FILE=t.csv"});
    test_job_run(&(test_job_t){3, .main = fail_to_agree,
                               .settings = "WEFT_TABLE_FILE=t.csv 2:WEFT_TABLE_FILE=other.csv"});
}

static void check_refused(const char *setting, const char *words)
{
    weft_comm_t *comm;
    weft_config_t config = WEFT_CONFIG(.ranks = 1, .settings = (const char *[]){setting, NULL});
    CHECK_ERROR(weft_comm_init(&config, &comm), WEFT_ERR_INVALID, "WEFT_TABLE_FILE", words);
}

static void bad_table_fails_init(void)
{
    write_table("t.csv", HEADER STAR_ROW "1,three\n");
    check_refused("WEFT_TABLE_FILE=t.csv", "t.csv: line 3: ranks is \"three\"");
    check_refused("WEFT_TABLE_FILE=none.csv", "No such file");
    check_refused("WEFT_TABLE_FILE=.", "not a regular file");
    check_refused("WEFT_TUNER=table", "is not set");
}

static const test_case_t cases[] = {
    TEST_ON_RANKS(own_tuner_has_the_last_word, 3),        TEST_ON_RANKS(own_tuner_is_refused, 2),
    TEST_SUPERVISED(table_overrules_only_what_it_covers), TEST_SUPERVISED(useless_table_warns_once),
    TEST_SUPERVISED(different_tables_fail_init),          TEST_SUPERVISED(bad_table_fails_init),
};
TEST_MAIN(cases)
