/* The ofi plugin in whole jobs: detection, confinement, and a provider with strict rules. */
#include "fake.h"
#include "harness.h"
#include "trial.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>

#define MIB ((size_t)1 << 20)
#define INTEL 0x8086
#define AMAZON 0x1d0f
#define BEYOND_LOOPBACK "WEFT_ROOT=10.9.1.1:7000 WEFT_SECRET=0123456789abcdef"

static void exchange(weft_comm_t *comm)
{
    CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLTOALL, 300000, WEFT_UINT8});
}

/* ---- Detection ---- */

static void empty_sysfs(void)
{
    test_enter_namespaces(CLONE_NEWNS | CLONE_NEWNET);
    CHECK(!mount("tmpfs", "/sys/class", "tmpfs", 0, NULL));
    /* To be inspected as a job beyond loopback. That meets nobody, and ranks get their own. */
    setenv("WEFT_RANK", "0", 1);
    setenv("WEFT_SIZE", "2", 1);
    setenv("WEFT_ROOT", "10.9.1.1:7000", 1);
}

static void add_device(const char *name, int vendor, const char *node_type)
{
    CHECK(!test_shell("d=/sys/class/infiniband/%s; mkdir -p $d/device && "
                      "echo %#x >$d/device/vendor && echo '%s' >$d/node_type",
                      name, vendor, node_type));
}

typedef struct finding {
    int chosen, score;
    char reason[1024];
} finding_t;

static void note_ofi(void *context, const weft_plugin_report_t *report)
{
    finding_t *finding = context;
    if (strcmp(report->name, "ofi") != 0 || strcmp(report->kind, "net") != 0)
        return;
    *finding = (finding_t){report->chosen, report->score};
    snprintf(finding->reason, sizeof(finding->reason), "%s", report->reason);
}

static finding_t inspect(void)
{
    finding_t finding = {0};
    CHECK_OK(weft_inspect(NULL, &(weft_inspector_t){sizeof(weft_inspector_t), &finding, note_ofi}));
    return finding;
}

static void check_left_out(const char *reason)
{
    finding_t finding = inspect();
    CHECK(!finding.chosen);
    CHECK_CONTAINS(finding.reason, reason);
}

static void check_nothing_is_loaded(void)
{
    check_left_out("there is no EFA");
    CHECK(!dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD));
}

static void other_hosts_load_nothing(void)
{
    empty_sysfs();
    check_nothing_is_loaded();
    add_device("mlx5_0", 0x15b3, "1: CA");
    check_nothing_is_loaded();

    add_device("irdma0", INTEL, "4: RNIC");
    test_job_run(&(test_job_t){1, .main = check_nothing_is_loaded}); /* which keeps to loopback */
}

static void use_sockets(weft_comm_t *comm)
{
    exchange(comm);
    CHECK_CONTAINS(weft_comm_net(comm, 1 - test_rank()), "socket");
}

static void unusable_hardware_is_named(void)
{
    empty_sysfs();
    add_device("usnic_0", 0x1137, "6: usNIC UDP");
    check_left_out("usNIC device usnic_0 is unusable");
    add_device("irdma0", INTEL, "4: RNIC");
    check_left_out("iWARP device irdma0 is unusable");
    add_device("rdmap0s6", AMAZON, "7: unspecified");
    check_left_out("EFA device rdmap0s6 is unusable");
    CHECK(!test_shell("mkdir -p /sys/class/cxi/cxi0"));

    test_run_t *run = test_job_run(&(test_job_t){2, use_sockets, .hosts = "ab"});
    const char *warning = strstr(test_job_stderr(run, 0), "Slingshot device cxi0 is unusable");
    CHECK(warning && !strstr(warning + 1, "Slingshot"));
    CHECK_CONTAINS(warning, "fi_info -p 'cxi'");
}

/* ---- A strict provider ---- */

static void send_across(weft_comm_t *comm, void *buffer, size_t bytes, uint64_t seed)
{
    if (test_rank() == 0) {
        test_fill(buffer, bytes, seed);
        CHECK_OK(weft_send(comm, buffer, bytes, 1, 0, NULL));
    } else if (test_rank() == 1) {
        CHECK_OK(weft_recv(comm, buffer, bytes, 0, 0, NULL, NULL));
        CHECK_FILLED(buffer, bytes, seed);
    }
}

static void check_registrations_end_with_their_memory(weft_comm_t *comm)
{
    void *memory = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    send_across(comm, memory, MIB, 1);
    CHECK(!fake_is_registered(memory) && !munmap(memory, MIB));

    CHECK_OK(weft_mem_alloc(comm, MIB, NULL, &memory));
    size_t made = fake.registrations_made;
    send_across(comm, memory, MIB, 2);
    send_across(comm, memory, MIB, 3);
    CHECK(test_rank() > 1 || (fake_is_registered(memory) && fake.registrations_made < made + 4));
    CHECK_OK(weft_mem_free(comm, memory));
    CHECK(!fake_is_registered(memory));
}

