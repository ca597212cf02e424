/* weft/weft.h: messages, collectives and one-sided operations between the processes of a job.
 *
 * Rules for every function:
 * - It returns WEFT_OK or a negative status, and weft_last_error() then says why. Outputs are
 *   written on success only, unless stated.
 * - It may be called from any thread, but not from a signal handler. A callback may use only those
 *   under "Names and errors". Collective calls on one communicator must be made in one order on all
 *   its ranks; those that take no options block, bounded by WEFT_TIMEOUT unless stated.
 * - Options, configs and strings are read during the call only. Names that weft returns last as
 *   long as the process.
 * - A call refused as WEFT_ERR_INVALID or WEFT_ERR_UNSUPPORTED has done nothing. Those and
 *   WEFT_ERR_TRUNCATED leave the communicator usable. Unless stated, any other failure ends it on
 *   every rank, a timeout included. All its pending and later operations then give that status,
 *   and only shrink, destroy, queries and the calls under "Memory" still work.
 * - Once a call or its request has ended, well or not, weft never writes to its buffers again.
 * - Structs lead with their size and only grow at the end, where zero means the default. Enums
 *   gain values, so take any negative status as a failure. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The release of this header. weft_version gives that of the library. */
#define WEFT_VERSION_MAJOR 1
#define WEFT_VERSION_MINOR 0
#define WEFT_VERSION_PATCH 0

/* Internal: marks what the library exports. */
#define WEFT_API __attribute__((visibility("default")))

/* A struct with its size set and the members that are not named zero, whose address can be passed
 * to a call: `&WEFT_SIZED(weft_store_t, .put = put, .get = get)`. C++ wants the members in order,
 * and keeps the struct only until the end of the statement. */
#ifdef __cplusplus
#define WEFT_SIZED(type, ...) static_cast<const type &>(type{.size = sizeof(type), __VA_ARGS__})
#else
#define WEFT_SIZED(type, ...) ((type){.size = sizeof(type), __VA_ARGS__})
#endif

/* ---- Types ---- */

/* The most ranks of a job. */
#define WEFT_MAX_RANKS (1 << 20)
/* As the peer of weft_recv: from whichever rank sends. */
#define WEFT_ANY_RANK (-1)
/* As the color of weft_comm_split: this rank joins no group. */
#define WEFT_NO_COLOR (-1)

/* What calls return. */
typedef enum weft_status {
    WEFT_OK = 0,
    WEFT_PENDING = 1,        /* not finished yet; not a failure */
    WEFT_ERR_INVALID = -1,   /* a bad argument or setting */
    WEFT_ERR_TRUNCATED = -2, /* the message was longer than the receive buffer */
    WEFT_ERR_MISMATCH = -3,  /* ranks made different calls, or are set up differently */
    WEFT_ERR_TIMEOUT = -4,   /* a deadline passed */
    WEFT_ERR_PEER = -5,      /* a rank is gone or cannot be reached */
    WEFT_ERR_ABORTED = -6,   /* a rank called abort or shrink, or a destroy cancelled this call */
    WEFT_ERR_NO_MEMORY = -7,
    WEFT_ERR_SYSTEM = -8,      /* the operating system or a device refused */
    WEFT_ERR_UNSUPPORTED = -9, /* valid, but nothing that is loaded can do it */
    WEFT_ERR_PLUGIN = -10,     /* a plugin is missing, incompatible or broke its contract */
    WEFT_ERR_REFUSED = -11     /* the job did not admit this process */
} weft_status_t;

/* The type of a collective's elements. */
typedef enum weft_type {
    WEFT_INT8,
    WEFT_UINT8,
    WEFT_INT16,
    WEFT_INT32,
    WEFT_UINT32,
    WEFT_INT64,
    WEFT_UINT64,
    WEFT_BOOL, /* one byte; any value but 0 is true */
    WEFT_FLOAT16,
    WEFT_BFLOAT16,
    WEFT_FLOAT32,
    WEFT_FLOAT64,
    WEFT_FLOAT8_E4M3, /* no infinities: a result past 448 becomes NaN */
    WEFT_FLOAT8_E5M2
} weft_type_t;

