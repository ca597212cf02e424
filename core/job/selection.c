#include "job/selection.h"

#include "base/error.h"
#include "job/wishes.h"

#include <math.h>
#include <string.h>

#define CARRIER "message"
#define BASE_TUNER "model"
#define KNOWN_REACH (WEFT_REACH_LOCAL | WEFT_REACH_REMOTE)

typedef struct request {
    wishes_t wishes;
    entry_t *named[JOB_MAX_PLUGINS]; /* by item, if the wishes are names */
} request_t;

const plugin_list_t *selection_list(const job_t *job, weft_kind_t kind)
{
    const plugin_list_t *lists[] = {[WEFT_KIND_NET] = &job->nets,
                                    [WEFT_KIND_RMA] = &job->rmas,
                                    [WEFT_KIND_COLL] = &job->colls,
                                    [WEFT_KIND_TUNER] = &job->tuners,
                                    [WEFT_KIND_DEVICE] = &job->devices};
    return lists[kind];
}

static plugin_list_t *own_list(job_t *job, weft_kind_t kind)
{
    return (plugin_list_t *)selection_list(job, kind);
}

plugin_t *selection_find(const plugin_list_t *list, const char *name)
{
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->at[i]->info.name, name) == 0)
            return list->at[i];
    return NULL;
}

bool selection_lacks_net(const job_t *job, const plugin_t *plugin)
{
    return plugin->info.needs_net && !selection_find(&job->nets, plugin->info.needs_net);
}

void selection_drop(job_t *job, plugin_t *plugin)
{
    plugin_list_t *list = own_list(job, plugin->info.kind);
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (list->at[i] != plugin)
            list->at[kept++] = list->at[i];
    list->count = kept;
    entry_close((entry_t *)plugin);
}

void selection_sort(job_t *job, weft_kind_t kind,
                    bool (*before)(const plugin_t *a, const plugin_t *b, const void *context),
                    const void *context)
{
    plugin_list_t *list = own_list(job, kind);
    for (int i = 1; i < list->count; i++) {
        plugin_t *moved = list->at[i];
        int place = i;
        for (; place > 0 && before(moved, list->at[place - 1], context); place--)
            list->at[place] = list->at[place - 1];
        list->at[place] = moved;
    }
}

bool selection_is_base_tuner(const plugin_t *plugin)
{
    return plugin->info.kind == WEFT_KIND_TUNER && strcmp(plugin->info.name, BASE_TUNER) == 0;
}

bool selection_scores_better(const plugin_t *a, const plugin_t *b, const void *unused)
{
    (void)unused;
    if (a->probe.score != b->probe.score)
        return a->probe.score > b->probe.score;
    return strcmp(a->info.name, b->info.name) < 0;
}

/* Keeps the words of a slot that did not give WEFT_OK, or supplies some. */
static weft_status_t note_failure(entry_t *entry, const char *slot, weft_status_t status)
{
    if (status < 0 && error_text()[0])
        entry_explain(entry, "%s", error_text());
    else
        entry_explain(entry, "its %s gave %s and no reason", slot, weft_status_name(status));
    return status < 0 ? status : WEFT_ERR_PLUGIN;
}

static const char *probe_fault(weft_kind_t kind, const weft_probe_t *probe)
{
    if (probe->score <= 0)
        return "its probe gave no score above 0";
    if (kind == WEFT_KIND_NET && !probe->reach)
        return "its probe gave no reach";
    if (kind == WEFT_KIND_DEVICE && probe->memory <= WEFT_MEMORY_HOST)
        return "its probe gave no kind of memory";
    if (!isfinite(probe->latency) || !isfinite(probe->bandwidth) || probe->latency < 0 ||
        probe->bandwidth < 0)
        return "its probe gave a latency or bandwidth that is negative or not finite";
    return NULL;
}

weft_status_t selection_probe(job_t *job, entry_t *entry)
{
    weft_probe_t *probe = &entry->plugin.probe;
    *probe = (weft_probe_t){.size = sizeof(*probe), .named = entry->plugin.named};
    const plugin_t *net = entry->plugin.info.needs_net && entry->kind != WEFT_KIND_NET
                              ? selection_find(&job->nets, entry->plugin.info.needs_net)
                              : NULL;
    probe->net_extension = net ? net->probe.net_extension : NULL;
    entry->probed = true;
    error_clear();
    weft_status_t status = entry->plugin.info.probe(&core_host, &job->view, probe);
    probe->devices[sizeof(probe->devices) - 1] = '\0';
    probe->reach &= KNOWN_REACH;
    if (status == WEFT_OK && !entry->plugin.info.vtable)
        status = descriptor_read_table(&entry->plugin, probe->vtable);
    if (status != WEFT_OK) {
        probe->score = 0;
        return note_failure(entry, "probe", status);
    }
    const char *fault = probe_fault(entry->kind, probe);
    if (fault)
        entry_explain(entry, "%s", fault);
    return fault ? WEFT_ERR_PLUGIN : WEFT_OK;
}

