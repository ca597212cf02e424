/* The ucx plugin in whole jobs: when it is loaded, which networks it uses, and its manners. */
#include "network.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <ucp/api/ucp_version.h>
#include <unistd.h>

#define SCANNED_DESCRIPTORS 128
#define LINGERERS 5
#define LARGE ((size_t)2 << 20)

static void exchange(weft_comm_t *comm)
{
    weft_request_t *request = NULL;
    char *out = test_malloc(LARGE), *in = test_malloc(LARGE);
    int peer = 1 - test_rank();

    test_fill(out, LARGE, (uint64_t)test_rank());
    CHECK_OK(weft_send(comm, out, LARGE, peer, 0, &WEFT_OPTS(.request = &request)));
    CHECK_OK(weft_recv(comm, in, LARGE, peer, 0, NULL, NULL));
    CHECK_OK(weft_wait(request));
    CHECK_FILLED(in, LARGE, (uint64_t)peer);
    CHECK(strcmp(weft_comm_net(comm, peer), "ucx") == 0);
    free(out);
    free(in);
}

/* ---- Detection ---- */

static bool expects_ucx_loaded;

static int is_ucx(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(library->dlpi_name, "/libucs.so") != NULL;
}

static void see_what_is_loaded(weft_comm_t *comm)
{
    CHECK_OK(weft_barrier(comm, NULL));
    CHECK(strcmp(weft_comm_net(comm, 1 - test_rank()), "socket") == 0);
    CHECK_EQUAL(dl_iterate_phdr(is_ucx, NULL), expects_ucx_loaded);
}

static void make_up_device(const char *name, const char *vendor)
{
    CHECK(!test_shell("mkdir -p /sys/class/infiniband/%s && cd /sys/class/infiniband/%s && "
                      "mkdir -p device ports/1 && echo %s >device/vendor && "
                      "echo '1: CA' >node_type && echo '4: ACTIVE' >ports/1/state",
                      name, name, vendor));
}

static void detect(bool loads_ucx)
{
    expects_ucx_loaded = loads_ucx;
    test_run_t *run = test_job_run(&(test_job_t){2, see_what_is_loaded, .hosts = "ab",
                                                 .settings = "WEFT_NET=^ib,ib-cast,ofi"});
    for (int rank = 0; rank < 2; rank++)
        CHECK_THAT(!strstr(test_job_stderr(run, rank), "plugin ucx"), "it warned about ucx");
}

/* No UCX can drive the made-up EFA device. */
static void only_efa_loads_ucx(void)
{
    test_enter_namespaces(CLONE_NEWNET | CLONE_NEWNS);
    CHECK(!mount("tmpfs", "/sys/class", "tmpfs", 0, NULL));
    detect(false);
    make_up_device("mlx5_0", "0x15b3");
    detect(false);
    make_up_device("rdmap0s6", "0x1d0f");
    detect(true);
}

static void give_rank_1_ports(void)
{
    if (test_rank() != 1)
        return;
    test_enter_namespaces(CLONE_NEWNS);
    CHECK(!mount("tmpfs", "/sys/class", "tmpfs", 0, NULL));
    CHECK(!test_shell("mkdir /sys/class/net && ln -s /sys/devices/virtual/net/lo /sys/class/net"));
    make_up_device("mlx5_0", "0x15b3");
    make_up_device("mlx5_1", "0x15b3");
    CHECK(!test_shell("echo '1: DOWN' >/sys/class/infiniband/mlx5_1/ports/1/state"));
}

static void hosts_with_and_without_rdma_do_not_meet(void)
{
    expects_ucx_loaded = true;
    test_run_t *run =
        test_job_run(&(test_job_t){2, see_what_is_loaded, .before_init = give_rank_1_ports,
                                   .hosts = "ab", .settings = "WEFT_NET=ucx,socket"});
    CHECK_CONTAINS(test_job_stderr(run, 1), "leaves out mlx5_1:1, which is not active");
    CHECK(strstr(test_job_stderr(run, 0), "UCX_TLS=tcp") ||
          strstr(test_job_stderr(run, 1), "UCX_TLS=tcp"));
}

