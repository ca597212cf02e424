/* For cmocka tests of weft_job alone. Each test runs in an empty folder of its own, which is also
 * WEFT_PLUGIN_PATH, with no other setting in the environment and no real plugin in sight. */
#ifndef WEFT_TESTS_JOB_RIG_H
#define WEFT_TESTS_JOB_RIG_H

#include "base/error.h"
#include "job/job.h"
#include "samples.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)
int rig_set_up(void **state);
int rig_tear_down(void **state);

/* Opens a job that lasts until the test ends. `rig_status` says how that went. */
job_t *rig_open(const weft_config_t *config);
extern weft_status_t rig_status;
/* With these settings in the config; OPEN must succeed. */
#define TRY(...) rig_open(&WEFT_CONFIG(.settings = STRINGS(__VA_ARGS__)))
#define OPEN(...) rig_opened(TRY(__VA_ARGS__))
job_t *rig_opened(job_t *job);

/* Standard error is collected between these two, and by rig_open. */
void rig_listen(void);
void rig_stop_listening(void);
/* What was collected last, and its number of lines. */
const char *rig_printed(void);
int rig_printed_lines(void);

/* "a,b" */
const char *rig_names(const plugin_list_t *list);

void rig_check_parts(const char *text, const char *const *parts, const char *file, int line);
#define assert_has(text, ...) rig_check_parts(text, STRINGS(__VA_ARGS__), __FILE__, __LINE__)
#define assert_error(got, wanted, ...)                                     \
    (assert_string_equal(weft_status_name(got), weft_status_name(wanted)), \
     assert_has(weft_last_error(), __VA_ARGS__))
#define assert_refused(opening, wanted, ...) \
    ((void)(opening), assert_error(rig_status, wanted, __VA_ARGS__))
#define assert_one_warning(...)                                 \
    (assert_has(rig_printed(), "weft: warning: ", __VA_ARGS__), \
     assert_int_equal(rig_printed_lines(), 1))
#define assert_quiet() assert_string_equal(rig_printed(), "")

#endif
