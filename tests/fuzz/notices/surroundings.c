#include "surroundings.h"

#include "comm/notice.h"

#include <stdlib.h>
#include <unistd.h>

/* The signatures are fixed, and most arguments mean nothing here. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static weft_status_t endpoint_open(void *net, const weft_net_link_t *link, void **endpoint,
                                   void *handle, size_t *handle_bytes)
{
    *endpoint = malloc(1);
    return WEFT_OK;
}

/* The handle's length picks the outcome. */
static weft_status_t endpoint_connect(void *endpoint, const void *handle, size_t handle_bytes)
{
    return handle_bytes > 1 ? WEFT_ERR_PEER : (weft_status_t)handle_bytes;
}

static weft_status_t never_send(void *endpoint, weft_net_op_t *op)
{
    return WEFT_PENDING;
}

static bool never_move(void *net)
{
    return false;
}

static weft_status_t flush(void *endpoint)
{
    return WEFT_OK;
}

weft_status_t job_open(job_t *job, const weft_config_t *config)
{
    static const weft_value_t value = {.text = "", .seconds = 60};
    static plugin_t net = {
        .info.name = "idle",
        .probe.reach = WEFT_REACH_LOCAL | WEFT_REACH_REMOTE,
        .net = {.endpoint_open = endpoint_open,
                .endpoint_connect = endpoint_connect,
                .endpoint_close = free,
                .send = never_send,
                .flush = flush,
                .progress = never_move},
    };
    job->view = (weft_job_t){sizeof(weft_job_t), OWN_RANK, RANKS};
    for (int i = 0; i < CORE_SETTING_COUNT; i++)
        job->setting[i] = &value;
    job->nets = (plugin_list_t){2, {&net, &net}};
    return WEFT_OK;
}

void job_close(job_t *job)
{
}
void job_log(const weft_job_t *job, weft_log_level_t level, const char *format, ...)
{
}

const weft_value_t *job_find_setting(const weft_job_t *job, const char *name)
{
    return NULL;
}

int job_algorithm_place(const job_t *job, const char *plugin, const char *algorithm)
{
    return 0;
}

weft_status_t trace_open(const job_t *job, trace_t **trace)
{
    return WEFT_OK;
}

void trace_add(trace_t *trace, uint64_t id, const weft_record_t *record, double start, double end)
{
}
void trace_flush(trace_t *trace, const char *host)
{
}
void trace_close(trace_t *trace)
{
}
void dump_write(const job_t *job, const dump_t *dump)
{
}

struct control {
    roster_t roster;
    control_event_t *first, **last;
    atomic_bool *has_events;
};

static control_t plane;

void surroundings_post(control_event_kind_t kind, int peer, const void *data, size_t bytes)
{
    control_event_t *event = malloc(sizeof(*event) + bytes);
    if (!event)
        abort();
    *event = (control_event_t){NULL, kind, peer, -1, bytes};
    memcpy(event->data, data, bytes);
    *plane.last = event;
    plane.last = &event->next;
    *plane.has_events = true;
}

weft_status_t control_join(job_t *job, control_t **control)
{
    static const int host_of[RANKS] = {0, 0, 1, 1};
    static const char *const names[] = {"a", "b"};
    plane = (control_t){{(uint64_t)getpid(), 2, host_of, names, 1}, .last = &plane.first};
    *control = &plane;
    return WEFT_OK;
}

const roster_t *control_roster(const control_t *control)
{
    return &control->roster;
}

void control_serve(control_t *control, const control_client_t *client)
{
    control->has_events = client->has_events;
}

/* Rank 0 lets every communicator form at once. */
void control_send(control_t *control, int peer, const void *data, size_t bytes, int fd)
{
    if (peer < 0 || peer >= RANKS || peer == OWN_RANK)
        abort();
    uint8_t reply[NOTICE_HEADER_BYTES + sizeof(uint64_t)];
    if (bytes == sizeof(reply) && *(const uint8_t *)data == NOTICE_VOTE) {
        memcpy(reply, data, sizeof(reply));
        reply[0] = NOTICE_FORMED;
        surroundings_post(CONTROL_MESSAGE, peer, reply, sizeof(reply));
    }
}

control_event_t *control_take(control_t *control)
{
    control_event_t *events = control->first;
    control->first = NULL;
    control->last = &control->first;
    *control->has_events = false;
    return events;
}

void control_stop_serving(control_t *control)
{
}
void control_count(control_t *control, uint64_t *links, uint64_t *store_requests)
{
}
void control_leave(control_t *control)
{
}
void control_close(control_t *control)
{
}
void control_forget(control_t *control)
{
}
void control_before_fork(control_t *control)
{
}
void control_after_fork(control_t *control)
{
}

/* NOLINTEND(misc-unused-parameters) */
