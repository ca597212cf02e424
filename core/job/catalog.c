#include "job/catalog.h"

#include "base/error.h"
#include "job/library.h"
#include "job/settings.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DESCRIPTORS 64 /* of one file */

void entry_explain(entry_t *entry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry->reason, sizeof(entry->reason), format, arguments);
    va_end(arguments);
}

entry_t *catalog_find(const job_t *job, weft_kind_t kind, span_t name)
{
    for (entry_t *entry = job->catalog->first; entry; entry = entry->next)
        if (entry->kind == kind && entry->state != ENTRY_SHADOWED && span_is(name, entry->name))
            return entry;
    return NULL;
}

static entry_t *add_entry(job_t *job, weft_kind_t kind, span_t name, span_t path)
{
    entry_t *entry = calloc(1, sizeof(*entry) + path.length + 1);
    if (!entry) {
        error_set(WEFT_ERR_NO_MEMORY, "there is no memory for the list of plugins");
        return NULL;
    }
    entry->kind = kind;
    snprintf(entry->name, sizeof(entry->name), "%.*s", SPAN_ARGS(name));
    memcpy(entry->path, path.at, path.length);
    entry_t **place = &job->catalog->first;
    while (*place)
        place = &(*place)->next;
    return *place = entry;
}

static void shadow(entry_t *loser, const entry_t *winner)
{
    loser->state = ENTRY_SHADOWED;
    entry_explain(loser, "shadowed by %s", winner->path);
}

/* Splits weft-KIND-NAME.so. Other files, those of kinds yet to come included, are not ours. */
static bool parse_file_name(const char *file, weft_kind_t *kind, span_t *name)
{
    for (*kind = FIRST_KIND; *kind <= LAST_KIND; (*kind)++) {
        char prefix[16];
        size_t length = (size_t)snprintf(prefix, sizeof(prefix), "weft-%s-", kind_name(*kind));
        if (strncmp(file, prefix, length) == 0) {
            *name = (span_t){file + length, strspn(file + length, PLUGIN_NAME_LETTERS)};
            return name->length > 0 && name->length < PLUGIN_NAME_BYTES &&
                   strcmp(name->at + name->length, ".so") == 0;
        }
    }
    return false;
}

static weft_status_t add_file(job_t *job, const char *folder, const char *file)
{
    weft_kind_t kind;
    span_t name;
    if (!parse_file_name(file, &kind, &name))
        return WEFT_OK;
    char path[PATH_MAX + NAME_MAX + 2];
    snprintf(path, sizeof(path), "%s/%s", folder, file);
    const entry_t *earlier = catalog_find(job, kind, name);
    if (earlier && strcmp(earlier->path, path) == 0)
        return WEFT_OK;
    entry_t *entry = add_entry(job, kind, name, span_of(path));
    if (entry && earlier)
        shadow(entry, earlier);
    return entry ? WEFT_OK : WEFT_ERR_NO_MEMORY;
}

/* Unlike alphasort, the same in every locale, and with ib.so before ib-cast.so. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
    const char *first = (*a)->d_name, *second = (*b)->d_name;
    size_t one = strcspn(first, "."), other = strcspn(second, ".");
    int order = strncmp(first, second, one < other ? one : other);
    return order ? order : (one > other) - (one < other);
}

static weft_status_t search_folder(job_t *job, span_t span, bool asked_for)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof(folder), "%.*s", SPAN_ARGS(span));
    struct dirent **files;
    int count = scandir(folder, &files, NULL, by_name);
    if (count < 0) {
        if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
            return error_set(WEFT_ERR_SYSTEM, "the plugins in %s cannot be listed: %m", folder);
        if (asked_for || errno != ENOENT)
            job_log(&job->view, WEFT_LOG_WARN, "the folder %s%s cannot be read: %m", folder,
                    asked_for ? " in WEFT_PLUGIN_PATH" : "");
        return WEFT_OK;
    }
    weft_status_t status = WEFT_OK;
    for (int i = 0; i < count; i++) {
        if (status == WEFT_OK)
            status = add_file(job, folder, files[i]->d_name);
        free(files[i]);
    }
    free(files);
    return status;
}

weft_status_t catalog_search(job_t *job)
{
    span_t rest = span_of(job->setting[SETTING_PLUGIN_PATH]->text);
    span_t folder;
    weft_status_t status = WEFT_OK;
    while (status == WEFT_OK && span_next(&rest, ":", &folder))
        status = search_folder(job, folder, true);
    return status == WEFT_OK ? search_folder(job, span_of(library_folder()), false) : status;
}

static weft_status_t adopt(job_t *job, entry_t *entry, const plugin_t *plugin)
{
    entry->plugin = *plugin;
    entry->plugin.path = entry->path;
    entry->state = ENTRY_LOADED;
    snprintf(entry->name, sizeof(entry->name), "%s", plugin->info.name);

    char owner[SETTING_OWNER_BYTES];
    snprintf(owner, sizeof(owner), "%s/%s", kind_name(entry->kind), entry->name);
    weft_status_t worst = WEFT_OK;
    for (size_t i = 0; i < plugin->info.setting_count; i++) {
        weft_setting_t row = descriptor_row(&plugin->info, i);
        weft_status_t status = settings_add(job->settings, owner, &row);
        if (status != WEFT_OK)
            worst = status;
    }
    return worst;
}

/* Whether this is the plugin that the entry's file name, or its setting, promises. */
static bool is_promised(const entry_t *entry, const weft_plugin_t *info)
{
    return info->kind == entry->kind && (!entry->name[0] || strcmp(entry->name, info->name) == 0);
}

