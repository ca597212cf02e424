/* A plugin that takes its kind and name from the file that it is copied to, weft-KIND-NAME.so or
 * any-KIND-NAME.so. The names in `spoil` give it a fault or a quirk, and "on-NET" needs that net
 * plugin. Its settings steer its probe. It can be chosen and opened, but moves no data. */
#include <weft/plugin/net.h>
#include <weft/plugin/rma.h>
#include <weft/plugin/tuner.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SCORE,
    PROBE,
    OPEN,
    REACH,
    LATENCY,
    DATA,
    BLOCK,
    KEY,
    ROW_COUNT
};
enum {
    WORKS,
    ABSENT,
    BROKEN,
    INVALID,
    SILENT,
    PENDING
};
#define OUTCOMES "works,absent,broken,invalid,silent,pending"

static weft_setting_t rows[ROW_COUNT] = {
    [SCORE] = {"SCORE", WEFT_SETTING_INTEGER, 0, "5", "Its score.", .max = 9999},
    [PROBE] = {"PROBE", WEFT_SETTING_CHOICE, 0, "works", "How probe ends.", .choices = OUTCOMES},
    [OPEN] = {"OPEN", WEFT_SETTING_CHOICE, 0, "works", "How open ends.", .choices = OUTCOMES},
    [REACH] = {"REACH", WEFT_SETTING_CHOICE, 0, "both", "Its reach.",
               .choices = "none,local,remote,both"},
    [LATENCY] = {"LATENCY", WEFT_SETTING_DURATION, 0, "1", "Its latency."},
    [DATA] = {"DATA", WEFT_SETTING_INTEGER, 0, "0", "A tuner's fingerprint."},
    [BLOCK] = {"BLOCK", WEFT_SETTING_BYTES, WEFT_SETTING_UNIFORM, "1K", "Equal on all ranks."},
    [KEY] = {"KEY", WEFT_SETTING_INTEGER, WEFT_SETTING_SECRET, "", "Never shown."},
};
static char row_names[ROW_COUNT][64];
static char name[64];

/* Each is followed by room for what a later version might add. */
static struct {
    weft_plugin_t known;
    const void *later[4];
} descriptor;
static struct {
    union {
        size_t size;
        weft_net_vtable_t net;
        weft_rma_vtable_t rma;
        weft_coll_vtable_t coll;
        weft_tuner_vtable_t tuner;
    };
    const void *later[4];
} table;
static struct {
    weft_setting_t known;
    const void *later[2];
} long_rows[ROW_COUNT];

static weft_plugin_t sibling;
static const weft_plugin_t *list[3] = {&descriptor.known};

typedef struct state {
    const weft_host_t *host;
    const weft_job_t *job;
} state_t;

static const weft_value_t *value(const weft_host_t *host, const weft_job_t *job, int row)
{
    static const weft_value_t undeclared = {0};
    const weft_value_t *found = host->setting(job, row_names[row]);
    return found ? found : &undeclared;
}

static weft_status_t outcome(const weft_host_t *host, const weft_job_t *job, int row)
{
    switch (value(host, job, row)->number) {
    case ABSENT:
        return host->fail(WEFT_ERR_UNSUPPORTED, "there is no loom");
    case BROKEN:
        return host->fail(WEFT_ERR_SYSTEM, "the loom is jammed");
    case INVALID:
        return host->fail(WEFT_ERR_INVALID, "%s names no loom", row_names[row]);
    case SILENT:
        return WEFT_ERR_SYSTEM;
    case PENDING:
        return WEFT_PENDING;
    default:
        return WEFT_OK;
    }
}

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    result->score = (int)value(host, job, SCORE)->number;
    result->reach = (uint32_t)value(host, job, REACH)->number;
    result->latency = value(host, job, LATENCY)->seconds;
    result->bandwidth = 1e9 / (1 + result->latency);
    snprintf(result->devices, sizeof(result->devices), "loom0%s", result->named ? ", named" : "");
    result->vtable = strcmp(name, "late-table") ? NULL : &table;
    if (descriptor.known.kind == WEFT_KIND_NET)
        result->net_extension = name;
    return outcome(host, job, PROBE);
}

