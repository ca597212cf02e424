/* Takes a communicator apart, once its work is over. */
#include "comm/members.h"
#include "comm/upcalls.h"
#include "failure/failure.h"
#include "lifecycle.h"
#include "memory/shared.h"
#include "rma/hooks.h"
#include "transfer/transfer.h"

#include <stdlib.h>

static void peers_free(weft_comm_t *comm)
{
    LIST_EACH (node, &comm->known_peers) {
        peer_t *peer = LIST_OWNER(node, peer_t, in_comm);
        link_free(peer->rma_link);
        free(peer);
    }
    free(comm->peers);
}

void comm_free(weft_comm_t *comm)
{
    comm->context->comm_count--;
    peers_free(comm);
    shrink_free(comm);
    one_sided_free(comm->one_sided);
    free(comm->chooser);
    free(comm->spare_arrays);
    members_free(&comm->group);
    free(comm);
}

void comm_close(weft_comm_t *comm)
{
    context_t *context = comm->context;
    comm->closing = true;
    verdict_carry_out(comm);
    departure_announce(comm);
    peers_disconnect(comm);
    inquiry_drop(comm);
    for (int i = 0; i < comm->coll_count; i++)
        if (comm->colls[i].state)
            comm->colls[i].plugin->coll.destroy(comm->colls[i].state);
    comm->coll_count = 0;
    node_segments_free(comm);
    list_remove(&comm->in_context);
    context->tombstones[context->tombstone_count++ % CONTEXT_TOMBSTONES] =
        (tombstone_t){comm->id, comm->completed};
    context_flush_trace(context);
    if (--comm->references == 0)
        comm_free(comm);
}
