/* The main program: picks cases, runs each in a process group of its own, and counts. */
#include "case.h"

#include <fnmatch.h>
#include <ftw.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_USAGE 2
#define EXIT_SKIPPED 77
#define DEFAULT_TIME_LIMIT 60
#define SANITIZER_SLOWDOWN 4
/* The supervisor keeps the time limit itself, and prints more; this is for one that is stuck. */
#define SUPERVISOR_GRACE 2

static const char usage[] =
    "Usage: %s [OPTION]... [PATTERN]...\n"
    "Runs the cases whose names match a shell pattern, or all of them.\n"
    "  --list            print each case's name, time limit and labels\n"
    "  --light           leave out heavy cases\n"
    "  --set NAME=VALUE  give every rank this setting\n"
    "  --verbose         print the ranks' standard error for passed cases too\n"
    "Exits with 1 if a case failed, and with 77 if all were skipped.\n";

typedef struct options {
    bool list, light, verbose;
    char **patterns;
    int pattern_count;
} options_t;

case_state_t *case_state;
static char net_under_test[PATH_MAX];

/* Read by the sanitizers' runtimes. Tests ask for impossible sizes, and exit with threads alive. */
WEFT_API const char *__asan_default_options(void);
WEFT_API const char *__lsan_default_options(void);
WEFT_API const char *__lsan_default_suppressions(void);
WEFT_API const char *__tsan_default_options(void);

/* The leak check crashes on a wrong guess at where a library that was loaded late, such as UCX,
 * keeps its thread-local variables. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:intercept_tls_get_addr=0";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}

/* UCX keeps an open job's pointers in mapped memory, where the leak check does not look, and the
 * TCP provider of libfabric 1.17 leaks some hundred bytes for each connection. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libucs.so\nleak:libfabric.so\n";
}

const char *__tsan_default_options(void)
{
    return "allocator_may_return_null=1:atexit_sleep_ms=0:die_after_fork=0";
}

const char *test_net(void)
{
    return net_under_test;
}

void case_set_net(const char *net)
{
    snprintf(net_under_test, sizeof net_under_test, "%s", net);
}

static void clean_environment(bool conformance)
{
    for (size_t i = 0; environ[i];) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(environ[i], "="), environ[i]);
        bool ours = !strncmp(name, "WEFT_", 5) || !strncmp(name, "NCCL_", 5);
        bool kept = conformance && (!strcmp(name, "WEFT_NET") || !strcmp(name, "WEFT_PLUGIN_PATH"));
        if (ours && !kept && getenv(name))
            unsetenv(name);
        else
            i++;
    }
}

double test_time_scale(void)
{
    const char *text = getenv("TEST_TIME_SCALE");
    double scale = text ? strtod(text, NULL) : 1;
    return scale > 1 ? scale : 1;
}

static double time_limit(const test_case_t *test)
{
    double seconds = test->time_limit > 0 ? test->time_limit : DEFAULT_TIME_LIMIT;
    seconds *= test_time_scale();
    return TEST_SANITIZED ? seconds * SANITIZER_SLOWDOWN : seconds;
}

static _Noreturn void supervise(const test_case_t *test)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (test->supervise)
        test->supervise();
    else
        test_job_run(&test->job);
    jobs_wait_all();
    case_exit(false);
}

/* Returns a signal that told this program to stop, or 0. The supervisor is left unreaped, so that
 * the number of its process group cannot pass to a stranger. */
static int await_supervisor(pid_t supervisor, const sigset_t *signals, siginfo_t *end)
{
    while (test_now() < case_state->deadline + SUPERVISOR_GRACE) {
        if (waitid(P_PID, (id_t)supervisor, end, WEXITED | WNOHANG | WNOWAIT) || end->si_pid)
            break;
        int signal = sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = 1});
        if (signal > 0 && signal != SIGCHLD)
            return signal;
    }
    return 0;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void fail_case(const char *reason)
{
    if (case_state->verdict == VERDICT_FAILED)
        return;
    snprintf(case_state->reason, sizeof case_state->reason, "%s", reason);
    case_state->verdict = VERDICT_FAILED;
}

const char *case_temporary_folder(void)
{
    const char *given = getenv("TMPDIR");
    return given && *given ? given : "/tmp";
}

