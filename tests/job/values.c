/* Values, errors and the log: the parts that need no plugin. */
#include "rig.h"

#include "base/text.h"
#include "base/value.h"
#include "job/log.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const weft_setting_t flag = {.type = WEFT_SETTING_BOOL};
static const weft_setting_t integer = {.type = WEFT_SETTING_INTEGER, .min = -5, .max = 1000};
static const weft_setting_t bytes = {.type = WEFT_SETTING_BYTES};
static const weft_setting_t duration = {.type = WEFT_SETTING_DURATION};
static const weft_setting_t choice = {.type = WEFT_SETTING_CHOICE, .choices = "none, warn,info"};
static const weft_setting_t range = {.type = WEFT_SETTING_RANGE, .min = 1, .max = 65535};

static void check_good_values(void)
{
    static const struct {
        const weft_setting_t *row;
        const char *text;
        int64_t number, last;
        double seconds;
    } cases[] = {
        {&flag, "1", 1},
        {&flag, "True", 1},
        {&flag, "ON", 1},
        {&flag, "No", 0},
        {&flag, "DISABLED", 0},
        {&integer, "010", 10},
        {&integer, "+1000", 1000},
        {&integer, "-5", -5},
        {&integer, "0x10", 16},
        {&bytes, "4096", 4096},
        {&bytes, "8M", 8 << 20},
        {&bytes, "64 kb", 65536},
        {&bytes, "1.5 MIB", 3 << 19},
        {&bytes, "1e6", 1000000},
        {&bytes, "5Gi", INT64_C(5) << 30},
        {&bytes, "9223372036854775807", INT64_MAX},
        {&duration, "30", .seconds = 30},
        {&duration, "0", .seconds = 0},
        {&duration, ".5", .seconds = 0.5},
        {&duration, "500ms", .seconds = 0.5},
        {&duration, "250 \xc2\xb5s", .seconds = 250e-6},
        {&duration, "1.5 MIN", .seconds = 90},
        {&duration, "2 Hours", .seconds = 7200},
        {&duration, "INF", .seconds = INFINITY},
        {&duration, "1e300", .seconds = INFINITY},
        {&choice, "Warn", 1},
        {&choice, "INFO", 2},
        {&range, "", 0, 0},
        {&range, "80", 80, 80},
        {&range, "5000-5100", 5000, 5100},
        {&range, "5000 : 5100", 5000, 5100},
        {&range, "1..65535", 1, 65535},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        weft_value_t got = {0};
        if (!value_parse(cases[i].row, cases[i].text, &got) || got.number != cases[i].number ||
            got.last != cases[i].last || got.seconds != cases[i].seconds)
            fail_msg("\"%s\" gave %jd, %jd, %g", cases[i].text, (intmax_t)got.number,
                     (intmax_t)got.last, got.seconds);
    }
}

TEST(reads_values_as_typed)
{
    check_good_values();
}

/* Turkish has a decimal comma, and its capital I is not that of i. */
TEST(ignores_the_locale)
{
    pid_t child = fork();
    if (child == 0) {
        execlp("localedef", "localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./dotless", NULL);
        _exit(1);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    setenv("LOCPATH", ".", 1);
    if (!setlocale(LC_ALL, "dotless")) {
        print_message("localedef cannot make a Turkish locale; install the package locales\n");
        skip();
    }
    assert_string_equal(localeconv()->decimal_point, ",");
    check_good_values();
    setlocale(LC_ALL, "C");
}

TEST(refuses_what_is_malformed_or_ambiguous)
{
    static const struct {
        const weft_setting_t *row;
        const char *texts;
    } cases[] = {
        {&flag, "2|-1|maybe|on off|tru"},
        {&integer, "1001|-6|4x|1.000|1,000|1 000|1K|0x|-|99999999999999999999"},
        {&bytes, "-1|-1K|K|8X|8MM|4.096|1,5M|0.1B|inf|nan|9223372036854775808|9000000T"},
        {&duration, "-1|-inf|nan|1,5|5 parsecs|1m30s|s|1:30|1e99999"},
        {&choice, "war|warn,info|1"},
        {&range, "0|0-5|5-4|5-|-5|1-65536|1-2-3|1,2|a-b"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        span_t rest = span_of(cases[i].texts);
        for (span_t item; span_next(&rest, "|", &item);) {
            char text[32];
            snprintf(text, sizeof(text), "%.*s", SPAN_ARGS(item));
            weft_value_t got = {.number = 77};
            if (value_parse(cases[i].row, text, &got) || got.number != 77)
                fail_msg("\"%s\" was taken", text);
        }
    }
}

static void *fail_elsewhere(void *unused)
{
    error_set(WEFT_ERR_PEER, "another thread's");
    return unused;
}

TEST(keeps_the_last_error_of_each_thread)
{
    errno = ENOENT;
    assert_int_equal(error_set(WEFT_ERR_SYSTEM, "it failed: %m"), WEFT_ERR_SYSTEM);
    assert_int_equal(errno, ENOENT);
    error_set(WEFT_ERR_SYSTEM, "send: %s", error_text());
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, NULL), 0);
    pthread_join(thread, NULL);
    error_clear();
    assert_string_equal(error_text(), "");
    assert_string_equal(weft_last_error(), "send: it failed: No such file or directory.");

    error_set(WEFT_ERR_SYSTEM, "%*s\xe2\x82\xac\xe2\x82\xac", ERROR_BYTES - 5, "x");
    assert_string_equal(weft_last_error() + ERROR_BYTES - 6, "x...");
}

