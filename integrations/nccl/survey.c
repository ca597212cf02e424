/* Has libweft find and choose the plugins and parse their settings, so that its rules hold here.
 *
 * weft_inspect reports a setting as text alone. Only a plugin is given the parsed value, so this
 * library also takes part in the inspection as a tuner, which copies the values as it closes. */
#include "exporter.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/plugin/tuner.h>

static struct {
    const weft_host_t *host;
    const weft_job_t *job;
    bool copied, out_of_memory;
} inspection;

static char *duplicate(const char *text)
{
    char *copy = strdup(text);
    inspection.out_of_memory |= !copy;
    return copy;
}

static weft_status_t reader_probe(const weft_host_t *host, const weft_job_t *job,
                                  weft_probe_t *probe)
{
    inspection.host = host;
    inspection.job = job;
    probe->score = 1;
    return WEFT_OK;
}

static void reader_close(void *unused)
{
    (void)unused;
    for (setting_t *row = exporter.settings; row; row = row->next) {
        const weft_value_t *value = inspection.host->setting(inspection.job, row->name);
        row->value = (weft_value_t){
            sizeof(*value), duplicate(value->text), duplicate(value->origin), value->number,
            value->last,    value->seconds};
    }
    inspection.copied = true;
}

static void reader_price(void *unused, const weft_group_t *group, const weft_coll_shape_t *shape,
                         weft_coll_choice_t *const *choices, size_t count)
{
    (void)unused, (void)group, (void)shape, (void)choices, (void)count;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_tuner_vtable_t vtable = {sizeof(vtable), .close = reader_close,
                                               .price = reader_price};
    static const weft_plugin_t reader = {sizeof(reader),  WEFT_ABI_MAJOR,        WEFT_KIND_TUNER,
                                         "nccl-settings", .probe = reader_probe, .vtable = &vtable};
    static const weft_plugin_t *const plugins[] = {&reader, NULL};
    (void)host;
    return plugins;
}

static void note_setting(void *unused, const weft_setting_report_t *report)
{
    (void)unused;
    size_t bytes = strlen(report->name) + 1;
    setting_t *row = calloc(1, sizeof(*row) + bytes);
    inspection.out_of_memory |= !row;
    if (!row)
        return;
    memcpy(row->name, report->name, bytes);
    row->next = exporter.settings;
    exporter.settings = row;
}

static void note_plugin(void *unused, const weft_plugin_report_t *report)
{
    (void)unused;
    if (!report->chosen || strcmp(report->kind, "net") != 0 ||
        exporter.plugin_count == MOST_PLUGINS)
        return;
    plugin_t *plugin = &exporter.plugins[exporter.plugin_count++];
    snprintf(plugin->name, sizeof(plugin->name), "%s", report->name);
    plugin->path = duplicate(report->path);
}

nccl_result_t survey(void)
{
    Dl_info self = {.dli_fname = ""};
    dladdr(&inspection, &self);
    const char *offer = getenv("WEFT_NCCL_OFFER");
    bool has_offer = offer && offer[strspn(offer, " \t\r\n")];
    char tuner[PATH_MAX + 16], net[PATH_MAX + 16];
    snprintf(tuner, sizeof(tuner), "WEFT_TUNER=%s", self.dli_fname);
    snprintf(net, sizeof(net), "WEFT_NET=%s", has_offer ? offer : "");
    const char *settings[] = {
        tuner, "WEFT_RMA=", "WEFT_COLL=", "WEFT_DEVICE=", "WEFT_ALGORITHM=", has_offer ? net : NULL,
        NULL};

    /* A job of one rank would be probed for loopback alone. Nothing dials the root. */
    inspection.copied = inspection.out_of_memory = false;
    weft_status_t status =
        weft_inspect(&WEFT_CONFIG(.ranks = 2, .root = "root.invalid:1", .settings = settings),
                     &WEFT_SIZED(weft_inspector_t, .plugin = note_plugin, .setting = note_setting));
    if (status != WEFT_OK)
        return refuse(NCCL_BAD_USAGE, "%s%s", has_offer ? "with WEFT_NCCL_OFFER as WEFT_NET: " : "",
                      weft_last_error());
    if (inspection.out_of_memory || !inspection.copied)
        return refuse(NCCL_SYSTEM_ERROR, "cannot copy weft's settings");
    return NCCL_OK;
}

void survey_discard(void)
{
    for (int i = 0; i < exporter.plugin_count; i++) {
        if (exporter.plugins[i].probe.reach)
            exporter.plugins[i].net.close(exporter.plugins[i].state);
        free(exporter.plugins[i].path);
    }
    for (setting_t *row; (row = exporter.settings); free(row)) {
        exporter.settings = row->next;
        free((char *)row->value.text);
        free((char *)row->value.origin);
    }
}
