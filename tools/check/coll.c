/* The rules of collective plugins. The plugin gets every call that it can do, and p2p or gpu the
 * rest. */
#include "cases.h"
#include "check.h"
#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FLAG_RAN 0
#define NAMES_BYTES 4096

static const rule_t rules[] = {
    {"coll.start",
     "A plugin whose probe succeeds has a score, and creates its state on every rank.",
     "plugin.h: probe; coll.h: create, destroy", .gate = "plugin_starts two_ranks_meet",
     .is_basic = true},
    {"coll.device",
     "In device memory too, with a stream or none, each algorithm gives the right result.",
     "coll.h: prepare, estimate, start, progress",
     "every_algorithm_on_gpus every_algorithm_can_run_on_gpus",
     "every_algorithm_reproducible_on_gpus", .needs = "takes_a_call_on_gpus"},
    {"coll.results",
     "Each algorithm gives the right result, and the same bits on all ranks, for any call that it "
     "says it can do.",
     "coll.h: estimate, start, progress",
     "every_algorithm_on_one_host every_algorithm_across_hosts", .gate = "takes_some_call",
     .needs = "takes_a_host_call", .is_basic = true},
    {"coll.barrier", "No rank leaves a barrier before all have entered it.",
     "weft.h: weft_barrier; coll.h: start", "barrier_holds_everyone", .needs = "takes_a_barrier",
     .is_basic = true},
    {"coll.algorithms", "Each algorithm takes some call, or else these rules do not check it.",
     "coll.h: algorithms, estimate", "every_algorithm_can_run", .needs = "takes_a_host_call"},
    {"coll.numerics", "Reductions take every type and operator, with NaN and signed zeros.",
     "coll.h: estimate, start; weft.h: weft_op_t", "every_type_and_operator",
     "nan_and_signed_zeros", .needs = "takes_an_allreduce"},
    {"coll.reproducible", "In a reproducible group, reductions combine ranks from left to right.",
     "plugin.h: reproducible; coll.h: estimate", "every_algorithm_reproducible",
     "random_reproducible", .needs = "takes_a_reproducible_call"},
    {"coll.in-place", "A call may be in place on any of its ranks.", "coll.h: in_place",
     "in_place_layouts", .needs = "takes_a_host_call"},
    {"coll.sequences", "Calls of any shapes follow each other, on any hosts and communicators.",
     "coll.h: create, start, progress", "random_with_progress_thread split_keeps_traffic_apart",
     "random_on_*_hosts threads_with_a_communicator_each", .needs = "takes_a_host_call"},
    {"coll.wake", "Once armed, the plugin has the core woken when there is work.", "coll.h: arm",
     "sleepers_wake_promptly", "idle_ranks_sleep", .needs = "takes_a_broadcast"},
    {"coll.mismatch", "Calls that differ between ranks are found out, even if they hold no data.",
     "coll.h: signature, mismatch, length_mismatch, audit", "mismatched_calls_without_data",
     "mismatched_calls mismatched_block_lengths sender_learns_of_mismatch",
     .needs = "takes_an_allreduce"},
    {"coll.cancel", "No slot waits for a peer, and a cancelled call touches no buffer.",
     "coll.h: cancel; plugin.h: Blocking", "death_before_a_call abort_with_a_peer_stopped",
     "each_rank_killed_in_turn straggler_is_named frozen_rank_* two_die_before_the_shrink",
     .needs = "takes_an_allreduce"},
    {"coll.resources", "Destroying frees descriptors, threads and mappings.", "coll.h: destroy",
     "splits_leak_nothing"},
    {0},
};

/* ---- Device memory ---- */

static struct survey {
    char algorithms[NAMES_BYTES]; /* the subject's, one a line */
    char driver[NAME_BYTES];      /* "" if there is no GPU */
} * survey;
static char *untried; /* the rest of the survey's algorithms */
static const char *forced;
static bool reproducible, only_looks;