/* The operator of a reduction.
 *
 * Integer sums and products wrap. An integer average rounds towards zero, and its sum wraps only
 * for 64-bit types. 16- and 8-bit floats accumulate in fp32 and are rounded once. MIN and MAX
 * propagate NaN and order -0 below +0. On WEFT_BOOL, SUM and MAX mean "or", PROD and MIN "and".
 * Bitwise operators on floats, and AVG on WEFT_BOOL, are invalid. */
typedef enum weft_op {
    WEFT_SUM,
    WEFT_PROD,
    WEFT_MIN,
    WEFT_MAX,
    WEFT_AVG,
    WEFT_BAND,
    WEFT_BOR,
    WEFT_BXOR
} weft_op_t;

/* Where a buffer lies. */
typedef enum weft_memory {
    WEFT_MEMORY_AUTO, /* ask a GPU's driver, if the process has loaded one */
    WEFT_MEMORY_HOST,
    WEFT_MEMORY_CUDA,
    WEFT_MEMORY_HIP
} weft_memory_t;

/* Internal: fails to compile under -fshort-enums, which would change every layout. */
typedef char weft_enums_have_32_bits_t[sizeof(weft_memory_t) == 4 ? 1 : -1];

/* A communicator: a group of ranks, numbered from 0, whose calls and failures are its own. */
typedef struct weft_comm weft_comm_t;
/* An operation whose call has returned before its end. */
typedef struct weft_request weft_request_t;
/* A grid of ranks, with a communicator along each axis. */
typedef struct weft_mesh weft_mesh_t;
/* A window and a context of one-sided operations. */
typedef struct weft_win weft_win_t;
typedef struct weft_rma weft_rma_t;

/* ---- Options and configs ---- */

/* CUDA's or HIP's NULL stream, since NULL in the options means none. */
#define WEFT_DEFAULT_STREAM ((void *)1)
/* A flag, with a stream and a request: the operation starts in the stream's order, but holds up
 * none of its later work. See weft_stream_wait. */
#define WEFT_START_ONLY 1U
/* A flag that hints, with a request: some thread will be making progress until it ends, so weft may
 * choose the faster ways that need both ranks' cores, as it does for a call that blocks. */
#define WEFT_ATTENDED 2U

/* The last argument of an operation. NULL means: block, with the default deadline. A call that
 * always blocks refuses a request or a stream. A call that has no use for `source`, `signal_value`
 * or `counter` ignores it.
 *
 * Buffers may be in a GPU's memory. Without a stream, the GPU must have finished with them by the
 * call. With one, the call returns at once: the operation starts when the stream gets there, and
 * the stream goes on when it has ended, well or not. A failure then shows in its request, if it has
 * one, and in weft_comm_check or any later call. A stream that is capturing a graph is refused. */
typedef struct weft_opts {
    size_t size;
    /* Return at once and store a request here, which weft_wait or weft_test must end. Buffers and
     * result pointers must live until then; count and offset arrays need not. A call that does not
     * return WEFT_OK stores none. */
    weft_request_t **request;
    double timeout;       /* seconds from the call; 0: WEFT_TIMEOUT; INFINITY: none */
    int *source;          /* weft_recv stores the sender's rank here */
    void *stream;         /* a cudaStream_t or hipStream_t */
    weft_memory_t memory; /* where the buffers are; WEFT_MEMORY_HOST is taken on trust */
    uint32_t flags;       /* WEFT_START_ONLY, WEFT_ATTENDED */
    /* What a put adds to its signal, read during the call. NULL: 1. */
    const uint64_t *signal_value;
    int counter;  /* a put, get, signal or atomic adds 1 to it once it is complete; 0: none */
    int reserved; /* must be 0 */
} weft_opts_t;

/* As in `weft_barrier(comm, &WEFT_OPTS(.request = &request, .timeout = 30))`. */
#define WEFT_OPTS(...) WEFT_SIZED(weft_opts_t, __VA_ARGS__)

/* A framework's key-value store, used during weft_comm_init only and from the calling thread only.
 * Each init needs a key space of its own. Keys are short strings; values are at most 4 KiB, which
 * `capacity` always holds. Both last for the call. A failure of either callback fails init.
 * Unlike other callbacks, they may use the communicators of earlier inits. */
typedef struct weft_store {
    size_t size;
    void *context;
    weft_status_t (*put)(void *context, const char *key, const void *value, size_t bytes);
    /* Does not wait: gives WEFT_PENDING while the key is absent. */
    weft_status_t (*get)(void *context, const char *key, void *value, size_t capacity,
                         size_t *bytes);
} weft_store_t;

