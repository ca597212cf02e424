/* What a reduction must give, bit for bit, worked out one element at a time in plain C. */
#ifndef WEFT_TEST_SCALAR_H
#define WEFT_TEST_SCALAR_H

#include "reference.h"

size_t scalar_bytes(weft_type_t type);
/* Takes and returns the bits of elements. */
uint64_t scalar_fold(weft_type_t type, weft_op_t op, const uint64_t *terms, size_t count);
/* The bits of the element nearest to `value`; for a NaN, the type's one quiet NaN. */
uint64_t scalar_round(weft_type_t type, double value);

/* Zeros, ones, the ends of the range, subnormals, infinities and NaNs of both kinds and signs. */
#define SCALAR_EDGES 48
uint64_t scalar_edge(weft_type_t type, size_t which);
uint64_t scalar_random(weft_type_t type, uint64_t *seed);
/* For each code of a narrow float, three floats: at and beside the midpoint to the next. */
void scalar_around_midpoints(weft_type_t type, float *floats);

#endif
