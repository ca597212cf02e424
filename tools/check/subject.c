/* Finds the plugins in the file, and makes jobs use one of them. Each case has a folder of links to
 * the file, first in WEFT_PLUGIN_PATH, so that its plugins go by name whatever the file is called.
 */
#include "check.h"
#include "tap.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/plugin/coll.h>

#define UNKNOWN_FILE "subject.so"

plugin_file_t *plugin_file;
const subject_t *subject;

static const char *const selectors[] = {"WEFT_NET", "WEFT_RMA", "WEFT_COLL", "WEFT_TUNER",
                                        "WEFT_DEVICE"};
/* The cases count on these having their defaults. Other settings are left to the user. */
static const char *const defaulted[] = {"WEFT_RANK",
                                        "WEFT_SIZE",
                                        "WEFT_ROOT",
                                        "WEFT_LAUNCHER",
                                        "WEFT_HOST_ID",
                                        "WEFT_ALGORITHM",
                                        "WEFT_TIMEOUT",
                                        "WEFT_INIT_TIMEOUT",
                                        "WEFT_PEER_TIMEOUT",
                                        "WEFT_PROGRESS_THREAD",
                                        "WEFT_NARROW_PARTIALS",
                                        "WEFT_REPRODUCIBLE"};

static char tap_path[PATH_MAX], unknown_path[PATH_MAX];

static void link_as(char *link, const char *file, const char *target)
{
    snprintf(link, PATH_MAX, "%s/%s", test_directory(), file);
    CHECK_THAT(!symlink(target, link), "cannot make the link %s: %m", link);
}

/* Lasts until the next call. */
static const char *proper_file_name(int index)
{
    static char name[NAME_MAX];
    const subject_t *held = &plugin_file->subjects[index];
    snprintf(name, sizeof name, "weft-%s-%s.so", held->kind->name, held->name);
    return name;
}

static void set_list(const char *variable, const char *first, char separator, const char *second)
{
    char *list = NULL;
    CHECK(asprintf(&list, "%s%.*s%s", first, *first && *second, &separator, second) >= 0);
    setenv(variable, list, 1);
    free(list);
}

void name_plugins(const char *variable, const char *first, const char *second)
{
    set_list(variable, first, ',', second);
}

void subject_select(void)
{
    for (size_t i = 0; i < TEST_COUNT(selectors); i++)
        unsetenv(selectors[i]);
    for (size_t i = 0; i < TEST_COUNT(defaulted); i++)
        unsetenv(defaulted[i]);
    const char *folders = getenv("WEFT_PLUGIN_PATH");
    set_list("WEFT_PLUGIN_PATH", test_directory(), ':', folders ? folders : "");

    char link[PATH_MAX];
    test_module_path(tap_path, TAP_NAME ".so");
    link_as(link, "weft-tuner-" TAP_NAME ".so", tap_path);
    link_as(unknown_path, UNKNOWN_FILE, plugin_file->path);
    for (int i = 0; i < plugin_file->count; i++)
        link_as(link, proper_file_name(i), plugin_file->path);
    if (subject)
        subject->kind->select();
}

/* ---- During weft_inspect, which has loaded and probed everything by its first report ---- */

static void *loaded_symbol(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    void *symbol = library ? dlsym(library, name) : NULL;
    CHECK_THAT(symbol, "weft has not loaded %s", path);
    return symbol;
}

static const tap_t *tap(void)
{
    return loaded_symbol(tap_path, "weft_check_tap");
}

static const weft_plugin_t *descriptor_of(const subject_t *wanted)
{
    __typeof__(weft_plugin_entry) *entry = loaded_symbol(plugin_file->path, "weft_plugin_entry");
    for (const weft_plugin_t *const *at = entry(tap()->host); *at; at++)
        if ((*at)->abi_major == WEFT_ABI_MAJOR && (*at)->kind == wanted->kind->kind &&
            !strcmp((*at)->name, wanted->name))
            return *at;
    FAIL("weft_plugin_entry gave %s at first, and then did not", wanted->name);
}

static bool reports_on(const weft_plugin_report_t *report, const subject_t *plugin)
{
    return !strcmp(report->kind, plugin->kind->name) && !strcmp(report->name, plugin->name);
}

static weft_status_t inspect(void (*visit)(void *, const weft_plugin_report_t *), void *context)
{
    return weft_inspect(NULL, &(weft_inspector_t){sizeof(weft_inspector_t), context, visit});
}

/* ---- Loading ---- */

#define REASON_BYTES 1024

/* Shared. The supervisor reports it, since a rank's failure would repeat it as weft's last error.
 */
static char *refusal;

static void run_unless_refused(void (*rank_main)(void))
{
    refusal = test_shared(REASON_BYTES);
    test_job_run(&(test_job_t){1, .main = rank_main});
    CHECK_THAT(!*refusal, "weft refuses it: %s", refusal);
}

