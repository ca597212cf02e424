"""Follows docs/writing-a-plugin.md: copies an example out of the tree, builds it against an install
and runs jobs with it. weft-bench fails if any result is wrong."""

import json
import shutil
import unittest

from common import BUILD, SOURCE, ToolTest

SIZES = "8,20K,200K"


class ExamplePluginsTest(ToolTest):
    def setUp(self):
        self.work = self.folder()
        self.prefix = self.work / "weft"
        self.call("cmake", "--install", BUILD, "--prefix", self.prefix)

    def install(self, kind):
        source = shutil.copytree(SOURCE / f"examples/{kind}-plugin", self.work / kind)
        self.call(
            "cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={self.prefix}"
        )
        self.call("cmake", "--build", source / "build")
        self.call("cmake", "--install", source / "build", "--prefix", self.prefix)

    def choices(self, ranks, arguments, **settings):
        run, bench = self.prefix / "bin/weft-run", self.prefix / "bin/weft-bench"
        command = [run, "-n", ranks, bench, "--json", "-n", 2, *arguments.split()]
        result = self.call(*command, **settings)
        self.assertEqual(result.stderr, "")
        return [(row["plugin"], row["algorithm"]) for row in json.loads(result.stdout)["rows"]]

    def plugins(self, *arguments, **settings):
        return {plugin for plugin, _ in self.choices(*arguments, **settings)}

    def test_net_and_rma(self):
        self.install("net")
        self.assertEqual(self.plugins(2, f"pingpong {SIZES}", WEFT_NET="unix"), {"unix"})
        one_sided = f"put get put_signal {SIZES}"
        self.assertEqual(self.plugins(2, one_sided, WEFT_NET="unix"), {"message"})

        self.install("rma")
        no_carrier = {"WEFT_NET": "unix", "WEFT_RMA": "^message"}
        self.assertEqual(self.plugins(2, one_sided, **no_carrier), {"unix"})
        self.assertTrue(self.choices(2, f"{one_sided} --malloc", WEFT_NET="unix"))

    def test_coll(self):
        self.install("coll")
        forced = {"WEFT_ALGORITHM": "hub/serial"}
        for ranks, layout in ((2, "--in-place"), (3, "--offset 1")):
            choices = self.choices(ranks, f"allreduce {SIZES} {layout}", **forced)
            self.assertEqual(set(choices), {("hub", "serial")})
        self.assertNotIn("hub", self.plugins(2, "allreduce 8 --type int32", **forced))

    def test_tuner(self):
        job = (4, "allreduce 1M")
        of_the_model = self.choices(*job, WEFT_COLL="p2p")
        self.install("tuner")
        self.assertEqual(self.choices(*job, WEFT_COLL="p2p"), of_the_model)
        tuned = self.choices(*job, WEFT_COLL="p2p", WEFT_STEPS_UP_TO="1M")
        self.assertEqual(tuned, [("p2p", "doubling")])
        self.assertNotEqual(tuned, of_the_model)


if __name__ == "__main__":
    unittest.main()
