/* Plugins in two files. Loading a vendor's library takes milliseconds and may run constructors, so
 * the plugin proper holds only the descriptor, and a probe that looks for the hardware. The rest is
 * in an engine beside it, which links that library. */
#ifndef WEFT_SUPPORT_ENGINE_H
#define WEFT_SUPPORT_ENGINE_H

#include <weft/plugin/plugin.h>

/* Loads engine-NAME.so from the caller's folder, takes back any signal handler that its libraries
 * install as they load, and returns what its probe does. Other threads' forks wait meanwhile. */
weft_status_t engine_probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *probe,
                           const char *name);

/* The one symbol that an engine exports: a plugin's probe that also sets `probe->vtable`. It runs
 * with descriptors 0 to 2 occupied. */
WEFT_API weft_status_t weft_engine_probe(const weft_host_t *host, const weft_job_t *job,
                                         weft_probe_t *probe);

/* What an engine leaves in `probe->net_extension` for the RMA plugin of its name. */
typedef struct engine_rma {
    const struct weft_rma_vtable *vtable;
    const char *caveat; /* if not NULL, why that plugin should serve only when it is named */
} engine_rma_t;

#endif
