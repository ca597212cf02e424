/* Finds the fastest of some candidates from noisy timings, without being fooled by the noise. */
#ifndef WEFT_TOOLS_RACE_H
#define WEFT_TOOLS_RACE_H

#include <stddef.h>
#include <weft/weft.h>

#define RACE_ROUNDS 11
#define RACE_MAX_CHUNKS 8
/* About how many samples a race takes, to share time out by. */
#define RACE_USUAL_SAMPLES 60

/* An algorithm with a chunk size. */
typedef struct candidate {
    const char *plugin, *algorithm;
    size_t chunk_bytes; /* 0: the model's */
    size_t model_chunk; /* which that is */
    long repeats;       /* the sampler's own; 0 until its first sample */
    int rounds;
    double samples[RACE_ROUNDS];
} candidate_t;

typedef struct race {
    candidate_t *algorithms; /* the model's choice first */
    size_t count;
    const size_t *chunks; /* to try besides the model's, then 0; at most RACE_MAX_CHUNKS */
    /* Times one call. Must give all ranks the same figure, so that they decide alike. */
    weft_status_t (*sample)(void *context, candidate_t *candidate, double *seconds);
    void *context;
} race_t;

/* The times are medians of rounds that had no part in choosing the finalists. */
typedef struct outcome {
    candidate_t model, fastest;
    candidate_t chosen; /* the model's, unless another is clearly faster */
    double model_seconds, fastest_seconds, chosen_seconds;
} outcome_t;

weft_status_t race_run(const race_t *race, outcome_t *outcome);

/* Reorders the values. */
double median(double *values, size_t count);

#endif
