/* AINIC, as a made-up sysfs tree and a fake libionic over Soft-RoCE. */
#include "cases.h"
#include "fake_ionic.h"

#include <dlfcn.h>
#include <string.h>

static void use_ib(weft_comm_t *comm)
{
    check_net(comm, "ib");
}

static void use_ib_cast(weft_comm_t *comm)
{
    check_net(comm, "ib-cast");
}

/* Three communicators use the NIC, and one that is made between them does not. */
static void check_masks(weft_comm_t *comm, const char *wanted)
{
    use_ib_cast(comm);
    for (int i = 0; i < 3; i++) {
        weft_comm_t *sub = NULL;
        CHECK_OK(weft_comm_split(comm, i == 0 ? test_rank() : 0, 0, &sub));
        if (i)
            use_ib_cast(sub);
        CHECK_OK(weft_comm_destroy(sub));
    }
    __typeof__(fake_ionic_masks) *masks = dlsym(RTLD_DEFAULT, "fake_ionic_masks");
    CHECK_THAT(!strcmp(masks(), wanted), "the masks were %s, not %s", masks(), wanted);
}

static void alternate_by_channel(weft_comm_t *comm)
{
    check_masks(comm, "121");
}

static void alternate_within_channels(weft_comm_t *comm)
{
    check_masks(comm, "122112");
}

void ainic_wins_and_alternates_engines(void)
{
    fabric_require();
    sysfs_begin();
    sysfs_add_ainic("rxe0");
    sysfs_add("rxe_a0");
    sysfs_write("rxe_a0", "device/vendor", "0x1dd8");
    sysfs_write("rxe_a0", "device/device", "0x2001");
    CHECK_THAT(dlopen(FAKE_IONIC, RTLD_NOW | RTLD_GLOBAL), "%s", dlerror());
    CHECK_EQUAL(count_warnings(run_pair(alternate_within_channels, ""), 0), 0);
    run_pair(alternate_by_channel, "WEFT_IB_QPS=1");
    run_pair(use_ib, "NCCL_IB_HCA=rxe_a0");
}

void ainic_without_libionic_warns(void)
{
    fabric_require();
    sysfs_begin();
    sysfs_add_ainic("rxe0");
    test_run_t *run = run_pair(use_ib_cast, "");
    CHECK_EQUAL(count_warnings(run, 0), 1);
    CHECK_CONTAINS(test_job_stderr(run, 0), "libionic.so.1");
}
