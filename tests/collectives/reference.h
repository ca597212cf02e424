/* Elements and their reduction, one at a time and with no code from the product. */
#ifndef WEFT_TEST_REFERENCE_H
#define WEFT_TEST_REFERENCE_H

#include "trial.h"

bool reference_is_float(weft_type_t type);
/* The bits of the nearest float of that type; a tie goes to the even one. */
uint64_t reference_encode(weft_type_t type, double value);
double reference_decode(weft_type_t type, uint64_t bits);

/* A number that depends on all three. */
uint64_t reference_hash(uint64_t seed, uint64_t first, uint64_t second);
/* The first `count` elements that `rank` brings to a block of a reduction. */
void reference_input(const test_call_t *call, int rank, int block, void *out, size_t count);
/* Those of all ranks, reduced in rank order. */
void reference_reduce(const test_call_t *call, int ranks, int block, void *out, size_t count);
/* The index of the first element that differs, or `count`. All NaNs are alike, and all truths. */
size_t reference_compare(weft_type_t type, const void *got, const void *wanted, size_t count);
/* The bits of one element. */
uint64_t reference_load(weft_type_t type, const void *array, size_t index);
void reference_store(weft_type_t type, void *array, size_t index, uint64_t bits);

#endif
