/* Terms as they are worked on. They stand for a set of ranks, and merging two sets gives the same
 * in any order, so the shape of the start-up tree never shows in the outcome. */
#ifndef WEFT_CORE_JOB_TERMS_H
#define WEFT_CORE_JOB_TERMS_H

#include "job/descriptor.h"

#define TERMS_MAX_OFFERS 64
#define TERMS_MAX_FACTS 96
#define FACT_TEXT_BYTES 80
#define NO_RANK WEFT_MAX_RANKS /* above every rank, so that the lower of two is a real one */

/* A plugin that some rank uses. Each rank here is the lowest that qualifies, or NO_RANK. */
typedef struct offer {
    weft_kind_t kind;
    char name[PLUGIN_NAME_BYTES];
    int holder, lacker, namer;
    int place; /* in the namer's list */
    /* The worst that any holder's probe gave. */
    int score;
    uint32_t reach;
    double latency, bandwidth;
} offer_t;

/* Something that must be equal on all ranks that have it. */
typedef struct fact {
    char subject[FACT_TEXT_BYTES];
    char shown[FACT_TEXT_BYTES];
    uint64_t digest;
    int rank; /* the lowest that has it */
} fact_t;

typedef struct sheet {
    int rank; /* the lowest of the set */
    int offer_count, fact_count;
    offer_t offers[TERMS_MAX_OFFERS];
    fact_t facts[TERMS_MAX_FACTS];
} sheet_t;

/* `*sheet` is the caller's to free(), even after a failure. */
weft_status_t sheet_read(const terms_t *terms, sheet_t **sheet);
const offer_t *sheet_find(const sheet_t *sheet, weft_kind_t kind, const char *name);

#endif
