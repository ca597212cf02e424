/* Two hosts with two NICs each, on rails that are not joined. */
#include "cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FLAG_UNDER_WAY,
    FLAG_STRUCK
};

static void send_megabytes(weft_comm_t *comm)
{
    send_checked(comm, 512 * KIB, 4);
}

double part_on_rail_1(void (*body)(weft_comm_t *), const char *settings)
{
    uint64_t before[] = {fabric_bytes_sent("a0"), fabric_bytes_sent("a1")};
    test_run_t *run = run_pair(body, settings);
    CHECK_EQUAL(count_warnings(run, 0) + count_warnings(run, 1), 0);
    double first = (double)(fabric_bytes_sent("a0") - before[0]);
    double second = (double)(fabric_bytes_sent("a1") - before[1]);
    CHECK_THAT(first + second > MIB, "the rails carried only %.0f bytes", first + second);
    return second / (first + second);
}

void payloads_are_striped(void)
{
    fabric_require();
    CHECK_PART(part_on_rail_1(send_megabytes, TWO_RAILS "0:WEFT_IB_QPS=3"), 0.4, 0.6);
    CHECK_PART(part_on_rail_1(send_megabytes, TWO_RAILS "1:WEFT_IB_NICS=1"), 0, 0.01);
}

/* Shows this rank a sysfs in which one NIC of each host is attached to its core, and the other to a
 * core on which it cannot run. */
static void be_near_rail(int rail)
{
    static const char *const devices[] = {"rxe_a0", "rxe_a1", "rxe_b0", "rxe_b1"};
    sysfs_begin_with_rails();
    for (int i = 0; i < 4; i++)
        sysfs_write(devices[i], "device/local_cpulist", i % 2 == rail ? "0-7" : "99");
}

void be_near_own_rail(void)
{
    be_near_rail(test_rank() % 2);
}

static void send_and_name_rail_1(weft_comm_t *comm)
{
    weft_route_t route = {sizeof(route)};
    send_megabytes(comm);
    CHECK_OK(weft_comm_route(comm, 1 - test_rank(), &route));
    CHECK_THAT(strcmp(route.devices, test_rank() ? "rxe_b1:1" : "rxe_a1:1") == 0, "it names '%s'",
               route.devices);
    test_barrier();
}

void nearest_nic_carries_the_load(void)
{
    fabric_require();
    be_near_rail(1);
    CHECK_PART(part_on_rail_1(send_and_name_rail_1, TWO_RAILS), 0.99, 1);
}

int check_paths(test_run_t *run, int ranks, bool same_nic)
{
    int paths = 0;
    for (int rank = 0; rank < ranks; rank++) {
        CHECK_EQUAL(count_warnings(run, rank), 0);
        for (const char *at = test_job_stderr(run, rank); (at = strstr(at, ":1 to rxe_")); at++) {
            const char *here = at - 2, *there = at + strlen(":1 to rxe_");
            CHECK_THAT(here[1] == there[1] && (here[0] == there[0]) == same_nic,
                       "%.2s talks to %.2s", here, there);
            paths++;
        }
    }
    return paths;
}

static char algorithms[32][48];
static int algorithm_count;

static void note_algorithms(void *context, const weft_plugin_report_t *report)
{
    (void)context;
    for (const char *name = report->algorithms; *name; name += strspn(name, "\n")) {
        size_t length = strcspn(name, "\n");
        CHECK(algorithm_count < (int)TEST_COUNT(algorithms));
        if (strcmp(report->name, "shm") != 0 && strcmp(report->name, "gpu") != 0)
            snprintf(algorithms[algorithm_count++], sizeof algorithms[0], "%s/%.*s", report->name,
                     (int)length, name);
        name += length;
    }
}

