/* What a trainer does around the library: forks, signals, threads, many files and exit. */
#include "suite.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCANNED_DESCRIPTORS 256
#define MANY_FILES 1500

enum {
    FLAG_READY,
    FLAG_DONE
};

static void work(weft_comm_t *comm)
{
    uint64_t state = 1;
    for (int i = 0; i < 20; i++) {
        test_call_t call = test_call_random(&state, test_ranks(), MIB);
        CHECK_CALL(comm, &call);
    }
}

static void check_child_succeeds(pid_t child)
{
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
}

/* ---- Forks ---- */

/* A sanitizer's leak check at exit would look for the parent's threads. */
static _Noreturn void leave_child(void)
{
    if (TEST_SANITIZED)
        _exit(0);
    exit(0);
}

static void fork_with_transfers_pending(weft_comm_t *comm)
{
    transfer_t out, in;
    int peer = 1 - test_rank();
    work(comm);
    start_send(&out, comm, 4 * LARGE, peer, 0, 1);
    start_recv(&in, comm, 4 * LARGE, peer, 0, 1);
    pid_t child = fork();
    if (child == 0) {
        memset(out.buffer, 0, out.bytes);
        CHECK_ERROR(weft_barrier(comm, NULL), WEFT_ERR_INVALID, "forked child");
        CHECK_ERROR(weft_wait(in.request), WEFT_ERR_INVALID, "forked child");
        CHECK_OK(weft_comm_destroy(comm));
        leave_child();
    }
    check_child_succeeds(child);
    CHECK_OK(end_transfer(&out));
    CHECK_OK(end_transfer(&in));
    work(comm);
}

static void *fork_until_done(void *done)
{
    while (!atomic_load((atomic_bool *)done)) {
        pid_t child = fork();
        if (child == 0)
            leave_child();
        check_child_succeeds(child);
    }
    return NULL;
}

static void live_beside_a_forking_thread(void)
{
    atomic_bool done = false;
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, fork_until_done, &done));
    weft_comm_t *comm = test_init();
    work(comm);
    CHECK_OK(weft_comm_destroy(comm));
    done = true;
    CHECK(!pthread_join(thread, NULL));
}

void forks_disturb_nothing(void)
{
    in_each_setup((test_job_t){2, fork_with_transfers_pending}, NULL);
    in_each_setup((test_job_t){3, .main = live_beside_a_forking_thread}, NULL);
}

static void die_and_leave_a_child(weft_comm_t *comm)
{
    make_four_calls(comm);
    if (test_rank() == 1 && fork() == 0) {
        test_flag_wait(FLAG_DONE, test_ranks() - 1);
        _exit(0);
    }
    test_barrier();
    if (test_rank() == 1)
        test_signal(1, SIGKILL);
    double start = test_now();
    CHECK_DIAGNOSIS(sum_floats(comm, 300000, 0), WEFT_ERR_PEER, 1, NULL);
    CHECK_WITHIN(start, NOTICE_BOUND);
    test_flag_raise(FLAG_DONE);
}

void child_does_not_hide_a_death(void)
{
    in_each_setup((test_job_t){3, die_and_leave_a_child}, NULL);
}

static int inheritable_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < SCANNED_DESCRIPTORS; fd++)
        count += fcntl(fd, F_GETFD) == 0;
    return count;
}

static void start_another_program(void)
{
    int before = inheritable_descriptors();
    weft_comm_t *comm = test_init();
    work(comm);
    CHECK_EQUAL(inheritable_descriptors(), before);
    pid_t child = 0;
    CHECK(!posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ));
    check_child_succeeds(child);
    CHECK_THAT(wait(NULL) < 0, "the library has a child process");
    work(comm);
    CHECK_OK(weft_comm_destroy(comm));
}

void programs_inherit_no_descriptor(void)
{
    in_each_setup((test_job_t){2, .main = start_another_program}, NULL);
}

/* ---- Signals ---- */

static volatile sig_atomic_t signals_taken;

static void take_signal(int number)
{
    (void)number;
    signals_taken = 1;
}

/* Without SA_RESTART, as Python installs its handlers. */
static void live_under_a_profiler(void)
{
    const struct timeval period = {0, (suseconds_t)(300 * test_time_scale())};
    CHECK(!sigaction(SIGALRM, &(struct sigaction){.sa_handler = take_signal}, NULL));
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL));
    test_sleep(test_rank() ? 0 : 0.05);
    weft_comm_t *comm = test_init();
    test_sleep(test_rank() ? 0.05 : 0);
    work(comm);
    CHECK_OK(weft_comm_destroy(comm));
    CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) && signals_taken);
}

void signals_interrupt_nothing(void)
{
    in_each_setup((test_job_t){3, .main = live_under_a_profiler}, NULL);
}

typedef struct signal_state {
    void (*handlers[NSIG])(int);
    bool blocked[NSIG];
} signal_state_t;

static signal_state_t signal_state(void)
{
    signal_state_t state = {0};
    sigset_t mask;
    CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &mask));
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        state.handlers[number] = action.sa_handler;
        state.blocked[number] = sigismember(&mask, number) == 1;
    }
    return state;
}

