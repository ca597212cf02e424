#include "job/job.h"

#include "base/error.h"
#include "job/algorithms.h"
#include "job/config.h"
#include "job/log.h"
#include "job/selection.h"
#include "job/settings.h"

#include <stdio.h>
#include <stdlib.h>

static weft_status_t no_memory(void)
{
    return error_set(WEFT_ERR_NO_MEMORY, "there is no memory for the job");
}

static weft_status_t prepare(job_t *job, const weft_config_t *config)
{
    job->settings = calloc(1, sizeof(*job->settings));
    job->catalog = calloc(1, sizeof(*job->catalog));
    if (!job->settings || !job->catalog)
        return no_memory();
    weft_status_t status = config_read(job, config);
    if (!job->setting[CORE_SETTING_COUNT - 1])
        return status;
    job->log = log_create((weft_log_level_t)job->setting[SETTING_LOG]->number);
    if (!job->log)
        return no_memory();

    /* Even after a bad setting, because a misspelt name may be what explains it. */
    weft_status_t searched = catalog_search(job);
    if (searched != WEFT_OK)
        return searched;
    if (status == WEFT_OK)
        status = selection_make(job);
    settings_warn_unknown(job, catalog_may_own);
    return status == WEFT_OK ? algorithms_check(job, WEFT_ERR_INVALID) : status;
}

weft_status_t job_open(job_t *job, const weft_config_t *config)
{
    /* A plugin that is left out is no failed call, and must not replace the last one's words. */
    char last_error[ERROR_BYTES + 1];
    snprintf(last_error, sizeof(last_error), "%s", weft_last_error());
    weft_status_t status = prepare(job, config);
    if (status == WEFT_OK) {
        error_set(status, "%s", last_error);
        error_clear();
    }
    return status;
}

void job_close(job_t *job)
{
    catalog_free(job->catalog); /* first: a plugin may log or read a setting as it closes */
    settings_free(job->settings);
    free(job->log);
    *job = (job_t){0};
}
