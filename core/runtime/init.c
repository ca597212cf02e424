/* weft_comm_init, and the end of the job that it has opened. */
#include "base/error.h"
#include "comm/upcalls.h"
#include "device/hooks.h"
#include "lifecycle/lifecycle.h"
#include "memory/shared.h"
#include "rma/hooks.h"
#include "runtime.h"
#include "streaming.h"
#include "transfer/transfer.h"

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

void context_destroy(context_t *context)
{
    process_withdraw(context);
    if (context->control) {
        devices_leave(context);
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

weft_status_t weft_comm_init(const weft_config_t *config, weft_comm_t **created)
{
    if (!created)
        return error_set(WEFT_ERR_INVALID, "init was given NULL for where to put the communicator");
    context_t *context = context_allocate();
    if (!context)
        return error_set(WEFT_ERR_NO_MEMORY, "init ran out of memory");
    weft_status_t status = context_open(context, config);
    if (status != WEFT_OK) {
        context_destroy(context);
        return status;
    }
    const job_t *job = &context->job;
    weft_comm_t *comm;
    context_lock(context);
    status = comm_create(context, context->roster->job_id, NULL, job->view.ranks, &comm);
    if (status == WEFT_OK) {
        status = comm_form(comm, NULL, job->setting[SETTING_INIT_TIMEOUT]->seconds, "init");
        if (status == WEFT_OK)
            *created = comm;
        else
            comm_close(comm);
    }
    context_leave(context);
    return status;
}
