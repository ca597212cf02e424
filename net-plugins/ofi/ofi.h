/* The state of the ofi engine, and what its files ask of each other.
 *
 * libfabric can take a buffer back from a transfer only by closing the whole fid_ep. So each
 * communicator has one of its own, in a port, and a failed communicator spares the others. */
#ifndef WEFT_OFI_OFI_H
#define WEFT_OFI_OFI_H

#include "descriptors.h"
#include "protocol.h"

#include <netinet/in.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <signal.h>
#include <sys/queue.h>
#include <time.h>
#include <weft/plugin/rma.h>

#define CAUSE_BYTES 384
#define COPY_BYTES ((size_t)8 << 10) /* the longest payload that is copied behind its frame */

#define LIST_EACH(item, head) TAILQ_FOREACH(item, head, list)

typedef struct net net_t;
typedef struct port port_t;
typedef struct endpoint endpoint_t;
typedef struct incoming incoming_t;
typedef struct pool pool_t;

/* The provider and device in use, and how to drive them. */
typedef struct provider {
    struct fi_info *info;
    bool is_tcp, is_efa, is_rxm;
    bool needs_polling;
    bool registers; /* FI_MR_LOCAL */
    uint64_t tag_mask;
    size_t message_bytes, piece_bytes;
    size_t frame_receives, payload_receives; /* shares of a port's receive queue */
    char label[128];                         /* for people */
} provider_t;

typedef enum work_kind {
    WORK_SPARE,
    WORK_SEND_FRAME,
    WORK_SEND_PAYLOAD,
    WORK_RECEIVE_FRAME,
    WORK_RECEIVE_PAYLOAD,
    WORK_ONE_SIDED
} work_kind_t;

/* One libfabric operation. It belongs to the port, since it may outlive its endpoint. */
typedef struct work {
    struct fi_context2 context; /* the provider's while it is posted; first, to share the address */
    TAILQ_ENTRY(work) list;
    pool_t *pool;
    work_kind_t kind;
    endpoint_t *endpoint; /* NULL once that is closed, and in the receive of a frame */

    frame_t *frame;
    size_t frame_bytes;
    void *payload; /* outside the frame */
    size_t payload_bytes;
    uint64_t tag;
    void *descriptor;
    struct fid_mr *registration; /* if one was made for this work alone */

    weft_net_op_t *op; /* whose buffer it uses, if any */
    incoming_t *incoming;
    void *stash; /* owned */
    weft_rma_op_t *one_sided;
} work_t;
TAILQ_HEAD(work_list, work);

/* Works, each with a frame of `frame_bytes` in registered memory. It grows on demand. */
struct pool {
    size_t frame_bytes;
    struct work_list spare;
    SLIST_HEAD(, block) blocks;
};

/* In place of the frame of a one-sided work. */
typedef struct operands {
    uint64_t operand, compare, old;
} operands_t;

/* A window's registration with one port. The window's `state` is the first of them. */
typedef struct exposure {
    LIST_ENTRY(exposure) in_port;
    struct exposure *next;
    port_t *port;      /* NULL once that is shut */
    struct fid_mr *mr; /* NULL also if it was refused */
} exposure_t;

/* The plugin's part of a send, in its `scratch`. */
typedef struct outgoing {
    TAILQ_ENTRY(outgoing) list; /* in `queued` or `offers` */
    uint64_t id, pulled;
    unsigned works;
    bool awaits_pull;
} outgoing_t;
TAILQ_HEAD(outgoing_list, outgoing);

/* An offer, from its arrival to the end of its fetch. Its address is the ticket. */
struct incoming {
    TAILQ_ENTRY(incoming) list; /* in `restless` or `resting` */
    weft_net_op_t *op;
    uint64_t id, length, arrived;
    void *stash; /* a pushed payload that has arrived outside the fetch's buffer */
    unsigned patience;
    bool pushed, receiving, is_restless;
};
TAILQ_HEAD(incoming_list, incoming);

