/* The verbs engine: the state that its files share.
 *
 * An endpoint has one to eight paths, each from a NIC here to one of the peer's, and on each path
 * some lanes, which are reliable queue pairs. Completions only change this state, so they can be
 * collected at any time; the core is called back when `progress` serves the endpoint. */
#ifndef WEFT_VERBS_VERBS_H
#define WEFT_VERBS_VERBS_H

#include "front.h"
#include "hooks.h"
#include "paths.h"
#include "shares.h"

#include <sys/param.h>
#include <sys/queue.h>
#include <time.h>
#include <weft/plugin/device.h>
#include <weft/plugin/rma.h>

#define SEND_QUEUE_DEPTH 64
#define SHARED_INBOX_SLOTS 256
#define PRIVATE_INBOX_SLOTS (WINDOW + MAX_GRANTS)
#define INBOX_BATCH 8
#define SLAB_SLOTS 64
#define INLINE_BYTES 216
#define LANE_BUCKETS 256
#define WHY_BYTES 288
#define MOST_READS 16
#define WORDS_BYTES (SEND_QUEUE_DEPTH * sizeof(uint64_t))

/* A work request's id is this with its ordinal on the lane, or else a slot's index in its inbox. */
#define ID_SEND (UINT64_C(1) << 63)

typedef struct net net_t;
typedef struct nic nic_t;
typedef struct lane lane_t;
typedef struct endpoint endpoint_t;

/* Registrations of one range, by NIC. */
typedef struct region {
    struct ibv_mr *on[MAX_NICS];
    uint64_t allocation; /* 0: it lasts for one transfer */
    uint32_t users;   /* its cache or window, and transfers: a program may free a buffer in use */
    uint32_t refused; /* NICs on which it cannot be registered */
    LIST_ENTRY(region) in_cache;
} region_t;

/* A registered buffer for one frame on its way out. */
typedef struct slot {
    uint8_t *bytes;
    const region_t *region;
    SLIST_ENTRY(slot) in_free;
} slot_t;

/* WORDS_BYTES that one NIC may read and write. */
typedef struct words {
    uint64_t *at;
    struct ibv_mr *registration;
} words_t;

/* A queue pair that is connected to itself, and takes one request at a time. */
typedef struct loopback loopback_t;

/* Posted receives: a NIC's shared receive queue or, if it has none, one lane's own. */
typedef struct inbox {
    struct ibv_srq *shared;
    struct ibv_qp *owner;
    uint8_t *memory; /* NULL on a lane that carries no frames */
    struct ibv_mr *registration;
    uint32_t depth, spent_count;
    uint16_t spent[INBOX_BATCH]; /* to be posted again */
} inbox_t;

typedef struct completions {
    struct ibv_cq *queue;
    nic_t *nic;
    int room; /* entries that no lane has reserved */
    bool armed;
    SLIST_ENTRY(completions) in_net;
} completions_t;

/* One port of one device. */
struct nic {
    net_t *net;
    rdma_device_t device;
    struct ibv_context *context;
    uint8_t index, port, gid_index;
    uint16_t pkey_index;
    card_t card;
    struct ibv_device_attr limits;
    double down_since; /* 0 while it is up */
    bool changed;      /* `card` must be read again */
    bool ruined, warned;

    /* From its first lane on. */
    struct ibv_pd *domain;
    struct ibv_comp_channel *channel;
    inbox_t inbox;
    void *hook_state;
    loopback_t *for_atomics, *for_flushes;
    bool cannot_flush;                      /* until its port comes up again */
    SLIST_HEAD(, lane) lanes[LANE_BUCKETS]; /* by queue pair number */
    uint64_t bytes_written;
};

/* An operation whose bytes some NICs have written towards a GPU, which may not see them yet. */
typedef struct flush {
    TAILQ_ENTRY(flush) in_net;
    endpoint_t *endpoint;
    region_t *region;
    const void *address;
    uint32_t nics;
    bool covered;       /* by the read that is under way */
    weft_rma_op_t *get; /* NULL: this is part of a work_t */
} flush_t;

/* What the engine keeps in an operation's scratch. */
typedef struct work {
    STAILQ_ENTRY(work) in_queue;
    uint64_t ticket;
    uint64_t wanted, granted, moved; /* bytes */
    bool placing;                    /* of a fetch: all of it comes as data frames, in order */
    flush_t flush;
} work_t;
typedef STAILQ_HEAD(work_queue, work) work_queue_t;

/* The same for a one-sided operation. */
typedef union rma_work {
    weft_rma_op_t *earlier; /* of a put into a GPU: another that the same read makes visible */
    flush_t flush;          /* of a get into one */
} rma_work_t;