static void note_algorithms(void *unused, const weft_plugin_report_t *report)
{
    (void)unused;
    if (report->chosen && !strcmp(report->kind, "coll") && !strcmp(report->name, subject->name))
        snprintf(survey->algorithms, NAMES_BYTES, "%s", report->algorithms);
}

static void note_driver(void *unused, const weft_device_report_t *report)
{
    (void)unused;
    if (!*survey->driver)
        snprintf(survey->driver, NAME_BYTES, "%s", report->plugin);
}

/* In a rank, as a driver does not survive a fork. */
static void take_survey(void)
{
    if (getenv("TEST_GPU"))
        test_gpu_load();
    CHECK_OK(weft_inspect(NULL, &(weft_inspector_t){sizeof(weft_inspector_t), NULL, note_algorithms,
                                                    .device = note_driver}));
}

/* Returns why no call can be made in device memory, or NULL. */
static const char *find_gpus(void)
{
    if (!subject->takes_device)
        return "it has no prepare slot, and so takes only host memory";
    survey = test_shared(sizeof *survey);
    test_job_run(&(test_job_t){1, .main = take_survey});
    if (!*survey->driver)
        return "this host has no CUDA or HIP GPU";
    untried = survey->algorithms;
    setenv("TEST_GPU", survey->driver, 0);
    setenv("WEFT_DEVICE", test_gpu_plugin(), 1);
    return NULL;
}

static void start_driver(void)
{
    test_gpu_start(0);
    test_gpu_start(test_rank() % test_gpu_count());
}

/* Returns whether the forced algorithm made the call. */
static bool call_on_gpus(weft_comm_t *comm, const test_call_t *call)
{
    CHECK_CALL(comm, call);
    weft_record_t record = test_last_record(comm);
    return !strcmp(record.plugin, subject->name) && !strcmp(record.algorithm, forced);
}

static void try_on_gpus(weft_comm_t *comm)
{
    const test_mirror_t mirrors[] = {
        {test_gpu_alloc, test_gpu_free, test_gpu_copy},
        {test_gpu_alloc, test_gpu_free, test_gpu_copy, test_stream_create(), test_stream_wait}};
    static const size_t counts[] = {1, 257, 5003, 70001};
    uint64_t state = strlen(forced);
    for (weft_collective_t collective = 1; collective < TEST_COLLECTIVES; collective++) {
        if (reproducible && !test_collective_reduces(collective))
            continue;
        test_call_t plain = {collective, 100, WEFT_FLOAT32, .mirror = mirrors,
                             .values = reproducible ? TEST_VALUES_ROUGH : TEST_VALUES_EXACT};
        if (!call_on_gpus(comm, &plain))
            continue;
        test_flag_raise(FLAG_RAN);
        for (size_t i = 0; !only_looks && i < TEST_COUNT(counts); i++) {
            test_call_t call = test_call_random(&state, test_ranks(), 0);
            call.collective = collective;
            call.count = counts[i];
            call.mirror = &mirrors[(i + collective) % 2];
            /* Last comes the kind of call that the algorithm is known to take. */
            if (reproducible || i + 1 == TEST_COUNT(counts))
                call.type = plain.type, call.op = plain.op, call.values = plain.values;
            call_on_gpus(comm, &call);
        }
    }
}

/* Returns whether it ran. */
static bool force_on_gpus(const char *algorithm)
{
    static const char *const layouts[] = {"aa", "aba"};
    char settings[NAMES_BYTES];
    bool ran = false;
    snprintf(settings, sizeof settings, "WEFT_REPRODUCIBLE=%d WEFT_ALGORITHM=%s/%s", reproducible,
             subject->name, forced = algorithm);
    for (size_t i = 0; i < TEST_COUNT(layouts) && !(ran && only_looks); i++) {
        test_context("hosts %s, settings \"%s\"", layouts[i], settings);
        test_job_run(&(test_job_t){(int)strlen(layouts[i]), try_on_gpus,
                                   .before_init = start_driver, .settings = settings,
                                   .hosts = layouts[i]});
        ran |= test_flag_count(FLAG_RAN) > 0;
    }
    return ran;
}

