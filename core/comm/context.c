#include "context.h"

#include "upcalls.h"

void context_lock_contended(context_t *context)
{
    atomic_fetch_add(&context->contenders, 1);
    pthread_mutex_lock(&context->lock);
    atomic_fetch_sub(&context->contenders, 1);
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
