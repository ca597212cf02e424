/* Runs the plans of all ranks on symbols instead of numbers. Every send is a rendezvous, and
 * scratch space starts each segment as garbage. */
#ifndef WEFT_TEST_MACHINE_H
#define WEFT_TEST_MACHINE_H

#include "layouts.h"

#define SET_WORDS ((MOST_RANKS + 63) / 64) /* for a bit per rank */

typedef enum cell_kind {
    GARBAGE,
    INPUT,   /* an element as a rank gave it */
    PARTIAL, /* accumulated and not yet rounded */
    RESULT,  /* divided and rounded, so no operand any more */
    LENGTH   /* of an envelope, in `terms` */
} cell_kind_t;

/* One element's worth of memory. A wide partial result is its first cell, followed by garbage. */
typedef struct cell {
    uint64_t terms; /* the sum of a random number for each input that went in */
    uint32_t order; /* a hash of the tree of operations, the same if two operands swap */
    cell_kind_t kind;
} cell_t;

typedef struct memory {
    cell_t *cells;
    size_t count;
} memory_t;

/* The caller sets the first two members, and of `spaces` the two buffers. */
typedef struct machine_rank {
    plan_schedule_t schedule;
    memory_t spaces[PLAN_SPACES];
    /* After a run: */
    uint64_t heard[SET_WORDS]; /* the ranks that it cannot have finished without */
    uint64_t peers[SET_WORDS]; /* the ranks that it exchanged messages with */
} machine_rank_t;

/* Returns NULL, or what went wrong. Segments run last first, as they might on their lanes. */
const char *machine_run(machine_rank_t *ranks, int count);
extern const char machine_mismatch[];

cell_t cell_input(int rank, size_t index);
cell_t cell_combine(cell_t a, cell_t b);
int set_size(const uint64_t set[SET_WORDS]);

#endif
