/* Drives the ofi engine without the core, on TCP over loopback, with all ranks in one process. */
#ifndef WEFT_TEST_OFI_RIG_H
#define WEFT_TEST_OFI_RIG_H

#include "harness.h"
#include "ofi.h"

#define RIG_RANKS 3

/* One side of an endpoint. Every offer is left as a ticket. */
typedef struct side {
    weft_net_link_t link;
    endpoint_t *endpoint;
    handle_t handle;
    size_t messages;
    uint64_t ticket;
    char broken[CAUSE_BYTES];
} side_t;

/* The first leads. */
typedef struct pair {
    side_t first, second;
} pair_t;

typedef struct operation {
    weft_net_op_t op;
    bool done;
} operation_t;

typedef struct rig {
    const weft_net_vtable_t *plugin;
    void *nets[RIG_RANKS];
    weft_value_t peer_timeout;
    char error[1024];
} rig_t;

extern rig_t rig;

void rig_start(void);
void rig_stop(void);
/* One call of `progress` on every rank. Returns whether anything moved. */
bool rig_step(void);

/* Joins rank 0 and `peer`. */
void pair_open(pair_t *pair, int peer, uint32_t channel);
weft_status_t side_connect(side_t *side, const handle_t *peer);
void pair_connect(pair_t *pair, int peer, uint32_t channel);
void side_close(side_t *side);
void pair_close(pair_t *pair);

void side_send(side_t *side, operation_t *operation, void *buffer, size_t bytes);
/* Waits for a ticket, and redeems it. */
void side_fetch(side_t *side, operation_t *operation, void *buffer, size_t bytes);

#endif
