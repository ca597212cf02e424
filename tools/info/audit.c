/* Checks how each rank is set up. Only what differs from rank 0 travels back to it. */
#include "links.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define ENOUGH_LOCKED_BYTES ((size_t)1 << 30)
#define NET_PLUGINS "the list of net plugins"

typedef struct fact {
    char name[NAME_BYTES], value[256];
    uint64_t digest;
    int by_spelling; /* `value` is whole, and its case and spaces do not matter */
} fact_t;

static void add_fact(audit_t *audit, const char *name, const char *value, uint64_t digest,
                     bool is_text)
{
    fact_t *fact = array_grow(&audit->facts, 1);
    SET_TEXT(fact->name, "%s", name);
    bool whole = SET_TEXT(fact->value, "%s", value) < (int)sizeof(fact->value);
    fact->digest = digest;
    fact->by_spelling = is_text && whole;
}

static void note_plugin(void *context, const weft_plugin_report_t *plugin)
{
    audit_t *audit = context;
    if (strcmp(plugin->kind, "net") != 0)
        return;
    size_t used = strlen(audit->net_plugins);
    if (plugin->chosen)
        snprintf(audit->net_plugins + used, sizeof(audit->net_plugins) - used, "%s%s",
                 used ? ", " : "", plugin->name);
    /* Devices with no score are unusable, perhaps for want of locked memory. */
    audit->has_nics |= plugin->devices[0] && (plugin->chosen || !plugin->score) &&
                       strcmp(plugin->name, "shm") != 0 && strcmp(plugin->name, "socket") != 0;
}

static void note_setting(void *context, const weft_setting_report_t *setting)
{
    audit_t *audit = context;
    const char *name = setting->name;
    bool is_set = strcmp(setting->origin, "default") != 0;
    audit->sets_log |= is_set && strcmp(name, "WEFT_LOG") == 0;
    audit->sets_init_timeout |= is_set && strcmp(name, "WEFT_INIT_TIMEOUT") == 0;
    if (strcmp(name, "WEFT_RANK") == 0)
        audit->rank = (int)strtol(setting->value, NULL, 10);
    else if (strcmp(name, "WEFT_HOST_ID") != 0 && strcmp(name, "WEFT_ROOT") != 0)
        add_fact(audit, name, setting->value, setting->digest, strcmp(setting->type, "text") == 0);
}

void audit_begin(audit_t *audit)
{
    *audit = (audit_t){.facts = {sizeof(fact_t)}};
    if (weft_inspect(NULL, &WEFT_SIZED(weft_inspector_t, .context = audit, .plugin = note_plugin,
                                       .setting = note_setting)) != WEFT_OK)
        SET_TEXT(audit->error, "%s", weft_last_error());
    else
        add_fact(audit, NET_PLUGINS, audit->net_plugins, 0, true);
    add_fact(audit, "weft's version", weft_version(), 0, true);
}

static void compare(const fact_t *own, const fact_t *first, int rank, array_t *findings)
{
    if (own->by_spelling && first->by_spelling ? cli_same_name(own->value, first->value)
                                               : own->digest == first->digest)
        return;
    bool is_plugins = strcmp(own->name, NET_PLUGINS) == 0;
    finding_add(findings, is_plugins ? FLAG_FALLBACK : FLAG_SETTING, rank,
                "%s is '%s', but '%s' on rank 0%s", own->name, own->value, first->value,
                is_plugins ? "; a job uses only those that all its ranks have, and weft-info says "
                             "why one is left out"
                           : "");
}

/* A process with CAP_IPC_LOCK may pass the limit, so a low one is tried. No page is touched. */
static bool can_lock_enough(void)
{
    void *memory = mmap(NULL, ENOUGH_LOCKED_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    bool can = mlock2(memory, ENOUGH_LOCKED_BYTES, MLOCK_ONFAULT) == 0;
    munmap(memory, ENOUGH_LOCKED_BYTES);
    return can;
}

static void check_locked_memory(const audit_t *audit, int rank, array_t *findings)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur >= ENOUGH_LOCKED_BYTES ||
        can_lock_enough())
        return;
    finding_t *finding =
        finding_add(findings, FLAG_LOCKED_MEMORY, rank,
                    "the limit on locked memory is %llu KiB, which is too low for RDMA; %s",
                    (unsigned long long)limit.rlim_cur >> 10,
                    audit->has_nics ? "set ulimit -l unlimited where the launcher starts the ranks"
                                    : "shm and socket need none");
    finding->harmless = !audit->has_nics;
}

weft_status_t audit_compare(audit_t *audit, weft_comm_t *world, array_t *findings)
{
    int rank = weft_comm_rank(world);
    array_t received = {sizeof(fact_t)};
    weft_status_t status = tree_broadcast(world, rank == 0 ? &audit->facts : &received);
    for (size_t i = 0; i < received.count; i++) {
        fact_t *first = (fact_t *)received.items + i;
        const fact_t *own = audit->facts.items;
        TERMINATE(first->name);
        TERMINATE(first->value);
        for (size_t j = 0; j < audit->facts.count; j++)
            if (strcmp(own[j].name, first->name) == 0)
                compare(&own[j], first, rank, findings);
    }
    array_clear(&received);
    if (audit->error[0])
        finding_add(findings, FLAG_STARTUP, rank, "a job could not start: %s", audit->error);
    check_locked_memory(audit, rank, findings);
    return status == WEFT_OK ? tree_gather(world, findings) : status;
}
