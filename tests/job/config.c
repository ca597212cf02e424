/* Where settings come from, and what a job makes of its rank, size and root. */
#include "rig.h"

#include <stdio.h>

static weft_status_t put(void *context, const char *key, const void *value, size_t bytes)
{
    (void)context, (void)key, (void)value, (void)bytes;
    return WEFT_ERR_SYSTEM;
}

static weft_status_t get(void *context, const char *key, void *value, size_t room, size_t *bytes)
{
    *bytes = 0;
    return put(context, key, value, room);
}

static job_t *with_root(const char *root)
{
    return rig_open(&WEFT_CONFIG(.rank = 1, .ranks = 2, .root = root));
}

TEST(is_one_rank_on_loopback_by_default)
{
    job_t *job = rig_opened(rig_open(NULL));
    assert_int_equal(job->view.ranks, 1);
    assert_true(job->view.loopback_only);
    assert_true(job->setting[SETTING_TIMEOUT]->seconds == 600);
    assert_ptr_equal(job_find_setting(&job->view, "WEFT_LOG"), job->setting[SETTING_LOG]);
    assert_null(job_find_setting(&job->view, "WEFT_NOTHING"));
    assert_quiet();
}

TEST(sees_through_spaces_quotes_and_line_ends)
{
    static const char *const texts[] = {"90",       " 90\t",       "90\r\n",
                                        "\"90\"\r", "' 1.5 min '", "1.5\xc2\xa0min"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        setenv("WEFT_TIMEOUT", texts[i], 1);
        assert_true(OPEN("")->setting[SETTING_TIMEOUT]->seconds == 90);
    }
    setenv("WEFT_TIMEOUT", "\"\"\r", 1);
    assert_true(OPEN("")->setting[SETTING_TIMEOUT]->seconds == 600);
    assert_true(OPEN(" weft_timeout = 7 \r\n", "\r\n")->setting[SETTING_TIMEOUT]->seconds == 7);
    assert_quiet();
}

TEST(prefers_the_config_then_the_variable_then_its_alias)
{
    setenv("NCCL_SOCKET_IFNAME", "eth", 1);
    const weft_value_t *value = OPEN("")->setting[SETTING_IFNAME];
    assert_string_equal(value->text, "eth");
    assert_string_equal(value->origin, "NCCL_SOCKET_IFNAME");
    setenv("WEFT_SOCKET_IFNAME", "=ib0", 1);
    value = OPEN("")->setting[SETTING_IFNAME];
    assert_string_equal(value->text, "=ib0");
    assert_string_equal(value->origin, "WEFT_SOCKET_IFNAME");
    value = OPEN("WEFT_SOCKET_IFNAME=a", "WEFT_SOCKET_IFNAME==b")->setting[SETTING_IFNAME];
    assert_string_equal(value->text, "=b");

    setenv("WEFT_TIMEOUT", "nonsense", 1);
    assert_true(OPEN("WEFT_TIMEOUT=")->setting[SETTING_TIMEOUT]->seconds == 600);
    setenv("WEFT_RANK", "nonsense", 1);
    job_t *job = rig_open(&WEFT_CONFIG(.ranks = 1, .settings = STRINGS("WEFT_TIMEOUT=1")));
    assert_int_equal(rig_opened(job)->view.rank, 0);
}

TEST(names_the_variable_the_value_and_the_choices)
{
    assert_refused(TRY("WEFT_LOG=loud"), WEFT_ERR_INVALID, "WEFT_LOG=\"loud\" in the config",
                   "none, warn, info, debug");
    assert_refused(TRY("WEFT_SIZE=0"), WEFT_ERR_INVALID, "WEFT_SIZE", "from 1 to 1048576");
    assert_refused(TRY("WEFT_TIMEOUT=0"), WEFT_ERR_INVALID, "WEFT_TIMEOUT", "inf for no limit");
    assert_refused(TRY("WEFT_TIMEOUT"), WEFT_ERR_INVALID, "WEFT_TIMEOUT", "WEFT_NAME=value");
    char endless[4000];
    snprintf(endless, sizeof(endless), "%3000s", "");
    memset(endless, 'x', strlen(endless));
    setenv("WEFT_TIMEOUT", endless, 1);
    assert_refused(TRY(""), WEFT_ERR_INVALID, "WEFT_TIMEOUT=\"xxx", "...\"", "500ms");
}

