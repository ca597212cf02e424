/* How far each NIC is from the cores on which this process runs. */
#include "verbs.h"

#include <hwloc.h>
#include <unistd.h>

enum {
    ADJACENT,
    SAME_PACKAGE,
    REMOTE
};

static uint8_t distance_to(hwloc_topology_t topology, hwloc_const_bitmap_t ours, const nic_t *nic)
{
    char text[4096];
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    uint8_t distance = ADJACENT; /* a device that is not on PCI is equally near to all */
    rdma_device_read(nic->device.name, "device/local_cpulist", text, sizeof(text));
    if (near && *text && !hwloc_bitmap_list_sscanf(near, text) &&
        !hwloc_bitmap_intersects(near, ours)) {
        distance = REMOTE;
        hwloc_obj_t package = NULL;
        while ((package = hwloc_get_next_obj_covering_cpuset_by_type(topology, ours,
                                                                     HWLOC_OBJ_PACKAGE, package)))
            if (hwloc_bitmap_intersects(near, package->complete_cpuset))
                distance = SAME_PACKAGE;
    }
    hwloc_bitmap_free(near);
    return distance;
}

void locality_measure(net_t *net)
{
    hwloc_topology_t topology;
    if (net->nic_count < 2 || hwloc_topology_init(&topology))
        return;
    hwloc_bitmap_t ours = hwloc_bitmap_alloc();
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING |
                                           HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    /* The main thread's binding: weft's own threads may date from before the program set it. */
    if (ours && !hwloc_topology_load(topology) &&
        !hwloc_get_proc_cpubind(topology, getpid(), ours, HWLOC_CPUBIND_THREAD))
        for (nic_t *nic = net->nics; nic < net->nics + net->nic_count; nic++)
            nic->card.distance = distance_to(topology, ours, nic);
    hwloc_bitmap_free(ours);
    hwloc_topology_destroy(topology);
}
