/* GPUDirect RDMA: which NICs may use a GPU's memory. */
#include "verbs.h"

#include <stdio.h>

static pci_distance_t distance_to(const nic_t *nic, const weft_device_t *gpu)
{
    return rdma_device_distance(nic->device.name, gpu->pci_address);
}

/* Through a processor, traffic between two PCIe devices is often slower than staging, and on some
 * machines does not work. */
bool gpu_is_in_reach(const nic_t *nic, const weft_device_t *gpu)
{
    static const char *const levels[] = {[PCI_ONE_SWITCH] = "pix", "pxb", "phb", "sys"};
    const net_t *net = nic->net;
    const weft_value_t *level = net->settings[VERBS_GDR_LEVEL];
    pci_distance_t distance = distance_to(nic, gpu);
    if ((int)distance <= verbs_gdr_limit(level))
        return true;
    net->host->log(net->job, WEFT_LOG_INFO,
                   "%s is too far from GPU %d to use its memory; %s=%s would let it",
                   nic->card.name, gpu->index, level->origin, levels[distance]);
    return false;
}

bool gpu_copy(endpoint_t *endpoint, void *to, const void *from, size_t bytes)
{
    const net_t *net = endpoint->net;
    if (net->host->device->copy(net->job, to, from, bytes) == WEFT_OK)
        return true;
    endpoint_break(endpoint, "this rank's GPU has failed a copy; check for a kernel that has "
                             "faulted, and for a buffer that was freed while in use");
    return false;
}

/* All the NICs that share the payloads must take it, since the peer may have keys for any. */
bool gpu_takes(void *state, const weft_allocation_t *allocation)
{
    endpoint_t *endpoint = state;
    uint32_t nics = endpoint_nics_of(endpoint, endpoint_best(endpoint, UINT32_MAX));
    return nics && !endpoint->net->cannot_register && region_of(endpoint->net, allocation, nics);
}

/* Only a driver that knows DMA-BUFs gets as far as finding the descriptor bad. */
static bool takes_dmabuf(const nic_t *nic)
{
    struct ibv_pd *domain = ibv_alloc_pd(nic->context);
    if (!domain)
        return false;
    ibv_reg_dmabuf_mr(domain, 0, 0, 0, -1, 0);
    bool takes = errno != EOPNOTSUPP && errno != EPROTONOSUPPORT;
    ibv_dealloc_pd(domain);
    return takes;
}

void gpu_nearest_nic(void *state, const weft_device_t *gpu, weft_net_nic_t *report)
{
    net_t *net = state;
    if (net_open_nics(net) != WEFT_OK)
        return;
    const nic_t *nearest = net->nics;
    for (const nic_t *nic = nearest + 1; nic < net->nics + net->nic_count; nic++)
        if (distance_to(nic, gpu) < distance_to(nearest, gpu))
            nearest = nic;
    snprintf(report->name, sizeof(report->name), "%s", nearest->card.name);
    report->takes_device = !net->cannot_register && gpu_is_in_reach(nearest, gpu);
    report->takes_dmabuf = takes_dmabuf(nearest);
}