/* How weft_comm_init joins the job. Whatever is left zero comes from the environment. Nothing here
 * is used after init returns. */
typedef struct weft_config {
    size_t size;
    int rank; /* read only if `ranks` is set */
    int ranks;
    const char *root;          /* "host:port" or "[v6 address]:port"; rank 0 listens there */
    const weft_store_t *store; /* used instead of a root */
    /* "WEFT_NAME=value" strings, then NULL. They beat the environment. */
    const char *const *settings;
} weft_config_t;

/* As in `weft_comm_init(&WEFT_CONFIG(.rank = 0, .ranks = 2, .root = "first:29000"), &comm)`. */
#define WEFT_CONFIG(...) WEFT_SIZED(weft_config_t, __VA_ARGS__)

/* ---- Names and errors ---- */

/* The library's release, such as "1.0.0". */
WEFT_API const char *weft_version(void);
/* Why this thread's last failed call failed, as a sentence; never NULL. Valid until the thread's
 * next failure or its end. */
WEFT_API const char *weft_last_error(void);
/* Such as "WEFT_ERR_PEER", "bfloat16" and "sum"; "unknown" for a value out of range. */
WEFT_API const char *weft_status_name(weft_status_t status);
WEFT_API const char *weft_type_name(weft_type_t type);
WEFT_API const char *weft_op_name(weft_op_t op);
/* Bytes per element; 0 for a value out of range. */
WEFT_API size_t weft_type_size(weft_type_t type);

/* ---- Communicators ---- */

/* Joins the job. Collective, and bounded by WEFT_INIT_TIMEOUT. `config` may be NULL. With no rank
 * or size given, they come from the innermost of srun, mpirun and torchrun; with none of those, the
 * job is this process alone. */
WEFT_API weft_status_t weft_comm_init(const weft_config_t *config, weft_comm_t **comm);
/* Collective. Ranks of one color (>= 0) form a communicator, ordered by key and then by rank.
 * WEFT_NO_COLOR gives NULL. The new communicator fails and is destroyed apart from `comm`. */
WEFT_API weft_status_t weft_comm_split(weft_comm_t *comm, int color, int key, weft_comm_t **sub);
/* Makes a communicator of the ranks that are still there. Collective over those, which all get the
 * same members, in their old order. Ends `comm` if it has not failed yet; it must still be
 * destroyed. Its windows and contexts end with it, and its splits go on. A rank that has not called
 * by the deadline is left out. If a member dies or stalls once it has called, the result may fail
 * like any communicator and can be shrunk in turn. Always blocks. */
WEFT_API weft_status_t weft_comm_shrink(weft_comm_t *comm, const weft_opts_t *opts,
                                        weft_comm_t **survivors);
/* Ends the communicator on every rank with WEFT_ERR_ABORTED, blocked calls included. Waits for no
 * peer and frees nothing. It ends another thread's destroy too, and does nothing after that; for
 * the communicator to be valid then, one of its requests must not have been waited for yet. */
WEFT_API weft_status_t weft_comm_abort(weft_comm_t *comm);
/* Local. Finishes pending sends, collectives and calls on streams within their deadlines, cancels
 * other receives, reports a mismatch or a failure on a stream that no call has yet, and frees the
 * communicator whatever it returns. Requests stay valid until they are waited for; a cancelled one
 * gives WEFT_ERR_ABORTED. NULL is ignored. */
WEFT_API weft_status_t weft_comm_destroy(weft_comm_t *comm);

/* The failure that has ended the communicator, with its words in weft_last_error(), or WEFT_OK.
 * Once a stream has gone past its calls, this tells whether they succeeded. */
WEFT_API weft_status_t weft_comm_check(weft_comm_t *comm);

/* This rank's number, and how many ranks there are. -1 and 0 for NULL, which is what a rank outside
 * a group holds. */
WEFT_API int weft_comm_rank(const weft_comm_t *comm);
WEFT_API int weft_comm_size(const weft_comm_t *comm);
/* The net plugin that reaches `peer` now, or would be tried first ("self" for this rank); or NULL
 * for a bad argument. */
WEFT_API const char *weft_comm_net(const weft_comm_t *comm, int peer);
/* The rank that `peer` got from weft_comm_init, or -1 for a bad argument. */
WEFT_API int weft_comm_job_rank(const weft_comm_t *comm, int peer);

