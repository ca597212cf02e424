/* Many ranks start, all-reduce and exit. Each case prints what that cost a rank. */
#include "startup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RANKS_PER_HOST 8

enum {
    LINKS,
    ENDPOINTS,
    REQUESTS,
    MEMORY_KIB,
    MEASURES
};

static uint64_t (*costs)[MEASURES];
static bool spread;

/* Its share of anonymous and shared memory: the libraries' pages are left out. */
static int64_t memory_kib(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "re");
    char line[128];
    int64_t kib = 0;

    CHECK(file);
    while (fgets(line, sizeof(line), file))
        if (strncmp(line, "Pss_Anon:", 9) == 0 || strncmp(line, "Pss_Shmem:", 10) == 0)
            kib += strtol(strchr(line, ':') + 1, NULL, 10);
    fclose(file);
    return kib;
}

static void measure(void)
{
    weft_stats_t stats = {sizeof(stats)};
    char host[16];

    snprintf(host, sizeof(host), "host%d", spread ? test_rank() / RANKS_PER_HOST : 0);
    setenv("WEFT_HOST_ID", host, 1);
    weft_comm_t *comm = test_init();
    sums_ranks(comm);
    CHECK_OK(weft_comm_stats(comm, &stats));
    uint64_t *own = costs[test_rank()];
    own[LINKS] = stats.control_links;
    own[ENDPOINTS] = stats.endpoints;
    own[REQUESTS] = stats.store_requests;
    own[MEMORY_KIB] = (uint64_t)memory_kib();
    sums_ranks(comm);
    CHECK_OK(weft_comm_destroy(comm));
}

static void run(int log_ranks, bool on_hosts)
{
    static const char *const names[MEASURES] = {"control links", "endpoints", "store requests",
                                                "KiB of memory"};
    const int limits[MEASURES] = {4 * log_ranks, 2 * log_ranks, 4, 4096};
    int ranks = 1 << log_ranks;

    spread = on_hosts;
    costs = test_shared((size_t)ranks * sizeof(*costs));
    test_job_run(&(test_job_t){ranks, .main = measure});
    for (int i = 0; i < MEASURES; i++) {
        uint64_t sum = 0, most = 0;
        for (int rank = 0; rank < ranks; rank++) {
            sum += costs[rank][i];
            most = costs[rank][i] > most ? costs[rank][i] : most;
        }
        printf("%s: mean %.1f, most %ju\n", names[i], (double)sum / ranks, (uintmax_t)most);
        CHECK_THAT(most <= (uint64_t)limits[i] || (i == MEMORY_KIB && TEST_SANITIZED),
                   "a rank has %ju %s", (uintmax_t)most, names[i]);
    }
}

#define AT_SCALE(name, log_ranks, on_hosts) \
    static void name(void)                  \
    {                                       \
        run(log_ranks, on_hosts);           \
    }

AT_SCALE(ranks_16, 4, false)
AT_SCALE(ranks_64, 6, false)
AT_SCALE(ranks_256, 8, false)
AT_SCALE(ranks_16_on_2_hosts, 4, true)
AT_SCALE(ranks_64_on_8_hosts, 6, true)
AT_SCALE(ranks_256_on_32_hosts, 8, true)

static const test_case_t cases[] = {
    TEST_SUPERVISED(ranks_16),
    TEST_SUPERVISED(ranks_64),
    TEST_SUPERVISED(ranks_256, .flags = TEST_HEAVY),
    TEST_SUPERVISED(ranks_16_on_2_hosts),
    TEST_SUPERVISED(ranks_64_on_8_hosts),
    TEST_SUPERVISED(ranks_256_on_32_hosts, .flags = TEST_HEAVY),
};

TEST_MAIN(cases)
