/* Messages along the binomial tree of start-up. A collective might choose a dead link instead. */
#include "links.h"

#include <stdlib.h>

#define MAX_BYTES ((uint64_t)4 << 30)

static int parent_of(int rank)
{
    return rank & (rank - 1);
}

/* The ranks under this one follow it. Its children are 1, 2, 4, ... above it. */
static int subtree_size(const weft_comm_t *world)
{
    int rank = weft_comm_rank(world), span = rank & -rank, rest = weft_comm_size(world) - rank;
    return rank == 0 || rest < span ? rest : span;
}

int tree_next_hop(const weft_comm_t *world, int destination)
{
    int rank = weft_comm_rank(world);
    if (destination < rank || destination >= rank + subtree_size(world))
        return parent_of(rank);
    while (parent_of(destination) != rank)
        destination = parent_of(destination);
    return destination;
}

static weft_status_t send_items(weft_comm_t *world, const array_t *array, int peer)
{
    const uint64_t shape[] = {array->count, array->item_bytes};
    weft_status_t status = weft_send(world, shape, sizeof(shape), peer, TAG_TREE, NULL);
    if (status != WEFT_OK || !array->count)
        return status;
    return weft_send(world, array->items, array->count * array->item_bytes, peer, TAG_TREE, NULL);
}

static weft_status_t receive_items(weft_comm_t *world, array_t *array, int peer)
{
    uint64_t shape[2] = {0};
    weft_status_t status = weft_recv(world, shape, sizeof(shape), peer, TAG_TREE, NULL, NULL);
    if (status != WEFT_OK || !shape[0])
        return status;
    if (shape[1] != array->item_bytes || shape[0] > MAX_BYTES / array->item_bytes) {
        cli_error("rank %d sent a malformed report; install one release of weft everywhere", peer);
        exit(EXIT_FAILURE);
    }
    return weft_recv(world, array_grow(array, shape[0]), shape[0] * shape[1], peer, TAG_TREE, NULL,
                     NULL);
}

weft_status_t tree_gather(weft_comm_t *world, array_t *array)
{
    int rank = weft_comm_rank(world);
    weft_status_t status = WEFT_OK;
    for (int step = 1; step < subtree_size(world) && status == WEFT_OK; step *= 2)
        status = receive_items(world, array, rank + step);
    if (status == WEFT_OK && rank != 0)
        status = send_items(world, array, parent_of(rank));
    if (status != WEFT_OK || rank != 0)
        array_clear(array);
    return status;
}

weft_status_t tree_broadcast(weft_comm_t *world, array_t *array)
{
    int rank = weft_comm_rank(world);
    weft_status_t status = rank == 0 ? WEFT_OK : receive_items(world, array, parent_of(rank));
    for (int step = 1; step < subtree_size(world) && status == WEFT_OK; step *= 2)
        status = send_items(world, array, rank + step);
    return status;
}
