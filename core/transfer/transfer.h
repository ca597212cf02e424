/* Moving messages: an endpoint for each peer, and matching what comes through it. */
#ifndef WEFT_CORE_TRANSFER_H
#define WEFT_CORE_TRANSFER_H

#include "comm/notice.h"
#include "comm/peer.h"

/* The header of a message whose payload is in device memory, and follows once it is asked for. */
typedef struct offer {
    header_t header;
    uint64_t length, ticket;
} offer_t;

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

/* ---- The handlers of notices, each in the file that sends it ---- */

void on_offer(arrival_t *arrival);
void on_connected(arrival_t *arrival);
void on_pause(arrival_t *arrival);

#endif
