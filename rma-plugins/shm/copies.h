/* A link's copies between windows in device memory, and the signals that wait behind them. */
#ifndef WEFT_RMA_SHM_COPIES_H
#define WEFT_RMA_SHM_COPIES_H

#include <weft/plugin/device.h>
#include <weft/plugin/rma.h>

typedef struct copies {
    const weft_host_t *host;
    const weft_job_t *job;
    const weft_device_t *device;
    void *queue;
    uint32_t entered, taken;
    weft_rma_op_t *ops[WEFT_RMA_DEPTH];
} copies_t;

weft_status_t copies_open(const weft_host_t *host, const weft_job_t *job,
                          const weft_device_t *device, copies_t **opened);
/* NULL is ignored. */
void copies_close(copies_t *copies);
/* A put or get, whose other end is mapped at `remote`. */
weft_status_t copies_start(copies_t *copies, weft_rma_op_t *op, void *remote);
/* False if there is nothing to wait behind. `copies` may be NULL. */
bool copies_put_behind(copies_t *copies, weft_rma_op_t *op);
/* The oldest operation if its turn has come, or NULL. */
weft_status_t copies_take(copies_t *copies, weft_rma_op_t **op);
void copies_drain(const copies_t *copies);

#endif
