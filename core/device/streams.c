/* Operations in the order of a program's streams. A stream tells through a word of pinned memory
 * that it has reached one, and then waits on another word, which this rank sets when that has
 * ended. Letting a stream go thus takes one store, and no call to a driver that may have failed or
 * hung. */
#include "clock.h"
#include "device.h"

#include <stdlib.h>

#define MAX_GATES 4096 /* of one device */
/* How long past a deadline the lock may stay taken before the streams are let go without it. */
#define STUCK_SECONDS 2.0

enum {
    STREAM_REACHED = 1,
    STREAM_PASSED
};

enum {
    OVERRUN_NONE,
    OVERRUN_OPENING,
    OVERRUN_OPENED
};

typedef struct words {
    uint32_t position; /* stored by the stream */
    uint32_t open;     /* stored by this rank */
} words_t;

/* One request's place in one stream. */
typedef struct gate {
    list_t in_gates;   /* while it is free or spent */
    struct gate *next; /* of the request's */
    gpu_t *gpu;
    void *stream;
    words_t *words;
    bool starts, holds;
} gate_t;

typedef struct gates {
    words_t *words;
    list_t free, spent; /* the second's requests have ended, but their streams may lag */
    size_t used;        /* of `all`, ever */
    gate_t all[MAX_GATES];
} gates_t;

static uint32_t position_of(const gate_t *gate)
{
    return __atomic_load_n(&gate->words->position, __ATOMIC_ACQUIRE);
}

static void open_words(words_t *words)
{
    __atomic_store_n(&words->open, 1, __ATOMIC_RELEASE);
}

/* ---- Gates ---- */

static void reclaim(gates_t *gates)
{
    LIST_EACH (node, &gates->spent) {
        const gate_t *gate = LIST_OWNER(node, gate_t, in_gates);
        if (position_of(gate) == (gate->holds ? STREAM_PASSED : STREAM_REACHED)) {
            list_remove(node);
            list_append(&gates->free, node);
        }
    }
}

static bool has_room(gates_t *gates)
{
    if (list_empty(&gates->free))
        reclaim(gates);
    return !list_empty(&gates->free) || gates->used < MAX_GATES;
}

static weft_status_t gates_create(gpu_t *gpu)
{
    gates_t *gates = calloc(1, sizeof(*gates));
    if (!gates)
        return error_note(WEFT_ERR_NO_MEMORY, "out of memory");
    void *words;
    weft_status_t status =
        gpu->device->calls->allocate(gpu->device, MAX_GATES * sizeof(words_t), true, &words);
    if (status != WEFT_OK) {
        free(gates);
        return status;
    }
    gates->words = words;
    list_init(&gates->free);
    list_init(&gates->spent);
    gpu->gates = gates;
    return WEFT_OK;
}

/* Words that a stream has yet to use are left to it. */
void gates_free(gpu_t *gpu)
{
    gates_t *gates = gpu->gates;
    if (!gates)
        return;
    reclaim(gates);
    if (list_empty(&gates->spent))
        gpu->device->calls->release(gpu->device, gates->words, true);
    free(gates);
}

static void watch_deadline(devices_t *devices, const weft_request_t *request, double now)
{
    double deadline = request->started + request->timeout;
    double stuck_at = (deadline > now ? deadline : now) + STUCK_SECONDS;
    if (devices->stuck_at == 0 || stuck_at < devices->stuck_at)
        devices->stuck_at = stuck_at;
}

static gate_t *gate_take(weft_request_t *request, gpu_t *gpu, void *stream, bool starts, bool holds)
{
    devices_t *devices = &request->comm->context->devices;
    gates_t *gates = gpu->gates;
    gate_t *gate = list_empty(&gates->free) ? &gates->all[gates->used++]
                                            : LIST_OWNER(gates->free.next, gate_t, in_gates);
    if (gate->words)
        list_remove(&gate->in_gates);
    *gate = (gate_t){
        .next = request->gates, gpu, stream, &gates->words[gate - gates->all], starts, holds};
    __atomic_store_n(&gate->words->position, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&gate->words->open, 0, __ATOMIC_RELEASE);
    devices->streamed += !request->gates;
    if (holds) {
        hold_begin();
        watch_deadline(devices, request, request->started);
    }
    request->ordered = true;
    return request->gates = gate;
}

