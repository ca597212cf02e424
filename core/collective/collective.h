/* From a collective's arguments to the plugin that runs it. */
#ifndef WEFT_CORE_COLLECTIVE_H
#define WEFT_CORE_COLLECTIVE_H

#include "comm/request.h"

typedef enum layout {
    LAYOUT_UNUSED,
    LAYOUT_ONE,   /* `count` elements */
    LAYOUT_EVEN,  /* `count` elements for each rank */
    LAYOUT_UNEVEN /* `counts` and `offsets` */
} layout_t;

/* The input or the output of a call, on this rank. */
typedef struct side {
    layout_t layout;
    const void *buffer;
    size_t count;
    const size_t *counts, *offsets;
    size_t extent; /* found by the checks: bytes from `buffer` to the end of its last block */
} side_t;

/* A call as the user made it. */
typedef struct invocation {
    weft_collective_t collective;
    weft_type_t type;
    weft_op_t op;
    bool rooted;
    uint8_t on_behalf_of; /* if not 0, the call, such as a split, inside which it is made */
    int root;
    size_t count; /* as in weft_coll_shape_t; found by the checks where the counts give it */
    side_t send, recv;
    size_t element_bytes; /* found by the checks */
    bool in_place;        /* likewise */
} invocation_t;

/* ---- arguments.c ---- */

/* Copies the counts and offsets of uneven sides into `arrays`, which then has room for four
 * numbers a rank, and points the sides at the copies. */
weft_status_t arguments_check(const weft_group_t *group, invocation_t *call, size_t *arrays);

/* ---- collective.c ---- */

extern const weft_coll_host_t collective_host;

/* The whole of a public call. The lock is not held. */
weft_status_t collective_call(weft_comm_t *comm, invocation_t *call, const weft_opts_t *opts);
/* The same inside a call that has entered the communicator. */
weft_status_t collective_run(weft_comm_t *comm, invocation_t *call, const weft_opts_t *opts);
/* Runs the communicator's collectives as far as they go. Says whether anything moved. */
bool collectives_advance(weft_comm_t *comm);
/* Forgets the queue, whose requests the caller ends, and cancels the plugins. */
void collectives_cancel(weft_comm_t *comm);

/* ---- chooser.c ---- */

typedef struct selection {
    uint64_t key;
    size_t count;
    coll_t *coll;
    weft_coll_choice_t choice;
} selection_t;

/* For the usable plugins. NULL if memory has run out. Freed by free(). */
struct chooser *chooser_create(const weft_comm_t *comm);
/* NULL if no algorithm can do the shape. Valid until the next call. */
const selection_t *chooser_select(weft_comm_t *comm, const weft_coll_shape_t *shape);

/* All of a shape but its count, in one number that is never 0. */
static inline uint64_t shape_key(const weft_coll_shape_t *shape)
{
    return (uint64_t)(uint32_t)shape->root << 32 | (uint64_t)shape->device << 25 | 1U << 24 |
           shape->collective << 16 | shape->type << 8 | shape->op;
}

#endif
