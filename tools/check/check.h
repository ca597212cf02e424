/* weft-check: rules, the cases that try them, and the plugin that they are tried on. The plugin's
 * code runs only in the processes of a case, so it can neither crash nor hang the tool. */
#ifndef WEFT_CHECK_H
#define WEFT_CHECK_H

#include "case.h"
#include "suites.h"

#include <weft/plugin/plugin.h>

/* ---- The file and its plugins: subject.c ---- */

#define NAME_BYTES 32

typedef struct subject {
    const struct kind *kind;
    char name[NAME_BYTES], needs_net[NAME_BYTES]; /* "" if it needs none */
    bool takes_device;                            /* a collective plugin with `prepare` */
} subject_t;

typedef struct plugin_file {
    const char *path; /* absolute */
    const char *name; /* as it was given, which may be a link's */
    subject_t subjects[64];
    int count;
} plugin_file_t;

/* Shared with the processes of each case. plugin_loads fills it in. */
extern plugin_file_t *plugin_file;
/* The one being checked, or NULL before they are known. */
extern const subject_t *subject;

/* Cases for every kind: plugin_loads, search_finds_the_file, plugin_starts and two_ranks_meet. */
extern const test_suite_t common_suite;

/* In a case's supervisor: sets the variables with which its jobs use the subject. */
void subject_select(void);
/* Sets `variable` to two plugins' names, of which either may be "". */
void name_plugins(const char *variable, const char *first, const char *second);

typedef void subject_use_t(const weft_plugin_t *plugin, const weft_host_t *host,
                           const weft_job_t *job);
/* In a rank: lends what it takes to call the subject's slots, until `use` returns. */
void subject_borrow(subject_use_t *use);

/* ---- Running a case: watch.c ---- */

/* As case_run for a case with `supervise`, and it also ends processes that have left the case's
 * group. A plugin that calls exit fails the case. `*finding` says why it failed or was skipped, and
 * lasts until the next call. */
verdict_t watch_case(const test_case_t *test, case_output_t output, const char **finding);

/* ---- Rules: a file for each kind ---- */

typedef struct rule {
    const char *name, *text;
    const char *contract; /* "net.h: send, fetch; plugin.h: Blocking" */
    /* Shell patterns for cases, separated by spaces. `more` is for --all. */
    const char *quick, *more;
    /* Cases that run first, even if the rule is not asked for. If one skips, the plugin cannot be
     * checked here. */
    const char *gate;
    const char *needs; /* likewise, but only this rule cannot be checked */
    bool is_basic;     /* if it is broken, the failures of later rules would mislead */
} rule_t;

typedef struct kind {
    const char *name;
    weft_kind_t kind;
    const rule_t *rules;           /* up to one without a name */
    const test_suite_t *suites[4]; /* where its cases are, up to NULL */
    void (*select)(void);          /* its part of subject_select */
    /* Optional. Runs the `main` of each rank, in cases that are not common. */
    void (*run_main)(void (*main)(void));
} kind_t;

extern const kind_t net_kind, rma_kind, coll_kind, tuner_kind, device_kind;
extern const kind_t *const kinds[]; /* up to NULL */

/* ---- Running them: rules.c ---- */

typedef struct options {
    bool all, stop, verbose;
    double time_limit; /* 0: each case's own */
    const char **patterns;
    int pattern_count;
} options_t;

typedef struct tally {
    int kept, partly, broken, skipped;
    int unchecked; /* plugins that cannot run here */
} tally_t;

bool rule_exists(const char *pattern);
void rules_list(const options_t *options);
tally_t rules_check(const options_t *options);

#endif
