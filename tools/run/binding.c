#include "cli.h"
#include "run.h"

#include <errno.h>
#include <hwloc.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct binding {
    hwloc_topology_t topology;
    int ranks;
    hwloc_cpuset_t shares[];
};

static bool load_usable_topology(hwloc_topology_t topology)
{
    hwloc_cpuset_t usable = hwloc_bitmap_alloc();
    bool loaded = usable && hwloc_topology_load(topology) == 0 &&
                  hwloc_get_cpubind(topology, usable, HWLOC_CPUBIND_THREAD) == 0 &&
                  hwloc_topology_restrict(topology, usable, 0) == 0;
    hwloc_bitmap_free(usable);
    return loaded;
}

binding_t *binding_create(int ranks)
{
    binding_t *binding = calloc(1, sizeof *binding + (size_t)ranks * sizeof(hwloc_cpuset_t));
    if (binding && hwloc_topology_init(&binding->topology) == 0 &&
        load_usable_topology(binding->topology)) {
        /* Neighbouring ranks get neighbouring CPUs, and share one only if there are too few. */
        hwloc_obj_t machine = hwloc_get_root_obj(binding->topology);
        binding->ranks = ranks;
        if (hwloc_distrib(binding->topology, &machine, 1, binding->shares, (unsigned)ranks, INT_MAX,
                          0) == 0)
            return binding;
    }
    cli_error("warning: ranks are not bound, as hwloc cannot read this host's CPUs: %s",
              strerror(errno));
    binding_destroy(binding);
    return NULL;
}

void binding_apply(const binding_t *binding, int rank)
{
    if (hwloc_set_cpubind(binding->topology, binding->shares[rank], HWLOC_CPUBIND_THREAD) != 0)
        cli_error("warning: cannot bind rank %d: %s; --no-bind skips this", rank, strerror(errno));
}

void binding_destroy(binding_t *binding)
{
    if (!binding)
        return;
    for (int rank = 0; rank < binding->ranks; rank++)
        hwloc_bitmap_free(binding->shares[rank]);
    if (binding->topology)
        hwloc_topology_destroy(binding->topology);
    free(binding);
}
