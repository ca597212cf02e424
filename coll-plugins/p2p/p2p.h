/* Algorithms that treat all ranks of a group alike. */
#ifndef WEFT_P2P_H
#define WEFT_P2P_H

#include "recipe.h"

#define P2P_NAMES "doubling", "ring", "halving", "pairwise", "bruck", "star", "tree"

extern const char *const p2p_names[];
extern const plan_algorithm_t p2p_algorithms[];

/* The `layout` of their problems, to be freed. NULL if there is no memory. */
void *p2p_layout_create(const weft_group_t *group);

#endif
