/* shm where containers confine it: mounts, namespaces and seccomp. */
#include "traffic.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static void mount_tmpfs(const char *folder, unsigned long flags, const char *options)
{
    if (mount("tmpfs", folder, "tmpfs", flags, options) != 0)
        test_skip("cannot mount a tmpfs on %s: %m", folder);
}

static struct statvfs usage_of(const char *folder)
{
    struct statvfs usage;
    CHECK(statvfs(folder, &usage) == 0);
    return usage;
}

/* ---- A small /dev/shm ---- */

static void works_with_any_dev_shm(void)
{
    const test_job_t job = {3, use_shm};
    test_enter_namespaces(CLONE_NEWNS);
    mount_tmpfs("/dev/shm", 0, "size=64m");
    test_job_run(&job);
    mount_tmpfs("/dev/shm", 0, "size=1m");
    test_job_run(&job);
    CHECK_EQUAL(test_shell("head -c 1M /dev/zero > /dev/shm/filler"), 0);
    CHECK_EQUAL(usage_of("/dev/shm").f_bavail, 0);
    test_job_run(&job);
    mount_tmpfs("/dev/shm", MS_RDONLY, "");
    test_job_run(&job);
}

/* ---- Leftovers ---- */

enum {
    FLAG_STARTED,
    FLAG_RUNNING
};

static void run_until_killed(void)
{
    weft_comm_t *comm = NULL;
    char *buffer = test_malloc(1 << 20);
    void *shared = NULL;
    test_flag_raise(FLAG_STARTED);
    /* Failures are in order here: the others are being killed. */
    weft_status_t status = weft_comm_init(NULL, &comm);
    if (status == WEFT_OK)
        status = weft_mem_alloc(comm, 1 << 20, NULL, &shared);
    while (status == WEFT_OK) {
        weft_request_t *send = NULL;
        test_flag_raise(FLAG_RUNNING);
        if (weft_allreduce(comm, shared, buffer, 1 << 16, WEFT_INT32, WEFT_SUM, NULL) ||
            weft_send(comm, shared, 1 << 20, (test_rank() + 1) % test_ranks(), 0,
                      &WEFT_OPTS(.request = &send)) ||
            weft_recv(comm, buffer, 1 << 20, WEFT_ANY_RANK, 0, NULL, NULL))
            break;
        status = weft_wait(send);
    }
    for (;;)
        pause();
}

/* Covers /tmp, but for the build tree, which may lie in it. */
static void cover_tmp(void)
{
    char source[64];
    int build = open(TEST_BUILD_DIR, O_PATH | O_CLOEXEC);
    CHECK(build >= 0);
    snprintf(source, sizeof(source), "/proc/self/fd/%d", build);
    mount_tmpfs("/tmp", 0, "");
    CHECK_EQUAL(test_shell("mkdir -p '%s'", TEST_BUILD_DIR), 0);
    CHECK(mount(source, TEST_BUILD_DIR, NULL, MS_BIND | MS_REC, NULL) == 0);
    close(build);
    CHECK(chdir("/tmp") == 0 && setenv("HOME", "/tmp", 1) == 0 && unsetenv("TMPDIR") == 0 &&
          unsetenv("XDG_RUNTIME_DIR") == 0);
}

static void killed_ranks_leave_nothing(void)
{
    const test_job_t job = {3, .main = run_until_killed};
    uint64_t seed = 1;
    test_enter_namespaces(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWNET);
    cover_tmp();
    mount_tmpfs("/dev/shm", 0, "");
    fsfilcnt_t free_in_tmp = usage_of("/tmp").f_ffree, free_in_shm = usage_of("/dev/shm").f_ffree;

    for (int round = 0; round < 16; round++) {
        test_run_t *run = test_job_start(&job);
        test_flag_wait(round % 2 ? FLAG_RUNNING : FLAG_STARTED, round % 2 ? 2 * round : job.ranks);
        test_sleep((double)(test_random(&seed) % 5000) * 1e-6);
        for (int rank = 0; rank < job.ranks; rank++)
            test_signal((rank + round) % job.ranks, SIGKILL);
        test_job_wait(run);
    }
    CHECK_EQUAL(usage_of("/tmp").f_ffree, free_in_tmp);
    CHECK_EQUAL(usage_of("/dev/shm").f_ffree, free_in_shm);
    /* Each of these tables has a line of headings. */
    CHECK_EQUAL(test_shell("! tail -q -n +2 /proc/sysvipc/* /proc/net/unix | grep ."), 0);
}

