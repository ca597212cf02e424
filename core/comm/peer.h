/* One member of a communicator as another sees it, and the messages between the two. */
#ifndef WEFT_CORE_PEER_H
#define WEFT_CORE_PEER_H

#include "comm.h"

#define REASON_BYTES 384
#define PARTING_CALLS 4

typedef struct peer {
    weft_net_link_t link; /* first, so that a service can cast what a plugin hands it */
    weft_comm_t *comm;
    int rank;
    list_t in_comm;

    int net; /* index in the job's net plugins; -1 before the first is tried */
    const plugin_t *plugin;
    void *endpoint;
    bool has_endpoint, connected, connected_there;
    bool sendable; /* sends go straight to the plugin, and `queued` is empty */
    void *handle;  /* the peer's, while this side connects */
    size_t handle_bytes;
    list_t in_connecting;

    list_t queued;
    size_t in_flight;
    list_t posted[LANE_COUNT], early[LANE_COUNT];
    size_t early_bytes;
    bool paused_there, paused_here; /* it holds its messages for us; we hold ours for it */

    bool watched, departed;
    weft_status_t trouble;     /* the endpoint is broken */
    char reason[REASON_BYTES]; /* for either: a clause that follows the rank's name */
    double idle;               /* seconds since then in which nothing came */
    uint64_t seen_activity;
    int last_call_count; /* from its goodbye, for a diagnosis that it cannot join */
    call_t last_calls[PARTING_CALLS];

    weft_peer_stats_t stats;
    struct link *rma_link; /* in the channel of an RMA context */
} peer_t;

/* A message's header: what it matches on, and what is only compared. */
typedef struct header {
    uint64_t match, signature;
} header_t;

#define MATCH_COLLECTIVE (UINT64_C(1) << 63)
#define MATCH_RELAY (UINT64_C(1) << 62)

static inline uint64_t match_collective(uint64_t sequence, uint16_t tag)
{
    return MATCH_COLLECTIVE | sequence << 16 | tag;
}

static inline uint64_t match_sequence(uint64_t match)
{
    return (match & ~MATCH_COLLECTIVE) >> 16;
}

static inline lane_t match_lane(uint64_t match)
{
    return match & MATCH_COLLECTIVE ? LANE_COLLECTIVE : (lane_t)(match / MATCH_RELAY);
}

/* A send or a receive: a user's, inside its request; a plugin's, inside its message; or a relay's.
 */
typedef struct transfer {
    weft_net_op_t op;             /* first, so that a service can cast what a plugin hands it */
    list_t in_queue;              /* while a send is queued or a receive is posted */
    peer_t *peer;                 /* NULL while a receive from any rank is posted */
    weft_request_t *request;      /* NULL in an RMA carrier's and a relay's */
    weft_coll_message_t *message; /* NULL but in a collective's */
    header_t header;
    uint64_t order;   /* of a posted receive */
    uint64_t arrived; /* the whole length of the message that a receive matched */
    bool unconsumed;  /* `consume` has yet to see the payload */
    bool ended;       /* of a relay's */
} transfer_t;

#endif
