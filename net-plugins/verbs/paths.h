/* Which NICs of two ranks talk to each other. Both work it out alike, from the two handles. */
#ifndef WEFT_VERBS_PATHS_H
#define WEFT_VERBS_PATHS_H

#include "protocol.h"

typedef struct path {
    int leader_card, follower_card;
    bool crosses;   /* from one rail to another */
    bool preferred; /* the others carry data only when these are lost */
} path_t;

/* Returns how many there are. If the ranks share a rail, at least one stays on it, so that a fabric
 * with no way between rails works whatever the settings. */
int paths_choose(const handle_t *leader, const handle_t *follower, bool same_host,
                 path_t paths[MAX_PATHS]);

#endif
