/* weft_comm_progress: a bounded wait for whichever call ends next. */
#include "base/error.h"
#include "clock.h"
#include "comm/upcalls.h"

typedef struct watch {
    const weft_comm_t *comm;
    uint64_t ended;
    double deadline;
} watch_t;

static bool is_over(void *argument)
{
    const watch_t *watch = argument;
    return watch->comm->ended != watch->ended || clock_coarse() >= watch->deadline;
}

static weft_status_t await_any(weft_comm_t *comm, uint64_t *ended, double seconds)
{
    if (comm->ended == *ended)
        context_wait(comm->context, is_over, &(watch_t){comm, *ended, clock_coarse() + seconds});
    if (comm->ended == *ended)
        return WEFT_PENDING;
    *ended = comm->ended;
    return WEFT_OK;
}

weft_status_t weft_comm_progress(weft_comm_t *comm, uint64_t *ended, double seconds)
{
    if (!ended)
        return error_set(WEFT_ERR_INVALID, "progress was given NULL for its count of ended calls");
    if (!(seconds >= 0))
        return error_set(WEFT_ERR_INVALID, "progress was given %g seconds; use 0 or more", seconds);
    weft_status_t status = comm_enter(comm, "progress");
    return status ? status : comm_exit(comm, await_any(comm, ended, seconds));
}
