/* A job's UCP context and worker, which the first endpoint brings about. */
#include "descriptors.h"
#include "ucx.h"

#include <signal.h>

/* UCX's thread takes three descriptors, a worker three, the listeners two, and one is for files. */
#define BASE_DESCRIPTORS 9
#define INTERFACE_DESCRIPTORS 2
#define RDMA_PORT_DESCRIPTORS 4
#define MOST_DESCRIPTORS_CHECKED 128

weft_status_t worker_fail_for_descriptors(const net_t *net)
{
    return net->host->fail(WEFT_ERR_SYSTEM, "too few descriptors are left for UCX; raise the "
                                            "limit on descriptors (ulimit -n)");
}

weft_status_t worker_require_descriptors(const net_t *net, size_t count)
{
    int taken[MOST_DESCRIPTORS_CHECKED];
    size_t held = 0;

    if (count > MOST_DESCRIPTORS_CHECKED)
        count = MOST_DESCRIPTORS_CHECKED;
    while (held < count && (taken[held] = private_fd(open("/", O_PATH | O_CLOEXEC))) >= 0)
        held++;
    bool enough = held == count;
    while (held)
        close(taken[--held]);
    return enough ? WEFT_OK : worker_fail_for_descriptors(net);
}

weft_status_t worker_fail(net_t *net, const char *what, ucs_status_t status)
{
    return net->host->fail(
        status == UCS_ERR_NO_MEMORY ? WEFT_ERR_NO_MEMORY : WEFT_ERR_SYSTEM,
        "UCX %s cannot %s on %s: %s; check %s, and set UCX_LOG_LEVEL=diag for "
        "more",
        ucp_get_version_string(), what, net->devices.names, log_explain(&net->complaint, status),
        net->devices.rdma_ports ? "the UCX_ variables and the limit on locked memory (ulimit -l)"
                                : "the UCX_ variables");
}

static ucs_status_t set_handlers(net_t *net)
{
    static const ucp_am_recv_callback_t handlers[] = {
        [FRAME_GREETING] = on_greeting, [FRAME_MESSAGE] = on_message, [FRAME_TALLY] = on_tally};
    ucp_am_handler_param_t params = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .arg = net};
    ucs_status_t status = UCS_OK;

    for (; params.id <= FRAME_TALLY && status == UCS_OK; params.id++) {
        params.cb = handlers[params.id];
        status = ucp_worker_set_am_recv_handler(net->worker, &params);
    }
    return status;
}

static weft_status_t create_worker(net_t *net)
{
    const ucp_worker_params_t params = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                        .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucp_context_h context;
    ucp_worker_h worker;

    ucs_status_t status = config_make_context(&net->devices, NULL, &context);
    if (status != UCS_OK)
        return worker_fail(net, "start", status);
    net->context = context;
    status = ucp_worker_create(context, &params, &worker);
    if (status != UCS_OK)
        return worker_fail(net, "make a worker", status);
    net->worker = worker;
    exit_watch(net);
    status = set_handlers(net);
    if (status == UCS_OK)
        status = ucp_worker_get_efd(worker, &net->event_fd);
    if (status == UCS_OK)
        status = datatype_make_copying(&net->copying);
    if (status != UCS_OK)
        return worker_fail(net, "prepare its worker", status);
    net->eager_bytes = config_eager_bytes(&net->devices);
    return deputy_start(net);
}

weft_status_t worker_start(net_t *net)
{
    devices_t *devices = &net->devices;
    sigset_t all, before;

    weft_status_t status =
        devices_choose(net->host, net->job, net->job->preferred_address, devices);
    /* UCX aborts the process if its thread gets none. */
    if (status == WEFT_OK)
        status = worker_require_descriptors(net, BASE_DESCRIPTORS +
                                                     INTERFACE_DESCRIPTORS * devices->interfaces +
                                                     RDMA_PORT_DESCRIPTORS * devices->rdma_ports);
    if (status != WEFT_OK)
        return status;

    /* The threads that start here inherit the mask, and so take none of the program's signals. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    unsigned held = standard_fds_hold();
    status = create_worker(net);
    standard_fds_release(held);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (status != WEFT_OK)
        worker_stop(net);
    return status;
}

void worker_stop(net_t *net)
{
    if (net->worker) {
        exit_unwatch(net);
        listeners_close(net);
        ucp_worker_destroy(net->worker);
    }
    if (net->copying)
        ucp_dt_destroy(net->copying);
    if (net->context)
        ucp_cleanup(net->context);
    net->worker = NULL;
    net->copying = 0;
    net->context = NULL;
}
