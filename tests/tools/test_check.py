import re
import shutil
import unittest

from common import BUILD, SANITIZE, SOURCE, ToolTest, skip_file

CHECK = BUILD / "bin/weft-check"
PLUGINS = BUILD / "lib/weft"
FLAWED = BUILD / "tests/check/libflawed.so"

# The flaw, the kind of plugin that has it, the rule that it breaks, and that rule's header.
FLAWS = [
    ("truncate", "net", "net.payload", "net.h"),
    ("complete-early", "net", "net.completion", "net.h"),
    ("reorder", "net", "net.order", "net.h"),
    ("lose-wake-up", "net", "net.wake", "net.h"),
    ("signal-first", "rma", "rma.signal-order", "rma.h"),
    ("tiny-pieces", "rma", "rma.transfer", "rma.h"),
    ("no-data", "coll", "coll.results", "coll.h"),
    ("open-barrier", "coll", "coll.barrier", "coll.h"),
    ("edit-estimate", "tuner", "tuner.edits", "tuner.h"),
    ("price-by-rank", "tuner", "tuner.agreement", "tuner.h"),
    ("no-score", "tuner", "tuner.start", "plugin.h"),
    ("stale-id", "device", "device.describe", "device.h"),
    ("no-send", "net", "plugin.load", "plugin.h"),
    ("crash", "net", "plugin.load", "plugin.h"),
]


def rules(verdict, output):
    return re.findall(rf"^{verdict} +(\w+\.[\w-]+)", output, re.MULTILINE)


class CheckTest(ToolTest):
    def check_flawed(self, kinds, flaw, *options, code):
        settings = {"TEST_KINDS": kinds, "TEST_FLAW": flaw, "TEST_GPU": "fake-cuda"}
        return self.call(CHECK, FLAWED, *options, code=code, **settings).stdout

    def test_each_flaw_breaks_its_own_rule_and_none_before_it(self):
        for flaw, kind, rule, header in FLAWS:
            with self.subTest(flaw):
                output = self.check_flawed(kind, flaw, "--stop", code=1)
                self.assertEqual(rules("BROKEN", output), [rule], output)
                self.assertIn(f"weft/plugin/{header}: ", output)

    def test_without_their_flaws_the_same_plugins_keep_those_rules(self):
        wanted = [rule for _, kind, rule, _ in FLAWS if kind != "coll" and rule != "plugin.load"]
        options = [f"--rule={rule}" for rule in wanted]
        output = self.check_flawed("net rma tuner device", "", *options, code=0)
        self.assertEqual(sorted(rules("ok", output)), sorted(wanted))

    def test_a_plugin_that_hangs_fails_at_the_time_limit(self):
        output = self.check_flawed("net", "hang", "--time-limit", "200ms", code=1)
        self.assertIn("ran past its time limit", output)

    def test_rules_that_rest_on_a_broken_one_are_skipped(self):
        output = self.check_flawed("net", "truncate", code=1)
        self.assertIn("net.order, as net.payload is broken", output)

    def test_a_plugin_that_cannot_run_here_does_not_pass(self):
        output = self.check_flawed("tuner", "no-hardware", code=77)
        self.assertIn("there is no flux capacitor", output)
        self.assertEqual(rules("ok", output), ["plugin.load"])
        self.assertIn("flawed takes no call", self.check_flawed("coll", "", code=77))

    def test_a_rule_that_does_not_apply_is_skipped(self):
        output = self.call(CHECK, PLUGINS / "weft-rma-message.so", "-r", "*.native", code=77).stdout
        self.assertEqual(rules("skipped", output), ["rma.native"])

    def test_a_file_may_have_any_name_and_the_jobs_settings_do_not_count(self):
        plugin = shutil.copy(PLUGINS / "weft-coll-shm.so", self.folder() / "my plugin, v2")
        settings = {"WEFT_NET": "absent", "WEFT_SIZE": "7", "WEFT_TIMEOUT": "1ms"}
        output = self.call(CHECK, plugin, "-r", "COLL.Barrier", **settings).stdout
        self.assertIn("The coll plugin shm\nok       coll.barrier\n", output)

    def test_a_plugins_own_settings_count(self):
        plugin = PLUGINS / "weft-net-socket.so"
        output = self.call(CHECK, plugin, code=77, WEFT_SOCKET_CONNECTIONS="many").stdout
        self.assertIn("WEFT_SOCKET_CONNECTIONS", output)

    def test_rules_of_another_kind_check_nothing(self):
        self.call(CHECK, PLUGINS / "weft-tuner-model.so", "--rule", "net.*", code=77)

    def test_a_file_that_is_no_plugin(self):
        self.assertIn("not a shared library", self.call(CHECK, __file__, code=1).stdout)

    def test_every_case_of_the_net_and_rma_suites_has_one_rule(self):
        for kind, program, more in (("net", "conformance", []), ("rma", "rma", ["is_native"])):
            own = ["plugin_starts", "two_ranks_meet", *more]
            listing = self.call(CHECK, "--list", "--all", "--rule", f"{kind}.*").stdout
            listed = re.findall(r"^ +(?:cases: +)?(\w+)$", listing, re.MULTILINE)
            suite = self.call(BUILD / f"tests/bin/test-{program}", "--list").stdout
            cases = [line.split()[0] for line in suite.splitlines()]
            self.assertEqual(sorted(listed), sorted([*cases, *own]))

    def test_every_rule_has_cases_and_points_to_words_of_its_header(self):
        listing = self.call(CHECK, "--list").stdout
        self.assertEqual(listing.count(" cases: "), listing.count(" rule: "))
        contracts = re.findall(r" (weft/[\w/]+\.h): (.*)", listing)
        self.assertGreaterEqual(len(contracts), listing.count(" rule: "))
        for header, slots in contracts:
            words = set(re.findall(r"\w+", (SOURCE / "api" / header).read_text()))
            self.assertEqual(set(slots.split(", ")) - words, set(), header)

    def test_usage(self):
        self.check_help_and_version(CHECK)
        self.check_usage_errors(
            CHECK,
            {
                "": "give the path",
                "absent.so": "cannot read 'absent.so'",
                "/": "is not a file",
                "a.so b.so": "unexpected argument 'b.so'",
                "--list a.so": "unexpected argument 'a.so'",
                "--rule net.speed a.so": "no rule matches 'net.speed'",
                "--time-limit 0 a.so": "above 0",
                "--slow fast a.so": "whole number",
            },
        )


if __name__ == "__main__":
    if SANITIZE:
        skip_file("the flawed plugins are not built with a sanitizer")
    unittest.main()
