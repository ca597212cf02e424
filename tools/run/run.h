/* weft-run is two processes, so that either can clean up if the other is killed. The front is the
 * one that the user started: it passes signals on and labels output. Its child, the supervisor,
 * starts the ranks and inherits whatever they orphan. */
#ifndef WEFT_TOOLS_RUN_H
#define WEFT_TOOLS_RUN_H

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

/* As env and timeout use them. */
enum {
    EXIT_LAUNCHER = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128
};

typedef struct labels labels_t;

typedef struct job {
    char **command;
    int ranks;
    bool bind;
    bool label;
    bool keep_going;
    double grace;
    labels_t *labels; /* NULL: ranks write straight to our own output */
    /* What weft-run was started with, and the ranks start with too. */
    sigset_t signal_mask;
    struct rlimit file_limit;
    pid_t process_group; /* 0 if it lies outside our pid namespace, and so could not be rejoined */
} job_t;

/* What the front writes to the supervisor. The end of that pipe means that the front is dead. */
typedef struct signal_notice {
    int number;
    int from_terminal; /* which has sent it to the ranks as well */
} signal_notice_t;

/* Runs the job to its end and gives weft-run's exit code. All signals must be blocked. */
int supervise(const job_t *job, int front);

/* Stores the pid of each rank that it starts. Gives 0, or an exit code once it has said why. */
int start_ranks(const job_t *job, pid_t *pids);
/* Kills and reaps every process below this one, which must be a subreaper. */
void kill_descendants(void);
/* Adopted ones included. Gives their number. */
int signal_children(int number);

/* Shares the CPUs that this process may use among the ranks. NULL, after a warning, on failure. */
typedef struct binding binding_t;
binding_t *binding_create(int ranks);
void binding_apply(const binding_t *binding, int rank);
void binding_destroy(binding_t *binding);

/* Two pipes for each rank, and one for the supervisor's messages. NULL and errno on failure. */
labels_t *labels_create(int ranks);
void labels_attach_supervisor(const labels_t *labels);
void labels_attach_rank(const labels_t *labels, int rank);
void labels_close_write_ends(const labels_t *labels);
/* In the front: copies whole lines to our own output until the supervisor has ended. False if
 * some could not be written. */
bool labels_relay(labels_t *labels);
void labels_destroy(labels_t *labels);

#endif
