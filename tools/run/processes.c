/* Starting ranks, and removing whatever is left of them. */
#include "cli.h"
#include "run.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECRET_BYTES 32

static bool export_number(const char *name, const char *prefix, int value)
{
    char text[32];
    snprintf(text, sizeof text, "%s%d", prefix, value);
    return setenv(name, text, 1) == 0;
}

/* The socket stays bound for as long as this process lives, and never listens. The kernel then
 * gives the port to nobody who asks for a free one, while rank 0 can bind it with SO_REUSEADDR.
 * The second variable tells the library that a launcher further in may overrule this one. */
static bool export_root(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
           bind(fd, (struct sockaddr *)&address, length) == 0 &&
           getsockname(fd, (struct sockaddr *)&address, &length) == 0 &&
           export_number("WEFT_ROOT", "127.0.0.1:", ntohs(address.sin_port)) &&
           export_number("WEFTRUN_ROOT", "127.0.0.1:", ntohs(address.sin_port));
}

static bool export_secret(void)
{
    unsigned char secret[SECRET_BYTES];
    char text[2 * SECRET_BYTES + 1];
    if (sodium_init() < 0)
        return false;
    randombytes_buf(secret, sizeof secret);
    return setenv("WEFT_SECRET", sodium_bin2hex(text, sizeof text, secret, sizeof secret), 1) == 0;
}

/* The supervisor's handlers would run in a rank that gets a signal just before its exec. */
static void restore_signals(const job_t *job)
{
    for (int number = 1; number < SIGRTMIN; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            signal(number, SIG_DFL);
    }
    sigprocmask(SIG_SETMASK, &job->signal_mask, NULL);
}

/* Returns only on failure, with errno set. */
static void become_rank(const job_t *job, const binding_t *binding, int rank)
{
    if (job->process_group > 0) /* where the terminal reaches it */
        setpgid(0, job->process_group);
    if (job->labels)
        labels_attach_rank(job->labels, rank);
    if (binding)
        binding_apply(binding, rank);
    if (rank > 0 && dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0)
        return;
    if (!export_number("WEFT_RANK", "", rank))
        return;
    setrlimit(RLIMIT_NOFILE, &job->file_limit);
    restore_signals(job);
    execvp(job->command[0], job->command);
}

static int exec_failure_code(int error)
{
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* A rank that cannot run the program writes its errno to `failures`. */
static pid_t fork_rank(const job_t *job, const binding_t *binding, int rank, int failures)
{
    pid_t supervisor = getpid(), pid = fork();
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != supervisor)
        _exit(EXIT_LAUNCHER);
    become_rank(job, binding, rank);
    int error = errno;
    _exit(write(failures, &error, sizeof error) < 0 ? EXIT_LAUNCHER : exec_failure_code(error));
}

static int explain_exec_failure(const char *program, int error)
{
    if (error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0)
        cli_error("cannot run '%s': it is not on PATH; for the one in this folder, write ./%s",
                  program, program);
    else
        cli_error("cannot run '%s': %s", program, strerror(error));
    return exec_failure_code(error);
}

int start_ranks(const job_t *job, pid_t *pids)
{
    if (!export_root()) {
        cli_error("cannot reserve a port on 127.0.0.1: %s; is the loopback interface up?",
                  strerror(errno));
        return EXIT_LAUNCHER;
    }
    int failures[2];
    if (!export_secret() || !export_number("WEFT_SIZE", "", job->ranks) ||
        pipe2(failures, O_CLOEXEC) != 0) {
        cli_error("cannot prepare the job: %s", strerror(errno));
        return EXIT_LAUNCHER;
    }

    int code = 0;
    binding_t *binding = job->bind && job->ranks > 1 ? binding_create(job->ranks) : NULL;
    for (int rank = 0; rank < job->ranks && !code; rank++) {
        pids[rank] = fork_rank(job, binding, rank, failures[1]);
        if (pids[rank] < 0) {
            cli_error("cannot start rank %d: %s; see 'ulimit -u'", rank, strerror(errno));
            code = EXIT_LAUNCHER;
        }
    }
    binding_destroy(binding);

    close(failures[1]);
    int error;
    if (!code && read(failures[0], &error, sizeof error) == sizeof error)
        code = explain_exec_failure(job->command[0], error);
    close(failures[0]);
    return code;
}

/* A child's pid cannot be reused until we reap it, so this is safe. */
int signal_children(int number)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return 0;
    int killed = 0;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        siginfo_t info;
        bool is_child =
            pid > 0 && waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
        killed += is_child && kill(pid, number) == 0;
    }
    closedir(processes);
    return killed;
}

void kill_descendants(void)
{
    /* Each generation becomes our children when the one before it dies. */
    for (int killed; (killed = signal_children(SIGKILL)) > 0;)
        while (killed-- > 0)
            wait(NULL);
}
