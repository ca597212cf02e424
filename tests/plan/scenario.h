/* One call on all ranks, run on the symbolic machine and compared with what weft.h promises. */
#ifndef WEFT_TEST_SCENARIO_H
#define WEFT_TEST_SCENARIO_H

#include "layouts.h"

typedef struct scenario {
    test_algorithm_t algorithm;
    const test_group_t *group;
    weft_collective_t collective;
    weft_type_t type;
    size_t count; /* in a v-form, the longest block */
    size_t chunk_bytes;
    uint64_t seed; /* picks the root, the uneven counts, and who works in place */
    /* In gatherv, scatterv and alltoallv: one block is `sent` long, and `expected` to be. */
    bool disagree;
    size_t sent, expected;
} scenario_t;

typedef struct outcome {
    const char *fault; /* NULL if all is well */
    int most_peers;
} outcome_t;

outcome_t scenario_run(const scenario_t *scenario);

#endif
