/* The files that WEFT_TRACE and WEFT_DUMP_DIR ask for. Callers serialise the calls of one job. */
#ifndef WEFT_CORE_RECORDER_H
#define WEFT_CORE_RECORDER_H

#include "job/job.h"

typedef struct trace trace_t;

/* Before the ranks meet, so that rank 0 empties the file before any rank writes. `*trace` is NULL
 * if WEFT_TRACE is not set. Fails if the file cannot be written. */
weft_status_t trace_open(const job_t *job, trace_t **trace);
/* One operation that has ended. Times are from clock_now(). Buffers, and writes when full. */
void trace_add(trace_t *trace, uint64_t comm_id, const weft_record_t *record, double start,
               double end);
/* Afterwards the file is whole JSON, whatever other ranks do. `host` labels this rank's row. */
void trace_flush(trace_t *trace, const char *host);
/* Frees it without flushing. NULL is ignored. */
void trace_close(trace_t *trace);

typedef struct dump_peer {
    int rank, job_rank;
    const char *net;
    weft_peer_stats_t stats;
} dump_peer_t;

typedef struct dump {
    uint64_t comm_id;
    int rank, ranks;
    const char *host;
    weft_status_t status;
    const char *diagnosis;
    const weft_record_t *records; /* oldest first */
    size_t record_count;
    const dump_peer_t *peers; /* those that it has talked to */
    size_t peer_count;
} dump_t;

/* Writes one JSON file in WEFT_DUMP_DIR, which is set. A failure costs a warning. */
void dump_write(const job_t *job, const dump_t *dump);

#endif
