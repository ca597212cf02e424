/* Both ends of an endpoint in one process, on real verbs, under a stand-in for the core. */
#ifndef WEFT_TESTS_VERBS_RIG_H
#define WEFT_TESTS_VERBS_RIG_H

#include "fabric.h"
#include "gpu_nic.h"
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
    bool on_gpu; /* the buffers that the rig supplies, where the core could hand over such */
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
    weft_device_t gpu;
    weft_allocation_t allocation; /* all of that GPU's memory, which faults when it is touched */
    weft_registration_t way;      /* the only one by which it may be registered */
    int gpu_copies;
    bool gpu_is_broken;
    char error[512];
    int warnings;
} rig_t;

extern rig_t rig;
static side_t *const near = &rig.sides[0], *const far = &rig.sides[1];

/* Gives the settings their defaults, and both sides these NICs. */
void rig_begin(const char *nics);
/* Sets WEFT_IB_GDR_LEVEL, which starts as sys. */
void rig_set_gdr_level(const char *choice);
/* Opens an endpoint on each side, after closing any that is there. */
void rig_open(void);
/* Opens and connects. */
void rig_connect(void);
void rig_end(void);
void rig_step(void);
/* The other side checks the bytes, and that nothing changes them after the receive has ended. The
 * rig supplies the buffers, and spoils the sender's when the send ends. */
void rig_send(side_t *side, size_t bytes);
/* Steps until all that was sent has arrived. No side may break. */
void rig_settle(void);

/* Steps until the side has broken, with these words. */
void rig_await_breakage(const side_t *side, const char *words);
/* Stops lanes at random moments, from either side or both, while messages of every kind are on
 * their way in both directions. */
void rig_lose_lanes(uint64_t seed, bool with_gpus);

/* ---- The cases of engine_gpu.c ---- */

void gpu_is_registered_once(void);
void gpu_meets_any_memory(void);
void fetch_waits_for_each_flush(void);
void driver_flushes_if_the_nic_cannot(void);
void flush_outlives_its_endpoint_and_memory(void);
void lose_lanes_between_gpus(void);
void far_nic_leaves_the_gpu_alone(void);
void gdr_level_follows_the_pci_tree(void);

#endif