/* The longer is pulled, and only its first piece is refused. */
static void check_read_only_buffers(weft_comm_t *comm)
{
    char *memory = test_malloc(MIB);

    fake.read_only = test_rank() == 0 ? memory : NULL;
    send_across(comm, memory, 20000, 4);
    send_across(comm, memory, MIB, 5);
    fake.read_only = NULL;
    free(memory);
}

/* More than there is room or credit for, so that they pile up and complete out of order. */
static void check_order_of_a_burst(weft_comm_t *comm)
{
    static const size_t sizes[] = {0, 8192, 8193, 99, 100000, 7, 100001, 90000};
    weft_request_t *requests[200];
    char *buffers[TEST_COUNT(requests)];
    size_t count = test_rank() < 2 ? TEST_COUNT(requests) : 0;

    for (size_t i = 0; i < count; i++) {
        size_t bytes = sizes[i % TEST_COUNT(sizes)];
        test_fill(buffers[i] = test_malloc(bytes + 1), bytes, i);
        CHECK_OK(weft_send(comm, buffers[i], bytes, 1 - test_rank(), 0,
                           &WEFT_OPTS(.request = &requests[i])));
    }
    CHECK_OK(weft_barrier(comm, NULL));
    for (size_t i = 0; i < count; i++) {
        static char arrival[100001];
        size_t bytes = 0;
        CHECK_OK(weft_recv(comm, arrival, sizeof(arrival), 1 - test_rank(), 0, &bytes, NULL));
        CHECK_EQUAL(bytes, sizes[i % TEST_COUNT(sizes)]);
        CHECK_FILLED(arrival, bytes, i);
    }
    for (size_t i = 0; i < count; i++) {
        CHECK_OK(weft_wait(requests[i]));
        free(buffers[i]);
    }
}

static void obey_the_rules(void)
{
    weft_comm_t *comm = test_init();
    uint64_t state = 1;

    for (int i = 0; i < 30; i++) {
        test_call_t call = test_call_random(&state, test_ranks(), MIB);
        CHECK_CALL(comm, &call);
    }
    CHECK_CONTAINS(weft_comm_net(comm, (test_rank() + 1) % test_ranks()), "ofi");
    check_registrations_end_with_their_memory(comm);
    check_read_only_buffers(comm);
    check_order_of_a_burst(comm);
    CHECK_OK(weft_barrier(comm, NULL));
    test_barrier();

    static char buffer[MIB];
    fake.refuses_payloads = true;
    CHECK_ERROR(weft_broadcast(comm, buffer, MIB, WEFT_UINT8, 0, NULL), WEFT_ERR_PEER,
                "cannot register", "ulimit -l");
    test_barrier();
    weft_comm_destroy(comm);
    CHECK_EQUAL(fake.registrations_open, 0);
}

static void hear_of_an_event(weft_comm_t *comm)
{
    exchange(comm);
    test_barrier();
    fake.ails = true;
    CHECK_ERROR(weft_recv(comm, NULL, 0, 1 - test_rank(), 0, NULL, NULL), WEFT_ERR_PEER,
                "an error of its own", "No buffer space");
    test_barrier();
}

static void strict_provider_is_detected_and_obeyed(void)
{
    empty_sysfs();
    add_device("rdmap0s6", AMAZON, "7: unspecified");
    fake.enabled = true;
    finding_t finding = inspect();
    CHECK_THAT(finding.chosen, "%s", finding.reason);
    CHECK_EQUAL(finding.score, 60);
    test_job_run(&(test_job_t){3, .main = obey_the_rules, .hosts = "abc"});
    test_job_run(&(test_job_t){2, hear_of_an_event, .hosts = "ab"});
}

/* ---- Manners ---- */

/* The provider may accept a connection in a wait, which would then get the closed stream's number.
 */
static void wait_while_connecting(void)
{
    fake.counts_waits = true;
    CHECK(!close(STDIN_FILENO));
    weft_comm_t *comm = test_init();
    test_barrier();
    if (test_rank() == 0) {
        weft_request_t *request;
        uint64_t ended = 0;
        test_signal(1, SIGSTOP);
        test_sleep(0.05);
        CHECK_OK(weft_send(comm, NULL, 0, 1, 0, &WEFT_OPTS(.request = &request)));
        while (!fake.waits)
            weft_comm_progress(comm, &ended, 0.05);
        CHECK_EQUAL(fake.waits_with_stdin_free, 0);
        test_signal(1, SIGCONT);
        test_flag_raise(0);
        CHECK_OK(weft_wait(request));
    } else {
        test_flag_wait(0, 1);
        CHECK_OK(weft_recv(comm, NULL, 0, 0, 0, NULL, NULL));
    }
    CHECK_OK(weft_comm_destroy(comm));
}

