/* What ib and ib-cast have in common before their engine is loaded. */
#ifndef WEFT_VERBS_FRONT_H
#define WEFT_VERBS_FRONT_H

#include <weft/plugin/plugin.h>

typedef enum verbs_setting {
    VERBS_HCA,
    VERBS_GID_INDEX,
    VERBS_PKEY_INDEX,
    VERBS_TRAFFIC_CLASS,
    VERBS_SERVICE_LEVEL,
    VERBS_NICS,
    VERBS_QUEUE_PAIRS,
    VERBS_ZERO_COPY,
    VERBS_RELAXED_ORDERING,
    VERBS_GDR_LEVEL,
    VERBS_SETTING_COUNT
} verbs_setting_t;

extern const weft_setting_t verbs_settings[VERBS_SETTING_COUNT];

static inline const weft_value_t *verbs_setting(const weft_host_t *host, const weft_job_t *job,
                                                verbs_setting_t which)
{
    return host->setting(job, verbs_settings[which].name);
}

/* The greatest pci_distance_t that this value of WEFT_IB_GDR_LEVEL allows, or 0 for none. */
int verbs_gdr_limit(const weft_value_t *level);

#define VERBS_PLUGIN(plugin_name, plugin_summary, plugin_probe)                                \
    {                                                                                          \
        sizeof(weft_plugin_t), WEFT_ABI_MAJOR, WEFT_KIND_NET, (plugin_name), (plugin_summary), \
            WEFT_PLUGIN_SETTINGS(verbs_settings), .probe = (plugin_probe)                      \
    }

/* Checks the settings, and probes through the engine `name` if sysfs lists a device for it. */
weft_status_t verbs_front_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe,
                                const char *name, bool needs_ainic);

#endif
