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

static void pretend_ainic(void)
{
    fabric_require();
    sysfs_begin();
    sysfs_add_ainic("rxe0");
    sysfs_add("rxe_a0");
    sysfs_write("rxe_a0", "device/vendor", "0x1dd8");
    sysfs_write("rxe_a0", "device/device", "0x2001");
    CHECK_THAT(dlopen(FAKE_IONIC, RTLD_NOW | RTLD_GLOBAL), "%s", dlerror());
}

static void put_by_ib_cast(weft_comm_t *comm)
{
    put_on_contexts(comm, 1, "ib-cast");
}

static void put_by_ib(weft_comm_t *comm)
{
    put_on_contexts(comm, 1, "ib");
}

static void be_refused_the_pair(void)
{
    weft_comm_t *comm = NULL;
    CHECK_ERROR(weft_comm_init(NULL, &comm), WEFT_ERR_PLUGIN, "WEFT_RMA", "net plugin ib");
}

void rma_follows_the_chosen_net(void)
{
    pretend_ainic();
    run_pair(put_by_ib_cast, "");
    run_pair(put_by_ib_cast, "WEFT_NET=IB-CAST");
    run_pair(put_by_ib_cast, "WEFT_NET=" TEST_BUILD_DIR "/lib/weft/weft-net-ib-cast.so");
    run_pair(put_by_ib, "WEFT_NET=ib");
    test_job_run(
        &(test_job_t){2, .main = be_refused_the_pair, .hosts = "ab", .settings = "WEFT_RMA=ib"});
    test_job_run(&(test_job_t){2, .main = be_refused_the_pair, .hosts = "ab",
                               .settings = "WEFT_RMA=ib WEFT_NET=ib-cast"});
}

/* Messages have two queue pairs, and then each context one of its own. */
static void alternate_by_context(weft_comm_t *comm)
{
    use_ib_cast(comm);
    put_on_contexts(comm, 4, "ib-cast");
    __typeof__(fake_ionic_masks) *masks = dlsym(RTLD_DEFAULT, "fake_ionic_masks");
    CHECK_THAT(!strcmp(masks(), "121212"), "the masks were %s", masks());
}

void contexts_alternate_engines(void)
{
    pretend_ainic();
    CHECK_EQUAL(count_warnings(run_pair(alternate_by_context, ""), 0), 0);
}

void ainic_wins_and_alternates_engines(void)
{
    pretend_ainic();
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
