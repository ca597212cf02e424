/* Whole jobs on networks that are awkward, or that fail. Rank R is on host R unless stated. */
#include "network.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>

#define MIB ((size_t)1 << 20)
#define PEER_TIMEOUT 3
#define SHORT_PEER_TIMEOUT "WEFT_PEER_TIMEOUT=3"
/* For the news to reach every rank on a busy machine. */
#define SLACK_SECONDS 1.5

enum {
    FLAG_RUNNING,
    FLAG_GO,
    FLAG_FAILED
};

static void one_per_host(void)
{
    test_network_join(test_rank());
}

/* Every pair of ranks trades `bytes`. */
static weft_status_t trade(weft_comm_t *comm, size_t bytes)
{
    static uint64_t round;
    size_t ranks = (size_t)test_ranks(), rank = (size_t)test_rank();
    uint8_t *out = test_malloc(ranks * bytes), *in = test_malloc(ranks * bytes);

    round += ranks * ranks;
    for (size_t peer = 0; peer < ranks; peer++)
        test_fill(out + peer * bytes, bytes, round + rank * ranks + peer);
    weft_status_t status = weft_alltoall(comm, out, in, bytes, WEFT_UINT8, NULL);
    for (size_t peer = 0; peer < ranks && status == WEFT_OK; peer++)
        CHECK_FILLED(in + peer * bytes, bytes, round + peer * ranks + rank);
    free(out);
    free(in);
    return status;
}

static void works(weft_comm_t *comm)
{
    CHECK_OK(trade(comm, 8));
    CHECK_OK(trade(comm, MIB));
    CHECK_CONTAINS(weft_comm_net(comm, (test_rank() + 1) % test_ranks()), "socket");
}

static void make_network(int hosts, int links, unsigned families)
{
    test_network_create(hosts);
    for (int link = 0; link < links; link++)
        test_network_add_link(link, families);
}

/* ---- Starting ---- */

/* For this rank alone. */
static void replace_file(const char *path, const char *text)
{
    char copy[512];

    snprintf(copy, sizeof(copy), "%s/%s.%d", test_directory(), basename(path), test_rank());
    FILE *file = fopen(copy, "we");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
    if (unshare(CLONE_NEWNS) != 0 || mount(copy, path, NULL, MS_BIND, NULL) != 0)
        test_skip("cannot mount a file over %s: %m", path);
}

static void find_root_by_name(const char *hosts_file)
{
    const char *by_address = getenv("WEFT_ROOT");
    char root[64];

    CHECK(by_address);
    snprintf(root, sizeof(root), "host0%s", strrchr(by_address, ':'));
    setenv("WEFT_ROOT", root, 1);
    one_per_host();
    replace_file("/etc/hosts", hosts_file);
}

static void name_as_debian_does(void)
{
    char hosts_file[128];

    snprintf(hosts_file, sizeof(hosts_file), "127.0.0.1 localhost\n127.0.1.1 host%d\n%s",
             test_rank(), test_rank() ? "10.0.0.1 host0\n" : "");
    find_root_by_name(hosts_file);
}

/* Besides docker0, each host has a bridge that seems to share a subnet with the others' and does
 * not. Both come before the real link. */
static void wrong_interface(void)
{
    test_network_create(3);
    for (int host = 0; host < 3; host++)
        test_network_run(host,
                         "ip link add name docker0 up type bridge; "
                         "ip address add 172.17.0.1/16 dev docker0; "
                         "ip link add name cni0 up type bridge; "
                         "ip address add 10.88.0.%d/16 dev cni0",
                         host + 1);
    test_network_add_link(0, TEST_IPV4);
    test_job_run(&(test_job_t){3, works, .before_init = name_as_debian_does});
}

/* Hosts 1 and 2 reach the root on link 0, and each other only on link 1. */
static void preferred_route_is_a_dead_end(void)
{
    make_network(3, 2, TEST_IPV4);
    CHECK_EQUAL(test_shell("PATH=$PATH:/usr/sbin:/sbin; for port in port1-0 port2-0; do "
                           "ip link set dev $port type bridge_slave isolated on || exit; done"),
                0);
    test_job_run(&(test_job_t){3, works, .before_init = one_per_host});
}

static void ipv6_only(void)
{
    make_network(3, 1, TEST_IPV6);
    test_job_run(&(test_job_t){3, works, .before_init = one_per_host});
}

static void name_root_in_both_families(void)
{
    find_root_by_name("10.0.0.1 host0\nfd00::1 host0\n");
}

