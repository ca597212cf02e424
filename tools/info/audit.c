/* Checks how each rank is set up. Only what differs from rank 0 travels back to it. */
#include "links.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define ENOUGH_LOCKED_BYTES ((size_t)1 << 30)
#define NET_PLUGINS "the list of net plugins"

typedef struct fact {
    int rank;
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
    if (!whole)
        memcpy(fact->value + sizeof(fact->value) - sizeof("..."), "...", sizeof("..."));
    fact->digest = digest;
    fact->by_spelling = is_text && whole;
}

static void note_plugin(void *context, const weft_plugin_report_t *plugin)
{
    audit_t *audit = context;
    if (plugin->broken)
        finding_add(&audit->broken, FLAG_FALLBACK, 0, "a job would run without the plugin %s: %s",
                    plugin->name, plugin->reason);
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
    *audit = (audit_t){.facts = {sizeof(fact_t)}, .broken = {sizeof(finding_t)}};
    const char *neutral[] = {NEUTRAL_SETTINGS, NULL};
    if (weft_inspect(NULL, &WEFT_SIZED(weft_inspector_t, .context = audit, .plugin = note_plugin,
                                       .setting = note_setting)) == WEFT_OK) {
        add_fact(audit, NET_PLUGINS, audit->net_plugins, 0, true);
    } else {
        SET_TEXT(audit->error, "%s", weft_last_error());
        audit->sits_out = weft_inspect(&WEFT_CONFIG(.settings = neutral),
                                       &WEFT_SIZED(weft_inspector_t, .context = NULL)) != WEFT_OK;
    }
    add_fact(audit, "weft's version", weft_version(), 0, true);
}

static bool is_same(const fact_t *a, const fact_t *b)
{
    return a->by_spelling && b->by_spelling ? cli_same_name(a->value, b->value)
                                            : a->digest == b->digest;
}

static void terminate_facts(array_t *facts)
{
    for (size_t i = 0; i < facts->count; i++) {
        TERMINATE(((fact_t *)facts->items)[i].name);
        TERMINATE(((fact_t *)facts->items)[i].value);
    }
}

static void find_differences(const audit_t *audit, const array_t *firsts, int rank,
                             array_t *differences)
{
    for (size_t i = 0; i < audit->facts.count; i++) {
        const fact_t *own = (const fact_t *)audit->facts.items + i;
        for (size_t j = 0; j < firsts->count; j++) {
            const fact_t *first = (const fact_t *)firsts->items + j;
            if (strcmp(own->name, first->name) == 0 && !is_same(own, first)) {
                fact_t *difference = array_grow(differences, 1);
                *difference = *own;
                difference->rank = rank;
            }
        }
    }
}

/* The fact that more than half of the ranks have, by Boyer and Moore's vote; or NULL. */
static const fact_t *majority(const fact_t *const *by_rank, int ranks)
{
    const fact_t *leader = by_rank[0];
    int lead = 0, votes = 0;
    for (int rank = 0; rank < ranks; rank++) {
        leader = lead ? leader : by_rank[rank];
        lead += is_same(leader, by_rank[rank]) ? 1 : -1;
    }
    for (int rank = 0; rank < ranks; rank++)
        votes += is_same(leader, by_rank[rank]);
    return votes > ranks / 2 ? leader : NULL;
}

static void blame_minority(const fact_t *first, const fact_t *const *by_rank, int ranks,
                           array_t *findings)
{
    const fact_t *common = majority(by_rank, ranks), *usual = common ? common : first;
    bool is_plugins = strcmp(usual->name, NET_PLUGINS) == 0;
    bool may_differ = !strcmp(usual->name, "WEFT_LOG") || !strcmp(usual->name, "WEFT_DEVICE");
    for (int rank = 0; rank < ranks; rank++) {
        if (is_same(by_rank[rank], usual))
            continue;
        finding_t *finding = finding_add(
            findings, is_plugins ? FLAG_FALLBACK : FLAG_SETTING, rank,
            "%s is '%s', but '%s' on %s%s", usual->name, by_rank[rank]->value, usual->value,
            common ? "most ranks" : "rank 0",
            is_plugins ? "; a job uses only those that all its ranks have, and weft-info there "
                         "says why one is left out"
                       : "");
        finding->harmless = may_differ;
    }
}

static void judge_differences(const audit_t *audit, const array_t *differences, int ranks,
                              array_t *findings)
{
    const fact_t **by_rank = allocate((size_t)ranks, sizeof(fact_t *));
    for (size_t i = 0; i < audit->facts.count; i++) {
        const fact_t *first = (const fact_t *)audit->facts.items + i;
        for (int rank = 0; rank < ranks; rank++)
            by_rank[rank] = first;
        for (size_t j = 0; j < differences->count; j++) {
            const fact_t *other = (const fact_t *)differences->items + j;
            if (other->rank > 0 && other->rank < ranks && strcmp(other->name, first->name) == 0)
                by_rank[other->rank] = other;
        }
        blame_minority(first, by_rank, ranks, findings);
    }
    free(by_rank);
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
    array_t firsts = {sizeof(fact_t)}, differences = {sizeof(fact_t)};
    weft_status_t status = tree_broadcast(world, rank == 0 ? &audit->facts : &firsts);
    terminate_facts(&firsts);
    find_differences(audit, &firsts, rank, &differences);
    if (status == WEFT_OK)
        status = tree_gather(world, &differences);
    terminate_facts(&differences);
    if (rank == 0)
        judge_differences(audit, &differences, weft_comm_size(world), findings);
    array_clear(&firsts);
    array_clear(&differences);

    if (audit->error[0])
        finding_add(findings, FLAG_STARTUP, rank, "a job could not start%s: %s",
                    audit->sits_out ? ", so no link was measured from here" : "", audit->error)
            ->sits_out = audit->sits_out;
    for (size_t i = 0; i < audit->broken.count; i++) {
        finding_t *finding = array_grow(findings, 1);
        *finding = ((const finding_t *)audit->broken.items)[i];
        finding->rank = rank;
    }
    check_locked_memory(audit, rank, findings);
    return status == WEFT_OK ? tree_gather(world, findings) : status;
}
