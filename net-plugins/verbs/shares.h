/* Dealing a payload out to lanes by their weights. */
#ifndef WEFT_VERBS_SHARES_H
#define WEFT_VERBS_SHARES_H

#include "protocol.h"

#define SPLIT_BYTES (64U << 10) /* a payload is split if it has this much for each lane */
#define SHARE_ALIGNMENT 128

/* Visits the set bits of a mask, lowest first. */
#define EACH_BIT(index, mask)                                                     \
    for (uint32_t rest_##index = (mask), index;                                   \
         rest_##index && ((index) = (uint32_t)__builtin_ctz(rest_##index), true); \
         rest_##index &= rest_##index - 1)

/* Sets the share of each of `lanes`, whose weights are above 0. A short payload goes whole to the
 * lane that is owed most; `owed` starts as zeros and keeps that account. No lane gets less than a
 * sixteenth of an even share, so that one that recovers is noticed. */
void shares_deal(uint32_t bytes, uint32_t lanes, const double weights[MAX_LANES],
                 double owed[MAX_LANES], uint32_t shares[MAX_LANES]);

#endif
