/* The state of the ucx plugin's engine, and what its files ask of each other. */
#ifndef WEFT_UCX_UCX_H
#define WEFT_UCX_UCX_H

#include "protocol.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <ucp/api/ucp.h>
#include <weft/plugin/rma.h>

#define CAUSE_BYTES 512
#define ROUTE_BYTES 192
#define LIST_BYTES 4096

#define LIST_EACH(item, head) TAILQ_FOREACH(item, head, list)

typedef struct net net_t;
typedef struct endpoint endpoint_t;

/* What UCX may use. */
typedef struct devices {
    inet_list_t ip;
    char names[LIST_BYTES]; /* interfaces and RDMA ports, as UCX_NET_DEVICES lists them */
    size_t interfaces, rdma_ports;
    bool has_efa;
} devices_t;

/* The plugin's part of a send or a fetch, in its `scratch`. */
typedef struct transfer {
    TAILQ_ENTRY(transfer) list; /* in `running` or `finished` */
    endpoint_t *endpoint;
    void *request; /* NULL until the call that starts it has returned */
    bool ended;
    bool lends_buffer;  /* of a send: by rendezvous, in which the peer may read it */
    uint64_t announced; /* the length of the payload, of which a fetch may take less */
    message_t frame;    /* of a send */
} transfer_t;
TAILQ_HEAD(transfer_list, transfer);

/* A message that is not yet delivered or fetched. Its address is the ticket. */
typedef struct arrival {
    TAILQ_ENTRY(arrival) list; /* in `held` or `tickets` */
    void *rendezvous;          /* UCP's descriptor; NULL if the payload is here */
    uint64_t length;
    size_t header_bytes;
    message_t frame;
    uint8_t payload[];
} arrival_t;
TAILQ_HEAD(arrival_list, arrival);

struct endpoint {
    net_t *net;
    const weft_net_link_t *link;
    TAILQ_ENTRY(endpoint) list, due_list;
    bool due; /* `progress` has callbacks to make for it */

    uint64_t key, peer_key;
    uint8_t token[TOKEN_BYTES];
    ucp_ep_h connection;
    size_t routes_tried;
    unsigned shortages; /* descriptor_shortages() when it opened */
    bool greeted, connected, broken;
    bool settled_for_tcp;    /* although there is an RDMA port */
    char route[ROUTE_BYTES]; /* for people */

    uint64_t next_sent, next_received;
    struct transfer_list running, finished;
    struct arrival_list held, tickets; /* `held` is ordered by sequence */

    counts_t done, done_there, asked_for;
    bool owes_tally;
    struct link *rma_link; /* if it serves a context */

    /* Once set, nothing more is sent, and `broken` follows when all that came is handed over. */
    char cause[CAUSE_BYTES];
};

/* An accepted connection that has not yet greeted. */
typedef struct caller {
    TAILQ_ENTRY(caller) list;
    ucp_ep_h connection;
    bool failed;
} caller_t;

typedef struct complaint {
    char logged[CAUSE_BYTES / 2]; /* UCX's first error */
    char explanation[CAUSE_BYTES];
} complaint_t;

typedef struct deputy {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t dismissal;
    bool started, dismissed;
} deputy_t;

struct net {
    const weft_host_t *host;
    const weft_job_t *job;
    devices_t devices;
    TAILQ_ENTRY(net) list; /* of those with a worker */
    pid_t process;

    /* Between the slots and the deputy, for all that follows. Recursive, as the thread that calls
     * exit keeps it. */
    pthread_mutex_t lock;
    complaint_t complaint;
    ucp_context_h context;
    ucp_worker_h worker; /* NULL until the first endpoint */
    ucp_datatype_t copying;
    int event_fd;
    size_t eager_bytes;
    bool in_progress; /* the slot of that name is running, so the core may be called back */
    bool attended;    /* it has run since the deputy last looked */
    size_t held_bytes;

    endpoint_t **slots; /* a key's low bits are its endpoint's place here */
    size_t slot_count;
    TAILQ_HEAD(, endpoint) endpoints, due;
    size_t endpoint_count, tallies_owed, closing;

    ucp_listener_h listeners[2]; /* as `ports` */
    uint16_t ports[2];
    TAILQ_HEAD(, caller) callers;
    size_t caller_count;

    deputy_t deputy;
};

static inline transfer_t *transfer_of(weft_net_op_t *op)
{
    _Static_assert(sizeof(transfer_t) <= sizeof(op->scratch), "it lives in the scratch space");
    return (transfer_t *)op->scratch;
}

static inline weft_net_op_t *op_of(transfer_t *transfer)
{
    return (weft_net_op_t *)((char *)transfer - offsetof(weft_net_op_t, scratch));
}

static inline size_t family_of(const inet_address_t *address)
{
    return address->version == 6;
}

/* engine.c. It takes the lock around every slot, so the other files need not. */
void net_lock(net_t *net);
void net_unlock(net_t *net);

/* devices.c */
weft_status_t devices_choose(const weft_host_t *host, const weft_job_t *job, const char *preferred,
                             devices_t *devices);
/* Whether a list separated by commas has this item. */
bool list_has(const char *list, const char *item);

/* config.c */
weft_status_t config_check(const weft_host_t *host);
/* `transports` is NULL for the user's. */
ucs_status_t config_make_context(const devices_t *devices, const char *transports,
                                 ucp_context_h *context);
