/* Prices one call of a job that does not exist with the tuner `model`, and rehearses it.
 *
 *     predictor RANKS RANKS_PER_HOST CROWDING LOCAL_LATENCY LOCAL_BANDWIDTH LATENCY BANDWIDTH
 *               allreduce|alltoall BYTES PLUGIN/ALGORITHM|cheapest
 *
 * It prints one JSON object. bench/predict runs it, and checks the arguments. */
#include "clock.h"
#include "rehearsal.h"

#include <err.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/plugin/tuner.h>

enum argument {
    RANKS = 1,
    RANKS_PER_HOST,
    CROWDING,
    LOCAL_LATENCY,
    LOCAL_BANDWIDTH,
    LATENCY,
    BANDWIDTH,
    OPERATION,
    BYTES,
    ALGORITHM,
    ARGUMENTS
};

/* Of this thread's work, so that other load on the machine matters little. */
static double microseconds(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID) * 1e6;
}

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void set_up(rehearsal_t *rehearsal, int ranks_per_host)
{
    int *host_of = rehearsal_allocate((size_t)rehearsal->group.ranks, sizeof *host_of);
    for (int rank = 0; rank < rehearsal->group.ranks; rank++)
        host_of[rank] = rank / ranks_per_host;
    size_t before = heap_bytes();
    double start = microseconds();
    rehearse_setup(rehearsal, host_of);
    double elapsed = microseconds() - start;
    printf("{\"setup_us\": %.3f, \"setup_bytes\": %zu", elapsed, heap_bytes() - before);
    free(host_of);
}

static weft_coll_choice_t choose(const rehearsal_t *rehearsal, const weft_coll_shape_t *shape,
                                 const char *wanted)
{
    const weft_tuner_vtable_t *model = weft_plugin_entry(NULL)[0]->vtable;
    weft_coll_choice_t choices[REHEARSAL_MOST_CHOICES], *pointers[REHEARSAL_MOST_CHOICES];
    for (size_t i = 0; i < REHEARSAL_MOST_CHOICES; i++)
        pointers[i] = &choices[i];
    double start = microseconds();
    size_t count = rehearse_estimates(rehearsal, shape, choices);
    model->price(NULL, &rehearsal->group, shape, pointers, count);
    printf(", \"estimate_us\": %.3f", microseconds() - start);

    const weft_coll_choice_t *best = NULL;
    for (size_t i = 0; i < count; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s/%s", choices[i].plugin_name, choices[i].algorithm_name);
        if ((strcmp(wanted, "cheapest") == 0 || strcmp(wanted, name) == 0) &&
            (!best || choices[i].seconds < best->seconds))
            best = &choices[i];
    }
    if (!best)
        errx(EXIT_FAILURE, "only p2p and hier can be predicted, and %s is not theirs", wanted);
    printf(", \"algorithm\": \"%s/%s\", \"predicted_us\": %.3f", best->plugin_name,
           best->algorithm_name, best->seconds * 1e6);
    return *best;
}

static void rehearse(rehearsal_t *rehearsal, const weft_coll_shape_t *shape, size_t elements,
                     const weft_coll_choice_t *choice)
{
    float *buffers = rehearsal_allocate(2 * elements, sizeof(float));
    weft_coll_call_t call = {sizeof call, shape, .send = buffers, .recv = buffers + elements};
    size_t before = heap_bytes();
    rehearse_call(rehearsal, &call, choice);
    printf(", \"call_bytes\": %zu", heap_bytes() - before);

    double start = microseconds();
    size_t steps = rehearse_plans(rehearsal, &call, choice);
    double built = microseconds();
    traffic_t traffic = rehearse_call(rehearsal, &call, choice);
    printf(", \"build_us\": %.3f, \"execute_us\": %.3f, \"steps\": %zu, \"messages\": %zu, "
           "\"sent_bytes\": %zu, \"peers\": %zu, \"bytes\": %zu}\n",
           built - start, microseconds() - built, steps, traffic.messages, traffic.bytes,
           traffic.peers, elements * sizeof(float));
    free(buffers);
}

int main(int argc, char **argv)
{
    if (argc != ARGUMENTS)
        errx(EXIT_FAILURE, "wrong arguments; use bench/predict");
    rehearsal_t rehearsal = {.group = {.ranks = (int)strtol(argv[RANKS], NULL, 10),
                                       .crowding = strtod(argv[CROWDING], NULL),
                                       .local_latency = strtod(argv[LOCAL_LATENCY], NULL),
                                       .local_bandwidth = strtod(argv[LOCAL_BANDWIDTH], NULL),
                                       .remote_latency = strtod(argv[LATENCY], NULL),
                                       .remote_bandwidth = strtod(argv[BANDWIDTH], NULL)}};
    bool reduces = strcmp(argv[OPERATION], "allreduce") == 0;
    size_t blocks = reduces ? 1 : (size_t)rehearsal.group.ranks;
    size_t count = strtoul(argv[BYTES], NULL, 10) / sizeof(float) / blocks;
    weft_coll_shape_t shape = {.size = sizeof shape,
                               .collective = reduces ? WEFT_COLL_ALLREDUCE : WEFT_COLL_ALLTOALL,
                               .type = WEFT_FLOAT32,
                               .op = WEFT_SUM,
                               .root = -1,
                               .element_bytes = sizeof(float),
                               .count = count ? count : 1};

    set_up(&rehearsal, (int)strtol(argv[RANKS_PER_HOST], NULL, 10));
    weft_coll_choice_t choice = choose(&rehearsal, &shape, argv[ALGORITHM]);
    rehearse(&rehearsal, &shape, shape.count * blocks, &choice);
    rehearsal_free(&rehearsal);
    return EXIT_SUCCESS;
}