/* Where a peer is, and what reaches it. */
typedef struct weft_route {
    size_t size;
    const char *host_name; /* lasts as long as the communicator; two hosts may share a name */
    int host;              /* from 0, in the order of the hosts' first ranks */
    int reserved;
    char devices[256]; /* this rank's, for people, one a line; "" until the two have connected */
} weft_route_t;

/* Local. Fills `route`, whose `size` the caller has set. */
WEFT_API weft_status_t weft_comm_route(const weft_comm_t *comm, int peer, weft_route_t *route);

/* ---- Requests ---- */

/* Blocks until the operation ends, frees the request and returns the operation's status. Any thread
 * may end a request, but no other may be using it then. */
WEFT_API weft_status_t weft_wait(weft_request_t *request);
/* Makes progress without blocking. Gives WEFT_PENDING, or acts as weft_wait. */
WEFT_API weft_status_t weft_test(weft_request_t *request);
/* Returns at once, and makes the stream's later work wait until the operation has ended, well or
 * not. The request must still be ended by weft_wait or weft_test. */
WEFT_API weft_status_t weft_stream_wait(weft_request_t *request, void *stream);
/* For a caller that watches several requests, or cannot block for long. Makes progress, sleeping as
 * weft_wait does, until the number of calls that have ended on `comm` differs from `*ended`, which
 * it then updates; start that at 0. Gives WEFT_PENDING after `seconds`, which may be 0, and up to
 * 0.1 s late. It frees no request and reports no failure of theirs: ask weft_test. */
WEFT_API weft_status_t weft_comm_progress(weft_comm_t *comm, uint64_t *ended, double seconds);

/* ---- Memory ---- */

/* Local. Page-aligned, zeroed memory that ranks on this host read directly. It serves every
 * communicator that stems from the same init, and lasts until it is freed or the last of them is
 * destroyed. A forked child shares it instead of getting a copy. 0 bytes gives NULL. If the options
 * name a GPU's kind of memory, it is on the calling thread's device, or else on the first. It takes
 * no request or stream, and a failure leaves the communicator usable. */
WEFT_API weft_status_t weft_mem_alloc(weft_comm_t *comm, size_t bytes, const weft_opts_t *opts,
                                      void **ptr);
/* Local. Frees what weft_mem_alloc gave, through any communicator that it serves. Refuses memory
 * that a window lies in. NULL is ignored. */
WEFT_API weft_status_t weft_mem_free(weft_comm_t *comm, void *ptr);

/* ---- Messages ---- */

/* Sends to `peer`, which may be this rank. Tags are >= 0. Messages with one sender and tag are
 * received in the order sent. A send ends when its buffer may be reused, which is only once the
 * peer receives it if the message is large, or if the peer already holds 64 MiB of messages that it
 * has not received. So two ranks that swap messages should post their receives first. */
WEFT_API weft_status_t weft_send(weft_comm_t *comm, const void *buf, size_t bytes, int peer,
                                 int tag, const weft_opts_t *opts);
/* Receives a message with that tag, and stores its length in `received`, which may be NULL. `peer`
 * may be WEFT_ANY_RANK. On WEFT_ERR_TRUNCATED the message is used up, `buf` holds its first
 * `capacity` bytes, and `received` its whole length and the options' `source` its sender. */
WEFT_API weft_status_t weft_recv(weft_comm_t *comm, void *buf, size_t capacity, int peer, int tag,
                                 size_t *received, const weft_opts_t *opts);

/* ---- Collectives ----
 * A buffer with a block for each rank holds them in rank order. In the v-forms, arrays with an
 * entry for each rank give the blocks' counts and offsets; NULL offsets mean "packed in rank
 * order". Counts and offsets are in elements. The two ends of a block must agree on its count, but
 * each rank has offsets of its own.
 *
 * Buffers need no alignment. One that this rank does not use, or that has no elements, may be NULL.
 * Each rank chooses for itself whether to work in place, in the one layout given for the call; any
 * other overlap of input and output is invalid. A rank's buffers are all in host memory or all on
 * one GPU. The ranks must agree on which of the two, except in gatherv, scatterv and alltoallv. */

/* Ends once every rank has called it. */
WEFT_API weft_status_t weft_barrier(weft_comm_t *comm, const weft_opts_t *opts);
/* Copies the root's `buf` into every other rank's. */
WEFT_API weft_status_t weft_broadcast(weft_comm_t *comm, void *buf, size_t count, weft_type_t type,
                                      int root, const weft_opts_t *opts);

