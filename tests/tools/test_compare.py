"""Runs bench/compare on a small slice, and checks its arithmetic rather than its times."""

import importlib
import json
import math
import os
import shutil
import statistics
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

from common import BUILD, RUN, SANITIZE, SOURCE, ToolTest, skip_file

COMPARE = SOURCE / "bench/compare"
OMPI_INFO = shutil.which("ompi_info")
sys.path.append(str(COMPARE.parent))


class CompareTest(ToolTest):
    def compare(self, *arguments):
        prefix = Path(OMPI_INFO).resolve().parents[1]
        peers = ["--peers", "Open MPI", "--mpi", prefix]
        return self.call(COMPARE, "--build", BUILD, *peers, "--ms", 1, *arguments).stdout

    def test_bad_usage(self):
        cases = {"--settings wan": "host, mem_alloc", "--sizes 8X": "'8X'", "--rounds 0": "'0'"}
        self.check_usage_errors(COMPARE, cases)
        result = self.call(COMPARE, "--build", BUILD, "--mpi", self.folder(), code=1)
        self.assertIn("--mpi needs", result.stderr)
        mpich = ["--peers", "mpich", "--mpich", self.folder()]
        self.assertIn("--mpich needs", self.call(COMPARE, "--build", BUILD, *mpich, code=1).stderr)

    def test_the_peer_with_the_lowest_median_counts(self):
        rounds = {"weft": [1, 2, 9], "openmpi": [1, 6, 6], "mpich": [3, 3, 99], "ucc": [4, 4, 4]}
        cell = importlib.import_module("outcomes").make_cell("allreduce", 8, "", rounds)
        self.assertEqual((cell.fastest_peer, cell.ratio), ("mpich", 1.5))

    def test_ratios_and_means_follow_from_the_rounds(self):
        arguments = ["--settings", "TCP", "--sizes", "8, 64 KiB", "--rounds", 2, "--json"]
        plot = Path(self.folder()) / "plot.svg"
        report = json.loads(self.compare(*arguments, "--plot", plot))
        self.assertEqual((report["format"], report["format_version"]), ("weft-compare", 1))
        (outcome,) = report["results"]
        self.assertEqual(outcome["cells"][0]["algorithm"], "socket")
        ratios = []
        for cell in outcome["cells"]:
            weft, mpi = (cell["rounds_us"][library] for library in ("weft", "openmpi"))
            self.assertEqual((len(weft), len(mpi)), (2, 2))
            ratios.append(statistics.median(mpi) / statistics.median(weft))
        self.assertEqual([cell["ratio"] for cell in outcome["cells"]], ratios)
        self.assertAlmostEqual(outcome["grid_mean"], math.prod(ratios) ** (1 / 12))
        self.assertAlmostEqual(outcome["allreduce_mean"], math.sqrt(ratios[2] * ratios[3]))
        self.assertEqual(outcome["worst_cell"]["ratio"], min(ratios))
        texts = [element.text for element in ElementTree.parse(plot).findall("{*}text")]
        self.assertEqual(texts[-12:], [f"{ratio:.2f}" for ratio in ratios])

    def test_tables(self):
        output = self.compare(
            "--settings", "mem-alloc", "--ranks", 3, "--sizes", "4K", "--rounds", 1
        )
        self.assertIn("3 ranks on 2 cores, on one host, weft_mem_alloc buffers", output)
        self.assertRegex(output, r"\nmem_alloc( +\d+\.\d\d){3}  \(\w+, 4K\)\n$")

    def test_a_wrong_result_stops_the_round(self):
        cpu = min(os.sched_getaffinity(0))
        grid = [BUILD / "tests/bin/sabotaged-grid", cpu, cpu, "malloc", 0.001, "allgather", 64]
        result = self.call(RUN, "-n", 2, *grid, code=1)
        self.assertIn("wrong result in allgather", result.stderr)
        self.assertEqual(result.stdout, "")


if __name__ == "__main__":
    if SANITIZE:
        skip_file("the comparison is not built with sanitizers")
    if not OMPI_INFO or len(os.sched_getaffinity(0)) < 2:
        skip_file("the comparison needs two CPUs, and Open MPI on PATH")
    unittest.main()
