/* Who gets in. Every case has a network namespace of its own, so that each listener that it finds
 * is one of its own ranks'. */
#include "base/wire.h"
#include "rig.h"
#include "startup.h"

#include <sched.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SECRET "WEFT_SECRET=sesame "
#define SILENT_STRAYS 150

enum {
    JOINED,
    PESTERED,
    DONE
};

/* ---- Processes of other jobs ---- */

static const char *expected_reason;

static void is_refused(void)
{
    CHECK_INIT_FAILS(WEFT_ERR_REFUSED, expected_reason);
}

static void intrude(int rank, int ranks, const char *settings, const char *reason)
{
    char all[128];

    expected_reason = reason;
    for (const char *host = "abc"; *host; host++) {
        snprintf(all, sizeof(all), AT_ROOT SECRET "WEFT_HOST_ID=%c %s", *host, settings);
        test_job_wait(
            start_ranks(&(test_job_t){ranks, .main = is_refused, .settings = all}, rank, rank + 1));
    }
}

/* Intruders come from the root's host, from a host with a relay, and from a host of their own. */
static test_run_t *start_all_but_one(void (*body)(weft_comm_t *comm))
{
    test_enter_namespaces(CLONE_NEWNET);
    test_run_t *run =
        start_ranks(&(test_job_t){4, body, .hosts = "abba", .settings = AT_ROOT SECRET}, 0, 3);
    await_listening_ports(4);
    return run;
}

static void stale_ranks(void)
{
    test_run_t *run = start_all_but_one(sums_ranks);
    intrude(1, 4, "", "rank 1 has already joined");
    intrude(2, 4, "", "rank 2 has already joined");
    intrude(3, 5, "", "world size is 5, but rank 0 has a size of 4");
    intrude(7, 8, "", "world size is 8");
    test_job_start_rank(run, 3);
}

static void wrong_secret(void)
{
    test_run_t *run = start_all_but_one(sums_ranks);
    intrude(3, 4, "WEFT_SECRET=barley", "WEFT_SECRET differs");
    intrude(3, 4, "WEFT_SECRET", "WEFT_SECRET differs");
    test_job_start_rank(run, 3);
}

/* It is there first, and so is its host's relay when the root comes. */
static void stale_relay(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    expected_reason = "WEFT_SECRET differs";
    test_run_t *stale = start_ranks(
        &(test_job_t){3, .main = is_refused, .hosts = "abb", .settings = AT_ROOT}, 1, 2);
    test_sleep(0.1);
    test_run_t *run =
        start_ranks(&(test_job_t){3, sums_ranks, .hosts = "abb", .settings = AT_ROOT SECRET}, 2, 3);
    test_sleep(0.1);
    test_job_start_rank(run, 0);
    test_job_wait(stale);
    test_job_start_rank(run, 1);
}

static handshake_result_t knock(int port, const char *secret, uint32_t version)
{
    credentials_t credentials = rig_credentials(secret, version, 3, 4);
    int fd = connect_to(port);

    CHECK(sodium_init() >= 0);
    handshake_result_t result = rig_shake_hands(fd, &credentials, true, NULL);
    close(fd);
    return result;
}

/* A rank of an earlier job knows the secret, but not this job's seed. */
static void secret_alone_opens_no_link(void)
{
    int ports[MAX_LISTENERS];
    test_run_t *run = start_all_but_one(sums_ranks);

    for (int i = list_listening_ports(ports); i-- > 0;)
        if (ports[i] != ROOT_PORT)
            CHECK_EQUAL(knock(ports[i], "sesame", WIRE_VERSION), HANDSHAKE_WRONG_KEY);
    test_job_start_rank(run, 3);
}

/* ---- Other wire versions ---- */

static void names_the_versions(void)
{
    CHECK_INIT_FAILS(WEFT_ERR_MISMATCH, "wire version 77", "same release");
}

static void joiner_of_another_version(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    test_run_t *run = start_ranks(
        &(test_job_t){4, .main = names_the_versions, .hosts = "abbb", .settings = AT_ROOT SECRET},
        0, 2);
    await_listening_ports(3);
    CHECK_EQUAL(knock(ROOT_PORT, "barley", 66), HANDSHAKE_WRONG_KEY);
    CHECK_EQUAL(knock(ROOT_PORT, "sesame", 77), HANDSHAKE_PROVED);
    test_job_start_rank(run, 2);
}

static void root_of_another_version(void)
{
    credentials_t credentials = rig_credentials("sesame", 77, 0, 3);

    test_enter_namespaces(CLONE_NEWNET);
    start_ranks(&(test_job_t){3, .main = names_the_versions, .settings = AT_ROOT SECRET}, 1, 3);
    int listener = listen_on(ROOT_PORT);
    CHECK(sodium_init() >= 0);
    for (int joiner = 0; joiner < 2; joiner++)
        CHECK_EQUAL(
            rig_shake_hands(accept4(listener, NULL, NULL, SOCK_CLOEXEC), &credentials, false, NULL),
            HANDSHAKE_PROVED);
}

