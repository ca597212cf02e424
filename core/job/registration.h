/* The one rule for how a NIC gets at memory: DMA-BUF, else by address, else not at all. */
#ifndef WEFT_CORE_JOB_REGISTRATION_H
#define WEFT_CORE_JOB_REGISTRATION_H

#include "job/job.h"

/* The `register_with` service. */
weft_registration_t registration_make(const weft_job_t *job, const weft_allocation_t *allocation,
                                      weft_registrar_t *registrar, void *context);
/* What that would give if every way that it tried worked: "dma-buf", "peer-memory" or "staging". */
const char *registration_forecast(const job_t *job, const weft_allocation_t *allocation,
                                  const weft_net_nic_t *nic);

#endif
