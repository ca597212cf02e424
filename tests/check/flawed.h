/* Plugins that each break one rule, for weft-check to catch. TEST_FLAW picks the flaw; with none
 * they are sound. All are named "flawed", and serve one job a process. */
#ifndef WEFT_TEST_FLAWED_H
#define WEFT_TEST_FLAWED_H

#include <weft/plugin/plugin.h>

bool has_flaw(const char *name);
/* The first descriptor of one of weft's own plugins. */
const weft_plugin_t *sound_plugin(const char *file, const weft_host_t *host);
weft_status_t probe_anywhere(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe);

/* The descriptor, whose name the caller sets. */
weft_plugin_t flawed_net(const weft_host_t *host);
weft_plugin_t flawed_rma(const weft_host_t *host);
weft_plugin_t flawed_coll(const weft_host_t *host);
weft_plugin_t flawed_tuner(const weft_host_t *host);
weft_plugin_t flawed_device(const weft_host_t *host);

#endif
