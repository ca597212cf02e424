/* Chooses the interfaces and RDMA ports that UCX may use. Left to itself it listens on them all. */
#include "rdma_devices.h"
#include "ucx.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "UCX_NET_DEVICES"
#define MOST_NAMES 64 /* UCX aborts on a longer list of devices */

/* The user's list, in its two kinds. `ports` also has RDMA devices, which stand for all theirs. */
typedef struct wishes {
    bool given, excludes;
    char interfaces[LIST_BYTES], ports[LIST_BYTES];
} wishes_t;

bool list_has(const char *list, const char *item)
{
    size_t length = strlen(item);

    for (const char *at = list; (at = strstr(at, item)); at++)
        if ((at == list || at[-1] == ',') && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

/* Returns whether it is new and fits. */
static bool list_add(char list[LIST_BYTES], const char *item)
{
    size_t used = strlen(list), length = strlen(item);

    if (list_has(list, item) || used + length + 2 > LIST_BYTES)
        return false;
    if (used)
        list[used++] = ',';
    memcpy(list + used, item, length + 1);
    return true;
}

static void read_wishes(wishes_t *wishes)
{
    const char *text = getenv(VARIABLE);
    char copy[LIST_BYTES], *rest;

    *wishes = (wishes_t){.given = text && *text && !list_has(text, "all")};
    if (!text || !wishes->given)
        return;
    wishes->excludes = *text == '^';
    snprintf(copy, sizeof(copy), "%s", text + wishes->excludes);
    for (char *item = strtok_r(copy, ",", &rest); item; item = strtok_r(NULL, ",", &rest))
        list_add(strchr(item, ':') || rdma_port_state(item, 1) ? wishes->ports : wishes->interfaces,
                 item);
}

static weft_status_t choose_interfaces(const weft_host_t *host, const weft_job_t *job,
                                       const char *preferred, const wishes_t *wishes,
                                       devices_t *devices)
{
    const weft_value_t *setting = host->setting(job, "WEFT_SOCKET_IFNAME");
    const char *filter = setting->text, *origin = setting->origin, *given = setting->text;
    char exact[LIST_BYTES + 2], why[INET_WHY_BYTES];

    if (*wishes->interfaces) {
        snprintf(exact, sizeof(exact), "%s=%s", wishes->excludes ? "^" : "", wishes->interfaces);
        filter = exact, origin = VARIABLE, given = getenv(VARIABLE);
    }
    errno = 0;
    if (!inet_list(filter, preferred, job->loopback_only, &devices->ip, why)) {
        if (errno == EMFILE)
            return host->fail(WEFT_ERR_SYSTEM, "%s; raise the limit on descriptors (ulimit -n)",
                              why);
        if (errno == ENFILE || errno == ENOMEM)
            return host->fail(WEFT_ERR_SYSTEM, "%s", why);
        if (*filter)
            return host->fail(WEFT_ERR_INVALID, "%s=%s: %s; correct or unset it", origin, given,
                              why);
        return host->fail(WEFT_ERR_UNSUPPORTED, "%s", why);
    }
    if (job->loopback_only)
        devices->ip.count = 1;
    for (size_t i = 0; i < devices->ip.count; i++)
        devices->interfaces += list_add(devices->names, devices->ip.names[i]);
    return WEFT_OK;
}

static weft_status_t choose_ports(const weft_host_t *host, const weft_job_t *job,
                                  const wishes_t *wishes, devices_t *devices)
{
    rdma_device_t found[RDMA_MAX_DEVICES];
    size_t count = rdma_devices_list(found);
    bool all_but = !wishes->given || wishes->excludes, matched = false;
    char name[RDMA_NAME_BYTES + 16];

    for (size_t i = 0; i < count; i++) {
        rdma_port_t state;
        for (int port = 1; (state = rdma_port_state(found[i].name, port)); port++) {
            snprintf(name, sizeof(name), "%.*s:%d", RDMA_NAME_BYTES, found[i].name, port);
            if ((list_has(wishes->ports, name) || list_has(wishes->ports, found[i].name)) ==
                all_but)
                continue;
            matched = true;
            if (state != RDMA_PORT_ACTIVE) {
                host->log(job, WEFT_LOG_WARN,
                          "net plugin ucx leaves out %s, which is not active; check its cable, or "
                          "name the ports to use in " VARIABLE,
                          name);
            } else if (list_add(devices->names, name)) {
                devices->rdma_ports++;
                devices->has_efa |= found[i].fabric == RDMA_FABRIC_EFA;
            }
        }
    }
    if (!all_but && *wishes->ports && !matched)
        return host->fail(WEFT_ERR_INVALID,
                          VARIABLE "=%s names no RDMA port of this host; write them as mlx5_0:1, "
                                   "with a name from " RDMA_CLASS_FOLDER,
                          getenv(VARIABLE));
    if (devices->interfaces + devices->rdma_ports > MOST_NAMES)
        return host->fail(WEFT_ERR_INVALID,
                          "UCX takes at most %d interfaces and RDMA ports, and there are %zu; name "
                          "those to use in " VARIABLE,
                          MOST_NAMES, devices->interfaces + devices->rdma_ports);
    return WEFT_OK;
}

/* A backslash before a name says that it is no alias. */
static bool transports_allow_rdma(void)
{
    static const char *const stems[] = {"all", "ib", "rc", "ud", "dc", "srd"};
    const char *list = getenv("UCX_TLS");

    if (!list || !*list)
        return true;
    if (*list == '^')
        return !list_has(list + 1, "ib");
    for (; *(list += strspn(list, ",\\")); list += strcspn(list, ","))
        for (size_t i = 0; i < sizeof(stems) / sizeof(stems[0]); i++)
            if (strncmp(list, stems[i], strlen(stems[i])) == 0)
                return true;
    return false;
}

weft_status_t devices_choose(const weft_host_t *host, const weft_job_t *job, const char *preferred,
                             devices_t *devices)
{
    wishes_t wishes;

    *devices = (devices_t){0};
    read_wishes(&wishes);
    weft_status_t status = choose_interfaces(host, job, preferred, &wishes, devices);
    if (status != WEFT_OK || !transports_allow_rdma())
        return status;
    return choose_ports(host, job, &wishes, devices);
}
