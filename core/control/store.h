/* Where ranks meet. A store admits a rank and tells it the job's seed, keeps one card for each
 * rank, and settles on one verdict if the join fails. It lives on the hub during the join: calls
 * start something, and the fields show what has come of it. */
#ifndef WEFT_CONTROL_STORE_H
#define WEFT_CONTROL_STORE_H

#include "base/error.h"
#include "links.h"

#define CARD_MAX_BYTES 1024

typedef struct failure {
    weft_status_t status; /* WEFT_OK: none */
    char text[ERROR_BYTES];
} failure_t;

/* The first failure stands. */
void failure_set(failure_t *failure, weft_status_t status, const char *format, ...) WEFT_PRINTF(3);
/* The layout is the same in every WIRE_VERSION. */
#define FAILURE_MAX_BYTES (ERROR_BYTES + 8)
void failure_write(const failure_t *failure, wire_writer_t *out);
/* Always leaves a failure, unless `in` is malformed and so marked. */
void failure_read(failure_t *failure, wire_reader_t *in);

typedef struct store store_t;

typedef struct store_ops {
    void (*put)(store_t *store, const void *card, size_t bytes);
    /* Once. */
    void (*get)(store_t *store, int rank);
    /* This rank has sent its report up the tree, and needs the store no more. May be NULL. */
    void (*reported)(store_t *store);
    /* Proposes a verdict. The store has the last word: it knows who is absent at a timeout, and
     * whether another rank failed first. */
    void (*fail)(store_t *store, const failure_t *failure);
    void (*close)(store_t *store);
} store_ops_t;

/* The first member of an object from calloc. */
struct store {
    const store_ops_t *ops;
    hub_t *hub;
    credentials_t credentials; /* keyed by the secret and the venue alone */
    bool admitted;
    uint8_t seed[SEED_BYTES];
    char preferred_address[INET_TEXT_BYTES];
    size_t card_bytes; /* 0 until the card that was asked for has come */
    uint8_t card[CARD_MAX_BYTES];
    failure_t verdict;
    uint64_t requests;
};

/* These give NULL if out of memory. Other trouble is a verdict. */
store_t *store_serve(hub_t *hub, const host_t *host);
store_t *store_reach(hub_t *hub, const host_t *host);
store_t *store_borrow(hub_t *hub);
void store_close(store_t *store);

/* The longest that a store holds a failure back, so that ranks which are still starting hear it. */
#define STORE_GRACE_SECONDS 3.0

/* ---- For the stores themselves ---- */

store_t *store_create(size_t bytes, const store_ops_t *ops, hub_t *hub);
/* "init timed out after 300 s (WEFT_INIT_TIMEOUT): " and the rest. */
void store_time_out(const store_t *store, failure_t *failure, const char *format, ...)
    WEFT_PRINTF(3);
void store_other_version(failure_t *failure, int rank, uint32_t version, uint32_t root_version);
void store_other_size(failure_t *failure, int rank, uint32_t ranks, uint32_t root_ranks);

/* Collects "rank 3, ranks 5-9". Begins zeroed; ranks come in rising order. */
typedef struct absentees {
    int count, listed, run_first, run_last;
    char list[256];
} absentees_t;

void absentees_add(absentees_t *absentees, int rank);
void absentees_blame(absentees_t *absentees, const store_t *store, const char *more,
                     failure_t *failure);

#endif
