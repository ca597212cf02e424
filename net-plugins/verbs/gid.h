/* Which of a RoCE port's addresses to use. */
#ifndef WEFT_VERBS_GID_H
#define WEFT_VERBS_GID_H

#include <infiniband/verbs.h>

/* Higher is better; 0 is unusable. Only RoCE v2 with an address beyond the link can be routed. */
int gid_merit(const struct ibv_gid_entry *entry);

#endif
