/* Finding plugins, refusing the unfit, and accepting those of older and newer versions. */
#include "rig.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Found by searching, the file costs a warning; named, it fails init. Then it is removed. */
static void check_refusal(const char *kind, const char *name, const char *reason)
{
    char file[96], by_name[96], by_path[128];
    snprintf(file, sizeof(file), "./weft-%s-%s.so", kind, name);
    snprintf(by_name, sizeof(by_name), "WEFT_%s=%s", kind, name);
    snprintf(by_path, sizeof(by_path), "WEFT_%s=%s", kind, file);
    job_t *job = OPEN("");
    assert_int_equal(job->nets.count + job->rmas.count + job->colls.count + job->tuners.count, 0);
    assert_one_warning(file + 1, reason);
    assert_refused(TRY(by_name), WEFT_ERR_PLUGIN, file + 1, reason);
    if (strcmp(name, "renamed") != 0)
        assert_refused(TRY(by_path), WEFT_ERR_PLUGIN, file, reason);
    assert_int_equal(remove(file), 0);
}

TEST(refuses_files_that_are_no_plugins)
{
    samples_copy("/etc/passwd", ".", "weft-net-text.so");
    check_refusal("net", "text", "not a shared library");
    assert_int_equal(mkfifo("weft-net-pipe.so", 0600), 0);
    check_refusal("net", "pipe", "not a shared library");
    assert_int_equal(symlink("gone", "weft-net-link.so"), 0);
    check_refusal("net", "link", "No such file");
    assert_int_equal(truncate(samples_copy(SAMPLE_PLUGIN, ".", "weft-net-half.so"), 5000), 0);
    check_refusal("net", "half", "cut short at 5000 bytes");
    samples_copy(SAMPLE_DEPENDENT, ".", "weft-net-needy.so");
    check_refusal("net", "needy", "libsample-helper.so");
    samples_copy(SAMPLE_HELPER, ".", "weft-net-plain.so");
    check_refusal("net", "plain", "does not export weft_plugin_entry");
}

