/* Drives two ranks of the ucx engine in one process and without the core, on loopback. */
#ifndef WEFT_TEST_UCX_RIG_H
#define WEFT_TEST_UCX_RIG_H

#include "harness.h"
#include "ucx.h"

#define RIG_MAX_MESSAGES 8

/* Turns both ranks until the condition holds. */
#define RIG_UNTIL(condition) \
    while (!(condition))     \
    rig_turn()

typedef struct rig_end {
    weft_net_link_t link;
    endpoint_t *endpoint;
    handle_t handle;
    /* Of the messages delivered or announced: the first word of the header, and the ticket. */
    uint64_t labels[RIG_MAX_MESSAGES], tickets[RIG_MAX_MESSAGES];
    size_t messages;
    char broken[CAUSE_BYTES];
} rig_end_t;

typedef struct rig_op {
    weft_net_op_t op;
    bool done;
} rig_op_t;

/* The first end is rank 0's, and leads. */
typedef rig_end_t rig_pair_t[2];

extern const weft_net_vtable_t *rig_plugin;
extern char rig_error[1024];

void rig_start(void);
/* All endpoints must be closed. */
void rig_stop(void);
void rig_turn(void);

void rig_open(rig_pair_t pair);
void rig_connect(rig_pair_t pair);
/* Skips an end that is closed already. */
void rig_close(rig_pair_t pair);
void rig_close_end(rig_end_t *end);

void rig_send(rig_end_t *end, rig_op_t *op, uint64_t label, void *buffer, uint64_t length);
void rig_fetch(rig_end_t *end, rig_op_t *op, uint64_t ticket, void *buffer, uint64_t length);
/* Sends any bytes as a frame. */
void rig_forge(rig_end_t *end, frame_type_t type, const void *frame, size_t bytes);

#endif
