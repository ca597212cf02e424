/* Communicators. */
#ifndef WEFT_CORE_COMM_H
#define WEFT_CORE_COMM_H

#include "context.h"
#include "history.h"

#define VERDICT_BYTES 768
#define COMPLETED_UNKNOWN UINT64_MAX

/* Why a communicator failed, in words that are true on every rank. */
typedef struct verdict {
    weft_status_t status; /* WEFT_OK: there is none */
    int dead;             /* the rank whose death it reports, or -1 */
    char text[VERDICT_BYTES];
} verdict_t;

/* A collective plugin's instance. */
typedef struct coll {
    const plugin_t *plugin;
    void *state;
    bool usable;
} coll_t;

/* These kinds of message never match each other, so they queue apart. */
typedef enum lane {
    LANE_USER,
    LANE_RELAY, /* the legs of a message from device memory */
    LANE_COLLECTIVE,
    LANE_COUNT
} lane_t;

struct weft_comm {
    weft_group_t group; /* first, so that a service can cast what a plugin hands it */
    context_t *context;
    uint64_t id; /* the same on all members */
    uint32_t channel;
    size_t references; /* the user's until destroy, and one for each call and request */
    list_t in_context;
    bool closing;

    /* A verdict is known a little before it is carried out, which sets `status`. */
    weft_status_t status;
    verdict_t verdict;
    double verdict_due;
    bool verdict_reported; /* some call has returned it */
    bool failed_unheard;   /* it has ended a call on a stream, which has no way to return it */
    label_t failed_in;     /* the call that was pending then, or "" */

    list_t pending; /* requests, oldest first */
    uint64_t ended; /* how many have left that list */

    struct peer **peers; /* by rank; NULL until needed */
    list_t known_peers;
    list_t posted_any;
    uint64_t post_count;
    list_t early[LANE_COUNT]; /* messages that came before their receives */
    size_t early_bytes;
    bool lost_message; /* so no transfer may end well before the verdict is carried out */
    int pausing;       /* how many peers have been asked to hold their messages */

    int coll_count;
    coll_t colls[JOB_MAX_PLUGINS];
    bool takes_device; /* one of those that are usable does */
    uint64_t prepared; /* a bit for each device for which they are */
    struct chooser *chooser;
    list_t collectives; /* requests; the first one runs */
    list_t in_busy;
    coll_t *running; /* NULL until the first has started */
    bool halted;     /* the running call cannot end well, and waits for a verdict */
    size_t coll_transfers;
    uint64_t called, completed, signature;
    size_t *spare_arrays;

    /* Of the ranks that have left, the one that had completed the fewest collectives. */
    int first_leaver;
    uint64_t first_leaver_completed;

    list_t node_segments;
    struct formation *formation;
    weft_comm_t *offspring; /* what a split or shrink is forming now, which abort must reach */
    uint64_t splits;
    struct inquiry *inquiry;
    double others_inquire_until;
    struct shrink *shrink;
    struct decision *origin; /* of the shrink that made this communicator */

    struct one_sided *one_sided; /* NULL until its first window or context */
    /* In the channel of an RMA context: that, its number, and the user's communicator. */
    weft_rma_t *rma;
    uint32_t rma_number;
    weft_comm_t *parent;

    history_t history;
};

static inline weft_comm_t *comm_of(const weft_group_t *group)
{
    return (weft_comm_t *)group;
}

/* ---- comm.c ---- */

/* Local. `job_ranks` is copied; NULL means the whole job. */
weft_status_t comm_create(context_t *context, uint64_t id, const int *job_ranks, int ranks,
                          weft_comm_t **comm);
/* "rank 2 (host a)" */
label_t rank_label(const weft_comm_t *comm, int rank);

/* Brackets a public call. The first takes the lock and a reference unless it fails. The second
 * drops both, frees whatever has lost its last reference, and returns `status`. */
weft_status_t comm_enter(weft_comm_t *comm, const char *call);
weft_status_t comm_exit(weft_comm_t *comm, weft_status_t status);

#endif
