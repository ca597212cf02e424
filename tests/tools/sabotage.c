/* Faults for the benchmarks to notice. Rank 1 gets one wrong element from each all-gather of
 * floats, and algorithms have a name that is awkward in JSON and CSV. */
#include <weft/weft.h>

__typeof__(weft_allgather) __real_weft_allgather, __wrap_weft_allgather;
__typeof__(weft_comm_history) __real_weft_comm_history, __wrap_weft_comm_history;

weft_status_t __wrap_weft_allgather(weft_comm_t *comm, const void *send, void *recv, size_t count,
                                    weft_type_t type, const weft_opts_t *opts)
{
    weft_status_t status = __real_weft_allgather(comm, send, recv, count, type, opts);
    if (type == WEFT_FLOAT32 && weft_comm_rank(comm) == 1) {
        /* As a message, which reaches a GPU's memory too. */
        float wrong = -1, *last = (float *)recv + count * (size_t)weft_comm_size(comm) - 1;
        weft_send(comm, &wrong, sizeof wrong, 1, 0, NULL);
        weft_recv(comm, last, sizeof wrong, 1, 0, NULL, NULL);
    }
    return status;
}

weft_status_t __wrap_weft_comm_history(const weft_comm_t *comm, size_t back, weft_record_t *record)
{
    weft_status_t status = __real_weft_comm_history(comm, back, record);
    record->algorithm = "=a,\"b\"\\\n";
    return status;
}
