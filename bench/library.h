/* The little that grid.c needs from the library under test. A call that fails ends the process. */
#ifndef WEFT_BENCH_LIBRARY_H
#define WEFT_BENCH_LIBRARY_H

#include <stddef.h>

/* The variables in which the library's launcher gives the rank and the number of ranks. */
extern const char library_rank_variable[], library_ranks_variable[];

void library_init(void);
void library_finish(void);
/* The library's own kind of memory, which lasts until library_finish. */
float *library_allocate(size_t count);
/* Writes what the library used for the latest call, as one word. */
void library_name_algorithm(char *name, size_t capacity);

/* Counts are of one block. Reductions are sums, and the root is rank 0. */
void library_barrier(void);
void library_send(const float *data, size_t count, int peer);
void library_recv(float *data, size_t count, int peer);
void library_allreduce(float *input, float *output, size_t count);
void library_allgather(float *input, float *output, size_t count);
void library_reduce_scatter(float *input, float *output, size_t count);
void library_alltoall(float *input, float *output, size_t count);
void library_broadcast(float *data, size_t count);
void library_max(double *value);

#endif