/* Reduces all ranks' `send`, element by element, into the root's `recv` or into every rank's.
 * In place: `send == recv`. */
WEFT_API weft_status_t weft_reduce(weft_comm_t *comm, const void *send, void *recv, size_t count,
                                   weft_type_t type, weft_op_t op, int root,
                                   const weft_opts_t *opts);
WEFT_API weft_status_t weft_allreduce(weft_comm_t *comm, const void *send, void *recv, size_t count,
                                      weft_type_t type, weft_op_t op, const weft_opts_t *opts);

/* Each rank's `send` becomes its block of the root's `recv`. In place: `send` is this rank's block
 * of `recv`. In gatherv only the root's arrays are read. */
WEFT_API weft_status_t weft_gather(weft_comm_t *comm, const void *send, void *recv,
                                   size_t count_per_rank, weft_type_t type, int root,
                                   const weft_opts_t *opts);
WEFT_API weft_status_t weft_gatherv(weft_comm_t *comm, const void *send, size_t send_count,
                                    void *recv, const size_t *recv_counts,
                                    const size_t *recv_offsets, weft_type_t type, int root,
                                    const weft_opts_t *opts);
/* Each rank's `send` becomes its block of every rank's `recv`. In place: `send` is this rank's
 * block of `recv`. In allgatherv a rank sends `recv_counts[rank]` elements. */
WEFT_API weft_status_t weft_allgather(weft_comm_t *comm, const void *send, void *recv,
                                      size_t count_per_rank, weft_type_t type,
                                      const weft_opts_t *opts);
WEFT_API weft_status_t weft_allgatherv(weft_comm_t *comm, const void *send, void *recv,
                                       const size_t *recv_counts, const size_t *recv_offsets,
                                       weft_type_t type, const weft_opts_t *opts);

/* Each rank's `recv` gets its block of the root's `send`. In place: `recv` is this rank's block of
 * `send`, whose other blocks stay as they were. In scatterv only the root's arrays are read. */
WEFT_API weft_status_t weft_scatter(weft_comm_t *comm, const void *send, void *recv,
                                    size_t count_per_rank, weft_type_t type, int root,
                                    const weft_opts_t *opts);
WEFT_API weft_status_t weft_scatterv(weft_comm_t *comm, const void *send, const size_t *send_counts,
                                     const size_t *send_offsets, void *recv, size_t recv_count,
                                     weft_type_t type, int root, const weft_opts_t *opts);
/* Each rank's `recv` gets its block of the reduction of all ranks' `send`. In place: as in
 * weft_scatter. In reduce_scatterv a rank receives `send_counts[rank]` elements. */
WEFT_API weft_status_t weft_reduce_scatter(weft_comm_t *comm, const void *send, void *recv,
                                           size_t count_per_rank, weft_type_t type, weft_op_t op,
                                           const weft_opts_t *opts);
WEFT_API weft_status_t weft_reduce_scatterv(weft_comm_t *comm, const void *send,
                                            const size_t *send_counts, const size_t *send_offsets,
                                            void *recv, weft_type_t type, weft_op_t op,
                                            const weft_opts_t *opts);

/* Block j of rank i's `send` becomes block i of rank j's `recv`. In place: `send == recv`, and in
 * the v-form equal counts and offsets on both sides. */
WEFT_API weft_status_t weft_alltoall(weft_comm_t *comm, const void *send, void *recv,
                                     size_t count_per_peer, weft_type_t type,
                                     const weft_opts_t *opts);
WEFT_API weft_status_t weft_alltoallv(weft_comm_t *comm, const void *send,
                                      const size_t *send_counts, const size_t *send_offsets,
                                      void *recv, const size_t *recv_counts,
                                      const size_t *recv_offsets, weft_type_t type,
                                      const weft_opts_t *opts);

/* ---- One-sided operations ----
 * A window is memory that other ranks read and write with no matching call. A context orders such
 * operations and holds their signals and counters, apart from all other contexts. The windows and
 * the context of a call come from one communicator. Offsets are in bytes, and `peer` may be this
 * rank.
 *
 * Puts, gets and additions to signals return once they are queued, and wait while the queue is
 * full. With a request they never wait, and the request ends once they are complete. Complete
 * means that the data is where it was to go, and the source may be reused. Operations take effect
 * in any order, except that a signal rises only after the context's earlier puts and signals to
 * that peer are visible there. weft/gin.h has the same calls for GPU kernels. */

