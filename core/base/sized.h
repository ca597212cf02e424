/* Structs of the caller's that lead with their size, and may be older and shorter than ours, or
 * newer and longer. `type` names one in errors. */
#ifndef WEFT_CORE_SIZED_H
#define WEFT_CORE_SIZED_H

#include "error.h"

#include <string.h>

#define SIZED_MAX_BYTES 4096 /* more than this is an uninitialised size, not a newer weft */

static inline bool sized_is_plausible(size_t size)
{
    return size > 0 && size <= SIZED_MAX_BYTES && size % sizeof(size) == 0;
}

/* Copies the members that both know over `ours`, which is zeroed. */
static inline weft_status_t sized_read(const char *type, const void *theirs, void *ours,
                                       size_t our_size)
{
    size_t size = *(const size_t *)theirs;
    if (!sized_is_plausible(size))
        return error_set(WEFT_ERR_INVALID, "the size in a %s is %zu; set it to sizeof(%s)", type,
                         size, type);
    memcpy(ours, theirs, size < our_size ? size : our_size);
    return WEFT_OK;
}

/* The same where a newer member that is set asks for something, and must not be ignored. */
static inline weft_status_t sized_read_all(const char *type, const void *theirs, void *ours,
                                           size_t our_size)
{
    weft_status_t status = sized_read(type, theirs, ours, our_size);
    for (size_t i = our_size; status == WEFT_OK && i < *(const size_t *)theirs; i++)
        if (((const char *)theirs)[i])
            return error_set(WEFT_ERR_UNSUPPORTED,
                             "the %s sets a member, at byte %zu, that weft %s does not have; use a "
                             "newer libweft",
                             type, i, weft_version());
    return status;
}

#endif