static void transports_without_rdma_leave_the_ports_out(void)
{
    static const char *const settings[] = {"WEFT_NET=ucx UCX_TLS=self,sm,tcp",
                                           "WEFT_NET=ucx UCX_TLS=^ib"};

    for (size_t i = 0; i < TEST_COUNT(settings); i++)
        test_job_run(&(test_job_t){2, exchange, .before_init = give_rank_1_ports, .hosts = "ab",
                                   .settings = settings[i]});
}

static const char *expected_complaint;

static void fail_to_start(void)
{
    weft_comm_t *comm = NULL;

    CHECK_ERROR(weft_comm_init(NULL, &comm), WEFT_ERR_INVALID, expected_complaint);
}

static void bad_variables_are_named(void)
{
    static const char *const variables[] = {"UCX_NET_DEVICES=nosuch0", "UCX_NET_DEVICES=nosuch0:1",
                                            "UCX_TLS=^tcp"};
    char settings[64];

    for (size_t i = 0; i < TEST_COUNT(variables); i++) {
        expected_complaint = variables[i];
        snprintf(settings, sizeof(settings), "WEFT_NET=ucx %s", variables[i]);
        test_job_run(&(test_job_t){1, .main = fail_to_start, .settings = settings});
    }
}

static void a_device_stands_for_its_ports(void)
{
    test_job_run(&(test_job_t){2, exchange, .before_init = give_rank_1_ports, .hosts = "ab",
                               .settings = "WEFT_NET=ucx UCX_NET_DEVICES=^mlx5_0,mlx5_1"});
}

static void too_many_ports_are_refused(void)
{
    test_enter_namespaces(CLONE_NEWNS);
    CHECK(!mount("tmpfs", "/sys/class", "tmpfs", 0, NULL));
    make_up_device("mlx5_0", "0x15b3");
    CHECK(!test_shell("cd /sys/class/infiniband && for i in $(seq 63); do ln -s mlx5_0 mlx5_$i; "
                      "done"));
    expected_complaint = "at most 64";
    test_job_run(&(test_job_t){1, .main = fail_to_start, .settings = "WEFT_NET=ucx"});
}

static void fail_to_make_a_context(weft_comm_t *comm)
{
    weft_rma_t *rma = NULL;

    CHECK_ERROR(weft_rma_create(comm, 1, NULL, &rma), WEFT_ERR_PLUGIN, "UCX_PROTO_ENABLE");
}

static void unusable_protocols_are_refused(void)
{
    expected_complaint = "UCX_PROTO_ENABLE";
    if (UCP_API_VERSION < UCP_VERSION(1, 16))
        test_job_run(&(test_job_t){1, .main = fail_to_start,
                                   .settings = "WEFT_NET=ucx UCX_PROTO_ENABLE=Yes"});
    else if (UCP_API_VERSION >= UCP_VERSION(1, 22))
        test_job_run(&(test_job_t){2, fail_to_make_a_context,
                                   .settings = "WEFT_NET=ucx WEFT_RMA=ucx UCX_PROTO_ENABLE=n"});
    else
        test_skip("both sets of protocols work in this UCX");
}

static void put_and_signal(weft_comm_t *comm)
{
    static uint64_t words[2];
    weft_win_t *window = NULL;
    weft_rma_t *rma = NULL;
    int peer = 1 - test_rank();

    words[0] = 7 + (uint64_t)test_rank();
    CHECK_OK(weft_win_create(comm, words, sizeof(words), NULL, &window));
    CHECK_OK(weft_rma_create(comm, 1, NULL, &rma));
    CHECK_OK(weft_put(rma, peer, window, sizeof(*words), window, 0, sizeof(*words), 0, NULL));
    CHECK_OK(weft_signal_wait(rma, 0, 1, NULL));
    CHECK_OK(weft_flush(rma, NULL));
    CHECK_EQUAL(words[1], 7 + (uint64_t)peer);
    CHECK_OK(weft_barrier(comm, NULL));
    CHECK_OK(weft_rma_destroy(rma));
    CHECK_OK(weft_win_destroy(window));
}

