/* How far each NIC is from the cores on which this process runs, and from its GPU. */
#include "verbs.h"

#include <hwloc.h>
#include <hwloc/linux.h>
#include <unistd.h>

enum {
    ADJACENT,
    SAME_PACKAGE,
    REMOTE,
    CORE_DISTANCES
};

/* False for a device that is not on PCI, and so equally near to all cores. */
static bool read_cores_near(const nic_t *nic, hwloc_bitmap_t cores)
{
    char text[4096];
    return *rdma_device_read(nic->device.name, "device/local_cpulist", text, sizeof(text)) &&
           !hwloc_bitmap_list_sscanf(cores, text);
}

static uint8_t distance_between(hwloc_topology_t topology, hwloc_const_bitmap_t ours,
                                hwloc_const_bitmap_t near)
{
    if (hwloc_bitmap_intersects(near, ours))
        return ADJACENT;
    hwloc_obj_t package = NULL;
    while ((package = hwloc_get_next_obj_covering_cpuset_by_type(topology, ours, HWLOC_OBJ_PACKAGE,
                                                                 package)))
        if (hwloc_bitmap_intersects(near, package->complete_cpuset))
            return SAME_PACKAGE;
    return REMOTE;
}

static void measure(net_t *net, hwloc_bitmap_t ours, hwloc_bitmap_t near)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology))
        return;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING |
                                           HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    /* The main thread's binding: weft's own threads may date from before the program set it. */
    if (!hwloc_topology_load(topology) && !hwloc_linux_get_tid_cpubind(topology, getpid(), ours))
        for (nic_t *nic = net->nics; nic < net->nics + net->nic_count; nic++)
            if (read_cores_near(nic, near))
                nic->card.distance = distance_between(topology, ours, near);
    hwloc_topology_destroy(topology);
}

/* Loading the topology takes milliseconds, and tells nothing if all NICs are in one place. */
void locality_measure(net_t *net)
{
    hwloc_bitmap_t first = hwloc_bitmap_alloc(), other = hwloc_bitmap_alloc();
    bool apart = false;
    if (first && other) {
        read_cores_near(net->nics, first);
        for (const nic_t *nic = net->nics + 1; nic < net->nics + net->nic_count; nic++)
            apart |= read_cores_near(nic, other) && !hwloc_bitmap_isequal(first, other);
    }
    if (apart)
        measure(net, first, other);
    hwloc_bitmap_free(first);
    hwloc_bitmap_free(other);
}

/* The cores decide only between NICs that are equally near to the GPU. */
void locality_follow_gpu(net_t *net)
{
    const weft_device_t *gpu = net->host->device->home(net->job);
    if (!gpu || gpu == net->home)
        return;
    net->home = gpu;
    for (nic_t *nic = net->nics; nic < net->nics + net->nic_count; nic++)
        nic->card.distance =
            (uint8_t)(nic->card.distance % CORE_DISTANCES +
                      CORE_DISTANCES * rdma_device_distance(nic->device.name, gpu->pci_address));
}