/* A file is taken or refused whole, but may also hold descriptors for other versions of weft. */
static weft_status_t check_file(const job_t *job, const entry_t *entry,
                                const weft_plugin_t *const *descriptors)
{
    char held[256] = "";
    bool promised = false;
    for (size_t i = 0; descriptors[i]; i++) {
        if (i == MAX_DESCRIPTORS)
            return error_set(WEFT_ERR_PLUGIN, "it has more than %d descriptors", MAX_DESCRIPTORS);
        plugin_t plugin = {0};
        weft_status_t status = descriptor_read(descriptors[i], job->settings, &plugin);
        if (status == WEFT_ERR_PLUGIN)
            return status;
        if (status == WEFT_OK) {
            promised = promised || is_promised(entry, &plugin.info);
            text_append(held, sizeof(held), ", ", "the %s plugin %s", kind_name(plugin.info.kind),
                        plugin.info.name);
        }
    }
    if (promised)
        return WEFT_OK;
    if (!held[0])
        return WEFT_ERR_PLUGIN; /* for the reason that the last descriptor gave */
    return error_set(WEFT_ERR_PLUGIN, "it holds %s, but no %s plugin%s%s", held,
                     kind_name(entry->kind), entry->name[0] ? " named " : "", entry->name);
}

static weft_status_t take_plugin(job_t *job, entry_t *file, const plugin_t *plugin, bool by_path)
{
    span_t name = span_of(plugin->info.name);
    entry_t *rival = catalog_find(job, plugin->info.kind, name);
    entry_t *entry = file;
    if (file->state != ENTRY_FOUND || !is_promised(file, &plugin->info))
        entry = add_entry(job, plugin->info.kind, name, span_of(file->path));
    if (!entry)
        return WEFT_ERR_NO_MEMORY;
    if (rival && rival != entry) {
        if (!by_path || rival->state == ENTRY_LOADED) {
            snprintf(entry->name, sizeof(entry->name), "%s", plugin->info.name);
            shadow(entry, rival);
            return WEFT_OK;
        }
        shadow(rival, entry);
    }
    return adopt(job, entry, plugin);
}

weft_status_t catalog_load(job_t *job, entry_t *entry)
{
    const weft_plugin_t *const *descriptors;
    if (library_load(entry->path, &descriptors) != WEFT_OK ||
        check_file(job, entry, descriptors) != WEFT_OK) {
        entry->state = ENTRY_REFUSED;
        entry_explain(entry, "%s", error_text());
        return WEFT_OK;
    }
    bool by_path = !entry->name[0];
    weft_status_t status = WEFT_OK;
    for (; *descriptors && status == WEFT_OK; descriptors++) {
        plugin_t plugin = {0};
        if (descriptor_read(*descriptors, job->settings, &plugin) == WEFT_OK)
            status = take_plugin(job, entry, &plugin, by_path);
    }
    if (entry->state == ENTRY_FOUND) { /* its rows clash with another plugin's of the same file */
        entry->state = ENTRY_REFUSED;
        entry_explain(entry, "%s", error_text());
    }
    return status;
}

weft_status_t catalog_load_path(job_t *job, weft_kind_t kind, span_t path, entry_t **entry)
{
    *entry = add_entry(job, kind, span_of(""), path);
    if (!*entry)
        return WEFT_ERR_NO_MEMORY;
    weft_status_t status = catalog_load(job, *entry);
    if ((*entry)->state == ENTRY_SHADOWED) {
        /* The same file may be named twice, as for its net and its RMA plugin. */
        entry_t *rival = catalog_find(job, kind, span_of((*entry)->name));
        char ours[PATH_MAX], theirs[PATH_MAX];
        if (realpath((*entry)->path, ours) && realpath(rival->path, theirs) &&
            strcmp(ours, theirs) == 0)
            *entry = rival;
    }
    return status;
}

static bool has_prefix(span_t variable, const char *kind, const char *name)
{
    char prefix[SETTING_NAME_BYTES];
    snprintf(prefix, sizeof(prefix), "weft_%s%s%s_", kind, kind[0] ? "_" : "", name);
    for (char *dash = strchr(prefix, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
    return span_starts(variable, prefix);
}

bool catalog_may_own(const job_t *job, span_t variable)
{
    for (const entry_t *entry = job->catalog->first; entry; entry = entry->next)
        if ((entry->state == ENTRY_FOUND || entry->state == ENTRY_REFUSED) &&
            (has_prefix(variable, "", entry->name) ||
             has_prefix(variable, kind_name(entry->kind), entry->name)))
            return true;
    return false;
}

const char *catalog_describe(const job_t *job, weft_kind_t kind, char *text, size_t capacity)
{
    char names[ENTRY_REASON_BYTES] = "";
    for (const entry_t *entry = job->catalog->first; entry; entry = entry->next)
        if (entry->kind == kind && entry->state != ENTRY_SHADOWED && entry->name[0])
            text_append(names, sizeof(names), ", ", "%s", entry->name);
    text[0] = '\0';
    if (names[0])
        text_append(text, capacity, "", "the %s plugins are %s", kind_name(kind), names);
    else
        text_append(text, capacity, "", "there is no %s plugin in WEFT_PLUGIN_PATH or in %s",
                    kind_name(kind), library_folder());
    return text;
}

void entry_close(entry_t *entry)
{
    plugin_t *plugin = &entry->plugin;
    if (entry->opened)
        (entry->kind == WEFT_KIND_NET     ? plugin->net.close
         : entry->kind == WEFT_KIND_TUNER ? plugin->tuner.close
                                          : plugin->device.close)(plugin->state);
    plugin->state = NULL;
    entry->opened = entry->chosen = false;
}

void catalog_free(catalog_t *catalog)
{
    if (!catalog)
        return;
    for (entry_t *next, *entry = catalog->first; entry; entry = next) {
        next = entry->next;
        entry_close(entry);
        free(entry);
    }
    free(catalog);
}
