#include "recorder/recorder.h"

#include "base/error.h"
#include "clock.h"
#include "recorder/json.h"
#include "recorder/trace_file.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#define BUFFERED_EVENTS 4096
#define LOCK_PATIENCE 2.0 /* seconds */

/* Viewers need the slices of one row to nest, so operations that overlap go on different rows, or
 * lanes. When all are busy an operation becomes an asynchronous event, which viewers place. */
#define LANES 64

typedef struct event {
    weft_record_t record;
    uint64_t comm_id;
    int64_t start, end; /* nanoseconds of clock_now() */
} event_t;

struct trace {
    const job_t *job;
    char path[PATH_MAX]; /* absolute, since it is opened anew for each write */
    int64_t wall_offset; /* Unix time less clock_now(), in nanoseconds */
    bool failing;        /* the last write failed, so the next does not wait for the lock */
    bool labelled, host_shown;
    int named_lanes;
    int64_t lane_end[LANES];
    uint64_t unplaced;
    size_t count;
    event_t events[BUFFERED_EVENTS];
};

static int64_t nanoseconds(double seconds)
{
    return llround(seconds * 1e9);
}

static const char *prepare_file(const job_t *job, const char *path)
{
    trace_file_t file;
    double patience = fmin(job->setting[SETTING_INIT_TIMEOUT]->seconds, 15 * LOCK_PATIENCE);
    const char *cause = trace_file_lock(&file, path, job->view.rank == 0, patience);
    if (!cause)
        trace_file_unlock(&file);
    return cause;
}

weft_status_t trace_open(const job_t *job, trace_t **result)
{
    const char *path = job->setting[SETTING_TRACE]->text;
    *result = NULL;
    if (!path[0])
        return WEFT_OK;
    const char *cause = prepare_file(job, path);
    if (cause)
        return error_set(WEFT_ERR_INVALID, "WEFT_TRACE=\"%s\" cannot be written: %s", path, cause);
    trace_t *trace = calloc(1, sizeof(*trace));
    if (!trace)
        return error_set(WEFT_ERR_NO_MEMORY, "there is no memory for the trace");
    if (!realpath(path, trace->path)) {
        free(trace);
        return error_set(WEFT_ERR_INVALID, "WEFT_TRACE=\"%s\" cannot be written: %m", path);
    }
    trace->job = job;
    trace->wall_offset = nanoseconds(clock_read(CLOCK_REALTIME)) - nanoseconds(clock_now());
    *result = trace;
    return WEFT_OK;
}

/* Unique in the job, as a thread's id would be. */
static int lane_id(const trace_t *trace, int lane)
{
    return trace->job->view.rank * LANES + lane + 1;
}

static void put_label(trace_t *trace, FILE *out, const char *host)
{
    int rank = trace->job->view.rank;
    char label[320];
    if (host)
        snprintf(label, sizeof(label), "rank %d (host %s)", rank, host);
    else
        snprintf(label, sizeof(label), "rank %d", rank);
    fprintf(out, ",{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":", rank);
    json_string(out, label);
    fprintf(out,
            "}}\n,{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_sort_index\",\"args\":{"
            "\"sort_index\":%d}}\n",
            rank, rank);
    trace->labelled = true;
    trace->host_shown = host != NULL;
}

/* The first lane that is free by the time the event starts, or LANES. */
static int take_lane(trace_t *trace, FILE *out, const event_t *event)
{
    int lane = 0;
    while (lane < LANES && trace->lane_end[lane] > event->start)
        lane++;
    if (lane == LANES)
        return lane;
    trace->lane_end[lane] = event->end;
    for (; trace->named_lanes <= lane; trace->named_lanes++)
        fprintf(out,
                ",{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"thread_name\",\"args\":{\"name\":"
                "\"lane %d\"}}\n",
                trace->job->view.rank, lane_id(trace, trace->named_lanes), trace->named_lanes);
    return lane;
}

static void put_opening(const trace_t *trace, FILE *out, const event_t *event, char phase,
                        int64_t time)
{
    fprintf(out, ",{\"ph\":\"%c\",\"pid\":%d,\"cat\":\"weft\",\"name\":", phase,
            trace->job->view.rank);
    json_string(out, event->record.operation);
    fputs(",\"ts\":", out);
    json_decimal(out, time);
}

static void put_unplaced_id(const trace_t *trace, FILE *out)
{
    fprintf(out, ",\"tid\":%d,\"id2\":{\"local\":\"0x%" PRIx64 "\"}", lane_id(trace, 0),
            trace->unplaced);
}

static void put_event(trace_t *trace, FILE *out, const event_t *event, int64_t shift)
{
    int lane = take_lane(trace, out, event);
    put_opening(trace, out, event, lane < LANES ? 'X' : 'b', event->start + shift);
    if (lane < LANES) {
        fprintf(out, ",\"tid\":%d,\"dur\":", lane_id(trace, lane));
        json_decimal(out, event->end - event->start);
    } else {
        trace->unplaced++;
        put_unplaced_id(trace, out);
    }
    fprintf(out, ",\"args\":{\"comm\":\"%016" PRIx64 "\",", event->comm_id);
    json_record(out, &event->record);
    fputs("}}\n", out);
    if (lane == LANES) {
        put_opening(trace, out, event, 'e', event->end + shift);
        put_unplaced_id(trace, out);
        fputs("}\n", out);
    }
}

static const char *add_events(trace_t *trace, trace_file_t *file, const char *host)
{
    char *lines = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&lines, &bytes);
    if (!out)
        return "there is no memory";
    if (!trace->labelled || (host && !trace->host_shown))
        put_label(trace, out, host);
    for (size_t i = 0; i < trace->count; i++)
        put_event(trace, out, &trace->events[i], trace->wall_offset - file->origin * 1000000000);
    bool failed = ferror(out);
    failed |= fclose(out) != 0;
    const char *cause = failed ? "there is no memory" : trace_file_add(file, lines, bytes);
    free(lines);
    return cause;
}

void trace_flush(trace_t *trace, const char *host)
{
    if (!trace || (trace->count == 0 && trace->host_shown))
        return;
    trace_file_t file;
    const char *cause =
        trace_file_lock(&file, trace->path, false, trace->failing ? 0 : LOCK_PATIENCE);
    if (!cause) {
        cause = add_events(trace, &file, host);
        trace_file_unlock(&file);
    }
    trace->failing = cause != NULL;
    if (cause) {
        trace->labelled = trace->host_shown = false;
        trace->named_lanes = 0;
        job_log(&trace->job->view, WEFT_LOG_WARN,
                "the trace may lack events, because %s (WEFT_TRACE) cannot be written: %s",
                trace->path, cause);
    }
    if (!cause || trace->count == BUFFERED_EVENTS)
        trace->count = 0;
}

void trace_add(trace_t *trace, uint64_t comm_id, const weft_record_t *record, double start,
               double end)
{
    trace->events[trace->count++] =
        (event_t){*record, comm_id, nanoseconds(start), nanoseconds(fmax(start, end))};
    if (trace->count == BUFFERED_EVENTS)
        trace_flush(trace, NULL);
}

void trace_close(trace_t *trace)
{
    free(trace);
}
