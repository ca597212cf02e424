/* Reading completions, and sleeping until there are more. */
#include "ofi.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>

#define BATCH 32
#define CHECK_SECONDS 0.05
#define RETRY_NANOSECONDS 1000000

void progress_make_due(endpoint_t *endpoint)
{
    if (!endpoint->due)
        TAILQ_INSERT_TAIL(&endpoint->port->due, endpoint, due_list);
    endpoint->due = true;
}

static void fail_all(port_t *port, const char *what, int error)
{
    endpoint_t *endpoint;

    LIST_EACH (endpoint, &port->endpoints)
        endpoint_fail_to(endpoint, what, error);
}

static void dispatch(port_t *port, work_t *work, size_t bytes, bool failed)
{
    if (work->kind == WORK_RECEIVE_FRAME)
        receive_frame_completed(port, work, bytes, failed);
    else if (work->kind == WORK_RECEIVE_PAYLOAD)
        receive_payload_completed(port, work, bytes, failed);
    else if (work->kind == WORK_ONE_SIDED)
        rma_completed(work, failed);
    else
        transmit_completed(work, failed);
}

static bool read_error(port_t *port)
{
    const net_t *net = port->net;
    struct fi_cq_err_entry entry = {0};
    char text[CAUSE_BYTES] = "", cause[CAUSE_BYTES];

    ssize_t count = fi_cq_readerr(port->cq, &entry, 0);
    if (count != 1) {
        if (count != -FI_EAGAIN)
            fail_all(port, "read a failed completion", (int)count);
        return false;
    }
    /* What TCP adds is only the thread's last errno. */
    const char *detail =
        entry.prov_errno && !net->provider.is_tcp
            ? fi_cq_strerror(port->cq, entry.prov_errno, entry.err_data, text, sizeof(text))
            : NULL;
    snprintf(cause, sizeof(cause), "%s%s%s", fi_strerror(entry.err), detail ? ": " : "",
             detail ? detail : "");
    net->host->log(net->job, WEFT_LOG_DEBUG, "%s failed an operation: %s", net->provider.label,
                   cause);
    /* Providers also report errors with no context, or with one of their own. */
    if (!work_is_taken(port, entry.op_context))
        return true;
    work_t *work = entry.op_context;
    if (work->endpoint)
        endpoint_fail(work->endpoint, "cannot complete a %s: %s%s",
                      work->kind == WORK_RECEIVE_PAYLOAD ? "receive"
                      : work->kind == WORK_ONE_SIDED     ? "one-sided operation"
                                                         : "send",
                      cause, remedy_for(-entry.err));
    /* Nothing tells whose frame it was. One that is too long is a stranger's, and on TCP the loss
     * of the connection tells. */
    else if (work->kind == WORK_RECEIVE_FRAME && !net->provider.is_tcp && entry.err != FI_ETRUNC &&
             entry.err != FI_ECANCELED)
        fail_all(port, "receive a frame", -entry.err);
    dispatch(port, work, 0, true);
    return true;
}

static bool read_completions(port_t *port)
{
    struct fi_cq_msg_entry entries[BATCH];

    ssize_t count = fi_cq_read(port->cq, entries, BATCH);
    if (count == -FI_EAVAIL)
        return read_error(port);
    if (count < 0 && count != -FI_EAGAIN && count != -FI_EINTR)
        fail_all(port, "read its completion queue", (int)count);
    for (ssize_t i = 0; i < count; i++)
        dispatch(port, entries[i].op_context, entries[i].len, false);
    return count > 0;
}

static bool serve(endpoint_t *endpoint, bool all_is_read)
{
    bool moved = transmit_resume(endpoint);

    moved |= receive_resume(endpoint);
    if (!endpoint->cause[0] || endpoint->broken || !endpoint->connected)
        return moved;
    if (!all_is_read) {
        progress_make_due(endpoint);
        return moved;
    }
    endpoint->broken = true;
    core_of(endpoint)->broken(endpoint->link, "%s", endpoint->cause);
    return true;
}

/* Those that fall due again join the end of the list, and wait for the next call. */
static bool serve_due(port_t *port, bool all_is_read)
{
    const endpoint_t *last = TAILQ_LAST(&port->due, endpoint_list);
    bool moved = false;

    for (endpoint_t *endpoint = NULL; endpoint != last;) {
        endpoint = TAILQ_FIRST(&port->due);
        TAILQ_REMOVE(&port->due, endpoint, due_list);
        endpoint->due = false;
        moved |= serve(endpoint, all_is_read);
    }
    return moved;
}

static bool lacks_receives(const port_t *port)
{
    return port->ep && port->frame_receives < port->net->provider.frame_receives;
}

/* Receives are posted again only in the next call, so that a reply need not wait for that. */
static bool port_progress(port_t *port)
{
    int error = lacks_receives(port) ? port_replenish(port) : 0;
    if (error)
        fail_all(port, "post receives", error);
    bool moved = read_completions(port);
    if (!TAILQ_EMPTY(&port->due))
        moved |= serve_due(port, !moved);
    return moved;
}

/* Looks for the failures that end no operation. */
static void check_health(port_t *port)
{
    struct fi_eq_err_entry entry = {0};
    endpoint_t *endpoint;

    if (port->eq && fi_eq_readerr(port->eq, &entry, 0) > 0)
        fail_all(port, "go on after an error of its own", -abs(entry.err));
    if (port->net->provider.is_tcp)
        LIST_EACH (endpoint, &port->endpoints)
            tcp_check(endpoint);
}

static bool is_time_to_check(net_t *net)
{
    struct timespec clock;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
    double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (now < net->next_check)
        return false;
    net->next_check = now + CHECK_SECONDS;
    return true;
}

bool progress(void *state)
{
    net_t *net = state;
    port_t *port;
    bool moved = false;

    unsigned held = hold_while_connecting(net);
    LIST_EACH (port, &net->ports)
        moved |= port_progress(port);
    standard_fds_release(held);
    if (!moved && is_time_to_check(net))
        LIST_EACH (port, &net->ports)
            check_health(port);
    return moved;
}

/* The provider "net" of libfabric 1.17 agrees to any wait, and leaves its descriptor readable until
 * a blocking read has found nothing. */
static int try_wait(const port_t *port)
{
    if (port->wait_fd < 0)
        return -FI_ENOSYS;
    int error = fi_trywait(port->net->fabric, (struct fid *[]){&port->cq->fid}, 1);
    if (error || strcmp(port->handle.provider, "net") != 0 ||
        poll(&(struct pollfd){port->wait_fd, POLLIN}, 1, 0) == 0)
        return error;
    return fi_cq_sread(port->cq, NULL, 0, NULL, 1) == -FI_EAGAIN ? 0 : -FI_EAGAIN;
}

/* Nothing announces that a provider has room again, so what it has refused is tried on a timer. */
weft_status_t progress_arm(void *state, int *fd)
{
    net_t *net = state;
    port_t *port;
    bool polls = false;

    LIST_EACH (port, &net->ports) {
        unsigned held = hold_while_connecting(net);
        int error = try_wait(port);
        standard_fds_release(held);
        if (error == -FI_EAGAIN)
            return WEFT_PENDING;
        check_health(port);
        polls |= error || lacks_receives(port) || !TAILQ_EMPTY(&port->due);
    }
    if (polls || net->timer_set)
        timerfd_settime(net->timer, 0,
                        &(struct itimerspec){.it_value.tv_nsec = polls ? RETRY_NANOSECONDS : 0},
                        NULL);
    net->timer_set = polls;
    *fd = net->epoll;
    return WEFT_OK;
}
