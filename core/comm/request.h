/* A call from when it is made until its result has been collected. */
#ifndef WEFT_CORE_REQUEST_H
#define WEFT_CORE_REQUEST_H

#include "base/sized.h"
#include "order.h"
#include "peer.h"

/* The age at which a call is first looked into. */
#define STALL_SECONDS 0.25

struct weft_request {
    list_t in_comm;
    weft_comm_t *comm;
    weft_status_t status;
    bool detached;  /* non-blocking, and so on the heap */
    bool attended;  /* some thread makes progress until it ends */
    bool cancelled; /* by destroy */
    bool ordered;   /* by a stream, or behind a call that is */
    bool unasked;   /* on a stream, and nobody will wait for it */
    struct gate *gates;
    void (*start)(weft_request_t *request); /* not NULL while it waits for its turn */
    list_t in_waiting;
    call_t call;
    uint64_t history_index;
    double started, timeout;
    double stalled_at; /* the age at which to look into its delay next */
    union {
        struct {
            transfer_t transfer;
            size_t *received;
            int *source;
        };
        struct {
            list_t in_collectives;
            weft_coll_shape_t shape;
            weft_coll_call_t arguments;
            size_t *arrays; /* copies of the counts and offsets, or NULL */
        };
        struct {
            list_t in_rma; /* a link's backlog, or a context's waits */
            weft_rma_t *rma;
            order_t order;
            uint64_t *old;
            bool until_complete; /* and not just queued */
        };
    };
};

/* ---- options.c ---- */

/* Checks the options, which may be NULL, and fills in the defaults. The lock need not be held. */
weft_status_t options_read(const context_t *context, const char *call, const weft_opts_t *given,
                           weft_opts_t *options);
/* Sets the thread's error if the options have a request or a stream. */
weft_status_t options_require_blocking(const char *call, const weft_opts_t *options);

/* ---- request.c ---- */

/* Fails a call on a communicator that has a verdict or is being destroyed. */
weft_status_t request_refuse(weft_comm_t *comm, const call_t *call);
/* Puts a call on record, unless the communicator has failed. `*request` comes in as the caller's
 * own storage, which serves if the call blocks. */
weft_status_t request_begin(weft_comm_t *comm, const call_t *call, const weft_opts_t *options,
                            weft_request_t **request);
/* What the public call returns: hands over a non-blocking request, or waits for a blocking one. */
weft_status_t request_finish(weft_request_t *request, const weft_opts_t *options);
void request_end(weft_request_t *request, weft_status_t status);
/* Hands the results of a request that has ended to the calling thread. */
weft_status_t request_collect(const weft_request_t *request);
void request_free_spares(context_t *context);

static inline bool request_has_ended(void *request)
{
    return ((const weft_request_t *)request)->status != WEFT_PENDING;
}

static inline weft_request_t *comm_oldest_request(const weft_comm_t *comm)
{
    return list_empty(&comm->pending) ? NULL
                                      : LIST_OWNER(comm->pending.next, weft_request_t, in_comm);
}

static inline weft_request_t *comm_current_collective(const weft_comm_t *comm)
{
    return list_empty(&comm->collectives)
               ? NULL
               : LIST_OWNER(comm->collectives.next, weft_request_t, in_collectives);
}

#endif
