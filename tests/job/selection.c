/* One rank's choice of plugins, and weft_inspect's account of it. */
#include "rig.h"

#include "base/text.h"

#include <limits.h>
#include <stdio.h>

TEST(orders_by_score_unless_told)
{
    static const char *const cases[][2] = {
        {"", "b,a,c"},    {"c,a", "c,a"},       {" C  A\r\n", "c,a"}, {"c; a,", "c,a"},
        {"c,a,c", "c,a"}, {"\"c\",'a'", "c,a"}, {"^b", "a,c"},        {"^ B, a", "c"},
        {"'^b,^a'", "c"}, {"^a,b,c", ""},
    };
    samples_install(".", "net-a net-b net-c");
    for (size_t i = 0; i < COUNT(cases); i++) {
        setenv("WEFT_NET", cases[i][0], 1);
        assert_string_equal(rig_names(&OPEN("WEFT_B_SCORE=9")->nets), cases[i][1]);
        assert_quiet();
    }
}

TEST(refuses_unclear_lists_and_unknown_names)
{
    samples_install(".", "net-a net-b");
    assert_refused(TRY("WEFT_NET=a,^b"), WEFT_ERR_INVALID, "a,^b", "not both");
    assert_refused(TRY("WEFT_NET=^"), WEFT_ERR_INVALID, "WEFT_NET");
    assert_refused(TRY("WEFT_NET=^./weft-net-a.so"), WEFT_ERR_INVALID, "not paths");
    assert_refused(TRY("WEFT_NET=a a a a a a a a a a a a a a a a a"), WEFT_ERR_INVALID,
                   "at most 16");
    assert_refused(TRY("WEFT_NET=a,sokcet"), WEFT_ERR_PLUGIN, "WEFT_NET", "\"sokcet\"", "are a, b");
    assert_string_equal(rig_names(&OPEN("WEFT_NET=^ucx")->nets), "a,b");
    assert_one_warning("\"ucx\"", "are a, b");
}

TEST(limits_the_plugins_in_use)
{
    for (int i = 0; i <= JOB_MAX_PLUGINS; i++) {
        char plugin[32];
        snprintf(plugin, sizeof(plugin), "net-n%d", i);
        samples_install(".", plugin);
    }
    assert_refused(TRY(""), WEFT_ERR_PLUGIN, "more than 16 net plugins", "WEFT_NET");
    assert_int_equal(OPEN("WEFT_NET=^n3")->nets.count, JOB_MAX_PLUGINS);
}

TEST(warns_of_a_detected_plugin_that_fails_and_insists_on_a_named_one)
{
    static const char *const cases[][2] = {
        {"WEFT_A_PROBE=broken", "the loom is jammed"},
        {"WEFT_A_OPEN=broken", "the loom is jammed"},
        {"WEFT_A_PROBE=silent", "its probe gave WEFT_ERR_SYSTEM and no reason"},
        {"WEFT_A_OPEN=pending", "its open gave WEFT_PENDING"},
        {"WEFT_A_SCORE=0", "no score"},
        {"WEFT_A_REACH=none", "no reach"},
        {"WEFT_A_LATENCY=inf", "not finite"},
    };
    samples_install(".", "net-a net-b");
    for (size_t i = 0; i < COUNT(cases); i++) {
        error_set(WEFT_ERR_PEER, "an earlier failure");
        assert_string_equal(rig_names(&OPEN(cases[i][0])->nets), "b");
        assert_string_equal(weft_last_error(), "an earlier failure.");
        assert_one_warning("net plugin a", cases[i][1], "WEFT_NET=^a");
        assert_refused(TRY(cases[i][0], "WEFT_NET=b,a"), WEFT_ERR_PLUGIN, cases[i][1], "are a, b");
    }
}

TEST(is_quiet_about_absent_hardware_but_not_about_bad_settings)
{
    samples_install(".", "net-a");
    assert_int_equal(OPEN("WEFT_A_PROBE=absent")->nets.count, 0);
    assert_quiet();
    assert_refused(TRY("WEFT_A_PROBE=absent", "WEFT_NET=a"), WEFT_ERR_PLUGIN, "there is no loom");
    assert_refused(TRY("WEFT_A_PROBE=invalid"), WEFT_ERR_INVALID, "WEFT_A_PROBE names no loom");
    assert_refused(TRY("WEFT_A_OPEN=invalid"), WEFT_ERR_INVALID, "WEFT_A_OPEN names no loom");
    assert_refused(TRY("WEFT_A_BLOCK=8X"), WEFT_ERR_INVALID, "WEFT_A_BLOCK=\"8X\"", "64K");
}

TEST(follows_the_net_plugins_in_use)
{
    samples_install(".", "net-a net-b net-on-a net-on-on-a coll-on-a coll-c rma-on-a");
    job_t *job = OPEN("");
    assert_int_equal(job->nets.count + job->colls.count + job->rmas.count, 7);
    static const char *const ways[] = {"WEFT_NET=b", "WEFT_NET=^a", "WEFT_A_OPEN=absent"};
    for (size_t i = 0; i < COUNT(ways); i++) {
        job = OPEN(ways[i]);
        assert_quiet();
        assert_string_equal(rig_names(&job->nets), "b");
        assert_string_equal(rig_names(&job->colls), "c");
        assert_int_equal(job->rmas.count, 0);
        assert_refused(TRY(ways[i], "WEFT_COLL=on-a"), WEFT_ERR_PLUGIN, "WEFT_COLL",
                       "needs the net plugin a", "WEFT_NET");
    }
}