static void prefer_a_family(void)
{
    name_root_in_both_families();
    replace_file("/etc/gai.conf", test_rank() % 2
                                      ? "precedence ::ffff:0:0/96 100\nprecedence ::/0 1\n"
                                      : "precedence ::ffff:0:0/96 1\nprecedence ::/0 100\n");
}

static void opposite_family_preferences(void)
{
    make_network(3, 1, TEST_IPV4 | TEST_IPV6);
    test_job_run(&(test_job_t){3, works, .before_init = prefer_a_family});
}

static void fails_with_both_addresses(void)
{
    weft_comm_t *comm = NULL;

    weft_status_t status = weft_comm_init(NULL, &comm);
    while (status == WEFT_OK)
        status = trade(comm, MIB);
    CHECK_ERROR(status, WEFT_ERR_PEER, "10.0.0.2", "fd00::3");
    test_barrier();
    weft_comm_destroy(comm);
}

static void no_family_in_common(void)
{
    make_network(3, 1, TEST_IPV4 | TEST_IPV6);
    test_network_run(1, "ip -6 address flush dev eth0");
    test_network_run(2, "ip -4 address flush dev eth0");
    test_job_run(&(test_job_t){3, .main = fails_with_both_addresses,
                               .before_init = name_root_in_both_families});
}

static void refuses_the_filter(void)
{
    weft_comm_t *comm = NULL;

    CHECK_ERROR(weft_comm_init(NULL, &comm), WEFT_ERR_INVALID, "NCCL_SOCKET_IFNAME", "eht0",
                "lo, eth0");
}

static void unknown_interface(void)
{
    make_network(2, 1, TEST_IPV4);
    test_job_run(&(test_job_t){2, .main = refuses_the_filter, .before_init = one_per_host,
                               .settings = "NCCL_SOCKET_IFNAME=eht0"});
}

static int warnings_about_the_secret(void (*place)(void), const char *settings)
{
    test_run_t *run =
        test_job_run(&(test_job_t){2, works, .before_init = place, .settings = settings});
    int count = 0;

    for (int rank = 0; rank < 2; rank++) {
        const char *text = test_job_stderr(run, rank);
        for (; (text = strstr(text, "weft: warning: ")); text++, count++)
            CHECK_CONTAINS(text, "WEFT_SECRET");
    }
    return count;
}

static void open_root_warns_once(void)
{
    make_network(2, 1, TEST_IPV4);
    CHECK_EQUAL(warnings_about_the_secret(one_per_host, NULL), 1);
    CHECK_EQUAL(warnings_about_the_secret(name_as_debian_does, NULL), 1);
    CHECK_EQUAL(warnings_about_the_secret(one_per_host, "WEFT_SECRET=sesame"), 0);
    CHECK_EQUAL(warnings_about_the_secret(NULL, "0:WEFT_HOST_ID=a 1:WEFT_HOST_ID=b"), 0);
}

/* ---- Several links ---- */

/* Further lanes join in their own time, so this waits until one is in use. */
static void use_second_link(weft_comm_t *comm)
{
    for (uint64_t sent = 0; sent < MIB;) {
        CHECK_OK(trade(comm, MIB));
        sent = test_network_bytes_sent(test_rank(), 1);
        CHECK_OK(weft_allreduce(comm, &sent, &sent, 1, WEFT_UINT64, WEFT_MIN, NULL));
    }
}

static void shares_the_load(weft_comm_t *comm)
{
    uint64_t before[2];

    use_second_link(comm);
    for (int link = 0; link < 2; link++)
        before[link] = test_network_bytes_sent(test_rank(), link);
    CHECK_OK(trade(comm, 32 * MIB));
    test_barrier();
    for (int link = 0; link < 2; link++)
        CHECK(test_network_bytes_sent(test_rank(), link) - before[link] > 4 * MIB);
}

static void two_links_both_carry_data(void)
{
    make_network(2, 2, TEST_IPV4 | TEST_IPV6);
    test_job_run(&(test_job_t){2, shares_the_load, .before_init = one_per_host});
}

static void filter_keeps_data_off_a_link(void)
{
    make_network(2, 2, TEST_IPV4);
    test_job_run(&(test_job_t){2, works, .before_init = one_per_host,
                               .settings = "WEFT_SOCKET_IFNAME=^eth0"});
    CHECK(test_network_bytes_sent(1, 0) < MIB / 16);
    CHECK(test_network_bytes_sent(1, 1) > MIB);
}

/* ---- Failing ---- */

static void trades_until_told(weft_comm_t *comm)
{
    CHECK_OK(trade(comm, 2 * MIB));
    test_flag_raise(FLAG_RUNNING);
    for (int32_t told = 0; !told;) {
        told = test_flag_count(FLAG_GO);
        CHECK_OK(trade(comm, 2 * MIB));
        CHECK_OK(weft_allreduce(comm, &told, &told, 1, WEFT_INT32, WEFT_MIN, NULL));
    }
}

