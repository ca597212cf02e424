#include "base/error.h"
#include "base/sized.h"
#include "base/value.h"
#include "job/registration.h"
#include "job/selection.h"
#include "job/settings.h"

#include <stdio.h>
#include <string.h>

/* Loads and probes what init would not have touched, keeping the reason that it was left out. */
static void survey(job_t *job)
{
    for (entry_t *entry = job->catalog->first; entry; entry = entry->next) {
        char reason[ENTRY_REASON_BYTES];
        memcpy(reason, entry->reason, sizeof(reason));
        if (entry->state == ENTRY_FOUND)
            catalog_load(job, entry);
        if (entry->state == ENTRY_LOADED && !entry->probed)
            selection_probe(job, entry);
        if (reason[0] && entry->state == ENTRY_LOADED)
            entry_explain(entry, "%s", reason);
        else if (!entry->reason[0])
            entry_explain(entry, "init would fail before choosing it");
    }
}

static void report_plugin(const weft_inspector_t *inspector, const entry_t *entry)
{
    const plugin_t *plugin = &entry->plugin;
    bool loaded = entry->state == ENTRY_LOADED;
    char algorithms[4096] = "";
    if (loaded && entry->kind == WEFT_KIND_COLL)
        for (const char *const *name = plugin->coll.algorithms; *name; name++)
            text_append(algorithms, sizeof(algorithms), "\n", "%s", *name);
    weft_plugin_report_t report = {
        .size = sizeof(report),
        .kind = entry->state == ENTRY_REFUSED ? "" : kind_name(entry->kind),
        .name = entry->name,
        .path = entry->path,
        .summary = loaded ? plugin->info.summary : "",
        .devices = plugin->probe.devices,
        .algorithms = algorithms,
        .reason = entry->reason,
        .score = plugin->probe.score,
        .chosen = entry->chosen,
        .broken = entry->broken,
    };
    inspector->plugin(inspector->context, &report);
}

/* By kind, and within one the chosen plugins first, best first. */
static void report_plugins(const weft_inspector_t *inspector, const job_t *job)
{
    for (weft_kind_t kind = FIRST_KIND; kind <= LAST_KIND; kind++) {
        const plugin_list_t *chosen = selection_list(job, kind);
        for (int i = 0; i < chosen->count; i++)
            report_plugin(inspector, (const entry_t *)chosen->at[i]);
        for (const entry_t *entry = job->catalog->first; entry; entry = entry->next)
            if (entry->kind == kind && !entry->chosen)
                report_plugin(inspector, entry);
    }
}

static void report_settings(const weft_inspector_t *inspector, const job_t *job)
{
    for (const setting_t *setting = job->settings->first; setting; setting = setting->next) {
        const char *origins[] = {[SOURCE_DEFAULT] = "default",
                                 [SOURCE_ENVIRONMENT] = setting->value.origin,
                                 [SOURCE_CONFIG] = "config"};
        const weft_setting_t *row = &setting->row;
        bool hidden = (row->flags & WEFT_SETTING_SECRET) && row->default_value[0];
        weft_setting_report_t report = {
            .size = sizeof(report),
            .name = row->name,
            .owner = setting->owner,
            .type = value_type_name(row->type),
            .default_value = hidden ? "(hidden)" : row->default_value,
            .value = setting_shown(setting),
            .origin = origins[setting->source],
            .help = row->help,
            .digest = setting_digest(setting),
        };
        inspector->setting(inspector->context, &report);
    }
}

static void report_device(const weft_inspector_t *inspector, const job_t *job,
                          const plugin_t *plugin, const weft_device_t *device)
{
    weft_net_nic_t nic = {sizeof(nic)};
    for (int i = 0; i < job->nets.count; i++) {
        const plugin_t *net = job->nets.at[i];
        if (!(net->probe.reach & WEFT_REACH_REMOTE))
            continue;
        if (net->net.nearest_nic)
            net->net.nearest_nic(net->state, device, &nic);
        nic.name[sizeof(nic.name) - 1] = '\0';
        nic.takes_device &= net->net.takes_device != NULL;
        break;
    }
    weft_device_report_t report = {
        .size = sizeof(report),
        .plugin = plugin->info.name,
        .name = device->name,
        .pci_address = device->pci_address,
        .nic = nic.name,
        .index = device->index,
        .path = registration_forecast(job, &(weft_allocation_t){.device = device}, &nic),
        .virtual_path = registration_forecast(
            job, &(weft_allocation_t){.is_virtual = true, .device = device}, &nic),
    };
    inspector->device(inspector->context, &report);
}

static void report_devices(const weft_inspector_t *inspector, const job_t *job)
{
    for (int i = 0; i < job->devices.count; i++) {
        const plugin_t *plugin = job->devices.at[i];
        const weft_device_t *device;
        int index = 0;
        for (; plugin->device.device_at(plugin->state, index, &device) == WEFT_OK; index++)
            report_device(inspector, job, plugin, device);
        if (index == 0)
            job_log(&job->view, WEFT_LOG_WARN, "the device plugin %s has no GPU: %s",
                    plugin->info.name, error_text());
    }
}

/* The checks that init makes once the ranks have met, as far as one rank can make them. */
static weft_status_t agree_alone(job_t *job)
{
    terms_t terms;
    weft_status_t status = terms_write(job, &terms);
    return status == WEFT_OK ? terms_apply(job, &terms, 0) : status;
}

weft_status_t weft_inspect(const weft_config_t *config, const weft_inspector_t *given)
{
    if (!given)
        return error_set(WEFT_ERR_INVALID, "weft_inspect needs an inspector");
    weft_inspector_t inspector = {0};
    weft_status_t status = sized_read("weft_inspector_t", given, &inspector, sizeof(inspector));
    if (status != WEFT_OK)
        return status;

    job_t job = {0};
    status = job_open(&job, config);
    if (status == WEFT_OK)
        status = agree_alone(&job);
    char error[ERROR_BYTES + 1];
    snprintf(error, sizeof(error), "%s", status == WEFT_OK ? weft_last_error() : error_text());
    if (job.log) {
        survey(&job);
        if (inspector.plugin)
            report_plugins(&inspector, &job);
        if (inspector.device)
            report_devices(&inspector, &job);
        if (inspector.setting)
            report_settings(&inspector, &job);
    }
    job_close(&job);
    return error_set(status, "%s", error);
}
