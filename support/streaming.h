/* Copies that may go past the caches. Only x86-64 has such stores; elsewhere these are memcpy. */
#ifndef WEFT_SUPPORT_STREAMING_H
#define WEFT_SUPPORT_STREAMING_H

#include <stdbool.h>
#include <stddef.h>

/* A result of this size, with the data that it is made from, would push itself out of the
 * last-level cache. Writing it with copy_streaming spares reading its old contents first. */
size_t shortest_streamed_result(void);
/* Ordered before later stores, as memcpy is. */
void copy_streaming(void *to, const void *from, size_t bytes);

/* For copies into a slot that other cores will read.
 *
 * Between cores that share a cache, ordinary stores are fastest. Between cores that do not (other
 * sockets, other chiplets), streaming can be five times as fast. Virtual machines hide which is the
 * case and move their cores, so the copier keeps timing both. All zeros is a new one. */
typedef struct copier {
    unsigned copies; /* of those that are long enough to time */
    int votes;       /* above 0: stream */
    bool reluctant;  /* many read each slot, or on the same core: streaming must win by far */
} copier_t;

void copy_to_slot(copier_t *copier, void *slot, const void *from, size_t bytes);

#endif
