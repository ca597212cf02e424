/* Checking what a plugin says of itself, and laying it over the defaults. */
#ifndef WEFT_CORE_JOB_DESCRIPTOR_H
#define WEFT_CORE_JOB_DESCRIPTOR_H

#include "job/job.h"

#define PLUGIN_NAME_BYTES 32
#define PLUGIN_NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-_"

/* Nets come first, because the other kinds may need one. */
#define FIRST_KIND WEFT_KIND_NET
#define LAST_AGREED_KIND WEFT_KIND_TUNER /* on later ones, ranks may differ */
#define LAST_KIND WEFT_KIND_DEVICE

/* "net", "rma", "coll", "tuner" or "device". */
const char *kind_name(weft_kind_t kind);
/* The setting that selects plugins of the kind. */
const char *kind_variable(weft_kind_t kind);

bool plugin_name_is_valid(const char *name);

/* Fills `info` and the kind's table. WEFT_ERR_UNSUPPORTED: it is meant for another version of weft.
 * WEFT_ERR_PLUGIN: it is broken. Either way the error says why, calling the plugin "it". */
weft_status_t descriptor_read(const weft_plugin_t *descriptor, const struct settings *settings,
                              plugin_t *plugin);
/* Fills the kind's table, which descriptor_read leaves empty if the probe is to give it. */
weft_status_t descriptor_read_table(plugin_t *plugin, const void *vtable);
/* One of the plugin's rows, at this version's size. */
weft_setting_t descriptor_row(const weft_plugin_t *info, size_t index);

#endif
