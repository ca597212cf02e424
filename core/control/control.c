/* The control plane's interface and its thread. */
#include "control.h"

#include "background.h"
#include "base/error.h"
#include "clock.h"
#include "join.h"

#include <errno.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>

struct control {
    hub_t hub;
    links_t links;
    membership_t membership;
    roster_t roster;
    const char **host_names;

    pthread_t thread;
    pthread_cond_t service_ended;
    control_client_t client; /* `service` is NULL while nobody is served */
    bool in_service, closing;
    bool forgotten; /* this is a forked child, where the lock is held and the thread is gone */
    atomic_bool kicked;
};

static void lock(control_t *control)
{
    pthread_mutex_lock(&control->hub.lock);
}

static void unlock(control_t *control)
{
    pthread_mutex_unlock(&control->hub.lock);
}

/* Gives the time of the next call. */
static double serve(control_t *control)
{
    control_client_t client = control->client;

    control->links.news = false;
    control->in_service = true;
    unlock(control);
    int milliseconds = client.service(client.context);
    lock(control);
    control->in_service = false;
    pthread_cond_broadcast(&control->service_ended);
    return milliseconds < 0 ? INFINITY : clock_now() + milliseconds * 1e-3;
}

static void *run(void *argument)
{
    control_t *control = argument;
    double due = INFINITY;

    lock(control);
    while (!control->closing) {
        bool kicked = atomic_exchange(&control->kicked, false);
        if (!control->client.service)
            due = INFINITY;
        else if (kicked || control->links.news || clock_now() >= due)
            due = serve(control);
        hub_run(&control->hub, control->client.service && control->links.news ? 0 : due);
    }
    unlock(control);
    return NULL;
}

static weft_status_t start_thread(control_t *control)
{
    char cause[CAUSE_BYTES];

    if (!background_spawn(&control->thread, "weft-control", run, control))
        return error_set(WEFT_ERR_SYSTEM, "cannot start the control thread: %s; see 'ulimit -u'",
                         cause_text(errno, cause));
    return WEFT_OK;
}

static weft_status_t fill_roster(control_t *control)
{
    const census_t *census = &control->membership.census;

    control->host_names = calloc((size_t)census->host_count, sizeof(char *));
    if (!control->host_names)
        return error_set(WEFT_ERR_NO_MEMORY, "out of memory for the roster");
    for (int i = 0; i < census->host_count; i++)
        control->host_names[i] = census->hosts[i].name;
    control->roster = (roster_t){.job_id = control->membership.job_id,
                                 .hosts = census->host_count,
                                 .host_of = census->host_of,
                                 .host_names = control->host_names,
                                 .crowding = census->crowding};
    return WEFT_OK;
}

static void destroy(control_t *control)
{
    lock(control);
    links_close(&control->links);
    unlock(control);
    control->hub.job->view.preferred_address = "";
    hub_close(&control->hub);
    pthread_cond_destroy(&control->service_ended);
    census_free(&control->membership.census);
    free(control->host_names);
    free(control);
}

weft_status_t control_join(job_t *job, control_t **joined)
{
    host_t host;

    if (sodium_init() < 0)
        return error_set(WEFT_ERR_SYSTEM, "libsodium could not be initialised");
    control_t *control = calloc(1, sizeof(*control));
    if (!control)
        return error_set(WEFT_ERR_NO_MEMORY, "out of memory during init");
    pthread_cond_init(&control->service_ended, NULL);
    /* First, so that a want of descriptors shows below instead of changing the host's identity. */
    host_describe(job, &host);
    weft_status_t status = hub_open(&control->hub, job);
    lock(control);
    if (status == WEFT_OK)
        status = links_open(&control->links, &control->hub, &control->membership.census, host.id);
    if (status == WEFT_OK)
        status = join_job(&control->links, &host, &control->membership);
    unlock(control);
    if (status == WEFT_OK)
        status = fill_roster(control);
    if (status == WEFT_OK)
        status = start_thread(control);
    if (status != WEFT_OK) {
        destroy(control);
        return status;
    }
    job->view.preferred_address = control->membership.preferred_address;
    *joined = control;
    return WEFT_OK;
}

const roster_t *control_roster(const control_t *control)
{
    return &control->roster;
}

void control_serve(control_t *control, const control_client_t *client)
{
    lock(control);
    control->client = *client;
    control->links.has_events = client->has_events;
    if (control->links.events && client->has_events)
        atomic_store(client->has_events, true);
    unlock(control);
    control_kick(control);
}

void control_stop_serving(control_t *control)
{
    if (control->forgotten)
        return;
    lock(control);
    control->client.service = NULL;
    while (control->in_service)
        pthread_cond_wait(&control->service_ended, &control->hub.lock);
    unlock(control);
}

void control_kick(control_t *control)
{
    if (!atomic_exchange(&control->kicked, true))
        hub_wake(&control->hub);
}

void control_send(control_t *control, int peer, const void *data, size_t bytes, int fd)
{
    if (control->forgotten)
        return;
    lock(control);
    links_send(&control->links, peer, LINK_MESSAGE, data, bytes, fd);
    unlock(control);
}

control_event_t *control_take(control_t *control)
{
    if (control->forgotten)
        return NULL;
    lock(control);
    control_event_t *events = links_take(&control->links);
    unlock(control);
    return events;
}

void control_count(control_t *control, uint64_t *links, uint64_t *store_requests)
{
    *links = 0;
    *store_requests = control->membership.store_requests;
    if (control->forgotten)
        return;
    lock(control);
    *links = control->links.channels;
    unlock(control);
}

void control_leave(control_t *control)
{
    if (control->forgotten)
        return;
    lock(control);
    links_leave(&control->links, true);
    unlock(control);
}

void control_close(control_t *control)
{
    if (!control || control->forgotten)
        return;
    control_stop_serving(control);
    control_leave(control);
    lock(control);
    control->closing = true;
    unlock(control);
    hub_wake(&control->hub);
    pthread_join(control->thread, NULL);
    destroy(control);
}

void control_forget(control_t *control)
{
    control->forgotten = true;
    links_forget(&control->links);
    hub_forget(&control->hub);
}

void control_before_fork(control_t *control)
{
    if (!control->forgotten)
        lock(control);
}

void control_after_fork(control_t *control)
{
    if (!control->forgotten)
        unlock(control);
}
