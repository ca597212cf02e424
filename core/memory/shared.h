/* Memory that the ranks of a host share. It is all in sealed memfds, which have no name and reach
 * other ranks only over authenticated links. */
#ifndef WEFT_CORE_SHARED_H
#define WEFT_CORE_SHARED_H

#include "comm/notice.h"

typedef struct region {
    unsigned char *base;
    size_t bytes;
    int fd; /* -1 once it is no longer needed */
} region_t;

/* ---- region.c; these give 0 or an errno ---- */

int region_create(region_t *region, size_t bytes);
/* Maps all of a peer's memfd, and does not keep the descriptor. */
int region_map(region_t *region, int fd);
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
/* For an unused part of a region, from such a boundary on. Stops where the kernel has none. */
void region_use_huge_pages(char *start, size_t bytes);
void region_close_fd(region_t *region);
void region_release(region_t *region);
/* Sets the thread's error from one of those results, with a remedy. */
weft_status_t region_report(int error, size_t bytes);

/* ---- segments.c: the services of the same names, and the ranks' exchange behind them ---- */

/* A region of this rank's that peers may ask for. */
typedef struct segment {
    list_t in_context;
    uint64_t id;
    region_t region;
    bool for_many; /* otherwise the first to ask uses it up */
} segment_t;

weft_status_t segment_offer(context_t *context, size_t bytes, bool for_many, segment_t **segment);
weft_status_t segment_create(const weft_job_t *job, size_t bytes, uint64_t *id, void **base);
weft_status_t segment_attach(const weft_job_t *job, int peer, uint64_t id, size_t bytes,
                             void **base);
void segment_release(const weft_job_t *job, void *base);
weft_status_t shared_map(const weft_job_t *job, int peer, weft_shared_ref_t ref, size_t bytes,
                         void **address);
/* Drops what was asked for by a plugin that has since lost interest. */
void segments_expire(context_t *context, double elapsed);
void segments_free(context_t *context);

/* ---- node_segments.c ---- */

weft_status_t node_segment(const weft_group_t *group, const char *key, size_t bytes, void **base);
/* This rank's plugins will ask for no more, so the others of its host must not wait for any. */
void node_segments_finish(weft_comm_t *comm);
void node_segments_free(weft_comm_t *comm);

/* ---- arena.c: weft_mem_alloc ---- */

/* Sets the reason for error_text() if it fails. */
weft_status_t arena_allocate(context_t *context, size_t bytes, void **ptr);
/* These two concern the block that holds `address`, if there is one. The first counts its windows.
 * After the second, its place is never handed out again. */
void arena_pin(context_t *context, const void *address, int change);
void arena_condemn(context_t *context, const void *address);
bool shared_find(const weft_job_t *job, const void *address, size_t bytes, weft_shared_ref_t *ref);
bool allocation_find(const weft_job_t *job, const void *address, size_t bytes,
                     weft_allocation_t *allocation);
void arenas_free(context_t *context);

/* ---- The handlers of notices, each in the file that sends it ---- */

void on_segment_wanted(arrival_t *arrival);
void on_segment(arrival_t *arrival);
void on_node_segment(arrival_t *arrival);

#endif
