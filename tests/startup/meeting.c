/* Ranks that are late, absent or lost, and roots that are not what they should be. */
#include "startup.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define FAILED 0 /* a flag */

/* ---- Absent and lost ranks ---- */

/* The first to run out of time ends the wait of all. */
static void fails_and_tries_again(void)
{
    if (test_rank() != 3) {
        CHECK_INIT_FAILS(WEFT_ERR_TIMEOUT, "rank 3 never joined (1 of 4", "WEFT_INIT_TIMEOUT");
        test_flag_raise(FAILED);
    }
    test_flag_wait(FAILED, 1);
    unsetenv("WEFT_INIT_TIMEOUT");
    lives_well();
}

static void after_the_others(void)
{
    if (getenv("WEFT_INIT_TIMEOUT"))
        await_listening_ports(3);
}

static void missing_rank(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    test_job_run(&(test_job_t){4, .main = fails_and_tries_again, .before_init = after_the_others,
                               .settings = "2:WEFT_INIT_TIMEOUT=0.5", .hosts = "abbb"});
}

static void lists_the_absent(void)
{
    CHECK_INIT_FAILS(WEFT_ERR_TIMEOUT, "ranks 2-7 never joined (6 of 8 absent)");
}

static void missing_ranks(void)
{
    start_ranks(&(test_job_t){8, .main = lists_the_absent, .settings = "WEFT_INIT_TIMEOUT=1"}, 0,
                2);
}

static int victim;

static void names_the_victim(void)
{
    char name[32];

    snprintf(name, sizeof(name), "rank %d ", victim);
    CHECK_INIT_FAILS(WEFT_ERR_PEER, name, "during init");
}

/* The root, a relay and its guest in turn, while the job waits for a fifth rank. */
static void death_during_init(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    for (victim = 0; victim < 3; victim++) {
        test_run_t *run =
            start_ranks(&(test_job_t){5, .main = names_the_victim, .hosts = "abbab"}, 0, 0);
        for (int rank = 0; rank < 4; rank++) {
            test_job_start_rank(run, rank);
            await_listening_ports(rank + 2);
        }
        test_signal(victim, SIGKILL);
        test_job_wait(run);
    }
}

static void names_the_stopped(void)
{
    CHECK_INIT_FAILS(WEFT_ERR_TIMEOUT, "rank 2", "stopped");
    test_flag_raise(FAILED);
}

static void stopped_during_init(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    test_run_t *run = start_ranks(
        &(test_job_t){4, .main = names_the_stopped, .settings = "3:WEFT_INIT_TIMEOUT=1"}, 0, 1);
    await_listening_ports(2);
    test_job_start_rank(run, 1);
    test_job_start_rank(run, 2);
    await_listening_ports(4);
    test_signal(2, SIGSTOP);
    test_job_start_rank(run, 3);
    test_flag_wait(FAILED, 3);
    test_signal(2, SIGKILL);
}

/* ---- The root ---- */

static void late_root(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    int proxy = listen_on(3128);
    test_run_t *run = start_ranks(
        &(test_job_t){6, sums_ranks, .hosts = "aabbbc",
                      .settings = "http_proxy=127.0.0.1:3128 https_proxy=127.0.0.1:3128 "
                                  "HTTP_PROXY=127.0.0.1:3128 ALL_PROXY=127.0.0.1:3128"},
        1, 6);
    test_sleep(0.5);
    test_job_start_rank(run, 0);
    test_job_wait(run);
    CHECK(fcntl(proxy, F_SETFL, O_NONBLOCK) == 0 && accept4(proxy, NULL, NULL, SOCK_CLOEXEC) < 0);
}

static void one_rank_per_host_speaks_to_the_root(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    test_run_t *run =
        start_ranks(&(test_job_t){9, sums_ranks, .hosts = "aabbbcccc", .settings = AT_ROOT}, 0, 0);
    for (int rank = 0; rank < 8; rank++) {
        test_job_start_rank(run, rank);
        await_listening_ports(rank + 2);
    }
    CHECK_EQUAL(count_connections_to(ROOT_PORT), 2);
    test_job_start_rank(run, 8);
}

