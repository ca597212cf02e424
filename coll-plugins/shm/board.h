/* The segment that the ranks of a communicator share, and the protocol on it.
 *
 * Ranks go through the same numbered rounds. In each, every rank posts one cell on its own desk,
 * and may fill a slot of its own ring to go with it. It then reads the cells that it needs. Posting
 * a round also says "I have finished reading all earlier rounds", so there are no acknowledgements:
 * a rank that needs nobody's cell runs ahead until its cells or its ring are used up. */
#ifndef WEFT_COLL_SHM_BOARD_H
#define WEFT_COLL_SHM_BOARD_H

#include "copy.h"

#include <stdatomic.h>
#include <weft/plugin/coll.h>

#define BOARD_MAX_RANKS 1024
#define BOARD_CELLS 64
#define CELLS_PREFETCHED 8
#define CACHE_LINE 64
#define CELL_PAYLOAD (CACHE_LINE - sizeof(uint64_t))

/* A cell's payload when the data does not fit there. */
typedef struct note {
    weft_shared_ref_t buffer; /* if `lent` */
    uint64_t longest;         /* bytes in the sender's longest block */
    uint32_t slot;            /* offset in the sender's ring */
    uint8_t lent;             /* read the data from the sender's own buffer */
    uint8_t never_stages;     /* and so throughout this call */
} note_t;

typedef struct cell {
    /* The call's signature, with the lap of the cells in its low bits. Written last. */
    _Alignas(CACHE_LINE) _Atomic uint64_t stamp;
    union {
        char payload[CELL_PAYLOAD];
        note_t note;
    };
} cell_t;

/* Processors fetch cache lines in pairs, hence the alignment. */
typedef struct desk {
    /* A bit for each rank that may be asleep until this one posts. */
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t sleepers[BOARD_MAX_RANKS / 64];
    /* The rank has taken back the buffers that it lent. */
    _Alignas(2 * CACHE_LINE) _Atomic uint32_t cancelled;
    _Alignas(2 * CACHE_LINE) cell_t cells[BOARD_CELLS];
} desk_t;

/* One rank's view. Peers can write the segment, so nothing is trusted that is read from there. */
typedef struct board {
    const weft_host_t *host;
    const weft_job_t *job;
    const weft_group_t *group;
    int rank, ranks;
    desk_t *desks;
    char *rings;
    size_t ring_bytes; /* a power of two */
    size_t slots_per_lap, longest_in_lap;

    uint64_t round;   /* the latest that this rank has posted */
    uint64_t settled; /* every rank is known to have posted this one */
    uint64_t head;    /* where the next slot may start, counting all laps of the ring */
    int settling;     /* ranks below it have posted `settling_round` */
    uint64_t settling_round;
    int awaited; /* who had not posted `awaited_round` at the last look */
    uint64_t awaited_round;
    bool owes_wake; /* has posted since it last looked for sleepers */
    bool halted;    /* the call cannot end well, and the core will say why */
    struct {
        uint64_t stamp, slot_start;
    } posted[BOARD_CELLS];
} board_t;

#define LAP_MASK 3U

/* WEFT_PENDING: call again. */
weft_status_t board_open(board_t *board, const weft_host_t *host, const weft_job_t *job,
                         const weft_group_t *group);
/* Whether all ranks have posted `round`, which this one has. */
bool board_settle(board_t *board, uint64_t round);
/* Finds room in the ring for the next round, or returns NULL until there is. Three slots of `bytes`
 * must fit in the ring. */
char *board_reserve(board_t *board, size_t bytes, uint32_t *slot);
/* For board_look, once the stamp has turned out to be another. */
bool board_look_closer(board_t *board, int peer, uint64_t round, uint64_t stamp);
/* Must follow any posts before control goes back to the core. */
void board_wake_sleepers(board_t *board);
/* Asks the awaited rank for a wake-up. False: it has posted by now, so do not sleep. */
bool board_arm(board_t *board);
void board_cancel(board_t *board);
/* Whether what has been read so far from buffers that `peer` lent was still the call's data. */
bool board_loan_held(board_t *board, int peer);

static inline cell_t *board_cell(const board_t *board, int rank, uint64_t round)
{
    return &board->desks[rank].cells[round % BOARD_CELLS];
}

/* The cell to fill for the next round, or NULL until its last use has been read. */
static inline cell_t *board_next_cell(board_t *board)
{
    uint64_t round = board->round + 1;
    /* Waiting for half of the cells at once spares a look at every peer in every round. */
    if (round - board->settled >= BOARD_CELLS && !board_settle(board, round - BOARD_CELLS / 2))
        return NULL;
    board->posted[round % BOARD_CELLS].slot_start = board->head;
    return board_cell(board, board->rank, round);
}

static inline void board_post(board_t *board, cell_t *cell, uint64_t signature)
{
    uint64_t round = ++board->round;
    /* The rotation keeps the low bits, in which signatures of like calls are likeliest to differ.
     */
    uint64_t stamp = (signature << 2 ^ signature >> 62 << 32) | (round / BOARD_CELLS & LAP_MASK);
    board->posted[round % BOARD_CELLS].stamp = stamp;
    atomic_store_explicit(&cell->stamp, stamp, memory_order_release);
    prefetch_for_writing(board_cell(board, board->rank, round + CELLS_PREFETCHED));
    board->owes_wake = true;
}

/* Whether `peer` has posted `round`, which this rank has, as part of the same call. */
static inline bool board_look(board_t *board, int peer, uint64_t round)
{
    uint64_t stamp =
        atomic_load_explicit(&board_cell(board, peer, round)->stamp, memory_order_acquire);
    return stamp == board->posted[round % BOARD_CELLS].stamp ||
           board_look_closer(board, peer, round, stamp);
}

#endif
