/* One allocation, which `job_rank` points to, holds that table, `host_of`, and the members in the
 * order of their job ranks. */
#include "members.h"

#include <stdlib.h>

static int *sorted_members(const weft_group_t *group)
{
    return (int *)group->host_of + group->ranks;
}

static int by_job_rank(const void *left, const void *right, void *table)
{
    const int *job_rank = table;
    return job_rank[*(const int *)left] - job_rank[*(const int *)right];
}

bool members_fill(weft_group_t *group, const int *job_ranks, const int *job_host_of, int job_hosts)
{
    int *job_rank = malloc(3 * (size_t)group->ranks * sizeof(int));
    int *numbers = calloc((size_t)job_hosts, sizeof(int));
    if (!job_rank || !numbers) {
        free(job_rank);
        free(numbers);
        return false;
    }
    int *host_of = job_rank + group->ranks;
    group->job_rank = job_rank;
    group->host_of = host_of;
    group->hosts = 0;
    for (int rank = 0; rank < group->ranks; rank++) {
        job_rank[rank] = job_ranks ? job_ranks[rank] : rank;
        int *number = &numbers[job_host_of[job_rank[rank]]];
        if (!*number)
            *number = ++group->hosts;
        host_of[rank] = *number - 1;
        sorted_members(group)[rank] = rank;
    }
    free(numbers);
    if (job_ranks)
        qsort_r(sorted_members(group), (size_t)group->ranks, sizeof(int), by_job_rank, job_rank);
    return true;
}

void members_free(weft_group_t *group)
{
    free((void *)group->job_rank);
}

int members_find(const weft_group_t *group, int job_rank)
{
    const int *sorted = sorted_members(group);
    for (int low = 0, high = group->ranks; low < high;) {
        int middle = low + (high - low) / 2, found = group->job_rank[sorted[middle]];
        if (found == job_rank)
            return sorted[middle];
        if (found < job_rank)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}
