/* A one-sided operation as its caller asked for it. */
#ifndef WEFT_CORE_RMA_ORDER_H
#define WEFT_CORE_RMA_ORDER_H

#include <weft/plugin/rma.h>

typedef struct order {
    weft_rma_action_t action;
    int peer, signal, counter;
    weft_win_t *remote, *local;
    bool immediate; /* a put of `operand` */
    uint64_t remote_offset, local_offset, bytes;
    uint64_t operand, compare, signal_value;
    uint64_t serial;  /* counts the communicator's orders */
    uint64_t entered; /* bytes that are in the link's queue */
} order_t;

#endif
