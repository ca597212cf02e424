/* The net plugin's callbacks are audited; or its Nth operation fails or is late, for every N. */
#include "audit.h"
#include "faulty_plugin.h"
#include "suite.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRAPPER_FILE "check-faults.so"
#define RANKS 3
#define FAULTY_RANK 1
#define JOBS_AT_ONCE 8 /* they mostly wait for their verdicts */

static fault_t fault;

static void remember_first_plugin(void *found, const weft_plugin_report_t *report)
{
    if (!*(bool *)found && report->chosen && !strcmp(report->kind, "net")) {
        *(bool *)found = true;
        setenv(FAULT_PATH_VARIABLE, report->path, 1);
        setenv(FAULT_NAME_VARIABLE, report->name, 1);
    }
}

/* In WEFT_NET the plugin may be followed by one that it needs, which stays. */
static void wrap_plugin(void)
{
    bool found = false;
    CHECK_OK(weft_inspect(
        NULL, &(weft_inspector_t){sizeof(weft_inspector_t), &found, remember_first_plugin}));
    const char *named = getenv("WEFT_NET");
    char path[PATH_MAX], nets[2 * PATH_MAX];
    test_module_path(path, WRAPPER_FILE);
    snprintf(nets, sizeof nets, "%s%s", path, named ? strchrnul(named, ',') : "");
    setenv("WEFT_NET", nets, 1);
}

static weft_status_t pass_round_the_ring(weft_comm_t *comm, size_t bytes)
{
    transfer_t out = {.buffer = test_malloc(bytes)}, in = {.buffer = test_malloc(bytes)};
    test_fill(out.buffer, bytes, bytes);
    weft_status_t status = weft_send(comm, out.buffer, bytes, (test_rank() + 1) % RANKS, 0,
                                     &WEFT_OPTS(.request = &out.request));
    if (status == WEFT_OK) {
        status = weft_recv(comm, in.buffer, bytes, WEFT_ANY_RANK, 0, NULL, NULL);
        if (status == WEFT_OK)
            CHECK_FILLED(in.buffer, bytes, bytes);
        weft_status_t sent = weft_wait(out.request);
        status = status ? status : sent;
    }
    free(out.buffer);
    free(in.buffer);
    return status;
}

/* Every call checks its data if it succeeds. */
static void use_each_path(weft_comm_t *comm)
{
    weft_status_t status = pass_round_the_ring(comm, 100);
    if (status == WEFT_OK)
        status = pass_round_the_ring(comm, LARGE);
    if (status == WEFT_OK)
        status = sum_floats(comm, 10, 0);
    if (status == WEFT_OK)
        status = sum_floats(comm, 100000, 0);
    if (status == WEFT_OK)
        status = test_call_run(comm, &(test_call_t){WEFT_COLL_ALLTOALL, 100000, WEFT_UINT8});
    test_barrier(); /* a rank that had left would be taken for the cause */
    if (status == WEFT_OK)
        return;
    CHECK_THAT(fault != FAULT_DELAY && status != WEFT_ERR_TIMEOUT, "%s", weft_last_error());
    CHECK_CONTAINS(weft_last_error(), "rank 1 (host ");
    fprintf(stderr, "%s\n", weft_last_error());
}

static test_run_t *start_with_fault_at(int operation)
{
    char settings[256];
    snprintf(settings, sizeof settings, "WEFT_COLL=p2p WEFT_TIMEOUT=20 %s=%d %d:%s=%d",
             FAULT_KIND_VARIABLE, (int)fault, FAULTY_RANK, FAULT_AT_VARIABLE, operation);
    return test_job_start(
        &(test_job_t){RANKS, use_each_path, .before_init = wrap_plugin, .settings = settings});
}

static void strike_each_operation(fault_t kind)
{
    int struck = 0;
    fault = kind;
    for (int tried = 0; struck == tried; tried += JOBS_AT_ONCE) {
        test_run_t *runs[JOBS_AT_ONCE];
        test_context("operations %d to %d", tried + 1, tried + JOBS_AT_ONCE);
        for (int i = 0; i < JOBS_AT_ONCE; i++)
            runs[i] = start_with_fault_at(tried + i + 1);
        for (int i = 0; i < JOBS_AT_ONCE; i++) {
            test_job_wait(runs[i]);
            const char *output = test_job_stderr(runs[i], FAULTY_RANK);
            bool has_struck = strstr(output, FAULT_REPORT);
            struck += has_struck;
            CHECK_THAT(!has_struck || fault == FAULT_DELAY || strstr(output, "rank 1 (host "),
                       "the fault in operation %d went unreported", tried + i + 1);
        }
    }
    CHECK(struck >= JOBS_AT_ONCE);
}

static void fail_the_audit(const char *callback, const char *offence)
{
    FAIL("the plugin called %s %s", callback, offence);
}

static void wrap_and_audit(void)
{
    wrap_plugin();
    char path[PATH_MAX];
    test_module_path(path, WRAPPER_FILE);
    void *wrapper = dlopen(path, RTLD_NOW);
    audit_report_t **report = wrapper ? dlsym(wrapper, "weft_check_audit") : NULL;
    CHECK_THAT(report, "%s", dlerror());
    *report = fail_the_audit;
}

/* A receive that is posted only after a later message has come is sure to need `fetch`. */
static void fetch_and_use_each_path(weft_comm_t *comm)
{
    int next = (test_rank() + 1) % RANKS, previous = (test_rank() + RANKS - 1) % RANKS;
    transfer_t out = {.buffer = test_malloc(LARGE)}, in = {.buffer = test_malloc(LARGE)};
    test_fill(out.buffer, LARGE, 1);
    CHECK_OK(weft_send(comm, out.buffer, LARGE, next, 1, &WEFT_OPTS(.request = &out.request)));
    CHECK_OK(weft_send(comm, NULL, 0, next, 2, NULL));
    CHECK_OK(weft_recv(comm, NULL, 0, previous, 2, NULL, NULL));
    CHECK_OK(weft_recv(comm, in.buffer, LARGE, previous, 1, NULL, NULL));
    CHECK_FILLED(in.buffer, LARGE, 1);
    CHECK_OK(weft_wait(out.request));
    free(out.buffer);
    free(in.buffer);
    use_each_path(comm);
}

/* With no operation to strike at, any failure is the plugin's. */
void callbacks_keep_their_rules(void)
{
    fault = FAULT_DELAY;
    test_job_run(&(test_job_t){RANKS, fetch_and_use_each_path, .before_init = wrap_and_audit,
                               .settings = "WEFT_COLL=p2p"});
}

void each_operation_is_refused(void)
{
    strike_each_operation(FAULT_REFUSE);
}

void each_completion_fails(void)
{
    strike_each_operation(FAULT_BREAK);
}

void each_completion_is_late(void)
{
    strike_each_operation(FAULT_DELAY);
}
