"""What weft-check makes of a vendor's slips, and that it shows no skip as a pass."""

import os
import re
import shutil
import signal
import time
import unittest
from pathlib import Path

from common import BUILD, ToolTest
from test_check import CHECK, FLAWED, PLUGINS, rules


def stray_of(output):
    return Path("/proc", re.search(r"stray (\d+)", output)[1])


class MishapsTest(ToolTest):
    def check_flawed(self, kind, flaw, *options, code=1, **settings):
        settings |= {"TEST_KINDS": kind, "TEST_FLAW": flaw}
        return self.call(CHECK, FLAWED, *options, code=code, **settings).stdout

    def test_a_crash_or_a_hang_is_placed_in_the_plugin(self):
        for flaw, options in (("crash", []), ("hang", ["-t", "1s"])):
            output = self.check_flawed("net", flaw, *options)
            offsets = re.search(r"in the plugin: addr2line -fpie '.*' (.*)", output)[1].split()
            places = self.call("addr2line", "-fpie", FLAWED, *offsets).stdout
            self.assertIn("weft_plugin_entry", places)

    def test_an_exit_with_0_is_no_pass(self):
        self.assertIn("process ended", self.check_flawed("net", "vanish"))
        output = self.check_flawed("net", "exit-in-send", "-r", "net.payload")
        self.assertIn("the plugin called exit", output)

    def test_a_process_that_leaves_the_group_is_ended(self):
        output = self.check_flawed("net", "stray", "-r", "plugin.load", code=0)
        self.assertFalse(stray_of(output).exists())

    def test_it_is_ended_even_if_the_tool_is_killed(self):
        settings = {"TEST_KINDS": "net", "TEST_FLAW": "stray"}
        tool = self.start(CHECK, FLAWED, settings=settings)
        next(line for line in tool.stdout if "stray" in line)
        tool.send_signal(signal.SIGKILL)
        tool.communicate(timeout=20)  # a stray would hold the pipe open for longer

    def test_a_callback_from_the_wrong_slot_is_named(self):
        for flaw in ("complete-in-send", "complete-in-fetch"):
            output = self.check_flawed("net", flaw, "-r", "net.callbacks")
            self.assertIn("the plugin called complete outside progress", output)

    def test_the_audit_is_of_the_plugin_and_not_of_the_one_that_it_needs(self):
        options = ["-r", "net.callbacks"]
        output = self.check_flawed("net", "complete-in-send", *options, TEST_NEEDS_NET="shm")
        self.assertIn("the plugin called complete outside progress", output)
        self.check_flawed("net", "", *options, code=0, TEST_NEEDS_NET="shm")

    def test_a_crash_that_cannot_be_placed_is_not_put_outside_weft(self):
        output = self.check_flawed("net", "wild-send", "-r", "net.payload")
        self.assertIn("died: Segmentation fault", output)
        self.assertNotIn("outside weft", output)

    def start_hanging_job(self, folder, *wrapper, time_limit):
        """Starts the tool as a shell would, and returns once its first case has begun."""
        settings = {"TEST_KINDS": "net", "TEST_FLAW": "hang", "TMPDIR": str(folder)}
        command = [*wrapper, CHECK, FLAWED, "-t", time_limit]
        tool = self.start(*command, settings=settings, start_new_session=True)
        while tool.poll() is None and not any(folder.glob("weft-test-*")):
            time.sleep(0.001)
        return tool

    def test_a_hang_up_under_nohup_ends_no_case(self):
        tool = self.start_hanging_job(self.folder(), "nohup", time_limit="500ms")
        os.killpg(tool.pid, signal.SIGHUP)
        self.assertIn("the case ran past its time limit", tool.communicate(timeout=20)[0])

    def test_a_signal_to_the_whole_job_leaves_no_file(self):
        for number in (signal.SIGTERM, signal.SIGKILL):
            folder = self.folder()
            tool = self.start_hanging_job(folder, time_limit="60s")
            os.killpg(tool.pid, number)
            tool.communicate(timeout=20)
            self.assertEqual(list(folder.iterdir()), [])

    def test_an_unusable_temporary_folder_breaks_no_rule(self):
        folders = [self.folder() / name for name in ("absent", "a:b", "a,b")]
        for folder in folders[1:]:
            folder.mkdir()
        for folder in folders:
            result = self.call(CHECK, PLUGINS / "weft-tuner-model.so", code=2, TMPDIR=str(folder))
            self.assertIn("set TMPDIR", result.stderr)

    def test_a_name_that_the_search_would_miss(self):
        def check(name, code):
            plugin = shutil.copy(PLUGINS / "weft-tuner-model.so", self.folder() / name)
            return self.call(CHECK, plugin, "-r", "plugin.*", code=code).stdout

        self.assertIn("plugin.name", rules("ok", check("weft-tuner-model.so", 0)))
        self.assertEqual(rules("skipped", check("libmodel.so", 0)), ["plugin.name"])
        for name in ("libweft-tuner-model.so", "weft-net-model.so", "weft-tuner-Model.so"):
            self.assertIn("name it weft-tuner-model.so", check(name, 1))

    def test_collectives_in_device_memory(self):
        output = self.check_flawed("coll", "no-device-data", "--stop", TEST_GPU="fake-cuda")
        self.assertEqual(rules("BROKEN", output), ["coll.device"])

    def test_a_plugin_for_gpus_passes_no_rule_that_others_kept_for_it(self):
        options = ["--rule", "coll.results", "--rule", "coll.in-place"]
        plugin = PLUGINS / "weft-coll-gpu.so"
        output = self.call(CHECK, plugin, *options, code=77, TEST_GPU="fake-cuda").stdout
        self.assertEqual(rules("skipped", output), ["coll.results", "coll.in-place"])

    def test_an_rma_plugin_on_a_net_that_reaches_only_its_host(self):
        examples = BUILD / "examples"
        settings = {"WEFT_PLUGIN_PATH": str(examples)}
        self.call(CHECK, examples / "weft-rma-unix.so", "-r", "rma.native", **settings)
        case = "one_window_takes_shm_and_the_net"
        self.call(BUILD / "tests/bin/test-rma", case, WEFT_NET="unix", **settings)


if __name__ == "__main__":
    unittest.main()
