/* What this process can tell about its own host. */
#include "census.h"

#include "base/error.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINE_BYTES 64

/* Leaves `text`, which is zeroed, as it is if the file cannot be read. */
static bool read_line(const char *path, char text[LINE_BYTES])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    ssize_t bytes = read(fd, text, LINE_BYTES - 1);
    close(fd);
    return bytes > 0;
}

static uint64_t digest(const void *data, size_t bytes, const char *text)
{
    crypto_generichash_state state;
    uint64_t words[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];

    crypto_generichash_init(&state, NULL, 0, sizeof(words));
    crypto_generichash_update(&state, data, bytes);
    crypto_generichash_update(&state, (const uint8_t *)text, strlen(text));
    crypto_generichash_final(&state, (uint8_t *)words, sizeof(words));
    return words[0];
}

/* A container sees its own control group at the top of the tree: "150000 100000", or "max ...". */
static uint32_t cpu_quota(void)
{
    char text[LINE_BYTES] = "", *rest;

    if (!read_line("/sys/fs/cgroup/cpu.max", text))
        return 0;
    double quota = (double)strtoull(text, &rest, 10), period = (double)strtoull(rest, NULL, 10);
    return period > 0 ? (uint32_t)fmin(ceil(quota / period * 1e3), UINT32_MAX) : 0;
}

void host_describe(const job_t *job, host_t *host)
{
    const char *host_id = job->setting[SETTING_HOST_ID]->text;
    struct {
        char boot_id[LINE_BYTES];
        char name[HOST_NAME_BYTES];
        uint64_t network;
    } facts = {0};
    struct stat network;

    gethostname(facts.name, sizeof(facts.name) - 1);
    bool has_boot_id = read_line("/proc/sys/kernel/random/boot_id", facts.boot_id);
    if (stat("/proc/thread-self/ns/net", &network) == 0)
        facts.network = network.st_ino;
    *host = (host_t){.id = digest(&facts, sizeof(facts), host_id),
                     .machine = digest(facts.boot_id, LINE_BYTES, has_boot_id ? "" : facts.name),
                     .quota = cpu_quota()};
    snprintf(host->name, sizeof(host->name), "%s", *host_id ? host_id : facts.name);
    /* This fails only on a machine with more cores than the set holds. */
    if (sched_getaffinity(0, sizeof(host->cpus), &host->cpus) != 0)
        memset(&host->cpus, 0xff, sizeof(host->cpus));
}

weft_status_t host_list_addresses(const job_t *job, const char *preferred, inet_list_t *list)
{
    const weft_value_t *filter = job->setting[SETTING_IFNAME];
    char why[INET_WHY_BYTES];

    if (!inet_list(filter->text, preferred, job->view.loopback_only, list, why))
        return *filter->text ? error_set(WEFT_ERR_INVALID, "%s=%s: %s; correct or unset it",
                                         filter->origin, filter->text, why)
                             : error_set(WEFT_ERR_SYSTEM, "%s", why);
    if (job->view.loopback_only)
        list->count = 1;
    return WEFT_OK;
}