/* The provider's TCP connection to a peer. The descriptor is the provider's to close. */
typedef struct connection {
    int fd; /* -1: unknown */
    ino_t inode;
    uint16_t own_port;
} connection_t;

struct endpoint {
    port_t *port;
    const weft_net_link_t *link;
    TAILQ_ENTRY(endpoint) list, due_list;
    bool due; /* `progress` has something to try again or to report */

    handle_t own, peer; /* `peer` has no version before the first endpoint_connect */
    fi_addr_t address;
    connection_t connection;
    double round_at;
    uint16_t peer_tcp_port;
    bool knocked, greeted, heard, connected;

    struct outgoing_list queued, offers;
    struct work_list unposted, sending;
    size_t sends;                      /* in those two lists */
    size_t message_bytes, piece_bytes; /* the smaller of the two sides' */
    uint32_t frames_sent;
    uint64_t offers_sent, credit;

    struct work_list ahead, receiving, one_sided;
    struct incoming_list restless, resting;
    uint32_t frames_seen, frames_ahead;
    uint64_t offers_seen, pulls_sent, credit_held, credit_owed;

    /* Once set, nothing more is sent, and `broken` follows when all that came has been read. */
    char cause[CAUSE_BYTES];
    bool broken;
};

struct port {
    net_t *net;
    TAILQ_ENTRY(port) list;
    uint32_t channel;
    struct fid_domain *domain;
    struct fid_av *av;
    struct fid_cq *cq;
    struct fid_eq *eq; /* NULL unless the provider reports errors there */
    struct fid_ep *ep; /* NULL once it is shut */
    int wait_fd;       /* -1 if the provider has none */
    handle_t handle;   /* what its endpoints have in common */

    pool_t send_frames, receive_frames, payloads, operands;
    size_t frame_receives, payload_receives; /* posted */
    SLIST_HEAD(, registration) registrations;
    LIST_HEAD(, exposure) exposures;

    TAILQ_HEAD(endpoint_list, endpoint) endpoints, due;
    endpoint_t **by_rank;
};

struct net {
    const weft_host_t *host;
    const weft_job_t *job;
    provider_t provider;
    struct fid_fabric *fabric;
    struct fid_domain *domain; /* that the ports share, if they do */
    uint64_t keys_used;
    int epoll, timer;
    bool timer_set;
    size_t connecting;
    double next_check;
    TAILQ_HEAD(, port) ports;
};

