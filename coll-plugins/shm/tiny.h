/* Calls in which all that a rank sends fits in its cell: one round, and no other memory. */
#ifndef WEFT_COLL_SHM_TINY_H
#define WEFT_COLL_SHM_TINY_H

#include "board.h"
#include "flows.h"
#include "reduce.h"

typedef struct tiny {
    board_t *board;
    reduce_input_t *inputs; /* room for one from each rank */

    /* The running call. */
    const weft_coll_call_t *call;
    size_t bytes; /* of a block */
    bool posted;
} tiny_t;

/* False if the call is not of this kind, which all ranks then find. */
bool tiny_start(tiny_t *tiny, const weft_coll_call_t *call);
/* Returns as the `progress` slot does. */
weft_status_t tiny_advance(tiny_t *tiny);

#endif
