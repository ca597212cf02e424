/* Runs plans for one communicator, and supplies the slots of a collective plugin but `create`.
 *
 * Segment s runs on lane s % PLAN_LANES. Each lane has a tag and scratch space of its own and never
 * waits for another, so a call cannot deadlock unless the plan of a single segment does. */
#ifndef WEFT_PLAN_EXECUTOR_H
#define WEFT_PLAN_EXECUTOR_H

#include "recipe.h"

#define PLAN_LANES 2

/* Takes over `layout`, one block from malloc, even if it fails. NULL stands for a failed malloc. */
weft_status_t executor_create(const weft_host_t *host, const weft_group_t *group,
                              const plan_algorithm_t *algorithms, void *layout, void **coll);
void executor_destroy(void *coll);
bool executor_estimate(void *coll, const weft_coll_shape_t *shape, weft_coll_choice_t *choice);
weft_status_t executor_start(void *coll, const weft_coll_call_t *call,
                             const weft_coll_choice_t *choice);
weft_status_t executor_progress(void *coll, bool *moved);
weft_status_t executor_arm(void *coll);

#define EXECUTOR_VTABLE(names, create_slot)                                                  \
    {                                                                                        \
        .size = sizeof(weft_coll_vtable_t), .algorithms = (names), .create = (create_slot),  \
        .destroy = executor_destroy, .estimate = executor_estimate, .start = executor_start, \
        .progress = executor_progress, .arm = executor_arm                                   \
    }

#endif