/* A grant at the receiver. */
typedef struct grant {
    work_t *work; /* NULL: free */
    region_t *region;
    uint64_t offset;
    uint32_t bytes, missing;
} grant_t;

/* A grant at the sender. */
typedef struct source {
    grant_frame_t grant;
    work_t *work;
    uint8_t *bytes;
    region_t *region;
    uint32_t left;
    LIST_ENTRY(source) in_endpoint;
} source_t;

/* A part of a source: waiting in a queue, or posted as one write. */
typedef struct piece {
    source_t *source;
    uint32_t offset, bytes;
} piece_t;

typedef struct queued_piece {
    piece_t piece;
    STAILQ_ENTRY(queued_piece) in_queue;
} queued_piece_t;
typedef STAILQ_HEAD(piece_queue, queued_piece) piece_queue_t;

/* A work request that has not completed: a numbered frame, a write, a one-sided operation, or none.
 */
typedef struct request {
    bool is_frame;
    uint32_t number; /* of the frame */
    slot_t *slot;    /* the request's until it completes, since the NIC may read it till then */
    piece_t piece;
    double posted_at;
    uint64_t delivered_before;
    weft_rma_op_t *op;
    const uint64_t *old; /* where its result lands */
} request_t;

struct lane {
    endpoint_t *endpoint;
    nic_t *nic;
    struct ibv_qp *queue_pair;
    completions_t *completions;
    inbox_t *inbox;
    SLIST_ENTRY(lane) in_nic;
    uint32_t index, path, first_packet, attempts;
    card_t far_card;
    bool one_sided;      /* it serves an RMA context */
    uint32_t operations; /* of that, taken and not done */

    uint32_t posted, retired, unsignalled;
    request_t requests[SEND_QUEUE_DEPTH];
    uint32_t writes_delivered, writes_arrived, writes_confirmed;
    uint64_t bytes_delivered;
    pace_t pace;

    bool left_inbox; /* it has stopped, and holds no slot of the shared inbox */
    double stopped_at;
    bool found_here; /* this side saw it fail, and was not merely told */
    lost_frame_t far_report;
    char why[WHY_BYTES];
};

/* A frame is kept until the peer has consumed it, in case its lane fails. */
typedef struct outgoing {
    uint32_t bytes;
    slot_t *slot; /* NULL if it fits below, and once it has been posted */
    uint64_t words[INLINE_BYTES / 8];
} outgoing_t;

typedef struct incoming {
    inbox_t *inbox; /* NULL: it has not arrived */
    uint32_t slot, bytes;
} incoming_t;

/* The payloads that have been announced, by ticket. Free entries form a list. */
typedef struct ticket {
    work_t *work;
    uint32_t next_free;
} ticket_t;

struct endpoint {
    net_t *net;
    const weft_net_link_t *link;
    TAILQ_ENTRY(endpoint) in_net, in_due;
    bool due, broken, reported;
    char why[WHY_BYTES];

    struct handshake *handshake; /* until it has connected */
    path_t paths[MAX_PATHS];
    uint32_t lane_count, lanes_per_path, inline_bytes;
    lane_t *lanes;
    /* Sets of lanes. One is live from its first acknowledgement until it is stopped; sealed once
     * its last completion is in; and settled once both sides have said what it delivered. */
    uint32_t carriers, preferred; /* may carry frames; are on the best paths */
    uint32_t live, stopped, sealed, to_report, reported_there, settled;
    uint16_t lost_paths;
    double owed[MAX_LANES];

    /* Frames out: counts, which wrap. */
    lane_t *carrier;
    uint32_t composed, posted, delivered, consumed_there;
    outgoing_t outgoing[WINDOW];
    /* Frames in. */
    uint32_t consumed, credited;
    incoming_t incoming[WINDOW];

    work_queue_t sends, fetches, finished;
    uint32_t flushes;
    ticket_t *tickets;
    uint32_t ticket_count, free_ticket;
    grant_t grants[MAX_GRANTS];
    uint32_t grants_used, granted_bytes;
    LIST_HEAD(, source) sources;
    uint32_t source_count;
    piece_queue_t to_write, to_copy;
};

#define CACHE_BUCKETS 64

struct net {
    const weft_host_t *host;
    const weft_job_t *job;
    const weft_value_t *settings[VERBS_SETTING_COUNT];
    const weft_value_t *cross_nic;
    double peer_timeout;