/* Gives each of the subject's algorithms once, and then NULL. */
static const char *next_algorithm(void)
{
    return strsep(&untried, "\n");
}

static bool some_algorithm_runs_on_gpus(void)
{
    bool ran = false;
    for (const char *name; !(ran && only_looks) && (name = next_algorithm());)
        ran |= force_on_gpus(name);
    return ran;
}

static void require_gpus(void)
{
    const char *obstacle = find_gpus();
    if (obstacle)
        test_skip("%s", obstacle);
}

static _Noreturn void skip_as_unused(const char *name)
{
    test_skip("%s takes no %scall of 100 floats in device memory, on one host or two", name,
              reproducible ? "reproducible " : "");
}

static void every_algorithm_on_gpus(void)
{
    require_gpus();
    if (!some_algorithm_runs_on_gpus())
        skip_as_unused(subject->name);
}

static void every_algorithm_can_run_on_gpus(void)
{
    only_looks = true;
    require_gpus();
    for (const char *name; (name = next_algorithm());)
        if (!force_on_gpus(name))
            skip_as_unused(name);
}

static void every_algorithm_reproducible_on_gpus(void)
{
    reproducible = true;
    every_algorithm_on_gpus();
}

/* ---- What a rule needs, or else other plugins would do all the work of its cases ---- */

static void takes_a_host_call(void)
{
    algorithms_require(ANY_COLLECTIVE, false);
}

static void takes_a_call_on_gpus(void)
{
    only_looks = true;
    every_algorithm_on_gpus();
}

static void takes_some_call(void)
{
    only_looks = true;
    if (find_gpus() || !some_algorithm_runs_on_gpus())
        takes_a_host_call();
}

static void takes_a_reproducible_call(void)
{
    algorithms_require(ANY_COLLECTIVE, true);
}

static void takes_a_barrier(void)
{
    algorithms_require(WEFT_COLL_BARRIER, false);
}

static void takes_a_broadcast(void)
{
    algorithms_require(WEFT_COLL_BROADCAST, false);
}

static void takes_an_allreduce(void)
{
    algorithms_require(WEFT_COLL_ALLREDUCE, false);
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(takes_some_call),
    TEST_SUPERVISED(takes_a_reproducible_call),
    TEST_SUPERVISED(takes_a_barrier),
    TEST_SUPERVISED(takes_a_broadcast),
    TEST_SUPERVISED(takes_an_allreduce),
    TEST_SUPERVISED(takes_a_host_call),
    TEST_SUPERVISED(takes_a_call_on_gpus),
    TEST_SUPERVISED(every_algorithm_can_run_on_gpus),
    TEST_SUPERVISED(every_algorithm_on_gpus, .time_limit = 300),
    TEST_SUPERVISED(every_algorithm_reproducible_on_gpus, .time_limit = 300),
};
static const test_suite_t own_suite = {cases, TEST_COUNT(cases)};

static void select_coll(void)
{
    char algorithms[NAME_BYTES + 2];
    snprintf(algorithms, sizeof algorithms, "%s/*", subject->name);
    setenv("WEFT_ALGORITHM", algorithms, 1);
    name_plugins("WEFT_COLL", subject->name, subject->takes_device ? "gpu,p2p" : "p2p");
    if (*subject->needs_net)
        name_plugins("WEFT_NET", subject->needs_net, "socket");
    algorithms_limit_to(subject->name);
}

const kind_t coll_kind = {"coll",
                          WEFT_KIND_COLL,
                          rules,
                          {&own_suite, &collectives_suite, &conformance_suite},
                          select_coll};
