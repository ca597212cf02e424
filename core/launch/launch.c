/* Choosing among the launchers whose variables are there. */
#include "launchers.h"

#include "base/error.h"
#include "base/value.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define NUMBER_BYTES 32

span_t launch_variable(const char *name)
{
    const char *text = secure_getenv(name);
    return span_unquote(span_of(text ? text : ""));
}

static bool parse_number(span_t span, int min, int max, int *number)
{
    weft_setting_t row = {.type = WEFT_SETTING_INTEGER, .min = min, .max = max};
    weft_value_t value = {0};
    char text[NUMBER_BYTES];
    snprintf(text, sizeof(text), "%.*s", SPAN_ARGS(span));
    if (span.length == 0 || span.length >= sizeof(text) || !value_parse(&row, text, &value) ||
        value.number < min || value.number > max)
        return false;
    *number = (int)value.number;
    return true;
}

weft_status_t launch_number(const char *name, int min, int max, int *number)
{
    span_t span = launch_variable(name);
    if (parse_number(span, min, max, number))
        return WEFT_OK;
    span.length = span.length < NUMBER_BYTES ? span.length : NUMBER_BYTES;
    return error_set(WEFT_ERR_INVALID,
                     "the launcher's %s is \"%.*s\", not a number from %d to %d; correct it, or "
                     "set WEFT_RANK, WEFT_SIZE and WEFT_ROOT",
                     name, SPAN_ARGS(span), min, max);
}

bool launch_has_weft_run(void)
{
    return launchers[LAUNCHER_WEFT_RUN].is_present();
}

static weft_status_t find_none(launch_t *launch)
{
    int ranks;
    if (launch_variable("RANK").length &&
        parse_number(launch_variable("WORLD_SIZE"), 2, INT_MAX, &ranks))
        return error_set(WEFT_ERR_INVALID,
                         "RANK is set and WORLD_SIZE is %d, but MASTER_ADDR does not say where "
                         "rank 0 is; set it, or WEFT_LAUNCHER=none to run this process alone",
                         ranks);
    parse_number(launch_variable("SLURM_NTASKS"), 2, INT_MAX, &launch->idle_tasks);
    return WEFT_OK;
}

/* Several that give this process the same place are as good as one. */
static weft_status_t read_agreeing(unsigned set, launch_t *launch)
{
    for (launcher_id_t id = LAUNCHER_TORCHRUN; id < LAUNCHER_COUNT; id++) {
        if (!(set & LAUNCHER_BIT(id)))
            continue;
        launch_t next = {.name = launchers[id].name, .identity = TEXT_HASH_START};
        weft_status_t status = launchers[id].read(&next);
        if (status != WEFT_OK)
            return status;
        if (!launch->name)
            *launch = next;
        if (next.rank != launch->rank || next.ranks != launch->ranks)
            return error_set(WEFT_ERR_INVALID,
                             "this process is rank %d of %d to %s and rank %d of %d to %s, and "
                             "its ancestors do not show which started it; set WEFT_LAUNCHER to "
                             "%s or %s",
                             launch->rank, launch->ranks, launch->name, next.rank, next.ranks,
                             next.name, launch->name, next.name);
    }
    return WEFT_OK;
}

weft_status_t launch_find(launcher_id_t chosen, bool with_weft_run, launch_t *launch)
{
    if (chosen == LAUNCHER_NONE)
        return WEFT_OK;
    unsigned set = with_weft_run ? LAUNCHER_BIT(LAUNCHER_WEFT_RUN) : 0;
    for (launcher_id_t id = LAUNCHER_TORCHRUN; id < LAUNCHER_WEFT_RUN; id++)
        if ((chosen == LAUNCHER_AUTO || chosen == id) && launchers[id].is_present())
            set |= LAUNCHER_BIT(id);
    if (!set && chosen != LAUNCHER_AUTO)
        return error_set(WEFT_ERR_INVALID,
                         "WEFT_LAUNCHER is %s, but the environment lacks its variables (%s); "
                         "start the program with it, or unset WEFT_LAUNCHER",
                         launchers[chosen].name, launchers[chosen].variables);
    if (!set)
        return find_none(launch);
    set = nesting_innermost(set);
    return set & LAUNCHER_BIT(LAUNCHER_WEFT_RUN) ? WEFT_OK : read_agreeing(set, launch);
}