static const char *expected_root, *expected_cause;

static void cannot_reach_the_root(void)
{
    if (test_rank() == 0)
        CHECK_INIT_FAILS(WEFT_ERR_SYSTEM, expected_root, "Address already in use", "WEFT_ROOT");
    else
        CHECK_INIT_FAILS(WEFT_ERR_TIMEOUT, expected_root, expected_cause, "WEFT_INIT_TIMEOUT");
}

/* One of the ranks hears the cause from the other, its relay. */
static test_run_t *expect_no_root(const char *root, const char *cause, int first)
{
    char settings[128];

    expected_root = root;
    expected_cause = cause;
    snprintf(settings, sizeof(settings),
             "WEFT_ROOT=%s 1:WEFT_INIT_TIMEOUT=1 2:WEFT_INIT_TIMEOUT=.7", root);
    return start_ranks(&(test_job_t){3, .main = cannot_reach_the_root, .settings = settings}, first,
                       3);
}

static void absent_root(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    expect_no_root("127.0.0.1:29500", "Connection refused", 1);
}

static void port_held_by_a_silent_listener(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    listen_on(ROOT_PORT);
    expect_no_root("127.0.0.1:29500", "not weft", 0);
}

static void port_held_by_another_service(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    int listener = listen_on(ROOT_PORT);
    test_run_t *run = expect_no_root("127.0.0.1:29500", "not weft", 0);
    pid_t service = fork();
    CHECK(service >= 0);
    if (service == 0)
        for (;;)
            send(accept4(listener, NULL, NULL, SOCK_CLOEXEC), "220 ready\r\n", 11, MSG_NOSIGNAL);
    test_job_wait(run);
    kill(service, SIGKILL);
}

static void cannot_listen_there(void)
{
    CHECK_INIT_FAILS(WEFT_ERR_SYSTEM, "192.0.2.1:29500", "an address of rank 0's host");
}

static void root_of_another_host(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    start_ranks(
        &(test_job_t){2, .main = cannot_listen_there, .settings = "WEFT_ROOT=192.0.2.1:29500"}, 0,
        1);
}

/* Names come from an empty /etc/hosts of the case's own, and from nowhere else. */
static void own_the_names(void)
{
    test_enter_namespaces(CLONE_NEWNET | CLONE_NEWNS);
    CHECK(chdir(test_directory()) == 0);
    CHECK_EQUAL(test_shell("touch hosts && echo 'hosts: files' >nsswitch.conf"), 0);
    if (mount("hosts", "/etc/hosts", NULL, MS_BIND, NULL) != 0 ||
        mount("nsswitch.conf", "/etc/nsswitch.conf", NULL, MS_BIND, NULL) != 0)
        test_skip("cannot mount over the resolver's files: %m");
}

static void name_never_resolves(void)
{
    own_the_names();
    expect_no_root("head:29500", "does not resolve", 1);
}

static int count_warnings(test_run_t *run, int ranks)
{
    int count = 0;

    for (int rank = 0; rank < ranks; rank++)
        for (const char *at = test_job_stderr(run, rank); (at = strstr(at, "WEFT_SECRET is not"));
             at++)
            count++;
    return count;
}

static void name_resolves_late(void)
{
    own_the_names();
    /* On the root's host, ranks would find it without the name. */
    test_run_t *run = test_job_start(
        &(test_job_t){3, sums_ranks, .hosts = "abb", .settings = "WEFT_ROOT=head:29500"});
    await_listening_ports(2);
    test_sleep(0.2);
    CHECK_EQUAL(test_shell("echo '127.0.1.1 head' >>hosts"), 0);
    test_job_wait(run);
    CHECK_EQUAL(count_warnings(run, 3), 1);

    run = test_job_run(
        &(test_job_t){2, sums_ranks, .settings = "WEFT_ROOT=head:29500 WEFT_SECRET=s"});
    CHECK_EQUAL(count_warnings(run, 2), 0);
    CHECK_EQUAL(count_warnings(test_job_run(&(test_job_t){2, sums_ranks}), 2), 0);
}

/* ---- Ports and descriptors ---- */