static void a_file_does_not_change_the_protocols(void)
{
    CHECK(!test_shell("echo UCX_PROTO_ENABLE=%s >'%s/ucx.conf'",
                      UCP_API_VERSION < UCP_VERSION(1, 16) ? "y" : "n", test_directory()));
    CHECK(!setenv("UCX_CONFIG_DIR", test_directory(), 1));
    test_job_run(&(test_job_t){2, put_and_signal, .settings = "WEFT_NET=ucx WEFT_RMA=ucx"});
}

/* ---- Networks ---- */

/* UCX finds interfaces in sysfs, which shows those of the namespace that mounted it. */
static void move_to_host(int host)
{
    test_network_join(host);
    CHECK(!unshare(CLONE_NEWNS));
    if (mount("sysfs", "/sys", "sysfs", 0, NULL))
        test_skip("cannot mount sysfs: %m");
}

static void stay_on_loopback_of_host_0(void)
{
    char root[64];

    snprintf(root, sizeof(root), "%s", getenv("WEFT_ROOT"));
    move_to_host(0);
    CHECK(!setenv("WEFT_ROOT", root, 1));
}

static void check_sockets_are_on_loopback(weft_comm_t *comm)
{
    int sockets = 0;

    exchange(comm);
    for (int fd = 0; fd < SCANNED_DESCRIPTORS; fd++) {
        union {
            struct sockaddr any;
            struct sockaddr_in v4;
            struct sockaddr_in6 v6;
        } own = {0};
        if (getsockname(fd, &own.any, &(socklen_t){sizeof(own)}))
            continue;
        sockets += own.any.sa_family == AF_INET;
        CHECK(own.any.sa_family != AF_INET || ntohl(own.v4.sin_addr.s_addr) == INADDR_LOOPBACK);
        CHECK(own.any.sa_family != AF_INET6 || IN6_IS_ADDR_LOOPBACK(&own.v6.sin6_addr));
    }
    CHECK(sockets >= 3);
    test_barrier();
}

static void loopback_jobs_stay_on_loopback(void)
{
    test_network_create(1);
    test_network_add_link(0, TEST_IPV4 | TEST_IPV6);
    test_job_run(&(test_job_t){2, check_sockets_are_on_loopback, .hosts = "ab",
                               .before_init = stay_on_loopback_of_host_0,
                               .settings = "WEFT_NET=ucx 1:UCX_NET_DEVICES=eth0"});
}

static void take_own_host(void)
{
    move_to_host(test_rank());
}

static void check_carrier(int link, const char *settings)
{
    uint64_t before = test_network_bytes_sent(0, link);

    test_context("%s", settings);
    test_job_run(&(test_job_t){2, exchange, .before_init = take_own_host, .settings = settings});
    CHECK(test_network_bytes_sent(0, link) - before >= LARGE);
}

static void variables_choose_the_interface(void)
{
    test_network_create(2);
    test_network_add_link(0, TEST_IPV4);
    test_network_add_link(1, TEST_IPV4);
    test_network_add_link(2, TEST_IPV6);
    check_carrier(0, "WEFT_NET=ucx");
    check_carrier(1, "WEFT_NET=ucx WEFT_SOCKET_IFNAME=eth1");
    check_carrier(2, "WEFT_NET=ucx WEFT_SOCKET_IFNAME=eth0 UCX_NET_DEVICES=eth2");
}

/* ---- Manners ---- */

static void on_signal(int number)
{
    (void)number;
}

