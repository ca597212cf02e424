/* Every plugin that one job has come across, in use or not, and why. */
#ifndef WEFT_CORE_JOB_CATALOG_H
#define WEFT_CORE_JOB_CATALOG_H

#include "base/text.h"
#include "job/descriptor.h"

#define ENTRY_REASON_BYTES 640

typedef enum entry_state {
    ENTRY_FOUND,    /* only its file's name is known */
    ENTRY_SHADOWED, /* by another of its kind and name */
    ENTRY_REFUSED,
    ENTRY_LOADED /* `plugin` is filled in */
} entry_state_t;

typedef struct entry {
    plugin_t plugin; /* first, so that a job's plugin can be cast to its entry */
    struct entry *next;
    entry_state_t state;
    weft_kind_t kind;
    char name[PLUGIN_NAME_BYTES]; /* "" for a path in a setting, until that has loaded */
    bool probed, opened, chosen;
    bool broken;                     /* left out with a warning */
    char reason[ENTRY_REASON_BYTES]; /* why it was refused, left out or chosen */
    char path[];
} entry_t;

typedef struct catalog {
    entry_t *first; /* in the order found */
} catalog_t;

/* Lists the files in WEFT_PLUGIN_PATH and beside libweft, and loads none. */
weft_status_t catalog_search(job_t *job);
/* Loads an entry that is ENTRY_FOUND, and adds the other plugins of its file. A refusal shows in
 * the entry's state; a failure is a bad setting or a lack of memory. */
weft_status_t catalog_load(job_t *job, entry_t *entry);
/* Loads a file that a setting names. `*entry` is its first plugin of the kind, or is refused. The
 * file's plugins shadow those that have only been found. */
weft_status_t catalog_load_path(job_t *job, weft_kind_t kind, span_t path, entry_t **entry);

/* The one that is not shadowed, or NULL. */
entry_t *catalog_find(const job_t *job, weft_kind_t kind, span_t name);
/* Whether the variable's name begins like the settings of a plugin that was not loaded. */
bool catalog_may_own(const job_t *job, span_t variable);
/* Writes "the net plugins are shm, socket" or the like, and returns `text`. */
const char *catalog_describe(const job_t *job, weft_kind_t kind, char *text, size_t capacity);

void entry_explain(entry_t *entry, const char *format, ...) WEFT_PRINTF(2);
/* Takes it out of use, and closes what it has opened. */
void entry_close(entry_t *entry);
/* Closes every entry. NULL is ignored. */
void catalog_free(catalog_t *catalog);

#endif
