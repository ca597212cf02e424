/* A group's tables by rank. */
#ifndef WEFT_CORE_MEMBERS_H
#define WEFT_CORE_MEMBERS_H

#include <weft/plugin/plugin.h>

/* Sets `job_rank`, `host_of` and `hosts` in a group that has its `ranks`. `job_ranks` is copied;
 * NULL means the whole job. The other two are the roster's. False if there is no memory. */
bool members_fill(weft_group_t *group, const int *job_ranks, const int *job_host_of, int job_hosts);
void members_free(weft_group_t *group);
/* The member with that job rank, or -1. */
int members_find(const weft_group_t *group, int job_rank);

#endif
