#include "tap.h"

#include <weft/plugin/tuner.h>

tap_t weft_check_tap;

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)result;
    weft_check_tap = (tap_t){host, job};
    return host->fail(WEFT_ERR_UNSUPPORTED, "it only serves weft-check");
}

static void price(void *tuner, const weft_group_t *group, const weft_coll_shape_t *shape,
                  weft_coll_choice_t *const *choices, size_t count)
{
    (void)tuner, (void)group, (void)shape, (void)choices, (void)count;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_tuner_vtable_t vtable = {sizeof vtable, .price = price};
    static const weft_plugin_t plugin = {sizeof plugin, WEFT_ABI_MAJOR, WEFT_KIND_TUNER,
                                         TAP_NAME,      .probe = probe, .vtable = &vtable};
    static const weft_plugin_t *const plugins[] = {&plugin, NULL};
    (void)host;
    return plugins;
}
