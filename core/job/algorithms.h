/* WEFT_ALGORITHM: a list of ALGORITHM, PLUGIN/ALGORITHM, or PLUGIN and a star. */
#ifndef WEFT_CORE_JOB_ALGORITHMS_H
#define WEFT_CORE_JOB_ALGORITHMS_H

#include "job/job.h"

/* Fails with `status` unless every item names an algorithm of the job's collective plugins. */
weft_status_t algorithms_check(const job_t *job, weft_status_t status);
/* Equal for lists that differ only in case and separators. */
uint64_t algorithms_digest(const job_t *job);

#endif
