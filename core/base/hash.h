/* Tells apart calls and communicators that differ by accident. No defence against malice. */
#ifndef WEFT_CORE_HASH_H
#define WEFT_CORE_HASH_H

#include <stdint.h>

/* One to one in each argument, so that chains that have parted once stay apart. */
static inline uint64_t hash_add(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U + 1;
    return hash ^ hash >> 29;
}

#endif