static void waits_keep_off_closed_streams(void)
{
    test_job_run(&(test_job_t){2, .main = wait_while_connecting, .settings = "WEFT_NET=ofi"});
}

/* How many of this process's IPv4 sockets are bound to `address`, or if that is NULL to any. */
static int sockets_on(const char *address)
{
    int count = 0;
    for (int fd = 0; fd < 256; fd++) {
        struct sockaddr_in6 room = {0};
        const struct sockaddr_in *bound = (const struct sockaddr_in *)&room;
        if (getsockname(fd, (struct sockaddr *)&room, &(socklen_t){sizeof(room)}))
            continue;
        if (bound->sin_family == AF_INET)
            count += !address || bound->sin_addr.s_addr == inet_addr(address);
        else if (room.sin6_family == AF_INET6)
            count += !address && !IN6_IS_ADDR_LOOPBACK(&room.sin6_addr);
    }
    return count;
}

static void stay_on_loopback(weft_comm_t *comm)
{
    exchange(comm);
    CHECK_EQUAL(sockets_on("127.0.0.1"), sockets_on(NULL));
    test_barrier();
}

/* A listener and a connection. */
static void use_the_second_link(weft_comm_t *comm)
{
    exchange(comm);
    CHECK(sockets_on("10.9.2.1") >= 2);
    test_barrier();
}

static void refuse_an_unknown_provider(void)
{
    weft_comm_t *comm = NULL;
    CHECK_ERROR(weft_comm_init(NULL, &comm), WEFT_ERR_INVALID, "WEFT_OFI_PROVIDER=sockets",
                "loopback");
}

static void sockets_go_where_they_may(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    if (test_shell("ip link add one type veth peer name two && ip link set one up && "
                   "ip link set two up && ip address add 10.9.1.1/24 dev one && "
                   "ip address add 10.9.2.1/24 dev two"))
        test_skip("ip cannot make a veth pair");
    setenv("WEFT_NET", "ofi", 1);
    setenv("WEFT_OFI_PROVIDER", "tcp", 1);
    CHECK(inspect().chosen);
    test_job_run(&(test_job_t){2, stay_on_loopback, .settings = "WEFT_SOCKET_IFNAME=two"});
    test_job_run(&(test_job_t){2, use_the_second_link,
                               .settings = "WEFT_SOCKET_IFNAME=two " BEYOND_LOOPBACK});
    test_job_run(&(test_job_t){1, .main = refuse_an_unknown_provider,
                               .settings = "WEFT_OFI_PROVIDER=sockets"});
}

static void on_signal(int number)
{
    (void)number;
}

static const int coveted_signals[] = {SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGILL, SIGABRT};

static void check_handlers(void)
{
    for (size_t i = 0; i < TEST_COUNT(coveted_signals); i++) {
        struct sigaction action;
        CHECK(!sigaction(coveted_signals[i], NULL, &action));
        CHECK(action.sa_handler == (i % 2 ? on_signal : SIG_DFL));
    }
}

static void exchange_and_check_handlers(weft_comm_t *comm)
{
    exchange(comm);
    check_handlers();
    test_barrier();
}

/* The PSM libraries take signals as they load. The shm provider, which EFA uses within a host, does
 * so with its first endpoint. */
static void signal_handlers_stay(void)
{
    for (size_t i = 0; i < TEST_COUNT(coveted_signals); i++)
        signal(coveted_signals[i], i % 2 ? on_signal : SIG_DFL);
    empty_sysfs();
    CHECK(!test_shell("ip address add 10.9.1.1/32 dev lo"));
    setenv("WEFT_NET", "ofi", 1);
    CHECK(inspect().chosen);
    check_handlers();
    test_job_run(&(test_job_t){2, exchange_and_check_handlers,
                               .settings = "WEFT_OFI_PROVIDER=shm " BEYOND_LOOPBACK});
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(other_hosts_load_nothing),
    TEST_SUPERVISED(unusable_hardware_is_named),
    TEST_SUPERVISED(waits_keep_off_closed_streams),
    TEST_SUPERVISED(strict_provider_is_detected_and_obeyed),
    TEST_SUPERVISED(sockets_go_where_they_may),
    TEST_SUPERVISED(signal_handlers_stay),
};

TEST_MAIN(cases)
