/* What the parts of the harness share. */
#ifndef WEFT_TEST_CASE_H
#define WEFT_TEST_CASE_H

#include "harness.h"

#include <limits.h>
#include <stdatomic.h>

typedef enum verdict {
    VERDICT_NONE,
    VERDICT_SKIPPED,
    VERDICT_FAILED
} verdict_t;

/* Mapped by every process of the running case. */
typedef struct case_state {
    atomic_bool judged; /* the first verdict stands */
    atomic_int verdict;
    char reason[4096];
    double deadline;
    char directory[PATH_MAX];
    atomic_int flags[TEST_FLAGS];
} case_state_t;

extern case_state_t *case_state;

/* Ends this process. The supervisor first prints what the ranks wrote, if `print` is set. */
_Noreturn void case_exit(bool print);
void jobs_print_stderr(void);
void jobs_wait_all(void);

#endif
