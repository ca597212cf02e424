#include "cli.h"
#include "run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_LOCAL_RANKS 4096
#define DEFAULT_GRACE 3 /* longer than ranks take to notice that a peer is gone */

static const char help[] =
    "Usage: weft-run -n N [OPTION...] PROGRAM [ARGUMENT...]\n"
    "Start N ranks of PROGRAM on this host, with WEFT_RANK, WEFT_SIZE, WEFT_ROOT and a\n"
    "random WEFT_SECRET set. Standard input goes to rank 0.\n"
    "\n"
    "  -n, --ranks N      the number of ranks, from 1 to 4096\n"
    "  -l, --label        start each line of output with its rank\n"
    "  -k, --keep-going   when a rank fails, let the others carry on\n"
    "      --grace TIME   how long ranks may run on after a failure, or after a signal\n"
    "                     to stop, before they are ended (default: 3 seconds)\n"
    "      --no-bind      do not bind each rank to its share of the CPUs\n"
    "  -h, --help         show this help\n"
    "  -V, --version      show the version\n"
    "\n"
    "Exit code: 0 if every rank succeeds, else that of the first rank to fail (128 + N\n"
    "for signal N); 2 for bad usage, 125 if weft-run itself fails, 126 if PROGRAM cannot\n"
    "be run and 127 if it is not found.\n"
    "\n"
    "Example: weft-run -n 4 weft-bench allreduce\n";

static int to_supervisor = -1;

static void parse_arguments(int argc, char **argv, job_t *job)
{
    static const struct option options[] = {
        {"ranks", required_argument, NULL, 'n'}, {"label", no_argument, NULL, 'l'},
        {"keep-going", no_argument, NULL, 'k'},  {"grace", required_argument, NULL, 'g'},
        {"no-bind", no_argument, NULL, 'b'},     CLI_STANDARD_OPTIONS};
    for (int option; (option = cli_next_option(argc, argv, "+n:lkhV", options, help)) != -1;) {
        if (option == 'n')
            job->ranks = (int)cli_integer("-n", optarg, 1, MAX_LOCAL_RANKS);
        else if (option == 'l')
            job->label = true;
        else if (option == 'k')
            job->keep_going = true;
        else if (option == 'g')
            job->grace = cli_seconds("--grace", optarg);
        else
            job->bind = false;
    }
    if (!job->ranks)
        cli_usage_error("give the number of ranks before the program: weft-run -n 2 PROGRAM");
    if (optind == argc)
        cli_usage_error("give a program to run: weft-run -n %d PROGRAM", job->ranks);
    job->command = argv + optind;
}

/* Otherwise one of our pipes would take the number of a closed standard stream. */
static void fill_standard_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

static volatile sig_atomic_t interrupted;

static void pass_signal_on(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    if (number == SIGINT)
        interrupted = 1;
    signal_notice_t notice = {number, info->si_code == SI_KERNEL &&
                                          (number == SIGINT || number == SIGQUIT)};
    if (write(to_supervisor, &notice, sizeof notice) < 0)
        errno = saved_errno;
}

static void catch_signals(void)
{
    static const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    struct sigaction action = {.sa_sigaction = pass_signal_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < CLI_LENGTH(passed_on); i++) {
        struct sigaction inherited;
        sigaction(passed_on[i], NULL, &inherited);
        bool under_nohup = passed_on[i] == SIGHUP && inherited.sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(passed_on[i], &action, NULL);
    }
}

static int wait_for_supervisor(pid_t supervisor)
{
    int status = 0;
    pid_t ended = waitpid(supervisor, &status, 0);
    if (ended == supervisor && WIFEXITED(status))
        return WEXITSTATUS(status);
    kill_descendants();
    cli_error("the process that supervises the ranks was killed, so the job has been ended");
    return EXIT_LAUNCHER;
}

static int run(job_t *job)
{
    /* The front keeps the reading end too, so that a late signal cannot raise SIGPIPE. */
    int notices[2];
    if (pipe2(notices, O_CLOEXEC | O_NONBLOCK) != 0) {
        cli_error("cannot make a pipe: %s", strerror(errno));
        return EXIT_LAUNCHER;
    }
    to_supervisor = notices[1];

    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &job->signal_mask);
    signal(SIGCHLD, SIG_DFL);
    catch_signals();
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    pid_t supervisor = fork();
    if (supervisor < 0) {
        cli_error("cannot start a process: %s", strerror(errno));
        return EXIT_LAUNCHER;
    }
    if (supervisor == 0) {
        close(to_supervisor);
        return supervise(job, notices[0]);
    }
    sigprocmask(SIG_SETMASK, &job->signal_mask, NULL);
    bool output_intact = !job->labels || labels_relay(job->labels);
    int code = wait_for_supervisor(supervisor);
    return code || output_intact ? code : EXIT_LAUNCHER;
}

int main(int argc, char **argv)
{
    job_t job = {.bind = true, .grace = DEFAULT_GRACE, .process_group = getpgrp()};
    parse_arguments(argc, argv, &job);
    fill_standard_streams();

    getrlimit(RLIMIT_NOFILE, &job.file_limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){job.file_limit.rlim_max, job.file_limit.rlim_max});
    if (job.label && !(job.labels = labels_create(job.ranks))) {
        cli_error("cannot label the output of %d ranks: %s; raise 'ulimit -n' or leave out --label",
                  job.ranks, strerror(errno));
        return EXIT_LAUNCHER;
    }
    int code = run(&job);
    labels_destroy(job.labels);
    /* A shell leaves a loop only if its command died of the signal. */
    if (interrupted && code == EXIT_SIGNAL_BASE + SIGINT) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    return code;
}