static weft_status_t open_entry(job_t *job, entry_t *entry)
{
    plugin_t *plugin = &entry->plugin;
    if (entry->kind == WEFT_KIND_RMA || entry->kind == WEFT_KIND_COLL)
        return WEFT_OK;
    error_clear();
    weft_status_t status = (entry->kind == WEFT_KIND_NET ? plugin->net.open
                            : entry->kind == WEFT_KIND_TUNER
                                ? plugin->tuner.open
                                : plugin->device.open)(&core_host, &job->view, &plugin->state);
    entry->opened = status == WEFT_OK;
    return entry->opened ? WEFT_OK : note_failure(entry, "open", status);
}

static weft_status_t note_missing_net(entry_t *entry)
{
    entry_explain(entry, "it needs the net plugin %s, which is not in use (see WEFT_NET)",
                  entry->plugin.info.needs_net);
    return WEFT_ERR_UNSUPPORTED;
}

/* What it means for init that the entry is out, with this status and for its recorded reason. */
static weft_status_t leave_out(job_t *job, entry_t *entry, weft_status_t status)
{
    const char *kind = kind_name(entry->kind), *variable = kind_variable(entry->kind);
    if (status == WEFT_ERR_INVALID)
        return error_set(status, "the %s plugin %s refuses its settings: %s", kind, entry->name,
                         entry->reason);
    if (entry->plugin.named) {
        char others[ENTRY_REASON_BYTES];
        return error_set(WEFT_ERR_PLUGIN,
                         "%s names the %s plugin %s%s(%s), which cannot be used: %s; %s", variable,
                         kind, entry->name, entry->name[0] ? " " : "", entry->path, entry->reason,
                         catalog_describe(job, entry->kind, others, sizeof(others)));
    }
    entry->broken = status != WEFT_ERR_UNSUPPORTED;
    if (!entry->broken)
        job_log(&job->view, WEFT_LOG_INFO, "the %s plugin %s is left out: %s", kind, entry->name,
                entry->reason);
    else
        job_log(&job->view, WEFT_LOG_WARN,
                "the %s plugin %s (%s) is left out: %s; %s=^%s silences this", kind, entry->name,
                entry->path, entry->reason, variable, entry->name);
    return WEFT_OK;
}

static weft_status_t try_entry(job_t *job, entry_t *entry, bool named)
{
    plugin_list_t *list = own_list(job, entry->kind);
    if (entry->chosen)
        return WEFT_OK;
    entry->plugin.named = named;
    weft_status_t status = entry->state == ENTRY_LOADED ? WEFT_OK : WEFT_ERR_PLUGIN;
    if (status == WEFT_OK && entry->kind != WEFT_KIND_NET &&
        selection_lacks_net(job, &entry->plugin))
        status = note_missing_net(entry);
    if (status == WEFT_OK)
        status = selection_probe(job, entry);
    if (status == WEFT_OK && list->count == JOB_MAX_PLUGINS)
        return error_set(WEFT_ERR_PLUGIN, "more than %d %s plugins are usable; choose some with %s",
                         JOB_MAX_PLUGINS, kind_name(entry->kind), kind_variable(entry->kind));
    if (status == WEFT_OK)
        status = open_entry(job, entry);
    if (status != WEFT_OK)
        return leave_out(job, entry, status);

    entry->chosen = true;
    list->at[list->count++] = &entry->plugin;
    if (named)
        entry_explain(entry, "named in %s", kind_variable(entry->kind));
    else
        entry_explain(entry, "detected, with score %d", entry->plugin.probe.score);
    return WEFT_OK;
}

/* One net plugin may sit on another, in any order of preference. */
static weft_status_t drop_unsupported_nets(job_t *job)
{
    for (int i = 0; i < job->nets.count; i++) {
        entry_t *entry = (entry_t *)job->nets.at[i];
        if (selection_lacks_net(job, &entry->plugin)) {
            selection_drop(job, &entry->plugin);
            weft_status_t status = leave_out(job, entry, note_missing_net(entry));
            return status == WEFT_OK ? drop_unsupported_nets(job) : status;
        }
    }
    return WEFT_OK;
}

/* The plugin that comes with any list of names, as it takes what the others decline; or NULL. */
static const char *companion_of(weft_kind_t kind)
{
    return kind == WEFT_KIND_RMA ? CARRIER : kind == WEFT_KIND_TUNER ? BASE_TUNER : NULL;
}

