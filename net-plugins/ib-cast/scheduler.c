/* Weighs a lane by what it delivers in one round trip, over the length of that trip. For equal
 * payloads that is the inverse of the RTT. For split ones it moves the shares until all lanes
 * finish together; the inverse alone would stop at the square root of their speeds, because a
 * lane's RTT falls as soon as it is given less. */
#include "cast.h"

#define NEWEST_SAMPLE 0.25 /* its part in the moving averages */

void scheduler_observe(pace_t *pace, uint64_t bytes, double seconds)
{
    double part = pace->seconds ? NEWEST_SAMPLE : 1;
    pace->bytes += part * ((double)bytes - pace->bytes);
    pace->seconds += part * (seconds - pace->seconds);
}

double scheduler_weigh(const pace_t *pace)
{
    return pace->seconds > 0 ? pace->bytes / pace->seconds : 0;
}
