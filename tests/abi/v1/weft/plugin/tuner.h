/* A tuner prices the algorithms that could run a collective call.
 *
 * Every rank runs it on its own, so its answers may depend only on its arguments (but not on
 * group->rank) and on what `fingerprint` covers. All chosen tuners run, `model` first and then from
 * the lowest score up, so that a better one overrules only the prices that it knows. The rules of
 * plugin.h apply. */
#ifndef WEFT_PLUGIN_TUNER_H
#define WEFT_PLUGIN_TUNER_H

#include <weft/plugin/coll.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weft_tuner_vtable {
    size_t size;

    /* Optional. Makes the state for one job, during init and before the ranks have met. It may
     * read files. Default: the state is NULL. */
    weft_status_t (*open)(const weft_host_t *host, const weft_job_t *job, void **tuner);
    /* Optional. Frees it. */
    void (*close)(void *tuner);
    /* Optional. A digest of whatever else the prices depend on, such as a table. Init fails unless
     * it is the same on all ranks. Default: 0. */
    uint64_t (*fingerprint)(void *tuner);
    /* Required. Sets or edits `seconds` and `chunk_bytes` of each choice, and nothing else. The
     * core owns the arguments and caches the outcome. Of equal prices the first wins. The shape
     * may have a collective, type or operator that is newer than the tuner. Each choice comes as
     * the tuners before left it, and any price may be overruled. */
    void (*price)(void *tuner, const weft_group_t *group, const weft_coll_shape_t *shape,
                  weft_coll_choice_t *const *choices, size_t count);
} weft_tuner_vtable_t;

#ifdef __cplusplus
}
#endif
#endif
