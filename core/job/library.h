/* Shared objects: where the installed plugins are, and getting descriptors out of one. */
#ifndef WEFT_CORE_JOB_LIBRARY_H
#define WEFT_CORE_JOB_LIBRARY_H

#include "job/job.h"

/* The folder `weft` beside libweft, or "" if that cannot be found. */
const char *library_folder(void);

/* Loads the file for good and calls its entry. WEFT_ERR_PLUGIN says why not, calling it "it". */
weft_status_t library_load(const char *path, const weft_plugin_t *const **descriptors);

#endif
