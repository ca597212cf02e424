/* One algorithm, which ends at once: as a barrier with open-barrier, or as a broadcast with no-data
 * or no-device-data. */
#include "flawed.h"

#include <weft/plugin/coll.h>

static weft_status_t create(const weft_host_t *host, const weft_job_t *job,
                            const weft_group_t *group, void **coll)
{
    (void)host, (void)job, (void)group, (void)coll;
    return WEFT_OK;
}

static void destroy(void *coll)
{
    (void)coll;
}

static bool estimate(void *coll, const weft_coll_shape_t *shape, weft_coll_choice_t *choice)
{
    (void)coll, (void)choice;
    return (shape->collective == WEFT_COLL_BARRIER && has_flaw("open-barrier")) ||
           (shape->collective == WEFT_COLL_BROADCAST &&
            has_flaw(shape->device ? "no-device-data" : "no-data"));
}

static void prepare(void *coll, const weft_device_t *device)
{
    (void)coll, (void)device;
}

static weft_status_t start(void *coll, const weft_coll_call_t *call,
                           const weft_coll_choice_t *choice)
{
    (void)coll, (void)call, (void)choice;
    return WEFT_OK;
}

static weft_status_t progress(void *coll, bool *moved)
{
    (void)coll, (void)moved;
    return WEFT_OK;
}

weft_plugin_t flawed_coll(const weft_host_t *host)
{
    static const char *const algorithms[] = {"nothing", NULL};
    static weft_coll_vtable_t vtable = {.size = sizeof vtable,
                                        .algorithms = algorithms,
                                        .create = create,
                                        .destroy = destroy,
                                        .estimate = estimate,
                                        .start = start,
                                        .progress = progress};
    vtable.prepare = has_flaw("no-device-data") ? prepare : NULL;
    (void)host;
    return (weft_plugin_t){sizeof(weft_plugin_t), WEFT_ABI_MAJOR, WEFT_KIND_COLL,
                           .probe = probe_anywhere, .vtable = &vtable};
}