/* ---- Cross-process copy refused ---- */

static void refuse_copy_on_rank_1(void)
{
    if (test_rank() == 1)
        deny_system_call(SCMP_SYS(process_vm_readv), SCMP_ACT_ERRNO(EPERM));
}

static void copy_refused_on_one_rank(void)
{
    crowd_ranks();
    test_run_t *run = test_job_run(&(test_job_t){3, use_shm, .before_init = refuse_copy_on_rank_1,
                                                 .settings = "1:WEFT_LOG=info"});
    CHECK_CONTAINS(test_job_stderr(run, 1), "process_vm_readv cannot read");
    CHECK(!strstr(test_job_stderr(run, 1), "warning"));
}

static void refuse_copy_midway(weft_comm_t *comm)
{
    static char byte;
    struct iovec range = {&byte, 1};
    if (process_vm_readv(test_pid(!test_rank()), &range, 1, &range, 1, 0) != 1)
        test_skip("this machine refuses process_vm_readv from the start: %m");
    use_shm(comm);
    refuse_copy_on_rank_1();
    pass_messages(comm);
}

static void copy_refused_after_it_worked(void)
{
    crowd_ranks();
    test_run_t *run = test_job_run(&(test_job_t){2, refuse_copy_midway});
    CHECK_CONTAINS(test_job_stderr(run, 1), "warning: ");
    CHECK_CONTAINS(test_job_stderr(run, 1), "WEFT_SHM_SINGLE_COPY=0");
    CHECK(!strstr(test_job_stderr(run, 0), "warning"));
}

static void refuse_copy_after_init(weft_comm_t *comm)
{
    deny_system_call(SCMP_SYS(process_vm_readv), SCMP_ACT_ERRNO(ENOSYS));
    use_shm(comm);
}

static void send_attended(weft_comm_t *comm)
{
    static char message[4 << 20];
    weft_request_t *request = NULL;
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof(cpus), &cpus) != 0 || CPU_COUNT(&cpus) < 2)
        test_skip("each rank needs a core");
    deny_system_call(SCMP_SYS(process_vm_readv), SCMP_ACT_KILL_PROCESS);
    if (test_rank() == 1) {
        CHECK_OK(weft_recv(comm, message, sizeof(message), 0, 0, NULL, NULL));
        CHECK_FILLED(message, sizeof(message), 1);
        return;
    }
    test_fill(message, sizeof(message), 1);
    CHECK_OK(weft_send(comm, message, sizeof(message), 1, 0,
                       &WEFT_OPTS(.request = &request, .flags = WEFT_ATTENDED)));
    CHECK_OK(weft_wait(request));
}

static void make_copy_fatal(void)
{
    crowd_ranks();
    deny_system_call(SCMP_SYS(process_vm_readv), SCMP_ACT_KILL_PROCESS);
    deny_system_call(SCMP_SYS(process_vm_writev), SCMP_ACT_KILL_PROCESS);
}

