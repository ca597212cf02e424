/* The part of the PMIx standard's ABI that weft uses, so that it builds without PMIx. A test
 * compares it with the real header. */
#ifndef WEFT_CORE_LAUNCH_PMIX_ABI_H
#define WEFT_CORE_LAUNCH_PMIX_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PX_LIBRARY "libpmix.so.2"

#define PX_SUCCESS 0
#define PX_DONE_AT_ONCE (-157) /* from a call that would otherwise run a callback */
#define PX_WHOLE_JOB (UINT32_MAX - 1)
#define PX_SCOPE_GLOBAL 3
#define PX_TYPE_BOOL 1
#define PX_TYPE_STRING 3
#define PX_TYPE_INT 6
#define PX_TYPE_UINT32 14
#define PX_KEY_COLLECT "pmix.collect"
#define PX_KEY_TIMEOUT "pmix.timeout" /* in seconds */
#define PX_KEY_JOB_SIZE "pmix.job.size"
#define PX_KEY_LOCAL_SIZE "pmix.local.size"

typedef struct px_process {
    char job[256];
    uint32_t rank;
} px_process_t;

typedef struct px_value {
    uint16_t type;
    union {
        bool flag;
        uint32_t number;
        char *string;
        uint64_t largest[3];
    };
} px_value_t;

typedef struct px_option {
    char key[512];
    uint32_t flags;
    px_value_t value;
} px_option_t;

typedef struct px_calls {
    const char *(*version)(void); /* the first number in it is the major version */
    int (*has_users)(void);
    int (*init)(px_process_t *self, px_option_t *options, size_t count);
    int (*finalize)(const px_option_t *options, size_t count);
    int (*put)(uint8_t scope, const char *key, px_value_t *value);
    int (*commit)(void);
    int (*begin_fence)(const px_process_t *members, size_t member_count, const px_option_t *options,
                       size_t count, void (*done)(int status, void *context), void *context);
    /* The caller frees the value, and its string, with free(). */
    int (*get)(const px_process_t *owner, const char *key, const px_option_t *options, size_t count,
               px_value_t **value);
    const char *(*status_name)(int status);
} px_calls_t;

#endif
