/* Both ends of an endpoint in one process, on real verbs, under a stand-in for the core. */
#ifndef WEFT_TESTS_VERBS_RIG_H
#define WEFT_TESTS_VERBS_RIG_H

#include "fabric.h"
#include "verbs.h"

#define RIG_MESSAGES 64

typedef struct side {
    weft_net_link_t link; /* first, as is `op` below, so that callbacks can cast */
    void *net;
    endpoint_t *endpoint;
    uint8_t handle[WEFT_NET_MAX_HANDLE];
    size_t handle_bytes;
    uint64_t sent, arrived, received, sends_ended; /* messages */
    char broken[512];
} side_t;

typedef struct message {
    weft_net_op_t op;
    side_t *side;
    uint64_t seed;
    bool incoming;
} message_t;

typedef struct rig {
    side_t sides[2];
    const weft_net_vtable_t *vtable;
    weft_value_t settings[VERBS_SETTING_COUNT]; /* change them before rig_open */
    weft_value_t dmabuf;
    weft_allocation_t allocation; /* the one that the core knows, if it has an id */
    char error[512];
    int warnings;
} rig_t;

extern rig_t rig;

/* Gives the settings their defaults, and both sides these NICs. */
void rig_begin(const char *nics);
/* Opens an endpoint on each side, after closing any that is there. */
void rig_open(void);
/* Opens and connects. */
void rig_connect(void);
void rig_end(void);
void rig_step(void);
/* The other side checks the bytes, and that nothing changes them after the receive has ended. With
 * NULL the rig supplies a buffer, and spoils it when the send ends. */
void rig_send(side_t *side, void *buffer, size_t bytes);
/* Steps until all that was sent has arrived. No side may break. */
void rig_settle(void);

#endif