TEST(hands_a_net_plugins_extension_to_those_that_need_it)
{
    samples_install(".", "net-a net-b coll-on-a rma-on-b tuner-c");
    job_t *job = OPEN("");
    assert_string_equal(job->colls.at[0]->probe.net_extension, "a");
    assert_string_equal(job->rmas.at[0]->probe.net_extension, "b");
    assert_null(job->tuners.at[0]->probe.net_extension);
}

TEST(places_and_checks_algorithms)
{
    samples_install(".", "coll-a coll-b");
    job_t *job = OPEN("WEFT_ALGORITHM=B/Tree, ring  a/*");
    assert_int_equal(job_algorithm_place(job, "b", "tree"), 0);
    assert_int_equal(job_algorithm_place(job, "a", "ring"), 1);
    assert_int_equal(job_algorithm_place(job, "a", "tree"), 2);
    assert_int_equal(job_algorithm_place(job, "b", "other"), INT_MAX);
    assert_refused(TRY("WEFT_ALGORITHM=ring,rnig"), WEFT_ERR_INVALID, "\"rnig\"", "b/tree");
    assert_refused(TRY("WEFT_ALGORITHM=b/*", "WEFT_COLL=a"), WEFT_ERR_INVALID, "\"b/*\"", "a/ring");
}

static char account[16384];

static void note_plugin(void *context, const weft_plugin_report_t *report)
{
    text_append(context, sizeof(account), "\n", "%s|%s|%s|%s|%s|%d|%d|%s", report->kind,
                report->name, report->summary, report->devices, report->algorithms, report->score,
                report->chosen, report->reason);
}

static void note_setting(void *context, const weft_setting_report_t *report)
{
    text_append(context, sizeof(account), "\n", "%s|%s|%s|%s|%s|%s", report->name, report->owner,
                report->type, report->default_value, report->value, report->origin);
}

static weft_status_t inspect(const char *const *settings)
{
    account[0] = '\0';
    weft_inspector_t inspector = {sizeof(inspector), account, note_plugin, note_setting};
    rig_listen();
    weft_status_t status = weft_inspect(&WEFT_CONFIG(.settings = settings), &inspector);
    rig_stop_listening();
    return status;
}

TEST(inspects_every_plugin_and_setting)
{
    samples_install("one", "net-a net-b net-c net-abi coll-a");
    samples_install("two", "net-a");
    setenv("WEFT_PLUGIN_PATH", "one:two", 1);
    setenv("WEFT_SECRET", "hunter2", 1);
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    assert_int_equal(inspect(STRINGS("WEFT_NET=^b", "WEFT_C_PROBE=absent")), WEFT_OK);
    assert_has(
        account, "net|a|A sample.|loom0||5|1|detected, with score 5",
        "net|b|A sample.|loom0||5|0|excluded by WEFT_NET", "|0|0|there is no loom",
        "\n|abi||||0|0|it was built for plugin ABI 2", "net|a||||0|0|shadowed by one/weft-net-a.so",
        "coll|a|A sample.|loom0|ring\ntree|5|1", "WEFT_TIMEOUT|core|duration|600|600|default",
        "WEFT_NET|core|text||^b|config", "WEFT_SECRET|core|text||(hidden)|WEFT_SECRET",
        "WEFT_SOCKET_IFNAME|core|text||lo|NCCL_SOCKET_IFNAME",
        "WEFT_B_BLOCK|net/b|bytes|1K|1K|default");
}

TEST(inspects_what_it_can_where_init_would_fail)
{
    samples_install(".", "net-a net-abi");
    assert_error(inspect(STRINGS("WEFT_TIMEOUT=soon")), WEFT_ERR_INVALID, "WEFT_TIMEOUT=\"soon\"");
    assert_has(account, "net|a|", "WEFT_TIMEOUT|core|duration|600|soon|config", "WEFT_TRACE|");
    assert_error(inspect(STRINGS("WEFT_NET=a")), WEFT_ERR_PLUGIN, "no coll plugin");
    assert_has(account, "|5|1|named in WEFT_NET");
    assert_error(weft_inspect(NULL, NULL), WEFT_ERR_INVALID, "inspector");
    assert_error(weft_inspect(NULL, &(weft_inspector_t){0}), WEFT_ERR_INVALID, "sizeof");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(orders_by_score_unless_told),
        RIG_TEST(refuses_unclear_lists_and_unknown_names),
        RIG_TEST(limits_the_plugins_in_use),
        RIG_TEST(warns_of_a_detected_plugin_that_fails_and_insists_on_a_named_one),
        RIG_TEST(is_quiet_about_absent_hardware_but_not_about_bad_settings),
        RIG_TEST(follows_the_net_plugins_in_use),
        RIG_TEST(hands_a_net_plugins_extension_to_those_that_need_it),
        RIG_TEST(places_and_checks_algorithms),
        RIG_TEST(inspects_every_plugin_and_setting),
        RIG_TEST(inspects_what_it_can_where_init_would_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
