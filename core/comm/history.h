/* A communicator's recent calls, and the words for them. */
#ifndef WEFT_CORE_HISTORY_H
#define WEFT_CORE_HISTORY_H

#include <weft/plugin/coll.h>

/* Returned by value, for use as an argument: printf("%s", call_label(...).text). */
typedef struct label {
    char text[128];
} label_t;

/* A weft_collective_t, or one of these. All below CALL_SEND are collective. */
enum {
    CALL_SPLIT = WEFT_COLL_ALLTOALLV + 1,
    CALL_WIN_CREATE,
    CALL_RMA_CREATE,
    CALL_SEND,
    CALL_RECV,
    /* The rest are one-sided. In a wait, `tag` is the signal or counter and `count` its goal. */
    CALL_PUT,
    CALL_PUT_VALUE,
    CALL_GET,
    CALL_SIGNAL_ADD,
    CALL_FETCH_ADD,
    CALL_COMPARE_SWAP,
    CALL_SIGNAL_WAIT,
    CALL_COUNTER_WAIT,
    CALL_FLUSH,
    CALL_GIN_OPEN,
    CALL_KINDS
};

typedef struct call {
    uint64_t sequence, signature; /* of a collective */
    uint64_t count;
    int32_t peer; /* or the root; -1 for none or any */
    int32_t tag;
    uint8_t kind, type, op;
    bool on_device; /* of a collective: on all ranks, if they agree */
} call_t;

typedef struct history_entry {
    call_t call;
    double started;
    const char *plugin, *algorithm; /* or NULL */
    weft_status_t status;
} history_entry_t;

typedef struct history {
    uint64_t count; /* ever made */
    history_entry_t entries[WEFT_HISTORY_LENGTH];
} history_t;

/* NULL once it has been overwritten. */
static inline history_entry_t *history_at(history_t *history, uint64_t index)
{
    if (history->count - index > WEFT_HISTORY_LENGTH)
        return NULL;
    return &history->entries[index % WEFT_HISTORY_LENGTH];
}

/* The collective with this sequence number, or NULL. */
const call_t *history_find(const history_t *history, uint64_t sequence);
weft_record_t history_record(const history_entry_t *entry, double now);

const char *call_name(int kind);
/* "allreduce #5", "recv from rank 2 with tag 7" */
label_t call_label(const call_t *call);
/* Of a collective: "allreduce(count 8, float32, sum)" */
label_t call_arguments(const call_t *call);
label_t label_of(const char *format, ...) WEFT_PRINTF(1);

#endif
