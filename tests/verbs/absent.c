/* Hosts on which no RDMA NIC works. These need no guest. */
#include "fabric.h"

#include <stdio.h>
#include <string.h>

static bool has_mapped(const char *part)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps);
    bool found = false;
    for (char line[1024]; fgets(line, sizeof line, maps);)
        found |= strstr(line, part) != NULL;
    fclose(maps);
    return found;
}

static void use_sockets(weft_comm_t *comm)
{
    send_checked(comm, 8, 1);
    CHECK(!strcmp(weft_comm_net(comm, 1 - test_rank()), "socket"));
}

static void use_sockets_alone(weft_comm_t *comm)
{
    static const char *const costly[] = {"/engine-", "libibverbs", "libuc", "libfabric",
                                         "libhwloc"};
    use_sockets(comm);
    CHECK(has_mapped("weft-net-ib.so"));
    for (size_t i = 0; i < TEST_COUNT(costly); i++)
        CHECK_THAT(!has_mapped(costly[i]), "%s was loaded", costly[i]);
}

static void no_hardware_loads_no_library(void)
{
    sysfs_begin();
    test_run_t *run = test_job_run(
        &(test_job_t){2, use_sockets_alone, .hosts = "ab", .settings = "NCCL_IB_HCA=mlx5"});
    CHECK_EQUAL(count_warnings(run, 0), 0);
}

/* As in a container that was given no /dev/infiniband. Both ib and ib-cast see the AINIC. */
static void unusable_nic_warns_once(void)
{
    sysfs_begin();
    sysfs_add_ainic("ionic_0");
    test_run_t *run = test_job_run(&(test_job_t){2, use_sockets, .hosts = "ab"});
    CHECK_EQUAL(count_warnings(run, 0), 1);
    CHECK_CONTAINS(test_job_stderr(run, 0), "libibverbs does not list ionic_0");
    CHECK_CONTAINS(test_job_stderr(run, 0), "/dev/infiniband");

    run = test_job_run(
        &(test_job_t){2, use_sockets, .hosts = "ab", .settings = "WEFT_IB_HCA=^=ionic_0"});
    CHECK_EQUAL(count_warnings(run, 0), 0);
}

static void use_sockets_without_verbs(weft_comm_t *comm)
{
    use_sockets(comm);
    CHECK(!has_mapped("/engine-ib"));
}

static void other_fabrics_are_left_alone(void)
{
    sysfs_begin();
    sysfs_add("rdmap0s6");
    sysfs_write("rdmap0s6", "device/vendor", "0x1d0f");
    sysfs_add("irdma0");
    sysfs_write("irdma0", "node_type", "4: RNIC");
    test_run_t *run = test_job_run(&(test_job_t){2, use_sockets_without_verbs, .hosts = "ab"});
    CHECK(!strstr(test_job_stderr(run, 0), "WEFT_IB_HCA"));
}

static weft_status_t init_with(const char *setting)
{
    weft_comm_t *comm = NULL;
    return weft_comm_init(&WEFT_CONFIG(.settings = (const char *[]){setting, NULL}), &comm);
}

static void make_mistakes(void)
{
    CHECK_ERROR(init_with("WEFT_IB_HCA=mlx4"), WEFT_ERR_INVALID, "WEFT_IB_HCA=mlx4",
                "mlx5_2, mlx5_10");
    CHECK_ERROR(init_with("WEFT_IB_HCA=mlx5_2:one"), WEFT_ERR_INVALID, "not a number",
                "NAME[:PORT");
    CHECK_ERROR(init_with("WEFT_NET=ib"), WEFT_ERR_PLUGIN, "libibverbs does not list");
    CHECK_ERROR(init_with("WEFT_IB_TC=256"), WEFT_ERR_INVALID, "WEFT_IB_TC");
}

static void mistakes_are_named(void)
{
    sysfs_begin();
    sysfs_add("mlx5_10");
    sysfs_add("mlx5_2");
    test_job_run(&(test_job_t){1, .main = make_mistakes});
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(no_hardware_loads_no_library),
    TEST_SUPERVISED(unusable_nic_warns_once),
    TEST_SUPERVISED(other_fabrics_are_left_alone),
    TEST_SUPERVISED(mistakes_are_named),
};

TEST_MAIN(cases)
