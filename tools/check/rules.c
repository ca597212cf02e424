/* Runs each rule's cases, and says what came of it. */
#include "check.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define MAX_CASES 64 /* of one rule */
#define MARGIN 9
#define LABEL_WIDTH 10

const kind_t *const kinds[] = {&net_kind, &rma_kind, &coll_kind, &tuner_kind, &device_kind, NULL};

/* What is checked before the kinds are known. */
static const kind_t any_kind = {
    "plugin",
    .rules = (const rule_t[]){{"plugin.load",
                               "The file is a shared library whose entry gives sound descriptors.",
                               "plugin.h: weft_plugin_entry, weft_plugin_t", .gate = "plugin_loads",
                               .is_basic = true},
                              {"plugin.name", "The file is named after a plugin that it holds.",
                               "plugin.h: name", "search_finds_the_file"},
                              {0}},
};

/* ---- Which cases ---- */

typedef struct plan {
    const test_case_t *cases[MAX_CASES];
    int count;
    int gates, needs; /* where those of each sort end */
} plan_t;

static void add_matches(plan_t *plan, const test_suite_t *suite, const char *pattern)
{
    for (size_t i = 0; i < suite->count && plan->count < MAX_CASES; i++)
        if (!fnmatch(pattern, suite->cases[i].name, 0))
            plan->cases[plan->count++] = &suite->cases[i];
}

static void add_cases(plan_t *plan, const kind_t *kind, const char *patterns)
{
    char pattern[128];
    for (int used; patterns && sscanf(patterns, "%127s%n", pattern, &used) == 1; patterns += used) {
        add_matches(plan, &common_suite, pattern);
        for (const test_suite_t *const *suite = kind->suites; *suite; suite++)
            add_matches(plan, *suite, pattern);
    }
}

static bool matches(const char *pattern, const rule_t *rule)
{
    return !fnmatch(pattern, rule->name, FNM_CASEFOLD);
}

static bool is_chosen(const rule_t *rule, const options_t *options)
{
    for (int i = 0; i < options->pattern_count; i++)
        if (matches(options->patterns[i], rule))
            return true;
    return !options->pattern_count;
}

static plan_t plan_for(const kind_t *kind, const rule_t *rule, const options_t *options)
{
    plan_t plan = {0};
    add_cases(&plan, kind, rule->gate);
    plan.gates = plan.count;
    if (is_chosen(rule, options)) {
        add_cases(&plan, kind, rule->needs);
        plan.needs = plan.count;
        add_cases(&plan, kind, rule->quick);
        add_cases(&plan, kind, options->all ? rule->more : NULL);
    }
    return plan;
}

static bool has_chosen_rule(const kind_t *kind, const options_t *options)
{
    for (const rule_t *rule = kind->rules; rule->name; rule++)
        if (is_chosen(rule, options))
            return true;
    return false;
}

bool rule_exists(const char *pattern)
{
    const options_t only = {.patterns = &pattern, .pattern_count = 1};
    for (const kind_t *const *kind = kinds; *kind; kind++)
        if (has_chosen_rule(*kind, &only))
            return true;
    return has_chosen_rule(&any_kind, &only);
}

/* ---- Printing ---- */

static void print_field(const char *label, const char *text)
{
    do {
        int length = (int)strcspn(text, "\n");
        printf("%*s%-*s%.*s\n", MARGIN, "", LABEL_WIDTH, label, length, text);
        text += length + strspn(text + length, "\n ");
        label = "";
    } while (*text);
}

static void print_rule(const char *verdict, const rule_t *rule)
{
    printf("%-*s%s\n", MARGIN, verdict, rule->name);
}

static void print_contract(const rule_t *rule)
{
    print_field("rule:", rule->text);
    const char *label = "contract:";
    for (const char *at = rule->contract; *at; at += strspn(at, "; "), label = "") {
        int length = (int)strcspn(at, ";");
        printf("%*s%-*sweft/%s%.*s\n", MARGIN, "", LABEL_WIDTH, label,
               strstr(at, "weft.h") == at ? "" : "plugin/", length, at);
        at += length;
    }
}

static void list_kind(const kind_t *kind, const options_t *options)
{
    for (const rule_t *rule = kind->rules; rule->name; rule++) {
        if (!is_chosen(rule, options))
            continue;
        puts(rule->name);
        print_contract(rule);
        plan_t plan = plan_for(kind, rule, options);
        for (int i = 0; i < plan.count; i++)
            print_field(i ? "" : "cases:", plan.cases[i]->name);
    }
}

void rules_list(const options_t *options)
{
    list_kind(&any_kind, options);
    for (const kind_t *const *kind = kinds; *kind; kind++)
        list_kind(*kind, options);
}

/* ---- Running ---- */

static const test_case_t *running;

static void run_main(void)
{
    subject->kind->run_main(running->job.main);
}

