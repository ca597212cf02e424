/* A tuner for a network whose bandwidth is never the limit on short calls: up to a given size it
 * prefers the algorithm with the fewest steps. Longer calls keep the prices that `model` gave. */
#include <stdlib.h>
#include <weft/plugin/tuner.h>

#define SYNC_SECONDS 1e-7 /* a wait on a flag in shared memory */

typedef struct tuner {
    size_t max_bytes;
} tuner_t;

/* Ranks that priced differently would run different algorithms, so the setting is uniform. Data
 * from anywhere else, such as a file, needs the `fingerprint` slot for the same reason. */
static const weft_setting_t settings[] = {
    {.name = "WEFT_STEPS_UP_TO",
     .type = WEFT_SETTING_BYTES,
     .flags = WEFT_SETTING_UNIFORM,
     .default_value = "64K",
     .help = "The longest block for which the fewest steps win."},
};

static weft_status_t steps_open(const weft_host_t *host, const weft_job_t *job, void **result)
{
    tuner_t *tuner = malloc(sizeof(*tuner));
    if (!tuner)
        return host->fail(WEFT_ERR_NO_MEMORY, "steps has no memory for its state");
    tuner->max_bytes = (size_t)host->setting(job, "WEFT_STEPS_UP_TO")->number;
    *result = tuner;
    return WEFT_OK;
}

static void price(void *state, const weft_group_t *group, const weft_coll_shape_t *shape,
                  weft_coll_choice_t *const *choices, size_t count)
{
    const tuner_t *tuner = state;
    /* A count of 0 also stands for uneven blocks of any length. */
    if (shape->count == 0 || shape->count > tuner->max_bytes / shape->element_bytes)
        return;
    for (size_t i = 0; i < count; i++) {
        weft_coll_choice_t *choice = choices[i];
        choice->seconds = choice->local_steps * group->local_latency +
                          choice->remote_steps * group->remote_latency +
                          choice->sync_steps * SYNC_SECONDS;
    }
}

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)host, (void)job;
    result->score = 20; /* below that of `table`, whose measurements then overrule these prices */
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    (void)host;
    static const weft_tuner_vtable_t vtable = {
        .size = sizeof(vtable),
        .open = steps_open,
        .close = free,
        .price = price,
    };
    static const weft_plugin_t plugin = {
        .size = sizeof(plugin),
        .abi_major = WEFT_ABI_MAJOR,
        .kind = WEFT_KIND_TUNER,
        .name = "steps",
        .summary = "prefers the fewest steps for short calls",
        WEFT_PLUGIN_SETTINGS(settings),
        .probe = probe,
        .vtable = &vtable,
    };
    static const weft_plugin_t *const all[] = {&plugin, NULL};
    return all;
}
