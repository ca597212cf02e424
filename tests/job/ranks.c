/* Typos, and ranks that disagree, in real jobs with the real plugins. */
#include "harness.h"
#include "samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RANKS 3

/* What the ranks of the next job expect. */
static struct {
    weft_status_t status;
    const char *parts[3];
    const char *net;
} wanted;

static void init_fails(void)
{
    weft_comm_t *comm = NULL;
    CHECK_ERROR(weft_comm_init(NULL, &comm), wanted.status, wanted.parts[0], wanted.parts[1],
                wanted.parts[2]);
    CHECK(comm == NULL);
}

static void all_fail(const char *settings, const char *hosts, weft_status_t status,
                     const char *first, const char *second, const char *third)
{
    test_context("%s", settings);
    wanted = (__typeof__(wanted)){status, {first, second, third}};
    test_job_run(&(test_job_t){RANKS, .main = init_fails, .settings = settings, .hosts = hosts});
}

static void sums(weft_comm_t *comm)
{
    int32_t value = test_rank() + 1;
    CHECK_OK(weft_allreduce(comm, &value, &value, 1, WEFT_INT32, WEFT_SUM, NULL));
    CHECK_EQUAL(value, RANKS * (RANKS + 1) / 2);
    CHECK_CONTAINS(weft_comm_net(comm, (test_rank() + 1) % RANKS), wanted.net);
}

/* Returns all that the ranks printed, having checked that it is `warnings` lines. */
static const char *all_work(const char *settings, const char *net, int warnings)
{
    static char printed[8192];
    test_context("%s", settings);
    wanted.net = net;
    test_run_t *run = test_job_run(&(test_job_t){RANKS, sums, .settings = settings});
    size_t length = 0;
    for (int rank = 0; rank < RANKS; rank++)
        length += (size_t)snprintf(printed + length, sizeof(printed) - length, "%.2000s",
                                   test_job_stderr(run, rank));
    for (const char *at = printed; *at; at++)
        warnings -= *at == '\n';
    CHECK_THAT(warnings == 0, "the ranks printed: %s", printed);
    return printed;
}

static void bad_values_fail(void)
{
    all_fail("WEFT_NET=sokcet", NULL, WEFT_ERR_PLUGIN, "WEFT_NET", "sokcet", "shm, socket");
    all_fail("WEFT_TIMEOUT=5x", NULL, WEFT_ERR_INVALID, "WEFT_TIMEOUT", "5x", "500ms");
    all_fail("WEFT_ALGORITHM=rnig", NULL, WEFT_ERR_INVALID, "WEFT_ALGORITHM", "rnig", "p2p/ring");
    all_fail("WEFT_SOCKET_IFNAME=nonesuch0", NULL, WEFT_ERR_INVALID, "WEFT_SOCKET_IFNAME",
             "nonesuch0", "lo");
    all_fail("NCCL_SOCKET_IFNAME=nonesuch0", NULL, WEFT_ERR_INVALID, "NCCL_SOCKET_IFNAME",
             "nonesuch0", "lo");
    all_fail("WEFT_NET=socket WEFT_COLL=shm", NULL, WEFT_ERR_PLUGIN, "WEFT_COLL", "WEFT_NET",
             "needs the net plugin shm");
}

static void a_misspelling_warns_once(void)
{
    const char *printed = all_work("1:WEFT_TIMOUT=5", "shm", 1);
    CHECK_CONTAINS(printed, "weft: warning: [rank 1] \"WEFT_TIMOUT\"");
    CHECK_CONTAINS(printed, "WEFT_TIMEOUT");
}

static void untidy_settings_work(void)
{
    all_work("WEFT_NET=\"Socket\"\r WEFT_REPRODUCIBLE=True 1:WEFT_REPRODUCIBLE=on", "socket", 0);
    all_work("WEFT_TUNER=^MODEL", "shm", 0);
}

static void ranks_settle_on_common_plugins(void)
{
    CHECK_CONTAINS(all_work("2:WEFT_NET=^shm", "socket", 1), "net plugin shm, because rank 2");
    samples_install(test_directory(), "tuner-learnt");
    char settings[4200];
    snprintf(settings, sizeof(settings), "1:WEFT_PLUGIN_PATH=%s 1:WEFT_LEARNT_SCORE=9999",
             test_directory());
    CHECK_CONTAINS(all_work(settings, "shm", 1), "tuner plugin learnt, because rank 0");
}

static void a_broken_plugin_costs_a_warning(void)
{
    samples_install(test_directory(), "net-abi");
    char settings[4200];
    snprintf(settings, sizeof(settings), "1:WEFT_PLUGIN_PATH=%s", test_directory());
    CHECK_CONTAINS(all_work(settings, "shm", 1), "/weft-net-abi.so");
}

static void all_ranks_name_the_difference(void)
{
    all_fail("0:WEFT_NET=shm 2:WEFT_NET=^shm", NULL, WEFT_ERR_MISMATCH, "shm", "rank 0", "rank 2");
    all_fail("2:WEFT_REPRODUCIBLE=1", NULL, WEFT_ERR_MISMATCH, "WEFT_REPRODUCIBLE", "rank 2",
             "\"1\"");
    all_fail("1:WEFT_ALGORITHM=ring", "aab", WEFT_ERR_MISMATCH, "WEFT_ALGORITHM", "rank 1", "ring");
    all_fail("2:WEFT_NET=^socket", "aab", WEFT_ERR_MISMATCH, "other hosts", "socket", "rank 2");
    all_fail("WEFT_NET=shm", "aab", WEFT_ERR_UNSUPPORTED, "other hosts", "shm", "WEFT_NET");
    samples_install(test_directory(), "tuner-learnt");
    setenv("WEFT_PLUGIN_PATH", test_directory(), 1);
    all_fail("2:WEFT_LEARNT_DATA=7", NULL, WEFT_ERR_MISMATCH, "tuner plugin learnt", "rank 2",
             "fingerprint");
}

static const test_case_t cases[] = {
    {"bad_values_fail", .supervise = bad_values_fail},
    {"a_misspelling_warns_once", .supervise = a_misspelling_warns_once},
    {"untidy_settings_work", .supervise = untidy_settings_work},
    {"ranks_settle_on_common_plugins", .supervise = ranks_settle_on_common_plugins},
    {"a_broken_plugin_costs_a_warning", .supervise = a_broken_plugin_costs_a_warning},
    {"all_ranks_name_the_difference", .supervise = all_ranks_name_the_difference},
};
TEST_MAIN(cases)