/* As the signal of a put: add to none. */
#define WEFT_NO_SIGNAL (-1)
/* The most signals of a context on one rank, its highest counter, and the most windows that a
 * communicator has at one time. Counters are numbered from 1. */
#define WEFT_MAX_SIGNALS (1 << 20)
#define WEFT_MAX_COUNTER 1023
#define WEFT_MAX_WINDOWS 65535

/* Opens `bytes` at `base` to the communicator. Collective, and always blocks. Ranks may give
 * different lengths, or 0. Any memory will do, a GPU's too; ranks on this host reach that from
 * weft_mem_alloc directly. The memory stays the caller's, and must outlast the window. */
WEFT_API weft_status_t weft_win_create(weft_comm_t *comm, void *base, size_t bytes,
                                       const weft_opts_t *opts, weft_win_t **win);
/* The window's length on `rank`; 0 for a bad argument. */
WEFT_API size_t weft_win_bytes(const weft_win_t *win, int rank);
/* Local. Completes this rank's operations. Those of peers on its memory should be complete already,
 * as after a signal, or a flush and a barrier; any other is completed or fails the communicator.
 * Frees the window whatever it returns. If the communicator has failed, a stalled rank of this host
 * may yet finish a put into weft_mem_alloc memory: free that instead of reusing it. May follow
 * weft_comm_destroy. NULL is ignored. */
WEFT_API weft_status_t weft_win_destroy(weft_win_t *win);

/* Makes a context. Collective, and always blocks. This rank gets signals 0 to `signals` - 1, and
 * other ranks may ask for another number. Signals and counters start at 0. */
WEFT_API weft_status_t weft_rma_create(weft_comm_t *comm, int signals, const weft_opts_t *opts,
                                       weft_rma_t **ctx);
/* The RMA plugin that reaches `peer` ("self" for this rank), or NULL for a bad argument. */
WEFT_API const char *weft_rma_plugin(const weft_rma_t *ctx, int peer);
/* As weft_win_destroy, for a context. Pending waits for its signals and counters give
 * WEFT_ERR_ABORTED, and the communicator stays usable. */
WEFT_API weft_status_t weft_rma_destroy(weft_rma_t *ctx);

/* Copies from this rank's `src_win` to the peer's `dst_win`. Then adds to the peer's `signal`,
 * unless that is WEFT_NO_SIGNAL. With no bytes, the windows may be NULL. */
WEFT_API weft_status_t weft_put(weft_rma_t *ctx, int peer, weft_win_t *dst_win, size_t dst_offset,
                                weft_win_t *src_win, size_t src_offset, size_t bytes, int signal,
                                const weft_opts_t *opts);
/* As weft_put, for the lowest `bytes`, at most 8, of `value`. */
WEFT_API weft_status_t weft_put_value(weft_rma_t *ctx, int peer, weft_win_t *dst_win,
                                      size_t dst_offset, uint64_t value, size_t bytes, int signal,
                                      const weft_opts_t *opts);
/* Copies from the peer's `src_win` to this rank's `dst_win`. */
WEFT_API weft_status_t weft_get(weft_rma_t *ctx, int peer, weft_win_t *dst_win, size_t dst_offset,
                                weft_win_t *src_win, size_t src_offset, size_t bytes,
                                const weft_opts_t *opts);
/* Waits until the context's earlier operations are complete, those in GIN's rings included. */
WEFT_API weft_status_t weft_flush(weft_rma_t *ctx, const weft_opts_t *opts);

/* Add `value` to 64 bits of the peer's window, or store `desired` there if they equal `expected`.
 * Their address is a multiple of 8. Without a request the calls wait until they are complete. They
 * store what was there in `old`, which may be NULL. They are atomic against each other from any
 * rank and context, if all use one window; not against puts or the program's own instructions. */
WEFT_API weft_status_t weft_fetch_add(weft_rma_t *ctx, int peer, weft_win_t *win, size_t offset,
                                      uint64_t value, uint64_t *old, const weft_opts_t *opts);
WEFT_API weft_status_t weft_compare_swap(weft_rma_t *ctx, int peer, weft_win_t *win, size_t offset,
                                         uint64_t expected, uint64_t desired, uint64_t *old,
                                         const weft_opts_t *opts);

