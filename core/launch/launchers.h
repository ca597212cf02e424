/* The launchers that weft knows, for the files of this folder. */
#ifndef WEFT_CORE_LAUNCH_LAUNCHERS_H
#define WEFT_CORE_LAUNCH_LAUNCHERS_H

#include "base/text.h"
#include "launch.h"

typedef struct launcher {
    const char *name;
    const char *variables; /* that tell one of its processes from another */
    const char *programs;  /* how the names of the programs that start its processes begin */
    /* Whether its variables are in the environment. They may be an outer launcher's. */
    bool (*is_present)(void);
    weft_status_t (*read)(launch_t *launch);
} launcher_t;

/* From LAUNCHER_TORCHRUN on. */
extern const launcher_t launchers[LAUNCHER_COUNT];

/* A set of launchers has this bit for each. */
#define LAUNCHER_BIT(id) (1U << (id))

/* Narrows a set to those that may be the innermost, as far as this process's ancestors show. */
unsigned nesting_innermost(unsigned present);
/* Whether Slurm began this line of processes as a batch script, and not as a step's task. */
bool nesting_is_batch_script(void);

/* A variable without space or quotes around it; empty if it is not set. */
span_t launch_variable(const char *name);
weft_status_t launch_number(const char *name, int min, int max, int *number);

extern const courier_t pmi_courier, pmix_courier;
/* Asks the PMIx server for the number of ranks in the job, and on this host. */
weft_status_t pmix_count(int *ranks, int *local_ranks);

#endif
