/* The state behind job_log. */
#ifndef WEFT_CORE_JOB_LOG_H
#define WEFT_CORE_JOB_LOG_H

#include "job/job.h"

/* Different ones, per job; one more says that the rest are left out. */
#define LOG_MAX_WARNINGS 256

/* NULL without memory. The caller frees it with free(). */
struct log *log_create(weft_log_level_t level);

#endif