static void note_plugin(void *unused, const weft_plugin_report_t *report)
{
    (void)unused;
    if (strcmp(report->path, unknown_path) != 0)
        return;
    if (!*report->kind)
        snprintf(refusal, REASON_BYTES, "%s", report->reason);
    for (int i = 0; i < plugin_file->count; i++)
        if (reports_on(report, &plugin_file->subjects[i]))
            return;
    for (const kind_t *const *kind = kinds; *kind; kind++) {
        if (strcmp(report->kind, (*kind)->name) != 0)
            continue;
        CHECK(plugin_file->count < (int)TEST_COUNT(plugin_file->subjects));
        subject_t *found = &plugin_file->subjects[plugin_file->count++];
        found->kind = *kind;
        snprintf(found->name, NAME_BYTES, "%s", report->name);
        const weft_plugin_t *plugin = descriptor_of(found);
        snprintf(found->needs_net, NAME_BYTES, "%s", plugin->needs_net ? plugin->needs_net : "");
        const weft_coll_vtable_t *coll = *kind == &coll_kind ? plugin->vtable : NULL;
        found->takes_device = coll && WEFT_HAS(coll, prepare) && coll->prepare;
    }
}

/* The file is named for every kind. weft refuses it for those that it lacks. */
static void load_and_probe(void)
{
    for (size_t i = 0; i < TEST_COUNT(selectors); i++)
        setenv(selectors[i], unknown_path, 1);
    inspect(note_plugin, NULL);
    if (plugin_file->count)
        *refusal = '\0';
    else if (!*refusal)
        test_skip("%s", weft_last_error());
}

static void plugin_loads(void)
{
    run_unless_refused(load_and_probe);
    CHECK_THAT(plugin_file->count, "the process ended while the file was loaded or probed");
}

/* A name that is nothing like those of the search may be meant for use by path. */
static void search_finds_the_file(void)
{
    const char *name = plugin_file->name;
    for (int i = 0; i < plugin_file->count; i++)
        if (!strcmp(name, proper_file_name(i)))
            return;
    CHECK_THAT(!strcasestr(name, "weft"), "a search does not take %s; name it %s", name,
               proper_file_name(0));
    test_skip("weft loads %s only by its path; a search needs the name %s", name,
              proper_file_name(0));
}

/* ---- Starting ---- */

typedef struct start {
    bool has_its_net, reported, chosen, declines;
    char reason[REASON_BYTES];
} start_t;

static void note_start(void *context, const weft_plugin_report_t *report)
{
    start_t *start = context;
    if (report->chosen && !strcmp(report->kind, "net") && !strcmp(report->name, subject->needs_net))
        start->has_its_net = true;
    if (start->reported || !reports_on(report, subject))
        return;
    start->reported = true;
    start->chosen = report->chosen;
    snprintf(start->reason, sizeof start->reason, "%s", report->reason);
    /* A probe may turn the machine down. One that accepts it and is not chosen is at fault. */
    weft_probe_t probe = {.size = sizeof probe, .named = true};
    start->declines =
        !report->chosen && descriptor_of(subject)->probe(tap()->host, tap()->job, &probe) < 0;
}

static void start_alone(void)
{
    start_t start = {.has_its_net = !*subject->needs_net};
    weft_status_t status = inspect(note_start, &start);
    if (status == WEFT_ERR_INVALID)
        test_skip("%s", weft_last_error());
    if (!start.has_its_net)
        test_skip("it needs the net plugin %s to work here, and to be installed or in "
                  "WEFT_PLUGIN_PATH: %s",
                  subject->needs_net, weft_last_error());
    if (start.declines)
        test_skip("%s", start.reason);
    if (!start.chosen || status != WEFT_OK)
        snprintf(refusal, REASON_BYTES, "%s",
                 start.chosen || !*start.reason ? weft_last_error() : start.reason);
}

static void plugin_starts(void)
{
    run_unless_refused(start_alone);
}

static void two_ranks_meet(void)
{
    weft_comm_t *comm = NULL;
    weft_status_t status = weft_comm_init(NULL, &comm);
    if (status == WEFT_ERR_UNSUPPORTED)
        test_skip("all cases run on this host: %s", weft_last_error());
    CHECK_OK(status);
    test_barrier();
    weft_comm_destroy(comm);
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(plugin_loads),
    TEST_SUPERVISED(search_finds_the_file),
    TEST_SUPERVISED(plugin_starts),
    {"two_ranks_meet", .job = {2, .main = two_ranks_meet}},
};

const test_suite_t common_suite = {cases, TEST_COUNT(cases)};

/* ---- Calling slots ---- */

static void lend(void *context, const weft_plugin_report_t *report)
{
    subject_use_t **use = context;
    if (!*use || !report->chosen || !reports_on(report, subject))
        return;
    (*use)(descriptor_of(subject), tap()->host, tap()->job);
    *use = NULL;
}

void subject_borrow(subject_use_t *use)
{
    CHECK_OK(inspect(lend, &use));
    CHECK_THAT(!use, "weft did not choose the plugin this time");
}