/* Steady traffic, so that the ranks stop fencing, and then a wait long enough to sleep in. */
static void refuse_membarrier_midway(weft_comm_t *comm)
{
    for (int i = 0; i < 2000; i++) {
        int value = i;
        if (i == 1000) {
            deny_system_call(SCMP_SYS(membarrier), SCMP_ACT_ERRNO(EPERM));
            test_sleep(test_rank() ? 0 : 0.05);
        }
        CHECK_OK(weft_send(comm, &value, sizeof(value), !test_rank(), 0, NULL));
        value = -1;
        CHECK_OK(weft_recv(comm, &value, sizeof(value), !test_rank(), 0, NULL, NULL));
        CHECK_EQUAL(value, i);
    }
}

/* ---- False neighbours ---- */

static int second_network = -1;

/* The rank goes on as process 1 of namespaces of its own, so that each one's pid names the other
 * too; and having been forked from one parent, they have buffers at the same addresses. */
static void enter_container(void)
{
    if (second_network >= 0 && test_rank() == 1)
        test_netns_enter(second_network);
    test_enter_namespaces(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWPID);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child > 0) {
        int status = 0;
        CHECK(waitpid(child, &status, 0) == child);
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    mount_tmpfs("/dev/shm", 0, "");
    if (mount("proc", "/proc", "proc", 0, NULL) != 0)
        test_skip("cannot mount /proc in a PID namespace: %m");
}

static void separate_pid_namespaces_share_memory(void)
{
    crowd_ranks();
    test_enter_namespaces(CLONE_NEWNET);
    test_job_run(&(test_job_t){2, use_shm, .before_init = enter_container});
}

static void use_socket(weft_comm_t *comm)
{
    pass_messages(comm);
    check_net(comm, "socket");
}

static void separate_network_namespaces_use_sockets(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    int first_network = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    second_network = test_netns_create();
    if (test_shell("ip link add near type veth peer name far netns /proc/self/fd/%d",
                   second_network))
        test_skip("cannot make a veth pair with ip");
    CHECK_EQUAL(test_shell("ip address add 10.9.0.1/24 dev near && ip link set near up"), 0);
    test_netns_enter(second_network);
    CHECK_EQUAL(test_shell("ip address add 10.9.0.2/24 dev far && ip link set far up"), 0);
    test_netns_enter(first_network);
    test_job_run(&(test_job_t){2, use_socket, .before_init = enter_container,
                               .settings = "WEFT_ROOT=10.9.0.1:29500 WEFT_SECRET=neighbours"});
}

static void pass_without_segments(weft_comm_t *comm)
{
    int value = test_rank();
    deny_system_call(SCMP_SYS(memfd_create), SCMP_ACT_ERRNO(EPERM));
    test_barrier();
    CHECK_OK(weft_send(comm, &value, sizeof(value), !test_rank(), 0, NULL));
    CHECK_OK(weft_recv(comm, &value, sizeof(value), !test_rank(), 0, NULL, NULL));
    CHECK_EQUAL(value, !test_rank());
    check_net(comm, "socket");
}

static const test_case_t cases[] = {
    {"works_with_any_dev_shm", .supervise = works_with_any_dev_shm},
    {"killed_ranks_leave_nothing", .supervise = killed_ranks_leave_nothing},
    {"copy_refused_on_one_rank", .supervise = copy_refused_on_one_rank},
    {"copy_refused_after_init", .job = {2, refuse_copy_after_init}},
    {"copy_refused_after_it_worked", .supervise = copy_refused_after_it_worked},
    {"copy_turned_off_is_never_tried",
     .job = {2, use_shm, .before_init = make_copy_fatal, .settings = "WEFT_SHM_SINGLE_COPY=off"}},
    {"an_attended_send_is_pulled", .job = {2, send_attended}},
    {"membarrier_refused_after_init", .job = {2, refuse_membarrier_midway}},
    {"separate_pid_namespaces_share_memory", .supervise = separate_pid_namespaces_share_memory},
    {"separate_network_namespaces_use_sockets",
     .supervise = separate_network_namespaces_use_sockets},
    {"no_segment_means_sockets", .job = {2, pass_without_segments, .settings = "WEFT_COLL=^shm"}},
};

TEST_MAIN(cases)
