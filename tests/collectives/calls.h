/* The shapes of the collectives, and one way to call them all. */
#ifndef WEFT_TEST_CALLS_H
#define WEFT_TEST_CALLS_H

#include "trial.h"

typedef struct side_shape {
    bool per_rank; /* a block for each rank, instead of one */
    bool root_only;
} side_shape_t;

typedef struct collective_shape {
    const char *name;
    side_shape_t send, recv;
    bool reduces, varied;
} collective_shape_t;

extern const collective_shape_t collective_shapes[TEST_COLLECTIVES];

typedef struct call_side {
    void *buffer;
    size_t count; /* of a v-form's single block */
    size_t *counts, *offsets;
} call_side_t;

/* Passes on what that collective takes. A broadcast uses `recv`. */
weft_status_t call_collective(weft_comm_t *comm, const test_call_t *call, const call_side_t *send,
                              const call_side_t *recv, const weft_opts_t *opts);

#endif
