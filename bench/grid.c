/* One round of the comparison, for one library. Every library is linked with this same object file.
 *
 *     grid FIRST_CPU SECOND_CPU malloc|library SECONDS_PER_CELL [OPERATION BYTES]...
 *
 * For each cell, rank 0 prints "cell OPERATION BYTES MICROSECONDS ALGORITHM". bench/compare runs
 * it, and checks the arguments. */
#include "clock.h"
#include "library.h"

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_CELL_ARGUMENT 5
#define REWRITE_BYTES (64 * 1024) /* from here up, each call has fresh input and is timed alone */
#define BATCH 16                  /* smaller calls are too quick for the clock one at a time */
#define WARM_UP_SAMPLES 3
#define MIN_SAMPLES 7
#define MAX_SAMPLES 20000

typedef struct operation {
    const char *name;
    void (*run)(float *input, float *output, size_t count);
    bool input_blocks, output_blocks; /* a block for each rank */
    bool sums;
    bool from_root;
} operation_t;

typedef struct cell {
    const operation_t *operation;
    size_t count; /* of one block */
    bool rewrites;
} cell_t;

static int rank, ranks;
static float *input, *output;
static uint32_t epoch; /* changes with every new input, so that a stale result is wrong */

static _Noreturn void fail(const char *what, const char *detail)
{
    fprintf(stderr, "grid: rank %d: %s %s\n", rank, what, detail);
    exit(EXIT_FAILURE);
}

/* Between the first and the last rank, which are on different cores. */
static void pingpong(float *from, float *to, size_t count)
{
    if (rank == 0) {
        library_send(from, count, ranks - 1);
        library_recv(to, count, ranks - 1);
    } else if (rank == ranks - 1) {
        library_recv(to, count, 0);
        library_send(to, count, 0);
    }
}

static void broadcast(float *from, float *to, size_t count)
{
    library_broadcast(rank == 0 ? from : to, count);
}

static const operation_t *find_operation(const char *name)
{
    static const operation_t operations[] = {
        {"pingpong", pingpong, .from_root = true},
        {"allreduce", library_allreduce, .sums = true},
        {"allgather", library_allgather, .output_blocks = true},
        {"reduce_scatter", library_reduce_scatter, .input_blocks = true, .sums = true},
        {"alltoall", library_alltoall, .input_blocks = true, .output_blocks = true},
        {"broadcast", broadcast, .from_root = true},
    };
    for (size_t i = 0; i < sizeof operations / sizeof operations[0]; i++)
        if (strcmp(name, operations[i].name) == 0)
            return &operations[i];
    fail("unknown operation", name);
}

/* Small whole numbers, whose sums are exact. */
static float value(int source, size_t index)
{
    uint32_t i = (uint32_t)index;
    return (float)(int)((i + (i >> 10) * 3 + (i >> 20) + epoch + (uint32_t)source * 131) & 1023);
}

static void rewrite_input(const cell_t *cell)
{
    epoch++;
    if (cell->operation->from_root && rank != 0)
        return;
    size_t count = cell->count * (cell->operation->input_blocks ? (size_t)ranks : 1);
    for (size_t i = 0; i < count; i++)
        input[i] = value(rank, i);
}

static void check_output(const cell_t *cell)
{
    const operation_t *operation = cell->operation;
    if ((operation->run == broadcast && rank == 0) ||
        (operation->run == pingpong && rank != 0 && rank != ranks - 1))
        return;
    size_t first = operation->input_blocks ? (size_t)rank * cell->count : 0;
    for (int block = 0; block < (operation->output_blocks ? ranks : 1); block++) {
        for (size_t i = 0; i < cell->count; i++) {
            float expected = value(block, first + i);
            for (int source = 1; operation->sums && source < ranks; source++)
                expected += value(source, first + i);
            if (output[(size_t)block * cell->count + i] != expected)
                fail("wrong result in", operation->name);
        }
    }
}

static double microseconds(void)
{
    return clock_now() * 1e6;
}

