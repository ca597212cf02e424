/* Multi-process tests.
 *
 *     static void sums(weft_comm_t *comm) { ... CHECK_OK(weft_allreduce(comm, ...)); ... }
 *     static const test_case_t cases[] = {
 *         {"sums", .job = {4, sums, .hosts = "aabb"}},
 *         {"kills_a_rank", .supervise = kills_a_rank, .flags = TEST_SERIAL},
 *     };
 *     TEST_MAIN(cases)
 *
 * Each case gets a process of its own, the supervisor, which forks the ranks and never calls
 * weft_comm_init itself. Ranks inherit its variables, descriptors and namespaces. When the case
 * ends, whatever is left of its process group is killed. */
#ifndef WEFT_TEST_HARNESS_H
#define WEFT_TEST_HARNESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <weft/weft.h>

#define TEST_PRINTF(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))
#define TEST_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TEST_SANITIZED 1
#elif defined(__has_feature)
#define TEST_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define TEST_SANITIZED 0
#endif

/* ---- Jobs and cases ---- */

typedef struct test_job {
    int ranks;
    /* Runs on each rank, between the harness's init (which must succeed) and its destroy. */
    void (*body)(weft_comm_t *comm);
    /* Instead of `body`: the rank's whole life, for one that calls init itself. */
    void (*main)(void);
    /* Runs first on each rank, once its environment is set. */
    void (*before_init)(void);
    /* Separated by spaces; "2:" limits one to rank 2: "WEFT_TIMEOUT=2 2:WEFT_NET=socket". They
     * beat the harness's WEFT_RANK, WEFT_SIZE and WEFT_ROOT. "NAME" alone unsets it. */
    const char *settings;
    /* One letter a rank, which becomes its WEFT_HOST_ID: "aabb", "abab". NULL: one host. */
    const char *hosts;
} test_job_t;

#define TEST_HEAVY 1U  /* needs much memory or time: left out of sanitizer runs, and runs alone */
#define TEST_SERIAL 2U /* asserts a bound on time or CPU use: ctest runs nothing beside it */

typedef struct test_case {
    const char *name; /* letters, digits and '_' */
    test_job_t job;
    void (*supervise)(void); /* instead of `job`: starts and steers any number of jobs */
    unsigned flags;
    double time_limit; /* seconds, four times as many under a sanitizer; 0: 60 */
} test_case_t;

/* A table of cases that a test program and weft-check both run. */
typedef struct test_suite {
    const test_case_t *cases;
    size_t count;
} test_suite_t;

/* Cases named after their function. Further members may follow, by name. */
#define TEST_SUPERVISED(function, ...)                  \
    {                                                   \
#function, .supervise = (function), __VA_ARGS__ \
    }
#define TEST_ON_RANKS(function, count, ...)                                  \
    {                                                                        \
#function, .job.body = (function), .job.ranks = (count), __VA_ARGS__ \
    }

/* Clears every WEFT_* and NCCL_* variable and runs the cases; see --help. A conformance program
 * keeps WEFT_NET, which must name one plugin, and WEFT_PLUGIN_PATH. Its jobs with `hosts` get
 * socket as a second choice, since the plugin may reach one host only. */
int test_main(int argc, char **argv, const test_case_t *cases, size_t count, bool conformance);

#define TEST_DEFINE_MAIN(cases, conformance)                                 \
    int main(int argc, char **argv)                                          \
    {                                                                        \
        return test_main(argc, argv, cases, TEST_COUNT(cases), conformance); \
    }
#define TEST_MAIN(cases) TEST_DEFINE_MAIN(cases, false)
#define TEST_CONFORMANCE_MAIN(cases) TEST_DEFINE_MAIN(cases, true)

/* WEFT_NET as a conformance program was given it, else "". */
const char *test_net(void);

/* ---- For the supervisor ---- */

/* A job that has been set up. It lasts until the case ends. */
typedef struct test_run test_run_t;

/* Reserves a loopback port as the root, and starts no rank. Zeroes the flags unless another job is
 * still to be waited for. */
test_run_t *test_job_prepare(const test_job_t *job);
void test_job_start_rank(test_run_t *run, int rank);
/* Prepares, and starts every rank. */
test_run_t *test_job_start(const test_job_t *job);
/* Waits for the ranks that were started. The case fails if one ends badly without leave, or if a
 * sanitizer has reported on any. */
void test_job_wait(test_run_t *run);
/* Starts and waits. */
test_run_t *test_job_run(const test_job_t *job);
/* The port of WEFT_ROOT. Until the wait, a socket that does not listen holds it; a listener with
 * SO_REUSEADDR can bind beside that. */
int test_job_port(const test_run_t *run);
/* All that the rank has written to its standard error so far. A failed case prints it. */
const char *test_job_stderr(test_run_t *run, int rank);

/* ---- For ranks, and for the supervisor, where they mean its latest job ---- */