/* A full stream blocks its caller until this rank's progress has let it go on. */
static bool gate_enter(weft_comm_t *comm, const gate_t *taken)
{
    context_t *context = comm->context;
    const gate_t gate = *taken;
    const weft_device_t *device = gate.gpu->device;
    const weft_device_vtable_t *calls = device->calls;
    context_want_thread(context);
    context_unlock(context);
    weft_status_t status = WEFT_OK;
    if (gate.starts)
        status = calls->stream_write(device, gate.stream, &gate.words->position, STREAM_REACHED);
    if (gate.holds && !status) {
        hold_await(&gate.words->open);
        if (!(status = calls->stream_wait(device, gate.stream, &gate.words->open)))
            status = calls->stream_write(device, gate.stream, &gate.words->position, STREAM_PASSED);
    }
    context_lock(context);
    if (status != WEFT_OK) {
        device_blame(comm, status);
        verdict_carry_out(comm);
    }
    return status == WEFT_OK;
}

/* ---- Whose turn it is ---- */

static const gate_t *starting_gate(const weft_request_t *request)
{
    const gate_t *gate = request->gates;
    while (gate && !gate->starts)
        gate = gate->next;
    return gate;
}

/* Messages that could match the same one keep the order of their calls, whatever their streams. So
 * does a flush with its context's operations. */
static bool must_follow(const weft_request_t *later, const weft_request_t *earlier)
{
    const call_t *a = &later->call, *b = &earlier->call;
    const gate_t *own = starting_gate(later), *other = starting_gate(earlier);
    if (later->comm != earlier->comm)
        return false;
    if (own && other && own->stream == other->stream && a->kind >= CALL_PUT)
        return b->kind >= CALL_PUT && position_of(other);
    if (a->kind == CALL_FLUSH)
        return b->kind >= CALL_PUT && b->kind < CALL_SIGNAL_WAIT && later->rma == earlier->rma;
    return a->kind == b->kind && (a->kind == CALL_SEND || a->kind == CALL_RECV) &&
           a->tag == b->tag &&
           (a->peer == b->peer || a->peer == WEFT_ANY_RANK || b->peer == WEFT_ANY_RANK);
}

static bool start_if_due(weft_request_t *request)
{
    const devices_t *devices = &request->comm->context->devices;
    const gate_t *gate = starting_gate(request);
    if ((gate && !position_of(gate)) || request->comm->verdict.status)
        return false;
    for (const list_t *node = request->in_waiting.previous; node != &devices->waiting;
         node = node->previous)
        if (must_follow(request, LIST_OWNER(node, weft_request_t, in_waiting)))
            return false;
    void (*start)(weft_request_t *) = request->start;
    list_remove(&request->in_waiting);
    request->start = NULL;
    start(request);
    return true;
}

/* ---- A new call ---- */

typedef struct queueing {
    const weft_comm_t *comm;
    gates_t *gates;
    double deadline;
} queueing_t;

static bool may_go_on(void *argument)
{
    const queueing_t *queueing = argument;
    return has_room(queueing->gates) || queueing->comm->status ||
           clock_coarse() > queueing->deadline;
}