/* The time of one call on this rank. With a name, also asks for the algorithm. */
static double sample(const cell_t *cell, char *algorithm, size_t capacity)
{
    int calls = cell->rewrites ? 1 : BATCH;
    if (cell->rewrites)
        rewrite_input(cell);
    library_barrier();
    double start = microseconds();
    for (int i = 0; i < calls; i++)
        cell->operation->run(input, output, cell->count);
    double elapsed = microseconds() - start;
    if (algorithm && rank == 0)
        library_name_algorithm(algorithm, capacity);
    /* Or a rank that is done would take the core from one that is not, to write its next input. */
    if (cell->rewrites)
        library_barrier();
    return elapsed / calls / (cell->operation->run == pingpong ? 2 : 1);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Warms up, and gives all ranks the number of samples that fit in `seconds`. */
static int plan_samples(const cell_t *cell, double seconds)
{
    rewrite_input(cell);
    double spent = 0;
    for (int i = 0; i < WARM_UP_SAMPLES; i++) {
        double start = microseconds();
        sample(cell, NULL, 0);
        spent = microseconds() - start;
    }
    library_max(&spent);
    check_output(cell);
    double samples = seconds * 1e6 / spent;
    return samples < MIN_SAMPLES ? MIN_SAMPLES : samples > MAX_SAMPLES ? MAX_SAMPLES : (int)samples;
}

static void measure(const char *name, size_t bytes, double seconds)
{
    static double times[MAX_SAMPLES];
    cell_t cell = {find_operation(name), bytes / sizeof(float), bytes >= REWRITE_BYTES};
    if (cell.operation->input_blocks || cell.operation->output_blocks)
        cell.count /= (size_t)ranks;
    if (cell.count == 0)
        cell.count = 1;

    char algorithm[128] = "";
    int samples = plan_samples(&cell, seconds);
    rewrite_input(&cell);
    for (int i = 0; i < samples; i++)
        times[i] = sample(&cell, i == samples - 1 ? algorithm : NULL, sizeof algorithm);
    library_barrier();
    check_output(&cell);

    qsort(times, (size_t)samples, sizeof *times, compare_times);
    double median = times[samples / 2];
    library_max(&median);
    if (rank == 0)
        printf("cell %s %zu %.4f %s\n", name, bytes, median, algorithm);
}

static int number_from_launcher(const char *variable)
{
    const char *text = getenv(variable);
    if (!text)
        fail("not started by bench/compare: no", variable);
    return (int)strtol(text, NULL, 10);
}

/* Done here, and before the library starts, so that launchers cannot place ranks differently. */
static void bind_to(const char *cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(strtoul(cpu, NULL, 10), &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        fail("cannot bind to CPU", cpu);
}

int main(int argc, char **argv)
{
    rank = number_from_launcher(library_rank_variable);
    ranks = number_from_launcher(library_ranks_variable);
    if (argc < FIRST_CELL_ARGUMENT)
        fail("too few arguments;", "use bench/compare");
    bind_to(argv[rank < (ranks + 1) / 2 ? 1 : 2]);
    library_init();

    size_t capacity = (size_t)ranks;
    for (int i = FIRST_CELL_ARGUMENT; i + 1 < argc; i += 2) {
        size_t count = strtoul(argv[i + 1], NULL, 10) / sizeof(float);
        capacity = count > capacity ? count : capacity;
    }
    bool plain = strcmp(argv[3], "malloc") == 0;
    input = plain ? malloc(capacity * sizeof(float)) : library_allocate(capacity);
    output = plain ? malloc(capacity * sizeof(float)) : library_allocate(capacity);
    if (!input || !output)
        fail("out of memory;", "use smaller sizes");

    for (int i = FIRST_CELL_ARGUMENT; i + 1 < argc; i += 2)
        measure(argv[i], strtoul(argv[i + 1], NULL, 10), strtod(argv[4], NULL));
    library_finish();
    return EXIT_SUCCESS;
}
