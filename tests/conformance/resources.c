/* Processor time, descriptors, threads and mappings. */
#include "suite.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define IDLE_SECONDS 5.0
#define CYCLES (TEST_SANITIZED ? 100 : 1000)
#define DESCRIPTOR_LIMIT 32

/* Rank 0 keeps two ranks waiting in a receive, one with a progress thread, and one in a barrier. */
void idle_ranks_sleep(weft_comm_t *comm)
{
    make_four_calls(comm);
    clock_t start = clock();
    if (test_rank() == 0) {
        test_sleep(IDLE_SECONDS);
        send_filled(comm, 8, 1, 0, 0);
        send_filled(comm, 8, 2, 0, 0);
    } else if (test_rank() < 3) {
        recv_filled(comm, 8, 0, 0, 0);
    }
    CHECK_OK(weft_barrier(comm, NULL));
    double share = (double)(clock() - start) / CLOCKS_PER_SEC / IDLE_SECONDS;
    CHECK_THAT(share < 0.02 * test_time_scale(), "waiting took %.1f%% of a core", 100 * share);
}

/* A sleeper that is not woken gets up by itself within 100 ms, so only the delay tells. A busy
 * machine may delay some of the rounds, but a lost wake-up delays them all. */
void sleepers_wake_promptly(weft_comm_t *comm)
{
    for (int by_collective = 0; by_collective < 2; by_collective++) {
        int prompt = 0;
        for (int round = 0; round < 10; round++) {
            CHECK_OK(weft_barrier(comm, NULL));
            test_barrier(); /* a lost wake-up in that one would shorten the next sleep */
            test_sleep(test_rank() == 0 ? 0.015 : 0);
            double sent = test_now();
            if (by_collective)
                CHECK_OK(weft_broadcast(comm, &sent, 1, WEFT_FLOAT64, 0, NULL));
            else if (test_rank() == 0)
                CHECK_OK(weft_send(comm, &sent, sizeof sent, 1, 0, NULL));
            else
                CHECK_OK(weft_recv(comm, &sent, sizeof sent, 0, 0, NULL, NULL));
            prompt += test_now() - sent < 0.02;
        }
        CHECK_THAT(prompt >= 5, "only %d of 10 wake-ups were prompt", prompt);
    }
}

typedef struct holdings {
    int descriptors, threads, shared_mappings;
} holdings_t;

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static holdings_t count_holdings(void)
{
    holdings_t held = {count_entries("/proc/self/fd"), count_entries("/proc/self/task")};
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps);
    for (char access[5]; fscanf(maps, "%*s %4s%*[^\n]", access) == 1;)
        held.shared_mappings += access[3] == 's';
    fclose(maps);
    return held;
}

/* Peers' last words may be on their way, and a joined thread may linger in /proc. */
static void check_holdings_return_to(holdings_t before)
{
    for (double end = test_now() + 5;; test_sleep(0.01)) {
        holdings_t now = count_holdings();
        if (now.descriptors <= before.descriptors && now.threads <= before.threads &&
            now.shared_mappings <= before.shared_mappings)
            return;
        CHECK_THAT(test_now() < end, "%d more descriptors, %d threads and %d shared mappings",
                   now.descriptors - before.descriptors, now.threads - before.threads,
                   now.shared_mappings - before.shared_mappings);
    }
}

static void use_and_destroy(weft_comm_t *comm)
{
    send_filled(comm, 8, 1 - test_rank(), 0, 0);
    recv_filled(comm, 8, 1 - test_rank(), 0, 0);
    CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, 100, .weft_memory = TEST_EVERYBODY});
    CHECK_OK(weft_comm_destroy(comm));
}

void splits_leak_nothing(weft_comm_t *comm)
{
    holdings_t before = {0};
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        weft_comm_t *sub = NULL;
        CHECK_OK(weft_comm_split(comm, 0, 0, &sub));
        use_and_destroy(sub);
        if (cycle == 5)
            before = count_holdings();
    }
    check_holdings_return_to(before);
    CHECK_OK(weft_barrier(comm, NULL));
}