static void keep_signals_and_streams(void)
{
    static char stack[1 << 16];
    struct sigaction before[NSIG] = {0}, after;
    stack_t stack_after;

    CHECK(dup2(STDERR_FILENO, STDOUT_FILENO) >= 0);
    CHECK(!sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_signal}, NULL));
    if (!TEST_SANITIZED)
        CHECK(!sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL));
    stack_t stack_before;
    CHECK(!sigaltstack(NULL, &stack_before));
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);

    weft_comm_t *comm = test_init();
    exchange(comm);
    test_barrier();
    if (test_rank() == 1)
        test_signal(1, SIGKILL);
    weft_status_t status;
    while ((status = weft_send(comm, stack, 1000, 1, 0, NULL)) == WEFT_OK)
        continue;
    CHECK_STATUS(status, WEFT_ERR_PEER);
    weft_comm_destroy(comm);

    for (int number = 1; number < NSIG; number++)
        CHECK_THAT(sigaction(number, NULL, &after) || after.sa_handler == before[number].sa_handler,
                   "the handler of signal %d has changed", number);
    CHECK(!sigaltstack(NULL, &stack_after) && stack_after.ss_sp == stack_before.ss_sp);
}

/* UCX would warn of the variable that it does not know. */
static void signals_and_streams_stay_the_programs(void)
{
    test_run_t *run = test_job_run(&(test_job_t){2, .main = keep_signals_and_streams,
                                                 .settings = "WEFT_NET=ucx UCX_NO_SUCH=1"});
    CHECK_THAT(!*test_job_stderr(run, 0), "something was printed");
}

static void leave_while_the_peer_computes(void)
{
    weft_comm_t *comm = test_init();
    char data[4000];

    exchange(comm);
    if (test_rank() == 0)
        test_flag_wait(0, 1);
    for (uint64_t i = 0; i < 100; i++) {
        test_fill(data, sizeof(data), test_rank() ? i : 0);
        CHECK_OK(test_rank() ? weft_send(comm, data, sizeof(data), 0, 0, NULL)
                             : weft_recv(comm, data, sizeof(data), 1, 0, NULL, NULL));
        CHECK_FILLED(data, sizeof(data), i);
    }
    CHECK_OK(weft_comm_destroy(comm));
    test_flag_raise(0);
}

static ssize_t write_slowly(void *unused, const char *data, size_t bytes)
{
    (void)unused, (void)data;
    test_sleep(0.02 * test_rank());
    return (ssize_t)bytes;
}

/* Streams are flushed after all destructors have run. Meanwhile the peers hang up one by one. */
static void linger_in_exit(void)
{
    int32_t out[LINGERERS] = {0}, in[LINGERERS];

    CHECK_OK(weft_alltoall(test_init(), out, in, 1, WEFT_INT32, NULL));
    fputc('.', fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly}));
    exit(0);
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(only_efa_loads_ucx),
    TEST_SUPERVISED(hosts_with_and_without_rdma_do_not_meet),
    TEST_SUPERVISED(transports_without_rdma_leave_the_ports_out),
    TEST_SUPERVISED(bad_variables_are_named),
    TEST_SUPERVISED(a_device_stands_for_its_ports),
    TEST_SUPERVISED(too_many_ports_are_refused),
    TEST_SUPERVISED(unusable_protocols_are_refused),
    TEST_SUPERVISED(a_file_does_not_change_the_protocols),
    TEST_SUPERVISED(loopback_jobs_stay_on_loopback),
    TEST_SUPERVISED(variables_choose_the_interface),
    TEST_SUPERVISED(signals_and_streams_stay_the_programs),
    {"a_rank_leaves_while_its_peer_computes",
     .job = {2, .main = leave_while_the_peer_computes, .settings = "WEFT_NET=ucx"}},
    {"nothing_stirs_after_the_destructors",
     .job = {LINGERERS, .main = linger_in_exit, .settings = "WEFT_NET=ucx"}},
};

TEST_MAIN(cases)
