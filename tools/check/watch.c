/* Runs a case, and deals with the ways in which a plugin can derail one: it may crash, hang, call
 * exit, or start a process that outlives the case. */
#include "check.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_FRAMES 64
#define MAX_NOTES 8
#define NOTE_BYTES (PATH_MAX + 512)
#define SIGNAL_WHERE SIGRTMAX /* asks a process where it is */
#define SECONDS_EARLY 0.01    /* it is sent this long before the time limit */
#define SECONDS_TO_ANSWER 0.2

/* Shared with the processes of the case. */
static struct outcome {
    verdict_t verdict;
    char reason[sizeof case_state->reason];
    bool plugin_exited;
    atomic_int note_count;
    char notes[MAX_NOTES][NOTE_BYTES];
} * outcome;

static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static void (*supervise_case)(void);
static sigset_t usual_mask;
static struct stat plugin_status;
static pid_t supervisor;

/* ---- Where a process is. None of this is safe in a signal handler, but the case is lost. ---- */

typedef struct whereabouts {
    const char *call;  /* the program's call to weft, or NULL */
    char offsets[256]; /* of the plugin's frames, innermost first */
} whereabouts_t;

static bool is_the_plugin(const char *file)
{
    struct stat status;
    return !stat(file, &status) && status.st_dev == plugin_status.st_dev &&
           status.st_ino == plugin_status.st_ino;
}

/* A frame's address lies just past a call, but for the one that a signal interrupted. That follows
 * `handler_return`. */
static whereabouts_t look_around(const void *handler_return)
{
    whereabouts_t here = {0};
    void *frames[MAX_FRAMES];
    for (int i = 1, count = backtrace(frames, MAX_FRAMES); i < count; i++) {
        const char *address = (const char *)frames[i] - (frames[i - 1] != handler_return);
        size_t used = strlen(here.offsets);
        Dl_info place;
        struct link_map *map;
        if (!dladdr1(address, &place, (void **)&map, RTLD_DL_LINKMAP))
            continue;
        if (is_the_plugin(place.dli_fname))
            snprintf(here.offsets + used, sizeof here.offsets - used, " %#zx",
                     (size_t)address - map->l_addr);
        else if (strstr(place.dli_fname, "/libweft.so"))
            here.call = place.dli_sname ? place.dli_sname : "weft";
    }
    return here;
}

/* A stack may show neither weft nor the plugin only because it cannot be followed. */
static void note(const char *verb, const whereabouts_t *here)
{
    if (!here->call && !*here->offsets)
        return;
    int index = atomic_fetch_add(&outcome->note_count, 1);
    if (index >= MAX_NOTES)
        return;
    char who[32] = "the case", command[PATH_MAX + 320] = "";
    if (test_rank() >= 0)
        snprintf(who, sizeof who, "rank %d", test_rank());
    if (*here->offsets)
        snprintf(command, sizeof command, ", in the plugin: addr2line -fpie '%s'%s",
                 plugin_file->path, here->offsets);
    snprintf(outcome->notes[index], NOTE_BYTES, "%s %s %s %s%s", who, verb,
             here->call ? "in" : "outside", here->call ? here->call : "weft", command);
}

/* ---- In the supervisor, whose handlers the ranks inherit ---- */

static void on_crash(int number)
{
    whereabouts_t here = look_around(__builtin_return_address(0));
    note("crashed", &here);
    raise(number);
}

static void on_time_limit(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code == SI_TIMER) {
        kill(-supervisor, number);
        test_sleep(SECONDS_TO_ANSWER);
        return;
    }
    whereabouts_t here = look_around(__builtin_return_address(0));
    note("was", &here);
}

/* With a code of 0, the case would otherwise pass. A child of the plugin's may exit. */
static void on_leaving(void)
{
    whereabouts_t here = look_around(NULL);
    if (*here.offsets && getpid() == (test_rank() < 0 ? supervisor : test_pid(test_rank()))) {
        note("was", &here);
        outcome->plugin_exited = true;
        _exit(EXIT_FAILURE);
    }
}

