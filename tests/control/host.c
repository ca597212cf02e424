/* The services that plugins need in order to load, for programs with no communicator. */
#include "base/error.h"
#include "job/job.h"

const weft_host_t core_host = {
    .size = sizeof(core_host), .log = job_log, .fail = error_note, .setting = job_find_setting};