int test_rank(void); /* -1 in the supervisor */
int test_ranks(void);
/* weft_comm_init from the environment, which must succeed. */
weft_comm_t *test_init(void);
/* Waits until the rank has been started. */
pid_t test_pid(int rank);
/* Lets the rank end by any signal or exit code. A failed CHECK still fails the case. */
void test_expect_death(int rank);
/* SIGKILL implies test_expect_death. A rank that has ended is left alone. */
void test_signal(int rank, int signal);
/* Among all ranks of the job, without weft. */
void test_barrier(void);

/* ---- Outside weft, between all processes of a case ---- */

#define TEST_FLAGS 64

/* Flags are counters, numbered from 0. */
void test_flag_raise(int flag);
int test_flag_count(int flag);
void test_flag_wait(int flag, int at_least);
/* One step of a wait. In the supervisor it also ends the case if a rank has ended badly. */
void test_pause(void);
/* Zeroed memory that ranks started afterwards share with the supervisor. */
void *test_shared(size_t bytes);
/* An empty folder, removed with its contents when the case ends. */
const char *test_directory(void);

/* ---- Checks: any process, any thread. A failed one ends the case. ---- */

_Noreturn void test_fail(const char *file, int line, const char *format, ...) TEST_PRINTF(3);
/* Ends the case as skipped. Say what is missing. */
_Noreturn void test_skip(const char *format, ...) TEST_PRINTF(1);
/* What this process is doing, for the message of a later failure. Not for use by two threads. */
void test_context(const char *format, ...) TEST_PRINTF(1);

void test_check_equal(const char *file, int line, const char *what, intmax_t got, intmax_t wanted);
void test_check_status(const char *file, int line, const char *call, weft_status_t got,
                       weft_status_t wanted, const char *const *parts);
void test_check_contains(const char *file, int line, const char *text, const char *part);

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK_THAT(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "not true: %s", #condition)
#define CHECK_EQUAL(got, wanted) \
    test_check_equal(__FILE__, __LINE__, #got, (intmax_t)(got), (intmax_t)(wanted))
#define CHECK_CONTAINS(text, part) test_check_contains(__FILE__, __LINE__, text, part)
#define CHECK_STATUS(call, status) test_check_status(__FILE__, __LINE__, #call, call, status, NULL)
#define CHECK_OK(call) test_check_status(__FILE__, __LINE__, #call, call, WEFT_OK, NULL)
/* The call gives `status`, and weft_last_error() contains each of the strings that follow. */
#define CHECK_ERROR(call, status, ...)                         \
    test_check_status(__FILE__, __LINE__, #call, call, status, \
                      (const char *const[]){__VA_ARGS__, NULL})

/* ---- Data ---- */

/* The number in an environment variable, such as TEST_SEED. */
uint64_t test_number(const char *variable, uint64_t otherwise);
/* The next number of the sequence that `*state` seeds. */
uint64_t test_random(uint64_t *state);
/* malloc that must succeed. */
void *test_malloc(size_t bytes) __attribute__((returns_nonnull));
/* Bytes that depend on `seed` and on their position, and do not repeat. */
void test_fill(void *buffer, size_t bytes, uint64_t seed);
/* How many bytes, from the first, are as test_fill made them. */
size_t test_filled_length(const void *buffer, size_t bytes, uint64_t seed);
void test_check_filled(const char *file, int line, const void *buffer, size_t bytes, uint64_t seed);
#define CHECK_FILLED(buffer, bytes, seed) test_check_filled(__FILE__, __LINE__, buffer, bytes, seed)

/* ---- The machine ---- */

/* Monotonic seconds, the same in all processes. */
double test_now(void);
void test_sleep(double seconds);
/* TEST_TIME_SCALE, or 1: how much longer time limits and bounds are on an emulated machine. */
double test_time_scale(void);
/* This process's resident bytes, now and at their highest. */
size_t test_resident_bytes(void);
size_t test_peak_resident_bytes(void);
void test_reset_peak_resident(void);
/* Skips unless the machine and the control group have this much to spare. */
void test_require_memory(size_t bytes);
/* Writes the path, of at most PATH_MAX bytes, of a file in the folder of weft's own plugins. */
void test_module_path(char *path, const char *file);
/* Runs a shell command and returns its exit code. */
int test_shell(const char *format, ...) TEST_PRINTF(1);

/* Moves this process into new namespaces (CLONE_NEWNET | CLONE_NEWNS | ...), inside a new user
 * namespace if it lacks the privilege, or skips. Loopback is up and mounts are private. */
void test_enter_namespaces(int clone_flags);
/* Makes one more network namespace, with loopback up, and stays in the present one, which must come
 * from test_enter_namespaces. Commands can name it /proc/self/fd/N, as they inherit the result. */
int test_netns_create(void);
void test_netns_enter(int netns);

#endif
