/* Traces and dumps of real jobs, asked for by settings alone. */
#include "harness.h"
#include "judge.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define MESSAGES 100 /* more at once than the trace has lanes */

static int neighbour(int step)
{
    return (test_rank() + step + test_ranks()) % test_ranks();
}

static void works(weft_comm_t *comm)
{
    CHECK_EQUAL(chdir("/"), 0);
    weft_request_t *requests[MESSAGES];
    int values[MESSAGES];
    for (int tag = 0; tag < MESSAGES; tag++)
        CHECK_OK(weft_recv(comm, &values[tag], sizeof(int), neighbour(-1), tag, NULL,
                           &WEFT_OPTS(.request = &requests[tag])));
    float data[8] = {0};
    for (int i = 0; i < 3; i++) {
        test_sleep(test_rank() == i ? 0.05 : 0);
        CHECK_OK(weft_allreduce(comm, data, data, 8, WEFT_FLOAT32, WEFT_MAX, NULL));
    }
    for (int tag = 0; tag < MESSAGES; tag++)
        CHECK_OK(weft_send(comm, &tag, sizeof(tag), neighbour(1), tag, NULL));
    for (int tag = 0; tag < MESSAGES; tag++)
        CHECK_OK(weft_wait(requests[tag]));
}

static void traces_all_ranks_of_the_latest_job(void)
{
    judge_prepare("WEFT_TRACE", "trace.json");
    setenv("WEFT_DUMP_DIR", "dumps", 1);
    for (int i = 0; i < 2; i++)
        test_job_run(&(test_job_t){3, works, .hosts = "aab"});
    judge("all_ranks");
    CHECK(access("dumps", F_OK) != 0);
}

/* Rank 2 dies once the others are in a barrier. They end with no destroy and no exit handlers. */
static void loses_a_rank(void)
{
    weft_comm_t *comm = test_init();
    int value = 0;
    CHECK_OK(weft_send(comm, &value, sizeof(value), neighbour(1), 7, NULL));
    CHECK_OK(weft_recv(comm, &value, sizeof(value), neighbour(-1), 7, NULL, NULL));
    if (test_rank() == 2) {
        test_flag_wait(0, 2);
        test_signal(2, SIGKILL);
    }
    weft_request_t *request;
    CHECK_OK(weft_barrier(comm, &WEFT_OPTS(.request = &request)));
    test_flag_raise(0);
    CHECK_STATUS(weft_wait(request), WEFT_ERR_PEER);
    test_flag_raise(1);
    test_flag_wait(1, 2);
    _exit(0);
}

static void records_a_failure(void)
{
    judge_prepare("WEFT_DUMP_DIR", "dumps");
    test_job_run(&(test_job_t){3, .main = loses_a_rank, .settings = "WEFT_TRACE=trace.json"});
    judge("survivors_dumps");
    judge("failed_call");
}

static void aborts_two(weft_comm_t *comm)
{
    weft_comm_t *sub;
    CHECK_OK(weft_comm_split(comm, 0, 0, &sub));
    test_barrier();
    CHECK_OK(weft_comm_abort(sub));
    CHECK_OK(weft_comm_abort(comm));
    weft_comm_destroy(sub);
}

static void dumps_each_communicator(void)
{
    judge_prepare("WEFT_DUMP_DIR", "dumps");
    test_job_run(&(test_job_t){2, aborts_two});
    judge("two_communicators");
    test_run_t *run = test_job_run(&(test_job_t){2, aborts_two, .settings = "WEFT_DUMP_DIR=a/b/c"});
    CHECK_CONTAINS(test_job_stderr(run, 1), "cannot be written in a/b/c (WEFT_DUMP_DIR)");
}

static void refuses_bad_paths(void)
{
    weft_comm_t *comm;
    CHECK_EQUAL(chdir(test_directory()), 0);
    CHECK_EQUAL(test_shell("echo precious > model.json && mkfifo pipe"), 0);
    static const char *const cases[][2] = {{"a/b.json", "No such file"},
                                           {"pipe", "not a regular file"},
                                           {"model.json", "other than a weft trace"}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        setenv("WEFT_TRACE", cases[i][0], 1);
        CHECK_ERROR(weft_comm_init(NULL, &comm), WEFT_ERR_INVALID, "WEFT_TRACE", cases[i][0],
                    cases[i][1]);
    }
    CHECK_EQUAL(test_shell("grep -qx precious model.json"), 0);
}

static const test_case_t cases[] = {
    {"traces_all_ranks_of_the_latest_job", .supervise = traces_all_ranks_of_the_latest_job},
    {"records_a_failure", .supervise = records_a_failure},
    {"dumps_each_communicator", .supervise = dumps_each_communicator},
    {"refuses_bad_paths", .job = {1, .main = refuses_bad_paths}},
};
TEST_MAIN(cases)