    nic_t *nics;
    uint32_t nic_count;
    const weft_device_t *home; /* the GPU from which their distances count */
    int events;                /* an epoll set; -1 until the first endpoint */
    double next_tick, next_attempt;
    unsigned busy_passes;
    SLIST_HEAD(, completions) completions;
    TAILQ_HEAD(, endpoint) endpoints, due;
    bool sealing;         /* some lane has been stopped and not sealed */
    bool cannot_cross;    /* a path between two rails has failed */
    bool cannot_register; /* the program's memory, since a fork would not be safe */
    bool warned_of_copies, warned_of_crossing;

    SLIST_HEAD(, slab) slabs;
    SLIST_HEAD(, slot) free_slots;
    bool cannot_grow, starved;
    LIST_HEAD(, region) cache[CACHE_BUCKETS]; /* by allocation */

    TAILQ_HEAD(, flush) flushes;
    nic_t *flushing; /* on which a read is under way */
    double flush_deadline;

    struct {
        uint64_t messages, work_requests, doorbells, bytes_copied, registrations;
    } counts;
};

static inline work_t *work_of(weft_net_op_t *op)
{
    _Static_assert(sizeof(work_t) <= sizeof(op->scratch), "work must fit in the scratch");
    return (work_t *)op->scratch;
}

static inline weft_net_op_t *op_of(work_t *work)
{
    return (weft_net_op_t *)((char *)work - offsetof(weft_net_op_t, scratch));
}

static inline rma_work_t *rma_work_of(weft_rma_op_t *op)
{
    _Static_assert(sizeof(rma_work_t) <= sizeof(op->scratch), "work must fit in the scratch");
    return (rma_work_t *)op->scratch;
}

static inline bool is_on_gpu(weft_memory_t memory)
{
    return memory > WEFT_MEMORY_HOST;
}

static inline double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Has the next `progress` serve it. */
static inline void endpoint_wake(endpoint_t *endpoint)
{
    if (!endpoint->due)
        TAILQ_INSERT_TAIL(&endpoint->net->due, endpoint, in_due);
    endpoint->due = true;
}

static inline void endpoint_finish(endpoint_t *endpoint, work_t *work)
{
    STAILQ_INSERT_TAIL(&endpoint->finished, work, in_queue);
    endpoint_wake(endpoint);
}

/* The best of `lanes` that are live. */
static inline uint32_t endpoint_best(const endpoint_t *endpoint, uint32_t lanes)
{
    lanes &= endpoint->live;
    return lanes & endpoint->preferred ? lanes & endpoint->preferred : lanes;
}

static inline uint32_t endpoint_nics_of(const endpoint_t *endpoint, uint32_t lanes)
{
    uint32_t nics = 0;
    EACH_BIT (i, lanes)
        nics |= 1U << endpoint->lanes[i].nic->index;
    return nics;
}

static inline uint32_t endpoint_lanes_of(const endpoint_t *endpoint, uint32_t path)
{
    return ((1U << endpoint->lanes_per_path) - 1) << path * endpoint->lanes_per_path;
}

static inline uint32_t lane_room(const lane_t *lane)
{
    return SEND_QUEUE_DEPTH - (lane->posted - lane->retired);
}

/* ---- survey.c ---- */

/* Opens the usable ports into `net->nics`, and with `warns` says why any other is not. Fails if
 * there is none. */
weft_status_t survey_open(net_t *net, bool warns);
void survey_close(net_t *net);
/* Reads the port's state and address again. If it is unusable, returns false and says why. */
bool survey_refresh(nic_t *nic, char why[WHY_BYTES]);

/* ---- locality.c ---- */

/* Sets each card's distance from the cores that this process may use. */
void locality_measure(net_t *net);
/* Adds that from the rank's GPU, which it may choose at any time. */
void locality_follow_gpu(net_t *net);

/* ---- gpu.c ---- */

/* Whether the NIC is near enough to the GPU to use its memory. Reads sysfs. */
bool gpu_is_in_reach(const nic_t *nic, const weft_device_t *gpu);
/* The slow way to or from a GPU's memory. If it fails, it breaks the endpoint. */
bool gpu_copy(endpoint_t *endpoint, void *to, const void *from, size_t bytes);
bool gpu_takes(void *state, const weft_allocation_t *allocation);
void gpu_nearest_nic(void *state, const weft_device_t *gpu, weft_net_nic_t *report);

/* ---- visibility.c ---- */

/* Ends the operation once the GPU can see its bytes. The caller has filled in all but the list. */
void visibility_await(flush_t *flush);
/* Call it while `net->flushes` has any. Returns whether one has got further. */
bool visibility_advance(net_t *net);

/* ---- nic.c ---- */

