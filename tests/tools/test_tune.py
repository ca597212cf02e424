import csv
import unittest

from common import BENCH, BUILD, INFO, RUN, SOURCE, TUNE, ToolTest

STAGED = BUILD / "tests/bin/staged-tune"
VERSION_1 = SOURCE / "tests/table/version-1.csv"


class TuneTest(ToolTest):
    def setUp(self):
        self.work = self.folder()
        self.table = self.work / "table.csv"

    def tune(self, *arguments, ranks=2, tool=TUNE, **options):
        command = (RUN, "-n", ranks, tool, "--time", 0, "--output", self.table, *arguments)
        return self.call(*command, **options)

    def rows(self, **dialect):
        with self.table.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file, **dialect))

    def ranges(self):
        return [(row["from_bytes"], row["below_bytes"]) for row in self.rows()]

    def files(self):
        return sorted(path.name for path in self.work.iterdir())

    def test_help_and_usage(self):
        self.check_help_and_version(TUNE)
        cases = {
            "": "one rank has nothing to tune",
            "pingpong": "unknown operation 'pingpong'; the choices are allreduce,",
            "--type float33": "unknown type",
            "--min 1M --max 1K": "is above --max",
            "--max 1M 8": "not both",
            "--time soon": "--time needs a time",
            "--output=": "--output needs",
        }
        self.check_usage_errors(TUNE, cases)

    def test_every_operation_gets_a_row_that_a_job_uses(self):
        result = self.tune("64K", "--mem-alloc", WEFT_ALGORITHM="ring", WEFT_TABLE_FILE="none")
        rows = self.rows()
        self.assertEqual(len({row["operation"] for row in rows}), 9)
        self.assertEqual(list(rows[0]), VERSION_1.read_text().split("\n")[0].split(","))
        self.assertRegex(result.stdout, r"(?s)1/9 +allreduce.*9/9 +barrier.*Wrote 9 rows")
        self.assertEqual(self.files(), ["table.csv"])
        for row in rows:
            self.assertEqual((row["ranks"], row["hosts"], row["net"]), ("2", "1", "shm"))
            self.assertEqual(row["buffers"], "weft_mem_alloc")
        bench = (RUN, "-n", 2, BENCH, "-n1", "64K")
        self.assertEqual(self.call(*bench, WEFT_TABLE_FILE=str(self.table)).stderr, "")

    def test_the_fastest_on_the_slowest_rank_is_chosen_and_then_used(self):
        staged = {"ranks": 3, "tool": STAGED, "WEFT_NET": "socket"}
        self.tune("reduce_scatter", "96K", **staged)
        (even,) = self.rows()
        self.assertEqual((even["algorithm"], even["chunk_bytes"]), ("model", ""))

        other = "bruck" if even["model_algorithm"] != "p2p/bruck" else "ring"
        result = self.tune("reduce_scatter", "96K", TEST_FASTEST=other, **staged)
        (row,) = self.rows()
        self.assertEqual((row["algorithm"], row["chunk_bytes"]), (f"p2p/{other}", ""))
        self.assertEqual((row["time_ns"], row["model_ns"]), ("2000000", "4000000"))
        self.assertIn("geometric mean 2.000, worst 2.000 (reduce_scatter of 96 KiB)", result.stdout)

        settings = {"WEFT_NET": "socket", "WEFT_TABLE_FILE": str(self.table)}
        bench = self.call(RUN, "-n", 3, BENCH, "-n1", "reduce_scatter", "96K", **settings)
        self.assertIn(f"p2p/{other}", bench.stdout)

    def test_sizes_stand_for_their_neighbourhood(self):
        self.tune("reduce_scatter", "2M,64K,96K,256K", "-d", "float32,int32", tool=STAGED)
        wanted = [("32 KiB", "80 KiB"), ("80 KiB", "176 KiB"), ("176 KiB", "1 MiB")]
        self.assertEqual(self.ranges(), [*wanted, ("1 MiB", "4 MiB")])

    def test_other_layouts_stay_and_old_rows_are_cut_back(self):
        self.tune("reduce_scatter", "64K", tool=STAGED)
        self.table.write_text(self.table.read_text().replace("32 KiB,128 KiB", "0,any"))
        self.tune("reduce_scatter", "64K", tool=STAGED, WEFT_NET="socket")
        self.assertEqual(self.files(), ["table.csv"])
        before = self.table.read_bytes()

        (self.work / "table.csv.old.1").write_text("taken")
        result = self.tune("reduce_scatter", "64K", tool=STAGED)
        self.assertIn("table.csv.old.2", result.stdout)
        self.assertEqual((self.work / "table.csv.old.2").read_bytes(), before)
        self.assertEqual((self.work / "table.csv.old.1").read_text(), "taken")
        timed = ("32 KiB", "128 KiB")
        self.assertEqual(self.ranges(), [("0 B", "32 KiB"), ("128 KiB", "any"), timed, timed])
        self.assertEqual([row["net"] for row in self.rows()], ["shm", "shm", "socket", "shm"])

    def test_a_table_from_a_spreadsheet_keeps_its_form(self):
        lines = [line.split(",")[11::-1] for line in VERSION_1.read_text().splitlines()]
        notes = ["Notes", '"a;b"', "ü", "", "", ""]
        saved = [";".join([note, *cells]) for note, cells in zip(notes, lines, strict=True)]
        real = self.work / "real.csv"
        real.write_bytes("\r\n".join([*saved, "# the end"]).encode("utf-16"))
        real.chmod(0o640)
        self.table.symlink_to(real.name)

        self.tune("reduce_scatter", "64K", tool=STAGED)
        self.assertTrue(self.table.is_symlink())
        self.assertEqual(real.stat().st_mode & 0o777, 0o640)
        found = real.read_bytes().decode("utf-8-sig").split("\r\n")
        self.assertEqual(found[1:-2], [*saved[1:], "# the end"])
        added = self.rows(delimiter=";")[-1]
        self.assertEqual((added["operation"], added["timed_bytes"]), ("reduce_scatter", "64 KiB"))
        info = self.call(INFO, WEFT_TABLE_FILE=str(self.table), WEFT_LOG="info")
        self.assertIn("has 6 rows", info.stderr)

    def test_a_note_in_a_row_that_is_cut_back_stays_text(self):
        self.tune("reduce_scatter", "64K", tool=STAGED)
        text = self.table.read_text().replace("32 KiB,", "0,").replace("malloc", '"=a,""b"""')
        self.table.write_text(text)
        self.tune("reduce_scatter", "64K", tool=STAGED)
        self.assertEqual(self.rows()[0]["buffers"], '\'=a,"b"')

    def test_a_file_that_cannot_be_added_to_is_refused_at_once(self):
        newer = VERSION_1.read_text().replace("\n1,", "\n2,")
        for text, complaint in {"my thesis": "no line names", newer: "use a newer weft"}.items():
            self.table.write_text(text)
            result = self.tune(code=1)
            self.assertEqual(result.stderr.count(complaint), 1)
            self.assertEqual((result.stdout, self.table.read_text()), ("", text))
        self.assertIn("No such file", self.tune("-o", self.work / "no/t.csv", code=1).stderr)
        self.assertIn("not a regular file", self.tune("-o", self.work, code=1).stderr)
        self.assertIn("use smaller sizes", self.tune("1000T", code=1).stderr)
        self.assertEqual(self.files(), ["table.csv"])

    def test_a_wrong_result_leaves_the_table_alone(self):
        self.table.write_bytes(VERSION_1.read_bytes())
        result = self.tune("allgather", "1K", tool=STAGED, code=1)
        self.assertIn("gave rank 1 a wrong result in allgather of 1 KiB", result.stderr)
        self.assertEqual(self.table.read_bytes(), VERSION_1.read_bytes())


if __name__ == "__main__":
    unittest.main()
