/* One-sided operations on the lanes of a context's endpoints. A link sends by one lane, whose order
 * puts each signal behind its data. */
#ifndef WEFT_VERBS_RMA_H
#define WEFT_VERBS_RMA_H

#include "verbs.h"

/* A window's `state`. */
typedef struct exposure {
    region_t region;
    /* Most NICs' atomics are atomic only against their own. So one NIC, once chosen, makes all that
     * a window gets. */
    nic_t *atomic_nic;
} exposure_t;

/* ---- exposure.c ---- */

/* NULL if the window cannot be registered on the NIC, with a warning unless its GPU is too far. */
const struct ibv_mr *exposure_on(nic_t *nic, weft_rma_window_t *window);
/* Whether peers may make atomics through the NIC, on which the window is registered. */
bool exposure_admits_atomics(nic_t *nic, const weft_rma_window_t *window);
void exposure_close(void *net, weft_rma_window_t *window);

/* ---- loopback.c ---- */

weft_status_t loopback_atomic(void *net, weft_rma_window_t *window, weft_rma_op_t *op);

/* ---- rma.c ---- */

/* Sets the opcode, the remote side and the operands. */
void rma_describe(struct ibv_send_wr *request, const weft_rma_op_t *op, uint64_t base,
                  uint32_t key);

#endif
