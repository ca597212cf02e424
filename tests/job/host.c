/* The services that loading and probing need, in place of libweft's whole table. */
#include "base/error.h"
#include "job/job.h"

const weft_host_t core_host = {
    .size = sizeof(core_host), .log = job_log, .fail = error_note, .setting = job_find_setting};