static void link_flap(void)
{
    make_network(2, 1, TEST_IPV4);
    test_run_t *run =
        test_job_start(&(test_job_t){2, trades_until_told, .before_init = one_per_host});
    test_flag_wait(FLAG_RUNNING, 2);
    test_network_set_link(1, 0, false);
    test_sleep(3);
    test_network_set_link(1, 0, true);
    test_flag_raise(FLAG_GO);
    test_job_wait(run);
}

static struct {
    int link;
    const char *names[4]; /* by rank: whom its error must name */
} outage;

static void trades_until_it_fails(weft_comm_t *comm)
{
    weft_status_t status;
    char interface[16];

    if (outage.link == 1)
        use_second_link(comm);
    CHECK_OK(trade(comm, MIB));
    test_flag_raise(FLAG_RUNNING);
    while ((status = trade(comm, MIB)) == WEFT_OK)
        continue;
    test_flag_raise(FLAG_FAILED);
    snprintf(interface, sizeof(interface), "eth%d", outage.link);
    CHECK_ERROR(status, WEFT_ERR_PEER, outage.names[test_rank()], interface, "WEFT_PEER_TIMEOUT");
    test_barrier();
}

static void run_into_outage(int ranks, void (*cut)(int, int, bool), bool how)
{
    test_run_t *run = test_job_start(&(test_job_t){
        ranks, trades_until_it_fails, .before_init = one_per_host, .settings = SHORT_PEER_TIMEOUT});

    test_flag_wait(FLAG_RUNNING, ranks);
    cut(ranks - 1, outage.link, how);
    double cut_at = test_now();
    test_flag_wait(FLAG_FAILED, ranks);
    double took = test_now() - cut_at;
    CHECK_THAT(took < PEER_TIMEOUT + SLACK_SECONDS, "it took %.1f s", took);
    test_job_wait(run);
}

/* Of this many ranks, some pairs have no control link until they first talk. */
#define STRANGERS 8

static void two_hosts_in_turn(void)
{
    test_network_join(test_rank() % 2);
}

static weft_status_t hear_from_the_other_host(weft_comm_t *comm)
{
    int rank = test_rank(), from = (rank + STRANGERS - 3) % STRANGERS, heard = -1;
    weft_request_t *sending = NULL;

    test_flag_raise(FLAG_RUNNING);
    test_flag_wait(FLAG_GO, 1);
    weft_status_t status = weft_send(comm, &rank, sizeof(rank), (rank + 3) % STRANGERS, 0,
                                     &WEFT_OPTS(.request = &sending));
    if (status != WEFT_OK)
        return status;
    status = weft_recv(comm, &heard, sizeof(heard), from, 0, NULL, NULL);
    CHECK(status != WEFT_OK || heard == from);
    weft_status_t sent = weft_wait(sending);
    return status != WEFT_OK ? status : sent;
}

static void first_contact_works(weft_comm_t *comm)
{
    CHECK_OK(hear_from_the_other_host(comm));
}

static void first_contact_fails(weft_comm_t *comm)
{
    CHECK_STATUS(hear_from_the_other_host(comm), WEFT_ERR_PEER);
    test_flag_raise(FLAG_FAILED);
    test_barrier();
}

static test_run_t *meet_during_outage(void (*body)(weft_comm_t *), const char *settings)
{
    make_network(2, 1, TEST_IPV4);
    test_run_t *run = test_job_start(
        &(test_job_t){STRANGERS, body, .before_init = two_hosts_in_turn, .settings = settings});
    test_flag_wait(FLAG_RUNNING, STRANGERS);
    test_network_set_link(1, 0, false);
    test_flag_raise(FLAG_GO);
    return run;
}

static void first_contact_during_a_flap(void)
{
    test_run_t *run = meet_during_outage(first_contact_works, NULL);

    test_sleep(1);
    test_network_set_link(1, 0, true);
    test_job_wait(run);
}

static void first_contact_after_the_link_died(void)
{
    test_run_t *run = meet_during_outage(first_contact_fails, SHORT_PEER_TIMEOUT);
    double cut_at = test_now();

    test_flag_wait(FLAG_FAILED, STRANGERS);
    double took = test_now() - cut_at;
    CHECK_THAT(took < PEER_TIMEOUT + SLACK_SECONDS, "it took %.1f s", took);
    test_job_wait(run);
}

