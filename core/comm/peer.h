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

/* A message that came before its receive. */
typedef struct early {
    list_t in_peer, in_comm;
    peer_t *peer;
    header_t header;
    uint64_t length, ticket;
    bool announced;  /* the payload is still with the plugin, or with the sender */
    bool offered;    /* the latter, in device memory */
    size_t capacity; /* of this block */
    unsigned char payload[];
} early_t;

/* ---- peer.c ---- */

/* NULL if memory has run out, which fails the communicator. */
peer_t *peer_create(weft_comm_t *comm, int rank);

static inline peer_t *peer_get(weft_comm_t *comm, int rank)
{
    peer_t *peer = comm->peers[rank];
    return UNLIKELY(!peer) ? peer_create(comm, rank) : peer;
}

void peer_explain(peer_t *peer, const char *format, ...) WEFT_PRINTF(2);
/* Closes every endpoint, and forgets every message and transfer. */
void peers_disconnect(weft_comm_t *comm);
void peers_free(weft_comm_t *comm);

/* ---- endpoint.c ---- */

/* The plugin that reaches a rank, or would be tried first; "self" or "none". */
const char *endpoint_net_name(const weft_comm_t *comm, int rank);
/* The one that is tried first, or NULL. */
const plugin_t *endpoint_first_net(const weft_comm_t *comm, int rank);
/* Begins to connect, unless that has been done. */
void endpoint_request(peer_t *peer);
/* Sends this side's handle to the peer. */
void endpoint_offer(const weft_net_link_t *link, const void *handle, size_t handle_bytes);
/* Polls the endpoints that are connecting. */
bool endpoints_connect(context_t *context);
/* Recomputes `sendable`, and sends what is queued if it can. Not from inside a net plugin. */
void endpoint_update(peer_t *peer);
void endpoint_break(peer_t *peer, weft_status_t status, const char *why);
void endpoint_close(peer_t *peer);

/* ---- match.c ---- */

extern const weft_net_host_t match_net_host;

/* The caller has set `peer`, `request`, `message` and `header`. Either may end the transfer
 * before it returns. */
void transfer_send(transfer_t *transfer, const void *buffer, size_t bytes, weft_memory_t memory);
void transfer_receive(weft_comm_t *comm, transfer_t *transfer, void *buffer, size_t capacity,
                      weft_memory_t memory);

/* Their steps. These two fill in the operation: of a receive, and of a send. */
void transfer_prepare(transfer_t *transfer, const void *buffer, size_t bytes, weft_memory_t memory);
void transfer_address(transfer_t *transfer, const void *header, size_t header_bytes,
                      const void *buffer, size_t bytes, weft_memory_t memory);
/* Dispatches a send to another rank, or queues it. */
void transfer_route(transfer_t *transfer);
/* Hands a send whose turn has come to the plugin. */
void transfer_dispatch(transfer_t *transfer);
/* Has the plugin fetch what it announced. */
void transfer_redeem(transfer_t *transfer, uint64_t ticket);

/* ---- early.c ---- */

/* Keeps a message, with room for `payload_bytes`. NULL if memory has run out, which fails the
 * communicator. */
early_t *early_add(peer_t *peer, header_t header, uint64_t length, size_t payload_bytes);
void early_remove(early_t *early);
/* A receive waits for `peer`, or if that is NULL for any rank, so it must not be held back. */
void early_resume(weft_comm_t *comm, peer_t *peer);
void early_free_spares(context_t *context);

#endif
