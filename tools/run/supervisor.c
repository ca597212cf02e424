/* Watches the ranks, reports failures, and ends the job. */
#include "cli.h"
#include "run.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* A killed process closes its connections before its parent hears of it, so a peer that noticed can
 * be reaped first. A death by signal within this time of the first failure is taken as the cause.
 */
#define SETTLE_SECONDS 0.05
#define TERM_TO_KILL_SECONDS 1.0
#define NEVER INFINITY

typedef struct supervisor {
    const job_t *job;
    pid_t *pids; /* 0 once reaped */
    int running;
    int first_failed; /* a rank, or -1 */
    int first_status;
    signal_notice_t stop; /* the latest signal that asked the job to end, if any */
    double report_at, terminate_at, kill_at;
} supervisor_t;

static void signal_ranks(const supervisor_t *self, int number)
{
    for (int rank = 0; rank < self->job->ranks; rank++)
        if (self->pids[rank] > 0)
            kill(self->pids[rank], number);
}

static void start_grace(supervisor_t *self)
{
    if (self->kill_at != NEVER)
        return;
    self->terminate_at = cli_now() + self->job->grace;
    self->kill_at = self->terminate_at + TERM_TO_KILL_SECONDS;
}

static void report_failure(int rank, int status)
{
    if (WIFSIGNALED(status))
        cli_error("rank %d was killed by signal %d (%s)", rank, WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else
        cli_error("rank %d exited with code %d", rank, WEXITSTATUS(status));
}

static void report_first_failure(supervisor_t *self)
{
    if (self->report_at != NEVER)
        report_failure(self->first_failed, self->first_status);
    self->report_at = NEVER;
}

static void note_failure(supervisor_t *self, int rank, int status)
{
    bool first = self->first_failed < 0;
    if (self->job->keep_going) {
        report_failure(rank, status);
    } else if (first) {
        self->report_at = cli_now() + SETTLE_SECONDS;
        start_grace(self);
    }
    bool likelier_cause =
        self->report_at != NEVER && WIFSIGNALED(status) && !WIFSIGNALED(self->first_status);
    if (first || likelier_cause) {
        self->first_failed = rank;
        self->first_status = status;
    }
}

/* Reaps `which` (-1: any child) if it has ended. */
static bool reap(supervisor_t *self, pid_t which)
{
    int status;
    pid_t pid = waitpid(which, &status, WNOHANG);
    if (pid <= 0)
        return false;
    for (int rank = 0; rank < self->job->ranks; rank++) {
        if (self->pids[rank] != pid)
            continue;
        self->pids[rank] = 0;
        self->running--;
        if (status != 0)
            note_failure(self, rank, status);
    }
    return true;
}

static void reap_all(supervisor_t *self, int child_signals)
{
    /* The signal names the child that ended first; waitpid alone would go by age. */
    struct signalfd_siginfo info;
    if (read(child_signals, &info, sizeof info) == sizeof info && info.ssi_pid > 0)
        reap(self, (pid_t)info.ssi_pid);
    while (reap(self, -1))
        continue;
}

/* False once the front is gone. */
static bool serve_front(supervisor_t *self, int front)
{
    signal_notice_t notice;
    ssize_t got;
    while ((got = read(front, &notice, sizeof notice)) == sizeof notice) {
        if (!notice.from_terminal)
            signal_ranks(self, notice.number);
        if (notice.number != SIGUSR1 && notice.number != SIGUSR2) {
            self->stop = notice;
            start_grace(self);
        }
    }
    return got != 0;
}

static void serve_deadlines(supervisor_t *self)
{
    double time = cli_now();
    if (time >= fmin(self->report_at, self->terminate_at))
        report_first_failure(self);
    if (time >= self->terminate_at && self->running > 0) {
        cli_error("ending %d rank%s still running", self->running, self->running > 1 ? "s" : "");
        signal_ranks(self, SIGTERM);
        signal_ranks(self, SIGCONT);
        self->terminate_at = NEVER;
    }
    if (time >= self->kill_at) {
        signal_ranks(self, SIGKILL);
        self->kill_at = time + TERM_TO_KILL_SECONDS;
    }
}

static int milliseconds_to_deadline(const supervisor_t *self)
{
    double next = fmin(self->report_at, fmin(self->terminate_at, self->kill_at));
    return next == NEVER ? -1 : (int)ceil(fmax(next - cli_now(), 0) * 1e3);
}

/* False once the front is gone. */
static bool await_events(supervisor_t *self, int front, int child_signals)
{
    struct pollfd events[] = {{front, POLLIN}, {child_signals, POLLIN}};
    poll(events, CLI_LENGTH(events), milliseconds_to_deadline(self));
    if (!serve_front(self, front))
        return false;
    reap_all(self, child_signals);
    return true;
}

/* A wrapper script dies of the signal at once, and leaves us the program that it was meant for. */
static void give_orphans_grace(supervisor_t *self, int front, int child_signals)
{
    if (!self->stop.number || self->terminate_at == NEVER)
        return;
    if (!self->stop.from_terminal)
        signal_children(self->stop.number);
    while (signal_children(0) && cli_now() < self->terminate_at &&
           await_events(self, front, child_signals))
        continue;
}

static int watch(supervisor_t *self, int front, int child_signals)
{
    while (self->running > 0) {
        if (!await_events(self, front, child_signals))
            return EXIT_LAUNCHER;
        serve_deadlines(self);
    }
    report_first_failure(self);
    give_orphans_grace(self, front, child_signals);
    int status = self->first_status;
    return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

int supervise(const job_t *job, int front)
{
    if (job->labels)
        labels_attach_supervisor(job->labels);
    prctl(PR_SET_NAME, "weft-supervisor");
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    int child_signals = signalfd(-1, &child_ended, SFD_CLOEXEC | SFD_NONBLOCK);
    supervisor_t self = {.job = job,
                         .pids = calloc((size_t)job->ranks, sizeof(pid_t)),
                         .running = job->ranks,
                         .first_failed = -1,
                         .report_at = NEVER,
                         .terminate_at = NEVER,
                         .kill_at = NEVER};
    if (child_signals < 0 || !self.pids) {
        cli_error("cannot watch the ranks: %s", strerror(errno));
        free(self.pids);
        return EXIT_LAUNCHER;
    }

    /* We leave the front's process group, to outlive a SIGKILL to all of it. */
    if (job->process_group > 0)
        setpgid(0, 0);
    int code = start_ranks(job, self.pids);
    if (job->labels)
        labels_close_write_ends(job->labels);
    if (!code)
        code = watch(&self, front, child_signals);
    signal_ranks(&self, SIGKILL);
    kill_descendants();
    free(self.pids);
    return code;
}