weft_status_t stream_admit(weft_comm_t *comm, const char *call, weft_opts_t *options, gpu_t **found)
{
    context_t *context = comm->context;
    weft_status_t status = *found ? WEFT_OK : gpu_of_thread(context, call, options->memory, found);
    if (status != WEFT_OK || comm->verdict.status)
        return status;
    gpu_t *gpu = *found;
    const weft_device_t *device = gpu->device;
    if ((status = device->calls->stream_check(device, options->stream)) ||
        (!gpu->gates && (status = gates_create(gpu))) ||
        (!context->has_thread && (status = background_start_thread(context))))
        return error_set(status == WEFT_ERR_INVALID ? status : WEFT_ERR_UNSUPPORTED,
                         "%s cannot use its stream: %s", call, error_text());
    if (device->cannot_hold)
        job_log(&context->job.view, WEFT_LOG_WARN,
                "calls with a stream wait until they have ended, instead of returning at once: %s",
                device->cannot_hold);
    else if (!options->request)
        options->request = &context->devices.unasked;
    gpu_prepare(comm, gpu);
    queueing_t queueing = {comm, gpu->gates, clock_now() + options->timeout};
    if (!has_room(gpu->gates)) {
        context->pollers++;
        context_wait(context, may_go_on, &queueing);
        context->pollers--;
    }
    if (!has_room(gpu->gates))
        verdict_raise(comm, WEFT_ERR_TIMEOUT,
                      "the streams of %s have %d operations ahead of them, which is the limit, and "
                      "passed none within %g s",
                      rank_label(comm, comm->group.rank).text, MAX_GATES, options->timeout);
    return WEFT_OK;
}

void stream_attach(weft_request_t *request, const weft_opts_t *options, gpu_t *gpu,
                   void (*start)(weft_request_t *request))
{
    request->ordered = true;
    request->start = start;
    list_append(&request->comm->context->devices.waiting, &request->in_waiting);
    if (options->stream)
        gate_take(request, gpu, options->stream, true,
                  !(options->flags & WEFT_START_ONLY) && !gpu->device->cannot_hold);
    else
        start_if_due(request);
}

weft_status_t stream_finish(weft_request_t *request, const weft_opts_t *options)
{
    weft_comm_t *comm = request->comm;
    bool waits = !request->gates->holds && !(options->flags & WEFT_START_ONLY);
    if (request->unasked) /* which may be gone as soon as the lock is released */
        return gate_enter(comm, request->gates) ? WEFT_OK : verdict_report(comm, "a stream's call");
    gate_enter(comm, request->gates);
    if (waits && !request_has_ended(request))
        context_wait(comm->context, request_has_ended, request);
    if (!options->request)
        return request_collect(request);
    *options->request = request;
    return WEFT_OK;
}

static weft_status_t hold_until_ended(weft_request_t *request, void *stream)
{
    weft_comm_t *comm = request->comm;
    weft_opts_t options;
    gpu_t *gpu = request->gates ? request->gates->gpu : NULL;
    weft_status_t status =
        options_read(comm->context, "stream_wait", &WEFT_OPTS(.stream = stream), &options);
    if (status != WEFT_OK || request_has_ended(request) ||
        (status = stream_admit(comm, "stream_wait", &options, &gpu)) || request_has_ended(request))
        return status;
    if (comm->verdict.status || gpu->device->cannot_hold)
        context_wait(comm->context, request_has_ended, request);
    else
        gate_enter(comm, gate_take(request, gpu, stream, false, true));
    return WEFT_OK;
}

weft_status_t weft_stream_wait(weft_request_t *request, void *stream)
{
    if (!request || !stream)
        return error_set(WEFT_ERR_INVALID, "stream_wait was given a NULL %s",
                         request ? "stream; write WEFT_DEFAULT_STREAM for that" : "request");
    weft_comm_t *comm = request->comm;
    weft_status_t status = comm_enter(comm, "stream_wait");
    return status ? status : comm_exit(comm, hold_until_ended(request, stream));
}

/* ---- Passes and endings ---- */

static void each_held(context_t *context, void (*visit)(weft_request_t *request))
{
    LIST_EACH (in_context, &context->comms)
        LIST_EACH (node, &LIST_OWNER(in_context, weft_comm_t, in_context)->pending) {
            weft_request_t *request = LIST_OWNER(node, weft_request_t, in_comm);
            if (request->gates)
                visit(request);
        }
}