static void run_supervisor(const test_case_t *test)
{
    snprintf(case_state->directory, sizeof case_state->directory, "%s/weft-test-XXXXXX",
             case_temporary_folder());
    if (!mkdtemp(case_state->directory)) {
        fail_case("cannot make a temporary folder");
        return;
    }
    case_state->deadline = test_now() + time_limit(test);

    sigset_t signals, before;
    sigemptyset(&signals);
    const int watched[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < TEST_COUNT(watched); i++)
        sigaddset(&signals, watched[i]);
    sigprocmask(SIG_BLOCK, &signals, &before);

    int stop = 0;
    fflush(NULL);
    pid_t supervisor = fork();
    if (supervisor == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        supervise(test);
    } else if (supervisor < 0) {
        fail_case("cannot fork");
    } else {
        siginfo_t end = {0};
        setpgid(supervisor, supervisor);
        stop = await_supervisor(supervisor, &signals, &end);
        kill(-supervisor, SIGKILL);
        while (waitpid(-supervisor, NULL, 0) > 0)
            continue;
        if (!end.si_pid)
            fail_case("the supervisor ran past the time limit");
        else if (end.si_code != CLD_EXITED || end.si_status)
            fail_case("the supervisor crashed");
        else if (case_state->judged && !case_state->verdict)
            fail_case("a rank was ended while it gave its verdict");
    }
    nftw(case_state->directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (stop)
        raise(stop);
}

static void prepare_for_cases(void)
{
    case_state =
        mmap(NULL, sizeof *case_state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (case_state == MAP_FAILED) {
        perror("mmap");
        exit(EXIT_FAILURE);
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
}

verdict_t case_run(const test_case_t *test, case_output_t output)
{
    if (!case_state)
        prepare_for_cases();
    memset(case_state, 0, sizeof *case_state);
    case_state->output = output;
    if (TEST_SANITIZED && (test->flags & TEST_HEAVY)) {
        case_state->verdict = VERDICT_SKIPPED;
        snprintf(case_state->reason, sizeof case_state->reason, "too heavy for a sanitizer");
    } else {
        run_supervisor(test);
    }
    return case_state->verdict;
}

static bool is_chosen(const test_case_t *test, const options_t *options)
{
    if (options->light && (test->flags & TEST_HEAVY))
        return false;
    for (int i = 0; i < options->pattern_count; i++)
        if (!fnmatch(options->patterns[i], test->name, FNM_EXTMATCH))
            return true;
    return options->pattern_count == 0;
}

static options_t parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"list", no_argument, NULL, 'l'},      {"light", no_argument, NULL, 'i'},
        {"set", required_argument, NULL, 's'}, {"verbose", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},      {0},
    };
    options_t options = {0};
    for (int option; (option = getopt_long(argc, argv, "vh", known, NULL)) != -1;) {
        options.list |= option == 'l';
        options.light |= option == 'i';
        options.verbose |= option == 'v';
        if (option == 's')
            putenv(optarg);
        if (option == 'h' || option == '?') {
            fprintf(option == 'h' ? stdout : stderr, usage, argv[0]);
            exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        }
    }
    options.patterns = argv + optind;
    options.pattern_count = argc - optind;
    return options;
}

static verdict_t run_and_report(const test_case_t *test, const options_t *options)
{
    static const char *const words[] = {"ok", "skipped", "FAILED"};
    double start = test_now();
    verdict_t verdict = case_run(test, options->verbose ? OUTPUT_ALWAYS : OUTPUT_ON_FAILURE);
    printf("%-7s %s (%.2f s)%s%s\n", words[verdict], test->name, test_now() - start,
           verdict ? "\n    " : "", case_state->reason);
    return verdict;
}

int test_main(int argc, char **argv, const test_case_t *cases, size_t count, bool conformance)
{
    clean_environment(conformance);
    options_t options = parse_options(argc, argv);
    if (options.list) {
        for (const test_case_t *test = cases; test < cases + count; test++)
            if (is_chosen(test, &options))
                printf("%s %.0f%s%s\n", test->name, time_limit(test),
                       test->flags & TEST_HEAVY ? " heavy" : "", test->flags ? " serial" : "");
        return EXIT_SUCCESS;
    }
    if (conformance) {
        const char *net = getenv("WEFT_NET");
        if (!net || !*net || strpbrk(net, ",^")) {
            fprintf(stderr, "Set WEFT_NET to the name or path of the one plugin to test.\n");
            return EXIT_USAGE;
        }
        case_set_net(net);
    }
    setvbuf(stdout, NULL, _IOLBF, 0);

    int totals[VERDICT_FAILED + 1] = {0};
    for (const test_case_t *test = cases; test < cases + count; test++)
        if (is_chosen(test, &options))
            totals[run_and_report(test, &options)]++;
    printf("%d passed, %d failed, %d skipped\n", totals[VERDICT_NONE], totals[VERDICT_FAILED],
           totals[VERDICT_SKIPPED]);
    if (totals[VERDICT_FAILED])
        return EXIT_FAILURE;
    if (totals[VERDICT_NONE])
        return EXIT_SUCCESS;
    return totals[VERDICT_SKIPPED] ? EXIT_SKIPPED : EXIT_USAGE;
}