/* A plugin's libraries may keep something from their first use. */
static void init_again_and_again(void)
{
    use_and_destroy(test_init());
    holdings_t before = count_holdings();
    for (int cycle = 0; cycle < CYCLES; cycle++)
        use_and_destroy(test_init());
    check_holdings_return_to(before);
}

void inits_leak_nothing(void)
{
    test_job_run(&(test_job_t){2, .main = init_again_and_again});
}

enum {
    FLAG_TOLD_WHY,
    FLAG_FAILED
};

static int starved_rank, spare_descriptors;

static void lower_the_limit(void)
{
    struct rlimit limit = {DESCRIPTOR_LIMIT, DESCRIPTOR_LIMIT};
    CHECK(!setrlimit(RLIMIT_NOFILE, &limit));
}

static weft_status_t talk_to_everyone(weft_comm_t *comm)
{
    weft_status_t status = WEFT_OK;
    for (int peer = 0; peer < test_ranks() && !status; peer++)
        status = weft_send(comm, NULL, 0, peer, 0, NULL);
    for (int peer = 0; peer < test_ranks() && !status; peer++)
        status = weft_recv(comm, NULL, 0, peer, 0, NULL, NULL);
    return status ? status : sum_floats(comm, 100000, 0);
}

static void note_failure(weft_status_t status)
{
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s: %s\n", weft_status_name(status), weft_last_error());
    CHECK(status != WEFT_ERR_TIMEOUT);
    test_flag_raise(FLAG_FAILED);
    if (strstr(weft_last_error(), "ulimit -n"))
        test_flag_raise(FLAG_TOLD_WHY);
}

/* Returns whether the job worked. If not, some rank has named the cause and the remedy. */
static bool run_short_of_descriptors(int ranks, void (*life)(void))
{
    test_context("rank %d has %d spare descriptors", starved_rank, spare_descriptors);
    test_job_run(
        &(test_job_t){ranks, .main = life, .settings = "WEFT_TIMEOUT=20 WEFT_INIT_TIMEOUT=20"});
    CHECK_THAT(!test_flag_count(FLAG_FAILED) || test_flag_count(FLAG_TOLD_WHY),
               "no rank was told to raise ulimit -n");
    return !test_flag_count(FLAG_FAILED);
}

static void live_under_the_limit(void)
{
    weft_comm_t *comm = NULL;
    lower_the_limit();
    weft_status_t status = weft_comm_init(NULL, &comm);
    note_failure(status ? status : talk_to_everyone(comm));
    weft_comm_destroy(comm);
}

void limit_of_32_descriptors(void)
{
    CHECK_THAT(run_short_of_descriptors(2, live_under_the_limit), "two ranks need more than 32");
    run_short_of_descriptors(24, live_under_the_limit);
}

static void live_with_few_to_spare(void)
{
    int hoard[DESCRIPTOR_LIMIT], held = 0;
    if (test_rank() == starved_rank) {
        lower_the_limit();
        while ((hoard[held] = dup(STDERR_FILENO)) >= 0)
            held++;
        for (int i = 0; i < spare_descriptors && held; i++)
            close(hoard[--held]);
    }
    weft_comm_t *comm = NULL;
    weft_status_t status = weft_comm_init(NULL, &comm);
    note_failure(status ? status : talk_to_everyone(comm));
    /* Without a descriptor it may have had no way to tell its peer, as a launcher would. */
    if (status && test_rank() == starved_rank)
        test_signal(1 - starved_rank, SIGKILL);
    weft_comm_destroy(comm);
    while (held)
        close(hoard[--held]);
}

void descriptors_run_out_at_each_step(void)
{
    for (starved_rank = 0; starved_rank < 2; starved_rank++) {
        for (spare_descriptors = 0; !run_short_of_descriptors(2, live_with_few_to_spare);)
            CHECK(++spare_descriptors < DESCRIPTOR_LIMIT);
        CHECK(spare_descriptors > 0);
    }
}
