/* What only HIP has, in the manner of calls.h. */
#ifndef WEFT_HIP_CALLS_H
#define WEFT_HIP_CALLS_H

#include "calls.h"

#define HIP_CALLS(X)                                                                             \
    X(int, hipRuntimeGetVersion, int *version)                                                   \
    X(int, hipGetDevice, int *device)                                                            \
    X(int, hipSetDevice, int device)                                                             \
    X(int, hipMemcpyAsync, void *to, const void *from, size_t bytes, int kind, void *stream)     \
    X(int, hipStreamWaitValue32, void *stream, const void *word, uint32_t value, unsigned flags, \
      uint32_t mask)

#define HIP_CONSTANTS(X) X(HIP_COPY_ANY, 4, hipMemcpyDefault)

/* hipRuntimeGetVersion's first number for ROCm 6. */
#define HIP_VERSION_6 60000000

enum {
    HIP_CONSTANTS(AS_CONSTANT)
};

#endif
