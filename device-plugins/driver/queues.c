/* The plugin's own streams, and what it asks of the program's. */
#include "vendor.h"

#include <stdlib.h>

#define FIRST_EVENTS 16

typedef struct queue {
    device_t *device;
    void *stream;
    uint64_t marked, reached;
    /* Mark m has the event at m % capacity, which is made when first needed. */
    void **events;
    size_t capacity;
} queue_t;

weft_status_t stream_open(driver_t *driver, void **stream)
{
    int least, greatest;
    weft_status_t status = CALL(driver, NULL, priority_range, &least, &greatest);
    if (status != WEFT_OK)
        return status;
    return CALL(driver, NULL, stream_create, stream, STREAM_NON_BLOCKING,
                vendor.shares_queues_by_priority ? least : greatest);
}

weft_status_t queue_open(const weft_device_t *device, void **queue)
{
    visit_t visit;
    weft_status_t status = visit_begin(device, &visit);
    if (status != WEFT_OK)
        return status;
    queue_t *made = calloc(1, sizeof(*made));
    if (!made)
        return visit_end(
            &visit, visit.driver->host->fail(WEFT_ERR_NO_MEMORY, "there is no memory for a queue"));
    made->device = visit.device;
    status = stream_open(visit.driver, &made->stream);
    if (status == WEFT_OK)
        *queue = made;
    else
        free(made);
    return visit_end(&visit, status);
}

void queue_close(void *queue)
{
    queue_t *self = queue;
    visit_t visit;
    if (visit_begin(&self->device->view, &visit) == WEFT_OK) {
        const driver_calls_t *calls = &visit.driver->calls;
        /* One that is still busy is stuck, and is left to the driver. */
        if (!vendor.stream_destroy_waits || calls->stream_query(self->stream) != CODE_NOT_READY) {
            for (size_t i = 0; i < self->capacity; i++)
                if (self->events[i])
                    calls->event_destroy(self->events[i]);
            calls->stream_destroy(self->stream);
        }
        visit_end(&visit, WEFT_OK);
    }
    free(self->events);
    free(self);
}

weft_status_t queue_copy(void *queue, void *to, const void *from, size_t bytes)
{
    queue_t *self = queue;
    if (!bytes)
        return WEFT_OK;
    visit_t visit;
    weft_status_t status = visit_begin(&self->device->view, &visit);
    if (status != WEFT_OK)
        return status;
    return visit_end(&visit, vendor_copy(visit.driver, self->stream, to, from, bytes));
}

static weft_status_t query(queue_t *self, uint64_t mark)
{
    driver_t *driver = self->device->driver;
    int code = driver->calls.event_query(self->events[mark % self->capacity]);
    if (code == CODE_NOT_READY)
        return WEFT_PENDING;
    if (!code)
        self->reached = mark;
    return driver_check(driver, code, CALL_NAME(event_query), NULL);
}

/* Frees the place of the next mark, or makes more places. */
static weft_status_t make_room(queue_t *self)
{
    if (self->marked - self->reached < self->capacity)
        return WEFT_OK;
    weft_status_t status = self->capacity ? query(self, self->reached + 1) : WEFT_PENDING;
    if (status != WEFT_PENDING)
        return status;
    size_t capacity = self->capacity ? 2 * self->capacity : FIRST_EVENTS;
    void **events = calloc(capacity, sizeof(*events));
    if (!events)
        return self->device->driver->host->fail(WEFT_ERR_NO_MEMORY,
                                                "there is no memory for a queue's marks");
    for (size_t i = 1; i <= self->capacity; i++)
        events[(self->reached + i) % capacity] = self->events[(self->reached + i) % self->capacity];
    free(self->events);
    self->events = events;
    self->capacity = capacity;
    return WEFT_OK;
}

static weft_status_t record(queue_t *self)
{
    driver_t *driver = self->device->driver;
    weft_status_t status = make_room(self);
    if (status != WEFT_OK)
        return status;
    void **event = &self->events[(self->marked + 1) % self->capacity];
    if (!*event)
        status = CALL(driver, NULL, event_create, event, EVENT_UNTIMED | vendor.event_flags);
    return status == WEFT_OK ? CALL(driver, NULL, event_record, *event, self->stream) : status;
}

weft_status_t queue_mark(void *queue, uint64_t *mark)
{
    queue_t *self = queue;
    visit_t visit;
    weft_status_t status = visit_begin(&self->device->view, &visit);
    if (status != WEFT_OK)
        return status;
    if ((status = record(self)) == WEFT_OK)
        *mark = ++self->marked;
    return visit_end(&visit, status);
}

weft_status_t queue_reached(void *queue, uint64_t mark)
{
    queue_t *self = queue;
    if (mark <= self->reached)
        return WEFT_OK;
    if (mark > self->marked)
        return self->device->driver->host->fail(WEFT_ERR_INVALID, "the queue has no mark %llu",
                                                (unsigned long long)mark);
    visit_t visit;
    weft_status_t status = visit_begin(&self->device->view, &visit);
    return status == WEFT_OK ? visit_end(&visit, query(self, mark)) : status;
}

weft_status_t queue_launch(void *queue, void *kernel, uint32_t blocks, uint32_t threads,
                           const void *argument, size_t argument_bytes)
{
    queue_t *self = queue;
    visit_t visit;
    weft_status_t status = visit_begin(&self->device->view, &visit);
    if (status != WEFT_OK)
        return status;
    void *extra[] = {(void *)LAUNCH_BUFFER, (void *)argument, (void *)LAUNCH_BUFFER_SIZE,
                     &argument_bytes, vendor.launch_end};
    return visit_end(&visit, CALL(visit.driver,
                                  "the kernel must be this device's, and fit its limits on blocks "
                                  "and threads",
                                  launch, kernel, blocks, 1, 1, threads, 1, 1, 0, self->stream,
                                  NULL, extra));
}

static void *native(void *stream)
{
    return stream == WEFT_DEFAULT_STREAM ? vendor.default_stream : stream;
}

weft_status_t stream_check(const weft_device_t *device, void *stream)
{
    visit_t visit;
    weft_status_t status = visit_begin(device, &visit);
    if (status != WEFT_OK)
        return status;
    int capture = NOT_CAPTURING;
    int code = visit.driver->calls.stream_capturing(native(stream), &capture);
    if (code == CODE_CAPTURE_IMPLICIT || (!code && capture != NOT_CAPTURING))
        status = visit.driver->host->fail(WEFT_ERR_UNSUPPORTED,
                                          "the stream is capturing a graph, which cannot hold this "
                                          "operation; make the call outside the capture");
    else
        status = driver_check(visit.driver, code, CALL_NAME(stream_capturing), STREAM_REMEDY);
    if (status == WEFT_OK)
        status = vendor_check_stream(visit.device, native(stream));
    return visit_end(&visit, status);
}

weft_status_t stream_write(const weft_device_t *device, void *stream, uint32_t *word,
                           uint32_t value)
{
    visit_t visit;
    weft_status_t status = visit_begin(device, &visit);
    if (status != WEFT_OK)
        return status;
    return visit_end(
        &visit, CALL(visit.driver, STREAM_REMEDY, stream_write, native(stream), word, value, 0));
}

weft_status_t stream_wait(const weft_device_t *device, void *stream, const uint32_t *word)
{
    visit_t visit;
    weft_status_t status = visit_begin(device, &visit);
    if (status != WEFT_OK)
        return status;
    return visit_end(&visit, vendor_wait(visit.driver, native(stream), word));
}