/* Makes what a NIC's lanes share, unless that has been done. */
weft_status_t nic_prepare(nic_t *nic);
void nic_release(nic_t *nic);
/* A completion queue that cannot overflow with `entries` more. NULL sets errno. */
completions_t *nic_reserve(nic_t *nic, int entries);
lane_t *nic_find_lane(const nic_t *nic, uint32_t number);
/* The access flags for one-sided operations. */
unsigned nic_remote_access(const nic_t *nic);

/* ---- loopback.c, rma.c ---- */

/* Opens `*loopback` unless it is open. False sets errno, and it must still be closed. */
bool loopback_open(nic_t *nic, loopback_t **loopback);
void loopback_close(loopback_t **loopback);
/* Posts a read or an atomic, of which the caller has set the opcode and the remote side. */
bool loopback_post(loopback_t *loopback, const struct ibv_send_wr *request, uint32_t bytes);
/* Whether that has ended. If it has failed, sets `*fault`. */
bool loopback_poll(loopback_t *loopback, const char **fault);
/* The lane's request has completed. */
void rma_retire(lane_t *lane, const request_t *record);
extern const weft_rma_vtable_t rma_vtable;

/* ---- inbox.c ---- */

/* The caller has set `shared` or `owner`. */
weft_status_t inbox_open(inbox_t *inbox, nic_t *nic, uint32_t depth, bool with_buffers);
/* Once its queue has been destroyed. */
void inbox_close(inbox_t *inbox);
/* Gives a slot back. Returns 0, or the error of posting. */
int inbox_recycle(inbox_t *inbox, uint32_t slot);

/* ---- slots.c ---- */

/* Anonymous memory that a fork leaves behind. NULL sets errno. */
uint8_t *memory_map(size_t bytes);
/* False sets errno. They may be closed either way. */
bool words_open(words_t *words, const nic_t *nic);
void words_close(words_t *words);
/* Registers the slots on a NIC, and makes the first ones. */
weft_status_t slots_prepare(nic_t *nic);
/* NULL: all are in use; every endpoint is woken when one is not. */
slot_t *slot_take(net_t *net);
void slot_release(net_t *net, slot_t *slot);
void slots_free(net_t *net);

/* ---- registration.c ---- */

bool region_find_allocation(const net_t *net, void *address, size_t bytes,
                            weft_allocation_t *found);
/* Registers a range of an allocation by the core's rule, or with NULL one of the program's own host
 * memory. NULL sets errno. */
struct ibv_mr *region_register(const nic_t *nic, const weft_allocation_t *allocation, void *address,
                               size_t bytes, unsigned access);
/* Registers a whole allocation on a set of NICs, until it is forgotten. NULL: one cannot take it.
 */
region_t *region_of(net_t *net, const weft_allocation_t *allocation, uint32_t nics);
/* Whether a transfer of this range is better registered than copied. `meets_gpu`: at one end or
 * both it lies in a GPU. */
bool region_pays(net_t *net, void *address, uint64_t bytes, bool meets_gpu);
/* Registers a range on a set of NICs. NULL: it has to be copied. */
region_t *region_acquire(net_t *net, weft_memory_t memory, void *address, size_t bytes,
                         uint32_t nics, bool written);
void region_release(region_t *region);
/* Ends its registrations. */
void region_clear(region_t *region);
void regions_forget(void *net, uint64_t allocation);
void regions_free(net_t *net);

/* ---- lane.c ---- */

/* The caller has set `endpoint`, `nic`, `index`, `path` and `far_card`. */
weft_status_t lane_open(lane_t *lane);
/* These two take a new queue pair through its states, and return 0 or an errno. */
int lane_start(lane_t *lane);
int lane_connect(lane_t *lane, uint32_t far_number, uint32_t far_first_packet);
/* Puts the queue pair in the error state, in which the NIC moves nothing more for it. */
void lane_halt(lane_t *lane);
void lane_close(lane_t *lane);
/* Numbers a work request, for which the lane has room, and returns its zeroed record. */
request_t *lane_enter(lane_t *lane, struct ibv_send_wr *request, bool signalled);
/* Asks for a completion of the request that was entered last. */
void lane_signal(lane_t *lane, struct ibv_send_wr *request);
/* Rings the doorbell for a chain of those. */
void lane_post(lane_t *lane, struct ibv_send_wr *first);
/* Asks the peer's NIC to acknowledge all that the lane has sent. */
void lane_ping(lane_t *lane);

/* ---- connect.c, endpoint.c ---- */

/* Does nothing once it has succeeded. */
weft_status_t net_open_nics(net_t *net);
weft_status_t connect_begin(endpoint_t *endpoint, void *handle, size_t *handle_bytes);
weft_status_t endpoint_connect(void *state, const void *handle, size_t handle_bytes);
weft_status_t endpoint_open(void *net, const weft_net_link_t *link, void **opened, void *handle,
                            size_t *handle_bytes);
