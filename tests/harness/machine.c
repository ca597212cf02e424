/* Time, memory, flags and namespaces. */
#include "case.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

double test_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void test_sleep(double seconds)
{
    struct timespec left = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (nanosleep(&left, &left) && errno == EINTR)
        continue;
}

void *test_shared(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK_THAT(memory != MAP_FAILED, "cannot map %zu bytes: %m", bytes);
    return memory;
}

const char *test_directory(void)
{
    return case_state->directory;
}

static atomic_int *flag_at(int flag)
{
    CHECK(flag >= 0 && flag < TEST_FLAGS);
    return &case_state->flags[flag];
}

void test_flag_raise(int flag)
{
    atomic_fetch_add(flag_at(flag), 1);
}

int test_flag_count(int flag)
{
    return atomic_load(flag_at(flag));
}

void test_flag_wait(int flag, int at_least)
{
    while (test_flag_count(flag) < at_least)
        test_pause();
}

/* The number after the first `label` at the start of a line, or `otherwise`. */
static size_t read_number(const char *path, const char *label, size_t otherwise)
{
    FILE *file = fopen(path, "re");
    char line[256];
    if (!file)
        return otherwise;
    size_t number = otherwise;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        char *start = line + strlen(label), *end = NULL;
        size_t found = strtoull(start, &end, 10);
        if (end != start)
            number = found;
        break;
    }
    fclose(file);
    return number;
}

static size_t status_bytes(const char *label)
{
    size_t kibibytes = read_number("/proc/self/status", label, 0);
    if (!kibibytes)
        test_skip("/proc/self/status does not give %s", label);
    return kibibytes * 1024;
}

size_t test_resident_bytes(void)
{
    return status_bytes("VmRSS:");
}

size_t test_peak_resident_bytes(void)
{
    return status_bytes("VmHWM:");
}

void test_require_memory(size_t bytes)
{
    const size_t limits[] = {
        read_number("/proc/meminfo", "MemAvailable:", 0) * 1024,
        read_number("/sys/fs/cgroup/memory.max", "", SIZE_MAX) -
            read_number("/sys/fs/cgroup/memory.stat", "anon ", 0),
        read_number("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", SIZE_MAX),
    };
    for (size_t i = 0; i < TEST_COUNT(limits); i++)
        if (limits[i] < bytes)
            test_skip("needs %zu MiB of memory, and %zu are free", bytes >> 20, limits[i] >> 20);
}

void test_module_path(char *path, const char *file)
{
    Dl_info library;
    char place[PATH_MAX];
    CHECK(dladdr(weft_version(), &library) && realpath(library.dli_fname, place));
    snprintf(path, PATH_MAX, "%s/weft/%s", dirname(place), file);
    CHECK_THAT(!access(path, R_OK), "cannot read %s: %m; install weft again", path);
}

int test_shell(const char *format, ...)
{
    char *command = NULL;
    va_list arguments;
    va_start(arguments, format);
    CHECK(vasprintf(&command, format, arguments) >= 0);
    va_end(arguments);
    fflush(NULL);
    int status = system(command); /* NOLINT(cert-env33-c): the test wrote the command */
    free(command);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static bool write_text(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = write(fd, text, strlen(text)) == (ssize_t)strlen(text);
    close(fd);
    return written;
}

void test_reset_peak_resident(void)
{
    if (!write_text("/proc/self/clear_refs", "5"))
        test_skip("cannot reset the peak of resident memory: %m");
}

static bool become_root_of_user_namespace(void)
{
    char user[32], group[32];
    snprintf(user, sizeof user, "0 %u 1", geteuid());
    snprintf(group, sizeof group, "0 %u 1", getegid());
    return !unshare(CLONE_NEWUSER) && write_text("/proc/self/setgroups", "deny") &&
           write_text("/proc/self/uid_map", user) && write_text("/proc/self/gid_map", group) &&
           !prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void raise_loopback(void)
{
    struct ifreq request = {.ifr_name = "lo"};
    request.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request))
        test_skip("cannot bring loopback up in a network namespace: %m");
    close(fd);
}

void test_enter_namespaces(int clone_flags)
{
    if (unshare(clone_flags) && (!become_root_of_user_namespace() || unshare(clone_flags)))
        test_skip("cannot make private namespaces: %m");
    if ((clone_flags & CLONE_NEWNS) && mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL))
        test_skip("cannot make mounts private: %m");
    if (clone_flags & CLONE_NEWNET)
        raise_loopback();
}

void test_netns_enter(int netns)
{
    CHECK_THAT(!setns(netns, CLONE_NEWNET), "cannot enter a network namespace: %m");
}

int test_netns_create(void)
{
    int home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    CHECK(home >= 0);
    if (unshare(CLONE_NEWNET))
        test_skip("cannot make a network namespace: %m");
    raise_loopback();
    int made = open("/proc/thread-self/ns/net", O_RDONLY);
    CHECK(made >= 0);
    test_netns_enter(home);
    close(home);
    return made;
}
