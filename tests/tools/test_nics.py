"""Runs bench/nics briefly, and checks its arithmetic rather than its times."""

import json
import shutil
import subprocess
import unittest

from common import BUILD, SANITIZE, SOURCE, ToolTest, skip_file

NICS = SOURCE / "bench/nics"


class NicsTest(ToolTest):
    def test_bad_usage(self):
        self.check_usage_errors(NICS, {"tcp": "ucx, ofi, ib", "--rounds 0": "at least 1"})

    def test_ratios_follow_from_the_rounds(self):
        arguments = ["--build", BUILD, "--rounds", 1, "--ms", 1, "--sizes", 8, "--json"]
        report = json.loads(self.call(NICS, "UCX", "ofi", *arguments).stdout)
        self.assertEqual((report["format"], report["format_version"]), ("weft-nics", 1))
        self.assertEqual([row["plugin"] for row in report["rows"]], ["ucx", "ofi"])
        for row in report["rows"]:
            self.assertEqual(row["ratio"], row["peer_rounds_us"][0] / row["weft_rounds_us"][0])


if __name__ == "__main__":
    if SANITIZE:
        skip_file("the benchmark is not run under sanitizers")
    if not (shutil.which("ucx_perftest") and shutil.which("fi_pingpong")):
        skip_file("needs ucx_perftest and fi_pingpong")
    if subprocess.run(["unshare", "-rn", "true"], check=False).returncode:
        skip_file("cannot make a network namespace")
    unittest.main()
