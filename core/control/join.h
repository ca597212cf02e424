/* Joining the job. Ranks meet at a store, where each finds its parent in a binomial tree. Terms and
 * whereabouts are merged up the tree's links, and the agreed terms and the roster come down. */
#ifndef WEFT_CONTROL_JOIN_H
#define WEFT_CONTROL_JOIN_H

#include "links.h"

typedef struct membership {
    census_t census; /* the one that `links` dials by */
    uint64_t job_id, store_requests;
    char preferred_address[INET_TEXT_BYTES];
} membership_t;

/* See control_join. Runs the hub, whose lock is held. */
weft_status_t join_job(links_t *links, const host_t *host, membership_t *membership);

#endif
