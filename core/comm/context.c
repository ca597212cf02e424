#include "context.h"

#include "base/error.h"
#include "device/hooks.h"
#include "memory/shared.h"
#include "request.h"
#include "rma/hooks.h"
#include "streaming.h"

#include <stdlib.h>
#include <unistd.h>

static context_t *context_allocate(void)
{
    context_t *context = calloc(1, sizeof(*context));
    if (!context)
        return NULL;
    context->doorbell = -1;
    devices_init(context);
    pthread_mutex_init(&context->lock, NULL);
    pthread_cond_init(&context->changed, NULL);
    pthread_cond_init(&context->thread_wanted, NULL);
    list_t *lists[] = {&context->in_process, &context->comms,          &context->busy,
                       &context->connecting, &context->parked,         &context->segments,
                       &context->arenas,     &context->spare_requests, &context->rmas};
    for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++)
        list_init(lists[i]);
    for (int i = 0; i < CONTEXT_MAPPING_BUCKETS; i++)
        list_init(&context->mappings[i]);
    for (int i = 0; i < CONTEXT_POOL_CLASSES; i++)
        list_init(&context->spare_messages[i]);
    return context;
}

static weft_status_t context_open(context_t *context, const weft_config_t *config)
{
    job_t *job = &context->job;
    weft_status_t status = job_open(job, config);
    if (status == WEFT_OK)
        status = trace_open(job, &context->trace);
    if (status == WEFT_OK)
        status = control_join(job, &context->control);
    if (status != WEFT_OK)
        return status;
    context->roster = control_roster(context->control);
    context->default_timeout = job->setting[SETTING_TIMEOUT]->seconds;
    context->shortest_streamed = shortest_streamed_result();
    status = doorbell_open(context);
    if (status != WEFT_OK)
        return status;
    process_enrol(context);
    return background_start(context);
}

static void context_destroy(context_t *context)
{
    process_withdraw(context);
    if (context->control) {
        background_stop(context);
        control_close(context->control);
    }
    trace_close(context->trace);
    rma_plugins_close(context);
    devices_close(context);
    job_close(&context->job);
    notices_free(context);
    arenas_free(context);
    segments_free(context);
    request_free_spares(context);
    early_free_spares(context);
    if (context->doorbell >= 0)
        close(context->doorbell);
    pthread_cond_destroy(&context->thread_wanted);
    pthread_cond_destroy(&context->changed);
    pthread_mutex_destroy(&context->lock);
    free(context);
}

weft_status_t context_create(const weft_config_t *config, context_t **created)
{
    context_t *context = context_allocate();
    if (!context)
        return error_set(WEFT_ERR_NO_MEMORY, "init ran out of memory");
    weft_status_t status = context_open(context, config);
    if (status == WEFT_OK)
        *created = context;
    else
        context_destroy(context);
    return status;
}

PER_CALL void context_leave(context_t *context)
{
    bool last = context->comm_count == 0;
    context_unlock(context);
    if (UNLIKELY(last))
        context_destroy(context);
}

const char *context_host_name(const context_t *context, int job_rank)
{
    return context->roster->host_names[context->roster->host_of[job_rank]];
}

bool context_shares_host(const context_t *context, int job_rank)
{
    const weft_job_t *job = &context->job.view;
    const int *host_of = context->roster->host_of;
    return job_rank >= 0 && job_rank < job->ranks && host_of[job_rank] == host_of[job->rank];
}

void context_flush_trace(context_t *context)
{
    if (context->trace)
        trace_flush(context->trace, context_host_name(context, context->job.view.rank));
}