/* What manners_begin found. */
typedef struct manners {
    sigset_t mask;
    struct sigaction actions[NSIG];
    unsigned held;
    int *inheritable;
    size_t count;
    bool listed;
} manners_t;

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline double seconds_now(void)
{
    struct timespec clock;

    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

static inline outgoing_t *outgoing_of(weft_net_op_t *op)
{
    _Static_assert(sizeof(outgoing_t) <= sizeof(op->scratch), "it lives in the scratch space");
    return (outgoing_t *)op->scratch;
}

/* A TCP provider may accept a connection in any call that makes its progress: a read of the queue,
 * a wait, or a post that finds no room. Gives what standard_fds_release takes. */
static inline unsigned hold_while_connecting(const net_t *net)
{
    return net->connecting && net->provider.is_tcp ? standard_fds_hold() : 0;
}

static inline const weft_net_host_t *core_of(const endpoint_t *endpoint)
{
    return endpoint->port->net->host->net;
}

/* Functions that give an int follow libfabric: 0, or a negative error number. */

/* engine.c */
/* Does nothing once it has succeeded. */
weft_status_t net_choose_provider(net_t *net);
/* Readies the job for a port: its provider, fabric, epoll set and timer. */
weft_status_t net_prepare(net_t *net);
weft_status_t net_fail(const net_t *net, const char *what, int error);
/* "", or what to do about the error, starting with a semicolon. */
const char *remedy_for(int error);

/* provider.c */
/* The caller frees `provider->info`. */
weft_status_t provider_choose(const weft_host_t *host, const weft_job_t *job,
                              const char *preferred_address, provider_t *provider);

/* manners.c */
/* These enclose calls that set libfabric up. It then keeps no signal handler, its new threads
 * take no signal, and its new descriptors are close-on-exec and above 2. */
void manners_begin(manners_t *manners);
void manners_end(manners_t *manners);
/* Calls `visit` for the process's descriptors until it gives true. -FI_ENOENT if it never does. */
int descriptors_search(bool (*visit)(int fd, void *context), void *context);

/* port.c */
/* The communicator's port, which is made if there is none. */
weft_status_t port_get(net_t *net, uint32_t channel, port_t **port);
/* Ends all of the port's transfers. Completions that are queued can still be read. */
void port_shut(port_t *port);
void port_release_if_unused(port_t *port);
/* Posts receives for frames until the port has its share. */
int port_replenish(port_t *port);

/* memory.c */
void pool_init(pool_t *pool, size_t frame_bytes);
int work_take(port_t *port, pool_t *pool, work_kind_t kind, work_t **work);
/* Takes a work for a payload, and registers that if the provider demands it. */
int work_take_payload(endpoint_t *endpoint, work_kind_t kind, void *payload, size_t bytes,
                      work_t **work);
void work_give(work_t *work);
/* Whether a completion's context is a work of this port that is in use. */
bool work_is_taken(const port_t *port, const void *context);
/* The window's registration, which is made if there is none. NULL, with a warning, if that fails.
 */
struct fid_mr *memory_expose(port_t *port, weft_rma_window_t *window);
void memory_close_window(void *state, weft_rma_window_t *window);
void memory_deregister(port_t *port);
void memory_free(port_t *port);
void memory_forget(void *state, uint64_t allocation);

/* endpoint.c */
weft_status_t endpoint_open(void *state, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes);
weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes);
void endpoint_close(void *state);
/* Both keep the first cause only. */
void endpoint_fail(endpoint_t *endpoint, const char *format, ...) WEFT_PRINTF(2);
void endpoint_fail_to(endpoint_t *endpoint, const char *what, int error);

/* tcp.c */
/* Finds the connection that the provider has made for the endpoint. */
int tcp_find(endpoint_t *endpoint);
/* Fails the endpoint, and gives false, if the provider has closed its connection. */
bool tcp_check(endpoint_t *endpoint);
/* Whether the peer's kernel has all that the provider has reported as sent. */
bool tcp_is_drained(endpoint_t *endpoint);

/* transmit.c */
weft_status_t transmit_send(void *state, weft_net_op_t *op);
weft_status_t transmit_flush(void *state);
/* Sends a HELLO or a PULL. */
void transmit_frame(endpoint_t *endpoint, frame_type_t type, const void *body, size_t bytes);
/* Posts what has had to wait, and returns whether there was any that could be. */
bool transmit_resume(endpoint_t *endpoint);
void transmit_completed(work_t *work, bool failed);
/* False if no offer fits. */
bool transmit_pulled(endpoint_t *endpoint, const pull_t *pull);

/* receive.c */
weft_status_t receive_fetch(void *state, uint64_t ticket, weft_net_op_t *op);
void receive_frame_completed(port_t *port, work_t *work, size_t bytes, bool failed);
void receive_payload_completed(port_t *port, work_t *work, size_t bytes, bool failed);
bool receive_resume(endpoint_t *endpoint);
void receive_drop_all(endpoint_t *endpoint);

/* rma.c */
extern const weft_rma_vtable_t rma_vtable;
void rma_completed(work_t *work, bool failed);

/* progress.c */
bool progress(void *state);
weft_status_t progress_arm(void *state, int *fd);
void progress_make_due(endpoint_t *endpoint);

#endif
