/* The instruction sets that the kernels are compiled for. For reduce.c and the tests. */
#ifndef WEFT_REDUCE_SETS_H
#define WEFT_REDUCE_SETS_H

#include "reduce.h"

#define REDUCE_TYPES (WEFT_FLOAT8_E5M2 + 1)

typedef void reduce_kernel_t(const reduce_task_t *task);

typedef struct reduce_set {
    const char *name;
    reduce_kernel_t *kernels[REDUCE_TYPES];
} reduce_set_t;

extern const reduce_set_t reduce_portable, reduce_avx2, reduce_avx512, reduce_neon;

/* The best set that this processor runs. */
const reduce_set_t *reduce_best_set(void);
/* reduce_run on a given set, which the processor must have. */
void reduce_run_on(const reduce_set_t *set, const reduce_task_t *task);

#endif
