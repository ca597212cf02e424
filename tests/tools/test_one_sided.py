"""Runs bench/one-sided briefly, and checks its arithmetic rather than its times."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from common import BUILD, SANITIZE, SOURCE, ToolTest, skip_file

ONE_SIDED = SOURCE / "bench/one-sided"
OMPI_INFO = shutil.which("ompi_info")


class OneSidedTest(ToolTest):
    def test_bad_usage(self):
        self.check_usage_errors(ONE_SIDED, {"--rounds 0": "at least 1"})

    def test_ratios_follow_from_the_rounds(self):
        prefix = Path(OMPI_INFO).resolve().parents[1]
        arguments = ["--build", BUILD, "--mpi", prefix, "--rounds", 1, "--ms", 1, "--json"]
        report = json.loads(self.call(ONE_SIDED, *arguments).stdout)
        self.assertEqual((report["format"], report["format_version"]), ("weft-one-sided", 1))
        rounds = report["rounds_us"]
        (against_memcpy,) = (row for row in report["rows"] if "memcpy" in row["name"])
        self.assertEqual(against_memcpy["ratio"], rounds["memcpy"][0] / rounds["large_put"][0])


if __name__ == "__main__":
    if SANITIZE:
        skip_file("the benchmark is not run under sanitizers")
    if not (OMPI_INFO and shutil.which("ucx_perftest")) or len(os.sched_getaffinity(0)) < 2:
        skip_file("needs two CPUs, and Open MPI and ucx_perftest on PATH")
    if subprocess.run(["unshare", "-rn", "true"], check=False).returncode:
        skip_file("cannot make a network namespace")
    unittest.main()
