/* Which of a RoCE port's addresses to use. */
#ifndef WEFT_VERBS_GID_H
#define WEFT_VERBS_GID_H

#include <ifaddrs.h>
#include <infiniband/verbs.h>

/* Higher is better; 0 is unusable. Only RoCE v2 with an address beyond the link can be routed.
 * In a container the table also has the addresses of others, so those in `ours` come first. */
int gid_merit(const struct ibv_gid_entry *entry, const struct ifaddrs *ours);

#endif
