#ifndef WEFT_RMA_MESSAGE_CARRIER_H
#define WEFT_RMA_MESSAGE_CARRIER_H

#include <weft/plugin/rma.h>

extern const weft_rma_vtable_t carrier_vtable;

#endif