/* Each algorithm needs an init of its own, and does whichever of the calls it can. */
static void run_each_algorithm(void)
{
    static const weft_collective_t collectives[] = {WEFT_COLL_ALLREDUCE, WEFT_COLL_ALLTOALL,
                                                    WEFT_COLL_BROADCAST};
    CHECK_OK(weft_inspect(
        NULL, &(weft_inspector_t){sizeof(weft_inspector_t), .plugin = note_algorithms}));
    CHECK(algorithm_count >= 10);
    for (int i = 0; i < algorithm_count; i++) {
        setenv("WEFT_ALGORITHM", algorithms[i], 1);
        weft_comm_t *comm = test_init();
        bool ran = false;
        for (size_t j = 0; j < TEST_COUNT(collectives) && !ran; j++) {
            CHECK_CALL(comm, &(test_call_t){collectives[j], 3000, WEFT_INT32});
            ran = !strcmp(test_last_record(comm).algorithm, strchr(algorithms[i], '/') + 1);
        }
        CHECK_THAT(ran, "%s never ran", algorithms[i]);
        CHECK_OK(weft_comm_destroy(comm));
    }
}

/* Ranks 0 and 3 are near different rails, and so are 1 and 2. */
void every_algorithm_keeps_to_its_rail(void)
{
    fabric_require();
    test_run_t *run = test_job_run(&(test_job_t){
        4, .main = run_each_algorithm, .before_init = be_near_own_rail, .hosts = "aabb",
        .settings = TWO_HOSTS "NCCL_CROSS_NIC=0 WEFT_LOG=debug WEFT_IB_NICS=1 WEFT_IB_HCA=rxe_b "
                              "0:WEFT_IB_HCA=rxe_a 1:WEFT_IB_HCA=rxe_a"});
    CHECK(check_paths(run, 4, false) >= 20);
}

void hosts_never_cross_their_own_nics(void)
{
    fabric_require();
    test_run_t *run = test_job_run(
        &(test_job_t){2, send_megabytes, .before_init = be_near_own_rail,
                      .settings = TWO_HOSTS "WEFT_NET=ib WEFT_IB_HCA=rxe_a WEFT_LOG=debug"});
    CHECK_EQUAL(check_paths(run, 2, true), 4);
}

/* It goes on until the NICs have given up on the path between the rails. */
static void outwait_the_crossing(weft_comm_t *comm)
{
    send_checked(comm, 256 * KIB, 1);
    test_sleep(2);
    for (int i = 0; i < 10; i++) {
        test_sleep(0.05);
        CHECK_OK(weft_barrier(comm, NULL));
    }
}

void rail_only_fabric_needs_no_setting(void)
{
    fabric_require();
    test_run_t *run = test_job_run(
        &(test_job_t){2, outwait_the_crossing, .before_init = be_near_own_rail, .hosts = "ab",
                      .settings = TWO_RAILS "WEFT_NET=ib WEFT_PEER_TIMEOUT=1"});
    CHECK_EQUAL(count_warnings(run, 0) + count_warnings(run, 1), 1);
    CHECK_CONTAINS(test_job_stderr(run, count_warnings(run, 1)), "set WEFT_CROSS_NIC=0");
}

static void be_told_of_rails(weft_comm_t *comm)
{
    CHECK(weft_barrier(comm, NULL) != WEFT_OK);
    CHECK_CONTAINS(weft_last_error(), "WEFT_CROSS_NIC=0");
}

static void use_sockets(weft_comm_t *comm)
{
    check_net(comm, "socket");
}

void no_common_rail_is_explained(void)
{
    fabric_require();
    run_pair(be_told_of_rails, TWO_HOSTS "WEFT_NET=ib WEFT_PEER_TIMEOUT=1 0:WEFT_IB_HCA=rxe_a0 "
                                         "1:WEFT_IB_HCA=rxe_b1");
    test_run_t *run = run_pair(use_sockets, TWO_HOSTS "WEFT_CROSS_NIC=0 0:WEFT_IB_HCA=rxe_a0:1:0 "
                                                      "1:WEFT_IB_HCA=rxe_b1:1:1");
    CHECK(count_warnings(run, 0) + count_warnings(run, 1) > 0);
}

/* Traffic flows both ways from before the strike until some time after it. */
static weft_status_t exchange_until_struck(weft_comm_t *comm)
{
    weft_status_t status = WEFT_OK;
    int32_t after = 0;
    for (uint64_t seed = 0; status == WEFT_OK && after < 3; seed++) {
        status = test_call_run(comm, &(test_call_t){WEFT_COLL_ALLGATHER, seed % 2 ? 100 : 100000,
                                                    WEFT_INT32, .seed = seed});
        test_flag_raise(FLAG_UNDER_WAY);
        after += test_flag_count(FLAG_STRUCK);
        if (status == WEFT_OK)
            status = weft_broadcast(comm, &after, 1, WEFT_INT32, 0, NULL);
    }
    return status;
}

