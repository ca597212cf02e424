/* Forces each algorithm that weft_inspect lists. The history tells where it then ran. */
#include "cases.h"
#include "reference.h"

#include <stdio.h>
#include <string.h>

#define MOST_ALGORITHMS 128
#define NAME_BYTES 96
#define FLAG_RAN 0

typedef struct algorithms {
    char names[MOST_ALGORITHMS][NAME_BYTES]; /* as in "p2p/ring" */
    int count;
} algorithms_t;

static const char *only_plugin, *forced;
static bool reproducible;

void algorithms_limit_to(const char *plugin)
{
    only_plugin = plugin;
}

/* tests/gpu does the same for the plugin that takes only device memory. */
static bool is_wanted(const char *plugin)
{
    return only_plugin ? !strcmp(plugin, only_plugin) : strcmp(plugin, "gpu") != 0;
}

static void collect(void *context, const weft_plugin_report_t *plugin)
{
    algorithms_t *found = context;
    if (strcmp(plugin->kind, "coll") != 0 || !plugin->chosen || !is_wanted(plugin->name))
        return;
    for (const char *line = plugin->algorithms; *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        CHECK(found->count < MOST_ALGORITHMS);
        snprintf(found->names[found->count++], NAME_BYTES, "%s/%.*s", plugin->name, length, line);
        line += length;
    }
}

static void for_each_algorithm(void (*run)(const char *settings))
{
    static algorithms_t found;
    found.count = 0;
    CHECK_OK(weft_inspect(NULL, &(weft_inspector_t){sizeof(weft_inspector_t), &found, collect}));
    CHECK(found.count > 0);
    for (int i = 0; i < found.count; i++) {
        char settings[2 * NAME_BYTES];
        forced = found.names[i];
        snprintf(settings, sizeof settings, "WEFT_REPRODUCIBLE=%d WEFT_ALGORITHM=%s", reproducible,
                 forced);
        run(settings);
    }
}

static bool forced_one_ran(const weft_comm_t *comm)
{
    char name[NAME_BYTES];
    weft_record_t record = test_last_record(comm);
    snprintf(name, sizeof name, "%s/%s", record.plugin, record.algorithm);
    return !strcmp(name, forced);
}

/* Some algorithms take only short calls, or only calls with an element for each rank. */
static bool takes(weft_comm_t *comm, weft_collective_t collective)
{
    if (reproducible && !test_collective_reduces(collective))
        return false;
    for (size_t count = 1; count < 1000; count *= 100) {
        CHECK_CALL(comm, &(test_call_t){collective, count, WEFT_FLOAT32});
        if (forced_one_ran(comm))
            return true;
    }
    return false;
}

static void try_sizes(weft_comm_t *comm, weft_collective_t collective)
{
    size_t ranks = (size_t)test_ranks();
    const size_t counts[] = {0, 1, ranks - 1, ranks + 1, 257, 5003, 300007 / ranks};
    uint64_t state = reference_hash(collective, ranks, strlen(forced));
    for (size_t i = 0; i < TEST_COUNT(counts); i++) {
        test_call_t call = test_call_random(&state, test_ranks(), 0);
        call.collective = collective;
        call.count = counts[i];
        if (i + 2 >= TEST_COUNT(counts) || reproducible) {
            call.type = i % 2 ? WEFT_BFLOAT16 : WEFT_FLOAT32;
            call.op = i % 2 ? WEFT_AVG : WEFT_SUM;
        }
        call.values = reproducible ? TEST_VALUES_ROUGH : call.values;
        CHECK_CALL(comm, &call);
    }
}

static void try_collectives(weft_comm_t *comm)
{
    for (weft_collective_t collective = 0; collective < TEST_COLLECTIVES; collective++) {
        if (!takes(comm, collective))
            continue;
        try_sizes(comm, collective);
        if (collective == WEFT_COLL_ALLREDUCE) {
            check_same_bits(comm, 301);
            check_special_values(comm, 40);
        }
    }
}

static void on_one_host(const char *settings)
{
    run_on_hosts("aa", try_collectives, settings);
    run_on_hosts("aaa", try_collectives, settings);
    run_on_hosts("aaaaaa", try_collectives, settings);
    if (!TEST_SANITIZED)
        run_on_hosts("aaaaaaaa", try_collectives, settings);
}

static void across_hosts(const char *settings)
{
    run_on_hosts("aabb", try_collectives, settings);
    run_on_hosts("abbacba", try_collectives, settings);
}

static void on_either(const char *settings)
{
    run_on_hosts("aaaa", try_collectives, settings);
    run_on_hosts("abbab", try_collectives, settings);
}

void every_algorithm_on_one_host(void)
{
    for_each_algorithm(on_one_host);
}

void every_algorithm_across_hosts(void)
{
    for_each_algorithm(across_hosts);
}

void every_algorithm_reproducible(void)
{
    reproducible = true;
    for_each_algorithm(on_either);
}

static int sought = ANY_COLLECTIVE;

static void look_for_a_use(weft_comm_t *comm)
{
    for (weft_collective_t collective = 0; collective < TEST_COLLECTIVES; collective++) {
        if ((sought == ANY_COLLECTIVE || sought == (int)collective) && takes(comm, collective)) {
            test_flag_raise(FLAG_RAN);
            return;
        }
    }
}

/* On layouts that the cases above use, so that none of them passes for want of anything to do. */
static bool has_a_use(const char *settings)
{
    run_on_hosts("aa", look_for_a_use, settings);
    if (!test_flag_count(FLAG_RAN))
        run_on_hosts("aabb", look_for_a_use, settings);
    return test_flag_count(FLAG_RAN);
}

static _Noreturn void skip_as_unused(const char *name)
{
    test_skip("%s takes no %s%s of 1 or 100 floats in host memory, on one host or two", name,
              reproducible ? "reproducible " : "",
              sought == ANY_COLLECTIVE ? "call" : test_collective_name(sought));
}

static void require_a_use(const char *settings)
{
    if (has_a_use(settings))
        return;
    if (only_plugin)
        skip_as_unused(forced);
    FAIL("%s never ran, though it was forced", forced);
}

void every_algorithm_can_run(void)
{
    for_each_algorithm(require_a_use);
}

static bool found_a_use;

static void note_a_use(const char *settings)
{
    found_a_use = found_a_use || has_a_use(settings);
}

void algorithms_require(int collective, bool reproducibly)
{
    sought = collective;
    reproducible = reproducibly;
    for_each_algorithm(note_a_use);
    if (!found_a_use)
        skip_as_unused(only_plugin);
}
