#include "job/registration.h"

#include "base/error.h"

#include <unistd.h>

/* Peer-memory cannot pin a virtual mapping, so no setting takes DMA-BUF away from one. */
static bool allows_dmabuf(const job_t *job, const weft_allocation_t *allocation)
{
    return allocation->device && allocation->device->exports_dmabuf && !allocation->is_unpinnable &&
           (allocation->is_virtual || job->setting[SETTING_DMABUF]->number);
}

static bool allows_address(const weft_allocation_t *allocation)
{
    return !allocation->device || (allocation->device->has_peer_memory &&
                                   !allocation->is_unpinnable && !allocation->is_virtual);
}

static bool try_dmabuf(const weft_job_t *job, const weft_allocation_t *allocation,
                       weft_registrar_t *registrar, void *context)
{
    int fd;
    uint64_t offset;
    if (allocation->device->calls->dmabuf_export(allocation, &fd, &offset) != WEFT_OK) {
        job_log(job, WEFT_LOG_INFO, "GPU memory has no DMA-BUF: %s", error_text());
        return false;
    }
    bool registered = registrar(context, WEFT_REGISTRATION_DMABUF, fd, offset);
    close(fd);
    return registered;
}

static const char *why_not(const job_t *job, const weft_allocation_t *allocation)
{
    const weft_device_t *device = allocation->device;
    if (allocation->is_unpinnable)
        return "no NIC can reach managed or pooled memory; allocate with weft_mem_alloc, "
               "cudaMalloc "
               "or hipMalloc";
    if (allows_address(allocation))
        return "the NIC refused it; see dmesg, and the size of the GPU's BAR";
    if (allocation->is_virtual)
        return device->exports_dmabuf
                   ? "a virtual mapping needs DMA-BUF, which the GPU or the NIC refused; that "
                     "takes "
                     "Linux 5.12 and rdma-core 34"
                   : "a virtual mapping needs DMA-BUF, which the GPU's driver does not offer";
    if (device->exports_dmabuf && !allows_dmabuf(job, allocation))
        return "DMA-BUF is turned off (WEFT_DMABUF or NCCL_DMABUF_ENABLE), and no peer-memory "
               "module "
               "is loaded";
    return "the GPU or the NIC lacks DMA-BUF, and no peer-memory module, such as nvidia-peermem, "
           "is "
           "loaded";
}

weft_registration_t registration_make(const weft_job_t *view, const weft_allocation_t *allocation,
                                      weft_registrar_t *registrar, void *context)
{
    const job_t *job = (const job_t *)view;
    if (allows_dmabuf(job, allocation) && try_dmabuf(view, allocation, registrar, context))
        return WEFT_REGISTRATION_DMABUF;
    if (allows_address(allocation) && registrar(context, WEFT_REGISTRATION_ADDRESS, -1, 0))
        return WEFT_REGISTRATION_ADDRESS;
    if (allocation->device)
        job_log(view, WEFT_LOG_WARN,
                "some GPU memory reaches the NIC through host memory, which is slower: %s",
                why_not(job, allocation));
    return WEFT_REGISTRATION_NONE;
}

const char *registration_forecast(const job_t *job, const weft_allocation_t *allocation,
                                  const weft_net_nic_t *nic)
{
    if (nic->takes_device && nic->takes_dmabuf && allows_dmabuf(job, allocation))
        return "dma-buf";
    return nic->takes_device && allows_address(allocation) ? "peer-memory" : "staging";
}
