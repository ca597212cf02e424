#include "fabric.h"

#include <limits.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

static void read_line(const char *path, char *text, int capacity)
{
    FILE *file = fopen(path, "re");
    CHECK_THAT(file && fgets(text, capacity, file), "cannot read %s", path);
    fclose(file);
}

static bool link_is_up(const char *interface)
{
    char path[128], text[32];
    snprintf(path, sizeof path, "/sys/class/infiniband/rxe_%s/ports/1/state", interface);
    read_line(path, text, sizeof text);
    return strstr(text, "ACTIVE");
}

void fabric_set_link(const char *interface, bool up)
{
    struct ifreq request = {.ifr_flags = up ? IFF_UP | IFF_BROADCAST | IFF_MULTICAST : 0};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", interface);
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    CHECK(fd >= 0 && !ioctl(fd, SIOCSIFFLAGS, &request));
    close(fd);
    /* The kernel drops the routes of an interface that goes down. */
    if (up)
        CHECK(!test_shell("ip route replace default dev %s table 1%c%d", interface, interface[1],
                          interface[0] - 'a' + 1));
}

void fabric_require(void)
{
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    if (strcmp(host, "guest") != 0 || access("/sys/class/infiniband/rxe_a0", F_OK))
        test_skip("needs scripts/soft-roce and tests/verbs/on-rails");
    static const char *const interfaces[] = {"a0", "a1", "b0", "b1"};
    for (size_t i = 0; i < TEST_COUNT(interfaces); i++)
        if (!link_is_up(interfaces[i]))
            fabric_set_link(interfaces[i], true);
    for (size_t i = 0; i < TEST_COUNT(interfaces); i++)
        while (!link_is_up(interfaces[i]))
            test_pause();
}

uint64_t fabric_bytes_sent(const char *interface)
{
    char path[128], text[32];
    snprintf(path, sizeof path, "/sys/class/net/%s/statistics/tx_bytes", interface);
    read_line(path, text, sizeof text);
    return strtoull(text, NULL, 10);
}

void sysfs_begin(void)
{
    test_enter_namespaces(CLONE_NEWNS);
    const char *covered =
        access("/sys/class/infiniband", F_OK) ? "/sys/class" : "/sys/class/infiniband";
    if (mount("tmpfs", covered, "tmpfs", 0, NULL))
        test_skip("cannot cover %s: %m", covered);
    mkdir("/sys/class/infiniband", 0755);
}

void sysfs_write(const char *device, const char *file, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/sys/class/infiniband/%s/%s", device, file);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    FILE *stream = fopen(path, "we");
    CHECK(stream && fprintf(stream, "%s\n", text) > 0 && !fclose(stream));
}

void sysfs_add(const char *device)
{
    char real[128], ports[128];
    snprintf(real, sizeof real, "/sys/devices/virtual/infiniband/%s/ports", device);
    snprintf(ports, sizeof ports, "/sys/class/infiniband/%s/ports", device);
    sysfs_write(device, "node_type", "1: CA");
    if (access(real, F_OK))
        sysfs_write(device, "ports/1/state", "4: ACTIVE");
    else
        CHECK(!symlink(real, ports));
}

void sysfs_begin_with_rails(void)
{
    sysfs_begin();
    sysfs_add("rxe_a0");
    sysfs_add("rxe_a1");
    sysfs_add("rxe_b0");
    sysfs_add("rxe_b1");
}

void sysfs_add_ainic(const char *device)
{
    sysfs_add(device);
    sysfs_write(device, "device/vendor", "0x1dd8");
    sysfs_write(device, "device/device", "0x1002");
}

void sysfs_place(const char *device, const char *path, int numa_node)
{
    char text[PATH_MAX], link[PATH_MAX], node[16];
    snprintf(text, sizeof text, "%s/numa_node", path);
    snprintf(node, sizeof node, "%d", numa_node);
    sysfs_write(".pci", text, node);
    snprintf(text, sizeof text, "/sys/class/infiniband/.pci/%s", path);
    if (device) {
        snprintf(link, sizeof link, "/sys/class/infiniband/%s/device", device);
    } else {
        CHECK(!mount("tmpfs", "/sys/bus/pci/devices", "tmpfs", 0, NULL));
        snprintf(link, sizeof link, "/sys/bus/pci/devices%s", strrchr(path, '/'));
    }
    unlink(link);
    CHECK(!symlink(text, link));
}

void send_checked(weft_comm_t *comm, size_t bytes, int count)
{
    uint8_t *buffer = test_malloc(bytes);
    for (int i = 0; i < count; i++) {
        if (test_rank() == 0) {
            test_fill(buffer, bytes, (uint64_t)i);
            CHECK_OK(weft_send(comm, buffer, bytes, 1, 0, NULL));
        } else {
            CHECK_OK(weft_recv(comm, buffer, bytes, 0, 0, NULL, NULL));
            CHECK_FILLED(buffer, bytes, (uint64_t)i);
        }
    }
    free(buffer);
    CHECK_OK(weft_barrier(comm, NULL));
}

int count_warnings(test_run_t *run, int rank)
{
    int count = 0;
    for (const char *at = test_job_stderr(run, rank); (at = strstr(at, "weft: warning")); at++)
        count++;
    return count;
}
