/* Algorithms that work within each host and across hosts in turn, so that data crosses the network
 * as few times, and in as few messages, as it can. The `layout` of their problems is a hosts_t.
 * None folds in rank order. */
#ifndef WEFT_HIER_H
#define WEFT_HIER_H

#include "hosts.h"
#include "recipe.h"

#define HIER_NAMES "leaders", "rails", "rails-halving"

extern const char *const hier_names[];
extern const plan_algorithm_t hier_algorithms[];

/* Makes an executor for them. WEFT_ERR_UNSUPPORTED, on all ranks alike, if the group has one host
 * or very unequal ones. */
weft_status_t hier_create(const weft_host_t *host, const weft_group_t *group, void **coll);

#endif
