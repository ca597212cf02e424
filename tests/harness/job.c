/* Starts the ranks of a job, and watches how they end. */
#include "case.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct rank_state {
    _Atomic pid_t pid;
    atomic_bool may_die, ended;
    int stderr_fd; /* the supervisor's, from the rank's start to the end of the wait; else -1 */
    char *stderr_text;
    ssize_t stderr_bytes;
} rank_state_t;

/* Lives in shared memory. */
struct test_run {
    test_run_t *earlier;
    test_job_t job;
    int port, port_fd;
    bool waited;
    atomic_int barrier_arrivals;
    rank_state_t ranks[];
};

static test_run_t *latest, *current;
static int own_rank = -1;

/* The harness's own descriptors, which ranks must not inherit. They are listed apart from the jobs,
 * whose memory the supervisor goes on changing after a fork. */
static int private_fds[4096];
static size_t private_fd_count;

static void descriptors_keep(int fd)
{
    CHECK(private_fd_count < TEST_COUNT(private_fds));
    private_fds[private_fd_count++] = fd;
}

static void descriptors_close(int fd)
{
    for (size_t i = 0; i < private_fd_count; i++) {
        if (private_fds[i] == fd) {
            private_fds[i] = private_fds[--private_fd_count];
            close(fd);
            return;
        }
    }
}

static void descriptors_drop(void)
{
    while (private_fd_count)
        close(private_fds[--private_fd_count]);
}

int test_rank(void)
{
    return own_rank;
}

int test_ranks(void)
{
    return current ? current->job.ranks : 0;
}

int test_job_port(const test_run_t *run)
{
    return run->port;
}

weft_comm_t *test_init(void)
{
    weft_comm_t *comm = NULL;
    CHECK_OK(weft_comm_init(NULL, &comm));
    return comm;
}

static rank_state_t *rank_of(test_run_t *run, int rank)
{
    CHECK_THAT(run && rank >= 0 && rank < run->job.ranks, "the job has no rank %d", rank);
    return &run->ranks[rank];
}

static void reserve_port(test_run_t *run)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    run->port_fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CHECK_THAT(run->port_fd >= 0 && !bind(run->port_fd, (struct sockaddr *)&address, length) &&
                   !setsockopt(run->port_fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
                   !getsockname(run->port_fd, (struct sockaddr *)&address, &length),
               "cannot reserve a port: %m");
    run->port = ntohs(address.sin_port);
    descriptors_keep(run->port_fd);
}

/* Not from malloc: a leak check in a rank does not look for pointers in shared memory. */
static char *copy_text(const char *text)
{
    return text ? memcpy(test_shared(strlen(text) + 1), text, strlen(text) + 1) : NULL;
}

test_run_t *test_job_prepare(const test_job_t *job)
{
    CHECK(own_rank < 0 && job->ranks > 0 && !job->body != !job->main);
    CHECK(!job->hosts || strlen(job->hosts) == (size_t)job->ranks);

    bool alone = true;
    for (const test_run_t *other = latest; other; other = other->earlier)
        alone &= other->waited;
    for (int flag = 0; alone && flag < TEST_FLAGS; flag++)
        atomic_store(&case_state->flags[flag], 0);

    test_run_t *run = test_shared(sizeof *run + (size_t)job->ranks * sizeof run->ranks[0]);
    run->earlier = latest;
    run->job = *job;
    run->job.settings = copy_text(job->settings);
    run->job.hosts = copy_text(job->hosts);
    for (int rank = 0; rank < job->ranks; rank++)
        run->ranks[rank].stderr_fd = -1;
    reserve_port(run);
    latest = current = run;
    return run;
}

static void set_variable(const char *name, const char *prefix, int number)
{
    char value[64];
    snprintf(value, sizeof value, "%s%d", prefix, number);
    setenv(name, value, 1);
}

static void apply_settings(const char *settings)
{
    char *copy = strdup(settings), *rest = NULL;
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        char *end = NULL;
        long only = strtol(word, &end, 10);
        if (*end == ':' && only != own_rank)
            continue;
        char *name = *end == ':' ? end + 1 : word, *value = strchr(name, '=');
        if (value) {
            *value = '\0';
            setenv(name, value + 1, 1);
        } else {
            unsetenv(name);
        }
    }
    free(copy);
}

static void set_environment(const test_run_t *run)
{
    set_variable("WEFT_RANK", "", own_rank);
    set_variable("WEFT_SIZE", "", run->job.ranks);
    set_variable("WEFT_ROOT", "127.0.0.1:", run->port);
    if (run->job.hosts)
        setenv("WEFT_HOST_ID", (char[]){run->job.hosts[own_rank], '\0'}, 1);
    if (run->job.hosts && *test_net() && strcasecmp(test_net(), "socket") != 0) {
        char nets[PATH_MAX + 16];
        snprintf(nets, sizeof nets, "%s,socket", getenv("WEFT_NET"));
        setenv("WEFT_NET", nets, 1);
    }
    if (run->job.settings)
        apply_settings(run->job.settings);
}

static _Noreturn void be_rank(test_run_t *run, int rank, int stderr_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    own_rank = rank;
    current = run;
    atomic_store(&run->ranks[rank].pid, getpid());
    dup2(stderr_fd, STDERR_FILENO);
    close(stderr_fd);
    set_environment(run);

    if (run->job.before_init)
        run->job.before_init();
    if (run->job.main) {
        run->job.main();
    } else {
        weft_comm_t *comm = test_init();
        run->job.body(comm);
        weft_comm_destroy(comm);
    }
    exit(0);
}

