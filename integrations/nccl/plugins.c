/* Opens the chosen plugins under this library's services. libweft has loaded and checked them. */
#include "exporter.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const weft_plugin_t *find_descriptor(const plugin_t *plugin)
{
    char path[PATH_MAX];
    void *library = realpath(plugin->path, path) ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL;
    __typeof__(weft_plugin_entry) *entry =
        library ? (__typeof__(entry))dlsym(library, "weft_plugin_entry") : NULL;
    for (const weft_plugin_t *const *found = entry ? entry(&services) : NULL; found && *found;
         found++)
        if ((*found)->abi_major == WEFT_ABI_MAJOR && (*found)->kind == WEFT_KIND_NET &&
            strcmp((*found)->name, plugin->name) == 0)
            return *found;
    return NULL;
}

static weft_status_t open_plugin(plugin_t *plugin, bool named)
{
    if (strcmp(plugin->name, "nccl") == 0)
        return services.fail(WEFT_ERR_UNSUPPORTED, "NCCL can load what it hosts directly");
    const weft_plugin_t *descriptor = find_descriptor(plugin);
    if (!descriptor)
        return services.fail(WEFT_ERR_PLUGIN, "%s has changed while in use", plugin->path);
    weft_probe_t probe = {.size = sizeof(probe), .named = named};
    weft_status_t status = descriptor->probe(&services, &exporter.job, &probe);
    if (status != WEFT_OK)
        return status;
    const weft_net_vtable_t *table = descriptor->vtable ? descriptor->vtable : probe.vtable;
    memcpy(&plugin->net, table, table->size < sizeof(*table) ? table->size : sizeof(*table));
    status = plugin->net.open(&services, &exporter.job, &plugin->state);
    if (status == WEFT_OK)
        plugin->probe = probe;
    return status;
}

nccl_result_t plugins_open(void)
{
    const char *wish = setting("WEFT_NET")->text;
    bool named = wish[0] && wish[0] != '^', any = false;
    for (int i = 0; i < exporter.plugin_count; i++) {
        plugin_t *plugin = &exporter.plugins[i];
        if (open_plugin(plugin, named) != WEFT_OK) {
            say(NCCL_LEVEL_WARN, "the net plugin %s cannot be offered: %s", plugin->name,
                plugin_complaint());
            if (named)
                return NCCL_BAD_USAGE;
            continue;
        }
        any = true;
        memcpy(exporter.introduction.plugins[i].name, plugin->name, NAME_BYTES);
        exporter.introduction.plugins[i].reach = plugin->probe.reach;
        say(NCCL_LEVEL_INFO, "offering %s", plugin->name);
    }
    return any ? NCCL_OK : refuse(NCCL_SYSTEM_ERROR, "no net plugin works here; see weft-info");
}
