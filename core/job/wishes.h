/* What WEFT_NET, or its like for another kind, asks for. */
#ifndef WEFT_CORE_JOB_WISHES_H
#define WEFT_CORE_JOB_WISHES_H

#include "job/settings.h"

typedef struct wishes {
    bool excludes;                 /* the items are left out and the rest detected */
    int count;                     /* 0: detect */
    span_t items[JOB_MAX_PLUGINS]; /* in the setting's text */
} wishes_t;

weft_status_t wishes_parse(const setting_t *setting, wishes_t *wishes);
bool wish_is_path(span_t item);
/* Whether the items are the only plugins to use. */
bool wishes_are_names(const wishes_t *wishes);
/* Whether the plugin of this name, found by searching, may be used. */
bool wishes_allow(const wishes_t *wishes, const char *name);

#endif
