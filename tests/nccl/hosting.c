/* The net plugin nccl: finding a library, refusing one, and surviving what it gets wrong. */
#include "cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HOSTING "WEFT_NET=nccl WEFT_NCCL_OFFER=socket "
#define OLD HOSTING "WEFT_NCCL_PLUGIN=" OLD_LIBRARY " "

static char report[4096];

static void note_plugin(void *unused, const weft_plugin_report_t *plugin)
{
    (void)unused;
    if (strcmp(plugin->name, "nccl") == 0)
        snprintf(report, sizeof(report), "%s: %s\n%s", plugin->chosen ? "chosen" : "left out",
                 plugin->reason, plugin->devices);
}

static weft_status_t wanted_status;
static const char *wanted_words;

static void inspect(void)
{
    weft_status_t status = weft_inspect(NULL, &WEFT_SIZED(weft_inspector_t, .plugin = note_plugin));
    CHECK_STATUS(status, wanted_status);
    CHECK_CONTAINS(status == WEFT_OK ? report : weft_last_error(), wanted_words);
}

static void check_inspection(const char *settings, weft_status_t status, const char *words)
{
    wanted_status = status;
    wanted_words = words;
    test_context("%s", settings);
    test_job_run(&(test_job_t){1, .main = inspect, .settings = settings});
}

void host_is_never_detected(void)
{
    check_inspection("NCCL_NET_PLUGIN=" EXPORTER, WEFT_OK, "left out: it serves only when");
}

/* The loader reads its path as a program starts. */
static void check_found(const char *variable, const char *names, const char *device)
{
    test_context("%s=%s", variable, names);
    CHECK_EQUAL(test_shell("LD_LIBRARY_PATH='%s' " HOSTING "%s='%s' " TEST_BUILD_DIR
                           "/bin/weft-info | grep -qF '%s'",
                           test_directory(), variable, names, device),
                0);
}

void host_finds_libraries_as_nccl_does(void)
{
    CHECK_EQUAL(test_shell("cd '%s' && ln -s " EXPORTER " libnccl-net-new.so && ln -s " OLD_LIBRARY
                           " librccl-net-amd.so && ln -s " OLD_LIBRARY " librccl-net.so",
                           test_directory()),
                0);
    check_found("NCCL_NET_PLUGIN", "new", "socket (weft v12, ");
    check_found("NCCL_NET_PLUGIN", "libnccl-net-new.so", "socket (weft v12, ");
    check_found("NCCL_NET_PLUGIN", "", "old2 (old v7, 25000 Mbit/s)");
    check_found("WEFT_NCCL_PLUGIN", " absent, libm.so.6 ,,amd , new\r", "old0 (old v7, ");
    check_found("NCCL_NET_PLUGIN=amd WEFT_NCCL_PLUGIN", "new", "weft v12");
}

void host_refuses_with_a_reason(void)
{
    const weft_status_t unusable = WEFT_ERR_PLUGIN, invalid = WEFT_ERR_INVALID;
    check_inspection(HOSTING "NCCL_NET_PLUGIN=None", unusable, "NCCL_NET_PLUGIN is none");
    check_inspection(HOSTING "NCCL_NET_PLUGIN=absent", unusable, "libnccl-net-absent.so: cannot");
    check_inspection(HOSTING "NCCL_NET_PLUGIN=libm.so.6", unusable, "no ncclNetPlugin_v6 to v12");
    check_inspection(HOSTING "NCCL_NET_PLUGIN=STATIC_PLUGIN", unusable, "STATIC_PLUGIN has no");
    check_inspection(OLD "WEFT_NCCL_ABI=9", unusable, "has no ncclNetPlugin_v9");
    check_inspection(OLD "WEFT_NCCL_ABI=5", invalid, "give 6 to 12");
    check_inspection(OLD "WEFT_NCCL_DEVICE=3", invalid, "has devices 0 to 2");
    check_inspection(OLD "OLD_LIBRARY_FAULT=no-device", unusable, "finds no device");
    check_inspection(OLD "OLD_LIBRARY_FAULT=no-test", unusable, "lacks a required slot");
    check_inspection(OLD "OLD_LIBRARY_FAULT=gpu-only", unusable, "takes no host memory");
}

static void meet(weft_comm_t *comm)
{
    CHECK_STATUS(weft_barrier(comm, NULL), WEFT_OK);
}

static void inspect_twice(void)
{
    inspect();
    inspect();
}

/* The old library aborts at a second init. */
void host_starts_a_library_once(void)
{
    test_job_run(&(test_job_t){2, meet,
                               .settings = HOSTING "OLD_LIBRARY_FAULT=no-device "
                                                   "WEFT_NCCL_PLUGIN=" OLD_LIBRARY "," EXPORTER});
    wanted_status = WEFT_ERR_PLUGIN;
    wanted_words = "does not start: no driver";
    test_job_run(
        &(test_job_t){1, .main = inspect_twice, .settings = OLD "OLD_LIBRARY_FAULT=no-start"});
}

void host_does_not_host_itself(void)
{
    check_inspection("WEFT_NET=nccl NCCL_NET_PLUGIN=" EXPORTER, WEFT_ERR_PLUGIN, "host itself");
    check_inspection(OLD "WEFT_NCCL_OFFER=socket,nccl", WEFT_ERR_PLUGIN, "host itself");
}

static void exchange_and_fail(weft_comm_t *comm)
{
    char byte = 0;
    weft_status_t status = weft_send(comm, &byte, 1, 1 - test_rank(), 0, NULL);
    if (status == WEFT_OK)
        status = weft_recv(comm, &byte, 1, 1 - test_rank(), 0, NULL, NULL);
    CHECK_THAT(status < 0 && status != WEFT_ERR_TIMEOUT, "it gave %s", weft_status_name(status));
    if (strstr(weft_last_error(), wanted_words))
        test_flag_raise(0);
    fprintf(stderr, "%s\n", weft_last_error());
    test_barrier();
}

static void check_exchange_fails(const char *settings, const char *words)
{
    wanted_words = words;
    test_context("%s", settings);
    test_job_run(&(test_job_t){2, exchange_and_fail, .settings = settings});
    CHECK_THAT(test_flag_count(0), "no rank was told \"%s\"", words);
}

void host_reports_what_cannot_connect(void)
{
    check_exchange_fails(OLD "1:WEFT_NCCL_PLUGIN=" EXPORTER, "give all ranks the same library");
    check_exchange_fails(OLD "OLD_LIBRARY_FAULT=no-pinning", "cannot pin 1048576 bytes");
}

void host_checks_what_arrives(void)
{
    check_exchange_fails(OLD "OLD_LIBRARY_FAULT=long-parcel", "malformed");
    check_exchange_fails(OLD "OLD_LIBRARY_FAULT=stray-pull", "malformed");
}