/* ---- Strays ---- */

static int strays[4096], stray_count;

static void pester(int (*open_one)(const void *where), const void *where)
{
    uint8_t junk[200];

    for (int i = 0; i < SILENT_STRAYS; i++) {
        int fd = open_one(where);
        test_fill(junk, sizeof(junk), (uint64_t)i);
        memcpy(junk, "weft\r\n\032\n", i % 2 ? 8 : 0);
        if (i < 20)
            send(fd, junk, (size_t)i * 10, MSG_NOSIGNAL);
        if (i < 10)
            close(fd);
        else
            strays[stray_count++] = fd;
    }
}

static int open_port(const void *port)
{
    return connect_to(*(const int *)port);
}

static int open_name(const void *name)
{
    struct sockaddr_un at = {AF_UNIX};
    size_t length = strcspn(name, "\n");
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    memcpy(at.sun_path + 1, (const char *)name + 1, length - 1);
    CHECK(connect(fd, (struct sockaddr *)&at, offsetof(struct sockaddr_un, sun_path) + length) ==
          0);
    return fd;
}

static void pester_every_listener(void)
{
    int ports[MAX_LISTENERS], name_count = 0;
    char line[256], names[MAX_LISTENERS][64];
    FILE *table = fopen("/proc/net/unix", "re");

    CHECK(table);
    while (fgets(line, sizeof(line), table) && name_count < MAX_LISTENERS)
        if (strstr(line, " 00010000 ") && strstr(line, "@weft-"))
            snprintf(names[name_count++], sizeof(names[0]), "%s", strchr(line, '@'));
    fclose(table);
    CHECK(name_count >= 3);
    for (int i = 0; i < name_count; i++)
        pester(open_name, names[i]);
    for (int i = list_listening_ports(ports); i-- > 0;)
        pester(open_port, &ports[i]);
}

static void close_strays(void)
{
    while (stray_count > 0)
        close(strays[--stray_count]);
}

static void require_descriptors(void)
{
    struct rlimit limit;

    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = TEST_COUNT(strays);
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        test_skip("needs %zu descriptors", TEST_COUNT(strays));
}

/* An unproved connection may stay for 10 s, so a job that waited for one would time out. */
static void strays_during_init(void)
{
    require_descriptors();
    test_enter_namespaces(CLONE_NEWNET);
    test_run_t *run =
        start_ranks(&(test_job_t){4, sums_ranks, .hosts = "abbc", .before_init = close_strays,
                                  .settings = "WEFT_INIT_TIMEOUT=9 WEFT_TIMEOUT=9"},
                    0, 3);
    await_listening_ports(4);
    pester_every_listener();
    test_job_start_rank(run, 3);
}

static void outlasts_strays(weft_comm_t *comm)
{
    weft_stats_t stats = {sizeof(stats)};

    sums_ranks(comm);
    test_barrier();
    test_flag_raise(JOINED);
    test_flag_wait(PESTERED, 1);
    sums_ranks(comm);
    CHECK_OK(weft_comm_stats(comm, &stats));
    CHECK(stats.control_links <= 2 * (uint64_t)(test_ranks() - 1));
    test_flag_raise(JOINED);
    test_flag_wait(DONE, 1);
}

static void strays_after_init(void)
{
    require_descriptors();
    test_enter_namespaces(CLONE_NEWNET);
    test_job_start(&(test_job_t){3, outlasts_strays, .hosts = "abb", .settings = "WEFT_TIMEOUT=9"});
    test_flag_wait(JOINED, 3);
    int before = count_descriptors(test_pid(1));
    pester_every_listener();
    test_flag_raise(PESTERED);
    test_flag_wait(JOINED, 6);
    CHECK(count_descriptors(test_pid(1)) < before + 2 * SILENT_STRAYS);
    close_strays();
    for (double began = test_now(); count_descriptors(test_pid(1)) > before; test_sleep(0.01))
        CHECK_THAT(test_now() - began < 20, "descriptors have leaked");
    test_flag_raise(DONE);
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(stale_ranks),
    TEST_SUPERVISED(wrong_secret),
    TEST_SUPERVISED(stale_relay),
    TEST_SUPERVISED(secret_alone_opens_no_link),
    TEST_SUPERVISED(joiner_of_another_version),
    TEST_SUPERVISED(root_of_another_version),
    TEST_SUPERVISED(strays_during_init),
    TEST_SUPERVISED(strays_after_init),
};

TEST_MAIN(cases)