TEST(refuses_broken_descriptors)
{
    static const char *const cases[][3] = {
        {"net", "empty", "gives no descriptor"},
        {"net", "abi", "plugin ABI 2, but this weft has ABI 1"},
        {"net", "stub", "its descriptor has 64 bytes"},
        {"net", "kind", "its kind, 77,"},
        {"net", "capitals", "its name \"Capitals\""},
        {"net", "renamed", "holds the net plugin other, but no net plugin named renamed"},
        {"net", "no-probe", "required slot probe"},
        {"net", "no-table", "no vtable"},
        {"coll", "no-table", "no vtable"},
        {"net", "no-send", "required slot send"},
        {"net", "cut-table", "required slot endpoint_connect"},
        {"rma", "cut-table", "required slot link_close"},
        {"coll", "cut-table", "required slot estimate"},
        {"tuner", "cut-table", "required slot price"},
        {"coll", "no-algorithms", "no algorithms"},
        {"coll", "odd-algorithm", "\"two words\""},
        {"net", "row-name", "\"loom_data\" is not named WEFT_"},
        {"net", "row-null", "has no name"},
        {"net", "row-type", "has a type that"},
        {"net", "row-default", "has a default that"},
        {"net", "row-choices", "has no choices"},
        {"net", "row-bounds", "minimum above"},
        {"net", "row-flags", "both secret and uniform"},
        {"net", "row-clash", "\"WEFT_TIMEOUT\" has another meaning in core"},
        {"net", "row-twice", "declared twice"},
        {"net", "row-size", "WEFT_PLUGIN_SETTINGS"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char plugin[64];
        snprintf(plugin, sizeof(plugin), "%s-%s", cases[i][0], cases[i][1]);
        samples_install(".", plugin);
        check_refusal(cases[i][0], cases[i][1], cases[i][2]);
    }
}

TEST(takes_a_table_from_the_probe)
{
    samples_install(".", "net-late-table");
    const plugin_t *net = OPEN("")->nets.at[0];
    assert_non_null(net->net.send);
    assert_non_null(net->state);
}

TEST(tells_a_probe_whether_it_was_named)
{
    samples_install(".", "net-loom");
    assert_string_equal(OPEN("")->nets.at[0]->probe.devices, "loom0");
    assert_string_equal(OPEN("WEFT_NET=loom")->nets.at[0]->probe.devices, "loom0, named");
}

TEST(lays_shorter_tables_over_defaults)
{
    samples_install(".", "net-older rma-older coll-older tuner-older");
    job_t *job = OPEN("WEFT_NET=older", "WEFT_RMA=older", "WEFT_COLL=older", "WEFT_TUNER=older",
                      "WEFT_OLDER_SCORE=12");
    const plugin_t *net = job->nets.at[0], *coll = job->colls.at[0], *tuner = job->tuners.at[0];
    assert_int_equal(net->probe.score, 12);
    assert_string_equal(net->info.summary, "");
    assert_null(net->net.arm);
    assert_null(net->net.fetch);
    assert_int_equal(net->net.flush(NULL), WEFT_OK);
    assert_null(job->rmas.at[0]->rma.atomic);
    assert_int_equal(coll->coll.arm(NULL), WEFT_OK);
    coll->coll.cancel(NULL);
    assert_null(tuner->state);
    assert_int_equal(tuner->tuner.fingerprint(NULL), 0);
}

TEST(ignores_what_a_newer_plugin_adds)
{
    samples_install(".", "net-newer rma-newer coll-newer tuner-newer future-crashes");
    job_t *job = OPEN("WEFT_NEWER_DATA=42");
    assert_quiet();
    assert_int_equal(job->nets.count + job->rmas.count + job->colls.count + job->tuners.count, 4);
    assert_non_null(job->nets.at[0]->net.arm);
    assert_null(job->rmas.at[0]->state);
    assert_int_equal(job->tuners.at[0]->tuner.fingerprint(job->tuners.at[0]->state), 42);
}

TEST(lets_earlier_folders_shadow_later_ones)
{
    samples_install("one", "net-a");
    samples_install("two words", "net-a net-b");
    samples_copy(SAMPLE_PLUGIN, "one", "weft-net-crashes.so.bak");
    samples_install(".", "net-crashes");
    job_t *job = OPEN("WEFT_PLUGIN_PATH=:one: two words::one");
    assert_quiet();
    assert_string_equal(rig_names(&job->nets), "a,b");
    assert_string_equal(job->nets.at[0]->path, "one/weft-net-a.so");
    job = OPEN("WEFT_PLUGIN_PATH=missing:two words:one");
    assert_string_equal(job->nets.at[0]->path, "two words/weft-net-a.so");
    assert_one_warning("missing in WEFT_PLUGIN_PATH", "No such file");
}

TEST(loads_by_path)
{
    samples_install(".", "net-a net-b");
    samples_copy(SAMPLE_PLUGIN, "my build", "any-net-a.so");
    samples_copy(SAMPLE_PLUGIN, ".", "any-net-c.so");
    job_t *job = OPEN("WEFT_NET=b any-net-c.so, my build/any-net-a.so, ./any-net-c.so");
    assert_string_equal(rig_names(&job->nets), "b,c,a");
    assert_string_equal(job->nets.at[2]->path, "my build/any-net-a.so");
    assert_refused(TRY("WEFT_COLL=./any-net-c.so"), WEFT_ERR_PLUGIN, "but no coll plugin");
    assert_refused(TRY("WEFT_NET=./none.so"), WEFT_ERR_PLUGIN, "./none.so", "No such file");
    assert_refused(TRY("WEFT_NET=./weft-net-a.so,my build/any-net-a.so"), WEFT_ERR_PLUGIN,
                   "shadowed by ./weft-net-a.so");
}

TEST(finds_every_plugin_of_a_file)
{
    samples_install(".", "net-twins");
    assert_string_equal(rig_names(&OPEN("")->nets), "twin,twins");
    assert_string_equal(rig_names(&OPEN("WEFT_NET=twin")->nets), "twin");
    assert_string_equal(rig_names(&OPEN("WEFT_NET=^twin")->nets), "twins");
    assert_quiet();
}

TEST(never_loads_what_is_left_out)
{
    samples_install(".", "net-a net-crashes");
    assert_string_equal(rig_names(&OPEN("WEFT_NET=^crashes")->nets), "a");
    assert_string_equal(rig_names(&OPEN("WEFT_NET=a")->nets), "a");
    assert_refused(TRY("WEFT_NET=a", "WEFT_COLL=none"), WEFT_ERR_PLUGIN, "no coll plugin in");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(refuses_files_that_are_no_plugins),
        RIG_TEST(refuses_broken_descriptors),
        RIG_TEST(takes_a_table_from_the_probe),
        RIG_TEST(tells_a_probe_whether_it_was_named),
        RIG_TEST(lays_shorter_tables_over_defaults),
        RIG_TEST(ignores_what_a_newer_plugin_adds),
        RIG_TEST(lets_earlier_folders_shadow_later_ones),
        RIG_TEST(loads_by_path),
        RIG_TEST(finds_every_plugin_of_a_file),
        RIG_TEST(never_loads_what_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