static bool is_common(const test_case_t *test)
{
    for (size_t i = 0; i < common_suite.count; i++)
        if (test == &common_suite.cases[i])
            return true;
    return false;
}

static void supervise(void)
{
    subject_select();
    if (running->supervise) {
        running->supervise();
        return;
    }
    test_job_t job = running->job;
    if (!is_common(running) && subject->kind->run_main)
        job.main = run_main;
    test_job_run(&job);
}

static verdict_t run_case(const test_case_t *test, const options_t *options, const char **finding)
{
    test_case_t selecting = *(running = test);
    selecting.supervise = supervise;
    if (options->time_limit > 0)
        selecting.time_limit = options->time_limit;
    if (options->verbose)
        printf("---- %s\n", test->name);
    return watch_case(&selecting, options->verbose ? OUTPUT_ALWAYS : OUTPUT_NEVER, finding);
}

typedef enum outcome {
    OUTCOME_KEPT,
    OUTCOME_PARTLY, /* some of its cases passed, and the others were skipped */
    OUTCOME_BROKEN,
    OUTCOME_SKIPPED,
    OUTCOME_CANNOT_RUN
} outcome_t;

static outcome_t check_rule(const rule_t *rule, const plan_t *plan, const options_t *options)
{
    char skips[4 * sizeof case_state->reason] = "";
    outcome_t outcome = OUTCOME_SKIPPED;
    for (int i = 0; i < plan->count; i++) {
        const char *name = plan->cases[i]->name, *finding;
        verdict_t verdict = run_case(plan->cases[i], options, &finding);
        if (verdict == VERDICT_FAILED) {
            print_rule("BROKEN", rule);
            print_contract(rule);
            print_field("case:", name);
            print_field("found:", finding);
            return OUTCOME_BROKEN;
        }
        if (verdict == VERDICT_NONE) {
            /* A gate is the check itself only in a rule that has no other cases. */
            if (i >= plan->needs || plan->gates == plan->count)
                outcome = OUTCOME_KEPT;
            continue;
        }
        size_t used = strlen(skips);
        snprintf(skips + used, sizeof skips - used, "%s: %s\n", name, finding);
        if (i < plan->gates || i < plan->needs) {
            outcome = i < plan->gates ? OUTCOME_CANNOT_RUN : OUTCOME_SKIPPED;
            break;
        }
    }
    if (outcome == OUTCOME_KEPT && *skips)
        outcome = OUTCOME_PARTLY;
    if (outcome != OUTCOME_KEPT) {
        print_rule(outcome == OUTCOME_PARTLY ? "partly" : "skipped", rule);
        print_field(outcome == OUTCOME_PARTLY ? "skipped:" : "why:", skips);
    } else if (is_chosen(rule, options)) {
        print_rule("ok", rule);
    }
    return outcome;
}

static void skip_rest(const rule_t *last, const char *why, const options_t *options, tally_t *tally)
{
    for (const rule_t *rule = last + 1; rule->name; rule++) {
        if (is_chosen(rule, options)) {
            printf("%-*s%s, as %s %s\n", MARGIN, "skipped", rule->name, last->name, why);
            tally->skipped++;
        }
    }
}

/* Returns whether it got to the end. */
static bool check_kind(const kind_t *kind, const options_t *options, tally_t *tally)
{
    for (const rule_t *rule = kind->rules; rule->name; rule++) {
        plan_t plan = plan_for(kind, rule, options);
        if (!plan.count)
            continue;
        outcome_t outcome = check_rule(rule, &plan, options);
        tally->kept += outcome == OUTCOME_KEPT && is_chosen(rule, options);
        tally->partly += outcome == OUTCOME_PARTLY;
        tally->broken += outcome == OUTCOME_BROKEN;
        tally->skipped += outcome == OUTCOME_SKIPPED || outcome == OUTCOME_CANNOT_RUN;
        tally->unchecked += outcome == OUTCOME_CANNOT_RUN;
        bool stops = outcome == OUTCOME_BROKEN && (rule->is_basic || options->stop);
        if (stops || outcome == OUTCOME_CANNOT_RUN) {
            skip_rest(rule, stops ? "is broken" : "cannot run", options, tally);
            return false;
        }
    }
    return true;
}

tally_t rules_check(const options_t *options)
{
    tally_t tally = {0};
    if (!check_kind(&any_kind, options, &tally))
        return tally;
    for (int i = 0; i < plugin_file->count; i++) {
        subject = &plugin_file->subjects[i];
        printf("\nThe %s plugin %s\n", subject->kind->name, subject->name);
        if (has_chosen_rule(subject->kind, options))
            check_kind(subject->kind, options, &tally);
        else
            printf("%-*sall of its rules, as --rule names none\n", MARGIN, "skipped");
    }
    return tally;
}
