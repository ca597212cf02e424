/* Copies into a slot that other cores will read.
 *
 * Between cores that share a cache, ordinary stores are fastest. Between cores that do not (other
 * sockets, other chiplets), streaming past the caches can be twice as fast. Virtual machines hide
 * which is the case and move their cores, so the copier keeps timing both. */
#ifndef WEFT_COLL_SHM_STAGING_H
#define WEFT_COLL_SHM_STAGING_H

#include <stddef.h>

typedef struct copier {
    unsigned copies; /* of those that are long enough to time */
    int votes;       /* above 0: stream */
} copier_t;

void copy_to_slot(copier_t *copier, char *slot, const char *from, size_t bytes);

#endif
