/* Reading the caller's config and the core's settings, and finding who this process is. */
#ifndef WEFT_CORE_JOB_CONFIG_H
#define WEFT_CORE_JOB_CONFIG_H

#include "job/job.h"

/* Fills the job's `view`, root, store and `setting`. Once the config itself has been read, every
 * `setting` is there even if one is bad. */
weft_status_t config_read(job_t *job, const weft_config_t *config);

#endif