static weft_status_t open_state(const weft_host_t *host, const weft_job_t *job, void **result)
{
    weft_status_t status = outcome(host, job, OPEN);
    if (status != WEFT_OK)
        return status;
    state_t *state = malloc(sizeof(*state));
    if (!state)
        return WEFT_ERR_NO_MEMORY;
    *state = (state_t){host, job};
    *result = state;
    return WEFT_OK;
}

static void close_state(void *opened)
{
    state_t *state = opened;
    state->host->log(state->job, WEFT_LOG_INFO, "closed %s", name);
    free(state);
}

static uint64_t fingerprint(void *opened)
{
    const state_t *state = opened;
    return (uint64_t)value(state->host, state->job, DATA)->number;
}

static void price(void *tuner, const weft_group_t *group, const weft_coll_shape_t *shape,
                  weft_coll_choice_t *const *choices, size_t count)
{
    (void)tuner, (void)group, (void)shape, (void)choices, (void)count;
}

/* Every slot is set, but those that would move data end the process. */
static void fill_table(weft_kind_t kind)
{
    static const char *const algorithms[] = {"ring", "tree", NULL};
    static const size_t sizes[] = {0, sizeof(table.net), sizeof(table.rma), sizeof(table.coll),
                                   sizeof(table.tuner)};
    void (*never)(void) = abort;
    for (size_t at = 0; at < sizeof(table); at += sizeof(never))
        memcpy((char *)&table + at, &never, sizeof(never));
    table.size = sizes[kind];
    if (kind == WEFT_KIND_NET) {
        table.net.open = open_state;
        table.net.close = close_state;
    } else if (kind == WEFT_KIND_COLL) {
        table.coll.algorithms = algorithms;
    } else if (kind == WEFT_KIND_TUNER) {
        table.tuner =
            (weft_tuner_vtable_t){table.size, open_state, close_state, fingerprint, price};
    }
}

static bool is(const char *word)
{
    return strcmp(name, word) == 0;
}

static void make_older(weft_plugin_t *plugin)
{
    static const size_t sizes[] = {0, offsetof(weft_net_vtable_t, arm),
                                   offsetof(weft_rma_vtable_t, window_close),
                                   offsetof(weft_coll_vtable_t, arm), sizeof(weft_tuner_vtable_t)};
    table.size = sizes[plugin->kind];
    plugin->summary = NULL;
    plugin->setting_size = offsetof(weft_setting_t, min);
    for (size_t i = 0; i < ROW_COUNT; i++)
        memcpy((char *)long_rows + i * plugin->setting_size, &rows[i], plugin->setting_size);
    plugin->settings = &long_rows[0].known;
    if (plugin->kind == WEFT_KIND_NET) {
        table.net.fetch = NULL;
        table.net.flush = NULL;
    } else if (plugin->kind == WEFT_KIND_TUNER) {
        table.tuner = (weft_tuner_vtable_t){table.size, .price = price};
    }
}

static void make_newer(weft_plugin_t *plugin)
{
    plugin->size = sizeof(descriptor);
    table.size = sizeof(table);
    memset(descriptor.later, 0xff, sizeof(descriptor.later));
    memset(long_rows, 0xff, sizeof(long_rows));
    for (size_t i = 0; i < ROW_COUNT; i++)
        long_rows[i].known = rows[i];
    plugin->settings = &long_rows[0].known;
    plugin->setting_size = sizeof(long_rows[0]);
    sibling = (weft_plugin_t){sizeof(sibling), WEFT_ABI_MAJOR, (weft_kind_t)9, "of-a-new-kind"};
    list[0] = &sibling;
    list[1] = plugin;
}