static void supervise(void)
{
    supervisor = getpid();
    sigprocmask(SIG_SETMASK, &usual_mask, NULL);
    look_around(NULL); /* loads the unwinder */
    for (size_t i = 0; i < TEST_COUNT(crashes) && !TEST_SANITIZED; i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_RESETHAND},
                  NULL);
    sigaction(SIGNAL_WHERE,
              &(struct sigaction){.sa_sigaction = on_time_limit, .sa_flags = SA_SIGINFO}, NULL);

    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGNAL_WHERE};
    double when = case_state->deadline - SECONDS_EARLY;
    struct itimerspec once = {
        .it_value = {(time_t)when, (long)((when - (double)(time_t)when) * 1e9)}};
    CHECK_THAT(!timer_create(CLOCK_MONOTONIC, &event, &timer) && !atexit(on_leaving),
               "cannot watch the case: %m");
    timer_settime(timer, TIMER_ABSTIME, &once, NULL);
    supervise_case();
}

/* ---- The keeper: a process whose only children are those of the case, orphans included ---- */

static pid_t some_child(void)
{
    char first[32] = "";
    FILE *children = fopen("/proc/thread-self/children", "re");
    if (!children)
        return 0;
    pid_t child = fgets(first, sizeof first, children) ? (pid_t)strtol(first, NULL, 10) : 0;
    fclose(children);
    return child;
}

/* It leaves the tool's process group, so that only the tool's end stops a case: a hang-up under
 * nohup or a Ctrl-Z must not fail one. case_run takes that signal, which stays blocked for the
 * clearing up. */
static _Noreturn void keep(test_case_t test, case_output_t output, pid_t tool)
{
    setpgid(0, 0);
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    sigprocmask(SIG_BLOCK, &stops, &usual_mask);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != tool)
        _exit(EXIT_FAILURE);

    supervise_case = test.supervise;
    test.supervise = supervise;
    verdict_t verdict = case_run(&test, output);
    for (pid_t stray; (stray = some_child()) > 0 && !kill(stray, SIGKILL);)
        waitpid(stray, NULL, 0);
    memcpy(outcome->reason, case_state->reason, sizeof outcome->reason);
    if (outcome->plugin_exited)
        strcpy(outcome->reason, "the plugin called exit, where it should return a failure");
    else
        outcome->verdict = verdict;
    _exit(EXIT_SUCCESS);
}

/* ---- The finding ---- */

static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) ? NULL : text + strlen(start);
}

/* A failure begins with the path of its source file where weft was built. The place tells a reader
 * nothing if it is the supervisor's. */
static const char *without_clutter(const char *reason)
{
    const char *end = strstr(reason, ".c:"), *who = end ? strchr(end, ' ') : NULL;
    if (!who)
        return reason;
    const char *what = after(who, " supervisor: "),
               *slash = memrchr(reason, '/', (size_t)(end - reason));
    return what ? what : slash ? slash + 1 : reason;
}

static const char *finding_of_failure(void)
{
    static char text[sizeof outcome->reason + MAX_NOTES * (NOTE_BYTES + 1)];
    char *end = stpcpy(text, without_clutter(outcome->reason));
    for (int i = 0; i < outcome->note_count && i < MAX_NOTES; i++)
        end += sprintf(end, "\n%.*s", NOTE_BYTES - 1, outcome->notes[i]);
    return text;
}

verdict_t watch_case(const test_case_t *test, case_output_t output, const char **finding)
{
    if (!outcome) {
        outcome = test_shared(sizeof *outcome);
        stat(plugin_file->path, &plugin_status);
        signal(SIGCHLD, SIG_DFL);
    }
    *outcome = (struct outcome){VERDICT_FAILED, "weft-check could not start the case, or lost it"};
    fflush(NULL);
    pid_t tool = getpid(), keeper = fork();
    if (keeper == 0)
        keep(*test, output, tool);
    if (keeper > 0)
        waitpid(keeper, NULL, 0);
    *finding = outcome->verdict == VERDICT_FAILED ? finding_of_failure() : outcome->reason;
    return outcome->verdict;
}