TEST(never_shows_a_secret)
{
    samples_install(".", "net-a");
    const char *const lines[] = {"WEFT_A_KEY=hunter2", "WEFT_SECRET hunter2", "hunter2",
                                 "WEFT_SECRET: hunter2=", "WEFT_SECERT=hunter2"};
    for (size_t i = 0; i < COUNT(lines); i++) {
        TRY(lines[i], "WEFT_LOG=debug");
        assert_true(rig_status == WEFT_ERR_INVALID || rig_printed_lines() > 0);
        assert_null(strstr(weft_last_error(), "hunter2"));
        assert_null(strstr(rig_printed(), "hunter2"));
    }
}

TEST(warns_of_a_misspelling_with_the_nearest_name)
{
    static const char *const pairs[][2] = {
        {"WEFT_TIMOUT", "is WEFT_TIMEOUT\n"},
        {"WEFT_NTE", "is WEFT_NET\n"},
        {"weft_log", "is WEFT_LOG\n"},
        {"WEFT_ROOT ", "is WEFT_ROOT\n"},
        {"WEFT_IFNAME", "is WEFT_SOCKET_IFNAME\n"},
        {"WEFT_WORLD_SIZE", "is WEFT_SIZE\n"},
        {"WEFT_A_SCOER", "is WEFT_A_SCORE\n"},
    };
    samples_install(".", "net-a");
    for (size_t i = 0; i < COUNT(pairs); i++) {
        setenv(pairs[i][0], "1", 1);
        OPEN("");
        assert_one_warning(pairs[i][0], pairs[i][1]);
        unsetenv(pairs[i][0]);
    }
    setenv("WEFT_SIZ", "2", 1);
    assert_refused(TRY("WEFT_RANK=1", "WEFT_SIZ=2"), WEFT_ERR_INVALID, "WEFT_SIZE");
    assert_one_warning("\"WEFT_SIZ\"", "is WEFT_SIZE\n");
}

TEST(excuses_the_settings_of_plugins_not_in_use)
{
    samples_install(".", "net-a net-ib-cast coll-on-ib-cast");
    OPEN("WEFT_NET=a", "WEFT_IB_CAST_SCORE=bad", "WEFT_ON_IB_CAST_SCORE=1");
    assert_quiet();
    OPEN("WEFT_NET=a", "WEFT_UCX_SCORE=1");
    assert_one_warning("WEFT_UCX_SCORE");
}

TEST(refuses_half_a_description)
{
    assert_refused(TRY("WEFT_RANK=0"), WEFT_ERR_INVALID, "WEFT_RANK is set", "set WEFT_SIZE");
    assert_refused(TRY("WEFT_ROOT=localhost:1"), WEFT_ERR_INVALID, "set WEFT_SIZE");
    assert_refused(TRY("WEFT_SIZE=2", "WEFT_ROOT=localhost:1"), WEFT_ERR_INVALID,
                   "WEFT_RANK is not");
    assert_refused(TRY("WEFT_SIZE=2", "WEFT_RANK=1"), WEFT_ERR_INVALID, "set WEFT_ROOT");
    assert_refused(TRY("WEFT_SIZE=2", "WEFT_RANK=2"), WEFT_ERR_INVALID, "WEFT_RANK is 2", "0 to 1");
    assert_refused(rig_open(&WEFT_CONFIG(.ranks = -1)), WEFT_ERR_INVALID, "ranks is -1");
    assert_refused(rig_open(&WEFT_CONFIG(.rank = 4, .ranks = 4)), WEFT_ERR_INVALID, "rank is 4");
}