static void listens_in_range(weft_comm_t *comm)
{
    int ports[MAX_LISTENERS];

    sums_ranks(comm);
    int count = list_listening_ports(ports);
    CHECK(count >= test_ranks());
    for (int i = 0; i < count; i++)
        CHECK_THAT(ports[i] >= 20000 && ports[i] <= 20007, "port %d is open", ports[i]);
    test_barrier();
}

static void finds_no_port(void)
{
    CHECK_INIT_FAILS(WEFT_ERR_SYSTEM, "WEFT_PORT_RANGE", "20000-20001");
}

static void port_range(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    test_job_run(&(test_job_t){4, listens_in_range, .hosts = "abab",
                               .settings = "WEFT_PORT_RANGE=20000-20007"});
    test_job_run(&(test_job_t){3, .main = finds_no_port,
                               .settings = "WEFT_PORT_RANGE=20000-20001 WEFT_NET=shm"});
}

static void limit_descriptors(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){40, 40}) == 0);
}

static void leaves_at_once(weft_comm_t *comm)
{
    CHECK_EQUAL(weft_comm_size(comm), test_ranks());
}

/* Every rank is a host of its own, so no relay can help. */
static void runs_out_at_the_root(void)
{
    char host[16];
    snprintf(host, sizeof host, "%d", test_rank());
    setenv("WEFT_HOST_ID", host, 1);
    limit_descriptors();
    test_barrier();
    CHECK_INIT_FAILS(WEFT_ERR_SYSTEM, "rank 0", "the limit is 40 descriptors", "ulimit -n");
}

/* ---- One init after another ---- */

static void repeats(void)
{
    lives_well();
    int descriptors = count_descriptors(getpid());
    for (int round = 0; round < 30; round++)
        lives_well();
    CHECK_EQUAL(count_descriptors(getpid()), descriptors);
}

static void holds_several(void)
{
    weft_comm_t *comms[4];

    for (size_t i = 0; i < TEST_COUNT(comms); i++)
        comms[i] = test_init();
    for (size_t i = 0; i < TEST_COUNT(comms); i++) {
        sums_ranks(comms[i]);
        CHECK_OK(weft_comm_destroy(comms[i]));
    }
}

static void repeats_after_failures(void)
{
    int descriptors = count_descriptors(getpid());

    for (int round = 0; round < 10; round++) {
        setenv("WEFT_REPRODUCIBLE", test_rank() == round % test_ranks() ? "1" : "0", 1);
        CHECK_INIT_FAILS(WEFT_ERR_MISMATCH, "WEFT_REPRODUCIBLE");
        CHECK_EQUAL(count_descriptors(getpid()), descriptors);
        unsetenv("WEFT_REPRODUCIBLE");
        lives_well();
    }
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(missing_rank),
    TEST_SUPERVISED(missing_ranks, .flags = TEST_SERIAL),
    TEST_SUPERVISED(death_during_init),
    TEST_SUPERVISED(stopped_during_init),
    TEST_SUPERVISED(late_root),
    TEST_SUPERVISED(one_rank_per_host_speaks_to_the_root),
    TEST_SUPERVISED(absent_root),
    TEST_SUPERVISED(port_held_by_a_silent_listener),
    TEST_SUPERVISED(port_held_by_another_service),
    TEST_SUPERVISED(root_of_another_host),
    TEST_SUPERVISED(name_never_resolves),
    TEST_SUPERVISED(name_resolves_late),
    TEST_SUPERVISED(port_range),
    {"more_ranks_than_descriptors", .job = {48, leaves_at_once, .before_init = limit_descriptors}},
    {"more_hosts_than_descriptors", .job = {40, .main = runs_out_at_the_root},
     .flags = TEST_SERIAL},
    {"repeats_on_one_host", .job = {5, .main = repeats}},
    {"repeats_on_three_hosts", .job = {6, .main = repeats, .hosts = "abbcac"}},
    {"holds_several", .job = {4, .main = holds_several, .hosts = "aabb"}},
    {"repeats_after_failures", .job = {6, .main = repeats_after_failures, .hosts = "aabbbc"}},
    TEST_ON_RANKS(leaves_at_once, 13),
};

TEST_MAIN(cases)