/* Adds `value` to the peer's signal, which wraps at 2^64. */
WEFT_API weft_status_t weft_signal_add(weft_rma_t *ctx, int peer, int signal, uint64_t value,
                                       const weft_opts_t *opts);
/* On this rank's own signals. A reset sets the signal to 0, and a read makes progress without
 * blocking. A wait fails once all other ranks have left the context, even if this rank might yet
 * add to the signal itself. */
WEFT_API weft_status_t weft_signal_wait(weft_rma_t *ctx, int signal, uint64_t at_least,
                                        const weft_opts_t *opts);
WEFT_API weft_status_t weft_signal_read(weft_rma_t *ctx, int signal, uint64_t *value);
WEFT_API weft_status_t weft_signal_reset(weft_rma_t *ctx, int signal);

/* As weft_signal_wait and its fellows, for this rank's counters. Those count the complete
 * operations that name them in their weft_opts_t. */
WEFT_API weft_status_t weft_counter_wait(weft_rma_t *ctx, int counter, uint64_t at_least,
                                         const weft_opts_t *opts);
WEFT_API weft_status_t weft_counter_read(weft_rma_t *ctx, int counter, uint64_t *value);
WEFT_API weft_status_t weft_counter_reset(weft_rma_t *ctx, int counter);

/* ---- Meshes ---- */

/* The most axes of a mesh. */
#define WEFT_MESH_MAX_AXES 16

/* Collective. Lays the first ranks of `comm` out in `shape`, last axis fastest. One extent may be
 * -1, and is then chosen so that the mesh holds every rank. Ranks beyond a smaller mesh get a mesh
 * too, in which they have no communicator, coordinate -1 and empty shards. Names are distinct, and
 * 1 to 63 bytes long. Ranks that give different shapes or names all get WEFT_ERR_MISMATCH, and
 * `comm` stays usable. So it does after a shape that all gave and that cannot fit, which is
 * WEFT_ERR_INVALID. */
WEFT_API weft_status_t weft_mesh_create(weft_comm_t *comm, int axes, const int *shape,
                                        const char *const *names, weft_mesh_t **mesh);
/* The ranks that differ from this one along `axis` only, in the order of their coordinates; NULL
 * for a rank beyond the mesh. The mesh owns the communicator, so do not destroy it. */
WEFT_API weft_status_t weft_mesh_comm(const weft_mesh_t *mesh, const char *axis,
                                      weft_comm_t **comm);
/* This rank's place along `axis`, from 0, and the axis's length. Either output may be NULL. */
WEFT_API weft_status_t weft_mesh_coordinate(const weft_mesh_t *mesh, const char *axis,
                                            int *coordinate, int *extent);
/* This rank's part of `length` elements spread along `axis`: ceil(length / extent) each until they
 * run out, as in torch.chunk. An empty shard has offset `length`. */
WEFT_API weft_status_t weft_mesh_shard(const weft_mesh_t *mesh, const char *axis, size_t length,
                                       size_t *offset, size_t *count);
/* Local. Destroys the mesh's communicators. It may follow the destroy of the one that the mesh was
 * made from. NULL is ignored. */
WEFT_API weft_status_t weft_mesh_destroy(weft_mesh_t *mesh);

/* ---- Flight recorder ----
 * These calls are local. The caller sets `size` in each struct that weft fills. */

/* How many of a communicator's latest calls are on record. */
#define WEFT_HISTORY_LENGTH 256

/* One call. Its strings last as long as the process. `type` and `op` mean nothing for a call that
 * takes none. Of the v-forms, allgatherv and reduce_scatterv count their largest block, and the
 * others 0. A one-sided call is on record only if it has to wait or takes a request. A wait for a
 * signal or counter has that one's number in `tag`, and the value awaited in `count`. */
typedef struct weft_record {
    size_t size;
    const char *operation; /* "allreduce", "send", ... */
    const char *plugin;    /* for a collective that has started, else "" */
    const char *algorithm; /* likewise */
    uint64_t sequence;     /* counts this communicator's collectives from 1; 0 for a message */
    uint64_t count;        /* a message's bytes, or a collective's elements */
    double age;            /* seconds since the call, to within 10 ms */
    weft_status_t status;  /* WEFT_PENDING while it runs */
    weft_type_t type;
    weft_op_t op;
    int peer; /* the root or the message's peer, else -1 */
    int tag;
    int reserved;
} weft_record_t;

