/* What ib-cast adds to the verbs engine. hooks.h has the contracts. */
#ifndef WEFT_IB_CAST_CAST_H
#define WEFT_IB_CAST_CAST_H

#include "hooks.h"

void scheduler_observe(pace_t *pace, uint64_t bytes, double seconds);
double scheduler_weigh(const pace_t *pace);

void *udma_open(const weft_host_t *host, const weft_job_t *job, const rdma_device_t *device,
                struct ibv_pd *domain);
void udma_choose(void *state, const weft_net_link_t *link, int index);

#endif
