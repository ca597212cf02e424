/* The settings of one job: the rows of the core and of each loaded plugin, with their values.
 * Nothing changes once job_open has returned. Functions that fail have called error_set. */
#ifndef WEFT_CORE_JOB_SETTINGS_H
#define WEFT_CORE_JOB_SETTINGS_H

#include "base/text.h"
#include "job/job.h"

#define SETTING_NAME_BYTES 64
#define SETTING_OWNER_BYTES 40

extern const weft_setting_t core_settings[CORE_SETTING_COUNT];

typedef enum source {
    SOURCE_DEFAULT,
    SOURCE_ENVIRONMENT,
    SOURCE_CONFIG
} source_t;

typedef struct setting {
    struct setting *next;
    weft_setting_t row;
    weft_value_t value; /* after a failure to parse, the numbers are the default's */
    source_t source;
    char owner[SETTING_OWNER_BYTES];
    char text[];
} setting_t;

/* A "NAME=value" of the caller's config. */
typedef struct override {
    struct override *next;
    const char *value;
    char name[];
} override_t;

typedef struct settings {
    setting_t *first;      /* in the order added */
    override_t *overrides; /* latest first */
} settings_t;

/* Beats the environment, and earlier calls, for rows that are added later. */
weft_status_t settings_override(settings_t *settings, span_t name, const char *value);
/* The same for one "NAME=value". */
weft_status_t settings_assign(settings_t *settings, const char *assignment);

/* Whether a plugin's row is well formed, and agrees with any row of its name: plugins may share a
 * setting. Gives WEFT_ERR_PLUGIN if not. */
weft_status_t settings_check_row(const settings_t *settings, const weft_setting_t *row);
/* Reads and parses the value of a good row. The row is listed even if its value is bad. */
weft_status_t settings_add(settings_t *settings, const char *owner, const weft_setting_t *row);
/* Gives a row that has been added the value `text`, as if the variable `origin` had it, or for ""
 * its default. Pointers to the old value end. */
weft_status_t settings_replace(settings_t *settings, const char *name, const char *text,
                               const char *origin);
const setting_t *settings_find(const settings_t *settings, const char *name);
/* The value's text, unless that is a secret. */
const char *setting_shown(const setting_t *setting);
/* Of the value, not its spelling: "on" equals "1". It tells of a secret only whether it is set. */
uint64_t setting_digest(const setting_t *setting);
/* Fails with WEFT_ERR_INVALID, naming the variable, its value and what is `wanted` instead. */
weft_status_t setting_refuse(const setting_t *setting, const char *wanted);

/* Warns of each WEFT_* variable that has no row, unless `excused` says that it may have one in a
 * plugin that is not loaded. */
void settings_warn_unknown(const job_t *job, bool (*excused)(const job_t *job, span_t name));

/* NULL is ignored. */
void settings_free(settings_t *settings);

#endif