static void spoil_rows(weft_plugin_t *plugin)
{
    if (is("row-name"))
        rows[DATA].name = "loom_data";
    else if (is("row-null"))
        rows[DATA].name = NULL;
    else if (is("row-type"))
        rows[DATA].type = (weft_setting_type_t)99;
    else if (is("row-default"))
        rows[DATA].default_value = "many";
    else if (is("row-choices"))
        rows[OPEN].choices = NULL;
    else if (is("row-bounds"))
        rows[DATA].min = 1;
    else if (is("row-flags"))
        rows[KEY].flags |= WEFT_SETTING_UNIFORM;
    else if (is("row-clash"))
        rows[DATA].name = "WEFT_TIMEOUT";
    else if (is("row-twice"))
        rows[DATA] = rows[KEY];
    else if (is("row-size"))
        plugin->setting_size = 0;
}

static void spoil(weft_plugin_t *plugin)
{
    static const char *const no_algorithms[] = {NULL};
    static const char *const odd_algorithms[] = {"ring", "two words", NULL};
    if (is("abi"))
        plugin->abi_major = WEFT_ABI_MAJOR + 1;
    else if (is("stub"))
        plugin->size = offsetof(weft_plugin_t, probe);
    else if (is("kind"))
        plugin->kind = (weft_kind_t)77;
    else if (is("capitals"))
        plugin->name = "Capitals";
    else if (is("renamed"))
        plugin->name = "other";
    else if (is("no-probe"))
        plugin->probe = NULL;
    else if (is("no-table") || is("late-table"))
        plugin->vtable = NULL;
    else if (is("no-send"))
        table.net.send = NULL;
    else if (is("cut-table"))
        table.size = sizeof(size_t) + 3 * sizeof(void *) + 1;
    else if (is("no-algorithms"))
        table.coll.algorithms = no_algorithms;
    else if (is("odd-algorithm"))
        table.coll.algorithms = odd_algorithms;
    else if (is("empty"))
        list[0] = NULL;
    else if (is("older"))
        make_older(plugin);
    else if (is("newer"))
        make_newer(plugin);
    spoil_rows(plugin);
    if (is("twins")) {
        sibling = *plugin;
        sibling.name = "twin";
        list[1] = &sibling;
    }
}

static void name_rows(void)
{
    for (size_t i = 0; i < ROW_COUNT; i++) {
        snprintf(row_names[i], sizeof(row_names[i]), "WEFT_%.31s_%s", name, rows[i].name);
        for (char *letter = row_names[i]; *letter; letter++)
            *letter = (char)(*letter == '-' ? '_' : *letter >= 'a' ? *letter - 'a' + 'A' : *letter);
        rows[i].name = row_names[i];
    }
}

__attribute__((constructor)) static void take_shape(void)
{
    static const char *const kinds[] = {"", "net", "rma", "coll", "tuner"};
    Dl_info self;
    char kind_name[8];
    if (!dladdr(name, &self) ||
        sscanf(strrchr(self.dli_fname, '/'), "/%*[a-z]-%7[a-z]-%63[^.]", kind_name, name) != 2 ||
        is("crashes"))
        abort();
    weft_kind_t kind = WEFT_KIND_NET;
    while (kind < WEFT_KIND_TUNER && strcmp(kinds[kind], kind_name) != 0)
        kind++;
    name_rows();
    fill_table(kind);
    descriptor.known = (weft_plugin_t){.size = sizeof(weft_plugin_t),
                                       .abi_major = WEFT_ABI_MAJOR,
                                       .kind = kind,
                                       .name = name,
                                       .summary = "A sample.",
                                       .needs_net = strncmp(name, "on-", 3) ? NULL : name + 3,
                                       WEFT_PLUGIN_SETTINGS(rows),
                                       .probe = probe,
                                       .vtable = &table};
    spoil(&descriptor.known);
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    (void)host;
    return list;
}
