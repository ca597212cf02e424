/* Groups on made-up hosts, and the algorithms of p2p and hier as one list. */
#ifndef WEFT_TEST_LAYOUTS_H
#define WEFT_TEST_LAYOUTS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "recipe.h"

#define MOST_RANKS 1100

typedef enum placement {
    IN_BLOCKS,
    INTERLEAVED,
    AT_RANDOM,
    LOPSIDED, /* one rank on each host but the last */
    PLACEMENTS
} placement_t;

typedef struct test_group {
    weft_group_t group;
    int host_of[MOST_RANKS];
} test_group_t;

typedef struct test_algorithm {
    const char *plugin, *name;
    const plan_recipe_t *const *recipes;
    bool needs_hosts;
} test_algorithm_t;

/* A value that depends on every bit of `x`. */
uint64_t scramble(uint64_t x);
/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t bytes);

/* `hosts` is at most `ranks`. */
void group_place(test_group_t *group, int ranks, int hosts, placement_t placement);
/* Returns false past the last. */
bool algorithm_at(int index, test_algorithm_t *algorithm);
/* To be freed. */
void *algorithm_layout(const test_algorithm_t *algorithm, const weft_group_t *group);
/* With the root, operator and count that the core would give. */
weft_coll_shape_t shape_of(weft_collective_t collective, weft_type_t type, size_t count, int root);

#endif