static void blame_driver(weft_request_t *request)
{
    weft_comm_t *comm = request->comm;
    verdict_raise(comm, WEFT_ERR_TIMEOUT,
                  "%s timed out after %g s, in which %s was stuck in its GPU's driver; do not free "
                  "memory or load kernels while a stream waits for weft",
                  call_label(&request->call).text, request->timeout,
                  rank_label(comm, comm->group.rank).text);
}

bool streams_overran(weft_comm_t *comm)
{
    if (!comm->context->devices.overrun)
        return false;
    each_held(comm->context, blame_driver);
    return (comm->parent ? comm->parent : comm)->verdict.status;
}

bool streams_advance(context_t *context)
{
    devices_t *devices = &context->devices;
    if (devices->overrun == OVERRUN_OPENED) {
        each_held(context, blame_driver);
        devices->stuck_at = 0;
        devices->overrun = OVERRUN_NONE;
        verdicts_carry_out(context); /* before a relay sends what a stream has reused */
    }
    bool moved = false;
    LIST_EACH (node, &devices->waiting)
        moved |= start_if_due(LIST_OWNER(node, weft_request_t, in_waiting));
    return moved;
}

/* Nobody will collect it, so a failure has to reach the program in another way. */
static void conclude_unasked(weft_request_t *request)
{
    weft_comm_t *comm = request->comm;
    if (request->status == WEFT_OK) {
        request_collect(request);
        return;
    }
    if (request->status == WEFT_ERR_TRUNCATED && request_collect(request))
        verdict_raise(comm, WEFT_ERR_MISMATCH, "on a stream of %s, %s",
                      rank_label(comm, comm->group.rank).text, error_text());
    comm->failed_unheard = true;
    job_log(&comm->context->job.view, WEFT_LOG_WARN,
            "a stream goes on without the result of a call: %s", comm->verdict.text);
}

void stream_release(weft_request_t *request)
{
    context_t *context = request->comm->context;
    devices_t *devices = &context->devices;
    if (request->start)
        list_remove(&request->in_waiting);
    request->start = NULL;
    if (request->gates && devices->overrun) {
        blame_driver(request);
        request->status = request->comm->verdict.status;
    }
    if (request->unasked) {
        conclude_unasked(request);
        list_append(&context->spare_requests, &request->in_comm);
    }
    devices->streamed -= request->gates != NULL;
    for (gate_t *gate = request->gates; gate; gate = gate->next) {
        open_words(gate->words);
        if (gate->holds)
            hold_end();
        list_append(&gate->gpu->gates->spent, &gate->in_gates);
    }
    request->gates = NULL;
    if (!devices->streamed)
        devices->stuck_at = 0;
}

static void open_if_failed(weft_request_t *request)
{
    for (const gate_t *gate = request->gates; gate && request->comm->status; gate = gate->next)
        open_words(gate->words);
}

void streams_release_failed(context_t *context)
{
    each_held(context, open_if_failed);
}

/* ---- A driver that hangs ---- */

static void watch_request(weft_request_t *request)
{
    context_t *context = request->comm->context;
    watch_deadline(&context->devices, request, context->last_tick);
}

void streams_tick(context_t *context)
{
    context->devices.stuck_at = 0;
    if (context->devices.streamed)
        each_held(context, watch_request);
}

/* The program's own call, such as cudaFree, may wait for a held stream and keep the driver's lock
 * from the thread that has ours. */
void streams_watch(context_t *context)
{
    devices_t *devices = &context->devices;
    double stuck_at = devices->stuck_at;
    if (stuck_at == 0 || clock_now() < stuck_at || devices->overrun)
        return;
    devices->overrun = OVERRUN_OPENING;
    job_log(&context->job.view, WEFT_LOG_WARN,
            "weft is stuck in the GPU's driver past a deadline, and lets its streams go on");
    for (const gpu_t *gpu = devices->gpus; gpu; gpu = gpu->next) {
        gates_t *gates = gpu->gates;
        for (int i = 0; gates && i < MAX_GATES; i++)
            open_words(&gates->words[i]);
    }
    devices->overrun = OVERRUN_OPENED;
}
