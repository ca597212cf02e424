"""Runs bench/links, predict, startup and large briefly, and checks their sums, not their times."""

import json
import shutil
import unittest
from pathlib import Path

from common import BUILD, SANITIZE, SOURCE, ToolTest, can_shape, skip_file

LINKS, PREDICT, STARTUP, LARGE = (
    SOURCE / "bench" / name for name in ("links", "predict", "startup", "large")
)
OMPI_INFO = shutil.which("ompi_info")
needs_shaping = unittest.skipUnless(can_shape(), "needs user namespaces, iproute2, veth and tbf")


class ScalingTest(ToolTest):
    def report(self, name, tool, *arguments):
        report = json.loads(self.call(tool, "--build", BUILD, "--json", *arguments).stdout)
        self.assertEqual((report["format"], report["format_version"]), (name, 1))
        return report

    def test_bad_usage(self):
        self.check_usage_errors(LINKS, {"--hosts 1": "2 to 16", "--operations x": "alltoall"})
        self.check_usage_errors(PREDICT, {"--ranks 8": "above", "--gbit 0": "from 1"})
        self.check_usage_errors(STARTUP, {"--ranks 8,x": "2 to 256"})
        self.check_usage_errors(LARGE, {"--sizes 1M": "start at 16M", "--nets ib": "socket"})

    @needs_shaping
    def test_links_hold_a_job_to_their_bound(self):
        arguments = ["--hosts", 2, "--mbit", 400, "--sizes", "2M", "--rounds", 1]
        one, two = self.report("weft-links", LINKS, *arguments)["rows"]
        for row, links in [(one, 1), (two, 2)]:
            self.assertAlmostEqual(row["bound_us"], (2 << 20) / (links * 50))
            self.assertLess(row["percent_of_bound"], 150)  # a full bucket gives a head start
        self.assertEqual(two["speedup"], one["time_us"] / two["time_us"])

    def test_a_slow_network_sets_the_prediction(self):
        arguments = ["--ranks", 1024, "--ranks-per-host", 1, "--gbit", 1, "--latency-ns", 1]
        report = self.report("weft-predict", PREDICT, *arguments, "--sizes", "4M")
        self.assertTrue(report["prediction"])
        for row, passes in zip(report["rows"], (2, 1), strict=True):
            self.assertEqual(row["sent_bytes"], passes * 1023 * 4096)
            self.assertAlmostEqual(row["predicted_us"] / (row["sent_bytes"] / 125), 1, delta=0.05)

    def test_a_prediction_says_that_it_is_one(self):
        arguments = ["--ranks", 100_000, "--operations", "All-Reduce", "--sizes", 8]
        self.assertIn("PREDICTION", self.call(PREDICT, "--build", BUILD, *arguments).stdout)

    @needs_shaping
    def test_validation_sets_predictions_against_measurements(self):
        arguments = ["--validate", "--rounds", 1, "--operations", "alltoall", "--sizes", "4K"]
        rows = self.report("weft-predict-validation", PREDICT, *arguments)["rows"]
        self.assertEqual([row["hosts"] for row in rows], [4, 2])
        for row in rows:
            self.assertEqual(row["ratio"], row["predicted_us"] / row["measured_us"])

    @needs_shaping
    @unittest.skipUnless(OMPI_INFO, "needs Open MPI on PATH")
    def test_both_libraries_start(self):
        arguments = ["--mpi", Path(OMPI_INFO).resolve().parents[1], "--ranks", 2, "--rounds", 1]
        rows = self.report("weft-startup", STARTUP, *arguments)["rows"]
        for library in ("weft", "openmpi"):
            from_launch, from_main, rank, with_launcher = (row[library] for row in rows)
            self.assertTrue(from_launch > from_main > 0 and with_launcher > rank > 0, rows)

    def test_memory_beyond_the_buffers_is_flat(self):
        rows = self.report("weft-large", LARGE, "--sizes", "48M,16M", "--calls", 1)["rows"]
        self.assertEqual([row["net"] for row in rows], ["shm", "shm", "socket", "socket"])
        for small, large in (rows[:2], rows[2:]):
            self.assertEqual((small["bytes"], small["growth"]), (16 << 20, 1))
            self.assertGreater(small["beyond_buffers_kib"], 0)
            self.assertLess(large["beyond_buffers_kib"], small["beyond_buffers_kib"] + (12 << 10))


if __name__ == "__main__":
    if SANITIZE:
        skip_file("the benchmarks are not run under sanitizers")
    unittest.main()
