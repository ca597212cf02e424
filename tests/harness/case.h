/* What the parts of the harness share, and what weft-check runs cases with. */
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

/* When a case prints what its ranks wrote to their standard error. */
typedef enum case_output {
    OUTPUT_NEVER,
    OUTPUT_ON_FAILURE,
    OUTPUT_ALWAYS
} case_output_t;

/* Mapped by every process of the running case. */
typedef struct case_state {
    atomic_bool judged; /* the first verdict stands */
    atomic_int verdict;
    char reason[4096];
    case_output_t output;
    double deadline;
    char directory[PATH_MAX];
    atomic_int flags[TEST_FLAGS];
} case_state_t;

extern case_state_t *case_state;

/* Runs the case in processes of its own, and leaves none. The reason stays in case_state. */
verdict_t case_run(const test_case_t *test, case_output_t output);
/* Where each case gets its folder. */
const char *case_temporary_folder(void);
/* Sets what test_net gives. */
void case_set_net(const char *net);

/* Ends this process. The supervisor first prints what the ranks wrote, if that is wanted. */
_Noreturn void case_exit(bool failed);
void jobs_print_stderr(void);
void jobs_wait_all(void);

#endif