void endpoint_close(void *state);
const char *endpoint_device_name(void *state, int index);
/* Stops all its lanes. The core hears of it once what has arrived is delivered. */
void endpoint_break(endpoint_t *endpoint, const char *format, ...) WEFT_PRINTF(2);

/* ---- frames.c ---- */

/* Starts the next frame and returns the place for `bytes` after its head. NULL: there is no credit
 * or no slot, and the endpoint will be woken when there is. */
void *frame_compose(endpoint_t *endpoint, uint8_t type, uint8_t header_bytes, size_t bytes);
/* Posts what has been composed with one doorbell, or else any credit that is overdue. */
void frames_post(endpoint_t *endpoint);
/* Takes the `consumed` of a frame that has arrived. */
void frames_credit(endpoint_t *endpoint, uint16_t consumed);
/* Takes back what a sealed lane may not have delivered, to post it again. */
void frames_recall(lane_t *lane);
weft_status_t frames_flush(void *state);

/* ---- send.c ---- */

weft_status_t send_message(void *state, weft_net_op_t *op);
/* Composes frames for the sends that wait. */
void send_queued(endpoint_t *endpoint);
/* Returns false if the grant makes no sense. */
bool send_accept_grant(endpoint_t *endpoint, const grant_frame_t *grant);
/* Posts writes and composes data frames for what has been granted. */
void send_pieces(endpoint_t *endpoint);
void send_piece_again(endpoint_t *endpoint, piece_t piece);
void send_piece_done(endpoint_t *endpoint, piece_t piece);
void send_drop_all(endpoint_t *endpoint);

/* ---- receive.c ---- */

weft_status_t receive_fetch(void *state, uint64_t ticket, weft_net_op_t *op);
/* Keeps a frame until its turn. Returns whether the slot is still in use. */
bool receive_keep(lane_t *lane, uint32_t slot, uint32_t bytes);
void receive_write(lane_t *lane, uint32_t id, uint32_t bytes);
/* Acts on the frames whose turn has come. */
void receive_frames(endpoint_t *endpoint);
/* Composes grants for the fetches that wait. */
void receive_grant(endpoint_t *endpoint);
void receive_drop_all(endpoint_t *endpoint);

/* ---- failover.c ---- */

/* Gives up a lane, and its whole path if there is another, for `why`; with NULL because the peer
 * has. */
void failover_stop(lane_t *lane, const char *why);
/* Stops the lanes of ports that stay down, and seals those that have drained. */
void failover_tick(net_t *net, double now);
/* Returns false if the report makes no sense. */
bool failover_accept(endpoint_t *endpoint, const lost_frame_t *report);
/* Composes this side's reports, and settles lanes that have both. */
void failover_advance(endpoint_t *endpoint);
/* Says, once for each NIC, that the job goes on without the lane. */
void failover_warn(lane_t *lane);

/* ---- completions.c, events.c, progress.c ---- */

/* Collects a batch from each queue, and returns whether there was any. */
bool completions_collect(net_t *net);
/* Collects at least all that were there at the call. */
void completions_drain(net_t *net);
/* Completes the writes that the peer confirms. Returns false if the receipt makes no sense. */
bool completions_accept_receipt(endpoint_t *endpoint, const receipt_frame_t *receipt);
/* Adds a NIC's descriptor to the epoll set. */
weft_status_t events_watch(nic_t *nic, int fd);
/* Handles the NICs' events and notifications. */
void events_collect(net_t *net);
/* Breaks every endpoint that uses the NIC, whose completions can no longer be trusted. */
void events_ruin(nic_t *nic, const char *what);
bool progress(void *state);
weft_status_t progress_arm(void *state, int *fd);

/* ---- explain.c ---- */

/* "cannot WHAT on NIC: errno's words; remedy", where `bytes` were to be locked. `nic` may be NULL.
 */
const char *explain_errno(char why[WHY_BYTES], const char *nic, const char *what, size_t bytes);
/* The same, through the host's `fail`. */
weft_status_t explain_failure(const net_t *net, const char *nic, const char *what, size_t bytes);
/* "NIC here to NIC there: what; remedy". */
const char *explain_lane(char why[WHY_BYTES], const lane_t *lane, const char *what,
                         const char *remedy);
/* What to do about a lane whose packets go unanswered. */
const char *explain_silence(const lane_t *lane);
const char *explain_completion(char why[WHY_BYTES], const lane_t *lane, const struct ibv_wc *entry);

#endif
