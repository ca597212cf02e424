/* Makes Soft-RoCE a NIC with GPUDirect. A program that links this has its own ibv_reg_dmabuf_mr,
 * ibv_reg_mr_iova2, ibv_dereg_mr and ibv_open_device, which lead the real NIC to the pages behind a
 * fake GPU's memory, and watch its work requests. */
#ifndef WEFT_TESTS_VERBS_GPU_NIC_H
#define WEFT_TESTS_VERBS_GPU_NIC_H

#include <stdbool.h>
#include <stddef.h>

typedef struct gpu_nic {
    /* The peer-memory module: where the NIC may touch a range of a GPU, or NULL with errno. */
    void *(*pin)(const void *address, size_t bytes, bool *is_device);
    bool lacks_dmabuf;
    double flush_seconds; /* for which the completion of a loopback read is held back */
    bool peer_is_gpu;     /* so no signal may pass a put that has not been read back */

    int by_dmabuf, by_peer_memory, registered; /* of a GPU's memory: so far, and now */
    unsigned last_access;
    int flushes, flushes_ended; /* loopback reads of a GPU's memory */
    char flushed_by[256];       /* the names of their NICs */
    int puts, unflushed_puts, atomics;
} gpu_nic_t;

extern gpu_nic_t gpu_nic;

#endif