static void keep_signals_to_oneself(void)
{
    signal_state_t before = signal_state();
    weft_comm_t *comm = test_init();
    work(comm);
    signal_state_t after = signal_state();
    for (int number = 1; number < NSIG; number++)
        CHECK_THAT(after.handlers[number] == before.handlers[number] &&
                       after.blocked[number] == before.blocked[number],
                   "the library changed how signal %d is taken", number);

    /* A thread of the library that did not block it would end the process. */
    sigset_t only;
    int number = 0;
    CHECK(!sigemptyset(&only) && !sigaddset(&only, SIGTERM));
    CHECK(!pthread_sigmask(SIG_BLOCK, &only, NULL) && !kill(getpid(), SIGTERM));
    work(comm);
    CHECK(!sigwait(&only, &number));
    CHECK_OK(weft_comm_destroy(comm));
}

void signals_stay_the_programs(void)
{
    in_each_setup(
        (test_job_t){2, .main = keep_signals_to_oneself, .settings = "1:WEFT_PROGRESS_THREAD=1"},
        NULL);
}

/* ---- Threads and files ---- */

static void *take_next_step(void *argument)
{
    weft_comm_t **comm = argument;
    if (*comm)
        work(*comm);
    else
        *comm = test_init();
    return NULL;
}

static void hand_over_between_threads(void)
{
    weft_comm_t *comm = NULL;
    pthread_attr_t small;
    CHECK(!pthread_attr_init(&small));
    CHECK(TEST_SANITIZED || !pthread_attr_setstacksize(&small, 256 * KIB));
    for (int step = 0; step < 3; step++) {
        pthread_t thread;
        CHECK(!pthread_create(&thread, &small, take_next_step, &comm));
        CHECK(!pthread_join(thread, NULL));
        CHECK(!chdir("/") && !clearenv());
    }
    pthread_attr_destroy(&small);
    CHECK_OK(weft_comm_destroy(comm));
}

void threads_come_and_go(void)
{
    in_each_setup((test_job_t){2, .main = hand_over_between_threads}, NULL);
}

static void open_many_files(void)
{
    struct rlimit limit;
    CHECK(!getrlimit(RLIMIT_NOFILE, &limit));
    limit.rlim_cur = (rlim_t)2 * MANY_FILES;
    if (setrlimit(RLIMIT_NOFILE, &limit))
        test_skip("the limit on descriptors is below %d", 2 * MANY_FILES);
    for (int i = 0; i < MANY_FILES; i++)
        CHECK(dup(STDERR_FILENO) >= 0);
}

static void work_and_sleep(weft_comm_t *comm)
{
    work(comm);
    test_sleep(test_rank() ? 0 : 0.05);
    work(comm);
}

void descriptors_above_1023(void)
{
    in_each_setup((test_job_t){3, work_and_sleep, .before_init = open_many_files}, NULL);
}

/* ---- Exit ---- */

static weft_comm_t *open_comm;

static void destroy_at_exit(void)
{
    CHECK_OK(weft_comm_destroy(open_comm));
}

static void *wait_for_nothing(void *comm)
{
    test_flag_raise(FLAG_READY);
    weft_recv(comm, NULL, 0, WEFT_ANY_RANK, 99, NULL, NULL);
    return NULL;
}

/* Rank 1 never destroys, rank 2 does so in an exit handler, and rank 3 has a thread inside weft. */
static void exit_in_several_ways(void)
{
    if (test_rank() == 2)
        CHECK(!atexit(destroy_at_exit));
    open_comm = test_init();
    make_four_calls(open_comm);
    if (test_rank() == 0) {
        test_flag_wait(FLAG_READY, 1);
        test_sleep(0.1);
        for (int peer = 1; peer < test_ranks(); peer++)
            recv_filled(open_comm, 1000, peer, 0, (uint64_t)peer);
        CHECK_ERROR(weft_barrier(open_comm, NULL), WEFT_ERR_PEER, "or exited");
        weft_comm_destroy(open_comm);
        return;
    }
    send_filled(open_comm, 1000, 0, 0, (uint64_t)test_rank());
    if (test_rank() == 3) {
        pthread_t thread;
        CHECK(!pthread_create(&thread, NULL, wait_for_nothing, open_comm));
        CHECK(!pthread_detach(thread));
        test_flag_wait(FLAG_READY, 1);
        test_sleep(0.02);
    }
}

void exit_loses_nothing(void)
{
    in_each_setup((test_job_t){4, .main = exit_in_several_ways}, NULL);
}

/* ---- Standard streams ---- */

/* Else what the program prints would go into a connection, or over its shared memory. */
static void live_without_streams(void)
{
    void *memory = NULL;
    CHECK(!close(STDIN_FILENO) && !close(STDOUT_FILENO));
    weft_comm_t *comm = test_init();
    CHECK_OK(weft_mem_alloc(comm, MIB, NULL, &memory));
    work(comm);
    test_barrier();
    /* The control thread may hold one for a moment. */
    for (int looks = 0; fcntl(STDIN_FILENO, F_GETFD) >= 0 || fcntl(STDOUT_FILENO, F_GETFD) >= 0;) {
        CHECK_THAT(++looks < 1000, "the library keeps a standard descriptor");
        test_pause();
    }
    test_barrier();
    CHECK_OK(weft_comm_destroy(comm));
}

void closed_streams_stay_closed(void)
{
    in_each_setup((test_job_t){3, .main = live_without_streams}, NULL);
}
