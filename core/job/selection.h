/* Choosing this rank's plugins, before it has met the others. */
#ifndef WEFT_CORE_JOB_SELECTION_H
#define WEFT_CORE_JOB_SELECTION_H

#include "job/catalog.h"

/* Loads, probes and opens what the settings allow, and fills the job's lists. */
weft_status_t selection_make(job_t *job);
/* Runs the probe of a loaded entry. A failure leaves its reason in the entry. */
weft_status_t selection_probe(job_t *job, entry_t *entry);

const plugin_list_t *selection_list(const job_t *job, weft_kind_t kind);
/* The plugin of this name in the list, or NULL. */
plugin_t *selection_find(const plugin_list_t *list, const char *name);
/* Whether the plugin needs a net plugin that is not in the job's list. */
bool selection_lacks_net(const job_t *job, const plugin_t *plugin);
/* Takes a plugin off its list and closes it. */
void selection_drop(job_t *job, plugin_t *plugin);
/* Reorders a list; `before` says whether `a` is strictly better than `b`. */
void selection_sort(job_t *job, weft_kind_t kind,
                    bool (*before)(const plugin_t *a, const plugin_t *b, const void *context),
                    const void *context);
/* Whether it is the tuner that sets every price anew, and so must run before all others. */
bool selection_is_base_tuner(const plugin_t *plugin);
/* The order of detection: by score, then by name. */
bool selection_scores_better(const plugin_t *a, const plugin_t *b, const void *unused);

#endif
