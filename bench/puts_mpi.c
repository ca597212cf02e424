/* Usage: mpirun -n 2 puts-mpi BYTES SECONDS
 * What weft-bench does for put and put_signal, by MPI's one-sided calls on a window that MPI
 * allocates; and memcpy between two such buffers. Prints microseconds for one of each, as JSON. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAGE_BYTES 4096

typedef struct bench {
    int rank, bytes;
    MPI_Win win;
    char *base; /* a page for the signal, the output, and the input */
    MPI_Aint input;
    uint64_t turns;
} bench_t;

static void put(const bench_t *bench)
{
    MPI_Put(bench->base + bench->input, bench->bytes, MPI_BYTE, 1 - bench->rank, PAGE_BYTES,
            bench->bytes, MPI_BYTE, bench->win);
}

static void stream(bench_t *bench, long count)
{
    for (long i = 0; bench->rank == 0 && i < count; i++)
        put(bench);
    MPI_Win_flush_all(bench->win);
}

static void copy(bench_t *bench, long count)
{
    void *(*volatile opaque)(void *, const void *, size_t) = memcpy;
    for (long i = 0; bench->rank == 0 && i < count; i++)
        opaque(bench->base + PAGE_BYTES, bench->base + bench->input, (size_t)bench->bytes);
}

static void await_turn(const bench_t *bench)
{
    while (*(volatile uint64_t *)bench->base < bench->turns)
        continue;
}

/* MPI orders a put before a flag only by a flush. The flag is added to, as a signal is, or stored.
 */
static void ping_pong(bench_t *bench, long count, int adds)
{
    static const uint64_t one = 1;
    int peer = 1 - bench->rank;
    for (long i = 0; i < count; i++) {
        bench->turns++;
        if (bench->rank == 1)
            await_turn(bench);
        put(bench);
        MPI_Win_flush(peer, bench->win);
        if (adds)
            MPI_Accumulate(&one, 1, MPI_UINT64_T, peer, 0, 1, MPI_UINT64_T, MPI_SUM, bench->win);
        else
            MPI_Put(&bench->turns, 1, MPI_UINT64_T, peer, 0, 1, MPI_UINT64_T, bench->win);
        MPI_Win_flush(peer, bench->win);
        if (bench->rank == 0)
            await_turn(bench);
    }
}

static void ping_pong_adding(bench_t *bench, long count)
{
    ping_pong(bench, count, 1);
}

static void ping_pong_storing(bench_t *bench, long count)
{
    ping_pong(bench, count, 0);
}

/* Doubles the count until a run is long enough. */
static double microseconds(bench_t *bench, void (*repeat)(bench_t *, long), double least_seconds)
{
    for (long count = 1;; count *= 2) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        repeat(bench, count);
        double seconds = MPI_Wtime() - start;
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        if (seconds >= least_seconds)
            return 1e6 * seconds / (double)count;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    bench_t bench = {.bytes = (int)strtol(argv[1], NULL, 10)};
    double seconds = strtod(argv[2], NULL);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &bench.rank);
    bench.input = (MPI_Aint)(bench.bytes / PAGE_BYTES + 2) * PAGE_BYTES;
    MPI_Win_allocate(2 * bench.input, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &bench.base, &bench.win);
    memset(bench.base, 0, (size_t)bench.input);
    memset(bench.base + bench.input, 1, (size_t)bench.bytes);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, bench.win);

    double adding = microseconds(&bench, ping_pong_adding, seconds) / 2;
    double storing = microseconds(&bench, ping_pong_storing, seconds) / 2;
    int wrong = memcmp(bench.base + PAGE_BYTES, bench.base + bench.input, (size_t)bench.bytes) != 0;
    double streaming = microseconds(&bench, stream, seconds);
    double copying = microseconds(&bench, copy, seconds);
    if (bench.rank == 0)
        printf("{\"adding\": %f, \"storing\": %f, \"put\": %f, \"memcpy\": %f}\n", adding, storing,
               streaming, copying);
    MPI_Win_unlock_all(bench.win);
    MPI_Win_free(&bench.win);
    MPI_Finalize();
    return wrong;
}
