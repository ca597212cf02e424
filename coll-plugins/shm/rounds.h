/* Runs a call's flows on the board: one round for each piece of each flow.
 *
 * A sender stages a piece in its ring, or lends its buffer if that came from weft_mem_alloc. It
 * decides alone. Receivers copy or fold straight from wherever the data is, and nobody writes to
 * another rank's memory. */
#ifndef WEFT_COLL_SHM_ROUNDS_H
#define WEFT_COLL_SHM_ROUNDS_H

#include "board.h"
#include "flows.h"
#include "reduce.h"
#include "streaming.h"

typedef enum step {
    STEP_POST,
    STEP_LISTEN,
    STEP_CLOSE, /* post one more round, which tells lenders that their buffers are free */
    STEP_RECLAIM
} step_t;

typedef struct rounds {
    board_t board;
    copier_t copier;
    bool crowded;
    size_t chunk_bytes;    /* the most that a rank stages in one round */
    size_t personal_piece; /* the same, shared out among the peers */
    size_t shortest_streamed;
    char *scratch;          /* `personal_piece` bytes */
    reduce_input_t *inputs; /* by rank: where the senders' pieces of this round are */
    bool *borrowed;         /* by rank: and whether that is in the sender's own buffer */

    /* The running call. */
    const weft_coll_call_t *call;
    flows_t flows;
    int turn; /* which flow */
    step_t step;
    size_t at, piece; /* this round moves that part of every block */
    int heard;        /* how many senders' pieces have been found */
    bool streams;     /* the result is written past the caches */
    bool closes;      /* some rank might lend */
    bool never_stages, nobody_stages;
    bool lends[MAX_FLOWS];
    weft_shared_ref_t loans[MAX_FLOWS];
    uint64_t lent_round; /* the last in which this rank lent, or 0 */
    bool busy;           /* progress gave way with work left */
} rounds_t;

/* After board_open. */
weft_status_t rounds_init(rounds_t *rounds);
void rounds_free(rounds_t *rounds);
void rounds_start(rounds_t *rounds, const weft_coll_call_t *call, const weft_coll_choice_t *choice);
/* Returns as the `progress` slot does. */
weft_status_t rounds_advance(rounds_t *rounds);

#endif
