/* What the launcher that started this process says about the job. Functions that fail have called
 * error_set. */
#ifndef WEFT_CORE_LAUNCH_H
#define WEFT_CORE_LAUNCH_H

#include <stdbool.h>
#include <weft/weft.h>

/* The values of WEFT_LAUNCHER, in the order of launcher_id_t. */
#define LAUNCHER_CHOICES "auto,none,torchrun,hydra,mpirun,srun"

typedef enum launcher_id {
    LAUNCHER_AUTO,
    LAUNCHER_NONE,
    LAUNCHER_TORCHRUN,
    LAUNCHER_HYDRA,
    LAUNCHER_MPIRUN,
    LAUNCHER_SRUN,
    LAUNCHER_WEFT_RUN, /* not a choice: it speaks through weft's own settings */
    LAUNCHER_COUNT
} launcher_id_t;

#define COURIER_TEXT_BYTES 768

/* A launcher's way to carry one line of hex digits from rank 0 to the others. The process must use
 * it from one thread at a time, and no more once it has succeeded. */
typedef struct courier {
    /* Whether this process has what it takes. NULL: it does. */
    weft_status_t (*prepare)(void);
    /* Collective. After WEFT_ERR_TIMEOUT, which sets no error, a further call goes on waiting. */
    weft_status_t (*broadcast)(int rank, char text[COURIER_TEXT_BYTES], double deadline);
} courier_t;

typedef struct launch {
    const char *name; /* NULL: no launcher describes the job */
    int rank, ranks;
    const char *rank_origin, *size_origin;
    bool one_host;
    char first_host[256];     /* rank 0's name or address; "" if the launcher does not say */
    uint64_t identity;        /* tells the job from others that run meanwhile; no secret */
    const courier_t *courier; /* may be NULL */
    int idle_tasks;           /* without a launcher: those that Slurm has allotted, if several */
} launch_t;

/* Whether WEFT_RANK, WEFT_SIZE and WEFT_ROOT in the environment were set by weft-run. */
bool launch_has_weft_run(void);
/* Fills a zeroed `launch` from the innermost launcher, or from the `chosen` one. It gets no name if
 * there is none, or if weft-run is further in. */
weft_status_t launch_find(launcher_id_t chosen, bool with_weft_run, launch_t *launch);

#endif
