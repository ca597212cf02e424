#include "shares.h"

#define EVEN_PART (1.0 / 16)

void shares_deal(uint32_t bytes, uint32_t lanes, const double weights[MAX_LANES],
                 double owed[MAX_LANES], uint32_t shares[MAX_LANES])
{
    uint32_t count = (uint32_t)__builtin_popcount(lanes), left = bytes;
    bool splits = bytes / count >= SPLIT_BYTES;
    double total = 0;
    EACH_BIT (lane, lanes)
        total += weights[lane];

    uint32_t neediest = (uint32_t)__builtin_ctz(lanes);
    EACH_BIT (lane, lanes) {
        double due = bytes * ((1 - EVEN_PART) * weights[lane] / total + EVEN_PART / count);
        shares[lane] = splits ? (uint32_t)due / SHARE_ALIGNMENT * SHARE_ALIGNMENT : 0;
        left -= shares[lane];
        owed[lane] += splits ? 0 : due;
        if (splits || owed[lane] > owed[neediest])
            neediest = lane;
    }
    /* What rounding leaves goes to the last lane, so that every share starts aligned. */
    shares[neediest] += left;
    owed[neediest] -= splits ? 0 : bytes;
}
