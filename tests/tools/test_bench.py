import csv
import io
import json
import os
import signal
import unittest

from common import BENCH, BUILD, NETS, RUN, TIME_LIMIT, ToolTest

SABOTAGED = BUILD / "tests/bin/sabotaged-bench"
AWKWARD_NAME = '=a,"b"\\\n'
ONE_SIDED = ["put", "get", "put_signal", "gin"]
# busbw over algbw on 3 ranks, as nccl-tests defines it.
BUS_FACTORS = {
    "allreduce": 4 / 3,
    **dict.fromkeys(["allgather", "reduce_scatter", "alltoall", "gather", "scatter"], 2 / 3),
    **dict.fromkeys(["broadcast", "reduce", "barrier", "pingpong", *ONE_SIDED], 1),
}


class BenchTest(ToolTest):
    def bench(self, *arguments, ranks=2, program=BENCH, **keywords):
        return self.call(RUN, "-n", ranks, program, "--iterations", 1, *arguments, **keywords)

    def rows(self, *arguments, **keywords):
        return json.loads(self.bench("--json", *arguments, **keywords).stdout)["rows"]

    def sizes(self, *arguments):
        return [row["bytes"] for row in self.rows(*arguments)]

    def test_help_and_version(self):
        self.check_help_and_version(BENCH)

    def test_bad_usage(self):
        cases = {
            "allreduse": "the choices are allreduce, allgather",
            "--type float33": "'float33'",
            "--type ,": "unknown type",
            "--op mean": "the choices are sum",
            "--op band": "band is not defined on float32",
            "--max 1X": "'1X'",
            "--max -1": "'-1'",
            "--max 1e3": "'1e3'",
            "--max 99999999T": "at most",
            "--min 2M --max 1M": "is above --max",
            "--sizes 8 --max 1M": "not both",
            "--factor 1": "from 2",
            "--iterations 0": "from 1",
            "--json --csv": "not both",
            "--malloc --mem-alloc": "not both",
            "--memory gpu": "the choices are host, cuda",
            "--memory cuda --malloc": "gives host memory",
            "--stream": "needs --memory",
        }
        self.check_usage_errors(BENCH, cases)

    def test_what_does_not_suit_the_job_is_refused(self):
        self.assertIn("the last rank is 1", self.bench("--root", 2, code=2).stderr)
        self.assertIn("two ranks", self.bench("pingpong", ranks=1, code=2).stderr)
        self.assertIn("use smaller sizes", self.bench("--max", "512T", code=1).stderr)
        self.assertIn("WEFT_TIMEOUT", self.call(BENCH, code=1, WEFT_TIMEOUT="soon").stderr)

    def test_alone_it_starts_two_ranks_and_prints_a_table(self):
        result = self.call(BENCH, "--time", "1ms", "--sizes", "8,1K")
        self.assertIn("starting 2 ranks", result.stderr)
        self.assertIn("2 ranks over shm", result.stdout)
        rows = [line.split() for line in result.stdout.splitlines() if line[0] != "#"]
        self.assertEqual([row[1:3] for row in rows], [["8", "2"], ["1024", "256"]])
        self.assertRegex(" ".join(rows[0]), r"^allreduce 8 2 float32 sum ([\d.]+ ){4}0 \w+/\S+$")

    def test_sizes(self):
        self.assertEqual(self.sizes(), [8 << power for power in range(22)])
        self.assertEqual(self.sizes("-b", 0, "-e", 100, "-f", 4), [0, 4, 16, 64, 100])
        self.assertEqual(self.sizes("-s", " 8; 1.5 kib,", "64k"), [8, 1536, 65536])

    def test_names_as_people_type_them(self):
        rows = self.rows("All-Reduce,all_reduce", "-d", "BF16, half", "-o", "MAX", "8")
        found = [(row["operation"], row["type"], row["op"]) for row in rows]
        self.assertEqual(found, [("allreduce", "bfloat16", "max"), ("allreduce", "float16", "max")])

    def test_every_operation_in_every_kind_of_buffer(self):
        for net in NETS:
            for options in ([], ["--in-place"], ["--mem-alloc", "--offset", 3]):
                with self.subTest(net=net, options=options):
                    arguments = ["all", "--sizes", "1,120000", "--root", 1, *options]
                    rows = self.rows(*arguments, ranks=3, WEFT_NET=net)
                    self.assertEqual(len(rows), 2 * len(BUS_FACTORS) - 1)
                    plugins = {row["operation"]: row["plugin"] for row in rows}
                    self.assertEqual(plugins["pingpong"], net)
                    self.assertEqual(plugins["gin"], "shm" if net == "shm" else "message")
                    for row in rows:
                        self.check_row(row)

    def check_row(self, row):
        self.assertEqual(row["wrong"], 0)
        self.assertIn(row["bytes"], (0, 4, 12, 120000))
        rate = row["rate_m_s"]
        if row["operation"] not in ONE_SIDED:
            self.assertAlmostEqual(rate, 1 / row["time_us"], delta=rate / 100 + 1e-6)
        algbw = row["bytes"] * rate / 1000
        busbw = algbw * BUS_FACTORS[row["operation"]]
        rounding = 1e-6 * (1 + row["bytes"] / 1000)  # the rate has six decimals too
        self.assertAlmostEqual(row["algbw_gb_s"], algbw, delta=algbw / 100 + rounding)
        self.assertAlmostEqual(row["busbw_gb_s"], busbw, delta=busbw / 100 + rounding)

    def test_windows_are_in_weft_memory_unless_told_otherwise(self):
        for options, memory in [([], "weft_mem_alloc"), (["--malloc"], "malloc")]:
            report = json.loads(self.bench("Put-Signal", "8", "--json", *options).stdout)
            self.assertEqual((report["memory"], report["memory_kind"]), (memory, "host"))

    def test_every_type_and_operator(self):
        for ranks in (1, 3):
            rows = self.rows("-d", "all", "-o", "all", "5000", ranks=ranks)
            self.assertEqual([row["wrong"] for row in rows], [0] * (7 * 8 + 7 + 6 * 5))

    def test_more_ranks_than_a_narrow_type_can_count(self):
        rows = self.rows("-d", "float8_e5m2", "-o", "sum,avg,prod", "500", ranks=9)
        self.assertEqual([row["wrong"] for row in rows], [0] * 3)

    def test_it_names_the_algorithm_that_ran(self):
        (row,) = self.rows("1M", WEFT_ALGORITHM="p2p/ring")
        self.assertEqual((row["plugin"], row["algorithm"]), ("p2p", "ring"))

    def test_a_wrong_result_on_another_rank_fails_the_run(self):
        result = self.bench("allgather", "64K", "--json", program=SABOTAGED, code=1)
        report = json.loads(result.stdout)
        self.assertEqual((report["format"], report["format_version"]), ("weft-bench", 1))
        self.assertEqual(report["rows"][0]["wrong"], 3)  # one in each call that is checked
        self.assertEqual(report["rows"][0]["algorithm"], AWKWARD_NAME)
        self.assertIn("wrong", report["error"])

    def test_csv_keeps_text_as_text(self):
        output = self.bench("64", "--csv", program=SABOTAGED).stdout
        (row,) = csv.DictReader(io.StringIO(output))
        self.assertEqual((row["format_version"], row["bytes"], row["wrong"]), ("1", "64", "0"))
        self.assertEqual(row["algorithm"], "'" + AWKWARD_NAME)

    def test_rows_come_at_once_and_json_stays_whole_when_a_rank_dies(self):
        script = '[ $WEFT_RANK = 0 ] || echo $$ >&2; exec "$0" --json -t 100ms -d all all'
        job = self.start(RUN, "-n", 2, "--grace", "1h", "sh", "-c", script, BENCH)
        victim, output = int(job.stderr.readline()), ""
        for line in job.stdout:
            output += line
            if "time_us" in line and output.count("time_us") == 1:
                os.kill(victim, signal.SIGKILL)
        self.assertNotEqual(job.wait(TIME_LIMIT), 0)
        self.assertIn("rank 1", json.loads(output)["error"])


if __name__ == "__main__":
    unittest.main()
