#include "library.h"

#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

const char library_rank_variable[] = "WEFT_RANK", library_ranks_variable[] = "WEFT_SIZE";

static weft_comm_t *comm;

static void check(weft_status_t status)
{
    if (status != WEFT_OK) {
        fprintf(stderr, "%s\n", weft_last_error());
        exit(EXIT_FAILURE);
    }
}

void library_init(void)
{
    check(weft_comm_init(NULL, &comm));
}

void library_finish(void)
{
    check(weft_comm_destroy(comm));
}

float *library_allocate(size_t count)
{
    void *memory = NULL;
    check(weft_mem_alloc(comm, count * sizeof(float), NULL, &memory));
    return memory;
}

void library_name_algorithm(char *name, size_t capacity)
{
    weft_record_t record = {.size = sizeof record};
    check(weft_comm_history(comm, 0, &record));
    if (record.sequence)
        snprintf(name, capacity, "%s/%s", record.plugin, record.algorithm);
    else
        snprintf(name, capacity, "%s", weft_comm_net(comm, record.peer));
}

void library_barrier(void)
{
    check(weft_barrier(comm, NULL));
}

void library_send(const float *data, size_t count, int peer)
{
    check(weft_send(comm, data, count * sizeof *data, peer, 0, NULL));
}

void library_recv(float *data, size_t count, int peer)
{
    check(weft_recv(comm, data, count * sizeof *data, peer, 0, NULL, NULL));
}

void library_allreduce(float *input, float *output, size_t count)
{
    check(weft_allreduce(comm, input, output, count, WEFT_FLOAT32, WEFT_SUM, NULL));
}

void library_allgather(float *input, float *output, size_t count)
{
    check(weft_allgather(comm, input, output, count, WEFT_FLOAT32, NULL));
}

void library_reduce_scatter(float *input, float *output, size_t count)
{
    check(weft_reduce_scatter(comm, input, output, count, WEFT_FLOAT32, WEFT_SUM, NULL));
}

void library_alltoall(float *input, float *output, size_t count)
{
    check(weft_alltoall(comm, input, output, count, WEFT_FLOAT32, NULL));
}

void library_broadcast(float *data, size_t count)
{
    check(weft_broadcast(comm, data, count, WEFT_FLOAT32, 0, NULL));
}

void library_max(double *value)
{
    check(weft_allreduce(comm, value, value, 1, WEFT_FLOAT64, WEFT_MAX, NULL));
}
