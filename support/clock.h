/* Monotonic time in seconds. */
#ifndef WEFT_SUPPORT_CLOCK_H
#define WEFT_SUPPORT_CLOCK_H

#include <time.h>

static inline double clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* Several times cheaper, and behind by up to CLOCK_COARSE_LAG. */
static inline double clock_coarse(void)
{
    return clock_read(CLOCK_MONOTONIC_COARSE);
}

#define CLOCK_COARSE_LAG 0.01

#endif