/* The call made `back` calls before the latest. WEFT_ERR_INVALID if that is not on record, which
 * replaces weft_last_error() as any failure does. */
WEFT_API weft_status_t weft_comm_history(const weft_comm_t *comm, size_t back,
                                         weft_record_t *record);

/* Traffic through net plugins, that of collectives included. */
typedef struct weft_peer_stats {
    size_t size;
    uint64_t messages_sent, bytes_sent;
    uint64_t messages_received, bytes_received;
} weft_peer_stats_t;

/* This rank's traffic with `peer` on the communicator so far. */
WEFT_API weft_status_t weft_comm_peer_stats(const weft_comm_t *comm, int peer,
                                            weft_peer_stats_t *stats);

/* What a communicator costs this rank. */
typedef struct weft_stats {
    size_t size;
    uint64_t endpoints;      /* net plugin connections of this communicator */
    uint64_t control_links;  /* open now, for all communicators of this init */
    uint64_t store_requests; /* made by this rank during init */
} weft_stats_t;

/* Fills `stats`. */
WEFT_API weft_status_t weft_comm_stats(const weft_comm_t *comm, weft_stats_t *stats);

/* ---- Tuning ---- */

/* Internal: weft/plugin/tuner.h defines it. */
struct weft_tuner_vtable;

/* Local. From now on the tuner's `price` runs with `state` after the job's tuners, and so has the
 * last word on this communicator's algorithms. No other slot is used, and `price` must not call
 * weft. Earlier choices are forgotten, and NULL takes the tuner away. All ranks must do alike
 * between the same two collectives, which weft does not check. Refused while one is pending. The
 * table is read during the call; `state` is used, from any thread, until the tuner is replaced or
 * the communicator destroyed. weft/plugin/tuner.h defines the table. */
WEFT_API weft_status_t weft_comm_set_tuner(weft_comm_t *comm, const struct weft_tuner_vtable *tuner,
                                           void *state);

/* ---- What is installed ---- */

/* A plugin that was found, whether a job would use it or not. */
typedef struct weft_plugin_report {
    size_t size;
    const char *kind; /* "net", "rma", "coll", "tuner", "device"; "" for a file that did not load */
    const char *name;
    const char *path;
    const char *summary;
    const char *devices;    /* one a line */
    const char *algorithms; /* of a collective plugin, one a line */
    const char *reason;     /* why it was chosen or left out */
    int score;
    int chosen;
    /* Left out with a warning: it did not load, or its hardware is there but unusable. */
    int broken;
    int reserved;
} weft_plugin_report_t;

/* A setting of the core or of a plugin. */
typedef struct weft_setting_report {
    size_t size;
    const char *name;
    const char *owner; /* "core", or kind and name as in "net/shm" */
    const char *type;
    const char *default_value;
    const char *value;  /* a secret is hidden */
    const char *origin; /* "default", "config", or the variable that it came from */
    const char *help;
    uint64_t digest; /* equal for values that mean the same, such as "1K" and "1024" */
} weft_setting_report_t;

/* A GPU. The last two say how its memory would reach the NIC: "dma-buf", "peer-memory" or
 * "staging". */
typedef struct weft_device_report {
    size_t size;
    const char *plugin;
    const char *name;
    const char *pci_address;
    const char *nic; /* the nearest of the net plugin that reaches other hosts, or "" */
    int index;
    int reserved;
    const char *path;
    const char *virtual_path; /* for cuMemMap or hipMemMap memory */
} weft_device_report_t;

/* What weft_inspect calls. Reports and their strings last for the callback. Any callback may be
 * NULL. */
typedef struct weft_inspector {
    size_t size;
    void *context;
    void (*plugin)(void *context, const weft_plugin_report_t *report);
    void (*setting)(void *context, const weft_setting_report_t *report);
    void (*device)(void *context, const weft_device_report_t *report); /* starts the drivers */
} weft_inspector_t;

/* Local. Loads and probes plugins as init would, and reports each plugin, setting and GPU. `config`
 * may be NULL. Where init would fail, it reports what it has found and returns that failure. */
WEFT_API weft_status_t weft_inspect(const weft_config_t *config, const weft_inspector_t *inspector);

#ifdef __cplusplus
}
#endif
#endif