TEST(names_every_constant)
{
    for (weft_status_t status = WEFT_ERR_REFUSED; status <= WEFT_PENDING; status++)
        assert_has(weft_status_name(status), "WEFT_");
    assert_string_equal(weft_status_name(WEFT_ERR_PEER), "WEFT_ERR_PEER");
    assert_string_equal(weft_status_name(WEFT_PENDING + 1), "unknown");
    assert_string_equal(weft_status_name(WEFT_ERR_REFUSED - 1), "unknown");
    assert_string_equal(weft_type_name(WEFT_BFLOAT16), "bfloat16");
    assert_string_equal(weft_op_name(WEFT_BXOR + 1), "unknown");
    assert_int_equal(weft_type_size(WEFT_FLOAT64), 8);
    assert_int_equal(weft_type_size((weft_type_t)-1), 0);
}

TEST(logs_lines_by_level_and_warns_once)
{
    job_t *job = OPEN("WEFT_LOG=info", "WEFT_RANK=3", "WEFT_SIZE=4", "WEFT_ROOT=localhost:1");
    job_t *silent = OPEN("WEFT_LOG=none");
    rig_listen();
    for (int i = 0; i < 2; i++) {
        job_log(&job->view, WEFT_LOG_WARN, "two\nlines\033\n");
        job_log(&job->view, WEFT_LOG_INFO, "again");
        job_log(&job->view, WEFT_LOG_DEBUG, "hidden");
        job_log(&silent->view, WEFT_LOG_WARN, "hidden");
    }
    rig_stop_listening();
    assert_string_equal(rig_printed(), "weft: warning: [rank 3] two lines \n"
                                       "weft: info: [rank 3] again\nweft: info: [rank 3] again\n");
}

TEST(bounds_the_warnings)
{
    job_t *job = OPEN("");
    rig_listen();
    for (int i = 0; i < 2 * LOG_MAX_WARNINGS; i++)
        job_log(&job->view, WEFT_LOG_WARN, "number %d", i);
    rig_stop_listening();
    assert_int_equal(rig_printed_lines(), LOG_MAX_WARNINGS + 1);
    assert_has(rig_printed(), "further warnings are left out");
}

TEST(survives_a_closed_standard_error)
{
    job_t *job = OPEN("");
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    signal(SIGPIPE, SIG_DFL);
    rig_listen();
    dup2(ends[1], STDERR_FILENO);
    job_log(&job->view, WEFT_LOG_WARN, "to nobody");
    rig_stop_listening();
    close(ends[1]);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGPIPE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(reads_values_as_typed),
        RIG_TEST(ignores_the_locale),
        RIG_TEST(refuses_what_is_malformed_or_ambiguous),
        RIG_TEST(keeps_the_last_error_of_each_thread),
        RIG_TEST(names_every_constant),
        RIG_TEST(logs_lines_by_level_and_warns_once),
        RIG_TEST(bounds_the_warnings),
        RIG_TEST(survives_a_closed_standard_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
