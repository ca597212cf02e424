/* One rank's work in a job that does not exist, done by the code that a real rank runs. Its
 * messages end at once and carry nothing. A failure ends the process. */
#ifndef WEFT_BENCH_REHEARSAL_H
#define WEFT_BENCH_REHEARSAL_H

#include "control/census.h"

#include <weft/plugin/coll.h>

#define REHEARSAL_PLUGINS 2
#define REHEARSAL_MOST_CHOICES 64

typedef struct traffic {
    size_t messages, bytes, peers; /* all that was sent; ranks that it went to or came from */
} traffic_t;

/* Starts zeroed, but for the group's `ranks` and ratings. The rank is 0, which heads every tree. */
typedef struct rehearsal {
    weft_group_t group; /* first, so that a message finds the rest */
    census_t roster;
    void *executors[REHEARSAL_PLUGINS]; /* of p2p and hier; NULL if it does not serve the group */
    traffic_t traffic;
    bool *is_peer;
} rehearsal_t;

/* Merges the other ranks' reports into the roster, and makes the communicator's tables and the
 * plugins' state. `host_of` is by rank, and numbers hosts in order of first appearance. */
void rehearse_setup(rehearsal_t *rehearsal, const int *host_of);
/* Gives the number of algorithms that can do the shape, each estimated but not priced. */
size_t rehearse_estimates(const rehearsal_t *rehearsal, const weft_coll_shape_t *shape,
                          weft_coll_choice_t choices[REHEARSAL_MOST_CHOICES]);
/* Builds the plan of each segment, and gives the number of their steps. */
size_t rehearse_plans(const rehearsal_t *rehearsal, const weft_coll_call_t *call,
                      const weft_coll_choice_t *choice);
/* Builds what is not cached, copies, folds, and posts messages. */
traffic_t rehearse_call(rehearsal_t *rehearsal, const weft_coll_call_t *call,
                        const weft_coll_choice_t *choice);
void rehearsal_free(rehearsal_t *rehearsal);

/* Zeroed, and never NULL. */
void *rehearsal_allocate(size_t count, size_t bytes);

#endif
