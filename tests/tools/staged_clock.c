/* A clock for weft-tune that only reduce-scatters move: by 1 ms with the algorithm that
 * TEST_FASTEST names, and by 3 ms with any other. The last rank takes 1 ms more for each. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

__typeof__(cli_now) __wrap_cli_now;
__typeof__(weft_reduce_scatter) __real_weft_reduce_scatter, __wrap_weft_reduce_scatter;
__typeof__(weft_comm_history) __real_weft_comm_history;

static double now;

double __wrap_cli_now(void)
{
    return now;
}

weft_status_t __wrap_weft_reduce_scatter(weft_comm_t *comm, const void *send, void *recv,
                                         size_t count, weft_type_t type, weft_op_t op,
                                         const weft_opts_t *opts)
{
    weft_status_t status = __real_weft_reduce_scatter(comm, send, recv, count, type, op, opts);
    weft_record_t record = {.size = sizeof record};
    const char *fastest = getenv("TEST_FASTEST");
    if (status == WEFT_OK && (status = __real_weft_comm_history(comm, 0, &record)) == WEFT_OK)
        now += (fastest && strcmp(record.algorithm, fastest) == 0 ? 1e-3 : 3e-3) +
               (weft_comm_rank(comm) == weft_comm_size(comm) - 1 ? 1e-3 : 0);
    return status;
}