size_t config_eager_bytes(const devices_t *devices);
weft_status_t config_check_rma(const weft_host_t *host);
bool config_has_atomics(void);

/* imports.c */
/* From now on, UCX's descriptors are close-on-exec and above 2. False, with errno set, if not. */
bool imports_redirect(void);
/* How often UCX has been refused a descriptor in this process. */
unsigned descriptor_shortages(void);

/* exit.c */
void exit_watch(net_t *net);
void exit_unwatch(net_t *net);
int exit_aware_epoll_wait(int epoll, struct epoll_event *events, int capacity, int milliseconds);

/* log.c */
void log_divert(void);
/* Clears `complaint` and has it take this thread's errors; NULL as the thread leaves the plugin. */
void log_capture(complaint_t *complaint);
/* `status` in words, with what has been captured. */
const char *log_explain(complaint_t *complaint, ucs_status_t status);

/* worker.c */
weft_status_t worker_start(net_t *net);
void worker_stop(net_t *net);
/* Fails unless the process can open `count` more descriptors. */
weft_status_t worker_require_descriptors(const net_t *net, size_t count);
weft_status_t worker_fail_for_descriptors(const net_t *net);
/* Fails because UCX cannot do `what`. */
weft_status_t worker_fail(net_t *net, const char *what, ucs_status_t status);

/* deputy.c */
weft_status_t deputy_start(net_t *net);
/* Without the lock. */
void deputy_stop(net_t *net);

/* endpoint.c */
weft_status_t endpoint_open(net_t *net, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes);
void endpoint_close(endpoint_t *endpoint);
/* The endpoint whose key starts the frame, or NULL. */
endpoint_t *endpoint_addressed(const net_t *net, const void *frame, size_t bytes);
/* Keeps the first cause only. */
void endpoint_fail(endpoint_t *endpoint, const char *format, ...) WEFT_PRINTF(2);
void endpoint_fail_with(endpoint_t *endpoint, ucs_status_t status);
void endpoint_fail_malformed(endpoint_t *endpoint);

/* connect.c */
weft_status_t endpoint_connect(endpoint_t *endpoint, const void *handle, size_t handle_bytes);
/* Adds to `params` what all connections have in common. */
ucs_status_t connection_create(net_t *net, ucp_ep_params_t params, ucp_ep_h *connection);
/* Starts to close it by force; `closing` counts those that are not yet gone. */
void connection_close(net_t *net, ucp_ep_h connection);
ucs_status_t on_greeting(void *state, const void *frame, size_t frame_bytes, void *data,
                         size_t length, const ucp_am_recv_param_t *about);

/* listener.c */
weft_status_t listeners_open(net_t *net);
void listeners_close(net_t *net);
caller_t *caller_find(const net_t *net, ucp_ep_h connection);
/* Leaves its connection open. */
void caller_forget(net_t *net, caller_t *caller);
/* Hangs up on those that have failed, and on the oldest of too many. */
void callers_prune(net_t *net);
/* `address` may be NULL for all of a family. */
ucs_sock_addr_t socket_address(size_t family, const inet_address_t *address, uint16_t port,
                               struct sockaddr_storage *storage);

/* send.c */
weft_status_t send_message(endpoint_t *endpoint, weft_net_op_t *op);
/* Sends a copy of a frame that has no payload. */
void send_frame(endpoint_t *endpoint, frame_type_t type, const void *frame, size_t bytes);
void transfer_prepare(transfer_t *transfer, endpoint_t *endpoint);
/* Takes what UCP gave for a send or a fetch, and returns as those slots do. */
weft_status_t transfer_started(transfer_t *transfer, ucs_status_ptr_t request, uint64_t *done);
void transfer_ended(transfer_t *transfer, ucs_status_t status, uint64_t *done);

/* receive.c */
ucs_status_t on_message(void *state, const void *frame, size_t frame_bytes, void *data,
                        size_t length, const ucp_am_recv_param_t *about);
/* Delivers or announces the held messages whose turn has come. */
void receive_hand_over(endpoint_t *endpoint);
weft_status_t receive_fetch(endpoint_t *endpoint, uint64_t ticket, weft_net_op_t *op);
void receive_drop_all(endpoint_t *endpoint);

/* datatype.c. For a send from memory that cannot be registered, and a fetch that drops what does
 * not fit. */
ucs_status_t datatype_make_copying(ucp_datatype_t *datatype);

/* flush.c */
weft_status_t flush(endpoint_t *endpoint);
ucs_status_t on_tally(void *state, const void *frame, size_t frame_bytes, void *data, size_t length,
                      const ucp_am_recv_param_t *about);
void tallies_answer(net_t *net);

/* rma.c. Its slots take the lock themselves. */
extern const weft_rma_vtable_t rma_vtable;
/* The link's connection is about to be closed. */
void rma_prepare_close(struct link *link);
/* Whether UCP still works on an operation of the link. */
bool rma_is_running(const struct link *link);

/* progress.c */
/* One turn of the worker. Returns whether anything moved. */
bool progress_worker(net_t *net);
bool progress(net_t *net);
weft_status_t progress_arm(net_t *net, int *fd);
void progress_make_due(endpoint_t *endpoint);

#endif