static void rank_7_calls_rank_2_which_left(void)
{
    weft_comm_t *comm = test_init();
    int heard;

    if (test_rank() == 2)
        weft_comm_destroy(comm);
    test_barrier();
    if (test_rank() == 7) {
        test_network_set_link(1, 1, false);
        CHECK_ERROR(weft_recv(comm, &heard, sizeof(heard), 2, 0, NULL, &WEFT_OPTS(.timeout = 10)),
                    WEFT_ERR_PEER, "rank 2 (host host0)");
    }
    test_barrier();
    if (test_rank() != 2)
        weft_comm_destroy(comm);
}

static void dead_link_does_not_hide_a_departure(void)
{
    make_network(2, 2, TEST_IPV4);
    test_job_run(&(test_job_t){STRANGERS, .main = rank_7_calls_rank_2_which_left,
                               .before_init = two_hosts_in_turn});
}

static void link_down_for_good(void)
{
    outage.names[0] = "rank 1 (host host1)";
    outage.names[1] = "rank 0 (host host0)";
    make_network(2, 1, TEST_IPV4);
    run_into_outage(2, test_network_set_link, false);
}

/* Control traffic keeps to link 0, so only the plugin can tell. Both ranks then share whichever
 * diagnosis came first. */
static void second_link_goes_silent(void)
{
    outage.link = 1;
    outage.names[0] = outage.names[1] = "(host host";
    make_network(2, 2, TEST_IPV4);
    run_into_outage(2, test_network_set_silent, true);
}

static void host_goes_silent(void)
{
    outage.names[0] = outage.names[1] = outage.names[2] = "rank 3 (host host3)";
    outage.names[3] = "(host host";
    make_network(4, 1, TEST_IPV4);
    run_into_outage(4, test_network_set_silent, true);
}

/* Rank 0 sends far more than the stopped rank's kernel takes. */
static void floods_rank_1(weft_comm_t *comm)
{
    enum {
        MESSAGES = 64,
        BYTES = 256 << 10
    };
    uint8_t *buffer = test_malloc(BYTES);

    CHECK_OK(trade(comm, 8));
    test_flag_raise(FLAG_RUNNING);
    test_flag_wait(FLAG_GO, 1);
    for (uint64_t i = 0; i < MESSAGES; i++) {
        if (test_rank() == 0) {
            test_fill(buffer, BYTES, i);
            CHECK_OK(weft_send(comm, buffer, BYTES, 1, 0, NULL));
        } else {
            CHECK_OK(weft_recv(comm, buffer, BYTES, 0, 0, NULL, NULL));
            CHECK_FILLED(buffer, BYTES, i);
        }
    }
    free(buffer);
}

static void stopped_rank_is_not_a_broken_link(void)
{
    make_network(2, 1, TEST_IPV4);
    test_run_t *run = test_job_start(&(test_job_t){2, floods_rank_1, .before_init = one_per_host,
                                                   .settings = "0:WEFT_PEER_TIMEOUT=2"});
    test_flag_wait(FLAG_RUNNING, 2);
    test_signal(1, SIGSTOP);
    test_flag_raise(FLAG_GO);
    test_sleep(3.5);
    test_signal(1, SIGCONT);
    test_job_wait(run);
}

static const test_case_t cases[] = {
    {"wrong_interface", .supervise = wrong_interface},
    {"preferred_route_is_a_dead_end", .supervise = preferred_route_is_a_dead_end},
    {"ipv6_only", .supervise = ipv6_only},
    {"opposite_family_preferences", .supervise = opposite_family_preferences},
    {"no_family_in_common", .supervise = no_family_in_common},
    {"unknown_interface", .supervise = unknown_interface},
    {"open_root_warns_once", .supervise = open_root_warns_once},
    {"two_links_both_carry_data", .supervise = two_links_both_carry_data},
    {"filter_keeps_data_off_a_link", .supervise = filter_keeps_data_off_a_link},
    {"link_flap", .supervise = link_flap},
    {"first_contact_during_a_flap", .supervise = first_contact_during_a_flap},
    {"first_contact_after_the_link_died", .supervise = first_contact_after_the_link_died,
     .flags = TEST_SERIAL},
    {"dead_link_does_not_hide_a_departure", .supervise = dead_link_does_not_hide_a_departure},
    {"link_down_for_good", .supervise = link_down_for_good, .flags = TEST_SERIAL},
    {"second_link_goes_silent", .supervise = second_link_goes_silent, .flags = TEST_SERIAL},
    {"host_goes_silent", .supervise = host_goes_silent, .flags = TEST_SERIAL},
    {"stopped_rank_is_not_a_broken_link", .supervise = stopped_rank_is_not_a_broken_link},
};
TEST_MAIN(cases)