/* These are only parsed: job_open talks to nobody. */
TEST(parses_roots)
{
    static const struct {
        const char *root, *host;
        bool loopback;
    } good[] = {
        {"node-1.example:29500", "node-1.example", false},
        {" 192.0.2.1 : 29500\r\n", "192.0.2.1", false},
        {"127.0.0.1.example:29500", "127.0.0.1.example", false},
        {"[fe80::1%eth0]:29500", "fe80::1%eth0", false},
        {"tcp://127.9.9.9:29500", "127.9.9.9", true},
        {"LocalHost:29500", "LocalHost", true},
        {"[::1]:29500", "::1", true},
        {"[::ffff:127.0.0.1]:29500", "::ffff:127.0.0.1", true},
    };
    for (size_t i = 0; i < COUNT(good); i++) {
        job_t *job = rig_opened(with_root(good[i].root));
        assert_string_equal(job->root_host, good[i].host);
        assert_int_equal(job->root_port, 29500);
        assert_int_equal(job->view.loopback_only, good[i].loopback);
    }
    static const char *const bad[] = {"host",       "host:",   ":80",    "host:0",
                                      "host:65536", "host:8x", "::1:80", "[::1]",
                                      "[::1:80",    "[]:80",   "a b:80", "http://a:80"};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_refused(with_root(bad[i]), WEFT_ERR_INVALID, bad[i], "[IPv6 address]:port");
}

TEST(takes_a_store_of_any_size)
{
    struct {
        weft_store_t known;
        const void *later;
    } store = {{sizeof(store), &store, put, get}, &store};
    weft_config_t config = WEFT_CONFIG(.ranks = 2, .store = &store.known);
    job_t *job = rig_opened(rig_open(&config));
    assert_ptr_equal(job->store.context, &store);
    assert_false(job->view.loopback_only);
    config.root = "localhost:1";
    job = rig_opened(rig_open(&config));
    assert_string_equal(job->root_host, "");
    assert_true(job->view.loopback_only);

    assert_refused(rig_open(&WEFT_CONFIG(.store = &store.known)), WEFT_ERR_INVALID, "has a store");
    store.known.size = offsetof(weft_store_t, get);
    assert_refused(rig_open(&config), WEFT_ERR_INVALID, "both put and get");
    store.known.size = 0;
    assert_refused(rig_open(&config), WEFT_ERR_INVALID, "sizeof(weft_store_t)");
}

TEST(takes_a_config_of_any_size)
{
    struct {
        weft_config_t known;
        uint64_t later;
    } config = {{sizeof(config), .settings = STRINGS("WEFT_TIMEOUT=5")}};
    assert_true(rig_opened(rig_open(&config.known))->setting[SETTING_TIMEOUT]->seconds == 5);
    config.later = 1;
    assert_refused(rig_open(&config.known), WEFT_ERR_UNSUPPORTED, "newer libweft");
    config.known.size = offsetof(weft_config_t, settings);
    assert_true(rig_opened(rig_open(&config.known))->setting[SETTING_TIMEOUT]->seconds == 600);
    config.known.size = 0;
    assert_refused(rig_open(&config.known), WEFT_ERR_INVALID, "sizeof(weft_config_t)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(is_one_rank_on_loopback_by_default),
        RIG_TEST(sees_through_spaces_quotes_and_line_ends),
        RIG_TEST(prefers_the_config_then_the_variable_then_its_alias),
        RIG_TEST(names_the_variable_the_value_and_the_choices),
        RIG_TEST(never_shows_a_secret),
        RIG_TEST(warns_of_a_misspelling_with_the_nearest_name),
        RIG_TEST(excuses_the_settings_of_plugins_not_in_use),
        RIG_TEST(refuses_half_a_description),
        RIG_TEST(parses_roots),
        RIG_TEST(takes_a_store_of_any_size),
        RIG_TEST(takes_a_config_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
