/* Copies that are waited for, and waiting for a queue. */
#include "clock.h"
#include "device.h"

#include <sched.h>

/* A queue that takes longer may be behind a held stream. Abort has a second in all. */
#define DRAIN_PATIENCE_SECONDS 0.5

static double longest_wait(const context_t *context)
{
    return context->job.setting[SETTING_PEER_TIMEOUT]->seconds;
}

static weft_status_t await_queue(const weft_device_t *device, void *queue, double seconds)
{
    double deadline = clock_now() + seconds;
    uint64_t mark;
    weft_status_t status = device->calls->mark(queue, &mark);
    if (status != WEFT_OK)
        return status;
    while ((status = device->calls->reached(queue, mark)) == WEFT_PENDING) {
        if (clock_now() > deadline)
            return error_note(WEFT_ERR_TIMEOUT,
                              "a copy did not end within %g s (WEFT_PEER_TIMEOUT); look for a "
                              "kernel that never ends",
                              seconds);
        sched_yield();
    }
    return status;
}

void device_drain(const weft_job_t *job, const weft_device_t *device, void *queue)
{
    context_t *context = context_of(job);
    if (await_queue(device, queue, DRAIN_PATIENCE_SECONDS) != WEFT_ERR_TIMEOUT)
        return;
    streams_release_failed(context);
    job_log(job, WEFT_LOG_INFO, "GPU %d is slow to finish the work of a failed call",
            device->index);
    if (await_queue(device, queue, longest_wait(context)) == WEFT_ERR_TIMEOUT)
        job_log(job, WEFT_LOG_WARN, "GPU %d may yet write to the buffers of a failed call: %s",
                device->index, error_text());
}

static weft_status_t copy_on(const context_t *context, const gpu_t *gpu, void *to, const void *from,
                             size_t bytes)
{
    void *queue = gpu->queues[WAY_NOW];
    weft_status_t status = gpu->device->calls->copy(queue, to, from, bytes);
    return status ? status : await_queue(gpu->device, queue, longest_wait(context));
}

weft_status_t device_copy(const weft_job_t *job, void *to, const void *from, size_t bytes)
{
    context_t *context = context_of(job);
    gpu_t *target, *source;
    weft_status_t status = WEFT_OK;
    if (!bytes || (status = gpu_at(context, to, &target)) ||
        (status = gpu_at(context, from, &source)))
        return status;
    if (!target && !source) {
        memmove(to, from, bytes);
        return WEFT_OK;
    }
    bool backwards = (uintptr_t)to - (uintptr_t)from < bytes;
    if (target == source && !backwards && (uintptr_t)from - (uintptr_t)to >= bytes)
        return copy_on(context, target, to, from, bytes);

    uint8_t *out = gpu_slots(source ? source : target, WAY_NOW);
    uint8_t *in = gpu_slots(target ? target : source, WAY_NOW);
    for (size_t left = bytes, piece; left && status == WEFT_OK; left -= piece) {
        piece = left < SLOT_BYTES ? left : SLOT_BYTES;
        size_t at = backwards ? left - piece : bytes - left;
        if (source && (status = copy_on(context, source, out, (const char *)from + at, piece)))
            break;
        if (target != source)
            memcpy(target ? in : (uint8_t *)to + at, source ? out : (const uint8_t *)from + at,
                   piece);
        if (target)
            status = copy_on(context, target, (char *)to + at, in, piece);
    }
    return status;
}

bool device_copy_for(weft_comm_t *comm, void *to, const void *from, size_t bytes)
{
    weft_status_t status = device_copy(&comm->context->job.view, to, from, bytes);
    if (status == WEFT_OK && streams_overran(comm))
        status = WEFT_ERR_TIMEOUT;
    if (status != WEFT_OK) {
        (comm->parent ? comm->parent : comm)->lost_message = comm->lost_message = true;
        device_blame(comm, status);
    }
    return status == WEFT_OK;
}
