/* The shm plugin's two sides in one process, under a host that a test steps by hand. It makes the
 * interleavings and the damage that real processes give only by chance. Aborts if the plugin
 * breaks the contract of net.h. */
#ifndef WEFT_TESTS_SHM_RIG_H
#define WEFT_TESTS_SHM_RIG_H

#include "shm.h"

#define RIG_MAX_MESSAGES 256

typedef struct rig_op {
    weft_net_op_t op;
    uint64_t placed;
    bool done;
} rig_op_t;

typedef struct rig_rank {
    weft_job_t job;
    void *net;
    struct rig_rank *peer;
    weft_value_t single_copy;
    int wakes;
    bool unattended;          /* as its sends are */
    bool shares;              /* its send buffers count as weft_mem_alloc memory */
    weft_status_t map_status; /* what shared_map gives it */
} rig_rank_t;

typedef struct rig_arrival {
    uint64_t tag, length, ticket;
    bool announced;
    rig_op_t receive; /* its buffer is the rig's */
} rig_arrival_t;

typedef struct rig_end {
    weft_net_link_t link;
    endpoint_t *endpoint; /* NULL once closed */
    handle_t handle;
    bool posted; /* announcements find their receive */
    bool broken;
    int sent, arrived;
    rig_op_t sends[RIG_MAX_MESSAGES];
    rig_arrival_t arrivals[RIG_MAX_MESSAGES]; /* any more are dropped */
} rig_end_t;

/* Called after each `place`, if set. */
extern void (*rig_after_place)(void);

void rig_start(rig_rank_t ranks[2], bool single_copy);
void rig_stop(rig_rank_t ranks[2]);
/* Opens the two ends of an endpoint, of which the first leads. */
rig_end_t *rig_open(rig_rank_t ranks[2]);
void rig_connect(rig_end_t ends[2]);
void rig_close(rig_end_t *end);
/* Closes what is open. */
void rig_free(rig_end_t *ends);

/* The header starts with the number of the send, which with the position gives each byte. */
rig_op_t *rig_send(rig_end_t *end, uint64_t length, uint32_t header_bytes);
void rig_fetch(rig_end_t *end, rig_arrival_t *arrival, uint64_t length);
bool rig_is_intact(const rig_arrival_t *arrival);

#endif
