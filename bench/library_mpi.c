/* MPI's default error handler ends the job, so no status is checked. */
#include "library.h"

#include <mpi.h>
#include <stdio.h>

#ifdef OPEN_MPI
const char library_rank_variable[] = "OMPI_COMM_WORLD_RANK";
const char library_ranks_variable[] = "OMPI_COMM_WORLD_SIZE";
#else
const char library_rank_variable[] = "PMI_RANK", library_ranks_variable[] = "PMI_SIZE";
#endif

void library_init(void)
{
    MPI_Init(NULL, NULL);
}

void library_finish(void)
{
    MPI_Finalize();
}

float *library_allocate(size_t count)
{
    float *memory = NULL;
    MPI_Alloc_mem((MPI_Aint)(count * sizeof(float)), MPI_INFO_NULL, &memory);
    return memory;
}

void library_name_algorithm(char *name, size_t capacity)
{
    snprintf(name, capacity, "unknown");
}

void library_barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

void library_send(const float *data, size_t count, int peer)
{
    MPI_Send(data, (int)count, MPI_FLOAT, peer, 0, MPI_COMM_WORLD);
}

void library_recv(float *data, size_t count, int peer)
{
    MPI_Recv(data, (int)count, MPI_FLOAT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void library_allreduce(float *input, float *output, size_t count)
{
    MPI_Allreduce(input, output, (int)count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

void library_allgather(float *input, float *output, size_t count)
{
    MPI_Allgather(input, (int)count, MPI_FLOAT, output, (int)count, MPI_FLOAT, MPI_COMM_WORLD);
}

void library_reduce_scatter(float *input, float *output, size_t count)
{
    MPI_Reduce_scatter_block(input, output, (int)count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

void library_alltoall(float *input, float *output, size_t count)
{
    MPI_Alltoall(input, (int)count, MPI_FLOAT, output, (int)count, MPI_FLOAT, MPI_COMM_WORLD);
}

void library_broadcast(float *data, size_t count)
{
    MPI_Bcast(data, (int)count, MPI_FLOAT, 0, MPI_COMM_WORLD);
}

void library_max(double *value)
{
    MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}
