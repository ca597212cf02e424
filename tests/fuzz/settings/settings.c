/* The input is a config's settings, one a line. It goes through every parser of settings, but never
 * as far as the loader, which would open whatever files it named. */
#include "base/value.h"
#include "fuzz.h"
#include "job/algorithms.h"
#include "job/config.h"
#include "job/wishes.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LINES 32

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void try_every_type(const char *text)
{
    for (weft_setting_type_t type = 0; value_type_name(type); type++) {
        weft_setting_t row = {.type = type, .choices = "one,two", .max = INT64_C(1) << 40};
        weft_value_t value = {0};
        if (value_parse(&row, text, &value))
            require(value.number >= 0 && value.number <= row.max && value.last <= row.max &&
                    value.seconds >= 0 &&
                    (type != WEFT_SETTING_RANGE || value.last >= value.number));
    }
}

static bool never_excused(const job_t *job, span_t name)
{
    (void)job, (void)name;
    return false;
}

static void check_job(const job_t *job)
{
    require(job->view.rank >= 0 && job->view.rank < job->view.ranks);
    require(job->view.ranks == 1 ? job->view.loopback_only : job->root_host[0] && job->root_port);
    wishes_t wishes;
    if (wishes_parse(settings_find(job->settings, "WEFT_NET"), &wishes) == WEFT_OK)
        for (int i = 0; i < wishes.count; i++)
            require(wishes.items[i].length > 0);
    if (algorithms_check(job, WEFT_ERR_INVALID) == WEFT_OK)
        require(job_algorithm_place(job, "p2p", "ring") == INT_MAX);
    else
        require(job_algorithm_place(job, "p2p", "ring") >= 0);
    settings_warn_unknown(job, never_excused);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup(size ? (const char *)data : "", size);
    job_t job = {.settings = calloc(1, sizeof(settings_t))};
    require(text && job.settings);
    const char *lines[MAX_LINES + 1] = {0};
    char *rest = text;
    for (size_t i = 0; rest && i < MAX_LINES; i++) {
        lines[i] = strsep(&rest, "\n");
        const char *equals = strchr(lines[i], '=');
        try_every_type(equals ? equals + 1 : lines[i]);
    }
    weft_status_t status = config_read(&job, &WEFT_CONFIG(.settings = lines));
    require(status == WEFT_OK || status == WEFT_ERR_INVALID);
    if (status == WEFT_OK)
        check_job(&job);
    job_close(&job);
    free(text);
    return 0;
}