static bool is_wanted(const request_t *requests, const entry_t *entry)
{
    const wishes_t *wishes = &requests[entry->kind].wishes;
    const char *companion = companion_of(entry->kind);
    return wishes_allow(wishes, entry->name) ||
           (companion && wishes_are_names(wishes) && strcmp(entry->name, companion) == 0);
}

static weft_status_t choose(job_t *job, weft_kind_t kind, const request_t *request)
{
    const wishes_t *wishes = &request->wishes;
    weft_status_t status = WEFT_OK;
    if (wishes_are_names(wishes)) {
        for (int i = 0; i < wishes->count && status == WEFT_OK; i++)
            status = try_entry(job, request->named[i], true);
        const char *name = companion_of(kind);
        entry_t *companion = name ? catalog_find(job, kind, span_of(name)) : NULL;
        if (companion && status == WEFT_OK)
            status = try_entry(job, companion, false);
    } else {
        for (entry_t *entry = job->catalog->first; entry && status == WEFT_OK; entry = entry->next)
            if (entry->kind == kind && entry->state != ENTRY_SHADOWED &&
                wishes_allow(wishes, entry->name))
                status = try_entry(job, entry, false);
        selection_sort(job, kind, selection_scores_better, NULL);
    }
    return status == WEFT_OK && kind == WEFT_KIND_NET ? drop_unsupported_nets(job) : status;
}

/* A file that is left out may be one that crashes. So an excluded one is never loaded, and an
 * unnamed one only to look for a plugin of `sought_kind` (or 0) that has no file of its own. */
static weft_status_t load_files(job_t *job, const request_t *requests, weft_kind_t sought_kind)
{
    weft_status_t status = WEFT_OK;
    for (entry_t *entry = job->catalog->first; entry && status == WEFT_OK; entry = entry->next) {
        if (entry->state == ENTRY_FOUND &&
            (is_wanted(requests, entry) || entry->kind == sought_kind))
            status = catalog_load(job, entry);
    }
    return status;
}

static weft_status_t read_request(job_t *job, weft_kind_t kind, request_t *request)
{
    wishes_t *wishes = &request->wishes;
    weft_status_t status = wishes_parse(settings_find(job->settings, kind_variable(kind)), wishes);
    for (int i = 0; i < wishes->count && status == WEFT_OK; i++)
        if (wish_is_path(wishes->items[i]))
            status = catalog_load_path(job, kind, wishes->items[i], &request->named[i]);
    return status;
}

static weft_status_t find_item(job_t *job, weft_kind_t kind, request_t *requests, int index)
{
    request_t *request = &requests[kind];
    span_t item = request->wishes.items[index];
    if (!catalog_find(job, kind, item) && !request->wishes.excludes) {
        weft_status_t status = load_files(job, requests, kind);
        if (status != WEFT_OK)
            return status;
    }
    request->named[index] = catalog_find(job, kind, item);
    if (request->named[index])
        return WEFT_OK;
    char others[ENTRY_REASON_BYTES];
    catalog_describe(job, kind, others, sizeof(others));
    if (!request->wishes.excludes)
        return error_set(WEFT_ERR_PLUGIN, "%s names \"%.*s\", which is not installed; %s",
                         kind_variable(kind), SPAN_ARGS(item), others);
    job_log(&job->view, WEFT_LOG_WARN, "%s leaves out \"%.*s\", which is not installed; %s",
            kind_variable(kind), SPAN_ARGS(item), others);
    return WEFT_OK;
}

static void explain_the_rest(job_t *job, const request_t *requests)
{
    for (entry_t *entry = job->catalog->first; entry; entry = entry->next) {
        const wishes_t *wishes = &requests[entry->kind].wishes;
        if (!entry->reason[0] && !wishes_allow(wishes, entry->name))
            entry_explain(entry, "%s %s", wishes->excludes ? "excluded by" : "not named in",
                          kind_variable(entry->kind));
    }
}

weft_status_t selection_make(job_t *job)
{
    request_t requests[LAST_KIND + 1] = {0};
    weft_status_t status = WEFT_OK;
    for (weft_kind_t kind = FIRST_KIND; kind <= LAST_KIND && status == WEFT_OK; kind++)
        status = read_request(job, kind, &requests[kind]);
    if (status == WEFT_OK)
        status = load_files(job, requests, 0);
    for (weft_kind_t kind = FIRST_KIND; kind <= LAST_KIND; kind++)
        for (int i = 0; i < requests[kind].wishes.count && status == WEFT_OK; i++)
            if (!requests[kind].named[i])
                status = find_item(job, kind, requests, i);
    for (weft_kind_t kind = FIRST_KIND; kind <= LAST_KIND && status == WEFT_OK; kind++)
        status = choose(job, kind, &requests[kind]);
    explain_the_rest(job, requests);
    return status;
}