void test_job_start_rank(test_run_t *run, int rank)
{
    rank_state_t *state = rank_of(run, rank);
    CHECK_THAT(own_rank < 0 && !run->waited && !state->pid, "rank %d cannot start now", rank);
    int stderr_fd = memfd_create("test-stderr", MFD_CLOEXEC);
    CHECK_THAT(stderr_fd >= 0 && !fcntl(stderr_fd, F_SETFL, O_APPEND), "no memfd: %m");

    fflush(NULL);
    pid_t pid = fork();
    CHECK_THAT(pid >= 0, "cannot fork: %m");
    if (pid == 0) {
        descriptors_drop();
        be_rank(run, rank, stderr_fd);
    }
    descriptors_keep(stderr_fd);
    state->stderr_fd = stderr_fd;
    atomic_store(&state->pid, pid);
}

test_run_t *test_job_start(const test_job_t *job)
{
    test_run_t *run = test_job_prepare(job);
    for (int rank = 0; rank < job->ranks; rank++)
        test_job_start_rank(run, rank);
    return run;
}

const char *test_job_stderr(test_run_t *run, int rank)
{
    rank_state_t *state = rank_of(run, rank);
    struct stat file;
    CHECK(own_rank < 0);
    if (state->stderr_fd >= 0 && !fstat(state->stderr_fd, &file) &&
        file.st_size > state->stderr_bytes) {
        state->stderr_text = test_shared((size_t)file.st_size + 1);
        state->stderr_bytes = pread(state->stderr_fd, state->stderr_text, (size_t)file.st_size, 0);
    }
    return state->stderr_bytes > 0 ? state->stderr_text : "";
}

/* Returns whether a rank is still running. */
static bool reap(test_run_t *run)
{
    bool running = false;
    for (int rank = 0; rank < run->job.ranks; rank++) {
        rank_state_t *state = &run->ranks[rank];
        int status = 0;
        if (!state->pid || state->ended)
            continue;
        if (waitpid(state->pid, &status, WNOHANG) == 0) {
            running = true;
            continue;
        }
        state->ended = true;
        const char *text = test_job_stderr(run, rank);
        CHECK_THAT(!strstr(text, "SUMMARY: ") || !strstr(text, "Sanitizer"),
                   "a sanitizer reported on rank %d", rank);
        CHECK_THAT(!strstr(text, ": runtime error: "), "undefined behaviour on rank %d", rank);
        if (state->may_die)
            continue;
        CHECK_THAT(WIFEXITED(status), "rank %d died: %s", rank, strsignal(WTERMSIG(status)));
        CHECK_THAT(!WEXITSTATUS(status), "rank %d exited with %d", rank, WEXITSTATUS(status));
    }
    return running;
}

static void end_if_judged(void)
{
    if (!case_state->verdict)
        return;
    /* What the other ranks make of a failure often explains it. */
    if (case_state->verdict == VERDICT_FAILED)
        test_sleep(0.2);
    case_exit(case_state->verdict == VERDICT_FAILED);
}

void test_pause(void)
{
    test_sleep(0.001 * test_time_scale());
    if (own_rank >= 0)
        return;
    end_if_judged();
    CHECK_THAT(test_now() < case_state->deadline, "the case ran past its time limit");
    for (test_run_t *run = latest; run; run = run->earlier)
        if (!run->waited)
            reap(run);
}

void test_job_wait(test_run_t *run)
{
    if (run->waited)
        return;
    while (reap(run))
        test_pause();
    end_if_judged();
    for (int rank = 0; rank < run->job.ranks; rank++) {
        descriptors_close(run->ranks[rank].stderr_fd);
        run->ranks[rank].stderr_fd = -1;
    }
    descriptors_close(run->port_fd);
    run->waited = true;
}

test_run_t *test_job_run(const test_job_t *job)
{
    test_run_t *run = test_job_start(job);
    test_job_wait(run);
    return run;
}

void jobs_wait_all(void)
{
    for (test_run_t *run = latest; run; run = run->earlier)
        test_job_wait(run);
}

void jobs_print_stderr(void)
{
    for (test_run_t *run = latest; run; run = run->earlier) {
        if (run->waited && run != latest)
            continue;
        for (int rank = 0; rank < run->job.ranks; rank++) {
            const char *text = test_job_stderr(run, rank);
            bool running = run->ranks[rank].pid && !run->ranks[rank].ended;
            if (*text || running)
                printf("---- rank %d%s\n%s", rank, running ? " (still running)" : "", text);
        }
    }
    fflush(stdout);
}

pid_t test_pid(int rank)
{
    while (!rank_of(current, rank)->pid)
        test_pause();
    return current->ranks[rank].pid;
}

void test_expect_death(int rank)
{
    rank_of(current, rank)->may_die = true;
}

void test_signal(int rank, int signal)
{
    pid_t pid = test_pid(rank);
    if (signal == SIGKILL)
        test_expect_death(rank);
    if (!current->ranks[rank].ended)
        kill(pid, signal);
}

void test_barrier(void)
{
    CHECK(own_rank >= 0);
    int ranks = current->job.ranks;
    int goal = (atomic_fetch_add(&current->barrier_arrivals, 1) / ranks + 1) * ranks;
    while (current->barrier_arrivals < goal)
        test_pause();
}