static void carry_on(weft_comm_t *comm)
{
    CHECK_OK(exchange_until_struck(comm));
    /* Long enough for both sides to have given up the rail, even if they needed nothing of it. */
    send_megabytes(comm);
}

static test_run_t *get_under_way(void (*body)(weft_comm_t *), const char *settings)
{
    fabric_require();
    test_context("%s", settings);
    test_run_t *run = test_job_start(&(test_job_t){2, body, .hosts = "ab", .settings = settings});
    test_flag_wait(FLAG_UNDER_WAY, 4);
    return run;
}

static void check_one_warning(test_run_t *run, const char *nic, const char *cause)
{
    CHECK_EQUAL(count_warnings(run, 0) + count_warnings(run, 1), 1);
    const char *warning = test_job_stderr(run, count_warnings(run, 1));
    CHECK_CONTAINS(warning, "the job goes on over other NICs");
    CHECK_CONTAINS(warning, nic);
    CHECK_CONTAINS(warning, cause);
}

/* Rail 0 carries the frames as well as payloads. */
void job_outlives_a_rail(void)
{
    static const char *const cases[][2] = {{TWO_RAILS "WEFT_NET=ib", "a0"},
                                           {TWO_RAILS "WEFT_NET=ib-cast", "b1"}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        test_run_t *run = get_under_way(carry_on, cases[i][0]);
        fabric_set_link(cases[i][1], false);
        test_flag_raise(FLAG_STRUCK);
        test_job_wait(run);
        check_one_warning(run, cases[i][1], "cable");
    }
}

/* As when a switch fails: the ports stay up, and what arrives at one is dropped. */
static test_run_t *run_with_silence(void (*body)(weft_comm_t *), const char *settings,
                                    double seconds)
{
    test_run_t *run = get_under_way(body, settings);
    CHECK(!test_shell("ip rule add priority 5 iif b0 blackhole"));
    test_sleep(seconds);
    test_flag_raise(FLAG_STRUCK);
    if (!seconds)
        test_job_wait(run);
    CHECK(!test_shell("ip rule delete priority 5"));
    if (seconds)
        test_job_wait(run);
    return run;
}

void job_outlives_a_silent_rail(void)
{
    check_one_warning(run_with_silence(carry_on, TWO_RAILS "WEFT_NET=ib WEFT_PEER_TIMEOUT=1", 0),
                      "rxe_a0:1", "retry counter exceeded");
}

static void be_told_of_the_path(weft_comm_t *comm)
{
    CHECK_ERROR(exchange_until_struck(comm), WEFT_ERR_PEER, "rxe_a0:1", "rxe_b0:1", "cables");
}

void last_rail_may_flap_but_not_die(void)
{
    test_run_t *run =
        run_with_silence(carry_on, TWO_RAILS "WEFT_NET=ib WEFT_IB_NICS=1 WEFT_PEER_TIMEOUT=7", 0.5);
    CHECK_EQUAL(count_warnings(run, 0) + count_warnings(run, 1), 0);
    run_with_silence(be_told_of_the_path,
                     TWO_RAILS "WEFT_NET=ib WEFT_IB_NICS=1 WEFT_PEER_TIMEOUT=1", 0);
}

static void send_more(weft_comm_t *comm)
{
    send_checked(comm, 512 * KIB, 20);
}

void slowed_path_gets_less(void)
{
    fabric_require();
    CHECK(!test_shell("tc qdisc replace dev a1 root tbf rate 4mbit burst 16k limit 16m"));
    double even = part_on_rail_1(send_megabytes, TWO_RAILS "WEFT_NET=ib");
    double weighted = part_on_rail_1(send_more, TWO_RAILS "WEFT_NET=ib-cast");
    CHECK(!test_shell("tc qdisc delete dev a1 root"));
    printf("        the slowed rail carried %.0f%% under ib, and %.0f%% under ib-cast\n",
           100 * even, 100 * weighted);
    CHECK_PART(even, 0.4, 0.6);
    CHECK_PART(weighted, 0.01, 0.3);
}
