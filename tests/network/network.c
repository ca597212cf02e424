#include "network.h"

#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_HOSTS 9
#define SWITCHES (-1) /* in place of a host: the supervisor's namespace */

static int switch_namespace, host_namespaces[MAX_HOSTS], host_count;
static unsigned root_families;

/* Returns the way back, for `leave`. */
static int visit(int host)
{
    CHECK(host >= SWITCHES && host < host_count);
    int home = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    CHECK(home >= 0);
    test_netns_enter(host == SWITCHES ? switch_namespace : host_namespaces[host]);
    return home;
}

static void leave(int home)
{
    test_netns_enter(home);
    close(home);
}

void test_network_run(int host, const char *format, ...)
{
    char command[1024];
    va_list arguments;

    va_start(arguments, format);
    CHECK(vsnprintf(command, sizeof(command), format, arguments) < (int)sizeof(command));
    va_end(arguments);
    int home = visit(host);
    CHECK_THAT(test_shell("set -e; PATH=$PATH:/usr/sbin:/sbin; %s", command) == 0, "failed: %s",
               command);
    leave(home);
}

void test_network_create(int hosts)
{
    CHECK(host_count == 0 && hosts > 0 && hosts <= MAX_HOSTS);
    test_enter_namespaces(CLONE_NEWNET | CLONE_NEWNS);
    if (test_shell("PATH=$PATH:/usr/sbin:/sbin; ip link add name trial type bridge && "
                   "ip link add name trial0 type veth peer name trial1") != 0)
        test_skip("needs iproute2, and a kernel with bridges and veth");
    switch_namespace = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    CHECK(switch_namespace >= 0);
    for (host_count = 0; host_count < hosts; host_count++)
        host_namespaces[host_count] = test_netns_create();
}

static void add_addresses(int host, int link, unsigned families)
{
    if (families & TEST_IPV4)
        test_network_run(host, "ip address add 10.%d.0.%d/24 dev eth%d", link, host + 1, link);
    if (families & TEST_IPV6)
        test_network_run(host,
                         "echo 1 >/proc/sys/net/ipv6/conf/eth%d/keep_addr_on_down; "
                         "echo 0 >/proc/sys/net/ipv6/conf/eth%d/accept_dad; "
                         "ip address add fd00:%d::%d/64 dev eth%d nodad",
                         link, link, link, host + 1, link);
}

void test_network_add_link(int link, unsigned families)
{
    if ((families & TEST_IPV6) && access("/proc/sys/net/ipv6", F_OK) != 0)
        test_skip("the kernel has no IPv6");
    if (link == 0)
        root_families = families;
    test_network_run(SWITCHES, "ip link add name switch%d up type bridge mcast_snooping 0", link);
    for (int host = 0; host < host_count; host++) {
        test_network_run(SWITCHES,
                         "ip link add name port%d-%d up master switch%d type veth "
                         "peer name eth%d netns /proc/self/fd/%d",
                         host, link, link, link, host_namespaces[host]);
        add_addresses(host, link, families);
        test_network_set_link(host, link, true);
    }
}

void test_network_set_link(int host, int link, bool up)
{
    test_network_run(host, "ip link set dev eth%d %s", link, up ? "up" : "down");
    if (!up)
        return;
    /* The kernel tells each end of its carrier a little later. */
    const char *wait = "until ip link show dev %s | grep -q 'state UP'; do sleep 0.02; done";
    char name[32];
    snprintf(name, sizeof(name), "eth%d", link);
    test_network_run(host, wait, name);
    snprintf(name, sizeof(name), "port%d-%d", host, link);
    test_network_run(SWITCHES, wait, name);
}

void test_network_set_silent(int host, int link, bool silent)
{
    if (silent)
        test_network_run(SWITCHES, "ip link set dev port%d-%d nomaster", host, link);
    else
        test_network_run(SWITCHES, "ip link set dev port%d-%d master switch%d", host, link, link);
}

void test_network_join(int host)
{
    static const char loopback[] = "127.0.0.1:";
    const char *root = getenv("WEFT_ROOT");
    char text[64];

    close(visit(host));
    snprintf(text, sizeof(text), "host%d", host);
    CHECK_THAT(unshare(CLONE_NEWUTS) == 0 && sethostname(text, strlen(text)) == 0,
               "cannot name the host: %m");
    if (!root || strncmp(root, loopback, strlen(loopback)) != 0)
        return;
    snprintf(text, sizeof(text), "%s:%s", root_families & TEST_IPV4 ? "10.0.0.1" : "[fd00:0::1]",
             root + strlen(loopback));
    setenv("WEFT_ROOT", text, 1);
}

uint64_t test_network_bytes_sent(int host, int link)
{
    enum {
        SENT_COLUMN = 8
    };
    char line[512], label[16], *field = NULL;
    uint64_t bytes = 0;

    int home = visit(host);
    FILE *file = fopen("/proc/thread-self/net/dev", "re");
    leave(home);
    CHECK(file);
    snprintf(label, sizeof(label), " eth%d:", link);
    while (!field && fgets(line, sizeof(line), file))
        field = strstr(line, label);
    fclose(file);
    CHECK_THAT(field, "host %d has no link %d", host, link);
    field += strlen(label);
    for (int column = 0; column <= SENT_COLUMN; column++)
        bytes = strtoull(field, &field, 10);
    return bytes;
}
