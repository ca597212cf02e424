/* A tuner whose prices may depend on the rank, or that may edit the estimates. */
#include "flawed.h"

#include <weft/plugin/tuner.h>

static void price(void *tuner, const weft_group_t *group, const weft_coll_shape_t *shape,
                  weft_coll_choice_t *const *choices, size_t count)
{
    (void)tuner, (void)shape;
    if (has_flaw("price-by-rank"))
        choices[(size_t)group->rank % count]->seconds = 0;
    if (has_flaw("edit-estimate"))
        choices[0]->memory_bytes = -1;
}

weft_plugin_t flawed_tuner(const weft_host_t *host)
{
    static const weft_tuner_vtable_t vtable = {sizeof vtable, .price = price};
    (void)host;
    return (weft_plugin_t){sizeof(weft_plugin_t), WEFT_ABI_MAJOR, WEFT_KIND_TUNER,
                           .probe = probe_anywhere, .vtable = &vtable};
}
