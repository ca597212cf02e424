/* Runs one call at a time on the board, as a tiny call or in rounds. */
#ifndef WEFT_COLL_SHM_CALLS_H
#define WEFT_COLL_SHM_CALLS_H

#include "rounds.h"
#include "tiny.h"

typedef struct calls {
    rounds_t rounds; /* has the board */
    tiny_t tiny;
    bool is_tiny; /* of the running call */
} calls_t;

/* After board_open. rounds_free undoes it. */
weft_status_t calls_init(calls_t *calls);
/* The slots of these names, on a calls_t. */
weft_status_t calls_start(void *coll, const weft_coll_call_t *call,
                          const weft_coll_choice_t *choice);
weft_status_t calls_progress(void *coll, bool *moved);
weft_status_t calls_arm(void *coll);

#endif
