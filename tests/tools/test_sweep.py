"""Checks what bench/sweep counts as a cliff, and runs it on a small slice."""

import os
import runpy
import sys
import unittest

from common import BUILD, SANITIZE, SOURCE, ToolTest, skip_file

SWEEP = SOURCE / "bench/sweep"
sys.path.append(str(SWEEP.parent))


class SweepTest(ToolTest):
    def test_only_a_clearly_faster_larger_size_counts(self):
        inversions = runpy.run_path(str(SWEEP))["inversions"]
        times = {8: 1.0, 16: 0.9, 32: 3.0, 64: 2.9, 128: 2.0, 256: 4.0}
        found = inversions({size: (time, "") for size, time in times.items()})
        self.assertEqual(found, [(32, 128), (64, 128)])

    def test_a_slice(self):
        chosen = ["--nets", "shm", "--ranks", 2, "--operations", "All-Reduce", "--max", 32]
        result = self.call(SWEEP, "--build", BUILD, *chosen, "--ms", 1)
        self.assertIn("0 of 5 series", result.stdout)


if __name__ == "__main__":
    if SANITIZE or len(os.sched_getaffinity(0)) < 2:
        skip_file("the sweep needs two CPUs, and a build without sanitizers")
    unittest.main()
