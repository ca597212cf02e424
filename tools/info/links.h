/* weft-info --links.
 *
 * A failure ends a communicator on all its ranks, so each pair of ranks is measured in a job of its
 * own. The launcher's job, the "world", only keeps the ranks in step, carries the pairs' stores and
 * collects the results. It runs over TCP and along the tree by which its ranks have just met, so it
 * needs no link that init has not proved. */
#ifndef WEFT_TOOLS_LINKS_H
#define WEFT_TOOLS_LINKS_H

#include "cli.h"

#include <weft/weft.h>

#define EXIT_DEAD_LINK 3
#define EXIT_PROBLEM 4
#define NAME_BYTES 64
#define TEXT_BYTES 768
#define SCHEDULER_SECONDS 1e-3 /* a rank that shares its core is this late on a sound link */

/* Settings that have no bearing on a link, and that would end a job if its ranks differed in them,
 * or have it write over a real job's files. */
#define NEUTRAL_SETTINGS                                                      \
    "WEFT_COLL=p2p", "WEFT_TUNER=model",                                      \
        "WEFT_RMA=", "WEFT_DEVICE=", "WEFT_ALGORITHM=", "WEFT_REPRODUCIBLE=", \
        "WEFT_NARROW_PARTIALS=", "WEFT_PROGRESS_THREAD=", "WEFT_TRACE=", "WEFT_DUMP_DIR="

#define SET_TEXT(array, ...) snprintf(array, sizeof(array), __VA_ARGS__)
#define TERMINATE(array) ((array)[sizeof(array) - 1] = '\0')

enum {
    TAG_TREE,
    TAG_MAIL
};

typedef struct options {
    bool json;
    int rounds;
    double timeout;
    double min_bandwidth, max_latency; /* negative: judge by the best links */
} options_t;

typedef struct array {
    size_t item_bytes, count;
    void *items;
    size_t capacity;
} array_t;

/* What one rank saw of a link. */
typedef struct link_end {
    int rank, peer;
    double latency, bandwidth; /* seconds one way; bytes a second towards the peer */
    char first_choice[NAME_BYTES], plugin[NAME_BYTES];
    char devices[sizeof(((weft_route_t *)0)->devices)]; /* separated by commas */
    char error[TEXT_BYTES];                             /* "" if the link was measured */
    int is_refusal; /* the error is one of the ranks' set-up, and says nothing of the link */
} link_end_t;

/* Worst first. */
typedef enum flag {
    FLAG_DEAD,
    FLAG_FALLBACK,
    FLAG_SLOW,
    FLAG_STARTUP,
    FLAG_SETTING,
    FLAG_LOCKED_MEMORY,
    FLAG_NONE
} flag_t;

typedef struct link {
    link_end_t ends[2]; /* the lower rank's first */
    flag_t status;
    int retries;
} link_t;

typedef struct finding {
    flag_t flag;
    int harmless;   /* on this cluster, so that the exit code ignores it */
    int sits_out;   /* the rank cannot start even a job that measures a link */
    int is_symptom; /* of another finding, which blames one of its two ranks */
    int rank, peer; /* `peer` is -1 unless it is about a link */
    char text[TEXT_BYTES];
} finding_t;

/* Only rank 0 has the links and the findings. */
typedef struct survey {
    int ranks, hosts;
    int *host_of;            /* by rank */
    const char **host_names; /* by rank */
    bool sampled;            /* not every pair of hosts meets */
    array_t links, findings;
} survey_t;

/* ---- links.c ---- */

/* Gives the exit code. */
int links_check(const options_t *options);

/* ---- array.c: these exit if memory runs out ---- */

void *allocate(size_t count, size_t item_bytes);
/* Adds zeroed items, and gives the first of them. */
void *array_grow(array_t *array, size_t count);
void array_sort(array_t *array, int (*compare)(const void *, const void *));
void array_clear(array_t *array);

/* ---- tree.c ---- */

/* The neighbour in the tree that is on the way to another rank. */
int tree_next_hop(const weft_comm_t *world, int destination);
/* Collective. Rank 0 ends with the items of all ranks. The others end with none, as does a failure.
 */
weft_status_t tree_gather(weft_comm_t *world, array_t *array);
/* Collective. Adds rank 0's items to the array of every other rank. */
weft_status_t tree_broadcast(weft_comm_t *world, array_t *array);

/* ---- mailbox.c ---- */

typedef struct mailbox mailbox_t;

/* Starts a thread that passes on the mail of all pairs, whatever this rank is waiting for. */
mailbox_t *mailbox_open(weft_comm_t *world);
/* An empty store, which `peer` shares by giving the same `turn`. Turns rise, and a call ends the
 * store of the one before. */
weft_store_t mailbox_store(mailbox_t *mailbox, int peer, int turn);
void mailbox_close(mailbox_t *mailbox);

/* ---- schedule.c: for rank 0 ---- */

typedef struct meeting {
    int ranks[2];
} meeting_t;

typedef struct schedule schedule_t;

/* The survey has the findings of the audit by now. */
schedule_t *schedule_open(const options_t *options, survey_t *survey);
/* Fills an empty array with the next turn's meetings, no two on one host; with none at the end. */
void schedule_next(schedule_t *schedule, array_t *meetings);
/* Takes the result of one of them into the survey. */
void schedule_record(schedule_t *schedule, const link_t *link);
/* NULL is ignored. */
void schedule_close(schedule_t *schedule);

/* ---- pair.c ---- */

/* The longest that a pair may take to meet, and then again to be measured. */
double pair_seconds(const options_t *options);
/* Both ranks call it, with only `rank` and `peer` set in `end`, and it fills in the rest. */
void pair_measure(const options_t *options, const weft_store_t *store, bool quiet, link_end_t *end);

/* ---- audit.c ---- */

typedef struct audit {
    int rank; /* as the launcher gives it */
    bool sets_log, sets_init_timeout, has_nics, sits_out;
    array_t facts;
    array_t broken; /* findings, of plugins that a job would leave out with a warning */
    char net_plugins[TEXT_BYTES];
    char error[TEXT_BYTES]; /* why a job could not start here */
} audit_t;

/* Local. Looks at this rank as a real job would find it. */
void audit_begin(audit_t *audit);
/* Collective. Compares the ranks. Rank 0 gets the findings. */
weft_status_t audit_compare(audit_t *audit, weft_comm_t *world, array_t *findings);

/* ---- judge.c ---- */

__attribute__((format(printf, 4, 5))) finding_t *finding_add(array_t *findings, flag_t flag,
                                                             int rank, const char *format, ...);
double link_latency(const link_t *link);
/* Of the slower direction. */
double link_bandwidth(const link_t *link);
/* The end whose error says best why the link was not measured, or NULL if it was. */
const link_end_t *link_fault(const link_t *link);
/* Sets each link's status, and adds to `findings` unless that is NULL. */
void judge_links(const options_t *options, survey_t *survey, array_t *findings);
/* Flags the links, sorts them and the findings, and gives the exit code. */
int judge(const options_t *options, survey_t *survey);
/* How many findings from `first` on say the same of different ranks. */
size_t findings_alike(const survey_t *survey, size_t first);

/* ---- report.c ---- */

/* `error` is NULL, or why the check did not finish. */
void report_text(const survey_t *survey, const char *error);
void report_json(const survey_t *survey, const char *error);

#endif
